package ledger_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func activations(n int64) ledger.Grant {
	return edited(license("app"), func(g *ledger.Grant) { g.Activations = n })
}

func (w *world) lookUp(key string) (state ledger.LicenseState) {
	w.t.Helper()
	_ = w.commit(func(tx *store.Tx) error { state = ledger.LookUpLicense(tx, key); return nil })
	return state
}

func reasonOf(err error) string {
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		return refused.Reason
	}
	return fmt.Sprint(err)
}

// moves activates (+) and deactivates (-) machines with the only order's first key. Each is followed by the reason for its refusal, if it must be refused.
func moves(script ...string) step {
	return func(w *world) {
		w.t.Helper()
		key := w.sale().Licenses[0].Key
		for _, move := range script {
			machine, reason, _ := strings.Cut(move[1:], " ")
			err := w.try(func(tx *store.Tx) (err error) {
				if move[0] == '+' {
					_, err = ledger.Activate(tx, key, machine, "name of "+machine)
				} else {
					_, err = ledger.Deactivate(tx, key, ledger.MachineID(machine))
				}
				return err
			})
			expectEqual(w, move, strings.TrimPrefix(reasonOf(err), "<nil>"), reason)
		}
	}
}

func desktop(t tester, perUnit, units int64) *world {
	t.Helper()
	return shop(t).after(offers("app", once(activations(perUnit), deliveryTo("shop"))), pays(cart("c", item("app", units, "9.00"))))
}

func TestEachUnitOfALicenseActivatesItsMachines(t *testing.T) {
	t.Parallel()
	w := desktop(t, 2, 2).after(moves("+a", "+b", "+a", "+c", "+d", "+e too_many_activations", "-b", "-b", "+e"))
	state := w.lookUp(w.sale().Licenses[0].Key)
	expectEqual(w, "the faults on a, b and no machine", []ledger.LicenseFault{state.FaultOn("a"), state.FaultOn("b"), state.Fault}, []ledger.LicenseFault{"", ledger.NotActivated, ""})
	w.after(refunds("c"), moves("+a revoked", "-a revoked"))
}

func TestACartAddsUpItsProductsMachines(t *testing.T) {
	t.Parallel()
	for other, want := range map[int64]int64{2: 10, 5: 19, 0: 0} {
		w := shop(t).after(offers("a", once(activations(2))), offers("b", once(activations(other))), pays(cart("c", item("a", 2, "9.00"), item("b", 3, "9.00"))))
		expectEqual(w, fmt.Sprint("the limit beside ", other), w.lookUp(w.sale().Licenses[0].Key).MachineLimit(), want)
	}
}

func TestABuyerFreesOnlySoManyMachinesInThirtyDaysAndSupportAny(t *testing.T) {
	t.Parallel()
	w := desktop(t, 2, 1).after(moves("+a", "-a", "+b"), until(on(30)), moves("-b", "+c", "-c too_many_deactivations"))
	w.do(func(tx *store.Tx) error { return ledger.FreeMachine(tx, w.sale().ID, "c", ops) })
	w.refused(refusal.NotFound, func(tx *store.Tx) error { return ledger.FreeMachine(tx, w.sale().ID, "typo", ops) })
	w.after(moves("+d", "+e", "-d too_many_deactivations"), until(on(50)), moves("-d", "-e too_many_deactivations"))
}

func TestUnderALoweredLimitTheOldestActivationsStand(t *testing.T) {
	t.Parallel()
	w := shop(t).after(offers("seat", everyMonth(activations(1))), pays(invoice("m1", cycle("seat", 3, "30.00", 0, 30))), moves("+a", "+b", "+c"))
	w.after(reports(active(15, "seat", 1)), moves("+a", "+b too_many_activations", "+d too_many_activations", "-c", "-a", "+b"))
	key := w.sale().Licenses[0].Key
	expectEqual(w, "the end of access", w.lookUp(key).Until, on(33))
	w.after(until(on(33)), moves("+b expired"))
}

func TestAKeyIsFoundHoweverItIsTyped(t *testing.T) {
	t.Parallel()
	const ours, theirs = "01ABC-DEFGH-JKMNP-QRSTV-WXYZ1", "O1ABC-DEFGH-JKMNP-QRSTV-WXYZ1"
	w := shop(t)
	for product, key := range map[string]string{"ours": ours, "theirs": theirs, "short": "AB-01"} {
		terms := everyMonth(edited(license(product), func(g *ledger.Grant) { g.Key = key }))
		w.do(registerAs(ledger.Registration{ID: product, Terms: terms, MovedIn: ledger.MovedIn{PaidThrough: on(30)}}))
	}
	for typed, want := range map[string]string{
		"01abcdefghjkmnpqrstvwxyz1":                       "ours",
		"oIabc defgh\u00a0jkmnp\u2013qrstv\u200b-wxy\nzl": "ours",
		theirs: "theirs", "ab-01": "short", "AB01": "", "AB-O1": "", ours + "1": "",
	} {
		expectEqual(w, typed, w.lookUp(typed).Product, want)
	}
}

func replaces(leaked string) step {
	return func(w *world) {
		w.t.Helper()
		w.do(func(tx *store.Tx) error { return ledger.ReplaceLicenses(tx, w.sale().ID, leaked, nil, ops) })
	}
}

func TestAReplacedKeyDiesWithItsStatusURLAndItsMachines(t *testing.T) {
	t.Parallel()
	w := desktop(t, 1, 1).after(moves("+thief"))
	before := w.sale()
	leaked := before.Licenses[0].Key
	w.after(replaces(leaked), replaces(leaked), moves("+buyer"))
	after := w.sale()
	expectEqual(w, "the old key", w.lookUp(leaked).Fault, ledger.KeyReplaced)
	expectEqual(w, "whether the status URL is the same", after.StatusPath() == before.StatusPath(), false)
	w.expectAnnounced("order.fulfilled", "license.replaced")
	w.expectText(w.told(2), after.Licenses[0].Key)
	expectEqual(w, "what a repair mends", w.repair(w.now), nil)

	again := desktop(t, 1, 1).after(replaces(""))
	expectEqual(w, "the keys of a replay", again.sale().Licenses, after.Licenses)
	w.refused(refusal.Invalid, func(tx *store.Tx) error { return ledger.ReplaceLicenses(tx, after.ID, "another", nil, ops) })
	w.after(refunds("c")).refused(refusal.Conflict, func(tx *store.Tx) error { return ledger.ReplaceLicenses(tx, after.ID, "", nil, ops) })
}

// thanks is the progress on the page that a checkout's id leads to. It is bare if that shows no order.
func thanks(reference string, want ledger.Progress) step {
	return func(w *world) {
		w.t.Helper()
		var got ledger.Progress
		w.do(func(tx *store.Tx) error {
			var o *ledger.Order
			if o, got = ledger.FindByCheckout(tx, w.source().Scope, reference); o == nil {
				got = "bare " + got
			}
			return nil
		})
		expectEqual(w, "the page of "+reference, got, want)
	}
}

func TestACheckoutLeadsToItsOrdersPageForADay(t *testing.T) {
	t.Parallel()
	payment := func(id, reference string, status event.Status) step {
		p := event.Payment{IDs: []string{id}, References: []string{reference}, Links: []string{"link"}, Named: "o", Status: status, Currency: "USD", PaidAt: on(20)}
		p.Subtotal = "49.00"
		return pays(p)
	}
	order := func(page *ledger.Page, kind ledger.AttemptKind, id string) *world {
		w := shop(t)
		return w.after(does(registerAs(ledger.Registration{ID: "o", Terms: terms(false), Page: page, Attempts: []ledger.Attempt{w.attempt(kind, id)}})))
	}
	page := &ledger.Page{Title: "Shop"}
	order(page, ledger.ByReference, "r").after(
		thanks("r", "bare waiting"),
		payment("failing", "r", event.Pending), thanks("r", ledger.ProgressConfirming),
		payment("failing", "r", event.Failed), thanks("r", "bare waiting"),
		payment("p", "r", event.Partial), thanks("r", ledger.ProgressUnderpaid),
		payment("p", "r", event.Paid), thanks("r", ledger.ProgressFulfilled),
		refunds("p"), thanks("r", ledger.ProgressRevoked),
		until(on(21)), thanks("r", "bare waiting"),
	)
	order(nil, ledger.ByReference, "r").after(payment("p", "r", event.Paid), thanks("r", "bare waiting"))
	order(page, ledger.ByReference, "r").after(payment("p", "r", event.Paid), replaces(""), thanks("r", "bare waiting"))
	order(page, ledger.ByLink, "link").after(
		payment("p", "buyer", event.Paid), payment("q", "stranger", event.Paid),
		thanks("buyer", ledger.ProgressFulfilled), thanks("stranger", "bare waiting"),
		refunds("p"), refunds("q"), payment("x", "latecomer", event.Paid), thanks("latecomer", "bare waiting"),
	)
	early := edited(cart("cheap"), func(p *event.Payment) { p.Links, p.Named, p.Subtotal, p.PaidAt = []string{"link"}, "o", "1.00", on(18) })
	order(page, ledger.ByLink, "link").after(
		pays(early), thanks("cheap", "bare in_review"),
		payment("p", "buyer", event.Paid), thanks("buyer", ledger.ProgressFulfilled),
	)
	product := shop(t)
	product.do(putProduct(ledger.Product{Name: "p", Terms: terms(false), Page: page, Links: []ledger.Attempt{product.attempt(ledger.ByLink, "link")}}))
	product.after(
		payment("failing", "r", event.Pending), thanks("r", "bare confirming"), payment("failing", "r", event.Failed), thanks("r", "bare waiting"),
		payment("p", "r", event.Pending), payment("p", "r", event.Paid), thanks("r", ledger.ProgressFulfilled),
	)
}

func TestALicenseThatNeedsNoActivationIsValidAnywhereAndReadsNoMachines(t *testing.T) {
	t.Parallel()
	w := sold(t)
	state := w.order().LicenseStates(w.now)[0]
	expectEqual(w, "the fault on a machine", state.FaultOn("any"), "")
	ask(w, state.WithMachines)
	expectEqual(w, "the reads", len(w.reads), 0)
	w = desktop(t, 2, 1).after(moves("+a"))
	expectEqual(w, "the machines of one that needs it", len(ask(w, w.sale().LicenseStates(w.now)[0].WithMachines).Machines), 1)
}

func TestFreeingAMachineThatIsPastTheLimitDoesNotCount(t *testing.T) {
	t.Parallel()
	w := desktop(t, 1, 1).after(moves("+a"))
	alter(w, ledger.LicenseKey(w.sale().Licenses[0].Key), func(owner *ledger.LicenseOwner) {
		owner.Machines = append(owner.Machines, ledger.Machine{ID: ledger.MachineID("b")})
	})
	w.after(moves("-b", "-a", "+c", "-c too_many_deactivations"))
}

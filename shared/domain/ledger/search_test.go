package ledger_test

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"testing"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func TestAnUnacceptedPaymentIsShownToTheCustomerWhomItWouldGoTo(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.do(register("linked", terms(false), w.attempt(ledger.ByLink, "other")))
	w.do(register("short", terms(false), w.attempt(ledger.ByReference, "s")))
	w.state(edited(paid("on-order", "s"), func(p *event.Payment) { p.Status, p.Customer = event.Partial, "user-7" }))
	w.state(linked("names-order", "linked", ""))
	w.state(linked("names-buyer", "user-7", ""))
	w.state(linked("names-both", "o", ""))
	for payment, want := range map[string][]string{"p1": nil, "missing": nil, "on-order": {"user-9"}, "names-order": {"user-9"}, "names-buyer": {"user-7"}, "names-both": {"o"}} {
		got := slices.DeleteFunc([]string{"user-9", "user-7", "linked", "o"}, func(customer string) bool {
			return !ask(w, func(tx *store.Tx) bool { return ledger.IsUnacceptedOf(tx, w.paymentKey(payment), customer) })
		})
		expectEqual(w, "the customers of "+payment, got, want)
	}
}

// filedUnder lists the kinds of record that search finds under a text, and that still answer to it.
func (w *world) filedUnder(text string) (kinds []store.Kind) {
	for _, key := range slices.Sorted(maps.Keys(w.items)) {
		found := ledger.Mentioned(key)
		if w.items[key].Owner == ledger.Mentioning(text) && ask(w, func(tx *store.Tx) bool { return ledger.AnswersTo(tx, found, text) }) {
			kinds = append(kinds, found.Kind())
		}
	}
	return kinds
}

func TestAnIDGetsAMentionOnlyIfNoGuessAtItsLetterCaseWouldFindIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ asOrder, asCustomer, asPayment int }{
		"abc": {}, "ABC": {}, "aBc": {1, 1, 1}, "ann@example.com": {}, "Ann@example.com": {0, 1, 1}, "ANN@EXAMPLE.COM": {0, 1, 0},
	} {
		w := newWorld(t, "stripe").after(does(register(name, terms(false))))
		expectEqual(w, "the finds of the order "+name, len(w.filedUnder(name)), c.asOrder)
		w = newWorld(t, "stripe")
		w.do(func(tx *store.Tx) error {
			return ledger.RegisterOrder(tx, ledger.Registration{ID: "o", Customer: name, Terms: terms(false)})
		})
		expectEqual(w, "the finds of the customer "+name, len(w.filedUnder(name)), c.asCustomer)
		w = registered(t).after(pays(paid(name, "r")))
		expectEqual(w, "the finds of the payment "+name, len(w.filedUnder(name)), c.asPayment)
		w.state(join(name))
		expectEqual(w, "the finds after a further event of "+name, len(w.filedUnder(name)), c.asPayment)
	}
}

func TestAnOrderIsMentionedByTheAddressThatItKeeps(t *testing.T) {
	t.Parallel()
	w := registered(t)
	expectEqual(w, "the mentions of an order with no address", w.keysOf(ledger.KindMention), nil)
	w = selling(t, terms(false)).after(pays(boughtBy("user-9", "", "ann@example.com")))
	expectEqual(w, "what the address finds", w.filedUnder("Ann@example.com"), []store.Kind{ledger.KindOrder})
}

func TestAnEventThatReachesNoPaymentIsFoundByItsIDs(t *testing.T) {
	t.Parallel()
	found := func(w *world) string {
		return fmt.Sprint(len(w.filedUnder("evt")), len(w.filedUnder("p1")), len(w.filedUnder("re")))
	}
	arrives := func(edit func(*ledger.Arrival)) (*world, store.Key) {
		w := registered(t)
		a := w.arrival("evt", paid("p1", "r"))
		a.Facts.ReversalID = "re"
		return w, w.store(edited(a, edit).Admit())
	}
	w, _ := arrives(func(*ledger.Arrival) {})
	w.run(func(tx *store.Tx) { ledger.Repair(tx, ledger.RepairEvents, w.keysOf(ledger.KindEvent)[0], 1) })
	expectEqual(w, "the finds of an applied event", found(w), "0 0 1")
	w, key := arrives(func(*ledger.Arrival) {})
	w.fail(key, 1)
	expectEqual(w, "the finds of a failing one", found(w), "1 1 1")
	w, _ = arrives(func(a *ledger.Arrival) { a.Facts.Account = "another" })
	w.wait(0)
	expectEqual(w, "the finds of another account's", found(w), "1 1 1")
	w, key = arrives(func(a *ledger.Arrival) { a.Facts.Mode = event.Test })
	expectEqual(w, "the finds of an ignored one", found(w), "0 1 0")
	expectEqual(w, "whether that can be applied", get[ledger.Event](w, key).IsApplicable(), false)
	w, _ = arrives(func(a *ledger.Arrival) {
		a.Partly, a.Facts.Payment, a.Unreadable = a.Facts.Payment, nil, io.ErrUnexpectedEOF
	})
	w.wait(0)
	expectEqual(w, "the finds of an unreadable one", found(w), "1 1 1")
}

package ledger_test

import (
	"io"
	"slices"
	"testing"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// erasing is the erasure of a customer id or an address, asked for now.
func (w *world) erasing(id string) *ledger.Erasure {
	return &ledger.Erasure{ID: "e", Person: ledger.PersonOf(id), Asked: w.now}
}

func (w *world) erase(e *ledger.Erasure, lead ledger.Lead) []ledger.Lead {
	return ask(w, func(tx *store.Tx) []ledger.Lead { return ledger.Erase(tx, e, lead) })
}

func atProvider(id string, p event.Payment) step {
	p.ProviderCustomer = id
	return pays(p)
}

func TestTheProvidersIDForAnErasedBuyerLeavesTheirEarlierPaymentsOnly(t *testing.T) {
	t.Parallel()
	w := registered(t).after(atProvider("cus_1", paid("p1", "r")), atProvider("cus_1", paid("earlier", "x")), atProvider("cus_2", paid("another's", "y")))
	expectEqual(w, "the id on an accepted payment", w.payment("p1").Facts.ProviderCustomer, "cus_1")
	e := w.erasing("user-9")
	w.erase(e, ledger.Lead{Key: orderKey, Theirs: true})
	w.erase(e, ledger.Lead{Key: w.paymentKey("p1"), Theirs: true})
	w.now++
	w.after(atProvider("cus_1", paid("later", "z")), atProvider("cus_1", join("p1")))
	ofID := all[ledger.Erasure](w, ledger.KindErasure)[0]
	for payment, want := range map[string]string{"earlier": "", "another's": "cus_2", "later": "cus_1"} {
		w.erase(ofID, ledger.Lead{Key: w.paymentKey(payment)})
		expectEqual(w, "the id on the payment "+payment, w.payment(payment).Facts.ProviderCustomer, want)
	}
	expectEqual(w, "the id that a later event brought back", w.payment("p1").Facts.ProviderCustomer, "")
}

func TestAnErasureFollowsTheAddressOfAPaymentByHandOnlyIfItNamesThePerson(t *testing.T) {
	t.Parallel()
	for named, erasures := range map[string]int{"user-9": 1, "stranger": 0} {
		w := registered(t)
		w.stray(linked("p1", named, "payer@example.com"))
		w.do(w.correct("p1", ledger.Move, "o"))
		w.erase(w.erasing("user-9"), ledger.Lead{Key: w.paymentKey("p1"), Theirs: true})
		expectEqual(w, "the further erasures for "+named, len(w.keysOf(ledger.KindErasure)), erasures)
	}
}

func TestAMentionIsDroppedOnlyOnceItsRecordHasForgottenThePerson(t *testing.T) {
	t.Parallel()
	w := selling(t, terms(false)).after(pays(boughtBy("user-9", "", "ann@example.com")))
	mention := w.keysOf(ledger.KindMention)[0]
	isKept := func(person string) bool {
		w.run(func(tx *store.Tx) { ledger.DropMention(tx, w.erasing(person), mention) })
		return w.items[mention].Version != ""
	}
	expectEqual(w, "whether it is kept while the order has the address", isKept("ann@example.com"), true)
	w.after(erasesOrders("ann@example.com"))
	expectEqual(w, "whether another's erasure keeps it", isKept("bob@example.com"), true)
	expectEqual(w, "whether their own keeps it", isKept("ann@example.com"), false)
}

func TestOnlyTheLastPassQueriesForWhatIsUnlikelyToNameAnOrder(t *testing.T) {
	t.Parallel()
	for stage, want := range map[ledger.ErasureStage][]string{ledger.FirstPass: nil, ledger.LastPass: {ledger.Mentioning("o")}} {
		w := sold(t)
		e := w.erasing("user-9")
		e.Stage = stage
		var owners []string
		for _, lead := range w.erase(e, ledger.Lead{Key: orderKey, Theirs: true}) {
			if lead.Owner != "" {
				owners = append(owners, lead.Owner)
			}
		}
		expectEqual(w, "the queries of the "+string(stage), owners, want)
	}
}

func TestAReviewIsFiledForErasureOnlyWithAnOrderAndAnOperatorsNote(t *testing.T) {
	t.Parallel()
	isFiled := func(w *world) bool { return w.items[w.keysOf(ledger.KindReview)[0]].Owner != "" }
	decided := func(w *world, reason ledger.Reason, action ledger.Action) *world {
		return w.after(does(w.decide(reason, action, "")))
	}
	stray := registered(t)
	stray.stray(paid("p1", "lost"))
	for name, c := range map[string]struct {
		w    *world
		want bool
	}{
		"open":             {underpaid(t), false},
		"closed by itself": {underpaid(t).after(refunds("p1")), false},
		"reprocessed":      {decided(underpaid(t), ledger.AmountMismatch, ledger.Reprocess), true},
		"dismissed":        {decided(underpaid(t), ledger.AmountMismatch, ledger.Dismiss), true},
		"of no order":      {decided(stray, ledger.UnknownOrder, ledger.Dismiss), false},
	} {
		expectEqual(c.w, name, isFiled(c.w), c.want)
	}
}

func TestAnOrderThatIsRegisteredAfterAnErasureWasAskedForIsLeftAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe").after(pays(paid("p1", "r")))
	e := w.erasing("user-9")
	w.now++
	w.do(register("o", terms(false), w.attempt(ledger.ByReference, "r")))
	w.erase(e, ledger.Lead{Key: orderKey, Theirs: true})
	expectEqual(w, "whether it is erased", w.order().Erased, false)
}

func TestAnErasureGoesOnToEarlierReviewsOnlyFromThePersonsOwn(t *testing.T) {
	t.Parallel()
	w := underpaid(t)
	w.after(does(w.decide(ledger.AmountMismatch, ledger.Dismiss, "")), does(w.correct("p1", ledger.Reopen, "")))
	latest := ledger.KindReview.Key(w.review(ledger.AmountMismatch).ID)
	for theirs, leads := range map[bool]int{true: 1, false: 0} {
		expectEqual(w, "the leads", len(w.erase(w.erasing("user-9"), ledger.Lead{Key: latest, Theirs: theirs})), leads)
	}
}

func TestAnErasureFindsABodyByTheCustomerThatItsParserRead(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	partly := &event.Payment{IDs: []string{"p1"}, Customer: "user-9"}
	w.insert(ledger.Arrival{Source: w.source(), Mode: event.Live, Now: w.now, Body: []byte("{"), Unreadable: io.ErrUnexpectedEOF, Partly: partly}.Admit())
	leadsToBody := func(key store.Key) bool { return slices.Contains(w.erasing("user-9").Owners(), w.items[key].Owner) }
	expectEqual(w, "whether a mention leads to it", slices.ContainsFunc(w.keysOf(ledger.KindMention), leadsToBody), true)
}

func TestAnErasedCustomerKeepsTheirPaymentWhicheverOfItsIDsIsKept(t *testing.T) {
	t.Parallel()
	for _, ids := range [][]string{{"erased", "other"}, {"other", "erased"}} {
		w := newWorld(t, "stripe").after(pays(edited(paid(ids[0], "r"), func(p *event.Payment) { p.Customer = "user-9" })), pays(paid(ids[1], "r")))
		w.erase(w.erasing("user-9"), ledger.Lead{Key: w.paymentKey(ids[0])})
		w.state(join("erased", "other"))
		w.state(linked("other", "a name on a link", "ann@example.com"))
		p := w.payment("other")
		expectEqual(w, "the details that a later event brought", p.Facts.Named+p.Facts.Email, "")
		expectEqual(w, "whose it is", ledger.KindCustomer.Key(p.ErasedBuyer), ledger.CustomerKey("user-9"))
	}
}

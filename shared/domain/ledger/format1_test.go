package ledger_test

import (
	"fmt"
	"testing"

	"github.com/paidonce/paidonce/shared/domain/credit"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func TestAnOrderOfFormat1HasOneUnitOfTheProductThatSoldIt(t *testing.T) {
	t.Parallel()
	const monthly = `,"recurrence":{"interval":"month"}`
	for fields, want := range map[string]string{`,"product":"p"`: "[{p 1}]", `,"product":"p"` + monthly: "[{p 1}]", "": "[]", monthly: "[]"} {
		w := newWorld(t, "stripe")
		w.storeFormat1("order#o", `{"id":"o","grants":[{"type":"credits","amount":5}]`+fields+`}`)
		w.expectItems(want)
	}
}

func TestAPeriodOfFormat1KeepsItsEndEvenIfItWasPaidAfterIt(t *testing.T) {
	t.Parallel()
	for _, paidOn := range []int{0, 35} {
		w := newWorld(t, "stripe")
		w.storeFormat1("order#o", fmt.Sprintf(`{"id":"o","recurrence":{"interval":"month"},"payments":[{"key":"payment#m1","stands":true,"paid_at":%d,"end":%d}]}`, on(paidOn), on(30)))
		cover := w.order().Timeline.Cover(func(string) bool { return true }, 0)
		expectEqual(w, fmt.Sprint("the end of a period paid on day ", paidOn), cover.PaidUntil(), on(30))
	}
}

// Merchants were told to add a proration's credits by hand, so pricing it now would give them twice.
func TestOnlyAProrationThatFormat1AcceptedIsNotPricedAgain(t *testing.T) {
	t.Parallel()
	for doc, want := range map[string]struct{ fixed, checkout bool }{
		`{"bound":true,"facts":{"proration":true}}`:                 {fixed: true},
		`{"facts":{"proration":true}}`:                              {},
		`{"bound":true,"facts":{"subtotal":"49"}}`:                  {},
		`{"bound":true,"facts":{"proration":true,"subtotal":"49"}}`: {checkout: true},
	} {
		w := newWorld(t, "stripe")
		p := get[ledger.Payment](w, w.storeFormat1("payment#p", doc))
		expectEqual(w, doc, fmt.Sprint(p.Fixed, p.Facts.Summary), fmt.Sprint(want.fixed, want.checkout))
	}
}

func TestAnEventOfFormat1KeepsWhatItSaidAndGainsNoName(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	read := func(doc string) event.Event { return get[ledger.Event](w, w.storeFormat1("event#1", doc)).Facts }
	expectEqual(w, "the subscription", read(`{"facts":{"subscription":{"id":"sub"}}}`).Subscription.ID, "sub")
	expectEqual(w, "a pending event's name", read(`{"due":1,"facts":{"payment":{"named":"ann"}}}`).Payment.Named, "ann")
	expectEqual(w, "an applied event's name", read(`{"buyer":"ann","facts":{"payment":{"ids":["p1"]}}}`).Payment.Named, "")
}

func TestASubscriptionThatFormat1GaveToTheWrongOrderCanBeMoved(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.alsoRegister(true)
	scope, key := w.source().Scope, w.paymentKey("m1")
	w.storeFormat1(ledger.RefKey(scope, ledger.BySubscription, "sub"), `{"order":"o"}`)
	w.storeFormat1("order#o", fmt.Sprintf(`{"id":"o","status":"fulfilled","claimed":true,"paid":true,"standing":1,"recurrence":{"interval":"month"},
		"subscriptions":[{"scope":%q,"id":"sub"}],"payments":[{"key":%q,"stands":true,"subscription":"sub","paid_at":%d,"end":%d}]}`, scope, key, on(0), on(31)))
	w.storeFormat1(key, fmt.Sprintf(`{"id":"m1","scope":%q,"since":%d,"state":"accepted","order":"o","bound":true,"stands":true,"period":true,"decision":"fulfill",
		"facts":{"ids":["m1"],"sub":"sub","status":"paid","currency":"USD","subtotal":"49","paid_at":%[2]d},"flags":[{"reason":"unknown_order","review":"r","decided":true}]}`, scope, on(0)))
	w.do(w.correct("m1", ledger.Move, "x"))
	w.state(period(2, "49"))
	w.expectCredits(0, 200)
	expectEqual(w, "the wrong order", w.order().Status, ledger.Revoked)
}

func TestFormat1RemembersWhichPaymentLiftedARevocation(t *testing.T) {
	t.Parallel()
	const lifted = `{"at":1,"what":"revoked","by":"ops"},{"at":2,"what":"reopened","by":"ops"},{"at":2,"what":"fulfilled","why":"payment p2 was accepted"}`
	for history, want := range map[string]ledger.Superseded{
		lifted: {Override: ledger.Revoked, Payment: "payment#s#p2"},
		lifted + `,{"at":3,"what":"revoked","by":"ops"}`:                                         {},
		`{"at":2,"what":"reopened","by":"ops"},{"at":2,"what":"fulfilled","by":"ops"}`:           {},
		`{"at":2,"what":"reopened"},{"at":3,"what":"fulfilled","why":"payment p2 was accepted"}`: {},
	} {
		w := newWorld(t, "stripe")
		w.storeFormat1("order#o", `{"id":"o","payments":[{"key":"payment#s#p1"},{"key":"payment#s#p2"}],"history":[`+history+`]}`)
		expectEqual(w, history, w.order().Superseded, want)
	}
}

func TestOnlyAPaymentThatAReviewOfFormat1FulfilledWasAcceptedByHand(t *testing.T) {
	t.Parallel()
	const decided = `"flags":[{"reason":"unknown_order","decided":true}]`
	for doc, want := range map[string]bool{
		`{"bound":true,"decision":"fulfill",` + decided + `}`: true,
		`{"bound":true,"decision":"fulfill"}`:                 false,
		`{"bound":true,` + decided + `}`:                      false,
	} {
		w := newWorld(t, "stripe")
		expectEqual(w, doc, get[ledger.Payment](w, w.storeFormat1("payment#p", doc)).ByHand, want)
	}
}

func TestARevocationThatAPaymentLiftedInFormat1IsRememberedUntilTheNextDecision(t *testing.T) {
	t.Parallel()
	const lifted = `{"at":1,"what":"reopened","by":"ops"},{"at":1,"what":"fulfilled","why":"payment p was accepted"}`
	for later, want := range map[string]ledger.OrderStatus{
		`{"at":2,"what":"redelivered to shop","by":"ops"}`: ledger.Revoked,
		`{"at":2,"what":"revoked"}`:                        ledger.Revoked,
		`{"at":2,"what":"revoked","by":"ops"}`:             "",
		`{"at":2,"what":"kept revoked","by":"ops"}`:        "",
	} {
		w := newWorld(t, "stripe")
		w.storeFormat1("order#o", `{"id":"o","payments":[{"key":"payment#s#p"}],"history":[`+lifted+","+later+`]}`)
		expectEqual(w, later, w.order().Superseded.Override, want)
	}
}

func TestCreditsFromFormat1GetTheKindThatTheirSignShows(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	for amount, want := range map[int]credit.Kind{5: credit.Adjustment, -5: credit.Debit} {
		expectEqual(w, "an adjustment's kind", get[ledger.Entry](w, w.storeFormat1("adjustment#a", fmt.Sprintf(`{"amount":%d}`, amount))).Kind, want)
	}
	for amount, want := range map[int]credit.Kind{5: credit.Grant, -5: credit.TakeBack} {
		w.storeFormat1("order#o", fmt.Sprintf(`{"id":"o","credits":%d}`, amount))
		entry := ask(w, func(tx *store.Tx) ledger.Entry { entry, _ := ledger.EntryAt(tx, "order#o"); return entry })
		expectEqual(w, "the kind of an order's credits", entry.Kind, want)
	}
}

func TestAnExtraPaymentOfFormat1SaysWhetherAnOperatorHadFulfilledItsOrder(t *testing.T) {
	t.Parallel()
	w := registered(t).after(does(fulfillByHand), pays(paid("p1", "r")))
	byHand := w.review(ledger.ExtraPayment).Evidence
	for evidence, want := range map[string]bool{byHand: true, "Another payment paid it.": false} {
		key := w.storeFormat1("review#r", fmt.Sprintf(`{"reason":"extra_payment","evidence":%q}`, evidence))
		expectEqual(w, evidence, get[ledger.Review](w, key).AfterHand, want)
	}
}

package ledger_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func (w *world) correct(payment string, action ledger.Action, order string) store.Rule {
	return func(tx *store.Tx) error {
		return ledger.DecidePayment(tx, w.paymentKey(payment), ledger.Decision{Operator: ops, Action: action, Order: order})
	}
}

// stray has a payment arrive that matches nothing, and waits for its review.
func (w *world) stray(p event.Payment) {
	w.t.Helper()
	w.state(p)
	w.wait(15 * time.Minute)
}

// alsoRegister adds the open order x, which is another customer's.
func (w *world) alsoRegister(recurring bool) {
	w.t.Helper()
	w.do(func(tx *store.Tx) error {
		return ledger.RegisterOrder(tx, ledger.Registration{ID: "x", Terms: terms(recurring), Customer: "user-7"})
	})
}

func (w *world) orderX() *ledger.Order { return get[ledger.Order](w, ledger.KindOrder.Key("x")) }

func TestAPaymentGivenToTheWrongOrderCanBeMoved(t *testing.T) {
	t.Parallel()
	w := registered(t)
	w.alsoRegister(false)
	w.stray(paid("p1", "lost"))
	w.do(w.decide(ledger.UnknownOrder, ledger.Fulfill, "o"))
	for range 2 {
		w.do(w.correct("p1", ledger.Move, "x"))
	}
	w.expect("[revoked fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
	w.expectHistory("payment attached", "fulfilled", "payment moved", "revoked")
	moved := w.order().History[2]
	expectEqual(w, "the trace", []string{moved.Payment, moved.Order, moved.By, moved.Why}, []string{"p1", "x", "ops", "checked"})

	w.state(paid("p2", "r"))
	w.expect("[fulfilled fulfilled] payments=2 credits=200 licenses=2 access=[course course] reviews=[]")
}

func TestMovingAPaymentAwayPutsBackWhatOperatorsHadDecided(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		before []store.Rule
		paid   bool
		want   ledger.OrderStatus
	}{
		"revoked for fraud": {[]store.Rule{revokeByHand}, true, ledger.Revoked},
		"cancelled":         {[]store.Rule{cancelOrder}, false, ledger.Revoked},
		"fulfilled by hand": {[]store.Rule{fulfillByHand}, false, ledger.Fulfilled},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := registered(t)
			w.alsoRegister(false)
			if c.paid {
				w.state(paid("own", "r"))
			}
			for _, rule := range c.before {
				w.do(rule)
			}
			w.stray(paid("p1", "lost"))
			w.do(w.decide(ledger.UnknownOrder, ledger.Fulfill, "o"))
			expectEqual(w, "the mistyped order", w.order().Status, ledger.Fulfilled)
			w.do(w.correct("p1", ledger.Move, "x"))
			expectEqual(w, "the mistyped order", []ledger.OrderStatus{w.order().Status, w.order().OperatorOverride}, []ledger.OrderStatus{c.want, c.want})
			expectEqual(w, "the right order", w.orderX().Status, ledger.Fulfilled)
			w.expectReviews()
		})
	}
}

func TestALaterDecisionOnTheOrderOutlastsTheMove(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.alsoRegister(false)
	w.do(revokeByHand)
	w.stray(paid("p2", "lost"))
	w.do(w.decide(ledger.UnknownOrder, ledger.Fulfill, "o"))
	w.do(revokeByHand)
	w.do(fulfillByHand)
	w.do(w.correct("p2", ledger.Move, "x"))
	expectEqual(w, "the status", w.order().Status, ledger.Fulfilled)
}

func TestAPaymentThatTheRulesAcceptedStaysOnItsOrder(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.alsoRegister(false)
	w.refused(refusal.Conflict, w.correct("p1", ledger.Move, "x"))
	w.refused(refusal.Conflict, w.correct("p1", ledger.Reopen, ""))
	w.refused(refusal.Invalid, w.correct("p1", ledger.Move, ""))
	w.refused(refusal.Invalid, w.correct("p1", ledger.Reopen, "x"))
	w.refused(refusal.NotFound, w.correct("p9", ledger.Move, "x"))
	expectEqual(w, "its actions", w.payment("p1").Actions(), []ledger.Action{ledger.MarkRefunded})
}

func TestMoneyThatIsNotHerePaysNoOrderByHand(t *testing.T) {
	t.Parallel()
	w := registered(t)
	w.state(edited(paid("pending", "lost"), func(p *event.Payment) { p.Status = event.Pending }))
	w.state(paid("gone", "lost"))
	w.state(refund("gone", "re", event.Returned, "49", 1))
	for _, payment := range []string{"pending", "gone"} {
		w.refused(refusal.Conflict, w.correct(payment, ledger.Move, "o"))
	}
	w.refused(refusal.Conflict, w.correct("pending", ledger.MarkRefunded, ""))
	w.refused(refusal.Conflict, w.correct("gone", ledger.Reopen, ""))
}

func TestARefundAsksAboutWhatAnOperatorGaveForItsPayment(t *testing.T) {
	t.Parallel()
	refunds := map[string]func(*world, string){
		"reported": func(w *world, id string) { w.state(refund(id, "re", event.Returned, "49", 1)) },
		"marked":   func(w *world, id string) { w.do(w.correct(id, ledger.MarkRefunded, "")) },
	}
	for name, refunded := range refunds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := sold(t)
			w.do(revokeByHand)
			w.stray(paid("p2", "lost"))
			w.do(w.decide(ledger.UnknownOrder, ledger.Fulfill, "o"))
			w.expectText(w.review(ledger.ExtraPayment).Evidence, "lifted its revocation")
			refunded(w, "p2")
			w.do(w.decide(ledger.Refund, ledger.Revoke, ""))
			w.expect("[revoked] payments=2 credits=0 licenses=0 access=[] reviews=[]")

			w = subscribed(t, "stripe")
			w.do(fulfillByHand)
			w.state(period(1, "49"))
			w.expectReviews()
			refunded(w, "m1")
			w.expectText(w.review(ledger.Refund).Evidence, "given its period by hand")
		})
	}
}

func TestARevocationHoldsAgainWhenThePaymentThatLiftedItGoesBack(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.do(revokeByHand)
	w.state(refund("p1", "re", event.Returned, "49", 1))
	w.stray(paid("p2", "lost"))
	w.do(w.decide(ledger.UnknownOrder, ledger.Fulfill, "o"))
	w.state(refund("p2", "re", event.Returned, "49", 1))
	w.state(paid("p3", "r"))
	w.expect("[revoked] payments=3 credits=0 licenses=0 access=[] reviews=[order_cancelled]")
	w.do(w.decide(ledger.OrderCancelled, ledger.MarkRefunded, ""))

	w.state(refund("p2", "re", event.Kept, "49", 2))
	expectEqual(w, "the order once that refund has failed", w.order().Status, ledger.Fulfilled)
	w.state(refund("p2", "again", event.Returned, "49", 3))
	w.do(revokeByHand)
	w.state(refund("p2", "again", event.Kept, "49", 4))
	expectEqual(w, "the order after a newer revocation", w.order().Status, ledger.Revoked)
}

func TestAPaymentThatWasAcceptedByHandStillKnowsItsBuyer(t *testing.T) {
	t.Parallel()
	w := registered(t)
	w.stray(edited(paid("p1", "lost"), func(p *event.Payment) { p.Email = "zed@example.com" }))
	w.do(w.decide(ledger.UnknownOrder, ledger.Fulfill, "o"))
	w.do(w.correct("p1", ledger.Reopen, ""))
	expectEqual(w, "whom it is filed under", w.items[w.paymentKey("p1")].Owner, ledger.Mentioning("zed@example.com"))
}

func TestUnmarkingARefundLeavesItsPaymentInPlaceOfAFulfillmentByHand(t *testing.T) {
	t.Parallel()
	w := registered(t)
	w.do(fulfillByHand)
	w.state(paid("p1", "r"))
	w.do(w.decide(ledger.ExtraPayment, ledger.Fulfill, ""))
	w.do(w.correct("p1", ledger.MarkRefunded, ""))
	w.do(w.correct("p1", ledger.Reopen, ""))
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
	w.wait(time.Minute)
	w.do(w.correct("p1", ledger.Reopen, ""))
	expectEqual(w, "the order", w.order().OperatorOverride, ledger.Fulfilled)
	w.expectReviews(ledger.ExtraPayment)
}

func TestNotesDoNotPushADecisionOutOfAPaymentsHistory(t *testing.T) {
	t.Parallel()
	w := sold(t)
	for range 12 {
		w.do(w.correct("p1", ledger.MarkRefunded, ""))
		w.wait(time.Minute)
	}
	history := w.payment("p1").History
	expectEqual(w, "the first entry", history[0].What, ledger.PaymentMarkedRefunded)
	expectEqual(w, "the entries", len(history), 10)
}

func TestADismissedPaymentCanBeReopened(t *testing.T) {
	t.Parallel()
	w := registered(t)
	w.stray(paid("p1", "lost"))
	w.do(w.decide(ledger.UnknownOrder, ledger.Dismiss, ""))
	expectEqual(w, "the state", w.payment("p1").State, ledger.Dismissed)
	for range 2 {
		w.do(w.correct("p1", ledger.Reopen, ""))
	}
	expectEqual(w, "the state", w.payment("p1").State, ledger.InReview)
	w.do(w.decide(ledger.UnknownOrder, ledger.Fulfill, "o"))
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
}

func TestReopeningAPaymentTakesBackWhatItWasAcceptedForByHand(t *testing.T) {
	t.Parallel()
	w := registered(t)
	w.state(edited(paid("p1", "r"), func(p *event.Payment) { p.Figures = event.Figures{Subtotal: "5.00"} }))
	w.do(w.decide(ledger.AmountMismatch, ledger.Fulfill, ""))
	w.do(w.correct("p1", ledger.Reopen, ""))
	w.expect("[revoked] payments=1 credits=0 licenses=0 access=[] reviews=[amount_mismatch]")
	w.do(w.decide(ledger.AmountMismatch, ledger.Fulfill, ""))
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
}

func TestARefundCanBeMarkedWithoutAReviewAndUnmarked(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.do(w.correct("p1", ledger.MarkRefunded, ""))
	w.expect("[revoked] payments=1 credits=0 licenses=0 access=[] reviews=[]")
	w.do(w.correct("p1", ledger.Reopen, ""))
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
	w.expectAnnounced("order.fulfilled", "order.revoked", "order.restored")
}

func TestUnmarkingARefundKeepsAnAcceptanceByHand(t *testing.T) {
	t.Parallel()
	w := registered(t)
	w.state(edited(paid("p1", "r"), func(p *event.Payment) { p.Figures = event.Figures{Subtotal: "5.00"} }))
	w.do(w.decide(ledger.AmountMismatch, ledger.Fulfill, ""))
	w.do(w.correct("p1", ledger.MarkRefunded, ""))
	w.do(w.correct("p1", ledger.Reopen, ""))
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
}

func TestMarkingARefundThatTheProviderReportedKeepsTheNote(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.state(paid("p2", "r"))
	review := w.review(ledger.ExtraPayment).ID
	mark, dismiss := w.decide(ledger.ExtraPayment, ledger.MarkRefunded, ""), w.decide(ledger.ExtraPayment, ledger.Revoke, "")
	w.state(refund("p2", "re", event.Returned, "49", 1))
	w.do(mark)
	w.do(mark)
	w.do(w.correct("p2", ledger.MarkRefunded, ""))
	w.refused(refusal.Conflict, dismiss)
	expectEqual(w, "the review's notes", w.reviewByID(review).Notes, []ledger.HistoryEntry{{At: w.now, What: ledger.Noted, Why: "checked", By: "ops"}})
	p := w.payment("p2")
	expectEqual(w, "the payment's", []string{p.History[0].What, p.History[0].Why, string(p.Decision)}, []string{ledger.Noted, "checked", ""})
}

func TestALostPaymentTakesThePlaceOfAFulfillmentByHand(t *testing.T) {
	t.Parallel()
	for name, attach := range map[string]func(*world){
		"attached from its review": func(w *world) {
			w.stray(paid("p1", "lost"))
			w.do(w.decide(ledger.UnknownOrder, ledger.Fulfill, "o"))
		},
		"arriving by itself": func(w *world) {
			w.state(paid("p1", "r"))
			r := w.review(ledger.ExtraPayment)
			if advice := r.Advice(); strings.Contains(r.Title(), "twice") || advice.Actions[0] != ledger.Fulfill {
				w.t.Fatalf("the review says %q, and advises %s", r.Title(), advice.Actions[0])
			}
			w.do(w.decide(ledger.ExtraPayment, ledger.Fulfill, ""))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := registered(t)
			w.do(fulfillByHand)
			attach(w)
			w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
			expectEqual(w, "extra", w.payment("p1").Extra, false)
			w.state(refund("p1", "re", event.Returned, "49", 1))
			w.expect("[revoked] payments=1 credits=0 licenses=0 access=[] reviews=[]")
			w.expectAnnounced("order.fulfilled", "order.revoked")
		})
	}
}

func TestUndoingARevocationGivesNoFreePeriod(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	w.state(period(1, "49"))
	w.do(revokeByHand)
	w.wait(60 * day)
	for range 2 {
		w.do(fulfillByHand)
	}
	w.expect("[fulfilled] payments=1 credits=100 licenses=0 access=[] reviews=[]")
	w.expectState("ended")
}

func TestACorrectionThatDoesNotFitSaysWhy(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.alsoRegister(false)
	w.state(edited(paid("pending", "lost"), func(p *event.Payment) { p.Status = event.Pending }))
	w.state(paid("gone", "lost"))
	w.state(refund("gone", "re", event.Returned, "49", 1))
	for want, rule := range map[string]store.Rule{
		"went back, so it cannot be reopened": w.correct("gone", ledger.Reopen, ""),
		"nothing to reopen":                   w.correct("p1", ledger.Reopen, ""),
		"no money has arrived":                w.correct("pending", ledger.Move, "x"),
		"it can pay no order":                 w.correct("gone", ledger.Move, "x"),
		"already pays order o":                w.correct("p1", ledger.Move, "x"),
	} {
		w.expectText(fmt.Sprint(w.try(rule)), want)
	}
}

func TestOnlyADecisionThatStillStandsCanBeReopened(t *testing.T) {
	t.Parallel()
	mayReopen := func(p ledger.Payment) bool { return slices.Contains(p.Actions(), ledger.Reopen) }
	noted := []ledger.HistoryEntry{{What: ledger.Noted}}
	for name, p := range map[string]ledger.Payment{
		"moved in":                 {State: ledger.Accepted, Decision: ledger.Fulfill},
		"with only a note":         {State: ledger.Accepted, History: noted},
		"with an open review":      {State: ledger.InReview, Work: ledger.Work{Reviews: []ledger.ReviewLink{{Reason: ledger.UnknownOrder, Open: true}}}},
		"whose failing was waived": {State: ledger.Waiting, Work: ledger.Work{Reviews: []ledger.ReviewLink{{Reason: ledger.ProcessingFailed, Decided: true}}}},
		"refunded, and one-time":   {State: ledger.Refunded, ByHand: true},
		"a refunded renewal":       {State: ledger.Refunded, Facts: event.Payment{Subscription: "sub"}},
	} {
		if mayReopen(p) {
			t.Errorf("a payment that is %s can be reopened", name)
		}
	}
}

func TestAcceptingAPaymentForTheOrderThatItPaysOnlyKeepsTheNote(t *testing.T) {
	t.Parallel()
	w := registered(t)
	w.stray(paid("p1", "lost"))
	review := w.review(ledger.UnknownOrder).ID
	fulfill := w.decide(ledger.UnknownOrder, ledger.Fulfill, "o")
	reprocess := func(tx *store.Tx) error {
		return ledger.ResolveReview(tx, review, ledger.Decision{Operator: ledger.Operator{Name: "ops", Note: "again"}, Action: ledger.Reprocess})
	}
	w.do(register("o", terms(false), w.attempt(ledger.ByReference, "r"), w.attempt(ledger.ByReference, "lost")))
	w.do(fulfill)
	w.do(reprocess)
	w.do(w.correct("p1", ledger.Move, "o"))
	expectEqual(w, "the review's notes", len(w.reviewByID(review).Notes), 2)
	expectEqual(w, "the payment's history", w.payment("p1").History[0].What, ledger.Noted)
	expectEqual(w, "whether it was accepted by hand", w.payment("p1").ByHand, false)
}

func TestASaleKeepsItsItemsWhicheverPaymentIsAcceptedForIt(t *testing.T) {
	t.Parallel()
	w := shop(t)
	w.state(cart("c", item("book", 2, "20.00")))
	sale := w.sale().ID
	refunds("c")(w)
	w.offer("dear", atLeast("99.00", once(creditsOf(7))))
	w.state(cart("d", item("dear", 1, "5.00")))
	own := w.payment("d").Order
	w.do(w.correct("d", ledger.Move, sale))
	w.expectHas("2 book*2 key:reader*2")
	w.do(w.correct("d", ledger.Move, own))
	w.expectHas("7")
}

func TestAPreviewJudgesTheHeldPaymentsThatADecisionWakes(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	w.state(period(1, "49"))
	w.do(revokeByHand)
	for month := 2; month <= 3; month++ {
		w.state(period(month, "49"))
	}
	if err := w.commit(func(tx *store.Tx) error {
		err := fulfillByHand(tx)
		ledger.Foresee(tx)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	expectEqual(w, "the credits before any further commit", w.order().Credits, 300)
}

func TestAPaymentThatCannotMoveSaysHowToMoveASubscription(t *testing.T) {
	t.Parallel()
	for want, w := range map[bool]*world{false: sold(t), true: subscribed(t, "stripe").after(pays(edited(period(1, "49.00"), func(p *event.Payment) { p.IDs[0] = "p1" })))} {
		w.alsoRegister(want)
		err := w.try(w.correct("p1", ledger.Move, "x"))
		expectEqual(w, fmt.Sprint(err), strings.Contains(fmt.Sprint(err), "first move or reopen"), want)
	}
}

func TestADecisionOnAPaymentOutlastsAnyNumberOfNotes(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.state(paid("p2", "r"))
	for n := range 12 {
		w.do(func(tx *store.Tx) error {
			return ledger.DecidePayment(tx, w.paymentKey("p2"), ledger.Decision{Operator: ledger.Operator{Name: "ops", Note: fmt.Sprint(n)}, Action: ledger.MarkRefunded})
		})
	}
	history := w.payment("p2").History
	expectEqual(w, "the length, the first entry and the last note", fmt.Sprint(len(history), " ", history[0].What, " ", history[9].Why), "10 "+ledger.PaymentMarkedRefunded+" 11")
}

func TestAPaymentThatIsAcceptedForAnOrderAgainKeepsItsPeriodsFulfillmentKey(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	w.stray(edited(period(1, "49.00"), func(p *event.Payment) { p.Subscription = "another" }))
	for _, action := range []ledger.Action{ledger.Move, ledger.Reopen, ledger.Move} {
		w.do(w.correct("m1", action, map[ledger.Action]string{ledger.Move: "o"}[action]))
		expectEqual(w, "the keys of the order and its period after "+string(action), len(w.keysOf(ledger.KindClaim)), 2)
	}
}

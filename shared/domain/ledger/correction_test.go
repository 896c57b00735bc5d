package ledger_test

import (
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

func TestASubscriptionMovesWithThePaymentThatLinkedIt(t *testing.T) {
	t.Parallel()
	w := mislinked(t, period(1, "49"))
	w.state(period(2, "49"))
	w.do(w.correct("m1", ledger.Move, "x"))
	w.state(period(3, "49"))
	w.expectCredits(100, 200)
	w.do(w.correct("m2", ledger.Move, "x"))
	w.expectCredits(0, 300)
	expectEqual(w, "the first order", w.order().Status, ledger.Revoked)

	// The first order's fulfillment key for that period still exists.
	w.do(w.correct("m1", ledger.Move, "o"))
	w.expectCredits(100, 200)
}

// mislinked is a world in which an operator has accepted the first payment of a subscription for o, though it is for x.
func mislinked(t *testing.T, first event.Payment) *world {
	t.Helper()
	w := newWorld(t, "stripe")
	w.do(register("o", terms(true)))
	w.alsoRegister(true)
	w.stray(first)
	w.do(w.decide(ledger.UnknownOrder, ledger.Fulfill, "o"))
	return w
}

func (w *world) expectCredits(o, x int64) {
	w.t.Helper()
	expectEqual(w, "the credits of o and x", []int64{w.order().Credits, w.orderX().Credits}, []int64{o, x})
}

func TestASubscriptionThatBecameKnownAfterTheDecisionMovesToo(t *testing.T) {
	t.Parallel()
	w := mislinked(t, edited(period(1, "49"), func(p *event.Payment) { p.Subscription = "" }))
	w.state(period(1, "49"))
	w.do(w.correct("m1", ledger.Move, "x"))
	w.state(period(2, "49"))
	w.expectCredits(0, 200)
}

func TestARenewalThatWasLeftBehindDoesNotBringItsSubscriptionBack(t *testing.T) {
	t.Parallel()
	w := mislinked(t, period(1, "49"))
	w.state(period(2, "49"))
	w.do(w.correct("m1", ledger.Reopen, ""))
	w.state(refund("m2", "re", event.Returned, "1", 1))
	w.expectCredits(100, 0)
	w.do(w.correct("m2", ledger.Move, "x"))
	w.state(period(3, "49"))
	w.expectCredits(0, 300)
}

func TestASubscriptionLeavesTheWrongOrderThoughItsFirstPaymentWasRefunded(t *testing.T) {
	t.Parallel()
	w := mislinked(t, period(1, "49"))
	w.state(period(2, "49"))
	w.state(refund("m1", "re", event.Returned, "49", 1))
	w.do(w.correct("m1", ledger.Reopen, ""))
	expectEqual(w, "the first payment", w.payment("m1").State, ledger.Refunded)
	w.do(w.correct("m2", ledger.Move, "x"))
	w.state(period(3, "49"))
	w.expectCredits(0, 200)
}

func TestASubscriptionCanLeaveAgainAfterTheSameMistakeIsRepeated(t *testing.T) {
	t.Parallel()
	w := mislinked(t, period(1, "49"))
	w.state(period(2, "49"))
	w.do(w.correct("m1", ledger.Reopen, ""))
	w.do(w.decide(ledger.UnknownOrder, ledger.Fulfill, "o"))
	w.do(w.correct("m1", ledger.Move, "x"))
	w.state(period(3, "49"))
	w.expectCredits(100, 200)
}

func TestReopeningARenewalLeavesItsSubscriptionWhereItIs(t *testing.T) {
	t.Parallel()
	w := mislinked(t, period(1, "49"))
	w.state(period(2, "5"))
	w.do(w.decide(ledger.AmountMismatch, ledger.Fulfill, ""))
	w.do(w.correct("m2", ledger.Reopen, ""))
	w.state(period(3, "49"))
	w.expectCredits(200, 0)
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

func TestAHeldRenewalFollowsItsSubscription(t *testing.T) {
	t.Parallel()
	w := mislinked(t, period(1, "49"))
	w.do(revokeByHand)
	w.state(period(2, "49"))
	w.expectReviews(ledger.OrderCancelled)
	w.do(w.correct("m1", ledger.Move, "x"))
	w.expectCredits(0, 200)
	w.expectReviews()
}

func TestAPaymentIsComparedWithThePlanOfItsOwnPeriod(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	w.state(edited(period(1, "49"), func(p *event.Payment) { p.Subscription = "another" }))
	o := w.order()
	o.Plans = []ledger.Terms{{Amount: "99.00", Currency: "USD", Recurrence: o.Recurrence, From: on(10)}}
	expectEqual(w, "the warnings", ledger.WarningsBeforeAccepting(w.payment("m1"), o, on(20)), nil)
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

func TestAnOperatorIsWarnedOfASubscriptionThatIsPaidFor(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	w.state(period(1, "49"))
	w.state(edited(period(2, "49"), func(p *event.Payment) { p.Subscription = "another" }))
	w.state(edited(period(3, "49"), func(p *event.Payment) { p.Manual = true }))
	w.expectText(strings.Join(ledger.WarningsBeforeAccepting(w.payment("m2"), w.order(), w.now), " "), "is paid for already")
	expectEqual(w, "the warnings for its own renewal", ledger.WarningsBeforeAccepting(w.payment("m3"), w.order(), w.now), nil)
}

func TestAnOperatorIsWarnedOfEachSignOfTheWrongOrder(t *testing.T) {
	t.Parallel()
	warnings := func(w *world) string {
		return strings.Join(ledger.WarningsBeforeAccepting(w.payment("p2"), w.order(), w.now), "\n")
	}
	w := registered(t)
	w.state(edited(paid("p2", "lost"), func(p *event.Payment) { p.Named, p.Email = "o", "buyer@example.com" }))
	expectEqual(w, "the warnings for the right order", warnings(w), "")

	w = sold(t)
	w.do(revokeByHand)
	w.alsoRegister(false)
	w.state(edited(paid("p2", "lost"), func(p *event.Payment) {
		p.Currency, p.Figures, p.Named, p.Subscription = "EUR", event.Figures{Subtotal: "5.00"}, "user-7", "sub"
	}))
	w.state(refund("p2", "re", event.Returned, "1", 1))
	w.expectText(warnings(w), "was revoked by ops on 1 Jan 2027", "(checked)", "already paid", "5.00 EUR", "is 49", `names "user-7"`, "is for a subscription", "refunded or is disputed")
}

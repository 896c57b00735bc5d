package ledger_test

import (
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// underpaid is a world where payment p1 was too small for order o.
func underpaid(t *testing.T) *world {
	t.Helper()
	w := registered(t)
	p := paid("p1", "r")
	p.Figures = event.Figures{Subtotal: "5", Total: "5"}
	w.state(p)
	return w
}

func TestEachDecisionOnAHeldPaymentOutlastsLaterEvents(t *testing.T) {
	t.Parallel()
	for action, want := range map[ledger.Action]struct {
		order   ledger.OrderStatus
		payment ledger.PaymentState
	}{
		ledger.Fulfill:      {ledger.Fulfilled, ledger.Accepted},
		ledger.MarkRefunded: {ledger.Open, ledger.Refunded},
		ledger.Dismiss:      {ledger.Open, ledger.Dismissed},
	} {
		w := underpaid(t)
		id := w.review(ledger.AmountMismatch).ID
		expectEqual(w, "the list of an open review", w.items[ledger.KindReview.Key(id)].List, ledger.OpenReviews)
		w.do(w.decide(ledger.AmountMismatch, action, ""))
		w.state(event.Payment{IDs: []string{"p1"}, Status: event.Paid})
		w.expectReviews()
		expectEqual(w, "the order", w.order().Status, want.order)
		expectEqual(w, "the payment", w.payment("p1").State, want.payment)
		expectEqual(w, "the list of a resolved review", w.items[ledger.KindReview.Key(id)].List, ledger.ResolvedReviews)
		got := *w.reviewByID(id).Resolution
		expectEqual(w, "the resolution", got, ledger.Resolution{Action: action, By: "ops", At: w.now, Note: "checked"})
	}
}

func TestOfTwoOperatorsTheSecondIsRefusedButARepeatIsNot(t *testing.T) {
	t.Parallel()
	w := underpaid(t)
	id := w.review(ledger.AmountMismatch).ID
	dismiss := func(by ledger.Operator) store.Rule {
		return func(tx *store.Tx) error {
			return ledger.ResolveReview(tx, id, ledger.Decision{Operator: by, Action: ledger.Dismiss})
		}
	}
	w.do(dismiss(ops))
	w.do(dismiss(ops))
	w.refused(refusal.Conflict, dismiss(ledger.Operator{Name: "billing", Note: ops.Note}))
	w.refused(refusal.Conflict, dismiss(ledger.Operator{Name: ops.Name, Note: "another reason"}))
}

func TestADecisionThatDoesNotFitItsReviewIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.do(register("o", terms(false)))
	w.state(paid("p1", "stray"))
	w.wait(time.Hour)
	w.refused(refusal.Invalid, w.decide(ledger.UnknownOrder, ledger.MarkDelivered, ""))
	w.refused(refusal.Invalid, w.decide(ledger.UnknownOrder, ledger.Dismiss, "o"))
	w.refused(refusal.Invalid, w.decide(ledger.UnknownOrder, ledger.Fulfill, ""))
	w.refused(refusal.Invalid, w.decide(ledger.UnknownOrder, ledger.Fulfill, "nowhere"))
	w.refused(refusal.Conflict, w.decide(ledger.UnknownOrder, ledger.Revoke, ""))
	w.refused(refusal.NotFound, func(tx *store.Tx) error {
		return ledger.ResolveReview(tx, "rev_none", ledger.Decision{Action: ledger.Dismiss})
	})
	w.expect("[open] payments=1 credits=0 licenses=0 access=[] reviews=[unknown_order]")
}

func TestAReviewIsListedOnTheOrderThatItFulfilled(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.do(register("o", terms(false)))
	w.state(paid("p1", "stray"))
	w.wait(time.Hour)
	id := w.review(ledger.UnknownOrder).ID
	w.do(w.decide(ledger.UnknownOrder, ledger.Fulfill, "o"))
	expectEqual(w, "the order's reviews", w.order().Reviews, []string{id})
}

func TestReprocessingCountsATryWhileTheCauseRemains(t *testing.T) {
	t.Parallel()
	w := underpaid(t)
	w.do(w.decide(ledger.AmountMismatch, ledger.Reprocess, ""))
	expectEqual(w, "tries", w.review(ledger.AmountMismatch).Tries, 2)
}

func TestReprocessingIsCreditedToTheOperatorWhenTheCauseIsGone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.state(paid("p1", "r"))
	w.wait(time.Hour)
	id := w.review(ledger.UnknownOrder).ID
	reprocess := w.decide(ledger.UnknownOrder, ledger.Reprocess, "")
	expectEqual(w, "the registration's error", w.commit(register("o", terms(false), w.attempt(ledger.ByReference, "r"))), nil)
	w.do(reprocess)
	expectEqual(w, "the order", w.order().Status, ledger.Fulfilled)
	expectEqual(w, "who resolved it", w.reviewByID(id).Resolution.By, "ops")
}

func TestAPaymentThatPaysAnOrderCannotBeMovedToAnother(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.do(register("o2", terms(false)))
	w.state(event.Payment{IDs: []string{"p1"}, Manual: true})
	w.refused(refusal.Conflict, w.decide(ledger.ManualPayment, ledger.Fulfill, "o2"))
	w.do(w.decide(ledger.ManualPayment, ledger.Fulfill, ""))
	w.expect("[fulfilled open] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
}

func TestAnExtraPaymentThatHasJustTakenOverItsOrderCannotBeMoved(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.do(register("o2", terms(false)))
	w.state(paid("p2", "r"))
	move := w.decide(ledger.ExtraPayment, ledger.Fulfill, "o2")
	// The refund is applied, and the consumer has not yet looked at the extra payment again.
	expectEqual(w, "the refund's error", w.commit(report(w.arrival("refund", refund("p1", "re", event.Returned, "49", 1)))), nil)
	w.refused(refusal.Conflict, move)
	w.expect("[fulfilled open] payments=2 credits=100 licenses=1 access=[course] reviews=[]")
}

func TestAnExtraPaymentMovedToAPaidOrderIsAskedAboutThere(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.sell("o2")
	w.state(paid("p2", "r"))
	w.do(w.decide(ledger.ExtraPayment, ledger.Fulfill, "o2"))
	expectEqual(w, "the new review's order", w.review(ledger.ExtraPayment).Order, "o2")
}

func TestARefundedLatePaymentIsAskedAboutAgainOnlyIfMoreMoneyStays(t *testing.T) {
	t.Parallel()
	w := registered(t)
	p := paid("p1", "r")
	p.Status, p.Received = event.Late, "0.5"
	w.state(p)
	w.do(w.decide(ledger.LatePayment, ledger.MarkRefunded, ""))
	w.expectReviews()
	p.Received = "1"
	w.state(p)
	w.expectText(w.review(ledger.LatePayment).Evidence, "More money arrived")
	w.state(refund("p1", "re", event.Returned, "49", 1))
	w.expectReviews()
}

func TestAReviewCanBeGivenAnOwner(t *testing.T) {
	t.Parallel()
	w := underpaid(t)
	id := w.review(ledger.AmountMismatch).ID
	w.do(func(tx *store.Tx) error { return ledger.AssignReview(tx, id, "ann") })
	expectEqual(w, "the owner", w.reviewByID(id).Owner, "ann")
	w.refused(refusal.NotFound, func(tx *store.Tx) error { return ledger.AssignReview(tx, "rev_none", "ann") })
}

func TestASubscriptionStaysOpenWhenAPaymentThatItNeverAcceptedGoesElsewhere(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	w.do(register("o2", terms(false)))
	w.state(period(1, "5"))
	w.do(w.decide(ledger.AmountMismatch, ledger.Fulfill, "o2"))
	w.expect("[open fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
}

func TestRevokingTakesAPaymentOffTheHeldList(t *testing.T) {
	t.Parallel()
	w := registered(t)
	p := paid("p1", "r")
	p.Status, p.Received = event.Partial, "0.5"
	w.state(p)
	w.do(w.decide(ledger.PartialPayment, ledger.Fulfill, ""))
	w.state(refund("p1", "re", event.Returned, "", 1))
	w.do(w.decide(ledger.Refund, ledger.MarkRefunded, ""))
	p.Received = "1"
	w.state(p)
	expectEqual(w, "held once more money came", w.payment("p1").Held(), true)
	w.do(w.decide(ledger.LatePayment, ledger.Revoke, ""))
	expectEqual(w, "held once decided", w.payment("p1").Held(), false)
}

func TestADeliverysReviewThatClosedItselfCanStillBeDismissedAndNotMarked(t *testing.T) {
	t.Parallel()
	w := sold(t)
	begun := w.outlastsLease()
	dismiss, mark := w.decide(ledger.DeliveryUncertain, ledger.Dismiss, ""), w.decide(ledger.DeliveryUncertain, ledger.MarkDelivered, "")
	w.end(firstDelivery, begun, manual, ledger.Done)
	w.refused(refusal.Conflict, mark)
	w.do(dismiss)
	expectEqual(w, "whether the delivery was given up", w.delivery(firstDelivery).GivenUp, false)
}

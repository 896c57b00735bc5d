package ledger_test

import (
	"testing"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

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

func TestASubscriptionThatTheMerchantRecordedStaysWhenItsPaymentMoves(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	w.alsoRegister(true)
	w.state(period(1, "5"))
	w.do(w.decide(ledger.AmountMismatch, ledger.Fulfill, ""))
	w.state(period(2, "49"))
	w.do(w.correct("m1", ledger.Move, "x"))
	w.state(period(3, "49"))
	w.expectCredits(200, 100)
	expectEqual(w, "whether its renewal is left behind", w.payment("m2").LeftBehind, false)
}

func TestAnOrdersOwnSubscriptionIsNotLeftBehindByAnother(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	w.alsoRegister(true)
	w.state(period(1, "49"))
	w.stray(edited(period(2, "49"), func(p *event.Payment) { p.Subscription = "another" }))
	w.do(w.decide(ledger.UnknownOrder, ledger.Fulfill, "o"))
	before := w.order()
	w.do(w.correct("m2", ledger.Move, "x"))
	expectEqual(w, "what can be done to its own payment", w.payment("m1").Actions(), []ledger.Action{ledger.MarkRefunded})
	expectEqual(w, "the warnings", ledger.WarningsAfter(before, w.order()), nil)
}

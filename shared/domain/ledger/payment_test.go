package ledger_test

import (
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func join(ids ...string) event.Payment { return event.Payment{IDs: ids} }

func TestAPaymentIsListedByWhatBecameOfItsMoney(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		story func(*world)
		want  store.List
	}{
		"no money yet":    {func(w *world) { w.state(event.Payment{IDs: []string{"p1"}, Status: event.Pending}) }, store.List{}},
		"accepted":        {func(w *world) { w.state(paid("p1", "r")) }, ledger.SettledPayments},
		"waiting":         {func(w *world) { w.state(paid("p1", "stray")) }, ledger.HeldPayments},
		"in review":       {func(w *world) { w.state(paid("p1", "stray")); w.wait(time.Hour) }, ledger.HeldPayments},
		"partly refunded": {func(w *world) { w.state(paid("p1", "r")); w.state(refund("p1", "re", event.Returned, "1", 1)) }, ledger.RefundedPayments},
		"marked as refunded": {func(w *world) {
			w.state(paid("p1", "stray"))
			w.wait(time.Hour)
			w.do(w.decide(ledger.UnknownOrder, ledger.MarkRefunded, ""))
		}, ledger.RefundedPayments},
		"only moved in": {func(w *world) {
			w.do(registerAs(ledger.Registration{ID: "old", Terms: terms(false), MovedIn: ledger.MovedIn{Source: w.source(), Payment: "p1"}}))
		}, store.List{}},
	} {
		w := registered(t)
		c.story(w)
		expectEqual(w, name, w.items[w.paymentKey("p1")].List, c.want)
	}
}

func TestARefundThatWaitsForItsPaymentIsNotHeldMoney(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.state(refund("p1", "re", event.Returned, "1", 1))
	expectEqual(w, "held", w.payment("p1").Held(), false)
}

func TestEachRiseOfARefundTotalKeepsItsFirstDate(t *testing.T) {
	t.Parallel()
	w := sold(t)
	for _, total := range []ledger.RefundTotal{{Amount: "20", At: 7}, {Amount: "10", At: 3}, {Amount: "20", At: 5}} {
		w.state(event.Payment{IDs: []string{"p1"}, RefundTotal: total.Amount, RefundTotalAt: total.At})
	}
	expectEqual(w, "the totals", w.payment("p1").RefundTotals, []ledger.RefundTotal{{Amount: "10", At: 3}, {Amount: "20", At: 5}})
}

func TestJoinedPaymentsKeepTheIdOfTheOneThatDidMost(t *testing.T) {
	t.Parallel()
	for _, ids := range [][]string{{"new", "p2", "p1"}, {"p1", "p2", "new"}} {
		w := sold(t)
		w.state(paid("p2", "stray"))
		w.state(join(ids...))
		for _, id := range ids {
			expectEqual(w, "the payment under "+id, w.payment(id).ID, "p1")
		}
		w.expectAnnounced("order.fulfilled")
	}
}

func TestANewIdDoesNotRenameAPayment(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.state(paid("p1", "stray"))
	w.state(join("new", "p1"))
	expectEqual(w, "the payment", w.payment("new").ID, "p1")
}

func TestAnOperatorsRefundSurvivesAJoin(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.state(paid("p2", "stray"))
	w.wait(time.Hour)
	w.do(w.decide(ledger.UnknownOrder, ledger.MarkRefunded, ""))
	w.state(join("p1", "p2"))
	w.expect("[revoked] payments=1 credits=0 licenses=0 access=[] reviews=[]")
}

func TestADismissalSurvivesAJoinAndAnOpenQuestionIsAskedOnce(t *testing.T) {
	t.Parallel()
	for dismissed, want := range map[bool][]ledger.Reason{true: nil, false: {ledger.UnknownOrder}} {
		w := newWorld(t, "stripe")
		w.state(paid("p2", "stray"))
		w.wait(time.Hour)
		if dismissed {
			w.do(w.decide(ledger.UnknownOrder, ledger.Dismiss, ""))
		}
		w.state(paid("p1", "stray"))
		w.state(join("p1", "p2"))
		w.expectReviews(want...)
	}
}

func TestTwoOrdersThatOperatorsFulfilledWithTheSameMoneyBothStand(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	for payment, order := range map[string]string{"p1": "o", "p2": "o2"} {
		w.do(register(order, terms(false)))
		w.state(paid(payment, "stray"))
		w.wait(time.Hour)
		w.do(w.decide(ledger.UnknownOrder, ledger.Fulfill, order))
	}
	w.state(join("p1", "p2"))
	w.expect("[fulfilled fulfilled] payments=1 credits=200 licenses=2 access=[course] reviews=[order_conflict]")
}

func TestADismissalSurvivesAJoinThatAlsoBringsAnOpenQuestion(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.state(paid("dismissed", "stray"))
	w.wait(time.Hour)
	w.do(w.decide(ledger.UnknownOrder, ledger.Dismiss, ""))
	w.state(paid("asked", "stray"))
	w.wait(time.Hour)
	w.state(paid("new", "stray"))
	w.state(join("new", "asked", "dismissed"))
	w.expectReviews()
}

func TestWhicheverPaymentStillStandsTakesOverItsOrder(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.state(refund("p1", "re", event.Returned, "49", 1))
	w.state(paid("p2", "r"))
	w.state(refund("p1", "re", event.Kept, "49", 2))
	w.expectReviews(ledger.ExtraPayment)
	w.state(refund("p2", "re", event.Returned, "49", 3))
	w.expect("[fulfilled] payments=2 credits=100 licenses=1 access=[course] reviews=[]")
}

func TestAPaymentListsItsFirstThirtyEventsAndAppliesThemAll(t *testing.T) {
	t.Parallel()
	w := sold(t)
	for range 30 {
		w.state(join("p1"))
	}
	w.after(refunds("p1"))
	expectEqual(w, "the listed events", len(w.payment("p1").Events), 30)
	expectEqual(w, "the order's status", w.order().Status, ledger.Revoked)
	expectEqual(w, "what a repair mends", w.repair(w.now), nil)
}

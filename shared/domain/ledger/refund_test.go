package ledger_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/money"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

var ops = ledger.Operator{Name: "ops", Note: "checked"}

func paid(id, reference string) event.Payment {
	return event.Payment{IDs: []string{id}, References: []string{reference}, Status: event.Paid, Currency: "USD", Figures: event.Figures{Subtotal: "49.00", Total: "49.00"}, PaidAt: event.At(start)}
}

func refund(payment, id string, outcome event.Outcome, amount money.Amount, at event.Time) event.Payment {
	return event.Payment{IDs: []string{payment}, Refunds: []event.Reversal{{ID: id, Outcome: outcome, Amount: amount, At: at}}}
}

// sold is a world with order o, paid by payment p1.
func sold(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, "stripe")
	w.do(register("o", terms(false), w.attempt(ledger.ByReference, "r")))
	w.state(paid("p1", "r"))
	return w
}

func TestRefundingAnExtraPaymentClosesItsReviewAndLeavesTheOrder(t *testing.T) {
	t.Parallel()
	for _, refunded := range []string{"p1", "p2"} {
		t.Run(refunded, func(t *testing.T) {
			t.Parallel()
			w := sold(t)
			w.state(paid("p2", "r"))
			w.expect("[fulfilled] payments=2 credits=100 licenses=1 access=[course] reviews=[extra_payment]")
			w.state(refund(refunded, "re", event.Returned, "49", 1))
			w.expect("[fulfilled] payments=2 credits=100 licenses=1 access=[course] reviews=[]")
			w.expectAnnounced("order.fulfilled")
		})
	}
}

func TestALaterPaymentRestoresTheSameGrants(t *testing.T) {
	t.Parallel()
	w := sold(t)
	key := w.order().Licenses[0].Key
	w.do(func(tx *store.Tx) error {
		_, err := ledger.Debit(tx, "user-9", "k", ledger.Need{Credits: 30}, ops)
		return err
	})
	w.state(refund("p1", "re", event.Returned, "49.00", 1))
	w.expect("[revoked] payments=1 credits=-30 licenses=0 access=[] reviews=[]")
	w.state(paid("p2", "r"))
	w.expect("[fulfilled] payments=2 credits=70 licenses=1 access=[course] reviews=[]")
	w.expectAnnounced("order.fulfilled", "order.revoked", "order.restored")
	if licenses := w.order().Licenses; len(licenses) != 1 || licenses[0].Key != key {
		t.Errorf("licenses are %v, want only %s", licenses, key)
	}
}

func TestPartialRefundsAddUpAndEachIsAskedAbout(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.state(refund("p1", "a", event.Returned, "20", 1))
	w.do(w.decide(ledger.Refund, ledger.Dismiss, ""))
	w.state(event.Payment{IDs: []string{"p1"}, RefundTotal: "20.00", RefundTotalAt: 1})
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
	w.state(refund("p1", "b", event.Returned, "20", 2))
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[refund]")
	w.state(refund("p1", "c", event.Open, "9", 3))
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[refund]")
	w.state(refund("p1", "c", event.Returned, "9", 4))
	w.expect("[revoked] payments=1 credits=0 licenses=0 access=[] reviews=[]")
}

func TestARefundBeforeItsPaymentWaitsAndShipsNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.do(register("o", terms(false), w.attempt(ledger.ByReference, "r")))
	w.state(refund("p1", "re", event.Returned, "49", 1))
	w.wait(14 * time.Minute)
	w.expect("[open] payments=0 credits=0 licenses=0 access=[] reviews=[]")
	w.wait(2 * time.Minute)
	w.expect("[open] payments=0 credits=0 licenses=0 access=[] reviews=[refund]")
	w.state(paid("p1", "r"))
	w.expect("[revoked] payments=1 credits=0 licenses=0 access=[] reviews=[]")
	w.expectAnnounced()
	w.state(refund("p1", "re", event.Kept, "49", 2))
	w.expectAnnounced("order.fulfilled")
}

func TestNoEventOverridesAnOperator(t *testing.T) {
	t.Parallel()
	t.Run("revoked", func(t *testing.T) {
		t.Parallel()
		w := sold(t)
		w.do(func(tx *store.Tx) error { return ledger.RevokeOrder(tx, "o", ops) })
		w.state(paid("p1", "r"))
		w.state(paid("p2", "r"))
		w.expect("[revoked] payments=2 credits=0 licenses=0 access=[] reviews=[order_cancelled]")
	})
	t.Run("refunded", func(t *testing.T) {
		t.Parallel()
		w := sold(t)
		w.state(refund("p1", "re", event.Returned, "", 1))
		w.do(w.decide(ledger.Refund, ledger.MarkRefunded, ""))
		w.state(refund("p1", "re", event.Kept, "", 2))
		w.expect("[revoked] payments=1 credits=0 licenses=0 access=[] reviews=[]")
	})
	t.Run("fulfilled after a refund", func(t *testing.T) {
		t.Parallel()
		w := sold(t)
		w.state(refund("p1", "re", event.Returned, "49", 1))
		w.do(func(tx *store.Tx) error { return ledger.FulfillOrder(tx, "o", ops) })
		w.state(refund("p1", "re", event.Returned, "49", 2))
		w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
	})
}

func TestAnExtraPaymentCanPayAnotherOrderAndThenOnlyThat(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.do(register("o2", terms(false)))
	w.state(paid("p2", "r"))
	w.refused(refusal.Invalid, w.decide(ledger.ExtraPayment, ledger.Fulfill, ""))
	w.do(w.decide(ledger.ExtraPayment, ledger.Fulfill, "o2"))
	w.expect("[fulfilled fulfilled] payments=2 credits=200 licenses=2 access=[course] reviews=[]")
	w.state(refund("p1", "re", event.Returned, "49", 1))
	w.expect("[revoked fulfilled] payments=2 credits=100 licenses=1 access=[course] reviews=[]")
}

func TestAliasesThatMeetLateAreOnePayment(t *testing.T) {
	t.Parallel()
	join := event.Payment{IDs: []string{"p1", "p2"}}
	t.Run("on one order", func(t *testing.T) {
		t.Parallel()
		w := sold(t)
		w.state(paid("p2", "r"))
		w.state(join)
		w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
		w.state(refund("p2", "re", event.Returned, "49", 1))
		w.expect("[revoked] payments=1 credits=0 licenses=0 access=[] reviews=[]")
	})
	t.Run("on two orders", func(t *testing.T) {
		t.Parallel()
		w := sold(t)
		w.do(register("o2", terms(false), w.attempt(ledger.ByReference, "r2")))
		w.state(paid("p2", "r2"))
		w.state(join)
		w.expect("[fulfilled revoked] payments=1 credits=100 licenses=1 access=[course] reviews=[order_conflict]")
	})
}

func TestAFloodOfPaymentsForOneOrderStaysBoundedAndExact(t *testing.T) {
	t.Parallel()
	w := sold(t)
	for i := 2; i <= 130; i++ {
		w.state(paid(fmt.Sprint("p", i), "r"))
	}
	for i := 130; i >= 1; i-- {
		if o := w.order(); o.Status != ledger.Fulfilled || len(o.Payments) > 100 || len(o.Reviews) > 100 {
			t.Fatalf("with %d standing: %s, %d payments, %d reviews", i, o.Status, len(o.Payments), len(o.Reviews))
		}
		w.state(refund(fmt.Sprint("p", i), "re", event.Returned, "49", 1))
	}
	w.expect("[revoked] payments=130 credits=0 licenses=0 access=[] reviews=[]")
}

func TestMoneyAfterAnOperatorsRefundIsAskedAbout(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "nowpayments")
	w.do(register("o", terms(false), w.attempt(ledger.ByReference, "r")))
	p := paid("p1", "r")
	p.Status, p.Received = event.Partial, "0.1"
	w.state(p)
	w.do(w.decide(ledger.PartialPayment, ledger.MarkRefunded, ""))
	w.state(p)
	w.expect("[open] payments=1 credits=0 licenses=0 access=[] reviews=[]")
	p.Status, p.Received = event.Paid, "1"
	w.state(p)
	w.expect("[open] payments=1 credits=0 licenses=0 access=[] reviews=[late_payment]")
	w.do(w.decide(ledger.LatePayment, ledger.Fulfill, ""))
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
}

func TestARefundIsNotHiddenByAnExtraPaymentThatWasDismissed(t *testing.T) {
	t.Parallel()
	for _, refunded := range []string{"p1", "p2"} {
		w := sold(t)
		w.state(paid("p2", "r"))
		w.do(w.decide(ledger.ExtraPayment, ledger.Dismiss, ""))
		w.state(refund(refunded, "re", event.Returned, "49", 1))
		w.expect("[fulfilled] payments=2 credits=100 licenses=1 access=[course] reviews=[refund]")
		w.do(w.decide(ledger.Refund, ledger.Revoke, ""))
		w.expect("[revoked] payments=2 credits=0 licenses=0 access=[] reviews=[]")
	}
}

func TestJoiningAliasesKeepsTheOrderThatAnOperatorChose(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.do(register("o2", terms(false)))
	w.state(paid("p2", "stray"))
	w.wait(time.Hour)
	w.do(w.decide(ledger.UnknownOrder, ledger.Fulfill, "o2"))
	w.state(event.Payment{IDs: []string{"p1", "p2"}})
	w.expect("[revoked fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[order_conflict]")
}

package ledger_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func TestAnOrderIsListedAsLiveOrClosedAndUnderItsCustomer(t *testing.T) {
	t.Parallel()
	cancelled, revoked := registered(t), sold(t)
	cancelled.do(cancelOrder)
	revoked.do(revokeByHand)
	for w, want := range map[*world]store.List{registered(t): ledger.LiveOrders, sold(t): ledger.LiveOrders, cancelled: ledger.ClosedOrders, revoked: ledger.ClosedOrders} {
		item := w.items[orderKey]
		expectEqual(w, "the list", item.List, want)
		expectEqual(w, "the owner", item.Owner, ledger.OrdersOf("user-9"))
	}
}

func TestAnOrdersHistorySaysWhichPaymentChangedIt(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.state(refund("p1", "re", event.Returned, "49", 1))
	expectEqual(w, "the history", w.order().History, []ledger.HistoryEntry{
		{At: w.now, What: "fulfilled", Why: "payment p1 was accepted"},
		{At: w.now, What: "revoked", Why: "payment p1 was refunded or lost in a dispute"},
	})
}

func TestAReferenceBelongsToOneOrder(t *testing.T) {
	t.Parallel()
	w := registered(t)
	w.do(register("o", terms(false), w.attempt(ledger.ByReference, "r")))
	expectEqual(w, "attempts after a repeat", len(w.order().Attempts), 1)
	w.expectVerdict("another order", w.try(register("o2", terms(false), w.attempt(ledger.ByReference, "r"))), refusal.Conflict, "attempts[0].reference")
}

func TestAnOrderTakesAHundredAttempts(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	attempts := numbered(100, "r", func(id string) ledger.Attempt { return w.attempt(ledger.ByReference, id) })
	for some := range slices.Chunk(attempts, ledger.MaxNewAttempts) {
		w.do(register("o", terms(false), some...))
	}
	w.refused(refusal.Invalid, register("o", terms(false), w.attempt(ledger.ByReference, "more")))
}

func TestAFullListOfPaymentsKeepsThoseThatStand(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.state(paid("p2", "r"))
	for i := range 100 {
		w.state(event.Payment{IDs: []string{fmt.Sprint("unpaid", i)}, References: []string{"r"}, Status: event.Pending})
	}
	listed := w.order().Payments
	expectEqual(w, "payments listed", len(listed), 100)
	expectEqual(w, "the first two", []store.Key{listed[0].Key, listed[1].Key}, []store.Key{w.paymentKey("p1"), w.paymentKey("p2")})
}

func TestAnOrderCannotMoveInWithAnotherOrdersPaymentOrLicenseKey(t *testing.T) {
	t.Parallel()
	w := sold(t)
	moved := ledger.Registration{ID: "old", Terms: terms(false), MovedIn: ledger.MovedIn{Source: w.source(), Payment: "p1"}}
	w.expectVerdict("its payment", w.try(registerAs(moved)), refusal.Conflict, "fulfilled_by.payment")
	moved.MovedIn.Payment = "p2"
	moved.Terms.Grants[1].Key = w.order().Licenses[0].Key
	w.expectVerdict("its key", w.try(registerAs(moved)), refusal.Conflict, "grants[1].key")
}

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

func fulfillByHand(tx *store.Tx) error { return ledger.FulfillOrder(tx, "o", ops) }
func revokeByHand(tx *store.Tx) error  { return ledger.RevokeOrder(tx, "o", ops) }
func cancelOrder(tx *store.Tx) error   { return ledger.CancelOrder(tx, "o", ops) }

func redeliver(destination string) store.Rule {
	return func(tx *store.Tx) error { return ledger.Redeliver(tx, "o", destination, ops) }
}

func TestActingOnAnOrderThatDoesNotExistIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	addAttempt := func(tx *store.Tx) error { return ledger.AddAttempt(tx, "o", w.attempt(ledger.ByReference, "r")) }
	for _, rule := range []store.Rule{fulfillByHand, revokeByHand, cancelOrder, redeliver(""), plan(2, "49", 1), addAttempt} {
		w.refused(refusal.NotFound, rule)
	}
}

func TestFulfillingByHandGrantsOnceAndSaysWhoDidIt(t *testing.T) {
	t.Parallel()
	w := registered(t)
	w.do(fulfillByHand)
	w.do(fulfillByHand)
	w.expect("[fulfilled] payments=0 credits=100 licenses=1 access=[course] reviews=[]")
	history := w.order().History
	expectEqual(w, "the history", history, []ledger.HistoryEntry{{At: w.now, What: "fulfilled", Why: "checked", By: "ops", Request: history[0].Request}})
	w.state(paid("p1", "r"))
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[extra_payment]")
	w.expectText(w.review(ledger.ExtraPayment).Evidence, "An operator had already fulfilled")
}

func TestFulfillingARevokedOrderLetsItsPaymentUpholdItAgain(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.do(revokeByHand)
	w.do(revokeByHand)
	w.do(fulfillByHand)
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
	w.state(refund("p1", "re", event.Returned, "49", 1))
	w.expectHistory("fulfilled", "revoked", "reopened", "fulfilled", "revoked")
	w.expectAnnounced("order.fulfilled", "order.revoked", "order.restored", "order.revoked")
}

func TestAPaymentIsNotExtraOnceAFulfillmentByHandWasRevoked(t *testing.T) {
	t.Parallel()
	w := registered(t)
	w.do(fulfillByHand)
	w.do(revokeByHand)
	w.state(paid("p1", "r"))
	w.do(w.decide(ledger.OrderCancelled, ledger.Fulfill, ""))
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
}

func TestRevokingARefundedOrderKeepsLaterPaymentsFromRestoringIt(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.state(refund("p1", "re", event.Returned, "49", 1))
	w.do(revokeByHand)
	w.do(revokeByHand)
	w.state(paid("p2", "r"))
	w.expect("[revoked] payments=2 credits=0 licenses=0 access=[] reviews=[order_cancelled]")
	w.expectHistory("fulfilled", "revoked", "kept revoked")
}

func TestAnOrderWithNoGrantsCannotBeRevoked(t *testing.T) {
	t.Parallel()
	registered(t).refused(refusal.Conflict, revokeByHand)
}

func TestOnlyAnOpenOrderCanBeCancelled(t *testing.T) {
	t.Parallel()
	sold(t).refused(refusal.Conflict, cancelOrder)
	w := registered(t)
	w.do(cancelOrder)
	w.do(cancelOrder)
	w.expectHistory("cancelled")
	w.state(paid("p1", "r"))
	w.expect("[cancelled] payments=1 credits=0 licenses=0 access=[] reviews=[order_cancelled]")
}

func TestFulfillingACancelledOrderReopensIt(t *testing.T) {
	t.Parallel()
	w := registered(t)
	w.do(cancelOrder)
	w.state(paid("p1", "r"))
	w.do(w.decide(ledger.OrderCancelled, ledger.Fulfill, ""))
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
	w.expectHistory("cancelled", "reopened", "payment attached", "fulfilled")
}

func TestFulfillingASubscriptionGivesAPeriodOnlyOnceItsAccessHasEnded(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	w.state(period(1, "49"))
	w.do(revokeByHand)
	w.do(fulfillByHand)
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course to 2027-02-04] reviews=[]")
	w.now = w.order().AccessUntil
	w.expectState("ended")
	w.do(fulfillByHand)
	w.expect("[fulfilled] payments=1 credits=200 licenses=1 access=[course to 2027-03-07] reviews=[]")
}

func TestRedeliveringSendsThePresentStatusUnderANewId(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.dispatch(firstDelivery, manual, ledger.TaskSend, ledger.Done)
	w.do(redeliver(""))
	w.dispatch(secondDelivery, manual, ledger.TaskSend, ledger.Done)
	if w.delivery(secondDelivery).ID == w.delivery(firstDelivery).ID {
		t.Error("the id is the same, so the destination would drop it")
	}
	w.do(revokeByHand)
	w.dispatch(ledger.DeliveryKey("o", "shop", 3), manual, ledger.TaskSend, ledger.Done)
	w.do(redeliver("shop"))
	w.expectAnnounced("order.fulfilled", "order.fulfilled", "order.revoked", "order.revoked")
}

func TestAskingTwiceWithinAMinuteRedeliversOnce(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.dispatch(firstDelivery, manual, ledger.TaskSend, ledger.Done)
	w.do(redeliver(""))
	w.dispatch(secondDelivery, manual, ledger.TaskSend, ledger.Done)
	w.wait(time.Minute - time.Millisecond)
	w.do(redeliver(""))
	expectEqual(w, "deliveries", len(w.announced()), 2)
	w.wait(time.Millisecond)
	w.do(redeliver(""))
	expectEqual(w, "deliveries", len(w.announced()), 3)
}

func TestRedeliveringNeedsAFulfilledOrderASettledDeliveryAndItsDestination(t *testing.T) {
	t.Parallel()
	registered(t).refused(refusal.Conflict, redeliver(""))
	w := sold(t)
	w.refused(refusal.Conflict, redeliver(""))
	w.dispatch(firstDelivery, manual, ledger.TaskSend, ledger.Done)
	w.refused(refusal.Conflict, redeliver("elsewhere"))
}

func TestAMovedOrderCanBeDeliveredOnRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.do(registerAs(ledger.Registration{ID: "o", Terms: terms(false), MovedIn: ledger.MovedIn{Source: w.source(), Payment: "p1"}}))
	w.do(redeliver(""))
	w.expectAnnounced("order.fulfilled")
}

func TestAnActionThatChangesNothingKeepsOnlyANewNote(t *testing.T) {
	t.Parallel()
	w := sold(t).after(does(revokeByHand))
	for _, c := range []struct {
		note    string
		entries int
	}{{"", 0}, {"checked again", 1}} {
		before := w.order()
		w.do(func(tx *store.Tx) error {
			return ledger.RevokeOrder(tx, "o", ledger.Operator{Name: ops.Name, Note: c.note})
		})
		expectEqual(w, "the new entries for the note "+c.note, len(w.order().History)-len(before.History), c.entries)
		expectEqual(w, "whether the version has changed", w.order().Version() != before.Version(), c.entries > 0)
	}
	w.expectWarnings(ledger.WarningsBeforeAccepting(w.payment("p1"), w.order(), w.now), "was revoked by ops")
}

func TestANoteHoldsTenAddressesHoweverTheyAreWritten(t *testing.T) {
	t.Parallel()
	for count, field := range map[int]string{10: "", 11: "note"} {
		w := sold(t)
		note := strings.Join(numbered(count, "buyer", func(name string) string { return name + "%40example.com" }), " ")
		err := w.try(func(tx *store.Tx) error { return ledger.RevokeOrder(tx, "o", ledger.Operator{Name: "ops", Note: note}) })
		w.expectVerdict(note, err, refusal.Invalid, field)
	}
}

package ledger_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// arrival is a live event about a payment, as it reaches a live stack.
func (w *world) arrival(id string, p event.Payment) ledger.Arrival {
	return ledger.Arrival{Source: w.source(), Account: "shop", Mode: event.Live, Now: w.now, Body: fmt.Append(nil, id, p), Facts: event.Event{ID: id, Type: "t", Payment: &p}}
}

func report(a ledger.Arrival) store.Rule {
	return func(tx *store.Tx) error { ledger.ApplyArrival(tx, a); return nil }
}

// store puts an event in the table as the receiver does, and leaves its work undone.
func (w *world) store(key store.Key, e *ledger.Event) store.Key {
	w.t.Helper()
	item, err := store.Encode(key, e)
	expectEqual(w, "the encoding's error", err, nil)
	item.Version = "received"
	w.items[key] = item
	return key
}

func (w *world) expectEvent(key store.Key, want ledger.EventStatus) {
	w.t.Helper()
	expectEqual(w, "the event's status", get[ledger.Event](w, key).Status, want)
	expectEqual(w, "the event's list", w.items[key].List, ledger.EventsIn(want))
}

func TestOnlyAReadableEventOfTheRightModeAndAccountIsApplied(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change  func(*ledger.Arrival)
		status  ledger.EventStatus
		reviews []ledger.Reason
	}{
		"its own mode and account": {func(a *ledger.Arrival) { a.Facts.Mode, a.Facts.Account = event.Live, "shop" }, ledger.EventApplied, nil},
		"test at a test stack":     {func(a *ledger.Arrival) { a.Facts.Mode, a.Mode = event.Test, event.Test }, ledger.EventApplied, nil},
		"no business meaning":      {func(a *ledger.Arrival) { a.Facts.Payment = nil }, ledger.EventIgnored, nil},
		"test at a live stack":     {func(a *ledger.Arrival) { a.Facts.Mode = event.Test }, ledger.EventIgnored, nil},
		"live at a test stack":     {func(a *ledger.Arrival) { a.Facts.Mode, a.Mode = event.Live, event.Test }, ledger.EventReview, []ledger.Reason{ledger.ModeMismatch}},
		"another account":          {func(a *ledger.Arrival) { a.Facts.Account = "other" }, ledger.EventReview, []ledger.Reason{ledger.AccountMismatch}},
		"unreadable":               {func(a *ledger.Arrival) { a.Facts.Payment, a.Unreadable = nil, errors.New("no amount") }, ledger.EventReview, []ledger.Reason{ledger.UnreadableEvent}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := registered(t)
			a := w.arrival("evt", paid("p1", "r"))
			a.Facts.Payment.Email = "ann@example.com"
			c.change(&a)
			key := w.store(a.Admit())
			w.wait(time.Hour)
			w.expectEvent(key, c.status)
			w.expectReviews(c.reviews...)
			expectEqual(w, "fulfilled", w.order().Status == ledger.Fulfilled, c.status == ledger.EventApplied)
			expectEqual(w, "the event keeps the buyer's address", bytes.Contains(w.items[key].Doc, []byte("ann@")), false)

			// An event that was not applied must not shadow a good one with its id.
			w.do(report(w.arrival("evt", paid("p1", "r"))))
			expectEqual(w, "the order after a good event", w.order().Status, ledger.Fulfilled)
		})
	}
}

func TestAnEventFollowsItsPaymentUntilThatIsSettled(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	key := w.store(w.arrival("evt", paid("p1", "r")).Admit())
	w.wait(0)
	w.expectEvent(key, ledger.EventWaiting)
	w.wait(time.Hour)
	w.expectEvent(key, ledger.EventReview)
	w.do(register("o", terms(false), w.attempt(ledger.ByReference, "r")))
	w.expectEvent(key, ledger.EventApplied)
}

func TestAnAppliedEventStaysAppliedWhenItsPaymentLaterWaits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	key := w.store(w.arrival("created", event.Payment{IDs: []string{"p1"}, Status: event.Created}).Admit())
	w.wait(0)
	w.state(paid("p1", "r"))
	w.expectEvent(key, ledger.EventApplied)
}

func TestARepeatedEventIsListedOnItsPaymentOnce(t *testing.T) {
	t.Parallel()
	w := registered(t)
	a := w.arrival("evt", paid("p1", "r"))
	w.do(report(a))
	w.do(report(a))
	w.do(func(tx *store.Tx) error { return ledger.Process(tx, ledger.EventKey(a.Scope, "evt")) })
	expectEqual(w, "events", len(w.payment("p1").Events), 1)
}

func TestAPaymentListsOnlyItsFirstThirtyEvents(t *testing.T) {
	t.Parallel()
	w := sold(t)
	for range 30 {
		w.state(paid("p1", "r"))
	}
	expectEqual(w, "events", len(w.payment("p1").Events), 30)
}

func TestARepeatIsJudgedByItsFactsAndTheFirstStands(t *testing.T) {
	t.Parallel()
	w := registered(t)
	key, first := w.arrival("evt", paid("p1", "r")).Admit()
	w.store(key, first)
	conflict := func(a ledger.Arrival) (store.Key, *ledger.Event) {
		_, again := a.Admit()
		key, evidence, err := a.Conflict(key, again, first)
		expectEqual(w, "the error", err, nil)
		return key, evidence
	}
	otherBytes := w.arrival("evt", paid("p1", "r"))
	otherBytes.Body = []byte("reformatted")
	otherParser := w.arrival("evt", paid("p1", "r"))
	otherParser.Facts.Payment.Subtotal = "5"
	for _, repeat := range []ledger.Arrival{otherBytes, otherParser} {
		if _, evidence := conflict(repeat); evidence != nil {
			t.Fatalf("a repeat became %+v", evidence)
		}
	}

	w.store(conflict(w.arrival("evt", paid("p2", "r"))))
	w.wait(0)
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[conflicting_duplicate]")
}

// unreadable is a world with the open order o and the review of an event that could not be read.
func unreadable(t *testing.T, body []byte) (*world, store.Key) {
	t.Helper()
	w := registered(t)
	key := w.store(ledger.Arrival{Source: w.source(), Mode: event.Live, Now: w.now, Body: body, Unreadable: errors.New("not JSON")}.Admit())
	w.wait(0)
	return w, key
}

func TestAnUnreadableBodyIsKeptForThirtyDaysAndCutToFit(t *testing.T) {
	t.Parallel()
	w, key := unreadable(t, make([]byte, ledger.BodyLimit+1))
	bodyKey := ledger.KindBody.Key(key.Name())
	body := get[ledger.Body](w, bodyKey)
	expectEqual(w, "the kept and the original size", []int{len(body.Bytes), body.Size}, []int{ledger.BodyLimit, ledger.BodyLimit + 1})
	expectEqual(w, "its expiry", w.items[bodyKey].Expires, w.now.Add(30*day))
	expectEqual(w, "the body in the event, which never expires", get[ledger.Event](w, key).Body, nil)
}

func TestAnUnreadableEventIsReprocessedOnlyOnceItCanBeRead(t *testing.T) {
	t.Parallel()
	w, key := unreadable(t, []byte("?"))
	id := w.review(ledger.UnreadableEvent).ID
	reprocess := func(reread *ledger.Arrival) store.Rule {
		return func(tx *store.Tx) error {
			return ledger.ResolveReview(tx, id, ledger.Decision{Operator: ops, Action: ledger.Reprocess, Reread: reread})
		}
	}
	w.refused(refusal.Conflict, reprocess(nil))
	w.refused(refusal.Conflict, reprocess(&ledger.Arrival{Unreadable: errors.New("not JSON")}))
	w.do(reprocess(new(w.arrival("evt", paid("p1", "r")))))
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
	w.expectEvent(key, ledger.EventApplied)
}

func TestAnUnreadableEventCanFulfillAnOrderThatIsNotFulfilledYet(t *testing.T) {
	t.Parallel()
	w, key := unreadable(t, []byte("?"))
	w.sell("paid")
	w.refused(refusal.Invalid, w.decide(ledger.UnreadableEvent, ledger.Fulfill, ""))
	w.refused(refusal.Conflict, w.decide(ledger.UnreadableEvent, ledger.Fulfill, "paid"))
	w.do(w.decide(ledger.UnreadableEvent, ledger.Fulfill, "o"))
	expectEqual(w, "the order", w.order().Status, ledger.Fulfilled)
	w.expectEvent(key, ledger.EventApplied)
}

func TestADismissedEventIsIgnored(t *testing.T) {
	t.Parallel()
	w, key := unreadable(t, []byte("?"))
	w.do(w.decide(ledger.UnreadableEvent, ledger.Dismiss, ""))
	w.expectEvent(key, ledger.EventIgnored)
}

func TestAPendingEventIsListedWhereItUsuallyEnds(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*ledger.Arrival){
		"a payment":       func(*ledger.Arrival) {},
		"a subscription":  func(a *ledger.Arrival) { a.Facts = event.Event{ID: "evt", Subscription: &event.Subscription{ID: "s"}} },
		"another account": func(a *ledger.Arrival) { a.Facts.Account = "other" },
		"a charge before its checkout": func(a *ledger.Arrival) {
			a.Facts.Payment.References = nil
			a.Facts.Payment.Fragment = true
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := registered(t)
			a := w.arrival("evt", paid("p1", "r"))
			change(&a)
			key := w.store(a.Admit())
			pending := w.items[key].List
			w.do(func(tx *store.Tx) error { return ledger.Process(tx, key) })
			expectEqual(w, "its list while pending", pending, ledger.EventsIn(get[ledger.Event](w, key).Status))
		})
	}
}

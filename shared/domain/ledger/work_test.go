package ledger_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// fail records that work ended in an error some number of times, and does not try it again.
func (w *world) fail(key store.Key, times int) {
	w.t.Helper()
	for range times {
		expectEqual(w, "the error", w.commit(func(tx *store.Tx) error { ledger.RecordFailure(tx, key, errors.New("the table is busy")); return nil }), nil)
	}
}

// failing is a world where the event that pays order o has failed some number of times.
func failing(t *testing.T, times int) (*world, store.Key) {
	t.Helper()
	w := registered(t)
	key := w.store(w.arrival("evt", paid("p1", "r")).Admit())
	w.fail(key, times)
	return w, key
}

func TestFailingWorkBacksOffUpToALimit(t *testing.T) {
	t.Parallel()
	w, key := failing(t, 0)
	for _, factor := range []int{1, 2, 4, 8, 16, 32, 64, 128, 128} {
		w.fail(key, 1)
		w.expectDueIn(key, time.Duration(factor)*time.Second)
	}
}

func TestWorkThatFailsFiveTimesIsAReviewUntilItSucceeds(t *testing.T) {
	t.Parallel()
	w, key := failing(t, 4)
	w.expectReviews()
	w.fail(key, 1)
	w.expectEvent(key, ledger.EventReview)
	w.fail(key, 1)
	review := w.review(ledger.ProcessingFailed)
	w.expectText(review.Evidence, "the table is busy")
	expectEqual(w, "tries", review.Tries, 6)
	w.wait(time.Hour)
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
	w.expectEvent(key, ledger.EventApplied)
}

func TestRetryingFailedWorkRunsItAtOnce(t *testing.T) {
	t.Parallel()
	for _, action := range []ledger.Action{ledger.Retry, ledger.Reprocess} {
		w, _ := failing(t, 5)
		w.do(w.decide(ledger.ProcessingFailed, action, ""))
		w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
	}
}

func TestFailedWorkIsAskedAboutAgainAfterARetryButNotAfterADismissal(t *testing.T) {
	t.Parallel()
	for action, want := range map[ledger.Action][]ledger.Reason{ledger.Retry: {ledger.ProcessingFailed}, ledger.Dismiss: nil} {
		w, key := failing(t, 5)
		id := w.review(ledger.ProcessingFailed).ID
		expectEqual(w, "the error", w.commit(w.decide(ledger.ProcessingFailed, action, "")), nil)
		w.fail(key, 4)
		w.expectReviews()
		w.fail(key, 2)
		w.expectReviews(want...)
		expectEqual(w, "the tries of the resolved review", w.reviewByID(id).Tries, 5)
	}
}

func TestAFailureDoesNotShortenADeliverysLease(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.fail(firstDelivery, 1)
	w.expectDueIn(firstDelivery, time.Second)
	w.reach(firstDelivery)
	w.fail(firstDelivery, 1)
	w.expectDueIn(firstDelivery, 2*time.Second)

	w.reach(firstDelivery)
	lease := w.begin(firstDelivery, manual, ledger.TaskSend).Due
	w.fail(firstDelivery, 5)
	w.do(w.decide(ledger.ProcessingFailed, ledger.Retry, ""))
	expectEqual(w, "the lease's end", w.delivery(firstDelivery).Due, lease)
}

func TestAFailureDoesNotReviveFinishedWork(t *testing.T) {
	t.Parallel()
	w := sold(t)
	for _, key := range []store.Key{w.paymentKey("p1"), orderKey} {
		w.fail(key, 5)
		expectEqual(w, "its due time", w.items[key].Due, 0)
	}
	w.expectReviews()
}

func TestAKeyThatNamesNoWorkIsRefused(t *testing.T) {
	t.Parallel()
	sold(t).refused(refusal.Invalid, func(tx *store.Tx) error { return ledger.Process(tx, ledger.KindClaim.Key("o")) })
}

func TestAPageOfWaitersExpiresADayAfterItIsReleasedAndNotBefore(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	for i := range 21 {
		w.state(paid(fmt.Sprint("p", i), "r"))
	}
	expiries := func() (times []event.Time) {
		for key, item := range w.items {
			if key.Kind() == ledger.KindWaiters {
				times = append(times, item.Expires)
			}
		}
		return slices.Compact(times)
	}
	expectEqual(w, "expiries while they wait", expiries(), []event.Time{0})
	w.do(register("o", terms(false), w.attempt(ledger.ByReference, "r")))
	expectEqual(w, "payments on the order", len(w.order().Payments), 21)
	expectEqual(w, "expiries once released", expiries(), []event.Time{w.now.Add(day)})
}

func TestAnOrdinarySaleWakesOnlyItsDelivery(t *testing.T) {
	t.Parallel()
	w := registered(t)
	expectEqual(w, "pages of waiters", len(all[ledger.WaiterPage](w, ledger.KindWaiters)), 0)
	w.state(paid("p1", "r"))
	var ready []store.Key
	for key, item := range w.items {
		if item.Ready() {
			ready = append(ready, key)
		}
	}
	expectEqual(w, "the work that is ready", ready, []store.Key{firstDelivery})
}

// docs/architecture.md walks through these runs.
func TestAnOrdinaryPaymentIsReadInThreeBatches(t *testing.T) {
	t.Parallel()
	w := registered(t)
	key := w.store(w.arrival("evt", paid("p1", "r")).Admit())
	expectEqual(w, "the error", w.commit(func(tx *store.Tx) error { return ledger.Process(tx, key) }), nil)
	expectEqual(w, "the batches", w.reads, [][]store.Key{
		{key},
		{w.paymentKey("p1"), ledger.RefKey(w.source().Scope, ledger.ByReference, "r")},
		{ledger.CustomerKey("user-9"), orderKey},
	})
}

func TestAPreviewJudgesAtMostTwentyOfTheItemsThatItWakes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	keys := numbered(21, "p", w.paymentKey)
	for _, id := range numbered(21, "p", func(id string) string { return id }) {
		w.state(paid(id, id))
	}
	expectEqual(w, "the error", w.commit(func(tx *store.Tx) error {
		for _, key := range keys {
			store.Get[ledger.Payment](tx, key).Due = tx.Now
		}
		ledger.Foresee(tx)
		return nil
	}), nil)
	expectEqual(w, "the payments left to judge", slices.DeleteFunc(keys, func(key store.Key) bool { return w.items[key].Due != w.now }), []store.Key{w.paymentKey("p20")})
}

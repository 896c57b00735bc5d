package ledger_test

import (
	"strings"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

var (
	manual     = ledger.Recovery{Mode: ledger.Manual, RetryFor: day, Settle: 15 * time.Minute}
	idempotent = ledger.Recovery{Mode: ledger.Idempotent, RetryFor: day, Settle: 15 * time.Minute}
	lookup     = ledger.Recovery{Mode: ledger.Lookup, RetryFor: day, Settle: 15 * time.Minute}
	recoveries = []ledger.Recovery{manual, idempotent, lookup}

	firstDelivery  = ledger.DeliveryKey("o", "shop", 1)
	secondDelivery = ledger.DeliveryKey("o", "shop", 2)
)

func (w *world) delivery(key store.Key) *ledger.Delivery { return get[ledger.Delivery](w, key) }

// begin asks for a delivery's lease, and checks which task comes with it.
func (w *world) begin(key store.Key, r ledger.Recovery, want ledger.Task) (begun ledger.Delivery) {
	w.t.Helper()
	w.do(func(tx *store.Tx) error { begun = ledger.BeginDelivery(tx, key, r); return nil })
	expectEqual(w, "the dispatcher's task", begun.Task, want)
	return begun
}

func (w *world) end(key store.Key, begun ledger.Delivery, r ledger.Recovery, result ledger.Result) {
	w.t.Helper()
	w.do(func(tx *store.Tx) error {
		ledger.EndDelivery(tx, key, begun, r, ledger.Outcome{Result: result, Detail: "what happened"})
		return nil
	})
}

// reach moves the clock on to when a delivery is due.
func (w *world) reach(key store.Key) { w.now = max(w.now, w.delivery(key).Due) }

// dispatch waits until a delivery is due, and does one task with the given result.
func (w *world) dispatch(key store.Key, r ledger.Recovery, task ledger.Task, result ledger.Result) {
	w.t.Helper()
	w.reach(key)
	w.end(key, w.begin(key, r, task), r, result)
}

// expectDueIn checks that work is due after a pause, less up to a quarter of it.
func (w *world) expectDueIn(key store.Key, pause time.Duration) {
	w.t.Helper()
	if got := w.items[key].Due.Std().Sub(w.now.Std()); got > pause || got < pause*3/4 {
		w.t.Fatalf("%s is due in %s, want %s or up to a quarter less", key, got, pause)
	}
}

func (w *world) expectDelivery(status ledger.DeliveryStatus, reviews ...ledger.Reason) {
	w.t.Helper()
	expectEqual(w, "the delivery's status", w.delivery(firstDelivery).Status, status)
	w.expectReviews(reviews...)
}

// sell fulfills another order, and returns the key of its delivery.
func (w *world) sell(order string) store.Key {
	w.t.Helper()
	w.do(register(order, terms(false), w.attempt(ledger.ByReference, order)))
	w.state(paid("for-"+order, order))
	return ledger.DeliveryKey(order, "shop", 1)
}

// inDoubt is a world where order o's delivery was sent with no known outcome, to a destination that took an earlier one.
func inDoubt(t *testing.T, r ledger.Recovery) *world {
	t.Helper()
	w := sold(t)
	w.dispatch(w.sell("earlier"), r, ledger.TaskSend, ledger.Done)
	w.dispatch(firstDelivery, r, ledger.TaskSend, ledger.Unknown)
	return w
}

// outlastsLease begins a send of the first delivery, and has another dispatcher find it uncertain once its lease is over. It returns that send.
func (w *world) outlastsLease() ledger.Delivery {
	w.t.Helper()
	begun := w.begin(firstDelivery, manual, ledger.TaskSend)
	w.reach(firstDelivery)
	w.begin(firstDelivery, manual, "")
	return begun
}

func TestADeliveredMessageIsNeverSentAgain(t *testing.T) {
	t.Parallel()
	for _, r := range recoveries {
		w := sold(t)
		w.dispatch(firstDelivery, r, ledger.TaskSend, ledger.Done)
		w.expectDelivery(ledger.Delivered)
		w.wait(2 * day)
		w.begin(firstDelivery, r, "")
		w.expectDelivery(ledger.Delivered)
	}
}

func TestOnlyOneDispatcherHoldsADeliveryAtATime(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.begin(firstDelivery, manual, ledger.TaskSend)
	w.wait(time.Minute - time.Millisecond)
	w.begin(firstDelivery, manual, "")
	w.expectDelivery(ledger.DeliveryPending)
}

func TestADispatcherWhoseCommitLostItsReplyKeepsItsLease(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.begin(firstDelivery, manual, ledger.TaskSend)
	w.runs-- // The next run is then the same call.
	expectEqual(w, "sends", w.begin(firstDelivery, manual, ledger.TaskSend).Sends, 1)
}

func TestAnExpiredLeaseIsAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	for r, next := range map[ledger.Recovery]ledger.Task{manual: "", idempotent: ledger.TaskSend, lookup: ledger.TaskLookup} {
		w := sold(t)
		w.begin(firstDelivery, r, ledger.TaskSend)
		w.wait(time.Minute)
		w.begin(firstDelivery, r, "")
		w.reach(firstDelivery)
		w.begin(firstDelivery, r, next)
		if next == "" {
			w.expectDelivery(ledger.Uncertain, ledger.DeliveryUncertain)
		}
	}
}

func TestAManualDestinationIsNotSentToAgainAfterAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	w := inDoubt(t, manual)
	w.expectDelivery(ledger.Uncertain, ledger.DeliveryUncertain)
	review := w.review(ledger.DeliveryUncertain)
	w.expectText(review.Evidence, w.delivery(firstDelivery).ID, "what happened", "not sent again. This order's later deliveries to shop are held back")
	expectEqual(w, "the order's reviews", w.order().Reviews, []string{review.ID})
	w.wait(time.Hour)
	w.begin(firstDelivery, manual, "")
}

func TestAnIdempotentDestinationIsRetriedWithTheSameMessageAndLongerPauses(t *testing.T) {
	t.Parallel()
	w := sold(t)
	original := w.delivery(firstDelivery)
	for _, factor := range []int{1, 2, 4, 8} {
		w.dispatch(firstDelivery, idempotent, ledger.TaskSend, ledger.Unknown)
		w.expectDueIn(firstDelivery, time.Duration(factor)*time.Second)
	}
	w.reach(firstDelivery)
	last := w.begin(firstDelivery, idempotent, ledger.TaskSend)
	expectEqual(w, "the message", last.ID+last.Body, original.ID+original.Body)
	w.end(firstDelivery, last, idempotent, ledger.Done)
	w.expectDelivery(ledger.Delivered)
}

func TestResendingInDoubtStopsWhenTheDestinationMayHaveForgottenTheId(t *testing.T) {
	t.Parallel()
	w := inDoubt(t, idempotent)
	w.wait(day)
	w.dispatch(firstDelivery, idempotent, ledger.TaskSend, ledger.NotDone)
	w.reach(firstDelivery)
	w.begin(firstDelivery, idempotent, "")
	w.expectDelivery(ledger.Uncertain, ledger.DeliveryUncertain)
	expectEqual(w, "tries", w.review(ledger.DeliveryUncertain).Tries, 2)
}

func TestADeliveryInDoubtIsNeverReportedAsNotHavingTakenEffect(t *testing.T) {
	t.Parallel()
	w := inDoubt(t, idempotent)
	w.wait(day)
	begun := w.begin(firstDelivery, idempotent, ledger.TaskSend)
	w.wait(time.Second)
	w.end(firstDelivery, begun, idempotent, ledger.NotDone)
	w.reach(firstDelivery)
	w.begin(firstDelivery, idempotent, "")
	w.expectDelivery(ledger.Uncertain, ledger.DeliveryUncertain)
}

func TestNothingIsResentAfterTheRecoveryModeChanged(t *testing.T) {
	t.Parallel()
	for _, change := range [][2]ledger.Recovery{{idempotent, manual}, {idempotent, lookup}, {lookup, manual}, {lookup, idempotent}} {
		w := inDoubt(t, change[0])
		w.reach(firstDelivery)
		w.begin(firstDelivery, change[1], "")
		w.expectDelivery(ledger.Uncertain, ledger.DeliveryUncertain)
		w.expectText(w.review(ledger.DeliveryUncertain).Evidence, "recovery mode has changed")
	}
}

func TestAPromiseMadeAfterASendDoesNotCoverIt(t *testing.T) {
	t.Parallel()
	for _, change := range [][2]ledger.Recovery{{manual, idempotent}, {lookup, idempotent}, {idempotent, lookup}} {
		w := sold(t)
		w.begin(firstDelivery, change[0], ledger.TaskSend)
		w.reach(firstDelivery)
		w.begin(firstDelivery, change[1], "")
		w.expectDelivery(ledger.Uncertain, ledger.DeliveryUncertain)
	}
}

func TestARequestThatNeverLeftIsRetriedInEveryModeUntilItsTimeIsOver(t *testing.T) {
	t.Parallel()
	for _, r := range recoveries {
		w := sold(t)
		began := w.now
		w.dispatch(firstDelivery, r, ledger.TaskSend, ledger.NotDone)
		w.expectDueIn(firstDelivery, time.Second)
		w.now = began.Add(day)
		w.dispatch(firstDelivery, r, ledger.TaskSend, ledger.NotDone)
		w.expectDelivery(ledger.DeliveryPending)
		w.dispatch(firstDelivery, r, ledger.TaskSend, ledger.NotDone)
		w.expectDelivery(ledger.Failed, ledger.DeliveryFailed)
	}
}

func TestRetryAfterLengthensAPauseUpToTheTimeForRetries(t *testing.T) {
	t.Parallel()
	for asked, want := range map[time.Duration]time.Duration{time.Millisecond: time.Second, time.Hour: time.Hour, 30 * day: day} {
		w := sold(t)
		begun := w.begin(firstDelivery, manual, ledger.TaskSend)
		w.do(func(tx *store.Tx) error {
			ledger.EndDelivery(tx, firstDelivery, begun, manual, ledger.Outcome{Result: ledger.NotDone, RetryAfter: asked})
			return nil
		})
		w.expectDueIn(firstDelivery, want)
	}
}

func TestARejectionGoesToAPersonWhoIsToldOfAnyEarlierDoubt(t *testing.T) {
	t.Parallel()
	for w, doubt := range map[*world]bool{sold(t): false, inDoubt(t, idempotent): true} {
		w.dispatch(firstDelivery, idempotent, ledger.TaskSend, ledger.Rejected)
		w.expectDelivery(ledger.Failed, ledger.DeliveryFailed)
		expectEqual(w, "the warning", strings.Contains(w.review(ledger.DeliveryFailed).Evidence, "may have taken effect"), doubt)
	}
}

func TestALookupWaitsToSettleAndAYesEndsTheDelivery(t *testing.T) {
	t.Parallel()
	w := inDoubt(t, lookup)
	w.wait(lookup.Settle - time.Millisecond)
	w.begin(firstDelivery, lookup, "")
	w.wait(time.Millisecond)
	w.end(firstDelivery, w.begin(firstDelivery, lookup, ledger.TaskLookup), lookup, ledger.Done)
	w.expectDelivery(ledger.Delivered)
}

func TestALookupsNoAllowsOneResendAtOnce(t *testing.T) {
	t.Parallel()
	w := inDoubt(t, lookup)
	w.dispatch(firstDelivery, lookup, ledger.TaskLookup, ledger.NotDone)
	w.end(firstDelivery, w.begin(firstDelivery, lookup, ledger.TaskSend), lookup, ledger.Unknown)
	w.dispatch(firstDelivery, lookup, ledger.TaskLookup, ledger.Done)
	w.expectDelivery(ledger.Delivered)
}

func TestFiveUnclearAnswersToALookupGoToAPerson(t *testing.T) {
	t.Parallel()
	w := inDoubt(t, lookup)
	for _, factor := range []int{1, 2, 4, 8} {
		w.dispatch(firstDelivery, lookup, ledger.TaskLookup, ledger.Unknown)
		w.expectDueIn(firstDelivery, time.Duration(factor)*lookup.Settle)
	}
	w.dispatch(firstDelivery, lookup, ledger.TaskLookup, ledger.Unknown)
	w.expectDelivery(ledger.Uncertain, ledger.DeliveryUncertain)
}

func TestALookupsNoCountsEvenAtTheLastAsking(t *testing.T) {
	t.Parallel()
	w := inDoubt(t, lookup)
	for range 4 {
		w.dispatch(firstDelivery, lookup, ledger.TaskLookup, ledger.Unknown)
	}
	w.dispatch(firstDelivery, lookup, ledger.TaskLookup, ledger.NotDone)
	w.begin(firstDelivery, lookup, ledger.TaskSend)
}

func TestADispatcherThatLostItsLeaseCannotRecordAFailure(t *testing.T) {
	t.Parallel()
	for _, result := range []ledger.Result{ledger.Unknown, ledger.NotDone, ledger.Rejected} {
		w := sold(t)
		late := w.begin(firstDelivery, idempotent, ledger.TaskSend)
		w.reach(firstDelivery)
		w.begin(firstDelivery, idempotent, "")
		w.reach(firstDelivery)
		holder := w.begin(firstDelivery, idempotent, ledger.TaskSend)
		w.end(firstDelivery, late, idempotent, result)
		expectEqual(w, "the delivery", *w.delivery(firstDelivery), holder)
		expectEqual(w, "the destination's failures", w.health().Failures, 0)
		w.expectReviews()
	}
}

func TestALateSuccessClosesTheReviewThatItsSilenceOpened(t *testing.T) {
	t.Parallel()
	w := sold(t)
	late := w.outlastsLease()
	w.end(firstDelivery, late, manual, ledger.Done)
	w.expectDelivery(ledger.Delivered)

	delivered := w.now
	w.wait(time.Hour)
	w.end(firstDelivery, late, manual, ledger.Done)
	expectEqual(w, "the time of delivery after a repeated report", w.delivery(firstDelivery).LastOutcomeAt, delivered)
}

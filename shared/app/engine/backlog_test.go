package engine_test

import (
	"fmt"
	"testing"

	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func TestTheBacklogCountsEachKindOfUnfinishedWorkWithItsOldest(t *testing.T) {
	t.Parallel()
	e := open(t)
	must(t, e.Run(t.Context(), func(tx *store.Tx) error {
		now, later := ledger.Work{Due: ready}, ledger.Work{Due: 9000}
		*store.Get[ledger.Event](tx, "event#1") = ledger.Event{Received: 20, Status: ledger.EventPending, Work: now}
		*store.Get[ledger.Event](tx, "event#retried") = ledger.Event{Received: 10, Status: ledger.EventPending, Work: later}
		*store.Get[ledger.Event](tx, "event#done") = ledger.Event{Received: 2, Status: ledger.EventApplied}
		*store.Get[ledger.Payment](tx, "payment#woken") = ledger.Payment{Since: 3, Work: now}
		*store.Get[ledger.Payment](tx, "payment#waiting") = ledger.Payment{
			Since: 30, State: ledger.Waiting, Facts: event.Payment{Status: event.Paid, PaidAt: 25}, Events: []ledger.PaymentEvent{{Event: "1"}}, Work: later,
		}
		*store.Get[ledger.Delivery](tx, "outbox#shop#o#1") = ledger.Delivery{Created: 40, Work: later}
		*store.Get[ledger.Review](tx, "review#1") = ledger.Review{Opened: 50}
		*store.Get[ledger.DestinationHealth](tx, "health#shop") = ledger.DestinationHealth{Failures: 5, FailingSince: 60}
		return nil
	}))
	got, err := e.Backlog(t.Context())
	must(t, err)
	want := engine.Backlog{
		Pending: engine.Tally{Count: 3, Oldest: 10}, Events: engine.Tally{Count: 2, Oldest: 10},
		Waiting: engine.Tally{Count: 1, Oldest: 30}, Unfulfilled: engine.Tally{Count: 1, Oldest: 25},
		Deliveries: engine.Tally{Count: 1, Oldest: 40}, Reviews: engine.Tally{Count: 1, Oldest: 50}, Paused: engine.Tally{Count: 1, Oldest: 60},
	}
	if got != want {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func TestABacklogTooLongToCountSaysSo(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it is slow")
	}
	e := open(t)
	for batch := range 21 {
		must(t, e.Run(t.Context(), func(tx *store.Tx) error {
			for i := range engine.BacklogCap / 20 {
				store.Get[ledger.Review](tx, ledger.KindReview.Key(fmt.Sprint(batch, "-", i))).Opened = 1
				*store.Get[ledger.Payment](tx, ledger.KindPayment.Key(fmt.Sprint(batch, "-", i))) = ledger.Payment{
					Since: 30, State: ledger.InReview, Facts: event.Payment{Status: event.Paid, PaidAt: 25}, Events: []ledger.PaymentEvent{{Event: "1"}},
				}
			}
			return nil
		}))
	}
	got, err := e.Backlog(t.Context())
	must(t, err)
	if got.Reviews.Count != engine.BacklogCap || !got.Reviews.Capped || !got.Unfulfilled.Capped || got.Paused.Capped {
		t.Errorf("got %+v", got)
	}
}

func TestAnErasureIsPendingWorkOnlyWhileTheConsumerCanGoOnWithIt(t *testing.T) {
	t.Parallel()
	e := open(t)
	must(t, e.Run(t.Context(), func(tx *store.Tx) error {
		*store.Get[ledger.Erasure](tx, "erasure#ready") = ledger.Erasure{Asked: 20, Work: ledger.Work{Due: ready}}
		*store.Get[ledger.Erasure](tx, "erasure#waiting") = ledger.Erasure{Asked: 10, Work: ledger.Work{Due: 9000}}
		*store.Get[ledger.Body](tx, "body#1") = ledger.Body{Received: 5, Work: ledger.Work{Due: ready}}
		return nil
	}))
	got, err := e.Backlog(t.Context())
	must(t, err)
	if want := (engine.Backlog{Pending: engine.Tally{Count: 2}, Erasures: engine.Tally{Count: 2, Oldest: 10}}); got != want {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func TestAHeldPaymentInTheListOfFormat1IsUnfulfilled(t *testing.T) {
	t.Parallel()
	e := open(t)
	held := &ledger.Payment{Since: 30, State: ledger.InReview, Facts: event.Payment{Status: event.Paid}, Events: []ledger.PaymentEvent{{Event: "1"}}}
	item, err := store.Encode("payment#old", held)
	must(t, err)
	item.List = ledger.RefundedInFormat1
	must(t, e.CommitPreview(t.Context(), store.Changeset{Puts: []store.Item{item}}))
	got, err := e.Backlog(t.Context())
	must(t, err)
	if want := (engine.Tally{Count: 1, Oldest: 30}); got.Unfulfilled != want {
		t.Errorf("got %+v, want %+v", got.Unfulfilled, want)
	}
}

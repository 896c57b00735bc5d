package sweeper_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/paidonce/paidonce/shared/domain/destination"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/handlers/sweeper"
	"github.com/paidonce/paidonce/tests/memstack"
)

const origin = "https://pay.shop.example"

// world is a sweeper and its alert address, on synctest's clock.
type world struct {
	*memstack.Stack
	t       *testing.T
	sweeper *sweeper.Sweeper
	digests []string
	opened  int
}

func play(t *testing.T, story func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{Stack: memstack.Open(t), t: t}
		w.Config.PublicURL = origin
		w.sweeper = sweeper.New(w.Stack.Stack)
		w.sweeper.Alert = w.alert
		story(w)
	})
}

func (w *world) alert(_ context.Context, _, text string) error {
	w.digests = append(w.digests, text)
	return nil
}

// open stores new reviews, and returns their ids.
func (w *world) open(reason ledger.Reason, n int) []string {
	ids := make([]string, n)
	for i := range ids {
		w.opened++
		ids[i] = fmt.Sprintf("rev_%05d", w.opened)
	}
	for batch := range slices.Chunk(ids, 100) {
		w.Must(func(tx *store.Tx) error {
			for _, id := range batch {
				*store.Create[ledger.Review](tx, ledger.KindReview.Key(id)) = ledger.Review{ID: id, Opened: tx.Now, Reason: reason, Untold: true}
			}
			return nil
		})
	}
	return ids
}

func (w *world) closeItself(id string) {
	w.Must(func(tx *store.Tx) error {
		store.Get[ledger.Review](tx, ledger.KindReview.Key(id)).Resolution = &ledger.Resolution{Action: ledger.CauseGone}
		return nil
	})
}

// sweep runs one sweep a minute.
func (w *world) sweep(minutes int) {
	w.t.Helper()
	for range minutes {
		time.Sleep(time.Minute)
		if err := w.sweeper.Handle(w.t.Context()); err != nil {
			w.t.Fatal(err)
		}
	}
}

// wantDigests requires a number of digests in all, and that the last one says some things.
func (w *world) wantDigests(n int, says ...string) {
	w.t.Helper()
	if len(w.digests) != n {
		w.t.Fatalf("the digests are %q, want %d", w.digests, n)
	}
	for _, words := range says {
		if !strings.Contains(w.digests[n-1], words) {
			w.t.Errorf("the digest lacks %q:\n%s", words, w.digests[n-1])
		}
	}
}

func TestEachNewReviewIsMailedOnceAndAtMostEveryFiveMinutes(t *testing.T) {
	t.Parallel()
	play(t, func(w *world) {
		first := w.open(ledger.Dispute, 1)[0]
		w.sweep(1)
		w.wantDigests(1, "1 new review in unit", "dispute (1)\n  "+origin+"/console/reviews/"+first)
		second := w.open(ledger.Refund, 1)[0]
		w.sweep(2)
		third := w.open(ledger.Dispute, 1)[0]
		w.sweep(2)
		w.wantDigests(1)
		w.sweep(1)
		w.wantDigests(2, "2 new reviews", second, third)
		w.sweep(6)
		w.wantDigests(2)
	})
}

func TestAReviewThatClosedItselfIsNotMailed(t *testing.T) {
	t.Parallel()
	play(t, func(w *world) {
		w.open(ledger.Dispute, 1)
		w.closeItself(w.open(ledger.UnknownOrder, 1)[0])
		w.sweep(1)
		waiting := w.open(ledger.UnknownOrder, 1)[0]
		w.sweep(1)
		w.closeItself(waiting)
		w.sweep(6)
		w.wantDigests(1, "1 new review")
	})
}

func TestAFloodIsCountedAndHidesNoOtherReason(t *testing.T) {
	t.Parallel()
	play(t, func(w *world) {
		w.open(ledger.UnknownOrder, 1100)
		time.Sleep(time.Second)
		dispute := w.open(ledger.Dispute, 1)[0]
		w.sweep(6)
		w.wantDigests(1, "1101 new reviews", "unknown_order (1100)", "and 900 more", dispute)
	})
}

func TestADigestThatFailsIsSentAgainAndFailsItsSweep(t *testing.T) {
	t.Parallel()
	play(t, func(w *world) {
		id := w.open(ledger.Dispute, 1)[0]
		down := errors.New("the topic is down")
		w.sweeper.Alert = func(context.Context, string, string) error { return down }
		if err := w.sweeper.Handle(w.t.Context()); !errors.Is(err, down) || !strings.Contains(w.Logged(), "swept") {
			w.t.Fatalf("the sweep gave %v, and logged %s", err, w.Logged())
		}
		w.sweeper.Alert = w.alert
		w.sweep(5)
		w.wantDigests(1, id)
	})
}

func TestASweepThatDiesAtAnyWriteMissesNoReview(t *testing.T) {
	t.Parallel()
	// Two batches take three writes each, and the mail two more.
	for writes := range int32(8) {
		play(t, func(w *world) {
			listener := func(destination.Destination, bool) (destination.Destination, error) {
				return destination.Destination{Reviews: true}, nil
			}
			if err := w.Destinations.Update(w.t.Context(), "team", listener); err != nil {
				w.t.Fatal(err)
			}
			ids := w.open(ledger.Dispute, ledger.MaxToldAtOnce+1)
			var written atomic.Int32
			w.Fault = func(operation string) string {
				if (operation == "PutItem" || operation == "TransactWriteItems") && written.Add(1) > writes {
					return "AccessDeniedException"
				}
				return ""
			}
			if w.sweeper.Handle(w.t.Context()) == nil {
				w.t.Fatalf("the sweep needed no more than %d writes", writes)
			}
			w.Fault = nil
			w.sweep(1)
			time.Sleep(5 * time.Minute)
			w.sweep(1)
			items := w.Dump()
			for _, id := range ids {
				if !strings.Contains(strings.Join(w.digests, ""), id) || items[ledger.NoticeKey(id, "team")] == "" {
					w.t.Fatalf("after %d writes, %s was missed", writes, id)
				}
			}
		})
	}
}

func TestASweepWithNothingToTellOnlyReadsTheIndexesAndTheTotals(t *testing.T) {
	t.Parallel()
	play(t, func(w *world) {
		w.open(ledger.Dispute, 1)
		w.sweep(1)
		var others []string
		w.Fault = func(operation string) string {
			if operation != "Query" {
				others = append(others, operation)
			}
			return ""
		}
		w.sweep(6)
		if !slices.Equal(others, slices.Repeat([]string{"BatchGetItem"}, 6)) {
			w.t.Errorf("six idle sweeps called %v", others)
		}
	})
}

package engine

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/aws/queue"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// BacklogCap is how far each index is counted.
const BacklogCap = 1000

// maxUnfiled is how many payments of RefundedInFormat1 are read to see whether they are held.
const maxUnfiled = 100

// Tally is a number of things and the time of the oldest.
type Tally struct {
	Count  int
	Oldest event.Time
	// Capped means that counting stopped early, so there may be more.
	Capped bool
}

func (t *Tally) add(at event.Time) {
	t.Count++
	t.Oldest = event.Earliest(t.Oldest, at)
}

// Backlog is all that is unfinished, as the indexes show it.
type Backlog struct {
	// Pending is the consumer's work, and Events the events in that; Waiting is payments within their time to find an order.
	Pending, Events, Waiting, Deliveries, Reviews, Unfulfilled, Paused, Erasures Tally
	// Connections are the connected accounts. Their oldest time is how far all of them are caught up with.
	Connections Tally
}

// Backlog counts what is unfinished. It reads no item, but for those of format 1 that the sweeper has yet to refile.
func (e *Engine) Backlog(ctx context.Context) (Backlog, error) {
	var b Backlog
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return e.countWork(ctx, &b) })
	group.Go(func() error { return e.countUnfulfilled(ctx, &b.Unfulfilled) })
	group.Go(func() error { return e.countList(ctx, ledger.OpenReviews, &b.Reviews) })
	group.Go(func() error { return e.countList(ctx, ledger.PausedDestinations, &b.Paused) })
	group.Go(func() error { return e.countList(ctx, ledger.Connections, &b.Connections) })
	err := group.Wait()
	return b, err
}

// FirstOf returns the entries of an index that the backlog counts, with each item once, and whether there are more.
func (e *Engine) FirstOf(ctx context.Context, index dynamo.Index) ([]dynamo.Entry, bool, error) {
	entries, more, err := e.Table.Page(ctx, index, dynamo.Range{Limit: BacklogCap})
	return distinct(entries), more, err
}

// distinct keeps the first entry of each item. An index that lags can have one that has moved in two places.
func distinct(entries []dynamo.Entry) []dynamo.Entry {
	seen := map[store.Key]bool{}
	return slices.DeleteFunc(entries, func(entry dynamo.Entry) bool {
		repeat := seen[entry.Key]
		seen[entry.Key] = true
		return repeat
	})
}

func (e *Engine) countList(ctx context.Context, list store.List, t *Tally) error {
	entries, more, err := e.FirstOf(ctx, dynamo.Lists(list))
	for _, entry := range entries {
		t.add(entry.At)
	}
	t.Capped = more
	return err
}

// countUnfulfilled reads the old list first, so that a payment which is refiled meanwhile is seen in one or both.
func (e *Engine) countUnfulfilled(ctx context.Context, t *Tally) error {
	unfiled, moreUnfiled, err := e.heldInFormat1(ctx)
	if err != nil {
		return err
	}
	held, more, err := e.FirstOf(ctx, dynamo.Lists(ledger.HeldPayments))
	for _, entry := range distinct(append(held, unfiled...)) {
		t.add(entry.At)
	}
	t.Capped = more || moreUnfiled
	return err
}

func (e *Engine) heldInFormat1(ctx context.Context) (held []dynamo.Entry, more bool, _ error) {
	entries, more, err := e.Table.Page(ctx, dynamo.Lists(ledger.RefundedInFormat1), dynamo.Range{Backward: true, Limit: maxUnfiled})
	if err != nil {
		return nil, false, err
	}
	err = e.Read(ctx, func(tx *store.Tx) error {
		held = slices.DeleteFunc(slices.Clone(entries), func(entry dynamo.Entry) bool { return !store.Peek[ledger.Payment](tx, entry.Key).Held() })
		return nil
	})
	return held, more, err
}

// countWork counts the due index. All kinds of work share it, so if it is too long, any of them may be short.
func (e *Engine) countWork(ctx context.Context, b *Backlog) error {
	entries, more, err := e.FirstOf(ctx, dynamo.Due())
	for _, entry := range entries {
		b.addWork(entry)
	}
	for _, t := range []*Tally{&b.Pending, &b.Events, &b.Waiting, &b.Deliveries, &b.Erasures} {
		t.Capped = more
	}
	return err
}

func (b *Backlog) addWork(entry dynamo.Entry) {
	switch kind := entry.Key.Kind(); {
	case queue.IsDelivery(entry.Key):
		b.Deliveries.add(entry.Since)
	case kind == ledger.KindEvent:
		b.Events.add(entry.Since)
		b.Pending.add(entry.Since)
	case kind == ledger.KindErasure:
		b.Erasures.add(entry.Since)
		if entry.Ready() {
			b.Pending.Count++
		}
	case kind == ledger.KindPayment && !entry.Ready():
		b.Waiting.add(entry.Since)
	case kind == ledger.KindPayment, kind == ledger.KindBody:
		b.Pending.Count++ // It was woken just now; its own age says nothing of the consumer's.
	default:
		b.Pending.add(entry.Since)
	}
}

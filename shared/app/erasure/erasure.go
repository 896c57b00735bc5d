// Package erasure carries out a ledger.Erasure: it walks the parts of the indexes
// that belong to one person, and has the rules blank what it finds there.
//
// Every step can be repeated, so an erasure goes on from its last saved page after any failure.
package erasure

import (
	"context"
	"slices"
	"time"

	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

const (
	// turn is how long one caller goes on starting new pages.
	turn = 3 * time.Second
	// pageSize is how many of the person's records are dealt with between two looks at the clock.
	pageSize = 100
)

// Report is what one turn of work did.
type Report struct {
	// Orders counts the person's orders that were visited, and Items the items that were changed.
	Orders, Items int
	// Ready has the keys of the work that can go on at once, which may be this erasure itself.
	Ready []store.Key
}

// Start records a new erasure and does its first turn, which is enough for most customers.
// The caller must enqueue the work that is left ready.
func Start(ctx context.Context, e *engine.Engine, id string) (Report, error) {
	var key store.Key
	if _, err := e.Commit(ctx, func(tx *store.Tx) error { key = ledger.StartErasure(tx, id); return nil }); err != nil {
		return Report{}, err
	}
	deadline := time.Now().Add(turn)
	total := Report{Ready: []store.Key{key}}
	for len(total.Ready) > 0 && time.Now().Before(deadline) {
		j, err := load(ctx, e, total.Ready[0])
		if err == nil {
			err = j.work(ctx, deadline)
		}
		if err != nil {
			return Report{}, err
		}
		total.Orders += len(j.orders)
		total.Items += j.changed
		total.Ready = slices.Concat(total.Ready[1:], j.ready)
	}
	return total, nil
}

// Continue does one turn of an erasure if it is due, and returns the keys of the work that can go on at once.
func Continue(ctx context.Context, e *engine.Engine, key store.Key) ([]store.Key, error) {
	j, err := load(ctx, e, key)
	if err != nil || j.erasure.Due == 0 || j.erasure.Due > event.At(time.Now()) {
		return nil, err
	}
	err = j.work(ctx, time.Now().Add(turn))
	return j.ready, err
}

// job is one turn of work on an erasure.
type job struct {
	engine  *engine.Engine
	key     store.Key
	erasure *ledger.Erasure

	// orders has the person's orders that this turn has visited.
	orders map[store.Key]bool
	// changed counts the items that it has written, and ready has the erasures that can go on at once.
	changed int
	ready   []store.Key
}

func load(ctx context.Context, e *engine.Engine, key store.Key) (*job, error) {
	j := &job{engine: e, key: key, orders: map[store.Key]bool{}}
	err := e.Read(ctx, func(tx *store.Tx) error {
		j.erasure = store.Peek[ledger.Erasure](tx, key)
		return nil
	})
	return j, err
}

// work goes from page to page until the erasure is done, has to wait, or is out of time. It then saves its place.
func (j *job) work(ctx context.Context, deadline time.Time) error {
	saved := j.erasure.ErasureProgress
	wait := false
	for j.erasure.Stage != ledger.ErasureDone {
		var err error
		wait, err = j.page(ctx)
		if err != nil {
			return err
		}
		if wait || !time.Now().Before(deadline) {
			break
		}
	}
	ready, err := j.engine.Commit(ctx, func(tx *store.Tx) error {
		ledger.SaveErasure(tx, j.key, saved, j.erasure.ErasureProgress, wait)
		return nil
	})
	j.ready = append(j.ready, ready...)
	return err
}

// page does one page of the present stage and moves the erasure past it. It reports whether the erasure must then wait.
func (j *job) page(ctx context.Context) (wait bool, err error) {
	stage := j.erasure.Stage
	entries, more, err := j.engine.Table.Page(ctx, j.index(), dynamo.Range{After: j.erasure.Cursor, Limit: pageSize})
	if err != nil {
		return false, err
	}
	pageDone := true
	switch stage {
	case ledger.TaggingBodies:
		pageDone, err = j.tag(ctx, dynamo.Keys(entries))
	case ledger.AwaitingEvents:
		pageDone, err = j.outlast(ctx, entries)
	case ledger.LastPass:
		err = j.followLast(ctx, entries)
	default:
		err = j.follow(ctx, j.leadsTo(entries))
	}
	switch {
	case err != nil:
		return false, err
	case !pageDone:
		return stage == ledger.AwaitingEvents, nil
	case more:
		j.erasure.Cursor = entries[len(entries)-1].Position
		return false, nil
	}
	j.erasure.ErasureProgress = j.erasure.NextStage()
	// After each of these two stages, the indexes must catch up with what has been written.
	return stage == ledger.FirstPass || stage == ledger.AwaitingEvents, nil
}

// index is what the present stage walks.
func (j *job) index() dynamo.Index {
	switch j.erasure.Stage {
	case ledger.TaggingBodies:
		return dynamo.Lists(ledger.UntaggedBodies)
	case ledger.AwaitingEvents:
		return dynamo.Due()
	default:
		return dynamo.Owned(j.erasure.Owners()...)
	}
}

// tag makes bodies findable that are not yet, as format 1 stored them. It reports whether none needs a further commit.
// A body whose tagging keeps failing is left to outlast.
func (j *job) tag(ctx context.Context, bodies []store.Key) (done bool, err error) {
	unfinished, err := each(ctx, bodies, func(ctx context.Context, body store.Key) ([]store.Key, error) {
		return j.engine.Commit(ctx, func(tx *store.Tx) error {
			if ledger.KeepsFailing(tx, body) {
				return nil
			}
			return ledger.Process(tx, body)
		})
	})
	return len(unfinished) == 0, err
}

// outlast reports whether none of some unfinished work can still put details from before the erasure into the table.
// Work that keeps failing may never end, so it is not waited for: it is erased where it stands.
func (j *job) outlast(ctx context.Context, work []dynamo.Entry) (done bool, err error) {
	var stuck []ledger.Lead
	for _, entry := range work {
		kind := entry.Key.Kind()
		if kind != ledger.KindEvent && kind != ledger.KindBody || entry.Since > j.erasure.Asked {
			continue
		}
		var failing bool
		err := j.engine.Read(ctx, func(tx *store.Tx) error { failing = ledger.KeepsFailing(tx, entry.Key); return nil })
		if err != nil || !failing {
			return false, err
		}
		stuck = append(stuck, ledger.Lead{Key: entry.Key})
	}
	return true, j.follow(ctx, stuck)
}

// Package totals counts the payments of the last days, at a cost that does not grow with their number.
//
// The sweeper counts the lists' entries once, and stores the totals in stretches. A payment that changes after that leaves a mark,
// and its stretch is counted again. A reader does the same work on what the sweeper has yet to reach, and stores nothing.
package totals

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
	// readUnit is about how many entries of a list one read unit pays for. Costs are reckoned in entries.
	readUnit = 50
	// roundCost is that of asking every partition of the payments' lists once.
	roundCost = 10 * readUnit
	// batchSize is how many payments are read at a time.
	batchSize = 100
	// timeReserve is the part of a function's time that counting leaves alone.
	timeReserve = 15 * time.Second
)

// allowance is how much one counter may read.
type allowance struct {
	// marks is how many marks it notes.
	marks int
	// stride is how many entries it asks of each partition at a time.
	stride int
	// budget is the cost at which it starts no further round.
	budget int
}

// counter brings a copy of the totals up to date.
type counter struct {
	allowance
	engine *engine.Engine
	now    event.Time
	totals ledger.Totals
}

// load starts a counter from the stored totals.
func load(ctx context.Context, e *engine.Engine, a allowance) (*counter, error) {
	c := &counter{allowance: a, engine: e, now: event.At(time.Now())}
	err := e.Read(ctx, func(tx *store.Tx) error {
		c.totals = *store.Peek[ledger.Totals](tx, ledger.TotalsKey)
		return nil
	})
	if c.totals.Table != e.Table.Name {
		c.totals = ledger.Totals{Table: e.Table.Name}
	}
	c.totals.StartAt(ledger.FirstCountedDay(c.now))
	return c, err
}

// noteMarks makes stale the stretches that were marked before a time, or at any time if that is zero.
// If it has to leave some marks unread, it returns the time from which they are.
func (c *counter) noteMarks(ctx context.Context, until event.Time) (unread event.Time, _ error) {
	if len(c.totals.Stretches) == 0 {
		c.totals.LastMark = dynamo.Position(until, "")
		return 0, nil
	}
	marks, more, err := c.engine.Table.Page(ctx, dynamo.Lists(ledger.Recounts), dynamo.Range{After: c.totals.LastMark, Until: until, Limit: c.marks})
	for _, mark := range marks {
		c.totals.NoteChange(ledger.DateToRecount(mark.Key), mark.At)
		c.totals.LastMark = mark.Position
	}
	if more {
		unread = marks[len(marks)-1].At
	}
	return unread, err
}

// recountStale counts the stale stretches again, newest first. One that is split therefore moves none that is still to come.
func (c *counter) recountStale(ctx context.Context) error {
	for i, stretch := range slices.Backward(c.totals.Stretches) {
		if stretch.StaleSince == 0 {
			continue
		}
		found, err := c.count(ctx, stretch.From, c.totals.End(i))
		if err != nil {
			return err
		}
		c.totals.Replace(i, found.payments, found.until)
	}
	return nil
}

// findings are all the payments from some time on, in the order of their dates.
type findings struct {
	payments []ledger.Counted
	// until is how far they reach.
	until event.Time
	// cost is that of their entries and of the items that had to be read.
	cost int
}

// stopAt drops the payments of a date that was not read to its end, and any later ones.
func (f findings) stopAt(date event.Time) findings {
	f.payments = slices.DeleteFunc(f.payments, func(p ledger.Counted) bool { return p.Date >= date })
	f.until = date
	return f
}

// count finds the payments between two times, or as many of the first as the budget and the time allow.
func (c *counter) count(ctx context.Context, from, until event.Time) (findings, error) {
	found := findings{until: until}
	rest := dynamo.Range{From: from, Until: until, Limit: c.stride}
	reached := from
	for c.budget > 0 && engine.HasTime(ctx, timeReserve) {
		stride, err := c.engine.Table.Stride(ctx, dynamo.Lists(ledger.AllPayments()...), rest)
		if err != nil {
			return findings{}, err
		}
		c.budget -= roundCost + stride.Read
		found.cost += len(stride.Entries)
		for batch := range slices.Chunk(stride.Entries, batchSize) {
			cost := costOfItems(batch)
			if cost > 0 && (cost > c.budget || !engine.HasTime(ctx, timeReserve)) {
				return found.stopAt(batch[0].At), nil
			}
			payments, err := c.identify(ctx, batch)
			if err != nil {
				return findings{}, err
			}
			c.budget -= cost
			found.cost += cost
			found.payments = append(found.payments, payments...)
		}
		if !stride.More {
			return found, nil
		}
		last := stride.Entries[len(stride.Entries)-1]
		rest.After = last.Position
		reached = last.At
	}
	return found.stopAt(reached), nil
}

// costOfItems is that of reading the payments whose entries have no label, as those of format 1 do not.
func costOfItems(entries []dynamo.Entry) int {
	cost := 0
	for _, entry := range entries {
		if entry.Label == "" {
			cost += readUnit
		}
	}
	return cost
}

// identify gives the entries' payments their outcomes.
func (c *counter) identify(ctx context.Context, entries []dynamo.Entry) ([]ledger.Counted, error) {
	var payments []ledger.Counted
	err := c.engine.Read(ctx, func(tx *store.Tx) error {
		payments = nil
		for _, entry := range entries {
			if state, listed := stateOf(tx, entry); listed {
				payments = append(payments, ledger.Counted{Date: entry.At, Outcome: state.Outcome()})
			}
		}
		return nil
	})
	return payments, err
}

// stateOf returns the state of an entry's payment, and false if that is known to have left the entry's place.
func stateOf(tx *store.Tx, entry dynamo.Entry) (ledger.PaymentState, bool) {
	if entry.Label != "" {
		return ledger.PaymentState(entry.Label), true
	}
	p := store.Peek[ledger.Payment](tx, entry.Key)
	return p.State, p.IsListedAt(entry.At)
}

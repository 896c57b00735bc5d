package totals

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// forSweeper is bounded by the sweeper's time alone.
var forSweeper = allowance{marks: 10_000, stride: 1000, budget: math.MaxInt}

// RollUp brings the stored totals up to date, as far as its time allows. It writes nothing for a shop whose tail is cheap to read.
//
// Calls may overlap, and the last to write wins: totals are right for the marks that they have noted, whichever they replace.
func RollUp(ctx context.Context, e *engine.Engine) error {
	c, err := load(ctx, e, forSweeper)
	if err != nil {
		return err
	}
	before := c.totals
	before.Stretches = slices.Clone(before.Stretches)

	// Whatever a rule did before this time has been committed, and has reached the lists.
	visible := c.now.Add(-e.Policy.Lease - e.Policy.IndexLag)
	if _, err := c.noteMarks(ctx, visible); err != nil {
		return err
	}
	c.audit()
	if err := c.shortenTail(ctx, visible.Add(-ledger.UnmarkedAge)); err != nil {
		return err
	}
	if err := c.recountStale(ctx); err != nil {
		return err
	}

	unchanged := c.totals.LastMark == before.LastMark && c.totals.Until == before.Until && slices.Equal(c.totals.Stretches, before.Stretches)
	if unchanged || len(c.totals.Stretches) == 0 {
		return nil
	}
	_, err = e.Commit(ctx, func(tx *store.Tx) error {
		*store.Peek[ledger.Totals](tx, ledger.TotalsKey) = c.totals
		return nil
	})
	return err
}

// shortenTail makes stretches of the tail up to a time, once reading it costs as much as half a stretch.
func (c *counter) shortenTail(ctx context.Context, until event.Time) error {
	if until <= c.totals.Until {
		return nil
	}
	tail, err := c.count(ctx, c.totals.Until, until)
	if err == nil && tail.cost >= c.totals.StretchSize()/2 {
		c.totals.Extend(tail.payments, tail.until)
	}
	return err
}

// audit has each stretch counted again once a day, in a minute of its own.
// AWS promises no bound on an index's lag, and this mends what a longer one than IndexLag has hidden.
func (c *counter) audit() {
	const minutesInDay = 24 * 60
	now := c.now.Std()
	minute := int(now.Sub(now.Truncate(24*time.Hour)) / time.Minute)
	for i := minute; i < len(c.totals.Stretches); i += minutesInDay {
		c.totals.NoteChange(c.totals.Stretches[i].From, c.now)
	}
}

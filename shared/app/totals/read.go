package totals

import (
	"context"
	"time"

	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// forReader pays for the tail and about three stretches.
var forReader = allowance{marks: 200, stride: 256, budget: 65 * readUnit}

// Activity is the recent payments by day and outcome.
type Activity struct {
	// Days are UTC days, oldest first.
	Days []Day
	// BehindSince is the time from which payments, or changes to them, may be missing. It is zero if the figures are exact.
	BehindSince time.Time
}

// Day counts one day's payments by their present outcome.
type Day struct {
	Date time.Time
	// Counted is false if counting has not reached the day.
	Counted bool
	Counts  ledger.Counts
}

// Read returns the stored totals, with the tail and the latest changes counted in.
func Read(ctx context.Context, e *engine.Engine) (Activity, error) {
	c, err := load(ctx, e, forReader)
	if err != nil {
		return Activity{}, err
	}
	behind, err := c.noteMarks(ctx, 0)
	if err != nil {
		return Activity{}, err
	}
	first := ledger.FirstCountedDay(c.now).Std()
	end := event.At(first.AddDate(0, 0, ledger.CountedDays))
	tail, err := c.count(ctx, c.totals.Until, end)
	if err != nil {
		return Activity{}, err
	}
	c.totals.Extend(tail.payments, tail.until)
	if tail.until < end {
		behind = event.Earliest(behind, tail.until)
	}
	if err := c.recountStale(ctx); err != nil {
		return Activity{}, err
	}
	a := Activity{BehindSince: event.Earliest(behind, c.totals.StaleSince()).Std()}
	for i := range ledger.CountedDays {
		date := first.AddDate(0, 0, i)
		a.Days = append(a.Days, Day{Date: date, Counted: event.At(date) < tail.until, Counts: c.totals.On(event.At(date))})
	}
	return a, nil
}

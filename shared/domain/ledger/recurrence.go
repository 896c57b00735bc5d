package ledger

import (
	"slices"
	"time"

	"github.com/paidonce/paidonce/shared/domain/coverage"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/refusal"
)

// Recurrence is how often a subscription is paid.
type Recurrence struct {
	// Interval is day, week, month or year.
	Interval string `json:"interval"`
	// Count is how many intervals make one period. Zero means one.
	Count int `json:"interval_count,omitzero"`
	// GraceDays is how long access outlasts the last period that was paid.
	GraceDays int `json:"grace_days,omitzero"`
}

func (r *Recurrence) validate() error {
	switch {
	case !slices.Contains([]string{"day", "week", "month", "year"}, r.Interval):
		return refusal.Invalid.Errorf("subscription.interval", "must be day, week, month or year")
	case r.Count < 0 || r.Count > 366:
		return refusal.Invalid.Errorf("subscription.interval_count", "must be from 1 to 366")
	case r.GraceDays < 0 || r.GraceDays > 366:
		return refusal.Invalid.Errorf("subscription.grace_days", "must be from 0 to 366")
	}
	return nil
}

func (r *Recurrence) interval() coverage.Interval {
	return coverage.Interval{Unit: r.Interval, Count: r.Count}
}

// after returns the time one period later.
func (r *Recurrence) after(start event.Time) event.Time { return r.interval().After(start, 1) }

func (r *Recurrence) grace() time.Duration { return time.Duration(r.GraceDays) * day }

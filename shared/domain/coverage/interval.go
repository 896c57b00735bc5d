package coverage

import (
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
)

// Interval is a length of calendar time.
type Interval struct {
	// Unit is day, week, month or year.
	Unit string `json:"unit"`
	// Count is how many units. Zero means one.
	Count int `json:"count"`
}

// After returns the time n intervals later, or earlier if n is negative.
func (i Interval) After(start event.Time, n int) event.Time {
	t := start.Std()
	units := n * max(i.Count, 1)
	switch i.Unit {
	case "day":
		t = t.AddDate(0, 0, units)
	case "week":
		t = t.AddDate(0, 0, 7*units)
	case "month":
		t = addMonths(t, units)
	case "year":
		t = addMonths(t, 12*units)
	}
	return event.At(t)
}

// addMonths does not run over into the month after: a month from 31 January is the last day of February.
func addMonths(t time.Time, months int) time.Time {
	later := t.AddDate(0, months, 0)
	if later.Day() != t.Day() {
		return later.AddDate(0, 0, -later.Day())
	}
	return later
}

const day = 24 * time.Hour

// Spans reports whether the time between two moments is one interval, as a provider may count it.
// A subscription that renews on the 31st has a month from 28 February to 31 March.
func (i Interval) Spans(from, until event.Time) bool {
	slack := time.Hour
	shortest := time.Duration(0)
	if i.Unit == "month" || i.Unit == "year" {
		slack += 3 * day
		shortest = 28*day - time.Hour
	}
	return until.Within(slack, i.After(from, 1)) && until >= from.Add(shortest)
}

// Share is the part of the interval ending at until that lies after from. It is above 1 for a longer time.
func (i Interval) Share(from, until event.Time) float64 {
	return float64(until-from) / float64(until-i.After(until, -1))
}

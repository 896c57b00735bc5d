package ledger

import (
	"slices"
	"sort"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// TotalsKey is where the totals are stored.
var TotalsKey = KindTotals.Key("payments")

// Totals are the payments of the last days, as the sweeper counted them in the lists.
// They follow from the lists alone, so they can always be thrown away and counted again.
type Totals struct {
	// Table is the name of the table that was counted. A restored table has another, and may lack some marks, so it is counted anew.
	Table string `json:"table"`
	// Stretches cover the time up to Until, in order and with no gap.
	Stretches []Stretch `json:"stretches"`
	// Until is where the last stretch ends, and the tail of uncounted payments begins.
	Until event.Time `json:"until"`
	// LastMark is the place in Recounts up to which the marks have been noted.
	LastMark string `json:"last_mark"`
}

// IndexKeys puts the record in no index.
func (*Totals) IndexKeys() store.IndexKeys { return store.IndexKeys{} }

// Stretch is a part of one day, with so few payments that counting it again is cheap.
type Stretch struct {
	// From is its first moment.
	From event.Time `json:"from"`
	// Counts are those of the payments that are dated in it.
	Counts Counts `json:"n"`
	// StaleSince is the time of the first change that Counts may lack. It is zero if there is none.
	StaleSince event.Time `json:"stale"`
}

// PaymentOutcome is a group of states that is counted as one.
type PaymentOutcome int

// The outcomes. Their numbers are stored.
const (
	OutcomeAccepted PaymentOutcome = iota
	OutcomeUndecided
	OutcomeRefunded
	OutcomeSetAside
)

// Outcome returns the group that a state is counted in.
func (s PaymentState) Outcome() PaymentOutcome {
	switch s {
	case Accepted:
		return OutcomeAccepted
	case Refunded:
		return OutcomeRefunded
	case Dismissed, Unmatched:
		return OutcomeSetAside
	default:
		return OutcomeUndecided
	}
}

// Counts are numbers of payments, by PaymentOutcome.
type Counts [4]int

// Sum is the number of payments with any outcome.
func (c Counts) Sum() int {
	sum := 0
	for _, n := range c {
		sum += n
	}
	return sum
}

// Counted is all that counting needs of a payment.
type Counted struct {
	Date    event.Time
	Outcome PaymentOutcome
}

const (
	// minStretchSize is how many payments fill a stretch.
	minStretchSize = 800
	// fullStretches is how many stretches there are before they grow instead, which keeps the totals within one item.
	fullStretches = 400
)

// StretchSize is how many payments a new stretch takes.
func (t *Totals) StretchSize() int {
	sum := 0
	for _, s := range t.Stretches {
		sum += s.Counts.Sum()
	}
	return max(minStretchSize, sum/fullStretches)
}

// StartAt drops the days before a given one.
func (t *Totals) StartAt(first event.Time) {
	t.Stretches = slices.DeleteFunc(t.Stretches, func(s Stretch) bool { return s.From < first })
	t.Until = max(t.Until, first)
}

// End returns where the stretch with some index ends.
func (t *Totals) End(i int) event.Time {
	if i+1 < len(t.Stretches) {
		return t.Stretches[i+1].From
	}
	return t.Until
}

// NoteChange makes the stretch that has a date stale, if there is one.
func (t *Totals) NoteChange(date, changed event.Time) {
	i := sort.Search(len(t.Stretches), func(i int) bool { return t.Stretches[i].From > date }) - 1
	if i >= 0 && date < t.Until {
		t.Stretches[i].StaleSince = event.Earliest(t.Stretches[i].StaleSince, changed)
	}
}

// Extend adds all the payments from Until to a later time, which are in the order of their dates.
func (t *Totals) Extend(payments []Counted, until event.Time) {
	t.Stretches = append(t.Stretches, t.cut(payments, t.Until, until)...)
	t.Until = until
}

// Replace gives the stretch with some index all of its payments up to a time, in the order of their dates. Any rest of it stays stale.
func (t *Totals) Replace(i int, payments []Counted, until event.Time) {
	old := t.Stretches[i]
	stretches := t.cut(payments, old.From, until)
	if until < t.End(i) {
		if len(payments) <= old.Counts.Sum() {
			// The old figures are nearer to the truth than these.
			return
		}
		stretches = append(stretches, Stretch{From: until, StaleSince: until})
	}
	t.Stretches = slices.Replace(t.Stretches, i, i+1, stretches...)
}

// cut makes stretches of the payments between two times. One ends with its day, or once it is full and the date moves on.
func (t *Totals) cut(payments []Counted, from, until event.Time) []Stretch {
	size := t.StretchSize()
	var stretches []Stretch
	for from < until {
		end := min(startOfDay(from).Add(day), until)
		if len(payments) > size {
			end = min(end, payments[size-1].Date+1)
		}
		stretch := Stretch{From: from}
		for len(payments) > 0 && payments[0].Date < end {
			stretch.Counts[payments[0].Outcome]++
			payments = payments[1:]
		}
		stretches = append(stretches, stretch)
		from = end
	}
	return stretches
}

// StaleSince is the time of the first change that any stretch may lack, or zero.
func (t *Totals) StaleSince() event.Time {
	var since event.Time
	for _, s := range t.Stretches {
		since = event.Earliest(since, s.StaleSince)
	}
	return since
}

// On sums the stretches of the day that starts at some time.
func (t *Totals) On(start event.Time) Counts {
	var counts Counts
	for _, s := range t.Stretches {
		if startOfDay(s.From) != start {
			continue
		}
		for outcome, n := range s.Counts {
			counts[outcome] += n
		}
	}
	return counts
}

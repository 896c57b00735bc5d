package coverage

import (
	"cmp"
	"slices"
	"time"

	"github.com/paidonce/paidonce/shared/domain/credit"
	"github.com/paidonce/paidonce/shared/domain/event"
)

// Installment is the credits of one lifetime that one interval has given.
type Installment struct {
	credit.Allowance
	// From and Until are the interval.
	From, Until event.Time
	// GivenAt is the provider's time of the payment, or the start of an interval that was paid for in advance.
	GivenAt event.Time
	// Next is when the credits of a later interval start, or zero if none is paid for.
	Next event.Time
	// NextIsPending is set while those have not been given.
	NextIsPending bool
}

// Installments returns the lapsing credits that one subscription has given by a time. It may also have been given periods without a payment.
func (t *Timeline) Installments(belongs func(subscription string) bool, given []Span, now event.Time) []Installment {
	dated := Timeline{Spans: append(t.datedSpans(belongs), given...)}
	for i, s := range dated.Spans {
		if s.Undated {
			dated.Spans[i].Cycle = s.From
		}
	}
	paid := paidIntervals(dated.cut(Span.allCredits))

	var all []Installment
	for _, lifetime := range dated.lifetimes() {
		released := slices.DeleteFunc(dated.cut(creditsWith(lifetime)), func(s slice) bool { return s.release > now })
		all = append(all, installmentsOf(released, lifetime, paid, now)...)
	}
	return all
}

// SettledLapsing is the lapsing credits that were given for the time before the horizon.
func (t *Timeline) SettledLapsing() int64 {
	if t.Lapsed == nil {
		return 0
	}
	return max(round(t.Lapsed), 0)
}

func (t *Timeline) lifetimes() []credit.Lifetime {
	var all []credit.Lifetime
	for _, s := range t.Spans {
		for _, allowance := range s.Lapsing {
			if !slices.Contains(all, allowance.Lifetime) {
				all = append(all, allowance.Lifetime)
			}
		}
	}
	return all
}

// clockSlack is how far apart a provider's times of one and the same moment may be.
const clockSlack = time.Minute

// intervals has one slice for each interval that a period pays for, in order.
type intervals []slice

// paidIntervals leaves out an interval whose time was all given back, as the rest of a year is when its plan changes.
func paidIntervals(all []slice) intervals {
	var paid intervals
	for _, group := range groupByInterval(all) {
		i := slices.IndexFunc(group, func(s slice) bool { return s.kind == Period })
		if i >= 0 && positivePart(group).Sign() > 0 {
			paid = append(paid, group[i])
		}
	}
	return paid
}

// after returns the interval whose credits take the place of a slice's. It is the zero slice if there is none.
// After a trial that is the first to be paid for. Otherwise it must outlast the slice's own, so that a short interval does not end the credits of a long one.
func (paid intervals) after(s slice) slice {
	i := slices.IndexFunc(paid, func(next slice) bool {
		if s.kind == Trial {
			return next.start >= s.start
		}
		return next.start > s.start && next.end > s.end.Add(clockSlack)
	})
	if i < 0 {
		return slice{}
	}
	return paid[i]
}

// installmentOf starts the installment of a slice's interval.
func (paid intervals) installmentOf(s slice, lifetime credit.Lifetime, now event.Time) Installment {
	next := paid.after(s)
	return Installment{Allowance: credit.Allowance{Lifetime: lifetime}, From: s.start, Until: s.end, Next: next.start, NextIsPending: next.release > now}
}

// installmentsOf sums up the slices of one lifetime by their interval.
// What a change of plan adds counts from its own payment: it has its own days, or belongs to the interval in which it was paid.
func installmentsOf(all []slice, lifetime credit.Lifetime, paid intervals, now event.Time) []Installment {
	var installments []Installment
	var apart []addition
	for _, group := range groupByInterval(all) {
		own := paid.installmentOf(group[0], lifetime, now)
		for _, added := range additionsOf(group) {
			if added.byChange && (!lifetime.Period || own.isOverAt(added.at)) {
				apart = append(apart, added)
				continue
			}
			own.Amount += added.amount
			own.GivenAt = event.Earliest(own.GivenAt, added.at)
		}
		if own.Amount > 0 {
			installments = append(installments, own)
		}
	}
	for _, added := range apart {
		i := lastIndexFunc(installments, func(to Installment) bool { return to.takes(added) })
		if i < 0 {
			i = len(installments)
			// It is for the moment of its payment alone.
			installments = append(installments, paid.installmentOf(slice{start: added.at, end: added.at + 1}, lifetime, now))
			installments[i].GivenAt = added.at
		}
		installments[i].Amount += added.amount
	}
	return installments
}

func (i Installment) isOverAt(t event.Time) bool {
	return t.Add(clockSlack) >= event.Earliest(i.Until, i.Next)
}

// takes reports whether credits that a change of plan added lapse together with the installment's.
func (i Installment) takes(added addition) bool {
	if !i.Period {
		return i.GivenAt == added.at
	}
	return i.From <= added.at.Add(clockSlack) && !i.isOverAt(added.at)
}

func lastIndexFunc(all []Installment, matches func(Installment) bool) int {
	for i, installment := range slices.Backward(all) {
		if matches(installment) {
			return i
		}
	}
	return -1
}

// addition is credits that were given for an interval at one time.
type addition struct {
	at     event.Time
	amount int64
	// byChange is set if only prorations gave them.
	byChange bool
}

// additionsOf splits what one interval's slices come to by when it was given. Time that is given back takes from the latest addition first.
func additionsOf(group []slice) []addition {
	slices.SortStableFunc(group, func(a, b slice) int { return cmp.Compare(a.givenAt(), b.givenAt()) })
	var additions []addition
	var total int64
	for from := 0; from < len(group); {
		at := group[from].givenAt()
		until := from + 1
		for until < len(group) && group[until].givenAt() == at {
			until++
		}
		change := round(positivePart(group[:until])) - total
		total += change
		byChange := !slices.ContainsFunc(group[from:until], func(s slice) bool { return s.kind == Period || s.kind == Trial })
		additions = withChange(additions, addition{at: at, amount: change, byChange: byChange})
		from = until
	}
	return additions
}

// withChange appends an addition, or takes a negative one off those before it.
func withChange(additions []addition, change addition) []addition {
	for change.amount < 0 {
		last := additions[len(additions)-1]
		additions = additions[:len(additions)-1]
		last.amount += change.amount
		change = last
	}
	if change.amount == 0 {
		return additions
	}
	return append(additions, change)
}

// givenAt is the provider's time of a slice's payment, or the start of an interval that was paid for in advance.
func (s slice) givenAt() event.Time { return max(s.paidAt, s.release) }

func groupByInterval(all []slice) [][]slice {
	slices.SortStableFunc(all, compareIntervals)
	var groups [][]slice
	for i, s := range all {
		if i == 0 || compareIntervals(all[i-1], s) != 0 {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], s)
	}
	return groups
}

func compareIntervals(a, b slice) int {
	return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end))
}

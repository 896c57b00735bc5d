package coverage

import (
	"cmp"
	"math"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
)

// Cover is the time that one subscription has paid for.
type Cover struct {
	// spans are in order of time. Undated periods have their dates, and unknown ones their products.
	spans []Span
	// given is how far the subscription runs without a payment.
	given event.Time
}

// Cover selects the spans of one subscription, which may also have been given time without a payment.
func (t *Timeline) Cover(belongs func(subscription string) bool, given event.Time) Cover {
	spans := t.datedSpans(belongs)
	slices.SortFunc(spans, compareSpans)

	c := Cover{given: given}
	for _, s := range spans {
		if s.Kind != Unknown {
			c.spans = append(c.spans, s)
		}
	}
	for _, s := range spans {
		if s.Kind == Unknown {
			c.carryOn(s)
		}
	}
	return c
}

// datedSpans returns the spans that count for one subscription, with its undated periods laid out.
func (t *Timeline) datedSpans(belongs func(subscription string) bool) []Span {
	own := slices.DeleteFunc(slices.Clone(t.Spans), func(s Span) bool { return !belongs(s.Subscription) })
	return layOut(withoutUnpaidExchanges(own), t.Carried)
}

// layOut has each undated period start when the periods that were paid for before it end. The spans keep their places in the list.
func layOut(spans []Span, carried event.Time) []Span {
	spans = slices.Clone(spans)
	paidUntil := carried
	// All spans of one payment start together.
	starts := map[string]event.Time{}
	for i := range spans {
		s := &spans[i]
		if s.Kind != Period {
			continue
		}
		if s.Undated {
			starts[s.Payment] = cmp.Or(starts[s.Payment], max(s.From, paidUntil))
			s.From = starts[s.Payment]
			s.Until = s.Every.After(s.From, 1)
		}
		paidUntil = max(paidUntil, s.Until)
	}
	return spans
}

// carryOn has a period at an unknown price extend what was held before it, unless it cost less than the period before.
func (c *Cover) carryOn(unknown Span) {
	previous, found := c.latest(func(s Span) bool { return s.Kind == Period && s.From < unknown.From })
	if !found || unknown.Currency != previous.Currency || unknown.Billed.Cmp(previous.Billed) < 0 {
		return
	}
	before := c.Held(unknown.From - 1)
	changedPlan := slices.ContainsFunc(c.spans, func(s Span) bool {
		return s.Kind == Period && s.From == unknown.From && !slices.ContainsFunc(before, func(u Units) bool { return u.Product == s.Product })
	})
	if changedPlan {
		// The known lines of that period have replaced what was held.
		return
	}
	for _, held := range before {
		billedToo := slices.ContainsFunc(c.spans, func(s Span) bool { return s.Kind == Period && s.From == unknown.From && s.Product == held.Product })
		if billedToo {
			continue
		}
		s := previous
		s.Product = held.Product
		s.Plan = held.Plan
		s.Position = held.position
		s.Quantity = held.Quantity
		s.From = unknown.From
		s.Until = unknown.Until
		c.spans = append(c.spans, s)
	}
	slices.SortFunc(c.spans, compareSpans)
}

// latest returns the span that starts last among those that match.
func (c Cover) latest(matches func(Span) bool) (Span, bool) {
	for _, s := range slices.Backward(c.spans) {
		if matches(s) {
			return s, true
		}
	}
	return Span{}, false
}

// Units is a quantity of one product, or of the order's own terms.
type Units struct {
	Product  string
	Plan     event.Time
	Quantity int64
	position int
}

func (s Span) covers(t event.Time) bool { return s.From <= t && t < s.Until }

// paidAt returns what is paid for at a time.
func (c Cover) paidAt(t event.Time) []Units {
	var spans []Span
	paid := t < c.given
	for _, s := range c.spans {
		if s.covers(t) && s.isPaid() {
			spans = append(spans, s)
			paid = paid || s.Kind != Exchange && s.Quantity > 0
		}
	}
	if !paid {
		return nil
	}
	return Net(withoutSuperseded(spans))
}

// withoutSuperseded keeps, of each product, the latest period and the prorations that change it. A new cycle may start before the last is over.
func withoutSuperseded(spans []Span) []Span {
	first := map[string]event.Time{}
	current := map[string]Span{}
	for _, s := range spans {
		if s.Kind == Period {
			first[s.Product] = cmp.Or(first[s.Product], s.From)
			current[s.Product] = s
		}
	}
	return slices.DeleteFunc(spans, func(s Span) bool {
		period := current[s.Product]
		if s.Kind == Period {
			return !s.isBilledWith(period)
		}
		// A proration at the very start of a cycle that cuts another short is for the rest of that other.
		cutsShort := first[s.Product] < period.From
		return s.From < period.From || s.From == period.From && cutsShort
	})
}

func (s Span) isBilledWith(other Span) bool {
	return s.Payment == other.Payment && s.From == other.From
}

// Net adds up the units of each product, and keeps those that come to more than nothing, in the order of the bill.
func Net(spans []Span) []Units {
	var all []Units
	for _, s := range spans {
		i := slices.IndexFunc(all, func(u Units) bool { return u.Product == s.Product })
		if i < 0 {
			i = len(all)
			all = append(all, Units{Product: s.Product, position: math.MaxInt32})
		}
		all[i].Quantity += s.Quantity
		all[i].Plan = max(all[i].Plan, s.Plan)
		if s.Position != 0 {
			all[i].position = min(all[i].position, s.Position)
		}
	}
	all = slices.DeleteFunc(all, func(u Units) bool { return u.Quantity <= 0 })
	slices.SortFunc(all, func(a, b Units) int {
		return cmp.Or(cmp.Compare(a.position, b.position), cmp.Compare(a.Product, b.Product))
	})
	return all
}

// Changes returns every time at which what is held may change, in order.
func (c Cover) Changes() []event.Time {
	var times []event.Time
	for _, s := range c.spans {
		times = append(times, s.From, s.Until)
	}
	slices.Sort(times)
	return slices.Compact(times)
}

// PaidUntil is the end of the last time that is paid for, or zero if there is none.
func (c Cover) PaidUntil() event.Time {
	for _, end := range slices.Backward(c.Changes()) {
		if len(c.paidAt(end-1)) > 0 {
			return end
		}
	}
	return 0
}

// Running returns the cover of a subscription that goes on. Its period stays paid for whatever units it gives back, unless a new cycle replaces it.
func (c Cover) Running() Cover {
	periods := slices.DeleteFunc(slices.Clone(c.spans), func(s Span) bool { return s.Kind != Period })
	c.spans = slices.DeleteFunc(slices.Clone(c.spans), func(s Span) bool {
		return s.Quantity < 0 && !s.Ends && slices.ContainsFunc(periods, func(period Span) bool { return period.covers(s.From) })
	})
	return c
}

// Held returns what is paid for or on trial at a time. Between such times it is what was held last, and before them what will be held first.
func (c Cover) Held(t event.Time) []Units {
	changes := c.Changes()
	next, _ := slices.BinarySearch(changes, t+1)
	moments := slices.Clone(changes[:next])
	slices.Reverse(moments)
	for _, moment := range slices.Concat(moments, changes[next:]) {
		if units := c.paidAt(moment); len(units) > 0 {
			return units
		}
		if units := c.latestOf(Trial, func(s Span) bool { return s.covers(moment) }); len(units) > 0 {
			return units
		}
	}
	// Nothing stands, so it is what was taken back last.
	return c.latestOf(Returned, func(Span) bool { return true })
}

// latestOf returns the units of the spans of one kind that start last among those that match.
func (c Cover) latestOf(kind Kind, matches func(Span) bool) []Units {
	last, _ := c.latest(func(s Span) bool { return s.Kind == kind && matches(s) })
	return Net(slices.DeleteFunc(slices.Clone(c.spans), func(s Span) bool { return s.Kind != kind || !s.isBilledWith(last) || !matches(s) }))
}

// LastPeriod returns one span of the latest period that has started by a time, or else of the first, and all of that period's units.
func (c Cover) LastPeriod(t event.Time) (Span, []Units) {
	if first := slices.IndexFunc(c.spans, func(s Span) bool { return s.Kind == Period }); first >= 0 {
		t = max(t, c.spans[first].From)
	}
	started := func(s Span) bool { return s.Kind == Period && s.From <= t }
	period, _ := c.latest(started)
	return period, c.latestOf(Period, started)
}

// LastBilled is the start of the latest line that has started by a time, or zero if none has.
func (c Cover) LastBilled(t event.Time) event.Time {
	s, _ := c.latest(func(s Span) bool { return s.Kind != Returned && s.From <= t })
	return s.From
}

// LastTrial returns the latest trial that was billed.
func (c Cover) LastTrial() (Span, bool) {
	return c.latest(func(s Span) bool { return s.Kind == Trial })
}

// NextPeriod is the start of the first paid period after a time, or zero if there is none.
func (c Cover) NextPeriod(t event.Time) event.Time {
	if i := slices.IndexFunc(c.spans, func(s Span) bool { return s.Kind == Period && s.From > t }); i >= 0 {
		return c.spans[i].From
	}
	return 0
}

// ReturnedAt reports whether money has gone back for a time, or for the last time that was billed before it.
func (c Cover) ReturnedAt(t event.Time) bool {
	billedAt := c.LastBilled(t)
	return slices.ContainsFunc(c.spans, func(s Span) bool { return s.Kind == Returned && s.From <= t && billedAt < s.Until })
}

// PaidBefore reports whether a period of this subscription, which came before another's period, pays for mostly the same time.
func (c Cover) PaidBefore(other Span) bool {
	return slices.ContainsFunc(c.spans, func(s Span) bool {
		first := cmp.Or(cmp.Compare(s.From, other.From), cmp.Compare(s.Subscription, other.Subscription)) < 0
		from := max(s.From, other.From)
		until := min(s.Until, other.Until)
		shorter := min(s.Until-s.From, other.Until-other.From)
		return s.Kind == Period && first && 2*(until-from) > shorter && len(c.paidAt(from+shorter/2)) > 0
	})
}

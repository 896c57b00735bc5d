package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/paidonce/paidonce/shared/domain/coverage"
	"github.com/paidonce/paidonce/shared/domain/event"
)

// planChange is the prorations of one moment: the time that was given back, and the time that was bought in its place.
type planChange struct {
	at               event.Time
	returned, bought []event.Line
}

// changesIn groups a payment's prorations by their start. One with no time of its own can give nothing.
func changesIn(facts event.Payment) []planChange {
	var changes []planChange
	for _, line := range facts.LinesOf(event.Proration) {
		if line.Start == 0 || line.End <= line.Start {
			continue
		}
		i := slices.IndexFunc(changes, func(c planChange) bool { return c.at == line.Start })
		if i < 0 {
			i = len(changes)
			changes = append(changes, planChange{at: line.Start})
		}
		if line.Quantity < 0 {
			changes[i].returned = append(changes[i].returned, line)
		} else {
			changes[i].bought = append(changes[i].bought, line)
		}
	}
	return changes
}

// startsCycleOf reports whether a payment's period begins with the change, and so buys the time that the change gives back.
func (c planChange) startsCycleOf(p *Payment) bool {
	return slices.ContainsFunc(p.Facts.LinesOf(event.Period, event.Trial), func(line event.Line) bool {
		return line.Start.Within(time.Minute, c.at)
	})
}

// replacesCycle reports whether a change that gives time back buys a cycle with another end in its place.
func (c planChange) replacesCycle(p *Payment) bool {
	return c.startsCycleOf(p) || len(c.returned) > 0 && len(c.bought) > 0 && c.bought[0].End != c.returned[0].End
}

// buyChanges prices a payment's prorations. Each change is netted, so it counts whole or not at all.
func (b *purchase) buyChanges(catalog catalogView, p *Payment) {
	changes := changesIn(p.Facts)
	if len(changes) > 0 && p.Facts.MoreLines {
		b.unknown = append(b.unknown, linesCutOff(p)...)
		return
	}
	kind := coverage.Exchange
	if paysForChanges(p.Facts) {
		kind = coverage.Proration
	}
	for _, c := range changes {
		for _, span := range b.priceChange(catalog, p, c) {
			span.Kind = kind
			span.Ends = span.Quantity < 0 && c.replacesCycle(p)
			span.Subscription = p.Facts.Subscription
			b.spans = append(b.spans, span)
		}
	}
}

// paysForChanges reports whether a payment's prorations cost more than they give back.
func paysForChanges(facts event.Payment) bool {
	var bought, returned []event.Line
	for _, c := range changesIn(facts) {
		bought = append(bought, c.bought...)
		returned = append(returned, c.returned...)
	}
	return len(bought) > 0 && (len(returned) == 0 || sumAmounts(bought).Cmp(sumAmounts(returned)) > 0)
}

func (b *purchase) priceChange(catalog catalogView, p *Payment, c planChange) []coverage.Span {
	o := catalog.order
	if plan, recorded := o.planNear(c.at); recorded && (billsShareOfAny(p, c.bought, plan) || !catalog.knowsAll(c.bought) || len(c.bought) == 0) {
		return b.priceRecordedChange(catalog, p, c, plan)
	}
	returned := priceProrations(catalog, p, c.returned, o.termsAt(c.at-1))
	bought := priceProrations(catalog, p, c.bought, o.termsAt(c.at))
	if unknown := slices.Concat(returned.unknown, bought.unknown); len(unknown) > 0 {
		b.awaitChange(o, unknown)
		return nil
	}
	b.sold = slices.Concat(b.sold, returned.sold, bought.sold)
	return slices.Concat(returned.spans, bought.spans)
}

// awaitChange leaves a change for when the catalog knows its prices. A registered order is asked about at its next renewal, if no plan is recorded by then.
func (b *purchase) awaitChange(o *Order, unknown []soldLine) {
	if o.Product != "" {
		b.unknown = append(b.unknown, unknown...)
	} else {
		b.unasked = append(b.unasked, unknown...)
	}
}

func billsShareOfAny(p *Payment, lines []event.Line, terms Terms) bool {
	return len(lines) > 0 && billsShareOf(p.Facts, lines, terms)
}

// planNear returns the recorded plan that starts nearest to a change at the provider, if one starts within a day of it.
func (o *Order) planNear(at event.Time) (Terms, bool) {
	distance := func(plan Terms) event.Time { return max(plan.From-at, at-plan.From) }
	if len(o.Plans) == 0 {
		return Terms{}, false
	}
	nearest := slices.MinFunc(o.Plans, func(a, b Terms) int { return cmp.Compare(distance(a), distance(b)) })
	return nearest, nearest.From.Within(day, at)
}

// priceRecordedChange prices a change that the merchant's server vouches for: from what was held to a recorded plan.
// A provider may prorate only the item that changed, so the lines give no more than the times.
func (b *purchase) priceRecordedChange(catalog catalogView, p *Payment, c planChange, plan Terms) []coverage.Span {
	o := catalog.order
	before := o.termsAt(plan.From - 1)
	returned := c.returned
	if len(returned) == 0 && before.Recurrence.interval() == plan.Recurrence.interval() {
		returned = c.bought
	}
	var spans []coverage.Span
	switch {
	case len(c.bought) > 0:
		spans = append(spans, o.ownProration(c.bought[0], plan, 1))
	case !c.startsCycleOf(p):
		spans = append(spans, o.ownProration(c.returned[0], plan, 1))
	}
	if old := priceProrations(catalog, p, c.returned, before); len(old.sold) > 0 && len(old.unknown) == 0 {
		b.sold = append(b.sold, old.sold...)
		return append(spans, old.spans...)
	}
	if len(returned) > 0 {
		spans = append(spans, o.ownProration(returned[0], before, -1))
	}
	return spans
}

// priceProrations prices one side of a change, by some of the order's own terms if it is for those, and otherwise by the catalog.
func priceProrations(catalog catalogView, p *Payment, lines []event.Line, terms Terms) purchase {
	o := catalog.order
	if len(lines) == 0 {
		return purchase{}
	}
	atOwnPrice := o.isOwnPrice(terms, lines) || billsShareOf(p.Facts, lines, terms)
	if atOwnPrice && o.billsOwn(catalog, terms, lines) {
		return purchase{spans: []coverage.Span{o.ownProration(lines[0], terms, int64(cmp.Compare(lines[0].Quantity, 0)))}}
	}
	var side purchase
	side.sold, side.unknown = splitKnown(catalog.find(lines))
	for _, line := range side.sold {
		recurrence := cmp.Or(line.terms.Recurrence, o.Recurrence)
		side.spans = append(side.spans, line.terms.splitCredits().on(coverage.Span{
			Product: line.offer.Product, Quantity: line.Quantity, From: line.Start, Until: line.End, Every: recurrence.interval(),
		}))
	}
	return side
}

// ownProration is the order's own terms for a line's time, bought or with a sign of -1 given back.
func (o *Order) ownProration(line event.Line, terms Terms, sign int64) coverage.Span {
	return terms.splitCredits().on(coverage.Span{
		Product: o.ownProduct(terms), Plan: terms.From, Quantity: sign, From: line.Start, Until: line.End, Every: terms.Recurrence.interval(),
	})
}

package ledger

import (
	"cmp"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/coverage"
	"github.com/paidonce/paidonce/shared/domain/event"
)

// This file works out what one subscription gives, and until when, from what the provider said of it and what it paid for.

// subscription is one of an order's subscriptions together with the time that it paid for.
type subscription struct {
	SubscriptionLink
	coverage.Cover
	order *Order
	// owns reports whether spans that name a subscription, or none, are this one's.
	owns func(id string) bool
	// accessEnd is when its access ends, grace included. It is zero if it has given none.
	accessEnd event.Time
	// paidEnd is when it would end if the subscription had no trial.
	paidEnd event.Time
}

// subscriptions returns at least one. Periods that name no subscription, and time that was given without a payment, go with the first.
func (o *Order) subscriptions() []subscription {
	links := slices.Clone(o.Subscriptions)
	for _, span := range o.Timeline.Spans {
		linked := slices.ContainsFunc(links, func(link SubscriptionLink) bool { return link.ID == span.Subscription })
		if !linked && span.Subscription != "" {
			links = append(links, SubscriptionLink{Subscription: event.Subscription{ID: span.Subscription}})
		}
	}
	if len(links) == 0 {
		links = []SubscriptionLink{{}}
	}
	all := make([]subscription, len(links))
	for i, link := range links {
		var given event.Time
		if i == 0 {
			given = o.coveredUntil()
		}
		owns := func(id string) bool { return id == link.ID || id == "" && i == 0 }
		s := subscription{SubscriptionLink: link, Cover: o.Timeline.Cover(owns, given), order: o, owns: owns}
		s.paidEnd = s.withGrace(max(s.paidUntil(), given))
		if s.Latest.Paused {
			s.accessEnd = max(s.paidEnd, s.trialEnd())
		} else {
			s.accessEnd = max(s.paidEnd, s.withGrace(s.trialEnd()))
		}
		all[i] = s
	}
	return all
}

// decidingAt returns those of an order's subscriptions that decide what it gives at a time, the one that ends last first.
// A second subscription's trial changes nothing while another is paid for, since anybody can start one through a link.
func decidingAt(subscriptions []subscription, t event.Time) []subscription {
	all := slices.Clone(subscriptions)
	slices.SortStableFunc(all, func(a, b subscription) int { return cmp.Compare(b.accessEnd, a.accessEnd) })
	paying := slices.DeleteFunc(slices.Clone(all), func(s subscription) bool { return s.paidEnd <= t })
	running := slices.DeleteFunc(slices.Clone(all), func(s subscription) bool { return s.accessEnd <= t })
	switch {
	case len(paying) > 0:
		return paying
	case len(running) > 0:
		return running
	}
	return all[:1]
}

// accessEnd is when the last of an order's subscriptions stops giving access.
func (o *Order) accessEnd() event.Time {
	var end event.Time
	for _, s := range o.subscriptions() {
		end = max(end, s.accessEnd)
	}
	return end
}

// paidUntil is the end of the time that is paid for. Unused time that was given back cuts it short only once the subscription stops.
func (s subscription) paidUntil() event.Time {
	if s.Cancelled || s.Latest.Paused {
		return s.PaidUntil()
	}
	return s.Running().PaidUntil()
}

// withGrace adds the grace of what is held just before an end, unless the subscription is cancelled.
func (s subscription) withGrace(end event.Time) event.Time {
	if end == 0 || s.Cancelled {
		return end
	}
	return end.Add(s.order.holdingOf(s.unitsAt(end-1), end-1).Recurrence.grace())
}

// trialEnd is when the latest trial ends, or zero if there was none. What the subscription says outranks the trial's invoice.
func (s subscription) trialEnd() event.Time {
	end := s.TrialEnd
	statedAt := s.TrialAt
	if billed, found := s.LastTrial(); found && billed.From >= end {
		end = billed.Until
		statedAt = billed.From
	}
	if end == 0 || statedAt == 0 {
		return end
	}
	// A price of nothing is billed like a trial, and its subscription is active. That must not end it.
	wasOnTrial := s.TrialEnd != 0 || s.Cancelled || s.Latest.Paused
	if wasOnTrial && s.Latest.At >= statedAt {
		end = event.Earliest(end, s.Latest.TrialOver)
	}
	return event.Earliest(end, s.NextPeriod(statedAt))
}

// unitsAt returns what the subscription gives at a time, going by whichever is latest: the provider's statement, a line, or a recorded plan.
func (s subscription) unitsAt(t event.Time) []coverage.Units {
	o := s.order
	terms := o.termsAt(t)
	own := []coverage.Units{{Product: o.ownProduct(terms), Quantity: 1}}
	billedAt := s.LastBilled(t)
	stated := s.statedUnits(terms)
	// Where money is owed or has gone back, only what is paid for counts.
	trusted := !s.Cancelled && !o.isOverdue(s.SubscriptionLink) && !s.ReturnedAt(t)
	if stated != nil && trusted && s.Latest.At >= max(billedAt, terms.From) {
		return stated
	}
	if held := s.Held(t); len(held) > 0 && billedAt >= terms.From {
		return held
	}
	return own
}

// statedUnits returns the items of the latest statement, or nil unless the order knows what each of them is.
func (s subscription) statedUnits(terms Terms) []coverage.Units {
	o := s.order
	lines := s.Latest.Items
	if len(lines) == 0 {
		return nil
	}
	own := []coverage.Units{{Product: o.ownProduct(terms), Quantity: 1}}
	if o.statesOwn(terms, lines) && !o.isSoldOn(terms) {
		return own
	}
	var spans []coverage.Span
	var others []event.Line
	for i, line := range lines {
		if offer, known := o.Catalog.Offers[line.Price]; known && line.Quantity <= MaxQuantity {
			spans = append(spans, coverage.Span{Product: offer.Product, Quantity: line.Quantity, Position: i + 1})
		} else if line.Quantity > 0 {
			others = append(others, line)
		}
	}
	known := coverage.Net(spans)
	switch {
	case len(others) == 0 && len(known) == 0:
		// Every item has a quantity of nothing.
		return []coverage.Units{{Product: own[0].Product}}
	case len(others) == 0:
		return known
	case len(known) > 0 && o.statesOwn(terms, others):
		return append(own, known...)
	case o.hasOwn(terms) && (o.statesOwn(terms, lines) || listsAt(lines, terms)):
		return own
	}
	return nil
}

// statesOwn reports whether a statement's items are those of some of the order's own terms, as far as its periods have shown them.
func (o *Order) statesOwn(terms Terms, lines []event.Line) bool {
	return o.hasOwn(terms) && (o.isOwnPrice(terms, lines) || o.ownPrice(terms) == nil && listsAt(lines, terms))
}

// price sets what a holding costs for each period: what it was last billed at, or else its list price.
func (s subscription) price(h *Holding, t event.Time) {
	period, billed := s.LastPeriod(t)
	list, currency := sumList(s.Latest.Items)
	unchanged := slices.Equal(itemsIn(billed), itemsIn(h.units))
	switch {
	case !unchanged && list.Known() && slices.Equal(itemsIn(s.statedUnits(h.Terms)), itemsIn(h.units)):
		h.Amount = list
		h.Currency = currency
	case period.Billed.Known():
		h.Amount = period.Billed
		h.Currency = period.Currency
	case !h.Amount.Known():
		trial, _ := s.LastTrial()
		h.Amount = cmp.Or(trial.Billed, s.order.Amount)
		h.Currency = cmp.Or(trial.Currency, s.order.Currency)
	}
}

// isOnTrial reports whether a subscription order gives access at a time by a trial, or has had nothing else.
func (o *Order) isOnTrial(now event.Time) bool {
	return o.isOnlyOnTrial() || now < decidingAt(o.subscriptions(), now)[0].trialEnd()
}

// isOnlyOnTrial reports whether no payment or person has given a fulfilled subscription order any time.
func (o *Order) isOnlyOnTrial() bool {
	paid := slices.ContainsFunc(o.Timeline.Spans, func(s coverage.Span) bool { return s.Kind == coverage.Period || s.Kind == coverage.Proration })
	return o.Recurrence != nil && o.Status == Fulfilled && o.coveredUntil() == 0 && !paid
}

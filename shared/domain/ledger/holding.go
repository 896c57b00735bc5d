package ledger

import (
	"cmp"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/coverage"
	"github.com/paidonce/paidonce/shared/domain/event"
)

// Holding is what an order gives at one time: its items, and their grants merged into one set of terms.
type Holding struct {
	Terms
	// Items leave out the order's own terms, unless those are a product's.
	Items []Item
	// units are the recurring items, own terms included.
	units []coverage.Units
}

// Product is the first item's, or "" if there are no items.
func (h Holding) Product() string {
	if len(h.Items) == 0 {
		return ""
	}
	return h.Items[0].Product
}

// HoldingAt returns what an order gives at a time, or would give if it were active.
func (o *Order) HoldingAt(t event.Time) Holding {
	if o.Recurrence == nil {
		return Holding{Terms: o.Terms, Items: o.OneTimeItems}
	}
	return o.withItems(o.recurringAt(t), o.OneTimeItems)
}

// ActiveGrants returns the grants that stand at a time, with their keys. One-time items outlast the subscription that they came with.
func (o *Order) ActiveGrants(now event.Time) []Grant {
	switch {
	case o.Active(now):
		return o.GrantsWithKeys(o.HoldingAt(now).Terms)
	case o.Status == Fulfilled:
		return o.GrantsWithKeys(o.lastingTerms())
	}
	return nil
}

// lastingTerms are what an order gives for as long as it is fulfilled, whatever the time.
func (o *Order) lastingTerms() Terms {
	if o.Recurrence == nil {
		return o.Terms
	}
	return o.withItems(Holding{}, o.OneTimeItems).Terms
}

// withItems returns a holding with one-time items added.
func (o *Order) withItems(h Holding, items []Item) Holding {
	for _, item := range items {
		h.Grants = mergeGrants(h.Grants, o.Catalog.Products[item.Product].Grants, item.Quantity)
	}
	h.Items = addItems(h.Items, undated(items), 1)
	return h
}

// termsOf returns the terms of one of some units at a time.
func (o *Order) termsOf(units coverage.Units, t event.Time) Terms {
	if units.Product == "" {
		return o.termsAt(max(t, units.Plan))
	}
	terms := o.Catalog.Products[units.Product]
	if _, copied := o.Catalog.Products[units.Product]; !copied {
		// It is the product that made the order, and nothing was accepted for it yet.
		terms = o.Terms
	}
	terms.Recurrence = cmp.Or(terms.Recurrence, o.Recurrence)
	return terms
}

// holdingOf merges the terms of some recurring units. The price and the interval are the first one's, and the grace is the longest.
func (o *Order) holdingOf(all []coverage.Units, t event.Time) Holding {
	h := Holding{Terms: o.termsOf(all[0], t), units: slices.Clone(all)}
	recurrence := *h.Recurrence
	h.Recurrence = &recurrence
	h.Grants = nil
	for i, units := range all {
		terms := o.termsOf(units, t)
		switch {
		case units.Quantity == 0:
			continue
		case units.Product == "":
			// Own terms are given once, however many periods overlap.
			h.units[i].Quantity = 1
		default:
			h.Items = append(h.Items, Item{Product: units.Product, Quantity: units.Quantity})
		}
		h.Grants = mergeGrants(h.Grants, terms.Grants, h.units[i].Quantity)
		recurrence.GraceDays = max(recurrence.GraceDays, terms.Recurrence.GraceDays)
	}
	return h
}

// recurringAt returns what an order's subscriptions give at a time. If none gives access then, it is what the last to end gave.
func (o *Order) recurringAt(t event.Time) Holding { return o.recurringOf(o.subscriptions(), t) }

// recurringOf is recurringAt for a caller that asks about many times, and works the subscriptions out once.
func (o *Order) recurringOf(all []subscription, t event.Time) Holding {
	subscriptions := decidingAt(all, t)
	last := subscriptions[0]
	units := last.unitsAt(t)
	for _, other := range subscriptions[1:] {
		units = mostOf(units, other.unitsAt(t))
	}
	h := o.holdingOf(units, t)
	if len(h.Items) > 0 {
		last.price(&h, t)
	}
	return h
}

// mostOf returns the larger quantity of each product in two lists. Two subscriptions for one order are the same thing twice.
func mostOf(all, more []coverage.Units) []coverage.Units {
	all = slices.Clone(all)
	for _, units := range more {
		if i := slices.IndexFunc(all, func(u coverage.Units) bool { return u.Product == units.Product }); i >= 0 {
			all[i].Quantity = max(all[i].Quantity, units.Quantity)
		} else {
			all = append(all, units)
		}
	}
	return all
}

// itemsIn lists some units by name, so that equal holdings give equal lists.
func itemsIn(all []coverage.Units) []Item {
	var items []Item
	for _, units := range all {
		items = append(items, Item{Product: units.Product, Quantity: units.Quantity})
	}
	slices.SortFunc(items, func(a, b Item) int { return cmp.Compare(a.Product, b.Product) })
	return items
}

// step is what a subscription order gives from a time until the next step.
type step struct {
	from event.Time
	Holding
}

// schedule returns what a subscription order gives now, and from each later time before an end at which that changes.
func (o *Order) schedule(now, end event.Time) []step {
	var times []event.Time
	for _, plan := range o.Plans {
		times = append(times, plan.From)
	}
	subscriptions := o.subscriptions()
	for _, s := range subscriptions {
		times = append(append(times, s.Changes()...), s.paidEnd, s.accessEnd)
	}
	times = slices.DeleteFunc(times, func(t event.Time) bool { return t <= now || t >= end })
	slices.Sort(times)

	steps := []step{{from: now, Holding: o.recurringOf(subscriptions, now)}}
	for _, t := range slices.Compact(times) {
		next := o.recurringOf(subscriptions, t)
		if last := steps[len(steps)-1]; !slices.Equal(next.Grants, last.Grants) || !slices.Equal(itemsIn(next.units), itemsIn(last.units)) {
			steps = append(steps, step{from: t, Holding: next})
		}
	}
	return steps
}

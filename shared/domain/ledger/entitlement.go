package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// AccessPeriod is a time for which one subscription order gives some entitlements.
type AccessPeriod struct {
	// Order is the digest of the order's id, which is shorter than an id can be.
	Order string `json:"order"`
	// From is zero for what the order gives now, and otherwise the start of a later plan.
	From event.Time `json:"from"`
	// Until is when the access or the plan ends.
	Until event.Time `json:"until"`
	// Names are positions in the customer's Names.
	Names []int `json:"names"`
	// Quantities has the quantity of each name for which that is not 1, by its position.
	Quantities map[int]int64 `json:"quantities,omitempty"`
}

// accessSpan is one entitlement of an AccessPeriod, with its name spelled out.
type accessSpan struct {
	name     string
	order    string
	from     event.Time
	until    event.Time
	quantity int64
}

func (c *Customer) spans() []accessSpan {
	var spans []accessSpan
	for _, p := range c.Periods {
		for _, n := range p.Names {
			spans = append(spans, accessSpan{name: c.Names[n], order: p.Order, from: p.From, until: p.Until, quantity: max(p.Quantities[n], 1)})
		}
	}
	return spans
}

// setSpans stores each name once, and neighboring spans that differ only in their name as one AccessPeriod.
func (c *Customer) setSpans(spans []accessSpan) {
	c.Names = nil
	c.Periods = nil
	positions := map[string]int{}
	var previous accessSpan
	for _, s := range spans {
		if _, known := positions[s.name]; !known {
			positions[s.name] = len(c.Names)
			c.Names = append(c.Names, s.name)
		}
		if s.order != previous.order || s.from != previous.from {
			c.Periods = append(c.Periods, AccessPeriod{Order: s.order, From: s.from, Until: s.until})
		}
		last := &c.Periods[len(c.Periods)-1]
		last.Names = append(last.Names, positions[s.name])
		last.setQuantity(positions[s.name], s.quantity)
		previous = s
	}
}

func (p *AccessPeriod) setQuantity(position int, quantity int64) {
	if quantity <= 1 {
		return
	}
	if p.Quantities == nil {
		p.Quantities = map[int]int64{}
	}
	p.Quantities[position] = quantity
}

// entitlements are what one order gives its customer.
type entitlements struct {
	// owned have no end, and spans come from its subscriptions.
	owned map[string]int64
	spans []accessSpan
}

// digest changes whenever the spans do.
func (e entitlements) digest() string {
	if len(e.spans) == 0 {
		return ""
	}
	return event.Digest(fmt.Sprint(e.spans))
}

func (o *Order) entitlementsOwed(now event.Time) entitlements {
	if o.Status != Fulfilled {
		return entitlements{}
	}
	owed := entitlements{owned: o.lastingTerms().entitlements()}
	if o.Recurrence != nil && now < o.AccessUntil {
		owed.spans = accessSpansOf(o, o.schedule(now, o.AccessUntil), o.AccessUntil)
	}
	return owed
}

// accessSpansOf lists the entitlements that a schedule gives until an end.
func accessSpansOf(o *Order, steps []step, end event.Time) []accessSpan {
	var spans []accessSpan
	order := event.Digest(o.ID)
	for i, s := range steps {
		given := accessSpan{order: order, until: end}
		if i > 0 {
			given.from = s.from
		}
		if i+1 < len(steps) {
			given.until = steps[i+1].from
		}
		quantities := s.entitlements()
		for _, name := range slices.Sorted(maps.Keys(quantities)) {
			given.name = name
			given.quantity = quantities[name]
			spans = append(spans, given)
		}
	}
	return spans
}

// replace swaps what an order has given a customer for what it gives now, and drops all that is past.
func (c *Customer) replace(o *Order, now event.Time, next entitlements) {
	owned := map[string]int64{}
	maps.Copy(owned, c.Owned)
	for name, quantity := range o.Owned {
		owned[name] -= quantity
	}
	for name, quantity := range next.owned {
		owned[name] += quantity
	}
	maps.DeleteFunc(owned, func(_ string, quantity int64) bool { return quantity <= 0 })
	c.Owned = owned

	if o.Recurrence != nil {
		order := event.Digest(o.ID)
		others := slices.DeleteFunc(c.spans(), func(s accessSpan) bool { return s.order == order || s.until <= now })
		c.setSpans(append(others, next.spans...))
	}
}

// syncEntitlements replaces what one order contributes to a customer's access.
func syncEntitlements(tx *store.Tx, c *Customer, o *Order, owed entitlements) {
	before := store.SizeOf(c)
	c.replace(o, tx.Now, owed)
	o.Owned = owed.owned
	o.Scheduled = owed.digest()
	if overflows(before, store.SizeOf(c)) {
		tx.AbortOn(tooLarge(o.ID, "the customer of order %s holds as many entitlements as one customer can", o.ID))
	}
}

// customerHasRoomFor reports whether an order's customer could take its entitlements, with those of some lines.
func customerHasRoomFor(tx *store.Tx, o *Order, lines []soldLine) bool {
	if o.Customer == "" {
		return true
	}
	held := o.HoldingAt(tx.Now)
	for _, line := range lines {
		held.Grants = append(slices.Clip(held.Grants), line.terms.Grants...)
	}
	next := entitlements{owned: held.entitlements()}
	if o.Recurrence != nil {
		next = entitlements{owned: o.Owned, spans: accessSpansOf(o, []step{{Holding: held}}, store.Never)}
	}
	grown := *store.Peek[Customer](tx, o.CustomerKey())
	before := store.SizeOf(grown)
	grown.replace(o, tx.Now, next)
	return !overflows(before, store.SizeOf(grown))
}

func overflows(before, after int) bool { return after > maxCustomerSize && after > before }

// Access maps each entitlement that a customer has at a time to when it ends, or to zero if it does not.
func (c *Customer) Access(now event.Time) map[string]event.Time {
	access := map[string]event.Time{}
	spans := c.spans()
	slices.SortFunc(spans, func(a, b accessSpan) int { return cmp.Compare(a.from, b.from) })
	for _, s := range spans {
		if reach := max(now, access[s.name]); s.from <= reach && reach < s.until {
			access[s.name] = s.until
		}
	}
	for name := range c.Owned {
		access[name] = 0
	}
	return access
}

// Quantities maps each entitlement that a customer has at a time to its quantity, summed over their orders.
func (c *Customer) Quantities(now event.Time) map[string]int64 {
	quantities := map[string]int64{}
	maps.Copy(quantities, c.Owned)
	for _, s := range c.spans() {
		if s.from <= now && now < s.until {
			quantities[s.name] += s.quantity
		}
	}
	return quantities
}

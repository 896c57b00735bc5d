package ledger

import (
	"maps"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/coverage"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file decides what an order's destinations hear of a change, and sets the timer for changes that only time makes.

// Announced is what an order's destinations last heard of its subscription.
type Announced struct {
	// Items are its recurring items, by name.
	Items []Item `json:"items,omitempty"`
	// Trouble is SubscriptionOverdue or SubscriptionCancelled while that holds.
	Trouble MessageType `json:"trouble"`
	// Expired is set once they have heard that access ran out.
	Expired bool `json:"expired"`
}

// publishChange writes a change into the order's history and tells its destinations, if it is worth telling.
func publishChange(tx *store.Tx, o *Order, before given, c change) {
	c.credits = o.Credits - before.credits
	var messages []MessageType
	if o.Status != before.status {
		recordChange(tx, o, string(o.Status), before, c)
		c.message = o.statusMessage()
		o.FulfillmentSent = o.FulfillmentSent || c.message == OrderFulfilled
		notifyDestinations(tx, o, c)
		c.credits = 0
	} else if c.message != "" {
		messages = append(messages, c.message)
	}
	if o.Status != Fulfilled {
		return
	}

	if o.Recurrence != nil {
		messages = append(messages, o.subscriptionNews(tx.Now, before, c)...)
	}
	if len(messages) == 0 && o.Status == before.status && before.claimed {
		messages = o.otherNews(tx.Now, before, c)
	}
	for _, message := range messages {
		c.message = message
		recordChange(tx, o, string(message), before, c)
		notifyDestinations(tx, o, c)
		c.credits = 0
	}
	o.Announced.Expired = o.Announced.Expired && o.AccessUntil <= tx.Now
}

// subscriptionNews compares a fulfilled subscription with what was announced, and returns the messages that make up the difference.
func (o *Order) subscriptionNews(now event.Time, before given, c change) []MessageType {
	var messages []MessageType
	if c.message.grantsAccess() {
		// A destination that acts on it must hear again if that access is over already.
		o.Announced.Expired = false
	}
	items := itemsIn(o.recurringAt(now).units)
	switch {
	case o.Status != before.status || !before.claimed || c.message == SubscriptionChanged:
		// That message has the items.
		o.Announced.Items = items
	case o.Announced.Expired && o.AccessUntil <= now:
		// A change of plan is no news until there is access again.
	case !slices.Equal(items, o.Announced.Items) || c.tellsOfPastItems(now, items):
		messages = append(messages, SubscriptionChanged)
		o.Announced.Items = items
	}

	trouble := o.trouble()
	if trouble != "" && trouble != o.Announced.Trouble {
		messages = append(messages, trouble)
	}
	o.Announced.Trouble = trouble

	// Only the timer says this, so that a renewal which is already in the queue can come first.
	if c.timer && o.expiryDue() != 0 && o.expiryDue() <= now {
		messages = append(messages, SubscriptionExpired)
		o.Announced.Expired = true
	}
	return messages
}

// tellsOfPastItems reports whether a change's message is about a period whose items have been changed since. It must not be the last word.
func (c change) tellsOfPastItems(now event.Time, items []Item) bool {
	p := c.payment
	if p == nil || c.message != SubscriptionRenewed && c.message != PeriodRestored || !hasSpan(p.Spans, coverage.Period) {
		return false
	}
	return p.periodStart() <= now && !slices.Equal(itemsIn(coverage.Net(p.boughtSpans())), items)
}

// StatesStatus reports whether a message says that all of an order's grants stand, or that none do.
func (m MessageType) StatesStatus() bool {
	return m == OrderFulfilled || m == OrderRestored || m == OrderRevoked
}

func (m MessageType) grantsAccess() bool {
	return slices.Contains([]MessageType{OrderFulfilled, OrderRestored, SubscriptionRenewed, SubscriptionChanged, PeriodRestored}, m)
}

// trouble is the message for an order whose subscriptions are all cancelled or all overdue, and otherwise empty.
func (o *Order) trouble() MessageType {
	switch {
	case o.isCancelledAtProvider():
		return SubscriptionCancelled
	case o.allOverdue():
		return SubscriptionOverdue
	}
	return ""
}

// otherNews returns the message, if any, for a change that has no name of its own.
func (o *Order) otherNews(now event.Time, before given, c change) []MessageType {
	resumed := o.Announced.Expired && now < o.AccessUntil
	switch {
	case c.itemsChanged:
		return []MessageType{OrderUpdated}
	case o.Recurrence == nil:
		return nil
	case c.timer && c.credits > 0:
		return []MessageType{SubscriptionRenewed}
	case c.credits != 0 || resumed || !o.AccessUntil.Within(day, before.accessUntil):
		return []MessageType{SubscriptionUpdated}
	}
	return nil
}

// statusMessage is what destinations hear of an order's new status. They hear of no revocation before a fulfillment.
func (o *Order) statusMessage() MessageType {
	switch {
	case !o.FulfillmentSent && o.Status == Fulfilled:
		return OrderFulfilled
	case !o.FulfillmentSent:
		return ""
	case o.Status == Fulfilled:
		return OrderRestored
	}
	return OrderRevoked
}

func notifyDestinations(tx *store.Tx, o *Order, c change) {
	if c.message == "" {
		return
	}
	for _, destination := range o.destinationsAt(tx.Now) {
		if !o.isNewTo(destination) || c.message == OrderRevoked {
			enqueueDelivery(tx, o, destination, c)
			continue
		}
		// For a destination that a later item brought, the order is fulfilled only now. That message has all that the others would grant.
		first := c
		first.message = OrderFulfilled
		enqueueDelivery(tx, o, destination, first)
		if c.message == SubscriptionCancelled || c.message == SubscriptionOverdue {
			enqueueDelivery(tx, o, destination, change{message: c.message})
		}
		if o.Announced.Expired && o.AccessUntil <= tx.Now {
			enqueueDelivery(tx, o, destination, change{message: SubscriptionExpired})
		}
	}
}

// isNewTo reports whether a destination has never heard of an order. One that the merchant named in a plan, or moved the order in with, is taken to know it.
func (o *Order) isNewTo(destination string) bool {
	named := o.Plans
	if o.wasMovedIn() {
		named = append([]Terms{o.Terms}, named...)
	}
	return o.DeliverySeq[destination] == 0 && !slices.ContainsFunc(named, func(t Terms) bool { return slices.Contains(t.Destinations(), destination) })
}

// destinationsAt returns every destination of what the order gives at a time, and every one that has heard of the order before.
func (o *Order) destinationsAt(now event.Time) []string {
	destinations := slices.AppendSeq(o.HoldingAt(now).Destinations(), maps.Keys(o.DeliverySeq))
	slices.Sort(destinations)
	return slices.Compact(destinations)
}

// expiryDue is when destinations must hear that access has run out, or zero if they have, or if there is nobody to tell.
func (o *Order) expiryDue() event.Time {
	if o.Announced.Expired || len(o.destinationsAt(o.AccessUntil-1)) == 0 {
		return 0
	}
	return o.AccessUntil
}

// setTimer has a subscription order looked at again when its next credits are due, its items change or its access ends.
func (o *Order) setTimer(now event.Time) {
	o.Timer.finish()
	if o.Status != Fulfilled || o.Recurrence == nil {
		return
	}
	o.Timer.Due = event.Earliest(o.Timeline.NextRelease(now), o.expiryDue())
	if steps := o.schedule(now, o.AccessUntil); len(steps) > 1 {
		o.Timer.Due = event.Earliest(o.Timer.Due, steps[1].from)
	}
}

// runTimer brings an order up to date with the clock and the catalog.
func runTimer(tx *store.Tx, o *Order) {
	if isCatchingUp(tx, o) {
		// A renewal may be among what is missing, and destinations must hear things in the order in which they happened.
		o.Timer.Due = tx.Now.Add(tx.FirstRetry)
		return
	}
	o.Timer.finish()
	syncGrants(tx, o, change{timer: true})
}

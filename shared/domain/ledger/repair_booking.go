package ledger

import (
	"slices"

	"github.com/paidonce/paidonce/shared/domain/coverage"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file has an order and its payments agree on what is booked.

// listsAllPayments reports whether no payment can have dropped off the order's list.
// While those that did are being woken, nothing leads to them, so a list that is nearly full does not count.
func (o *Order) listsAllPayments() bool {
	return len(o.Payments) < maxListed-repairsPerCommit && len(o.Unlisted.Payments) == 0 && o.Unlisted.Older == ""
}

// booking is what some payments add to a subscription order. It is kept in an Order, so that book and unbook apply to it.
type booking struct{ Order }

func (o *Order) booking() *booking {
	b := &booking{Order{Timeline: coverage.Timeline{Spans: slices.Clone(o.Timeline.Spans), Horizon: o.Timeline.Horizon}, FlatCredits: o.FlatCredits}}
	for _, manual := range o.ManualPeriods {
		b.FlatCredits -= manual.Permanent
	}
	b.OneTimeItems = o.OneTimeItems
	return b
}

// bookedCopy returns a payment as its order's rules would see it, without changing a payment of format 1.
func bookedCopy(tx *store.Tx, key store.Key, o *Order) *Payment {
	p := *store.Peek[Payment](tx, key)
	p.takeOverSpans(key, o)
	return &p
}

// alignPayments has an order's payments say what the order has booked for them.
// Settling them then gives and announces only what the order lacks, whichever of the two was written.
func alignPayments(tx *store.Tx, o *Order) {
	var torn []store.Key
	var items []Item
	rest := o.booking()
	for _, listed := range o.Payments {
		p := bookedCopy(tx, listed.Key, o)
		hasOtherCart := o.Recurrence == nil && o.PaidBy == listed.Key && p.Items != nil && !slices.Equal(p.Items, o.OneTimeItems)
		if p.Order != o.ID || p.Counts != listed.Counts || hasOtherCart {
			torn = append(torn, listed.Key)
		} else if o.Recurrence != nil {
			unbook(p, &rest.Order)
		}
		if !p.Returned {
			items = addItems(items, p.Items, 1)
		}
	}
	if tx.Loading() {
		return
	}
	if o.Recurrence == nil {
		rest = &booking{}
	} else if len(torn) == 0 && o.listsAllPayments() && (len(rest.Timeline.Spans) > 0 || !areSameItems(items, o.OneTimeItems)) {
		torn = suspectOf(tx, o, rest)
	}
	if len(torn) > 0 {
		alignPayment(tx, o, torn[0], rest.shareOf(torn, o.listsAllPayments()))
		return
	}
	dropDoubleCounts(tx, o)
}

// dropDoubleCounts has an order count each payment and subscription once. It does not only if a worker has gone on from half a transaction.
func dropDoubleCounts(tx *store.Tx, o *Order) {
	counting := o.CountingPayments
	if o.listsAllPayments() {
		counting = len(slices.DeleteFunc(slices.Clone(o.Payments), func(listed OrderPayment) bool { return !listed.Counts }))
	}
	var links []SubscriptionLink
	for _, link := range o.Subscriptions {
		if i := slices.IndexFunc(links, func(l SubscriptionLink) bool { return l.Scope == link.Scope && l.ID == link.ID }); i >= 0 {
			links[i].Subscription = links[i].Merge(link.Subscription)
		} else {
			links = append(links, link)
		}
	}
	if counting != o.CountingPayments || len(links) != len(o.Subscriptions) {
		o.CountingPayments = counting
		o.Subscriptions = links
		syncGrants(tx, o, change{why: "it was counted again after a restore"})
	}
}

func areSameItems(a, b []Item) bool { return len(addItems(a, b, -1))+len(addItems(b, a, -1)) == 0 }

// suspectOf finds the payment that was booked anew on one side only, and leaves in the rest all that the others do not account for.
// It is the one whose period is left over, or else the latest with lines of the kind that is.
func suspectOf(tx *store.Tx, o *Order, rest *booking) []store.Key {
	var suspect store.Key
	kind := event.Proration
	if len(rest.Timeline.Spans) == 0 {
		kind = event.OneTime
	}
	for _, listed := range o.Payments {
		p := store.Peek[Payment](tx, listed.Key)
		if slices.ContainsFunc(rest.Timeline.Spans, func(s coverage.Span) bool { return isSpanOf(s, listed.Key) }) {
			suspect = listed.Key
			break
		}
		if p.Allocated && len(p.Facts.LinesOf(kind)) > 0 {
			suspect = listed.Key
		}
	}
	if suspect == "" {
		return nil
	}
	*rest = *o.booking()
	for _, listed := range o.Payments {
		if listed.Key != suspect {
			unbook(bookedCopy(tx, listed.Key, o), &rest.Order)
		}
	}
	return []store.Key{suspect}
}

// isSpanOf reports whether a span names a payment: by the id in its key, or in format 1 by all of the key.
func isSpanOf(s coverage.Span, payment store.Key) bool {
	return s.Payment == providerIDIn(payment) || s.Payment == string(payment)
}

// shareOf returns the part of a booking that goes to the first of some payments. That is all but the periods of the
// others, unless the booking also has payments that are not listed. It is then only the first one's own period.
func (b *booking) shareOf(payments []store.Key, isComplete bool) *booking {
	if !isComplete {
		own := slices.DeleteFunc(b.Timeline.Spans, func(s coverage.Span) bool { return !isSpanOf(s, payments[0]) })
		return &booking{Order{Timeline: coverage.Timeline{Spans: own}}}
	}
	b.Timeline.Spans = slices.DeleteFunc(b.Timeline.Spans, func(s coverage.Span) bool {
		return slices.ContainsFunc(payments[1:], func(other store.Key) bool { return isSpanOf(s, other) })
	})
	return b
}

// alignPayment gives one payment its share of its order's booking. One that is missing is stored with no more than that, until its events come again.
func alignPayment(tx *store.Tx, o *Order, key store.Key, share *booking) {
	p := store.Get[Payment](tx, key)
	listed := *listPayment(tx, o, key)
	if p.ID == "" && p.SameAs == "" && key == PaymentKey(o.MovedIn.Source.Scope, o.MovedIn.Payment) {
		o.MovedIn.recordPayment(tx)
	}
	isBooked := listed.Counts || len(share.Timeline.Spans) > 0 || o.isMovedInBy(p)
	isElsewhere := p.SameAs != "" || p.Allocated && p.Order != o.ID
	if isElsewhere || p.Order != o.ID && !isBooked {
		left := &Payment{ID: key.Name(), Order: o.ID, Allocated: isBooked}
		left.takeBooking(listed, share)
		detachFromOrder(tx, key, left, "a restore found it elsewhere")
		return
	}
	awaitsEvent := o.isAheadOf(p, listed, share)
	if o.isMovedInBy(p) && !p.Allocated {
		p.Decision = Fulfill
		p.DecidedAt = o.Created
		p.Fixed = o.Recurrence != nil
	}
	p.Order = o.ID
	p.Allocated = p.Allocated || isBooked
	p.takeBooking(listed, share)
	if awaitsEvent {
		p.awaitReplay(tx)
	} else {
		p.unsettle()
	}
	if claim := periodClaimKey(o.ID, key); p.PeriodClaimed {
		restoreClaim(tx, claim)
	} else {
		tx.Free(claim)
	}
}

func (o *Order) isMovedInBy(p *Payment) bool {
	return o.MovedIn.Payment != "" && p.Scope == o.MovedIn.Source.Scope && slices.Contains(p.Facts.IDs, o.MovedIn.Payment)
}

// takeBooking has a payment say that its order has booked a share for it.
func (p *Payment) takeBooking(listed OrderPayment, share *booking) {
	spans := share.Timeline.Spans
	p.Counts = listed.Counts
	p.Returned = len(spans) > 0 && !slices.ContainsFunc(spans, func(s coverage.Span) bool { return s.Kind != coverage.Returned })
	p.PeriodClaimed = hasSpan(spans, coverage.Period, coverage.Trial, coverage.Proration) || p.Returned && p.PeriodClaimed
	if p.Returned && p.Fixed {
		// Nothing would work its spans out again.
		return
	}
	p.Spans = spans
	p.Items = share.OneTimeItems
	p.FlatCredits = share.FlatCredits
}

// isAheadOf reports whether an order has acted on news of a payment that the payment itself lacks.
// It goes by the usual course of things. A wrong answer costs deliveries, and never a grant.
func (o *Order) isAheadOf(p *Payment, listed OrderPayment, share *booking) bool {
	switch {
	case o.isMovedInBy(p) && !p.Allocated, p.Due == store.ASAP:
		// No event is needed for what the order has.
		return false
	case !p.Allocated:
		return true
	case listed.Counts:
		return !p.Counts && p.State != Refunded
	}
	wentBack := hasSpan(share.Timeline.Spans, coverage.Returned) || o.Recurrence == nil && o.Status == Revoked
	cameAgain := slices.ContainsFunc(slices.Concat(p.Facts.Refunds, p.Facts.Disputes), func(r event.Reversal) bool { return r.Outcome == event.Kept })
	return p.Counts && wentBack && !cameAgain
}

// unsettle voids what the rules last made of a payment. A later stage settles it, or a worker if the repair stops here.
func (p *Payment) unsettle() {
	p.State = ""
	p.markDue()
}

// awaitReplay is unsettle for a payment that lacks an event. Settling it now would undo what its order has, so that is left for after the waiting time.
func (p *Payment) awaitReplay(tx *store.Tx) {
	p.State = ""
	if p.ID != "" {
		p.Due = tx.Now.Add(tx.Wait)
	}
}

// unbookIfUnknownToOrder deals with a payment that its order has not heard of.
func unbookIfUnknownToOrder(tx *store.Tx, key store.Key) {
	p := store.Get[Payment](tx, key)
	if p.Order == "" && !p.Allocated {
		return
	}
	o := getOrder(tx, p.Order)
	switch {
	case tx.Loading():
	case o.ID == "":
		forgetOrder(tx, key, p)
	case !o.hasHeardOf(key, p):
		listPayment(tx, o, key)
		p.takeBooking(OrderPayment{}, &booking{})
		p.unsettle()
		tx.Free(periodClaimKey(o.ID, key))
	}
}

// hasHeardOf reports whether an order has a payment. Of one that may have dropped off its list, only the timeline can say otherwise.
func (o *Order) hasHeardOf(key store.Key, p *Payment) bool {
	if o.noteOf(key) != nil {
		return true
	}
	paidForPeriod := slices.ContainsFunc(p.bookedSpans(), func(s coverage.Span) bool { return s.Payment != "" && s.Until > o.Timeline.Horizon })
	isOnTimeline := slices.ContainsFunc(o.Timeline.Spans, func(s coverage.Span) bool { return isSpanOf(s, key) })
	return !o.listsAllPayments() && (!paidForPeriod || isOnTimeline)
}

// forgetOrder has a payment wait again, because its order is missing. It dropped its buyer's details when it was
// accepted, so its applied events are forgotten too, and catching up brings them again.
func forgetOrder(tx *store.Tx, key store.Key, p *Payment) {
	if len(p.Events) == 0 {
		// Only the order that was moved in with it had named it.
		tx.Free(key)
		return
	}
	for i, listed := range p.Events {
		eventKey := KindEvent.Key(listed.Event)
		if store.Get[Event](tx, eventKey).Due == 0 {
			tx.Free(eventKey)
			p.Events[i].Status = ""
		}
	}
	p.takeBooking(OrderPayment{}, &booking{})
	p.Order = ""
	p.Allocated = false
	p.Fixed = false
	p.Extra = false
	if p.Decision == Fulfill {
		// The decision went with the order, so the question is asked again.
		p.Decision = ""
		p.ByHand = false
		p.Reviews = slices.DeleteFunc(p.Reviews, func(link ReviewLink) bool { return link.Decided })
	}
	p.State = Waiting
	p.Due = tx.Now.Add(tx.Wait)
}

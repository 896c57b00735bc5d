package ledger

import (
	"slices"

	"github.com/paidonce/paidonce/shared/domain/coverage"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// followStatements copies into an order the products that its running subscriptions now bill, and waits for any that the catalog lacks.
func followStatements(tx *store.Tx, o *Order) {
	var unknown []soldLine
	for _, link := range o.runningSubscriptions() {
		noteFreePrices(tx, o, link)
		unknown = append(unknown, followStatement(tx, o, link)...)
	}
	// A payment that has the price has a review of its own.
	unknown = slices.DeleteFunc(unknown, func(line soldLine) bool { return slices.Contains(o.UnknownPrices, line.Price) })
	var causes []cause
	if len(unknown) > 0 && o.Product != "" {
		c := unknownPriceCause(unknown, "The subscription now bills it. The buyer keeps what they have paid for.")
		c.order = o.ID
		causes = append(causes, c)
	}
	syncReviews(tx, KindOrder.Key(o.ID), &o.Timer, causes...)
}

// followStatement returns the items of a subscription's latest statement that the order cannot follow.
func followStatement(tx *store.Tx, o *Order, link SubscriptionLink) []soldLine {
	lines := event.Payment{Lines: link.Latest.Items}.LinesOf(event.Period)
	terms := o.termsAt(tx.Now)
	if o.statesOwn(terms, lines) {
		return nil
	}
	sold := catalogView{tx: tx, scope: link.Scope, order: o, heard: tx.Now}.find(lines)
	tooLarge := whyTooLarge(o, sold)
	for i, line := range sold {
		switch {
		case line.unknown != "":
		case line.underLeast:
			sold[i].unknown = underLeastCause(line).evidence
		default:
			sold[i].unknown = tooLarge
		}
	}
	known, unknown := splitKnown(sold)
	if len(unknown) == 0 || o.statesOwn(terms, linesOf(unknown)) {
		o.Catalog = o.Catalog.with(known)
		return nil
	}
	waitForPrices(tx, link.Scope, KindOrder.Key(o.ID), unknown)
	if o.hasOwn(terms) && o.ownPrice(terms) == nil {
		// These may be the ids of the order's own terms, which its first invoice will show.
		return nil
	}
	return unknown
}

// noteFreePrices records the prices that a subscription lists at nothing. A period that was taken for a trial is then read again.
func noteFreePrices(tx *store.Tx, o *Order, link SubscriptionLink) {
	for _, line := range link.Latest.Items {
		free := line.List.Known() && !line.List.Positive() && link.TrialEnd == 0
		if !free || slices.Contains(o.FreePrices, line.Price) {
			continue
		}
		o.FreePrices = keepLast(append(o.FreePrices, line.Price))
		if hasSpan(o.Timeline.Spans, coverage.Trial) {
			wakePaymentsOf(tx, o)
		}
	}
}

// noteUnknownPrices records that a payment's review asks about some prices.
func (o *Order) noteUnknownPrices(lines []soldLine) {
	for _, line := range lines {
		if line.Recurring() {
			o.UnknownPrices = keepLast(appendNew(o.UnknownPrices, line.Price))
		}
	}
}

// CancelsAt is when the last of an order's running subscriptions will end, if every one has an end scheduled. Otherwise it is zero.
func (o *Order) CancelsAt() event.Time {
	var last event.Time
	for _, link := range o.runningSubscriptions() {
		if link.Latest.CancelsAt == 0 {
			return 0
		}
		last = max(last, link.Latest.CancelsAt)
	}
	return last
}

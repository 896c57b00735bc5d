package ledger

import (
	"fmt"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/coverage"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/money"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// purchase is what a payment buys for its order, and what is wrong with that.
type purchase struct {
	// spans are the subscription time that it pays for or gives back.
	spans []coverage.Span
	// items are its one-time products, and price is what those sold for.
	items []Item
	price money.Amount
	// sold are the lines that the catalog decided, and unknown those that it should have and cannot.
	sold, unknown []soldLine
	// unasked are unknown lines that need no review.
	unasked []soldLine
	// keepsSpans is set if the payment keeps what it has bought so far, whatever the fields above say.
	keepsSpans bool

	// terms are the order's own terms that the payment was compared with, if it was. Its difference from their price is in compared.
	terms    Terms
	compared int
	// objection keeps the payment from being accepted. Its reason is empty if there is none.
	objection cause
}

// purchaseOf works out what a confirmed payment buys for an order.
func purchaseOf(tx *store.Tx, p *Payment, o *Order) purchase {
	var b purchase
	catalog := catalogFor(tx, p, o)
	switch {
	case p.Fixed:
		return purchase{keepsSpans: true, terms: o.Terms}
	case o.Recurrence == nil:
		b.buyOnce(catalog, p)
	default:
		b.buyTime(catalog, p)
	}
	if b.objection.reason == "" || p.Decision == Fulfill {
		b.checkLines(o)
	}
	// Acceptance is never taken back, but dearer terms that were recorded late give no more for the same money.
	b.keepsSpans = p.Allocated && len(p.Spans) > 0 && b.isRefused(p)
	return b
}

// isRefused reports whether the purchase has an objection that no operator has overruled. Nobody can overrule a limit.
func (b *purchase) isRefused(p *Payment) bool {
	return b.objection.reason == OrderTooLarge || b.objection.reason != "" && p.Decision != Fulfill
}

// buyOnce prices a payment for a one-time order. A registered order is always on its own terms.
func (b *purchase) buyOnce(catalog catalogView, p *Payment) {
	o := catalog.order
	if o.Product != "" && p.Facts.Itemized() {
		lines := p.Facts.LinesOf(event.OneTime)
		known, unknown := splitKnown(catalog.find(lines))
		if len(known) > 0 || o.SoldByPrice {
			b.addItems(p, lines, known)
			b.unknown = slices.Concat(unknown, linesCutOff(p))
			b.requireSomething()
			b.requireCapture(p)
			return
		}
		b.unasked = unknown
	}
	b.compareWith(p, o, o.Terms)
	if b.compared == 0 {
		b.unasked = nil
	}
}

// linesCutOff stands for the lines that a provider left out of its list, if it left any out.
func linesCutOff(p *Payment) []soldLine {
	if !p.Facts.MoreLines {
		return nil
	}
	return []soldLine{{unknown: "The provider cut the list of lines short, so the rest and any prorations were not granted. Connect the endpoint with paidonce connect, and reprocess."}}
}

// addItems adds the known ones among a payment's one-time lines.
func (b *purchase) addItems(p *Payment, lines []event.Line, known []soldLine) {
	b.items = itemsOf(known)
	b.price = priceOf(p.Facts, lines)
	b.sold = append(b.sold, known...)
}

// requireSomething objects to a payment of which the catalog knows nothing.
func (b *purchase) requireSomething() {
	if len(b.sold) == 0 {
		b.objection = unknownPriceCause(b.unknown, "Nothing was granted for it.")
	}
}

// requireCapture objects to a checkout of which only a part was captured. A price id vouches for what was asked, and not for what moved.
func (b *purchase) requireCapture(p *Payment) {
	if p.Facts.CapturedInPart() {
		b.objection = cause{reason: AmountMismatch, evidence: "Only that much of it was captured."}
	}
}

// compareWith holds a payment to the price of an order's own terms.
func (b *purchase) compareWith(p *Payment, o *Order, terms Terms) {
	b.terms = terms
	b.compared = comparePrice(p.Facts, terms)
	if b.compared < 0 {
		b.objection = mismatchCause(p, o, terms)
	}
}

// checkLines objects to lines that the catalog knows, and that still cannot simply be granted.
func (b *purchase) checkLines(o *Order) {
	if why := whyTooLarge(o, b.sold); why != "" {
		b.objection = cause{reason: OrderTooLarge, evidence: why}
		return
	}
	for _, line := range b.sold {
		switch {
		case line.underLeast:
			b.objection = underLeastCause(line)
		case line.Waived && line.Quantity > 1 && len(line.terms.Grants) > 0 && (line.Kind == event.OneTime || line.Kind == event.Period):
			b.objection = cause{
				reason:   AmountMismatch,
				evidence: fmt.Sprintf("A discount made all %d units of product %s free.", line.Quantity, line.offer.Product),
				next:     "Fulfill if the discount was meant for that many units, which grants them all. Otherwise dismiss.",
			}
		}
	}
}

// awaited returns the lines that a change to the catalog could mend.
func (b *purchase) awaited() []soldLine {
	tooLarge := b.objection.reason == OrderTooLarge
	mendable := slices.DeleteFunc(slices.Clone(b.sold), func(line soldLine) bool { return !line.underLeast && !tooLarge })
	return slices.Concat(b.unknown, b.unasked, mendable)
}

// lacksLines reports whether the purchase is in doubt only because its invoice's lines have not come yet.
func (b *purchase) lacksLines(p *Payment) bool {
	facts := p.Facts
	// What a subscription captured, it captured for an invoice.
	hasInvoice := facts.Summary || facts.Subscription != "" && facts.Captured.Known()
	return b.compared != 0 && hasInvoice && len(facts.Lines) == 0 && p.Decision == ""
}

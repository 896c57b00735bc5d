package ledger

import (
	"cmp"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/coverage"
	"github.com/paidonce/paidonce/shared/domain/event"
)

// This file prices a payment for a subscription order: its period, and the one-time lines beside it.

// buyTime prices a payment for a subscription order.
func (b *purchase) buyTime(catalog catalogView, p *Payment) {
	facts := p.Facts
	periods := facts.LinesOf(event.Period, event.Trial)
	switch {
	case p.isOneOffCharge():
		b.buyExtras(catalog, p, true)
		b.unknown = append(b.unknown, linesCutOff(p)...)
		b.requireSomething()
		return
	case len(periods) > 0:
		b.buyPeriod(catalog, p, periods)
	case p.isCheckoutWithoutInvoice():
		// It only ties the subscription to the order. The invoice is the period.
		return
	case len(facts.Lines) == 0 || facts.Subscription == "" && len(facts.LinesOf(event.Proration)) == 0:
		// Nothing says what the money is for, so all of it is one period.
		b.buyPeriod(catalog, p, nil)
		return
	}
	if !p.ProratedByHand {
		b.buyChanges(catalog, p)
	}
	// A registered order's own terms may come with fees, which are no business of the catalog's.
	b.buyExtras(catalog, p, catalog.order.Product != "" && (catalog.order.SoldByPrice || len(b.sold) > 0))
}

// isOneOffCharge reports whether a subscription billed the payment for nothing but one-time lines.
func (p *Payment) isOneOffCharge() bool {
	others := slices.ContainsFunc(p.Facts.Lines, func(line event.Line) bool { return line.Kind != event.OneTime })
	return p.Facts.Subscription != "" && !others && len(p.Facts.LinesOf(event.OneTime)) > 0
}

// isForSubscription reports whether the payment is for the subscription that billed it, if one did.
func (p *Payment) isForSubscription() bool { return p.Facts.Subscription != "" && !p.isOneOffCharge() }

// isCheckoutWithoutInvoice reports whether a subscription's checkout cannot merge with its invoice, which would count as a second period.
func (p *Payment) isCheckoutWithoutInvoice() bool {
	return p.Facts.Summary && len(p.Facts.IDs) == 1 && p.Decision != Fulfill
}

// buyExtras adds the payment's one-time lines. Those that the catalog lacks are asked about only if it must know them.
func (b *purchase) buyExtras(catalog catalogView, p *Payment, mustKnow bool) {
	lines := p.Facts.LinesOf(event.OneTime)
	known, unknown := splitKnown(catalog.find(lines))
	b.addItems(p, lines, known)
	if mustKnow {
		b.unknown = append(b.unknown, unknown...)
	}
}

// buyPeriod prices a payment's period lines, of which there may be none. The order's own terms hold while
// the provider bills their price. At any other price the catalog decides, if it knows the items.
func (b *purchase) buyPeriod(catalog catalogView, p *Payment, lines []event.Line) {
	o := catalog.order
	terms, met := o.ownTermsFor(p, lines)
	if !namesPrices(lines) {
		b.buyUnitemizedPeriod(p, o, terms, met)
		return
	}
	if !met && b.buyOwnWithAddOns(catalog, p, lines) {
		return
	}
	if o.hasOwn(terms) && (met || o.isSoldOn(terms)) {
		learnOwnPrice(catalog.tx, p, o, terms, lines)
	}
	if met && o.isOwnPrice(terms, lines) && o.billsOwn(catalog, terms, lines) {
		b.buyOwnPeriod(p, o, terms, met)
		return
	}
	known, unknown := splitKnown(catalog.find(lines))
	switch {
	case met && o.billsOwn(catalog, terms, lines):
		b.buyOwnPeriod(p, o, terms, met)
		b.unasked = unknown
	case len(known) > 0:
		b.addPeriods(p, o, lines, known)
		b.addUnknownPeriod(p, o, lines, unknown)
	case o.Product == "" || o.isOwnPrice(terms, lines):
		b.buyOwnPeriod(p, o, terms, met)
		b.unasked = unknown
	case p.Decision == Fulfill:
		b.buyWhatIsHeld(p, o)
		b.unasked = unknown
	default:
		b.addUnknownPeriod(p, o, lines, unknown)
	}
}

// buyOwnWithAddOns prices a period whose lines are the order's own terms beside products of the catalog. It reports whether they are.
func (b *purchase) buyOwnWithAddOns(catalog catalogView, p *Payment, lines []event.Line) bool {
	o := catalog.order
	addOns, unknown := splitKnown(catalog.find(lines))
	if len(addOns) == 0 || len(unknown) == 0 {
		return false
	}
	own := *p
	own.Facts = onlyLines(p.Facts, linesOf(unknown))
	if terms, met := o.ownTermsFor(&own, own.Facts.Lines); !met || !o.hasOwn(terms) {
		return false
	}
	b.buyPeriod(catalog, &own, own.Facts.Lines)
	b.addPeriods(p, o, lines, addOns)
	return true
}

// onlyLines returns a payment's facts as if it had billed only some of its lines.
func onlyLines(facts event.Payment, lines []event.Line) event.Payment {
	facts.Lines = lines
	facts.Figures = event.Figures{Subtotal: sumAmounts(lines)}
	facts.Captured = ""
	return facts
}

func namesPrices(lines []event.Line) bool { return event.Payment{Lines: lines}.Itemized() }

// buyUnitemizedPeriod prices a period of which only the sum is known, such as one that was polled.
func (b *purchase) buyUnitemizedPeriod(p *Payment, o *Order, terms Terms, met bool) {
	if met && o.hasOwn(terms) {
		b.buyOwnPeriod(p, o, terms, met)
		return
	}
	held := o.recurringAt(p.periodStart())
	if o.hasOwn(terms) && comparePrice(p.Facts, held.Terms) != 0 {
		b.buyOwnPeriod(p, o, terms, met)
		return
	}
	b.buyWhatIsHeld(p, o)
	if !o.isTrial(p, held.Terms) {
		b.compareWith(p, o, held.Terms)
	}
	if len(held.Grants) == 0 && len(held.Items) == 0 && p.Facts.Price().Cmp("0") > 0 {
		b.objection = cause{reason: UnknownPrice, evidence: "The subscription holds no items, and the payment does not say what it bought. Nothing was granted for it."}
	}
}

// buyOwnPeriod adds a period on the order's own terms. It is one interval's worth, unless it was billed for a share of one.
func (b *purchase) buyOwnPeriod(p *Payment, o *Order, terms Terms, met bool) {
	b.terms = terms
	if !met {
		b.compareWith(p, o, terms)
	}
	span := periodSpan(p, event.Line{}, terms, o.isTrial(p, terms))
	span.Product = o.ownProduct(terms)
	span.Plan = terms.From
	span.Billed = terms.Amount
	span.Currency = terms.Currency
	if billedShare := met && comparePrice(p.Facts, terms) != 0; !billedShare && !span.Undated {
		span.Every = coverage.Interval{}
	}
	b.spans = append(b.spans, span)
}

// buyWhatIsHeld adds one more period of the items that the order holds.
func (b *purchase) buyWhatIsHeld(p *Payment, o *Order) {
	held := o.recurringAt(p.periodStart())
	for i, units := range held.units {
		terms := o.termsOf(units, p.periodStart())
		span := periodSpan(p, event.Line{}, terms, o.isTrial(p, held.Terms))
		span.Product = units.Product
		span.Quantity = units.Quantity
		span.Position = i + 1
		span.Billed = cmp.Or(held.Amount, p.Facts.Price())
		span.Currency = cmp.Or(held.Currency, p.Facts.Currency)
		b.spans = append(b.spans, span)
	}
}

// addPeriods adds the known ones among a payment's period lines.
func (b *purchase) addPeriods(p *Payment, o *Order, lines []event.Line, known []soldLine) {
	for i, line := range known {
		terms := line.terms
		terms.Recurrence = cmp.Or(terms.Recurrence, o.Recurrence)
		span := periodSpan(p, line.Line, terms, o.isTrialLine(line.Line, terms))
		span.Product = line.offer.Product
		span.Quantity = line.Quantity
		span.Position = i + 1
		span.Billed = priceOf(p.Facts, lines)
		span.Currency = p.Facts.Currency
		b.spans = append(b.spans, span)
	}
	b.sold = append(b.sold, known...)
}

// addUnknownPeriod keeps the place of period lines that the catalog lacks, if there are any.
func (b *purchase) addUnknownPeriod(p *Payment, o *Order, lines []event.Line, unknown []soldLine) {
	unknown = append(unknown, linesCutOff(p)...)
	if len(unknown) == 0 {
		return
	}
	span := periodSpan(p, unknown[0].Line, Terms{Recurrence: o.Recurrence}, false)
	span.Kind = coverage.Unknown
	span.Billed = priceOf(p.Facts, lines)
	span.Currency = p.Facts.Currency
	b.spans = append(b.spans, span)
	b.unknown = append(b.unknown, unknown...)
}

// periodSpan is one unit of some terms for a line's time, or else the payment's. Where the provider states no end, it is one interval.
func periodSpan(p *Payment, line event.Line, terms Terms, trial bool) coverage.Span {
	span := coverage.Span{
		Kind:         coverage.Period,
		Subscription: p.Facts.Subscription,
		Payment:      p.ID,
		Position:     1,
		Quantity:     1,
		From:         cmp.Or(line.Start, p.periodStart()),
		Until:        cmp.Or(line.End, p.Facts.PeriodEnd),
		Every:        terms.Recurrence.interval(),
	}
	switch {
	case span.Until == 0:
		span.Until = span.Every.After(span.From, 1)
		span.Undated = true
	case span.Until <= span.From:
		span.From = span.Every.After(span.Until, -1)
	}
	span.Cycle = span.From
	if trial {
		span.Kind = coverage.Trial
		return span
	}
	return terms.splitCredits().on(span)
}

// periodStart is when the period that a payment pays for begins.
func (p *Payment) periodStart() event.Time { return cmp.Or(p.Facts.PeriodStart, p.Date()) }

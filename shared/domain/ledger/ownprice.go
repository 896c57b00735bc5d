package ledger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file decides whether a provider is billing an order's own terms, which state an amount and no price id.

// OwnPrice is the price ids and quantities by which a provider bills one of an order's own terms.
type OwnPrice struct {
	// Plan is the start of those terms.
	Plan event.Time `json:"plan"`
	// Items is the digest of the ids and quantities.
	Items string `json:"items"`
	// Since is the start of the earliest period that was billed on those terms. That period decides.
	Since event.Time `json:"since"`
}

// digestOfItems is the same for lines with the same prices and quantities, whatever their order and sign.
func digestOfItems(lines []event.Line) string {
	var items []string
	for _, line := range lines {
		if line.Quantity != 0 {
			items = append(items, fmt.Sprint(line.Price, " ", max(line.Quantity, -line.Quantity)))
		}
	}
	slices.Sort(items)
	return event.Digest(strings.Join(items, " "))
}

// hasOwn reports whether some terms have a price of their own. The first terms of a sale by price ids are only its first product's.
func (o *Order) hasOwn(terms Terms) bool { return !o.SoldByPrice || terms.From != 0 }

// isSoldOn reports whether some terms are the ones that a product's sale began with.
func (o *Order) isSoldOn(terms Terms) bool { return o.Product != "" && terms.From == 0 }

// ownProduct is the product that an order's own terms are one unit of. It is empty for terms that the merchant recorded, or that give nothing.
func (o *Order) ownProduct(terms Terms) string {
	if o.isSoldOn(terms) && len(terms.Grants) > 0 {
		return o.Product
	}
	return ""
}

// ownTermsFor returns the order's own terms for a payment's period, and whether the payment meets their price.
// They are those at the period's start, unless it meets only the price of a plan that starts inside it.
func (o *Order) ownTermsFor(p *Payment, lines []event.Line) (_ Terms, met bool) {
	start := p.periodStart()
	first := o.termsAt(start)
	if o.meetsOwn(p, lines, first) {
		return first, true
	}
	end := cmp.Or(p.Facts.PeriodEnd, first.Recurrence.after(start))
	for _, plan := range o.Plans {
		if start < plan.From && plan.From < end && o.meetsOwn(p, lines, plan) {
			return plan, true
		}
	}
	return first, false
}

func (o *Order) meetsOwn(p *Payment, lines []event.Line, terms Terms) bool {
	billsShare := len(lines) > 0 && isShort(lines[0], terms.Recurrence) && billsShareOf(p.Facts, lines, terms)
	return o.isTrial(p, terms) || comparePrice(p.Facts, terms) == 0 || billsShare
}

// isTrial reports whether a payment's period is a trial. One that the buyer paid a lower price for shows only by ending with the subscription's trial.
func (o *Order) isTrial(p *Payment, terms Terms) bool {
	facts := p.Facts
	if len(facts.LinesOf(event.Trial)) > 0 && len(facts.LinesOf(event.Period)) == 0 {
		return o.isTrialLine(facts.LinesOf(event.Trial)[0], terms)
	}
	endsWithTrial := p.TrialEnd != 0 && facts.PeriodEnd.Within(time.Minute, p.TrialEnd)
	return endsWithTrial && comparePrice(facts, terms) < 0
}

// isTrialLine reports whether a line is a trial. The first period of a price of nothing can be billed just like one.
func (o *Order) isTrialLine(line event.Line, terms Terms) bool {
	return line.Kind == event.Trial && !terms.isFree() && !slices.Contains(o.FreePrices, line.Price)
}

func (o *Order) ownPrice(terms Terms) *OwnPrice {
	return find(o.OwnPrices, func(own OwnPrice) bool { return own.Plan == terms.From })
}

// isOwnPrice reports whether some lines have the very ids and quantities by which some terms are billed.
func (o *Order) isOwnPrice(terms Terms, lines []event.Line) bool {
	own := o.ownPrice(terms)
	return own != nil && own.Items == digestOfItems(lines)
}

// learnOwnPrice notes the lines of a period on some terms, unless an earlier period is known. The order's other lines are then read again.
func learnOwnPrice(tx *store.Tx, p *Payment, o *Order, terms Terms, lines []event.Line) {
	next := OwnPrice{Plan: terms.From, Items: digestOfItems(lines), Since: p.periodStart()}
	if o.ownPrice(terms) == nil {
		o.OwnPrices = append(o.OwnPrices, OwnPrice{Plan: terms.From, Since: store.Never})
	}
	own := o.ownPrice(terms)
	if cmp.Or(cmp.Compare(next.Since, own.Since), cmp.Compare(next.Items, own.Items)) >= 0 {
		return
	}
	changed := own.Items != next.Items
	*own = next
	if changed && slices.ContainsFunc(o.Payments, func(listed OrderPayment) bool { return listed.Itemized }) {
		wakePaymentsOf(tx, o)
	}
}

// billsOwn reports whether lines that come to the price of some terms are for those terms, and not for another product that costs the same.
func (o *Order) billsOwn(catalog catalogView, terms Terms, lines []event.Line) bool {
	if !o.hasOwn(terms) {
		return false
	}
	sameItems := o.ownPrice(terms) == nil || o.isOwnPrice(terms, lines)
	if o.isSoldOn(terms) {
		// A link vouches for less than the price ids behind it.
		known, _ := splitKnown(catalog.find(lines))
		return sameItems && len(known) == 0
	}
	return sameItems || !catalog.knowsAll(lines)
}

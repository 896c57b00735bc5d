package ledger

import (
	"cmp"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file has a confirmed payment make its own order from the catalog.

// mayBeSale reports whether a payment came through something that the catalog could know, or says that it is a sale.
// An invoice or a checkout that a server opened could be for anything else on the account.
func (p *Payment) mayBeSale() bool {
	return len(p.Facts.Links) > 0 || p.namesCustomer()
}

// pricedLines are the lines that can grant something.
func (p *Payment) pricedLines() []event.Line {
	lines := p.Facts.LinesOf(event.OneTime, event.Period, event.Trial, event.Proration)
	return slices.DeleteFunc(lines, func(line event.Line) bool { return line.Price == "" || line.Quantity < 0 })
}

// onSale looks a payment's lines up for a new sale. A price that is recorded on orders describes changes of plan, and sells nothing.
func onSale(tx *store.Tx, p *Payment) (known, unknown []soldLine) {
	lines := p.pricedLines()
	if slices.ContainsFunc(lines, func(line event.Line) bool { return store.Peek[Ref](tx, RefKey(p.Scope, ByLink, line.Price)).ForOrders }) {
		return nil, nil
	}
	return splitKnown(catalogFor(tx, p, &Order{}).find(lines))
}

// findSale returns the order that a payment makes for itself through the prices on its lines, or else through a payment link.
func findSale(tx *store.Tx, p *Payment, links []*Ref) match {
	if deadline := awaitLinesOfSale(tx, p, links); deadline != 0 {
		return match{fetching: deadline}
	}
	known, unknown := onSale(tx, p)
	if len(known) > 0 {
		return sell(tx, p, p.buyer(), offerOfLines(tx, p, known))
	}
	for i, link := range links {
		isPriceOfLine := slices.ContainsFunc(p.Facts.Lines, func(line event.Line) bool { return line.Price == p.Facts.Links[i] })
		if product, found := productBehind(tx, link, p.firstHeardOf()); found && !link.ForOrders && !isPriceOfLine {
			return sell(tx, p, p.buyer(), saleOffer{Product: product, needsCustomer: product.needsCustomer(), byPrice: !product.Amount.Known()})
		}
	}
	if i := slices.IndexFunc(unknown, func(line soldLine) bool { return line.offer.Product != "" }); i >= 0 {
		return match{lacking: unknown[i].unknown, unknownPrice: true}
	}
	return match{}
}

// awaitLinesOfSale has a payment's lines fetched, unless it has them all, or its link's product accounts for its subtotal.
func awaitLinesOfSale(tx *store.Tx, p *Payment, links []*Ref) event.Time {
	facts := p.Facts
	if facts.MoreLines {
		return awaitFetch(tx, p, event.WantInvoiceLines)
	}
	explained := slices.ContainsFunc(links, func(link *Ref) bool {
		product, found := productBehind(tx, link, p.firstHeardOf())
		return link.ForOrders || found && product.Currency == facts.Currency && meets(facts, facts.Paid().Subtotal, product.Amount)
	})
	if facts.Itemized() || explained || tx.Loading() {
		return 0
	}
	return awaitFetch(tx, p, event.WantCheckoutLines)
}

// matchOneOffCharge deals with one-time lines that a subscription billed. They are a sale to the same customer if the catalog knows them.
func matchOneOffCharge(tx *store.Tx, p *Payment, subscribed *Order) match {
	known, _ := onSale(tx, p)
	if len(known) == 0 || subscribed.Customer == "" {
		return match{order: subscribed}
	}
	to := buyer{id: subscribed.Customer, key: subscribed.CustomerKey(), email: subscribed.Email, erased: subscribed.ErasedCustomer != "", source: FromCustomerField}
	return sell(tx, p, to, offerOfLines(tx, p, known))
}

// saleOffer is the product that a sale starts from. Its lines then say what it holds.
type saleOffer struct {
	Product
	needsCustomer bool
	byPrice       bool
}

// offerOfLines starts from the first recurring product, if the payment has recurring lines, and otherwise from the first.
func offerOfLines(tx *store.Tx, p *Payment, known []soldLine) saleOffer {
	first := known[max(slices.IndexFunc(known, soldLine.Recurring), 0)]
	offer := saleOffer{Product: *store.Peek[Product](tx, KindProduct.Key(first.offer.Product)), byPrice: true}
	offer.Terms = first.terms
	for _, line := range known {
		offer.Page = cmp.Or(offer.Page, store.Peek[Product](tx, KindProduct.Key(line.offer.Product)).Page)
	}
	offer.needsCustomer = slices.ContainsFunc(known, func(line soldLine) bool { return line.terms.needsCustomer() })
	recurring := slices.ContainsFunc(p.Facts.Lines, event.Line.Recurring)
	switch {
	case !recurring:
		offer.Recurrence = nil
	case offer.Recurrence == nil:
		// The catalog has no terms for the subscription itself yet.
		offer.Terms = Terms{Recurrence: &Recurrence{Interval: "month"}}
	}
	if !offer.Amount.Known() {
		offer.Amount = p.Facts.Price()
		offer.Currency = p.Facts.Currency
	}
	return offer
}

// sell returns the order that a payment makes for itself.
func sell(tx *store.Tx, p *Payment, to buyer, offer saleOffer) match {
	if to.key != "" {
		tx.Prefetch(to.key)
	}
	id := "sale_" + tx.Derive(20, "sale", string(p.Scope), p.saleOrigin())
	o := getOrder(tx, id)
	if o.ID == "" && to.key == "" && !tx.Loading() {
		if deadline := awaitFetch(tx, p, event.WantAddress); deadline != 0 {
			return match{fetching: deadline}
		}
	}
	switch {
	case o.ID != "":
		// An earlier payment of the subscription made it.
	case offer.Recurrence != nil && p.Facts.Subscription == "":
		return match{lacking: "Product " + offer.Name + " is a subscription, and no event has named the payment's subscription."}
	case to.key == "" && offer.needsCustomer:
		return match{lacking: "It bought product " + offer.Name + ", but it names no customer and has no usable e-mail address."}
	default:
		*o = newSale(tx, id, offer, to)
	}
	// A backend that records this checkout later is then refused, and not left with an order that is never paid.
	for _, ref := range refsOf(tx, p, ByReference) {
		giveRefTo(tx, ref, o)
	}
	return match{order: o}
}

// saleOrigin is the provider's id from which a payment's sale takes its own: the subscription's, so that renewals find the order, or else the checkout's.
// It is the same whichever event makes the sale, because a replay may bring them in another order.
func (p *Payment) saleOrigin() string {
	if p.isForSubscription() {
		return p.Facts.Subscription
	}
	// Every event that can make a sale names the invoice if there is one, and otherwise gives the same references.
	return cmp.Or(p.Facts.Invoice, slices.Max(append([]string{""}, p.Facts.References...)), p.ID)
}

func newSale(tx *store.Tx, id string, offer saleOffer, to buyer) Order {
	o := newOrder(tx, id, offer.Terms, "", offer.Metadata)
	o.Product = offer.Name
	o.SoldByPrice = offer.byPrice
	o.Page = offer.Page
	if offer.Recurrence == nil {
		o.OneTimeItems = []Item{{Product: offer.Name, Quantity: 1}}
	} else if !offer.byPrice {
		o.Catalog.Products = map[string]Terms{offer.Name: offer.Terms}
	}
	o.sellTo(tx, to)
	o.Token = o.deriveToken(tx, Attempt{})
	return o
}

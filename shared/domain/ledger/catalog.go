package ledger

import (
	"maps"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/money"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// Item is a number of units of a product.
type Item struct {
	// Product is the product's name. It is empty where it stands for a registered order's own terms.
	Product string `json:"product"`
	// Quantity is the number of units.
	Quantity int64 `json:"quantity"`
	// PaidAt is the date of its payment. It is set only on a subscription's one-time item whose credits lapse.
	PaidAt event.Time `json:"paid_at"`
}

// undated returns some items without their dates, and so with each product once.
func undated(items []Item) []Item {
	items = slices.Clone(items)
	for i := range items {
		items[i].PaidAt = 0
	}
	return addItems(nil, items, 1)
}

// addItems returns a list with more items counted in, or with a sign of -1 out.
func addItems(list, more []Item, sign int64) []Item {
	list = slices.Clone(list)
	for _, item := range more {
		i := slices.IndexFunc(list, func(listed Item) bool { return listed.Product == item.Product && listed.PaidAt == item.PaidAt })
		if i < 0 {
			i = len(list)
			list = append(list, Item{Product: item.Product, PaidAt: item.PaidAt})
		}
		list[i].Quantity += sign * item.Quantity
	}
	return slices.DeleteFunc(list, func(item Item) bool { return item.Quantity <= 0 })
}

// Catalog is an order's copy of the products that it was sold, so that a later change to a product leaves the order as it is.
type Catalog struct {
	// Offers says what each price id sells.
	Offers map[string]Offer `json:"offers,omitempty"`
	// Products has the terms of one unit of each product.
	Products map[string]Terms `json:"products,omitempty"`
}

// Offer is what one price id sells.
type Offer struct {
	// Product is the product's name.
	Product string `json:"product"`
	// Least is the least list price of one unit that is accepted, if the product has an amount.
	Least money.Amount `json:"least"`
	// Currency is the unit of Least.
	Currency money.Currency `json:"currency"`
}

// with returns the catalog with the products of some lines added. A product that it has keeps its terms.
func (c Catalog) with(lines []soldLine) Catalog {
	if len(lines) == 0 {
		return c
	}
	next := Catalog{Offers: map[string]Offer{}, Products: map[string]Terms{}}
	maps.Copy(next.Offers, c.Offers)
	for _, line := range lines {
		next.Offers[line.Price] = line.offer
		next.Products[line.offer.Product] = line.terms
	}
	maps.Copy(next.Products, c.Products)
	return next
}

// soldLine is a line with the product that its price sells.
type soldLine struct {
	event.Line
	offer Offer
	terms Terms
	// unknown says why the catalog cannot tell what the line gives. It is empty if it can.
	unknown string
	// underLeast is set if the line's price is lower than its product accepts.
	underLeast bool
}

func (l soldLine) item() Item { return Item{Product: l.offer.Product, Quantity: l.Quantity} }

func itemsOf(lines []soldLine) []Item {
	var items []Item
	for _, line := range lines {
		items = addItems(items, []Item{line.item()}, 1)
	}
	return items
}

func linesOf(sold []soldLine) []event.Line {
	var lines []event.Line
	for _, line := range sold {
		lines = append(lines, line.Line)
	}
	return lines
}

// splitKnown separates the lines that the catalog knows from the others.
func splitKnown(lines []soldLine) (known, unknown []soldLine) {
	for _, line := range lines {
		if line.unknown == "" {
			known = append(known, line)
		} else {
			unknown = append(unknown, line)
		}
	}
	return known, unknown
}

// catalogView is the catalog as one payment or statement sees it. It finds the products behind their lines.
type catalogView struct {
	tx    *store.Tx
	scope Scope
	order *Order
	facts event.Payment
	// heard is when the lines were first reported. A price that was taken off sale after that still counts.
	heard event.Time
}

func catalogFor(tx *store.Tx, p *Payment, o *Order) catalogView {
	return catalogView{tx: tx, scope: p.Scope, order: o, facts: p.Facts, heard: p.firstHeardOf()}
}

func (v catalogView) find(lines []event.Line) []soldLine {
	sold := make([]soldLine, len(lines))
	for i, line := range lines {
		sold[i] = v.findOne(line)
	}
	return sold
}

// knowsAll reports whether the catalog knows every one of some lines.
func (v catalogView) knowsAll(lines []event.Line) bool {
	_, unknown := splitKnown(v.find(lines))
	return len(unknown) == 0
}

// findOne asks the order's own copy first. If that has an objection, the merchant may have mended the product since.
func (v catalogView) findOne(line event.Line) soldLine {
	if offer, copied := v.order.Catalog.Offers[line.Price]; copied {
		if sold := v.check(line, offer, v.order.Catalog.Products[offer.Product]); sold.unknown == "" && !sold.underLeast {
			return sold
		}
	}
	if line.Price == "" {
		return soldLine{Line: line, unknown: "A line names no price."}
	}
	product, found := productBehind(v.tx, store.Peek[Ref](v.tx, RefKey(v.scope, ByLink, line.Price)), v.heard)
	if !found {
		return soldLine{Line: line, unknown: "No product has the price " + line.Price + "."}
	}
	offer := Offer{Product: product.Name, Least: product.Amount, Currency: product.Currency}
	terms, copied := v.order.Catalog.Products[product.Name]
	if !copied {
		terms = product.Terms
	}
	return v.check(line, offer, terms)
}

func (v catalogView) check(line event.Line, offer Offer, terms Terms) soldLine {
	sold := soldLine{Line: line, offer: offer, terms: terms}
	switch {
	case len(terms.Grants) == 0:
		// The product only marks the price as known.
		return sold
	case line.Recurring() && terms.Recurrence == nil:
		sold.unknown = "The price " + line.Price + " is recurring, and product " + offer.Product + " is no subscription."
	case !line.Recurring() && terms.Recurrence != nil:
		sold.unknown = "The price " + line.Price + " is paid once, and product " + offer.Product + " is a subscription."
	case v.order.ID != "" && v.order.Customer == "" && terms.needsCustomer():
		sold.unknown = "Product " + offer.Product + " needs a customer, and the order has none."
	default:
		sold.underLeast = line.Quantity > 0 && isUnderLeast(v.facts, line, offer, terms.Recurrence)
	}
	return sold
}

// maxAwaitedPrices keeps waiting for prices within one transaction. Once those are added, the waiter goes on to the next.
const maxAwaitedPrices = 10

// waitForPrices has a payment or an order looked at again when a product with the price of one of some lines is put.
func waitForPrices(tx *store.Tx, scope Scope, waiter store.Key, lines []soldLine) {
	for _, line := range keepFirstOf(lines, maxAwaitedPrices) {
		if line.Price == "" {
			continue
		}
		ref := store.Get[Ref](tx, RefKey(scope, ByLink, line.Price))
		if ref.Product != "" {
			// Mending a product need not change its refs.
			tx.Guard(KindProduct.Key(ref.Product))
		}
		addWaiter(tx, &ref.waitList, waiter)
	}
}

package cli

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/money"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

// This file turns the catalog's products, and what an order holds, into the items of a made-up sale.

const (
	defaultBuyer                 = "buyer@example.com"
	defaultAmount   money.Amount = "49.00"
	defaultQuantity              = 3
)

// replacesItems reports whether a story takes a subscription from its present items to others.
func replacesItems(story sample.Story) bool {
	return story == sample.Upgrade || story == sample.Downgrade
}

// needsItems reports whether a story is about several units, or about a change of them.
func needsItems(story sample.Story) bool {
	return story == sample.Cart || story == sample.Quantity || replacesItems(story)
}

// madeUpAmount is the list price of a product that states none. It moves the way that the story says.
func madeUpAmount(story sample.Story) money.Amount {
	return cmp.Or(map[sample.Story]money.Amount{sample.Upgrade: "99.00", sample.Downgrade: "19.00"}[story], defaultAmount)
}

// linksAt returns a product's price ids and its payment links at an endpoint.
func linksAt(e wire.Endpoint, p wire.Product) (prices, paymentLinks []string) {
	for _, l := range p.Links {
		switch {
		case l.Endpoint != e.Name:
		case e.Config().IsPrice(l.Link):
			prices = append(prices, l.Link)
		default:
			paymentLinks = append(paymentLinks, l.Link)
		}
	}
	return prices, paymentLinks
}

// fromProducts fills in what the named products sell, and returns the sale's currency and interval.
func (s *saleFlags) fromProducts(ctx context.Context, a *app, e wire.Endpoint, first sample.Story) (terms wire.Terms, err error) {
	oneUnit := len(s.products) == 1 && s.products[0].quantity <= 1 && !needsItems(first)
	linkIsPrice := s.Link != "" && e.Config().IsPrice(s.Link)
	var items []sample.Item
	for _, named := range s.products {
		p, err := client.Get[wire.Product](ctx, a.api, route(productRoute, named.name))
		if err != nil {
			return terms, err
		}
		prices, paymentLinks := linksAt(e, p)
		if linkIsPrice && (len(s.products) == 1 || slices.Contains(prices, s.Link)) {
			prices = []string{s.Link}
		}
		switch {
		case oneUnit && s.Link != "" && !linkIsPrice:
			return p.Terms(), nil
		case oneUnit && len(prices) == 0 && len(paymentLinks) > 0:
			s.Link = paymentLinks[0]
			return p.Terms(), nil
		case len(prices)+len(paymentLinks) == 0:
			return terms, fail(exitInput, "product %s has no link at %s", p.Name, e.Name)
		case len(prices) == 0:
			return terms, fail(exitInput, "product %s has no price id at %s, and a payment link sells only one unit of one product", p.Name, e.Name)
		}
		items = append(items, s.itemOf(p, prices, named.quantity, first))
		terms.Currency = cmp.Or(terms.Currency, p.Currency)
		terms.Subscription = cmp.Or(terms.Subscription, p.Subscription)
	}
	s.Items = items
	if linkIsPrice {
		s.Link = ""
	}
	return terms, nil
}

// itemOf returns some units of a product. If the subscription has one of its prices already, only the quantity changes.
func (s *saleFlags) itemOf(p wire.Product, prices []string, quantity int64, first sample.Story) sample.Item {
	item := sample.Item{Price: prices[0], Amount: cmp.Or(p.Amount, madeUpAmount(first)), OneTime: p.Subscription == nil}
	for _, held := range s.Before {
		if slices.Contains(prices, held.Price) {
			item = held
		}
	}
	if quantity == 0 && first == sample.Quantity {
		quantity = defaultQuantity
	}
	item.Quantity = max(quantity, 1)
	item.Amount = cmp.Or(s.Amount, item.Amount)
	return item
}

// heldItems returns the catalog's items that an order's subscription bills now. It returns none if one of them has no price id.
func heldItems(ctx context.Context, a *app, e wire.Endpoint, o wire.Order) ([]sample.Item, error) {
	var items []sample.Item
	for _, held := range o.Items {
		p, err := client.Get[wire.Product](ctx, a.api, route(productRoute, held.Product))
		if err != nil {
			return nil, err
		}
		if p.Subscription == nil {
			continue
		}
		prices, _ := linksAt(e, p)
		if len(prices) == 0 {
			return nil, nil
		}
		item := sample.Item{Price: prices[0], Quantity: held.Quantity, Amount: cmp.Or(p.Amount, defaultAmount)}
		for _, payment := range paymentsAt(e, o) {
			for _, line := range payment.Lines {
				if line.Quantity > 0 && slices.Contains(prices, line.Price) {
					item.Price = line.Price
					item.Amount = cmp.Or(unitAmount(e, payment, line), item.Amount)
				}
			}
		}
		items = append(items, item)
	}
	return items, nil
}

// billedItems returns what an order's latest whole period billed, whether or not the catalog knows it.
func billedItems(e wire.Endpoint, o wire.Order) (items []sample.Item) {
	for _, payment := range slices.Backward(paymentsAt(e, o)) {
		for _, line := range payment.Lines {
			if isWholePeriod(line) && line.Price != "" {
				items = append(items, sample.Item{Price: line.Price, Quantity: line.Quantity, Amount: cmp.Or(unitAmount(e, payment, line), o.Amount, defaultAmount)})
			}
		}
		if len(items) > 0 {
			break
		}
	}
	return items
}

func isWholePeriod(line wire.Line) bool {
	kind := event.LineKind(line.Kind)
	return kind == event.Period || kind == event.Trial
}

// unitAmount is the list price of one unit, which only a line for a whole paid period shows.
func unitAmount(e wire.Endpoint, p wire.Payment, line wire.Line) money.Amount {
	whole, err := decimal.NewFromString(string(line.Amount))
	if err != nil || event.LineKind(line.Kind) != event.Period || line.Quantity < 1 {
		return ""
	}
	places := int32(e.Config().Exponent(p.Currency)) //nolint:gosec // Exponents are at most a few dozen.
	return money.Amount(whole.DivRound(decimal.NewFromInt(line.Quantity), places).StringFixed(places))
}

// paymentsAt returns an order's payments to an endpoint, oldest first.
func paymentsAt(e wire.Endpoint, o wire.Order) []wire.Payment {
	payments := slices.DeleteFunc(slices.Clone(o.Payments), func(p wire.Payment) bool { return p.Endpoint != e.Name })
	slices.SortStableFunc(payments, func(x, y wire.Payment) int { return x.Date.Compare(y.Date) })
	return payments
}

// periodAt returns the latest whole period of an order that holds a time, or zero times.
func periodAt(e wire.Endpoint, o wire.Order, at time.Time) (start, end time.Time) {
	for _, payment := range paymentsAt(e, o) {
		for _, line := range payment.Lines {
			if isWholePeriod(line) && !at.Before(line.PeriodStart) && at.Before(line.PeriodEnd) {
				start = line.PeriodStart
				end = line.PeriodEnd
			}
		}
	}
	return start, end
}

// nowAfter returns the present second, or the one after an order's latest payment if that is later.
// A provider's times have whole seconds, so two statements of a subscription's items in the same one have no order.
func nowAfter(e wire.Endpoint, o wire.Order) time.Time {
	at := time.Now().Truncate(time.Second)
	for _, payment := range paymentsAt(e, o) {
		if !at.After(payment.Date) {
			at = payment.Date.Truncate(time.Second).Add(time.Second)
		}
	}
	return at
}

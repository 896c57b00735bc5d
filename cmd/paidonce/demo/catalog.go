package demo

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/providers/sample"
	"github.com/paidonce/paidonce/shared/providers/script"
)

// catalogSale makes up a sale through a new endpoint. No order is registered for it.
func catalogSale(s *scenario.Shop, provider string) scenario.Sale {
	account := providers.Endpoint{Provider: provider, Account: scenario.ID("acct_")}
	sale := s.NewSale(s.Connect(scenario.Endpoint{Name: scenario.ID(provider + "-"), Secret: scenario.ID("whsec_"), Endpoint: account}))
	sale.Order = ""
	sale.Sale.Customer = sale.Customer
	return sale
}

// offer puts a product in the catalog, and returns its price id, which is also its name.
func offer(s *scenario.Shop, via scenario.Endpoint, terms wire.Terms) string {
	price := scenario.ID("price_")
	scenario.Put[wire.Product](s, client.Path("v1", "products", price), terms.Selling(wire.ProductLink{Endpoint: via.Name, Link: price}))
	return price
}

func license() wire.Promise { return wire.Promise{Type: ledger.GrantLicense, Product: "pro"} }

func credits(amount int64) wire.Promise {
	return wire.Promise{Type: ledger.GrantCredits, Amount: amount}
}

func cart(s *scenario.Shop) (string, scenario.Outcome) {
	sale := catalogSale(s, "paddle")
	app := offer(s, sale.Via, wire.Terms{Grants: []wire.Promise{license()}})
	pack := offer(s, sale.Via, wire.Terms{Grants: []wire.Promise{credits(scenario.Credits)}})
	sale.Items = []sample.Item{{Price: app, Quantity: 1, Amount: "49.00"}, {Price: pack, Quantity: 3, Amount: "10.00"}}
	webhooks := s.Story(sale, sample.Cart)
	slices.Reverse(webhooks)
	s.Play(webhooks...)

	sale.ID = s.Reach(sale, ledger.Accepted).Order
	held := map[string]int64{}
	for _, item := range s.Order(sale).Items {
		held[item.Product] += item.Quantity
	}
	scenario.Want(s, "the order's items", held, map[string]int64{app: 1, pack: 3})
	return fmt.Sprintf("%d app and %d credit packs", held[app], held[pack]), s.Expect(sale, scenario.Outcome{Licenses: 1, Credits: 3 * scenario.Credits})
}

// upgrade goes from one seat to three when half of the month is left, so the two new seats bring half of their credits.
func upgrade(s *scenario.Shop) (string, scenario.Outcome) {
	sale := catalogSale(s, "stripe")
	seat := offer(s, sale.Via, wire.Terms{Grants: []wire.Promise{license(), credits(scenario.Credits)}, Subscription: &wire.Recurrence{Interval: "month"}})
	now := time.Now().UTC().Truncate(time.Second)
	sale.Subscription = scenario.ID("sub_")
	sale.PeriodStart = now.AddDate(0, 0, -16)
	sale.PeriodEnd = script.MonthAfter(sale.PeriodStart)
	sale.At = sale.PeriodStart
	sale.Items = []sample.Item{{Price: seat, Quantity: 1, Amount: "20.00"}}
	s.Play(s.Story(sale, sample.Purchase)...)
	sale.ID = s.Reach(sale, ledger.Accepted).Order
	s.Expect(sale, scenario.Fulfilled())
	grants := s.Order(sale).Grants
	key := grants[slices.IndexFunc(grants, func(g wire.Grant) bool { return g.Type == ledger.GrantLicense })].Key

	sale = sale.Again()
	sale.At = sale.PeriodStart.Add(sale.PeriodEnd.Sub(sale.PeriodStart) / 2)
	sale.Before = sale.Items
	sale.Items = []sample.Item{{Price: seat, Quantity: 3, Amount: "20.00"}}
	s.Play(s.Story(sale, sample.Upgrade)...)
	s.Reach(sale, ledger.Accepted)
	verdict := scenario.Post[wire.Verdict](s, "/v1/licenses/verify", wire.LicenseCheck{Key: key})
	scenario.Want(s, "the first key is valid", verdict.Valid, true)
	scenario.Want(s, "its product", verdict.Product, "pro")
	scenario.Want(s, "its seats", verdict.Quantity, 3)
	return fmt.Sprintf("same key, %d seats, prorated", verdict.Quantity), s.Expect(sale, scenario.Outcome{Licenses: 1, Credits: 2 * scenario.Credits})
}

// lostWebhook sells three seats through a checkout whose event names no lines, and sends the stack nothing.
func lostWebhook(s *scenario.Shop) (string, scenario.Outcome) {
	sale := catalogSale(s, "stripe")
	stripe := s.ConnectAPI(sale.Via)
	seat := offer(s, sale.Via, wire.Terms{Grants: []wire.Promise{license(), credits(scenario.Credits)}})
	sale.At = time.Now().Add(time.Second) // Stripe's times are whole seconds, and the sale must follow the connection.
	sale.Amount = "60.00"
	bodies, err := sample.Play(sale.Via.Endpoint, sample.Purchase, sale.Sale)
	scenario.Must(s, err)
	sale.Items = []sample.Item{{Price: seat, Quantity: 3, Amount: "20.00"}} // Only Stripe's API knows these.
	scenario.Must(s, stripe.SetItems(sale.Reference, sample.Purchase, sale.Sale))
	for _, body := range bodies {
		scenario.Want(s, "an event names the price", bytes.Contains(body, []byte(seat)), false)
	}
	scenario.Must(s, stripe.Add(bodies...))

	sale.ID = s.Reach(sale, ledger.Accepted).Order
	items := s.Order(sale).Items
	scenario.Want(s, "the order's items", items, []wire.Item{{Product: seat, Quantity: 3}})
	events := scenario.Get[wire.Page[wire.Event]](s, "/v1/events?endpoint="+sale.Via.Name).Items
	scenario.Want(s, "an event was pulled", slices.ContainsFunc(events, func(e wire.Event) bool { return e.Pulled }), true)
	return fmt.Sprintf("pulled, %d seats fetched", items[0].Quantity), s.Expect(sale, scenario.Outcome{Licenses: 1, Credits: 3 * scenario.Credits})
}

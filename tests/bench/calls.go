package main

import (
	"bytes"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

// grant has a consumer finish some new sales in one batch, and returns its time and calls.
func (r *rig) grant(receiver, consumer *function, sales ...sale) (took time.Duration, t trace) {
	var messages []string
	for _, s := range sales {
		messages = append(messages, r.receive(receiver, r.register(s).webhook()).messages()...)
	}
	t = r.watch(func() { took = timed(func() { consumer.finish(messages...) }) })
	for _, s := range sales {
		r.fulfilled(s)
	}
	return took, t
}

// warmed starts a receiver and a consumer, and takes them past their first sales, in which each also reads the table's mode
// and the consumer notes each endpoint's health.
func (r *rig) warmed() (receiver, consumer *function) {
	receiver = r.function("receiver")
	consumer = r.function("consumer")
	for _, name := range providers.Names() {
		r.grant(receiver, consumer, newSale(name, threeGrants))
	}
	return receiver, consumer
}

// catalogProviders are those whose lines name their prices.
var catalogProviders = []string{"stripe", "paddle"}

// sellFromCatalog has a provider sell and then renew a monthly product, and returns the calls of the consumer that granted each.
func (r *rig) sellFromCatalog(receiver, consumer *function, provider string) (sale, renewal trace) {
	item := sample.Item{Price: fresh(map[string]string{"stripe": "price_", "paddle": "pri_"}[provider]), Quantity: 1, Amount: "49.00"}
	product := wire.Terms{Grants: threeGrants, Subscription: &wire.Recurrence{Interval: "month"}}
	put(r, "/v1/products/"+fresh("product"), product.Selling(wire.ProductLink{Endpoint: provider, Link: item.Price}))
	s := newSale(provider, nil)
	s.Customer, s.Subscription, s.Items = s.customer, fresh("sub"), []sample.Item{item}
	sale = r.grantingCalls(receiver, consumer, s, sample.Purchase)
	s.Payment, s.Reference, s.At = fresh("pay"), fresh("ref"), s.At.AddDate(0, 1, 0)
	return sale, r.grantingCalls(receiver, consumer, s, sample.Renewal)
}

// grantingCalls plays a story's webhooks one at a time, and returns the consumer's calls for the one that raised the customer's credits, up to that commit.
func (r *rig) grantingCalls(receiver, consumer *function, s sale, story sample.Story) (granting trace) {
	credits := func() int64 { return gjson.Get(r.get("/v1/customers/"+s.customer+"/check?credits=1"), "credits").Int() }
	for _, body := range must(sample.Play(endpoint(s.provider), story, s.Sale)) {
		before := credits()
		messages := r.receive(receiver, webhook(s.provider, body, signingSecret)).messages()
		if len(messages) == 0 {
			continue // The receiver found that the event means nothing.
		}
		calls := r.watch(func() { consumer.finish(messages...) })
		if credits() > before {
			granting = calls[:1+slices.IndexFunc(calls, writesCustomer)]
		}
	}
	expect(len(granting) > 0, "no webhook of %s's %s gave credits", s.provider, story)
	return granting
}

func writesCustomer(c call) bool {
	return c.operation == "TransactWriteItems" && bytes.Contains(c.request, []byte(`"`+ledger.KindCustomer+"#"))
}

func (b *bench) calls() []table {
	r := b.newRig(network{delay: callDelay})
	defer r.close()
	receiver, consumer := r.warmed()
	var registered, sold, renewed []int
	for _, name := range providers.Names() {
		_, t := r.grant(receiver, consumer, newSale(name, threeGrants))
		registered = append(registered, t.serial())
	}
	for _, name := range catalogProviders {
		sale, renewal := r.sellFromCatalog(receiver, consumer, name)
		sold = append(sold, sale.serial())
		renewed = append(renewed, renewal.serial())
	}
	return []table{{
		{"From queue to grant", "Serial calls, at most"},
		{"A registered order, at any provider", number(slices.Max(registered))},
		{"A sale from the catalog, at Stripe or Paddle", number(slices.Max(sold))},
		{"Its renewal", number(slices.Max(renewed))},
	}}
}

func (b *bench) batches() []table {
	r := b.newRig(network{delay: callDelay})
	defer r.close()
	receiver, consumer := r.warmed()
	took, calls := map[int][]time.Duration{}, map[int]int{}
	for range b.samples(21) {
		for _, size := range []int{1, 10} {
			d, t := r.grant(receiver, consumer, newSales(size)...)
			took[size], calls[size] = append(took[size], d), len(t)
		}
	}
	batches := table{{"Unrelated orders in a batch", "Time", "Against one", "Calls"}}
	for _, size := range []int{1, 10} {
		batches.add(number(size), ms(median(took[size])), times(median(took[size]), median(took[1])), number(calls[size]))
	}
	return []table{batches}
}

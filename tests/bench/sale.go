package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"math/big"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

const (
	signingSecret = "whsec_benchmarkSigningSecret0123456789"
	// usualBody is the size of a webhook, unless a section varies it.
	usualBody = 2 << 10
)

var (
	credits = []wire.Promise{{Type: ledger.GrantCredits, Amount: 100}}
	// threeGrants is every grant that Paidonce makes by itself.
	threeGrants = []wire.Promise{credits[0], {Type: ledger.GrantLicense, Product: "pro"}, {Type: ledger.GrantEntitlement, Name: "course"}}
	delivered   = []wire.Promise{threeGrants[0], threeGrants[1], threeGrants[2], {Type: ledger.GrantDelivery, Destination: "shop"}}
)

// endpoint is the one that a rig has under a provider's name.
func endpoint(name string) providers.Endpoint {
	if name == "custom" {
		return sample.Custom()
	}
	return providers.Endpoint{Provider: name, Account: "shop"}
}

// sale is an order and its payment, with random ids of a usual length.
type sale struct {
	sample.Sale
	provider, order, customer string
	grants                    []wire.Promise
}

func newSale(providerName string, grants []wire.Promise) sale {
	s := sale{provider: providerName, order: fresh("ord"), customer: fresh("user"), grants: grants}
	s.Sale = sample.Sale{Payment: "pay_" + rand.Text(), Reference: "ref_" + rand.Text(), Amount: "49.00", Currency: "USD", At: time.Now()}
	if providerName == "nowpayments" {
		s.Payment = randomNumber()
		s.Reference = randomNumber()
	}
	return s
}

// randomNumber is an id as NOWPayments has them.
func randomNumber() string { return must(rand.Int(rand.Reader, big.NewInt(1e15))).String() }

func newSales(n int) []sale {
	sales := make([]sale, n)
	for i := range sales {
		sales[i] = newSale("stripe", threeGrants)
	}
	return sales
}

func noHeaders(string) string { return "" }

func (s sale) request() wire.OrderRequest {
	return wire.OrderRequest{
		Terms: wire.Terms{Price: wire.Price{Amount: s.Amount, Currency: s.Currency}, Grants: s.grants}, Customer: s.customer,
		Attempts: []wire.Attempt{{Endpoint: s.provider, Reference: sample.Reference(endpoint(s.provider), s.Sale)}},
	}
}

// story is every body that the provider sends for the purchase.
func (s sale) story() [][]byte {
	return must(sample.Play(endpoint(s.provider), sample.Purchase, s.Sale))
}

// enabledStory is the bodies of the story whose types the provider's guide says to enable. Where there are no types to choose, that is all of them.
func (s sale) enabledStory() [][]byte {
	e := endpoint(s.provider)
	enabled := e.Guide().Events
	return slices.DeleteFunc(s.story(), func(body []byte) bool {
		return enabled != nil && !slices.Contains(enabled, must(e.Read(noHeaders, body)).Type)
	})
}

// confirmation is the body that says that the sale is paid, and names its checkout.
func (s sale) confirmation() []byte {
	story := s.story()
	for _, body := range story {
		p := must(endpoint(s.provider).Read(noHeaders, body)).Payment
		if p != nil && p.Status == "paid" && slices.Contains(p.References, s.request().Attempts[0].Reference) {
			return body
		}
	}
	return story[len(story)-1]
}

// webhook is the signed confirmation, as a gateway's event.
func (s sale) webhook() []byte {
	return webhook(s.provider, padded(s.confirmation(), usualBody), signingSecret)
}

// padded brings a body to about a size, with fields of the kind that providers send and Paidonce does not read.
func padded(body []byte, size int) []byte {
	fields := []byte(`{"extra":[`)
	for i := 0; len(fields)+len(body) < size-128; i++ {
		fields = fmt.Appendf(fields, `{"sku":"item_%d","name":"Café \"%x\"","quantity":%d,"tax":null,"price":{"net":%d.5,"final":true}},`, i, i*7919, i%9, i)
	}
	return slices.Concat(fields, []byte(`{}],`), bytes.TrimPrefix(body, []byte("{")))
}

func webhook(providerName string, body []byte, secret string) []byte {
	return gatewayEvent(http.MethodPost, "/webhooks/"+providerName, must(endpoint(providerName).Sign(body, secret, time.Now())), body)
}

func (r *rig) register(s sale) sale {
	put(r, "/v1/orders/"+s.order, s.request())
	return s
}

// receive posts a webhook, and returns the calls that came before its 200.
func (r *rig) receive(receiver *function, event []byte) trace {
	return r.watch(func() { receiver.serve(event, http.StatusOK) })
}

// fulfilled returns a sale's order, which must be so.
func (r *rig) fulfilled(s sale) gjson.Result {
	order := gjson.Parse(r.get("/v1/orders/" + s.order))
	expect(order.Get("status").String() == "fulfilled", "the order is %s", order.Raw)
	return order
}

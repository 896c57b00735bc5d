// Package console_test uses the console as support would, over HTTP and in a browser, on a local stack.
package console_test

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/access"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

const signingSecret = "whsec_made_up_for_the_console_tests"

var endpoints = map[string]providers.Endpoint{
	"stripe": {Provider: "stripe", Account: "acct_shop"},
	"yolfi":  {Provider: "yolfi", Account: "org_shop"},
}

// shop is a merchant with a stack and a service that takes its deliveries.
type shop struct {
	t *testing.T
	*local.Stack
	api *client.Client
	// refusing makes the service answer 400, and delivered counts what it accepted.
	refusing  atomic.Bool
	delivered atomic.Int32
}

func must[V any](v V, err error) func(*testing.T) V {
	return func(t *testing.T) V {
		t.Helper()
		scenario.Must(t, err)
		return v
	}
}

func emptyShop(t *testing.T, o local.Options) *shop {
	t.Helper()
	o.Getenv = func(string) string { return "" }
	stack := must(local.Start(t.Context(), o))(t)
	t.Cleanup(func() { scenario.Must(t, stack.Close()) })
	return &shop{t: t, Stack: stack, api: client.New(stack.URL, stack.APIKey)}
}

func openShop(t *testing.T, o local.Options) *shop {
	t.Helper()
	s := emptyShop(t, o)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if s.refusing.Load() {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		s.delivered.Add(1)
	}))
	t.Cleanup(service.Close)
	for name, e := range endpoints {
		must(client.Put[wire.Endpoint](t.Context(), s.api, "/v1/endpoints/"+name, wire.EndpointRequest{
			EndpointSettings: wire.EndpointSettings{Provider: e.Provider, Account: e.Account}, Rotation: wire.Rotation{Secret: new(signingSecret)},
		}))(t)
	}
	must(client.Put[wire.Destination](t.Context(), s.api, "/v1/destinations/storefront", wire.DestinationSettings{URL: service.URL, Recovery: ledger.Idempotent}))(t)
	return s
}

func (s *shop) key(name string, role access.Role) string {
	s.t.Helper()
	return must(client.Post[wire.Key](s.t.Context(), s.api, "/v1/keys", wire.KeyRequest{Name: name, Role: role}))(s.t).Key
}

var (
	license  = wire.Promise{Type: ledger.GrantLicense, Product: "studio-pro"}
	credits  = wire.Promise{Type: ledger.GrantCredits, Amount: 100}
	course   = wire.Promise{Type: ledger.GrantEntitlement, Name: "video-course"}
	delivery = wire.Promise{Type: ledger.GrantDelivery, Destination: "storefront"}
	price    = wire.Price{Amount: "49.00", Currency: "USD"}
)

// register makes an order for 49 USD that the Stripe checkouts cs_ID and cs_ID_again can pay.
func (s *shop) register(id, customer string, grants ...wire.Promise) wire.Order {
	s.t.Helper()
	return s.put(id, wire.OrderRequest{
		Terms: wire.Terms{Price: price, Grants: grants}, Customer: customer,
		Attempts: []wire.Attempt{{Endpoint: "stripe", Reference: "cs_" + id}, {Endpoint: "stripe", Reference: "cs_" + id + "_again"}},
	})
}

func (s *shop) put(id string, r wire.OrderRequest) wire.Order {
	s.t.Helper()
	return must(client.Put[wire.Order](s.t.Context(), s.api, client.Path("v1", "orders", id), r))(s.t)
}

// pay has Stripe report the payment pi_NAME through the checkout cs_NAME.
func (s *shop) pay(name string) {
	s.t.Helper()
	s.play("stripe", sample.Purchase, sample.Sale{Payment: "pi_" + name, Reference: "cs_" + name})
}

func (s *shop) play(endpoint string, story sample.Story, sale sample.Sale) {
	s.t.Helper()
	sale.Amount, sale.Currency, sale.At = cmp.Or(sale.Amount, price.Amount), cmp.Or(sale.Currency, price.Currency), cmp.Or(sale.At, time.Now())
	for _, body := range must(sample.Play(endpoints[endpoint], story, sale))(s.t) {
		scenario.Must(s.t, s.send(endpoint, signingSecret, body))
	}
}

// forge sends Yolfi's endpoint a wrong signature until the stack has noted it, since a note that is slow to write is dropped.
func (s *shop) forge() {
	s.t.Helper()
	scenario.Until(s.t, "a note of the wrong signature", func() ([]wire.Diagnosis, bool) {
		equal(s.t, "a wrong signature's status", client.StatusOf(s.send("yolfi", "another-secret", []byte("{}"))), http.StatusUnauthorized)
		all := must(client.Get[wire.Page[wire.Diagnosis]](s.t.Context(), s.api, "/v1/diagnoses"))(s.t).Items
		return all, slices.ContainsFunc(all, func(d wire.Diagnosis) bool { return d.Name == "yolfi" && len(d.Troubles) > 0 })
	})
}

func (s *shop) send(endpoint, secret string, body []byte) error {
	headers, err := endpoints[endpoint].Sign(body, secret, time.Now())
	if err == nil {
		_, err = s.api.Send(s.t.Context(), client.Request{Method: http.MethodPost, Path: "/webhooks/" + endpoint, Header: headers, Body: body})
	}
	return err
}

// await reads a path of the API until it shows something, as a merchant's server would.
func await[V any](s *shop, path string, done func(V) bool) V {
	s.t.Helper()
	return scenario.Until(s.t, path, func() (V, bool) {
		view := must(client.Get[V](s.t.Context(), s.api, path))(s.t)
		return view, done(view)
	})
}

func (s *shop) order(id string) wire.Order {
	s.t.Helper()
	return must(client.Get[wire.Order](s.t.Context(), s.api, client.Path("v1", "orders", id)))(s.t)
}

// heard waits until no event is pending.
func (s *shop) heard() {
	s.t.Helper()
	await(s, "/v1/status", func(now wire.Status) bool { return now.PendingEvents == 0 })
}

// settled waits until every event is applied and every delivery has had its answer.
// The counts come from several queries, between which an event can become a delivery. So the events are waited for first.
func (s *shop) settled() {
	s.t.Helper()
	await(s, "/v1/status", func(now wire.Status) bool { return now.PendingEvents+now.WaitingEvents == 0 })
	await(s, "/v1/status", func(now wire.Status) bool { return now.PendingEvents+now.WaitingEvents+now.PendingDeliveries == 0 })
}

// sell registers an order and has it paid.
func (s *shop) sell(id, customer string, grants ...wire.Promise) wire.Order {
	s.t.Helper()
	s.register(id, customer, grants...)
	s.pay(id)
	await(s, client.Path("v1", "orders", id), func(o wire.Order) bool {
		return o.Status == ledger.Fulfilled && !slices.ContainsFunc(o.Deliveries, func(d wire.Delivery) bool { return d.Status == ledger.DeliveryPending })
	})
	s.heard()
	return s.order(id)
}

// review waits for an open review with a reason, and returns the oldest.
func (s *shop) review(reason ledger.Reason) wire.Review {
	s.t.Helper()
	path := "/v1/reviews?status=open&oldest_first=true&reason=" + string(reason)
	return await(s, path, func(p wire.Page[wire.Review]) bool { return len(p.Items) > 0 }).Items[0]
}

// credits is the balance of user-9, the usual buyer.
func (s *shop) credits() int64 {
	s.t.Helper()
	return must(client.Get[wire.Customer](s.t.Context(), s.api, "/v1/customers/user-9"))(s.t).Credits
}

func equal[V comparable](t *testing.T, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

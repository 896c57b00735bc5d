package console_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/local/standin"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

func TestTheOverviewShowsAConnectionsHealthAndPulledEventsAreMarked(t *testing.T) {
	t.Parallel()
	stripe := scenario.OpenAccount(t, standin.Config{Provider: "stripe", Account: "acct_shop"})
	s := emptyShop(t, local.Options{})
	connect := func(pullOnly bool) {
		must(client.Put[wire.Endpoint](t.Context(), s.api, "/v1/endpoints/stripe", wire.EndpointRequest{
			EndpointSettings: wire.EndpointSettings{Provider: "stripe", Account: "acct_shop"}, Rotation: wire.Rotation{Secret: new(signingSecret)},
			ConnectionRequest: wire.ConnectionRequest{APIKey: new(stripe.Key()), APIURL: stripe.URL, PullOnly: pullOnly},
		}))(t)
	}
	reach := func(status string) {
		await(s, "/v1/endpoints/stripe", func(e wire.Endpoint) bool { return e.Connection.Status == status })
	}
	v := s.visitor(s.APIKey)
	connect(true)
	v.get("/console/").is(http.StatusOK, "Pull only, caught up").lacks("Its webhook URL", stripe.Key())
	connect(false)
	v.get("/console/").is(http.StatusOK, "Connected, caught up", "Its webhook URL")

	s.register("1001", "user-9", credits)
	sale := sample.Sale{Payment: "pi_1001", Reference: "cs_1001", Amount: price.Amount, Currency: price.Currency, At: time.Now().Add(time.Second)}
	scenario.Must(t, stripe.Add(must(sample.Play(endpoints["stripe"], sample.Purchase, sale))(t)...))
	await(s, "/v1/orders/1001", func(o wire.Order) bool { return o.Status == ledger.Fulfilled })
	events := await(s, "/v1/events", func(p wire.Page[wire.Event]) bool { return len(p.Items) > 0 })
	v.get("/console/events").is(http.StatusOK, ">Pulled</span>")
	v.get("/console/events/"+events.Items[0].ID).is(http.StatusOK, "Pulled from the provider")

	reach("webhooks_lost")
	v.get("/console/").is(http.StatusOK, "Webhooks lost", "its webhook never came")
	stripe.Revoke()
	reach("key_refused")
	v.get("/console/").is(http.StatusOK, "Key refused", "Make a new key").lacks("Receiving")
}

// Package crash_test kills the functions' real processes while they work.
package crash_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/local/template"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/providers/sample"
	"github.com/paidonce/paidonce/tests/gateway"
)

const (
	orders    = 60
	customers = 5
	credits   = 100
	secret    = "whsec_a2lsbGVkIGF0IHJhbmRvbQ=="
)

var (
	providerNames = []string{"yolfi", "stripe", "btcpay", "nowpayments", "paddle"}
	recoveries    = []string{"manual", "idempotent"}
)

func TestKilledProcessesLoseNothingAndGrantNothingTwice(t *testing.T) {
	t.Parallel()
	f, shop := newFleet(t), &shop{requests: map[string][]string{}}
	server := httptest.NewServer(shop)
	defer server.Close()
	for _, name := range providerNames {
		f.api(t, "PUT /v1/endpoints/"+name, fmt.Sprintf(`{"provider":%q,"account":"shop","secret":%q}`, name, secret))
	}
	for _, mode := range recoveries {
		f.api(t, "PUT /v1/destinations/"+mode, fmt.Sprintf(`{"url":%q,"recovery":%q}`, server.URL, mode))
	}

	ctx, stop := context.WithTimeout(t.Context(), 5*time.Minute)
	triggers, ctx := errgroup.WithContext(ctx)
	defer func() {
		stop()
		if err := triggers.Wait(); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	}()
	f.killing.Store(true)
	for range processesEach {
		triggers.Go(func() error { return f.poll(ctx, "consumer", template.EventQueue) })
		triggers.Go(func() error { return f.poll(ctx, "dispatcher", template.DeliveryQueue) })
	}
	swept := make(chan struct{})
	triggers.Go(func() error { return f.schedule(ctx, swept) })
	scenario.Must(t, f.sell(ctx))
	f.killing.Store(false)
	// The counts come from several queries, between which work can move. Two sweeps in a row must find none.
	for quiet := 0; quiet < 2; {
		select {
		case <-swept:
		case <-ctx.Done():
			t.Fatalf("it did not drain: %s", f.api(t, "GET /v1/status", ""))
		}
		quiet++
		if f.api(t, "GET /v1/status", "").Get("[pending_events,waiting_events,pending_deliveries]").Raw != "[0,0,0]" {
			quiet = 0
		}
	}

	for i := range customers {
		if got := f.api(t, fmt.Sprint("GET /v1/customers/buyer-", i), "").Get("credits").Int(); got != orders/customers*credits {
			t.Errorf("buyer-%d has %d credits, want %d", i, got, orders/customers*credits)
		}
	}
	for i := range orders {
		shop.check(t, f.api(t, fmt.Sprint("GET /v1/orders/order-", i), ""))
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	t.Log("invocations cut short:", f.cutShort)
	if len(f.cutShort) != len(functions) {
		t.Error("some function was never killed")
	}
}

// sell registers each order while its provider sends each of its events twice.
func (f *fleet) sell(ctx context.Context) error {
	load, ctx := errgroup.WithContext(ctx)
	load.SetLimit(4 * processesEach)
	send := func(function string, r events.APIGatewayV2HTTPRequest) {
		load.Go(func() error {
			_, err := f.insist(ctx, function, r)
			return err
		})
	}
	for i := range orders {
		e := providers.Endpoint{Provider: providerNames[i/customers%len(providerNames)], Account: "shop"}
		sale := sample.Sale{Payment: fmt.Sprint("pay_", i), Reference: fmt.Sprint("ref_", i), Amount: "49.00", Currency: "USD"}
		send("api", f.authorized(fmt.Sprint("PUT /v1/orders/order-", i), fmt.Sprintf(`{"amount":"49.00","currency":"USD","customer":"buyer-%d",
			"grants":[{"type":"credits","amount":%d},{"type":"delivery","destination":%q}],"attempts":[{"endpoint":%q,"reference":%q}]}`,
			i%customers, credits, recoveries[i%len(recoveries)], e.Provider, sample.Reference(e, sale))))
		bodies, err := sample.Play(e, sample.Purchase, sale)
		for _, body := range slices.Concat(bodies, bodies) {
			headers, signErr := e.Sign(body, secret, time.Now())
			err = errors.Join(err, signErr)
			send("receiver", gateway.Request("POST /webhooks/"+e.Provider, string(body), headers))
		}
		if err != nil {
			return errors.Join(err, load.Wait())
		}
	}
	return load.Wait()
}

func (f *fleet) authorized(route, body string) events.APIGatewayV2HTTPRequest {
	return gateway.Request(route, body, map[string]string{"authorization": "Bearer " + f.cloud.APIKey})
}

// insist repeats a request until it is acknowledged, and never after that.
func (f *fleet) insist(ctx context.Context, function string, r events.APIGatewayV2HTTPRequest) (gjson.Result, error) {
	for {
		switch out, err := invoke[events.APIGatewayV2HTTPResponse](ctx, f, function, r); {
		case err != nil, out.StatusCode == http.StatusOK:
			return gjson.Parse(out.Body), err
		case out.StatusCode != 0 && out.StatusCode != http.StatusServiceUnavailable:
			return gjson.Result{}, fmt.Errorf("%s: %s", r.RawPath, out.Body)
		}
	}
}

func (f *fleet) api(t *testing.T, route, body string) gjson.Result {
	t.Helper()
	answer, err := f.insist(t.Context(), "api", f.authorized(route, body))
	scenario.Must(t, err)
	return answer
}

// poll offers each message once. The queue then hides it for minutes, so the sweeper has to make up for a kill.
func (f *fleet) poll(ctx context.Context, function, queue string) error {
	client := sqs.NewFromConfig(f.cloud.Config())
	for {
		out, err := client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: new(f.cloud.Resources[queue]), MaxNumberOfMessages: 10, WaitTimeSeconds: 20})
		if err != nil {
			return err
		}
		var batch events.SQSEvent
		for _, m := range out.Messages {
			batch.Records = append(batch.Records, events.SQSMessage{MessageId: *m.MessageId, Body: *m.Body})
		}
		if _, err := invoke[events.SQSEventResponse](ctx, f, function, batch); err != nil {
			return err
		}
	}
}

// schedule sweeps a few times a second, and tells whoever is listening.
func (f *fleet) schedule(ctx context.Context, swept chan<- struct{}) error {
	for tick := time.Tick(250 * time.Millisecond); ; <-tick {
		if _, err := invoke[json.RawMessage](ctx, f, "sweeper", struct{}{}); err != nil {
			return err
		}
		select {
		case swept <- struct{}{}:
		default:
		}
	}
}

// shop is a destination that notes the id of every request, by order.
type shop struct {
	mu       sync.Mutex
	requests map[string][]string
}

func (s *shop) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // A request that a kill cut off names no order.
	order := gjson.GetBytes(body, "data.order").Str
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests[order] = append(s.requests[order], r.Header.Get("Webhook-Id"))
}

// check requires one fulfillment. A manual destination hears of it once, or at most once if a person has been asked.
func (s *shop) check(t *testing.T, order gjson.Result) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	heard, delivery := s.requests[order.Get("id").Str], order.Get("deliveries.0")
	manual := delivery.Get("destination").Str == "manual"
	if !manual {
		heard = slices.Compact(heard)
	}
	once := slices.Equal(heard, []string{delivery.Get("id").Str})
	switch order.Get(`[status,payments.#.state,deliveries.#.status,reviews.#(status=="open")#.reason]`).Raw {
	case `["fulfilled",["accepted"],["delivered"],[]]`:
		if once {
			return
		}
	case `["fulfilled",["accepted"],["uncertain"],["delivery_uncertain"]]`:
		if manual && (once || len(heard) == 0) {
			return
		}
	}
	t.Errorf("the destination heard %v of %s", heard, order.Raw)
}

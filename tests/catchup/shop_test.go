package catchup_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/app"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/handlers/api"
	"github.com/paidonce/paidonce/shared/handlers/receiver"
	"github.com/paidonce/paidonce/shared/handlers/sweeper"
	"github.com/paidonce/paidonce/shared/local/mailbox"
	"github.com/paidonce/paidonce/shared/local/standin"
	"github.com/paidonce/paidonce/shared/local/template"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/tests/gateway"
	"github.com/paidonce/paidonce/tests/memaws"
)

const (
	adminKey      = "the-admin-key-of-the-merchant"
	signingSecret = "whsec_bmV2ZXIgbWlzcyBhIHBheW1lbnQ"
)

// connectable are the providers that can list their events. Each has an endpoint under its own name.
var connectable = []string{"stripe", "paddle", "btcpay"}

var start = time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)

func endpoint(provider string) providers.Endpoint {
	return providers.Endpoint{Provider: provider, Account: "shop"}
}

// shop is a stack with its catalog set and its providers connected, whose workers run only when told to.
type shop struct {
	testing.TB
	// forbidden is a part of the paths for which the key lacks a permission, if there are any.
	forbidden string
	cloud     *memaws.Server
	providers map[string]*standin.Provider
	api       *api.API
	warm      map[string]*app.Stack
	killer    killer
	log       metricLog
	mail      mailbox.Mailbox

	// announced has the id of each order's order.fulfilled message.
	mu        sync.Mutex
	announced map[string]string
}

// inBubble opens a shop on a controlled clock.
func inBubble(t *testing.T, test func(*shop)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(start))
		s := open(t)
		s.work()
		test(s)
	})
}

func open(tb testing.TB) *shop {
	tb.Helper()
	s := &shop{TB: tb, cloud: &memaws.Server{}, providers: map[string]*standin.Provider{}, warm: map[string]*app.Stack{}, announced: map[string]string{}}
	s.provision()
	s.api = api.New(s.instance(template.API))
	for _, name := range connectable {
		s.providers[name] = must(standin.New(standin.Config{Provider: name, Account: "shop", Mode: event.Live, RateLimited: true}))
		s.connect(name, s.providers[name].Key())
	}
	s.call("PUT /v1/destinations/shop", `{"url":"https://shop.example/deliveries","recovery":"idempotent"}`)
	for _, p := range catalog {
		s.call("PUT /v1/products/"+p.name, p.terms())
	}
	return s
}

func (s *shop) provision() {
	table := deployed().Table
	table.TableName = &config.Table
	s.cloud.MustDo(s, "DynamoDB_20120810.CreateTable", "%s", must(json.Marshal(table, json.OmitZeroStructFields(true))))
	for _, name := range []string{template.EventQueue, template.DeliveryQueue, template.PullQueue} {
		s.cloud.MustDo(s, "AmazonSQS.CreateQueue", `{"QueueName":%q,"Attributes":{"VisibilityTimeout":"%.0f"}}`, name, deployed().Queues[name].Visibility.Seconds())
	}
	for name, value := range map[string]string{
		template.EndpointsSecret: "{}", template.DestinationsSecret: "{}", template.ConnectionsSecret: "{}",
		template.AdminKeySecret: adminKey, template.SeedSecret: "the-same-seed-in-every-run",
	} {
		s.cloud.MustDo(s, "secretsmanager.CreateSecret", `{"Name":%q,"SecretString":%q}`, name, value)
	}
}

func (s *shop) connect(provider, key string) {
	s.Helper()
	address := ""
	if provider == "btcpay" {
		address = `,"api_url":"https://btcpay.example"`
	}
	s.call("PUT /v1/endpoints/"+provider, fmt.Sprintf(`{"provider":%q,"account":"shop","secret":%q,"api_key":%q%s}`, provider, signingSecret, key, address))
}

// toProvider hands a call to the stand-in for its host. Nothing is dialed.
func (s *shop) toProvider(r *http.Request) (*http.Response, error) {
	for name, provider := range s.providers {
		if strings.Contains(r.URL.Host, name) {
			if s.forbidden != "" && strings.Contains(r.URL.Path, s.forbidden) {
				provider.Fail(1, http.StatusForbidden)
			}
			return provider.RoundTrip(r)
		}
	}
	return nil, fmt.Errorf("there is no stand-in for %s", r.URL.Host)
}

// toDestination hands a dispatcher's call to the stand-in for SES, or else to the merchant's service.
func (s *shop) toDestination(r *http.Request) (*http.Response, error) {
	if !strings.HasPrefix(r.URL.Path, "/v2/email/") {
		return s.toMerchant(r)
	}
	answer := httptest.NewRecorder()
	s.mail.ServeHTTP(answer, r)
	return answer.Result(), nil
}

// toMerchant is the merchant's service. It takes a message any number of times, but only one that fulfills an order.
func (s *shop) toMerchant(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	if message := gjson.ParseBytes(body); message.Get("type").Str == "order.fulfilled" {
		order, id := message.Get("data.order").Str, r.Header.Get("Webhook-Id")
		s.mu.Lock()
		defer s.mu.Unlock()
		if first, seen := s.announced[order]; seen && first != id {
			s.Errorf("order %s was fulfilled by %s and again by %s", order, first, id)
		}
		s.announced[order] = id
	}
	return memaws.Response(http.StatusOK, nil), err
}

// insist repeats a request until its function lives to answer, and requires a 200 or an allowed status.
func (s *shop) insist(function string, in events.APIGatewayV2HTTPRequest, allowed ...int) gjson.Result {
	s.Helper()
	var out events.APIGatewayV2HTTPResponse
	var err error
	handle := func(ctx context.Context, stack *app.Stack) {
		if function == template.API {
			out, err = s.api.Handle(ctx, in)
		} else {
			out, err = receiver.New(stack).Handle(ctx, in)
		}
	}
	for lived := false; !lived; {
		lived = s.invoke(function, handle)
	}
	if err != nil || out.StatusCode != http.StatusOK && !slices.Contains(allowed, out.StatusCode) {
		s.Fatalf("%s %s: %d %s %v", in.RequestContext.HTTP.Method, in.RawPath, out.StatusCode, out.Body, err)
	}
	return gjson.Parse(out.Body)
}

// call takes a route such as "GET /v1/status".
func (s *shop) call(route, body string, allowed ...int) gjson.Result {
	s.Helper()
	return s.insist(template.API, gateway.Request(route, body, map[string]string{"authorization": "Bearer " + adminKey}), allowed...)
}

// list reads every page of a list. The path has a query.
func (s *shop) list(path string) (items []gjson.Result) {
	s.Helper()
	for cursor := ""; ; {
		page := s.call("GET "+path+cursor, "")
		items = append(items, page.Get("items").Array()...)
		if page.Get("next").Str == "" {
			return items
		}
		cursor = "&cursor=" + page.Get("next").Str
	}
}

// post sends a webhook.
func (s *shop) post(provider string, body []byte) {
	s.Helper()
	headers := must(endpoint(provider).Sign(body, signingSecret, time.Now()))
	s.insist(template.Receiver, gateway.Request("POST /webhooks/"+provider, string(body), headers))
}

// pass lets time go by, with a sweep at every whole minute.
func (s *shop) pass(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); {
		time.Sleep(time.Until(time.Now().Truncate(time.Minute).Add(time.Minute)))
		s.invoke(template.Sweeper, func(ctx context.Context, stack *app.Stack) {
			sweeps := sweeper.New(stack)
			sweeps.Alert = func(context.Context, string, string) error { return nil } // Nobody reads this shop's digests.
			// The next sweep makes up for one that fails.
			_ = sweeps.Handle(ctx)
		})
		s.work()
	}
}

// metricLog keeps what the functions' logs say about connections.
type metricLog struct {
	mu sync.Mutex
	// troubles counts ConnectionTroubles by cause, and behind is the latest OldestCatchUpSeconds.
	troubles map[string]int
	behind   time.Duration
}

func (l *metricLog) Write(line []byte) (int, error) {
	if !bytes.Contains(line, []byte(`"_aws"`)) {
		return len(line), nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if seconds := gjson.GetBytes(line, "OldestCatchUpSeconds"); seconds.Exists() {
		l.behind = time.Duration(seconds.Int()) * time.Second
	}
	if gjson.GetBytes(line, "ConnectionTroubles").Int() > 0 {
		if l.troubles == nil {
			l.troubles = map[string]int{}
		}
		l.troubles[gjson.GetBytes(line, "Cause").Str]++
	}
	return len(line), nil
}

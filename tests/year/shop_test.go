package year_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/app"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/handlers/api"
	"github.com/paidonce/paidonce/shared/handlers/consumer"
	"github.com/paidonce/paidonce/shared/handlers/dispatcher"
	"github.com/paidonce/paidonce/shared/handlers/receiver"
	"github.com/paidonce/paidonce/shared/handlers/sweeper"
	"github.com/paidonce/paidonce/shared/local/template"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/tests/gateway"
	"github.com/paidonce/paidonce/tests/memaws"
)

const (
	secretARN = "arn:aws:secretsmanager:us-east-1:000000000000:secret:"
	adminKey  = "the-admin-key-of-the-merchant"
)

// signingSecrets has one in each provider's style.
var signingSecrets = map[string]string{"stripe": "whsec_b25lIHllYXI", "paddle": "pdl_ntfset_b25lIHllYXI"}

var createTable = sync.OnceValues(func() ([]byte, error) {
	deployed, err := template.Read()
	if err != nil {
		return nil, err
	}
	deployed.Table.TableName = new("table")
	return json.Marshal(deployed.Table, json.OmitZeroStructFields(true))
})

// shop is a live stack with its catalog set, whose workers run only when told to. It needs a synctest bubble.
type shop struct {
	*testing.T
	endpoint providers.Endpoint
	cloud    *memaws.Server
	stack    *app.Stack
	api      *api.API

	// heard has the deliveries that the merchant's service got, by customer.
	mu    sync.Mutex
	heard map[string][]gjson.Result
}

func open(t *testing.T, provider string) *shop {
	t.Helper()
	s := &shop{T: t, endpoint: providers.Endpoint{Provider: provider, Account: "shop"}, cloud: &memaws.Server{}, heard: map[string][]gjson.Result{}}
	table, err := createTable()
	s.must(err)
	s.cloud.MustDo(s, "DynamoDB_20120810.CreateTable", "%s", table)
	for name, value := range map[string]string{"endpoints": "{}", "destinations": "{}", "connections": "{}", "key": adminKey, "seed": "made up"} {
		s.cloud.MustDo(s, "secretsmanager.CreateSecret", `{"Name":%q,"SecretString":%q}`, name, value)
	}
	for _, name := range []string{"events", "deliveries", "pulls"} {
		s.cloud.MustDo(s, "AmazonSQS.CreateQueue", `{"QueueName":%q}`, name)
	}
	s.stack = app.Open(app.Config{
		Name: "year", Mode: event.Live, Table: "table", EventQueue: "events", DeliveryQueue: "deliveries", PullQueue: "pulls",
		EndpointsSecret: secretARN + "endpoints", DestinationsSecret: secretARN + "destinations", AdminKeySecret: secretARN + "key",
		ConnectionsSecret: secretARN + "connections", SeedSecret: secretARN + "seed",
	}, aws.Config{
		Region: "us-east-1", Credentials: aws.AnonymousCredentials{}, BaseEndpoint: new("http://127.0.0.1"), HTTPClient: &http.Client{Transport: s.cloud},
	}, slog.New(slog.DiscardHandler))
	s.api = api.New(s.stack)

	s.call("PUT /v1/endpoints/billing", object{"provider": provider, "account": "shop", "secret": signingSecrets[provider]})
	s.call("PUT /v1/destinations/shop", object{"url": "https://shop.example/deliveries"})
	for name, product := range catalog() {
		s.call("PUT /v1/products/"+name, product)
	}
	return s
}

func (s *shop) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *shop) encode(body object) string {
	s.Helper()
	if body == nil {
		return ""
	}
	text, err := json.Marshal(body, json.Deterministic(true))
	s.must(err)
	return string(text)
}

// call requires a 200 from a route such as "GET /v1/status".
func (s *shop) call(route string, body object) gjson.Result {
	s.Helper()
	out, err := s.api.Handle(s.Context(), gateway.Request(route, s.encode(body), map[string]string{"authorization": "Bearer " + adminKey}))
	s.must(err)
	if out.StatusCode != http.StatusOK {
		s.Fatalf("%s: %s", route, out.Body)
	}
	return gjson.Parse(out.Body)
}

func (s *shop) get(path string) gjson.Result {
	s.Helper()
	return s.call("GET "+path, nil)
}

// post sends a webhook.
func (s *shop) post(webhook object) {
	s.Helper()
	body := s.encode(webhook)
	headers, err := s.endpoint.Sign([]byte(body), signingSecrets[s.endpoint.Provider], time.Now())
	s.must(err)
	out, err := receiver.New(s.stack).Handle(s.Context(), gateway.Request("POST /webhooks/billing", body, headers))
	s.must(err)
	if out.StatusCode != http.StatusOK {
		s.Fatalf("got %s for %s", out.Body, body)
	}
}

// RoundTrip is the merchant's service.
func (s *shop) RoundTrip(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	message := gjson.ParseBytes(body)
	customer := message.Get("data.customer").Str
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heard[customer] = append(s.heard[customer], message)
	return memaws.Response(http.StatusOK, nil), err
}

// work runs the workers until both queues are empty.
func (s *shop) work() {
	s.Helper()
	d := dispatcher.New(s.stack)
	d.Transport = s
	s.drain("events", consumer.New(s.stack).Handle)
	s.drain("deliveries", d.Handle)
}

func (s *shop) drain(queue string, handle func(context.Context, events.SQSEvent) (events.SQSEventResponse, error)) {
	s.Helper()
	for {
		message := s.cloud.MustDo(s, "AmazonSQS.ReceiveMessage", `{"QueueUrl":%q}`, queue).Get("Messages.0")
		if !message.Exists() {
			return
		}
		key := message.Get("Body").Str
		out, err := handle(s.Context(), events.SQSEvent{Records: []events.SQSMessage{{MessageId: key, Body: key}}})
		s.must(err)
		if len(out.BatchItemFailures) > 0 {
			s.Fatalf("work on %s failed", key)
		}
		s.cloud.MustDo(s, "AmazonSQS.DeleteMessageBatch", `{"QueueUrl":%q,"Entries":[{"Id":"0","ReceiptHandle":%s}]}`, queue, message.Get("ReceiptHandle").Raw)
	}
}

// sweepAt moves the clock on to a time, and does the work that is due by then.
func (s *shop) sweepAt(at time.Time) {
	s.Helper()
	time.Sleep(time.Until(at))
	sweeps := sweeper.New(s.stack)
	sweeps.Alert = func(context.Context, string, string) error { return nil } // Nobody reads this shop's digests.
	s.must(sweeps.Handle(s.Context()))
	s.work()
}

// settle sweeps until no work is left, and then once more after a payment with no order would have gone to review.
func (s *shop) settle() {
	s.Helper()
	s.work()
	for range 10 {
		status := s.get("/v1/status")
		if status.Get("pending_events").Int()+status.Get("pending_deliveries").Int() == 0 {
			break
		}
		s.sweepAt(time.Now().Add(time.Minute))
	}
	s.sweepAt(time.Now().Add(20 * time.Minute))
}

package stored_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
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
	"github.com/paidonce/paidonce/shared/handlers/puller"
	"github.com/paidonce/paidonce/shared/handlers/receiver"
	"github.com/paidonce/paidonce/shared/local/mailbox"
	"github.com/paidonce/paidonce/shared/local/template"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/providers/sample"
	"github.com/paidonce/paidonce/tests/gateway"
	"github.com/paidonce/paidonce/tests/memaws"
)

const (
	table     = "table"
	secretARN = "arn:aws:secretsmanager:us-east-1:000000000000:secret:"
	adminKey  = "the-admin-key-of-the-snapshot"
	secret    = "whsec_c3RvcmVkIGZvciBnb29k"
)

var stripe = providers.Endpoint{Provider: "stripe", Account: "shop"}

// shop is a live stack whose workers run only when told to. It needs a synctest bubble.
type shop struct {
	*testing.T
	cloud *memaws.Server
	stack *app.Stack
	api   *api.API
	// key is the API key in use.
	key string
	// down makes the destination answer 500. Otherwise heard gets each delivery's id.
	down  bool
	heard chan string
	mail  mailbox.Mailbox
	// digests has the text of every digest so far.
	digests string
}

func open(t *testing.T, s snapshot) *shop {
	t.Helper()
	time.Sleep(time.Until(s.At))
	p := &shop{T: t, cloud: &memaws.Server{}, key: adminKey, heard: make(chan string, 100)}
	deployed, err := template.Read()
	must(t, err)
	deployed.Table.TableName = new(table)
	definition, err := json.Marshal(deployed.Table, json.OmitZeroStructFields(true))
	must(t, err)
	p.cloud.MustDo(p, "DynamoDB_20120810.CreateTable", "%s", definition)
	for _, item := range s.Items {
		p.cloud.MustDo(p, "DynamoDB_20120810.PutItem", `{"TableName":%q,"Item":%s}`, table, item)
	}
	for name, value := range s.Secrets {
		p.cloud.MustDo(p, "secretsmanager.CreateSecret", `{"Name":%q,"SecretString":%q}`, name, value)
	}
	// An upgrade creates these two.
	for name, value := range map[string]string{"connections": "{}", "seed": "made up"} {
		if _, exists := s.Secrets[name]; !exists {
			p.cloud.MustDo(p, "secretsmanager.CreateSecret", `{"Name":%q,"SecretString":%q}`, name, value)
		}
	}
	for _, name := range []string{"events", "deliveries", "pulls"} {
		p.cloud.MustDo(p, "AmazonSQS.CreateQueue", `{"QueueName":%q,"Attributes":{"VisibilityTimeout":"43200"}}`, name)
	}
	p.deploy(event.Live, table)
	return p
}

// deploy starts the functions anew, as an update of the stack does.
func (p *shop) deploy(mode event.Mode, table string) {
	p.stack = app.Open(app.Config{
		Name: "snapshot", Mode: mode, Table: table, EventQueue: "events", DeliveryQueue: "deliveries",
		EndpointsSecret: secretARN + "endpoints", DestinationsSecret: secretARN + "destinations", AdminKeySecret: secretARN + "key",
		PullQueue: "pulls", ConnectionsSecret: secretARN + "connections", SeedSecret: secretARN + "seed",
	}, aws.Config{
		Region: "us-east-1", Credentials: aws.AnonymousCredentials{}, BaseEndpoint: new("http://127.0.0.1"), HTTPClient: &http.Client{Transport: p.cloud},
	}, slog.New(slog.DiscardHandler))
	p.api = api.New(p.stack)
}

// try returns the answer of a route such as "GET /v1/status".
func (p *shop) try(route, body string) events.APIGatewayV2HTTPResponse {
	p.Helper()
	out, err := p.api.Handle(p.Context(), gateway.Request(route, body, map[string]string{"authorization": "Bearer " + p.key, "idempotency-key": "once"}))
	must(p.T, err)
	return out
}

// call requires a 200 from a route.
func (p *shop) call(route, body string) gjson.Result {
	p.Helper()
	out := p.try(route, body)
	if out.StatusCode != http.StatusOK {
		p.Fatalf("%s: %s", route, out.Body)
	}
	return gjson.Parse(out.Body)
}

// post sends a webhook and returns the answer's status field.
func (p *shop) post(body, secret string) string {
	p.Helper()
	headers, err := stripe.Sign([]byte(body), secret, time.Now())
	must(p.T, err)
	out, err := receiver.New(p.stack).Handle(p.Context(), gateway.Request("POST /webhooks/stripe", body, headers))
	must(p.T, err)
	return gjson.Get(out.Body, "status").String()
}

// play sends the events of a story about the sale with some name, and returns them.
func (p *shop) play(story sample.Story, name string, s sample.Sale) (sent []string) {
	p.Helper()
	s.Payment, s.Reference, s.Amount, s.Currency, s.Mode, s.At = "pi_"+name, "cs_"+name, "49.00", "USD", event.Live, time.Now()
	bodies, err := sample.Play(stripe, story, s)
	must(p.T, err)
	for _, body := range bodies {
		if got := p.post(string(body), secret); got != "stored" && got != "ignored" {
			p.Fatalf("a new event was taken as %s: %s", got, body)
		}
		sent = append(sent, string(body))
	}
	return sent
}

// RoundTrip is SES and the destination.
func (p *shop) RoundTrip(r *http.Request) (*http.Response, error) {
	if strings.HasPrefix(r.URL.Path, "/v2/email/") {
		answer := httptest.NewRecorder()
		p.mail.ServeHTTP(answer, r)
		return answer.Result(), nil
	}
	if p.down {
		return memaws.Response(http.StatusInternalServerError, nil), nil
	}
	p.heard <- r.Header.Get("Webhook-Id")
	return memaws.Response(http.StatusOK, nil), nil
}

// work sweeps, and then runs the workers of some queues until those are empty.
func (p *shop) work(queues ...string) {
	p.Helper()
	p.sweep()
	d := dispatcher.New(p.stack)
	d.Transport = p
	for _, queue := range queues {
		worker := consumer.New(p.stack)
		switch queue {
		case "deliveries":
			worker = &d.Worker
		case "pulls":
			worker = puller.New(p.stack)
		}
		for {
			key := p.cloud.MustDo(p, "AmazonSQS.ReceiveMessage", `{"QueueUrl":%q}`, queue).Get("Messages.0.Body").Str
			if key == "" {
				break
			}
			out, err := worker.Handle(p.Context(), events.SQSEvent{Records: []events.SQSMessage{{MessageId: key, Body: key}}})
			must(p.T, err)
			if len(out.BatchItemFailures) > 0 {
				p.Fatalf("work on %s failed", key)
			}
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

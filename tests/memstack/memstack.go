// Package memstack opens a deployed live stack over memaws for a unit test.
// It uses no socket and starts no goroutine, so it works under synctest.
package memstack

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/go-json-experiment/json"

	"github.com/paidonce/paidonce/shared/app"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/local/template"
	"github.com/paidonce/paidonce/tests/memaws"
)

var config = app.Config{
	Name: "unit", Mode: event.Live, Table: "table",
	EventQueue: "http://127.0.0.1/0/events", DeliveryQueue: "http://127.0.0.1/0/deliveries",
	DestinationsSecret: "arn:aws:secretsmanager:us-east-1:000000000000:secret:destinations",
	PullQueue:          "http://127.0.0.1/0/pulls", SeedSecret: "arn:aws:secretsmanager:us-east-1:000000000000:secret:seed",
	ConnectionsSecret: "arn:aws:secretsmanager:us-east-1:000000000000:secret:connections",
	EndpointsSecret:   "arn:aws:secretsmanager:us-east-1:000000000000:secret:endpoints",
	AdminKeySecret:    "arn:aws:secretsmanager:us-east-1:000000000000:secret:admin",
}

// AdminKey is every stack's first admin key.
const AdminKey = "made-up-admin-key"

// createTable is the request that makes the template's table.
var createTable = sync.OnceValues(func() ([]byte, error) {
	deployed, err := template.Read()
	if err != nil {
		return nil, err
	}
	table := deployed.Table
	table.TableName = &config.Table
	return json.Marshal(table, json.OmitZeroStructFields(true))
})

// Stack is a stack with an empty table, empty queues and no destination.
type Stack struct {
	*app.Stack
	// Fault sees the name of each AWS operation before it runs. If it returns the name
	// of an exception, the call fails with that and has no effect. Set it between calls.
	Fault func(operation string) (exception string)

	t      *testing.T
	cloud  memaws.Server
	log    bytes.Buffer
	logger *slog.Logger
}

// Open makes a stack.
func Open(t *testing.T) *Stack {
	t.Helper()
	table, err := createTable()
	if err != nil {
		t.Fatal(err)
	}
	s := &Stack{t: t}
	s.cloud.MustDo(t, "DynamoDB_20120810.CreateTable", "%s", table)
	s.cloud.MustDo(t, "AmazonSQS.CreateQueue", `{"QueueName":"events"}`)
	s.cloud.MustDo(t, "AmazonSQS.CreateQueue", `{"QueueName":"deliveries"}`)
	s.cloud.MustDo(t, "secretsmanager.CreateSecret", `{"Name":"destinations","SecretString":"{}"}`)
	s.cloud.MustDo(t, "AmazonSQS.CreateQueue", `{"QueueName":"pulls"}`)
	s.cloud.MustDo(t, "secretsmanager.CreateSecret", `{"Name":"connections","SecretString":"{}"}`)
	s.cloud.MustDo(t, "secretsmanager.CreateSecret", `{"Name":"endpoints","SecretString":"{}"}`)
	s.cloud.MustDo(t, "secretsmanager.CreateSecret", `{"Name":"seed","SecretString":"made up"}`)
	s.cloud.MustDo(t, "secretsmanager.CreateSecret", `{"Name":"admin","SecretString":%q}`, AdminKey)
	s.logger = slog.New(slog.NewTextHandler(&s.log, nil))
	s.Stack = s.Process(s)
	s.Must(func(tx *store.Tx) error { ledger.RecordMode(tx, nil, nil); return nil })
	return s
}

// Process opens the stack as one more process would, with no memory in common. Its calls go to a client, which should pass them on to Do.
func (s *Stack) Process(client aws.HTTPClient) *app.Stack {
	sdk := aws.Config{Region: "us-east-1", Credentials: aws.AnonymousCredentials{}, BaseEndpoint: new("http://127.0.0.1"), HTTPClient: client}
	return app.Open(config, sdk, s.logger)
}

// Must commits a rule, and fails the test if that fails.
func (s *Stack) Must(rule store.Rule) {
	s.t.Helper()
	if err := s.Run(s.t.Context(), rule); err != nil {
		s.t.Fatal(err)
	}
}

// Do answers one of the SDK's requests.
func (s *Stack) Do(r *http.Request) (*http.Response, error) {
	_, operation, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	if s.Fault != nil {
		if exception := s.Fault(operation); exception != "" {
			return memaws.Response(http.StatusBadRequest, fmt.Appendf(nil, `{"__type":%q}`, exception)), nil
		}
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return s.cloud.RoundTrip(r)
}

// Logged returns all that the stack has logged. Call it when no work is under way.
func (s *Stack) Logged() string { return s.log.String() }

// Dump returns the key and the record of every item in the table.
func (s *Stack) Dump() map[store.Key]string {
	records := map[store.Key]string{}
	for _, item := range s.cloud.Dump(config.Table) {
		records[store.Key(item.Text("pk"))] = item.Text("doc")
	}
	return records
}

// Receive takes up to ten messages from the queue at a URL, and returns their bodies.
func (s *Stack) Receive(url string) []string {
	s.t.Helper()
	var bodies []string
	answer := s.cloud.MustDo(s.t, "AmazonSQS.ReceiveMessage", `{"QueueUrl":%q,"MaxNumberOfMessages":10}`, url)
	for _, body := range answer.Get("Messages.#.Body").Array() {
		bodies = append(bodies, body.Str)
	}
	return bodies
}

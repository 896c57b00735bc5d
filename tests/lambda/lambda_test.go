// Package lambda_test runs the functions' built binaries under AWS's Lambda
// runtime interface emulator, with the template's environment.
package lambda_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/local/emulator"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/local/standin"
	"github.com/paidonce/paidonce/shared/local/template"
	"github.com/paidonce/paidonce/tests/gateway"
)

func TestAPaymentPassesThroughTheBuiltBinaries(t *testing.T) {
	t.Parallel()
	s := deploy(t)
	run, call := s.run, s.call
	receiver, consumer := run("receiver"), run("consumer")
	call(http.MethodPut, "/v1/endpoints/yolfi", `{"provider":"yolfi","account":"org_sample","secret":"sample-signing-secret"}`)
	call(http.MethodPut, "/v1/orders/1001", `{"amount":"49.00","currency":"USD","customer":"user-9",
		"grants":[{"type":"credits","amount":100}],"attempts":[{"endpoint":"yolfi","reference":"ycs_sample"}]}`)
	for _, want := range []string{"stored", "duplicate"} {
		if got := success(t, receiver.invoke(t, sample(t, "receiver"))); gjson.Get(got, "status").String() != want {
			t.Fatalf("the receiver answered %s, want %s", got, want)
		}
	}

	batch := s.receive(template.EventQueue)
	for range 2 {
		noFailures(t, consumer.invoke(t, encode(t, batch)))
	}
	if order := call(http.MethodGet, "/v1/orders/1001", ""); gjson.Get(order, "status").String() != "fulfilled" {
		t.Errorf("the order is %s", order)
	}
	if customer := call(http.MethodGet, "/v1/customers/user-9", ""); gjson.Get(customer, "credits").Int() != 100 {
		t.Errorf("the customer is %s", customer)
	}

	// The other samples in events/ work too.
	success(t, s.api.invoke(t, sample(t, "api")))
	noFailures(t, consumer.invoke(t, sample(t, "consumer")))
	noFailures(t, run("dispatcher").invoke(t, sample(t, "dispatcher")))
	noFailures(t, run("puller").invoke(t, sample(t, "puller")))
	noFailures(t, run("sweeper").invoke(t, sample(t, "sweeper")))
}

func TestTheBuiltPullerFindsAPaymentWithNoWebhook(t *testing.T) {
	t.Parallel()
	s := deploy(t)
	account := scenario.OpenAccount(t, standin.Config{Provider: "btcpay", Account: "store"})
	s.call(http.MethodPut, "/v1/endpoints/btcpay", fmt.Sprintf(`{"provider":"btcpay","account":"store","secret":"unused","api_key":%q,"api_url":%q}`, account.Key(), account.URL))
	s.call(http.MethodPut, "/v1/orders/1001", `{"amount":"49.00","currency":"USD","customer":"user-9",
		"grants":[{"type":"credits","amount":100}],"attempts":[{"endpoint":"btcpay","reference":"invoice1"}]}`)
	scenario.Must(t, account.Add(fmt.Appendf(nil, `{"deliveryId":"d","type":"InvoiceSettled","timestamp":%d,"storeId":"store","invoiceId":"invoice1"}`, time.Now().Unix()+1)))

	noFailures(t, s.run("puller").invoke(t, encode(t, s.receive(template.PullQueue))))
	if customer := s.call(http.MethodGet, "/v1/customers/user-9", ""); gjson.Get(customer, "credits").Int() != 100 {
		t.Errorf("the customer is %s", customer)
	}
}

// stack is the built binaries on an emulator, with nothing that triggers them.
type stack struct {
	t        *testing.T
	binaries string
	cloud    *emulator.Cloud
	api      function
}

func deploy(t *testing.T) *stack {
	t.Helper()
	cloud, err := emulator.Provision(t.Context(), emulator.Options{})
	scenario.Must(t, err)
	t.Cleanup(func() { scenario.Must(t, cloud.Close()) })
	s := &stack{t: t, binaries: build(t), cloud: cloud}
	s.api = s.run("api")
	return s
}

func (s *stack) run(name string) function {
	return start(s.t, filepath.Join(s.binaries, name), s.cloud.Env)
}

func (s *stack) call(method, path, body string) string {
	s.t.Helper()
	headers := map[string]string{"authorization": "Bearer " + s.cloud.APIKey, "content-type": "application/json", "host": "localhost"}
	return success(s.t, s.api.invoke(s.t, encode(s.t, gateway.Request(method+" "+path, body, headers))))
}

func (s *stack) receive(queue string) (batch events.SQSEvent) {
	s.t.Helper()
	queued, err := sqs.NewFromConfig(s.cloud.Config()).ReceiveMessage(s.t.Context(), &sqs.ReceiveMessageInput{
		QueueUrl: new(s.cloud.Resources[queue]), MaxNumberOfMessages: 10, WaitTimeSeconds: 10,
	})
	scenario.Must(s.t, err)
	for _, m := range queued.Messages {
		batch.Records = append(batch.Records, events.SQSMessage{MessageId: *m.MessageId, Body: *m.Body})
	}
	return batch
}

// success returns the body of a 2xx answer.
func success(t *testing.T, answer []byte) string {
	t.Helper()
	if gjson.GetBytes(answer, "statusCode").Int()/100 != 2 {
		t.Fatalf("got %s", answer)
	}
	return gjson.GetBytes(answer, "body").String()
}

func noFailures(t *testing.T, answer []byte) {
	t.Helper()
	if len(gjson.GetBytes(answer, "batchItemFailures").Array()) > 0 {
		t.Fatalf("got %s", answer)
	}
}

func sample(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "..", "events", name+".json"))
	scenario.Must(t, err)
	return data
}

func encode[E events.SQSEvent | events.APIGatewayV2HTTPRequest](t *testing.T, event E) []byte {
	t.Helper()
	data, err := json.Marshal(event)
	scenario.Must(t, err)
	return data
}

package stored_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-lambda-go/events"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/handlers/consumer"
	"github.com/paidonce/paidonce/shared/handlers/dispatcher"
	"github.com/paidonce/paidonce/shared/handlers/sweeper"
	"github.com/paidonce/paidonce/tests/memaws"
)

// only keeps the items of some kinds.
func (s snapshot) only(kinds ...string) snapshot {
	s.Items = slices.DeleteFunc(slices.Clone(s.Items), func(item jsontext.Value) bool {
		kind, _, _ := strings.Cut(memaws.Item(item).Text("pk"), "#")
		return !slices.Contains(kinds, kind)
	})
	return s
}

// withoutEndpoints is the table as another stack would find it.
func (s snapshot) withoutEndpoints() snapshot {
	s.Secrets = map[string]string{"endpoints": "{}", "destinations": "{}", "key": adminKey}
	return s
}

func TestAStackOfTheOtherModeServesNothing(t *testing.T) {
	t.Parallel()
	old := load(t, "testdata/format-1.json")
	for name, s := range map[string]snapshot{
		"a table that records its mode":     load(t, present),
		"format 1":                          old,
		"format 1, by its events":           old.only("event"),
		"format 1, by its attempts":         old.only("order"),
		"format 1, by its products":         old.only("product"),
		"another stack's, by its events":    old.only("event").withoutEndpoints(),
		"another stack's, by what was sent": old.only("order", "outbox").withoutEndpoints(),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				p := open(t, s)
				p.deploy(event.Test, table)
				p.wantNoWork()
				for _, route := range []string{"GET /healthz", "POST /v1/licenses/verify", "GET /v1/orders/done", "GET /console/sign-in"} {
					if got := p.try(route, `{"key":"`+s.License+`"}`); got.StatusCode != http.StatusServiceUnavailable || !strings.Contains(got.Body, "Mode=live") {
						t.Errorf("%s gives %d %s", route, got.StatusCode, got.Body)
					}
				}
				if got := p.post("{}", secret); got != "503" {
					t.Errorf("a webhook gets %s", got)
				}
				if sweeper.New(p.stack).Handle(t.Context()) == nil {
					t.Error("the sweeper ran")
				}
				p.wantNoWork()
				if added := len(p.cloud.Dump(table)) - len(s.Items); added > 1 {
					t.Errorf("%d items were added", added)
				}

				p.deploy(event.Live, table)
				p.call("GET /healthz", "")
			})
		})
	}
}

// wantNoWork requires both workers to turn down a batch.
func (p *shop) wantNoWork() {
	p.Helper()
	batch := events.SQSEvent{Records: []events.SQSMessage{{Body: "outbox#shop#undelivered#1"}}}
	_, consumerErr := consumer.New(p.stack).Handle(p.Context(), batch)
	_, dispatcherErr := dispatcher.New(p.stack).Handle(p.Context(), batch)
	if consumerErr == nil || dispatcherErr == nil {
		p.Errorf("the consumer gave %v, and the dispatcher %v", consumerErr, dispatcherErr)
	}
}

func TestAnEmptyTableTakesTheModeOfItsFirstStack(t *testing.T) {
	t.Parallel()
	s := load(t, present).only()
	synctest.Test(t, func(t *testing.T) {
		p := open(t, s)
		p.deploy(event.Test, table)
		p.call("GET /healthz", "")
		p.deploy(event.Live, table)
		if got := p.try("GET /healthz", ""); !strings.Contains(got.Body, "Mode=test") {
			t.Errorf("a live stack gets %s", got.Body)
		}
	})
}

func TestHealthIsNotOKWithoutAWholeTable(t *testing.T) {
	t.Parallel()
	s := load(t, present)
	synctest.Test(t, func(t *testing.T) {
		p := open(t, s)
		wantUnhealthy := func(what string) {
			if got := p.try("GET /healthz", ""); got.StatusCode != http.StatusServiceUnavailable {
				t.Errorf("%s gives %d %s", what, got.StatusCode, got.Body)
			}
		}
		p.call("GET /healthz", "")
		p.cloud.MustDo(p, "DynamoDB_20120810.DeleteTable", `{"TableName":%q}`, table)
		wantUnhealthy("a table that was deleted under a running function")

		p.deploy(event.Live, "missing")
		wantUnhealthy("a table that never was")

		p.cloud.MustDo(p, "DynamoDB_20120810.CreateTable", `{"TableName":"bare","BillingMode":"PAY_PER_REQUEST",`+
			`"KeySchema":[{"AttributeName":"pk","KeyType":"HASH"}],"AttributeDefinitions":[{"AttributeName":"pk","AttributeType":"S"}]}`)
		p.cloud.MustDo(p, "DynamoDB_20120810.PutItem", `{"TableName":"bare","Item":%s}`, s.only("table").Items[0])
		p.deploy(event.Live, "bare")
		wantUnhealthy("a table that was restored without its indexes")
	})
}

package api_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/handlers/api"
	"github.com/paidonce/paidonce/tests/gateway"
	"github.com/paidonce/paidonce/tests/memstack"
)

// functionTimeout is the API's in the template.
const functionTimeout = 25 * time.Second

// shop is a stack in memory, with a backend's key and one warm process.
type shop struct {
	*process
	stack   *memstack.Stack
	backend string
}

func newShop(t *testing.T) *shop {
	t.Helper()
	s := &shop{stack: memstack.Open(t)}
	s.process = &process{t: t, transport: transportFunc(s.stack.Do)}
	s.api = api.New(s.stack.Process(s.process))
	s.backend = s.newKey("app", "backend")
	return s
}

// process is one instance of the function. As on Lambda, it serves one request at a time.
type process struct {
	t         *testing.T
	api       *api.API
	transport http.RoundTripper
	// mu guards calls, since a request may make several at once.
	mu sync.Mutex
	// calls are the AWS operations of the request under way.
	calls []string
}

// start adds a process, whose calls go by a transport.
func (s *shop) start(transport http.RoundTripper) *process {
	p := &process{t: s.t, transport: transport}
	p.api = api.New(s.stack.Process(p))
	return p
}

func (p *process) Do(r *http.Request) (*http.Response, error) {
	_, operation, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	p.mu.Lock()
	p.calls = append(p.calls, operation)
	p.mu.Unlock()
	return p.transport.RoundTrip(r)
}

type request struct{ route, body, idempotencyKey string }

type reply struct {
	status int
	body   gjson.Result
	calls  []string
}

func (p *process) send(key string, r request) reply {
	ctx, cancel := context.WithTimeout(p.t.Context(), functionTimeout)
	defer cancel()
	p.calls = nil
	response, err := p.api.Handle(ctx, gateway.Request(r.route, r.body, map[string]string{"authorization": "Bearer " + key, "idempotency-key": r.idempotencyKey}))
	if err != nil {
		p.t.Error(err)
	}
	return reply{status: response.StatusCode, body: gjson.Parse(response.Body), calls: p.calls}
}

// must sends a request that has to succeed.
func (p *process) must(key string, r request) reply {
	p.t.Helper()
	got := p.send(key, r)
	if got.status != http.StatusOK {
		p.t.Fatalf("%s got %d %s", r.route, got.status, got.body)
	}
	return got
}

func (s *shop) newKey(name, role string) string {
	s.t.Helper()
	return s.must(memstack.AdminKey, request{route: "POST /v1/keys", body: fmt.Sprintf(`{"name":%q,"role":%q}`, name, role)}).body.Get("key").Str
}

// give makes a free order for the customer ann.
func (s *shop) give(order, grants string) {
	s.t.Helper()
	s.must(s.backend, request{route: "PUT /v1/orders/" + order, body: `{"free":true,"customer":"ann","grants":[` + grants + `]}`})
}

var (
	readCustomer = request{route: "GET /v1/customers/ann"}
	check        = request{route: "GET /v1/customers/ann/check?entitlement=pro&credits=1"}
	readHistory  = request{route: "GET /v1/customers/ann/history?limit=10"}
)

func debit(key string, amount int) request {
	return request{route: "POST /v1/customers/ann/debits", body: fmt.Sprintf(`{"amount":%d}`, amount), idempotencyKey: key}
}

func refund(key string) request {
	return request{route: "POST /v1/customers/ann/debits/" + key + "/refund"}
}

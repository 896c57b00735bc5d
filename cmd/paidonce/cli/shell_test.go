package cli_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/paidonce/paidonce/cmd/paidonce/cli"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
)

const secret = "whsec_bWFkZS11cC1zZWNyZXQ="

func TestMain(m *testing.M) {
	// Closing any test server closes the default transport's idle connections, which can break another test's request. This hides that method.
	http.DefaultTransport = struct{ http.RoundTripper }{http.DefaultTransport}
	m.Run()
}

// shell is a user's terminal.
type shell struct {
	*testing.T
	env   map[string]string
	home  string
	stdin string
}

type result struct {
	out, err string
	code     int
}

func newShell(t *testing.T) shell {
	t.Helper()
	return shell{T: t, env: map[string]string{}, home: t.TempDir()}
}

// start gives a shell a stack of its own, with an endpoint named for each of some providers.
func start(t *testing.T, o local.Options, providers ...string) shell {
	t.Helper()
	stack, err := local.Start(t.Context(), o)
	scenario.Must(t, err)
	t.Cleanup(func() { scenario.Must(t, stack.Close()) })
	s := newShell(t).with("PAIDONCE_URL", stack.URL).with("PAIDONCE_API_KEY", stack.APIKey).with("PAIDONCE_WEBHOOK_SECRET", secret)
	for _, name := range providers {
		s.piping(secret).ok("endpoints put " + name + " --account shop --provider " + name)
	}
	return s
}

func (s shell) with(name, value string) shell {
	s.env = maps.Clone(s.env)
	s.env[name] = value
	return s
}

func (s shell) piping(text string) shell {
	s.stdin = text
	return s
}

func (s shell) process(line string) cli.Process {
	words := csv.NewReader(strings.NewReader(line)) // It splits as a shell does, with double quotes.
	words.Comma = ' '
	args, _ := words.Read()
	return cli.Process{
		Version: "1.2.3", Args: args, In: strings.NewReader(s.stdin),
		Getenv: func(name string) string { return s.env[name] }, ConfigDir: func() (string, error) { return s.home, nil },
	}
}

func (s shell) run(line string) result {
	var out, err bytes.Buffer
	p := s.process(line)
	p.Out, p.Err = &out, &err
	code := cli.Run(context.WithoutCancel(s.Context()), p)
	return result{out.String(), err.String(), code}
}

// is reports whether a command ended with a code and said some things.
func (r result) is(code int, says ...string) bool {
	text := strings.Join(strings.Fields(r.out+r.err), " ")
	return r.code == code && !slices.ContainsFunc(says, func(part string) bool { return !strings.Contains(text, part) })
}

// exits runs a line, and checks its exit code and that it says some things.
func (s shell) exits(code int, line string, says ...string) result {
	s.Helper()
	r := s.run(line)
	if !r.is(code, says...) {
		s.Fatalf("paidonce %s\nexit %d, want %d and %q:\n%s%s", line, r.code, code, says, r.out, r.err)
	}
	return r
}

func (s shell) ok(line string, says ...string) string {
	s.Helper()
	return s.exits(0, line, says...).out
}

func decode[V any](s shell, text string) (view V) {
	s.Helper()
	scenario.Must(s, json.Unmarshal([]byte(text), &view))
	return view
}

func read[V any](s shell, line string) V {
	s.Helper()
	return decode[V](s, s.ok(line+" --json"))
}

func (s shell) file(text string) string {
	s.Helper()
	path := filepath.Join(s.TempDir(), "file")
	scenario.Must(s, os.WriteFile(path, []byte(text), 0o600))
	return `"` + path + `"`
}

// behind puts a proxy before the stack. Each request goes to a function, with the handler that passes it on.
func (s shell) behind(serve func(w http.ResponseWriter, r *http.Request, stack *httputil.ReverseProxy)) shell {
	target, err := url.Parse(s.env["PAIDONCE_URL"])
	scenario.Must(s, err)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		serve(w, r, httputil.NewSingleHostReverseProxy(target))
	}))
	s.Cleanup(front.Close)
	return s.with("PAIDONCE_URL", front.URL)
}

// sell registers an order of 100 credits for 49.00 USD. Its customer and its reference are named after it.
func (s shell) sell(id, endpoint, more string) {
	s.Helper()
	s.ok(strings.TrimSpace("orders put " + id + " --amount 49.00 --currency USD --credits 100 --customer user-" + id + " --endpoint " + endpoint + " --reference ref_" + id + " " + more))
}

// send also waits until the consumer has run.
func (s shell) send(line string) {
	s.Helper()
	s.ok("send " + line)
	scenario.Until(s, "the events to be applied", func() (wire.Status, bool) {
		status := read[wire.Status](s, "status")
		return status, status.PendingEvents == 0
	})
}

// expect waits for an order's status, and checks its customer's credits.
func (s shell) expect(id string, status ledger.OrderStatus, credits int64) wire.Order {
	s.Helper()
	o := scenario.Until(s, "order "+id+" to be "+string(status), func() (wire.Order, bool) {
		o := read[wire.Order](s, "orders show "+id)
		return o, o.Status == status
	})
	var c wire.Customer
	if r := s.run("customers show --json " + o.Customer); r.code != 3 {
		c = decode[wire.Customer](s, r.out)
	}
	scenario.Want(s, "credits", c.Credits, credits)
	return o
}

// reviews waits for a number of open reviews of a reason.
func (s shell) reviews(reason ledger.Reason, n int) []wire.Review {
	s.Helper()
	return scenario.Until(s, "reviews for "+string(reason), func() ([]wire.Review, bool) {
		open := read[[]wire.Review](s, "reviews list --all --reason "+string(reason))
		return open, len(open) == n
	})
}

func (s shell) wantNoReviews() {
	s.Helper()
	scenario.Want(s, "reviews", s.ok("reviews list --json"), "[]\n")
}

// service is a destination that answers with a status, and counts what it gets.
type service struct{ status, calls atomic.Int64 }

func (s shell) destination(name string, status int64) *service {
	s.Helper()
	d := &service{}
	d.status.Store(status)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		d.calls.Add(1)
		w.WriteHeader(int(d.status.Load()))
	}))
	s.Cleanup(server.Close)
	s.ok("destinations put " + name + " --url " + server.URL)
	return d
}

func (s shell) delivered(order string) {
	s.Helper()
	scenario.Until(s, "the deliveries of "+order, func() ([]wire.Delivery, bool) {
		all := read[wire.Order](s, "orders show "+order).Deliveries
		return all, len(all) > 0 && !slices.ContainsFunc(all, func(d wire.Delivery) bool { return d.Status != "delivered" })
	})
}

// customConfig is a custom provider with the flat fields id, ref, amount, currency and status.
const customConfig = `{"signature": {"header": "X-Signature", "timestamp_header": "X-Timestamp", "signed": "{timestamp}.{body}", "hash": "sha256", "encoding": "hex"},
"fields": {"payment": "id", "reference": "ref", "amount": "amount", "currency": "currency", "status": "status", "statuses": {"confirmed": "paid"}}}`

func (s shell) custom() {
	s.Helper()
	s.piping(secret).ok("endpoints put custom --provider custom --account shop --config " + s.file(customConfig))
}

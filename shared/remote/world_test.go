package remote_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/local/standin"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/providers/sample"
	"github.com/paidonce/paidonce/shared/remote"
	"github.com/paidonce/paidonce/shared/remote/registry"
)

const (
	account = "acct_1"
	// nowhere is reached only through a stand-in's own client.
	nowhere = "https://standin.invalid"
	hookURL = "https://shop.example.com/webhooks/main"
	round   = 5 * time.Minute
	day     = 24 * time.Hour
)

var listers = []string{"stripe", "paddle", "btcpay"}

// failer is what testing.T and rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// world is a stand-in, and a reader that keeps its place in the stand-in's list.
type world struct {
	*standin.Provider
	t        failer
	endpoint providers.Endpoint
	api      remote.API
	place    remote.Place
	// facts has the merged facts of each payment that was listed, and order their ids as they first came.
	facts map[string]event.Payment
	order []string
	sales int
}

// eachLister runs a test for each provider that has a list, on a fake clock.
func eachLister(t *testing.T, test func(t *testing.T, provider string)) {
	t.Helper()
	for _, provider := range listers {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) { test(t, provider) })
		})
	}
}

func newWorld(t failer, config standin.Config) *world {
	t.Helper()
	config.Account = account
	w := &world{t: t, endpoint: providers.Endpoint{Provider: config.Provider, Account: account}, facts: map[string]event.Payment{}}
	var err error
	w.Provider, err = standin.New(config)
	w.must(err)
	w.place.Since = event.At(time.Now())
	w.open(w.Key())
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (w *world) open(key string) {
	w.t.Helper()
	w.openThrough(key, w.RoundTrip)
}

func (w *world) openThrough(key string, through transport) {
	w.t.Helper()
	credentials := w.Credentials(nowhere)
	credentials.APIKey = key
	var err error
	w.api, err = registry.Open(credentials, event.Test, &http.Client{Transport: through})
	w.must(err)
}

// sale returns a new payment's id, and the smallest body that says that it was paid.
func (w *world) sale(at time.Time) (string, []byte) {
	w.sales++
	id := fmt.Sprint("pay_", w.sales)
	switch w.endpoint.Provider {
	case "stripe":
		return id, fmt.Appendf(nil, `{"id":"evt_%s","type":"payment_intent.succeeded","created":%d,"data":{"object":{"id":%[1]q,"currency":"usd","amount_received":1}}}`, id, at.Unix())
	case "paddle":
		return id, fmt.Appendf(nil, `{"event_id":"evt_%s","event_type":"transaction.canceled","occurred_at":%q,"data":{"id":%[1]q}}`, id, at.Format(time.RFC3339Nano))
	}
	return id, invoiceEvent(id, "InvoiceSettled", at, "")
}

func invoiceEvent(id, eventType string, at time.Time, flags string) []byte {
	const template = `{"deliveryId":"d","type":%q,"timestamp":%d,"storeId":%q,"invoiceId":%q,"metadata":{"orderId":"order-1"}%s}`
	return fmt.Appendf(nil, template, eventType, at.Unix(), account, id, flags)
}

// sell lists sales that are spread evenly over the time that ends now.
func (w *world) sell(count int, over time.Duration) []string {
	w.t.Helper()
	ids := make([]string, count)
	for i := range count {
		var body []byte
		ids[i], body = w.sale(time.Now().Add(-over / time.Duration(count) * time.Duration(count-1-i)))
		w.must(w.Add(body))
	}
	return ids
}

// step reads one page, and checks what must hold for every page.
func (w *world) step() (remote.Page, error) {
	w.t.Helper()
	calls := w.Calls()
	page, err := w.api.List(context.Background(), w.place, time.Now())
	if w.Calls() != calls+1 {
		w.t.Fatalf("a step made %d calls", w.Calls()-calls)
	}
	if err != nil {
		return page, err
	}
	if page.Next.Since != w.place.Since || len(page.Next.Cursor) > remote.MaxCursor || len(page.Events) > 500 {
		w.t.Fatalf("a page has %d events and the place %+v", len(page.Events), page.Next)
	}
	earliest := w.place.Since - w.place.Since%1000
	for _, listed := range page.Events {
		if listed.At < earliest || listed.Derived != (w.endpoint.Provider == "btcpay") {
			w.t.Fatalf("%s is out of order, or wrongly marked as derived", listed.Body)
		}
		earliest = listed.At
		w.take(listed.Body)
	}
	w.place = page.Next
	return page, nil
}

func (w *world) read(body []byte) event.Event {
	w.t.Helper()
	e, err := w.endpoint.Read(providers.NoHeaders, body)
	w.must(err)
	return e
}

func (w *world) take(body []byte) {
	w.t.Helper()
	p := w.read(body).Payment
	if p == nil {
		return
	}
	known, isKnown := w.facts[p.IDs[0]]
	if !isKnown {
		w.order = append(w.order, p.IDs[0])
	}
	w.facts[p.IDs[0]] = known.Merge(*p)
}

// catchUp reads up to the present, and returns the number of calls.
func (w *world) catchUp() int {
	w.t.Helper()
	for calls := 1; calls < 20_000; calls++ {
		page, err := w.step()
		w.must(err)
		if !page.More {
			return calls
		}
	}
	w.t.Fatalf("catching up does not end")
	return 0
}

// keepUp catches up once a round for some time.
func (w *world) keepUp(d time.Duration) {
	w.t.Helper()
	for range d / round {
		time.Sleep(round)
		w.catchUp()
	}
}

func (w *world) mustHave(ids ...string) {
	w.t.Helper()
	for _, id := range ids {
		if _, isKnown := w.facts[id]; !isKnown {
			w.t.Fatalf("%s was missed", id)
		}
	}
}

// play lists a story's events, and returns their webhooks' bodies.
func (w *world) play(story sample.Story, sale sample.Sale) [][]byte {
	w.t.Helper()
	bodies, err := sample.Play(w.endpoint, story, sale)
	w.must(err)
	w.must(w.Add(bodies...))
	return bodies
}

func same[T any](t failer, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got)\n%s", diff)
	}
}

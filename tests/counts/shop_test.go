// Package counts_test checks the overview's counts, and the lists that they open, against the table itself.
// Its stacks run on a virtual clock, over indexes that can lag.
package counts_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/paidonce/paidonce/shared/app/service"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/handlers/console"
	"github.com/paidonce/paidonce/shared/handlers/sweeper"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/tests/memstack"
)

const day = 24 * time.Hour

// shop has the endpoints "main" and "second" at one account, and "shared" at another. Its workers run only when told to.
type shop struct {
	t *testing.T
	*memstack.Stack
	service *service.Service
	console http.Handler
	session string
	events  int
}

var accounts = map[string]string{"main": "acct_shop", "second": "acct_shop", "shared": "acct_shared"}

func inShop(t *testing.T, test func(*shop)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2027, 1, 20, 23, 0, 0, 0, time.UTC)))
		s := &shop{t: t, Stack: memstack.Open(t)}
		s.service = must(service.ForKey(t.Context(), s.Stack.Stack, "localhost", memstack.AdminKey))(t)
		for name, account := range accounts {
			must(s.service.PutEndpoint(t.Context(), name, wire.EndpointRequest{
				EndpointSettings: wire.EndpointSettings{Provider: "stripe", Account: account, Shared: name == "shared"},
				Rotation:         wire.Rotation{Secret: new("whsec_made_up_for_the_counts")},
			}))(t)
		}
		s.console = console.New(s.Stack.Stack)
		signIn := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/console/sign-in", strings.NewReader(url.Values{"key": {memstack.AdminKey}}.Encode()))
		signIn.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		answer := httptest.NewRecorder()
		s.console.ServeHTTP(answer, signIn)
		s.session, _, _ = strings.Cut(answer.Header().Get("Set-Cookie"), ";")
		test(s)
	})
}

func must[V any](v V, err error) func(*testing.T) V {
	return func(t *testing.T) V {
		t.Helper()
		scenario.Must(t, err)
		return v
	}
}

// get returns a page of the console, which must answer 200.
func (s *shop) get(address string) string {
	s.t.Helper()
	r := httptest.NewRequestWithContext(s.t.Context(), http.MethodGet, address, nil)
	r.Header.Set("Cookie", s.session)
	answer := httptest.NewRecorder()
	s.console.ServeHTTP(answer, r)
	if answer.Code != http.StatusOK {
		s.t.Fatalf("%s answered %d:\n%s\n%s", address, answer.Code, answer.Body, s.Logged())
	}
	return answer.Body.String()
}

func source(endpoint string) ledger.Source {
	return ledger.Source{Endpoint: endpoint, Scope: ledger.ScopeOf("stripe", accounts[endpoint], event.Live), Shared: endpoint == "shared"}
}

func (s *shop) arrival(endpoint string, facts event.Payment) ledger.Arrival {
	s.events++
	return ledger.Arrival{
		Source: source(endpoint), Mode: event.Live, Now: event.At(time.Now()),
		Facts: event.Event{ID: fmt.Sprint("evt_", s.events), Type: "made.up", Payment: &facts},
	}
}

// hear applies an event.
func (s *shop) hear(endpoint string, facts event.Payment) {
	s.t.Helper()
	arrival := s.arrival(endpoint, facts)
	s.Must(func(tx *store.Tx) error { ledger.ApplyArrival(tx, arrival); return nil })
}

// register makes the order that the payment with the same id pays.
func (s *shop) register(id string, grants ...wire.Promise) {
	s.t.Helper()
	must(s.service.PutOrder(s.t.Context(), id, wire.OrderRequest{
		Terms:    wire.Terms{Price: wire.Price{Amount: "49.00", Currency: "USD"}, Grants: append(grants, wire.Promise{Type: ledger.GrantLicense, Product: "pro"})},
		Attempts: []wire.Attempt{{Endpoint: "main", Reference: "cs_" + id}},
	}))(s.t)
}

func paid(id string, age time.Duration) event.Payment {
	return event.Payment{
		IDs: []string{id}, References: []string{"cs_" + id}, Status: event.Paid, PaidAt: event.At(time.Now().Add(-age)),
		Currency: "USD", Figures: event.Figures{Subtotal: "49.00", Total: "49.00"},
	}
}

func refunded(id string) event.Payment {
	return event.Payment{IDs: []string{id}, Refunds: []event.Reversal{{ID: "re", Outcome: event.Returned, Whole: true, At: 1}}}
}

func partlyRefunded(id string) event.Payment {
	return event.Payment{IDs: []string{id}, Refunds: []event.Reversal{{ID: "re_part", Outcome: event.Returned, Amount: "1.00", At: 1}}}
}

func disputed(id string) event.Payment {
	return event.Payment{IDs: []string{id}, Disputes: []event.Reversal{{ID: "dp", Outcome: event.Open, Whole: true, At: 1}}}
}

// stock stores the payments old_0 and up, evenly over a time that ends an hour ago. It leaves no marks, so it comes before any sweep.
// As format 1 did, it can leave their entries without a label.
func (s *shop) stock(n int, over time.Duration, labelled bool) {
	s.t.Helper()
	var changes store.Changeset
	for i := range n {
		facts := paid(fmt.Sprint("old_", i), time.Hour+over/time.Duration(n)*time.Duration(i))
		p := &ledger.Payment{Source: source("shared"), ID: facts.IDs[0], Facts: facts, Since: facts.PaidAt, State: ledger.Unmatched, Events: []ledger.PaymentEvent{{Event: "old"}}}
		item := must(store.Encode(ledger.PaymentKey(p.Scope, p.ID), p))(s.t)
		if !labelled {
			item.Label = ""
		}
		changes.Puts = append(changes.Puts, item)
		if len(changes.Puts) == 100 || i == n-1 {
			scenario.Must(s.t, s.Table.Commit(s.t.Context(), changes, "stock"))
			changes.Puts = nil
		}
	}
}

func (s *shop) sweep() {
	s.t.Helper()
	function := sweeper.New(s.Stack.Stack)
	function.Alert = func(context.Context, string, string) error { return nil }
	scenario.Must(s.t, function.Handle(s.t.Context()))
}

// consume does the work that the event queue has.
func (s *shop) consume() {
	s.t.Helper()
	for {
		keys := s.Receive(s.Config.EventQueue)
		if len(keys) == 0 {
			return
		}
		for _, key := range keys {
			s.Must(func(tx *store.Tx) error { return ledger.Process(tx, store.Key(key)) })
		}
	}
}

// payments returns every payment with money, from the table and not from an index.
func (s *shop) payments() map[string]*ledger.Payment {
	s.t.Helper()
	all := map[string]*ledger.Payment{}
	for key, doc := range s.Dump() {
		if key.Kind() != ledger.KindPayment {
			continue
		}
		if p := must(store.Decode[ledger.Payment](store.Item{Version: "any", Doc: []byte(doc)}))(s.t); p.Since != 0 {
			all[p.ID] = p
		}
	}
	return all
}

// Package standing_test holds what the service and the console say of an order to what happened to it.
// Its stack is in memory and its clock is made up, so months pass at once and each delivery gets the outcome that a test chooses.
package standing_test

import (
	"cmp"
	"html"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/paidonce/paidonce/shared/app/auth"
	"github.com/paidonce/paidonce/shared/app/service"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/access"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/handlers/console"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/providers/sample"
	"github.com/paidonce/paidonce/tests/memstack"
)

const day = 24 * time.Hour

var (
	license = ledger.Grant{Type: ledger.GrantLicense, Product: "editor"}
	credits = ledger.Grant{Type: ledger.GrantCredits, Amount: 100}
	course  = ledger.Grant{Type: ledger.GrantEntitlement, Name: "course"}
	monthly = &ledger.Recurrence{Interval: "month"}
	ann     = ledger.Operator{Name: "ann", Note: "as agreed"}

	arrives = ledger.Outcome{Result: ledger.Done, Detail: "the POST got status 200"}
	refused = ledger.Outcome{Result: ledger.Rejected, Detail: "the POST got status 400"}
	broken  = ledger.Outcome{Result: ledger.Unknown, Detail: "the POST got status 500"}
	down    = ledger.Outcome{Result: ledger.NotDone, Detail: "the connection was refused"}
)

func deliveryTo(name string) ledger.Grant {
	return ledger.Grant{Type: ledger.GrantDelivery, Destination: name}
}

// shop has the order 1, of the customer bob, which the checkout cs_1 pays.
type shop struct {
	t        *testing.T
	stack    *memstack.Stack
	service  *service.Service
	endpoint providers.Endpoint
}

// story runs a test that starts on 1 January 2027.
func story(t *testing.T, provider string, run func(*shop)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)))
		s := &shop{t: t, stack: memstack.Open(t), endpoint: providers.Endpoint{Provider: provider, Account: "shop"}}
		if provider == "custom" {
			s.endpoint = sample.Custom()
		}
		s.service = service.New(s.stack.Stack, "pay.example", auth.Caller{Name: "ann", Role: access.Admin})
		run(s)
	})
}

func (s *shop) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *shop) source() ledger.Source {
	return ledger.Source{Endpoint: s.endpoint.Provider, Scope: ledger.ScopeOf(s.endpoint.Provider, s.endpoint.Account, event.Live)}
}

// do commits a rule a minute after the last.
func (s *shop) do(rule store.Rule) {
	s.t.Helper()
	time.Sleep(time.Minute)
	s.stack.Must(rule)
}

// register makes order 1.
func (s *shop) register(recurrence *ledger.Recurrence, grants ...ledger.Grant) {
	s.t.Helper()
	reference := sample.Reference(s.endpoint, sample.Sale{Payment: "pi_1", Reference: "cs_1"})
	s.do(func(tx *store.Tx) error {
		return ledger.RegisterOrder(tx, ledger.Registration{
			ID: "1", Customer: "bob", Email: "bob@example.com",
			Terms:    ledger.Terms{Amount: "49.00", Currency: "USD", Grants: grants, Recurrence: recurrence},
			Attempts: []ledger.Attempt{{Endpoint: s.endpoint.Provider, Scope: s.source().Scope, Kind: ledger.ByReference, ID: reference}},
		})
	})
}

func (s *shop) play(story sample.Story, sale sample.Sale) {
	s.t.Helper()
	sale.Payment = cmp.Or(sale.Payment, "pi_1")
	sale.Reference = cmp.Or(sale.Reference, "cs_1")
	sale.Amount = cmp.Or(sale.Amount, "49.00")
	sale.Currency = "USD"
	sale.At = cmp.Or(sale.At, time.Now())
	bodies, err := sample.Play(s.endpoint, story, sale)
	s.check(err)
	for _, body := range bodies {
		facts, err := s.endpoint.Read(providers.NoHeaders, body)
		s.check(err)
		s.do(func(tx *store.Tx) error {
			ledger.ApplyArrival(tx, ledger.Arrival{Source: s.source(), Account: s.endpoint.Account, Mode: event.Live, Now: tx.Now, Facts: facts})
			return nil
		})
	}
	s.wait(0)
}

func (s *shop) sell(grants ...ledger.Grant) {
	s.t.Helper()
	s.register(nil, grants...)
	s.play(sample.Purchase, sample.Sale{})
}

func (s *shop) subscribe(grants ...ledger.Grant) {
	s.t.Helper()
	s.register(monthly, grants...)
	s.play(sample.Purchase, sample.Sale{Subscription: "sub_1"})
}

// wait lets some time pass, and then does the work of payments and orders that is due.
func (s *shop) wait(d time.Duration) {
	s.t.Helper()
	time.Sleep(d)
	for _, key := range slices.Sorted(maps.Keys(s.stack.Dump())) {
		if key.Kind() == ledger.KindPayment || key.Kind() == ledger.KindOrder {
			s.stack.Must(func(tx *store.Tx) error { return ledger.Process(tx, key) })
		}
	}
}

// send tries one of order 1's deliveries. The destination named mail is a mail destination.
func (s *shop) send(destination string, sequence int, outcome ledger.Outcome) {
	s.t.Helper()
	key := ledger.DeliveryKey("1", destination, sequence)
	recovery := ledger.Recovery{Mode: ledger.Manual, RetryFor: 30 * day}
	var begun ledger.Delivery
	s.do(func(tx *store.Tx) error {
		if destination == "mail" {
			begun, _ = ledger.BeginMail(tx, key, recovery)
		} else {
			begun = ledger.BeginDelivery(tx, key, recovery)
		}
		return nil
	})
	if begun.Task != "" {
		s.stack.Must(func(tx *store.Tx) error { ledger.EndDelivery(tx, key, begun, recovery, outcome); return nil })
	}
}

// decide resolves order 1's open review, and returns its id.
func (s *shop) decide(action ledger.Action) string {
	s.t.Helper()
	reviews := slices.DeleteFunc(s.order().Reviews, func(r wire.Review) bool { return r.Resolution != nil })
	if len(reviews) != 1 {
		s.t.Fatalf("the open reviews are %+v", reviews)
	}
	s.do(func(tx *store.Tx) error {
		return ledger.ResolveReview(tx, reviews[0].ID, ledger.Decision{Operator: ann, Action: action})
	})
	return reviews[0].ID
}

func (s *shop) revoke() {
	s.t.Helper()
	s.do(func(tx *store.Tx) error { return ledger.RevokeOrder(tx, "1", ann) })
}

func (s *shop) order() wire.Order {
	s.t.Helper()
	o, err := s.service.Order(s.t.Context(), "1")
	s.check(err)
	return o
}

// stands requires order 1's standing, in the API and on its page.
func (s *shop) stands(want string) {
	s.t.Helper()
	if got := s.order().Standing; got != want {
		s.t.Errorf("the standing is\n%s\nwant\n%s", got, want)
	}
	s.page("orders/1").has(want)
}

// text is what a person reads on a page.
type text struct {
	t     *testing.T
	words string
}

var (
	tag        = regexp.MustCompile(`<[^>]*>`)
	folded     = regexp.MustCompile(`(?s)<details[^>]* id="records".*?</details>`)
	codeField  = regexp.MustCompile(`<dd class="id">.*?</dd>`)
	identifier = regexp.MustCompile(`\b[a-z]{4,}[_.][a-z]{4,}\b`)
)

// page reads a page of the console, without what is folded away. No page may have one of the API's identifiers in its prose.
func (s *shop) page(path string) text {
	s.t.Helper()
	signIn := httptest.NewRequestWithContext(s.t.Context(), http.MethodPost, "/console/sign-in", strings.NewReader("key="+memstack.AdminKey))
	signIn.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	session := httptest.NewRecorder()
	console.New(s.stack.Stack).ServeHTTP(session, signIn)
	request := httptest.NewRequestWithContext(s.t.Context(), http.MethodGet, "/console/"+path, nil)
	for _, cookie := range session.Header().Values("Set-Cookie") {
		pair, _, _ := strings.Cut(cookie, ";")
		request.Header.Add("Cookie", pair)
	}
	answer := httptest.NewRecorder()
	console.New(s.stack.Stack).ServeHTTP(answer, request)
	if answer.Code != http.StatusOK {
		s.t.Fatalf("%s answered %d: %s", path, answer.Code, answer.Body)
	}
	_, body, _ := strings.Cut(answer.Body.String(), "<main")
	body = codeField.ReplaceAllString(folded.ReplaceAllString(body, ""), "")
	words := strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(body, " "))), " ")
	if found := identifier.FindString(words); found != "" {
		s.t.Errorf("%s has the identifier %s:\n%s", path, found, words)
	}
	return text{s.t, words}
}

func (x text) has(parts ...string) text {
	x.t.Helper()
	for _, part := range parts {
		if !strings.Contains(x.words, part) {
			x.t.Errorf("%q is missing from:\n%s", part, x.words)
		}
	}
	return x
}

func (x text) lacks(parts ...string) {
	x.t.Helper()
	for _, part := range parts {
		if strings.Contains(x.words, part) {
			x.t.Errorf("%q is in:\n%s", part, x.words)
		}
	}
}

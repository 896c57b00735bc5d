package catchup_test

import (
	"flag"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/local/template"
	"github.com/paidonce/paidonce/shared/remote"
)

var sales = flag.Int("sales", 150, "how many sales to play with and without their webhooks")

// callsPerKill is how many calls a function makes, on average, before it is killed.
const callsPerKill = 200

// outcome is all that buyers and the merchant can see, by the order, customer, license or review that it is about.
type outcome map[string]string

func TestSalesEndTheSameWithoutTheirWebhooks(t *testing.T) {
	t.Parallel()
	trade := newTrade(*sales)
	var want, none, half outcome
	play := func(t *testing.T, name string, into *outcome, dropped float64, killOneIn int) {
		t.Helper()
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inBubble(t, func(s *shop) { *into = s.play(trade, dropped, killOneIn) })
		})
	}
	t.Cleanup(func() { // By then all three have ended.
		expectSame(t, "with no webhook", want, none)
		expectSame(t, "with half of them", want, half)
	})
	play(t, "with every webhook", &want, 0, 0)
	play(t, "with none", &none, 1, callsPerKill)
	play(t, "with half", &half, 0.5, callsPerKill)
}

// play drops a share of the webhooks, and kills a function at one call in so many. It ends at the same time in every run.
func (s *shop) play(t *trade, dropped float64, killOneIn int) outcome {
	dice := rand.New(rand.NewPCG(2, 2))
	s.killer = killer{dice: rand.New(rand.NewPCG(3, 3)), oneIn: killOneIn, kills: map[string]int{}}
	events, sent := 0, 0
	for _, st := range t.steps {
		// A story's events are all within a few seconds of its time.
		if wait := time.Until(st.sale.At.Add(5 * time.Second)); wait > 0 {
			s.work()
			s.pass(wait)
		}
		for _, body := range s.happen(st) {
			events++
			if dice.Float64() >= dropped {
				sent++
				s.post(st.provider, body)
			}
		}
	}
	s.pass(time.Until(t.steps[len(t.steps)-1].sale.At.Add(remote.FoundWithin)))
	s.killer.oneIn = 0
	s.pass(10 * time.Minute)
	s.Logf("%d events, %d webhooks, kills: %v", events, sent, s.killer.kills)
	if killOneIn > 0 && s.killer.kills[template.Puller] == 0 {
		s.Error("the puller was never killed")
	}

	if status := s.call("GET /v1/status", ""); status.Get("[pending_events,waiting_events,pending_deliveries]").Raw != "[0,0,0]" {
		s.Errorf("work is left: %s", status.Raw)
	}
	seen := outcome{}
	if diff := cmp.Diff(t.statuses, s.readOrders(seen)); diff != "" {
		s.Errorf("orders by status (-want +got):\n%s", diff)
	}
	if !slices.ContainsFunc(slices.Collect(maps.Values(seen)), func(record string) bool { return gjson.Get(record, "balances.0.expires_at").Exists() }) {
		s.Error("no customer has credits that lapse")
	}
	if diff := cmp.Diff(t.reviews, s.readReviews(seen)); diff != "" {
		s.Errorf("open reviews by reason (-want +got):\n%s", diff)
	}
	return seen
}

// readOrders adds every order with its customer and license, and counts the orders by status.
func (s *shop) readOrders(seen outcome) map[string]int {
	statuses := map[string]int{}
	for _, order := range s.list("/v1/orders?limit=100") {
		id, status, customer := order.Get("id").Str, order.Get("status").Str, order.Get("customer").Str
		statuses[status]++
		seen["order "+id] = order.Get("{status,customer,email,product,amount,currency,items,subscription,status_url}").Raw
		seen["grants "+id] = order.Get("grants").Raw
		if seen["customer "+customer] == "" {
			seen["customer "+customer] = s.readCustomer(customer)
		}
		key := order.Get(`grants.#(type=="license").key`)
		if key.Exists() {
			seen["license "+id] = s.call("POST /v1/licenses/verify", `{"key":`+key.Raw+`}`).Raw
		}
		if status == "fulfilled" && (!key.Exists() || order.Get("status_url").Str == "" || s.announced[id] == "") {
			s.Errorf("a fulfilled order lacks its key, its status URL or its delivery: %s", order.Raw)
		}
	}
	return statuses
}

// readCustomer returns a customer, whose balances have their expiries. Their history depends on the order of arrival, so it must only sum to their credits.
func (s *shop) readCustomer(id string) string {
	customer := s.call("GET /v1/customers/"+id, "", http.StatusNotFound)
	var sum int64
	if customer.Get("credits").Exists() {
		for _, entry := range s.list("/v1/customers/" + id + "/history?limit=100") {
			sum += entry.Get("amount").Int()
		}
	}
	if sum != customer.Get("credits").Int() {
		s.Errorf("the history sums to %d for %s", sum, customer.Raw)
	}
	return customer.Get("{id,credits,balances,entitlements,status}").Raw
}

// readReviews adds every open review, and counts them by reason.
// Its evidence is left out, since that calls a payment by whichever of its ids came first.
func (s *shop) readReviews(seen outcome) map[string]int {
	reasons := map[string]int{}
	for _, review := range s.list("/v1/reviews?status=open&limit=100") {
		reasons[review.Get("reason").Str]++
		seen["review "+review.Get("[order,reason]").Raw] = review.Get("{endpoint,next_action,actions,payment.state,payment.amount}").Raw
	}
	return reasons
}

func expectSame(t *testing.T, run string, want, got outcome) {
	t.Helper()
	all := outcome{}
	maps.Copy(all, want)
	maps.Copy(all, got)
	differing := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return want[name] == got[name] })
	for _, name := range differing[:min(len(differing), 12)] {
		t.Errorf("%s\nwith every webhook: %s\n%s: %s", name, want[name], run, got[name])
	}
	t.Logf("%s, %d of %d records differ", run, len(differing), len(all))
}

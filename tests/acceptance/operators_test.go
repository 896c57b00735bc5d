package acceptance

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/access"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local/scenario"
)

func operate(s *scenario.Shop, sale scenario.Sale, action string) wire.Order {
	s.Helper()
	return scenario.Post[wire.Order](s, sale.Path()+"/"+action, wire.Note{Note: "the buyer asked"})
}

// twoOperators returns the way to have two people make one request at the same moment.
func twoOperators(s *scenario.Shop) func(request, body string) map[int]int {
	keys := []wire.Key{newKey(s, access.Support), newKey(s, access.Support)}
	return func(request, body string) map[int]int {
		return codes(scenario.AtOnce(s, 2, func(i int) (answer, error) {
			return try(s, keys[i].Key, request, body, "Idempotency-Key", scenario.ID(""))
		}))
	}
}

func actions(o wire.Order) []ledger.MessageType {
	return each(o.Deliveries, func(d wire.Delivery) ledger.MessageType { return d.Action })
}

func TestTwoOperatorsRulingOnAnOrderHaveOneEffect(t *testing.T) {
	t.Parallel()
	s := onLive(t)
	both, service := twoOperators(s), s.Destination(ledger.Idempotent)
	sale := s.Sell(scenario.Yolfi(), service.Grant())
	for i, step := range []struct {
		action string
		want   scenario.Outcome
	}{{"fulfill", scenario.Fulfilled()}, {"redeliver", scenario.Fulfilled()}, {"revoke", scenario.Nothing()}} {
		scenario.Want(s, step.action, both("POST "+sale.Path()+"/"+step.action, `{"note":"by phone"}`), map[int]int{http.StatusOK: 2})
		s.Delivery(sale, i+1)
		s.Expect(sale, step.want)
	}
	order := s.Order(sale)
	scenario.Want(s, "the deliveries", actions(order), []ledger.MessageType{ledger.OrderFulfilled, ledger.OrderFulfilled, ledger.OrderRevoked})
	scenario.Want(s, "the effects", service.Effects(), each(order.Deliveries, func(d wire.Delivery) string { return d.ID }))

	s.Pay(sale)
	s.Expect(sale, scenario.Nothing(ledger.OrderCancelled)) // No later event overrides the revocation.
}

func TestTwoOperatorsMendingOneBalanceMendItOnce(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	sale := bought(s)
	got := twoOperators(s)("POST /v1/customers/"+sale.Customer+"/adjustments", `{"amount":25,"balance":100,"note":"goodwill"}`)
	scenario.Want(s, "the answers", got, map[int]int{http.StatusOK: 1, http.StatusConflict: 1})
	scenario.Want(s, "credits", credits(s, sale), 125)
}

func underpaid(s *scenario.Shop) (sale scenario.Sale, review string) {
	s.Helper()
	sale = s.Sell(scenario.Yolfi())
	paying("40.00", "USD")(s, sale)
	return sale, s.Payment(sale).OpenReviews[0]
}

func TestTwoOperatorsResolvingOneReviewHaveOneEffect(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	sale, id := underpaid(s)
	got := twoOperators(s)("POST /v1/reviews/"+id+"/resolve", `{"action":"fulfill","note":"close enough"}`)
	scenario.Want(s, "the answers", got, map[int]int{http.StatusOK: 1, http.StatusConflict: 1})
	s.Expect(sale, scenario.Fulfilled())
	if r := scenario.Get[wire.Review](s, "/v1/reviews/"+id); !strings.HasPrefix(r.Resolution.By, "support-") || r.Resolution.Note != "close enough" || r.Evidence == "" {
		t.Errorf("the review is %+v, resolved as %+v", r, r.Resolution)
	}
}

func TestABulkDecisionTakesOnlyWhatItsDryRunShowed(t *testing.T) {
	t.Parallel()
	s := unswept(t)
	first, a := underpaid(s)
	second, b := underpaid(s)
	over := s.Sell(scenario.Yolfi())
	paying("50.00", "USD")(s, over)
	decision := wire.BulkDecision{Reason: ledger.AmountMismatch, Action: ledger.Fulfill, Note: wire.Note{Note: "the price was wrong"}}
	for _, c := range []struct {
		dry  bool
		want scenario.Outcome
	}{{true, scenario.Nothing(ledger.AmountMismatch)}, {false, scenario.Fulfilled()}} {
		decision.DryRun = c.dry
		results := scenario.Post[wire.Page[wire.BulkResult]](s, "/v1/reviews/resolve", decision).Items
		scenario.Want(s, "the reviews", each(results, func(r wire.BulkResult) string { return r.ID + r.Error }), []string{a, b})
		s.Expect(first, c.want)
		s.Expect(second, c.want)
	}
	s.Expect(over, scenario.Fulfilled(ledger.Overpayment))
}

func TestTheTimelineSaysWhatHappenedAndWhy(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	sale, id := underpaid(s)
	resolve(s, id, ledger.Fulfill)
	moments := operate(s, sale, "revoke").Timeline
	want := [][]string{
		{"Registered", "49.00 USD"}, {sale.Reference}, {"payment.confirmed", sale.Payment}, {"Paid 40.00 USD"}, {"Wrong amount", "40.00 USD"},
		{"by hand", "looked it up", "root"}, {"Fulfilled", sale.Payment, "100 credits"}, {"Revoked", "the buyer asked", "root", "Took back"},
	}
	if len(moments) != len(want) || !slices.IsSortedFunc(moments, func(a, b wire.Moment) int { return a.At.Compare(b.At) }) {
		t.Fatalf("the timeline is %+v", moments)
	}
	for i, m := range moments {
		wantText(s, m.What+" "+m.Effect+" "+m.Why+" "+m.By, want[i]...)
	}
}

func TestOneSearchFindsAnOrderByAnythingThatABuyerMightQuote(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	sale := s.Sell(scenario.Yolfi())
	paid := s.Pay(sale)
	search := func(q string) wire.Findings {
		return scenario.Get[wire.Findings](s, "/v1/search?q="+url.QueryEscape(q))
	}
	ids := func(orders []wire.OrderSummary) []string {
		return each(orders, func(o wire.OrderSummary) string { return o.ID })
	}
	key := s.Order(sale).Grants[0].Key
	for _, q := range []string{sale.ID, " " + sale.ID + "\n", sale.Customer, key, strings.ToLower(key), sale.Reference, sale.Payment, paid.ProviderID} {
		scenario.Want(s, "the orders for "+q, ids(search(q).Orders), []string{sale.ID})
	}
	for _, q := range []string{sale.Reference, sale.Payment, paid.ProviderID} {
		scenario.Want(s, "the list for "+q, ids(scenario.Get[wire.Page[wire.OrderSummary]](s, "/v1/orders?reference="+q).Items), []string{sale.ID})
	}
	scenario.Want(s, "the orders for a stranger", ids(search("nobody").Orders), nil)

	stray := viaLink(s.NewSale(scenario.Yolfi()), scenario.ID("link_"), "")
	stray.Email = scenario.ID("Stray.") + "@example.com"
	s.Pay(stray)
	for _, q := range []string{stray.Payment, strings.ToLower(stray.Email)} {
		scenario.Want(s, "the payments for "+q, each(search(q).Payments, func(p wire.Payment) string { return p.ID }), []string{stray.Payment})
	}
}

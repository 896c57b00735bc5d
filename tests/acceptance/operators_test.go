package acceptance

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/access"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/local"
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
		body := `{"note":"by phone","version":"` + s.Order(sale).Version + `"}`
		scenario.Want(s, step.action, both("POST "+sale.Path()+"/"+step.action, body), map[int]int{http.StatusOK: 1, http.StatusConflict: 1})
		s.Delivery(sale, i+1)
		s.Expect(sale, step.want)
	}
	order := s.Order(sale)
	scenario.Want(s, "the deliveries", actions(order), []ledger.MessageType{ledger.OrderFulfilled, ledger.OrderFulfilled, ledger.OrderRevoked})
	scenario.Want(s, "the effects", service.Effects(), each(order.Deliveries, func(d wire.Delivery) string { return d.ID }))

	s.Pay(sale)
	s.Expect(sale, scenario.Nothing(ledger.OrderCancelled)) // No later event overrides the revocation.
}

func TestTwoOperatorsWhoNameNoVersionHaveOneEffectAndBothTheirNotes(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	both, sale := twoOperators(s), s.Sell(scenario.Yolfi())
	for _, step := range []struct {
		action string
		want   scenario.Outcome
	}{{"fulfill", scenario.Fulfilled()}, {"revoke", scenario.Nothing()}} {
		scenario.Want(s, step.action, both("POST "+sale.Path()+"/"+step.action, `{"note":"by phone"}`), map[int]int{http.StatusOK: 2})
		s.Expect(sale, step.want)
	}
	noted := slices.DeleteFunc(s.Order(sale).Timeline, func(m wire.Moment) bool { return m.Why != "by phone" })
	scenario.Want(s, "the steps with a note", each(noted, func(m wire.Moment) string { return m.What }), []string{"Fulfilled", "Note", "Revoked", "Note"})
}

func TestAPreviewStoresNothingAndItsVersionsHoldTheDecisionToIt(t *testing.T) {
	t.Parallel()
	s := unswept(t)
	sale, id := underpaid(s)
	path := "/v1/reviews/" + id + "/resolve"
	d := wire.Decision{Action: ledger.Fulfill, Note: wire.Note{Note: "a note that only a decision keeps"}}
	effect := scenario.Post[wire.Effect](s, path+"/preview", d)
	o := effect.Orders[0]
	scenario.Want(s, "the order", []string{o.ID, o.Customer, string(o.Amount), o.Status, o.NewStatus}, []string{sale.ID, sale.Customer, "49.00", "open", "fulfilled"})
	scenario.Want(s, "the credits", o.Credits, 100)
	wantText(s, strings.Join(effect.Warnings, " "), "40.00 USD", "49.00 USD")
	scenario.Want(s, "the items with the note", holding(s, d.Note.Note), nil)
	s.Expect(sale, scenario.Nothing(ledger.AmountMismatch))

	operate(s, sale, "fulfill")
	stale := fmt.Sprintf(`{"action":"fulfill","note":"close enough","version":%q,"order_version":%q}`, effect.Version, effect.OrderVersion)
	wantText(s, expect(s, http.StatusConflict, s.APIKey, "POST "+path, stale).Body, "fulfilled by root", "the buyer asked")
}

func TestTwoOperatorsMovingOnePaymentPayOneOrder(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	mistyped, id := underpaid(s)
	resolve(s, id, ledger.Fulfill)
	targets, version := []scenario.Sale{s.Sell(scenario.Yolfi()), s.Sell(scenario.Yolfi())}, s.Payment(mistyped).Version
	answers := scenario.AtOnce(s, 2, func(i int) (answer, error) {
		body := fmt.Sprintf(`{"endpoint":"yolfi","id":%q,"action":"move","order":%q,"note":"mistyped","version":%q}`, mistyped.Payment, targets[i].ID, version)
		return try(s, s.APIKey, "POST /v1/payments/decide", body)
	})
	scenario.Want(s, "the answers", codes(answers), map[int]int{http.StatusOK: 1, http.StatusConflict: 1})
	winner := slices.IndexFunc(answers, func(a answer) bool { return a.Code == http.StatusOK })
	s.Expect(targets[winner], scenario.Fulfilled())
	s.Expect(targets[1-winner], scenario.Nothing())
	s.Expect(mistyped, scenario.Nothing())
}

func TestErasureRemovesTheNotesOnAPaymentAndItsReviews(t *testing.T) {
	t.Parallel()
	s := alone(t, local.Options{})
	sale, id := underpaid(s)
	const detail = "lives at 7 Elm Street"
	note := wire.Note{Note: "The buyer " + detail}
	for _, action := range []ledger.Action{ledger.Reprocess, ledger.Dismiss} {
		scenario.Post[wire.Review](s, "/v1/reviews/"+id+"/resolve", wire.Decision{Action: action, Note: note})
	}
	for _, action := range []ledger.Action{ledger.Reopen, ledger.MarkRefunded} {
		scenario.Post[wire.Payment](s, "/v1/payments/decide", wire.PaymentDecision{Endpoint: "yolfi", ID: sale.Payment, Action: action, Note: note})
	}
	scenario.Want(s, "the items with the note", holding(s, detail), []store.Kind{ledger.KindOrder, ledger.KindPayment, ledger.KindReview})
	expect(s, http.StatusOK, s.APIKey, "POST /v1/customers/"+sale.Customer+"/erase", "")
	scenario.Want(s, "after erasure", holding(s, detail), nil)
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

package console_test

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/access"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

// changeCredits posts to a route of a customer's under an idempotency key.
func changeCredits[B any](s *shop, customer, route, key string, body B) {
	s.t.Helper()
	request := client.Request{Method: http.MethodPost, Path: "/v1/customers/" + customer + route, Header: map[string]string{"Idempotency-Key": key}}
	must(client.Call[wire.Entry](s.t.Context(), s.api, request, body))(s.t)
}

// seedCredits gives user-58 one entry of each kind, and 405 credits in three balances. It returns the pages by name.
func (s *shop) seedCredits() map[string]string {
	s.t.Helper()
	const customer = "user-58"
	free := func(id string, terms wire.Terms) {
		s.put(id, wire.OrderRequest{Terms: terms, Customer: customer, Free: true})
	}
	lasting := func(amount int64, days int) wire.Promise {
		return wire.Promise{Type: ledger.GrantCredits, Amount: amount, ExpiresDays: days}
	}
	free("signup-user-58", wire.Terms{Grants: []wire.Promise{lasting(20, 0)}})
	s.register("ord-2950", customer, lasting(50, 30))
	s.play("stripe", sample.Purchase, sample.Sale{Payment: "pi_3Qa1LmOld", Reference: "cs_ord-2950", At: time.Now().AddDate(0, 0, -31)})
	s.settled()
	s.sell("ord-3201", customer, lasting(100, 365))
	s.sell("ord-3202", customer, credits)
	s.play("stripe", sample.Refund, sample.Sale{Payment: "pi_ord-3202", Reference: "cs_ord-3202"})
	s.settled()
	free("gift-user-58", wire.Terms{Price: price, Subscription: &wire.Recurrence{Interval: "month"}, Grants: []wire.Promise{
		{Type: ledger.GrantCredits, Amount: 300, Expires: ledger.ExpiresPeriod, TrialAmount: 50}, course,
	}})
	changeCredits(s, customer, "/debits", "render-1", wire.DebitRequest{Amount: 40, Note: "Render job"})
	changeCredits(s, customer, "/debits/render-1/refund", "", wire.RefundRequest{Amount: 15, Note: "Three frames failed"})
	changeCredits(s, customer, "/adjustments", "sorry", wire.AdjustmentRequest{Amount: 10, Note: wire.Note{Note: "Sorry for the outage"}})
	return map[string]string{"customer-credits": "/console/customers/" + customer, "order-free": "/console/orders/gift-user-58"}
}

// href is the address of the first link whose text starts so.
func (p page) href(text string) string {
	p.t.Helper()
	return html.UnescapeString(p.find(`href="([^"]*)">` + regexp.QuoteMeta(text)))
}

// history is the part of a customer's page that has their history.
func (p page) history() page {
	p.t.Helper()
	p.html = p.find(`(?s)id="history">(.*?)</section>`)
	return p
}

// changes are the amounts that a page of the history shows.
func (p page) changes() (amounts []int) {
	p.t.Helper()
	for _, match := range regexp.MustCompile(`<strong>([+-]\d+)</strong>`).FindAllStringSubmatch(html.UnescapeString(p.history().html), -1) {
		amounts = append(amounts, must(strconv.Atoi(match[1]))(p.t))
	}
	return amounts
}

func TestACustomersPageExplainsTheirCreditsAndLinksEachCause(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	pages := s.seedCredits()
	v := s.visitor(s.key("helpdesk", access.Support))
	balances := must(client.Get[wire.Customer](t.Context(), s.api, "/v1/customers/user-58"))(t).Balances
	p := v.get(pages["customer-credits"]).is(http.StatusOK, "<strong>405</strong>", "<b>30</b> with no expiry",
		"<b>275</b> until "+balances[0].ExpiresAt.Format("2 Jan 2006"), "<b>100</b> until "+balances[1].ExpiresAt.Format("2 Jan 2006"), `"number">Free<`)
	equal(t, "the changes", fmt.Sprint(p.changes()), "[10 15 -40 300 -100 100 100 -50 50 20]")
	history := p.history().is(http.StatusOK, "Adjusted by hand", "Returned", "Three frames failed", "Spent", "Given", "Taken back", "Lapsed unspent", "balance 405")
	v.get(history.href("pi_ord-3201")).is(http.StatusOK, "<h1>pi_ord-3201</h1>")
	v.get(history.href("ord-2950")).is(http.StatusOK, "They lapse after 30 days.").lacks(">Active<")
	v.get(history.href("signup-user-58")).is(http.StatusOK, "This order is free", "<dd>Free</dd>", "Registered as free", "They never lapse.").lacks("No payment has matched")
	v.get(pages["order-free"]).is(http.StatusOK, "Free, listed at 49.00 USD", "when the next period's credits start", "first trial gives 50.")
	// An entry's link outlasts a move of its payment to another order.
	v.get("/console/payment?order=ord-3202&id=pi_ord-3201").is(http.StatusOK, "<h1>pi_ord-3201</h1>", `href="/console/orders/ord-3201"`)
	v.get("/console/payment?order=ord-3202&id=ord-3201").is(http.StatusNotFound)
}

func TestTheWholeHistoryIsPagedAndARefundLeadsToItsDebit(t *testing.T) {
	t.Parallel()
	s := emptyShop(t, local.Options{})
	s.put("gift", wire.OrderRequest{Terms: wire.Terms{Grants: []wire.Promise{{Type: ledger.GrantCredits, Amount: 1000}}}, Customer: "user-9", Free: true})
	for amount := range int64(30) {
		changeCredits(s, "user-9", "/debits", fmt.Sprint("job-", amount+1), wire.DebitRequest{Amount: amount + 1})
	}
	changeCredits(s, "user-9", "/debits/job-2/refund", "", wire.RefundRequest{})
	v := s.visitor(s.APIKey)
	first := v.get("/console/customers/user-9")
	second := v.get(first.history().href("Next page")).lacks("Next page")
	sum := 0
	for _, amount := range append(first.changes(), second.changes()...) {
		sum += amount
	}
	equal(t, "the sum of the pages", int64(sum), s.credits())
	fromDebit := v.get(first.href("what was spent"))
	equal(t, "the changes from the debit on", fmt.Sprint(fromDebit.changes()), "[-2 -1 1000]")
	equal(t, "the first page", fmt.Sprint(v.get(fromDebit.href("First page")).changes()), fmt.Sprint(first.changes()))
	v.get("/console/customers/user-9?entry=yesterday").is(http.StatusUnprocessableEntity)
}

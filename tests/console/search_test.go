package console_test

import (
	"bytes"
	"html"
	"net/http"
	"regexp"
	"testing"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

func TestEveryLinkToSearchFindsSomething(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	s.sell("1001", "user-9", credits)
	s.play("stripe", sample.Purchase, sample.Sale{Payment: "pi_foreign", Account: "acct_other", Subscription: "sub_foreign"})
	s.play("stripe", sample.Purchase, sample.Sale{Payment: "pi_live", Mode: event.Live})
	s.play("stripe", sample.Cancel, sample.Sale{Subscription: "sub_unknown"})
	s.play("stripe", sample.Purchase, sample.Sale{Payment: "pi_stray", Link: "plink_unknown", Named: "Ann\u00a0Lee #1", Email: "a+b@example.com"})
	for _, body := range must(sample.Play(endpoints["stripe"], sample.Purchase, sample.Sale{Payment: "pi_unpaid", Link: "plink_unknown", Order: "nowhere", Amount: "1.00", Currency: "USD"}))(t) {
		if bytes.Contains(body, []byte("checkout.session")) {
			body = bytes.ReplaceAll(body, []byte(`"paid"`), []byte(`"unpaid"`))
			scenario.Must(t, s.send("stripe", signingSecret, bytes.ReplaceAll(body, []byte(`"plink_unknown"`), []byte("null"))))
		}
	}
	s.heard()

	v := s.visitor(s.APIKey)
	pages := []string{"/console/events", "/console/payment?endpoint=stripe&id=pi_stray", "/console/payment?endpoint=stripe&id=pi_unpaid"}
	for _, e := range must(client.Get[wire.Page[wire.Event]](t.Context(), s.api, "/v1/events"))(t).Items {
		pages = append(pages, "/console/events/"+e.ID)
	}
	followed := map[string]bool{}
	for _, path := range pages {
		for _, link := range regexp.MustCompile(`href="(/console/search\?[^"]+)"`).FindAllStringSubmatch(v.get(path).is(http.StatusOK).html, -1) {
			if !followed[link[1]] {
				followed[link[1]] = true
				v.get(html.UnescapeString(link[1])).is(http.StatusOK).lacks("Nothing found")
			}
		}
	}
	equal(t, "enough links were followed", len(followed) > 10, true)
	v.get("/console/search?q=pi_live").is(http.StatusOK).lacks("Nothing found")
	v.get("/console/search?q=Order+%231003").is(http.StatusOK, "Nothing found", "<q>1003</q>").lacks("never arrived")
}

func TestCustomersWhoDifferInLetterCaseAreKeptApart(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	s.sell("lower", "ann", credits)
	s.sell("mixed", "Ann", credits)
	s.put("ann", wire.OrderRequest{
		Terms: wire.Terms{Price: price, Grants: []wire.Promise{credits}}, Customer: "bob", Attempts: []wire.Attempt{{Endpoint: "stripe", Link: "plink_orders"}},
	})
	s.play("stripe", sample.Purchase, sample.Sale{Payment: "pi_of_Ann", Link: "plink_unknown", Named: "Ann"})
	s.play("stripe", sample.Purchase, sample.Sale{Payment: "pi_of_bob", Link: "plink_orders", Named: "ann", Amount: "1.00"})
	s.heard()
	underpaid := s.review(ledger.AmountMismatch).ID

	v := s.visitor(s.APIKey)
	v.get("/console/search?q=ANN").is(http.StatusOK, "differ only in letter case", `href="/console/customers/ann"`, `href="/console/customers/Ann"`)
	v.get("/console/customers/ann").is(http.StatusOK, "/console/orders/lower").lacks("orders/mixed", "pi_of_Ann", "pi_of_bob", underpaid)
	v.get("/console/customers/Ann").is(http.StatusOK, "/console/orders/mixed", "pi_of_Ann").lacks("orders/lower", "pi_of_bob", underpaid)
	v.get("/console/customers/ANN").is(http.StatusNotFound)
	equal(t, "the page for a quoted order", v.get("/console/search?q=Order+%23MIXED.").address, "/console/orders/mixed")
}

package console_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/access"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

func TestEveryLinkWorksAndPayloadTextStaysText(t *testing.T) {
	t.Parallel()
	const id, text = `"'><xss>&amp;\+é`, `</textarea></title></pre>"><xss onload=1>?a=%2F#{{.}}`
	s := openShop(t, local.Options{})
	s.put(id, wire.OrderRequest{
		Terms:    wire.Terms{Price: price, Grants: []wire.Promise{credits, {Type: ledger.GrantLicense, Product: id}, {Type: ledger.GrantEntitlement, Name: id}}},
		Customer: id, Attempts: []wire.Attempt{{Endpoint: "stripe", Reference: "cs_" + text}}, Metadata: wire.Metadata{text: fmt.Appendf(nil, "%q", text)},
	})
	s.pay(text)
	s.play("stripe", sample.Purchase, sample.Sale{Payment: "other" + text, Link: "javascript:" + text, Named: id, Email: text + "@example.com"})
	scenario.Must(t, s.send("stripe", signingSecret, []byte(text)))
	s.settled()
	v := s.visitor(s.APIKey)
	review := v.get("/console/reviews/" + s.review(ledger.UnverifiedAttempt).ID)
	v.act(review, "Assign", "owner", text).confirms("The owner is saved.")
	v.act(review, "Fulfill the order", "order", text, "note", text).is(http.StatusUnprocessableEntity, text).lacks("<xss")
	v.act(v.get("/console/customers/"+url.PathEscape(id)), "Adjust credits", "amount", "1", "note", text).confirms("The balance is adjusted.")
	v.get("/console/orders/"+url.PathEscape(id+"2")).is(http.StatusNotFound, "there is no order").lacks("<xss")

	queue, seen, showing := []string{"/console/", "/console/search?q=x" + url.QueryEscape(text), "/console/reviews?owner=" + url.QueryEscape(text)}, map[string]bool{}, 0
	for ; len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		p := v.get(queue[0]).is(http.StatusOK).lacks("<xss", "<script", "<style", " style=", `href="javascript`, "ZgotmplZ")
		if strings.Contains(p.html, "&lt;xss") {
			showing++
		}
		for _, link := range regexp.MustCompile(`<a [^>]*href="(/[^"]*)`).FindAllStringSubmatch(p.html, -1) {
			queue = append(queue, html.UnescapeString(link[1]))
		}
	}
	if showing < 15 {
		t.Errorf("only %d of %d pages showed the text", showing, len(seen))
	}
}

func TestEveryAnswerHasAStrictPolicyAndOnlyAssetsAreCached(t *testing.T) {
	t.Parallel()
	s := emptyShop(t, local.Options{})
	v := s.visitor(s.APIKey)
	for _, p := range []page{s.stranger().get("/").is(http.StatusOK), v.get("/").is(http.StatusOK), v.get("/console/nothing").is(http.StatusNotFound), v.get("/console/assets/0000000000.console.css").is(http.StatusNotFound)} {
		for name, want := range map[string]string{
			"Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
			"Cache-Control":           "no-store", "Referrer-Policy": "same-origin", "X-Content-Type-Options": "nosniff", "Content-Type": "text/html; charset=utf-8",
		} {
			equal(t, p.address+" "+name, p.header.Get(name), want)
		}
	}
	address := v.get("/").find(`href="([^"]*console\.css)"`)
	css := s.stranger().get(address).is(http.StatusOK)
	equal(t, "its address", address, "/console/assets/"+event.Digest(css.html)[:10]+".console.css")
	equal(t, "its caching", css.header.Get("Cache-Control"), "public, max-age=31536000, immutable")
}

func TestTestAndLiveStacksSayWhichTheyAre(t *testing.T) {
	t.Parallel()
	test, live := emptyShop(t, local.Options{}), emptyShop(t, local.Options{Mode: event.Live})
	for _, v := range []*visitor{test.stranger(), test.visitor(test.APIKey)} {
		v.get("/").is(http.StatusOK, "Paidonce test</title>", "Test mode.").lacks("Live")
	}
	for _, v := range []*visitor{live.stranger(), live.visitor(live.APIKey)} {
		v.get("/").is(http.StatusOK, "Paidonce live</title>", "<strong>Live").lacks("Test mode")
	}
}

func TestASingleHitOpensAtOnce(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	must(client.Put[wire.Product](t.Context(), s.api, "/v1/products/course", wire.ProductRequest{
		Amount: price.Amount, Currency: price.Currency, Grants: []wire.Promise{license}, Links: []wire.ProductLink{{Endpoint: "stripe", Link: "plink_course"}},
	}))(t)
	s.play("stripe", sample.Purchase, sample.Sale{Payment: "pi_sale", Link: "plink_course", Email: "buyer@example.com"})
	s.play("stripe", sample.Purchase, sample.Sale{Payment: "pi_stray", Link: "plink_unknown", Email: "stray@example.com"})
	o := s.sell("1001", "user-9", license, credits)
	s.sell("1002", "1001x", credits)
	s.register("1001x", "user-10", credits)
	stray := "/console/reviews/" + s.review(ledger.UnknownOrder).ID
	v := s.visitor(s.key("helpdesk", access.Support))
	search := func(query string) page { return v.get("/console/search?q=" + url.QueryEscape(query)).is(http.StatusOK) }
	for query, want := range map[string]string{
		"1001": "/console/orders/1001", "pi_1001": "/console/orders/1001", "cs_1001": "/console/orders/1001", o.Grants[0].Key: "/console/orders/1001",
		strings.ToLower(o.Grants[0].Key): "/console/orders/1001", "user-9": "/console/customers/user-9", "user-10": "/console/customers/user-10",
		"Buyer@Example.com": "/console/customers/buyer@example.com", "stray@example.com": stray, "pi_stray": stray,
	} {
		equal(t, "the page for "+query, search(query).address, want)
	}
	equal(t, "the page for a pasted id", search(" 1001\t").address, "/console/orders/1001")
	search("1001x").is(http.StatusOK, "Results for", `href="/console/orders/1001x"`, `href="/console/customers/1001x"`)
	for _, query := range []string{"100", "\x00", "\xff", strings.Repeat("x", 300)} {
		search(query).is(http.StatusOK, "Nothing found")
	}
}

func TestTheQueueIsFilteredAndPagedOldestFirst(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	s.sell("1001", "user-9", credits)
	s.pay("1001_again")
	oldest := s.review(ledger.ExtraPayment)
	for i := range 30 {
		scenario.Must(t, s.send("stripe", signingSecret, fmt.Append(nil, "unreadable ", i)))
	}
	s.settled()
	v := s.visitor(s.APIKey)
	row := regexp.MustCompile(`href="/console/reviews/(\w+)"`)
	rows := func(p page) int { return len(row.FindAllString(p.is(http.StatusOK).html, -1)) }
	equal(t, "the first review", v.get("/console/reviews").find(row.String()), oldest.ID)
	first := v.get("/console/reviews?reason=unreadable_event")
	second := v.get(html.UnescapeString(first.find(`rel="next" href="([^"]*)"`))).is(http.StatusOK, "First page").lacks("Next page")
	equal(t, "the pages' lengths", [2]int{rows(first), rows(second)}, [2]int{25, 5})

	v.act(v.get("/console/reviews/"+oldest.ID), "Assign", "owner", "billing").confirms("The owner is saved.")
	equal(t, "billing's reviews", rows(v.get("/console/reviews?owner=billing")), 1)
	v.get("/console/reviews?status=resolved").is(http.StatusOK, "Nothing matches")
	v.act(v.get("/console/reviews/"+oldest.ID), "Dismiss", "note", "kept as a tip").confirms("The review is resolved.")
	equal(t, "the resolved reviews", rows(v.get("/console/reviews?status=resolved")), 1)
	v.get("/console/orders?status=cancelled").is(http.StatusOK, "Nothing matches")
	v.get("/console/payments?endpoint=stripe&state=accepted").is(http.StatusOK, "pi_1001_again")
	v.get("/console/payments?endpoint=yolfi").is(http.StatusOK, "Nothing matches")
	v.get("/console/events?status=review").is(http.StatusOK).lacks("pi_1001")
	for _, query := range []string{"status=closed", "reason=none", "cursor=!"} {
		v.get("/console/reviews?" + query).is(http.StatusUnprocessableEntity)
	}
}

// figures is a day's row in the chart's table.
func figures(p page, day time.Time) string {
	p.t.Helper()
	row := p.find(`<th scope="row">` + day.UTC().Format("2 Jan") + `</th>(.*?)</tr>`)
	return strings.Join(regexp.MustCompile(`\d+`).FindAllString(row, -1), " ")
}

func TestTheOverviewShowsOutcomesByDayAndWhatIsUnwell(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	day := time.Now().UTC().AddDate(0, 0, -3)
	for id, sale := range map[string]sample.Sale{"paid": {At: day}, "also": {At: day}, "short": {At: day, Amount: "1.00"}, "back": {At: day}, "old": {At: day.AddDate(0, 0, -20)}} {
		s.register(id, "user-9", credits)
		sale.Payment, sale.Reference = "pi_"+id, "cs_"+id
		s.play("stripe", sample.Purchase, sale)
		if id == "back" {
			s.play("stripe", sample.Refund, sale)
		}
	}
	s.refusing.Store(true)
	s.sell("refused", "user-9", delivery)
	s.forge()
	s.settled()
	p := s.visitor(s.key("helpdesk", access.Support)).get("/").is(http.StatusOK,
		"Bar chart of 5 payments", "Open reviews</span> <strong>2<", "Paid, not fulfilled</span> <strong>1<", ">Check<", "The secret differs", ">Failing<", "status 400").lacks("Still counting")
	equal(t, "that day's figures", figures(p, day), "2 1 1 0")
}

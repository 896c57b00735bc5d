package acceptance

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/domain/access"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local/scenario"
)

// walk follows a list's cursors, and returns one field of every item.
func walk(s *scenario.Shop, path, query, field string) (values []string) {
	s.Helper()
	for cursor := ""; ; {
		page := expect(s, http.StatusOK, s.APIKey, "GET "+path+"?limit=2&"+query+cursor, "")
		items := gjson.Get(page.Body, "items")
		if !items.IsArray() || len(items.Array()) > 2 || len(values) > 100 {
			s.Fatalf("after %v, the page is %s", values, page.Body)
		}
		values = append(values, each(items.Array(), func(item gjson.Result) string { return item.Get(field).String() })...)
		cursor = "&cursor=" + url.QueryEscape(page.text("next"))
		if page.text("next") == "" {
			return values
		}
	}
}

func TestEveryListPagesBothWaysWithoutGapsOrRepeats(t *testing.T) {
	t.Parallel()
	s := unswept(t)
	made := map[string][]string{} // Oldest first.
	add := func(path, value string) { made[path] = append(made[path], value) }
	var third time.Time
	unreachable := s.Destination(ledger.Idempotent)
	unreachable.Down()
	for i := range 5 {
		sale := s.NewSale(scenario.Yolfi())
		sale.Customer, sale.At = "c", time.Now().Add(time.Duration(i-9)*time.Second)
		if i == 3 {
			sale.Customer = "other"
		}
		s.Register(sale, unreachable.Grant())
		sale.Amount = "50.00"
		if i == 2 {
			third = s.Order(sale).CreatedAt
		}
		add("/v1/orders", sale.ID)
		add("/v1/events", s.Pay(sale).ID)
		add("/v1/payments", sale.Payment)
		add("/v1/deliveries/pending", s.Order(sale).Deliveries[0].ID)
		add("/v1/reviews", s.Payment(sale).OpenReviews[0])
		add("/v1/keys", newKey(s, access.Backend).Name)
		add("/v1/products", expect(s, http.StatusOK, s.APIKey, "PUT /v1/products/"+scenario.ID(""), orderWith(`"customer":"c"`, `"links":[]`)).text("name"))
		note := scenario.ID("")
		expect(s, http.StatusOK, s.APIKey, "POST /v1/customers/c/debits", `{"amount":1,"note":"`+note+`"}`, "Idempotency-Key", note)
		add("/v1/customers/{id}/adjustments", note)
		if sale.Customer == "c" {
			add("/v1/customers/{id}/history", sale.ID)
		}
		add("/v1/customers/{id}/history", note)
	}
	for route, operation := range operations(s) {
		template := strings.TrimPrefix(route, "GET ")
		if operation.Get(`parameters.#(name=="cursor")`).Exists() != (made[template] != nil) {
			t.Errorf("%s is paged and untested, or the reverse", route)
		}
	}
	for template, want := range made {
		path, field := strings.Replace(template, "{id}", "c", 1), "[id,name,note,order].0"
		scenario.Want(s, path+", oldest first", walk(s, path, "oldest_first=true", field), want)
		newest := walk(s, path, "", field)
		slices.Reverse(newest)
		scenario.Want(s, path+", reversed", newest, want)
	}

	orders, reviews, at := made["/v1/orders"], made["/v1/reviews"], third.Format(time.RFC3339Nano)
	expect(s, http.StatusOK, s.APIKey, "POST /v1/orders/"+orders[0]+"/revoke", `{"note":"why"}`)
	expect(s, http.StatusOK, s.APIKey, "POST /v1/reviews/"+reviews[4]+"/assign", `{"owner":"billing"}`)
	resolve(s, reviews[1], ledger.Dismiss)
	for request, want := range map[string][]string{
		"/v1/orders?since=" + at:                 orders[2:],
		"/v1/orders?until=" + at:                 orders[:2],
		"/v1/orders?status=revoked":              orders[:1],
		"/v1/orders?status=open":                 nil,
		"/v1/orders?customer=c&status=fulfilled": {orders[1], orders[2], orders[4]},
		"/v1/reviews?status=resolved":            reviews[1:2],
		"/v1/reviews?status=open":                {reviews[0], reviews[2], reviews[3], reviews[4]},
		"/v1/reviews?owner=billing":              reviews[4:],
		"/v1/events?status=ignored":              nil,
		"/v1/payments?endpoint=coinvay":          nil,
	} {
		path, query, _ := strings.Cut(request, "?")
		scenario.Want(s, request, walk(s, path, query+"&oldest_first=true", "id"), want)
	}
}

package main

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// example gives a route's path parameter and its body, or a command's arguments and its input.
type example func(*stock) (id, body string)

func fixed(id, body string) example { return func(*stock) (string, string) { return id, body } }

func with(id func(*stock) string, body string) example {
	return func(s *stock) (string, string) { return id(s), body }
}

const (
	note  = `"note":"Asked for by the buyer."`
	terms = `"amount":"49.00","currency":"USD","grants":[{"type":"credits","amount":100}]`
)

func openOrder(s *stock) string    { return s.open().order }
func paidOrder(s *stock) string    { return s.paid().order }
func shippedOrder(s *stock) string { return s.shipped().order }
func paidCustomer(s *stock) string { return s.paid().customer }

// debitKey is the idempotency key of the debit that debited makes.
const debitKey = "job-1"

// debited is a new customer with one debit.
func debited(s *stock) string {
	u := user{rig: s.rig, id: paidCustomer(s), key: s.cloud.APIKey}
	s.api.serve(u.event(http.MethodPost, "/debits", debitKey, `{"amount":1}`), http.StatusOK)
	return u.id
}

func product(*stock) (name, body string) {
	return fresh("product"), fmt.Sprintf(`{%s,"links":[{"endpoint":"stripe","link":%q}]}`, terms, fresh("plink"))
}

func refundDecision(s *stock) (id, body string) {
	return "", fmt.Sprintf(`{"endpoint":"stripe","id":%q,"action":"refunded",%s}`, s.paid().Payment, note)
}

func key() string { return fmt.Sprintf(`{"name":%q,"role":"support"}`, fresh("key")) }

// examples has an entry for each operation that takes a path parameter or a body.
var examples = map[string]example{
	"put-endpoint": func(*stock) (string, string) {
		return "spare", fmt.Sprintf(`{"provider":"stripe","account":"spare","secret":%q}`, fresh("whsec_"))
	},
	"get-endpoint":    fixed("stripe", ""),
	"ping-endpoint":   fixed("stripe", ""),
	"catch-up":        with((*stock).connected, fmt.Sprintf(`{"since":%q}`, yesterday())),
	"repair-table":    fixed("", fmt.Sprintf(`{"restored_to":%q,"dry_run":true}`, yesterday())),
	"put-destination": fixed("spare", `{"url":"https://example.com/paidonce","rotate":true}`),
	"get-destination": fixed("shop", ""),
	"put-product":     product,
	"get-product": func(s *stock) (string, string) {
		name, body := product(s)
		s.request(http.MethodPut, "/v1/products/"+name, body)
		return name, ""
	},
	"create-key": func(*stock) (string, string) { return "", key() },
	"revoke-key": with(func(s *stock) string { return gjson.Get(s.request(http.MethodPost, "/v1/keys", key()), "name").Str }, ""),

	"put-order": func(*stock) (string, string) {
		sale := newSale("stripe", threeGrants)
		return sale.order, encode(sale.request())
	},
	"get-order": with(shippedOrder, ""),
	"add-attempt": func(s *stock) (string, string) {
		return openOrder(s), fmt.Sprintf(`{"endpoint":"stripe","reference":%q}`, fresh("cs"))
	},
	"change-plan": func(s *stock) (string, string) {
		order, plan := s.subscribed()
		plan.Amount = "99.00"
		return order, encode(plan)
	},
	"cancel-order":        with(openOrder, "{"+note+"}"),
	"fulfill-order":       with(openOrder, "{"+note+"}"),
	"revoke-order":        with(paidOrder, "{"+note+"}"),
	"preview-fulfillment": with(openOrder, "{"+note+"}"),
	"preview-revocation":  with(paidOrder, "{"+note+"}"),
	"redeliver-order":     with(shippedOrder, "{"+note+"}"),

	"report-payment": func(s *stock) (string, string) {
		sale := s.open()
		return "", fmt.Sprintf(`{"endpoint":"stripe","id":%q,"reference":%q,"amount":"49.00","currency":"USD"}`, sale.Payment, sale.Reference)
	},
	"decide-payment":           refundDecision,
	"preview-payment-decision": refundDecision,
	"look-up-payments": func(s *stock) (string, string) {
		return "", `{"endpoint":"stripe","ids":` + encode(s.recentPayments()) + `}`
	},
	"get-customer":     fixed(regular, ""),
	"debit-customer":   fixed(regular, `{"amount":1}`),
	"adjust-customer":  fixed(regular, `{"amount":1,`+note+`}`),
	"check-customer":   fixed(regular, ""),
	"refund-debit":     with(debited, ""),
	"list-history":     fixed(regular, ""),
	"list-adjustments": fixed(regular, ""),
	"erase-customer":   with(paidCustomer, ""),

	"get-event":          with((*stock).unreadable, ""),
	"get-event-body":     with((*stock).unreadable, ""),
	"get-review":         with((*stock).review, ""),
	"resolve-review":     with((*stock).review, `{"action":"fulfill",`+note+`}`),
	"preview-resolution": with((*stock).review, `{"action":"fulfill",`+note+`}`),
	"assign-review":      with((*stock).review, `{"owner":"support@example.com"}`),
	"resolve-reviews": func(s *stock) (string, string) {
		s.unreadable()
		return "", `{"reason":"unreadable_event","action":"dismiss",` + note + `}`
	},
	"verify-license": func(s *stock) (string, string) {
		return "", fmt.Sprintf(`{"key":%q}`, s.license())
	},
	"recover-keys":       fixed("", `{"email":"buyer@example.com"}`),
	"preview-settings":   fixed("", `{"products":[{"name":"previewed","request":{"links":[]}}]}`),
	"activate-license":   (*stock).limited,
	"deactivate-license": (*stock).activated,
	"replace-licenses":   with(paidOrder, "{"+note+"}"),
	"free-machine":       with(func(s *stock) string { order, _ := s.activated(); return order }, fmt.Sprintf(`{"machine":%q}`, laptop)),
	"get-progress": func(s *stock) (string, string) {
		_, token, _ := strings.Cut(s.fulfilled(s.paid()).Get("status_url").Str, "/status/")
		return token, ""
	},
}

// queries are the ways in which an operation is asked, where that is not just plainly. The filters that match least cost most.
var queries = map[string][]string{
	"list-orders":    {"", "limit=500", "status=open", "customer=" + regular},
	"list-payments":  {"", "state=dismissed", "through=spare"},
	"list-events":    {"", "endpoint=spare", "endpoint=paddle", "status=pending"},
	"check-customer": {"entitlement=course&credits=1"},
	"search":         {"q=" + regular, "q=" + url.QueryEscape("nobody@example.com"), "q=pi_unknown"},
}

func (b *bench) routes() []table {
	return []table{b.survey("Route", 5, b.stocks()[0].routeProbes())}
}

// routeProbes covers every route that the API describes. It fails if one lacks its example.
func (r *rig) routeProbes() []probe {
	var probes []probe
	paths := gjson.Get(r.get("/v1/openapi.json"), "paths").Map()
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		for method, operation := range paths[path].ForEach {
			id := operation.Get("operationId").Str
			example := examples[id]
			if example == nil {
				expect(!strings.Contains(path, "{") && !operation.Get("requestBody").Exists(), "tests/bench/routes.go has no example of %s", id)
				example = fixed("", "")
			}
			asked := queries[id]
			if asked == nil {
				asked = []string{""}
			}
			for _, query := range asked {
				probes = append(probes, routeProbe(strings.ToUpper(method.Str), strings.TrimSuffix(path+"?"+query, "?"), example))
			}
		}
	}
	return append(probes, routeProbe(http.MethodGet, "/v1/openapi.json", fixed("", "")), routeProbe(http.MethodGet, "/healthz", fixed("", "")))
}

func routeProbe(method, target string, example example) probe {
	return probe{name: "`" + method + " " + target + "`", prepare: func(s *stock) func() {
		id, body := example(s)
		return func() { s.request(method, strings.NewReplacer("{id}", id, "{key}", debitKey).Replace(target), body) }
	}}
}

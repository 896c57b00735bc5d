package acceptance

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/domain/access"
	"github.com/paidonce/paidonce/shared/local/scenario"
)

// operations returns every operation of the OpenAPI document, by its method and path.
func operations(s *scenario.Shop) map[string]gjson.Result {
	s.Helper()
	all := map[string]gjson.Result{}
	for path, methods := range gjson.Get(expect(s, http.StatusOK, "", "GET /v1/openapi.json", "").Body, "paths").Map() {
		for method, operation := range methods.Map() {
			all[strings.ToUpper(method)+" "+path] = operation
		}
	}
	return all
}

func TestEveryRouteTakesItsRolesAndNoOthers(t *testing.T) {
	t.Parallel()
	const (
		public, anyKey, admin, backend, support = "public", "backend support", "", "backend", "support"

		terms  = `"amount":"1","currency":"USD","grants":[{"type":"license","product":"pro"}]`
		note   = `{"note":"why"}`
		reopen = `{"endpoint":"yolfi","id":"x","action":"reopen","note":"why"}`
	)
	routes := map[string]struct{ roles, body string }{
		"GET /status/{id}":                            {public, ""},
		"POST /recover":                               {public, `{"email":"x@example.com"}`},
		"POST /v1/licenses/verify":                    {public, `{"key":"x"}`},
		"POST /v1/licenses/activate":                  {public, `{"key":"x","machine":"x"}`},
		"POST /v1/licenses/deactivate":                {public, `{"key":"x","machine":"x"}`},
		"GET /.well-known/jwks.json":                  {public, ""},
		"POST /v1/orders/{id}/licenses/replace":       {support, note},
		"POST /v1/orders/{id}/licenses/deactivate":    {support, `{"machine":"x"}`},
		"GET /v1/me":                                  {anyKey, ""},
		"GET /v1/deliveries/pending":                  {support, ""},
		"GET /v1/status":                              {anyKey, ""},
		"GET /v1/endpoints":                           {anyKey, ""},
		"GET /v1/endpoints/{id}":                      {anyKey, ""},
		"GET /v1/products":                            {anyKey, ""},
		"GET /v1/products/{id}":                       {anyKey, ""},
		"GET /v1/orders":                              {anyKey, ""},
		"GET /v1/orders/{id}":                         {anyKey, ""},
		"POST /v1/orders/{id}/cancel":                 {anyKey, ""},
		"GET /v1/payments":                            {anyKey, ""},
		"POST /v1/payments/lookup":                    {anyKey, `{"endpoint":"yolfi","ids":[]}`},
		"GET /v1/customers/{id}":                      {anyKey, ""},
		"GET /v1/customers/{id}/adjustments":          {anyKey, ""},
		"GET /v1/customers/{id}/check":                {anyKey, ""},
		"GET /v1/customers/{id}/history":              {anyKey, ""},
		"POST /v1/customers/{id}/debits/{key}/refund": {backend, ""},
		"PUT /v1/orders/{id}":                         {backend, `{` + terms + `}`},
		"POST /v1/orders/{id}/attempts":               {backend, `{"endpoint":"yolfi","reference":"x"}`},
		"POST /v1/orders/{id}/plans":                  {backend, `{` + terms + `}`},
		"PUT /v1/products/{id}":                       {backend, `{` + terms + `,"links":[]}`},
		"POST /v1/payments":                           {backend, `{"endpoint":"yolfi","id":"x","amount":"1","currency":"USD"}`},
		"POST /v1/customers/{id}/debits":              {backend, `{"amount":1}`},
		"POST /v1/customers/{id}/adjustments":         {support, `{"amount":1,"note":"why"}`},
		"POST /v1/orders/{id}/fulfill":                {support, note},
		"POST /v1/orders/{id}/revoke":                 {support, note},
		"POST /v1/orders/{id}/fulfill/preview":        {support, note},
		"POST /v1/orders/{id}/revoke/preview":         {support, note},
		"POST /v1/payments/decide":                    {support, reopen},
		"POST /v1/payments/decide/preview":            {support, reopen},
		"POST /v1/reviews/{id}/resolve/preview":       {support, `{"action":"dismiss","note":"why"}`},
		"POST /v1/orders/{id}/redeliver":              {support, note},
		"GET /v1/events":                              {support, ""},
		"GET /v1/events/{id}":                         {support, ""},
		"GET /v1/reviews":                             {support, ""},
		"GET /v1/reviews/{id}":                        {support, ""},
		"POST /v1/reviews/{id}/resolve":               {support, `{"action":"dismiss","note":"why"}`},
		"POST /v1/reviews/{id}/assign":                {support, `{"owner":"x"}`},
		"POST /v1/reviews/resolve":                    {support, `{"reason":"refund","action":"dismiss","note":"why"}`},
		"GET /v1/search":                              {support, ""},
		"GET /v1/diagnoses":                           {support, ""},
		"GET /v1/diagnoses/alerts":                    {support, ""},
		"GET /v1/diagnoses/mail":                      {support, ""},
		"POST /v1/endpoints/{id}/ping":                {support, ""},
		"GET /v1/destinations":                        {support, ""},
		"GET /v1/destinations/{id}":                   {support, ""},
		"PUT /v1/endpoints/{id}":                      {admin, `{"provider":"yolfi","account":"x","secret":"x"}`},
		"PUT /v1/destinations/{id}":                   {admin, `{"url":"http://127.0.0.1/never-called"}`},
		"GET /v1/keys":                                {admin, ""},
		"POST /v1/endpoints/{id}/catch-ups":           {admin, `{"since":"2020-01-01T00:00:00Z"}`},
		"POST /v1/previews":                           {admin, `{}`},
		"POST /v1/repairs":                            {admin, `{"restored_to":"2020-01-01T00:00:00Z","dry_run":true}`},
		"POST /v1/keys":                               {admin, `{"name":"x","role":"admin"}`},
		"POST /v1/keys/{id}/revoke":                   {admin, ""},
		"GET /v1/events/{id}/body":                    {admin, ""},
		"POST /v1/customers/{id}/erase":               {admin, ""},
	}
	s := unswept(t)
	documented := operations(s)
	scenario.Want(s, "the documented routes", slices.Sorted(maps.Keys(documented)), slices.Sorted(maps.Keys(routes)))
	revoked := newKey(s, access.Admin)
	expect(s, http.StatusOK, revoked.Key, "GET /v1/me", "")
	expect(s, http.StatusOK, s.APIKey, "POST /v1/keys/"+revoked.Name+"/revoke", "")
	keys := map[string]string{"admin": newKey(s, access.Admin).Key, backend: newKey(s, access.Backend).Key, support: newKey(s, access.Support).Key}
	keys["none"], keys["revoked"], keys["wrong"] = "", revoked.Key, keys["admin"]+"X"

	for route, want := range routes {
		scenario.Want(s, route+" is documented as public", !documented[route].Get("security").Exists(), want.roles == public)
		request := strings.NewReplacer("{id}", scenario.ID(""), "{key}", "1", "/search", "/search?q=x", "/check", "/check?credits=1").Replace(route)
		for who, key := range keys {
			a, err := try(s, key, request, want.body, "Idempotency-Key", "1")
			scenario.Must(s, err)
			var ok bool
			switch {
			case want.roles == public || who == "admin" || strings.Contains(want.roles, who):
				ok = slices.Contains([]int{http.StatusOK, http.StatusNotFound, http.StatusConflict}, a.Code)
			case who == backend || who == support:
				ok = a.Code == http.StatusForbidden
			default:
				ok = a.Code == http.StatusUnauthorized && a.Header.Get("WWW-Authenticate") != ""
			}
			if !ok {
				t.Errorf("%s with key %s: %d %s", route, who, a.Code, a.Body)
			}
		}
	}
	for _, key := range []string{keys["admin"], s.APIKey} {
		scenario.Want(s, "items that hold a key", holding(s, key[len(key)-16:]), nil)
	}
}

func TestTheAPIAnswers503WithoutInnerDetailsWhenTheTableIsDown(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	sale := s.NewSale(scenario.Yolfi())
	s.Tap(func(c scenario.Call) scenario.Fate { return fateIf(c.Mentions(sale.ID), scenario.Fail) })
	if a := expect(s, http.StatusServiceUnavailable, s.APIKey, "GET "+sale.Path(), ""); strings.Contains(a.Body, "127.0.0.1") {
		t.Errorf("the answer is %s", a.Body)
	}
}

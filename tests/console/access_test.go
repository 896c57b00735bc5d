package console_test

import (
	"encoding/base64"
	"log/slog"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/app"
	"github.com/paidonce/paidonce/shared/app/auth"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/access"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
)

// deployed is the shop's stack as a function on AWS would be configured for it.
func (s *shop) deployed() *app.Stack {
	s.t.Helper()
	config := must(app.ParseConfig(s.Cloud.Getenv))(s.t)
	config.Local = false
	return app.Open(config, s.Cloud.Config(), slog.New(slog.DiscardHandler))
}

func TestAStrangerSeesOnlyTheSignInPage(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	s.register("1001", "user-9", credits)
	v := s.stranger()
	for _, path := range []string{
		"/", "/console", "/console/", "/console/orders", "/console/orders/1001", "/console/customers/user-9", "/console/reviews", "/console/reviews/rev_1",
		"/console/payments", "/console/payment?id=1", "/console/events", "/console/events/1", "/console/search?q=1001", "/console/elsewhere",
	} {
		v.get(path).is(http.StatusOK, "<h1>Sign in").lacks("49.00")
	}
	v.post("/console/orders/1001", url.Values{"do": {"fulfill"}, "note": {"free"}}).is(http.StatusOK, "<h1>Sign in", "nothing was done")
	equal(t, "the order", s.order("1001").Status, ledger.Open)
}

func TestOnlyAPersonsValidKeySignsIn(t *testing.T) {
	t.Parallel()
	s := emptyShop(t, local.Options{})
	backend := s.key("server", access.Backend)
	v := s.stranger()
	for _, key := range []string{"", "wrong", backend + "x"} {
		v.post("/console/sign-in", url.Values{"key": {key}}).is(http.StatusUnauthorized, "wrong or revoked").lacks(backend)
	}
	v.post("/console/sign-in", url.Values{"key": {backend}}).is(http.StatusForbidden, "backend key, which has no console access").lacks(backend)
	v.get("/console/").is(http.StatusOK, "<h1>Sign in")
	s.visitor(" "+s.key("helpdesk", access.Support)+"\n").get("/").is(http.StatusOK, "helpdesk", "Support key")
}

func TestSigningInReturnsToTheConsoleAndNowhereElse(t *testing.T) {
	t.Parallel()
	s := emptyShop(t, local.Options{})
	v := s.stranger()
	asked := v.get("/console/reviews?status=resolved").find(`name="next" value="([^"]*)"`)
	v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	for next, want := range map[string]string{
		asked: "/console/reviews?status=resolved", "/console/orders/a%5Cb": "/console/orders/a%5Cb", "": "/console/", "/v1/orders": "/console/",
		"https://example.com/": "/console/", "//example.com/console/orders": "/console/orders", `/\example.com`: "/console/",
		`/console/../\example.com`: "/console/", "/console/%2e%2e//example.com": "/console/", "javascript:alert(1)": "/console/", "/console/\r\nX: y": "/console/",
	} {
		equal(t, "the redirect for "+next, v.post("/console/sign-in", url.Values{"key": {s.APIKey}, "next": {next}}).header.Get("Location"), want)
	}
}

func TestSigningOutAndRevokingEndASession(t *testing.T) {
	t.Parallel()
	s := emptyShop(t, local.Options{})
	key := s.key("helpdesk", access.Support)
	laptop, phone := s.visitor(key), s.visitor(key)
	address := must(url.Parse(s.URL))(t)
	copied := laptop.client.Jar.Cookies(address)
	laptop.post("/console/sign-out", nil).confirms("You are signed out.")
	laptop.get("/console/orders").is(http.StatusOK, "<h1>Sign in")
	laptop.client.Jar.SetCookies(address, copied)
	laptop.get("/console/orders").is(http.StatusOK, "<h1>Sign in")
	laptop.post("/console/orders/1001", url.Values{"do": {"fulfill"}, "note": {"free"}}).is(http.StatusOK, "<h1>Sign in", "nothing was done")
	s.stranger().post("/console/sign-out", nil).confirms("You are signed out.")
	phone.get("/console/orders").is(http.StatusOK, "<h1>Orders")
	must(client.Do[wire.Key](t.Context(), s.api, client.Request{Method: http.MethodPost, Path: "/v1/keys/helpdesk/revoke"}))(t)
	phone.get("/console/orders").is(http.StatusOK, "<h1>Sign in")
}

func TestTheServerRefusesAnOldAlteredOrForeignSession(t *testing.T) {
	t.Parallel()
	s := emptyShop(t, local.Options{})
	session := func(s *shop, age time.Duration) string {
		return must(auth.New(s.deployed()).SignIn(t.Context(), s.APIKey, time.Now().Add(-age)))(t)
	}
	good := session(s, 11*time.Hour)
	altered := must(base64.RawURLEncoding.DecodeString(good))(t)
	altered[12] ^= 1
	for token, heading := range map[string]string{
		good: "Orders", session(s, 12*time.Hour+time.Second): "Sign in", base64.RawURLEncoding.EncodeToString(altered): "Sign in", good[:8]: "Sign in", s.APIKey: "Sign in",
		session(emptyShop(t, local.Options{APIKey: s.APIKey, Mode: event.Live}), 0): "Sign in",
	} {
		s.stranger().request(http.MethodGet, "/console/orders", nil, http.Header{"Cookie": {"paidonce-test-session=" + token}}).is(http.StatusOK, "<h1>"+heading)
	}
}

func TestAFormFromAnotherSiteDoesNothing(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	s.register("1001", "user-9", credits)
	v, form := s.visitor(s.APIKey), url.Values{"do": {"fulfill"}, "confirmed": {"yes"}, "note": {"planted"}, "key": {s.APIKey}}
	for _, header := range []http.Header{{"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}, {"Origin": {"https://example.com"}}, {"Origin": {"null"}}} {
		for _, path := range []string{"/console/orders/1001", "/console/sign-in", "/console/sign-out"} {
			v.request(http.MethodPost, path, form, header).is(http.StatusForbidden, "another site").lacks("planted")
		}
	}
	v.get("/console/orders/1001?"+form.Encode()).is(http.StatusOK, "No payment has been accepted")
	v.post("/console/orders/1001?"+form.Encode(), nil).is(http.StatusUnprocessableEntity)
	equal(t, "the order", s.order("1001").Status, ledger.Open)
	v.request(http.MethodPost, "/console/orders/1001", form, http.Header{"Origin": {s.URL}}).confirms("The order is fulfilled.")
}

func TestOnlyAnAdminReadsABodyOrErases(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	s.sell("1001", "buyer@example.com", credits)
	scenario.Must(t, s.send("stripe", signingSecret, []byte("a private address")))
	r := s.review(ledger.UnreadableEvent)
	admin, support := s.visitor(s.APIKey), s.visitor(s.key("helpdesk", access.Support))
	for _, path := range []string{"/console/reviews/" + r.ID, "/console/events/" + r.Event.ID} {
		admin.get(path).is(http.StatusOK, "a private address")
		support.get(path).is(http.StatusOK).lacks("private address")
	}
	support.get("/console/reviews/"+r.ID).is(http.StatusOK, "only an admin can read it")

	const customer = "/console/customers/buyer@example.com"
	support.get(customer).is(http.StatusOK).lacks("Erase")
	support.post(customer, url.Values{"do": {"erase"}, "confirmation": {"buyer@example.com"}}).is(http.StatusForbidden)
	admin.act(admin.get(customer), "Erase personal details", "confirmation", "yes").is(http.StatusUnprocessableEntity, "nothing was erased")
	equal(t, "erased", s.order("1001").Erased, false)
	next := admin.act(admin.get(customer), "Erase personal details", "confirmation", "buyer@example.com")
	next.confirms("The customer's personal details are erased.").lacks("buyer@", "buyer%40")
	equal(t, "the address of the next page", next.address, "/console/")
	admin.get("/console/orders/1001").is(http.StatusOK, "Their details were erased.", "erased-").lacks("buyer@example.com", "/console/customers/")
	admin.get(customer).is(http.StatusOK, "<strong>100</strong>", "1001")
}

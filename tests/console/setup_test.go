package console_test

import (
	"bytes"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/paidonce/paidonce/cmd/paidonce/cli"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/access"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
)

// terminal runs the command line with a config folder of its own, and no other settings.
type terminal struct {
	t    *testing.T
	home string
}

func (term terminal) run(line, stdin string) {
	term.t.Helper()
	var out bytes.Buffer
	code := cli.Run(term.t.Context(), cli.Process{
		Args: strings.Fields(line)[1:], In: strings.NewReader(stdin), Out: &out, Err: &out,
		Getenv: func(string) string { return "" }, ConfigDir: func() (string, error) { return term.home, nil },
	})
	if code != 0 {
		term.t.Fatalf("%s gave exit code %d:\n%s", line, code, &out)
	}
}

// command returns the first step's command that begins with some words.
func (p page) command(start string) string {
	p.t.Helper()
	return html.UnescapeString(p.find(`<code class="key">(paidonce ` + start + `[^<]*)</code>`))
}

func TestTheFirstStepsWorkAsShownAndAreTickedOff(t *testing.T) {
	t.Parallel()
	for provider, offer := range map[string]string{"stripe": "products put", "paddle": "products put", "yolfi": "orders put"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			s := emptyShop(t, local.Options{})
			v, term := s.visitor(s.APIKey), terminal{t, t.TempDir()}
			steps := func(done int) page {
				t.Helper()
				p := v.get("/console/").is(http.StatusOK, "First steps")
				equal(t, "the number of steps done", strings.Count(p.html, ">Done<"), done)
				return p
			}
			secret := map[bool]string{true: "pdl_ntfset_made_up", false: signingSecret}[provider == "paddle"]
			term.run(steps(0).command("login"), s.APIKey)
			term.run(steps(0).command("connect")+" --help", "")
			term.run(strings.ReplaceAll(steps(0).command("endpoints put"), "stripe", provider), secret)
			term.run(steps(1).command(offer), "")
			term.run(steps(2).command("doctor"), "")
			term.run(steps(2).command("send"), secret)
			await(s, "/v1/orders?status=fulfilled", func(p wire.Page[wire.OrderSummary]) bool { return len(p.Items) == 1 })
			steps(3).lacks("paidonce send")
			s.put("second", wire.OrderRequest{Free: true, Customer: "user-9", Terms: wire.Terms{Grants: []wire.Promise{credits}}})
			v.get("/console/").is(http.StatusOK).lacks("First steps")
		})
	}
}

func TestAFirstStepMakesUpNoLivePaymentAndQuotesAName(t *testing.T) {
	t.Parallel()
	live := openShop(t, local.Options{Mode: event.Live})
	live.visitor(live.APIKey).get("/console/").is(http.StatusOK, "paidonce doctor").lacks("paidonce send")
	s := openShop(t, local.Options{})
	s.register("it's;$(x)", "user-9", credits)
	equal(t, "the command", s.visitor(s.APIKey).get("/console/").command("send"), `paidonce send stripe --order 'it'\''s;$(x)'`)
}

// seedSetup adds a product and destinations with all that their pages can show, and returns those pages by name.
func (s *shop) seedSetup() map[string]string {
	s.t.Helper()
	must(client.Put[wire.Product](s.t.Context(), s.api, "/v1/products/studio-team", wire.ProductRequest{
		Amount: "29.00", Currency: "EUR", Subscription: &wire.Recurrence{Interval: "month", GraceDays: 3},
		Grants: []wire.Promise{{Type: ledger.GrantLicense, Product: "studio", Activations: 2}, {Type: ledger.GrantCredits, Amount: 500, Expires: "period"}, delivery},
		Links:  []wire.ProductLink{{Endpoint: "stripe", Link: "price_studio_team"}, {Endpoint: "stripe", Link: "plink_studio_team"}},
		Page:   &wire.BuyerPage{Title: "Acme Studio", Message: "Thank you for joining."},
	}))(s.t)
	for name, settings := range map[string]wire.DestinationSettings{
		"crm":   {URL: "http://127.0.0.1:1/hooks/path-token?key=query-token", Recovery: ledger.Lookup, LookupURL: "http://127.0.0.1:1/lookup-token/{key}", RetrySeconds: 7200},
		"sales": {Kind: "slack", URL: "http://127.0.0.1:1/services/slack-token"},
	} {
		must(client.Put[wire.Destination](s.t.Context(), s.api, "/v1/destinations/"+name, settings))(s.t)
	}
	return map[string]string{
		"products": "/console/products", "product": "/console/products/studio-team", "endpoints": "/console/endpoints", "destinations": "/console/destinations",
	}
}

func TestSupportReadsTheSetupAndNoSecret(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	pages := s.seedSetup()
	v := s.visitor(s.key("helpdesk", access.Support))
	v.get("/console/").is(http.StatusOK, `href="/console/products"`, `href="/console/endpoints"`, `href="/console/destinations"`)
	for name, texts := range map[string][]string{
		"products":     {"studio-team", "500 credits", "price_studio_team", "and 1 more", "29.00"},
		"product":      {"29.00 EUR", "License for studio", "Machines for each unit: 2", "Given every month", "3 days", "plink_studio_team", "Acme Studio", "Thank you for joining."},
		"endpoints":    {"acct_shop", s.URL + "/webhooks/yolfi", "checkout.session.completed", ">Quiet<"},
		"destinations": {"127.0.0.1:1<", "A Slack channel", "2 hours", "The service is asked"},
	} {
		p := v.get(pages[name]).is(http.StatusOK, texts...).lacks("whsec_m", "-token")
		equal(t, "the forms on "+name, len(regexp.MustCompile(`<form`).FindAllString(p.main(), -1)), 0)
		s.stranger().get(pages[name]).is(http.StatusOK, "<h1>Sign in")
	}
	v.get("/console/products/none").is(http.StatusNotFound, "there is no product")
}

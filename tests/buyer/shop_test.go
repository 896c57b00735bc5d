// Package buyer_test uses the buyer's pages over HTTP and in a browser, on a local stack with no merchant's server.
package buyer_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/local/template"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

// browserAccept is what Chromium sends when it opens a page.
const browserAccept = "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8"

var (
	stripe = scenario.Endpoint{Name: "stripe", Secret: "whsec_made_up_for_the_buyer_tests", Endpoint: providers.Endpoint{Provider: "stripe", Account: "acct_shop"}}
	btcpay = scenario.Endpoint{Name: "btcpay", Secret: "made-up-btcpay-secret", Endpoint: providers.Endpoint{Provider: "btcpay", Account: "store"}}

	appPage    = wire.BuyerPage{Title: "Inkwell", Message: "Open Inkwell, choose Enter License from the Help menu, and paste your key."}
	appLicense = wire.Promise{Type: ledger.GrantLicense, Product: "inkwell-pro", Activations: 2}
)

// shop sells the product "inkwell" through a Stripe payment link.
type shop struct{ *scenario.Shop }

func openShop(t *testing.T, mode event.Mode) shop {
	t.Helper()
	stack, err := scenario.Start(t.Context(), local.Options{Mode: mode, Getenv: func(string) string { return "" }})
	scenario.Must(t, err)
	t.Cleanup(func() { scenario.Must(t, stack.Close()) })
	s := shop{&scenario.Shop{T: t, Scenario: stack}}
	s.Connect(stripe)
	s.Connect(btcpay)
	s.offer(appLicense)
	return s
}

// offer says what the payment link sells.
func (s shop) offer(grants ...wire.Promise) {
	s.Helper()
	scenario.Put[wire.Product](s.Shop, "/v1/products/inkwell", wire.ProductRequest{
		Amount: "49.00", Currency: "USD", Grants: grants, Page: &appPage, Links: []wire.ProductLink{{Endpoint: stripe.Name, Link: "plink_inkwell"}},
	})
}

// checkout makes up a checkout that is paid now, and tells the stack nothing.
func (s shop) checkout(via scenario.Endpoint) scenario.Sale {
	sale := s.NewSale(via)
	sale.Order = ""
	sale.Payment = scenario.ID("pi_")
	sale.Reference = scenario.ID("cs_")
	sale.Email = "buyer@example.com"
	sale.At = time.Now()
	return sale
}

// linkCheckout is a checkout through the payment link.
func (s shop) linkCheckout() scenario.Sale {
	sale := s.checkout(stripe)
	sale.Link = "plink_inkwell"
	return sale
}

// buy pays a checkout through the payment link, and returns it with the id of its order.
func (s shop) buy(sale scenario.Sale) scenario.Sale {
	s.Helper()
	s.tell(sale, sample.Purchase)
	sale.ID = s.Payment(sale).Order
	return sale
}

// register records a checkout's order, which has the usual page and license unless change says otherwise.
func (s shop) register(sale scenario.Sale, change func(*wire.OrderRequest)) scenario.Sale {
	s.Helper()
	r := sale.Request()
	r.Page = &appPage
	r.Grants = []wire.Promise{appLicense}
	if change != nil {
		change(&r)
	}
	scenario.Put[wire.Order](s.Shop, sale.Path(), r)
	return sale
}

// sell registers an order and has it paid at Stripe.
func (s shop) sell(change func(*wire.OrderRequest)) scenario.Sale {
	s.Helper()
	return s.tell(s.register(s.checkout(stripe), change), sample.Purchase)
}

func (s shop) tell(sale scenario.Sale, stories ...sample.Story) scenario.Sale {
	s.Helper()
	for _, story := range stories {
		s.Play(s.Story(sale, story)...)
	}
	return sale
}

func (s shop) statusPath(sale scenario.Sale) string {
	s.Helper()
	return strings.TrimPrefix(s.Order(sale).StatusURL, s.URL)
}

func thanksPath(sale scenario.Sale) string {
	return "/thanks/" + sale.Via.Name + "/" + sale.Attempt().Reference
}

func (s shop) key(sale scenario.Sale) string {
	s.Helper()
	return s.Order(sale).Grants[0].Key
}

// activate activates a key on the machines with some names, as the merchant's app would.
func (s shop) activate(key string, names ...string) {
	s.Helper()
	for _, name := range names {
		scenario.Post[wire.Verdict](s.Shop, "/v1/licenses/activate", wire.Activation{Key: key, Machine: "id of " + name, Name: name})
	}
}

func (s shop) verify(key, name string) wire.Verdict {
	s.Helper()
	return scenario.Post[wire.Verdict](s.Shop, "/v1/licenses/verify", wire.LicenseCheck{Key: key, Machine: "id of " + name})
}

// cutOffAPI fails every call that the API function makes to AWS, until the result is called.
func (s shop) cutOffAPI() (restore func()) {
	return s.Tap(func(c scenario.Call) scenario.Fate {
		if c.Function == template.API {
			return scenario.Fail
		}
		return scenario.Pass
	})
}

type answer struct {
	Status int
	Header http.Header
	Body   string
}

// ask sends one request with no API key, and follows no redirect. The headers are pairs of a name and a value.
func (s shop) ask(method, path, body string, headers ...string) answer {
	s.Helper()
	r, err := http.NewRequestWithContext(s.Context(), method, s.URL+path, strings.NewReader(body))
	scenario.Must(s, err)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := s.Admin.HTTP.Transport.RoundTrip(r)
	scenario.Must(s, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	scenario.Must(s, err)
	response.Header.Del("Date")
	return answer{response.StatusCode, response.Header, string(text)}
}

func (s shop) open(path string) answer {
	s.Helper()
	return s.ask(http.MethodGet, path, "", "Accept", browserAccept)
}

func (s shop) submit(path, form string) answer {
	s.Helper()
	return s.ask(http.MethodPost, path, form, "Accept", browserAccept, "Content-Type", "application/x-www-form-urlencoded")
}

func wantText(t scenario.T, page string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(page, text) {
			t.Fatalf("the page lacks %q:\n%s", text, withoutHead(page))
		}
	}
}

func wantNoText(t scenario.T, page string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(page, text) {
			t.Fatalf("the page has %q:\n%s", text, withoutHead(page))
		}
	}
}

// withoutHead leaves out a page's style and script.
func withoutHead(page string) string {
	if _, body, found := strings.Cut(page, "<body>"); found {
		page, _, _ = strings.Cut(body, "<script>")
	}
	return page
}

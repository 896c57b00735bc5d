package console_test

import (
	"flag"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/access"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/providers/sample"
	"github.com/paidonce/paidonce/tests/chromium"
)

var screenshots = flag.String("screenshots", "", "a folder in which to save a picture of every page")

// crushed is a script that lists text which wraps in a sliver of a column, a short word that is broken,
// a detail on the line of its row's title, and a row that has grown tall.
const crushed = `(() => {
	const faults = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
	while (texts.nextNode()) {
		const node = texts.currentNode, text = node.data.trim(), cell = node.parentElement.closest("main :is(td, dd, .rows li > *)");
		if (!cell || !text || !cell.checkVisibility()) continue;
		const range = new Range();
		range.selectNodeContents(node);
		if (new Set([...range.getClientRects()].filter(r => r.width > 0).map(r => r.top)).size < 2) continue;
		if (cell.clientWidth < 100 || /^[\w.]{1,10}$/.test(text)) faults.push("crushed to " + cell.clientWidth + " pixels: " + text.slice(0, 40));
	}
	for (const link of document.querySelectorAll("td.lead > a:has(+ small)"))
		if (link.nextElementSibling.getBoundingClientRect().top < link.getBoundingClientRect().bottom - 1) faults.push("run together: " + link.parentElement.innerText.slice(0, 40));
	for (const row of document.querySelectorAll(".card > table tbody tr"))
		if (row.clientHeight > 240) faults.push("a row of " + row.clientHeight + " pixels: " + row.innerText.slice(0, 40));
	return faults;
})()`

func (b *browser) faults() []string {
	b.t.Helper()
	return evaluate[[]string](b, "[..."+chromium.Audit+", ..."+crushed+"]")
}

// inspect audits the present page on a desktop and a phone, in light and dark.
func (b *browser) inspect(name string) {
	b.t.Helper()
	for device, width := range map[string]int64{"desktop": 1280, "phone": 375} {
		b.do(chromedp.EmulateViewport(width, 850))
		for _, scheme := range []string{"light", "dark"} {
			must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
			}))(b.t)
			view := name + "." + device + "." + scheme
			if *screenshots != "" {
				scenario.Must(b.t, os.WriteFile(filepath.Join(*screenshots, view+".png"), must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))(b.t), 0o600))
			}
			for _, fault := range b.faults() {
				b.t.Errorf("%s: %s", view, fault)
			}
		}
	}
	// Each of the layouts between those is tightest just above its breakpoint.
	for _, width := range []int64{689, 945, 1265} {
		b.do(chromedp.EmulateViewport(width, 850))
		for _, fault := range b.faults() {
			b.t.Errorf("%s at %d pixels: %s", name, width, fault)
		}
	}
}

func (b *browser) tour(s *shop, prefix string, pages map[string]string) {
	b.t.Helper()
	for _, name := range slices.Sorted(maps.Keys(pages)) {
		b.load(chromedp.Navigate(s.URL + pages[name]))
		b.inspect(prefix + name)
	}
}

func TestEveryPageFitsAPhoneAndIsLegibleInLightAndDark(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	for _, mode := range []event.Mode{event.Live, event.Test} {
		s := openShop(t, local.Options{Mode: mode})
		var pages map[string]string
		if mode == event.Live {
			s.seedSales(8)
			pages = s.seedUsualCases(map[string]string{})
		} else {
			pages = s.seedCases()
		}
		b.tour(s, string(mode)+"-", map[string]string{"sign-in": "/console/sign-in"})
		b.signIn(s, s.key("owner", access.Admin))
		b.tour(s, string(mode)+"-", pages)
	}
}

func TestEveryPageOfTheSetupAndOfAnEmptyStackIsLegible(t *testing.T) {
	t.Parallel()
	b, s := openBrowser(t), emptyShop(t, local.Options{})
	b.signIn(s, s.APIKey)
	b.tour(s, "empty-", map[string]string{"overview": "/console/", "reviews": "/console/reviews", "payments": "/console/payments", "products": "/console/products"})
	for name, path := range map[string]string{"error-day": "/console/reviews?from=2027-01-02&to=2027-01-01", "error-address": "/console/orders/a%20b"} {
		b.loadWith(http.StatusUnprocessableEntity, chromedp.Navigate(s.URL+path))
		b.inspect(name)
	}
	s = openShop(t, local.Options{})
	pages := s.seedSetup()
	s.forge()
	s.sell("1001", "user-9", credits)
	b.signIn(s, s.APIKey)
	b.tour(s, "setup-", pages)
}

// seedWideRows adds payments with the widest labels and dates, one of them held for a customer, and a delivery that stays pending.
func (s *shop) seedWideRows(customer string) {
	s.t.Helper()
	lastYear := time.Now().AddDate(-1, 0, 0)
	s.register("ord-old", customer, credits)
	for _, sale := range []sample.Sale{
		{Payment: "pi_ord-old", Reference: "cs_ord-old", At: lastYear},
		{Payment: "pi_held", Link: "plink_unknown", Customer: customer, At: lastYear},
	} {
		s.play("stripe", sample.Purchase, sale)
		s.play("stripe", sample.PartialRefund, sale)
	}
	s.settled()

	busy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	s.t.Cleanup(busy.Close)
	must(client.Put[wire.Destination](s.t.Context(), s.api, "/v1/destinations/busy", wire.DestinationSettings{URL: busy.URL, Recovery: ledger.Idempotent}))(s.t)
	s.put(customer[1:], wire.OrderRequest{Free: true, Terms: wire.Terms{Grants: []wire.Promise{{Type: ledger.GrantDelivery, Destination: "busy"}}}})
	await(s, "/v1/deliveries/pending", func(p wire.Page[wire.Delivery]) bool { return len(p.Items) > 0 && p.Items[0].Tries > 0 })
}

func TestEveryPageKeepsItsColumnsBesideLongIDsAndPrices(t *testing.T) {
	t.Parallel()
	b, s := openBrowser(t), openShop(t, local.Options{})
	long, exact := strings.Repeat("W", 128), wire.Price{Amount: "123456.123456789012345678", Currency: "ETH"}
	s.sell("ord-1001", "user-9", credits)
	s.put(long, wire.OrderRequest{Terms: wire.Terms{Price: exact, Grants: []wire.Promise{credits}}, Customer: long, Attempts: []wire.Attempt{{Endpoint: "yolfi", Reference: long}}})
	for _, id := range []string{long, long[1:]} {
		must(client.Post[wire.Payment](t.Context(), s.api, "/v1/payments", wire.PolledPayment{Endpoint: "yolfi", ID: id, Reference: long, Price: exact, PaidAt: time.Now()}))(t)
	}
	s.play("stripe", sample.Purchase, sample.Sale{Payment: "pi_" + long, Link: "plink_" + long, Named: long})
	must(client.Put[wire.Product](t.Context(), s.api, "/v1/products/"+long, wire.Terms{Price: exact, Grants: []wire.Promise{{Type: ledger.GrantLicense, Product: long}}}.Selling(
		wire.ProductLink{Endpoint: "yolfi", Link: long},
	)))(t)
	s.settled()
	s.seedWideRows(long)
	pages := map[string]string{"overview": "/console/", "order": "/console/orders/" + long, "customer": "/console/customers/" + long, "product": "/console/products/" + long}
	for _, list := range []string{"orders", "payments", "events", "reviews", "products", "deliveries"} {
		pages[list] = "/console/" + list
	}
	pages["order-refunded"] = "/console/orders/ord-old"
	b.signIn(s, s.APIKey)
	b.tour(s, "long-", pages)
}

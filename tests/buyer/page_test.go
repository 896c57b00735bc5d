package buyer_test

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/app"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/local/template"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

var strictPolicy = regexp.MustCompile(`^default-src 'none'; style-src 'sha256-\S+'; script-src 'sha256-\S+'; img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'$`)

func wantPage(t *testing.T, a answer, status int) {
	t.Helper()
	scenario.Want(t, "the status", a.Status, status)
	for name, value := range map[string]string{
		"Content-Type": "text/html; charset=utf-8", "Cache-Control": "no-store", "Referrer-Policy": "no-referrer",
		"X-Frame-Options": "DENY", "X-Robots-Tag": "noindex, nofollow", "X-Content-Type-Options": "nosniff",
	} {
		scenario.Want(t, name, a.Header.Get(name), value)
	}
	if policy := a.Header.Get("Content-Security-Policy"); !strictPolicy.MatchString(policy) {
		t.Fatalf("the policy is %q", policy)
	}
}

// calls counts the API function's calls to AWS during a request. One after the other, they are the most that can be serial.
func (s shop) calls(request func()) int32 {
	var n atomic.Int32
	defer s.Tap(func(c scenario.Call) scenario.Fate {
		if c.Function == template.API {
			n.Add(1)
		}
		return scenario.Pass
	})()
	request()
	return n.Load()
}

func TestEveryStateHasItsOwnWordsAndTakesAtMostTwoCalls(t *testing.T) {
	t.Parallel()
	s := openShop(t, event.Live)
	// The views take turns, since the calls of all requests are counted together.
	for _, v := range s.seedViews() {
		a := s.open(v.path)
		wantPage(t, a, v.status)
		wantText(t, withoutHead(a.Body), v.says...)
		wantNoText(t, withoutHead(a.Body), v.omits...)
		wantNoText(t, strings.ToLower(a.Body), "paidonce", "test mode")
		scenario.Want(t, "whether "+v.name+" refreshes", strings.Contains(a.Body, `http-equiv="refresh"`), v.waits)
		for _, accept := range []string{browserAccept, "*/*"} {
			if n := s.calls(func() { s.ask(http.MethodGet, v.path, "", "Accept", accept) }); n > 2 {
				t.Errorf("%s with Accept: %s took %d calls", v.name, accept, n)
			}
		}
	}
}

func TestOtherPublicReadsTakeAtMostTwoCalls(t *testing.T) {
	t.Parallel()
	s := openShop(t, event.Live)
	key := s.key(s.buy(s.linkCheckout()))
	s.activate(key, "laptop")
	// A payment that only names its order is found through one more item than any other.
	named := s.register(s.checkout(stripe), func(r *wire.OrderRequest) { r.Page = nil })
	stray := s.checkout(stripe)
	stray.Named = named.ID
	s.tell(stray, sample.Purchase)
	namedPath := s.statusPath(named)

	for name, read := range map[string]struct {
		method, path, body, says string
		calls                    int32
	}{
		"verify":             {"POST", "/v1/licenses/verify", `{"key":"` + key + `","machine":"id of laptop"}`, `"token"`, 2},
		"verify, as typed":   {"POST", "/v1/licenses/verify", `{"key":"` + strings.ToLower(strings.ReplaceAll(key, "-", " ")) + `"}`, `"valid":true`, 2},
		"verify, unknown":    {"POST", "/v1/licenses/verify", `{"key":"none"}`, "unknown_key", 1},
		"the JWKS":           {"GET", "/.well-known/jwks.json", "", "Ed25519", 0},
		"an order's payment": {"GET", namedPath, "", `{"status":"`, 2},
	} {
		n := s.calls(func() { wantText(t, s.ask(read.method, read.path, read.body, "Accept", browserAccept).Body, read.says) })
		scenario.Want(t, "the calls of "+name, n, read.calls)
	}
}

func TestTheStatusURLGivesAPageOnlyToABrowser(t *testing.T) {
	t.Parallel()
	s := openShop(t, event.Test)
	path := s.statusPath(s.sell(nil))
	for accept, isPage := range map[string]bool{
		browserAccept: true, "text/html": true, "TEXT/HTML": true, "application/json;q=0.5, text/html": true,
		"": false, "*/*": false, "application/json": false, "text/html, application/json": false, "text/html;q=0": false, "text/html;q=0.1, */*": false,
	} {
		a := s.ask(http.MethodGet, path, "", "Accept", accept)
		scenario.Want(t, "whether "+accept+" gets a page", strings.HasPrefix(a.Body, "<!doctype html>"), isPage)
		scenario.Want(t, "whether "+accept+" gets JSON", strings.HasPrefix(a.Body, `{"status":"fulfilled"`), !isPage)
		scenario.Want(t, "Vary", a.Header.Get("Vary"), "Accept")
	}
	wantText(t, s.open(path).Body, "Test mode", "<title>Test: Thank you · Inkwell</title>")

	plain := s.statusPath(s.sell(func(r *wire.OrderRequest) { r.Page = nil }))
	inBrowser, inProgram := s.open(plain), s.ask(http.MethodGet, plain, "")
	scenario.Want(t, "an order with no page", inBrowser.Body, strings.TrimSpace(inProgram.Body))
	for _, name := range []string{"Content-Type", "Vary", "Access-Control-Allow-Origin"} {
		scenario.Want(t, name, inBrowser.Header.Get(name), inProgram.Header.Get(name))
	}

	absent := s.open("/status/bm9ib2R5.wrong")
	wantPage(t, absent, http.StatusNotFound)
	for _, wrong := range []string{path + "0", path[:len(path)-1], plain + "0", path + "/", "/status/"} {
		scenario.Want(t, "the answer at "+wrong, s.open(wrong), absent)
	}
	wantText(t, s.ask(http.MethodGet, path+"0", "").Body, "there is no such status URL")
}

func TestTheBareWaitTellsNothingAboutACheckout(t *testing.T) {
	t.Parallel()
	s := openShop(t, event.Live)
	old := s.linkCheckout()
	old.At = time.Now().Add(-25 * time.Hour)
	guessable := s.checkout(stripe)
	guessable.Reference = "1001"
	replaced := s.sell(nil)
	scenario.Post[wire.Order](s.Shop, replaced.Path()+"/licenses/replace", wire.ReplaceRequest{Note: "It leaked."})
	paid := s.sell(nil)

	unknown := s.open("/thanks/stripe/cs_unknown")
	for name, path := range map[string]string{
		"unpaid":             thanksPath(s.register(s.checkout(stripe), nil)),
		"too old":            thanksPath(s.buy(old)),
		"guessable":          thanksPath(s.tell(s.register(guessable, nil), sample.Purchase)),
		"a payment's id":     "/thanks/stripe/" + paid.Payment,
		"replaced":           thanksPath(replaced),
		"without a page":     thanksPath(s.sell(func(r *wire.OrderRequest) { r.Page = nil })),
		"at another account": "/thanks/nowhere/" + paid.Reference,
		"not an id":          "/thanks/stripe/cs_" + strings.Repeat("x", 3000),
	} {
		scenario.Want(t, "the answer for a checkout that is "+name, s.open(path), unknown)
	}
	wantText(t, s.open(thanksPath(paid)).Body, s.key(paid))
}

var shownState = regexp.MustCompile(`<main data-state="(\w+)"`)

// A page stops checking once it shows an end, so it must pass through none on the way to the key.
func TestTheThanksPageOnlyWaitsUntilItHasTheKeyWhicheverWebhookComesFirst(t *testing.T) {
	t.Parallel()
	s := openShop(t, event.Live)
	scenario.Put[wire.Product](s.Shop, "/v1/products/cloud", wire.ProductRequest{
		Subscription: &wire.Recurrence{Interval: "month"}, Grants: []wire.Promise{appLicense}, Page: &appPage, Links: []wire.ProductLink{{Endpoint: stripe.Name, Link: "price_cloud"}},
	})
	subscription := func() scenario.Sale {
		sale := s.linkCheckout()
		sale.Link = "plink_cloud"
		sale.Subscription = scenario.ID("sub_")
		sale.Items = []sample.Item{{Price: "price_cloud", Quantity: 1, Amount: "9.00"}}
		return sale
	}
	for name, c := range map[string]struct {
		checkout func() scenario.Sale
		story    sample.Story
	}{"a purchase": {s.linkCheckout, sample.Purchase}, "a subscription": {subscription, sample.Purchase}, "a trial": {subscription, sample.Trial}} {
		for first := range s.Story(c.checkout(), c.story) {
			sale := c.checkout()
			webhooks := s.Story(sale, c.story)
			var page string
			began := time.Now()
			for _, webhook := range slices.Concat(webhooks[first:], webhooks[:first]) {
				s.Play(webhook)
				page = s.open(thanksPath(sale)).Body
				passing := []string{"waiting", "confirming"}
				if time.Since(began) >= (app.Config{Local: true}).Timers().Wait { // A payment rightly goes to review once it has waited that long.
					passing = append(passing, "in_review")
				}
				if state := shownState.FindStringSubmatch(page)[1]; !slices.Contains(passing, state) && !strings.Contains(page, "<code") {
					t.Errorf("%s from webhook %d on is %s, with no key", name, first, state)
				}
			}
			if !strings.Contains(page, "<code") {
				t.Errorf("%s from webhook %d on never shows its key", name, first)
			}
		}
	}
}

func TestBuyersAndMerchantsTextStaysText(t *testing.T) {
	t.Parallel()
	s := openShop(t, event.Live)
	const markup = `</title><b x="y">&amp;`
	const escaped = `&lt;/title&gt;&lt;b x=&#34;y&#34;&gt;&amp;amp;`
	sale := s.sell(func(r *wire.OrderRequest) {
		r.Page = &wire.BuyerPage{Title: "title" + markup, Message: "message" + markup}
	})
	s.activate(s.key(sale), "machine"+markup)
	page := s.open(s.statusPath(sale) + "?form=" + url.QueryEscape(markup)).Body
	wantText(t, page, "title"+escaped, "message"+escaped, "machine"+escaped)
	refused := s.submit("/recover", "email="+url.QueryEscape(markup)).Body
	wantText(t, refused, escaped)
	wantNoText(t, page+refused, "<b ", `"y"`)
}

var reload = regexp.MustCompile(`<noscript><meta http-equiv="refresh" content="(\d+); url=([^"]+)">`)

func TestAWaitingPageChecksEverMoreSlowlyAndThenStops(t *testing.T) {
	t.Parallel()
	s := openShop(t, event.Live)
	const path = "/thanks/stripe/cs_unknown"
	var last, total, checks, inFirstMinute int
	for next := reload.FindStringSubmatch(s.open(path).Body); next != nil; next = reload.FindStringSubmatch(s.open(path + next[2]).Body) {
		wait, err := strconv.Atoi(next[1])
		scenario.Must(t, err)
		if wait < last || checks > 100 {
			t.Fatalf("check %d comes after %d seconds, and the one before came after %d", checks, wait, last)
		}
		last = wait
		total += wait
		checks++
		if total <= 60 {
			inFirstMinute++
		}
	}
	scenario.Want(t, "the checks in the first minute, in all, and their minutes", []int{inFirstMinute, checks, total / 60}, []int{8, 28, 60})
	for query, same := range map[string]string{"?check=-1": "", "?check=soon": "", "?check=99999999999999999999": "?check=28"} {
		scenario.Want(t, "the page at "+query, s.open(path+query), s.open(path+same))
	}
}

func freeing(key, name string) string {
	return url.Values{"key": {key}, "machine": {ledger.MachineID("id of " + name)}}.Encode()
}

func TestTheStatusPageFreesMachinesWithinTheBuyersLimit(t *testing.T) {
	t.Parallel()
	s := openShop(t, event.Live)
	sale, other := s.sell(nil), s.sell(nil)
	path, key := s.statusPath(sale), s.key(sale)
	free := func(name, wantQuery string) {
		t.Helper()
		a := s.submit(path+"/free", freeing(key, name))
		scenario.Want(t, "the status", a.Status, http.StatusSeeOther)
		scenario.Want(t, "the redirect", a.Header.Get("Location"), path+wantQuery)
	}
	s.activate(key, "first", "second")
	for wrongPath, form := range map[string]string{
		path + "0": freeing(key, "first"), s.statusPath(other): freeing(key, "first"), path: freeing(key, "first") + "&more=" + strings.Repeat("x", 5000),
	} {
		wantPage(t, s.submit(wrongPath+"/free", form), http.StatusNotFound)
	}
	scenario.Want(t, "the machines after refused forms", s.verify(key, "first").Machines, 2)

	free("first", "?form=freed")
	free("first", "?form=freed")
	scenario.Want(t, "the freed machine", s.verify(key, "first").Reason, ledger.NotActivated)
	free("second", "?form=freed")
	s.activate(key, "third")
	free("third", "?form=limit")
	scenario.Want(t, "whether the machine past the limit stands", s.verify(key, "third").Valid, true)
	s.tell(sale, sample.Refund)
	free("third", "")
}

func TestRecoverHasOneAnswerWhateverTheAddress(t *testing.T) {
	t.Parallel()
	s := openShop(t, event.Live)
	known := s.buy(s.linkCheckout()).Email
	asForm := s.submit("/recover", "email=+"+url.QueryEscape(known)+"+")
	scenario.Want(t, "the redirect", asForm.Header.Get("Location"), "/recover?form=sent")
	scenario.Want(t, "the answer to a stranger's form", s.submit("/recover", "email=nobody%40example.com"), asForm)

	asJSON := s.ask(http.MethodPost, "/recover", `{"email":"`+known+`"}`, "Content-Type", "application/json")
	scenario.Want(t, "the status", asJSON.Status, http.StatusOK)
	scenario.Want(t, "origins that may ask", asJSON.Header.Get("Access-Control-Allow-Origin"), "*")
	for _, label := range []string{"application/json", "application/x-www-form-urlencoded", "text/plain"} {
		scenario.Want(t, "the answer to a stranger's "+label, s.ask(http.MethodPost, "/recover", `{"email":"nobody@example.com"}`, "Content-Type", label), asJSON)
	}
	scenario.Want(t, "the preflight", s.ask(http.MethodOptions, "/recover", "").Status, http.StatusNoContent)

	for _, form := range []string{"", "email=nobody", "email=%zz"} {
		refused := s.submit("/recover", form)
		wantPage(t, refused, http.StatusUnprocessableEntity)
		wantText(t, refused.Body, "Enter one whole address")
	}
	scenario.Want(t, "the status for JSON with no address", s.ask(http.MethodPost, "/recover", `{"email":"nobody"}`).Status, http.StatusUnprocessableEntity)
}

func TestAnOutageIsAPageThatTriesAgain(t *testing.T) {
	t.Parallel()
	s := openShop(t, event.Live)
	sale := s.sell(nil)
	path, key := s.statusPath(sale), s.key(sale)
	s.cutOffAPI()
	for _, page := range []string{path, thanksPath(sale)} {
		a := s.open(page)
		wantPage(t, a, http.StatusServiceUnavailable)
		wantText(t, a.Body, "One moment, please", `content="2; url=?check=1"`)
		wantNoText(t, a.Body, "the wire was cut")
	}
	unsent := s.submit(path+"/free", freeing(key, "laptop"))
	wantPage(t, unsent, http.StatusServiceUnavailable)
	wantText(t, unsent.Body, "Try again", `name="key" value="`+key+`"`, `name="machine" value="`+ledger.MachineID("id of laptop")+`"`)
}

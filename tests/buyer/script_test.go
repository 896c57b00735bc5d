package buyer_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

// holdTimers has the timers of later pages wait until skip is called, so that a test says when time passes.
func (b tab) holdTimers() {
	b.t.Helper()
	call(b, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: `
		const held = [];
		let onHold = () => {};
		window.setTimeout = wake => { held.push(wake); onHold(); };
		window.skip = async () => {
			if (!held.length) await new Promise(resolve => { onHold = resolve; });
			held.shift()();
		};`})
}

// skip ends the page's next waits, each as soon as it has begun.
func (b tab) skip(waits int) {
	b.t.Helper()
	for range waits {
		run(b, chromedp.Evaluate[bool]("skip().then(() => true)", chromedp.EvalAwaitPromise))
	}
}

// throttle stands in front of a stack, and answers as API Gateway does while it is closed.
type throttle struct {
	url     string
	closed  atomic.Bool
	refused atomic.Int32
}

func (s shop) throttled() *throttle {
	s.Helper()
	target, err := url.Parse(s.URL)
	scenario.Must(s, err)
	gate, proxy := &throttle{}, httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = s.Admin.HTTP.Transport
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gate.closed.Load() {
			gate.refused.Add(1)
			http.Error(w, `{"message":"Too Many Requests"}`, http.StatusTooManyRequests)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	s.Cleanup(server.Close)
	gate.url = server.URL
	return gate
}

func TestAWaitingPageOutlastsThrottlingAndAnOutage(t *testing.T) {
	t.Parallel()
	s := openShop(t, event.Live)
	gate := s.throttled()
	b := openTab(t)
	b.holdTimers()
	sale := s.linkCheckout()
	b.load(chromedp.Navigate(gate.url + thanksPath(sale)))

	gate.closed.Store(true)
	b.skip(28)
	b.sees("#announcer", "This page has stopped checking.")
	b.sees(".checking", "Check again")
	b.sees("h1", "Waiting for your payment")
	scenario.Want(t, "the checks", gate.refused.Load(), 28)

	gate.closed.Store(false)
	restore := s.cutOffAPI()
	b.load(chromedp.Click(chromedp.CSS(".stopped a")))
	b.sees("h1", "One moment, please")
	restore()
	b.skip(1)
	b.sees("h1", "Waiting for your payment")

	gate.closed.Store(true)
	b.skip(1)
	scenario.Until(t, "a refused check", func() (int32, bool) { return gate.refused.Load(), gate.refused.Load() == 29 })
	gate.closed.Store(false)
	key := s.key(s.buy(sale))
	b.skip(1)
	b.sees(".key", key)
	b.sees("#announcer", "Your license key is ready.")
	scenario.Want(t, "the title", run(b, chromedp.Title()), "Thank you · Inkwell")
}

func TestAKeyIsCopiedOrElseSelected(t *testing.T) {
	t.Parallel()
	s := openShop(t, event.Live)
	sale := s.buy(s.linkCheckout())
	b := openTab(t)
	b.holdTimers()
	b.load(chromedp.Navigate(s.URL + thanksPath(sale)))
	allow := func(permission string, setting browser.PermissionSetting) {
		t.Helper()
		_, err := chromedp.CallBrowser(b.ctx, browser.SetPermission, browser.SetPermissionParams{Permission: &browser.PermissionDescriptor{Name: permission}, Setting: setting})
		scenario.Must(t, err)
	}
	allow("clipboard-read", browser.PermissionSettingGranted)
	b.do(chromedp.KeyEvent("\t"))
	scenario.Want(t, "the focus", run(b, chromedp.Evaluate[string]("getComputedStyle(document.querySelector('.copy')).outlineStyle")), "solid")
	b.do(chromedp.KeyEvent("\r"))
	b.sees("#announcer", "The key is copied.")
	scenario.Want(t, "the clipboard", run(b, chromedp.Evaluate[string]("navigator.clipboard.readText()", chromedp.EvalAwaitPromise)), s.key(sale))

	// A page that is served over plain HTTP, or inside some apps, has no clipboard.
	run(b, chromedp.Evaluate[bool]("delete Navigator.prototype.clipboard"))
	b.do(chromedp.Click(chromedp.CSS(".copy")))
	b.sees("#announcer", "The key is selected")
	scenario.Want(t, "the selection", b.selection(), s.key(sale))
}

func (b tab) selection() string {
	b.t.Helper()
	return run(b, chromedp.Evaluate[string]("getSelection().toString().trim()"))
}

func TestThePagesWorkWithoutScript(t *testing.T) {
	t.Parallel()
	s := openShop(t, event.Live)
	s.mailBuyers()
	b := openTab(t)
	call(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	sale := s.linkCheckout()
	b.load(chromedp.Navigate(s.URL + thanksPath(sale)))
	b.sees("h1", "Waiting for your payment")
	sale = s.buy(sale)
	key := s.key(sale)
	b.sees(".key", key)
	wantText(t, run(b, chromedp.Location()), "?check=")
	scenario.Want(t, "whether a dead button shows", run(b, chromedp.Evaluate[bool]("document.querySelector('.copy').checkVisibility()")), false)
	b.do(chromedp.Click(chromedp.CSS("code")))
	scenario.Want(t, "what one tap selects", b.selection(), key)

	s.activate(key, "laptop")
	b.load(chromedp.Navigate(s.Order(sale).StatusURL))
	restore := s.cutOffAPI()
	b.free("laptop")
	restore()
	b.load(chromedp.Click(chromedp.Search("//button[.='Try again']")))
	b.sees(".notice", "That machine has been freed.")
	scenario.Want(t, "the freed machine", s.verify(key, "laptop").Reason, ledger.NotActivated)

	b.load(chromedp.Navigate(s.URL + "/recover"))
	b.askForKeys(sale.Email)
	wantText(t, s.wantMails(sale.Email, 2).Text, key)
	s.tell(sale, sample.Refund)
	b.load(chromedp.Navigate(s.Order(sale).StatusURL))
	b.sees("h1", "This purchase was withdrawn")
}

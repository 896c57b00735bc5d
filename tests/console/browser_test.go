package console_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/tests/chromium"
)

// browser is one tab of Chromium.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T) *browser {
	t.Helper()
	return &browser{t, chromium.Open(t, http.StatusUnprocessableEntity)}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	scenario.Must(b.t, chromedp.Do(b.ctx, steps...))
}

// load does something that leads to another page, and waits for that.
func (b *browser) load(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.loadWith(http.StatusOK, steps...)
}

func (b *browser) loadWith(status int64, steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if response := must(chromedp.RunResponse(b.ctx, steps...))(b.t); response.Status != status {
		b.t.Fatalf("%s answered %d:\n%s", response.URL, response.Status, b.text("main"))
	}
}

func evaluate[V any](b *browser, script string) V {
	b.t.Helper()
	return must(chromedp.Run(b.ctx, chromedp.Evaluate[V](script)))(b.t)
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, fmt.Sprintf("document.querySelector(%q).innerText", selector))
}

func (b *browser) sees(texts ...string) {
	b.t.Helper()
	page := b.text("body")
	for _, text := range texts {
		if !strings.Contains(page, text) {
			b.t.Fatalf("the page lacks %q:\n%s", text, page)
		}
	}
}

func (b *browser) signIn(s *shop, key string) {
	b.t.Helper()
	b.load(chromedp.Navigate(s.URL))
	b.load(chromedp.SendKeys(chromedp.CSS("[name=key]"), key+"\r"))
}

func (b *browser) search(query string) {
	b.t.Helper()
	b.load(chromedp.SendKeys(chromedp.CSS("[type=search]"), query+"\r"))
}

// decide unfolds the action with a title, fills in its fields by their labels, and presses its button.
func (b *browser) decide(title string, fields map[string]string, status int64) {
	b.t.Helper()
	action := fmt.Sprintf("//details[summary/strong=%q]", title)
	b.do(chromedp.Click(chromedp.Search(action + "/summary")))
	for label, text := range fields {
		b.do(chromedp.SendKeys(chromedp.Search(fmt.Sprintf("%s//label[span=%q]/*[@name]", action, label)), text))
	}
	b.loadWith(status, chromedp.Click(chromedp.Search(action+"//button")))
}

// tabTo presses Tab until the focus is on something whose text or label starts with the words. Each stop must show its focus.
func (b *browser) tabTo(words string) {
	b.t.Helper()
	for range 40 {
		b.do(chromedp.KeyEvent("\t"))
		label := evaluate[string](b, "(document.activeElement.labels?.[0] ?? document.activeElement).textContent.trim()")
		if evaluate[string](b, "getComputedStyle(document.activeElement).outlineStyle") == "none" {
			b.t.Fatalf("the focus on %q does not show", label)
		}
		if strings.HasPrefix(label, words) {
			return
		}
	}
	b.t.Fatalf("Tab never reached %q", words)
}

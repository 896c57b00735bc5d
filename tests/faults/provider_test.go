package faults

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/local/standin"
	"github.com/paidonce/paidonce/shared/local/template"
	"github.com/paidonce/paidonce/shared/remote"
)

// connectable are the providers that can list their events.
var connectable = []string{"stripe", "paddle", "btcpay"}

// connectedFor is how long before its start a random schedule's accounts were connected. Nothing has read their lists since.
const connectedFor = 100 * day

// account is the API of a connected provider.
type account struct {
	*standin.Provider
	// dropOneIn is how many of its events there are for each whose webhook is lost.
	dropOneIn int
	// pageSize is how many events a page holds at least, and listed how many the schedule has.
	pageSize, listed int
	// lastListed is when the last of them appears.
	lastListed time.Time
}

// connect gives an endpoint its provider's key. A page size of zero leaves the provider's own.
func (w *world) connect(provider string, pageSize int) *account {
	api := must(standin.New(standin.Config{Provider: provider, Account: "shop", Mode: event.Live, PageSize: pageSize, RateLimited: true}))
	w.accounts[provider] = &account{Provider: api, dropOneIn: 1, pageSize: cmp.Or(pageSize, 100)}
	w.act("admin", givesKey(provider))
	return w.accounts[provider]
}

// connectAll connects every provider, and lets the time until the schedule's start go by.
func (w *world) connectAll(d dice) {
	storm := w.plan
	w.plan = &script{}
	for _, provider := range connectable {
		w.connect(provider, oneOf(d, 0, 0, 7)).dropOneIn = oneOf(d, 1, 2, 2, 10)
	}
	w.plan = storm
	time.Sleep(time.Until(start))
	// A fault may have the provider refuse the key or fail to check it, and then nothing changes.
	w.spawn("admin", 0, d.upTo(stormLength), givesKey(oneOf(d, connectable...), http.StatusConflict, http.StatusUnprocessableEntity))
}

func givesKey(provider string, allowed ...int) deed {
	return func(a *actor) {
		body := fmt.Sprintf(`"provider":%q,"account":"shop","api_key":%q`, provider, a.accounts[provider].Key())
		if provider == "btcpay" {
			body += `,"api_url":"https://btcpay.example"`
		}
		a.api("PUT /v1/endpoints/"+provider, "{"+body+"}", allowed...)
	}
}

// canList reports whether a provider's list would have an event that is sent as a webhook.
// The stories also have some that are of another account or mode, too old to be kept, or dated after the schedule.
func canList(provider string, body []byte) bool {
	e := gjson.ParseBytes(body)
	at, kept := time.Unix(e.Get("created").Int()+e.Get("timestamp").Int(), 0), 28*day
	if provider == "paddle" {
		at, kept = e.Get("occurred_at").Time(), 88*day
	}
	foreign := e.Get("livemode").Type == gjson.False || e.Get("account").Str == "stranger" || e.Get("storeId").Str == "stranger"
	// A refund does not show on a BTCPay invoice.
	return !foreign && e.Get("type").Str != "InvoiceRefund" && at.After(start.Add(-kept)) && at.Before(start.Add(time.Minute))
}

// isRecent reports whether an event is young enough to be listed late.
func isRecent(body []byte) bool {
	e := gjson.ParseBytes(body)
	return e.Get("timestamp").Exists() || e.Get("created").Int() >= start.Unix() || !e.Get("occurred_at").Time().Before(start)
}

// listAfter has a payment's event appear in its provider's list.
func (w *world) listAfter(delay time.Duration, o *order, p *payment, body []byte) {
	a := w.accounts[o.endpoint]
	delay = delay.Truncate(time.Millisecond)
	must(0, a.AddLate(delay, body))
	w.after(delay, &step{run: func() { p.sent = true }})
	a.listed++
	if at := time.Now().Add(delay); at.After(a.lastListed) {
		a.lastListed = at
	}
}

// publish lists a story's event if its account is connected, and reports whether its webhook is lost.
// One in five is listed up to half an hour after its webhook would have come.
func (t *teller) publish(p *payment, body []byte) (lost bool) {
	a := t.w.accounts[t.endpoint]
	if a == nil || !canList(t.endpoint, body) {
		return false
	}
	var delay time.Duration
	if isRecent(body) {
		delay = t.begin + t.delay() + t.upTo(oneOf(t.dice, 1, 1, 1, 1, 30*time.Minute))
	}
	t.w.listAfter(delay, t.order, p, body)
	lost = t.oneIn(a.dropOneIn)
	if lost {
		t.w.dropped++
	}
	return lost
}

// rests reports whether an item is a connection that has had its time to find every event. Its timer runs for ever, but is no longer work.
func (w *world) rests(key string) bool {
	if !strings.HasPrefix(key, "connection#") {
		return false
	}
	connection := gjson.Parse(w.stored(key, 0).Text("doc"))
	a := w.accounts[connection.Get("endpoint").Str]
	enough := a.lastListed
	if a.listed >= a.pageSize { // An event may lie behind the newest page.
		enough = start.Add(remote.FoundWithin)
	}
	return w.stripped == catchingUp || time.UnixMilli(connection.Get("caught_up").Int()).After(enough)
}

// atProvider are the faults of a call to a provider.
var atProvider = []fault{failed, throttled, lostReply, crashBefore, crashAfter, stalled, unreachable, keyRefused}

// happenAtProvider deals with the faults that have a form of their own there, and reports whether this is one.
// A refusal quotes the key, so that any error which repeats a reply gives it away.
func (c *call) happenAtProvider(f fault) bool {
	status, refuses := map[fault]int{failed: http.StatusInternalServerError, throttled: http.StatusTooManyRequests, keyRefused: http.StatusUnauthorized}[f]
	switch {
	case refuses:
		c.reply(status, fmt.Appendf(nil, `{"error":{"message":%q}}`, c.request.Header.Get("Authorization")))
	case f == unreachable:
		c.replies <- reply{err: &net.OpError{Op: "dial", Err: errBroken}}
	}
	return refuses || f == unreachable
}

// askProvider hands a call to the stand-in for its host. Nothing is dialed.
func (c *call) askProvider() reply {
	c.log(c.name, "%s", c.text)
	response, err := c.accounts[providerAt(c.request)].RoundTrip(c.request) //nolint:bodyclose // The caller closes it.
	return reply{response, err}
}

func providerAt(r *http.Request) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Host, "api."), ".")
	return name
}

// hasKey knows the stand-ins' keys by their ends.
func hasKey(text string) bool {
	return strings.Contains(text, "live_standin") || strings.Contains(text, "standin_read") || strings.Contains(text, "standinread")
}

// checkKeys requires that only the puller and the API call a provider, and that a key goes nowhere but there and to its secret.
func (w *world) checkKeys(c *call) {
	switch {
	case c.op == pull && c.function != template.Puller && c.function != template.API:
		w.violate(keysKept, c.name, "%s calls a provider", c.function)
	case c.op == pull:
		w.checkNoKey(c.name, "a provider's URL", c.request.URL.String())
	case c.op != putSecret || c.needs[0].Resource != template.ConnectionsSecret:
		w.checkNoKey(c.name, "a request", string(c.body))
	}
}

func (w *world) checkNoKey(about, place, text string) {
	if len(w.accounts) > 0 && hasKey(text) {
		w.violate(keysKept, about, "a key is in %s: %s", place, text)
	}
}

// logWatch is every function's log. It keeps only a line that has a key.
type logWatch struct{ leak atomic.Pointer[string] }

func (l *logWatch) Write(line []byte) (int, error) {
	if text := string(line); hasKey(text) {
		l.leak.Store(&text)
	}
	return len(line), nil
}

package faults

import (
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"
)

// letter is one delivery, as its destination knows it.
type letter struct {
	order        *order
	body, action string
	acted        bool
	// mode is the recovery mode under which the last attempt was made, and actedUnder that of the attempt that took effect.
	mode, actedUnder string
	// unknown is set from an attempt until its sender can know that it had no effect.
	unknown bool
	// unknownBefore is what unknown was before the last attempt. Turning that one away says nothing of earlier ones.
	unknownBefore bool
	// refused is set if the last attempt got a 400.
	refused bool
	tried   time.Time
}

// attempted checks that a dispatcher may send, whatever becomes of the request.
func (w *world) attempted(r *http.Request, body []byte) {
	id := r.Header.Get("Webhook-Id")
	l := w.letters[id]
	if l == nil {
		m := gjson.ParseBytes(body)
		l = &letter{order: w.orderOf(m.Get("data.order").Str, m.Get("data.customer").Str), body: string(body), action: m.Get("type").Str}
		w.letters[id] = l
	}
	switch mode := modeOf(r); {
	case l.unknown && (l.mode != idempotent || mode != idempotent):
		w.violate(noBlindRepeat, l.order.name, "%s is sent again as %s while the outcome of a try as %s is unknown", short(id), mode, l.mode)
	case !w.repeats(l, string(body)):
		w.violate(noBlindRepeat, l.order.name, "%s is sent again with another body", short(id))
	case path.Base(r.URL.Path) != l.order.destination || must(standardwebhooks.NewWebhook(signingSecret)).Verify(body, r.Header) != nil:
		w.violate(unexpected, l.order.name, "%s is misdirected or badly signed", short(id))
	}
	l.mode = modeOf(r)
	l.unknownBefore = l.unknown
	l.unknown = true
	l.refused = false
	l.tried = time.Now()
	delete(w.notFound, id)
}

// notTaken notes a request that was plainly turned away.
func (w *world) notTaken(r *http.Request) {
	if r.Method == post {
		l := w.letters[r.Header.Get("Webhook-Id")]
		l.unknown = l.unknownBefore
	}
}

// refusing notes a request that gets a 400.
func (w *world) refusing(r *http.Request) {
	if r.Method == post {
		w.letters[r.Header.Get("Webhook-Id")].refused = true
	}
}

// received is a destination's answer to a request that has reached it. It deduplicates only among the requests that were sent as idempotent.
func (w *world) received(c *call) (status int) {
	if c.op == ask {
		return w.lookedUp(c)
	}
	id := c.request.Header.Get("Webhook-Id")
	switch l := w.letters[id]; {
	case l.acted && (l.actedUnder != idempotent || modeOf(c.request) != idempotent):
		w.violate(noBlindRepeat, l.order.name, "the destination acted on %s twice", short(id))
	case !l.acted:
		l.acted = true
		l.actedUnder = modeOf(c.request)
		w.acted(l, int(gjson.GetBytes(c.body, "data.sequence").Int()))
	}
	return http.StatusOK
}

func (w *world) acted(l *letter, sequence int) {
	o := l.order
	w.heard[o.name] = append(w.heard[o.name], l)
	count := func(action string) int {
		return len(slices.DeleteFunc(slices.Clone(w.heard[o.name]), func(l *letter) bool { return l.action != action }))
	}
	switch fulfilled := count("order.fulfilled"); {
	case fulfilled > 0 && o.fulfillments() == 0:
		w.violate(rightMoney, o.name, "the destination fulfilled it, and no right payment was sent")
	case fulfilled > 1, fulfilled > 0 && o.movedIn, fulfilled+count("subscription.renewed") > o.fulfillments():
		w.violate(fulfilledOnce, o.name, "the destination acted on one %s too many", l.action)
	case sequence == 1 && l.action != "order.fulfilled" && !o.movedIn:
		w.violate(nothingDropped, o.name, "the destination heard %s before order.fulfilled", l.action)
	case sequence != len(w.heard[o.name]):
		w.violate(anyOrder, o.name, "the destination got delivery %d as number %d", sequence, len(w.heard[o.name]))
	}
}

// settleDeliveries answers the delivery reviews that are open.
func (w *world) settleDeliveries(a *actor) { w.answer(a, w.openReviews(a)) }

// answer does what each delivery review advises: it asks the destination, and then marks the delivery or retries it.
func (w *world) answer(a *actor, reviews []gjson.Result) {
	for _, r := range reviews {
		l, action := w.letters[r.Get("delivery.id").Str], "retry"
		if !strings.HasPrefix(r.Get("reason").Str, "delivery_") || r.Get("status").Str != "open" || l != nil && w.underWay(l) {
			continue
		}
		if l != nil && l.acted {
			action = "mark_delivered"
		}
		a.api("POST /v1/reviews/"+r.Get("id").Str+"/resolve", fmt.Sprintf(`{"action":%q,"note":"%s asked"}`, action, a.name), http.StatusConflict)
	}
}

// underWay reports whether a request for a letter may still land, in which case nobody can tell an operator its outcome.
func (w *world) underWay(l *letter) bool {
	return slices.ContainsFunc(w.steps, func(s *step) bool {
		return s.call != nil && s.call.op == post && w.letters[s.call.request.Header.Get("Webhook-Id")] == l
	})
}

// auditDestination checks that the destination acted on just what the stack shows as delivered, and ends up in step.
func (w *world) auditDestination(o *order, due owed, deliveries []gjson.Result) {
	for _, d := range deliveries {
		switch l := w.letters[d.Get("id").Str]; {
		case d.Get("status").Str != "delivered":
			w.violate(drains, o.name, "delivery %d is left %s", d.Get("sequence").Int(), d.Get("status").Str)
			return
		case l == nil || !l.acted:
			w.violate(nothingDropped, o.name, "delivery %d is shown as delivered, and never took effect", d.Get("sequence").Int())
		}
	}
	serves := o.movedIn
	for _, l := range w.heard[o.name] {
		if strings.HasPrefix(l.action, "order.") {
			serves = l.action != "order.revoked"
		}
	}
	if serves != (due.status == "fulfilled") {
		w.violate(nothingDropped, o.name, "it should be %s, and the destination takes it as fulfilled: %t", due.status, serves)
	}
	var added int64
	for _, l := range w.heard[o.name] {
		added += gjson.Get(l.body, "data.credits_added").Int()
	}
	w.checkBalance(o.name+" at its destination", added, due.credits)
	if due.status == "fulfilled" && o.recurring {
		w.auditExpiry(o, due)
	}
	if o.hasLines() && due.active(time.Now()) {
		w.auditItems(o, due)
	}
}

// auditExpiry checks that a destination with no timer of its own ends a subscription's access just when it should.
func (w *world) auditExpiry(o *order, due owed) {
	var expired bool
	var expiredAt time.Time
	for _, l := range w.heard[o.name] {
		sent, until := gjson.Get(l.body, "timestamp").Time(), gjson.Get(l.body, "data.access_until").Time()
		switch {
		case l.action != "subscription.expired":
			expired = expired && !until.After(sent)
			expiredAt = time.Time{}
		case until.After(sent):
			w.violate(anyOrder, o.name, "the destination heard at %s that access until %s had expired", sent, until)
		case until.Equal(expiredAt):
			w.violate(fulfilledOnce, o.name, "the destination heard twice running that access until %s had expired", until)
		default:
			expired, expiredAt = true, until
		}
	}
	if expired == due.active(time.Now()) {
		w.violate(nothingDropped, o.name, "its access runs until %s, and the destination takes it as expired: %t", due.until, expired)
	}
}

// auditItems checks that a destination which acts on each message that grants something ends with the order's items.
// A renewal lists only its own payment's items, and what was bought once stays beside them.
func (w *world) auditItems(o *order, due owed) {
	told := map[string]int64{}
	for _, l := range w.heard[o.name] {
		switch l.action {
		case "order.fulfilled", "order.restored", "order.updated", "subscription.plan_changed":
			clear(told)
		case "subscription.renewed", "subscription.period_restored":
			maps.DeleteFunc(told, func(product string, _ int64) bool { return !o.sellsOnce(product) })
		case "subscription.period_refunded":
			if gjson.Get(l.body, "data.period_start").Time().Equal(o.begun) { // The first payment is the one with such goods.
				maps.DeleteFunc(told, func(product string, _ int64) bool { return o.sellsOnce(product) })
			}
			continue
		default:
			continue
		}
		maps.Copy(told, quantities(gjson.Get(l.body, "data.items"), "product"))
	}
	if !maps.Equal(told, due.items) {
		w.violate(nothingDropped, o.name, "the destination was last told of the items %v, and they are %v", told, due.items)
	}
}

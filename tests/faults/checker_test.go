package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/tests/memaws"
)

// promise is what a violation breaks.
type promise string

const (
	durable        promise = "1, a 200 is durable"
	fulfilledOnce  promise = "2, one order, one fulfillment"
	rightMoney     promise = "3, only the right money fulfills"
	anyOrder       promise = "4, arrival order does not matter"
	noBlindRepeat  promise = "5, no blind repeat"
	nothingDropped promise = "6, no money is dropped"
	erasedWhole    promise = "erasure takes one person's details, and all of them"
	keysKept       promise = "a provider's key goes only to its secret and its provider"
	drains         promise = "everything drains"
	unexpected     promise = "every answer and call is in order"
)

type violation struct {
	promise promise
	// about is what to look for in the history.
	about, detail string
}

func (v violation) String() string {
	return fmt.Sprintf("broke %q: %s: %s", v.promise, v.about, v.detail)
}

// checker holds a schedule to the model. It sees the API's answers, the table's commits and the destinations' requests.
type checker struct {
	orders     []*order
	buyers     []*buyer
	violations []violation
	events     int
	// requested has each customer's debits and refunds that got 200, by their times, and answers has the time of each.
	requested map[string]map[string]entry
	answers   map[request]string
	// books is what each customer item should hold, going by its orders and requests, and histories the same going by its entries.
	books, histories map[string]int64
	// licenses and paid count each order's license keys, and name each payment's order.
	licenses map[string]int
	paid     map[string]string
	letters  map[string]*letter
	heard    map[string][]*letter
	// modes has each destination's recovery modes, oldest first.
	modes map[string][]modeChange
	// senders has, for each delivery's id, the last dispatcher that took a lease to send it.
	senders map[string]*invocation
	// notFound has, for each delivery's id, the last 404 that a lookup got since it was sent.
	notFound map[string]notFound
	// firstArrival has, for each destination, the step at which a dispatcher first recorded a delivery there.
	firstArrival map[string]int
}

func newChecker() checker {
	return checker{
		requested: map[string]map[string]entry{}, answers: map[request]string{},
		books: map[string]int64{}, histories: map[string]int64{}, licenses: map[string]int{}, paid: map[string]string{},
		letters: map[string]*letter{}, heard: map[string][]*letter{},
		modes: map[string][]modeChange{}, senders: map[string]*invocation{}, notFound: map[string]notFound{}, firstArrival: map[string]int{},
	}
}

func (w *world) violate(p promise, about, format string, args ...any) {
	about, _, _ = strings.Cut(about, " ")
	v := violation{p, about, fmt.Sprintf(format, args...)}
	w.violations = append(w.violations, v)
	w.halted = w.halted || p == guards[w.stripped].breaks // A table without its guard may never come to rest.
	w.log("CHECKER", "%s", v)
}

// orderOf finds a stored order's story. No two sales have one customer.
func (w *world) orderOf(id, customer string) *order {
	if i := slices.IndexFunc(w.orders, func(o *order) bool { return o.id == id }); i >= 0 {
		return w.orders[i]
	}
	for _, o := range w.orders {
		if o.id == "" && o.customer == customer {
			o.id = id
			return o
		}
	}
	w.violate(fulfilledOnce, customer, "nobody bought order %s", id)
	return &order{}
}

// committed checks what must hold after every single write.
func (w *world) committed(items []memaws.Access) {
	touched := map[string]string{}
	for _, a := range items {
		kind, name, _ := strings.Cut(a.Key, "#")
		if kind == "event" {
			continue
		}
		was, is := gjson.Parse(a.Old.Text("doc")), gjson.Parse(a.New.Text("doc"))
		switch kind {
		case "order":
			if a.Old == "" && is.Get("erased").Bool() {
				w.erasedSale(name, is)
			}
			o := w.orderOf(name, is.Get("customer").Str)
			w.checkGrant(o, is)
			if customer := a.New.Text("owner_key"); !o.movedIn {
				w.books[customer] += unlapsed(is) - unlapsed(was)
				touched[customer] = o.customer
			}
		case "adjustment", "entry":
			customer, added := is.Get("customer").Str, is.Get("amount").Int()-was.Get("amount").Int()
			touched[customer] += ""
			w.histories[customer] += added
			if kind == "adjustment" {
				w.books[customer] += added
			}
			if is.Get("kind").Str == "debit" && is.Get("balance").Int() < 0 {
				w.violate(unexpected, short(customer), "a debit went below zero")
			}
		case "trial":
			w.trialClaimed(is.Get("order").Str)
		case "erasure":
			if a.Old == "" {
				w.erasureStored()
			}
		case "outbox":
			w.deliveryStored(was, is)
		case "review":
			w.reviewed(was, is)
		case "customer":
			touched[a.Key] += ""
		case "claim":
			if a.Old != "" {
				w.violate(fulfilledOnce, short(name), "its fulfillment key was claimed twice")
			}
		case "license":
			id := is.Get("order").Str
			w.licenses[id]++
			if w.licenses[id] > 1 {
				w.violate(fulfilledOnce, short(id), "it was given a second license key")
			}
		case "payment":
			if id := is.Get("order").Str; is.Get("bound").Bool() {
				if first := w.paid[name]; first != "" && first != id {
					w.violate(fulfilledOnce, short(id), "payment %s has paid %s too", name, first)
				}
				w.paid[name] = id
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(touched)) {
		w.checkWallet(touched[key]+" "+key, key)
	}
}

func (w *world) checkGrant(o *order, stored gjson.Result) {
	most := o.credits
	for _, p := range o.payments {
		most = max(most, p.credits)
	}
	switch n, credits := o.fulfillments(), stored.Get("credits").Int(); {
	case n == 0 && (credits != 0 || stored.Get("status").Str == "fulfilled"):
		w.violate(rightMoney, o.name, "it is fulfilled, and no right payment was sent")
	case o.hasLines() && credits > o.mostCredits():
		w.violate(fulfilledOnce, o.name, "it has given %d credits for lines that come to %d", credits, o.mostCredits())
	case !o.hasLines() && credits > int64(n)*most:
		w.violate(fulfilledOnce, o.name, "it has given %d credits for %d fulfillments of %d", credits, n, most)
	}
}

func (w *world) checkBalance(customer string, got, want int64) {
	broken := nothingDropped
	if got > want {
		broken = fulfilledOnce
	}
	if got != want {
		w.violate(broken, customer, "the balance is %d, and should be %d", got, want)
	}
}

// acknowledged checks that an event was stored by the time of its 200.
func (w *world) acknowledged(o *order, p *payment, id string) {
	if w.stored("event#"+id, 0) == "" {
		w.violate(durable, o.name, "event %q was acknowledged and is not in the table", id)
	}
	if !slices.Contains(p.events, id) {
		p.events, w.events = append(p.events, id), w.events+1
	}
}

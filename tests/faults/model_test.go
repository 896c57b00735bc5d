package faults

import (
	"slices"
	"time"
)

// The model says what a set of facts is owed. It has no notion of arrival
// order, so agreeing with it under every schedule is promise 4.

const grace = 3 * 24 * time.Hour

// order is what a merchant sells in one story.
type order struct {
	// name is in every id that belongs to the story. A product's sale has no id until the product makes one.
	name, id                                     string
	endpoint, customer, entitlement, destination string
	credits                                      int64
	recurring, movedIn                           bool
	payments                                     []*payment
	// Its credits lapse with each period if perPeriod is set, or some days after begun. trial is the first payment of a subscription that began with one.
	perPeriod bool
	days      int
	trial     *payment
	// ended has the subscriptions that were cancelled.
	ended []string
	// A subscription with lines began at begun. The provider has stated its items, and its last word may be that it is overdue.
	begun      time.Time
	statements []statement
	overdue    bool
	// Decisions count once the API has taken them. One to fulfill by hand counts once it is asked for, since it is never refused.
	cancelled, revoked, byHand bool
}

// payment is one sum of money, whatever ids and events report it.
type payment struct {
	id string
	// void marks what never was this merchant's money: an expired checkout, a forgery, a test, another account's payment.
	void bool
	// flaw is the review that keeps it from paying, remark one that does not, and oddity one about an event of its.
	flaw, remark, oddity string
	// reversed means that all of it went back, lost that a dispute took it, and waived that an operator accepted it despite its flaw.
	reversed, lost, waived bool
	// sent is set once any report of it has left for the stack, and events are those that were acknowledged.
	sent   bool
	events []string

	// A subscription's payment buys credits, and access until end. Only its lines say what a proration buys.
	subscription string
	credits      int64
	end          time.Time
	proration    bool
	// upgrade marks a proration that was charged for and has known lines. It upholds the rest of its period.
	upgrade bool
	// lines take the place of credits in a sale of the catalog's prices.
	lines []line
}

func (p *payment) right() bool { return !p.void && (p.flaw == "" || p.waived) }

func (p *payment) upholds() bool { return !p.proration || p.upgrade }

// intervals counts those that a payment's period spans. Any other payment has one.
func (p *payment) intervals() int {
	n := 1
	for _, l := range p.lines {
		n = max(n, int(l.end.Sub(l.start)/period))
	}
	return n
}

func (o *order) accepts(p *payment) bool { return p.right() && !o.cancelled }

// owed is what an order comes to once every event is in.
type owed struct {
	status  string
	credits int64
	// standing counts the payments that uphold it, and until is the end of a subscription's access.
	standing int
	until    time.Time
	// access has the quantity of each entitlement, seats that of the license, and items that of each of the catalog's products.
	access, items map[string]int64
	seats         int64
}

func (o *order) owed(now time.Time) owed {
	due := o.paidFor()
	due.access, due.items = map[string]int64{}, map[string]int64{}
	held := basket{}
	switch {
	case o.hasLines() && due.status == "fulfilled":
		due.credits, held = o.lineCredits(now), o.held(due, now)
	case due.active(now):
		held[good{entitlement: o.entitlement, licensed: true}] = 1
	}
	for g, quantity := range held {
		due.access[g.entitlement] += quantity
		if g.licensed {
			due.seats += quantity
		}
		if g.product != "" {
			due.items[g.product] += quantity
		}
	}
	return due
}

// paidFor is the order's status and time, with the credits that its own terms give.
func (o *order) paidFor() owed {
	due := owed{status: "open"}
	for _, p := range o.payments {
		if !o.accepts(p) || !p.upholds() {
			continue
		}
		due.status = "revoked"
		if p.reversed {
			continue
		}
		due.standing++
		due.credits += p.credits
		end := o.reach(p)
		if !slices.Contains(o.ended, p.subscription) {
			end = end.Add(grace)
		}
		if o.recurring && end.After(due.until) {
			due.until = end
		}
	}
	switch {
	case o.cancelled:
		return owed{status: "cancelled"}
	case o.revoked:
		return owed{status: "revoked"}
	case due.standing == 0 && !o.byHand:
		return due
	case !o.recurring && !o.movedIn:
		due.credits = o.credits
	}
	due.status = "fulfilled"
	return due
}

func (d owed) active(now time.Time) bool {
	return d.status == "fulfilled" && (d.until.IsZero() || now.Before(d.until))
}

// fulfillments is the most that the right money sent so far can have bought: one, or a subscription's intervals.
func (o *order) fulfillments() int {
	n := 0
	for _, p := range o.payments {
		if p.sent && p.right() && !p.proration {
			n += p.intervals()
		}
	}
	// An upgrade or a one-time good may fulfill the order before any period does, and then every period renews it.
	if slices.ContainsFunc(o.payments, func(p *payment) bool { return p.sent && (p.upgrade || p.hasOneTimeLine()) }) {
		n++
	}
	switch {
	case o.byHand || o.movedIn:
		return 1
	case o.recurring:
		return n
	}
	return min(n, 1)
}

// fate is the state that a payment ends in and its open reviews, apart from one for being an extra payment.
func (o *order) fate(p *payment) (state string, reviews []string) {
	switch {
	case p.void:
		return "", nil
	case p.proration && p.lost:
		return "refunded", []string{"dispute"}
	case p.proration && p.reversed:
		return "refunded", []string{"refund"}
	case p.reversed:
		return "refunded", nil
	case o.cancelled:
		return "review", []string{"order_cancelled"}
	case !p.right():
		return "review", []string{p.flaw}
	case p.remark != "":
		reviews = []string{p.remark}
	}
	if p.hasUnknownLine() {
		reviews = append(reviews, "unknown_price")
	}
	return "accepted", reviews
}

package ledger_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// desk is three customers' orders, with payments that operators may decide about in any way.
type desk struct {
	*world
	recurring bool
}

var deskOrders = []string{"a", "b", "c"}

func (d *desk) orderByID(id string) *ledger.Order {
	return get[ledger.Order](d.world, ledger.KindOrder.Key(id))
}

// attempt runs a decision with a note of its own. It may be refused.
func (d *desk) attempt(decide func(*store.Tx, ledger.Operator) error) {
	by := ledger.Operator{Name: "ops", Note: fmt.Sprint("note ", d.runs)}
	err := d.try(func(tx *store.Tx) error { return decide(tx, by) })
	if _, refused := errors.AsType[*refusal.Error](err); err != nil && !refused {
		d.t.Fatalf("%v", err)
	}
}

func (d *desk) steps() map[string]func(*rapid.T) {
	payment := rapid.SampledFrom([]string{"m1", "m2", "m3", "m4"})
	order := rapid.SampledFrom(deskOrders)
	onOrder := func(act func(*store.Tx, string, ledger.Operator) error) func(*rapid.T) {
		return func(t *rapid.T) {
			id := order.Draw(t, "order")
			d.attempt(func(tx *store.Tx, by ledger.Operator) error { return act(tx, id, by) })
		}
	}
	steps := map[string]func(*rapid.T){
		"pay": func(t *rapid.T) {
			month := rapid.IntRange(1, 4).Draw(t, "month")
			p := period(month, "49.00")
			if _, known := d.items[d.paymentKey(p.IDs[0])]; known {
				t.Skip()
			}
			p.References = []string{rapid.SampledFrom([]string{"a", "b", "lost", "lost"}).Draw(t, "reference")}
			p.Subtotal = rapid.SampledFrom([]event.Figures{p.Figures, p.Figures, {Subtotal: "5.00"}}).Draw(t, "amount").Subtotal
			p.Subscription = rapid.SampledFrom([]string{"sub", "other"}).Draw(t, "subscription")
			if !d.recurring {
				p.Subscription, p.PeriodStart, p.PeriodEnd = "", 0, 0
			}
			d.state(p)
			d.wait(15 * time.Minute)
		},
		"refund": func(t *rapid.T) {
			id := payment.Draw(t, "payment")
			d.state(event.Payment{IDs: []string{id}, Refunds: []event.Reversal{{ID: "re", Outcome: event.Returned, Whole: true, At: 1}}})
		},
		"correct": func(t *rapid.T) {
			decision := ledger.Decision{Action: rapid.SampledFrom([]ledger.Action{ledger.Move, ledger.Move, ledger.Reopen, ledger.MarkRefunded}).Draw(t, "action")}
			if decision.Action == ledger.Move {
				decision.Order = order.Draw(t, "order")
			}
			key := d.paymentKey(payment.Draw(t, "payment"))
			d.attempt(func(tx *store.Tx, by ledger.Operator) error {
				decision.Operator = by
				return ledger.DecidePayment(tx, key, decision)
			})
			d.wait(15 * time.Minute)
		},
		"resolve": func(t *rapid.T) {
			open := d.openReviews()
			if len(open) == 0 {
				t.Skip()
			}
			r := open[rapid.IntRange(0, len(open)-1).Draw(t, "review")]
			decision := ledger.Decision{Action: rapid.SampledFrom(r.Advice().Actions).Draw(t, "action")}
			if decision.Action == ledger.Fulfill {
				decision.Order = order.Draw(t, "order")
			}
			d.attempt(func(tx *store.Tx, by ledger.Operator) error {
				decision.Operator = by
				return ledger.ResolveReview(tx, r.ID, decision)
			})
		},
		"revoke": onOrder(ledger.RevokeOrder),
		"cancel": onOrder(ledger.CancelOrder),
		"":       func(*rapid.T) { d.audit() },
	}
	if !d.recurring {
		steps["fulfill"] = onOrder(ledger.FulfillOrder)
	}
	return steps
}

// audit checks that no payment is lost or stuck on a wrong order, and that each order gives just what stands for it.
func (d *desk) audit() {
	standing := map[string]int64{}
	for _, p := range all[ledger.Payment](d.world, ledger.KindPayment) {
		if p.Counts {
			standing[p.Order]++
		}
		if p.Facts.Status.Confirmed() && p.State == ledger.Waiting || p.Counts != (p.State == ledger.Accepted) {
			d.t.Fatalf("payment %s is %s, and counts: %v", p.ID, p.State, p.Counts)
		}
		if p.Counts && !d.isVouchedFor(p) {
			d.t.Fatalf("only an operator has put payment %s on order %s, and nothing can take it off", p.ID, p.Order)
		}
		if p.State == ledger.InReview {
			expectEqual(d.world, "whether "+p.ID+" has an open review", d.hasReviewOf(p), true)
		}
	}
	for _, id := range deskOrders {
		o := d.orderByID(id)
		gives := o.OperatorOverride == ledger.Fulfilled || standing[id] > 0 && o.OperatorOverride != ledger.Revoked
		expectEqual(d.world, "whether "+id+" is fulfilled", o.Status == ledger.Fulfilled, gives)
		var credits int64
		switch {
		case gives && d.recurring:
			credits = 100 * standing[id]
		case gives:
			credits = 100
		}
		expectEqual(d.world, "the credits of "+id, get[ledger.Customer](d.world, o.CustomerKey()).Spendable(d.now), credits)
	}
}

// isVouchedFor reports whether a payment, or another of its subscription's on its order, came through that order's checkout or can be taken off it.
func (d *desk) isVouchedFor(p *ledger.Payment) bool {
	return slices.ContainsFunc(all[ledger.Payment](d.world, ledger.KindPayment), func(other *ledger.Payment) bool {
		isRelated := other.ID == p.ID || d.recurring && other.Allocated && other.Order == p.Order && other.Facts.Subscription == p.Facts.Subscription
		canLeave := slices.Contains(other.Actions(), ledger.Move) || other.ByHand && slices.Contains(other.Actions(), ledger.Reopen)
		return isRelated && (other.Facts.References[0] == p.Order || canLeave)
	})
}

func (d *desk) hasReviewOf(p *ledger.Payment) bool {
	for _, r := range d.openReviews() {
		if r.Subject == d.paymentKey(p.ID) {
			return true
		}
	}
	return false
}

func TestNoRunOfMistakesAndCorrectionsLosesAPaymentOrGivesTooMuch(t *testing.T) {
	t.Parallel()
	slow(t)
	rapid.Check(t, func(t *rapid.T) {
		d := &desk{world: newWorld(t, "stripe"), recurring: rapid.Bool().Draw(t, "recurring")}
		for _, id := range deskOrders {
			r := ledger.Registration{ID: id, Customer: "buyer-" + id, Terms: terms(d.recurring), Attempts: []ledger.Attempt{d.world.attempt(ledger.ByReference, id)}}
			d.do(func(tx *store.Tx) error { return ledger.RegisterOrder(tx, r) })
		}
		t.Repeat(d.steps())
		d.repair(d.now)
		d.audit()
	})
}

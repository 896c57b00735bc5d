package ledger

import (
	"slices"

	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file accepts a payment for an order on an operator's word, and takes it off again if that was the wrong order.

// Superseded is an operator's decision on an order that gave way when a payment was accepted for it by hand.
// It holds again if that was the wrong payment.
type Superseded struct {
	// Override is Fulfilled or Revoked. A cancellation counts as Revoked, since the order has had grants by then.
	Override OrderStatus `json:"override"`
	// Payment is the one that was accepted.
	Payment store.Key `json:"payment"`
}

// orderToFulfill returns the order that an operator has named.
func orderToFulfill(tx *store.Tx, id string) (*Order, error) {
	if id == "" {
		return nil, refusal.Invalid.Errorf("order", "is required: this review has no order of its own")
	}
	o := getOrder(tx, id)
	if o.ID == "" {
		return nil, refusal.Invalid.Errorf("order", "there is no order %q", id)
	}
	return o, nil
}

func (o *Order) alreadyFulfilled() error {
	return refusal.Invalid.Errorf("order", "must name another order: %s is already fulfilled", o.ID)
}

// acceptByHand accepts a payment for an order on an operator's word, and keeps what is needed to undo that.
func acceptByHand(tx *store.Tx, key store.Key, p *Payment, o *Order, by Operator) error {
	switch moves := p.Order != o.ID; {
	case !moves && p.Extra && !o.isFulfilledByHand():
		return o.alreadyFulfilled()
	case moves && p.Extra && !p.ByHand && getOrder(tx, p.Order).PaidBy == key:
		// It has just taken the place of a refunded payment, and is about to be judged again.
		return p.alreadyPays()
	case moves:
		moveOffOrder(tx, key, p, o.ID, by)
		// What a one-time sale gives was settled by the payment that made it.
		p.Fixed = o.Product != "" && o.Recurrence == nil && o.Claimed
	}
	if o.isClosedByHand() {
		o.Superseded = Superseded{Override: Revoked, Payment: key}
		liftClosure(tx, o, Operator{Name: by.Name})
	}
	p.ByHand = p.ByHand || !p.Allocated
	p.Order = o.ID
	attached := by.entry(PaymentAttached)
	recordOnOrder(tx, p, attached)
	attached.Order = o.ID
	recordOnPayment(tx, key, p, attached)
	allocateByHand(tx, key, p, o)
	return nil
}

// moveOffOrder takes a payment off its order, if it is on one, and leaves word there of where it goes.
func moveOffOrder(tx *store.Tx, key store.Key, p *Payment, to string, by Operator) {
	moved := by.entry(PaymentMoved)
	moved.Order = to
	recordOnOrder(tx, p, moved)
	withdrawAcceptance(tx, key, p)
	detachFromOrder(tx, key, p, "an operator gave it to order "+to)
	// It may be extra on its new order too, and that is a new question.
	p.askAgain(ExtraPayment)
}

// askAgain lets a review open for a reason that an operator has already decided about.
func (w *Work) askAgain(reason Reason) {
	if link := w.reviewFor(reason); link != nil {
		link.Decided = false
	}
}

// isFulfilledByHand reports whether a one-time order stands on an operator's word that it was paid for.
func (o *Order) isFulfilledByHand() bool { return o.PaidBy == paidByOperator && !o.Free }

// supersedeFulfillment makes a payment the one for which an order was fulfilled by hand. Its refund then revokes the order, as any other's would.
func (o *Order) supersedeFulfillment(payment store.Key) {
	o.Superseded = Superseded{Override: Fulfilled, Payment: payment}
	o.OperatorOverride = ""
	o.PaidBy = payment
}

// syncRevocation has a revocation that a payment lifted hold again once nothing upholds the order, and give way whenever that payment is paid.
func (o *Order) syncRevocation(key store.Key, paid bool) {
	switch {
	case o.Superseded.Override != Revoked:
	case paid && o.Superseded.Payment == key:
		o.OperatorOverride = ""
	case !o.isPaidFor():
		o.OperatorOverride = Revoked
	}
}

// withdrawAcceptance undoes all that accepting a payment by hand did to its order, but for the allocation itself.
func withdrawAcceptance(tx *store.Tx, key store.Key, p *Payment) {
	if p.Order == "" {
		return
	}
	o := getOrder(tx, p.Order)
	if o.Superseded.Payment == key {
		o.OperatorOverride = o.Superseded.Override
		o.Superseded = Superseded{}
		if o.OperatorOverride == Fulfilled {
			o.PaidBy = paidByOperator
		}
	}
	if p.ByHand && wasLinkedBy(tx, o, key, p) {
		unlinkSubscription(tx, o, p.Scope, p.Facts.Subscription)
		releaseRenewals(tx, key, p, o)
	}
	if p.ByHand && o.Recurrence == nil {
		p.Fixed = false
	}
	p.ByHand = false
	p.LeftBehind = false
}

// wasLinkedBy reports whether an order has a payment's subscription only through that payment: none was booked before it, and the merchant recorded none.
func wasLinkedBy(tx *store.Tx, o *Order, key store.Key, p *Payment) bool {
	subscription := p.Facts.Subscription
	if !p.isForSubscription() || o.hasAttempt(p.Scope, BySubscription, subscription) {
		return false
	}
	first := slices.IndexFunc(o.Payments, func(listed OrderPayment) bool {
		return listed.Subscription == subscription && !store.Get[Payment](tx, listed.Key).LeftBehind
	})
	return first < 0 || o.Payments[first].Key == key
}

// releaseRenewals deals with the payments that followed one to an order through its subscription.
// Those that were accepted stay until an operator moves them, and the others look for their order again.
func releaseRenewals(tx *store.Tx, key store.Key, first *Payment, o *Order) {
	for _, listed := range o.Payments {
		switch p := store.Get[Payment](tx, listed.Key); {
		case listed.Key == key || p.Facts.Subscription != first.Facts.Subscription:
		case p.Allocated:
			p.LeftBehind = true
		default:
			p.markDue()
		}
	}
}

// doubtsAboutDecisions is about a payment that went back, where what an operator gave for it outlasts it.
func doubtsAboutDecisions(key store.Key, o *Order) []cause {
	c := cause{reason: Refund, occasion: "by hand"}
	switch {
	case o.Status != Fulfilled:
		return nil
	case o.Superseded == Superseded{Override: Revoked, Payment: key}:
		c.evidence = "All of it went back. Its order was revoked or cancelled until an operator accepted this payment for it, and now stays fulfilled by other payments."
		c.next = "Revoke the order if the earlier decision should hold. Otherwise dismiss."
	case slices.ContainsFunc(o.ManualPeriods, func(manual ManualPeriod) bool { return manual.Payment == key }):
		c.evidence = "All of it went back. An operator had given its period by hand, so the buyer keeps that period and its credits."
		c.next = "Revoke the order or adjust the customer's credits, if they should lose those. Otherwise dismiss."
	default:
		return nil
	}
	return []cause{c}
}

package ledger

import (
	"cmp"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file has what operators decide about a payment, through its review or directly, and how each decision is put right.

// ByHand is what an operator's decision to fulfill made of a payment. Withdrawing the decision undoes just that.
type ByHand struct {
	// Allocated is set if the payment is on its order by that decision, or by the subscription that one linked.
	Allocated bool `json:"allocated"`
	// Linked is set if the decision gave the payment's subscription to the order too.
	Linked bool `json:"linked"`
}

// Superseded is an operator's decision on an order that gave way when a payment was accepted for it by hand.
// It holds again if that was the wrong payment.
type Superseded struct {
	// Override is Fulfilled or Revoked. A cancellation counts as Revoked, since the order has had grants by then.
	Override OrderStatus `json:"override"`
	// Payment is the one that was accepted.
	Payment store.Key `json:"payment"`
}

// maxPaymentHistory is how many decisions a payment lists.
const maxPaymentHistory = 10

// Actions returns what an operator can decide about the payment directly, whether or not it has a review.
func (p *Payment) Actions() []Action {
	var actions []Action
	hasMoney := p.Facts.Status.Confirmed() && p.State != Refunded
	if hasMoney && p.mayMove() {
		actions = append(actions, Move)
	}
	if hasMoney {
		actions = append(actions, MarkRefunded)
	}
	if p.mayReopen() {
		actions = append(actions, Reopen)
	}
	return actions
}

// mayMove reports whether there is cause to doubt the payment's order. One that the rules accepted for what it bought stays.
func (p *Payment) mayMove() bool {
	return !p.Allocated || p.ByHand.Allocated || p.Extra || p.OtherBuyer && p.Facts.Subscription == ""
}

// mayReopen reports whether the payment stands as it does by an operator's decision.
func (p *Payment) mayReopen() bool {
	if p.State == Refunded {
		return p.Decision == MarkRefunded && !p.Facts.Reversed("")
	}
	return p.ByHand.Allocated || p.hasDecidedReview()
}

func (p *Payment) hasDecidedReview() bool {
	return slices.ContainsFunc(p.Reviews, func(link ReviewLink) bool { return link.Decided && link.Reason != ProcessingFailed })
}

// DecidePayment carries out a decision on a payment once: Move, MarkRefunded or Reopen.
func DecidePayment(tx *store.Tx, key store.Key, d Decision) error {
	key, _ = FindPayment(tx, key)
	p := store.Get[Payment](tx, key)
	request := d.request(string(d.Action), d.Order)
	switch {
	case p.ID == "":
		return refusal.NotFound.Errorf("id", "there is no such payment")
	case (d.Action == Move) != (d.Order != ""):
		return refusal.Invalid.Errorf("order", "must be given with the action move, and with no other")
	case d.isRepeat(p.History, request, tx.Now):
		return nil
	}
	if err := decideDirectly(tx, key, p, d); err != nil {
		return err
	}
	p.History[len(p.History)-1].Request = request
	return nil
}

func decideDirectly(tx *store.Tx, key store.Key, p *Payment, d Decision) error {
	if p.hasOutcomeOf(d) {
		recordOnPayment(tx, key, p, d.entry(Noted))
		return nil
	}
	if err := cmp.Or(d.checkVersions(tx, p), p.checkAction(d.Action)); err != nil {
		return err
	}
	switch d.Action {
	case Move:
		o, err := orderToFulfill(tx, d.Order)
		if err != nil {
			return err
		}
		return acceptByHand(tx, key, p, o, d.Operator)
	case MarkRefunded:
		markRefunded(tx, key, p, d.Operator)
	default:
		reopenPayment(tx, key, p, d.Operator)
	}
	return nil
}

// hasOutcomeOf reports whether the payment already is as a decision would leave it.
func (p *Payment) hasOutcomeOf(d Decision) bool {
	if d.Action == MarkRefunded {
		return p.State == Refunded
	}
	fulfills := d.Action == Move || d.Action == Fulfill
	return fulfills && p.State == Accepted && !p.Extra && cmp.Or(d.Order, p.Order) == p.Order
}

// checkVersions refuses a decision if the payment, or the order that the decision is for, has changed since its operator saw it.
func (d Decision) checkVersions(tx *store.Tx, p *Payment) error {
	if err := p.checkVersion(d.Seen); err != nil || d.SeenOrder == "" {
		return err
	}
	return getOrder(tx, cmp.Or(d.Order, p.Order)).checkVersion(d.SeenOrder)
}

func (p *Payment) checkAction(action Action) error {
	switch {
	case slices.Contains(p.Actions(), action):
		return nil
	case action == Reopen && p.State == Refunded:
		return refusal.Conflict.Errorf("", "the provider has reported that payment %s went back, so it cannot be reopened", p.ID)
	case action == Reopen:
		return refusal.Conflict.Errorf("", "no operator has decided about payment %s, so there is nothing to reopen", p.ID)
	case !p.Facts.Status.Confirmed():
		return refusal.Conflict.Errorf("", "no money has arrived for payment %s", p.ID)
	case p.State == Refunded:
		return refusal.Conflict.Errorf("", "payment %s was refunded, so it can pay no order", p.ID)
	}
	return p.alreadyPays()
}

func (p *Payment) alreadyPays() error {
	return refusal.Conflict.Errorf("order", "payment %s already pays order %s", p.ID, p.Order)
}

func (by Operator) entry(what string) HistoryEntry {
	return HistoryEntry{What: what, Why: by.Note, By: by.Name}
}

func recordOnPayment(tx *store.Tx, key store.Key, p *Payment, entry HistoryEntry) {
	mentionAddressesIn(tx, entry.Why, key)
	entry.At = tx.Now
	p.History = keepLastOf(append(p.History, entry), maxPaymentHistory)
}

// recordOnOrder writes a decision on a payment into the history of the order that it is on, if it is on one.
func recordOnOrder(tx *store.Tx, p *Payment, entry HistoryEntry) {
	if p.Order == "" {
		return
	}
	entry.Payment = p.ID
	appendHistory(tx, getOrder(tx, p.Order), entry)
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

// acceptByHand accepts a payment for an order on an operator's word, and keeps what is needed to undo that.
func acceptByHand(tx *store.Tx, key store.Key, p *Payment, o *Order, by Operator) error {
	switch moves := p.Order != o.ID; {
	case !moves && p.Extra && !o.isFulfilledByHand():
		return refusal.Invalid.Errorf("order", "must name another order: %s is already fulfilled", o.ID)
	case moves && p.Extra && !p.ByHand.Allocated && getOrder(tx, p.Order).PaidBy == key:
		// It has just taken the place of a refunded payment, and is about to be judged again.
		return p.alreadyPays()
	case moves:
		moveOffOrder(tx, key, p, o.ID, by)
	}
	if o.isClosedByHand() {
		o.Superseded = Superseded{Override: Revoked, Payment: key}
		reopenOrder(tx, o, by)
	}
	if !p.Allocated {
		subscription := p.Facts.Subscription
		p.ByHand.Allocated = true
		p.ByHand.Linked = subscription != "" && store.Peek[Ref](tx, RefKey(p.Scope, BySubscription, subscription)).Order == ""
	}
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
	if p.ByHand.Linked {
		unlinkSubscription(tx, o, p.Scope, p.Facts.Subscription)
		releaseRenewals(tx, key, p, o)
	}
	p.ByHand = ByHand{}
}

// releaseRenewals lets operators move the payments that followed one to an order through its subscription.
func releaseRenewals(tx *store.Tx, key store.Key, first *Payment, o *Order) {
	for _, listed := range o.Payments {
		if listed.Key == key {
			continue
		}
		if p := store.Get[Payment](tx, listed.Key); p.Allocated && p.Facts.Subscription == first.Facts.Subscription {
			p.ByHand.Allocated = true
		}
	}
}

// markRefunded records that all of a payment went back.
func markRefunded(tx *store.Tx, key store.Key, p *Payment, by Operator) {
	p.Decision = MarkRefunded
	p.DecidedAt = tx.Now
	p.ArrivedWhenRefunded = ""
	if p.Facts.Status.Confirmed() && p.Facts.Status != event.Paid {
		p.ArrivedWhenRefunded = moneyArrived(p.Facts)
	}
	recordOnOrder(tx, p, by.entry(PaymentMarkedRefunded))
	recordOnPayment(tx, key, p, by.entry(PaymentMarkedRefunded))
	settle(tx, key, p)
}

// reopenPayment withdraws a mark as refunded, or else every decision on a payment. Whatever the rules then object to opens a review again.
func reopenPayment(tx *store.Tx, key store.Key, p *Payment, by Operator) {
	recordOnOrder(tx, p, by.entry(PaymentReopened))
	recordOnPayment(tx, key, p, by.entry(PaymentReopened))
	wasMarked := p.Decision == MarkRefunded
	p.Decision = ""
	p.ArrivedWhenRefunded = ""
	switch allocatedByHand := p.ByHand.Allocated; {
	case wasMarked && allocatedByHand:
		p.Decision = Fulfill
	case allocatedByHand:
		withdrawAcceptance(tx, key, p)
		detachFromOrder(tx, key, p, "an operator reopened it")
	case !wasMarked:
		withdrawAcceptance(tx, key, p)
	}
	for _, link := range p.Reviews {
		p.askAgain(link.Reason)
	}
	settle(tx, key, p)
}

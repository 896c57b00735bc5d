package ledger

import (
	"cmp"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file has what operators decide about a payment, through its review or directly, and how each decision is put right.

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
	return !p.Allocated || p.ByHand || p.LeftBehind || p.Extra || p.OtherBuyer && p.Facts.Subscription == ""
}

// mayReopen reports whether the payment stands as it does by an operator's decision.
func (p *Payment) mayReopen() bool {
	if p.State == Refunded {
		// The subscription of one that was accepted by hand may still have to leave its order.
		return p.IsOnlyMarkedRefunded() || p.ByHand && p.Facts.Subscription != ""
	}
	return p.ByHand || p.hasDecidedReview() || p.Decision == Fulfill && len(p.History) > 0
}

// IsOnlyMarkedRefunded reports whether the payment counts as refunded on an operator's word alone.
func (p *Payment) IsOnlyMarkedRefunded() bool {
	return p.Decision == MarkRefunded && !p.Facts.Reversed("")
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
	if p.Facts.Subscription != "" {
		return refusal.Conflict.Errorf("order", "payment %s already pays order %s; if an operator gave its subscription to that order, first move or reopen the payment that they accepted", p.ID, p.Order)
	}
	return refusal.Conflict.Errorf("order", "payment %s already pays order %s", p.ID, p.Order)
}

func (by Operator) entry(what string) HistoryEntry {
	return HistoryEntry{What: what, Why: by.Note, By: by.Name}
}

func recordOnPayment(tx *store.Tx, key store.Key, p *Payment, entry HistoryEntry) {
	mentionAddressesIn(tx, entry.Why, key)
	entry.At = tx.Now
	// A decision outlasts any number of notes that changed nothing.
	if i := slices.IndexFunc(p.History, func(e HistoryEntry) bool { return e.What == Noted }); i >= 0 && len(p.History) == maxPaymentHistory {
		p.History = slices.Delete(p.History, i, i+1)
	}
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
	wasMarked := p.IsOnlyMarkedRefunded()
	wasAccepted := p.ByHand || p.Order != "" && getOrder(tx, p.Order).Superseded.Payment == key
	p.Decision = ""
	p.ArrivedWhenRefunded = ""
	switch {
	case wasMarked && wasAccepted:
		p.Decision = Fulfill
	case p.ByHand:
		withdrawAcceptance(tx, key, p)
		detachFromOrder(tx, key, p, "an operator reopened it")
	case wasAccepted:
		withdrawAcceptance(tx, key, p)
	}
	for _, link := range p.Reviews {
		p.askAgain(link.Reason)
	}
	settle(tx, key, p)
}

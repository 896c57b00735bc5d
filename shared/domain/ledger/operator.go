package ledger

import (
	"slices"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// Operator is who takes a decision, and why.
type Operator struct {
	// Name is that of the person's API key.
	Name string
	Note string
	// Seen is the version of the record that they decided on. It may be empty.
	Seen string
}

// What operators do, as the history of an order, a payment or a review has it. Statuses and message types are there too.
const (
	// ClosureLifted ends an order's cancellation, or an operator's revocation.
	ClosureLifted = "reopened"
	// KeptRevoked is a revocation of an order whose money had already gone back.
	KeptRevoked = "kept revoked"
	// RedeliveredTo is followed by the name of a destination that was told the order's status again.
	RedeliveredTo = "redelivered to "
	// Noted is an action that changed nothing, and is kept for its note.
	Noted = "noted"
	// Reprocessed runs the rules again for a review, which stays open.
	Reprocessed = "processed again"
	// PaymentAttached accepts a payment for the order.
	PaymentAttached = "payment attached"
	// PaymentMoved takes a payment off the order, for another.
	PaymentMoved = "payment moved"
	// PaymentMarkedRefunded records a refund that no provider reported.
	PaymentMarkedRefunded = "payment marked refunded"
	// PaymentReopened withdraws the last decision on a payment.
	PaymentReopened = "payment reopened"
	// PaymentDismissed closes a payment's review and leaves it as it is. Only the payment's own history has it.
	PaymentDismissed = "payment dismissed"
)

// request identifies what an operator asks for, so that a repeat is known as one.
func (by Operator) request(action ...string) string {
	return event.Digest(append(action, by.Name, by.Note, by.Seen)...)[:12]
}

// sameRequest is how long a request that names no version counts as a repeat of an equal one.
const sameRequest = time.Minute

// isRepeat reports whether a request is the last that an operator made on a record: a second click, or a retry after a lost reply.
func (by Operator) isRepeat(history []HistoryEntry, request string, now event.Time) bool {
	for _, entry := range slices.Backward(history) {
		if entry.By != "" {
			return entry.Request == request && (by.Seen != "" || now < entry.At.Add(sameRequest))
		}
	}
	return false
}

func (by Operator) wrote(entry HistoryEntry) bool { return entry.By == by.Name && entry.Why == by.Note }

// actOnOrder carries out an action once, unless the order has changed since its operator saw it. Their note is kept even if nothing else changes.
func actOnOrder(tx *store.Tx, id string, by Operator, action string, act func(*Order) error) error {
	o, err := requireOrder(tx, id)
	request := by.request(action)
	if err != nil || by.isRepeat(o.History, request, tx.Now) {
		return err
	}
	if err := o.checkVersion(by.Seen); err != nil {
		return err
	}
	if err := act(o); err != nil {
		return err
	}
	if by.Note != "" && !by.wrote(lastOf(o.History)) {
		addHistory(tx, o, Noted, by.Note, by.Name)
	}
	if by.Name != "" && by.wrote(lastOf(o.History)) {
		o.History[len(o.History)-1].Request = request
	}
	return nil
}

// CancelOrder closes an open order. Money that still comes for it goes to a person.
func CancelOrder(tx *store.Tx, id string, by Operator) error {
	return actOnOrder(tx, id, by, "cancel", func(o *Order) error {
		switch {
		case o.Status == Open:
			o.Status = Cancelled
			addHistory(tx, o, string(Cancelled), by.Note, by.Name)
		case o.Status != Cancelled:
			return refusal.Conflict.Errorf("", "order %s is %s, and only an open order can be cancelled", o.ID, o.Status)
		}
		return nil
	})
}

// FulfillOrder gives an order its grants on an operator's word. An order that gives access is left as it is.
// One that an operator revoked gets back what its payments cover. Any other subscription gets one period.
func FulfillOrder(tx *store.Tx, id string, by Operator) error {
	return actOnOrder(tx, id, by, "fulfill", func(o *Order) error {
		fulfillOrder(tx, o, by)
		return nil
	})
}

func fulfillOrder(tx *store.Tx, o *Order, by Operator) {
	if o.Active(tx.Now) {
		return
	}
	c := change{why: by.Note, by: by.Name}
	undoesRevocation := o.isRevokedThoughPaid()
	o.Superseded = Superseded{}
	liftClosure(tx, o, by)
	if undoesRevocation {
		syncGrants(tx, o, c)
		return
	}
	fulfillWithoutPayment(tx, o, c)
}

func fulfillWithoutPayment(tx *store.Tx, o *Order, c change) {
	switch {
	case o.Recurrence != nil && o.accessEnd() <= tx.Now:
		o.addManualPeriod(tx.Now)
		c.message = SubscriptionRenewed
	case !o.isPaidFor():
		o.OperatorOverride = Fulfilled
		o.PaidBy = paidByOperator
	}
	syncGrants(tx, o, c)
}

// isClosedByHand reports whether the order was cancelled, or revoked by an operator. No payment then fulfills it by itself.
func (o *Order) isClosedByHand() bool { return o.Status == Cancelled || o.OperatorOverride == Revoked }

// isRevokedThoughPaid reports whether only an operator's revocation keeps the order from being fulfilled.
func (o *Order) isRevokedThoughPaid() bool { return o.OperatorOverride == Revoked && o.isPaidFor() }

// liftClosure lifts a cancellation or an operator's revocation, for a newer decision to fulfill.
func liftClosure(tx *store.Tx, o *Order, by Operator) {
	if !o.isClosedByHand() {
		return
	}
	o.OperatorOverride = ""
	if o.Status == Cancelled {
		o.Status = Open
	}
	addHistory(tx, o, ClosureLifted, by.Note, by.Name)
	wakePaymentsOf(tx, o)
}

// RevokeOrder takes an order's grants back, and keeps later payments from restoring them.
func RevokeOrder(tx *store.Tx, id string, by Operator) error {
	return actOnOrder(tx, id, by, "revoke", func(o *Order) error { return revokeOrder(tx, o, by) })
}

func revokeOrder(tx *store.Tx, o *Order, by Operator) error {
	o.Superseded = Superseded{}
	switch {
	case o.OperatorOverride == Revoked:
		return nil
	case !o.Claimed:
		return refusal.Conflict.Errorf("", "order %s is %s and has no grants to revoke", o.ID, o.Status)
	case o.Status == Revoked:
		addHistory(tx, o, KeptRevoked, by.Note, by.Name)
	}
	o.OperatorOverride = Revoked
	if o.PaidBy == paidByOperator {
		o.PaidBy = ""
	}
	syncGrants(tx, o, change{why: by.Note, by: by.Name})
	return nil
}

// Redeliver tells an order's destinations, or only one of them, its present status again under a new id.
func Redeliver(tx *store.Tx, id, only string, by Operator) error {
	return actOnOrder(tx, id, by, "redeliver "+only, func(o *Order) error {
		destinations := slices.DeleteFunc(o.destinationsAt(tx.Now), func(name string) bool { return only != "" && name != only })
		switch {
		case len(destinations) == 0:
			return refusal.Conflict.Errorf("destination", "order %s has no such delivery grant", id)
		case !o.FulfillmentSent:
			return refusal.Conflict.Errorf("", "order %s was never fulfilled, so there is nothing to deliver again", id)
		}
		for _, destination := range destinations {
			if err := redeliverTo(tx, o, destination, by); err != nil {
				return err
			}
		}
		return nil
	})
}

func redeliverTo(tx *store.Tx, o *Order, destination string, by Operator) error {
	last := store.Get[Delivery](tx, DeliveryKey(o.ID, destination, o.DeliverySeq[destination]))
	if last.ID != "" && !last.Done() {
		return refusal.Conflict.Errorf("", "delivery %s to %s is still %s; settle that first", last.ID, destination, last.Status)
	}
	c := change{message: OrderFulfilled}
	if o.Status == Revoked {
		c.message = OrderRevoked
	}
	addHistory(tx, o, RedeliveredTo+destination, by.Note, by.Name)
	enqueueDelivery(tx, o, destination, c)
	return nil
}

package ledger

import (
	"slices"
	"strings"

	"github.com/paidonce/paidonce/shared/domain/store"
)

// freeStrayDelivery frees a delivery that its order has not counted. Replaying its cause writes it again, under the same id.
func freeStrayDelivery(tx *store.Tx, key store.Key) {
	d := store.Get[Delivery](tx, key)
	if d.Sequence > 0 && d.Sequence > getOrder(tx, d.Order).DeliverySeq[d.Destination] {
		tx.Free(key)
	}
}

// rewriteDelivery makes up for a lost delivery under its id. The order does not keep all that the message said, so a person decides whether it goes.
func rewriteDelivery(tx *store.Tx, o *Order, destination string, sequence int) {
	key := DeliveryKey(o.ID, destination, sequence)
	c := change{message: o.messageBefore(destination, o.DeliverySeq[destination]-sequence)}
	if o.isNewToAt(destination, sequence) {
		c.message = OrderFulfilled
		c.credits = o.Credits
	}
	d := store.Get[Delivery](tx, key)
	d.ID = deliveryID(tx.Policy, o, destination, sequence)
	d.Order = o.ID
	d.Destination = destination
	d.Sequence = sequence
	d.Type = c.message
	d.Created = tx.Now
	d.LastOutcome = "it was lost in a restore"
	tx.AbortOn(d.setMessage(newMessage(tx, o, sequence, c)))
	escalate(tx, key, d, DeliveryUncertain, "It may have been sent before. Its message was written anew from the order as it stands, and may lack its payment, period and credits.")
}

// isNewToAt reports whether a destination had never heard of an order before one of its deliveries.
func (o *Order) isNewToAt(destination string, sequence int) bool {
	unheard := *o
	unheard.DeliverySeq = nil
	return sequence == 1 && unheard.isNewTo(destination)
}

// messageBefore reads from an order's history what it told a destination a number of messages before its latest.
func (o *Order) messageBefore(destination string, later int) MessageType {
	var messages []MessageType
	for _, entry := range o.History {
		redelivered := entry.What == RedeliveredTo+destination
		switch {
		case entry.What == string(Fulfilled) && len(messages) > 0:
			messages = append(messages, OrderRestored)
		case entry.What == string(Fulfilled), redelivered && o.Status == Fulfilled:
			messages = append(messages, OrderFulfilled)
		case entry.What == string(Revoked), redelivered:
			messages = append(messages, OrderRevoked)
		case strings.HasPrefix(entry.What, "order."), strings.HasPrefix(entry.What, "subscription."), entry.What == string(LicenseReplaced):
			messages = append(messages, MessageType(entry.What))
		}
	}
	if later >= len(messages) {
		return OrderUpdated
	}
	slices.Reverse(messages)
	return messages[later]
}

// repairDeliveryQueue makes sure that a held delivery goes when the one before it is done.
func repairDeliveryQueue(tx *store.Tx, key store.Key) {
	d := store.Get[Delivery](tx, key)
	if !d.Held() {
		return
	}
	previous := store.Get[Delivery](tx, DeliveryKey(d.Order, d.Destination, d.Sequence-1))
	if previous.Done() {
		d.markDue()
	} else {
		previous.HoldsNext = true
	}
}

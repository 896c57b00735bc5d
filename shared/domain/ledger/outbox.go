package ledger

import (
	"fmt"
	"strconv"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// DeliveryStatus is how far a delivery has come.
type DeliveryStatus string

// The statuses of a delivery.
const (
	DeliveryPending DeliveryStatus = "pending"
	Delivered       DeliveryStatus = "delivered"
	// Uncertain means that the destination may have acted, and a person must find out.
	Uncertain DeliveryStatus = "uncertain"
	// Failed means that the destination refused it, or was not reached in time.
	Failed DeliveryStatus = "failed"
)

// Delivery is an outbox entry: one message to one destination.
type Delivery struct {
	// ID is the message's webhook-id, the same on every try.
	ID string `json:"id"`
	// Order is the id of the order that it is about. It is empty for a notice.
	Order string `json:"order"`
	// Destination is the name of the service that gets it.
	Destination string `json:"destination"`
	// Sequence is its place among the order's deliveries to that destination, from 1. It is zero for a reminder's mail or a notice, which have no place among them.
	Sequence int `json:"sequence"`
	// Type is what it reports.
	Type MessageType `json:"action"`
	// Body is the message, fixed by the commit that wrote it. Its status URL is only a path. A reminder's mail has none.
	Body string `json:"body"`
	// Created is when that commit was made.
	Created event.Time `json:"created"`
	// Status is how far it has come.
	Status DeliveryStatus `json:"status"`
	// GivenUp marks one that an operator dismissed.
	GivenUp bool `json:"dropped"`
	// HoldsNext is set if the next delivery waits for this one. Without that, finishing this one is one plain write.
	HoldsNext bool `json:"followed"`
	// Mailing is set once it has been due at a mail destination.
	Mailing *Mailing `json:"mailing"`

	// Lease is the call that may act on it until Due. It is empty between tries.
	Lease string `json:"lease"`
	// Task is what the latest lease was for.
	Task Task `json:"task"`
	// ModeAtSend is the recovery mode that the destination had at the last send.
	ModeAtSend RecoveryMode `json:"promise"`
	// UpdatesHealth is set if a success would be news: the destination was failing, or due a new witness, when the lease began.
	UpdatesHealth bool `json:"ailing"`
	// Witness is the destination's witness at the last lookup.
	Witness string `json:"witness"`
	// TryingSince is when its time for retries began.
	TryingSince event.Time `json:"began"`
	// OutcomeUnknownSince is when a send first had no known outcome. It is zero while every outcome is known.
	OutcomeUnknownSince event.Time `json:"unsure"`
	// Sends counts all of its sends.
	Sends int `json:"sends"`
	// Lookups counts the lookups since its last unknown outcome.
	Lookups int `json:"asks"`
	// LastOutcome is the latest outcome in words.
	LastOutcome string `json:"last"`
	// LastOutcomeAt is when that was recorded.
	LastOutcomeAt event.Time `json:"last_at"`
	// NextAction is what to do about the latest outcome, where that is not the usual advice.
	NextAction string `json:"next_action"`
	Work
}

// IndexKeys keeps the delivery in the due index while it is unfinished.
func (d *Delivery) IndexKeys() store.IndexKeys { return store.IndexKeys{Due: d.Due, Since: d.Created} }

// Done reports whether the order's next delivery to this destination may go.
func (d *Delivery) Done() bool { return d.Status == Delivered || d.GivenUp }

// Held reports whether it waits for the delivery before it.
func (d *Delivery) Held() bool { return d.Due == store.Never }

// Decision returns the resolution by which an operator marked the delivery as delivered or gave it up, or nil if that is not how it ended.
func (d *Delivery) Decision(tx *store.Tx) *Resolution {
	arrivedAfterAll := d.GivenUp && d.Status == Delivered
	if !d.Done() || arrivedAfterAll {
		return nil
	}
	for _, link := range d.Reviews {
		if link.Decided && link.Reason != ProcessingFailed {
			return store.Peek[Review](tx, KindReview.Key(link.Review)).Resolution
		}
	}
	return nil
}

// enqueueDelivery adds a delivery after the order's others to a destination. It starts at once only if the one before it is done.
func enqueueDelivery(tx *store.Tx, o *Order, destination string, c change) {
	sequence := o.nextSequence(destination)
	d := store.Create[Delivery](tx, DeliveryKey(o.ID, destination, sequence))
	*d = Delivery{
		ID:          deliveryID(tx.Policy, o, destination, sequence),
		Order:       o.ID,
		Destination: destination,
		Sequence:    sequence,
		Type:        c.message,
		Created:     tx.Now,
		Status:      DeliveryPending,
	}
	d.markDue()
	if sequence > 1 {
		previous := store.Get[Delivery](tx, DeliveryKey(o.ID, destination, sequence-1))
		if !previous.Done() {
			previous.HoldsNext = true
			d.Due = store.Never
		}
	}
	tx.AbortOn(d.setMessage(newMessage(tx, o, sequence, c)))
}

func (o *Order) nextSequence(destination string) int {
	if o.DeliverySeq == nil {
		o.DeliverySeq = map[string]int{}
	}
	o.DeliverySeq[destination]++
	return o.DeliverySeq[destination]
}

// deliveryID has nothing random in it, so it is the same again after a table is restored.
// An order that is then moved back in starts its sequences anew, and must not reuse the old ids.
func deliveryID(stack store.Policy, o *Order, destination string, sequence int) string {
	movedIn := fmt.Sprint(o.MovedIn.Payment, o.MovedIn.PaidThrough)
	return "msg_" + event.Digest(stack.Stack, string(stack.Mode), o.ID, movedIn, destination, strconv.Itoa(sequence))
}

// finishDelivery ends a delivery's work and lets the next one go.
func finishDelivery(tx *store.Tx, key store.Key, d *Delivery) {
	d.Due = 0
	d.Lease = ""
	closeReviews(tx, key, &d.Work)
	if !d.HoldsNext {
		return
	}
	if next := store.Get[Delivery](tx, DeliveryKey(d.Order, d.Destination, d.Sequence+1)); next.Held() {
		next.markDue()
	}
}

// restart has a delivery sent again on an operator's word that it did not take effect.
func (d *Delivery) restart() {
	d.Status = DeliveryPending
	d.TryingSince = 0
	d.OutcomeUnknownSince = 0
	d.Lookups = 0
	d.Reviews = nil // Whatever happens next is a new question.
	d.markDue()
}

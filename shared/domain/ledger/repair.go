package ledger

import (
	"slices"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// The files repair*.go make a restored table whole. A point-in-time restore can hold
// any of the writes of a transaction that was under way, without the others.
//
// An order's item is the record of what it has counted, given and announced, so everything around it is first made
// to agree with it. The ordinary rules then take it forward from the events, and customers are summed up last.

// RepairStage is one pass of a repair over the table. Each relies on those before it.
type RepairStage string

// The stages.
const (
	// RepairKeys frees the keys that were taken for a change which the table does not have.
	RepairKeys RepairStage = "keys"
	// RepairOrders gives orders what they lack, and has their payments say what the orders have booked.
	RepairOrders RepairStage = "orders"
	// RepairEvents applies the events whose effect is missing.
	RepairEvents RepairStage = "events"
	// RepairPayments settles the payments that are behind their facts.
	RepairPayments RepairStage = "payments"
	// RepairCustomers sums each customer up anew. It is done by CustomerSum, and not by Repair.
	RepairCustomers RepairStage = "customers"
)

// RepairStages lists the stages in order.
func RepairStages() []RepairStage {
	return []RepairStage{RepairKeys, RepairOrders, RepairEvents, RepairPayments, RepairCustomers}
}

// tornWithin is how far from the restore point a transaction can have been under way. It is far longer than any function runs.
const tornWithin = 5 * time.Minute

// restorePoint is the time to which the table was restored.
type restorePoint event.Time

func (r restorePoint) isNear(t event.Time) bool { return t.Within(tornWithin, event.Time(r)) }

// Repair does one stage's work on one item, and changes nothing where all is whole. Run it again until it changes nothing.
//
// Each run must start from no loaded items. An order is then read before its payments, and its guard covers them all.
func Repair(tx *store.Tx, stage RepairStage, key store.Key, restoredTo event.Time) {
	point := restorePoint(restoredTo)
	switch {
	case stage == RepairKeys:
		repairKey(tx, key, point)
	case stage == RepairOrders:
		repairRecord(tx, key)
	case stage == RepairEvents && key.Kind() == KindEvent:
		repairEvent(tx, key, point)
	case stage == RepairPayments && key.Kind() == KindPayment:
		repairPayment(tx, key, point)
	case stage == RepairPayments && key.Kind() == KindFetch:
		repairFetch(tx, key)
	case stage == RepairPayments && key.Kind() == KindDelivery:
		repairDeliveryQueue(tx, key)
	}
}

func repairKey(tx *store.Tx, key store.Key, point restorePoint) {
	switch key.Kind() {
	case KindOrder:
		// A worker has written to an order that was missing.
		if store.Get[Order](tx, key).ID == "" {
			tx.Free(key)
		}
	case KindClaim:
		freeStrayClaim(tx, key, point)
	case KindLicense:
		freeStrayLicense(tx, key)
	case KindDelivery:
		freeStrayDelivery(tx, key)
	case KindBody:
		freeStrayBody(tx, key)
	case KindRef:
		releaseStrayRef(tx, key)
	}
}

func repairRecord(tx *store.Tx, key store.Key) {
	switch key.Kind() {
	case KindOrder:
		repairOrder(tx, key)
	case KindPayment:
		unbookIfUnknownToOrder(tx, key)
	case KindProduct:
		restoreLinks(tx, store.Get[Product](tx, key))
	case KindAdjustment, KindEntry:
		if entry := store.Peek[Entry](tx, key); entry.At != 0 {
			getCustomer(tx, entry.Customer)
		}
	case KindReview:
		repairReview(tx, key)
	}
	if slices.Contains([]store.Kind{KindOrder, KindPayment, KindEvent, KindDelivery}, key.Kind()) {
		restoreOpenReviews(tx, key)
	}
}

// repairReview closes a review that its subject does not have open, which nobody could resolve.
func repairReview(tx *store.Tx, key store.Key) {
	r := store.Get[Review](tx, key)
	if r.ID == "" || r.Resolution != nil {
		return
	}
	if link := workOf(tx, r.Subject).reviewFor(r.Reason); link == nil || link.Review != r.ID || !link.Open {
		r.closeItself(tx.Now, "After a restore, its subject did not have it open.")
	}
}

// restoreOpenReviews opens each review that a subject has open. A decision that the subject lacks has to be taken again.
func restoreOpenReviews(tx *store.Tx, subject store.Key) {
	for _, link := range workOf(tx, subject).Reviews {
		if !link.Open {
			continue
		}
		r := getReview(tx, link.Review)
		r.Resolution = nil
		if r.ID != "" {
			continue
		}
		*r = newReview(tx, link.Review, link.Reason, subject)
		r.Evidence = "Its evidence was lost in a restore."
		describeRestoredReview(tx, r)
	}
}

func describeRestoredReview(tx *store.Tx, r *Review) {
	switch r.Subject.Kind() {
	case KindPayment:
		// Settling it writes the evidence again.
		store.Get[Payment](tx, r.Subject).unsettle()
	case KindEvent:
		e := store.Get[Event](tx, r.Subject)
		r.Endpoint = e.Endpoint
		if e.Problem == r.Reason {
			r.Evidence = e.Detail
		}
	case KindDelivery:
		d := store.Get[Delivery](tx, r.Subject)
		r.Evidence = "Delivery " + d.ID + " to " + d.Destination + ": " + d.LastOutcome + "."
		listReviewOn(tx, r, d.Order)
	case KindOrder:
		listReviewOn(tx, r, r.Subject.Name())
	}
}

package ledger

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// repairEvent applies an event whose effect is missing, or that was about to be applied at the restore point.
func repairEvent(tx *store.Tx, key store.Key, point restorePoint) {
	e := store.Get[Event](tx, key)
	mentionEvent(tx, key, e)
	if e.Received == 0 || !e.IsApplicable() {
		return
	}
	payments := paymentsOfEvent(tx, e)
	isWhole := hasReachedPayment(key, e, payments) && hasReachedSubscription(tx, e)
	switch {
	case tx.Loading():
	case e.Due != 0:
		// Catching up passes over an event that is stored, and later ones must not overtake it.
		isUnsettled := slices.ContainsFunc(payments, func(p *Payment) bool { return p.Order != "" && p.State == "" })
		wasNext := e.Due == store.ASAP && e.Received <= event.Time(point)
		if wasNext || isUnsettled && point.isNear(e.Received) {
			applyEvent(tx, key, e)
		}
	case isWhole:
	case e.Facts.Payment != nil && !hasOrder(tx, e, payments):
		setEventAside(tx, key, e)
	default:
		anonymous := e.Facts
		e.Facts = withoutNames(anonymous)
		applyEvent(tx, key, e)
		e.Facts = anonymous
	}
}

func paymentsOfEvent(tx *store.Tx, e *Event) []*Payment {
	if e.Facts.Payment == nil {
		return nil
	}
	var payments []*Payment
	for _, key := range paymentsKnownAs(tx, e.Scope, e.Facts.Payment.IDs) {
		payments = append(payments, store.Get[Payment](tx, key))
	}
	return payments
}

// hasReachedPayment reports whether all of an event's ids lead to one payment, which has its facts.
func hasReachedPayment(key store.Key, e *Event, payments []*Payment) bool {
	if len(payments) != 1 {
		return len(payments) == 0
	}
	p := payments[0]
	if len(p.Events) >= maxEvents {
		return p.hasFacts(*withoutNames(e.Facts).Payment)
	}
	return p.noteOf(key) != nil
}

// hasReachedSubscription reports whether what an event says of a subscription is on its order, or else on its ref.
func hasReachedSubscription(tx *store.Tx, e *Event) bool {
	facts := e.Facts.Subscription
	if facts == nil {
		return true
	}
	ref := store.Get[Ref](tx, RefKey(e.Scope, BySubscription, facts.ID))
	known := ref.Subscription
	if ref.Order != "" {
		o := getOrder(tx, ref.Order)
		known = o.subscriptionOf(facts.ID).Subscription
		if known.ID == "" || o.Recurrence == nil {
			return true
		}
	}
	return isSame(known.Merge(*facts), known)
}

// isSame compares two values as they are stored.
func isSame[T any](a, b T) bool {
	first, _ := json.Marshal(a) // Both were decoded from JSON.
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}

// hasOrder reports whether an event's payment has an order that does not depend on what its buyer is called.
func hasOrder(tx *store.Tx, e *Event, payments []*Payment) bool {
	p := &Payment{Source: e.Source, Facts: *e.Facts.Payment}
	owners := withOrder(slices.Concat(refsOf(tx, p, BySubscription), refsOf(tx, p, ByReference)))
	return len(owners) > 0 || slices.ContainsFunc(payments, func(p *Payment) bool { return p.Allocated })
}

// withoutNames drops the digests that stand for a buyer's names in an applied event.
func withoutNames(facts event.Event) event.Event {
	if facts.Payment != nil {
		p := *facts.Payment
		p.Named = ""
		p.Customer = ""
		facts.Payment = &p
	}
	return facts
}

// setEventAside frees the key of an event that has dropped its buyer's details, so that catching up brings it whole.
// In case nothing does, a copy is applied after the waiting time, and a person is asked if that matches nothing.
func setEventAside(tx *store.Tx, key store.Key, e *Event) {
	aside := store.Get[Event](tx, KindEvent.Key(event.Digest(string(key), "set aside")))
	*aside = Event{Source: e.Source, Received: e.Received, Facts: withoutNames(e.Facts), Digest: e.Digest, Status: EventPending}
	aside.Pulled = e.Pulled
	aside.ErasedBuyer = e.ErasedBuyer
	aside.ForCustomer = e.ForCustomer
	aside.Due = tx.Now.Add(tx.Wait)
	tx.Free(key)
}

// Package ledger holds the records and the rules of payments, orders, reviews and deliveries.
// They are one package because one transaction changes them together.
//
// Every rule takes a *store.Tx and does no I/O. An event's way through them is
// applyEvent, mergeFacts, settle, syncGrants and enqueueDelivery, which docs/architecture.md follows step by step.
package ledger

import (
	"strconv"
	"strings"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// The kinds of item.
const (
	KindEvent      store.Kind = "event"
	KindBody       store.Kind = "body"
	KindPayment    store.Kind = "payment"
	KindRef        store.Kind = "ref"
	KindWaiters    store.Kind = "waiters"
	KindOrder      store.Kind = "order"
	KindClaim      store.Kind = "claim"
	KindLicense    store.Kind = "license"
	KindCustomer   store.Kind = "customer"
	KindAdjustment store.Kind = "adjustment"
	KindEntry      store.Kind = "entry"
	KindTrial      store.Kind = "trial"
	KindProduct    store.Kind = "product"
	KindDelivery   store.Kind = "outbox"
	KindHealth     store.Kind = "health"
	KindReview     store.Kind = "review"
	KindDigest     store.Kind = "digest"
	KindMention    store.Kind = "mention"
	KindTag        store.Kind = "tag"
	KindErasure    store.Kind = "erasure"
	KindConnection store.Kind = "connection"
	KindFetch      store.Kind = "fetch"
	KindReminder   store.Kind = "reminder"
	KindTable      store.Kind = "table"
	KindTotals     store.Kind = "totals"
	KindRecount    store.Kind = "recount"
)

// The lists. A record is in at most one, and an ordinary payment moves none from one list to another.
var (
	// LiveOrders are open or fulfilled, and ClosedOrders revoked or cancelled.
	LiveOrders   = store.List{Name: "orders", Shards: 4}
	ClosedOrders = store.List{Name: "orders.closed", Shards: 4}
	// HeldPayments are paid, and waiting or in review. Of the others, RefundedPayments have a refund or a dispute, and SettledPayments are the rest.
	SettledPayments  = store.List{Name: "payments", Shards: 4}
	HeldPayments     = store.List{Name: "payments.held", Shards: 8}
	RefundedPayments = store.List{Name: "payments.reversed", Shards: 4}
	// RefundedInFormat1 is where format 1 put every payment with a refund or a dispute, even a held one. The sweeper empties it.
	RefundedInFormat1 = store.List{Name: "payments.refunded", Shards: 4}
	// Recounts are the marks that changed payments leave for the totals.
	Recounts        = store.List{Name: "recounts", Shards: 4}
	OpenReviews     = store.List{Name: "reviews.open", Shards: 4}
	ResolvedReviews = store.List{Name: "reviews.resolved", Shards: 4}
	// UntaggedBodies cannot yet be found by the addresses and ids in them.
	UntaggedBodies     = store.List{Name: "bodies", Shards: 4}
	Products           = store.List{Name: "products", Shards: 1}
	Connections        = store.List{Name: "connections", Shards: 1}
	PausedDestinations = store.List{Name: "paused", Shards: 1}
)

// EventsIn is the list of events with a status. A pending event is in one of the others.
func EventsIn(status EventStatus) store.List {
	list := store.List{Name: "events." + string(status)}
	switch status {
	case EventApplied:
		list.Shards = 16
	case EventIgnored, EventWaiting:
		list.Shards = 8
	default:
		list.Shards = 4
	}
	return list
}

// Scope is a provider, an account there and a mode. A provider's ids are unique only within one.
type Scope string

// ScopeOf derives a scope.
func ScopeOf(provider, account string, mode event.Mode) Scope {
	return Scope(event.Digest(provider, account, string(mode))[:16])
}

// EventKey is where an event that can be applied is stored.
func EventKey(scope Scope, id string) store.Key { return eventKey(scope, "", id) }

// eventKey keeps apart events with one id that cannot be applied, by the reason why not.
func eventKey(scope Scope, whyNot, id string) store.Key {
	return KindEvent.Key(event.Digest(string(scope), whyNot, id))
}

// PaymentKey is where a payment, or an alias of it, is stored.
func PaymentKey(scope Scope, id string) store.Key { return KindPayment.Key(string(scope), id) }

// providerIDIn returns the provider's id in a payment's key.
func providerIDIn(payment store.Key) string {
	_, id, _ := strings.Cut(payment.Name(), "#")
	return id
}

// RefKey is where the owner of a reference, link or subscription is stored.
func RefKey(scope Scope, kind AttemptKind, id string) store.Key {
	return KindRef.Key(string(kind), string(scope), id)
}

// NameKey is where payments wait that name an order.
func NameKey(order string) store.Key { return nameKey(event.Digest(order)) }

func nameKey(digest string) store.Key { return KindRef.Key("name", digest) }

// DeliveryKey is where one of an order's deliveries is stored. Sequences start at 1.
func DeliveryKey(order, destination string, sequence int) store.Key {
	return KindDelivery.Key(destination, order, strconv.Itoa(sequence))
}

// DestinationOf returns the destination that a delivery's key names, or "" for any other key.
func DestinationOf(key store.Key) string {
	if key.Kind() != KindDelivery {
		return ""
	}
	destination, _, _ := strings.Cut(key.Name(), "#")
	return destination
}

// LicenseKey is where a license's order is stored. Letter case and outer spaces do not count.
func LicenseKey(license string) store.Key {
	return KindLicense.Key(event.Digest(strings.ToUpper(strings.TrimSpace(license))))
}

// CustomerKey is where a customer is stored. Every id has a key of its own.
func CustomerKey(id string) store.Key { return KindCustomer.Key(event.Digest(id)) }

package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paidonce/paidonce/shared/domain/coverage"
	"github.com/paidonce/paidonce/shared/domain/credit"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// OrderStatus is whether an order's grants stand.
type OrderStatus string

// The statuses of an order.
const (
	Open      OrderStatus = "open"
	Fulfilled OrderStatus = "fulfilled"
	Revoked   OrderStatus = "revoked"
	Cancelled OrderStatus = "cancelled"
)

// AttemptKind is a way for a payment to reach an order.
type AttemptKind string

// The kinds of attempt, in order of precedence.
const (
	BySubscription AttemptKind = "subscription"
	ByReference    AttemptKind = "reference"
	ByLink         AttemptKind = "link"
)

// paidByOperator is the PaidBy of an order that an operator fulfilled without a payment.
const paidByOperator store.Key = "operator"

// Order is something a merchant sells once, or period by period.
type Order struct {
	// The first group of fields is what was sold.

	// ID is the merchant's id, or a derived one for a product sale.
	ID string `json:"id"`
	// Created is when it was registered or sold.
	Created event.Time `json:"created"`
	// Terms are its first terms. For a one-time sale by price ids, they are its items' merged.
	Terms
	// Plans are a subscription's later terms, in date order.
	Plans []Terms `json:"plans,omitempty"`
	// Customer is the id of whoever gets its credits and entitlements. It may be empty.
	Customer string `json:"customer"`
	// Metadata is the merchant's own JSON, which deliveries carry.
	Metadata jsontext.Value `json:"metadata"`
	// Attempts are the ways in which it may be paid.
	Attempts []Attempt `json:"attempts,omitempty"`
	// Token is the secret part of its status URL.
	Token string `json:"token"`
	// Page is what its buyer's page says. It is nil if it has no page.
	Page *Page `json:"page"`
	// Product is the product whose sale made the order, if one did.
	Product string `json:"product"`
	// SoldByPrice is set if price ids made that sale. Its lines then decide what it gives, and it has no price of its own.
	SoldByPrice bool `json:"by_price"`
	// Catalog has the products that it was sold.
	Catalog Catalog `json:"catalog"`
	// BuyerSource is where a sale's Customer came from.
	BuyerSource BuyerSource `json:"buyer_source"`
	// BuyerDoubted is set once a review has asked whether the sale went to the right customer.
	BuyerDoubted bool `json:"buyer_doubted"`
	// Email is the buyer's address, if it is known.
	Email string `json:"email"`
	// Erased is set once its personal details are blanked.
	Erased bool `json:"erased"`
	// ErasedCustomer is the customer's key, once Customer is only a pseudonym.
	ErasedCustomer store.Key `json:"erased_customer"`
	// Free is set if it was registered as a gift, and so fulfilled at once.
	Free bool `json:"free"`
	// MovedIn is how it stood when it came from another system, if it did.
	MovedIn MovedIn `json:"moved"`

	// The second group decides what it is owed.

	// EverPaid is set once a payment was accepted, whether or not that still counts.
	EverPaid bool `json:"paid"`
	// FirstPaid is the provider's time of its first accepted payment, or else when it was fulfilled. It is kept only if it has a page.
	FirstPaid event.Time `json:"first_paid"`
	// BoughtBy is the provider's id of the subscription, or else the payment, that first paid for it. It is kept only if it has a page.
	BoughtBy string `json:"bought_by"`
	// CountingPayments is how many payments count toward it now.
	CountingPayments int `json:"standing"`
	// PaidBy is the payment that pays a one-time order. Any other that counts is extra.
	PaidBy store.Key `json:"paid_by"`
	// Payments are the payments that match it, accepted or not.
	Payments []OrderPayment `json:"payments,omitempty"`
	// OperatorOverride is Fulfilled or Revoked once an operator has said so. No event changes it.
	OperatorOverride OrderStatus `json:"ruling"`
	// Superseded is the override that a payment which was accepted by hand has taken the place of.
	Superseded Superseded `json:"superseded"`
	// Unlisted are the payments that dropped off that list, so that they can still be woken.
	Unlisted waitList `json:"unlisted"`
	// OneTimeItems are the products that were bought once: a one-time sale's, or those that came with a subscription's standing payments.
	OneTimeItems []Item `json:"items,omitempty"`
	// Timeline is the time that a subscription's payments cover.
	Timeline coverage.Timeline `json:"timeline"`
	// FlatCredits is the sum of a subscription's permanent credits that the timeline does not give: those of its manual periods, and its payments' FlatCredits.
	FlatCredits int64 `json:"earned"`
	// OwnPrices are the price ids by which its own terms are billed.
	OwnPrices []OwnPrice `json:"own_prices,omitempty"`
	// FreePrices are the price ids that its subscriptions have listed at nothing.
	FreePrices []string `json:"free_prices,omitempty"`
	// UnknownPrices are the recurring prices that its payments' reviews have asked about.
	UnknownPrices []string `json:"unknown_prices,omitempty"`
	// ManualPeriods are the periods that operators gave.
	ManualPeriods []ManualPeriod `json:"advances,omitempty"`
	// Trials are the trials of its products that have trial credits.
	Trials []Trial `json:"trials,omitempty"`
	// Subscriptions are those at a provider that pay for it.
	Subscriptions []SubscriptionLink `json:"subscriptions,omitempty"`

	// The third group is what it has been given. syncGrants keeps it in step with the second.

	// Status is whether its grants stand.
	Status OrderStatus `json:"status"`
	// Claimed is set once its fulfillment key exists.
	Claimed bool `json:"claimed"`
	// Credits is what it has given its customer, whether or not that has lapsed.
	Credits int64 `json:"credits"`
	// Lots are those of its credits that lapse.
	Lots credit.Lots `json:"lots"`
	// EarlyCredits is what it had given under format 1, which kept no entries for that.
	EarlyCredits int64 `json:"early_credits"`
	// Owned is the quantity of each entitlement that its customer has from it with no end.
	Owned map[string]int64 `json:"owned,omitempty"`
	// Scheduled is the digest of the entitlements and times that its customer has from its subscriptions.
	Scheduled string `json:"scheduled"`
	// AccessUntil is when a subscription's access ends, grace included.
	AccessUntil event.Time `json:"until"`
	// Licenses are the keys that it was issued.
	Licenses []License `json:"licenses,omitempty"`
	// Replacements is how often its keys and its status URL were replaced.
	Replacements int `json:"replacements"`
	// FulfillmentSent is set once its destinations have been told that it was fulfilled.
	FulfillmentSent bool `json:"announced"`
	// Announced is what they last heard of its subscription.
	Announced Announced `json:"told"`
	// Timer is due when the clock alone will change what it is owed.
	Timer Work `json:"timer"`
	// DeliverySeq is the sequence number of its latest delivery to each destination.
	DeliverySeq map[string]int `json:"lanes,omitempty"`
	// AwaitingAddress are the deliveries that wait for Email.
	AwaitingAddress []store.Key `json:"awaiting_address,omitempty"`
	// Unsequenced are its latest mails outside that sequence: reminders, and replaced keys.
	Unsequenced []store.Key `json:"recoveries,omitempty"`

	// Reviews are the ids of its latest reviews.
	Reviews []string `json:"reviews,omitempty"`
	// History is the latest things that happened to it.
	History []HistoryEntry `json:"history,omitempty"`
}

// Attempt is a way of paying that the merchant's server recorded.
type Attempt struct {
	// Endpoint is the endpoint that the merchant named.
	Endpoint string `json:"endpoint"`
	// Scope is that endpoint's. A payment through any endpoint with this scope matches.
	Scope Scope `json:"scope"`
	// Kind says what ID is.
	Kind AttemptKind `json:"via"`
	// ID is the provider's id of the checkout, link or subscription.
	ID string `json:"id"`
	// IsPrice is set if ID is a price id that the provider names on its lines, and not a payment link.
	IsPrice bool `json:"is_price"`
	// At is when it was recorded.
	At event.Time `json:"at"`
}

// OrderPayment is an order's note of one payment. The fields after Counts are set only on a subscription order, but PaidAt also where credits lapse.
type OrderPayment struct {
	// Key is where the payment is stored.
	Key store.Key `json:"key"`
	// Progress is what the payment means for a buyer who waits. It is kept only if the order has a page.
	Progress Progress `json:"progress"`
	// Counts repeats the payment's field of that name.
	Counts bool `json:"stands"`
	// Subscription is the provider's id of the subscription that billed it.
	Subscription string `json:"subscription"`
	// PaidAt is the payment's date.
	PaidAt event.Time `json:"paid_at"`
	// Start is when its time begins.
	Start event.Time `json:"start"`
	// End is when its time ends, without grace.
	End event.Time `json:"end"`
	// Itemized is set if its lines name their prices.
	Itemized bool `json:"itemized"`
}

// HistoryEntry is one thing that happened to an order. Payments and reviews have one for each decision of an operator.
type HistoryEntry struct {
	// At is when it happened.
	At event.Time `json:"at"`
	// What is a new status, a message type, or an operator's action.
	What string `json:"what"`
	// Why is the operator's note, or our own account of the cause.
	Why string `json:"why"`
	// By is the name of the caller's key, if a caller did it.
	By string `json:"by"`
	// Payment is the provider's id of the payment that an operator decided about.
	Payment string `json:"payment"`
	// Order is the order to which they gave that payment, if that is not the one with this history.
	Order string `json:"order"`
	// Request identifies the operator's request, so that a repeat of it changes nothing.
	Request string `json:"request"`
	// Effect is what it gave or took back, on an order whose terms can change. Read it with EffectOf.
	Effect Effect `json:"effect"`
}

// IndexKeys lists the order, files it under its customer, and sets its timer.
func (o *Order) IndexKeys() store.IndexKeys {
	keys := store.IndexKeys{List: LiveOrders, At: o.Created, Due: o.Timer.Due, Timer: true}
	if o.Status == Revoked || o.Status == Cancelled {
		keys.List = ClosedOrders
	}
	if o.Customer != "" {
		keys.Owner = string(o.CustomerKey())
	}
	return keys
}

// OrdersOf is the Owner under which a customer's orders are filed.
func OrdersOf(customer string) string { return string(CustomerKey(customer)) }

// CustomerKey is where the order's customer is stored.
func (o *Order) CustomerKey() store.Key { return cmp.Or(o.ErasedCustomer, CustomerKey(o.Customer)) }

// origin is what an order's keys derive from, beside the stack's secret. A sale's id is already derived from what was sold.
// A merchant may use an id again, so a registered order's customer and first attempt count too.
func (o *Order) origin(first Attempt) string {
	origin := o.ID
	if o.Product == "" {
		origin = event.Digest(o.ID, string(o.CustomerKey()), string(first.Scope), string(first.Kind), first.ID)
	}
	if o.Replacements > 0 {
		return event.Digest(origin, strconv.Itoa(o.Replacements))
	}
	return origin
}

func (o *Order) deriveToken(tx *store.Tx, first Attempt) string {
	return tx.Derive(26, "status", o.origin(first))
}

func getOrder(tx *store.Tx, id string) *Order { return store.Get[Order](tx, KindOrder.Key(id)) }

// requireOrder is getOrder for an id that a caller gave, which may be wrong.
func requireOrder(tx *store.Tx, id string) (*Order, error) {
	o := getOrder(tx, id)
	if o.ID == "" {
		return nil, refusal.NotFound.Errorf("", "there is no order %q", id)
	}
	return o, nil
}

// Active reports whether the order gives access at a time.
func (o *Order) Active(now event.Time) bool {
	return o.Status == Fulfilled && (o.Recurrence == nil || now < o.AccessUntil)
}

func (o *Order) hasAttempt(scope Scope, kind AttemptKind, id string) bool {
	return slices.ContainsFunc(o.Attempts, func(a Attempt) bool { return a.Scope == scope && a.Kind == kind && a.ID == id })
}

func (o *Order) hasLink() bool {
	return slices.ContainsFunc(o.Attempts, func(a Attempt) bool { return a.Kind == ByLink })
}

// termsAt returns the terms in force at a time.
func (o *Order) termsAt(t event.Time) Terms {
	for _, plan := range slices.Backward(o.Plans) {
		if plan.From <= t {
			return plan
		}
	}
	return o.Terms
}

// allTerms returns the order's first terms, then each of its plans, and then each of its products.
func (o *Order) allTerms() []Terms {
	all := append([]Terms{o.Terms}, o.Plans...)
	for _, name := range slices.Sorted(maps.Keys(o.Catalog.Products)) {
		all = append(all, o.Catalog.Products[name])
	}
	return all
}

// noteOf returns the order's note of a payment, or nil.
func (o *Order) noteOf(key store.Key) *OrderPayment {
	return find(o.Payments, func(listed OrderPayment) bool { return listed.Key == key })
}

// paymentsAround returns the keys of the payments that name an order and wait for it, and of those that it lists.
func paymentsAround(tx *store.Tx, o *Order) []store.Key {
	keys := slices.Clone(store.Peek[Ref](tx, NameKey(o.ID)).Payments)
	for _, listed := range o.Payments {
		keys = append(keys, listed.Key)
	}
	return keys
}

// listPayment returns the order's note of a payment, which it adds if there is none.
func listPayment(tx *store.Tx, o *Order, key store.Key) *OrderPayment {
	if listed := o.noteOf(key); listed != nil {
		return listed
	}
	if len(o.Payments) == maxListed {
		addWaiter(tx, &o.Unlisted, o.unlistLeastImportantPayment())
	}
	o.Payments = append(o.Payments, OrderPayment{Key: key})
	return &o.Payments[len(o.Payments)-1]
}

// unlistLeastImportantPayment drops and returns a payment that does not count, or else the period that ended first. It never drops PaidBy.
func (o *Order) unlistLeastImportantPayment() store.Key {
	importance := func(listed OrderPayment) event.Time {
		switch {
		case listed.Key == o.PaidBy:
			return store.Never
		case listed.Counts:
			return listed.End + 1
		}
		return 0
	}
	least := slices.MinFunc(o.Payments, func(a, b OrderPayment) int { return cmp.Compare(importance(a), importance(b)) })
	i := slices.Index(o.Payments, least)
	o.Payments = slices.Delete(o.Payments, i, i+1)
	return least.Key
}

func addHistory(tx *store.Tx, o *Order, what, why, by string) {
	appendHistory(tx, o, HistoryEntry{What: what, Why: why, By: by})
}

// appendHistory dates an entry and adds it to an order's history, which drops its oldest to stay within bounds.
func appendHistory(tx *store.Tx, o *Order, entry HistoryEntry) {
	if entry.By != "" {
		mentionAddressesIn(tx, entry.Why, KindOrder.Key(o.ID))
	}
	entry.At = tx.Now
	o.History = keepLast(append(o.History, entry))
	for len(o.History) > 1 && store.SizeOf(o) > maxOrderSize {
		o.History = o.History[1:]
	}
}

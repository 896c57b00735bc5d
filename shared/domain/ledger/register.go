package ledger

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paidonce/paidonce/shared/domain/coverage"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/personal"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// Registration is a merchant's statement of an order.
type Registration struct {
	ID       string
	Terms    Terms
	Customer string
	Email    string
	Page     *Page
	Metadata jsontext.Value
	Attempts []Attempt
	MovedIn  MovedIn
	// Free has the order fulfilled at once, without a payment.
	Free bool
	// By is the name of the caller's key.
	By string
}

// MovedIn describes an order that was fulfilled by another system before it came here.
type MovedIn struct {
	// Source is the endpoint at which Payment was made.
	Source Source `json:"source"`
	// Payment is the provider's id of what paid a one-time order, or a subscription's present period.
	Payment string `json:"payment"`
	// PaidThrough is how far a running subscription is paid.
	PaidThrough event.Time `json:"paid_through"`
}

func (o *Order) wasMovedIn() bool { return o.MovedIn != MovedIn{} }

// recordPayment records that the payment which an order was moved in with is paid, and returns that payment.
func (m MovedIn) recordPayment(tx *store.Tx) (store.Key, *Payment) {
	return mergeFacts(tx, m.Source, event.Payment{IDs: []string{m.Payment}, Status: event.Paid})
}

// Validate refuses a registration that is wrong in itself.
func (r Registration) Validate() error {
	if err := CheckID("id", r.ID); err != nil {
		return err
	}
	if err := cmp.Or(r.Terms.Validate(), r.Terms.refuseOneTimePeriods(), r.Page.validate()); err != nil {
		return err
	}
	recurring := r.Terms.Recurrence != nil
	switch {
	case r.Customer == "" && r.Terms.needsCustomer():
		return refusal.Invalid.Errorf("customer", "is required for credits and entitlements")
	case r.Customer != "" && !isID(r.Customer):
		return CheckID("customer", r.Customer)
	case r.Email != "" && !personal.IsMailbox(r.Email):
		return refusal.Invalid.Errorf("email", "must be one e-mail address, with no name around it")
	case r.Free && r.MovedIn != MovedIn{}:
		return refusal.Invalid.Errorf("free", "cannot go with fulfilled_by or paid_through")
	case recurring && r.MovedIn.Payment != "" && r.MovedIn.PaidThrough == 0:
		return refusal.Invalid.Errorf("fulfilled_by", "needs paid_through on a subscription, to say how far that payment reaches")
	case !recurring && r.MovedIn.PaidThrough != 0:
		return refusal.Invalid.Errorf("paid_through", "is for an order with a subscription")
	case r.MovedIn == MovedIn{}:
		return r.Terms.refuseKeys()
	}
	return nil
}

// RegisterOrder creates an order, or checks that it is the same one, and records its attempts.
func RegisterOrder(tx *store.Tx, r Registration) error {
	o := getOrder(tx, r.ID)
	if o.ID == "" {
		if err := createOrder(tx, o, r); err != nil {
			return err
		}
	} else if field := o.firstDifference(r); field != "" {
		return refusal.Conflict.Errorf(field, "order %s is already registered with other terms", r.ID)
	}
	had := len(o.Attempts)
	for i, a := range r.Attempts {
		if err := recordAttempt(tx, o, a, fmt.Sprintf("attempts[%d].", i)); err != nil {
			return err
		}
		if len(o.Attempts) > had+MaxNewAttempts {
			return refusal.Invalid.Errorf("attempts", "one request adds at most %d", MaxNewAttempts)
		}
	}
	return nil
}

// createOrder fills in an absent order, and wakes the payments that named it.
func createOrder(tx *store.Tx, o *Order, r Registration) error {
	*o = newOrder(tx, r.ID, r.Terms, r.Customer, r.Metadata)
	o.MovedIn = r.MovedIn
	o.Page = r.Page
	o.setEmail(tx, r.Email)
	o.Token = o.deriveToken(tx, firstOf(r.Attempts))
	if naming := store.Get[Ref](tx, NameKey(r.ID)); len(naming.Payments) > 0 {
		naming.Order = r.ID // A payment that was erased knows the order only by this ref.
		wakeAll(tx, &naming.waitList)
	}
	switch {
	case r.Free:
		o.Free = true
		fulfillWithoutPayment(tx, o, change{why: "it is free", by: r.By})
	case r.MovedIn != MovedIn{}:
		return moveIn(tx, o)
	}
	return nil
}

func newOrder(tx *store.Tx, id string, terms Terms, customer string, metadata jsontext.Value) Order {
	o := Order{ID: id, Created: tx.Now, Terms: terms, Metadata: metadata, Status: Open}
	o.mentionID(tx)
	o.setCustomer(tx, customer)
	return o
}

// mentionID keeps an order findable by its id in any letter case.
// An id that is an address is left out, because erasure takes a mention of an address to mean that the order was bought with it.
func (o *Order) mentionID(tx *store.Tx) {
	if isMixedCase(o.ID) && !personal.IsAddress(o.ID) {
		addMention(tx, Mentioning(o.ID), KindOrder.Key(o.ID))
	}
}

func (o *Order) setCustomer(tx *store.Tx, customer string) {
	o.Customer = customer
	if isMixedCase(customer) || personal.IsAddress(customer) && customer != strings.ToLower(customer) {
		// The order is filed under the id as it is spelled. Search must find it in any letter case, and so must the erasure of an address.
		addMention(tx, Mentioning(customer), KindOrder.Key(o.ID))
	}
}

// firstDifference names the first field in which a registration differs from the order, or returns "".
func (o *Order) firstDifference(r Registration) string {
	switch {
	case o.CustomerKey() != CustomerKey(r.Customer):
		return "customer"
	case !o.Erased && !bytes.Equal(o.Metadata, r.Metadata):
		return "metadata"
	case o.MovedIn.Payment != r.MovedIn.Payment || o.MovedIn.Source.Scope != r.MovedIn.Source.Scope:
		return "fulfilled_by"
	case !o.Erased && !strings.EqualFold(o.Email, r.Email):
		return "email"
	case *cmp.Or(o.Page, &Page{}) != *cmp.Or(r.Page, &Page{}):
		return "page"
	case o.Free != r.Free:
		return "free"
	case o.MovedIn.PaidThrough != r.MovedIn.PaidThrough:
		return "paid_through"
	}
	return o.Terms.firstDifference(r.Terms)
}

// AddAttempt records one more way of paying an order.
func AddAttempt(tx *store.Tx, order string, a Attempt) error {
	tx.Prefetch(RefKey(a.Scope, a.Kind, a.ID))
	o, err := requireOrder(tx, order)
	if err != nil {
		return err
	}
	return recordAttempt(tx, o, a, "")
}

// recordAttempt adds an attempt, and wakes the payments that it may match. The path names the attempt in a refusal.
func recordAttempt(tx *store.Tx, o *Order, a Attempt, path string) error {
	if o.hasAttempt(a.Scope, a.Kind, a.ID) {
		return nil
	}
	if len(o.Attempts) == MaxAttempts {
		return refusal.Invalid.Errorf("attempts", "an order takes at most %d", MaxAttempts)
	}
	// Every order of a link reads its ref, so it is guarded only by being written, once.
	ref := store.Peek[Ref](tx, RefKey(a.Scope, a.Kind, a.ID))
	field := path + string(a.Kind)
	switch {
	case ref.isOnSale() && !a.IsPrice:
		return refusal.Conflict.Errorf(field, "%s sells product %s, and a link cannot also serve orders", a.ID, ref.Product)
	case ref.Order != "" && ref.Order != o.ID:
		return refusal.Conflict.Errorf(field, "%s is already recorded on order %s", a.ID, ref.Order)
	}

	a.At = tx.Now
	o.Attempts = append(o.Attempts, a)
	switch a.Kind {
	case ByLink:
		ref.ForOrders = true
		if !a.IsPrice {
			// A payment through this link can now match only by naming an order, and any that does also waits on that name.
			ref.waitList = waitList{}
		}
		wakeAll(tx, &store.Get[Ref](tx, NameKey(o.ID)).waitList)
	case ByReference:
		giveRefTo(tx, ref, o)
	case BySubscription:
		linkSubscription(tx, o, a.Scope, a.ID)
		syncGrants(tx, o, change{why: "subscription " + a.ID + " is on trial"})
	}
	return nil
}

// moveIn makes a new order fulfilled as if its credits and delivery had been given, since elsewhere they were.
func moveIn(tx *store.Tx, o *Order) error {
	for i, g := range o.Grants {
		if g.Key != "" && store.Get[LicenseOwner](tx, LicenseKey(g.Key)).Order != "" {
			return refusal.Conflict.Errorf(fmt.Sprintf("grants[%d].key", i), "belongs to another license")
		}
	}
	o.Status = Fulfilled
	o.FulfillmentSent = true
	addHistory(tx, o, string(Fulfilled), "it was moved in, with no new credits or delivery", "")
	if o.MovedIn.Payment == "" {
		syncGrants(tx, o, change{})
		return nil
	}
	key, p := o.MovedIn.recordPayment(tx)
	if p.Allocated || p.Decision != "" {
		return refusal.Conflict.Errorf("fulfilled_by.payment", "%s was already settled here (%s, order %q)", p.ID, p.State, p.Order)
	}
	if o.Recurrence == nil {
		o.Credits = o.credits()
	} else {
		fixPeriod(tx, key, p, o)
	}
	allocateByHand(tx, key, p, o)
	return nil
}

// fixPeriod books the payment that a subscription was moved in with as its present period, with no credits.
func fixPeriod(tx *store.Tx, key store.Key, p *Payment, o *Order) {
	attachToOrder(tx, key, p, o)
	until := o.MovedIn.PaidThrough
	from := o.Recurrence.interval().After(until, -1)
	p.Spans = []coverage.Span{{Kind: coverage.Period, Position: 1, Quantity: 1, From: from, Until: until, Cycle: from}}
	p.Fixed = true
	book(p, o)
}

package ledger

import (
	"maps"

	"github.com/paidonce/paidonce/shared/domain/credit"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// Claim is a fulfillment key: one for each order, and one for each period of a
// subscription. It is created without being read, so a second fulfillment
// cannot commit even if everything else were wrong.
type Claim struct {
	// At is when it was claimed.
	At event.Time `json:"at"`
}

// IndexKeys puts the claim in no index. It never expires.
func (*Claim) IndexKeys() store.IndexKeys { return store.IndexKeys{} }

// claimFulfillment makes this commit the only one that can ever first fulfill an order.
func claimFulfillment(tx *store.Tx, o *Order) {
	store.Create[Claim](tx, KindClaim.Key(o.ID)).At = tx.Now
	o.Claimed = true
	if o.Page != nil {
		o.FirstPaid = event.Earliest(o.FirstPaid, tx.Now)
	}
}

// periodClaimKey is where the fulfillment key of one payment's period is stored.
func periodClaimKey(order string, payment store.Key) store.Key {
	return KindClaim.Key(order, event.Digest(string(payment)))
}

// claimPeriod makes this commit the only one that can ever first count a payment as a period of an order.
func claimPeriod(tx *store.Tx, o *Order, key store.Key, p *Payment) {
	claimKey := periodClaimKey(o.ID, key)
	// An operator may have taken the payment off this order before. Its claim then still stands.
	if len(p.History) == 0 || store.Get[Claim](tx, claimKey).At == 0 {
		store.Create[Claim](tx, claimKey).At = tx.Now
	}
	p.PeriodClaimed = true
}

// change says why an order is being brought up to date.
type change struct {
	// why goes into the order's history, and by names the operator, if a person made the change.
	why string
	by  string
	// message is what destinations hear if the order was fulfilled and stays so. It may be empty.
	message MessageType
	// payment is the one that caused the change, if any.
	payment *Payment
	// planFrom is the start of a plan that was just added.
	planFrom event.Time
	// itemsChanged is set if the order's one-time items did.
	itemsChanged bool
	// timer is set if nothing happened but the passing of time.
	timer bool
	// credits is what the change added to the customer's balance, or took from it.
	credits int64
}

// given is what an order has given its customer.
type given struct {
	claimed     bool
	status      OrderStatus
	credits     int64
	accessUntil event.Time
}

func (o *Order) given() given {
	return given{claimed: o.Claimed, status: o.Status, credits: o.Credits, accessUntil: o.AccessUntil}
}

// syncGrants gives an order what it is owed and has not got, and takes back what it has and is not owed.
// An order whose payment was refunded before it arrived ends as one refunded afterwards, but tells no destination.
func syncGrants(tx *store.Tx, o *Order, c change) {
	before := o.given()
	o.Status = o.statusOwed()
	if o.Status == Open || o.Status == Cancelled {
		return
	}
	if !o.Claimed {
		claimFulfillment(tx, o)
	}
	if o.Recurrence != nil {
		followStatements(tx, o)
		claimTrials(tx, o)
	}
	issueLicenses(tx, o)
	credits := o.creditsOwed(tx.Now)
	o.Credits = credits.Total()
	o.AccessUntil = o.accessOwed()
	if o.Customer != "" {
		syncCustomer(tx, o, before, credits, c)
	}
	publishChange(tx, o, before, c)
	o.setTimer(tx.Now)
}

// statusOwed is the status that an order's payments and its operators' decisions imply.
func (o *Order) statusOwed() OrderStatus {
	switch {
	case o.OperatorOverride != "":
		return o.OperatorOverride
	case o.Status == Cancelled:
		return Cancelled
	case o.isPaidFor():
		return Fulfilled
	case o.EverPaid || o.Claimed:
		return Revoked
	}
	return Open
}

// isPaidFor reports whether a payment, a period without one, or a trial upholds the order's grants.
func (o *Order) isPaidFor() bool {
	return o.CountingPayments > 0 || o.coveredUntil() != 0 || o.hasTrial()
}

// accessOwed is when a fulfilled subscription's access ends. It is zero for any other order.
func (o *Order) accessOwed() event.Time {
	if o.Status != Fulfilled || o.Recurrence == nil {
		return 0
	}
	return o.accessEnd()
}

// syncCustomer passes a change of an order's credits and access on to its customer. If there is none, it does not read the customer.
func syncCustomer(tx *store.Tx, o *Order, before given, credits credit.Owed, c change) {
	owed := o.entitlementsOwed(tx.Now)
	if o.given() == before && o.Lots.Match(credits) && maps.Equal(owed.owned, o.Owned) && owed.digest() == o.Scheduled {
		return
	}
	customer := getCustomer(tx, o.CustomerKey())
	syncCredits(tx, customer, o, before.credits, credits, c)
	syncEntitlements(tx, customer, o, owed)
}

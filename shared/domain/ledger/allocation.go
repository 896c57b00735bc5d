package ledger

import (
	"slices"

	"github.com/paidonce/paidonce/shared/domain/store"
)

// attachToOrder lists a payment on the order that it matches now, which may be none.
// A payment that was pending and then failed matches nothing, but stays listed.
func attachToOrder(tx *store.Tx, key store.Key, p *Payment, o *Order) {
	if o == nil && !p.Facts.Status.Confirmed() {
		return
	}
	if o == nil || o.ID != p.Order {
		detachFromOrder(tx, key, p, "")
	}
	if o != nil {
		p.Order = o.ID
		listPayment(tx, o, key)
	}
}

// detachFromOrder takes a payment off its order altogether, along with anything that it gave.
func detachFromOrder(tx *store.Tx, key store.Key, p *Payment, why string) {
	if p.Order == "" {
		return
	}
	o := getOrder(tx, p.Order)
	if p.Allocated && o.ID != "" {
		c := change{payment: p, why: "payment " + p.ID + " no longer counts: " + why}
		if o.Recurrence != nil {
			p.takeOverSpans(key, o)
			c.itemsChanged = len(p.Items) > 0
			_, c.message = bookPurchase(tx, key, p, o, purchase{}, false)
			o.freeManualPeriod(key)
		}
		setCounting(tx, key, p, o, false)
		syncGrants(tx, o, c)
	}
	o.Payments = slices.DeleteFunc(o.Payments, func(listed OrderPayment) bool { return listed.Key == key })
	p.Order = ""
	p.Allocated = false
	p.PeriodClaimed = false
	p.Items = nil
	p.Returned = false
}

// syncAllocation gives an order what an allocated payment bought, or takes it back if the payment is no longer paid.
func syncAllocation(tx *store.Tx, key store.Key, p *Payment, o *Order, b purchase, paid bool) {
	c := change{payment: p, why: "payment " + p.ID + " was accepted"}
	if !paid {
		c.why = "payment " + p.ID + " was refunded or lost in a dispute"
	}
	itemsBefore := o.OneTimeItems
	if !b.isRefused(p) {
		o.Catalog = o.Catalog.with(b.sold)
	}
	o.noteUnknownPrices(b.unknown)
	counts := paid
	if o.Recurrence != nil {
		counts, c.message = bookPurchase(tx, key, p, o, b, paid)
	} else {
		o.EverPaid = true
	}
	if p.isForSubscription() && !p.LeftBehind {
		linkSubscription(tx, o, p.Scope, p.Facts.Subscription)
	}
	setCounting(tx, key, p, o, counts)
	o.syncRevocation(key, paid)
	if o.Recurrence == nil {
		bookCart(p, o, b)
	}
	if o.hasLapsingCredits() {
		listPayment(tx, o, key).PaidAt = p.Date()
	}
	c.itemsChanged = !slices.Equal(undated(itemsBefore), undated(o.OneTimeItems))
	syncGrants(tx, o, c)
}

// bookCart makes a one-time sale's terms those of the items that its payment bought. A further payment buys nothing.
func bookCart(p *Payment, o *Order, b purchase) {
	if p.Extra {
		return
	}
	if len(b.items) > 0 && !b.isRefused(p) {
		o.OneTimeItems = b.items
		o.Terms = Terms{Amount: b.price, Currency: p.Facts.Currency, Grants: o.withItems(Holding{}, b.items).Grants}
	}
	p.Items = o.OneTimeItems
}

// setCounting records on both a payment and its order whether the one counts toward the other.
func setCounting(tx *store.Tx, key store.Key, p *Payment, o *Order, counts bool) {
	switch {
	case counts && !p.Counts:
		o.CountingPayments++
	case !counts && p.Counts:
		o.CountingPayments--
	}
	p.Counts = counts
	listPayment(tx, o, key).Counts = counts
	if counts && p.Decision == Fulfill && o.isFulfilledByHand() {
		o.supersedeFulfillment(key)
	}
	if o.Recurrence == nil {
		syncPaidBy(tx, key, o, counts)
	}
	p.Extra = counts && o.Recurrence == nil && o.PaidBy != key
}

// syncPaidBy keeps the record of which payment pays a one-time order. When that one stops counting, an extra one takes its place.
func syncPaidBy(tx *store.Tx, key store.Key, o *Order, counts bool) {
	if counts && o.PaidBy == "" {
		o.PaidBy = key
	}
	if counts || o.PaidBy != key {
		return
	}
	o.PaidBy = ""
	if i := slices.IndexFunc(o.Payments, func(listed OrderPayment) bool { return listed.Counts }); i >= 0 {
		o.PaidBy = o.Payments[i].Key
		// It is no longer an extra payment, so its review closes when the rules run on it again.
		markPaymentDue(tx, o.PaidBy)
	} else if o.CountingPayments > 0 {
		// Those that still count have dropped off the list. The first to be judged again takes the place.
		wakeAll(tx, &o.Unlisted)
	}
}

// allocateByHand accepts a payment for an order on a caller's word, whatever the rules object to.
func allocateByHand(tx *store.Tx, key store.Key, p *Payment, o *Order) {
	if p.Order != o.ID {
		detachFromOrder(tx, key, p, "an operator gave it to order "+o.ID)
	}
	p.Decision = Fulfill
	p.DecidedAt = tx.Now
	p.Order = o.ID
	p.ConflictingOrder = ""
	settle(tx, key, p)
}

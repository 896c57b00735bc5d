package ledger

import (
	"maps"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/store"
)

// repairsPerCommit is how many refs, deliveries or payments of one order a commit mends. Each may take three items.
const repairsPerCommit = 10

// repairOrder writes what an order's item says there is. It takes one step in each commit, to stay within a transaction.
func repairOrder(tx *store.Tx, key store.Key) {
	o := store.Get[Order](tx, key)
	if o.ID == "" {
		return
	}
	changedBefore := len(tx.Changed())
	for _, step := range []func(*store.Tx, *Order){restoreGrants, restoreRefs, restoreDeliveries, alignPayments} {
		step(tx, o)
		if !tx.Loading() && len(tx.Changed()) > changedBefore {
			return
		}
	}
}

// restoreGrants writes an order's fulfillment key and the ways to it. It has its customer exist, so that they are summed up.
func restoreGrants(tx *store.Tx, o *Order) {
	if o.Claimed {
		restoreClaim(tx, KindClaim.Key(o.ID))
	}
	restoreTrials(tx, o)
	for _, license := range o.Licenses {
		if owner := store.Peek[LicenseOwner](tx, LicenseKey(license.Key)); owner.Order == "" {
			owner.Order = o.ID
		}
	}
	// A sale that gives its customer nothing may have learned of them only later.
	if o.Claimed && o.Customer != "" && (o.Product == "" || slices.ContainsFunc(o.allTerms(), Terms.needsCustomer)) {
		getCustomer(tx, o.CustomerKey())
	}
	o.mentionID(tx)
	if !o.Erased {
		o.setCustomer(tx, o.Customer)
		o.setEmail(tx, o.Email)
	}
}

// restoreDeliveries writes the deliveries that an order has counted and the outbox lacks.
func restoreDeliveries(tx *store.Tx, o *Order) {
	room := repairsPerCommit
	for _, destination := range slices.Sorted(maps.Keys(o.DeliverySeq)) {
		for sequence := 1; sequence <= o.DeliverySeq[destination]; sequence++ {
			if d := store.Peek[Delivery](tx, DeliveryKey(o.ID, destination, sequence)); d.ID == "" && room > 0 && !tx.Loading() {
				room--
				rewriteDelivery(tx, o, destination, sequence)
			}
		}
	}
}

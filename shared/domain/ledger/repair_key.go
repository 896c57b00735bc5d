package ledger

import (
	"slices"
	"strings"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file repairs the small items that stand beside an order or a product: claims, license pointers and refs.

// freeStrayClaim frees a fulfillment key whose order was not fulfilled by it.
func freeStrayClaim(tx *store.Tx, key store.Key, point restorePoint) {
	claim := store.Get[Claim](tx, key)
	id, _, isPeriod := strings.Cut(key.Name(), "#")
	o := getOrder(tx, id)
	// A period's claim also outlives a payment that left its order or its list, so only a recent one is in doubt.
	if o.ID == "" || !o.Claimed || isPeriod && point.isNear(claim.At) && !o.hasClaimedPeriod(tx, key) {
		tx.Free(key)
	}
}

// hasClaimedPeriod reports whether one of the payments that an order lists has a claim, under any of its ids.
func (o *Order) hasClaimedPeriod(tx *store.Tx, claim store.Key) bool {
	for _, listed := range o.Payments {
		if periodClaimKey(o.ID, listed.Key) == claim {
			return listed.Counts || store.Get[Payment](tx, listed.Key).PeriodClaimed
		}
	}
	return slices.ContainsFunc(o.Payments, func(listed OrderPayment) bool {
		p := store.Peek[Payment](tx, listed.Key)
		return slices.ContainsFunc(p.Facts.IDs, func(id string) bool { return periodClaimKey(o.ID, PaymentKey(p.Scope, id)) == claim })
	})
}

func restoreClaim(tx *store.Tx, key store.Key) {
	if claim := store.Peek[Claim](tx, key); claim.At == 0 {
		claim.At = tx.Now
	}
}

// freeStrayLicense frees the pointer of a key that its order was never issued.
func freeStrayLicense(tx *store.Tx, key store.Key) {
	owner := store.Get[LicenseOwner](tx, key)
	if owner.Order == "" {
		return
	}
	if _, current := getOrder(tx, owner.Order).licenseAt(key); !current && !owner.Replaced {
		tx.Free(key)
	}
}

// freeStrayBody frees a body that its event still holds, or whose event is missing.
func freeStrayBody(tx *store.Tx, key store.Key) {
	if e := store.Get[Event](tx, KindEvent.Key(key.Name())); e.Received == 0 || e.Body != nil {
		tx.Free(key)
	}
}

// releaseStrayRef takes a ref from an order or a product that does not have it.
func releaseStrayRef(tx *store.Tx, key store.Key) {
	ref := store.Get[Ref](tx, key)
	if ref.Order != "" && !getOrder(tx, ref.Order).mayOwn(key) {
		ref.Order = ""
		ref.Customer = ""
	}
	if !ref.isOnSale() {
		return
	}
	product := store.Get[Product](tx, KindProduct.Key(ref.Product))
	if !slices.ContainsFunc(product.Links, func(link Attempt) bool { return RefKey(link.Scope, ByLink, link.ID) == key }) {
		ref.Product = ""
	}
}

// mayOwn reports whether an order's item agrees that it owns a ref.
func (o *Order) mayOwn(ref store.Key) bool {
	kind, _, _ := strings.Cut(ref.Name(), "#")
	switch {
	case o.ID == "":
		return false
	case AttemptKind(kind) == BySubscription:
		isLinked := slices.ContainsFunc(o.Subscriptions, func(link SubscriptionLink) bool { return RefKey(link.Scope, BySubscription, link.ID) == ref })
		return isLinked || len(o.Subscriptions) == maxListed
	case AttemptKind(kind) == ByReference && o.Product == "":
		return slices.ContainsFunc(o.Attempts, func(a Attempt) bool { return RefKey(a.Scope, a.Kind, a.ID) == ref })
	}
	return true
}

// restoreRefs gives an order the refs of its attempts and subscriptions, a few at a time.
// The payments that waited on them are settled by a later stage.
func restoreRefs(tx *store.Tx, o *Order) {
	attempts := slices.Clone(o.Attempts)
	for _, link := range o.Subscriptions {
		attempts = append(attempts, Attempt{Scope: link.Scope, Kind: BySubscription, ID: link.ID})
	}
	room := repairsPerCommit
	for _, a := range attempts {
		ref := store.Peek[Ref](tx, RefKey(a.Scope, a.Kind, a.ID))
		isWhole := a.Kind == ByLink && ref.ForOrders || a.Kind != ByLink && ref.Order != ""
		if isWhole || room == 0 && !tx.Loading() {
			continue
		}
		room--
		if a.Kind == ByLink {
			ref.ForOrders = true
			continue
		}
		ref.Subscription = event.Subscription{}
		giveRefTo(tx, ref, o)
	}
}

// restoreLinks has each of a product's links sell it, unless another product has taken the link.
func restoreLinks(tx *store.Tx, product *Product) {
	for _, link := range product.Links {
		if !store.Get[Ref](tx, RefKey(link.Scope, ByLink, link.ID)).isOnSale() {
			_ = giveLinkTo(tx, *product, link, "") // A link that orders have taken since stays theirs.
		}
	}
}

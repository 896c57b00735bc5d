package ledger

import (
	"fmt"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// match is the order that a payment belongs to, if any.
type match struct {
	order *Order
	// conflict says what contradicts the match.
	conflict string
	// lacking says why a payment that nearly matches does not.
	lacking string
	// unknownPrice is set if that is something about its price in the catalog.
	unknownPrice bool
	// fetching is until when the payment waits for an answer from its provider's API, if it does.
	fetching event.Time
}

// findOrder matches a payment through what the merchant's server recorded. In order of precedence,
// that is a subscription, a reference, a link together with the order's name, or the catalog.
//
// It only peeks at refs. If an unowned ref gains an owner meanwhile, that is as
// if it had come just after this payment. Only a subscription can lose its owner,
// and that changes the order too. A payment that finds nothing must guard those
// reads, and does so by waiting on them.
func findOrder(tx *store.Tx, p *Payment) match {
	if p.Allocated || p.Decision == Fulfill {
		return match{order: getOrder(tx, p.Order)}
	}
	subscriptions := refsOf(tx, p, BySubscription)
	references := refsOf(tx, p, ByReference)
	links := refsOf(tx, p, ByLink)
	var named []*Order
	if len(links) > 0 {
		named = ordersNamedBy(tx, p)
	}
	if tx.Loading() {
		prefetchPrices(tx, p)
		return match{}
	}

	subscriptions = withOrder(subscriptions)
	references = withOrder(references)
	// A one-off charge is not for the subscription that billed it, so its own reference comes first.
	oneOff := p.isOneOffCharge()
	if len(references) > 0 && (len(subscriptions) == 0 || oneOff) {
		return match{order: ownerOf(tx, references[0]), conflict: conflictAmong(p, references)}
	}
	if len(subscriptions) > 0 {
		o := ownerOf(tx, subscriptions[0])
		if o.subscriptionOf(p.Facts.Subscription).ID == "" {
			// An operator may have taken the subscription from this order since its ref was read.
			tx.Guard(RefKey(p.Scope, BySubscription, p.Facts.Subscription))
		}
		if oneOff && o.Recurrence != nil && !p.isHistoric() {
			return matchOneOffCharge(tx, p, o)
		}
		return match{order: o}
	}
	for _, o := range named {
		if o.recordedLinkOf(p) {
			return match{order: getOrder(tx, o.ID)}
		}
	}
	// A one-off charge's other names are inherited, and may be an order's. It waits for its subscription's customer.
	if !p.Facts.Status.Confirmed() || !p.mayBeSale() || p.isHistoric() || oneOff && !p.namesCustomer() {
		return match{}
	}
	return findSale(tx, p, links)
}

// prefetchPrices has the prices of a payment that may be a sale read together with its refs.
func prefetchPrices(tx *store.Tx, p *Payment) {
	if !p.mayBeSale() {
		return
	}
	for _, line := range p.pricedLines() {
		tx.Prefetch(RefKey(p.Scope, ByLink, line.Price))
	}
}

// conflictAmong says how a payment also points at another order than the owner of its first reference, or returns "".
func conflictAmong(p *Payment, references []*Ref) string {
	orders := slices.Clone(p.Facts.Orders)
	for _, ref := range references {
		orders = append(orders, ref.Order)
	}
	owner := references[0].Order
	for _, other := range orders {
		if other != owner {
			return fmt.Sprintf("Its reference is recorded on order %s, but it also belongs to order %.128q.", owner, other)
		}
	}
	return ""
}

// recordedLinkOf reports whether a payment came through a link that is recorded on the order.
func (o *Order) recordedLinkOf(p *Payment) bool {
	return slices.ContainsFunc(p.Facts.Links, func(link string) bool { return o.hasAttempt(p.Scope, ByLink, link) })
}

// attemptIDs returns the ids that a payment has for one kind of attempt.
func (p *Payment) attemptIDs(kind AttemptKind) []string {
	switch {
	case kind == ByReference:
		return p.Facts.References
	case kind == ByLink:
		return p.Facts.Links
	case p.Facts.Subscription != "":
		return []string{p.Facts.Subscription}
	}
	return nil
}

func refsOf(tx *store.Tx, p *Payment, kind AttemptKind) []*Ref {
	var refs []*Ref
	for _, id := range p.attemptIDs(kind) {
		refs = append(refs, store.Peek[Ref](tx, RefKey(p.Scope, kind, id)))
	}
	return refs
}

func withOrder(refs []*Ref) []*Ref {
	return slices.DeleteFunc(refs, func(ref *Ref) bool { return ref.Order == "" })
}

// orderNames are the order ids that a payment mentions. By themselves they prove nothing, because a buyer can set one.
func (p *Payment) orderNames() []string {
	names := append(slices.Clone(p.Facts.Orders), p.Facts.Named)
	return slices.DeleteFunc(names, func(name string) bool { return !isID(name) })
}

// ordersNamedBy returns the existing orders that a payment mentions.
func ordersNamedBy(tx *store.Tx, p *Payment) []*Order {
	var orders []*Order
	for _, name := range p.orderNames() {
		if o := orderNamed(tx, name); o != nil {
			orders = append(orders, o)
		}
	}
	return orders
}

// orderNamed returns the order whose id is some text that a payment gives, or nil.
func orderNamed(tx *store.Tx, name string) *Order {
	if !isID(name) {
		return nil
	}
	if o := store.Peek[Order](tx, KindOrder.Key(name)); o.ID != "" {
		return o
	}
	return nil
}

// waitForOrder has a payment woken by any registration that could give it an order.
func waitForOrder(tx *store.Tx, key store.Key, p *Payment) {
	waitOn := func(ref store.Key) { addWaiter(tx, &store.Get[Ref](tx, ref).waitList, key) }
	for _, kind := range []AttemptKind{BySubscription, ByReference, ByLink} {
		for _, id := range p.attemptIDs(kind) {
			refKey := RefKey(p.Scope, kind, id)
			if ref := store.Peek[Ref](tx, refKey); ref.Order == "" && !ref.ForOrders {
				waitOn(refKey)
			}
		}
	}
	if p.mayBeSale() {
		_, unknown := onSale(tx, p)
		waitForPrices(tx, p.Scope, key, unknown)
	}
	for _, name := range p.orderNames() {
		// If the order gains the payment's link meanwhile, this commit fails and the payment matches it.
		tx.Guard(KindOrder.Key(name))
		waitOn(NameKey(name))
	}
	if p.ErasedBuyer != "" {
		waitOn(nameKey(p.ErasedBuyer))
	}
}

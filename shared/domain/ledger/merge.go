package ledger

import (
	"cmp"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// FindPayment follows aliases to the item that holds a payment, which may be absent.
// An alias never changes, so only the last item needs a guard, and the caller adds it.
func FindPayment(tx *store.Tx, key store.Key) (store.Key, *Payment) {
	p := store.Peek[Payment](tx, key)
	for p.SameAs != "" {
		key = p.SameAs
		p = store.Peek[Payment](tx, key)
	}
	return key, p
}

// mergeFacts merges new facts into their payment. Where the facts show several
// known payments to be one, it keeps one item and makes the others aliases.
func mergeFacts(tx *store.Tx, source Source, facts event.Payment) (store.Key, *Payment) {
	keys := paymentsKnownAs(tx, source.Scope, facts.IDs)
	key := slices.MaxFunc(keys, func(a, b store.Key) int {
		return store.Get[Payment](tx, a).rank() - store.Get[Payment](tx, b).rank()
	})
	p := store.Get[Payment](tx, key)
	if p.ID == "" {
		p.Source = source
		p.ID = facts.IDs[0]
	}
	p.Shared = p.Shared && source.Shared
	p.Facts = p.Facts.Merge(facts)
	p.addRefundTotals(RefundTotal{Amount: facts.RefundTotal, At: facts.RefundTotalAt})
	for _, other := range keys {
		if other != key {
			mergeAlias(tx, key, p, other)
		}
	}
	return key, p
}

// hasFacts reports whether merging some facts into the payment would change nothing.
func (p *Payment) hasFacts(facts event.Payment) bool {
	return isSame(p.Facts.Merge(facts), p.Facts.Merge(p.Facts))
}

// paymentsKnownAs returns the items that some ids lead to, each once. An id that is new leads to its own absent item.
func paymentsKnownAs(tx *store.Tx, scope Scope, ids []string) []store.Key {
	var keys []store.Key
	for _, id := range ids {
		key, _ := FindPayment(tx, PaymentKey(scope, id))
		keys = appendNew(keys, key)
	}
	return keys
}

// rank decides which of several items for the same money is kept: the one that has had the most effect.
func (p *Payment) rank() int {
	switch {
	case p.Allocated && p.Decision == Fulfill:
		return 4
	case p.Allocated:
		return 3
	case p.Decision != "":
		return 2
	case p.ID != "":
		return 1
	}
	return 0
}

// mergeAlias moves everything from the item at aliasKey into p, and leaves a pointer to p in its place.
func mergeAlias(tx *store.Tx, key store.Key, p *Payment, aliasKey store.Key) {
	alias := store.Get[Payment](tx, aliasKey)
	if alias.ID != "" {
		if alias.Allocated && alias.Order != p.Order {
			noteConflictingOrder(tx, p, alias)
		}
		detachFromOrder(tx, aliasKey, alias, "it is the same money as payment "+p.ID)
		closeReviews(tx, aliasKey, &alias.Work)
		p.inheritFacts(alias)
		p.inheritDecisions(alias)
	}
	*alias = Payment{SameAs: key}
}

// noteConflictingOrder records that the same money was accepted for two orders. The alias's order is about to lose it.
func noteConflictingOrder(tx *store.Tx, p, alias *Payment) {
	p.ConflictingOrder = alias.Order
	if alias.Decision == Fulfill && alias.Counts {
		// An operator fulfilled that order, and no event overrides an operator.
		o := getOrder(tx, alias.Order)
		o.OperatorOverride = cmp.Or(o.OperatorOverride, Fulfilled)
	}
}

func (p *Payment) inheritFacts(alias *Payment) {
	p.Facts = p.Facts.Merge(alias.Facts)
	p.Events = append(p.Events, alias.Events...)
	p.addRefundTotals(alias.RefundTotals...)
	p.Since = event.Earliest(p.Since, alias.Since)
	p.Historic = p.Historic || alias.Historic
	p.Current = p.Current || alias.Current
	p.ForCustomer = p.ForCustomer || alias.ForCustomer
	p.Erased = p.Erased || alias.Erased
	p.ErasedBuyer = cmp.Or(p.ErasedBuyer, alias.ErasedBuyer)
}

// inheritDecisions keeps what operators said about an alias, so that they are not asked again.
func (p *Payment) inheritDecisions(alias *Payment) {
	for _, link := range alias.Reviews {
		if link.Decided && p.reviewFor(link.Reason) == nil {
			p.Reviews = append(p.Reviews, link)
		}
	}
	p.History = append(p.History, alias.History...)
	slices.SortStableFunc(p.History, func(a, b HistoryEntry) int { return cmp.Compare(a.At, b.At) })
	p.History = keepLastOf(p.History, maxPaymentHistory)
	if alias.Decision == MarkRefunded {
		p.Decision = MarkRefunded
		p.DecidedAt = alias.DecidedAt
		p.ArrivedWhenRefunded = alias.ArrivedWhenRefunded
	}
}

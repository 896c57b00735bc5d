package ledger

import (
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// SubscriptionLink is one of an order's subscriptions at a provider. Resubscribing adds another.
type SubscriptionLink struct {
	// Scope is where the subscription's id is unique.
	Scope Scope `json:"scope"`
	event.Subscription
}

// linkSubscription gives a subscription to an order, unless it has one, and takes over what was heard of it so far.
func linkSubscription(tx *store.Tx, o *Order, scope Scope, id string) {
	ref := store.Peek[Ref](tx, RefKey(scope, BySubscription, id))
	if ref.Order != "" {
		return
	}
	link := SubscriptionLink{Scope: scope, Subscription: ref.Subscription.Merge(event.Subscription{ID: id})}
	o.Subscriptions = keepLast(append(o.Subscriptions, link))
	ref.Subscription = event.Subscription{}
	giveRefTo(tx, ref, o)
}

// unlinkSubscription takes a subscription from an order that it was given to by mistake. Its ref keeps what was heard of it, for the next.
func unlinkSubscription(tx *store.Tx, o *Order, scope Scope, id string) {
	ref := store.Get[Ref](tx, RefKey(scope, BySubscription, id))
	if ref.Order != o.ID {
		return
	}
	*ref = Ref{Subscription: o.subscriptionOf(id).Subscription, waitList: ref.waitList}
	o.Subscriptions = slices.DeleteFunc(o.Subscriptions, func(link SubscriptionLink) bool { return link.ID == id })
}

// updateSubscription merges what an event says about a subscription into its order. Until it has an order, its ref keeps the facts.
func updateSubscription(tx *store.Tx, scope Scope, facts event.Subscription) {
	ref := store.Get[Ref](tx, RefKey(scope, BySubscription, facts.ID))
	if facts.TrialEnd != 0 {
		// A payment under the price may have been for this trial.
		wakeAll(tx, &ref.waitList)
	}
	if ref.Order == "" {
		ref.Subscription = ref.Subscription.Merge(facts)
		return
	}
	o := ownerOf(tx, ref)
	i := slices.IndexFunc(o.Subscriptions, func(link SubscriptionLink) bool { return link.Scope == scope && link.ID == facts.ID })
	if i < 0 || o.Recurrence == nil {
		return
	}
	o.Subscriptions[i].Subscription = o.Subscriptions[i].Merge(facts)
	syncGrants(tx, o, change{why: "the provider reported on subscription " + facts.ID})
}

// subscriptionOf returns what the order knows of a subscription, which is nothing if that is not one of its own.
func (o *Order) subscriptionOf(id string) SubscriptionLink {
	if i := slices.IndexFunc(o.Subscriptions, func(link SubscriptionLink) bool { return link.ID == id }); i >= 0 {
		return o.Subscriptions[i]
	}
	return SubscriptionLink{}
}

// isOverdue reports whether the provider's latest word on a subscription is that it could not collect.
func (o *Order) isOverdue(link SubscriptionLink) bool {
	paidSince := slices.ContainsFunc(o.Payments, func(period OrderPayment) bool {
		return period.Counts && period.Subscription == link.ID && period.PaidAt >= link.OverdueAt
	})
	return !link.Cancelled && link.OverdueAt > link.ActiveAt && !paidSince
}

// runningSubscriptions returns the order's subscriptions that are not cancelled.
func (o *Order) runningSubscriptions() []SubscriptionLink {
	return slices.DeleteFunc(slices.Clone(o.Subscriptions), func(link SubscriptionLink) bool { return link.Cancelled })
}

// isCancelledAtProvider reports whether the order has had subscriptions, and all of them have ended.
func (o *Order) isCancelledAtProvider() bool {
	return len(o.Subscriptions) > 0 && len(o.runningSubscriptions()) == 0
}

func (o *Order) allOverdue() bool {
	running := o.runningSubscriptions()
	return len(running) > 0 && !slices.ContainsFunc(running, func(link SubscriptionLink) bool { return !o.isOverdue(link) })
}

// SubscriptionState describes a subscription order at a time: pending, trialing, active, overdue, cancelled or ended.
func (o *Order) SubscriptionState(now event.Time) string {
	switch {
	case o.isCancelledAtProvider():
		return "cancelled"
	case o.Status == Open:
		return "pending"
	case o.allOverdue():
		return "overdue"
	case !o.Active(now):
		return "ended"
	case o.isOnTrial(now):
		return "trialing"
	}
	return "active"
}

// hasTrial reports whether a provider has stated a trial on one of the order's subscriptions.
func (o *Order) hasTrial() bool {
	return o.Recurrence != nil && slices.ContainsFunc(o.Subscriptions, func(link SubscriptionLink) bool { return link.TrialEnd != 0 })
}

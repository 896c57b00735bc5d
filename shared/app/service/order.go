package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func peekOrder(tx *store.Tx, id string) *ledger.Order {
	return store.Peek[ledger.Order](tx, ledger.KindOrder.Key(id))
}

func (s *Service) showOrderSummary(tx *store.Tx, key store.Key) (wire.OrderSummary, bool) {
	o := store.Peek[ledger.Order](tx, key)
	if o.ID == "" {
		return wire.OrderSummary{}, false
	}
	held := o.HoldingAt(tx.Now)
	terms := held.Terms
	view := wire.OrderSummary{
		ID:           o.ID,
		Status:       o.Status,
		Expired:      o.Expired(tx.Now),
		CreditsGiven: o.Credits,
		Price:        wire.Price{Amount: terms.Amount, Currency: terms.Currency},
		Customer:     o.Customer,
		Email:        o.Email,
		Product:      cmp.Or(held.Product(), o.Product),
		Items:        showItems(held.Items),
		CreatedAt:    o.Created.Std(),
		Promised:     showPromises(terms.Grants),
		Grants:       showGrants(o, tx.Now),
		Subscription: showSubscription(o, terms, tx.Now),
		Attempts:     []wire.Attempt{},
		Metadata:     showMetadata(o.Metadata),
		StatusURL:    s.origin + o.StatusPath(),
		Page:         showPage(o.Page),
		Free:         o.Free,
		Erased:       o.Erased,
		Pseudonym:    o.ErasedCustomer != "",
	}
	for _, a := range o.Attempts {
		view.Attempts = append(view.Attempts, showAttempt(a))
	}
	return view, true
}

// showGrants lists what an order has been given, which is nothing until it is first fulfilled.
func showGrants(o *ledger.Order, now event.Time) []wire.Grant {
	views := []wire.Grant{}
	active := o.ActiveGrants(now)
	for _, g := range o.GivenGrants(now) {
		promise := showPromises([]ledger.Grant{g.Grant})[0]
		promise.Quantity = g.Units()
		isActive := slices.ContainsFunc(active, g.IsLike) && (!g.Recurring || o.Active(now))
		views = append(views, wire.Grant{Promise: promise, Active: isActive, State: g.State, Recurring: g.Recurring, Until: g.Until.Std()})
	}
	return views
}

// showSubscription returns nil for a one-time order.
func showSubscription(o *ledger.Order, terms ledger.Terms, now event.Time) *wire.Subscription {
	if o.Recurrence == nil {
		return nil
	}
	view := &wire.Subscription{Recurrence: *showRecurrence(terms.Recurrence), State: o.SubscriptionState(now), AccessUntil: o.AccessUntil.Std(), CancelsAt: o.CancelsAt().Std()}
	for _, plan := range o.Plans {
		view.Plans = append(view.Plans, wire.PlanRequest{Terms: showTerms(plan), From: plan.From.Std()})
	}
	return view
}

func (s *Service) showOrder(tx *store.Tx, id string) (wire.Order, error) {
	key := ledger.KindOrder.Key(id)
	namingPayments := store.Peek[ledger.Ref](tx, ledger.NameKey(id)).Payments
	summary, ok := s.showOrderSummary(tx, key)
	if !ok {
		return wire.Order{}, refusal.NotFound.Errorf("", "there is no order %q", id)
	}
	o := store.Peek[ledger.Order](tx, key)
	view := wire.Order{OrderSummary: summary, Version: o.Version(), RevokedByHand: o.OperatorOverride == ledger.Revoked, Payments: []wire.Payment{}, Reviews: []wire.Review{}}
	var payments []*ledger.Payment
	for _, r := range o.Payments {
		if p, ok := showPayment(tx, r.Key); ok {
			view.Payments = append(view.Payments, p)
			_, stored := ledger.FindPayment(tx, r.Key)
			payments = append(payments, stored)
		}
	}
	for _, key := range namingPayments {
		if p, ok := showPayment(tx, key); ok && p.Order == "" {
			view.Unmatched = append(view.Unmatched, p)
			_, stored := ledger.FindPayment(tx, key)
			payments = append(payments, stored)
		}
	}
	view.Licenses = showLicenses(tx, o, true)
	view.Deliveries = showDeliveries(tx, o)
	for _, review := range o.Reviews {
		// An open review follows its payment to another order.
		if r, ok := s.showReview(tx, ledger.KindReview.Key(review)); ok && (r.Resolution != nil || r.Order == o.ID) {
			view.Reviews = append(view.Reviews, r)
		}
	}
	view.Standing = standing(tx, o, view)
	view.Timeline = timeline(o, view, payments)
	return view, nil
}

// shortenOrder returns the order itself if it fits in one answer. Otherwise each of its five lists
// keeps the end that fits in an equal share. It never refuses, because a change answers with the order after it is committed.
func shortenOrder(o wire.Order) wire.Order {
	if jsonSize(o) <= maxAnswerSize {
		return o
	}
	const share = maxAnswerSize / 5
	short := o
	short.Payments = lastWithin(o.Payments, share)
	short.Unmatched = lastWithin(o.Unmatched, share)
	short.Deliveries = lastWithin(o.Deliveries, share)
	short.Reviews = lastWithin(o.Reviews, share)
	short.Timeline = lastWithin(o.Timeline, share)
	short.Truncated = orderEntries(short) < orderEntries(o)
	return short
}

func orderEntries(o wire.Order) int {
	return len(o.Payments) + len(o.Unmatched) + len(o.Deliveries) + len(o.Reviews) + len(o.Timeline)
}

// Order returns one order.
func (s *Service) Order(ctx context.Context, id string) (wire.Order, error) {
	if err := cmp.Or(s.requireAnyKey(), ledger.CheckID("id", id)); err != nil {
		return wire.Order{}, err
	}
	order, err := read(ctx, s, func(tx *store.Tx) (wire.Order, error) { return s.showOrder(tx, id) })
	return shortenOrder(order), err
}

// Orders lists orders.
func (s *Service) Orders(ctx context.Context, f wire.OrderFilter) (wire.Page[wire.OrderSummary], error) {
	if err := s.requireAnyKey(); err != nil {
		return wire.Page[wire.OrderSummary]{}, err
	}
	var from source
	switch {
	case f.Reference != "":
		from = s.ordersKnownAs(f.Reference)
	case f.Customer != "":
		from = s.index(dynamo.Owned(ledger.OrdersOf(f.Customer)))
	case f.Status == ledger.Open || f.Status == ledger.Fulfilled:
		from = s.index(dynamo.Lists(ledger.LiveOrders))
	case f.Status != "":
		from = s.index(dynamo.Lists(ledger.ClosedOrders))
	default:
		from = s.index(dynamo.Lists(ledger.LiveOrders, ledger.ClosedOrders))
	}
	return list(ctx, s, f.Window, from, func(tx *store.Tx, key store.Key) (wire.OrderSummary, bool) {
		o := store.Peek[ledger.Order](tx, key)
		otherStatus := f.Status != "" && o.Status != f.Status
		otherCustomer := f.Customer != "" && o.CustomerKey() != ledger.CustomerKey(f.Customer)
		if otherStatus || otherCustomer {
			return wire.OrderSummary{}, false
		}
		return s.showOrderSummary(tx, key)
	})
}

package ledger

import (
	"cmp"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/coverage"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// Trial is a trial of one product whose terms have trial credits.
type Trial struct {
	// Product is the product's name. It is empty for a registered order's own terms.
	Product string `json:"product"`
	// Subscription is the provider's id of the subscription that had the trial.
	Subscription string `json:"sub"`
	// From is the provider's time of its start.
	From event.Time `json:"from"`
	// Credits are what it gave. There are none if another order of the customer had them.
	Credits
}

// TrialOwner says which order had a customer's trial credits for a product.
type TrialOwner struct {
	// Order is that order's id.
	Order string `json:"order"`
}

// IndexKeys puts the record in no index. It never expires.
func (*TrialOwner) IndexKeys() store.IndexKeys { return store.IndexKeys{} }

func (o *Order) trialKey(product string) store.Key {
	return KindTrial.Key(event.Digest(string(o.CustomerKey()), product))
}

func (t Terms) hasTrialCredits() bool {
	return slices.ContainsFunc(t.Grants, func(g Grant) bool { return g.TrialAmount > 0 })
}

// countTrialProducts counts the order's products that have trial credits.
func (o *Order) countTrialProducts() int {
	count := 0
	for _, terms := range o.Catalog.Products {
		if terms.hasTrialCredits() {
			count++
		}
	}
	return count
}

// claimTrials gives a subscription order the credits of each product on trial, unless its customer has had those.
func claimTrials(tx *store.Tx, o *Order) {
	if o.Status != Fulfilled || o.wasMovedIn() || !slices.ContainsFunc(o.allTerms(), Terms.hasTrialCredits) {
		return
	}
	for _, s := range o.subscriptions() {
		for _, span := range s.trialSpans() {
			terms := o.termsOf(coverage.Units{Product: span.Product, Plan: span.Plan}, span.From)
			if terms.hasTrialCredits() {
				claimTrial(tx, o, Trial{Product: span.Product, Subscription: s.ID, From: span.From, Credits: terms.trialCredits()})
			}
		}
	}
}

func claimTrial(tx *store.Tx, o *Order, trial Trial) {
	if i := slices.IndexFunc(o.Trials, func(had Trial) bool { return had.Product == trial.Product }); i >= 0 {
		o.Trials[i].keepEarlier(trial)
		return
	}
	owner := store.Get[TrialOwner](tx, o.trialKey(trial.Product))
	owner.Order = cmp.Or(owner.Order, o.ID)
	if owner.Order != o.ID {
		trial.Credits = Credits{}
	}
	o.Trials = append(o.Trials, trial)
}

// keepEarlier makes a trial the earlier of two of its product, whichever was heard of first.
// A trial's first event may not name its subscription, so a later one supplies that.
func (t *Trial) keepEarlier(other Trial) {
	if other.From <= t.From || t.Subscription == "" {
		t.Subscription = other.Subscription
	}
	t.From = min(t.From, other.From)
}

// trialSpans returns what the subscription has had on trial: what was billed as a trial, and what it was stated to have during one.
func (s subscription) trialSpans() []coverage.Span {
	o := s.order
	spans := slices.DeleteFunc(slices.Clone(o.Timeline.Spans), func(span coverage.Span) bool {
		return span.Kind != coverage.Trial || span.Quantity <= 0 || !s.owns(span.Subscription)
	})
	// A statement from after the trial may have other items, so it counts only where the order has no others to change to.
	end := s.trialEnd()
	if s.TrialEnd == 0 || s.Latest.At >= end && o.SoldByPrice {
		return spans
	}
	held := []coverage.Units{{Product: o.ownProduct(o.termsAt(end - 1))}}
	if s.Latest.At < end {
		held = slices.DeleteFunc(s.unitsAt(end-1), func(units coverage.Units) bool { return units.Quantity == 0 })
	}
	for _, units := range held {
		spans = append(spans, coverage.Span{Product: units.Product, Plan: units.Plan, From: min(cmp.Or(s.TrialAt, o.Created), end)})
	}
	return spans
}

// restoreTrials writes down again which trial credits an order has had.
func restoreTrials(tx *store.Tx, o *Order) {
	for _, trial := range o.Trials {
		owner := store.Peek[TrialOwner](tx, o.trialKey(trial.Product))
		owner.Order = cmp.Or(owner.Order, o.ID)
	}
}

package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// ChangePlan gives a subscription order new terms from a date, or from now if
// it has none. Periods are priced and credited by the terms at their start,
// so those already paid are worked out again. A plan that has not started is replaced by another of its date.
func ChangePlan(tx *store.Tx, order string, plan Terms, by string) error {
	o, err := requireOrder(tx, order)
	if err != nil {
		return err
	}
	if o.Recurrence == nil {
		return refusal.Conflict.Errorf("", "order %s is not a subscription", o.ID)
	}
	dated := plan.From != 0
	plan.From = cmp.Or(plan.From, tx.Now)
	current := o.termsAt(plan.From)
	plan.Recurrence = cmp.Or(plan.Recurrence, current.Recurrence)
	if err := cmp.Or(plan.Validate(), plan.refuseKeys()); err != nil {
		return err
	}
	field := current.firstDifference(plan)
	switch {
	case field == "" && (!dated || current.From == plan.From):
		// It changes nothing. A plan of another date is kept even so, since an earlier one may still be recorded.
		return nil
	case current.From == plan.From && plan.From <= tx.Now:
		return refusal.Conflict.Errorf(field, "order %s already has other terms from that time, and they have started", o.ID)
	case o.Customer == "" && plan.needsCustomer():
		return refusal.Conflict.Errorf("grants", "order %s has no customer to give credits or entitlements to", o.ID)
	}

	o.insertPlan(plan)
	if err := o.checkPlans(); err != nil {
		return err
	}
	why := fmt.Sprintf("its terms are %s %s from %s", plan.Amount, plan.Currency, plan.From.Std().Format("2 Jan 2006, 15:04 UTC"))
	if o.Status != Fulfilled {
		// syncGrants writes the history only of an order that is fulfilled.
		addHistory(tx, o, string(SubscriptionChanged), why, by)
	}
	syncGrants(tx, o, change{why: why, by: by, message: SubscriptionChanged, planFrom: plan.From})
	wakePaymentsOf(tx, o)
	return nil
}

// insertPlan puts a plan in its place by date, replacing any of the same date.
func (o *Order) insertPlan(plan Terms) {
	o.Plans = slices.DeleteFunc(o.Plans, func(t Terms) bool { return t.From == plan.From })
	o.Plans = append(o.Plans, plan)
	slices.SortFunc(o.Plans, func(a, b Terms) int { return cmp.Compare(a.From, b.From) })
}

// checkPlans holds all of an order's plans together to the limits of one.
func (o *Order) checkPlans() error {
	if len(o.Plans) > MaxPlans || o.countDestinations() > MaxDestinations || o.countLicenses() > MaxGrants {
		return refusal.Conflict.Errorf("", "an order takes at most %d plan changes, with %d licenses and %d destinations among them", MaxPlans, MaxGrants, MaxDestinations)
	}
	if store.SizeOf(o.Plans)+store.SizeOf(o.Catalog) > maxPlansSize {
		return refusal.Conflict.Errorf("grants", "the plans of order %s must together fit in %d KB; use shorter names", o.ID, maxPlansSize>>10)
	}
	return nil
}

// countDestinations counts those of every plan, and those that heard of a plan that was since replaced.
func (o *Order) countDestinations() int {
	names := slices.Collect(maps.Keys(o.DeliverySeq))
	for _, terms := range o.allTerms() {
		names = append(names, terms.Destinations()...)
	}
	slices.Sort(names)
	return len(slices.Compact(names))
}

// countLicenses counts the keys that the order would have once every plan had its own.
func (o *Order) countLicenses() int {
	grown := Order{Licenses: slices.Clone(o.Licenses)}
	for _, terms := range o.allTerms() {
		for _, g := range grown.grantsLackingKeys(terms) {
			grown.Licenses = append(grown.Licenses, License{Product: g.Product, Key: "not issued yet"})
		}
	}
	return len(grown.Licenses)
}

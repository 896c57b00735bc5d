package ledger

import (
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
)

// GrantState is what has become of one of an order's grants.
type GrantState string

// The states of a grant.
const (
	// GrantActive is that of a license, an entitlement or a delivery that stands.
	GrantActive GrantState = "active"
	// GrantEnded is that of one whose subscription has run out, and of the delivery of a revoked order.
	GrantEnded GrantState = "ended"
	// GrantGiven is that of credits, which stay with the customer when a subscription runs out.
	GrantGiven GrantState = "given"
	// GrantTakenBack is that of a license, an entitlement or credits of a revoked order.
	GrantTakenBack GrantState = "taken_back"
	// GrantNotGiven is that of a grant which the buyer never got, such as the credits of a subscription that is only on trial.
	GrantNotGiven GrantState = "not_given"
)

// GivenGrant is one of an order's grants, with its key and what has become of it.
type GivenGrant struct {
	Grant
	State GrantState
	// Recurring is set on credits that each interval of a subscription gives anew.
	Recurring bool
	// Until is when a change of plan will end it, if that is before the subscription's access ends.
	Until event.Time
}

// GivenGrants lists what an order gives at a time, or what it last gave. It is empty until the order is first fulfilled.
func (o *Order) GivenGrants(now event.Time) []GivenGrant {
	if !o.Claimed {
		return nil
	}
	lasting := o.lastingTerms()
	access := slices.DeleteFunc(slices.Clone(lasting.Grants), func(g Grant) bool { return g.Type == GrantCredits })
	all := lasting.Grants
	var recurring []Grant
	if o.Recurrence != nil {
		recurring = o.recurringAt(o.lastActive(now)).Grants
		// Credits that were bought once are kept apart from those that recur.
		all = slices.Concat(mergeGrants(recurring, access, 1), lasting.grantsOf(GrantCredits))
	}

	var given []GivenGrant
	for i, g := range o.GrantsWithKeys(Terms{Grants: all}) {
		recurs := i < len(recurring) && !slices.ContainsFunc(access, g.IsLike)
		given = append(given, o.givenGrant(now, g, recurs))
	}
	return given
}

// lastActive is now, or the last moment at which a subscription gave access. A plan from after that gave nothing.
func (o *Order) lastActive(now event.Time) event.Time {
	last := now
	for _, entry := range o.History {
		if o.Status == Revoked && entry.What == string(Revoked) {
			last = entry.At
		}
	}
	if end := o.accessEnd(); end != 0 {
		return min(last, end-1)
	}
	return last
}

// givenGrant says what has become of a grant. One that recurs lasts only as long as the subscription.
func (o *Order) givenGrant(now event.Time, g Grant, recurs bool) GivenGrant {
	isCredits := g.Type == GrantCredits
	given := GivenGrant{Grant: g, State: GrantActive, Recurring: recurs && isCredits}
	switch {
	case !o.WasEverFulfilled():
		given.State = GrantNotGiven
	case o.Status == Revoked && g.Type == GrantDelivery:
		// Only its destination can take back what it gave.
		given.State = GrantEnded
	case o.Status == Revoked:
		given.State = GrantTakenBack
	case given.Recurring && (o.Credits == 0 || o.isOnlyOnTrial() && g.TrialAmount == 0):
		given.State = GrantNotGiven
	case isCredits:
		given.State = GrantGiven
	case recurs && o.Expired(now):
		given.State = GrantEnded
	}
	if recurs && o.Active(now) {
		given.Until = o.droppedAt(now, g)
	}
	return given
}

// droppedAt is when a subscription will stop giving a grant while it still runs, or zero.
func (o *Order) droppedAt(now event.Time, g Grant) event.Time {
	for _, s := range o.schedule(now, o.AccessUntil) {
		if !slices.ContainsFunc(s.Grants, g.IsLike) {
			return s.from
		}
	}
	return 0
}

// Expired reports whether the order is a fulfilled subscription whose access has run out.
func (o *Order) Expired(now event.Time) bool { return o.Status == Fulfilled && !o.Active(now) }

// WasEverFulfilled is false for an order whose payment went back before it arrived, although that one is revoked.
func (o *Order) WasEverFulfilled() bool { return o.FulfillmentSent }

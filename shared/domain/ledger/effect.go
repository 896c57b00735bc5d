package ledger

import (
	"cmp"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// Effect is what one entry of an order's history did for the buyer.
type Effect struct {
	// Credits is what it gave. It is negative if it took some back, and then includes those that had lapsed.
	Credits int64 `json:"credits"`
	// Access is the licenses and entitlements that the order had then, without keys. Only a change of status, plan or items has it.
	Access []Grant `json:"access,omitempty"`
}

// recordChange adds a change to an order's history. The entry keeps its effect if the order's terms can change, and so could not say it later.
func recordChange(tx *store.Tx, o *Order, what string, before given, c change) {
	entry := HistoryEntry{What: what, Why: c.why, By: c.by}
	if o.Recurrence != nil || o.SoldByPrice {
		entry.Effect = Effect{Credits: c.credits, Access: accessIn(o.termsAffected(tx.Now, what, before, c))}
	}
	appendHistory(tx, o, entry)
}

// termsAffected are the terms whose access a change gives, takes back or brings in.
func (o *Order) termsAffected(now event.Time, what string, before given, c change) Terms {
	changesStatus := what == string(Fulfilled) || what == string(Revoked)
	switch {
	case changesStatus && max(before.accessUntil, o.AccessUntil) <= now:
		// No subscription runs, either before or after.
		return o.lastingTerms()
	case changesStatus || what == string(SubscriptionChanged) || what == string(OrderUpdated):
		return o.HoldingAt(cmp.Or(c.planFrom, now)).Terms
	}
	return Terms{}
}

// EffectOf returns what an entry of the order's history did. Where the entry keeps nothing, a one-time order's terms say it.
func (o *Order) EffectOf(entry HistoryEntry) Effect {
	isKept := entry.Effect.Credits != 0 || len(entry.Effect.Access) > 0
	switch {
	case isKept || o.Recurrence != nil:
		return entry.Effect
	case entry.What == string(Revoked):
		return Effect{Credits: -o.credits(), Access: accessIn(o.Terms)}
	case entry.What != string(Fulfilled):
		return Effect{}
	case o.wasMovedIn() && entry.At == o.Created:
		return Effect{Access: accessIn(o.Terms)}
	}
	return Effect{Credits: o.credits(), Access: accessIn(o.Terms)}
}

// accessIn lists the licenses and entitlements of some terms, by their names and quantities alone.
func accessIn(terms Terms) []Grant {
	var access []Grant
	for _, g := range terms.Grants {
		if g.Type == GrantLicense || g.Type == GrantEntitlement {
			access = append(access, Grant{Type: g.Type, Product: g.Product, Name: g.Name, Quantity: g.Quantity})
		}
	}
	return access
}

// GivesCredits reports whether any of the order's terms have credits.
func (o *Order) GivesCredits() bool {
	return slices.ContainsFunc(o.allTerms(), func(t Terms) bool { return len(t.grantsOf(GrantCredits)) > 0 })
}

// GivesLapsingCredits reports whether any of the credits that it gave have a time to lapse.
func (o *Order) GivesLapsingCredits() bool { return len(o.Lots.All) > 0 }

// HistoryIsFull reports whether the order's earliest entries may have been dropped.
func (o *Order) HistoryIsFull() bool { return len(o.History) == maxListed }

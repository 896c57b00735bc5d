package ledger

import (
	"maps"

	"github.com/paidonce/paidonce/shared/domain/credit"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// CustomerSum is what a customer's orders and history add up to. They are found
// through an index, so the caller must make sure that it has caught up with the customer.
type CustomerSum struct {
	key     store.Key
	now     event.Time
	credits *credit.Audit
	// sum has the entitlements.
	sum Customer
}

// SumCustomer starts the sum of the customer with a key.
func SumCustomer(key store.Key, now event.Time) *CustomerSum {
	return &CustomerSum{key: key, now: now, credits: credit.NewAudit()}
}

// Owners lists the parts of the owner index that hold what has to be added.
func (s *CustomerSum) Owners() []string {
	return []string{string(s.key), adjustmentsOf(s.key), entriesOf(s.key)}
}

// Add counts an order or an entry in. Each must be added once.
func (s *CustomerSum) Add(item store.Item) error {
	if item.Key.Kind() != KindOrder {
		entry, err := store.Decode[Entry](item)
		s.credits.AddEntry(entry.Entry, entry.Requested)
		return err
	}
	o, err := store.Decode[Order](item)
	if err != nil || o.Customer == "" || o.CustomerKey() != s.key {
		return err
	}
	s.credits.AddOrder(o.ID, o.creditsGivenHere(), o.Lots)
	s.credits.AddEntry(credit.Entry{Amount: o.EarlyCredits}, false)
	s.sum.HasEarlyCredits = s.sum.HasEarlyCredits || o.EarlyCredits != 0
	given := entitlements{owned: o.Owned, spans: o.entitlementsOwed(s.now).spans}
	o.Owned = nil // The sum has nothing of this order yet.
	s.sum.replace(o, s.now, given)
	return nil
}

// creditsGivenHere leaves out the part of an order's credits that it was moved in with. A refund takes those back all the same.
func (o *Order) creditsGivenHere() int64 {
	if o.MovedIn.Payment == "" || o.Recurrence != nil {
		return o.Credits
	}
	return o.Credits - o.credits()
}

// Mend gives the customer the sum's credits and entitlements. If their history does not add up to those credits, it gets an entry for the difference.
func (s *CustomerSum) Mend(tx *store.Tx) {
	c := store.Get[Customer](tx, s.key)
	entries := s.credits.Mend(&c.Wallet, s.now)
	storeEntries(tx, entries, Entry{Customer: s.key, By: StackOperator, Note: "It makes up for entries that a restore lost or repeated."}, "")
	c.HasEarlyCredits = c.HasEarlyCredits || s.sum.HasEarlyCredits
	if !maps.Equal(c.Owned, s.sum.Owned) || !s.hasSameAccessAs(c) {
		c.Owned = s.sum.Owned
		c.setSpans(s.sum.spans())
	}
}

// hasSameAccessAs compares entitlements now and at each later change, since a customer may still store some that are past.
func (s *CustomerSum) hasSameAccessAs(c *Customer) bool {
	times := map[event.Time]bool{s.now: true}
	for _, given := range append(c.spans(), s.sum.spans()...) {
		times[max(given.from, s.now)] = true
		times[max(given.until, s.now)] = true
	}
	for t := range times {
		if !maps.Equal(c.Quantities(t), s.sum.Quantities(t)) {
			return false
		}
	}
	return true
}

package ledger

import (
	"cmp"

	"github.com/paidonce/paidonce/shared/domain/credit"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// Customer is the sum of what a buyer's orders gave. Its key is a digest and it holds no personal detail.
type Customer struct {
	// Created is when something was first granted to them.
	Created event.Time `json:"created"`
	// Wallet has their credits.
	credit.Wallet
	// LastAdjustment is the latest correction of their credits.
	LastAdjustment Adjustment `json:"last_adjustment"`
	// HasEarlyCredits is set if any of their orders may have EarlyCredits.
	HasEarlyCredits bool `json:"early"`
	// Owned is the quantity of each entitlement that has no end, summed over their orders.
	Owned map[string]int64 `json:"owned,omitempty"`
	// Periods are the entitlements that subscriptions give. Past ones are dropped.
	Periods []AccessPeriod `json:"periods,omitempty"`
	// Names spells out the entitlements of all Periods, each once.
	Names []string `json:"names,omitempty"`
}

// Adjustment says who corrected a balance, for an operator who had not seen that.
type Adjustment struct {
	// At is the time of its entry.
	At event.Time `json:"at"`
	// By is the name of the operator's key.
	By string `json:"by"`
	// Amount is the credits that it added. It is negative if it removed some.
	Amount int64 `json:"amount"`
}

// IndexKeys puts the customer in no index.
func (*Customer) IndexKeys() store.IndexKeys { return store.IndexKeys{} }

// getCustomer returns a customer who is about to be given something, and so exists from now on.
func getCustomer(tx *store.Tx, key store.Key) *Customer {
	c := store.Get[Customer](tx, key)
	c.Created = cmp.Or(c.Created, tx.Now)
	return c
}

// maxBalance keeps a balance exact for programs that read JSON numbers as floats.
const maxBalance = 1<<53 - 1

func (c *Customer) isPastMaxBalance(now event.Time) bool {
	credits := c.Spendable(now)
	return credits > maxBalance || credits < -maxBalance
}

// Need is what a customer must have to use something. Either part may be left out.
type Need struct {
	Entitlement string
	Credits     int64
}

// Lack is which part of a need a customer does not meet.
type Lack string

// The lacks. They are stable names that merchants' programs compare.
const (
	MissingEntitlement  Lack = "missing_entitlement"
	InsufficientCredits Lack = "insufficient_credits"
)

// Lacks returns what the customer lacks of a need at a time, or "". If they lack both, it is the entitlement, which no top-up would mend.
func (c *Customer) Lacks(need Need, now event.Time) Lack {
	switch {
	case need.Entitlement != "" && c.Quantities(now)[need.Entitlement] == 0:
		return MissingEntitlement
	case need.Credits > 0 && c.Spendable(now) < need.Credits:
		return InsufficientCredits
	}
	return ""
}

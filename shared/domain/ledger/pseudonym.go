package ledger

import (
	"strings"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// pseudonymPrefix starts what an order shows in place of an erased customer id. The rest is the digest in the customer's key.
const pseudonymPrefix = "erased-"

// hideCustomer has an order reach its customer by their key alone.
// The pseudonym is only for show: as an id, it would be some other customer's.
func (o *Order) hideCustomer(customer store.Key) {
	o.ErasedCustomer = customer
	o.Customer = pseudonymPrefix + customer.Name()
}

// hideBuyer replaces the name and address on an erased payment with a digest, by which it can still reach its buyer or its order.
func hideBuyer(tx *store.Tx, p *Payment) {
	f := &p.Facts
	switch {
	case isID(f.Customer):
		p.ErasedBuyer = event.Digest(f.Customer)
		p.ForCustomer = true
	case isID(f.Named) && !p.ForCustomer:
		p.ErasedBuyer = event.Digest(f.Named)
	case p.ErasedBuyer == "" && isID(f.Email):
		p.ErasedBuyer = event.Digest(strings.ToLower(f.Email))
	}
	f.Customer = ""
	f.Email = ""
	f.ProviderCustomer = ""
	// An order's id is a key and no personal detail, so it stays, or returns when that order is registered.
	if orderNamed(tx, f.Named) == nil {
		f.Named = store.Peek[Ref](tx, nameKey(p.ErasedBuyer)).Order
	}
}

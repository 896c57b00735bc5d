package ledger

import (
	"strings"

	"github.com/paidonce/paidonce/shared/domain/store"
)

// BuyerSource is where a sale's customer id came from. A higher one outranks a lower.
type BuyerSource int

// The sources of a customer id.
const (
	FromNothing BuyerSource = iota
	FromAddress
	FromName
	FromCustomerField
)

// buyer is the customer of a sale.
type buyer struct {
	id string
	// key is where the customer is stored. It is empty if there is no customer.
	key    store.Key
	source BuyerSource
	email  string
	// erased is set if only the key is known.
	erased bool
}

// buyer returns whom a payment's sale goes to: its paidonce_customer, else the name on its link, else its checkout's address.
func (p *Payment) buyer() buyer {
	b := buyer{email: p.Facts.Email}
	switch {
	case p.ErasedBuyer != "":
		return buyer{key: KindCustomer.Key(p.ErasedBuyer), source: FromCustomerField, erased: true}
	case isID(p.Facts.Customer):
		b.id = p.Facts.Customer
		b.source = FromCustomerField
	case isID(p.Facts.Named):
		b.id = p.Facts.Named
		b.source = FromName
	case isID(p.Facts.Email):
		b.id = strings.ToLower(p.Facts.Email)
		b.source = FromAddress
	default:
		return b
	}
	b.key = CustomerKey(b.id)
	return b
}

// namesCustomer reports whether the payment has a paidonce_customer, or had one that was erased.
func (p *Payment) namesCustomer() bool { return p.Facts.Customer != "" || p.ForCustomer }

// sellTo gives a sale its customer.
func (o *Order) sellTo(tx *store.Tx, to buyer) {
	o.BuyerSource = to.source
	if to.erased {
		o.hideCustomer(to.key)
		o.Erased = true
		return
	}
	o.setCustomer(tx, to.id)
	o.setEmail(tx, to.email)
}

// setEmail keeps the first address that an order's buyer gave, and keeps the order findable by it.
func (o *Order) setEmail(tx *store.Tx, address string) {
	if o.Email == "" {
		o.Email = address
	}
	wakeMail(tx, o)
	// The order itself is filed under its customer.
	if address != "" && o.Email == address && strings.ToLower(address) != o.Customer {
		addMention(tx, Mentioning(address), KindOrder.Key(o.ID))
	}
}

// checkBuyer takes in what a later event says of a sale's buyer. Until anything is granted, a better name replaces a worse one.
// After that a person is asked, once, because the grants cannot move by themselves.
func checkBuyer(tx *store.Tx, key store.Key, p *Payment, o *Order) {
	b := p.buyer()
	if o.Product == "" || o.Erased || p.Erased || p.Decision == Fulfill || b.key == "" {
		return
	}
	// A buyer may change their address between renewals, but a server does not change its id for them.
	mustAgree := o.Payments[0].Key == key || b.source == FromCustomerField
	switch {
	case b.key == o.CustomerKey():
		o.BuyerSource = max(o.BuyerSource, b.source)
	case o.Customer == "" || !o.Claimed && b.source > o.BuyerSource:
		o.sellTo(tx, b)
		for _, ref := range refsOf(tx, p, ByReference) {
			giveRefTo(tx, ref, o)
		}
	case !o.BuyerDoubted && (b.source > o.BuyerSource || b.source == o.BuyerSource && mustAgree):
		o.BuyerDoubted = true
		p.OtherBuyer = true
	}
	if o.Email == "" {
		o.setEmail(tx, b.email)
	}
}

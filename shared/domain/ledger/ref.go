package ledger

import (
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// Ref says who owns a reference, a link or a subscription, and until someone
// does, which payments are waiting for it. A waiting payment and a registration
// both write this item, so one of them loses its version check and sees the other.
type Ref struct {
	// Order is the id of the order that owns it.
	Order string `json:"order"`
	// Customer is that order's customer, so that both can be read in one batch.
	Customer store.Key `json:"customer"`
	// PageOf is the order whose page a checkout shows, if the checkout paid it and no order owns the checkout.
	PageOf string `json:"page_of"`
	// Progress is how the payment of a checkout that leads to no order stands, for its buyer's page.
	Progress Progress `json:"progress"`
	// Product is the product that a link sells.
	Product string `json:"product"`
	// Retired is when the link was taken off that product, if it was. A payment that was heard of before then still buys it.
	Retired event.Time `json:"retired"`
	// RetiredTerms are the product's terms at that time.
	RetiredTerms *Terms `json:"retired_terms"`
	// ForOrders is set for good once a link is recorded on an order. It can then never make a sale.
	ForOrders bool `json:"for_orders"`
	// Subscription holds what was heard of a subscription that has no order yet.
	Subscription event.Subscription `json:"subscription"`
	waitList
}

// IndexKeys puts the ref in no index.
func (*Ref) IndexKeys() store.IndexKeys { return store.IndexKeys{} }

// waitList is the payments that wait for something to be registered. An order can wait too, for a price.
type waitList struct {
	// Payments are the latest of them.
	Payments []store.Key `json:"payments,omitempty"`
	// Older is the WaiterPage that has those before, if there are any.
	Older store.Key `json:"older"`
}

// waitersPerPage keeps an item small, and the waking of its payments within one transaction.
const waitersPerPage = 20

// WaiterPage is part of a waitList in an item of its own. Once it is due, the rules run again on its payments.
type WaiterPage struct {
	waitList
	// Created is when the page was split off.
	Created event.Time `json:"created"`
	// Woken is when its payments were made due. The page is of no use after that.
	Woken event.Time `json:"released"`
	Work
}

// IndexKeys has the table delete a page a day after it was woken.
func (w *WaiterPage) IndexKeys() store.IndexKeys {
	keys := store.IndexKeys{Due: w.Due, Since: w.Created}
	if w.Woken != 0 {
		keys.Expires = w.Woken.Add(day)
	}
	return keys
}

// giveRefTo makes an order the owner of a reference or a subscription, and wakes the payments that waited for it.
func giveRefTo(tx *store.Tx, ref *Ref, o *Order) {
	ref.Order = o.ID
	if o.Customer != "" {
		ref.Customer = o.CustomerKey()
	}
	wakeAll(tx, &ref.waitList)
}

// ownerOf returns the order that owns a ref.
func ownerOf(tx *store.Tx, ref *Ref) *Order {
	if ref.Customer != "" {
		tx.Prefetch(ref.Customer)
	}
	return getOrder(tx, ref.Order)
}

func addWaiter(tx *store.Tx, list *waitList, payment store.Key) {
	if slices.Contains(list.Payments, payment) {
		return
	}
	if len(list.Payments) == waitersPerPage {
		moveToPage(tx, list)
	}
	list.Payments = append(list.Payments, payment)
}

// moveToPage moves a whole list into a new page, which the list then points to.
func moveToPage(tx *store.Tx, list *waitList) *WaiterPage {
	key := KindWaiters.Key(tx.Token(20))
	page := store.Create[WaiterPage](tx, key)
	page.waitList = *list
	page.Created = tx.Now
	*list = waitList{Older: key}
	return page
}

// wakeAll empties a list and has the rules run again on every payment in it.
// Payments that still match nothing join the empty list, so waking ends.
func wakeAll(tx *store.Tx, list *waitList) {
	if len(list.Payments) == 0 && list.Older == "" {
		return
	}
	moveToPage(tx, list).markDue()
	*list = waitList{}
}

// wakePage makes a page's payments due, and the page before it.
func wakePage(tx *store.Tx, key store.Key, page *WaiterPage) {
	for _, waiter := range page.Payments {
		if waiter.Kind() == KindOrder {
			store.Get[Order](tx, waiter).Timer.Due = tx.Now
		} else {
			markPaymentDue(tx, waiter)
		}
	}
	if page.Older != "" {
		store.Get[WaiterPage](tx, page.Older).markDue()
	}
	page.Due = 0
	page.Woken = tx.Now
	closeReviews(tx, key, &page.Work)
}

// markPaymentDue has the rules run again on a payment, under whichever key it now has.
func markPaymentDue(tx *store.Tx, payment store.Key) {
	key, _ := FindPayment(tx, payment)
	if p := store.Get[Payment](tx, key); p.ID != "" {
		p.markDue()
	}
}

// wakePaymentsOf has the rules run again on all of an order's payments. Each is then listed anew.
func wakePaymentsOf(tx *store.Tx, o *Order) {
	wakeAll(tx, &o.Unlisted)
	var list waitList
	for _, listed := range o.Payments {
		addWaiter(tx, &list, listed.Key)
	}
	wakeAll(tx, &list)
}

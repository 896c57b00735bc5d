package ledger

import (
	"cmp"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file keeps what the thank-you page needs, which a buyer reaches by their checkout's id, within two reads of it.

// thanksWindow is how long after an order's first payment its checkout's id leads to its page. That id is no lasting secret: it is in dashboards and logs.
const thanksWindow = day

// showOnPage notes what a payment means for a buyer who waits. The order is nil if the payment matches none now.
// The flag says whether that order had been fulfilled before the payment was settled this time.
func showOnPage(tx *store.Tx, key store.Key, p *Payment, o *Order, wasClaimed bool) {
	if o == nil && p.Order != "" && !p.Allocated {
		// It was pending, and has failed.
		o = store.Peek[Order](tx, KindOrder.Key(p.Order))
	}
	switch {
	case o != nil && o.Page != nil:
		noteOnOrder(tx, key, p, o, wasClaimed)
		noteOnCheckouts(tx, p, o)
	case o == nil && p.mayBeSale() && !p.Shared:
		noteOnCheckouts(tx, p, &Order{})
	}
}

func noteOnOrder(tx *store.Tx, key store.Key, p *Payment, o *Order, wasClaimed bool) {
	listPayment(tx, o, key).Progress = p.progress()
	if !p.Allocated {
		return
	}
	o.FirstPaid = event.Earliest(o.FirstPaid, p.Date())
	if !wasClaimed {
		o.BoughtBy = cmp.Or(o.BoughtBy, p.Facts.Subscription, p.ID)
	}
}

// noteOnCheckouts deals with those of a payment's checkouts that no order owns.
// Anybody can pay an order through its link, so only the checkout that bought it leads to its keys. Any other shows just how its own payment stands.
func noteOnCheckouts(tx *store.Tx, p *Payment, o *Order) {
	for _, ref := range refsOf(tx, p, ByReference) {
		ref.Progress = ""
		switch {
		case ref.Order != "":
		case o.wasBoughtBy(p):
			ref.PageOf = o.ID
		default:
			ref.Progress = p.progress()
		}
	}
}

func (o *Order) wasBoughtBy(p *Payment) bool {
	return o.BoughtBy != "" && (o.BoughtBy == p.Facts.Subscription || slices.Contains(p.Facts.IDs, o.BoughtBy))
}

// FindByCheckout returns the order whose page a checkout's id leads to now, if any, and the progress to show.
// Until money has been seen there is no order, so that an unpaid checkout looks like an unknown one.
func FindByCheckout(tx *store.Tx, scope Scope, reference string) (*Order, Progress) {
	ref := store.Peek[Ref](tx, RefKey(scope, ByReference, reference))
	id := cmp.Or(ref.Order, ref.PageOf)
	if id == "" {
		return nil, cmp.Or(ref.Progress, ProgressWaiting)
	}
	o := store.Peek[Order](tx, KindOrder.Key(id))
	progress := o.pageProgress(tx.Now)
	isUnpaid := progress == ProgressWaiting || progress == ProgressCancelled
	isOver := o.Replacements > 0 || o.FirstPaid != 0 && tx.Now >= o.FirstPaid.Add(thanksWindow)
	if o.Page == nil || isUnpaid || isOver {
		return nil, ProgressWaiting
	}
	return o, progress
}

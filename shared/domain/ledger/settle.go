package ledger

import (
	"cmp"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// settle works out everything that follows from a payment's facts and writes
// the difference. Every event, wake-up and decision about a payment ends here,
// and running it again on the same facts changes nothing.
func settle(tx *store.Tx, key store.Key, p *Payment) {
	p.finish()
	if p.Since == 0 && (p.Facts.Status.Confirmed() || p.Facts.Contested()) {
		p.Since = tx.Now
	}
	if p.Erased {
		// A later event may have brought the details again.
		dropBuyerDetails(tx, key, p)
	}
	m := matchForSettling(tx, p)
	if tx.Loading() {
		prefetchUnfinishedEvents(tx, p)
		return
	}
	attachToOrder(tx, key, p, m.order)

	wasClaimed := m.order != nil && m.order.Claimed
	v := judge(tx, key, p, m)
	p.State = v.state
	syncPaymentReviews(tx, key, p, v.causes)
	if p.State == InReview && !p.hasOpenReview() {
		p.State = Dismissed
	}
	showOnPage(tx, key, p, m.order, wasClaimed)
	syncEventStatuses(tx, p)
	dropBuyerDetails(tx, key, p)
}

// matchForSettling finds the order of money that has arrived or is on its way.
func matchForSettling(tx *store.Tx, p *Payment) match {
	if !p.Facts.Status.Confirmed() && p.Facts.Status != event.Pending {
		return match{}
	}
	m := findOrder(tx, p)
	if m.order != nil && p.isHistoric() && !p.Allocated && p.Decision == "" && (m.order.Product != "" || p.isOneOffCharge()) {
		// A later payment of its subscription made that sale. This one was fulfilled elsewhere.
		return match{}
	}
	if m.order != nil && m.order.Recurrence != nil && p.isChargeWithoutInvoice() {
		return match{lacking: "It is a charge for subscription order " + m.order.ID + ", and no event has joined it to an invoice."}
	}
	return m
}

// isChargeWithoutInvoice reports whether a payment may be one side of an invoice that is not known yet.
// It cannot be a period by itself, or the invoice would count as a second one.
func (p *Payment) isChargeWithoutInvoice() bool {
	return p.Facts.Fragment && len(p.Facts.IDs) == 1 && !p.Allocated && p.Decision != Fulfill
}

// verdict is the state that a payment is in, and the reviews that it needs.
type verdict struct {
	state  PaymentState
	causes []cause
}

func inReview(causes ...cause) verdict { return verdict{state: InReview, causes: causes} }

// judge decides a payment's state, and has it count toward its order or wait for one.
func judge(tx *store.Tx, key store.Key, p *Payment, m match) verdict {
	var v verdict
	switch {
	case p.Since == 0:
		v = verdict{state: Unconfirmed}
	case m.order == nil || !p.Facts.Status.Confirmed():
		v = judgeUnmatched(tx, key, p, m)
	default:
		v = judgeMatched(tx, key, p, m)
	}
	if p.grewAfterRefund() {
		return inReview(cause{reason: LatePayment, occasion: moneyArrived(p.Facts), evidence: "More money arrived after an operator had marked it refunded."})
	}
	return v
}

// grewAfterRefund reports whether more of an incomplete payment arrived after an operator had marked it refunded, and is still here.
func (p *Payment) grewAfterRefund() bool {
	return p.Decision == MarkRefunded && p.ArrivedWhenRefunded != "" && p.ArrivedWhenRefunded != moneyArrived(p.Facts) && !p.Facts.Reversed("")
}

// judgeUnmatched deals with money that has no order, and with a refund or dispute that has no payment.
func judgeUnmatched(tx *store.Tx, key store.Key, p *Payment, m match) verdict {
	confirmed := p.Facts.Status.Confirmed()
	if confirmed {
		waitForOrder(tx, key, p)
	}
	deadline := p.Since.Add(tx.Wait)
	switch {
	case p.Decision == MarkRefunded || confirmed && p.reversed(""):
		return verdict{state: Refunded}
	case m.fetching != 0:
		p.Due = m.fetching
		return verdict{state: Waiting}
	case m.order == nil && (p.Shared && m.lacking == "" || p.isHistoric()):
		return verdict{state: Unmatched}
	case tx.Now < deadline:
		p.Due = deadline
		return verdict{state: Waiting}
	case confirmed:
		return inReview(noOrderCause(tx, p, m))
	default:
		return inReview(noPaymentCause(p.Facts))
	}
}

// judgeMatched deals with confirmed money that has an order.
//
// Acceptance is never taken back by an objection that a later event brings:
// the grant stays and the objection goes to a person.
func judgeMatched(tx *store.Tx, key store.Key, p *Payment, m match) verdict {
	o := m.order
	checkBuyer(tx, key, p, o)
	b := pricePayment(tx, key, p, o)
	if tx.Loading() {
		return verdict{}
	}
	reversed := p.reversed(cmp.Or(b.terms.Amount, p.Facts.Price()))
	objections := objectionsTo(tx, p, m, b)
	if deadline := awaitLines(tx, p, o, b); deadline != 0 && !p.Allocated && !reversed {
		p.Due = deadline
		return verdict{state: Waiting}
	}

	if len(objections) == 0 && p.Decision != MarkRefunded {
		p.Allocated = true
	}
	waitForPrices(tx, p.Scope, key, b.awaited())
	if p.Allocated {
		syncAllocation(tx, key, p, o, b, !reversed)
	} else if p.isOneOffCharge() {
		// It may yet turn out to be for an order of its own.
		waitForOrder(tx, key, p)
	}

	switch {
	case reversed:
		return verdict{state: Refunded, causes: doubtsAfterReversal(tx, key, p, o)}
	case !p.Allocated:
		return inReview(objections...)
	default:
		return verdict{state: Accepted, causes: slices.Concat(objections, remarksOn(p, o, b), reversalCauses(p.Facts))}
	}
}

// awaitLines returns until when a payment should wait for lines that would say what it bought, or zero if none are coming.
func awaitLines(tx *store.Tx, p *Payment, o *Order, b purchase) event.Time {
	var deadline event.Time
	switch {
	case p.Facts.MoreLines && (o.Product != "" || o.Recurrence != nil):
		deadline = awaitFetch(tx, p, event.WantInvoiceLines)
	case b.compared != 0 && o.Product != "" && !p.Facts.Itemized():
		deadline = awaitFetch(tx, p, event.WantCheckoutLines)
	}
	if invoiceDue := p.Since.Add(tx.Wait); b.lacksLines(p) && tx.Now < invoiceDue {
		deadline = max(deadline, invoiceDue)
	}
	return deadline
}

// pricePayment works out what a payment buys. One that is under the price may be for a trial, which only its subscription can say.
func pricePayment(tx *store.Tx, key store.Key, p *Payment, o *Order) purchase {
	p.takeOverSpans(key, o)
	b := purchaseOf(tx, p, o)
	if b.compared >= 0 || p.Facts.Subscription == "" || o.Recurrence == nil {
		return b
	}
	ref := store.Get[Ref](tx, RefKey(p.Scope, BySubscription, p.Facts.Subscription))
	p.TrialEnd = max(ref.Subscription.TrialEnd, o.subscriptionOf(p.Facts.Subscription).TrialEnd)
	b = purchaseOf(tx, p, o)
	if b.compared < 0 {
		addWaiter(tx, &ref.waitList, key)
	}
	return b
}

// syncPaymentReviews opens and closes a payment's reviews. Each one's evidence starts by describing the payment.
func syncPaymentReviews(tx *store.Tx, key store.Key, p *Payment, causes []cause) {
	for i := range causes {
		c := &causes[i]
		c.evidence = p.describe() + " " + c.evidence
		c.endpoint = p.Endpoint
		c.order = cmp.Or(c.order, p.Order)
	}
	syncReviews(tx, key, &p.Work, causes...)
}

package ledger

import (
	"fmt"
	"slices"
	"strings"

	"github.com/paidonce/paidonce/shared/domain/coverage"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file has every cause for a review of a payment.

// objectionsTo returns what keeps a confirmed payment from being accepted for its order: one cause, or none.
func objectionsTo(tx *store.Tx, p *Payment, m match, b purchase) []cause {
	// An operator's decision to fulfill outweighs every objection but one that they could not have known of.
	overruled := p.Decision == Fulfill && p.ConflictingOrder == ""
	if c, found := firstObjection(p, m); found && !overruled {
		if p.Allocated && c.reason != OrderConflict {
			c.next = "Its grants were given before this was known. Dismiss to leave them, or mark it refunded to take them back."
		}
		return []cause{c}
	}
	if b.isRefused(p) {
		return []cause{b.objection}
	}
	aboutToGrant := !p.Allocated && p.Decision == "" && !p.reversed(b.terms.Amount)
	if aboutToGrant && !customerHasRoomFor(tx, m.order, b.sold) {
		return []cause{{reason: CustomerFull, evidence: "The customer of order " + m.order.ID + " holds as many entitlements as one customer can."}}
	}
	return nil
}

func firstObjection(p *Payment, m match) (cause, bool) {
	facts := p.Facts
	o := m.order
	var c cause
	switch {
	case m.conflict != "":
		c = cause{reason: OrderConflict, evidence: m.conflict}
	case p.ConflictingOrder != "":
		c = cause{reason: OrderConflict, evidence: "Another of its ids was recorded on order " + p.ConflictingOrder + ", which it no longer pays."}
	case o.Status == Cancelled:
		c = cause{reason: OrderCancelled, evidence: "Its order was cancelled."}
	case o.OperatorOverride == Revoked && !p.Allocated:
		c = cause{reason: OrderCancelled, evidence: "An operator revoked its order."}
	case facts.Status == event.Partial:
		c = cause{reason: PartialPayment, evidence: "Only part of the money arrived.", occasion: string(facts.Received.Canonical())}
	case facts.Status == event.Late:
		c = cause{reason: LatePayment, evidence: "The money arrived after the checkout had expired."}
	case facts.Status == event.Stranded:
		c = cause{reason: LatePayment, evidence: "Money was seen, and then the attempt failed or expired."}
	case facts.Repeat:
		c = cause{reason: LatePayment, evidence: "It is a further deposit to an address that was already used, so its amount is unchecked."}
	case facts.Manual:
		c = cause{reason: ManualPayment, evidence: "Somebody marked it as paid by hand at the provider, or cleared it with a credit note."}
	}
	return c, c.reason != ""
}

// linesRemedy is for a sale through a payment link whose sum is not one unit's.
func linesRemedy(p *Payment) string {
	switch {
	case p.Facts.Itemized():
		return " The catalog has none of the price ids on its lines. Add them to the products' links."
	case len(p.Facts.Wants) == 0:
		return " A payment link does not say what was bought."
	}
	return " A payment link does not say what was bought. If its buyers can choose a quantity or other items, " +
		"connect the endpoint with paidonce connect, and add the price ids to the products' links."
}

// recordThePlan starts the next action for a subscription's payment of another amount than its price.
const recordThePlan = "If the buyer changed plan, record the new plan on the order or add its price id to a product, and this closes itself."

// mismatchCause is about a payment under the price of an order's own terms, or in another currency.
func mismatchCause(p *Payment, o *Order, terms Terms) cause {
	c := cause{reason: AmountMismatch, evidence: fmt.Sprintf("The order's price is %s %s.", terms.Amount, terms.Currency)}
	if p.Facts.CapturedInPart() {
		c.evidence = "Only that much of it was captured. " + c.evidence
	} else if p.isUnitemizedSale(o) {
		c.evidence += linesRemedy(p)
	}
	if o.Recurrence != nil {
		c.next = recordThePlan + "Fulfill only to give the order's present plan in full for this amount. Otherwise refund the payment and mark it refunded."
	}
	return c
}

// isUnitemizedSale reports whether a payment made a sale through a payment link, at a provider that could have said more.
func (p *Payment) isUnitemizedSale(o *Order) bool {
	return o.Product != "" && !o.SoldByPrice && p.Facts.Rounded
}

func underLeastCause(line soldLine) cause {
	c := cause{
		reason:   AmountMismatch,
		evidence: fmt.Sprintf("The price %s is under the %s %s that product %s asks for one unit.", line.Price, line.offer.Least, line.offer.Currency, line.offer.Product),
		next:     "Mend the product's amount, and this closes itself. Or fulfill, which grants all that was bought, or refund the payment and mark it refunded.",
	}
	if line.BuyerPriced {
		c.evidence = fmt.Sprintf("The buyer chose the amount of price %s, and it is not at least an amount that product %s states.", line.Price, line.offer.Product)
	}
	return c
}

// maxNamedPrices keeps a review's evidence short.
const maxNamedPrices = 5

// unknownPriceCause is about lines that the catalog lacks. The outcome is a sentence on what was granted all the same.
func unknownPriceCause(lines []soldLine, outcome string) cause {
	var reasons []string
	for _, line := range lines {
		reasons = appendNew(reasons, line.unknown)
	}
	named := slices.Concat(keepFirstOf(reasons, maxNamedPrices), []string{outcome})
	return cause{reason: UnknownPrice, evidence: strings.Join(named, " "), occasion: event.Digest(reasons...)}
}

// remarksOn lists what a person should know of an accepted payment, apart from its refunds.
func remarksOn(p *Payment, o *Order, b purchase) []cause {
	causes := surplusCauses(p, o, b)
	if len(b.unknown) > 0 && b.objection.reason != UnknownPrice && !p.Extra {
		c := unknownPriceCause(b.unknown, "Any other lines were granted.")
		if o.Recurrence != nil {
			c.evidence += " Access stays for the time that was paid for earlier, and credits for that price wait."
		}
		c.next = addThePrice + " Until then it gives nothing, even if you dismiss this."
		if hasSpan(p.Spans, coverage.Unknown) {
			c.next += " Fulfill only to give the plan from before in full for this period."
		}
		causes = append(causes, c)
	}
	if p.OtherBuyer && p.Decision != Fulfill {
		causes = append(causes, cause{
			reason:   OrderConflict,
			evidence: "It names another customer than the one whom order " + o.ID + " had already been sold to.",
			next:     "Dismiss if both are the same person. Otherwise register an order for the right customer, fulfill that one, and revoke this one.",
		})
	}
	if p.Facts.InvalidAt != 0 && p.Facts.InvalidAt >= p.Facts.PaidAt && p.Facts.Status == event.Paid {
		causes = append(causes, cause{reason: InvalidPayment, evidence: "The provider settled it, and then called it invalid. Its grants stand."})
	}
	return causes
}

const fulfilledByHand = "An operator had already fulfilled the order"

// surplusCauses is about an accepted payment that is more than the order asked for.
func surplusCauses(p *Payment, o *Order, b purchase) []cause {
	switch other := o.otherSubscriptionPaying(p); {
	case other != "":
		return []cause{{
			reason:   ExtraPayment,
			evidence: "Subscription " + other + " had already paid the order for most of that time. Both payments gave their credits.",
			next:     "Cancel one of the subscriptions at the provider, and refund its payment there. Or dismiss if the buyer wants both.",
		}}
	case p.Extra && o.isFulfilledByHand():
		return []cause{{reason: ExtraPayment, evidence: fulfilledByHand + ", with no payment.", afterHand: true}}
	case p.Extra && o.PaidBy == paidByOperator:
		return []cause{{reason: ExtraPayment, evidence: "The order was registered as free, so this payment granted nothing."}}
	case p.Extra && p.ByHand && o.Superseded.Override == Revoked:
		return []cause{{reason: ExtraPayment, evidence: "Another payment had already paid the order. Accepting this one lifted its revocation."}}
	case p.Extra:
		return []cause{{reason: ExtraPayment, evidence: "Another payment had already fulfilled the order, so this one granted nothing."}}
	case p.Decision != Fulfill && (p.Facts.Overpaid || b.compared > 0):
		return []cause{overpaymentCause(p, o, b.terms)}
	}
	return nil
}

func overpaymentCause(p *Payment, o *Order, terms Terms) cause {
	c := cause{reason: Overpayment, evidence: fmt.Sprintf("That is more than the order's price of %s %s. The order was fulfilled.", terms.Amount, terms.Currency)}
	if p.isUnitemizedSale(o) {
		c.evidence += linesRemedy(p)
		c.next = "See at the provider what was bought: one unit was granted. Grant the rest by hand or return the difference, then dismiss."
	}
	if o.Recurrence != nil {
		c.next = recordThePlan + "Otherwise return the difference or agree to keep it, then dismiss."
	}
	return c
}

// reversalCauses are about money that went back, or may, without that being all of it.
// Each names its occasion, so that a further refund or dispute is asked about again.
func reversalCauses(facts event.Payment) []cause {
	return slices.Concat(partialRefundCauses(facts), disputeCauses(facts))
}

func partialRefundCauses(facts event.Payment) []cause {
	var unpriced []string
	for _, r := range facts.RealRefunds() {
		if r.Outcome == event.Returned && !r.Amount.Known() && !r.Whole {
			unpriced = append(unpriced, r.ID)
		}
	}
	refunded := facts.Refunded()
	c := cause{reason: Refund, occasion: fmt.Sprint(refunded.Canonical(), len(unpriced))}
	switch {
	case len(unpriced) > 0:
		c.evidence = "A refund of an unstated amount was issued (" + strings.Join(unpriced, ", ") + ")."
	case refunded.Positive():
		c.evidence = fmt.Sprintf("%s %s of it was refunded.", refunded, facts.Currency)
	default:
		return nil
	}
	return []cause{c}
}

func disputeCauses(facts event.Payment) []cause {
	var open, lost []string
	for _, d := range facts.Disputes {
		switch d.Outcome {
		case event.Open:
			open = append(open, d.ID)
		case event.Returned:
			lost = append(lost, fmt.Sprintf("%s %s, %s", d.Amount, facts.Currency, d.ID))
		case event.Kept:
		}
	}
	switch {
	case len(open) > 0:
		ids := strings.Join(open, ", ")
		return []cause{{reason: Dispute, evidence: "The buyer disputes it (" + ids + ").", occasion: event.Digest(ids)}}
	case len(lost) > 0:
		return []cause{{
			reason:   Dispute,
			evidence: "A dispute over part of it was lost (" + strings.Join(lost, "; ") + ").",
			next:     "Dismiss to leave the grants as they are, or revoke the order.",
			occasion: event.Digest(lost...),
		}}
	}
	return nil
}

// doubtsAfterReversal is about a payment that went back without that being the end of it.
// The provider may still bill the plan that it paid for. Or, if an operator dismissed one of the order's payments as extra, the two may have been the same money.
func doubtsAfterReversal(tx *store.Tx, key store.Key, p *Payment, o *Order) []cause {
	if !p.Allocated {
		return nil
	}
	if doubts := doubtsAboutDecisions(key, o); len(doubts) > 0 || p.Decision == MarkRefunded {
		return doubts
	}
	c := cause{reason: Refund, occasion: "upheld"}
	switch {
	case hasSpan(p.Spans, coverage.Proration):
		c.evidence = "It paid for a change of plan, and all of it went back. The buyer now has only what their other payments cover."
		c.next = "Change the subscription back at the provider, with no proration, or it will go on billing the new plan. Then dismiss."
	case o.Recurrence == nil && o.Status == Fulfilled && (p.wasDismissedAsExtra() || isPaidByDismissedExtra(tx, o)):
		c.evidence = "All of it went back. The order stays fulfilled, by an operator or by another payment, " +
			"and an extra_payment review was dismissed. Revoke the order if that was the same money."
	default:
		return nil
	}
	if len(p.Facts.LostDisputes()) > 0 {
		c.reason = Dispute
	}
	return []cause{c}
}

func (p *Payment) wasDismissedAsExtra() bool {
	link := p.reviewFor(ExtraPayment)
	return link != nil && link.Decided
}

func isPaidByDismissedExtra(tx *store.Tx, o *Order) bool {
	return o.PaidBy.Kind() == KindPayment && store.Peek[Payment](tx, o.PaidBy).wasDismissedAsExtra()
}

// noOrderCause is about a payment that has matched nothing for too long.
func noOrderCause(tx *store.Tx, p *Payment, m match) cause {
	through := "It carries no reference, link or subscription."
	if ids := slices.Concat(p.attemptIDs(BySubscription), p.attemptIDs(ByReference), p.attemptIDs(ByLink)); len(ids) > 0 {
		through = "It came through " + strings.Join(ids, ", ") + "."
	}
	if m.unknownPrice {
		return cause{reason: UnknownPrice, evidence: m.lacking + " " + through}
	}
	if m.lacking != "" {
		return cause{reason: UnknownOrder, evidence: m.lacking + " " + through}
	}
	if named := ordersNamedBy(tx, p); len(named) > 0 {
		order := named[0].ID
		return cause{reason: UnverifiedAttempt, order: order, evidence: fmt.Sprintf("It names order %s, which has no matching attempt. %s", order, through)}
	}
	return cause{reason: UnknownOrder, evidence: "It matches no recorded attempt or product. " + through + catalogRemedy(p)}
}

// catalogRemedy says what would make a sale of a payment that may have been meant as one.
func catalogRemedy(p *Payment) string {
	var prices []string
	for _, line := range p.pricedLines() {
		prices = appendNew(prices, line.Price)
	}
	listed := strings.Join(keepFirstOf(prices, maxNamedPrices), ", ")
	switch {
	case listed != "" && p.mayBeSale():
		return " To sell it from the catalog, add its prices (" + listed + ") to a product's links."
	case listed != "":
		return " It bills " + listed + ". Without a payment link, a sale from the catalog needs paidonce_customer in its metadata."
	case len(p.Facts.Lines) > 0:
		return " None of its lines is for anything that could be granted."
	case p.namesCustomer() && len(p.Facts.Wants) == 0:
		return " It names a customer, but no event says what was bought. Register an order for it."
	case p.namesCustomer():
		return " It names a customer, but no event says what was bought. Connect the endpoint with paidonce connect, and reprocess."
	}
	return ""
}

// noPaymentCause is about a refund or dispute whose payment never came.
func noPaymentCause(facts event.Payment) cause {
	if len(facts.Disputes) > 0 {
		return cause{reason: Dispute, evidence: "It is disputed, but the payment itself never arrived here."}
	}
	return cause{reason: Refund, evidence: "It was refunded, but the payment itself never arrived here."}
}

// moneyArrived returns a text that changes whenever more of a payment's money has come.
func moneyArrived(facts event.Payment) string {
	return fmt.Sprint(facts.Status, " ", facts.Received.Canonical())
}

// describe returns the sentence that opens the evidence of a payment's reviews.
func (p *Payment) describe() string {
	facts := p.Facts
	text := "Payment " + p.ID
	if amount := facts.Price(); amount.Known() {
		text += fmt.Sprintf(" of %s %s", amount, facts.Currency)
	} else if facts.Currency != "" {
		text += fmt.Sprintf(" priced in %s", facts.Currency)
	}
	if facts.Received.Known() {
		text += fmt.Sprintf(" (%s %s received)", facts.Received, facts.Token)
	}
	return text + "."
}

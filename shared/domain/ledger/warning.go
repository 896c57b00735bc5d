package ledger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/personal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file has the signs that an operator is about to fulfill the wrong order. Each is a sentence for them to read first.

// WarningsBeforeFulfilling is about giving an order its grants without a payment.
func WarningsBeforeFulfilling(tx *store.Tx, o *Order) []string {
	if o.Active(tx.Now) {
		return nil
	}
	warnings := o.closureWarnings()
	if o.isRevokedThoughPaid() {
		// Only the revocation is undone, and the rules then judge whatever has arrived meanwhile.
		return warnings
	}
	if o.Status == Revoked {
		warnings = append(warnings, "No payment stands for order "+o.ID+", so the buyer gets it for nothing.")
	}
	keys := paymentsAround(tx, o)
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if _, p := FindPayment(tx, key); p.Held() {
			warnings = append(warnings, "Payment "+p.ID+" has arrived and is not decided. If it is for this order, accept that payment instead.")
		}
	}
	return warnings
}

// WarningsBeforeAccepting is about accepting a payment for an order.
func WarningsBeforeAccepting(p *Payment, o *Order, now event.Time) []string {
	warnings := o.closureWarnings()
	if o.Recurrence == nil && o.CountingPayments > 0 && !p.isOn(o) {
		warnings = append(warnings, "Another payment has already paid order "+o.ID+", so this one will be extra.")
	}
	if o.Erased && p.Order != o.ID {
		warnings = append(warnings, "The customer of order "+o.ID+" was erased.")
	}
	if o.isPaidBesides(p, now) {
		warnings = append(warnings, "Order "+o.ID+" is a subscription that is paid for already, and this payment is not one of its renewals.")
	}
	warnings = append(warnings, p.priceWarnings(o, now)...)
	if p.Order != "" && p.Order != o.ID && !p.ByHand && !p.LeftBehind && !p.Extra {
		warnings = append(warnings, "The payment came through a checkout of order "+p.Order+".")
	}
	if name := p.otherBuyerThan(o); name != "" {
		warnings = append(warnings, fmt.Sprintf("The payment names %q, which is neither order %s nor its buyer.", name, o.ID))
	}
	if p.isForSubscription() && o.Recurrence == nil {
		warnings = append(warnings, "The payment is for a subscription, and order "+o.ID+" is not one.")
	}
	if len(reversalCauses(p.Facts)) > 0 {
		warnings = append(warnings, "Some of the payment was refunded or is disputed.")
	}
	return warnings
}

// isPaidBesides reports whether a subscription order runs on payments that have nothing to do with one.
func (o *Order) isPaidBesides(p *Payment, now event.Time) bool {
	isItsOwn := p.Order == o.ID || o.subscriptionOf(p.Facts.Subscription).ID != ""
	return o.Recurrence != nil && o.Active(now) && o.CountingPayments > 0 && !isItsOwn
}

func (p *Payment) isOn(o *Order) bool { return p.Counts && p.Order == o.ID }

// closureWarnings says who closed an order whose closure is about to be lifted, and why.
func (o *Order) closureWarnings() []string {
	if !o.isClosedByHand() {
		return nil
	}
	how := string(o.Status)
	for _, entry := range o.History {
		if entry.By != "" && slices.Contains([]string{string(Revoked), KeptRevoked, string(Cancelled)}, entry.What) {
			how = entry.describe()
		}
	}
	return []string{"Order " + o.ID + " was " + how + ". This undoes that."}
}

func (p *Payment) priceWarnings(o *Order, now event.Time) []string {
	terms := o.HoldingAt(now).Terms
	if len(o.Plans) > 0 {
		terms = o.termsAt(p.periodStart())
	}
	price := fmt.Sprintf("the price of order %s is %s %s.", o.ID, terms.Amount, terms.Currency)
	switch {
	case !terms.Amount.Known() || o.Recurrence != nil && len(p.Facts.LinesOf(event.Proration)) > 0:
		return nil
	case !p.Facts.Price().Known():
		return []string{"The provider has not said what the payment was for, and " + price}
	case comparePrice(p.Facts, terms) != 0:
		return []string{fmt.Sprintf("The payment is for %s %s, and %s", p.Facts.Price(), p.Facts.Currency, price)}
	case p.Facts.Status == event.Partial:
		return []string{"Only part of the money has arrived, and " + price}
	}
	return nil
}

// otherBuyerThan returns a name that a payment carries, if none of its names is an order's or its buyer's.
func (p *Payment) otherBuyerThan(o *Order) string {
	names := append(slices.Clone(p.Facts.Orders), p.Facts.Customer, p.Facts.Named)
	if o.Email != "" || personal.IsAddress(o.Customer) {
		// An address proves nothing against an order that knows none.
		names = append(names, p.Facts.Email)
	}
	isTheirs := func(name string) bool {
		return name != "" && (name == o.ID || name == o.Customer || strings.EqualFold(name, cmp.Or(o.Email, o.Customer)))
	}
	if slices.ContainsFunc(names, isTheirs) {
		return ""
	}
	return cmp.Or(names...)
}

// WarningsAfter is about what a decision on a payment leaves behind on an order, given that order before and after it.
func WarningsAfter(was, o *Order) []string {
	isLeftBehind := func(listed OrderPayment) bool {
		return listed.Counts && was.subscriptionOf(listed.Subscription).ID != "" && o.subscriptionOf(listed.Subscription).ID == ""
	}
	switch {
	case o.CountingPayments == 0:
		return nil
	case o.Status == Revoked && was.Status != Revoked:
		return []string{"Order " + o.ID + " is revoked again, as an operator had decided, and another payment stays accepted for it."}
	case slices.ContainsFunc(o.Payments, isLeftBehind):
		return []string{"The subscription leaves order " + o.ID + ", and its other payments stay there until you move them."}
	}
	return nil
}

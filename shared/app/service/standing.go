package service

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// standing answers "what happened to my order?" in a few sentences.
func standing(tx *store.Tx, o *ledger.Order, view wire.Order) string {
	var text string
	switch {
	case o.Status == ledger.Open && view.HasUndecidedPayment():
	case o.Status == ledger.Open:
		text = "No payment has been accepted for this order."
	case o.Status == ledger.Cancelled:
		text = "This order was cancelled before it was fulfilled."
	case !o.WasEverFulfilled():
		text = "Its payment went back before this order was fulfilled, so it gave nothing."
	case o.Status == ledger.Revoked:
		text = joinPhrases(revokedStanding(view), keptMoney(view), debt(tx, o))
	case view.Expired:
		text = joinPhrases(expiredStanding(view), whatOutlasts(view), unknownPrice(view))
	default:
		text = joinPhrases(activeStanding(view), accessAhead(view.Subscription), unknownPrice(view))
	}
	if view.HasUndecidedPayment() {
		return joinPhrases(text, "Money has arrived, but it has not been accepted for this order.")
	}
	return text
}

func activeStanding(o wire.Order) string {
	switch trouble := deliveryTrouble(o.Deliveries); {
	case trouble != "":
		return "Fulfilled here, but " + trouble + ", so the buyer may lack some or all of it."
	case len(o.Promised) == 0:
		return "This order is fulfilled, and its products grant nothing."
	case o.Free && len(o.Payments) == 0:
		return "This order is free, so it was fulfilled with no payment."
	case len(o.Payments) == 0 && o.Subscription == nil:
		return "The buyer has what this order gives. No payment is recorded for it."
	}
	return "The buyer has what this order gives."
}

func revokedStanding(o wire.Order) string {
	if trouble := deliveryTrouble(withoutMail(o.Deliveries)); trouble != "" {
		return "Revoked here, but " + trouble + ", so the buyer may still have some or all of it."
	}
	return "What this order gave has been taken back."
}

func expiredStanding(o wire.Order) string {
	text := "The subscription gives no access."
	if end := o.Subscription.AccessUntil; !end.IsZero() {
		text = "The subscription's access ran out on " + dayInWords(end) + "."
	}
	if trouble := deliveryTrouble(withoutMail(o.Deliveries)); trouble != "" {
		return text + " But " + trouble + ", so your service may not know that."
	}
	return text
}

// whatOutlasts says what a buyer keeps of a subscription that has run out.
func whatOutlasts(o wire.Order) string {
	var kept []string
	if slices.ContainsFunc(o.Grants, func(g wire.Grant) bool { return g.State == ledger.GrantActive && g.Type != ledger.GrantDelivery }) {
		kept = append(kept, "what they bought once")
	}
	if slices.ContainsFunc(o.Grants, func(g wire.Grant) bool { return g.State == ledger.GrantGiven && g.Expires == "" }) {
		kept = append(kept, "any of its credits that are not spent or lapsed")
	}
	if len(kept) == 0 {
		return ""
	}
	return "The buyer keeps " + listInWords(kept) + "."
}

// accessAhead warns of the end of a subscription that still gives access. The subscription is nil for a one-time order.
func accessAhead(s *wire.Subscription) string {
	if s == nil {
		return ""
	}
	end := dayInWords(s.AccessUntil)
	return map[string]string{
		"cancelled": "The subscription is cancelled, and its access ends on " + end + ".",
		"overdue":   "A renewal is overdue, and without it access ends on " + end + ".",
		"trialing":  "It is on trial, and without a payment access ends on " + end + ".",
	}[s.State]
}

func unknownPrice(o wire.Order) string {
	if slices.ContainsFunc(o.Reviews, func(r wire.Review) bool { return r.Reason == ledger.UnknownPrice && r.Resolution == nil }) {
		return "A price that was billed is not in the catalog, and has given nothing."
	}
	return ""
}

// keptMoney is for an order that an operator revoked while it was paid.
func keptMoney(o wire.Order) string {
	if slices.ContainsFunc(o.Payments, func(p wire.Payment) bool { return p.State == ledger.Accepted && p.Total.Positive() }) {
		return "Not all of its money has been refunded."
	}
	return ""
}

// debt is for a revoked order whose credits may have been spent already.
func debt(tx *store.Tx, o *ledger.Order) string {
	if o.Customer == "" || !o.GivesCredits() {
		return ""
	}
	balance := store.Peek[ledger.Customer](tx, o.CustomerKey()).Spendable(tx.Now)
	if balance >= 0 {
		return ""
	}
	return fmt.Sprintf("The customer had spent more credits than still stand, so their balance is %d.", balance)
}

// withoutMail leaves out the mail destinations, which take nothing back.
func withoutMail(all []wire.Delivery) []wire.Delivery {
	return slices.DeleteFunc(slices.Clone(all), func(d wire.Delivery) bool {
		return slices.ContainsFunc(all, func(other wire.Delivery) bool { return other.Mail && other.Destination == d.Destination })
	})
}

// deliveryTrouble has a clause for each destination that has not heard all of an order. It is empty if there is none.
func deliveryTrouble(all []wire.Delivery) string {
	var clauses []string
	named := map[string]bool{}
	for i, d := range all {
		if !named[d.Destination] && isMissed(d, all[i+1:]) {
			named[d.Destination] = true
			clauses = append(clauses, troubleInWords(d))
		}
	}
	return listInWords(clauses)
}

// isMissed reports whether a destination lacks what one of an order's deliveries was to tell it.
// One that was given up no longer matters once a later one says the same, or states the order's whole status.
func isMissed(d wire.Delivery, later []wire.Delivery) bool {
	replaces := func(next wire.Delivery) bool {
		saysAsMuch := next.Action == d.Action || next.Action.StatesStatus() || d.Mail && next.Action == ledger.OrderRecovered && next.Status == ledger.Delivered
		return next.Destination == d.Destination && saysAsMuch && next.State != wire.DeliveryNotNeeded
	}
	switch {
	case d.Action == ledger.OrderRecovered || d.Status == ledger.Delivered:
		return false
	case d.Dropped:
		return !slices.ContainsFunc(later, replaces)
	}
	return true
}

func troubleInWords(d wire.Delivery) string {
	subject := "a delivery to " + d.Destination
	if d.Mail {
		subject = "a mail to the buyer"
	}
	return subject + " " + cmp.Or(map[wire.DeliveryState]string{
		wire.DeliveryPaused:    "is paused",
		wire.DeliveryUncertain: "may not have arrived",
		wire.DeliveryFailed:    "failed",
		wire.DeliveryGivenUp:   "was given up",
	}[d.State], "has not arrived yet")
}

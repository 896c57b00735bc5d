package ledger

import (
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file spares the consumer an event that can change nothing. A crypto provider reports each step of a payment's way,
// and after the first step those reports have the same facts.

// alreadyKnown is the Detail of such an event.
const alreadyKnown = "Its payment was already known to be on its way."

// IsUnderway reports whether an admitted event only says that money is on its way.
func (e *Event) IsUnderway() bool {
	facts := e.Facts.Payment
	return e.IsApplicable() && e.Facts.Subscription == nil && facts != nil && facts.Status == event.Pending
}

// IsKnown reports whether an event that is underway has a payment with an order and all of its facts.
// A payment never loses a fact that a rule needs, so a true answer stays true.
func IsKnown(tx *store.Tx, e *Event) bool {
	facts := *e.Facts.Payment
	_, p := FindPayment(tx, PaymentKey(e.Scope, facts.IDs[0]))
	endsSharing := p.Shared && !e.Shared
	return p.Order != "" && !endsSharing && p.hasFacts(facts)
}

// IgnoreAsKnown leaves the consumer nothing to do for such an event.
func (e *Event) IgnoreAsKnown() {
	e.ignore(alreadyKnown)
	// Search finds the payment itself by that id.
	e.FiledUnder = ""
}

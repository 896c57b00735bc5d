package ledger

// Reason is why a review was opened.
type Reason string

// The review reasons.
const (
	ConflictingDuplicate Reason = "conflicting_duplicate"
	ModeMismatch         Reason = "mode_mismatch"
	AccountMismatch      Reason = "account_mismatch"
	UnreadableEvent      Reason = "unreadable_event"
	UnknownOrder         Reason = "unknown_order"
	UnverifiedAttempt    Reason = "unverified_attempt"
	OrderConflict        Reason = "order_conflict"
	OrderCancelled       Reason = "order_cancelled"
	PartialPayment       Reason = "partial_payment"
	LatePayment          Reason = "late_payment"
	ManualPayment        Reason = "manual_payment"
	AmountMismatch       Reason = "amount_mismatch"
	UnknownPrice         Reason = "unknown_price"
	OrderTooLarge        Reason = "order_too_large"
	InvalidPayment       Reason = "invalid_payment"
	CustomerFull         Reason = "customer_full"
	ExtraPayment         Reason = "extra_payment"
	Overpayment          Reason = "overpayment"
	Refund               Reason = "refund"
	Dispute              Reason = "dispute"
	DeliveryUncertain    Reason = "delivery_uncertain"
	DeliveryFailed       Reason = "delivery_failed"
	ProcessingFailed     Reason = "processing_failed"
)

// Action is a way to resolve a review, or to correct a payment.
type Action string

// The actions. Move and Reopen are taken on a payment, not on a review. CauseGone is not one that a person can take.
const (
	Fulfill       Action = "fulfill"
	MarkRefunded  Action = "refunded"
	Revoke        Action = "revoke"
	Dismiss       Action = "dismiss"
	Reprocess     Action = "reprocess"
	Retry         Action = "retry"
	MarkDelivered Action = "mark_delivered"
	Move          Action = "move"
	Reopen        Action = "reopen"
	CauseGone     Action = "cause_gone"
)

// ChangesGrants reports whether an action can give or take back grants on an operator's word. A person is shown its effect first.
func (a Action) ChangesGrants() bool {
	return a == Fulfill || a == Revoke || a == MarkRefunded || a == Move || a == Reopen
}

// Advice is what to do about one reason.
type Advice struct {
	Reason Reason
	// Next is the next action, in plain words.
	Next string
	// Actions are those that its reviews take, the usual one first.
	Actions []Action
}

// addThePrice starts every next action for a price that the catalog lacks.
const addThePrice = "Add the price to a product's links, and this closes itself. A product with no grants marks a price as known."

// Reasons returns the advice for every reason.
func Reasons() []Advice {
	held := []Action{Fulfill, MarkRefunded, Revoke, Dismiss, Reprocess}
	granted := []Action{Dismiss, MarkRefunded, Revoke, Reprocess}
	undelivered := []Action{Retry, MarkDelivered, Dismiss}
	return []Advice{
		{ConflictingDuplicate, "Compare both versions in the provider's dashboard. If the provider did not send this one, rotate the signing secret. Then dismiss.", []Action{Dismiss, Fulfill, MarkRefunded}},
		{ModeMismatch, "Point the provider's live webhook at your live stack and send the event again there. Then dismiss.", []Action{Dismiss, MarkRefunded}},
		{AccountMismatch, "If that account is yours, give it its own endpoint and send the event again there. Then dismiss, or fulfill the order that it paid.", []Action{Dismiss, Fulfill, MarkRefunded}},
		{UnreadableEvent, "Look the event up at the provider. Mend the endpoint's settings and reprocess, or fulfill the order that it paid, or dismiss.", []Action{Reprocess, Fulfill, MarkRefunded, Dismiss}},
		{UnknownOrder, "Register the order and its attempt, and this closes itself. Or fulfill an order that you name, or refund the payment and mark it refunded.", held},
		{UnverifiedAttempt, "Check at the provider that this payment really is for that order and its price. Then record the attempt or fulfill; otherwise refund it.", held},
		{OrderConflict, "Find out which order the buyer paid for and fulfill that one, or refund the payment and mark it refunded.", held},
		{OrderCancelled, "Refund the payment and mark it refunded, or fulfill the order after all.", held},
		{PartialPayment, "Wait for the rest, which closes this. Or fulfill for what was paid, or refund it and mark it refunded.", held},
		{LatePayment, "Check what the money is worth now. Fulfill if it is enough; otherwise refund it and mark it refunded.", held},
		{ManualPayment, "Ask whoever marked it as paid. Fulfill if the money is there; otherwise dismiss.", held},
		{AmountMismatch, "Fulfill if you accept this amount; otherwise refund the payment and mark it refunded.", held},
		{UnknownPrice, addThePrice + " Or refund the payment and mark it refunded.", []Action{Dismiss, Fulfill, MarkRefunded, Revoke, Reprocess}},
		{OrderTooLarge, "Give the products fewer grants, and this closes itself. Or register an order that fits and fulfill that one, or refund the payment and mark it refunded.", held},
		{InvalidPayment, "Find out at the provider why it is invalid. Mark it refunded if the money is not there, which takes its grants back; otherwise dismiss.", granted},
		{CustomerFull, "Revoke an order that the customer no longer needs and reprocess. Or fulfill an order of another customer id, or refund the payment and mark it refunded.", held},
		{ExtraPayment, "Refund this payment at the provider and mark it refunded; the order keeps its grants. Or fulfill another order with it.", []Action{MarkRefunded, Fulfill, Dismiss, Revoke, Reprocess}},
		{Overpayment, "Return the difference or agree to keep it, then dismiss. Mark it refunded only if all of it went back.", granted},
		{Refund, "Dismiss to leave the grants as they are. Mark it refunded if all of the payment went back, or revoke the order.", granted},
		{Dispute, "Answer the dispute at the provider; its outcome closes this. Revoke the order if access should end meanwhile.", granted},
		{DeliveryUncertain, "Ask the destination whether it acted on this delivery. If it did, mark it delivered; if not, retry.", undelivered},
		{DeliveryFailed, "Mend the destination and retry, or do the work by hand and mark it delivered.", undelivered},
		{ProcessingFailed, "Find the error in the function's log and mend its cause. The work is still being retried, and this closes when it succeeds.", []Action{Retry, Reprocess, Dismiss}},
	}
}

// Advice returns the advice for a reason, or the zero Advice if there is no such reason.
func (r Reason) Advice() Advice {
	for _, a := range Reasons() {
		if a.Reason == r {
			return a
		}
	}
	return Advice{}
}

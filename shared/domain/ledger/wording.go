package ledger

import "strings"

// This file has the words in which a person reads of reviews, wherever they read them.

// Title names a reason in a few words.
func (r Reason) Title() string {
	if title, found := map[Reason]string{
		ConflictingDuplicate: "Two versions of one event",
		ModeMismatch:         "Live event at a test stack",
		AccountMismatch:      "Event for another account",
		CustomerFull:         "Customer holds too many entitlements",
		UnknownOrder:         "Payment with no order",
		UnverifiedAttempt:    "Payment not tied to its order",
		OrderConflict:        "Payment claimed by two orders",
		OrderCancelled:       "Payment for a closed order",
		ManualPayment:        "Marked as paid by hand",
		AmountMismatch:       "Wrong amount or currency",
		UnknownPrice:         "Price not in the catalog",
		OrderTooLarge:        "Cart too large for one order",
		InvalidPayment:       "Settled, then called invalid",
		ExtraPayment:         "Paid twice",
		Refund:               "Refund to check",
	}[r]; found {
		return title
	}
	return Capitalize(strings.ReplaceAll(string(r), "_", " "))
}

// Outcome says what became of a review for some reason when the action closed it.
func (a Action) Outcome(r Reason) string {
	if a == Dismiss && (r == DeliveryFailed || r == DeliveryUncertain) {
		return "Given up"
	}
	if outcome, found := map[Action]string{
		Fulfill:       "Fulfilled by hand",
		MarkRefunded:  "Marked as refunded",
		Revoke:        "Order revoked",
		Dismiss:       "Dismissed",
		Reprocess:     "Processed again",
		Retry:         "Retried",
		MarkDelivered: "Marked as delivered",
		CauseGone:     "Closed by itself",
	}[a]; found {
		return outcome
	}
	return Capitalize(strings.ReplaceAll(string(a), "_", " "))
}

// Capitalize starts one of our own phrases, which begin in ASCII, with a capital.
func Capitalize(phrase string) string {
	first := min(1, len(phrase))
	return strings.ToUpper(phrase[:first]) + phrase[first:]
}

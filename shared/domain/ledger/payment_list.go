package ledger

import (
	"strings"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// AllPayments returns the lists that between them have each payment once.
func AllPayments() []store.List {
	return []store.List{SettledPayments, HeldPayments, RefundedPayments, RefundedInFormat1}
}

// list returns the list that shows a payment, if any.
func (p *Payment) list() store.List {
	switch {
	case p.Since == 0 || len(p.Events) == 0:
		// No money was reported, or the payment was only named by an order that was moved in.
		return store.List{}
	case p.Held():
		return HeldPayments
	case p.HasReversal():
		return RefundedPayments
	default:
		return SettledPayments
	}
}

// HasReversal reports whether it has a refund or a dispute, by the provider's word or an operator's.
func (p *Payment) HasReversal() bool { return p.Facts.Contested() || p.Decision == MarkRefunded }

// IsListedAt reports whether a list's entry with some date still stands for the payment.
// An index that lags can have an entry of an alias, or one from before the date changed.
func (p *Payment) IsListedAt(date event.Time) bool { return p.list().Name != "" && p.Date() == date }

// HasPayment reports whether a payment's key is in the scope.
func (s Scope) HasPayment(key store.Key) bool {
	return strings.HasPrefix(string(key), string(PaymentKey(s, "")))
}

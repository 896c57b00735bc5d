package service

import (
	"context"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// Payments lists payments.
func (s *Service) Payments(ctx context.Context, f wire.PaymentFilter) (wire.Page[wire.Payment], error) {
	err := s.requireAnyKey()
	var only ledger.Source
	if err == nil && f.Endpoint != "" {
		only, err = s.findSource(ctx, "endpoint", f.Endpoint)
	}
	if err != nil {
		return wire.Page[wire.Payment]{}, err
	}
	return list(ctx, s, f.Window, s.index(dynamo.Lists(paymentLists(f)...)), func(tx *store.Tx, key store.Key) (wire.Payment, bool) {
		p := store.Peek[ledger.Payment](tx, key)
		otherState := f.State != "" && p.State != f.State
		otherAccount := only.Scope != "" && p.Scope != only.Scope
		if p.SameAs != "" || otherState || otherAccount {
			return wire.Payment{}, false
		}
		view, ok := showPayment(tx, key)
		if f.Customers && p.Order != "" {
			view.Customer = store.Peek[ledger.Order](tx, ledger.KindOrder.Key(p.Order)).Customer
		}
		return view, ok
	})
}

// paymentLists returns the lists that can hold a payment which passes a filter.
// A payment with a refund or a dispute is among the refunded ones, whatever its state.
func paymentLists(f wire.PaymentFilter) []store.List {
	switch {
	case f.Reversed:
		return []store.List{ledger.RefundedPayments}
	case f.State == "":
		return []store.List{ledger.RefundedPayments, ledger.HeldPayments, ledger.SettledPayments}
	case f.State == ledger.Waiting || f.State == ledger.InReview:
		return []store.List{ledger.RefundedPayments, ledger.HeldPayments}
	default:
		return []store.List{ledger.RefundedPayments, ledger.SettledPayments}
	}
}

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
	if err := s.requireAnyKey(); err != nil {
		return wire.Page[wire.Payment]{}, err
	}
	q, err := s.parsePaymentFilter(ctx, f)
	if err != nil {
		return wire.Page[wire.Payment]{}, err
	}
	from := s.index(dynamo.Lists(q.lists()...))
	if f.State != "" || f.Reversed || len(q.scopes) > 0 {
		from = s.indexAhead(dynamo.Lists(q.lists()...))
	}
	return listing[wire.Payment]{from: from, admits: q.admits, show: q.show}.page(ctx, s, f.Window)
}

// paymentQuery is a filter with the accounts of the endpoints that it names.
type paymentQuery struct {
	wire.PaymentFilter
	scopes []ledger.Scope
}

func (s *Service) parsePaymentFilter(ctx context.Context, f wire.PaymentFilter) (paymentQuery, error) {
	q := paymentQuery{PaymentFilter: f}
	for _, named := range []struct{ field, endpoint string }{{"endpoint", f.Endpoint}, {"through", f.Through}} {
		if named.endpoint == "" {
			continue
		}
		source, err := s.findSource(ctx, named.field, named.endpoint)
		if err != nil {
			return q, err
		}
		q.scopes = append(q.scopes, source.Scope)
	}
	return q, nil
}

// lists returns those that can hold a payment which passes the filter.
func (q paymentQuery) lists() []store.List {
	switch {
	case q.State == wire.Unfulfilled:
		return []store.List{ledger.HeldPayments, ledger.RefundedInFormat1}
	case q.State == ledger.Waiting || q.State == ledger.InReview || q.State == "" && q.Reversed:
		return []store.List{ledger.HeldPayments, ledger.RefundedPayments, ledger.RefundedInFormat1}
	case q.Reversed:
		return []store.List{ledger.RefundedPayments, ledger.RefundedInFormat1}
	case q.State != "":
		return []store.List{ledger.SettledPayments, ledger.RefundedPayments, ledger.RefundedInFormat1}
	default:
		return ledger.AllPayments()
	}
}

// admits reports whether an entry's key and label leave it open that its payment passes the filter.
func (q paymentQuery) admits(entry dynamo.Entry) bool {
	for _, scope := range q.scopes {
		if !scope.HasPayment(entry.Key) {
			return false
		}
	}
	return q.State == "" || q.State == wire.Unfulfilled || entry.Label == "" || entry.Label == string(q.State)
}

// passes judges the payment itself, since its entry may be out of date.
func (q paymentQuery) passes(p *ledger.Payment) bool {
	inState := q.State == "" || q.State == p.State || q.State == wire.Unfulfilled && p.Held()
	return inState && (!q.Reversed || p.HasReversal()) && (q.Through == "" || p.Endpoint == q.Through)
}

func (q paymentQuery) show(tx *store.Tx, entry dynamo.Entry) (wire.Payment, bool) {
	p := store.Peek[ledger.Payment](tx, entry.Key)
	if !p.IsListedAt(entry.At) || !q.passes(p) {
		return wire.Payment{}, false
	}
	view, ok := showPayment(tx, entry.Key)
	if q.Customers && p.Order != "" {
		view.Customer = peekOrder(tx, p.Order).Customer
	}
	return view, ok
}

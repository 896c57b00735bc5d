package service

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// PutOrder registers an order. Repeating it with the same terms only adds any new attempts.
func (s *Service) PutOrder(ctx context.Context, id string, r wire.OrderRequest) (wire.Order, error) {
	if err := s.requireBackend(); err != nil {
		return wire.Order{}, err
	}
	registration, err := s.parseRegistration(ctx, id, r)
	if err != nil {
		return wire.Order{}, err
	}
	return s.changeOrder(ctx, id, func(tx *store.Tx) error { return ledger.RegisterOrder(tx, registration) })
}

func (s *Service) parseRegistration(ctx context.Context, id string, r wire.OrderRequest) (_ ledger.Registration, err error) {
	reg := ledger.Registration{ID: id, Customer: r.Customer, Email: r.Email, Page: parsePage(r.Page), Free: r.Free, By: s.caller.Name}
	if len(r.Attempts) > ledger.MaxAttempts {
		return reg, refusal.Invalid.Errorf("attempts", "an order takes at most %d", ledger.MaxAttempts)
	}
	parseTerms := s.parseTerms
	if r.Free {
		parseTerms = s.parseFreeTerms
	}
	reg.Terms, err = parseTerms(ctx, r.Terms)
	if err != nil {
		return reg, err
	}
	reg.Metadata, err = encodeMetadata(r.Metadata)
	if err != nil {
		return reg, err
	}
	reg.MovedIn.PaidThrough, err = parseTime("paid_through", r.PaidThrough)
	if err != nil {
		return reg, err
	}
	for i, a := range r.Attempts {
		attempt, err := s.parseAttempt(ctx, fmt.Sprintf("attempts[%d].", i), a)
		if err != nil {
			return reg, err
		}
		reg.Attempts = append(reg.Attempts, attempt)
	}
	if by := r.FulfilledBy; by != nil {
		reg.MovedIn.Payment = by.Payment
		reg.MovedIn.Source, err = s.findSource(ctx, "fulfilled_by.endpoint", by.Endpoint)
		err = cmp.Or(err, ledger.CheckProviderID("fulfilled_by.payment", by.Payment))
	}
	return reg, cmp.Or(err, reg.Validate())
}

// parseTime checks an optional time.
func parseTime(field string, t time.Time) (event.Time, error) {
	if !t.IsZero() && (t.Year() < 2000 || t.Year() > 2200) {
		return 0, refusal.Invalid.Errorf(field, "must be between the years 2000 and 2200")
	}
	return event.At(t), nil
}

// changeOrder commits a rule and returns the order as it then stands.
func (s *Service) changeOrder(ctx context.Context, id string, rule store.Rule) (wire.Order, error) {
	if err := ledger.CheckID("id", id); err != nil {
		return wire.Order{}, err
	}
	order, err := write(ctx, s, func(tx *store.Tx) (wire.Order, error) {
		if err := rule(tx); err != nil {
			return wire.Order{}, err
		}
		return s.showOrder(tx, id)
	})
	return shortenOrder(order), err
}

// AddAttempt records one more way of paying an order.
func (s *Service) AddAttempt(ctx context.Context, id string, a wire.Attempt) (wire.Order, error) {
	if err := s.requireBackend(); err != nil {
		return wire.Order{}, err
	}
	attempt, err := s.parseAttempt(ctx, "", a)
	if err != nil {
		return wire.Order{}, err
	}
	return s.changeOrder(ctx, id, func(tx *store.Tx) error { return ledger.AddAttempt(tx, id, attempt) })
}

// ChangePlan gives a subscription order new terms from a date.
func (s *Service) ChangePlan(ctx context.Context, id string, r wire.PlanRequest) (wire.Order, error) {
	if err := s.requireBackend(); err != nil {
		return wire.Order{}, err
	}
	plan, err := s.parseTerms(ctx, r.Terms)
	if err == nil {
		plan.From, err = parseTime("from", r.From)
	}
	if err != nil {
		return wire.Order{}, err
	}
	return s.changeOrder(ctx, id, func(tx *store.Tx) error { return ledger.ChangePlan(tx, id, plan, s.caller.Name) })
}

// CancelOrder closes an open order.
func (s *Service) CancelOrder(ctx context.Context, id string, c wire.Cancellation) (wire.Order, error) {
	by, err := s.operatorWithNote(c.Note)
	by.Seen = c.Version
	if err := cmp.Or(s.requireAnyKey(), err); err != nil {
		return wire.Order{}, err
	}
	return s.changeOrder(ctx, id, func(tx *store.Tx) error { return ledger.CancelOrder(tx, id, by) })
}

// Redeliver tells destinations an order's status again, under a new id.
func (s *Service) Redeliver(ctx context.Context, id string, r wire.RedeliverRequest) (wire.Order, error) {
	by, err := s.requireOperator(r.Note.Note)
	by.Seen = r.Version
	if err != nil {
		return wire.Order{}, err
	}
	return s.changeOrder(ctx, id, func(tx *store.Tx) error { return ledger.Redeliver(tx, id, r.Destination, by) })
}

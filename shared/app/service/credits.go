package service

import (
	"cmp"
	"context"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// Check says whether a customer has an entitlement and some credits now. A customer who was never granted anything has neither.
func (s *Service) Check(ctx context.Context, id string, n wire.Need) (wire.Check, error) {
	need := ledger.Need{Entitlement: n.Entitlement, Credits: n.Credits}
	if err := cmp.Or(s.requireAnyKey(), ledger.CheckID("id", id), checkEntitlement("entitlement", n.Entitlement)); err != nil {
		return wire.Check{}, err
	}
	return read(ctx, s, func(tx *store.Tx) (wire.Check, error) {
		c := store.Peek[ledger.Customer](tx, ledger.CustomerKey(id))
		lack := c.Lacks(need, tx.Now)
		return wire.Check{Allowed: lack == "", Reason: lack, Credits: c.Spendable(tx.Now)}, nil
	})
}

func checkEntitlement(field, name string) error {
	if name == "" {
		return nil
	}
	return ledger.CheckID(field, name)
}

func checkRequest(customer, keyField, idempotencyKey string) error {
	return cmp.Or(ledger.CheckID("id", customer), ledger.CheckProviderID(keyField, idempotencyKey))
}

func checkAmount(amount int64) error {
	if amount < 1 || amount > ledger.MaxCredits {
		return refusal.Invalid.Errorf("amount", "must not be 0, nor more than %d", ledger.MaxCredits)
	}
	return nil
}

// Debit spends credits once for each idempotency key, and never below zero.
func (s *Service) Debit(ctx context.Context, id, idempotencyKey string, r wire.DebitRequest) (wire.Entry, error) {
	by, err := s.operatorWithNote(r.Note)
	err = cmp.Or(s.requireBackend(), err, checkAmount(r.Amount), checkRequest(id, "Idempotency-Key", idempotencyKey), checkEntitlement("requires", r.Requires))
	if err != nil {
		return wire.Entry{}, err
	}
	return s.changeCredits(ctx, func(tx *store.Tx) (*ledger.Entry, error) {
		return ledger.Debit(tx, id, idempotencyKey, ledger.Need{Entitlement: r.Requires, Credits: r.Amount}, by)
	})
}

// RefundDebit returns all or some of the debit with an idempotency key, once.
func (s *Service) RefundDebit(ctx context.Context, id, idempotencyKey string, r wire.RefundRequest) (wire.Entry, error) {
	by, err := s.operatorWithNote(r.Note)
	if r.Amount != 0 {
		err = cmp.Or(err, checkAmount(r.Amount))
	}
	if err := cmp.Or(s.requireBackend(), err, checkRequest(id, "key", idempotencyKey)); err != nil {
		return wire.Entry{}, err
	}
	return s.changeCredits(ctx, func(tx *store.Tx) (*ledger.Entry, error) {
		return ledger.RefundDebit(tx, id, idempotencyKey, r.Amount, by)
	})
}

// Adjust changes a balance once for each idempotency key.
func (s *Service) Adjust(ctx context.Context, id, idempotencyKey string, r wire.AdjustmentRequest) (wire.Entry, error) {
	by, err := s.requireOperator(r.Note.Note)
	by.Seen = r.Version
	if err := cmp.Or(err, checkAmount(max(r.Amount, -r.Amount)), checkRequest(id, "Idempotency-Key", idempotencyKey)); err != nil {
		return wire.Entry{}, err
	}
	return s.changeCredits(ctx, func(tx *store.Tx) (*ledger.Entry, error) {
		return ledger.Adjust(tx, id, idempotencyKey, r.Amount, r.Balance, by)
	})
}

func (s *Service) changeCredits(ctx context.Context, rule func(*store.Tx) (*ledger.Entry, error)) (wire.Entry, error) {
	return write(ctx, s, func(tx *store.Tx) (wire.Entry, error) {
		entry, err := rule(tx)
		if err != nil {
			return wire.Entry{}, err
		}
		return showEntry(*entry), nil
	})
}

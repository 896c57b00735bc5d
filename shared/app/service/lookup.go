package service

import (
	"cmp"
	"context"

	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file follows an id at a provider to its records.

// knownAs returns the keys that an id at a provider may lead to, spelled just so. Most are guesses, with no record behind them.
func knownAs(tx *store.Tx, scopes []ledger.Scope, id string) (keys []store.Key) {
	for _, scope := range scopes {
		keys = append(keys, ledger.PaymentKey(scope, id), ledger.EventKey(scope, id))
		for _, via := range []ledger.AttemptKind{ledger.ByReference, ledger.BySubscription, ledger.ByLink} {
			keys = append(keys, behindRef(tx, ledger.RefKey(scope, via, id))...)
		}
	}
	return keys
}

// behindRef returns the payments that wait on a ref, and the order that owns it.
func behindRef(tx *store.Tx, key store.Key) (keys []store.Key) {
	ref := store.Peek[ledger.Ref](tx, key)
	keys = append(keys, ref.Payments...)
	if ref.Order != "" {
		keys = append(keys, ledger.KindOrder.Key(ref.Order))
	}
	return keys
}

// withSubjects adds to some keys what their events are about, and then the orders of their payments.
func withSubjects(tx *store.Tx, keys []store.Key) []store.Key {
	for _, key := range ofKind(keys, ledger.KindEvent) {
		e := store.Peek[ledger.Event](tx, key)
		payment, subscription := subjectsOf(e.Facts)
		switch {
		case !e.IsOurs():
			// Its ids may be another account's, or a sandbox's.
		case payment != "":
			keys = append(keys, ledger.PaymentKey(e.Scope, payment))
		case subscription != "":
			keys = append(keys, behindRef(tx, ledger.RefKey(e.Scope, ledger.BySubscription, subscription))...)
		}
	}
	for _, key := range ofKind(keys, ledger.KindPayment) {
		if _, p := ledger.FindPayment(tx, key); p.Order != "" {
			keys = append(keys, ledger.KindOrder.Key(p.Order))
		}
	}
	return keys
}

// ofKind returns the distinct keys of one kind, in their order.
func ofKind(keys []store.Key, kind store.Kind) (some []store.Key) {
	seen := map[store.Key]bool{}
	for _, key := range keys {
		if key.Kind() == kind && !seen[key] {
			some = append(some, key)
			seen[key] = true
		}
	}
	return some
}

// ordersKnownAs is the source of the orders that an id at a provider leads to.
func (s *Service) ordersKnownAs(id string) source {
	return func(ctx context.Context, r dynamo.Range) ([]dynamo.Entry, bool, error) {
		scopes, err := s.scopes(ctx)
		if err := cmp.Or(ledger.CheckProviderID("reference", id), err); err != nil {
			return nil, false, err
		}
		entries, err := read(ctx, s, func(tx *store.Tx) (entries []dynamo.Entry, _ error) {
			for _, key := range ofKind(withSubjects(tx, knownAs(tx, scopes, id)), ledger.KindOrder) {
				entries = append(entries, dynamo.Entry{Key: key, Position: dynamo.Position(store.Peek[ledger.Order](tx, key).Created, key)})
			}
			return entries, nil
		})
		page, more := r.Cut(entries)
		return page, more, err
	}
}

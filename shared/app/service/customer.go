package service

import (
	"context"
	"maps"
	"slices"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/credit"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func showCustomer(tx *store.Tx, id string) (wire.Customer, bool) {
	c := store.Peek[ledger.Customer](tx, ledger.CustomerKey(id))
	view := wire.Customer{ID: id, Version: c.Version(), Credits: c.Spendable(tx.Now), Balances: showBalances(&c.Wallet, tx.Now), Entitlements: []wire.Entitlement{}}
	until := c.Access(tx.Now)
	quantities := c.Quantities(tx.Now)
	for _, name := range slices.Sorted(maps.Keys(until)) {
		view.Entitlements = append(view.Entitlements, wire.Entitlement{Name: name, Quantity: quantities[name], Until: until[name].Std()})
	}
	return view, c.Created != 0
}

// showBalances lists credits in the order in which they are spent. Those that lapse at the same time are one balance.
func showBalances(w *credit.Wallet, now event.Time) []wire.Balance {
	views := []wire.Balance{}
	for _, balance := range w.Lapsing(now) {
		if len(views) == 0 || !views[len(views)-1].ExpiresAt.Equal(balance.At.Std()) {
			views = append(views, wire.Balance{ExpiresAt: balance.At.Std()})
		}
		views[len(views)-1].Amount += balance.Amount
	}
	if w.Permanent != 0 {
		views = append(views, wire.Balance{Amount: w.Permanent})
	}
	return views
}

// Customer returns a customer to whom something was ever granted.
func (s *Service) Customer(ctx context.Context, id string) (wire.Customer, error) {
	if err := s.requireAnyKey(); err != nil {
		return wire.Customer{}, err
	}
	return readByID(ctx, s, ledger.KindCustomer, id, func(tx *store.Tx, _ store.Key) (wire.Customer, bool) { return showCustomer(tx, id) })
}

package dispatcher

import (
	"context"
	"slices"

	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/aws/secrets"
	"github.com/paidonce/paidonce/shared/domain/destination"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

const (
	// maxSearched is how many of an address's latest orders and unaccepted payments a reminder looks through.
	maxSearched = 500
	// ordersPerRead is how many orders are held in memory at once.
	ordersPerRead = 20
)

// serveReminder turns a buyer's request for their orders into deliveries, and returns their keys.
func (d *Dispatcher) serveReminder(ctx context.Context, reminder store.Key) ([]store.Key, error) {
	all, err := d.stack.Destinations.All(ctx, secrets.MinAge)
	if err != nil {
		return nil, err
	}
	orders, err := d.ordersToRemindOf(ctx, reminder)
	if err != nil {
		return nil, err
	}
	mailers := destination.Email.NamesIn(all)
	return d.stack.Commit(ctx, func(tx *store.Tx) error { ledger.ServeReminder(tx, reminder, orders, mailers); return nil })
}

// ordersToRemindOf returns the latest orders that may be mailed to a reminder's address.
func (d *Dispatcher) ordersToRemindOf(ctx context.Context, reminder store.Key) ([]store.Key, error) {
	entries, _, err := d.stack.Table.Page(ctx, dynamo.Owned(ledger.ReminderOwners(reminder)...), dynamo.Range{Backward: true, Limit: maxSearched})
	if err != nil {
		return nil, err
	}
	var candidates []store.Key
	for _, entry := range entries {
		if key := ledger.Mentioned(entry.Key); key.Kind() == ledger.KindOrder && !slices.Contains(candidates, key) {
			candidates = append(candidates, key)
		}
	}

	var orders []store.Key
	for batch := range slices.Chunk(candidates, ordersPerRead) {
		var found []store.Key
		err := d.stack.Read(ctx, func(tx *store.Tx) error {
			found = slices.DeleteFunc(slices.Clone(batch), func(order store.Key) bool { return !ledger.BelongsInReminder(tx, reminder, order) })
			return nil
		})
		if err != nil {
			return nil, err
		}
		orders = append(orders, found...)
		if len(orders) >= ledger.MaxReminderOrders {
			return orders[:ledger.MaxReminderOrders], nil
		}
	}
	return orders, nil
}

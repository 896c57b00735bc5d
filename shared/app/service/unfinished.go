package service

import (
	"context"

	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// unfinished returns some of the work that Status counts, placed by when it began, as a list would have it.
func (s *Service) unfinished(ctx context.Context, wanted func(store.Key) bool) ([]dynamo.Entry, error) {
	due, _, err := s.stack.FirstOf(ctx, dynamo.Due())
	var entries []dynamo.Entry
	for _, e := range due {
		if wanted(e.Key) {
			entries = append(entries, dynamo.Entry{Key: e.Key, Position: dynamo.Position(e.Since, e.Key), IndexKeys: store.IndexKeys{At: e.Since}})
		}
	}
	return entries, err
}

// PendingDeliveries lists the deliveries that Status counts.
func (s *Service) PendingDeliveries(ctx context.Context, w wire.Window) (wire.Page[wire.Delivery], error) {
	if err := s.requireSupport(); err != nil {
		return wire.Page[wire.Delivery]{}, err
	}
	from := func(ctx context.Context, r dynamo.Range) ([]dynamo.Entry, bool, error) {
		entries, err := s.unfinished(ctx, engine.IsForDispatcher)
		page, more := r.Cut(entries)
		return page, more, err
	}
	return list(ctx, s, w, from, showPendingDelivery)
}

func showPendingDelivery(tx *store.Tx, key store.Key) (wire.Delivery, bool) {
	if key.Kind() == ledger.KindDelivery {
		return showDelivery(tx, key), store.Peek[ledger.Delivery](tx, key).Due != 0
	}
	reminder := store.Peek[ledger.Reminder](tx, key)
	return wire.Delivery{
		Action:    ledger.OrderRecovered,
		Status:    ledger.DeliveryPending,
		State:     wire.DeliveryState(ledger.DeliveryPending),
		Summary:   "A buyer asked for their keys again, and their orders have yet to be looked up.",
		CreatedAt: reminder.IndexKeys().Since.Std(),
	}, reminder.Due != 0
}

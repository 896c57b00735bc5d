package service

import (
	"context"
	"slices"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/aws/queue"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// unfinished is the source of some of the work that Status counts, placed by when it began, as a list would have it.
// It reads the due index once, however many pages are asked of it.
func (s *Service) unfinished(wanted func(store.Key) bool) source {
	var entries []dynamo.Entry
	isRead := false
	return func(ctx context.Context, r dynamo.Range) ([]dynamo.Entry, bool, error) {
		if !isRead {
			due, _, err := s.stack.FirstOf(ctx, dynamo.Due())
			if err != nil {
				return nil, false, err
			}
			entries = placeBySince(due, wanted)
			isRead = true
		}
		page, more := r.Cut(slices.Clone(entries))
		return page, more, nil
	}
}

func placeBySince(due []dynamo.Entry, wanted func(store.Key) bool) []dynamo.Entry {
	var entries []dynamo.Entry
	for _, e := range due {
		if wanted(e.Key) {
			entries = append(entries, dynamo.Entry{Key: e.Key, Position: dynamo.Position(e.Since, e.Key), IndexKeys: store.IndexKeys{At: e.Since}})
		}
	}
	return entries
}

// PendingDeliveries lists the deliveries that Status counts.
func (s *Service) PendingDeliveries(ctx context.Context, w wire.Window) (wire.Page[wire.Delivery], error) {
	if err := s.requireSupport(); err != nil {
		return wire.Page[wire.Delivery]{}, err
	}
	return list(ctx, s, w, s.unfinished(queue.IsDelivery), showPendingDelivery)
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

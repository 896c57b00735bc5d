package service

import (
	"context"

	"github.com/paidonce/paidonce/shared/app/wire"
)

// Status counts what is unfinished.
func (s *Service) Status(ctx context.Context) (wire.Status, error) {
	if err := s.requireAnyKey(); err != nil {
		return wire.Status{}, err
	}
	b, err := s.stack.Backlog(ctx)
	return wire.Status{
		PendingEvents:            b.Pending.Count,
		OldestPendingEvent:       b.Pending.Oldest.Std(),
		UnappliedEvents:          b.Events.Count,
		OldestUnappliedEvent:     b.Events.Oldest.Std(),
		WaitingEvents:            b.Waiting.Count,
		OldestWaitingEvent:       b.Waiting.Oldest.Std(),
		PendingDeliveries:        b.Deliveries.Count,
		OldestPendingDelivery:    b.Deliveries.Oldest.Std(),
		OpenReviews:              b.Reviews.Count,
		OldestOpenReview:         b.Reviews.Oldest.Std(),
		UnfulfilledPayments:      b.Unfulfilled.Count,
		OldestUnfulfilledPayment: b.Unfulfilled.Oldest.Std(),
		PausedDestinations:       b.Paused.Count,
		PendingErasures:          b.Erasures.Count,
		Capped:                   b.Reviews.Capped || b.Unfulfilled.Capped || b.Pending.Capped || b.Paused.Capped,
		ReviewsCapped:            b.Reviews.Capped,
		UnfulfilledCapped:        b.Unfulfilled.Capped,
		WorkCapped:               b.Pending.Capped,
	}, err
}

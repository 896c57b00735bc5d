// Package sweeper enqueues whatever is overdue, so that no work depends on a queue message.
// It also measures the backlog, tells people of new reviews, and keeps the totals of payments.
package sweeper

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/paidonce/paidonce/shared/app"
	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/app/totals"
	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/aws/telemetry"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

const (
	pageSize = 1000
	// maxPages bounds what one sweep adds to queues that may already be behind. The oldest work goes first.
	maxPages = 20
	// measureEvery keeps the local stack, which sweeps each second, from measuring and counting as often.
	measureEvery = 30 * time.Second
)

// Sweeper is the scheduled function. Sweeps may overlap: what they change, they commit as any rule does.
type Sweeper struct {
	// Alert carries the digest.
	Alert Alert

	stack    *app.Stack
	measured atomic.Int64
}

// New makes a sweeper.
func New(s *app.Stack) *Sweeper { return &Sweeper{stack: s, Alert: alertOf(s)} }

// Handle runs one sweep. The Sweeps metric counts only those that enqueued all that was overdue.
func (s *Sweeper) Handle(ctx context.Context) error {
	if err := s.stack.ClaimTable(ctx); err != nil {
		return err
	}
	now := event.At(time.Now())
	toTell, err := s.sweep(ctx, now)
	measures := err == nil && now >= event.Time(s.measured.Load()).Add(measureEvery)
	if measures {
		s.measured.Store(int64(now))
		err = s.measure(ctx, now)
	}
	// Notices and totals come last, so that their failure holds up no payment and blinds no alarm.
	if len(toTell) > 0 {
		reviews := slices.DeleteFunc(toTell, func(key store.Key) bool { return key == ledger.DigestKey })
		err = errors.Join(err, s.tellOf(ctx, reviews), s.mailDigest(ctx))
	}
	if measures {
		err = errors.Join(err, s.refile(ctx), totals.RollUp(ctx, s.stack.Engine))
	}
	return err
}

// sweep enqueues the workers' overdue keys. It returns the rest: the new reviews, and the digest if that is due.
func (s *Sweeper) sweep(ctx context.Context, now event.Time) (toTell []store.Key, _ error) {
	var failures []error
	overdue := dynamo.Range{Until: now + 1, Limit: pageSize}
	for range maxPages {
		page, more, err := s.stack.Table.Page(ctx, dynamo.DueAndTimers(), overdue)
		var work []store.Key
		for _, entry := range page {
			if isForSweeper(entry.Key) {
				toTell = append(toTell, entry.Key)
			} else {
				work = append(work, entry.Key)
			}
		}
		failures = append(failures, err, s.stack.Queues.Send(ctx, work))
		if !more {
			break
		}
		overdue.After = page[len(page)-1].Position
	}
	return toTell, errors.Join(failures...)
}

func (s *Sweeper) measure(ctx context.Context, now event.Time) error {
	b, err := s.stack.Backlog(ctx)
	if err != nil {
		return err
	}
	count := func(m telemetry.Metric, t engine.Tally) telemetry.Reading {
		return telemetry.Reading{Metric: m, Value: int64(t.Count)}
	}
	age := func(m telemetry.Metric, t engine.Tally) telemetry.Reading {
		if t.Oldest == 0 {
			return telemetry.Reading{Metric: m}
		}
		return telemetry.Reading{Metric: m, Value: int64(max(now-t.Oldest, 0) / 1000)}
	}
	s.stack.Log.Gauge(ctx, "swept", telemetry.Reading{Metric: telemetry.Sweeps, Value: 1},
		count(telemetry.PendingEvents, b.Pending), age(telemetry.OldestPendingEventSeconds, b.Pending),
		count(telemetry.WaitingPayments, b.Waiting),
		count(telemetry.UnfulfilledPayments, b.Unfulfilled), age(telemetry.OldestUnfulfilledPaymentSeconds, b.Unfulfilled),
		count(telemetry.PendingDeliveries, b.Deliveries), age(telemetry.OldestPendingDeliverySeconds, b.Deliveries),
		count(telemetry.OpenReviews, b.Reviews), count(telemetry.PausedDestinations, b.Paused),
		age(telemetry.OldestCatchUpSeconds, b.Connections))
	return nil
}

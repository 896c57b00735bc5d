// Package dispatcher sends outbox entries to merchants' services, Slack and buyers, under a lease that it records first.
package dispatcher

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/paidonce/paidonce/shared/app"
	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/aws/queue"
	"github.com/paidonce/paidonce/shared/aws/secrets"
	"github.com/paidonce/paidonce/shared/domain/destination"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// recordTime is what a dispatcher keeps, beyond a request's timeout, to take its lease and record the outcome.
const recordTime = 2 * time.Second

// Dispatcher is the delivery queue's worker.
type Dispatcher struct {
	engine.Worker
	// Transport makes the requests, to SES too. It must not resend one by itself, and only
	// for a request that never left may it return a *net.OpError whose Op is "dial".
	Transport http.RoundTripper

	stack *app.Stack
}

// New makes a dispatcher.
func New(s *app.Stack) *Dispatcher {
	timeout := s.Config.Timers().Delivery
	d := &Dispatcher{stack: s, Transport: newTransport(timeout/2, s.Config.Local)}
	d.Worker = engine.Worker{Engine: s.Engine, Step: d.step, Owns: queue.IsDelivery, Needs: timeout + recordTime}
	return d
}

func (d *Dispatcher) step(ctx context.Context, key store.Key) ([]store.Key, error) {
	switch key.Kind() {
	case ledger.KindDelivery:
		return d.deliver(ctx, key)
	case ledger.KindReminder:
		return d.serveReminder(ctx, key)
	}
	return nil, refusal.Invalid.Errorf("", "%q names no delivery", key)
}

// channel is how one delivery reaches one kind of destination.
type channel interface {
	// begin is the rule that takes the lease.
	begin(tx *store.Tx, key store.Key, r ledger.Recovery) ledger.Delivery
	// send does the leased task, before the context ends, and classifies what came of it.
	send(ctx context.Context, begun ledger.Delivery) ledger.Outcome
}

func (d *Dispatcher) channelTo(to destination.Destination) channel {
	switch to.Kind {
	case destination.Email:
		return &mailChannel{dispatcher: d, to: to}
	case destination.Slack:
		return slackChannel{dispatcher: d, to: to}
	default:
		return webhookChannel{dispatcher: d, to: to}
	}
}

func (d *Dispatcher) deliver(ctx context.Context, key store.Key) ([]store.Key, error) {
	// The settings are at most a second old, so a retry that follows a mended URL or secret uses it.
	to, known, err := d.stack.Destinations.Require(ctx, ledger.DestinationOf(key), secrets.MinAge)
	if err != nil {
		return nil, err
	}
	recovery := to.Policy(d.stack.Config.Timers().Settle)
	via := d.channelTo(to)
	var begun ledger.Delivery
	ready, err := d.stack.Commit(ctx, func(tx *store.Tx) error { begun = via.begin(tx, key, recovery); return nil })
	if err != nil || begun.Task == "" {
		return ready, err
	}
	outcome := unsent(begun, "the destination is not configured")
	if known {
		outcome = d.call(ctx, via, begun)
	}
	d.stack.Log.LogAttrs(ctx, slog.LevelInfo, "delivery", slog.String("id", begun.ID), slog.String("destination", begun.Destination),
		slog.String("task", string(begun.Task)), slog.String("outcome", outcome.Detail))
	return d.record(ctx, key, begun, recovery, outcome)
}

// call is the fence: a request starts only if it will be over before the lease is, and in time to record its outcome.
func (d *Dispatcher) call(ctx context.Context, via channel, begun ledger.Delivery) ledger.Outcome {
	end := time.Now().Add(d.stack.Config.Timers().Delivery)
	if deadline, ok := ctx.Deadline(); end.After(begun.Due.Std()) || ok && end.After(deadline) {
		return unsent(begun, "there was no time left to start it")
	}
	ctx, cancel := context.WithDeadline(ctx, end)
	defer cancel()
	return via.send(ctx, begun)
}

// record tries several times, since an outcome that is lost here becomes an unknown one.
func (d *Dispatcher) record(ctx context.Context, key store.Key, begun ledger.Delivery, r ledger.Recovery, o ledger.Outcome) (ready []store.Key, err error) {
	for attempt := range 4 {
		time.Sleep(time.Duration(attempt) * 100 * time.Millisecond)
		ready, err = d.stack.Commit(ctx, func(tx *store.Tx) error { ledger.EndDelivery(tx, key, begun, r, o); return nil })
		if err == nil || ctx.Err() != nil {
			break
		}
	}
	return ready, err
}

package engine

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/paidonce/paidonce/shared/aws/telemetry"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// Worker is a function that one of the queues triggers.
type Worker struct {
	Engine *Engine
	// Step does the work that is due on a key, and returns the keys that this made ready.
	Step func(ctx context.Context, key store.Key) ([]store.Key, error)
	// Finish, if it is set, runs after all of a batch's steps.
	Finish func(ctx context.Context)
	// Owns tells its own keys, which it goes on with directly: a function never sends to the queue that triggers it.
	Owns func(store.Key) bool
	// Needs is the time that a step must have left to be started.
	Needs time.Duration
}

const (
	// margin is kept back from the function's deadline, to record failures and answer.
	margin = 2 * time.Second
	// maxSteps bounds the steps that run at once for one batch.
	maxSteps = 16
)

// Handle works on a batch's messages side by side, and names those that failed. On a table of the other mode it does nothing.
// Follow-up work that fails or runs out of time fails no message: it is due, so the sweeper has it.
func (w *Worker) Handle(ctx context.Context, batch events.SQSEvent) (events.SQSEventResponse, error) {
	if err := w.Engine.CheckMode(ctx); err != nil {
		return events.SQSEventResponse{}, err
	}
	var wg sync.WaitGroup
	slots := make(chan struct{}, maxSteps)
	var run func(key store.Key) bool
	run = func(key store.Key) bool {
		slots <- struct{}{}
		ready, ok := w.step(ctx, key)
		<-slots
		var others []store.Key
		for _, next := range ready {
			if w.Owns(next) {
				wg.Go(func() { run(next) })
			} else {
				others = append(others, next)
			}
		}
		w.Engine.Enqueue(ctx, others...)
		return ok
	}
	done := make([]bool, len(batch.Records))
	for i, message := range batch.Records {
		wg.Go(func() { done[i] = run(store.Key(message.Body)) })
	}
	wg.Wait()
	if w.Finish != nil && HasTime(ctx, margin) {
		w.Finish(ctx)
	}

	response := events.SQSEventResponse{BatchItemFailures: []events.SQSBatchItemFailure{}}
	for i, message := range batch.Records {
		if !done[i] {
			response.BatchItemFailures = append(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: message.MessageId})
		}
	}
	return response, nil
}

func (w *Worker) step(ctx context.Context, key store.Key) ([]store.Key, bool) {
	if !HasTime(ctx, margin+w.Needs) {
		return nil, false
	}
	ready, err := w.try(ctx, key)
	if err == nil {
		return ready, true
	}
	w.Engine.Log.Count(ctx, telemetry.WorkerFailures, "", "work failed", slog.String("key", fmt.Sprintf("%.300s", key)), telemetry.Err(err))
	ctx, cancel := Sooner(ctx, margin/4)
	defer cancel()
	if _, err := w.Engine.Commit(ctx, func(tx *store.Tx) error { ledger.RecordFailure(tx, key, err); return nil }); err != nil {
		w.Engine.Log.WarnContext(ctx, "failure not recorded", telemetry.Err(err))
	}
	return nil, false
}

// try keeps one message's panic from failing the others.
func (w *Worker) try(ctx context.Context, key store.Key) (ready []store.Key, err error) {
	defer Recover(&err)
	ctx, cancel := Sooner(ctx, margin)
	defer cancel()
	return w.Step(ctx, key)
}

// Recover turns a panic into an error, when it is deferred. A goroutine that a step starts needs its own, or its panic ends the process.
func Recover(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("panic: %v", r)
	}
}

// Sooner moves a context's deadline, if it has one, earlier. Lambda leaves no time after its own.
func Sooner(ctx context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithDeadline(ctx, deadline.Add(-by))
	}
	return context.WithCancel(ctx)
}

// HasTime reports whether a context has at least some time left. One with no deadline always has.
func HasTime(ctx context.Context, needed time.Duration) bool {
	deadline, ok := ctx.Deadline()
	return !ok || time.Until(deadline) >= needed
}

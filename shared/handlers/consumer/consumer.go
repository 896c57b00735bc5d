// Package consumer applies stored events to payments and orders, and carries out erasures.
package consumer

import (
	"context"
	"time"

	"github.com/paidonce/paidonce/shared/app"
	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/app/erasure"
	"github.com/paidonce/paidonce/shared/app/intake"
	"github.com/paidonce/paidonce/shared/aws/queue"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// New makes the event queue's worker.
func New(s *app.Stack) *engine.Worker {
	c := &consumer{stack: s}
	return &engine.Worker{
		Engine: s.Engine,
		Step:   c.step,
		Finish: func(ctx context.Context) { c.notes.Flush(ctx, s.Engine) },
		Owns:   queue.IsEvent,
		Needs:  500 * time.Millisecond,
	}
}

type consumer struct {
	stack *app.Stack
	// notes are written after a batch, so that no grant or delivery waits for them.
	notes intake.Noter
}

func (c *consumer) step(ctx context.Context, key store.Key) ([]store.Key, error) {
	if key.Kind() == ledger.KindErasure {
		return erasure.Continue(ctx, c.stack.Engine, key)
	}
	var note intake.Note
	ready, err := c.stack.Commit(ctx, func(tx *store.Tx) error {
		note = noteOf(tx, key)
		return ledger.Process(tx, key)
	})
	if note.Outcome == intake.Accepted {
		c.notes.Add(note)
	}
	return ready, err
}

// noteOf describes an event that is still to be applied. For any other work it gives the zero note.
func noteOf(tx *store.Tx, key store.Key) intake.Note {
	if key.Kind() != ledger.KindEvent {
		return intake.Note{}
	}
	e := store.Get[ledger.Event](tx, key)
	if e.Due == 0 {
		return intake.Note{}
	}
	return intake.NoteOf(key, e, tx.Mode)
}

package engine

import (
	"context"

	"github.com/paidonce/paidonce/shared/domain/store"
)

// Preview returns what a rule would commit.
func (e *Engine) Preview(ctx context.Context, rule store.Rule) (store.Changeset, error) {
	return e.runRule(ctx, rule, newVersion(), Snapshot{})
}

// CommitPreview commits what Preview returned, once, and enqueues the work that this made ready.
// A *dynamo.StaleError means that it has to be previewed again.
func (e *Engine) CommitPreview(ctx context.Context, changes store.Changeset) error {
	if err := e.commitChanges(ctx, changes); err != nil {
		return err
	}
	e.Enqueue(ctx, changes.Ready()...)
	return nil
}

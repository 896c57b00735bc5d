package receiver

import (
	"cmp"
	"context"
	"time"

	"github.com/paidonce/paidonce/shared/aws/telemetry"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// sideTimeout bounds a call that the answer does not depend on.
const sideTimeout = time.Second

// accept stores an arrival once, and wakes the consumer if it still has work to do on it. It returns the event's key and a word for the outcome.
func (r *Receiver) accept(ctx context.Context, a ledger.Arrival) (store.Key, string, error) {
	key, admitted := a.Admit()
	e := admitted
	if e.IsUnderway() && r.isKnown(ctx, e) {
		e = new(*admitted) // A repeat is compared as it was admitted, since an ignored event conflicts with nothing.
		e.IgnoreAsKnown()
	}
	first, existed, err := r.stack.Insert(ctx, key, e)
	switch {
	case err != nil:
		return "", "", err
	case existed:
		return r.acceptRepeat(ctx, a, key, admitted, first)
	}
	r.noteAuthentic(key, e, false)
	r.wake(ctx, key, e)
	if e.Status == ledger.EventIgnored {
		return key, "ignored", nil
	}
	return key, "stored", nil
}

// acceptRepeat deals with an arrival whose key is taken by the first event with its id.
// That proves nothing about the queue, since the first may be this request's own write.
func (r *Receiver) acceptRepeat(ctx context.Context, a ledger.Arrival, key store.Key, e, first *ledger.Event) (store.Key, string, error) {
	r.confirm(ctx, key, first)
	conflictKey, conflicting, err := a.Conflict(key, e, first)
	switch {
	case err != nil:
		return "", "", err
	case conflicting != nil:
		return conflictKey, "conflict", r.keepConflicting(ctx, conflictKey, conflicting)
	}
	r.noteAuthentic(key, e, true)
	r.wake(ctx, key, first)
	return key, "duplicate", nil
}

// keepConflicting stores a version of an event that has other facts than the first, under a key of its own.
func (r *Receiver) keepConflicting(ctx context.Context, key store.Key, e *ledger.Event) error {
	first, existed, err := r.stack.Insert(ctx, key, e)
	if err != nil {
		return err
	}
	r.noteAuthentic(key, e, existed)
	r.wake(ctx, key, cmp.Or(first, e))
	return nil
}

// wake enqueues a stored event, unless its work is done.
func (r *Receiver) wake(ctx context.Context, key store.Key, e *ledger.Event) {
	if e.Due == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, sideTimeout)
	defer cancel()
	r.stack.Enqueue(ctx, key)
}

// isKnown reports whether an event that is underway can change nothing. If that cannot be found out in time, the consumer gets the event as usual.
func (r *Receiver) isKnown(ctx context.Context, e *ledger.Event) bool {
	ctx, cancel := context.WithTimeout(ctx, sideTimeout)
	defer cancel()
	var known bool
	err := r.stack.Read(ctx, func(tx *store.Tx) error {
		known = ledger.IsKnown(tx, e)
		return nil
	})
	if err != nil {
		r.stack.Log.WarnContext(ctx, "payment not read", telemetry.Err(err))
		return false
	}
	return known
}

// confirm notes that a webhook has come for an event that catching up found first. If that fails, the webhook only looks lost.
func (r *Receiver) confirm(ctx context.Context, key store.Key, first *ledger.Event) {
	if !first.AwaitsWebhook() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, sideTimeout)
	defer cancel()
	if _, err := r.stack.Commit(ctx, func(tx *store.Tx) error { ledger.ConfirmWebhook(tx, key); return nil }); err != nil {
		r.stack.Log.WarnContext(ctx, "webhook not noted", telemetry.Err(err))
	}
}

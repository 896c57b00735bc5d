package receiver

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/paidonce/paidonce/shared/app/intake"
	"github.com/paidonce/paidonce/shared/aws/telemetry"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/signature"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/providers"
)

// reject logs, counts and notes a request with a bad signature.
func (r *Receiver) reject(ctx context.Context, endpoint string, err error) {
	cause := intake.Wrong
	switch {
	case errors.Is(err, signature.ErrMissing):
		cause = intake.Missing
	case errors.Is(err, signature.ErrMalformed):
		cause = intake.Malformed
	case errors.Is(err, signature.ErrStale):
		cause = intake.Stale
	}
	r.stack.Log.Count(ctx, telemetry.SignatureFailures, string(cause), "rejected", slog.String("endpoint", endpoint), telemetry.Err(err))
	r.notes.Add(intake.Note{Endpoint: endpoint, Outcome: cause, Entry: intake.Entry{At: event.At(time.Now()), Detail: err.Error()}})
}

// noteAuthentic notes a webhook that had a good signature, if that is news. An ordinary one is news only after a trouble:
// the consumer notes the rest, where no provider waits for the answer.
func (r *Receiver) noteAuthentic(key store.Key, e *ledger.Event, isDuplicate bool) {
	if e.Facts.Type == providers.PingType {
		return // The stack signed it itself, so it says nothing of the provider's secret.
	}
	note := intake.NoteOf(key, e, r.stack.Config.Mode)
	if isDuplicate {
		note = intake.Note{Endpoint: e.Endpoint, Outcome: intake.Duplicate, Entry: intake.Entry{At: e.Received}}
	}
	isOrdinary := isDuplicate || note.Outcome == intake.Accepted
	if !isOrdinary || r.notes.LastWasTrouble(e.Endpoint) {
		r.notes.Add(note)
	}
}

package intake

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/aws/telemetry"
	"github.com/paidonce/paidonce/shared/domain/store"
)

const (
	// noteEvery is how often an outcome is noted while nothing else comes to its endpoint.
	noteEvery = 30 * time.Second
	// maxTurns is how often in that time it is noted again because it follows one that says otherwise.
	maxTurns = 3
	// flushTimeout bounds the writing of notes, on which no answer depends.
	flushTimeout = time.Second
)

// Noter writes one process's notes, and passes over most of them: a flood causes no more calls than a trickle.
// The zero Noter is ready. Only known endpoints get here, so it stays small.
type Noter struct {
	mu sync.Mutex
	// last has the outcome of each endpoint's latest note, or of a trouble that outlasts it.
	last    map[string]Outcome
	periods map[topic]period
	// unwritten are the notes that the next Flush writes.
	unwritten map[topic]Note
}

// topic is one outcome at one endpoint.
type topic struct {
	endpoint string
	outcome  Outcome
}

// period is the time of noteEvery that a note of a topic began.
type period struct {
	// start is by the wall clock, which goes on while Lambda freezes the process.
	start time.Time
	turns int
}

// Add keeps a note for the next Flush, unless one like it was kept lately.
func (n *Noter) Add(note Note) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.last == nil {
		n.last = map[string]Outcome{}
		n.periods = map[topic]period{}
		n.unwritten = map[topic]Note{}
	}
	t := topic{note.Endpoint, note.Outcome}
	p := n.periods[t]
	switch {
	case time.Since(p.start) >= noteEvery:
		p = period{start: time.Now().Round(0)}
	case differ(n.last[note.Endpoint], note.Outcome) && p.turns < maxTurns:
		p.turns++
	default:
		return
	}
	n.periods[t] = p
	if !outlasts(n.last[note.Endpoint], note.Outcome) {
		n.last[note.Endpoint] = note.Outcome
	}
	n.unwritten[t] = note
}

// outlasts reports whether an event that could not be used still counts after a later outcome. An ignored or repeated event proves only the secret.
func outlasts(earlier, later Outcome) bool {
	wasUnusable := earlier != "" && earlier.IsTrouble() && !earlier.IsRefusal()
	return wasUnusable && (later == Ignored || later == Duplicate)
}

// LastWasTrouble reports whether this process's latest note about an endpoint was of a trouble.
func (n *Noter) LastWasTrouble(endpoint string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	outcome, noted := n.last[endpoint]
	return noted && outcome.IsTrouble()
}

// Flush writes the notes that were kept. Their order is fixed, so that a seeded simulation replays exactly.
func (n *Noter) Flush(ctx context.Context, e *engine.Engine) {
	n.mu.Lock()
	notes := slices.SortedFunc(maps.Values(n.unwritten), func(a, b Note) int {
		return cmp.Or(cmp.Compare(a.Endpoint, b.Endpoint), cmp.Compare(a.Outcome, b.Outcome))
	})
	clear(n.unwritten)
	n.mu.Unlock()
	Write(ctx, e, notes)
}

// Write records some notes. A failure only leaves an endpoint's health a little out of date, so it is logged and no more.
func Write(ctx context.Context, e *engine.Engine, notes []Note) {
	if len(notes) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, flushTimeout)
	defer cancel()
	record := func(tx *store.Tx) error {
		for _, note := range notes {
			addNote(tx, note)
		}
		return nil
	}
	if _, err := e.Commit(ctx, record); err != nil {
		e.Log.WarnContext(ctx, "endpoint's health not noted", telemetry.Err(err))
	}
}

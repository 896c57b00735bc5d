// Package intake remembers what last came to each endpoint, so that its health can be told without reading the stack's events.
package intake

import (
	"cmp"
	"maps"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// KindLog is the kind of a Log's item. The rest of the key is the endpoint's name.
const KindLog store.Kind = "rejections"

// Outcome is what became of something that came to an endpoint. For an event that cannot be applied, it is the reason for its review.
type Outcome string

// The outcomes that show an endpoint at work.
const (
	Accepted  Outcome = "accepted"
	Ignored   Outcome = "ignored"
	Duplicate Outcome = "duplicate"
	Pulled    Outcome = "pulled"
)

// The outcomes of a request that is refused for its signature.
const (
	Missing   Outcome = "missing"
	Malformed Outcome = "malformed"
	Wrong     Outcome = "wrong"
	Stale     Outcome = "stale"
)

// TestEvent is the outcome of a test event at a live stack.
const TestEvent Outcome = "test_event"

// IsTrouble reports whether something was refused or could not be used.
func (o Outcome) IsTrouble() bool {
	return o != Accepted && o != Ignored && o != Duplicate && o != Pulled
}

// IsRefusal reports whether a request was refused for its signature. Anyone can cause that.
func (o Outcome) IsRefusal() bool { return o == Missing || o == Malformed || o == Wrong || o == Stale }

// Log is what last came to one endpoint.
type Log struct {
	// Latest has the latest entry of each outcome. The outcomes are a fixed few, so the item cannot grow.
	Latest map[Outcome]Entry `json:"latest,omitempty"`
}

// Entry is one request or event. It holds nothing that the sender wrote.
type Entry struct {
	// At is when it came.
	At event.Time `json:"at"`
	// Detail says in our own words why a request was refused.
	Detail string `json:"detail"`
	// Event is the name in the key of the event that it stored, if it stored one.
	Event string `json:"event"`
}

// IndexKeys puts the log in no index.
func (*Log) IndexKeys() store.IndexKeys { return store.IndexKeys{} }

// NewestFirst returns the outcomes that the log has, by the time of their entries.
func (l *Log) NewestFirst() []Outcome {
	return slices.SortedFunc(maps.Keys(l.Latest), func(a, b Outcome) int {
		return cmp.Or(cmp.Compare(l.Latest[b].At, l.Latest[a].At), cmp.Compare(a, b))
	})
}

// Note is an entry for an endpoint's log.
type Note struct {
	Endpoint string
	Outcome  Outcome
	Entry
}

// NoteOf describes a new event at a stack of some mode.
func NoteOf(key store.Key, e *ledger.Event, mode event.Mode) Note {
	note := Note{Endpoint: e.Endpoint, Outcome: Accepted, Entry: Entry{At: e.Received, Event: key.Name()}}
	switch {
	case e.Problem != "":
		note.Outcome = Outcome(e.Problem)
	case e.Facts.Mode == event.Test && mode == event.Live:
		note.Outcome = TestEvent
	case e.Status == ledger.EventIgnored:
		note.Outcome = Ignored
	case e.Pulled.At != 0:
		note.Outcome = Pulled
	}
	return note
}

// addNote puts a note in its log, unless the log already tells as much. So many processes write no more often than one.
func addNote(tx *store.Tx, n Note) {
	log := store.Get[Log](tx, KindLog.Key(n.Endpoint))
	if !log.lacks(n) {
		return
	}
	if log.Latest == nil {
		log.Latest = map[Outcome]Entry{}
	}
	log.Latest[n.Outcome] = n.Entry
}

// lacks reports whether the entry that a note would replace is old, or was followed by one that says otherwise of the endpoint.
func (l *Log) lacks(n Note) bool {
	old := l.Latest[n.Outcome]
	if n.At < old.At {
		return false
	}
	for outcome, entry := range l.Latest {
		if differ(outcome, n.Outcome) && entry.At >= old.At {
			return true
		}
	}
	return n.At >= old.At.Add(noteEvery)
}

// differ reports whether two outcomes say different things of an endpoint's health.
func differ(a, b Outcome) bool {
	return a.IsTrouble() != b.IsTrouble() || a.IsRefusal() != b.IsRefusal()
}

package standin

import (
	"iter"
	"time"

	"github.com/tidwall/btree"
)

// position orders values by their time in milliseconds, and then by when they were added. No value has the serial 0.
type position struct {
	at, serial int64
}

func (p position) before(q position) bool { return p.at < q.at || p.at == q.at && p.serial < q.serial }

type entry[T any] struct {
	position
	value T
}

// timeline keeps values in order of time. Its zero value is empty.
type timeline[T any] struct {
	tree  *btree.BTreeG[entry[T]]
	added int64
}

func (t *timeline[T]) entries() *btree.BTreeG[entry[T]] {
	if t.tree == nil {
		t.tree = btree.NewBTreeGOptions(func(a, b entry[T]) bool { return a.before(b.position) }, btree.Options{NoLocks: true})
	}
	return t.tree
}

func (t *timeline[T]) add(at int64, value T) position {
	t.added++
	p := position{at, t.added}
	t.entries().Set(entry[T]{p, value})
	return p
}

func (t *timeline[T]) remove(p position) { t.entries().Delete(entry[T]{position: p}) }

// takeUpTo removes and yields the values up to a time, oldest first.
func (t *timeline[T]) takeUpTo(at int64) iter.Seq[T] {
	return func(yield func(T) bool) {
		for {
			oldest, found := t.entries().Min()
			if !found || oldest.at > at {
				return
			}
			t.remove(oldest.position)
			if !yield(oldest.value) {
				return
			}
		}
	}
}

// between yields the values that lie strictly between two positions.
func (t *timeline[T]) between(low, high position, newestFirst bool) iter.Seq[T] {
	return func(yield func(T) bool) {
		walk := t.entries().Ascend
		start := low
		if newestFirst {
			walk = t.entries().Descend
			start = high
		}
		walk(entry[T]{position: start}, func(e entry[T]) bool {
			return e.position == start || low.before(e.position) && e.before(high) && yield(e.value)
		})
	}
}

// listedEvent is an entry in Stripe's or Paddle's list.
type listedEvent struct {
	id, eventType, body string
}

// eventLog is such a list. Its zero value is empty.
type eventLog struct {
	timeline[listedEvent]
	byID map[string]position
}

func (l *eventLog) list(at int64, e listedEvent) {
	if l.byID == nil {
		l.byID = map[string]position{}
	}
	if _, isKnown := l.byID[e.id]; !isKnown {
		l.byID[e.id] = l.add(at, e)
	}
}

func (l *eventLog) forgetUpTo(t time.Time) {
	for e := range l.takeUpTo(t.UnixMilli()) {
		delete(l.byID, e.id)
	}
}

// page returns the first events of the wanted types, and whether there are more.
func page(events iter.Seq[listedEvent], isWanted func(eventType string) bool, size int) (first []listedEvent, more bool) {
	for e := range events {
		if !isWanted(e.eventType) {
			continue
		}
		if len(first) == size {
			return first, true
		}
		first = append(first, e)
	}
	return first, false
}

func bodiesOf(events []listedEvent) []string {
	bodies := make([]string, len(events))
	for i, e := range events {
		bodies[i] = e.body
	}
	return bodies
}

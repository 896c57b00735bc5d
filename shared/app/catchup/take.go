package catchup

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/app/intake"
	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/aws/queue"
	"github.com/paidonce/paidonce/shared/aws/telemetry"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/remote"
)

const (
	// maxSideBySide bounds the unrelated events that are applied at once.
	maxSideBySide = 32
	// enqueueEvery is how long deliveries gather. They then share calls to the queue, and none waits for a slow sale.
	enqueueEvery = 250 * time.Millisecond
)

// Missed is a listed event that the table lacks.
type Missed struct {
	ledger.Arrival
	// concerns names what it is about.
	concerns []string
}

// FindMissed returns those of some listed events that the table lacks, in their order. Events from before a time are historic.
func (a *Account) FindMissed(ctx context.Context, listed []remote.Listed, historicBefore event.Time) ([]Missed, error) {
	var arrivals []ledger.Arrival
	for _, l := range listed {
		arrival := a.stack.Arrival(a.name, a.endpoint, providers.NoHeaders, l.Body)
		arrival.Pulled = ledger.Pull{At: cmp.Or(l.At, arrival.Now), Derived: l.Derived, Historic: cmp.Or(l.Earliest, l.At) < historicBefore}
		arrivals = append(arrivals, arrival)
	}
	var missed []Missed
	err := a.stack.Read(ctx, func(tx *store.Tx) error {
		missed = nil
		lacked := slices.DeleteFunc(slices.Clone(arrivals), func(arrival ledger.Arrival) bool { return !ledger.Lacks(tx, arrival) })
		if tx.Loading() {
			return nil
		}
		for _, arrival := range lacked {
			missed = append(missed, Missed{Arrival: arrival, concerns: ledger.Concerns(tx, arrival)})
		}
		return nil
	})
	return missed, err
}

// Take stores and applies missed events. Related ones go in their order, and the others side by side.
// After an error, any of the events may be stored.
func (a *Account) Take(ctx context.Context, missed []Missed) error {
	var deliveries wakeUps
	taken := make(chan error, 1)
	go func() { taken <- a.takeGroups(ctx, groupRelated(missed), &deliveries) }()
	ticker := time.NewTicker(enqueueEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			a.stack.Enqueue(ctx, deliveries.drain()...)
		case err := <-taken:
			a.stack.Enqueue(ctx, deliveries.drain()...)
			if err == nil {
				a.noteLatest(ctx, missed)
			}
			return err
		}
	}
}

// noteLatest tells the endpoint's log of the last event of each outcome.
func (a *Account) noteLatest(ctx context.Context, taken []Missed) {
	var notes []intake.Note
	for _, m := range slices.Backward(taken) {
		key, e := m.Admit()
		note := intake.NoteOf(key, e, m.Mode)
		if !slices.ContainsFunc(notes, func(later intake.Note) bool { return later.Outcome == note.Outcome }) {
			notes = append(notes, note)
		}
	}
	intake.Write(ctx, a.stack.Engine, notes)
}

// awaitedKeys returns the keys of the events whose webhooks should have come.
func awaitedKeys(missed []Missed) []store.Key {
	var keys []store.Key
	for _, m := range missed {
		if m.shouldHaveWebhook() {
			key, _ := m.Admit()
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// shouldHaveWebhook allows for a provider that sends no webhook for some states of an object. It does send one for a payment.
func (m Missed) shouldHaveWebhook() bool {
	isPaid := m.Facts.Payment != nil && m.Facts.Payment.Status == event.Paid
	return !m.Pulled.Historic && (!m.Pulled.Derived || isPaid)
}

func (a *Account) takeGroups(ctx context.Context, groups [][]Missed, deliveries *wakeUps) error {
	drafts := make([]*engine.Draft, len(groups))
	for i := range drafts {
		drafts[i] = a.stack.NewDraft()
	}
	var all errgroup.Group
	all.SetLimit(maxSideBySide)
	for i, related := range groups {
		all.Go(func() (err error) {
			defer engine.Recover(&err)
			return a.takeRelated(ctx, drafts[i], related, deliveries)
		})
	}
	return all.Wait()
}

// takeRelated applies related events in as few commits as it can.
// A draft never spans a call to the provider: that could use up the time to save it, and would be repeated if it lost to another write.
func (a *Account) takeRelated(ctx context.Context, draft *engine.Draft, related []Missed, deliveries *wakeUps) error {
	for len(related) > 0 {
		count, ready, err := takeUntilFetch(ctx, draft, related)
		// A draft that failed may be saved in part. Work on a key that it did not save finds nothing to do.
		a.doReadyWork(ctx, ready, deliveries)
		if err != nil {
			if !dynamo.IsStale(err) {
				a.stack.Log.WarnContext(ctx, "pulled events are taken one at a time", telemetry.Err(err))
			}
			return a.takeSingly(ctx, related, deliveries)
		}
		related = related[count:]
	}
	return nil
}

// takeUntilFetch saves events in one draft, up to and including the first that needs a fetch.
// It returns how many those are and, even after an error, the work that they left ready.
func takeUntilFetch(ctx context.Context, draft *engine.Draft, related []Missed) (count int, ready []store.Key, _ error) {
	for count < len(related) && !slices.ContainsFunc(ready, isFetch) {
		left, err := addToDraft(ctx, draft, related[count])
		ready = append(ready, left...)
		if err != nil {
			return 0, ready, err
		}
		count++
	}
	return count, ready, draft.Save(ctx)
}

// addToDraft applies an event, and does the consumer's work that follows from it. It returns the ready work that it has not done.
func addToDraft(ctx context.Context, draft *engine.Draft, m Missed) (left []store.Key, _ error) {
	ready, err := draft.Commit(ctx, m.apply)
	if err != nil {
		return nil, err
	}
	for ; len(ready) > 0; ready = ready[1:] {
		key := ready[0]
		if !queue.IsEvent(key) {
			left = append(left, key)
			continue
		}
		more, err := draft.Commit(ctx, process(key))
		if err != nil {
			return append(left, ready...), err
		}
		ready = append(ready, more...)
	}
	return left, nil
}

// takeSingly gives each event a commit of its own. If that fails, it stores the event as the receiver would, so that one bad event cannot hold up the list.
func (a *Account) takeSingly(ctx context.Context, related []Missed, deliveries *wakeUps) error {
	for _, m := range related {
		ready, err := a.stack.Commit(ctx, m.apply)
		if err == nil {
			a.doReadyWork(ctx, ready, deliveries)
			continue
		}
		a.stack.Log.WarnContext(ctx, "pulled event left for the consumer", telemetry.Err(err))
		key, admitted := m.Admit()
		if _, _, err := a.stack.Insert(ctx, key, admitted); err != nil {
			return err
		}
	}
	return nil
}

func (m Missed) apply(tx *store.Tx) error {
	ledger.ApplyPulled(tx, m.Arrival)
	return nil
}

// groupRelated puts events that share a concern, directly or through others, in one group. Each group keeps their order.
func groupRelated(missed []Missed) [][]Missed {
	// Each event points to an earlier one of its group, or to itself if it is the first.
	earlier := make([]int, len(missed))
	firstOf := func(i int) int {
		for earlier[i] != i {
			i = earlier[i]
		}
		return i
	}
	seenIn := map[string]int{}
	for i, m := range missed {
		earlier[i] = i
		for _, name := range m.concerns {
			if other, seen := seenIn[name]; seen && name != "" {
				a := firstOf(other)
				b := firstOf(i)
				earlier[max(a, b)] = min(a, b)
			}
			seenIn[name] = i
		}
	}
	groups := make([][]Missed, len(missed))
	for i, m := range missed {
		first := firstOf(i)
		groups[first] = append(groups[first], m)
	}
	return slices.DeleteFunc(groups, func(group []Missed) bool { return group == nil })
}

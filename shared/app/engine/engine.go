// Package engine is the one place where a change is committed: it loads what a
// rule reads, runs the rule, commits on condition that nothing read has
// changed, tries again when something has, and enqueues what became due.
package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/aws/queue"
	"github.com/paidonce/paidonce/shared/aws/secrets"
	"github.com/paidonce/paidonce/shared/aws/telemetry"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// maxAttempts bounds the commits that one call tries. Its context usually ends first.
const maxAttempts = 40

// Engine runs rules against one stack.
type Engine struct {
	Table  *dynamo.Table
	Queues *queue.Queues
	Policy store.Policy
	Log    telemetry.Log
	// Secret is the one from which keys derive. It never changes, so it is read once, when a rule first needs it.
	Secret *secrets.Cache[string]

	turns turns
	// draftReads serves the drafts that run side by side.
	draftReads sharedReads
	secret     atomic.Pointer[string]
	// modeChecked is set once the table is known to have the stack's mode.
	modeChecked atomic.Bool
}

// Snapshot is some items as they were read. An absent one has no Version.
type Snapshot = map[store.Key]store.Item

// Run commits a rule and enqueues the work that it made ready.
func (e *Engine) Run(ctx context.Context, rule store.Rule) error {
	ready, err := e.Commit(ctx, rule)
	e.Enqueue(ctx, ready...)
	return err
}

// Enqueue wakes workers. A failure only delays them until the next sweep.
func (e *Engine) Enqueue(ctx context.Context, keys ...store.Key) {
	if err := e.Queues.Send(ctx, keys); err != nil {
		e.Log.WarnContext(ctx, "left for the sweeper", telemetry.Err(err))
	}
}

// Read runs a rule for what it finds, and commits nothing.
func (e *Engine) Read(ctx context.Context, rule store.Rule) error {
	return e.ReadFrom(ctx, Snapshot{}, rule)
}

// ReadFrom is Read for a request that has already loaded some items. It adds those that it loads itself.
func (e *Engine) ReadFrom(ctx context.Context, loaded Snapshot, rule store.Rule) error {
	_, err := e.runRule(ctx, rule, "", loaded)
	return err
}

// Commit commits a rule and returns the keys of the work that it made ready.
// After any error but a refusal, the commit may or may not have happened.
func (e *Engine) Commit(ctx context.Context, rule store.Rule) ([]store.Key, error) {
	return e.CommitFrom(ctx, Snapshot{}, rule)
}

// CommitFrom is Commit for a request that has already loaded some items.
func (e *Engine) CommitFrom(ctx context.Context, loaded Snapshot, rule store.Rule) ([]store.Key, error) {
	call := newVersion()
	var leaveTurn func()
	for attempt := 1; ; attempt++ {
		ready, err := e.tryCommit(ctx, rule, call, loaded)
		if err == nil {
			return ready, nil
		}
		stale, isStale := errors.AsType[*dynamo.StaleError](err)
		_, refused := errors.AsType[*refusal.Error](err)
		// A refusal has no commit to show that its items were all of one moment, so it stands only if a second read agrees.
		mustConfirm := refused && len(loaded) > 1
		switch {
		case attempt == maxAttempts, !isStale && !mustConfirm:
			return nil, err
		case isStale && leaveTurn == nil:
			leaveTurn = e.turns.take(ctx, stale.Key)
			defer leaveTurn() // It is deferred once, because leaveTurn is set from here on.
		case isStale:
			pause(ctx, attempt)
		}
		fresh, readErr := e.Table.Get(ctx, slices.Collect(maps.Keys(loaded)))
		if readErr != nil {
			return nil, readErr
		}
		if refused && sameVersions(loaded, fresh) {
			return nil, err
		}
		loaded = fresh
	}
}

func sameVersions(a, b Snapshot) bool {
	return maps.EqualFunc(a, b, func(x, y store.Item) bool { return x.Version == y.Version })
}

// tryCommit runs a rule and commits its changes once. A rule that changes nothing needs no commit.
func (e *Engine) tryCommit(ctx context.Context, rule store.Rule, call string, loaded Snapshot) ([]store.Key, error) {
	changes, err := e.runRule(ctx, rule, call, loaded)
	if err != nil || len(changes.Puts) == 0 {
		return nil, err
	}
	if err := e.commitChanges(ctx, changes); err != nil {
		return nil, err
	}
	return changes.Ready(), nil
}

// commitChanges writes a changeset to the table, unless it is too large for one transaction.
func (e *Engine) commitChanges(ctx context.Context, changes store.Changeset) error {
	if err := ledger.CheckSize(changes); err != nil {
		return err
	}
	return e.Table.Commit(ctx, changes, newVersion())
}

// runRule runs a rule again and again, loading what it missed each time, until it has everything that it reads.
func (e *Engine) runRule(ctx context.Context, rule store.Rule, call string, loaded Snapshot) (store.Changeset, error) {
	return e.runRuleWith(ctx, e.Table.Get, rand.Reader, rule, call, loaded)
}

func (e *Engine) runRuleWith(ctx context.Context, get getter, random io.Reader, rule store.Rule, call string, loaded Snapshot) (store.Changeset, error) {
	for {
		env := store.Env{Policy: e.Policy, Now: event.At(time.Now()), Call: call}
		_, _ = random.Read(env.Seed[:]) // It never fails.
		if secret := e.secret.Load(); secret != nil {
			env.Secret = *secret
		}
		changes, err := store.Run(rule, env, loaded)
		if changes.LacksSecret {
			// What the run read may have depended on the secret, so that is asked for again.
			if err := e.loadSecret(ctx); err != nil {
				return store.Changeset{}, err
			}
			continue
		}
		if err != nil || len(changes.Missing) == 0 {
			return changes, err
		}
		items, err := get(ctx, changes.Missing)
		if err != nil {
			return store.Changeset{}, err
		}
		maps.Copy(loaded, items)
	}
}

func (e *Engine) loadSecret(ctx context.Context) error {
	secret, err := e.Secret.Get(ctx, secrets.MaxAge)
	if err == nil {
		e.secret.Store(&secret)
	}
	return err
}

// Insert stores an event unless its key is taken, and otherwise returns the event that has the key.
func (e *Engine) Insert(ctx context.Context, key store.Key, record *ledger.Event) (first *ledger.Event, taken bool, err error) {
	item, err := store.Encode(key, record)
	if err != nil {
		return nil, false, err
	}
	for attempt := 1; ; attempt++ {
		old, err := e.Table.Insert(ctx, item, newVersion())
		if dynamo.IsStale(err) && attempt < maxAttempts {
			pause(ctx, attempt)
			continue
		}
		if err != nil || old.Version == "" {
			return nil, false, err
		}
		first, err = store.Decode[ledger.Event](old)
		return first, true, err
	}
}

// newVersion is 80 random bits, so a version never recurs, even after a table is restored.
func newVersion() string { return rand.Text()[:16] }

// Package store is the transaction kernel. It knows keys, versions and items, and nothing about money.
//
// A Rule is a pure function over a Tx: it reads records with Get and Peek and
// changes them in place, with no SDK, clock or network. Run turns that into a
// Changeset, which package engine commits on condition that nothing read has changed.
package store

import (
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
)

// Rule reads and changes records. It may run many times for one commit, so it
// must have no other effect than on tx and on its own result variables.
type Rule func(tx *Tx) error

// Policy is what rules need to know of their stack.
type Policy struct {
	// Stack is the stack's name.
	Stack string
	Mode  event.Mode
	// Wait is how long a payment may match nothing before a person is asked.
	Wait time.Duration
	// FirstRetry starts every backoff.
	FirstRetry time.Duration
	// Lease is how long a worker owns a piece of work. It outlasts the function's timeout.
	Lease time.Duration
	// Probe is how long a paused destination is left alone before it is first tried again.
	Probe time.Duration
	// IndexLag is how long an index is given to catch up with the table.
	IndexLag time.Duration
	// CatchUp is the time from one round of catching up with a provider to the next.
	CatchUp time.Duration
	// WebhookWait is how long a webhook may come after catching up has found its event, before it counts as lost.
	WebhookWait time.Duration
}

// Env is everything outside the table that a run of a rule depends on.
type Env struct {
	Policy
	Now event.Time
	// Call is the same for every run of one request. A rule stores it to
	// recognize its own commit when the reply to that commit was lost.
	Call string
	// Seed is the source of random ids. It must be unpredictable.
	Seed [32]byte
	// Secret is the stack's own, from which keys derive. It is empty until a rule has needed it.
	Secret string
}

// Changeset is what a run of a rule asks for: more items, or a commit.
type Changeset struct {
	// Missing are items that the rule read and that were not loaded. If there
	// are any, load them and run again; nothing else is set.
	Missing []Key
	// LacksSecret is set if the rule needed Env.Secret. Then too, load it and run again.
	LacksSecret bool
	// Puts are to be written, each on condition that it still has its Version.
	Puts []Item
	// Checks are not written, but must still have their Version too.
	Checks []Item
}

// Ready returns the keys of the work that the changeset makes ready to start.
func (c Changeset) Ready() []Key {
	var keys []Key
	for _, item := range c.Puts {
		if item.Ready() {
			keys = append(keys, item.Key)
		}
	}
	return keys
}

// Run runs a rule over the loaded items, where an absent item has no Version.
func Run(rule Rule, env Env, loaded map[Key]Item) (Changeset, error) {
	tx := &Tx{Env: env, loaded: loaded, entries: map[Key]*entry{}}
	err := rule(tx)
	switch {
	case tx.Loading() || tx.lacksSecret:
		return Changeset{Missing: tx.missing, LacksSecret: tx.lacksSecret}, nil
	case tx.err != nil:
		return Changeset{}, tx.err
	case err != nil:
		return Changeset{}, err
	}
	changes, err := tx.changeset()
	if err != nil {
		return Changeset{}, err
	}
	return tx.addMarks(changes)
}

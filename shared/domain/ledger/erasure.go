package ledger

import (
	"slices"
	"strings"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/personal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// Person says whom an erasure is for. It holds only digests, so it is no personal detail itself.
type Person struct {
	// ID is the digest of their customer id. It is empty for an address, or a provider's id for them, that was found on their records.
	ID string `json:"id"`
	// Folded is the digest of the id or the address in lower case.
	Folded string `json:"folded"`
	// Notes is the Owner of the notes that may hold their address. It is empty if their id is not an address.
	Notes string `json:"notes"`
}

// PersonOf describes the customer with an id, or the buyer with an e-mail address.
func PersonOf(id string) Person {
	p := Person{ID: event.Digest(id), Folded: foldedDigest(id)}
	if personal.IsAddress(id) {
		p.Notes = notesWith(id)
	}
	return p
}

func (p Person) hasAddress() bool { return p.Notes != "" }

// owners lists the parts of the owner index that lead to the person's records, bodies and notes.
func (p Person) owners() []string {
	owners := []string{mentionsOf(p.Folded)}
	for _, customer := range p.customers() {
		owners = append(owners, string(customer))
	}
	for _, customer := range p.customers() {
		owners = append(owners, adjustmentsOf(customer))
	}
	for _, tag := range p.tags() {
		owners = append(owners, bodiesTagged(tag))
	}
	if p.hasAddress() {
		owners = append(owners, p.Notes)
	}
	return owners
}

// customers returns the keys of the person's accounts. A product sale's customer is its address in lower case.
func (p Person) customers() []store.Key {
	switch {
	case p.ID == "":
		return nil
	case p.hasAddress() && p.Folded != p.ID:
		return []store.Key{KindCustomer.Key(p.ID), KindCustomer.Key(p.Folded)}
	}
	return []store.Key{KindCustomer.Key(p.ID)}
}

// tags returns the tags of the bodies that give the person's id or address.
func (p Person) tags() []store.Key {
	var tags []store.Key
	for _, customer := range p.customers() {
		tags = append(tags, customerTag(customer.Name()))
	}
	if p.hasAddress() {
		tags = append(tags, addressTag(p.Folded))
	}
	return tags
}

func (p Person) hasTag(tag store.Key) bool { return slices.Contains(p.tags(), tag) }

// isCalled reports whether a name is the person's. Letter case counts, except in an address.
func (p Person) isCalled(name string) bool {
	if p.hasAddress() {
		return foldedDigest(name) == p.Folded
	}
	return event.Digest(name) == p.ID
}

// isProviderCustomer reports whether a provider's id for a buyer is the one that is being erased.
func (p Person) isProviderCustomer(id string) bool { return foldedDigest(id) == p.Folded }

// ErasureStage is how far an erasure has come.
type ErasureStage string

// The stages, in order. Indexes lag and events may be pending, so the first pass can miss
// what arrived just before the erasure was asked for. The last pass comes after both have caught up.
const (
	TaggingBodies  ErasureStage = "tagging_bodies"
	FirstPass      ErasureStage = "first_pass"
	AwaitingEvents ErasureStage = "awaiting_events"
	LastPass       ErasureStage = "last_pass"
	ErasureDone    ErasureStage = "done"
)

// ErasureProgress is the place at which an erasure goes on.
type ErasureProgress struct {
	// Stage is the one that is under way.
	Stage ErasureStage `json:"stage"`
	// Cursor is the last index position that the stage has dealt with.
	Cursor string `json:"cursor"`
}

// NextStage is the start of the stage after this one.
func (p ErasureProgress) NextStage() ErasureProgress {
	switch p.Stage {
	case TaggingBodies:
		return ErasureProgress{Stage: FirstPass}
	case FirstPass:
		return ErasureProgress{Stage: AwaitingEvents}
	case AwaitingEvents:
		return ErasureProgress{Stage: LastPass}
	default:
		return ErasureProgress{Stage: ErasureDone}
	}
}

// Erasure is the work of blanking one person's details. Like all work, it is swept up until it is done.
type Erasure struct {
	// ID is shared with the erasures of the addresses that are found on the person's orders.
	ID string `json:"id"`
	// Person is whose details it blanks.
	Person Person `json:"person"`
	// Asked is when it was asked for. Details that arrive later are left alone.
	Asked event.Time `json:"asked"`
	// Finished is when its last pass ended.
	Finished event.Time `json:"finished"`
	ErasureProgress
	Work
}

// IndexKeys has the table delete the erasure a day after it has finished.
func (e *Erasure) IndexKeys() store.IndexKeys {
	keys := store.IndexKeys{Due: e.Due, Since: e.Asked}
	if e.Finished != 0 {
		keys.Expires = e.Finished.Add(day)
	}
	return keys
}

// Owners lists the parts of the owner index that a pass walks.
func (e *Erasure) Owners() []string { return e.Person.owners() }

// StartErasure records an erasure and returns its key. It is due only after a lease's time, so that the caller can begin it undisturbed.
func StartErasure(tx *store.Tx, id string) store.Key {
	key, e := openErasure(tx, strings.ToLower(tx.Call), PersonOf(id), tx.Now)
	e.Due = tx.Now.Add(tx.Lease)
	return key
}

// openErasure returns the erasure of a person under an id, which it creates if there is none.
func openErasure(tx *store.Tx, id string, person Person, asked event.Time) (store.Key, *Erasure) {
	key := KindErasure.Key(id, person.Folded)
	e := store.Peek[Erasure](tx, key)
	if e.ID == "" {
		*e = Erasure{ID: id, Person: person, Asked: asked, ErasureProgress: ErasureProgress{Stage: TaggingBodies}, Work: Work{Due: store.ASAP}}
	}
	return key, e
}

// SaveErasure records a worker's progress, unless another worker has moved the erasure meanwhile.
// If it must wait, it goes on once the indexes have had time to catch up.
func SaveErasure(tx *store.Tx, key store.Key, from, to ErasureProgress, wait bool) {
	e := store.Get[Erasure](tx, key)
	if e.ErasureProgress != from {
		return
	}
	e.ErasureProgress = to
	e.Failures = 0
	closeReviews(tx, key, &e.Work)
	switch {
	case to.Stage == ErasureDone:
		e.Due = 0
		e.Finished = tx.Now
	case wait:
		e.Due = tx.Now.Add(tx.IndexLag)
	default:
		e.markDue()
	}
}

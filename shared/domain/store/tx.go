package store

import (
	"bytes"
	"math/rand/v2"
)

// Tx is one run of a rule over a snapshot of the table.
//
// An item that is not loaded yet reads as absent and the run is thrown away,
// so a rule is written straight through and its reads still go out in batches.
type Tx struct {
	Env
	loaded map[Key]Item
	// entries has every item that this run has touched, and touched has their keys in order.
	entries map[Key]*entry
	touched []Key
	// missing has the keys that were read and are not loaded.
	missing []Key
	// lacksSecret is set if the rule needed the stack's secret, and that is not loaded.
	lacksSecret bool
	random      *rand.Rand
	err         error
}

// entry is an item as it was loaded, and the record that the rule may have changed since.
type entry struct {
	item Item
	// record is nil until the rule asks for it.
	record Record
	// guarded makes the commit depend on the item even if the record does not change.
	guarded bool
	// freed makes the commit leave the key as if it had never been written.
	freed bool
}

// Get returns a record, or the zero record if it is absent. The commit fails if the item changes meanwhile.
func Get[T any, P RecordPointer[T]](tx *Tx, key Key) P {
	tx.Guard(key)
	return recordOf[T, P](tx, tx.entries[key])
}

// Peek returns a record that need not stay unchanged: configuration, or a fact
// that is written once. Changing the record still makes the commit depend on its version.
func Peek[T any, P RecordPointer[T]](tx *Tx, key Key) P {
	return recordOf[T, P](tx, tx.read(key))
}

// Create starts a record without reading it. The commit fails if the key is taken.
func Create[T any, P RecordPointer[T]](tx *Tx, key Key) P {
	e, touched := tx.entries[key]
	if !touched {
		e = tx.touch(key, Item{})
	}
	return recordOf[T, P](tx, e)
}

// Prefetch has an item loaded in the next batch, so that reading it later costs no call of its own.
func (tx *Tx) Prefetch(key Key) { tx.read(key) }

// Guard makes the commit fail if an item changes meanwhile, or appears if it is absent.
func (tx *Tx) Guard(key Key) { tx.read(key).guarded = true }

// Free makes an item absent again, on condition that it has not changed. Its key can be taken by a later commit, and not by this one.
func (tx *Tx) Free(key Key) { tx.read(key).freed = true }

// DryRun runs a function on the records as they were loaded, and throws its changes away.
// It reports whether the function had all that it read, and ended without an error.
func (tx *Tx) DryRun(try func(dry *Tx)) bool {
	dry := &Tx{Env: tx.Env, loaded: tx.loaded, entries: map[Key]*entry{}}
	try(dry)
	for _, key := range dry.missing {
		tx.Prefetch(key)
	}
	tx.lacksSecret = tx.lacksSecret || dry.lacksSecret
	return !dry.Loading() && !dry.lacksSecret && dry.err == nil
}

// Loading reports whether this run has read something that is not loaded, and so will be thrown away.
// A rule stops there when going on would only fetch items that it may not need.
func (tx *Tx) Loading() bool { return len(tx.missing) > 0 }

// AbortOn makes the run end with an error, unless that is nil. The first error stands.
func (tx *Tx) AbortOn(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

// Changed returns the keys of the records that this run has changed so far.
func (tx *Tx) Changed() []Key {
	changes, err := tx.changeset()
	tx.AbortOn(err)
	keys := make([]Key, len(changes.Puts))
	for i, item := range changes.Puts {
		keys[i] = item.Key
	}
	return keys
}

func (tx *Tx) read(key Key) *entry {
	if e, touched := tx.entries[key]; touched {
		return e
	}
	item, loaded := tx.loaded[key]
	if !loaded {
		tx.missing = append(tx.missing, key)
	}
	return tx.touch(key, item)
}

func (tx *Tx) touch(key Key, item Item) *entry {
	e := &entry{item: item}
	tx.entries[key] = e
	tx.touched = append(tx.touched, key)
	return e
}

// recordOf decodes an entry's record the first time that it is asked for. The whole run then shares that one record.
func recordOf[T any, P RecordPointer[T]](tx *Tx, e *entry) P {
	if e.record != nil {
		return e.record.(P) //nolint:forcetypeassert // A key's kind fixes its type.
	}
	record, err := Decode[T, P](e.item)
	tx.AbortOn(err)
	e.record = record
	if e.item.Format == 1 {
		// An upgrade alone is no reason to write an item, so changes are measured from the upgraded record.
		upgraded, err := Encode(e.item.Key, record)
		tx.AbortOn(err)
		e.item.Doc = upgraded.Doc
	}
	return record
}

// changeset compares every record that was touched with what was loaded.
func (tx *Tx) changeset() (Changeset, error) {
	var changes Changeset
	for _, key := range tx.touched {
		e := tx.entries[key]
		item, changed, err := e.encode(key)
		switch {
		case err != nil:
			return Changeset{}, err
		case changed:
			changes.Puts = append(changes.Puts, item)
		case e.guarded:
			changes.Checks = append(changes.Checks, Item{Key: key, Version: e.item.Version})
		}
	}
	return changes, nil
}

// encode returns the item that would replace the loaded one, and whether it differs.
func (e *entry) encode(key Key) (item Item, changed bool, err error) {
	if e.freed {
		return Item{Key: key, Version: e.item.Version, Freed: true}, e.item.Version != "", nil
	}
	if e.record == nil {
		return Item{}, false, nil
	}
	item, err = Encode(key, e.record)
	item.Version = e.item.Version
	stillAbsent := item.Version == "" && string(item.Doc) == "{}"
	return item, !stillAbsent && !bytes.Equal(item.Doc, e.item.Doc), err
}

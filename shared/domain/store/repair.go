package store

// This file has what the repair of a restored table needs. Erasure frees keys too.

// Free makes an item absent again, on condition that it has not changed. Its key can be taken by a later commit, and not by this one.
func (tx *Tx) Free(key Key) { tx.read(key).freed = true }

// Trial runs a function on the records as they were loaded, and throws its changes away.
// It reports whether the function had all that it read, and ended without an error.
func (tx *Tx) Trial(try func(trial *Tx)) bool {
	trial := &Tx{Env: tx.Env, loaded: tx.loaded, entries: map[Key]*entry{}}
	try(trial)
	for _, key := range trial.missing {
		tx.Prefetch(key)
	}
	tx.lacksSecret = tx.lacksSecret || trial.lacksSecret
	return !trial.Loading() && !trial.lacksSecret && trial.err == nil
}

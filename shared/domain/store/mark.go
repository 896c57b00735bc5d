package store

// Marker is a record that leaves marks when it moves in the lists, for whoever keeps totals of them.
// The kernel asks for the marks, so no rule can forget them.
type Marker interface {
	// Marks returns the new items to commit with the record, which replaces an item that may be absent.
	Marks(tx *Tx, replaced Item) ([]Item, error)
}

// addMarks adds to a changeset the marks of the records that it writes.
func (tx *Tx) addMarks(changes Changeset) (Changeset, error) {
	var all []Item
	for _, item := range changes.Puts {
		e := tx.entries[item.Key]
		marker, ok := e.record.(Marker)
		if !ok {
			continue
		}
		var replaced Item
		if e.item.Doc != nil {
			replaced = tx.loaded[item.Key]
		}
		marks, err := marker.Marks(tx, replaced)
		if err != nil {
			return Changeset{}, err
		}
		all = append(all, marks...)
	}
	changes.Puts = append(changes.Puts, all...)
	return changes, nil
}

// Refile has a record stored again even if it is unchanged, so that it gets the index keys of the present format.
// Its marks are those of a new record.
func Refile[T any, P RecordPointer[T]](tx *Tx, key Key) {
	Peek[T, P](tx, key)
	tx.entries[key].item.Doc = nil
}

package store

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/paidonce/paidonce/shared/domain/event"
)

// Format is the version of the stored format: every key, record and list, and the attributes of package dynamo.
const Format = 2

// Item is a record as the table holds it.
type Item struct {
	Key Key
	// Version is the stored version that this item was read at, or replaces. It is empty for an absent item.
	Version string
	// Format is the stored format that Doc was read in.
	Format int
	// Doc is the record as JSON.
	Doc []byte
	// Freed is set on a write that makes the item absent again. It has no Doc.
	Freed bool
	IndexKeys
}

// IndexKeys say where an item stands in the table's three indexes. They are derived from its record.
type IndexKeys struct {
	// Due is when the item's unfinished work needs attention. It is zero if there is none.
	Due event.Time
	// Timer is set if Due is only a date to keep. Such an item is not unfinished, and is indexed apart from those that are.
	Timer bool
	// Since is when that work began.
	Since event.Time
	// List is the list that shows the item, if any.
	List List
	// Owner groups the item with others of one customer, address or order. It may be empty.
	Owner string
	// At is the item's place in its list and among its owner's items.
	At event.Time
	// Label is a word that its entries there carry, so that they can be counted or passed over without reading the item.
	// A change of label takes two index writes. It may be empty.
	Label string
	// Expires is when the table may delete the item. No key that guards money expires.
	Expires event.Time
}

// Two due times have a meaning of their own.
const (
	// ASAP is the due time of work that should start now, whatever the worker's clock says.
	ASAP event.Time = 1
	// Never is the due time of work that another item will wake. It is in the year 2286.
	Never event.Time = 9_999_999_999_999
)

// Ready reports whether the work was made due to start at once, and not at a set time.
func (k IndexKeys) Ready() bool { return k.Due == ASAP }

// List is a collection of records in time order.
type List struct {
	Name string
	// Shards is how many partitions the list is spread over. Each takes 1,000 writes a second.
	Shards int
}

// Record is anything that the table stores.
type Record interface{ IndexKeys() IndexKeys }

// RecordPointer constrains P to be the pointer to a record type T.
type RecordPointer[T any] interface {
	*T
	Record
}

// Upgrader is a record that format 1 stored differently. It is upgraded
// whenever it is read, and stored in the present format when it next changes.
type Upgrader interface {
	// UpgradeFormat1 completes a record that was decoded from doc.
	UpgradeFormat1(doc []byte) error
}

// storedForm gives equal records equal bytes, and leaves out empty fields.
var storedForm = json.JoinOptions(json.OmitZeroStructFields(true), json.Deterministic(true))

// Encode makes the item that stores a record under a key that is expected to be free.
func Encode(key Key, record Record) (Item, error) {
	doc, err := json.Marshal(record, storedForm)
	if err != nil {
		return Item{}, fmt.Errorf("encode %s: %w", key, err)
	}
	return Item{Key: key, Doc: doc, IndexKeys: record.IndexKeys()}, nil
}

// Decode reads an item's record. An absent item gives the zero record.
func Decode[T any, P RecordPointer[T]](item Item) (P, error) {
	record := P(new(T))
	if item.Version == "" {
		return record, nil
	}
	err := json.Unmarshal(item.Doc, record)
	if old, ok := Record(record).(Upgrader); ok && item.Format == 1 && err == nil {
		err = old.UpgradeFormat1(item.Doc)
	}
	if err != nil {
		return record, fmt.Errorf("decode %s: %w", item.Key, err)
	}
	return record, nil
}

// SizeOf returns the length in bytes of a record, or of a part of one, as it is stored.
func SizeOf[T any](value T) int {
	doc, _ := json.Marshal(value, storedForm) // Encode reports an error when the record is committed.
	return len(doc)
}

package memaws

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/btree"
	"github.com/tidwall/gjson"
)

const (
	maxItemSize     = 400 << 10
	maxPartitionKey = 2048
	maxSortKey      = 1024
)

// Item is an item in DynamoDB's wire format. Its attributes are strings and numbers.
type Item string

// Text returns a string attribute, or "" if there is none.
func (i Item) Text(name string) string { return gjson.Get(string(i), name+".S").Str }

// UnmarshalJSON keeps the text as it is.
func (i *Item) UnmarshalJSON(data []byte) error {
	*i = Item(data)
	return nil
}

// Dump returns a table's items in the order of their keys.
func (s *Server) Dump(table string) []Item {
	s.mu.Lock()
	defer s.mu.Unlock()
	var items []Item
	if t, ok := s.tables[table]; ok {
		for _, key := range slices.Sorted(maps.Keys(t.rows)) {
			items = append(items, t.rows[key].item)
		}
	}
	return items
}

// table has a string partition key, no sort key, and global indexes that project only keys.
type table struct {
	keyName string
	rows    map[string]row
	indexes []*index
}

// row is an item with its size and its entry in each index, which is the zero one if it is not in that index.
type row struct {
	key     string
	item    Item
	size    int
	entries []entry
}

type index struct {
	name, partitionName, sortName string
	entries, frozen               *btree.BTreeG[entry]
}

type entry struct{ partition, sort, key string }

func (a entry) less(b entry) bool {
	switch {
	case a.partition != b.partition:
		return a.partition < b.partition
	case a.sort != b.sort:
		return a.sort < b.sort
	}
	return a.key < b.key
}

func (t *table) entrySize(x *index, e entry) int {
	return len(t.keyName) + len(x.partitionName) + len(x.sortName) + len(e.key) + len(e.partition) + len(e.sort)
}

// parse checks an item and measures it as DynamoDB does.
func (t *table) parse(item Item) (row, *exception) {
	r := row{item: item, entries: make([]entry, len(t.indexes))}
	for name, value := range gjson.Parse(string(item)).ForEach {
		text := value.Get("S")
		r.size += len(name.Str) + len(text.Str)
		if !text.Exists() {
			number := value.Get("N")
			if !number.Exists() {
				return r, invalid("memaws stores only strings and numbers, and %s is neither", name.Str)
			}
			r.size += (len(strings.Trim(number.Str, "-0."))+1)/2 + 1
		}
		limit := 0
		if name.Str == t.keyName {
			r.key, limit = text.Str, maxPartitionKey
		}
		for i, x := range t.indexes {
			switch name.Str {
			case x.partitionName:
				r.entries[i].partition, limit = text.Str, maxPartitionKey
			case x.sortName:
				r.entries[i].sort, limit = text.Str, maxSortKey
			}
		}
		if limit > 0 && (text.Str == "" || len(text.Str) > limit) {
			return r, invalid("the key attribute %s must be a string of 1 to %d bytes", name.Str, limit)
		}
	}
	for i := range r.entries {
		e := &r.entries[i]
		e.key = r.key
		if e.partition == "" || e.sort == "" {
			*e = entry{}
		}
	}
	switch {
	case r.key == "":
		return r, invalid("Missing the key %s in the item", t.keyName)
	case r.size > maxItemSize:
		return r, invalid("Item size has exceeded the maximum allowed size")
	}
	return r, nil
}

func (t *table) parseKey(key Item) (string, *exception) {
	r, failure := t.parse(key)
	if failure == nil && r.size != len(t.keyName)+len(r.key) {
		failure = invalid("The provided key element does not match the schema")
	}
	return r.key, failure
}

// store writes a row and returns the index writes that this took.
func (t *table) store(r row) (writes []Access) {
	old, existed := t.rows[r.key]
	t.rows[r.key] = r
	for i, x := range t.indexes {
		change := func(e entry, do func(entry) (entry, bool)) {
			if e != (entry{}) {
				do(e)
				size := t.entrySize(x, e)
				writes = append(writes, Access{Index: x.name, Key: e.partition, Size: size, WriteUnits: units(size, 1<<10)})
			}
		}
		if existed && old.entries[i] == r.entries[i] {
			continue
		}
		if existed {
			change(old.entries[i], x.entries.Delete)
		}
		change(r.entries[i], x.entries.Set)
	}
	return writes
}

func units(size, unit int) float64 { return float64(max(1, (size+unit-1)/unit)) }

func (r *request) table(name string) (*table, *exception) {
	r.Resource = name
	if t, ok := r.tables[name]; ok {
		return t, nil
	}
	return nil, fail("ResourceNotFoundException", "there is no table %q", name)
}

type keySchema []struct{ AttributeName, KeyType string }

func (r *request) createTable(in struct {
	TableName              string
	KeySchema              keySchema
	GlobalSecondaryIndexes []struct {
		IndexName  string
		KeySchema  keySchema
		Projection struct{ ProjectionType string }
	}
	AttributeDefinitions, BillingMode jsontext.Value
},
) ([]byte, *exception) {
	if _, missing := r.table(in.TableName); missing == nil {
		return nil, fail("ResourceInUseException", "the table %q exists", in.TableName)
	}
	if len(in.KeySchema) != 1 {
		return nil, invalid("a memaws table has a partition key and no sort key")
	}
	t := &table{keyName: in.KeySchema[0].AttributeName, rows: map[string]row{}}
	for _, x := range in.GlobalSecondaryIndexes {
		if len(x.KeySchema) != 2 || x.Projection.ProjectionType != "KEYS_ONLY" {
			return nil, invalid("a memaws index has a sort key and projects only keys")
		}
		t.indexes = append(t.indexes, &index{
			name: x.IndexName, partitionName: x.KeySchema[0].AttributeName, sortName: x.KeySchema[1].AttributeName,
			entries: btree.NewBTreeGOptions(entry.less, btree.Options{NoLocks: true}),
		})
	}
	r.tables[in.TableName] = t
	return nil, nil
}

// updateTimeToLive expires nothing. DynamoDB itself may take days.
func (r *request) updateTimeToLive(in struct {
	TableName               string
	TimeToLiveSpecification jsontext.Value
},
) ([]byte, *exception) {
	_, failure := r.table(in.TableName)
	return nil, failure
}

func (r *request) deleteTable(in struct{ TableName string }) ([]byte, *exception) {
	_, failure := r.table(in.TableName)
	delete(r.tables, in.TableName)
	return nil, failure
}

// array joins JSON texts.
func array[T ~string](elements []T) []byte {
	var b bytes.Buffer
	b.WriteByte('[')
	for i, e := range elements {
		if i > 0 {
			b.WriteByte(',')
		}
		b.WriteString(string(e))
	}
	b.WriteByte(']')
	return b.Bytes()
}

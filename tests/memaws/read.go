package memaws

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
)

const (
	maxBatchKeys = 100
	maxBatchSize = 16 << 20
	maxPageSize  = 1 << 20
	readUnit     = 4 << 10
)

type keysAndAttributes struct {
	Keys           []Item
	ConsistentRead bool
}

// batchGetItem is always up to date, and answers in reverse, since DynamoDB promises no order.
func (r *request) batchGetItem(in struct{ RequestItems map[string]keysAndAttributes }) ([]byte, *exception) {
	name, wanted, failure := only(in.RequestItems)
	if failure != nil {
		return nil, failure
	}
	t, failure := r.table(name)
	if failure != nil {
		return nil, failure
	}
	if len(wanted.Keys) == 0 || len(wanted.Keys) > maxBatchKeys {
		return nil, invalid("BatchGetItem takes 1 to %d keys", maxBatchKeys)
	}
	var found, unprocessed []Item
	var keys []string
	total := 0
	for _, item := range slices.Backward(wanted.Keys) {
		key, failure := t.parseKey(item)
		if failure != nil {
			return nil, failure
		}
		if slices.Contains(keys, key) {
			return nil, invalid("Provided list of item keys contains duplicates")
		}
		keys = append(keys, key)
		row, exists := t.rows[key]
		total += row.size
		if total > maxBatchSize {
			unprocessed = append(unprocessed, item)
			continue
		}
		if exists {
			found = append(found, row.item)
		}
		cost := units(row.size, readUnit)
		if !wanted.ConsistentRead {
			cost /= 2
		}
		r.Items = append(r.Items, Access{Key: key, Size: row.size, ReadUnits: cost})
	}
	return BatchAnswer(name, found, unprocessed), nil
}

// BatchAnswer is the body with which BatchGetItem returns some items and leaves some keys unprocessed.
func BatchAnswer(table string, found, unprocessed []Item) []byte {
	answer := fmt.Appendf(nil, `{"Responses":{%q:%s},"UnprocessedKeys":{`, table, array(found))
	if len(unprocessed) > 0 {
		answer = fmt.Appendf(answer, `%q:{"Keys":%s}`, table, array(unprocessed))
	}
	return append(answer, "}}"...)
}

func only[V any](byTable map[string]V) (name string, value V, _ *exception) {
	if len(byTable) == 1 {
		for name, value := range byTable {
			return name, value, nil
		}
	}
	return "", value, invalid("a memaws batch names exactly one table")
}

var keyCondition = regexp.MustCompile(`^(\w+) = (:\w+) AND (\w+) BETWEEN (:\w+) AND (:\w+)$`)

func (r *request) query(in struct {
	TableName, IndexName, KeyConditionExpression string
	ExpressionAttributeValues                    values
	ScanIndexForward                             *bool
	Limit                                        *int
},
) ([]byte, *exception) {
	t, failure := r.table(in.TableName)
	if failure != nil {
		return nil, failure
	}
	i := slices.IndexFunc(t.indexes, func(x *index) bool { return x.name == in.IndexName })
	if i < 0 {
		return nil, invalid("The table does not have the specified index: %q", in.IndexName)
	}
	x, terms := t.indexes[i], keyCondition.FindStringSubmatch(in.KeyConditionExpression)
	if terms == nil || terms[1] != x.partitionName || terms[3] != x.sortName {
		return nil, invalid("memaws queries only by %s = :p AND %s BETWEEN :a AND :b", x.partitionName, x.sortName)
	}
	if failure := in.ExpressionAttributeValues.usedAs(terms[2], terms[4], terms[5]); failure != nil {
		return nil, failure
	}
	partition, low, high := in.ExpressionAttributeValues[terms[2]].S, in.ExpressionAttributeValues[terms[4]].S, in.ExpressionAttributeValues[terms[5]].S
	switch {
	case partition == "" || low == "" || len(partition) > maxPartitionKey || max(len(low), len(high)) > maxSortKey:
		return nil, invalid("a key in the condition is empty or too long")
	case low > high:
		return nil, invalid("The BETWEEN operator requires upper bound to be greater than or equal to lower bound")
	case in.Limit != nil && *in.Limit < 1:
		return nil, invalid("Limit must be greater than or equal to 1")
	}

	var page []Item
	size, cut := 0, false
	visit := func(e entry) bool {
		if e.partition != partition || e.sort < low || e.sort > high {
			return false
		}
		page = append(page, Item(fmt.Sprintf(`{%q:{"S":%s},%q:{"S":%s},%q:{"S":%s}}`,
			t.keyName, encode(e.key), x.partitionName, encode(e.partition), x.sortName, encode(e.sort))))
		size += t.entrySize(x, e)
		cut = size >= maxPageSize || in.Limit != nil && len(page) == *in.Limit
		return !cut
	}
	entries := x.entries
	if r.lags != nil && r.lags(partition) {
		entries = x.frozen
	}
	if in.ScanIndexForward == nil || *in.ScanIndexForward {
		entries.Ascend(entry{partition, low, ""}, visit)
	} else {
		entries.Descend(entry{partition, high + "\x00", ""}, visit)
	}
	r.Items = []Access{{Index: x.name, Key: partition, Size: size, ReadUnits: units(size, readUnit) / 2}}
	answer := fmt.Appendf(nil, `{"Count":%d,"ScannedCount":%[1]d,"Items":%s`, len(page), array(page))
	if cut {
		answer = fmt.Appendf(answer, `,"LastEvaluatedKey":%s`, page[len(page)-1])
	}
	return append(answer, '}'), nil
}

// scan sorts every key for each page, and returns whole items whatever the projection.
func (r *request) scan(in struct {
	TableName, ProjectionExpression string
	ConsistentRead                  bool
	ExclusiveStartKey               Item
	Limit                           int
},
) ([]byte, *exception) {
	t, failure := r.table(in.TableName)
	if failure != nil {
		return nil, failure
	}
	var page []Item
	after, size := in.ExclusiveStartKey.Text(t.keyName), 0
	for _, key := range slices.Sorted(maps.Keys(t.rows)) {
		if key <= after {
			continue
		}
		page = append(page, t.rows[key].item)
		size += t.rows[key].size
		if size >= maxPageSize || len(page) == in.Limit {
			return fmt.Appendf(nil, `{"Items":%s,"LastEvaluatedKey":{%q:{"S":%s}}}`, array(page), t.keyName, encode(key)), nil
		}
	}
	return fmt.Appendf(nil, `{"Items":%s}`, array(page)), nil
}

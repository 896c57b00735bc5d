package dynamo

import (
	"fmt"
	"hash/fnv"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// dueShards spreads the due index, which takes two writes for each event and four for each delivery.
const dueShards = 32

// timerShards spreads the timers, which move once for each renewal.
const timerShards = 4

type attributes = map[string]types.AttributeValue

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}

func textOf(item attributes, name string) string {
	if s, ok := item[name].(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}

func keyOf(key store.Key) attributes { return attributes{"pk": text(string(key))} }

func encode(item store.Item, version string) attributes {
	if item.Freed {
		// No function may delete, so the item is emptied and left to the table's time to live.
		return attributes{"pk": text(string(item.Key)), "freed": number(1), "expires": number(time.Now().Unix())}
	}
	a := attributes{"pk": text(string(item.Key)), "v": text(version), "f": number(store.Format), "doc": text(string(item.Doc))}
	if item.Due != 0 {
		a["due_shard"] = text(duePartition(item))
		a["due_at"] = text(stamp(item.Due) + "#" + Position(item.Since, item.Key))
	}
	if item.List.Name != "" {
		a["list_shard"] = text(partition(item.List.Name, shard(item.Key, item.List.Shards)))
	}
	if item.Owner != "" {
		a["owner_key"] = text(item.Owner)
	}
	if item.List.Name != "" || item.Owner != "" {
		a["list_at"] = text(labelled(Position(item.At, item.Key), item.Label))
	}
	if item.Expires != 0 {
		a["expires"] = number(item.Expires.Std().Unix())
	}
	return a
}

func duePartition(item store.Item) string {
	if item.Timer {
		return partition("timer", shard(item.Key, timerShards))
	}
	return partition("due", shard(item.Key, dueShards))
}

// decode refuses an item of a later format: rewriting it would drop what this release does not know.
func decode(a attributes) (store.Item, error) {
	if _, freed := a["freed"]; freed {
		return store.Item{Key: store.Key(textOf(a, "pk"))}, nil
	}
	item := store.Item{Key: store.Key(textOf(a, "pk")), Version: textOf(a, "v"), Doc: []byte(textOf(a, "doc"))}
	if f, ok := a["f"].(*types.AttributeValueMemberN); ok {
		item.Format, _ = strconv.Atoi(f.Value) // What is no whole number is no format, and is refused below.
	}
	if item.Format < 1 || item.Format > store.Format || item.Version == "" {
		return item, fmt.Errorf("item %s is not in a stored format from 1 to %d", item.Key, store.Format)
	}
	return item, nil
}

// Position is an item's sort key in a list. The key makes it unique, so paging needs no more than a comparison.
func Position(at event.Time, key store.Key) string { return stamp(at) + "#" + string(key) }

// labelMark comes between a position and its label. It sorts before every character of a key, so a label changes no order.
const labelMark = "\t"

func labelled(position, label string) string {
	if label == "" {
		return position
	}
	return position + labelMark + label
}

const stampLength = 13

func stamp(t event.Time) string { return fmt.Sprintf("%0*d", stampLength, min(max(t, 0), 1e13-1)) }

func shard(key store.Key, shards int) int {
	h := fnv.New32a()
	_, _ = h.Write([]byte(key))
	return int(h.Sum32()>>8) % shards
}

func partition(name string, shard int) string { return name + "#" + strconv.Itoa(shard) }

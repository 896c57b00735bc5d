package dynamo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"golang.org/x/sync/errgroup"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// Index is a set of partitions that is read as one sorted sequence. An index
// lags the table, so what it gives are hints, to be confirmed by reading the items.
type Index struct {
	name, partitionKey, sortKey string
	partitions                  []string
}

// Due is all unfinished work, by due time.
func Due() Index {
	return Index{"due", "due_shard", "due_at", partitions("due", dueShards)}
}

// DueAndTimers is all unfinished work and all timers, by due time.
func DueAndTimers() Index {
	index := Due()
	index.partitions = append(index.partitions, partitions("timer", timerShards)...)
	return index
}

// Lists is the records of some lists, by time.
func Lists(lists ...store.List) Index {
	index := Index{name: "list", partitionKey: "list_shard", sortKey: "list_at"}
	for _, list := range lists {
		index.partitions = append(index.partitions, partitions(list.Name, list.Shards)...)
	}
	return index
}

// Owned is the records of some owners, by time.
func Owned(owners ...string) Index { return Index{"owner", "owner_key", "list_at", owners} }

// Partitions is how many queries one round of reading the index takes.
func (index Index) Partitions() int { return len(index.partitions) }

func partitions(name string, shards int) []string {
	all := make([]string, shards)
	for i := range all {
		all[i] = partition(name, i)
	}
	return all
}

// Range selects part of an index.
type Range struct {
	// From is included and Until is not. Zero leaves that side open.
	From, Until event.Time
	// After is the Position of the last entry of the page before.
	After    string
	Backward bool
	Limit    int
}

// bounds are the least and greatest positions that the range can hold.
func (r Range) bounds() (low, high string) {
	low = stamp(r.From)
	high = "~"
	if r.Until != 0 {
		high = stamp(r.Until)
	}
	if r.After != "" && r.Backward {
		return low, min(high, r.After)
	}
	return max(low, r.After), high
}

// Cut returns the first Limit distinct entries within the range, in its order, and whether there are more.
func (r Range) Cut(entries []Entry) (page []Entry, more bool) {
	low, high := r.bounds()
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Position <= low || e.Position >= high })
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Position, b.Position) })
	entries = dropRepeats(entries)
	if r.Backward {
		slices.Reverse(entries)
	}
	return entries[:min(len(entries), r.Limit)], len(entries) > r.Limit
}

// dropRepeats keeps one of the sorted entries at each position. An item that moves can show in its old list and its new one
// for a moment. If their labels differ, it is left with none.
func dropRepeats(entries []Entry) []Entry {
	kept := entries[:0]
	for _, e := range entries {
		last := len(kept) - 1
		switch {
		case last < 0 || !kept[last].isAt(e):
			kept = append(kept, e)
		case kept[last].Label != e.Label:
			kept[last].Label = ""
		}
	}
	return kept
}

// Entry is an item's place in an index. Due and Since are set in the due index, and At and Label in the others.
type Entry struct {
	Key      store.Key
	Position string
	store.IndexKeys
}

func (e Entry) isAt(other Entry) bool { return e.Position == other.Position }

// Page reads one page of an index, and reports whether there is more.
//
// Shards fill evenly, so each partition is first asked for little more than its
// share. Only one that may hold more of the page than it gave is asked again.
func (t *Table) Page(ctx context.Context, index Index, r Range) (page []Entry, more bool, err error) {
	share := r
	share.Limit = min(r.Limit, r.Limit*5/4/max(len(index.partitions), 1)+12)
	found := make([][]Entry, len(index.partitions))
	if err := t.fill(ctx, index, found, func([]Entry) (Range, bool) { return share, true }); err != nil {
		return nil, false, err
	}
	page, more = r.Cut(slices.Concat(found...))
	err = t.fill(ctx, index, found, func(got []Entry) (Range, bool) {
		if len(got) <= share.Limit || more && !slices.ContainsFunc(page, got[len(got)-1].isAt) {
			return r, false
		}
		rest := r
		rest.After = got[len(got)-1].Position
		return rest, true
	})
	if err != nil {
		return nil, false, err
	}
	page, more = r.Cut(slices.Concat(found...))
	return page, more, nil
}

// fill adds to each partition's entries the range that next asks for, if any.
func (t *Table) fill(ctx context.Context, index Index, found [][]Entry, next func(got []Entry) (Range, bool)) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * parallelism)
	for i, partition := range index.partitions {
		if r, wanted := next(found[i]); wanted {
			group.Go(func() error {
				entries, err := t.query(ctx, index, partition, r)
				found[i] = append(found[i], entries...)
				return err
			})
		}
	}
	return group.Wait()
}

// CheckIndexes returns an error unless each of the three indexes answers a query. A table can be restored without them.
func (t *Table) CheckIndexes(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, index := range []Index{Due(), Lists(store.List{Name: "nothing", Shards: 1}), Owned("nobody")} {
		group.Go(func() error {
			_, err := t.query(ctx, index, index.partitions[0], Range{})
			return err
		})
	}
	return group.Wait()
}

// Each visits all of a range, page by page, until visit fails.
func (t *Table) Each(ctx context.Context, index Index, r Range, visit func([]Entry) error) error {
	for {
		page, more, err := t.Page(ctx, index, r)
		if err != nil {
			return err
		}
		if err := visit(page); err != nil || !more {
			return err
		}
		r.After = page[len(page)-1].Position
	}
}

// query reads one entry more than the limit from one partition, if it has that many.
func (t *Table) query(ctx context.Context, index Index, partition string, r Range) ([]Entry, error) {
	var entries []Entry
	for {
		low, high := r.bounds()
		if low >= high {
			return entries, nil
		}
		out, err := t.Client.Query(ctx, &dynamodb.QueryInput{
			TableName: &t.Name, IndexName: &index.name, ScanIndexForward: new(!r.Backward),
			KeyConditionExpression:    new(index.partitionKey + " = :p AND " + index.sortKey + " BETWEEN :low AND :high"),
			ExpressionAttributeValues: attributes{":p": text(partition), ":low": text(low), ":high": text(high)},
			Limit:                     new(int32(r.Limit + 2 - len(entries))), //nolint:gosec // Limits are at most a few thousand.
		})
		if err != nil {
			return nil, fmt.Errorf("query index %s: %w", index.name, err)
		}
		for _, a := range out.Items {
			if e := index.entry(a); e.Position != r.After {
				entries = append(entries, e)
			}
		}
		if len(entries) > r.Limit || len(out.LastEvaluatedKey) == 0 {
			return entries, nil
		}
		last := index.entry(out.LastEvaluatedKey).Position
		if last == "" || last == r.After {
			return nil, fmt.Errorf("query index %s: a page made no progress", index.name)
		}
		r.After = last
	}
}

func (index Index) entry(a attributes) Entry {
	position, label, _ := strings.Cut(textOf(a, index.sortKey), labelMark)
	next := func() event.Time {
		digits, rest, _ := strings.Cut(position, "#")
		n, _ := strconv.ParseInt(digits, 10, 64) // Only encode writes these.
		position = rest
		return event.Time(n)
	}
	e := Entry{Key: store.Key(textOf(a, "pk")), Position: position}
	e.Label = label
	if index.name == "due" {
		e.Due = next()
		e.Since = next()
	} else {
		e.At = next()
	}
	return e
}

// Keys returns the entries' keys.
func Keys(entries []Entry) []store.Key {
	keys := make([]store.Key, len(entries))
	for i, e := range entries {
		keys[i] = e.Key
	}
	return keys
}

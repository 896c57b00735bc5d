// Package dynamo keeps the kernel's items in DynamoDB as a versioned key-value table.
// Every read is consistent, and every write has the same condition: the item's version is the one that was read.
package dynamo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"golang.org/x/sync/errgroup"

	"github.com/paidonce/paidonce/shared/domain/store"
)

// Table is one stack's table.
type Table struct {
	Client *dynamodb.Client
	Name   string
}

// StaleError means that a commit lost to another write, or was throttled, and wrote nothing
// this time. An earlier send of the same request may have been applied. Read again and retry.
type StaleError struct {
	// Key is the item that was contended.
	Key store.Key
}

func (e *StaleError) Error() string { return "contended write on " + string(e.Key) }

// IsStale reports whether an error is a StaleError.
func IsStale(err error) bool {
	_, stale := errors.AsType[*StaleError](err)
	return stale
}

const (
	batchSize   = 100
	batchRounds = 8
	parallelism = 16
)

// Get reads items. The result has every key; an absent item has no Version.
// The items may be from different moments, which a commit's conditions detect.
func (t *Table) Get(ctx context.Context, keys []store.Key) (map[store.Key]store.Item, error) {
	keys = slices.Compact(slices.Sorted(slices.Values(keys)))
	if len(keys) <= batchSize {
		return t.getBatch(ctx, keys)
	}
	var mu sync.Mutex
	items := make(map[store.Key]store.Item, len(keys))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for batch := range slices.Chunk(keys, batchSize) {
		group.Go(func() error {
			some, err := t.getBatch(ctx, batch)
			mu.Lock()
			defer mu.Unlock()
			maps.Copy(items, some)
			return err
		})
	}
	return items, group.Wait()
}

func (t *Table) getBatch(ctx context.Context, keys []store.Key) (map[store.Key]store.Item, error) {
	items := make(map[store.Key]store.Item, len(keys))
	var wanted []attributes
	for _, key := range keys {
		items[key] = store.Item{Key: key}
		wanted = append(wanted, keyOf(key))
	}
	for round := 0; len(wanted) > 0; round++ {
		if round == batchRounds {
			return nil, fmt.Errorf("read items: %d still unprocessed", len(wanted))
		}
		if round > 0 {
			time.Sleep(5 * time.Millisecond << round)
		}
		out, err := t.Client.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{
			RequestItems: map[string]types.KeysAndAttributes{t.Name: {Keys: wanted, ConsistentRead: new(true)}},
		})
		if err != nil {
			return nil, fmt.Errorf("read items: %w", err)
		}
		for _, a := range out.Responses[t.Name] {
			item, err := decode(a)
			if err != nil {
				return nil, err
			}
			items[item.Key] = item
		}
		wanted = out.UnprocessedKeys[t.Name].Keys
	}
	return items, nil
}

// Commit writes all of a changeset under a new version, or none of it.
func (t *Table) Commit(ctx context.Context, changes store.Changeset, version string) error {
	if len(changes.Puts) == 1 && len(changes.Checks) == 0 {
		_, err := t.put(ctx, changes.Puts[0], version, types.ReturnValuesOnConditionCheckFailureNone)
		return err
	}
	var actions []types.TransactWriteItem
	for _, item := range changes.Puts {
		put := &types.Put{TableName: &t.Name, Item: encode(item, version)}
		put.ConditionExpression, put.ExpressionAttributeValues = unchanged(item)
		actions = append(actions, types.TransactWriteItem{Put: put})
	}
	for _, item := range changes.Checks {
		check := &types.ConditionCheck{TableName: &t.Name, Key: keyOf(item.Key)}
		check.ConditionExpression, check.ExpressionAttributeValues = unchanged(item)
		actions = append(actions, types.TransactWriteItem{ConditionCheck: check})
	}
	_, err := t.Client.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: actions})
	if cancelled, ok := errors.AsType[*types.TransactionCanceledException](err); ok {
		items := slices.Concat(changes.Puts, changes.Checks)
		for i, reason := range cancelled.CancellationReasons {
			if reason.Code != nil && i < len(items) &&
				slices.Contains([]string{"ConditionalCheckFailed", "TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded"}, *reason.Code) {
				return &StaleError{Key: items[i].Key}
			}
		}
	}
	if err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	return nil
}

// Insert stores an item under a free key. If the key is taken it returns the
// item that has it, which may be from this call's own first send; otherwise an absent one.
func (t *Table) Insert(ctx context.Context, item store.Item, version string) (store.Item, error) {
	old, err := t.put(ctx, item, version, types.ReturnValuesOnConditionCheckFailureAllOld)
	if !IsStale(err) {
		return store.Item{}, err
	}
	if len(old) > 0 {
		return decode(old)
	}
	// A put that met a running transaction is not told what is there.
	items, readErr := t.Get(ctx, []store.Key{item.Key})
	if readErr != nil || items[item.Key].Version != "" {
		return items[item.Key], readErr
	}
	return store.Item{}, err
}

func (t *Table) put(ctx context.Context, item store.Item, version string, onFailure types.ReturnValuesOnConditionCheckFailure) (attributes, error) {
	in := &dynamodb.PutItemInput{TableName: &t.Name, Item: encode(item, version), ReturnValuesOnConditionCheckFailure: onFailure}
	in.ConditionExpression, in.ExpressionAttributeValues = unchanged(item)
	_, err := t.Client.PutItem(ctx, in)
	if err == nil {
		return nil, nil
	}
	if failed, ok := errors.AsType[*types.ConditionalCheckFailedException](err); ok {
		return failed.Item, &StaleError{Key: item.Key}
	}
	if _, ok := errors.AsType[*types.TransactionConflictException](err); ok {
		return nil, &StaleError{Key: item.Key}
	}
	return nil, fmt.Errorf("put item: %w", err)
}

func unchanged(item store.Item) (*string, attributes) {
	if item.Version == "" {
		return new("attribute_not_exists(v)"), nil // A freed key has an item, but no version.
	}
	return new("v = :v"), attributes{":v": text(item.Version)}
}

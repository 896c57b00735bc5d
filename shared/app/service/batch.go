package service

import (
	"context"

	"github.com/paidonce/paidonce/shared/domain/store"
)

// batchSize is how many records a request reads at a time when it needs many.
// It bounds the request's memory, since a record can have 400 KB and a page 500 records.
const batchSize = 100

// readBatch shows the records of at most batchSize keys, or entries of an index. The result has an entry for each key, which is nil if show left the record out.
func readBatch[K, V any](ctx context.Context, s *Service, keys []K, show func(*store.Tx, K) (V, bool)) ([]*V, error) {
	return read(ctx, s, func(tx *store.Tx) ([]*V, error) {
		views := make([]*V, len(keys))
		for i, key := range keys {
			if view, ok := show(tx, key); ok {
				views[i] = &view
			}
		}
		return views, nil
	})
}

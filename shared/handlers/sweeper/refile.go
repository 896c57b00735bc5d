package sweeper

import (
	"context"
	"slices"
	"time"

	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

const (
	// refiledPerCommit keeps a commit of the largest payments within the size of a transaction.
	refiledPerCommit = 8
	// refileReserve is the part of a sweep that refiling leaves for counting.
	refileReserve = 35 * time.Second
)

// refile moves the newest payments of RefundedInFormat1 to the lists that they belong in now.
func (s *Sweeper) refile(ctx context.Context) error {
	entries, _, err := s.stack.Table.Page(ctx, dynamo.Lists(ledger.RefundedInFormat1), dynamo.Range{Backward: true, Limit: pageSize})
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(dynamo.Keys(entries), refiledPerCommit) {
		if !engine.HasTime(ctx, refileReserve) {
			break
		}
		err := s.stack.Run(ctx, func(tx *store.Tx) error {
			for _, key := range batch {
				store.Refile[ledger.Payment](tx, key)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Package repair walks a restored table, a page at a time, and commits what the ledger's repair rules ask for.
// It stores nothing of its own: the caller keeps the place, and may repeat any page.
package repair

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

const (
	// pageSize is how many of the table's keys one page takes. The table also ends a page at 1 MB.
	pageSize = 1000
	// batchSize is how many items are checked with the same reads.
	batchSize = 100
	// parallelism bounds the batches, or the customers, that are checked at once.
	parallelism = 8
	// maxCommits bounds the commits for one item, those that lose to another write included.
	maxCommits = 30
)

// Place is where a repair goes on.
type Place struct {
	// Stage is the pass that is under way. It is empty at the end.
	Stage ledger.RepairStage `json:"stage"`
	// After is the last key of the page before.
	After store.Key `json:"after,omitzero"`
	// Doubted has the version of each customer on this page who differed from their sum.
	Doubted map[store.Key]string `json:"doubted,omitempty"`
	// NotBefore is when the index has caught up with those versions.
	NotBefore event.Time `json:"not_before,omitzero"`
	// Waits counts how often this page has waited for that.
	Waits int `json:"waits,omitzero"`
}

// Start is the place of the first page.
func Start() Place { return Place{Stage: ledger.RepairStages()[0]} }

// next is the place of the page after a key, or of the next stage if the key is empty.
func (p Place) next(after store.Key) Place {
	if after != "" {
		return Place{Stage: p.Stage, After: after}
	}
	stages := append(ledger.RepairStages(), "")
	return Place{Stage: stages[slices.Index(stages, p.Stage)+1]}
}

// Report is what came of one page.
type Report struct {
	// Checked is how many items are done with.
	Checked int
	// Mended are the items that were not whole, and Left those that could not be mended or checked.
	Mended, Left []store.Key
	Next         Place
}

// Walk is one repair of a table.
type Walk struct {
	Engine     *engine.Engine
	RestoredTo event.Time
	// DryRun commits nothing. Its later stages then see what the earlier ones would have mended.
	DryRun bool
}

// Page repairs the page at a place.
func (w Walk) Page(ctx context.Context, at Place) (Report, error) {
	keys, last, err := w.Engine.Table.Scan(ctx, at.After, pageSize)
	if err != nil {
		return Report{}, err
	}
	report := Report{Checked: len(keys), Next: at.next(last)}
	if at.Stage == ledger.RepairCustomers {
		err = w.repairCustomers(ctx, at, keys, &report)
		return report, err
	}
	doubted, err := w.findDoubted(ctx, at.Stage, keys)
	if err != nil {
		return Report{}, err
	}
	for _, key := range doubted {
		if err := w.mend(ctx, at.Stage, key, &report); err != nil {
			return Report{}, err
		}
	}
	return report, nil
}

// findDoubted returns the keys on which a stage may have work. Its reads are not of one moment, so some may be whole after all.
func (w Walk) findDoubted(ctx context.Context, stage ledger.RepairStage, keys []store.Key) ([]store.Key, error) {
	batches := slices.Collect(slices.Chunk(keys, batchSize))
	doubted := make([][]store.Key, len(batches))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for i, batch := range batches {
		group.Go(func() error {
			return w.Engine.Read(ctx, func(tx *store.Tx) error {
				doubted[i] = slices.DeleteFunc(slices.Clone(batch), func(key store.Key) bool { return w.isWhole(tx, stage, key) })
				return nil
			})
		})
	}
	err := group.Wait()
	return slices.Concat(doubted...), err
}

func (w Walk) isWhole(tx *store.Tx, stage ledger.RepairStage, key store.Key) bool {
	unchanged := false
	complete := tx.DryRun(func(dry *store.Tx) {
		ledger.Repair(dry, stage, key, w.RestoredTo)
		unchanged = !dry.Loading() && len(dry.Changed()) == 0
	})
	return complete && unchanged
}

// mend commits a stage's work on one item until none is left.
func (w Walk) mend(ctx context.Context, stage ledger.RepairStage, key store.Key, report *Report) error {
	for range maxCommits {
		changed, err := w.mendOnce(ctx, stage, key)
		if _, refused := errors.AsType[*refusal.Error](err); refused {
			break
		}
		if dynamo.IsStale(err) {
			continue
		}
		if err != nil {
			return err
		}
		if !changed {
			return nil
		}
		if !slices.Contains(report.Mended, key) {
			report.Mended = append(report.Mended, key)
		}
		if w.DryRun {
			return nil
		}
	}
	report.Left = append(report.Left, key)
	return nil
}

// mendOnce makes one commit of a stage's work on an item, unless this is a dry run. It reports whether there was any work.
func (w Walk) mendOnce(ctx context.Context, stage ledger.RepairStage, key store.Key) (changed bool, _ error) {
	changes, err := w.Engine.Preview(ctx, func(tx *store.Tx) error { ledger.Repair(tx, stage, key, w.RestoredTo); return nil })
	if err != nil {
		return false, err
	}
	if len(changes.Puts) == 0 {
		return false, nil
	}
	if w.DryRun {
		return true, nil
	}
	return true, w.Engine.CommitPreview(ctx, changes)
}

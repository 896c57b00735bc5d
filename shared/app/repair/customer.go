package repair

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// A customer's orders and entries are found through an index, which may lack the latest. Each of those changes the
// customer too. So one who differs from their sum is mended only if they have not changed while the index had time to catch up.

const (
	// maxWaits is how often a page waits for customers who keep changing.
	maxWaits = 3
	// timeToAnswer is kept back from the request's deadline. A customer who is not summed up by then is left.
	timeToAnswer = 3 * time.Second
	// recordsPerRead is how many orders and entries are held at a time.
	recordsPerRead = 200
)

// finding is what came of summing one customer up.
type finding struct {
	// differsAt is the version at which they differ from their sum and were not mended. It is empty if they do not.
	differsAt string
	mended    bool
	outOfTime bool
}

func (w Walk) repairCustomers(ctx context.Context, at Place, keys []store.Key, report *Report) error {
	if event.At(time.Now()) < at.NotBefore {
		*report = Report{Next: at}
		return nil
	}
	keys = slices.DeleteFunc(keys, func(key store.Key) bool { return key.Kind() != ledger.KindCustomer })
	if at.Waits > 0 {
		keys = slices.DeleteFunc(keys, func(key store.Key) bool { return at.Doubted[key] == "" })
	}
	findings, err := w.checkCustomers(ctx, keys, at.Doubted)
	if err != nil {
		return err
	}
	doubted := map[store.Key]string{}
	for i, found := range findings {
		switch {
		case found.mended:
			report.Mended = append(report.Mended, keys[i])
		case found.outOfTime, found.differsAt != "" && at.Waits >= maxWaits:
			report.Left = append(report.Left, keys[i])
		case found.differsAt != "":
			doubted[keys[i]] = found.differsAt
		}
	}
	if len(doubted) > 0 {
		report.Checked = 0
		report.Next = Place{Stage: at.Stage, After: at.After, Doubted: doubted, NotBefore: event.At(time.Now().Add(w.Engine.Policy.IndexLag)), Waits: at.Waits + 1}
	}
	return nil
}

func (w Walk) checkCustomers(ctx context.Context, keys []store.Key, doubted map[store.Key]string) ([]finding, error) {
	ctx, cancel := engine.Sooner(ctx, timeToAnswer)
	defer cancel()
	findings := make([]finding, len(keys))
	var group errgroup.Group
	group.SetLimit(parallelism)
	for i, key := range keys {
		group.Go(func() (err error) {
			findings[i], err = w.checkCustomer(ctx, key, doubted[key])
			if errors.Is(err, context.DeadlineExceeded) {
				findings[i] = finding{outOfTime: true}
				return nil
			}
			return err
		})
	}
	return findings, group.Wait()
}

// checkCustomer sums a customer up, and mends them if they still differ at the version that was doubted.
func (w Walk) checkCustomer(ctx context.Context, key store.Key, doubtedVersion string) (finding, error) {
	sum, err := w.sumUp(ctx, key)
	if err != nil {
		return finding{}, err
	}
	changes, err := w.Engine.Preview(ctx, func(tx *store.Tx) error { sum.Mend(tx); return nil })
	if err != nil || len(changes.Puts) == 0 {
		return finding{}, err
	}
	differs := finding{differsAt: changes.Puts[0].Version}
	if differs.differsAt == "" || differs.differsAt != doubtedVersion {
		return differs, nil
	}
	if !w.DryRun {
		err = w.Engine.CommitPreview(ctx, changes)
	}
	if dynamo.IsStale(err) {
		return differs, nil
	}
	return finding{mended: true}, err
}

func (w Walk) sumUp(ctx context.Context, key store.Key) (*ledger.CustomerSum, error) {
	sum := ledger.SumCustomer(key, event.At(time.Now()))
	err := w.Engine.Table.Each(ctx, dynamo.Owned(sum.Owners()...), dynamo.Range{Limit: recordsPerRead}, func(entries []dynamo.Entry) error {
		items, err := w.Engine.Table.Get(ctx, dynamo.Keys(entries))
		for _, item := range items {
			err = errors.Join(err, sum.Add(item))
		}
		return err
	})
	return sum, err
}

package erasure

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

const (
	// leadsPerRead is how many items are held in memory at once. Even of the greatest size, they fit the consumer's 256 MB several times.
	leadsPerRead = 50
	// leadsPerCommit is few enough that items of the greatest size fit one transaction.
	leadsPerCommit = 8
	// parallelism bounds the calls that are under way at once.
	parallelism = 16
)

func (j *job) leadsTo(entries []dynamo.Entry) []ledger.Lead {
	leads := make([]ledger.Lead, len(entries))
	for i, entry := range entries {
		leads[i] = j.erasure.LeadTo(entry.Key)
	}
	return leads
}

// follow visits some leads, then those that they give, and so on. An order is therefore erased before its deliveries.
func (j *job) follow(ctx context.Context, leads []ledger.Lead) error {
	seen := map[ledger.Lead]bool{}
	for len(leads) > 0 {
		var items, owners []ledger.Lead
		for _, lead := range leads {
			switch {
			case seen[lead]:
			case lead.Owner != "":
				owners = append(owners, lead)
			default:
				items = append(items, lead)
			}
			seen[lead] = true
		}
		var err error
		leads, err = each(ctx, owners, j.list)
		if err != nil {
			return err
		}
		for batch := range slices.Chunk(items, leadsPerRead) {
			more, err := j.visit(ctx, batch)
			if err != nil {
				return err
			}
			leads = append(leads, more...)
		}
	}
	return nil
}

// followLast follows some entries of the last pass, and then drops the mentions among them, which no pass needs any more.
func (j *job) followLast(ctx context.Context, entries []dynamo.Entry) error {
	if err := j.follow(ctx, j.leadsTo(entries)); err != nil {
		return err
	}
	mentions := slices.DeleteFunc(dynamo.Keys(entries), func(key store.Key) bool { return key.Kind() != ledger.KindMention })
	_, err := each(ctx, slices.Collect(slices.Chunk(mentions, leadsPerCommit)), func(ctx context.Context, batch []store.Key) ([]store.Key, error) {
		return j.engine.Commit(ctx, func(tx *store.Tx) error {
			for _, key := range batch {
				ledger.DropMention(tx, j.erasure, key)
			}
			return nil
		})
	})
	return err
}

// list returns a lead to everything that is filed under an owner.
func (j *job) list(ctx context.Context, owner ledger.Lead) (leads []ledger.Lead, err error) {
	err = j.engine.Table.Each(ctx, dynamo.Owned(owner.Owner), dynamo.Range{Limit: pageSize}, func(page []dynamo.Entry) error {
		leads = append(leads, j.leadsTo(page)...)
		return nil
	})
	return leads, err
}

// visit erases some items and returns where they lead. Most need no change,
// so it first tries the rule on all of them at once, and commits only for the rest.
func (j *job) visit(ctx context.Context, leads []ledger.Lead) ([]ledger.Lead, error) {
	var dryRun outcome
	if err := j.engine.Read(ctx, j.erase(leads, &dryRun)); err != nil {
		return nil, err
	}
	var holding []ledger.Lead
	for _, lead := range leads {
		if lead.Theirs && lead.Key.Kind() == ledger.KindOrder {
			j.orders[lead.Key] = true
		}
		if slices.Contains(dryRun.changed, lead.Key) {
			holding = append(holding, lead)
		}
	}
	commits, err := each(ctx, slices.Collect(slices.Chunk(holding, leadsPerCommit)), func(ctx context.Context, batch []ledger.Lead) ([]outcome, error) {
		var done outcome
		_, err := j.engine.Commit(ctx, j.erase(batch, &done))
		return []outcome{done}, err
	})
	more := dryRun.leads
	for _, done := range commits {
		more = append(more, done.leads...)
		for _, key := range done.changed {
			if key.Kind() == ledger.KindErasure {
				j.ready = append(j.ready, key)
			} else {
				j.changed++
			}
		}
	}
	return more, err
}

// outcome is what came of erasing some items.
type outcome struct {
	leads []ledger.Lead
	// changed also has the erasures that were started for addresses on those items.
	changed []store.Key
}

func (j *job) erase(leads []ledger.Lead, result *outcome) store.Rule {
	return func(tx *store.Tx) error {
		result.leads = nil
		for _, lead := range leads {
			result.leads = append(result.leads, ledger.Erase(tx, j.erasure, lead)...)
		}
		result.changed = tx.Changed()
		return nil
	}
}

// each calls a function on some inputs side by side, and joins the results in the order of the inputs.
func each[In, Out any](ctx context.Context, inputs []In, call func(context.Context, In) ([]Out, error)) ([]Out, error) {
	results := make([][]Out, len(inputs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for i, input := range inputs {
		group.Go(func() (err error) {
			results[i], err = call(ctx, input)
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(results...), err
}

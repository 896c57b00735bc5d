package engine_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func add(t *testing.T, d *engine.Draft, rules ...store.Rule) {
	t.Helper()
	for _, rule := range rules {
		_, err := d.Commit(t.Context(), rule)
		must(t, err)
	}
}

func copyCount(from, to string) store.Rule {
	return func(tx *store.Tx) error { *counter(tx, to) = *counter(tx, from); return nil }
}

func TestADraftsRulesSeeEachOtherAndTheTableSeesNoneUntilItIsSaved(t *testing.T) {
	t.Parallel()
	e := open(t)
	must(t, e.Run(t.Context(), increment("a")))
	d := e.NewDraft()
	add(t, d, copyCount("a", "b"), increment("a"), increment("a"), copyCount("a", "c"), increment("b"))
	wantCount(t, e, "a", 1)
	wantCount(t, e, "b", 0)

	must(t, d.Save(t.Context()))
	wantCount(t, e, "a", 3)
	wantCount(t, e, "b", 2)
	wantCount(t, e, "c", 3)
}

func TestADraftSavesNothingIfAnythingItReadHasChanged(t *testing.T) {
	t.Parallel()
	onlyReads := func(tx *store.Tx) error { counter(tx, "a"); return nil }
	for name, rule := range map[string]store.Rule{"written": increment("a"), "copied": copyCount("a", "c"), "read by a rule that wrote nothing": onlyReads} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := open(t)
			d := e.NewDraft()
			add(t, d, rule, increment("b"))
			must(t, e.Run(t.Context(), increment("a")))
			for range 2 {
				if !dynamo.IsStale(d.Save(t.Context())) {
					t.Fatal("the draft was saved")
				}
			}
			wantCount(t, e, "a", 1)
			wantCount(t, e, "b", 0)
		})
	}
}

func TestADraftNeverCreatesAKeyTwice(t *testing.T) {
	t.Parallel()
	key := ledger.KindClaim.Key("order")
	claim := func(tx *store.Tx) error { store.Create[ledger.Claim](tx, key).At = tx.Now; return nil }
	e := open(t)
	d := e.NewDraft()
	add(t, d, claim)
	if _, err := d.Commit(t.Context(), claim); !errors.Is(err, store.ErrTaken) {
		t.Errorf("claiming what the draft wrote: %v", err)
	}

	must(t, d.Save(t.Context()))
	add(t, d, func(tx *store.Tx) error { store.Get[ledger.Claim](tx, key); return nil })
	if _, err := d.Commit(t.Context(), claim); !errors.Is(err, store.ErrTaken) {
		t.Errorf("claiming what the draft read: %v", err)
	}
}

func TestADraftRefusesToFreeAKey(t *testing.T) {
	t.Parallel()
	e := open(t)
	must(t, e.Run(t.Context(), increment("a")))
	d := e.NewDraft()
	_, err := d.Commit(t.Context(), func(tx *store.Tx) error { tx.Free(ledger.CustomerKey("a")); return nil })
	if !errors.Is(err, store.ErrFreed) {
		t.Errorf("freeing a key: %v", err)
	}
	must(t, d.Save(t.Context()))
	wantCount(t, e, "a", 1)
}

func TestADraftLargerThanATransactionIsSavedInParts(t *testing.T) {
	t.Parallel()
	e := open(t)
	d := e.NewDraft()
	for i := range 250 {
		add(t, d, increment(fmt.Sprint(i)), increment("all"))
	}
	must(t, d.Save(t.Context()))
	wantCount(t, e, "all", 250)
	for i := range 250 {
		wantCount(t, e, fmt.Sprint(i), 1)
	}
}

func TestDraftsSideBySideEachReadTheirOwnItems(t *testing.T) {
	t.Parallel()
	e := open(t)
	var group sync.WaitGroup
	for i := range int64(50) {
		name := fmt.Sprint(i)
		must(t, e.Run(t.Context(), func(tx *store.Tx) error { *counter(tx, name) = i; return nil }))
		group.Go(func() {
			d := e.NewDraft()
			_, err := d.Commit(t.Context(), increment(name))
			if err := errors.Join(err, d.Save(t.Context())); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	for i := range int64(50) {
		wantCount(t, e, fmt.Sprint(i), i+1)
	}
}

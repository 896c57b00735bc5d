package store_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/paidonce/paidonce/shared/domain/store"
)

type note struct {
	Text string `json:"text"`
}

func (*note) IndexKeys() store.IndexKeys { return store.IndexKeys{} }

func stored(key store.Key, doc string) store.Item {
	return store.Item{Key: key, Version: "1", Format: store.Format, Doc: []byte(doc)}
}

func wantKeys(t *testing.T, what string, items []store.Item, want ...store.Key) {
	t.Helper()
	var got []store.Key
	for _, item := range items {
		got = append(got, item.Key)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s: %s", what, diff)
	}
}

func TestACommitWritesWhatChangedAndChecksWhatWasOnlyRead(t *testing.T) {
	t.Parallel()
	loaded := map[store.Key]store.Item{"changed": {}, "absent": {}, "peeked": {}}
	for _, key := range []store.Key{"read", "emptied", "guarded", "prefetched"} {
		loaded[key] = stored(key, `{"text":"hello"}`)
	}
	changes, err := store.Run(func(tx *store.Tx) error {
		store.Get[note](tx, "changed").Text = store.Get[note](tx, "read").Text
		store.Get[note](tx, "emptied").Text = store.Get[note](tx, "absent").Text
		store.Create[note](tx, "created").Text = "new"
		store.Peek[note](tx, "peeked")
		tx.Guard("guarded")
		tx.Prefetch("prefetched")
		return nil
	}, store.Env{}, loaded)
	if err != nil {
		t.Fatal(err)
	}
	wantKeys(t, "the writes", changes.Puts, "changed", "emptied", "created")
	wantKeys(t, "the checks", changes.Checks, "read", "absent", "guarded")
}

func TestARunThatReadsWhatIsNotLoadedOnlyAsksForIt(t *testing.T) {
	t.Parallel()
	changes, err := store.Run(func(tx *store.Tx) error {
		store.Get[note](tx, "a").Text = "changed"
		store.Peek[note](tx, "a")
		tx.Prefetch("b")
		tx.Guard("c")
		return errors.New("the order is absent")
	}, store.Env{}, nil)
	if diff := cmp.Diff(store.Changeset{Missing: []store.Key{"a", "b", "c"}}, changes); diff != "" || err != nil {
		t.Errorf("got %v and %s", err, diff)
	}
}

func TestARuleThatReadsADamagedItemCommitsNothing(t *testing.T) {
	t.Parallel()
	changes, err := store.Run(func(tx *store.Tx) error {
		store.Get[note](tx, "note#1").Text = "changed"
		tx.AbortOn(errors.New("a later error"))
		return nil
	}, store.Env{}, map[store.Key]store.Item{"note#1": stored("note#1", `{"text":7}`)})
	if err == nil || !strings.Contains(err.Error(), "decode note#1") {
		t.Errorf("got %v", err)
	}
	wantKeys(t, "the writes", changes.Puts)
}

func TestADryRunCountsOnlyIfItHadAllThatItNeededAndNoError(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		try     func(*store.Tx)
		counts  bool
		changes store.Changeset
	}{
		"it changes a record": {func(tx *store.Tx) { store.Create[note](tx, "a").Text = "new" }, true, store.Changeset{}},
		"it lacks an item":    {func(tx *store.Tx) { tx.Guard("a") }, false, store.Changeset{Missing: []store.Key{"a"}}},
		"it lacks the secret": {func(tx *store.Tx) { tx.Derive(1) }, false, store.Changeset{LacksSecret: true}},
		"it fails":            {func(tx *store.Tx) { tx.AbortOn(errors.New("no")) }, false, store.Changeset{}},
	} {
		var counts bool
		changes, err := store.Run(func(tx *store.Tx) error { counts = tx.DryRun(c.try); return nil }, store.Env{}, nil)
		if diff := cmp.Diff(c.changes, changes); diff != "" || err != nil || counts != c.counts {
			t.Errorf("%s: got %t, %v and %s", name, counts, err, diff)
		}
	}
}

func TestJoinedChangesetsNameEachItemOnceAndFreeNone(t *testing.T) {
	t.Parallel()
	first := store.Changeset{Puts: []store.Item{stored("written", "{}")}, Checks: []store.Item{stored("read", "")}}
	both, err := first.Then(store.Changeset{Checks: []store.Item{stored("written", ""), stored("read", ""), stored("new", "")}})
	if err != nil {
		t.Fatal(err)
	}
	wantKeys(t, "the checks", both.Checks, "read", "new")
	if _, err := first.Then(store.Changeset{Puts: []store.Item{{Key: "freed", Freed: true}}}); !errors.Is(err, store.ErrFreed) {
		t.Errorf("got %v", err)
	}
}

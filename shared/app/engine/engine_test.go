package engine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/tests/memstack"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) *engine.Engine {
	t.Helper()
	return memstack.Open(t).Engine
}

// counter uses a customer as a number.
func counter(tx *store.Tx, name string) *int64 {
	return &store.Get[ledger.Customer](tx, ledger.CustomerKey(name)).Permanent
}

func increment(name string) store.Rule {
	return func(tx *store.Tx) error { *counter(tx, name)++; return nil }
}

func wantCount(t *testing.T, e *engine.Engine, name string, want int64) {
	t.Helper()
	var got int64
	must(t, e.Read(t.Context(), func(tx *store.Tx) error { got = *counter(tx, name); return nil }))
	if got != want {
		t.Errorf("%s is %d, want %d", name, got, want)
	}
}

// overtaken is a rule whose first full run has another commit land just after its reads.
func overtaken(t *testing.T, e *engine.Engine, other, rule store.Rule) store.Rule {
	t.Helper()
	overtake := sync.OnceFunc(func() { must(t, e.Run(t.Context(), other)) })
	return func(tx *store.Tx) error {
		err := rule(tx)
		if !tx.Loading() {
			overtake()
		}
		return err
	}
}

func TestConcurrentCommitsOnOneItemAllLand(t *testing.T) {
	t.Parallel()
	e := open(t)
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() {
			if err := e.Run(t.Context(), increment("a")); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	wantCount(t, e, "a", 20)
}

func TestARuleRunsAgainAsTheSameCallWhenWhatItOnlyReadHasChanged(t *testing.T) {
	t.Parallel()
	e, calls := open(t), map[string]bool{}
	must(t, e.Run(t.Context(), overtaken(t, e, increment("a"), func(tx *store.Tx) error {
		*counter(tx, "b"), calls[tx.Call] = *counter(tx, "a")+10, true
		return nil
	})))
	wantCount(t, e, "b", 11)
	if len(calls) != 1 {
		t.Errorf("it ran as %v", calls)
	}
}

func TestARefusalStandsOnlyIfItsReadsDo(t *testing.T) {
	t.Parallel()
	e := open(t)
	spend := func(tx *store.Tx) error {
		if *counter(tx, "spent")++; *counter(tx, "spent") > *counter(tx, "earned") {
			return refusal.Conflict.Errorf("", "too much")
		}
		return nil
	}
	must(t, e.Run(t.Context(), overtaken(t, e, increment("earned"), spend)))
	if _, refused := errors.AsType[*refusal.Error](e.Run(t.Context(), spend)); !refused {
		t.Error("the second was not refused")
	}
	wantCount(t, e, "spent", 1)
}

// failWrites has every write to the table fail with an exception, and counts them.
func failWrites(s *memstack.Stack, exception string) *atomic.Int32 {
	var writes atomic.Int32
	s.Fault = func(operation string) string {
		if operation != "PutItem" && operation != "TransactWriteItems" {
			return ""
		}
		writes.Add(1)
		return exception
	}
	return &writes
}

func TestOnlyContentionIsRetriedAndNotForever(t *testing.T) {
	t.Parallel()
	for fault, want := range map[string]int32{"TransactionConflictException": 40, "ValidationException": 1} {
		synctest.Test(t, func(t *testing.T) {
			s := memstack.Open(t)
			writes := failWrites(s, fault)
			if _, err := s.Commit(t.Context(), increment("a")); err == nil || writes.Swap(0) != want {
				t.Errorf("%s: a commit gave %v", fault, err)
			}
			if _, _, err := s.Insert(t.Context(), "event#1", &ledger.Event{}); err == nil || writes.Load() != want {
				t.Errorf("%s: an insert gave %v after %d writes", fault, err, writes.Load())
			}
		})
	}
}

// The clock is synctest's. The pauses are random, and their sum is about a minute.
func TestACommitOutlastsASecondOfContention(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s, calm := memstack.Open(t), time.Now().Add(time.Second)
		s.Fault = func(operation string) string {
			if operation == "PutItem" && time.Now().Before(calm) {
				return "TransactionConflictException"
			}
			return ""
		}
		must(t, s.Run(t.Context(), increment("a")))
		wantCount(t, s.Engine, "a", 1)
	})
}

// The clock is synctest's. Each pause is at most a fifth of the time that is left.
func TestBriefContentionFitsAShortDeadline(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := memstack.Open(t)
		for i := range 5 {
			conflicts := 0
			s.Fault = func(operation string) string {
				if operation != "PutItem" {
					return ""
				}
				if conflicts++; conflicts <= 3 {
					return "TransactionConflictException"
				}
				return ""
			}
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
			_, _, err := s.Insert(ctx, ledger.KindEvent.Key(fmt.Sprint(i)), &ledger.Event{})
			cancel()
			must(t, err)
		}
	})
}

func TestARuleThatChangesNothingCostsOneRead(t *testing.T) {
	t.Parallel()
	for _, verdict := range []error{nil, refusal.NotFound.Errorf("", "no such customer")} {
		s := memstack.Open(t)
		var calls []string
		s.Fault = func(operation string) string { calls = append(calls, operation); return "" }
		err := s.Run(t.Context(), func(tx *store.Tx) error { counter(tx, "a"); return verdict })
		if !errors.Is(err, verdict) || !slices.Equal(calls, []string{"BatchGetItem"}) {
			t.Errorf("got %v after %v, want %v after one read", err, calls, verdict)
		}
	}
}

func TestAFailedReadFailsTheCommit(t *testing.T) {
	t.Parallel()
	for _, failing := range []int{1, 2} {
		s, reads := memstack.Open(t), 0
		s.Fault = func(operation string) string {
			if operation == "PutItem" {
				return "TransactionConflictException"
			}
			if reads++; reads == failing {
				return "AccessDeniedException"
			}
			return ""
		}
		if err := s.Run(t.Context(), increment("a")); !strings.Contains(fmt.Sprint(err), "AccessDenied") {
			t.Errorf("when read %d failed: %v", failing, err)
		}
	}
}

func TestTheFirstEventUnderAKeyStands(t *testing.T) {
	t.Parallel()
	e := open(t)
	if _, taken, err := e.Insert(t.Context(), "event#1", &ledger.Event{Digest: "first"}); taken || err != nil {
		t.Fatalf("a free key: taken %t, %v", taken, err)
	}
	first, taken, err := e.Insert(t.Context(), "event#1", &ledger.Event{Digest: "second"})
	must(t, err)
	if !taken || first.Digest != "first" {
		t.Errorf("a used key: taken %t, by %+v", taken, first)
	}
}

// ready is the due time of work that should start at once.
const ready event.Time = 1

func TestOnlyWorkThatIsReadyIsEnqueuedAndALostMessageFailsNothing(t *testing.T) {
	t.Parallel()
	s := memstack.Open(t)
	wake := func(key store.Key, due event.Time) store.Rule {
		return func(tx *store.Tx) error { store.Get[ledger.Payment](tx, key).Due = due; return nil }
	}
	must(t, s.Run(t.Context(), wake("payment#now", ready)))
	must(t, s.Run(t.Context(), wake("payment#later", event.At(time.Now().Add(time.Hour)))))
	if got := s.Receive(s.Config.EventQueue); !slices.Equal(got, []string{"payment#now"}) || s.Logged() != "" {
		t.Errorf("the queue has %v, and the log %q", got, s.Logged())
	}
	s.Fault = func(operation string) string { return map[string]string{"SendMessageBatch": "AccessDenied"}[operation] }
	must(t, s.Run(t.Context(), wake("payment#lost", ready)))
	if !strings.Contains(s.Logged(), "left for the sweeper") {
		t.Errorf("the log is %q", s.Logged())
	}
}

func TestARefusalOverSeveralItemsIsConfirmedByOneMoreRead(t *testing.T) {
	t.Parallel()
	s, reads := memstack.Open(t), 0
	s.Fault = func(string) string { reads++; return "" }
	refusal := refusal.Conflict.Errorf("", "too much")
	err := s.Run(t.Context(), func(tx *store.Tx) error { *counter(tx, "spent") = *counter(tx, "earned"); return refusal })
	if !errors.Is(err, refusal) || reads != 2 {
		t.Errorf("got %v after %d calls", err, reads)
	}
}

func TestAPreviewIsCommittedOnlyIfNothingThatItReadHasChanged(t *testing.T) {
	t.Parallel()
	e := open(t)
	changes, err := e.Preview(t.Context(), increment("a"))
	must(t, err)
	wantCount(t, e, "a", 0)
	must(t, e.CommitPreview(t.Context(), changes))
	if !dynamo.IsStale(e.CommitPreview(t.Context(), changes)) {
		t.Error("a preview was committed twice")
	}
	wantCount(t, e, "a", 1)
}

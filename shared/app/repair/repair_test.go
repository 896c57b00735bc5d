package repair_test

import (
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/paidonce/paidonce/shared/app/repair"
	"github.com/paidonce/paidonce/shared/domain/credit"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/tests/memstack"
)

type stack struct {
	*memstack.Stack
	t *testing.T
}

func inBubble(t *testing.T, test func(stack)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(stack{memstack.Open(t), t}) })
}

// repair walks the whole table. Whenever it has to wait for the index, meanwhile runs.
func (s stack) repair(dryRun bool, meanwhile func()) (all repair.Report) {
	s.t.Helper()
	walk := repair.Walk{Engine: s.Engine, RestoredTo: event.At(time.Now()), DryRun: dryRun}
	for at := repair.Start(); at.Stage != ""; {
		page, err := walk.Page(s.t.Context(), at)
		if err != nil {
			s.t.Fatal(err)
		}
		all.Checked += page.Checked
		all.Mended = append(all.Mended, page.Mended...)
		all.Left = append(all.Left, page.Left...)
		at = page.Next
		if at.NotBefore != 0 {
			meanwhile()
			time.Sleep(time.Until(at.NotBefore.Std()))
		}
	}
	return all
}

func (s stack) adjust(key string, amount int64) {
	s.t.Helper()
	s.Must(func(tx *store.Tx) error {
		_, err := ledger.Adjust(tx, "ann", key, amount, nil, ledger.Operator{Name: "ops"})
		return err
	})
}

// addUnrecorded changes a balance with no record that the index could show.
func (s stack) addUnrecorded(amount int64) {
	s.Must(func(tx *store.Tx) error { store.Get[ledger.Customer](tx, ann).Permanent += amount; return nil })
}

func (s stack) expect(report repair.Report, mended, left []store.Key, credits int64) {
	s.t.Helper()
	var got int64
	s.Must(func(tx *store.Tx) error { got = store.Peek[ledger.Customer](tx, ann).Permanent; return nil })
	if !slices.Equal(report.Mended, mended) || !slices.Equal(report.Left, left) || got != credits {
		s.t.Fatalf("mended %v and left %v with %d credits, want %v and %v with %d", report.Mended, report.Left, got, mended, left, credits)
	}
}

var ann = ledger.CustomerKey("ann")

func TestABalanceIsSummedUpOverManyPages(t *testing.T) {
	inBubble(t, func(s stack) {
		for i := range 1100 {
			s.adjust(fmt.Sprint(i), 1)
		}
		s.addUnrecorded(50)
		report := s.repair(false, func() {})
		s.expect(report, []store.Key{ann}, nil, 1100)
		if want := len(ledger.RepairStages()) * len(s.Dump()); report.Checked != want {
			t.Errorf("checked %d items, want %d", report.Checked, want)
		}
	})
}

func TestABalanceThatIsAheadOfTheIndexIsLeftAlone(t *testing.T) {
	inBubble(t, func(s stack) {
		s.adjust("first", 100)
		s.addUnrecorded(-30)
		indexCatchesUp := func() {
			s.Must(func(tx *store.Tx) error {
				*store.Get[ledger.Entry](tx, ledger.KindAdjustment.Key("late")) = ledger.Entry{Customer: ann, Requested: true, Entry: credit.Entry{At: tx.Now, Amount: -30}}
				return nil
			})
		}
		s.expect(s.repair(false, indexCatchesUp), nil, nil, 70)
	})
}

func TestACustomerWhoKeepsSpendingIsReportedAndNotChanged(t *testing.T) {
	inBubble(t, func(s stack) {
		s.adjust("first", 100)
		s.addUnrecorded(50)
		s.expect(s.repair(false, func() { s.adjust(time.Now().String(), -1) }), nil, []store.Key{ann}, 147)
		s.expect(s.repair(false, func() {}), []store.Key{ann}, nil, 97)
	})
}

func TestADryRunListsAndChangesNothing(t *testing.T) {
	inBubble(t, func(s stack) {
		stray := ledger.KindClaim.Key("gone")
		claim := func(tx *store.Tx) error { store.Create[ledger.Claim](tx, stray).At = tx.Now; return nil }
		s.Must(claim)
		s.adjust("first", 100)
		s.addUnrecorded(50)
		before := s.Dump()
		s.expect(s.repair(true, func() {}), []store.Key{stray, ann}, nil, 150)
		if !maps.Equal(before, s.Dump()) {
			t.Error("the dry run changed the table")
		}
		s.expect(s.repair(false, func() {}), []store.Key{stray, ann}, nil, 100)
		s.expect(s.repair(false, func() {}), nil, nil, 100)
		// A key that was freed can be taken again.
		s.Must(claim)
	})
}

func TestARepairBesideSalesChangesNothing(t *testing.T) {
	inBubble(t, func(s stack) {
		source := ledger.Source{Endpoint: "e", Scope: "scope"}
		terms := ledger.Terms{Amount: "9", Currency: "USD", Recurrence: &ledger.Recurrence{Interval: "month"}, Grants: []ledger.Grant{
			{Type: ledger.GrantCredits, Amount: 10}, {Type: ledger.GrantLicense, Product: "pro"}, {Type: ledger.GrantEntitlement, Name: "pro"},
		}}
		hear := func(id string, p event.Payment) {
			s.Must(func(tx *store.Tx) error {
				ledger.ApplyArrival(tx, ledger.Arrival{Source: source, Mode: event.Live, Now: tx.Now, Facts: event.Event{ID: id, Payment: &p}})
				return nil
			})
		}
		var selling atomic.Bool
		selling.Store(true)
		go func() {
			defer selling.Store(false)
			for i := range 60 {
				order, id := fmt.Sprint("o", i/10), fmt.Sprint("p", i)
				attempt := ledger.Attempt{Scope: source.Scope, Kind: ledger.BySubscription, ID: order}
				s.Must(func(tx *store.Tx) error {
					return ledger.RegisterOrder(tx, ledger.Registration{ID: order, Terms: terms, Customer: "ann", Attempts: []ledger.Attempt{attempt}})
				})
				paid := event.Payment{IDs: []string{id}, Subscription: order, Status: event.Paid, Currency: "USD", PaidAt: event.At(time.Now())}
				paid.Subtotal = "9"
				hear(id, paid)
				hear("refund of "+id, event.Payment{IDs: []string{id}, Refunds: []event.Reversal{{ID: "re", Outcome: event.Returned, Whole: true}}})
			}
		}()
		walk := repair.Walk{Engine: s.Engine, RestoredTo: event.At(time.Now())}
		// The clock stands still while the sales go on, so each walk ends where it would wait for the index.
		for selling.Load() {
			for at := repair.Start(); at.Stage != "" && at.NotBefore == 0; {
				page, err := walk.Page(s.t.Context(), at)
				if err != nil || len(page.Mended) > 0 {
					s.t.Errorf("it mended %v: %v", page.Mended, err)
				}
				at = page.Next
			}
		}
		s.expect(s.repair(false, func() {}), nil, nil, 0)
	})
}

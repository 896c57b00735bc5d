package ledger_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// acceptedAt is some accepted payments, each a millisecond after the one before.
func acceptedAt(from event.Time, count int) (payments []ledger.Counted) {
	for i := range count {
		payments = append(payments, ledger.Counted{Date: from + event.Time(i), Outcome: ledger.OutcomeAccepted})
	}
	return payments
}

// threeDays are totals with one payment on each of the first three days.
func threeDays() *ledger.Totals {
	totals := &ledger.Totals{}
	totals.StartAt(on(0))
	totals.Extend(slices.Concat(acceptedAt(on(0), 1), acceptedAt(on(1), 1), acceptedAt(on(2), 1)), on(3))
	return totals
}

func stretchSizes(totals *ledger.Totals) (sizes []int) {
	for _, s := range totals.Stretches {
		sizes = append(sizes, s.Counts.Sum())
	}
	return sizes
}

func TestEachPaymentIsCountedOnItsOwnDayByItsOutcome(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	totals := &ledger.Totals{Until: on(0)}
	totals.Extend([]ledger.Counted{
		{Date: on(0), Outcome: ledger.Accepted.Outcome()}, {Date: on(1) - 1, Outcome: ledger.Refunded.Outcome()},
		{Date: on(1), Outcome: ledger.InReview.Outcome()}, {Date: on(1), Outcome: ledger.Dismissed.Outcome()},
	}, on(3))
	expectEqual(w, "the days", []ledger.Counts{totals.On(on(0)), totals.On(on(1)), totals.On(on(2))}, []ledger.Counts{{1, 0, 1, 0}, {0, 1, 0, 1}, {}})
	expectEqual(w, "where each stretch ends", []event.Time{totals.End(0), totals.End(1), totals.End(2)}, []event.Time{on(1), on(2), on(3)})
	totals.StartAt(on(1))
	expectEqual(w, "the stretches once the first day is too old", stretchSizes(totals), []int{2, 0})
}

func TestABusyDayIsCutIntoStretchesThatGrowWithTheTotals(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	for count, want := range map[int][]int{800: {800}, 801: {800, 1}, 1700: {800, 800, 100}} {
		totals := &ledger.Totals{Until: on(0)}
		totals.Extend(acceptedAt(on(0), count), on(1))
		expectEqual(w, "the stretches", stretchSizes(totals), want)
	}
	busy := &ledger.Totals{Stretches: []ledger.Stretch{{Counts: ledger.Counts{400_000}}}}
	expectEqual(w, "the size of a stretch beside 400,000 payments", busy.StretchSize(), 1000)
}

func TestAChangeMakesOnlyTheStretchOfItsDateStale(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	for date, want := range map[event.Time]int{on(0) - 1: -1, on(0): 0, on(1) - 1: 0, on(1): 1, on(3) - 1: 2, on(3): -1} {
		totals := threeDays()
		totals.NoteChange(date, on(5))
		stale := slices.IndexFunc(totals.Stretches, func(s ledger.Stretch) bool { return s.StaleSince != 0 })
		expectEqual(w, fmt.Sprint("the stale stretch for ", date.Std()), stale, want)
	}
}

func TestARecountThatIsCutShortStandsOnlyIfItFoundMore(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	noon := on(1).Add(12 * time.Hour)
	for name, c := range map[string]struct {
		found      int
		until      event.Time
		sizes      []int
		staleSince event.Time
	}{
		"whole":              {0, on(2), []int{1, 0, 1}, 0},
		"short with no more": {1, noon, []int{1, 1, 1}, on(5)},
		"short with more":    {2, noon, []int{1, 2, 0, 1}, noon},
	} {
		totals := threeDays()
		totals.NoteChange(on(1), on(5))
		totals.Replace(1, acceptedAt(on(1), c.found), c.until)
		expectEqual(w, name+": the stretches", stretchSizes(totals), c.sizes)
		expectEqual(w, name+": since when they are stale", totals.StaleSince(), c.staleSince)
	}
}

func (w *world) datesToRecount() (dates []event.Time) {
	for _, key := range w.keysOf(ledger.KindRecount) {
		dates = append(dates, ledger.DateToRecount(key))
	}
	return dates
}

func TestOnlyAPaymentThatMayBeInTheTotalsAsksForARecount(t *testing.T) {
	t.Parallel()
	for date, marks := range map[event.Time]int{on(7) - 1: 0, on(7): 1, on(20).Add(-5*time.Minute) - 1: 1, on(20).Add(-5 * time.Minute): 0} {
		w := shop(t)
		w.state(edited(cart("c", item("pack", 1, "5.00")), func(p *event.Payment) { p.PaidAt = date }))
		expectEqual(w, fmt.Sprint("the marks for ", date.Std()), w.datesToRecount(), slices.Repeat([]event.Time{date}, marks))
		for _, key := range w.keysOf(ledger.KindRecount) {
			expectEqual(w, "when the mark expires", w.items[key].Expires, on(34))
		}
	}
}

func TestAPaymentIsRecountedWhenItsStateOrDateChanges(t *testing.T) {
	t.Parallel()
	w := shop(t).after(paidOn(10, cart("c", item("pack", 1, "5.00"))))
	w.state(join("c"))
	expectEqual(w, "the marks after an event that changes nothing", w.datesToRecount(), []event.Time{on(10)})
	w.after(paidOn(9, join("c")))
	expectEqual(w, "the marks after an earlier date", w.datesToRecount(), []event.Time{on(9), on(10), on(10)})
	w.state(refund("c", "part", event.Returned, "1.00", 1))
	w.after(refunds("c"))
	expectEqual(w, "the marks after a refund in part, and then in full", len(w.datesToRecount()), 5)
}

func TestAPaymentIsInTheOneListOfItsStateAtItsDate(t *testing.T) {
	t.Parallel()
	w := registered(t)
	listOf := func(id string) store.List { return w.items[w.paymentKey(id)].List }
	w.state(edited(paid("p1", "r"), func(p *event.Payment) { p.Status = event.Created }))
	expectEqual(w, "the list before any money", listOf("p1"), store.List{})
	expectEqual(w, "whether an entry stands before any money", w.payment("p1").IsListedAt(on(0)), false)
	w.state(paid("p1", "r"))
	expectEqual(w, "the list when accepted", listOf("p1"), ledger.SettledPayments)
	expectEqual(w, "whether entries at its date and another stand", []bool{w.payment("p1").IsListedAt(on(0)), w.payment("p1").IsListedAt(on(1))}, []bool{true, false})
	w.after(refunds("p1"), pays(paid("p2", "stray")))
	expectEqual(w, "the lists when refunded and when waiting", []store.List{listOf("p1"), listOf("p2")}, []store.List{ledger.RefundedPayments, ledger.HeldPayments})
	w.do(w.correct("p2", ledger.MarkRefunded, ""))
	expectEqual(w, "the list when marked as refunded", listOf("p2"), ledger.RefundedPayments)
	w.do(registerAs(ledger.Registration{ID: "moved", Terms: terms(false), MovedIn: ledger.MovedIn{Source: w.source(), Payment: "old"}}))
	expectEqual(w, "the list of one that was only moved in", listOf("old"), store.List{})
}

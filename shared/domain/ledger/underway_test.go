package ledger_test

import (
	"testing"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func underway(reference string) event.Payment {
	return event.Payment{IDs: []string{"p1"}, References: []string{reference}, Status: event.Pending, Seen: true}
}

// isSpared reports whether the receiver would store an arrival as ignored, because it says nothing new.
func (w *world) isSpared(a ledger.Arrival) bool {
	_, e := a.Admit()
	return ask(w, func(tx *store.Tx) bool { return e.IsUnderway() && ledger.IsKnown(tx, e) })
}

func TestOnlyAStepThatAddsNothingIsSparedTheQueue(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change func(*ledger.Arrival)
		spared bool
	}{
		"the same facts":     {func(*ledger.Arrival) {}, true},
		"fewer facts":        {func(a *ledger.Arrival) { a.Facts.Payment.Seen = false }, true},
		"a shared endpoint":  {func(a *ledger.Arrival) { a.Shared = true }, true},
		"another payment":    {func(a *ledger.Arrival) { a.Facts.Payment.IDs = []string{"p2"} }, false},
		"a further id":       {func(a *ledger.Arrival) { a.Facts.Payment.IDs = []string{"p1", "p2"} }, false},
		"an order's id":      {func(a *ledger.Arrival) { a.Facts.Payment.Orders = []string{"other"} }, false},
		"the confirmation":   {func(a *ledger.Arrival) { a.Facts.Payment.Status = event.Paid }, false},
		"a subscription too": {func(a *ledger.Arrival) { a.Facts.Subscription = &event.Subscription{ID: "s"} }, false},
		"another account":    {func(a *ledger.Arrival) { a.Facts.Account = "other" }, false},
		"no payment":         {func(a *ledger.Arrival) { a.Facts.Payment = nil }, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := registered(t)
			expectEqual(w, "the first step is spared", w.isSpared(w.arrival("first", underway("r"))), false)
			w.state(underway("r"))
			second := w.arrival("second", underway("r"))
			c.change(&second)
			expectEqual(w, "the second step is spared", w.isSpared(second), c.spared)
		})
	}
}

func TestAStepIsNotSparedWhileItsPaymentMayStillFindAnOrder(t *testing.T) {
	t.Parallel()
	w := registered(t)
	w.state(underway("unrecorded"))
	expectEqual(w, "it is spared", w.isSpared(w.arrival("second", underway("unrecorded"))), false)
}

func TestAStepThatShowsASharedPaymentToBeOursIsNotSpared(t *testing.T) {
	t.Parallel()
	w := registered(t)
	first := w.arrival("first", underway("r"))
	first.Shared = true
	w.do(report(first))
	expectEqual(w, "it is spared", w.isSpared(w.arrival("second", underway("r"))), false)
}

func TestASparedStepHasNoWorkAndOneIndexEntry(t *testing.T) {
	t.Parallel()
	w := registered(t)
	_, e := w.arrival("second", underway("r")).Admit()
	e.IgnoreAsKnown()
	want := store.IndexKeys{Since: w.now, List: ledger.EventsIn(ledger.EventIgnored), At: w.now, Label: e.Endpoint}
	expectEqual(w, "its place in the indexes", e.IndexKeys(), want)
	expectEqual(w, "it is ours", e.IsOurs(), true)

	sandbox := w.arrival("third", underway("r"))
	sandbox.Facts.Mode = event.Test
	_, e = sandbox.Admit()
	expectEqual(w, "a sandbox's step is ours", e.IsOurs(), false)
}

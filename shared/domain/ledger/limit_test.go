package ledger_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// longName makes entitlements whose names have the greatest size, about 500 bytes.
func longName(name string) ledger.Grant { return entitlement(name + strings.Repeat("🎓", 120)) }

func monthly(grants ...ledger.Grant) ledger.Terms {
	t := giving(grants...)
	t.Recurrence = &ledger.Recurrence{Interval: "month"}
	return t
}

func (w *world) sellOn(order string, terms ledger.Terms) {
	w.t.Helper()
	w.do(register(order, terms, w.attempt(ledger.ByReference, order)))
	w.state(paid("for-"+order, order))
}

func TestACustomerHoldsAThousandSubscriptionsOfTenEntitlements(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	terms := monthly(numbered(10, "a", longName)...)
	w.sellOn("first", terms)
	// The other orders are copies of the first, since selling each would rewrite the customer a thousand times.
	w.do(func(tx *store.Tx) error {
		c := store.Get[ledger.Customer](tx, ledger.CustomerKey("user-9"))
		for n := 0; n < 1500 && !tx.Loading(); n++ {
			period := c.Periods[0]
			period.Order = event.Digest(fmt.Sprint(n))
			c.Periods = append(c.Periods, period)
		}
		return nil
	})
	w.sellOn("o", terms)
	expectEqual(w, "the order's status", w.order().Status, ledger.Fulfilled)
	expectEqual(w, "the orders that give access", len(w.customer().Periods), 1502)
	expectEqual(w, "the entitlements", len(w.customer().Access(w.now)), 10)
}

// full is a world whose customer has room for nothing more. Order "o" gave them credits and "course".
func full(t *testing.T) *world {
	t.Helper()
	w := sold(t)
	w.do(func(tx *store.Tx) error {
		store.Get[ledger.Customer](tx, ledger.CustomerKey("user-9")).Owned = map[string]int64{"course": 1, strings.Repeat("x", 381<<10): 1}
		return nil
	})
	return w
}

func TestAPaymentForAFullCustomerIsAReviewThatNamesItsOrder(t *testing.T) {
	t.Parallel()
	for _, terms := range []ledger.Terms{giving(entitlement("more")), monthly(entitlement("more"))} {
		w := full(t)
		w.sellOn("more", terms)
		w.expectReviews(ledger.CustomerFull)
		expectEqual(w, "the review's order", w.review(ledger.CustomerFull).Order, "more")
		w.refused(refusal.Conflict, w.decide(ledger.CustomerFull, ledger.Fulfill, ""))
		w.state(refund("for-more", "re", event.Returned, "49", 1))
		w.expectReviews()
	}
}

func TestAFullCustomerStillTakesWhatNeedsNoRoom(t *testing.T) {
	t.Parallel()
	w := full(t)
	w.sellOn("again", giving(entitlement("course"), creditsOf(1_000_000)))
	w.do(debit("1", 5))
	w.state(refund("p1", "re", event.Returned, "49", 1))
	w.expectReviews()
	expectEqual(w, "the credits", w.customer().Permanent, 1_000_000-5)
}

func TestPlansThatWouldFillAnOrderAreRefusedAndItIsStillPaid(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.do(register("o", terms(true), w.attempt(ledger.ByReference, "r")))
	var err error
	for n := 0; err == nil && n < ledger.MaxPlans; n++ {
		err = w.commit(changePlan(w.now.Add(day)+event.Time(n), numbered(ledger.MaxGrants, "a", longName)...))
	}
	w.expectVerdict("one plan too many", err, refusal.Conflict, "grants")
	expectEqual(w, "the plans that fit", len(w.order().Plans), 25)
	w.state(paid("p1", "r"))
	expectEqual(w, "the order's status", w.order().Status, ledger.Fulfilled)
}

// pad gives order "o" an entry of history that takes it to some size.
func (w *world) pad(size int) {
	w.t.Helper()
	key := ledger.KindOrder.Key("o")
	grow := func(by int) {
		w.do(func(tx *store.Tx) error {
			store.Get[ledger.Order](tx, key).History = []ledger.HistoryEntry{{What: "old", Why: strings.Repeat("x", by)}}
			return nil
		})
	}
	grow(1)
	grow(size - len(w.items[key].Doc) + 1)
}

func TestAnOrderNearItsLimitDropsItsOldestHistory(t *testing.T) {
	t.Parallel()
	for size, want := range map[int][]string{350 << 10: {"old", "revoked"}, 390 << 10: {"revoked"}} {
		w := sold(t)
		w.pad(size)
		w.do(revokeByHand)
		var got []string
		for _, step := range w.order().History {
			got = append(got, step.What)
		}
		expectEqual(w, "the history", got, want)
	}
}

func TestWorkThatCanNeverBeStoredIsAReviewAtOnceThatNamesItsOrder(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.pad(397 << 10)
	key := w.store(w.arrival("evt", paid("p2", "r")).Admit())
	err := w.commit(func(tx *store.Tx) error { return ledger.Process(tx, key) })
	expectEqual(w, "recording the failure", w.commit(func(tx *store.Tx) error { ledger.RecordFailure(tx, key, err); return nil }), nil)
	expectEqual(w, "the review's order", w.review(ledger.ProcessingFailed).Order, "o")
	w.expectText(w.review(ledger.ProcessingFailed).Evidence, "order o", "400 KB")
}

func TestAPlanPastATransactionsLimitsIsRefused(t *testing.T) {
	t.Parallel()
	items := func(n, size int) (items []store.Item) {
		for range n {
			items = append(items, store.Item{Key: "order#o", Doc: bytes.Repeat([]byte("x"), size)})
		}
		return items
	}
	for _, c := range []struct {
		plan store.Changeset
		fits bool
	}{
		{store.Changeset{Puts: items(1, 1), Checks: items(99, 0)}, true},
		{store.Changeset{Puts: items(1, 1), Checks: items(100, 0)}, false},
		{store.Changeset{Puts: items(10, 380<<10)}, true},
		{store.Changeset{Puts: items(11, 380<<10)}, false},
	} {
		err := ledger.CheckSize(c.plan)
		if refusal, refused := errors.AsType[*refusal.Error](err); refused == c.fits || refused && refusal.Order != "o" {
			t.Errorf("%d puts and %d checks give %v", len(c.plan.Puts), len(c.plan.Checks), err)
		}
	}
}

func TestJoiningAliasesWithManyEventsFitsEveryTransaction(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	aliases := []string{"a", "b", "c", "d"}
	for _, id := range aliases {
		for range 30 {
			w.state(paid(id, id))
		}
	}
	w.do(register("o", terms(false), w.attempt(ledger.ByReference, "r")))
	joined := join(aliases...)
	joined.References = []string{"r"}
	w.state(joined)
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
	for _, e := range all[ledger.Event](w, ledger.KindEvent) {
		expectEqual(w, "an event's status", e.Status, ledger.EventApplied)
	}
	expectEqual(w, "the events that it lists", len(w.payment("a").Events), 30)
}

func TestANoteTakesTenAddresses(t *testing.T) {
	t.Parallel()
	note := func(addresses int) store.Rule {
		text := strings.Join(numbered(addresses, "a", func(name string) string { return "to=" + name + "@example.com" }), " ")
		return func(tx *store.Tx) error { return ledger.RevokeOrder(tx, "o", ledger.Operator{Name: "ops", Note: text}) }
	}
	w := sold(t)
	w.refused(refusal.Invalid, note(11))
	w.do(note(10))
}

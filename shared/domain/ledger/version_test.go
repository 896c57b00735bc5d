package ledger_test

import (
	"strings"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func seeing(version string) ledger.Operator {
	return ledger.Operator{Name: "helpdesk", Note: "ticket 7", Seen: version}
}

func (w *world) expectStale(rule store.Rule, parts ...string) {
	w.t.Helper()
	writes := w.writes
	err := w.try(rule)
	if err == nil || w.writes != writes {
		w.t.Fatalf("it was carried out: %v", err)
	}
	w.expectText(err.Error(), append(parts, "nothing was done")...)
}

func TestNoActionOnAnOrderOverridesAColleagueUnseen(t *testing.T) {
	t.Parallel()
	w := registered(t)
	by := seeing(w.order().Version())
	w.state(paid("p1", "r"))
	w.wait(time.Second)
	w.do(revokeByHand)
	for _, rule := range []store.Rule{
		func(tx *store.Tx) error { return ledger.FulfillOrder(tx, "o", by) },
		func(tx *store.Tx) error { return ledger.RevokeOrder(tx, "o", by) },
		func(tx *store.Tx) error { return ledger.CancelOrder(tx, "o", by) },
		func(tx *store.Tx) error { return ledger.Redeliver(tx, "o", "", by) },
		func(tx *store.Tx) error { return ledger.ReplaceLicenses(tx, "o", "", nil, by) },
	} {
		w.expectStale(rule, "revoked by ops on 1 Jan 2027 at 00:01:01 UTC (checked)")
	}
}

func TestMoneyThatArrivesMakesAnOrdersPageStale(t *testing.T) {
	t.Parallel()
	w := registered(t)
	by := seeing(w.order().Version())
	w.state(edited(paid("p1", "r"), func(p *event.Payment) { p.Status = event.Partial }))
	w.expectStale(func(tx *store.Tx) error { return ledger.FulfillOrder(tx, "o", by) }, "a payment or a review")
}

func TestASecondClickIsARepeatAndAFreshPageIsNot(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.dispatch(firstDelivery, manual, ledger.TaskSend, ledger.Done)
	again := func(by ledger.Operator) store.Rule {
		return func(tx *store.Tx) error { return ledger.Redeliver(tx, "o", "", by) }
	}
	click := again(seeing(w.order().Version()))
	w.do(click)
	w.dispatch(secondDelivery, manual, ledger.TaskSend, ledger.Done)
	w.do(again(seeing(w.order().Version())))
	expectEqual(w, "deliveries", len(w.announced()), 3)

	click = func(by ledger.Operator) store.Rule {
		return func(tx *store.Tx) error { return ledger.RevokeOrder(tx, "o", by) }
	}(seeing(w.order().Version()))
	w.do(click)
	w.wait(time.Hour)
	writes := w.writes
	w.do(click)
	expectEqual(w, "the writes of a repeat", w.writes, writes)
}

func TestAnotherRequestToRedeliverWithinAMinuteIsCarriedOut(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.dispatch(firstDelivery, manual, ledger.TaskSend, ledger.Done)
	w.do(redeliver(""))
	w.dispatch(secondDelivery, manual, ledger.TaskSend, ledger.Done)
	w.do(func(tx *store.Tx) error { return ledger.Redeliver(tx, "o", "", seeing("")) })
	expectEqual(w, "deliveries", len(w.announced()), 3)
}

func TestAnActionThatChangesNothingKeepsItsNote(t *testing.T) {
	t.Parallel()
	w := sold(t)
	by := seeing("")
	w.do(func(tx *store.Tx) error { return ledger.FulfillOrder(tx, "o", by) })
	w.do(revokeByHand)
	for range 2 {
		w.do(func(tx *store.Tx) error { return ledger.RevokeOrder(tx, "o", by) })
	}
	w.expectHistory("fulfilled", "noted", "revoked", "noted")
	expectEqual(w, "the last note", w.order().History[3].Why, "ticket 7")
}

func TestProcessingAgainKeepsItsNote(t *testing.T) {
	t.Parallel()
	w := registered(t)
	w.stray(paid("p1", "lost"))
	w.do(w.decide(ledger.UnknownOrder, ledger.Reprocess, ""))
	expectEqual(w, "the notes", w.review(ledger.UnknownOrder).Notes, []ledger.HistoryEntry{{At: w.now, What: ledger.Reprocessed, Why: "checked", By: "ops"}})
}

func TestADecisionOnAPaymentIsRefusedIfItOrItsOrderHasChanged(t *testing.T) {
	t.Parallel()
	w := registered(t)
	w.stray(paid("p1", "lost"))
	review := w.review(ledger.UnknownOrder).ID
	d := ledger.Decision{Operator: seeing(w.payment("p1").Version()), Action: ledger.Fulfill, Order: "o", SeenOrder: w.order().Version()}
	resolve := func(tx *store.Tx) error { return ledger.ResolveReview(tx, review, d) }
	w.do(cancelOrder)
	w.expectStale(resolve, "order o has changed", "cancelled by ops")

	d.SeenOrder = w.order().Version()
	w.state(refund("p1", "re", event.Returned, "10", 1))
	w.expectStale(resolve, "payment p1 has changed")

	d.Seen = w.payment("p1").Version()
	w.do(w.decide(ledger.UnknownOrder, ledger.Dismiss, ""))
	w.expectStale(resolve, "already resolved by ops", "Dismissed (checked)")
	d.Action = ledger.Move
	w.expectStale(func(tx *store.Tx) error { return ledger.DecidePayment(tx, w.paymentKey("p1"), d) }, "dismissed by ops")
}

func TestAnAdjustmentIsRefusedThoughTheBalanceIsBackWhereItWas(t *testing.T) {
	t.Parallel()
	w := sold(t)
	adjust := func(key string, by ledger.Operator) store.Rule {
		return func(tx *store.Tx) error {
			_, err := ledger.Adjust(tx, "user-9", key, 50, new(int64(100)), by)
			return err
		}
	}
	seen := seeing(get[ledger.Customer](w, ledger.CustomerKey("user-9")).Version())
	w.do(adjust("a", ops))
	w.do(func(tx *store.Tx) error {
		_, err := ledger.Debit(tx, "user-9", "job", ledger.Need{Credits: 50}, ledger.Operator{})
		return err
	})
	w.expectStale(adjust("b", seen), "ops adjusted them by +50", "now 100")
}

func TestAReviewsOwnOrderMustBeAsItWasSeenToo(t *testing.T) {
	t.Parallel()
	w := registered(t)
	w.stray(edited(paid("p1", "lost"), func(p *event.Payment) { p.Named = "o" }))
	review := w.review(ledger.UnverifiedAttempt).ID
	d := ledger.Decision{Operator: ops, Action: ledger.Fulfill, SeenOrder: w.order().Version()}
	w.do(func(tx *store.Tx) error { return ledger.ResolveReview(tx, review, d) })
	expectEqual(w, "the order", w.order().Status, ledger.Fulfilled)
}

func TestARefusalTellsOnlyWhatHappenedAfterTheVersion(t *testing.T) {
	t.Parallel()
	w := registered(t)
	w.do(cancelOrder)
	seen := seeing(w.order().Version())
	w.wait(time.Second)
	w.do(fulfillByHand)
	err := w.try(func(tx *store.Tx) error { return ledger.RevokeOrder(tx, "o", seen) })
	if err == nil || strings.Contains(err.Error(), "cancelled") {
		t.Errorf("the refusal is %v", err)
	}
}

func TestAStaleAdjustmentIsNotBlamedOnOneThatItsOperatorHadSeen(t *testing.T) {
	t.Parallel()
	w := sold(t).after(does(adjust("first", 5, nil)))
	seen := w.customer().Version()
	w.after(spends("job", 1)).expectStale(func(tx *store.Tx) error {
		_, err := ledger.Adjust(tx, "user-9", "second", 5, nil, seeing(seen))
		return err
	}, "credits were given, spent or taken back")
}

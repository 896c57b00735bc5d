package ledger_test

import (
	"fmt"
	"testing"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func debit(key string, amount int64) store.Rule {
	return func(tx *store.Tx) error {
		_, err := ledger.Debit(tx, "user-9", key, ledger.Need{Credits: amount}, ops)
		return err
	}
}

func adjust(key string, amount int64, seen *int64) store.Rule {
	return func(tx *store.Tx) error { _, err := ledger.Adjust(tx, "user-9", key, amount, seen, ops); return err }
}

func (w *world) customer() *ledger.Customer {
	return get[ledger.Customer](w, ledger.CustomerKey("user-9"))
}

func TestADebitSpendsOncePerKeyAndNeverBelowZero(t *testing.T) {
	t.Parallel()
	newWorld(t, "stripe").refused(refusal.NotFound, debit("a", 1))
	w := sold(t)
	w.do(debit("a", 30))
	w.do(debit("a", 30))
	w.refused(refusal.Conflict, debit("a", 31))
	w.refused(refusal.Conflict, debit("b", 71))
	w.do(debit("b", 70))
	expectEqual(w, "the balance", w.customer().Permanent, 0)

	var repeat *ledger.Entry
	w.do(func(tx *store.Tx) (err error) {
		repeat, err = ledger.Debit(tx, "user-9", "a", ledger.Need{Credits: 30}, ops)
		return err
	})
	expectEqual(w, "the answer to a repeat", []int64{repeat.Amount, repeat.Balance}, []int64{-30, 70})
}

func TestTwoOperatorsWhoSawTheSameBalanceCorrectItOnce(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.do(adjust("ann", 5, new(int64(100))))
	w.refused(refusal.Conflict, adjust("bob", 5, new(int64(100))))
	expectEqual(w, "the balance", w.customer().Permanent, 105)
}

func TestABalanceStaysWithinWhatJSONReadersHoldExactly(t *testing.T) {
	t.Parallel()
	for _, sign := range []int64{1, -1} {
		w := newWorld(t, "stripe")
		w.do(adjust("most", sign*(1<<53-1), nil))
		w.refused(refusal.Conflict, adjust("more", sign, nil))
		w.do(adjust("less", -sign, nil))
	}
}

func TestAnEntitlementLastsWhileAnyOrderGivesIt(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.sell("o2")
	w.state(refund("p1", "re", event.Returned, "49", 1))
	w.expect("[revoked fulfilled] payments=2 credits=100 licenses=1 access=[course] reviews=[]")
	w.state(refund("for-o2", "re", event.Returned, "49", 1))
	w.expect("[revoked revoked] payments=2 credits=0 licenses=0 access=[] reviews=[]")
}

func TestAccessEndsAtItsLastMomentAndNotBefore(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	w.state(period(1, "49"))
	w.now = event.At(start.AddDate(0, 1, 3)) - 1
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course to 2027-02-04] reviews=[]")
	w.now++
	w.expect("[fulfilled] payments=1 credits=100 licenses=0 access=[] reviews=[]")
}

func TestOneSubscriptionsRefundLeavesAnothersAccess(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	w.do(register("o2", terms(true), w.attempt(ledger.BySubscription, "sub2")))
	longer := period(2, "49")
	longer.Subscription = "sub2"
	w.state(period(1, "49"))
	w.state(longer)
	w.expect("[fulfilled fulfilled] payments=2 credits=200 licenses=2 access=[course to 2027-03-04] reviews=[]")
	w.state(refund("m2", "re", event.Returned, "49", 1))
	w.expect("[fulfilled revoked] payments=2 credits=100 licenses=1 access=[course to 2027-02-04] reviews=[]")
}

func TestAnOrderWithNoCustomerMakesNone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	r := ledger.Registration{ID: "o", Terms: giving(license("pro")), Attempts: []ledger.Attempt{w.attempt(ledger.ByReference, "r")}}
	w.do(func(tx *store.Tx) error { return ledger.RegisterOrder(tx, r) })
	w.state(paid("p1", "r"))
	w.expect("[fulfilled] payments=1 credits=0 licenses=1 access=[] reviews=[]")
	expectEqual(w, "customers", len(all[ledger.Customer](w, ledger.KindCustomer)), 0)
	expectEqual(w, "the order's owner", w.items[orderKey].Owner, "")
}

func TestARefundEndsTheAccessOfAnOrderThatGaveNoCredits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.do(register("o", giving(entitlement("course")), w.attempt(ledger.ByReference, "r")))
	w.state(paid("p1", "r"))
	w.state(refund("p1", "re", event.Returned, "49", 1))
	w.expect("[revoked] payments=1 credits=0 licenses=0 access=[] reviews=[]")
}

func TestAnOrderThatNeverGaveAnEntitlementTakesNoneAway(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.do(register("refunded", terms(false), w.attempt(ledger.ByReference, "r2")))
	w.state(refund("p2", "re", event.Returned, "49", 1))
	w.state(paid("p2", "r2"))
	w.expect("[fulfilled revoked] payments=2 credits=100 licenses=1 access=[course] reviews=[]")
}

func TestACheckNamesWhatTheCustomerLacksAndTheEntitlementFirst(t *testing.T) {
	t.Parallel()
	w := sold(t)
	for need, want := range map[ledger.Need]ledger.Lack{
		{}: "", {Entitlement: "course", Credits: 100}: "", {Credits: 101}: ledger.InsufficientCredits,
		{Entitlement: "other", Credits: 101}: ledger.MissingEntitlement,
	} {
		expectEqual(w, fmt.Sprint(need), w.customer().Lacks(need, w.now), want)
	}
	w.do(adjust("debt", -150, nil))
	expectEqual(w, "what a customer in debt lacks of an entitlement", w.customer().Lacks(ledger.Need{Entitlement: "course"}, w.now), "")
}

func TestARefusedDebitNamesThePartOfTheNeedThatIsNotMet(t *testing.T) {
	t.Parallel()
	w := sold(t)
	for field, need := range map[string]ledger.Need{"requires": {Entitlement: "other", Credits: 1}, "amount": {Credits: 101}} {
		err := w.try(func(tx *store.Tx) error { _, err := ledger.Debit(tx, "user-9", field, need, ops); return err })
		w.expectVerdict(field, err, refusal.Conflict, field)
	}
}

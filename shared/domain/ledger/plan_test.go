package ledger_test

import (
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// changePlan gives order o other grants at the same price, from a time or, if that is zero, from now.
func changePlan(from event.Time, grants ...ledger.Grant) store.Rule {
	t := giving(grants...)
	t.From = from
	return func(tx *store.Tx) error { return ledger.ChangePlan(tx, "o", t, "ops") }
}

func TestAPlanChangeThatCannotBeFulfilledIsRefused(t *testing.T) {
	t.Parallel()
	sold(t).refused(refusal.Conflict, changePlan(0, creditsOf(1)))
	w := newWorld(t, "stripe")
	r := ledger.Registration{ID: "o", Terms: giving(license("pro"))}
	r.Terms.Recurrence = terms(true).Recurrence
	w.do(func(tx *store.Tx) error { return ledger.RegisterOrder(tx, r) })
	w.refused(refusal.Invalid, changePlan(0))
	w.refused(refusal.Invalid, changePlan(0, ledger.Grant{Type: ledger.GrantLicense, Product: "pro", Key: "MINE"}))
	w.refused(refusal.Conflict, changePlan(0, creditsOf(1)))
	w.do(changePlan(0, license("team")))
}

func TestAPlanChangeIsRecordedOnceAndAnnouncedOnlyForAFulfilledOrder(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	w.do(changePlan(0, creditsOf(1), deliveryTo("shop")))
	w.expectAnnounced()
	w.state(period(1, "49"))
	for range 2 {
		w.wait(time.Hour)
		w.do(changePlan(0, creditsOf(2)))
	}
	w.expectHistory("subscription.plan_changed", "fulfilled", "subscription.plan_changed")
	w.expectAnnounced("order.fulfilled", "subscription.plan_changed")
	w.expectMessage(2, map[string]string{"data.grants.0.amount": "2", "data.terms_from": "2027-01-01T01:01:00Z"})
}

func TestAPlanThatHasJustStartedCannotBeReplaced(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	w.do(changePlan(w.now, creditsOf(1)))
	w.refused(refusal.Conflict, changePlan(w.now, creditsOf(2)))
}

func TestAccessRunsOnThroughAPlanThatKeepsTheEntitlement(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	w.state(period(1, "49"))
	w.do(changePlan(w.now.Add(10*day), entitlement("course"), entitlement("team")))
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course to 2027-02-04] reviews=[]")
	w.wait(10 * day)
	w.expect("[fulfilled] payments=1 credits=100 licenses=0 access=[course to 2027-02-04 team to 2027-02-04] reviews=[]")
}

func TestAPeriodKeepsTheGraceOfItsOwnPlan(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	w.state(period(1, "49"))
	next := every(ledger.Recurrence{Interval: "month", GraceDays: 10})
	next.From = period(2, "").PeriodStart
	w.do(func(tx *store.Tx) error { return ledger.ChangePlan(tx, "o", next, "ops") })
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course to 2027-02-04] reviews=[]")
}

func TestAllOfAnOrdersPlansTogetherKeepToTheLimitsOfOne(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		most []ledger.Grant
		more ledger.Grant
	}{
		"licenses":     {append(numbered(19, "p", license), license("pro")), license("more")},
		"destinations": {append(numbered(4, "d", deliveryTo), deliveryTo("shop")), deliveryTo("more")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := subscribed(t, "stripe")
			w.do(changePlan(w.now.Add(day), c.most...))
			w.refused(refusal.Conflict, changePlan(w.now.Add(2*day), c.more))
		})
	}
}

func TestAnOrderTakesFiftyPlanChanges(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	for month := 2; month <= 51; month++ {
		w.do(plan(month, "49", 1))
	}
	w.refused(refusal.Conflict, plan(52, "49", 1))
}

func TestAPlanChangesTheAccessOfASubscriptionThatHasNoPaymentYet(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	w.hearOf(event.Subscription{TrialEnd: event.At(start.Add(7 * day))})
	w.do(changePlan(0, entitlement("team")))
	w.expect("[fulfilled] payments=0 credits=0 licenses=0 access=[team to 2027-01-11] reviews=[]")
}

func TestAProrationWithinADayOfAChangeOfIntervalPaysForTheNewCycle(t *testing.T) {
	t.Parallel()
	const nothing, aYear = "credits=100 licenses=1 access=[course to 2027-02-04]", "credits=200 licenses=1 access=[course to 2028-01-14]"
	for gap, want := range map[time.Duration]string{-25 * time.Hour: nothing, -23 * time.Hour: aYear, 23 * time.Hour: aYear, 25 * time.Hour: nothing} {
		w := subscribed(t, "paddle")
		w.state(period(1, "49"))
		year := period(1, "")
		year.IDs = []string{"year"}
		year.PeriodStart, year.PeriodEnd = event.At(start.Add(10*day)), event.At(start.AddDate(1, 0, 10))
		year = billing(year, event.Proration)
		yearly := every(ledger.Recurrence{Interval: "year", GraceDays: 3})
		yearly.From = year.PeriodStart.Add(gap)
		w.do(func(tx *store.Tx) error { return ledger.ChangePlan(tx, "o", yearly, "ops") })
		w.state(year)
		w.expect("[fulfilled] payments=2 " + want + " reviews=[]")
	}
}

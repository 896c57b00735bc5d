package ledger_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// expectGiven checks each grant of the only order: its type, its state, whether it recurs, and the day on which a plan drops it.
func (w *world) expectGiven(want string) {
	w.t.Helper()
	var got []string
	for _, g := range w.sale().GivenGrants(w.now) {
		text := fmt.Sprint(cmp.Or(g.Name, string(g.Type)), ":", g.State)
		if g.Recurring {
			text += ":recurring"
		}
		if g.Until != 0 {
			text += fmt.Sprint("<", (g.Until-on(0))/(on(1)-on(0)))
		}
		got = append(got, text)
	}
	expectEqual(w, "the grants", strings.Join(got, " "), want)
}

func TestAOneTimeOrderSaysWhatBecameOfEachGrant(t *testing.T) {
	t.Parallel()
	w := registered(t)
	w.expectGiven("")
	expectEqual(w, "whether an open order has expired", w.order().Expired(w.now), false)
	w.state(paid("p1", "r"))
	w.expectGiven("credits:given license:active course:active delivery:active")
	w.after(refunds("p1")).expectGiven("credits:taken_back license:taken_back course:taken_back delivery:ended")
	w = registered(t).after(refunds("p1"), pays(paid("p1", "r")))
	w.expectGiven("credits:not_given license:not_given course:not_given delivery:not_given")
}

func TestWhatWasBoughtOnceOutlastsTheSubscriptionThatItCameWith(t *testing.T) {
	t.Parallel()
	w := shop(t).after(pays(invoice("m1", cycle("basic", 1, "10.00", 0, 30), item("book", 1, "5.00"))))
	w.expectGiven("credits:given:recurring basic:active license:active delivery:active book:active license:active credits:given")
	once, recurring := w.sale().StandingTerms(w.now)
	expectEqual(w, "the grants that stand", []int{len(once.Grants), len(recurring.Grants)}, []int{3, 4})
	w.after(until(on(40))).expectGiven("credits:given:recurring basic:ended license:ended delivery:ended book:active license:active credits:given")
	once, recurring = w.sale().StandingTerms(w.now)
	expectEqual(w, "the grants that stand after its end", []int{len(once.Grants), len(recurring.Grants)}, []int{3, 0})
}

func TestATrialHasGivenOnlyItsTrialCredits(t *testing.T) {
	t.Parallel()
	for price, want := range map[string]ledger.GrantState{"small": ledger.GrantGiven, "rollover": ledger.GrantNotGiven} {
		w := meteredShop(20)(t).after(pays(invoice("in0", line(event.Trial, price, 1, "0.00", 19, 33))))
		expectEqual(w, "the credits of "+price, w.sale().GivenGrants(w.now)[0].State, want)
	}
	w := shop(t).after(pays(invoice("in0", line(event.Trial, "basic", 1, "0.00", 19, 33), item("pack", 1, "5.00"))))
	w.expectGiven("credits:not_given:recurring basic:active license:active delivery:active credits:given")
}

func TestAnOrderShowsTheLastPlanThatGaveAnything(t *testing.T) {
	t.Parallel()
	planned := func(from event.Time) *world {
		w := subscribed(t, "stripe").after(pays(period(1, "49.00")))
		w.do(changePlan(from, entitlement("later")))
		return w
	}
	w := planned(on(10))
	w.expectGiven("credits:given:recurring<10 license:active<10 course:active<10 delivery:active<10")
	restored := w.copy().after(does(revokeByHand), does(fulfillByHand), until(on(20)))
	restored.expectGiven("later:active")
	w.do(revokeByHand)
	w.now = on(20)
	w.do(func(tx *store.Tx) error { return ledger.RevokeOrder(tx, "o", seeing("")) })
	w.expectGiven("credits:taken_back:recurring license:taken_back course:taken_back delivery:ended")
	planned(on(34)).after(until(on(50))).expectGiven("credits:given:recurring license:ended course:ended delivery:ended")
}

// expectEffects checks the credits and the number of licenses and entitlements in each entry of the only order's history that did anything.
func (w *world) expectEffects(want string) {
	w.t.Helper()
	var got []string
	for _, entry := range w.sale().History {
		if effect := w.sale().EffectOf(entry); effect.Credits != 0 || effect.Access != nil {
			got = append(got, fmt.Sprintf("%s%+d/%d", entry.What, effect.Credits, len(effect.Access)))
		}
	}
	expectEqual(w, "the effects", strings.Join(got, " "), want)
}

func TestEachEntryOfAnOrdersHistorySaysWhatItDid(t *testing.T) {
	t.Parallel()
	sold(t).after(refunds("p1")).expectEffects("fulfilled+100/2 revoked-100/2")
	w := shop(t).after(basicMonth(), upgrade(), until(on(31)), month("m2", "pro", 30, 60), until(on(70)))
	w.expectEffects("fulfilled+100/2 subscription.plan_changed+100/2 subscription.renewed+300/0")
	shop(t).after(basicMonth(), refunds("m1")).expectEffects("fulfilled+100/2 revoked-100/2")
	w = shop(t).after(pays(cart("c", item("pack", 1, "5.00"), item("new", 1, "5.00"))), offers("new", once(license("new"))))
	w.expectEffects("fulfilled+10/0 order.updated+0/1")
}

func TestAnOrderThatWasMovedInGaveCreditsOnlyWhenItWasRestored(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.do(registerAs(ledger.Registration{ID: "o", Terms: terms(false), MovedIn: ledger.MovedIn{Source: w.source(), Payment: "old"}}))
	w.after(until(on(1)), does(revokeByHand), does(fulfillByHand))
	w.expectEffects("fulfilled+0/2 revoked-100/2 fulfilled+100/2")
}

func TestAnOrderSaysWhetherItGivesCreditsAndWhetherTheyLapse(t *testing.T) {
	t.Parallel()
	for want, grant := range map[[2]bool]ledger.Grant{{false, false}: license("app"), {true, false}: creditsOf(5), {true, true}: forDays(5, 7)} {
		w := newWorld(t, "stripe").after(does(gift("o", grant)))
		expectEqual(w, fmt.Sprint(grant), [2]bool{w.order().GivesCredits(), w.order().GivesLapsingCredits()}, want)
		expectEqual(w, "whether a new order's history is full", w.order().HistoryIsFull(), false)
	}
}

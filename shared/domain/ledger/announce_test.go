package ledger_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

func (w *world) expectTold(sequence int, fields, want string) {
	w.t.Helper()
	expectEqual(w, fields, gjson.Get(w.told(sequence), fields).Raw, want)
}

func TestAChangeOfPlanIsNoNewsUntilThereIsAccessAgain(t *testing.T) {
	t.Parallel()
	w := shop(t).after(basicMonth())
	w.wait(13 * day)
	w.hearOf(active(32, "pro", 1))
	w.expectAnnounced("order.fulfilled", "subscription.expired")
	w.hearOf(trialing(33, 40, "pro"))
	w.expectAnnounced("order.fulfilled", "subscription.expired", "subscription.plan_changed")
}

func TestAMessageAboutAnOldPeriodHasItsItemsAndIsNotTheLastWord(t *testing.T) {
	t.Parallel()
	w := shop(t).after(basicMonth(), pays(invoice("m0", cycle("pro", 2, "60.00", -31, 0))))
	w.state(refund("m0", "re", event.Returned, "60", 1))
	w.state(refund("m0", "re", event.Kept, "60", 2))
	w.expectAnnounced("order.fulfilled", "subscription.renewed", "subscription.plan_changed",
		"subscription.period_refunded", "subscription.period_restored", "subscription.plan_changed")
	const fields = "data.[product,items.0.quantity,credits_added]"
	w.expectTold(4, fields, `["pro",2,-600]`)
	w.expectTold(5, fields, `["pro",2,600]`)
	w.expectTold(6, fields, `["basic",1]`)
}

func TestARenewalThatIsOutOfDateAsItStartsIsNotTheLastWord(t *testing.T) {
	t.Parallel()
	w := shop(t).after(basicMonth())
	w.wait(10 * day)
	w.hearOf(active(30, "basic", 5))
	w.state(invoice("m2", cycle("basic", 1, "10.00", 30, 58)))
	w.expectAnnounced("order.fulfilled", "subscription.plan_changed", "subscription.renewed", "subscription.plan_changed")
}

func TestAnOrdersFirstAndLastMessagesHaveWhatItHoldsThen(t *testing.T) {
	t.Parallel()
	w := shop(t).after(states(15, units("pro", 1)), basicMonth())
	w.expectTold(1, "[type,data.product]", `["order.fulfilled","pro"]`)

	w = registeredShop(t).after(ownMonth(), records(15, "99.00", 500), refunds("m1"))
	w.expectTold(3, `[type,data.grants.#(type=="entitlement").name]`, `["order.revoked","team"]`)
}

func TestAChangeToTheCatalogThatGivesNothingIsNotAnnounced(t *testing.T) {
	t.Parallel()
	w := shop(t).after(basicMonth(), states(15, units("max", 1)), offers("max", once(creditsOf(1))))
	w.expectReviews(ledger.UnknownPrice)
	w.expectAnnounced("order.fulfilled")
}

func TestASalesAmountIsWhatItsItemsCostForAWholePeriod(t *testing.T) {
	t.Parallel()
	discounted := pays(invoice("m1", cycle("basic", 1, "8.00", 0, 30)))
	for name, c := range map[string]struct {
		want  string
		steps []step
	}{
		"a short first period":          {"10.00 USD", []step{pays(invoice("m1", listing("10.00", "USD", cycle("basic", 1, "3.23", 20, 30))))}},
		"a localized price":             {"9.00 EUR", []step{pays(paidInEuros(invoice("m1", listing("10.00", "USD", cycle("basic", 1, "9.00", 0, 30)))))}},
		"a price of the buyer's own":    {"8.00 USD", []step{discounted, states(1, listing("10.00", "USD", units("basic", 1)))}},
		"a statement that lists none":   {"8.00 USD", []step{discounted, states(1, units("basic", 1))}},
		"a renewal at a higher price":   {"12.00 USD", []step{discounted, pays(invoice("m2", cycle("basic", 1, "12.00", 20, 50)))}},
		"a renewal that is still ahead": {"8.00 USD", []step{discounted, pays(invoice("m2", cycle("basic", 1, "12.00", 30, 58)))}},
	} {
		w := shop(t).after(c.steps...)
		held := w.sale().HoldingAt(w.now)
		expectEqual(w, name, string(held.Amount)+" "+string(held.Currency), c.want)
	}
}

func TestADestinationThatHearsOfAnOrderOnlyAsItEndsHearsThatToo(t *testing.T) {
	t.Parallel()
	w := shop(t)
	w.offer("pro", edited(tier("pro", 300), func(t *ledger.Terms) { t.Grants[3] = deliveryTo("crm") }))
	w.after(states(15, units("basic", 1)), proMonth())
	w.wait(14 * day)
	w.hearOf(cancelled(34, "basic"))
	crm := func(sequence int) *ledger.Delivery {
		return w.delivery(ledger.DeliveryKey(w.sale().ID, "crm", sequence))
	}
	expectEqual(w, "the last that it heard", crm(w.sale().DeliverySeq["crm"]).Type, ledger.SubscriptionExpired)
	expectEqual(w, "the one before", crm(w.sale().DeliverySeq["crm"]-1).Type, ledger.SubscriptionCancelled)
}

func TestADestinationThatALatePaymentBringsHearsThatAccessHasEnded(t *testing.T) {
	t.Parallel()
	w := shop(t)
	w.offer("pro", edited(tier("pro", 300), func(t *ledger.Terms) { t.Grants[3] = deliveryTo("crm") }))
	w.after(basicMonth())
	w.wait(14 * day)
	w.after(upgrade())
	w.wait(30 * day)
	var heard []ledger.MessageType
	for sequence := range w.sale().DeliverySeq["crm"] {
		heard = append(heard, w.delivery(ledger.DeliveryKey(w.sale().ID, "crm", sequence+1)).Type)
	}
	expectEqual(w, "what it heard", heard, []ledger.MessageType{ledger.OrderFulfilled, ledger.SubscriptionExpired})
}

func TestOnlyAMessageAboutAllOfAnOrdersGrantsStatesItsStatus(t *testing.T) {
	t.Parallel()
	for message, want := range map[ledger.MessageType]bool{
		ledger.OrderFulfilled: true, ledger.OrderRestored: true, ledger.OrderRevoked: true, ledger.OrderUpdated: false, ledger.SubscriptionRenewed: false,
	} {
		if message.StatesStatus() != want {
			t.Errorf("whether %s states the status: want %t", message, want)
		}
	}
}

package ledger_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// mails gives one of the only order's deliveries its turn at a mail destination, and returns the letter if one went.
func (w *world) mails(sequence int) *ledger.Letter {
	w.t.Helper()
	key := ledger.DeliveryKey(w.sale().ID, "shop", sequence)
	var begun ledger.Delivery
	var letter ledger.Letter
	w.run(func(tx *store.Tx) { begun, letter = ledger.BeginMail(tx, key, manual) })
	if begun.Task == "" {
		return nil
	}
	w.end(key, begun, manual, ledger.Done)
	return &letter
}

// expectMail checks the types of the grants in a mail. None means that no mail may go.
func (w *world) expectMail(sequence int, want ...ledger.GrantType) {
	w.t.Helper()
	var got []ledger.GrantType
	for _, g := range cmp.Or(w.mails(sequence), &ledger.Letter{}).Grants {
		got = append(got, g.Type)
	}
	expectEqual(w, fmt.Sprint("the grants in mail ", sequence), got, want)
}

func byAnn(p event.Payment) step {
	p.Email = "ann@example.com"
	return pays(p)
}

func TestAMailListsWhatTheBuyerCanUse(t *testing.T) {
	t.Parallel()
	credits, access, key := ledger.GrantCredits, ledger.GrantEntitlement, ledger.GrantLicense
	shop(t).after(byAnn(cart("c", item("pack", 1, "5.00")))).expectMail(1, credits)
	shop(t).after(byAnn(invoice("m1", cycle("basic", 1, "10.00", 0, 30)))).expectMail(1, credits, access, key)
	shop(t).after(byAnn(invoice("m0", line(event.Trial, "basic", 1, "0.00", 19, 33)))).expectMail(1, access, key)
	w := shop(t).after(byAnn(invoice("m1", cycle("basic", 1, "10.00", 0, 30), item("book", 1, "5.00"))), until(on(40)))
	w.expectMail(1, credits, access, key)
}

func TestALaterDeliveryIsMailedOnlyIfItBringsANewKey(t *testing.T) {
	t.Parallel()
	w := shop(t).after(byAnn(invoice("m1", cycle("basic", 1, "10.00", 0, 30))))
	expectEqual(w, "the address", w.mails(1).To, "ann@example.com")
	w.after(until(on(30)), month("m2", "basic", 30, 60)).expectMail(2)
	w.after(until(on(60)), pays(invoice("m3", cycle("basic", 1, "10.00", 60, 90), item("book", 1, "5.00"))))
	expectEqual(w, "whether a renewal with a new key is mailed", w.mails(3) != nil, true)
	w.after(until(on(90)), month("m4", "basic", 90, 120)).expectMail(4)
}

func TestAKeyThatAnOrderWasMovedInWithIsNotNews(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	moved := edited(terms(true), func(t *ledger.Terms) { t.Grants[1].Key = "OLD-KEY" })
	w.do(registerAs(ledger.Registration{ID: "o", Terms: moved, Email: "ann@example.com", MovedIn: ledger.MovedIn{PaidThrough: on(31)},
		Attempts: []ledger.Attempt{w.attempt(ledger.BySubscription, "sub")}}))
	w.after(until(on(31)), pays(period(2, "49.00"))).expectMail(1)
	expectEqual(w, "whether it needed no mail", w.delivery(firstDelivery).NeededNoMail(), true)
}

func TestAMailWaitsForItsTurnAndGoesOnce(t *testing.T) {
	t.Parallel()
	w := shop(t).after(byAnn(cart("c", item("pack", 1, "5.00"))), refunds("c"))
	second := ledger.DeliveryKey(w.sale().ID, "shop", 2)
	w.expectMail(2)
	expectEqual(w, "whether the second is still held", w.delivery(second).Held(), true)

	w = shop(t).after(byAnn(cart("c", item("pack", 1, "5.00"))))
	first := ledger.DeliveryKey(w.sale().ID, "shop", 1)
	begin := func(tx *store.Tx) string { _, letter := ledger.BeginMail(tx, first, manual); return letter.To }
	expectEqual(w, "whom the first call mails", ask(w, begin), "ann@example.com")
	w.runs-- // The same call runs again, as after a lost reply.
	expectEqual(w, "whom it mails after losing its reply", ask(w, begin), "ann@example.com")
	expectEqual(w, "whom another call mails meanwhile", ask(w, begin), "")
}

func TestAMailWithNoAddressAsksAPersonAndGoesOnceAnEventBringsOne(t *testing.T) {
	t.Parallel()
	w := shop(t).after(pays(cart("c", item("pack", 1, "5.00"))))
	w.expectMail(1)
	w.wait(w.policy.Wait)
	w.expectMail(1)
	w.after(pays(edited(join("c"), func(p *event.Payment) { p.Customer = "user-9" }))).expectReviews(ledger.DeliveryFailed)
	w.after(byAnn(join("c"))).expectReviews()
	w.expectMail(1, ledger.GrantCredits)
}

func TestAnAddressDoesNotReviveAMailThatWasGivenUp(t *testing.T) {
	t.Parallel()
	w := shop(t).after(pays(cart("c", item("pack", 1, "5.00"))))
	w.wait(w.policy.Wait)
	w.expectMail(1)
	w.do(w.decide(ledger.DeliveryFailed, ledger.Dismiss, ""))
	w.after(byAnn(join("c"))).expectMail(1)
}

func TestOnlyASalesAddressIsFetchedFromTheProvider(t *testing.T) {
	t.Parallel()
	wantsAddress := func(p *event.Payment) { p.Wants = []event.Want{{Kind: event.WantAddress, ID: "ctm"}} }
	w := shop(t).after((*world).connect, pays(edited(cart("c", item("pack", 1, "5.00")), wantsAddress)))
	w.expectMail(1)
	w.answer(event.WantAddress, event.Payment{Email: "ann@example.com"})
	w.expectMail(1, ledger.GrantCredits)

	w = registered(t).after((*world).connect, pays(edited(paid("p1", "r"), wantsAddress)))
	w.expectMail(1)
	expectEqual(w, "the fetches for a registered order", w.openFetches(), nil)
}

func TestReplacedKeysAreMailedIfThereIsAMailerAndAnAddress(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		email   string
		mailers []string
		mails   int
	}{{"ann@example.com", []string{"mail"}, 2}, {"ann@example.com", nil, 0}, {"", []string{"mail"}, 0}} {
		w := newWorld(t, "stripe").after(does(registerAs(ledger.Registration{ID: "o", Free: true, Terms: once(license("app")), Email: c.email})))
		for range 2 {
			w.do(func(tx *store.Tx) error { return ledger.ReplaceLicenses(tx, "o", "", c.mailers, ops) })
		}
		expectEqual(w, fmt.Sprint("the mails that the order lists with ", c), len(w.order().Unsequenced), c.mails)
	}
}

func TestAMailWhoseSenderDiedIsUncertainEvenIfItIsNoLongerNeeded(t *testing.T) {
	t.Parallel()
	w := shop(t).after(byAnn(cart("c", item("pack", 1, "5.00"))))
	key := ledger.DeliveryKey(w.sale().ID, "shop", 1)
	w.run(func(tx *store.Tx) { ledger.BeginMail(tx, key, manual) })
	w.after(refunds("c")).reach(key)
	w.expectMail(1)
	w.expectReviews(ledger.DeliveryUncertain)
}

package ledger_test

import (
	"fmt"
	"testing"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/money"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func amountOf(text string) money.Amount { return money.Amount(text) }

// registeredShop is shop with the order o, on terms of its own: 49.00 a month for 100 credits and the entitlement course.
func registeredShop(t tester) *world {
	t.Helper()
	w := shop(t)
	w.do(register("o", terms(true), w.attempt(ledger.BySubscription, "sub"), w.attempt(ledger.BySubscription, "sub2")))
	return w
}

func ownMonth() step { return pays(invoice("m1", cycle("own", 1, "49.00", 0, 30))) }

func records(from int, price money.Amount, credits int64) step {
	return does(func(tx *store.Tx) error {
		return ledger.ChangePlan(tx, "o", ledger.Terms{From: on(from), Amount: price, Currency: "USD", Grants: []ledger.Grant{creditsOf(credits), entitlement("team")}}, "ops")
	})
}

func TestAnOrdersOwnTermsHoldWhileTheProviderBillsTheirPrice(t *testing.T) {
	t.Parallel()
	const own = " course*1<33 key:pro*1"
	toPro := pays(invoice("up", prorated("own", -1, "12.00", 15, 30), prorated("pro", 1, "40.00", 15, 30)))
	toOther := pays(invoice("up", prorated("own", -1, "12.00", 15, 30), prorated("other", 1, "40.00", 15, 30)))
	renews := func(price string, amount money.Amount) step {
		return pays(invoice("m2", cycle(price, 1, amount, 10, 40)))
	}
	playStories(t, registeredShop, map[string]story{
		"its price":                         leadsTo("100"+own, ownMonth(), reports(active(1, "own", 1))),
		"which the catalog has too":         leadsTo("100"+own, pays(invoice("m1", cycle("pro", 1, "49.00", 0, 30))), reports(active(1, "pro", 1))),
		"with usage and a fee":              leadsTo("100"+own, pays(invoice("m1", cycle("own", 1, "49.00", 0, 30), line(event.Usage, "u", 5, "5.00", -30, 0), item("fee", 1, "9.00")))),
		"with a product beside it":          leadsTo("110"+own, pays(invoice("m1", cycle("own", 1, "49.00", 0, 30), item("pack", 1, "9.00")))),
		"a share of it":                     leadsTo("32"+own, pays(invoice("m1", cycle("own", 1, "15.81", 20, 30)))),
		"too small a share":                 leadsTo("0 review:amount_mismatch", pays(invoice("m1", cycle("own", 1, "15.00", 20, 30)))),
		"an upgrade to the catalog":         leadsTo("200 pro*1<33 key:app*1", ownMonth(), toPro, reports(active(15, "pro", 1))),
		"then cancelled":                    leadsTo("200 pro*1<30 key:app*1", ownMonth(), toPro, reports(cancelled(16, "pro"))),
		"and back":                          leadsTo("100"+own, ownMonth(), reports(active(15, "pro", 1)), reports(active(16, "own", 1))),
		"an upgrade that nobody knows":      leadsTo("100"+own, ownMonth(), toOther, reports(active(15, "other", 1))),
		"until the catalog does":            leadsTo("300 other*1<33 key:app*1", ownMonth(), toOther, offers("other", tier("other", 500))),
		"or its plan is recorded":           leadsTo("300 team*1<33", ownMonth(), toOther, records(15, "99.00", 500)),
		"a plan for an item that's added":   leadsTo("300 team*1<33", ownMonth(), pays(invoice("up", prorated("other", 1, "25.00", 15, 30))), records(15, "99.00", 500)),
		"a plan for one that's dropped":     leadsTo("60 team*1<33", ownMonth(), pays(invoice("up", prorated("other", -1, "15.00", 15, 30))), records(15, "19.00", 20)),
		"another product at its price":      leadsTo("400 course*1<30 pro*1<43 key:app*1 key:pro*1", ownMonth(), renews("pro", "49.00")),
		"another id at its price":           leadsTo("200 course*1<43 key:pro*1", ownMonth(), renews("other", "49.00")),
		"a dearer price that is added late": leadsTo("1000 other*2<33 key:app*2", pays(invoice("m1", cycle("other", 2, "99.00", 0, 30))), offers("other", tier("other", 500))),
		"a charge before its invoice":       leadsTo("0", pays(event.Payment{IDs: []string{"pi", "m1"}, Subscription: "sub", Status: event.Paid, Captured: "39.00"})),
		"usage that makes up the price":     leadsTo("0 review:amount_mismatch", pays(invoice("m1", line(event.Usage, "u", 1, "39.00", -30, 0), cycle("other", 1, "10.00", 0, 30)))),
		"a plan that starts a new cycle": leadsTo("550 team*1<48", ownMonth(), records(15, "99.00", 500),
			pays(invoice("m2", prorated("own", -1, "24.50", 15, 30), cycle("other", 1, "99.00", 15, 45)))),
		"with an add-on": leadsTo("300 basic*2<33 course*1<33 key:app*2 key:pro*1", pays(invoice("m1", cycle("own", 1, "49.00", 0, 30), cycle("basic", 2, "20.00", 0, 30)))),
		"which is added later": leadsTo("100 basic*2<33 course*1<33 key:app*2 key:pro*1", ownMonth(), reports(edited(active(15, "basic", 2), func(s *event.Subscription) {
			s.Latest.Items = append(s.Latest.Items, event.Line{Kind: event.Period, Price: "own", Quantity: 1})
		}))),
		"beside a stranger's trial":   leadsTo("100"+own, ownMonth(), reports(edited(trialing(5, 25, "pro"), func(s *event.Subscription) { s.ID = "sub2" }))),
		"a plan inside the period":    leadsTo("500 team*1<33", pays(invoice("m1", cycle("other", 1, "99.00", 0, 30))), records(5, "99.00", 500)),
		"even if it has not started":  leadsTo("500 team*1<33", pays(invoice("m1", cycle("other", 1, "99.00", 0, 30))), records(25, "99.00", 500)),
		"a trial at a lower price":    leadsTo("0"+own, pays(invoice("m1", cycle("own", 1, "1.00", 0, 30))), reports(trialing(0, 30, "own"))),
		"a lower price after a trial": leadsTo("0 review:amount_mismatch", pays(invoice("m1", cycle("own", 1, "1.00", 5, 35))), reports(trialing(0, 5, "own"))),
	})
}

func TestTheAdviceOnADowngradedRenewalIsToSayWhatWasBought(t *testing.T) {
	t.Parallel()
	w := registeredShop(t)
	w.state(invoice("m1", cycle("other", 1, "19.00", 0, 30)))
	w.expectText(w.review(ledger.AmountMismatch).Advice().Next, "record the new plan", "present plan in full")
	w.offer("other", tier("other", 20))
	w.expectHas("20 other*1<33 key:app*1")
}

func TestThePriceIsMetByAnyOfItsFigures(t *testing.T) {
	t.Parallel()
	const fulfilled, held = "100 course*1 key:pro*1", "0 review:amount_mismatch"
	says := func(p event.Payment) step {
		p.IDs, p.References, p.Rounded = []string{"p1"}, []string{"r"}, true
		if p.Currency == "" {
			p.Currency = "USD"
		}
		if p.Status == "" {
			p.Status = event.Paid
		}
		return pays(p)
	}
	unpaid := says(event.Payment{Status: event.Pending, Quote: event.Figures{Subtotal: "49.00", Total: "39.00"}})
	playStories(t, registered, map[string]story{
		"the total":            leadsTo(fulfilled, says(event.Payment{Figures: event.Figures{Subtotal: "40.00", Total: "49.00"}}), says(event.Payment{Captured: "49.00"})),
		"the list price":       leadsTo(fulfilled, says(event.Payment{Currency: "EUR", Figures: event.Figures{Subtotal: "45.00"}, List: "49.00", ListCurrency: "USD"})),
		"another list price":   leadsTo(held, says(event.Payment{Currency: "EUR", Figures: event.Figures{Subtotal: "49.00"}, List: "48.00", ListCurrency: "USD"})),
		"its figure in pounds": leadsTo(held, says(event.Payment{Currency: "EUR", Figures: event.Figures{Subtotal: "55.00"}, List: "49.00", ListCurrency: "GBP"})),
		"a quote that is paid": leadsTo(fulfilled, unpaid, says(event.Payment{Captured: "39.00"})),
		"a partial capture":    leadsTo(held, unpaid, says(event.Payment{Captured: "7.00"})),
		"a smaller sum polled": leadsTo(held, unpaid, says(event.Payment{Polled: "7.00"})),
		"money that failed":    leadsTo("0 review:late_payment", says(event.Payment{Status: event.Pending, Seen: true}), says(event.Payment{Status: event.Failed})),
		"and then settled":     leadsTo(fulfilled, says(event.Payment{Status: event.Failed, Seen: true, InvalidAt: 1}), says(event.Payment{PaidAt: 2})),
		"invalid once settled": leadsTo(fulfilled+" review:invalid_payment", says(event.Payment{Status: event.Failed, InvalidAt: 2}), says(event.Payment{PaidAt: 2})),
		"a small lost dispute": leadsTo(fulfilled+" review:dispute", says(event.Payment{Captured: "49.00"}),
			pays(event.Payment{IDs: []string{"p1"}, Disputes: []event.Reversal{{ID: "du", Outcome: event.Returned, Amount: "4.00"}}})),
	})
}

func TestAPriceIsComparedAtTheProvidersPrecision(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		paid    money.Amount
		rounded bool
		want    ledger.OrderStatus
	}{{"9.99", true, ledger.Fulfilled}, {"10.00", true, ledger.Fulfilled}, {"9.98", true, ledger.Open}, {"9.99", false, ledger.Open}} {
		w := newWorld(t, "stripe")
		w.do(register("o", atLeast("9.995", once(creditsOf(1))), w.attempt(ledger.ByReference, "r")))
		w.state(event.Payment{IDs: []string{"p1"}, References: []string{"r"}, Status: event.Paid, Captured: c.paid, Rounded: c.rounded})
		expectEqual(w, fmt.Sprint(c), w.order().Status, c.want)
		expectEqual(w, "the reviews", len(w.openReviews()) == 0, c.want == ledger.Fulfilled)
	}
}

func TestACheckoutThatNamesItsInvoiceLaterIsOnePeriod(t *testing.T) {
	t.Parallel()
	session := event.Payment{IDs: []string{"cs"}, References: []string{"cs"}, Subscription: "sub", Status: event.Paid, Summary: true, PaidAt: on(0),
		Currency: "USD", Figures: event.Figures{Subtotal: "49.00"}}
	open := func(t tester) *world {
		w := shop(t)
		w.do(register("o", terms(true), w.attempt(ledger.ByReference, "cs")))
		return w
	}
	const want = "100 course*1<33 key:pro*1"
	inAnyOrder(t, open, "0", pays(session))
	inAnyOrder(t, open, want, pays(session), ownMonth())
	inAnyOrder(t, open, want, pays(session), ownMonth(), pays(edited(session, func(p *event.Payment) { p.IDs = []string{"m1", "cs"} })))
}

func TestTwoSubscriptionsThatPayForTheSameTimeAreAskedAbout(t *testing.T) {
	t.Parallel()
	second := func(from int) step {
		return pays(edited(invoice("n1", cycle("own", 1, "49.00", from, from+30)), func(p *event.Payment) { p.Subscription = "sub2" }))
	}
	playStories(t, registeredShop, map[string]story{
		"mostly":                 leadsTo("200 course*1<47 key:pro*1 review:extra_payment", ownMonth(), second(14)),
		"half":                   leadsTo("200 course*1<48 key:pro*1", ownMonth(), second(15)),
		"until one is refunded":  leadsTo("100 course*1<47 key:pro*1", ownMonth(), second(14), refunds("m1")),
		"or gives its time back": leadsTo("147 course*1<47 key:pro*1", ownMonth(), second(14), pays(invoice("end", prorated("own", -1, "26.13", 14, 30)))),
		"starting at one moment": leadsTo("200 course*1<33 key:pro*1 review:extra_payment", ownMonth(), second(0)),
	})
}

func TestAnOrderIsCancelledOrOverdueOnlyWhenAllItsSubscriptionsAre(t *testing.T) {
	t.Parallel()
	w := registeredShop(t)
	ownMonth()(w)
	w.hearOf(event.Subscription{ID: "sub2", OverdueAt: on(1)})
	w.hearOf(event.Subscription{ID: "sub2", Cancelled: true})
	w.expectAnnounced("order.fulfilled")
	w.hearOf(event.Subscription{OverdueAt: on(2)})
	w.hearOf(event.Subscription{Cancelled: true})
	w.expectAnnounced("order.fulfilled", "subscription.overdue", "subscription.cancelled")
}

func TestPeriodsWithNoDatesFollowOneAnother(t *testing.T) {
	t.Parallel()
	paidOn := func(id string, days int) step {
		return pays(event.Payment{IDs: []string{id}, Subscription: "sub", Status: event.Paid, PaidAt: on(days)})
	}
	playStories(t, registeredShop, map[string]story{
		"paid early":        leadsTo("300 course*1<93 key:pro*1", paidOn("a", 0), paidOn("b", 10), paidOn("c", 20)),
		"at one moment":     leadsTo("200 course*1<62 key:pro*1", paidOn("a", 0), paidOn("b", 0)),
		"after a gap":       leadsTo("200 course*1<44 key:pro*1", paidOn("a", -60), paidOn("b", 10)),
		"one is refunded":   leadsTo("200 course*1<62 key:pro*1", paidOn("a", 0), paidOn("b", 10), paidOn("c", 20), refunds("b")),
		"after a dated one": leadsTo("200 course*1<61 key:pro*1", ownMonth(), paidOn("b", 10)),
	})
}

func TestAPeriodGivenByHandAbsorbsOnlyItsOwnCredits(t *testing.T) {
	t.Parallel()
	for want, payment := range map[string]step{
		"300 pro*1<53 key:app*1":   pays(invoice("m", cycle("pro", 1, "30.00", 20, 50))),
		"100 other*1<54 key:app*1": pays(invoice("m", cycle("other", 1, "3.00", 20, 50))),
		"197 pro*1<54 key:app*1":   pays(invoice("up", prorated("own", -1, "23.71", 36, 51), prorated("pro", 1, "40.00", 36, 51))),
	} {
		w := registeredShop(t)
		w.offer("other", tier("other", 20))
		w.do(fulfillByHand)
		payment(w)
		w.wait(16 * day)
		w.expectText(w.has(), want[:9])
	}
}

func TestAFailedRefundRestoresCreditsAfterABackdatedPlan(t *testing.T) {
	t.Parallel()
	w := registeredShop(t)
	ownMonth()(w)
	w.state(refund("m1", "re", event.Returned, "49", 1))
	records(0, "99.00", 500)(w)
	w.state(refund("m1", "re", event.Kept, "49", 2))
	expectEqual(w, "the credits", w.customer().Permanent, 100)
}

func TestAPlanThatIsRecordedLateReachesEveryPayment(t *testing.T) {
	t.Parallel()
	slow(t)
	w := subscribed(t, "stripe")
	for month := 1; month <= 120; month++ {
		w.state(period(month, "49"))
	}
	w.wait(120 * 31 * day)
	w.do(plan(1, "49", 200))
	expectEqual(w, "the credits", w.customer().Permanent, 24_000)
	w.do(plan(2, "49", 300))
	expectEqual(w, "the credits after another plan", w.customer().Permanent, 35_900)
}

func TestOneOfOverAHundredPaymentsAlwaysPaysTheOrder(t *testing.T) {
	t.Parallel()
	w := registered(t)
	for i := range 103 {
		w.state(paid(fmt.Sprint("p", i), "r"))
	}
	for _, listed := range w.order().Payments {
		w.state(refund(get[ledger.Payment](w, listed.Key).ID, "re", event.Returned, "49", 1))
	}
	w.expectHas("100 course*1 key:pro*1 review:extra_payment review:extra_payment")
}

func TestASubscriptionThatIsMovedInWithItsPaymentEndsWithItsRefund(t *testing.T) {
	t.Parallel()
	moveIn := func(through event.Time) func(*world) store.Rule {
		return func(w *world) store.Rule {
			moved := ledger.MovedIn{Source: w.source(), Payment: "m1", PaidThrough: through}
			return registerAs(ledger.Registration{ID: "o", Terms: terms(true), Attempts: []ledger.Attempt{w.attempt(ledger.BySubscription, "sub")}, MovedIn: moved})
		}
	}
	w := shop(t)
	w.refused(refusal.Invalid, moveIn(0)(w))
	open := func(t tester) *world { w := shop(t); w.do(moveIn(on(30))(w)); return w }
	playStories(t, open, map[string]story{
		"as it is":            leadsTo("0 course*1<33 key:pro*1"),
		"replayed":            leadsTo("0 course*1<33 key:pro*1", ownMonth()),
		"refunded":            leadsTo("0", ownMonth(), refunds("m1")),
		"refunded by its sum": leadsTo("0", pays(refund("m1", "re", event.Returned, "49", 1))),
		"renewed":             leadsTo("100 course*1<61 key:pro*1", pays(invoice("m2", cycle("own", 1, "49.00", 30, 58))), refunds("m1")),
		"upgraded":            leadsTo("97 pro*1<33 key:app*1", pays(invoice("up", prorated("own", -1, "23.71", 15, 30), prorated("pro", 1, "40.00", 15, 30)))),
		"at its start":        leadsTo("0 course*1<33 key:pro*1", reports(active(1, "own", 1))),
	})
	open(t).expectAnnounced()
}

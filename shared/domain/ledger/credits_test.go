package ledger_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func perPeriod(amount int64) ledger.Grant {
	return ledger.Grant{Type: ledger.GrantCredits, Amount: amount, Expires: ledger.ExpiresPeriod}
}

func forDays(amount int64, days int) ledger.Grant {
	return ledger.Grant{Type: ledger.GrantCredits, Amount: amount, ExpiresDays: days}
}

func withTrial(g ledger.Grant, amount int64) ledger.Grant {
	g.TrialAmount = amount
	return g
}

func everyMonth(grants ...ledger.Grant) ledger.Terms {
	return ledger.Terms{Recurrence: terms(true).Recurrence, Grants: grants}
}

// offerAllowances adds monthly plans with three days of grace, and a top-up, whose credits all lapse.
func offerAllowances(w *world) {
	w.offer("small", everyMonth(withTrial(perPeriod(100), 20)), "small_yearly")
	w.offer("large", everyMonth(withTrial(perPeriod(1000), 50)))
	w.offer("rollover", everyMonth(forDays(100, 45), creditsOf(5)), "rollover_yearly")
	w.offer("topup", once(forDays(50, 40)))
}

// meteredShop is a shop with those products, on a day.
func meteredShop(days int) func(tester) *world {
	return func(t tester) *world {
		t.Helper()
		w := shop(t)
		offerAllowances(w)
		w.now = on(days)
		return w
	}
}

// credits is what user-9 can spend, with each balance that lapses and its last day. It stops the test unless their history sums to that.
func (w *world) credits() string {
	w.t.Helper()
	c := w.customer()
	var sum int64
	for _, entry := range w.history() {
		sum += entry.Amount
	}
	expectEqual(w, "the sum of the history", sum, c.Spendable(w.now))
	if w.ignoresExpiries {
		return fmt.Sprint(sum)
	}
	var balances []string
	for _, b := range c.Lapsing(w.now) {
		balances = append(balances, fmt.Sprint(b.Amount, "<", (b.At-on(0))/(on(1)-on(0))))
	}
	slices.Sort(balances)
	return strings.TrimSuffix(fmt.Sprint(sum, balances), " []")
}

func (w *world) history() (entries []ledger.Entry) {
	w.t.Helper()
	c := w.customer()
	owners := c.HistoryOwners("user-9")
	_ = w.commit(func(tx *store.Tx) error {
		entries = nil
		for key, item := range w.items {
			if slices.Contains(owners, item.Owner) {
				entry, _ := ledger.EntryAt(tx, key)
				entries = append(entries, entry)
			}
		}
		return nil
	})
	for _, lapse := range c.Unrecorded(w.now) {
		entries = append(entries, ledger.Entry{Entry: lapse})
	}
	slices.SortFunc(entries, func(a, b ledger.Entry) int { return int(a.At - b.At) })
	return entries
}

func (w *world) expectEntries(want string) {
	w.t.Helper()
	var got []string
	for _, entry := range w.history() {
		got = append(got, fmt.Sprintf("%s%+d", entry.Kind, entry.Amount))
	}
	expectEqual(w, "the history", strings.Join(got, " "), want)
}

func spends(key string, amount int64) step {
	return does(func(tx *store.Tx) error {
		_, err := ledger.Debit(tx, "user-9", key, ledger.Need{Credits: amount}, ops)
		return err
	})
}

func refundsDebit(key string, amount int64) step {
	return does(func(tx *store.Tx) error {
		_, err := ledger.RefundDebit(tx, "user-9", key, amount, ops)
		return err
	})
}

func has(want string) step { return func(w *world) { w.t.Helper(); w.expectHas(want) } }

func month(id, price string, from, until int) step {
	return pays(invoice(id, cycle(price, 1, "10.00", from, until)))
}

func paidOn(days int, p event.Payment) step {
	p.PaidAt = on(days)
	return pays(p)
}

func TestCreditsLapseAlikeInAnyOrderOfArrival(t *testing.T) {
	t.Parallel()
	first := month("m1", "small", 0, 30)
	upgrade := []event.Line{prorated("small", -1, "5.00", 15, 30), prorated("large", 1, "50.00", 15, 30)}
	downgrade := []event.Line{prorated("large", -1, "50.00", 15, 30), prorated("small", 1, "5.00", 15, 30)}
	trial := pays(invoice("m0", line(event.Trial, "small", 3, "0.00", 0, 14)))
	for name, c := range map[string]struct {
		day int
		story
	}{
		"a period lasts through its grace":   {32, leadsTo("100 [100<33]", first)},
		"and no longer":                      {33, leadsTo("0", first)},
		"a renewal replaces it":              {31, leadsTo("100 [100<63]", first, month("m2", "small", 30, 60))},
		"one paid early waits its turn":      {28, leadsTo("200 [100<30 100<63]", first, month("m2", "small", 30, 60))},
		"a cancellation drops the grace":     {20, leadsTo("100 [100<30]", first, reports(cancelled(10, "small")))},
		"a refunded renewal leaves the last": {31, leadsTo("100 [100<33]", first, month("m2", "small", 30, 60), refunds("m2"))},
		"a gap does not bring a period back": {89, leadsTo("100 [100<123]", first, month("m4", "small", 90, 120))},
		"a lapsed period is not taken back":  {40, leadsTo("100 [100<63]", first, month("m2", "small", 30, 60), refunds("m1"))},
		"units multiply":                     {20, leadsTo("300 [300<33]", pays(invoice("m1", cycle("small", 3, "30.00", 0, 30))))},
		"a yearly price gives by the month":  {40, leadsTo("100 [100<59]", month("y", "small_yearly", 0, 365))},
		"an upgrade joins its period":        {20, leadsTo("550 [550<33]", first, pays(invoice("up", upgrade...)))},
		"an upgrade billed with the renewal joins that": {31, leadsTo("1450 [1450<63]",
			first, pays(invoice("m2", append(upgrade, cycle("large", 1, "100.00", 30, 60))...)))},
		"a downgrade billed with the renewal takes nothing that lapsed": {31, leadsTo("100 [100<63]",
			month("m1", "large", 0, 30), pays(invoice("m2", append(downgrade, cycle("small", 1, "10.00", 30, 60))...)))},
		"a new cycle ends the old one's credits": {20, leadsTo("1000 [1000<48]",
			first, pays(invoice("m2", prorated("small", -1, "5.00", 15, 30), cycle("large", 1, "100.00", 15, 45))))},

		"months that a new cycle gave back replace nothing": {45, leadsTo("1000 [1000<53]",
			month("y", "small_yearly", 0, 365), pays(invoice("m2", prorated("small_yearly", -1, "90.00", 20, 365), cycle("large", 1, "100.00", 20, 50))))},

		"an upgrade's days count from its own payment": {50, leadsTo("110 [100<60]",
			month("m1", "rollover", 0, 30), pays(invoice("up", prorated("rollover", -1, "5.00", 15, 30), prorated("rollover", 3, "15.00", 15, 30))))},
		"days count from the payment":      {20, leadsTo("100 [100<43]", paidOn(3, cart("c", item("topup", 2, "10.00"))))},
		"a late webhook does not add days": {41, leadsTo("0", pays(cart("c", item("topup", 1, "5.00"))))},
		"days roll over a renewal":         {31, leadsTo("210 [100<45 100<75]", month("m1", "rollover", 0, 30), month("m2", "rollover", 30, 60))},
		"days count from a later interval": {50, leadsTo("110 [100<76]", month("y", "rollover_yearly", 0, 365))},
		"top-ups on invoices keep each date": {31, leadsTo("200 [100<63 50<40 50<70]",
			pays(invoice("m1", cycle("small", 1, "10.00", 0, 30), item("topup", 1, "5.00"))), pays(invoice("m2", cycle("small", 1, "10.00", 30, 60), item("topup", 1, "5.00"))))},

		"a trial's credits are not multiplied":             {5, leadsTo("20 [20<17]", trial, reports(trialing(0, 14, "small")))},
		"the first period replaces them":                   {15, leadsTo("100 [100<47]", trial, reports(trialing(0, 14, "small")), month("m1", "small", 14, 44), reports(active(14, "small", 1)))},
		"even one that starts with the trial":              {1, leadsTo("100 [100<33]", trial, month("m1", "small", 0, 30))},
		"a trial that is added later ends no paid credits": {20, leadsTo("120 [100<53 20<53]", first, reports(trialing(10, 50, "small")))},
		"nor brings back those of the first":               {30, leadsTo("100 [100<63]", trial, month("m1", "small", 14, 44), reports(trialing(25, 60, "small")))},
		"an extended trial keeps them":                     {20, leadsTo("20 [20<31]", trial, reports(trialing(10, 28, "small")))},
		"an upgrade after it gives no second":              {20, leadsTo("100 [100<47]", trial, month("m1", "small", 14, 44), reports(trialing(0, 14, "small")), reports(active(18, "large", 1)))},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inAnyOrder(t, meteredShop(c.day), c.want, c.steps...)
		})
	}
}

func TestDebitsAndTakeBacksGoByWhatHasLapsed(t *testing.T) {
	t.Parallel()
	topUp := pays(cart("c", item("topup", 2, "10.00")))
	pack := pays(cart("p", item("pack", 3, "15.00")))
	disputes := func(outcome event.Outcome, at event.Time) step {
		return pays(event.Payment{IDs: []string{"c"}, Disputes: []event.Reversal{{ID: "dp", Outcome: outcome, Whole: true, At: at}}})
	}
	for name, c := range map[string]struct {
		steps   []step
		history string
	}{
		"the soonest to lapse is spent first": {
			[]step{pack, topUp, month("m1", "small", 0, 30), spends("a", 120), has("110 [80<40]"), spends("b", 90), has("20")},
			"grant+30 grant+100 grant+100 debit-120 debit-90",
		},
		"a refunded debit keeps its expiry": {
			[]step{pack, topUp, spends("a", 110), refundsDebit("a", 0), has("130 [100<40]"), until(on(40)), has("30")},
			"grant+30 grant+100 debit-110 refund+110 lapse-100",
		},
		"a part of it returns what lasts longest": {
			[]step{pack, topUp, spends("a", 110), refundsDebit("a", 15), has("35 [5<40]")},
			"grant+30 grant+100 debit-110 refund+15",
		},
		"refunded too late, it lapses at once and is not taken back": {
			[]step{topUp, spends("a", 30), until(on(41)), refundsDebit("a", 0), has("0"), refunds("c"), has("0")},
			"grant+100 debit-30 lapse-70 refund+30 lapse-30",
		},
		"a refund after the renewal lapses with its period": {
			[]step{month("m1", "small", 0, 30), spends("a", 100), until(on(31)), month("m2", "small", 30, 60), refundsDebit("a", 0), has("100 [100<63]")},
			"grant+100 debit-100 grant+100 refund+100 lapse-100",
		},
		"a refund follows a trial that was extended": {
			[]step{pays(invoice("m0", line(event.Trial, "small", 1, "0.00", 15, 25))), spends("a", 20), reports(trialing(20, 50, "small")), refundsDebit("a", 0), has("20 [20<53]")},
			"grant+20 debit-20 refund+20",
		},
		"a refund returns what a take-back took in its place": {
			[]step{pack, topUp, spends("a", 25), until(on(41)), refunds("c"), has("5"), refundsDebit("a", 0), has("30")},
			"grant+30 grant+100 debit-25 lapse-75 take_back-25 refund+25",
		},
		"a renewal's grant shows beside the downgrade that it bills": {
			[]step{month("m1", "large", 0, 30), spends("a", 1000), until(on(31)),
				pays(invoice("m2", prorated("large", -1, "50.00", 15, 30), prorated("small", 1, "5.00", 15, 30), cycle("small", 1, "10.00", 30, 60)))},
			"grant+1000 debit-1000 grant+100 take_back-450",
		},
		"a refund takes what was given less what lapsed": {
			[]step{topUp, spends("a", 30), until(on(41)), refunds("c"), has("-30")},
			"grant+100 debit-30 lapse-70 take_back-30",
		},
		"later credits pay the debt first": {
			[]step{topUp, spends("a", 30), refunds("c"), month("m1", "small", 0, 30), has("70 [70<33]"), until(on(33)), has("0")},
			"grant+100 debit-30 take_back-100 grant+100 lapse-70",
		},
		"a take-back spares other credits while its own last": {
			[]step{pack, topUp, refunds("p"), has("100 [100<40]")},
			"grant+30 grant+100 take_back-30",
		},
		"money that comes back returns what was taken": {
			[]step{topUp, spends("a", 30), until(on(41)), disputes(event.Returned, 1), has("-30"), disputes(event.Kept, 2), has("0")},
			"grant+100 debit-30 lapse-70 take_back-30 grant+100 lapse-70",
		},
		"a renewal records the lapse before its grant": {
			[]step{month("m1", "small", 0, 30), until(on(31)), spends("a", 10), month("m2", "small", 30, 60), has("100 [100<63]")},
			"grant+100 debit-10 lapse-90 grant+100",
		},
		"a corrected date keeps what was spent": {
			[]step{paidOn(1, edited(cart("c", item("topup", 2, "10.00")), func(p *event.Payment) { p.PaidAt = 0 })), spends("a", 30), paidOn(2, cart("c", item("topup", 2, "10.00"))), until(on(45)), has("0")},
			"grant+100 debit-30 lapse-70",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := meteredShop(20)(t).after(c.steps...)
			w.expectEntries(c.history)
			expectEqual(w, "what a repair mends", w.repair(w.now), nil)
		})
	}
}

func TestAYearlyPricesCreditsLastUntilTheNextAreGiven(t *testing.T) {
	t.Parallel()
	w := meteredShop(20)(t).after(month("y", "small_yearly", 0, 365), spends("a", 40))
	w.now = on(31).Add(time.Minute)
	w.expectHas("60 [60<31]")
	w.wait(0)
	w.expectHas("100 [100<59]")
}

func TestACustomerGetsAProductsTrialCreditsOnce(t *testing.T) {
	t.Parallel()
	trialOf := func(subscription, price string) step {
		return pays(edited(invoice("in_"+subscription, line(event.Trial, price, 1, "0.00", 0, 30)), func(p *event.Payment) { p.Subscription = subscription }))
	}
	inAnyOrder(t, meteredShop(5), "70 [20<33 50<33]", trialOf("a", "small"), trialOf("b", "small"), trialOf("c", "large"))
}

func TestTrialCreditsLapseWithTheSubscriptionOfTheFirstTrial(t *testing.T) {
	t.Parallel()
	open := func(t tester) *world {
		w := meteredShop(5)(t)
		own := edited(everyMonth(withTrial(perPeriod(100), 20)), func(t *ledger.Terms) { t.Amount, t.Currency = "10.00", "USD" })
		w.do(register("o", own, w.attempt(ledger.BySubscription, "a"), w.attempt(ledger.BySubscription, "b"), w.attempt(ledger.ByReference, "in_a")))
		return w
	}
	bills := func(id, subscription string, l event.Line) step {
		return pays(edited(invoice(id, l), func(p *event.Payment) { p.Subscription = subscription }))
	}
	first := line(event.Trial, "own", 1, "0.00", 0, 10)
	inAnyOrder(t, open, "20 [20<13]", bills("in_a", "a", first), bills("in_b", "b", line(event.Trial, "own", 1, "0.00", 4, 30)))
	// Paddle's first event about a payment does not name its subscription.
	inAnyOrder(t, open, "120 [100<73 20<13]", bills("in_a", "", first), bills("in_a", "a", first), bills("in_b", "b", cycle("own", 1, "10.00", 40, 70)))
}

func TestAPeriodGivenByHandAndThenPaidGivesItsCreditsOnce(t *testing.T) {
	t.Parallel()
	w := meteredShop(1)(t)
	w.do(register("o", edited(everyMonth(perPeriod(100)), func(t *ledger.Terms) { t.Amount, t.Currency = "10.00", "USD" }), w.attempt(ledger.BySubscription, "sub")))
	w.after(does(func(tx *store.Tx) error { return ledger.FulfillOrder(tx, "o", ops) }), spends("a", 100), until(on(40)), month("m1", "own", 0, 30), has("0"))
}

func TestYearsOfDailyCreditsKeepTheirRecordsSmall(t *testing.T) {
	t.Parallel()
	slow(t)
	w := meteredShop(0)(t)
	w.offer("daily", ledger.Terms{Recurrence: &ledger.Recurrence{Interval: "day"}, Grants: []ledger.Grant{perPeriod(10)}})
	for n := range 450 {
		w.now = on(n)
		w.after(month(fmt.Sprint("d", n), "daily", n, n+1), spends(fmt.Sprint(n), 1))
	}
	w.expectHas("9 [9<450]")
	if lots, size := len(w.sale().Lots.All), store.SizeOf(w.customer()); lots > 201 || size > 500 {
		t.Errorf("the order has %d lots, and the customer %d bytes", lots, size)
	}
	expectEqual(w, "what a repair mends", w.repair(w.now), nil)
	w.do(func(tx *store.Tx) error { return ledger.RevokeOrder(tx, w.sale().ID, ops) })
	w.expectHas("-450")
}

func gift(id string, grants ...ledger.Grant) store.Rule {
	return registerAs(ledger.Registration{ID: id, Free: true, Terms: once(grants...)})
}

func TestAFreeOrderIsFulfilledOnce(t *testing.T) {
	t.Parallel()
	w := meteredShop(1)(t).after(does(gift("o", forDays(25, 7))), until(on(2)), does(gift("o", forDays(25, 7))), has("25 [25<8]"))
	w.refused(refusal.Conflict, registerAs(ledger.Registration{ID: "o", Terms: once(forDays(25, 7))}))
	w.after(does(func(tx *store.Tx) error { return ledger.RevokeOrder(tx, "o", ops) }), does(gift("o", forDays(25, 7))), has("0"))
}

func TestLapsedBalancesLeaveTheCustomerAndAreStillNotTakenBack(t *testing.T) {
	t.Parallel()
	w := meteredShop(0)(t)
	for n := range 30 {
		w.after(until(on(2*n)), does(gift(fmt.Sprint("g", n), forDays(10, 1))), spends(fmt.Sprint(n), 3))
	}
	if held := len(w.customer().Balances); held > 6 {
		t.Errorf("the customer holds %d balances", held)
	}
	w.after(until(on(60)), does(func(tx *store.Tx) error { return ledger.RevokeOrder(tx, "g2", ops) }), has("-3"))
}

func TestCreditsThatGoByPeriodsNeedASubscription(t *testing.T) {
	t.Parallel()
	w := shop(t)
	for field, g := range map[string]ledger.Grant{
		"":                       forDays(1, ledger.MaxExpiresDays),
		"grants[0].expires":      perPeriod(1),
		"grants[0].trial_amount": withTrial(creditsOf(1), 1),
		"grants[0].expires_days": forDays(1, ledger.MaxExpiresDays+1),
		"grants[0]":              edited(perPeriod(1), func(g *ledger.Grant) { g.ExpiresDays = 1 }),
	} {
		w.expectVerdict("an order", w.try(register("o", once(g))), refusal.Invalid, field)
		w.expectVerdict("a product", w.try(putProduct(ledger.Product{Name: "p", Terms: once(g)})), refusal.Invalid, field)
	}
}

// withManyLapses is a shop whose customer's next grant has to record lapses, and to have other orders collect them.
func withManyLapses(t tester) *world {
	t.Helper()
	w := meteredShop(0)(t)
	for n := range 10 {
		w.do(gift(fmt.Sprint("g", n), forDays(10, 1+n)))
	}
	w.now = on(20)
	return w
}

// mostGrants has some credits, and as many destinations and keys beside them as an order can.
func mostGrants(credits ledger.Grant) []ledger.Grant {
	destinations := numbered(ledger.MaxDestinations, "d", deliveryTo)
	licenses := numbered(ledger.MaxGrants-ledger.MaxDestinations-1, "l", license)
	return slices.Concat(destinations, licenses, []ledger.Grant{credits})
}

// largestTrial is an invoice that starts trials of some products, which all have the most grants.
func largestTrial(w *world, products int) event.Payment {
	lines := numbered(products, "p", func(name string) event.Line {
		w.offer(name, everyMonth(mostGrants(withTrial(perPeriod(100), 1))...))
		return line(event.Trial, name, 1, "0.00", 0, 30)
	})
	p := invoice("in", lines...)
	p.IDs = numbered(4, "id", func(id string) string { return id })
	p.References = p.IDs
	p.Email = "ann@example.com"
	return p
}

func TestTheLargestSaleFitsOneTransactionBesideManyLapses(t *testing.T) {
	t.Parallel()
	w := withManyLapses(t)
	p := largestTrial(w, ledger.MaxTrialProducts)
	written := map[store.Kind]int{}
	w.watch = func(items []store.Item) {
		for _, item := range items {
			written[item.Key.Kind()]++
		}
	}
	w.state(p)
	w.expectReviews()
	expectEqual(w, "the credits", w.credits(), "20 [20<33]")
	expectEqual(w, "the orders, entries and trials written", []int{written[ledger.KindOrder], written[ledger.KindEntry], written[ledger.KindTrial]}, []int{5, 5, 20})
}

func TestTheLargestFreeOrderFitsOneTransactionBesideManyLapses(t *testing.T) {
	t.Parallel()
	w := withManyLapses(t)
	r := ledger.Registration{ID: "o", Free: true, Terms: giving(mostGrants(forDays(100, 1))...)}
	r.Attempts = numbered(ledger.MaxNewAttempts, "r", func(reference string) ledger.Attempt {
		w.state(paid("for-"+reference, reference))
		return w.attempt(ledger.ByReference, reference)
	})
	w.do(registerAs(r))
	expectEqual(w, "the order's status", w.order().Status, ledger.Fulfilled)
	expectEqual(w, "the credits it gave", w.order().Credits, 100)
}

func TestTooManyProductsWithTrialCreditsAreAReview(t *testing.T) {
	t.Parallel()
	w := meteredShop(0)(t)
	w.state(largestTrial(w, ledger.MaxTrialProducts+1))
	w.expectHas("0 review:order_too_large")
}

func TestAGiftsCreditsKeepTheirExpiryThroughLaterChanges(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe").after(does(gift("o", forDays(25, 7), license("app"))), until(on(3)), does(revokeByHand), does(fulfillByHand))
	expectEqual(w, "the credits", w.credits(), "25 [25<7]")
}

func TestAPeriodGivenByHandKeepsItsAllowanceOnceWhateverBecomesOfItsPayment(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.do(register("o", edited(terms(true), func(t *ledger.Terms) { t.Grants = []ledger.Grant{perPeriod(100)} }), w.attempt(ledger.BySubscription, "sub")))
	w.ignoresExpiries = true
	expectEqual(w, "the credits given by hand", w.after(does(fulfillByHand), spends("a", 30)).credits(), "70")
	expectEqual(w, "the credits once that period is paid", w.after(pays(period(1, "49.00"))).credits(), "70")
	expectEqual(w, "the credits with the next period's", w.after(pays(period(2, "49.00"))).credits(), "170")
	expectEqual(w, "the credits after both refunds", w.after(refunds("m2"), refunds("m1")).credits(), "70")
}

func TestAProductThatIsOnlyStatedDuringATrialGivesItsTrialCredits(t *testing.T) {
	t.Parallel()
	trial := pays(invoice("in0", line(event.Trial, "basic", 1, "0.00", 19, 33)))
	for stated, want := range map[int]string{25: "20", 33: "0"} {
		w := meteredShop(25)(t).after(trial, reports(trialing(19, 33, "basic")))
		w.ignoresExpiries = true
		w.after(reports(trialing(stated, 33, "small")))
		expectEqual(w, fmt.Sprint("the credits after a statement on day ", stated), w.credits(), want)
	}
}

func TestAnOrderThatWasMovedInGetsNoTrialCredits(t *testing.T) {
	t.Parallel()
	for through, want := range map[event.Time]string{0: "20", on(10): "0"} {
		w := newWorld(t, "stripe")
		metered := edited(terms(true), func(t *ledger.Terms) { t.Grants = []ledger.Grant{withTrial(creditsOf(100), 20)} })
		w.do(registerAs(ledger.Registration{ID: "o", Terms: metered, MovedIn: ledger.MovedIn{PaidThrough: through}, Attempts: []ledger.Attempt{w.attempt(ledger.BySubscription, "sub")}}))
		expectEqual(w, "the credits", w.after(reports(trialing(0, 10, "own"))).credits(), want)
	}
}

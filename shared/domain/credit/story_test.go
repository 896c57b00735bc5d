package credit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/domain/credit"
	"github.com/paidonce/paidonce/shared/domain/event"
)

func renewedAt(minutes int) credit.Expiry { return credit.Expiry{At: minute(minutes), Renews: true} }

func (a *account) expectCredits(minutes int, want int64) {
	a.t.Helper()
	expectEqual(a.t, fmt.Sprint("the credits at minute ", minutes), a.wallet.Spendable(minute(minutes)), want)
}

// describe gives each entry's kind, amount, order and minute.
func describe(entries []credit.Entry) string {
	var parts []string
	for _, e := range entries {
		parts = append(parts, fmt.Sprintf("%s%+d:%s@%d", e.Kind, e.Amount, e.Order, e.At.Std().Minute()))
	}
	return strings.Join(parts, " ")
}

// full is an account whose order "many" has filled its wallet with single credits, which lapse at minutes 101 to 200.
func full(t tester) *account {
	t.Helper()
	a := newAccount(t)
	a.fill()
	return a
}

func (a *account) fill() {
	a.t.Helper()
	var portions []credit.Portion
	for n := range credit.MaxBalances {
		portions = append(portions, portion(n, 1, at(101+n)))
	}
	a.owes("many", portions...)
}

func TestEachChangeHasItsKindAndItsOrder(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.owes("a", portion(0, 100, at(10)))
	a.debit(30)
	a.owes("a", portion(0, 90, at(10)))
	a.clock = minute(20)
	a.refund(0, 5)
	a.owes("a", portion(0, 90, at(30)))
	a.owes("a", portion(0, 90, at(30)))
	a.adjust(1)
	expectEqual(t, "the history", describe(a.history),
		"grant+100:a@0 debit-30:@0 take_back-10:a@0 lapse-60:a@10 refund+5:@20 lapse-5:a@20 lapse+65:a@20 adjustment+1:@20")
}

func TestManyLapsesAreFourEntriesInOrderOfTime(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.owes("a", portion(0, 1, renewedAt(1)), portion(1, 2, at(2)), portion(2, 4, at(3)), portion(3, 8, at(4)), portion(4, 16, at(5)))
	a.owes("b", portion(0, 32, at(12)))
	expectEqual(t, "the lapses", describe(a.wallet.Unrecorded(minute(11))), "lapse-2:a@2 lapse-4:a@3 lapse-8:a@4 lapse-17:a@11")
	expectEqual(t, "those of two orders", describe(a.wallet.Unrecorded(minute(12))), "lapse-2:a@2 lapse-4:a@3 lapse-8:a@4 lapse-49:@12")
}

func TestAClockThatIsBehindBringsNothingBack(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.owes("a", portion(0, 100, at(10)))
	a.clock = minute(10)
	a.adjust(1)
	a.clock = minute(9)
	a.owes("a", portion(0, 100, at(10)))
	a.expectCredits(9, 1)
}

func TestARefundLapsesWithItsLotWhetherOrNotALapseWasCollected(t *testing.T) {
	t.Parallel()
	for _, changedAt := range []int{5, 15} {
		a := newAccount(t)
		a.owes("a", portion(0, 100, at(30)))
		a.debit(40)
		a.clock = minute(changedAt)
		a.owes("a", portion(0, 100, at(10)))
		a.clock = minute(20)
		a.refund(0, 40)
		a.expectCredits(20, 0)
		a.checkBooks()
	}
}

func TestCorrectedDatesKeepTheirLot(t *testing.T) {
	t.Parallel()
	dated := func(from, until, days int) credit.Portion {
		allowance := credit.Allowance{Lifetime: credit.Lifetime{Days: days}, Amount: 100}
		return credit.Portion{Allowance: allowance, From: minute(from), Until: minute(until), Expiry: at(60)}
	}
	for corrected, lots := range map[credit.Portion]int{
		dated(12, 22, 1): 1, dated(15, 45, 1): 1, dated(10, 12, 1): 1, dated(0, 16, 1): 1,
		dated(16, 24, 1): 2, dated(0, 15, 1): 2, dated(20, 30, 1): 2, dated(10, 20, 2): 2,
	} {
		a := newAccount(t)
		a.owes("a", dated(10, 20, 1))
		expectEqual(t, "whether the old lots match", a.orders["a"].lots.Match(credit.Owed{Portions: []credit.Portion{corrected}}), false)
		a.owes("a", corrected)
		expectEqual(t, fmt.Sprint("the lots after ", corrected), len(a.orders["a"].lots.All), lots)
	}

	// A portion that is unchanged keeps its lot, though a new one is for nearly the same time.
	for _, similar := range []credit.Portion{dated(10, 21, 1), dated(11, 20, 1)} {
		a := newAccount(t)
		a.owes("a", dated(10, 20, 1))
		a.owes("a", similar, dated(10, 20, 1))
		expectEqual(t, "the first lot", a.orders["a"].lots.All[0].Portion, dated(10, 20, 1))
	}
}

func TestFurtherCreditsJoinTheNextBalanceToLapse(t *testing.T) {
	t.Parallel()
	a := full(t)
	a.owes("a", portion(0, 1000, at(50)), portion(1, 2000, at(150)), portion(2, 4000, at(300)))
	for minutes, want := range map[int]int64{100: 7100, 101: 6099, 149: 6051, 150: 4050, 299: 4001, 300: 0} {
		a.expectCredits(minutes, want)
	}
}

func TestMergedCreditsKeepTheirHandoverAndTheirExtension(t *testing.T) {
	t.Parallel()
	a := full(t)
	a.owes("a", portion(0, 1000, renewedAt(200)))
	a.expectCredits(209, 1001)
	a.expectCredits(210, 0)
	a.owes("a", portion(0, 1000, at(300)))
	a.expectCredits(299, 1001)
	a.expectCredits(300, 0)
	a.owes("b", portion(0, 2000, at(50)), portion(1, 4000, at(400)))
	a.expectCredits(101, 5099)
}

func TestTakingBackALapsedLotLeavesMergedCreditsAlone(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.owes("old", portion(0, 500, at(1)))
	a.clock = minute(2)
	a.fill()
	a.owes("a", portion(0, 1000, at(150)))
	a.owes("old")
	a.expectCredits(2, 1100)
	a.owes("a")
	a.expectCredits(2, 100)
}

func TestAWalletKeepsFewLapsedBalances(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	for n := range 6 {
		a.owes(fmt.Sprint("o", n), portion(0, 1, at(1+n)))
	}
	for minutes, want := range map[int][]string{4: nil, 6: {"o0", "o1", "o2", "o3"}} {
		w := a.copyOfWallet()
		w.Open(minute(minutes))
		expectEqual(t, "the orders that should collect", w.Uncollected(), want)
	}
}

func TestLotsAreFoldedPastTheirBoundOrTheOrdersHorizon(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		lapsed, running, lots int
		horizon               event.Time
	}{
		"at the bound":           {lapsed: 200, lots: 200},
		"past it":                {lapsed: 201, lots: 152},
		"only those that lapsed": {lapsed: 10, running: 191, lots: 192},
		"before a horizon":       {lapsed: 10, horizon: portion(4, 1, at(0)).From, lots: 7},
	} {
		var portions []credit.Portion
		for n := range c.lapsed + c.running {
			portions = append(portions, portion(n, 1, at(max(n+1-c.lapsed, 0))))
		}
		// The oldest is not the first to be given.
		slices.Reverse(portions[:min(len(portions), 51)])
		a := newAccount(t)
		a.owes("a", portions...)
		a.sync("a", credit.Owed{Portions: portions, Horizon: c.horizon})
		expectEqual(t, name, len(a.orders["a"].lots.All), c.lots)
		a.expectCredits(0, int64(c.running))
		a.checkBooks()
	}
}

func TestAnAuditMendsAWalletFromAnyEarlierMoment(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	earlier := []credit.Wallet{{}}
	for _, step := range []func(){
		func() { a.sync("a", credit.Owed{Permanent: 7, Portions: []credit.Portion{portion(0, 100, at(10))}}) },
		func() { a.owes("b", portion(0, 50, at(30))) },
		func() { a.debit(20) },
		func() { a.clock = minute(15) },
		func() { a.debit(10) },
		func() { a.refund(1, 4) },
		func() { a.owes("b", portion(0, 50, at(40))) },
		func() { a.owes("a") },
	} {
		step()
		whole := a.wallet
		for _, restored := range earlier {
			if slices.ContainsFunc(a.history, func(e credit.Entry) bool { return e.Kind == credit.Refund && e.At <= restored.LastEntry }) {
				continue // An audit takes a wallet's word for the expiry of refunded credits.
			}
			a.wallet = restored
			history := a.history
			mended, entries := a.mend()
			a.wallet = mended
			a.history = slices.Concat(history, entries)
			a.checkModel()
			a.checkBooks()
			a.history = history
		}
		a.wallet = whole
		earlier = append(earlier, a.copyOfWallet())
	}
}

func TestAnAuditMakesUpForALostEntryAndReturnsALostDebit(t *testing.T) {
	t.Parallel()
	for lost, c := range []struct {
		entries string
		credits int64
	}{{"adjustment+100:@0", 20}, {"", 50}, {"adjustment+50:@0", 20}, {"adjustment-100:@0", 20}} {
		a := newAccount(t)
		a.owes("a", portion(0, 100, at(10)))
		a.debit(30)
		a.owes("b", portion(0, 50, at(20)))
		a.owes("a")
		a.history = slices.Delete(a.history, lost, lost+1)
		mended, entries := a.mend()
		expectEqual(t, "the entries", describe(entries), c.entries)
		expectEqual(t, "the credits", mended.Spendable(a.clock), c.credits)
	}
}

func TestAllowancesAreOrderedByLifetimeAndThenByAmount(t *testing.T) {
	t.Parallel()
	week := credit.Lifetime{Days: 7}
	want := []credit.Allowance{{Lifetime: credit.Lifetime{Period: true}, Amount: 9}, {Lifetime: week, Amount: 1}, {Lifetime: week, Amount: 2}}
	got := []credit.Allowance{want[2], want[1], want[0]}
	slices.SortFunc(got, credit.CompareAllowances)
	expectEqual(t, "the order", got, want)
}

func TestAnAuditAddsUpAllThatWasSpentOfALotAndReturnedToIt(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.owes("a", portion(0, 100, at(10)))
	a.debit(30)
	a.debit(20)
	a.refund(1, 5)
	a.refund(0, 10)
	a.wallet = credit.Wallet{}
	a.wallet, _ = a.mend()
	a.expectCredits(0, 65)
}

func TestAnAuditMendsAWalletWhoseSumIsRightAndWhosePartsAreNot(t *testing.T) {
	t.Parallel()
	for name, tear := range map[string]func(*credit.Wallet){
		"another expiry":   func(w *credit.Wallet) { w.Balances[0].Expiry = at(11) },
		"another lot":      func(w *credit.Wallet) { w.Balances[0].Order = "gone" },
		"other amounts":    func(w *credit.Wallet) { w.Balances[0].Amount++; w.Balances[1].Amount-- },
		"a lapse too many": func(w *credit.Wallet) { w.LapsedMerged++ },
	} {
		a := newAccount(t)
		a.owes("a", portion(0, 100, at(10)))
		a.owes("b", portion(0, 50, at(20)))
		whole := a.copyOfWallet()
		tear(&a.wallet)
		mended, _ := a.mend()
		expectEqual(t, name, mended, whole)
	}
}

func TestAnAuditKeepsWhatWasRefundedToALotThatWasTakenBack(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.owes("a", portion(0, 100, at(10)))
	a.debit(30)
	a.owes("b", portion(0, 50, at(20)))
	a.owes("a", portion(0, 20, at(10)))
	a.checkBooks()
	a.refund(0, 30)
	a.checkBooks()
	a.wallet = credit.Wallet{}
	a.wallet, _ = a.mend()
	a.checkModel()
}

// fullWallet has a balance of 10 credits from each of the orders o0 to o99, which lapse at the minutes 100 to 199.
func fullWallet(t *testing.T) *account {
	t.Helper()
	a := newAccount(t)
	for n := range credit.MaxBalances {
		a.owes(fmt.Sprint("o", n), portion(0, 10, at(100+n)))
	}
	return a
}

func TestAFullWalletMergesOnlyCreditsThatNeedABalanceOfTheirOwn(t *testing.T) {
	t.Parallel()
	a := fullWallet(t)
	a.owes("o50", portion(0, 20, at(150)))
	a.owes("past", portion(0, 10, at(0)))
	expectEqual(t, "whether any balance is merged", slices.ContainsFunc(a.wallet.Balances, func(b credit.Balance) bool { return b.Merged }), false)
	a.checkBooks()
}

func TestAMergedLotIsTakenBackFromEachBalanceThatMayHoldIt(t *testing.T) {
	t.Parallel()
	a := fullWallet(t)
	a.owes("x", portion(0, 100, at(100)))
	a.owes("y", portion(0, 100, at(150)))
	a.debit(50)
	a.checkBooks()
	a.owes("x")
	a.expectCredits(0, 1050)
	a.expectCredits(149, 560)
	a.checkBooks()
	a.owes("z", portion(0, 7, at(500)))
	a.owes("last", portion(0, 30, at(170)))
	a.clock = minute(171)
	a.owes("last")
	a.checkBooks()
	want := a.wallet.Spendable(a.clock)
	a.wallet = credit.Wallet{}
	mended, _ := a.mend()
	expectEqual(t, "the credits of a lost wallet", mended.Spendable(a.clock), want)
}

func TestCreditsThatAnOrderHasSettledCountAsGiven(t *testing.T) {
	t.Parallel()
	expectEqual(t, "the total", credit.Owed{Permanent: 1, Settled: 10, Portions: []credit.Portion{portion(0, 100, at(1))}}.Total(), 111)
}

func TestARefundReadsNoOrderThatItCanDoWithout(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.owes("used up", portion(0, 10, at(10)))
	a.owes("running", portion(0, 100, at(20)))
	a.debit(30)
	a.wallet.Open(a.clock).Refund(a.debits[0].entry, 20, func(order string) *credit.Lots {
		t.Errorf("it read the order %q", order)
		return &credit.Lots{}
	})
}

func TestAMergedLotThatIsPartlyTakenBackLeavesLaterBalancesAlone(t *testing.T) {
	t.Parallel()
	a := fullWallet(t)
	a.owes("x", portion(0, 100, at(100)))
	a.owes("y", portion(0, 100, at(150)))
	a.owes("x", portion(0, 60, at(100)))
	a.expectCredits(99, 1160)
	a.expectCredits(149, 600)
}

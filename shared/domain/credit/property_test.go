package credit_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/paidonce/paidonce/shared/domain/credit"
)

// slow leaves a test out of a run with -short, and so out of `make mutate`.
func slow(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it is slow")
	}
}

// player draws what happens to an account.
type player struct {
	*account
	// names are the orders that it chooses among.
	names []string
	// noHandover is set if no credits outlast their time. Credits are spent in order of that time, so a full wallet may keep some that end a handover sooner.
	noHandover bool
}

func amountUpTo(t *rapid.T, most int64) int64 {
	if most < 1 {
		t.Skip("there is nothing to take")
	}
	return rapid.OneOf(rapid.Just(most), rapid.Int64Range(1, most)).Draw(t, "amount")
}

// expiry may be past already. Expiries and the clock go by whole minutes, so that they often meet.
func (p player) expiry(t *rapid.T) credit.Expiry {
	ahead := time.Duration(rapid.IntRange(-10, 60).Draw(t, "minutes ahead")) * time.Minute
	return credit.Expiry{At: minute(0).Add(p.clock.Std().Sub(minute(0).Std()).Round(time.Minute) + ahead), Renews: !p.noHandover && rapid.Bool().Draw(t, "renews")}
}

// edits returns a step that changes what one order owes.
func (p player) edits(edit func(*rapid.T, *credit.Owed)) func(*rapid.T) {
	return func(t *rapid.T) {
		name := rapid.SampledFrom(p.names).Draw(t, "order")
		owed := p.owed(name)
		edit(t, &owed)
		p.sync(name, owed)
	}
}

// editsPortion returns a step that changes one portion of an order.
func (p player) editsPortion(edit func(*rapid.T, *credit.Portion)) func(*rapid.T) {
	return p.edits(func(t *rapid.T, owed *credit.Owed) {
		if len(owed.Portions) == 0 {
			t.Skip("it has no portion")
		}
		edit(t, &owed.Portions[rapid.IntRange(0, len(owed.Portions)-1).Draw(t, "portion")])
	})
}

func (p player) steps() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"grant": p.edits(func(t *rapid.T, owed *credit.Owed) {
			owed.Portions = append(owed.Portions, portion(len(owed.Portions), amountUpTo(t, 100), p.expiry(t)))
		}),
		"change permanent credits": p.edits(func(t *rapid.T, owed *credit.Owed) { owed.Permanent = rapid.Int64Range(0, 50).Draw(t, "permanent") }),
		"take back an order": p.edits(func(_ *rapid.T, owed *credit.Owed) {
			owed.Permanent = 0
			for i := range owed.Portions {
				owed.Portions[i].Amount = 0
			}
		}),
		"change a whole order": p.edits(func(t *rapid.T, owed *credit.Owed) {
			for i := range owed.Portions {
				owed.Portions[i] = portion(i, rapid.Int64Range(0, 100).Draw(t, "amount"), p.expiry(t))
			}
		}),
		"take back":      p.editsPortion(func(t *rapid.T, owed *credit.Portion) { owed.Amount -= amountUpTo(t, owed.Amount) }),
		"give again":     p.editsPortion(func(t *rapid.T, owed *credit.Portion) { owed.Amount += amountUpTo(t, 100) }),
		"move an expiry": p.editsPortion(func(t *rapid.T, owed *credit.Portion) { owed.Expiry = p.expiry(t) }),
		"debit":          func(t *rapid.T) { p.debit(amountUpTo(t, min(p.wallet.Spendable(p.clock), 300))) },
		"refund": func(t *rapid.T) {
			if len(p.debits) == 0 {
				t.Skip("there is no debit")
			}
			i := rapid.IntRange(0, len(p.debits)-1).Draw(t, "debit")
			p.refund(i, amountUpTo(t, -p.debits[i].entry.Amount))
		},
		"adjust": func(t *rapid.T) { p.adjust(amountUpTo(t, 50) * rapid.SampledFrom([]int64{-1, 1}).Draw(t, "sign")) },
		"wait": func(t *rapid.T) {
			p.clock = p.clock.Add(time.Duration(rapid.IntRange(1, 30).Draw(t, "minutes")) * time.Minute)
		},
		"step back": func(t *rapid.T) {
			p.clock = p.clock.Add(-rapid.SampledFrom([]time.Duration{time.Millisecond, time.Minute}).Draw(t, "by"))
		},
	}
}

// repeat plays steps, with a check after each.
func repeat(t *rapid.T, steps map[string]func(*rapid.T), checks ...func()) {
	steps[""] = func(*rapid.T) {
		for _, check := range checks {
			check()
		}
	}
	t.Repeat(steps)
}

func TestAWalletAgreesWithANaiveModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		// Several accounts to a run find rare coincidences, at the default number of runs.
		for range 5 {
			p := player{account: newAccount(t), names: []string{"a", "b", "c"}[:rapid.IntRange(1, 3).Draw(t, "orders")]}
			repeat(t, p.steps(), p.checkModel, p.checkBooks)
		}
	})
}

// crowded returns a player whose orders have given more portions than a wallet has balances.
func crowded(t *rapid.T) player {
	p := player{account: newAccount(t)}
	for n := range 8 {
		var portions []credit.Portion
		for i := range 15 {
			portions = append(portions, portion(i, 10, at(1+rapid.IntRange(0, 60).Draw(t, "expiry"))))
		}
		p.names = append(p.names, fmt.Sprint("o", n))
		p.owes(p.names[n], portions...)
	}
	expectEqual(t, "the number of balances", len(p.wallet.Lapsing(p.clock)), credit.MaxBalances)
	expectEqual(t, "the credits", p.wallet.Spendable(p.clock), 1200)
	return p
}

// checkNothingLapsesEarly requires at least the model's credits, now and just before each of its grants ends.
func (a *account) checkNothingLapsesEarly() {
	a.t.Helper()
	times := []credit.Expiry{{At: a.now() + 1}}
	for _, g := range a.model.running(a.now()) {
		times = append(times, g.expiry)
	}
	slices.SortFunc(times, func(a, b credit.Expiry) int { return int(endOf(a) - endOf(b)) })
	for _, expiry := range slices.Compact(times) {
		last := endOf(expiry) - 1
		if got, want := a.wallet.Spendable(last), a.model.spendable(last); got < want {
			a.t.Fatalf("%d credits last until %s, and %d should", got, last.Std(), want)
		}
	}
}

func only(steps map[string]func(*rapid.T), names ...string) map[string]func(*rapid.T) {
	maps.DeleteFunc(steps, func(name string, _ func(*rapid.T)) bool { return !slices.Contains(names, name) })
	return steps
}

func TestAFullWalletKeepsItsBooks(t *testing.T) {
	t.Parallel()
	slow(t)
	rapid.Check(t, func(t *rapid.T) {
		p := crowded(t)
		repeat(t, p.steps(), p.checkBooks)
	})
}

func TestNothingInAFullWalletLapsesEarly(t *testing.T) {
	t.Parallel()
	slow(t)
	rapid.Check(t, func(t *rapid.T) {
		p := crowded(t)
		p.noHandover = true
		steps := only(p.steps(), "grant", "wait", "step back")
		steps["debit"] = func(t *rapid.T) { p.debit(amountUpTo(t, min(p.model.spendable(p.now()), 100))) }
		steps["extend"] = p.editsPortion(func(t *rapid.T, owed *credit.Portion) {
			if owed.At <= p.now() {
				t.Skip("what lapsed in a merged balance does not come back")
			}
			owed.At = max(owed.At, p.expiry(t).At)
		})
		// Of credits that lapse together, a debit may spend others than the model does, and it would matter which if some were then extended.
		delete(steps, rapid.SampledFrom([]string{"debit", "extend"}).Draw(t, "left out"))
		repeat(t, steps, p.checkNothingLapsesEarly)
	})
}

func TestTakingBackAFullWalletsGrantsTakesNoMoreAndLeavesNothing(t *testing.T) {
	t.Parallel()
	slow(t)
	rapid.Check(t, func(t *rapid.T) {
		p := crowded(t)
		p.noHandover = true
		repeat(t, only(p.steps(), "grant", "wait", "step back", "take back", "take back an order"), p.checkNothingLapsesEarly)
		for _, name := range p.names {
			p.owes(name)
		}
		expectEqual(t, "the wallet", p.wallet, credit.Wallet{LastEntry: p.wallet.LastEntry})
	})
}

func TestFoldedLotsAreStillTakenBackLessWhatLapsed(t *testing.T) {
	t.Parallel()
	slow(t)
	rapid.Check(t, func(t *rapid.T) {
		p := newAccount(t)
		// The portions come in any order of their intervals, and all but the last have lapsed.
		var portions []credit.Portion
		for n := range 199 {
			portions = append(portions, portion(n, 10, at(1)))
		}
		portions = rapid.Permutation(portions).Draw(t, "portions")
		p.owes("a", portions[:credit.MaxBalances]...)
		p.debit(amountUpTo(t, 1000))
		for n := range 5 {
			p.clock = minute(1 + n)
			portions = append(portions, portion(199+n, 10, at(2+n)))
			p.owes("a", portions...)
			p.debit(amountUpTo(t, 10))
			if rapid.Bool().Draw(t, "refunds") {
				p.refund(0, amountUpTo(t, -p.debits[0].entry.Amount))
			}
			p.checkModel()
		}
		if lots := len(p.orders["a"].lots.All); lots > 170 {
			t.Fatalf("the order has %d lots", lots)
		}
		p.checkBooks()
		p.owes("a")
		p.checkModel()
		p.checkBooks()
		expectEqual(t, "the credits", p.wallet.Spendable(p.clock), p.requested)
	})
}

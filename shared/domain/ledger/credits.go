package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/paidonce/paidonce/shared/domain/coverage"
	"github.com/paidonce/paidonce/shared/domain/credit"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file works out which credits an order owes, and when they lapse. Package credit gives them.

// Credits is a number of credits, by how long they last.
type Credits struct {
	// Permanent never lapse.
	Permanent int64 `json:"credits"`
	// Lapsing has one allowance for each other lifetime, in a fixed order.
	Lapsing []credit.Allowance `json:"lapsing,omitempty"`
}

// creditsIn sums up an amount of each credits grant by its lifetime.
func creditsIn(grants []Grant, amountOf func(Grant) int64) Credits {
	byLifetime := map[credit.Lifetime]int64{}
	for _, g := range grants {
		byLifetime[g.lifetime()] += amountOf(g)
	}
	var sum Credits
	for lifetime, amount := range byLifetime {
		switch {
		case lifetime == credit.Lifetime{}:
			sum.Permanent = amount
		case amount > 0:
			sum.Lapsing = append(sum.Lapsing, credit.Allowance{Lifetime: lifetime, Amount: amount})
		}
	}
	slices.SortFunc(sum.Lapsing, credit.CompareAllowances)
	return sum
}

// splitCredits is what the terms give, each time that they are paid for.
func (t Terms) splitCredits() Credits {
	return creditsIn(t.Grants, func(g Grant) int64 { return g.Amount })
}

// trialCredits is what the terms give for a trial.
func (t Terms) trialCredits() Credits {
	return creditsIn(t.Grants, func(g Grant) int64 { return g.TrialAmount })
}

func (t Terms) hasLapsingCredits() bool { return slices.ContainsFunc(t.Grants, Grant.lapses) }

// on returns a span whose every unit gives some credits in each interval.
func (c Credits) on(span coverage.Span) coverage.Span {
	span.Credits = c.Permanent
	span.Lapsing = c.Lapsing
	return span
}

// givenPeriod is a period with some credits that no payment bought.
func (c Credits) givenPeriod(from, until event.Time) coverage.Span {
	return c.on(coverage.Span{Kind: coverage.Period, Quantity: 1, From: from, Until: max(until, from+1), Cycle: from, PaidAt: from})
}

// creditsOwed is all that an order should have given by a time.
func (o *Order) creditsOwed(now event.Time) credit.Owed {
	switch {
	case o.Status != Fulfilled:
		return credit.Owed{}
	case o.Recurrence != nil:
		return o.subscriptionCredits(now)
	case o.MovedIn.Payment != "":
		// Another system gave them, so nothing here knows when they lapse.
		return credit.Owed{Permanent: o.credits()}
	}
	credits := o.splitCredits()
	return credit.Owed{Permanent: credits.Permanent, Portions: portionsFrom(o.purchaseDate(now), credits.Lapsing)}
}

// purchaseDate is the provider's time of the first standing payment of a one-time order. Without one, it is when its credits were given.
func (o *Order) purchaseDate(now event.Time) event.Time {
	var first event.Time
	for _, listed := range o.Payments {
		if listed.Counts {
			first = event.Earliest(first, listed.PaidAt)
		}
	}
	if first == 0 && len(o.Lots.All) > 0 {
		return o.Lots.All[len(o.Lots.All)-1].From
	}
	return cmp.Or(first, now)
}

// portionsFrom dates the allowances of a one-time purchase.
func portionsFrom(start event.Time, allowances []credit.Allowance) []credit.Portion {
	var portions []credit.Portion
	for _, allowance := range allowances {
		end := afterDays(start, allowance.Days)
		portions = append(portions, credit.Portion{Allowance: allowance, From: start, Until: end, Expiry: credit.Expiry{At: end}})
	}
	return portions
}

func afterDays(t event.Time, days int) event.Time { return t.Add(time.Duration(days) * day) }

// subscriptionCredits adds up what a subscription order's periods, trials and one-time items give.
func (o *Order) subscriptionCredits(now event.Time) credit.Owed {
	owed := credit.Owed{Permanent: max(o.FlatCredits+o.Timeline.Credits(now), 0)}
	for _, trial := range o.Trials {
		owed.Permanent += trial.Permanent
	}
	for _, item := range o.OneTimeItems {
		credits := o.withItems(Holding{}, []Item{item}).splitCredits()
		owed.Permanent += credits.Permanent
		owed.Portions = append(owed.Portions, portionsFrom(item.PaidAt, credits.Lapsing)...)
	}
	if !slices.ContainsFunc(o.allTerms(), Terms.hasLapsingCredits) {
		return owed
	}
	owed.Horizon = o.Timeline.Horizon
	owed.Settled = o.Timeline.SettledLapsing()
	for _, s := range o.subscriptions() {
		for _, installment := range o.Timeline.Installments(s.owns, s.givenPeriods(), now) {
			owed.Portions = append(owed.Portions, credit.Portion{Allowance: installment.Allowance, From: installment.From, Until: installment.Until, Expiry: s.expiryOf(installment)})
		}
	}
	return owed
}

// givenPeriods are the subscription's trials, and the periods that were given by hand and that no standing payment has taken over.
func (s subscription) givenPeriods() []coverage.Span {
	o := s.order
	var spans []coverage.Span
	for _, trial := range o.Trials {
		if s.owns(trial.Subscription) {
			// The subscription's trial end may be that of a later trial.
			period := trial.givenPeriod(trial.From, event.Earliest(s.trialEnd(), s.NextPeriod(trial.From-1)))
			period.Kind = coverage.Trial
			spans = append(spans, period)
		}
	}
	for _, manual := range o.ManualPeriods {
		wentBack := slices.ContainsFunc(o.Payments, func(listed OrderPayment) bool { return listed.Key == manual.Payment && !listed.Counts })
		if s.owns("") && (manual.Payment == "" || wentBack) {
			spans = append(spans, manual.givenPeriod(manual.From, manual.Until))
		}
	}
	return spans
}

// expiryOf is when an installment's credits lapse.
func (s subscription) expiryOf(installment coverage.Installment) credit.Expiry {
	if !installment.Period {
		return credit.Expiry{At: afterDays(installment.GivenAt, installment.Days)}
	}
	end := s.accessEnd
	if installment.Next == 0 {
		return credit.Expiry{At: end}
	}
	if installment.Next > installment.Until {
		// The subscription had a gap, in which access ended.
		end = min(end, s.withGrace(installment.Until))
	}
	return credit.Expiry{At: min(installment.Next, end), Renews: installment.NextIsPending && installment.Next <= end}
}

// syncCredits gives a customer what their order owes them, or takes it back. The order had given some credits before.
func syncCredits(tx *store.Tx, customer *Customer, o *Order, had int64, owed credit.Owed, c change) {
	book := customer.Open(tx.Now)
	book.Sync(o.ID, had-o.Lots.Total(), &o.Lots, owed)
	if customer.isPastMaxBalance(tx.Now) {
		tx.AbortOn(tooLarge(o.ID, "order %s would take its customer's balance past %d", o.ID, int64(maxBalance)))
	}
	cause := Entry{Customer: o.CustomerKey(), By: c.by}
	if c.payment != nil {
		cause.Payment = c.payment.ID
	}
	storeEntries(tx, book.Entries, cause, "")
	collectLapsed(tx, customer)
}

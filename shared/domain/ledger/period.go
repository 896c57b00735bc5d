package ledger

import (
	"slices"

	"github.com/paidonce/paidonce/shared/domain/coverage"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file books a payment on its subscription order.

// bookPurchase replaces what a payment adds to its subscription order. The payment is paid unless it has gone back.
// It returns whether the payment counts toward the order, and what destinations should hear.
func bookPurchase(tx *store.Tx, key store.Key, p *Payment, o *Order, b purchase, paid bool) (counts bool, message MessageType) {
	before := p.bookedSpans()
	unbook(p, o)
	isNewTime := p.take(key, o, b)
	p.Returned = !paid
	book(p, o)
	o.Timeline.Compact(o.Lots.OldestRunning(tx.Now))

	start, end := p.Period()
	*listPayment(tx, o, key) = OrderPayment{Key: key, Subscription: p.Facts.Subscription, PaidAt: p.Date(), Start: start, End: end, Itemized: p.Facts.Itemized()}
	if !slices.EqualFunc(before, p.bookedSpans(), coverage.Span.Equal) {
		wakeOverlappingPayments(tx, o, key)
	}

	givesTime := hasSpan(p.Spans, coverage.Period, coverage.Trial, coverage.Proration)
	upholds := givesTime || len(p.Items) > 0
	o.EverPaid = o.EverPaid || upholds
	counts = paid && upholds
	switch {
	case counts && givesTime && !p.PeriodClaimed:
		claimPeriod(tx, o, key, p)
		if isNewTime && hasSpan(p.Spans, coverage.Period) {
			message = SubscriptionRenewed
		}
	case counts && !p.Counts && p.PeriodClaimed:
		message = PeriodRestored
	case !counts && p.Counts:
		message = PeriodRefunded
	}
	return counts, message
}

func hasSpan(spans []coverage.Span, kinds ...coverage.Kind) bool {
	return slices.ContainsFunc(spans, func(s coverage.Span) bool { return s.Quantity > 0 && slices.Contains(kinds, s.Kind) })
}

func book(p *Payment, o *Order) {
	o.Timeline.Add(p.bookedSpans())
	if !p.Returned {
		o.OneTimeItems = addItems(o.OneTimeItems, p.Items, 1)
		o.FlatCredits += p.FlatCredits
	}
}

func unbook(p *Payment, o *Order) {
	o.Timeline.Remove(p.bookedSpans())
	if !p.Returned {
		o.OneTimeItems = addItems(o.OneTimeItems, p.Items, -1)
		o.FlatCredits -= p.FlatCredits
	}
}

// bookedSpans are the spans that a payment has on its order's timeline. Once it has gone back, they only mark the time that it bought.
func (p *Payment) bookedSpans() []coverage.Span {
	if !p.Returned {
		return p.Spans
	}
	var marks []coverage.Span
	for _, s := range p.Spans {
		if s.Quantity > 0 {
			s.Kind = coverage.Returned
			marks = append(marks, s.WithoutCredits())
		}
	}
	return marks
}

// take records a purchase on its payment, less the credits that its period was given already. It reports whether the period is new.
func (p *Payment) take(key store.Key, o *Order, b purchase) (isNewTime bool) {
	if b.keepsSpans {
		return false
	}
	p.Spans = slices.Clone(b.spans)
	p.Items = slices.Clone(b.items)
	p.FlatCredits = 0
	p.dateLapsingCredits(o)
	var periods []coverage.Span
	for i := range p.Spans {
		s := &p.Spans[i]
		switch {
		case s.Kind != coverage.Period:
		case midpoint(s.From, s.Until) < o.MovedIn.PaidThrough:
			// The system that the order was moved in from gave this period.
			*s = s.WithoutCredits()
			s.Undated = false
		default:
			periods = append(periods, *s)
		}
	}
	if len(periods) == 0 {
		return false
	}
	manual := o.claimManualPeriod(key, periods[0].From, periods[0].Until)
	if manual != nil {
		p.FlatCredits = -min(manual.Permanent, coverage.FirstCredits(periods))
	}
	return manual == nil
}

// dateLapsingCredits puts a payment's date on all that it bought whose credits lapse.
func (p *Payment) dateLapsingCredits(o *Order) {
	for i, s := range p.Spans {
		if len(s.Lapsing) > 0 {
			p.Spans[i].PaidAt = p.Date()
		}
	}
	for i, item := range p.Items {
		if o.Catalog.Products[item.Product].hasLapsingCredits() {
			p.Items[i].PaidAt = p.Date()
		}
	}
}

// Period is the time that a payment pays for: that of its period if it has one, and otherwise that of its prorations.
func (p *Payment) Period() (start, end event.Time) {
	hasPeriod := hasSpan(p.Spans, coverage.Period, coverage.Trial, coverage.Unknown)
	for _, s := range p.Spans {
		isChange := s.Kind == coverage.Proration || s.Kind == coverage.Exchange
		if !hasPeriod || !isChange {
			start = event.Earliest(start, s.From)
			end = max(end, s.Until)
		}
	}
	if end == 0 {
		return p.Facts.PeriodStart, p.Facts.PeriodEnd
	}
	return start, end
}

// wakeOverlappingPayments has the payments of the order's other subscriptions for the same time judged again, since one of them may be extra.
func wakeOverlappingPayments(tx *store.Tx, o *Order, key store.Key) {
	changed := *listPayment(tx, o, key)
	var list waitList
	for _, listed := range o.Payments {
		if listed.Counts && listed.Subscription != changed.Subscription && listed.Start < changed.End && changed.Start < listed.End {
			addWaiter(tx, &list, listed.Key)
		}
	}
	wakeAll(tx, &list)
}

// otherSubscriptionPaying returns the id of a subscription that had already paid the order for mostly the time of a payment, or "".
func (o *Order) otherSubscriptionPaying(p *Payment) string {
	if o.Recurrence == nil || p.Facts.Subscription == "" {
		return ""
	}
	for _, other := range o.subscriptions() {
		paidTwice := func(s coverage.Span) bool { return s.Kind == coverage.Period && other.PaidBefore(s) }
		if other.ID != p.Facts.Subscription && slices.ContainsFunc(p.Spans, paidTwice) {
			return other.ID
		}
	}
	return ""
}

// ManualPeriod is a period that an operator gave, credits and all, ahead of its payment.
type ManualPeriod struct {
	// From is when the operator gave it.
	From event.Time `json:"from"`
	// Until is one interval later.
	Until event.Time `json:"until"`
	// Credits are what it gave.
	Credits
	// Payment is the one that turned out to be for this period, and so gave only what it bought beyond Credits.
	Payment store.Key `json:"payment"`
}

func (o *Order) addManualPeriod(now event.Time) {
	held := o.recurringAt(now)
	manual := ManualPeriod{From: now, Until: held.Recurrence.after(now), Credits: held.splitCredits()}
	o.ManualPeriods = keepLast(append(o.ManualPeriods, manual))
	o.FlatCredits += manual.Permanent
}

// coveredUntil is how far a subscription runs without a payment: it was moved in so, or given periods by hand.
func (o *Order) coveredUntil() event.Time {
	var until event.Time
	if o.MovedIn.Payment == "" {
		until = o.MovedIn.PaidThrough
	}
	for _, manual := range o.ManualPeriods {
		until = max(until, manual.Until)
	}
	return until
}

// claimManualPeriod returns the period given by hand that a payment's period is, or nil.
// Each stands for one payment, so that its credits are not granted twice, and is marked with that payment here.
func (o *Order) claimManualPeriod(key store.Key, start, end event.Time) *ManualPeriod {
	if claimed := find(o.ManualPeriods, func(manual ManualPeriod) bool { return manual.Payment == key }); claimed != nil {
		return claimed
	}
	free := find(o.ManualPeriods, func(manual ManualPeriod) bool {
		return manual.Payment == "" && manual.From < end && start < midpoint(manual.From, manual.Until)
	})
	if free != nil {
		free.Payment = key
	}
	return free
}

func midpoint(from, until event.Time) event.Time { return (from + until) / 2 }

// freeManualPeriod lets another payment stand for the period of one that has left the order.
func (o *Order) freeManualPeriod(key store.Key) {
	for i := range o.ManualPeriods {
		if o.ManualPeriods[i].Payment == key {
			o.ManualPeriods[i].Payment = ""
		}
	}
}

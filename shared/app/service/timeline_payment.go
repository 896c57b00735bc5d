package service

import (
	"cmp"
	"slices"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// paymentMoments tells of a payment's money, coming and going. It goes by our clock, so that each comes before its effects.
func paymentMoments(p *ledger.Payment) []wire.Moment {
	if len(p.Events) == 0 {
		// It was paid before its order was moved in.
		return nil
	}
	name := "payment " + p.ID + " at " + p.Endpoint
	lastHeard := slices.MaxFunc(p.Events, func(a, b ledger.PaymentEvent) int { return cmp.Compare(a.At, b.At) }).At
	reported := cmp.Or(p.Since, lastHeard)
	moments := []wire.Moment{{At: reported.Std(), Kind: "payment", What: paidInWords(p.Facts), Why: name + paidForInWords(p)}}
	if p.Order == "" {
		moments[0].Effect = "It names this order, but is not tied to it."
	}

	reversals, _ := showReversals(p)
	for _, r := range reversals {
		at := event.At(r.At)
		if at != p.DecidedAt {
			at = max(reported, min(at, lastHeard))
		}
		m := wire.Moment{At: at.Std(), Kind: "payment", What: r.Label(), Why: name}
		if r.Amount.Known() {
			m.What += ": " + sumInWords(r.Amount, p.Facts.Currency)
		}
		moments = append(moments, m)
	}
	return moments
}

// paidInWords says how much was paid, or how far the payment came.
func paidInWords(f event.Payment) string {
	charged := sumInWords(f.Charged(), f.Currency)
	received := sumInWords(f.Received, f.Token)
	switch {
	case f.Status == event.Failed:
		return joinPhrases("Failed to pay", charged)
	case !f.Status.Confirmed():
		return joinPhrases("Started to pay", charged)
	case f.Status == event.Partial:
		return "Paid in part: " + cmp.Or(received, "an unstated sum")
	case f.Status != event.Paid:
		return "Paid too late: " + cmp.Or(received, charged, "an unstated sum")
	case f.Manual:
		return "Marked as paid at the provider: " + cmp.Or(charged, "an unstated sum")
	}
	return "Paid " + cmp.Or(charged, received, "an unstated sum")
}

// paidForInWords has clauses for what a payment bought, and for its date if we heard of it much later.
func paidForInWords(p *ledger.Payment) string {
	var text string
	var items []string
	for _, item := range p.Bought() {
		items = append(items, unitsInWords(item.Product, item.Quantity))
	}
	if len(items) > 0 {
		text += ", for " + listInWords(items)
	}
	if start, end := p.Period(); start != 0 && end != 0 {
		text += ", covering " + dayInWords(start.Std()) + " to " + dayInWords(end.Std())
	}
	if p.Date().Add(time.Hour) < p.Since {
		text += ", made on " + timeInWords(p.Date().Std())
	}
	return text
}

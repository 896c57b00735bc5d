package wire

import (
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// This file has the words by which the console and the CLI label a record, so that both say the same.

// Label is the order's status, or "expired" for a subscription that has run out.
func (o OrderSummary) Label() string {
	if o.Expired {
		return "expired"
	}
	return string(o.Status)
}

// Labels are the payment's state, followed by whatever that alone would hide.
func (p Payment) Labels() []string {
	lost := p.has(ReversalDispute, event.Returned)
	refunded := p.has(ReversalRefund, event.Returned)
	labels := []string{string(p.State)}
	add := func(label string, holds bool) {
		if holds {
			labels = append(labels, label)
		}
	}
	if p.State == ledger.Refunded {
		if lost && !refunded {
			labels = []string{"charged back"}
		}
		add("dispute lost", lost && refunded)
	} else {
		add("extra", p.Extra)
		add("partly paid", p.Status == event.Partial)
		// A refund whose payment never arrived may be of all of it.
		add("partly refunded", refunded && p.Status != "")
		add("refund reported", refunded && p.Status == "")
		add("refund pending", p.has(ReversalRefund, event.Open))
		add("dispute lost", lost)
	}
	add("disputed", p.has(ReversalDispute, event.Open))
	return labels
}

func (p Payment) has(kind string, outcome event.Outcome) bool {
	return slices.ContainsFunc(p.Reversals, func(r Reversal) bool { return r.Kind == kind && r.Outcome == outcome })
}

// Label says what a refund or a dispute has come to.
func (r Reversal) Label() string {
	if r.Kind == ReversalDispute {
		return map[event.Outcome]string{event.Open: "Disputed", event.Returned: "Dispute lost", event.Kept: "Dispute won"}[r.Outcome]
	}
	return map[event.Outcome]string{event.Open: "Refund pending", event.Returned: "Refunded", event.Kept: "Refund failed"}[r.Outcome]
}

// Outcome says in words how the review was closed. It is empty while the review is open.
func (r Review) Outcome() string {
	if r.Resolution == nil {
		return ""
	}
	return r.Resolution.Action.Outcome(r.Reason)
}

// Label is the state in words.
func (s DeliveryState) Label() string {
	if label, found := map[DeliveryState]string{DeliveryMarked: "marked as delivered", DeliveryNotNeeded: "not needed", DeliveryGivenUp: "given up"}[s]; found {
		return label
	}
	return string(s)
}

// Story is the order's timeline without its technical records.
func (o Order) Story() []Moment {
	return slices.DeleteFunc(slices.Clone(o.Timeline), func(m Moment) bool { return m.Raw })
}

// Records are the technical records that Story leaves out.
func (o Order) Records() []Moment {
	return slices.DeleteFunc(slices.Clone(o.Timeline), func(m Moment) bool { return !m.Raw })
}

package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/paidonce/paidonce/cmd/paidonce/parse"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/money"
	"github.com/paidonce/paidonce/shared/providers/adapter"
)

// Kind is a way in which the two sides differ.
type Kind string

// "There" is the file, and "here" the stack. Applied alone is no longer a difference.
const (
	Missing     Kind = "missing"     // paid there, and unknown or unconfirmed here
	Applied     Kind = "applied"     // it was missing, and now is not
	Absent      Kind = "absent"      // paid here, and not in the file
	Unpaid      Kind = "unpaid"      // paid here, and not paid there
	Amount      Kind = "amount"      // for another sum
	Refund      Kind = "refund"      // more went back there than here
	Flagged     Kind = "flagged"     // marked by hand, overpaid or invalid there, and not here
	Unfulfilled Kind = "unfulfilled" // confirmed here, and still waiting or in review
)

// Finding is one difference.
type Finding struct {
	Kind    Kind   `json:"kind"`
	Payment string `json:"payment"`
	Line    int    `json:"line,omitzero"`
	Order   string `json:"order,omitempty"`
	Detail  string `json:"detail"`
}

func (r row) finding(kind Kind, p wire.Payment, format string, args ...any) Finding {
	return Finding{Kind: kind, Payment: cmp.Or(r.ID, p.ID), Line: r.line, Order: p.Order, Detail: fmt.Sprintf(format, args...)}
}

// lacks reports whether the stack has yet to hear that a payment was made, though
// it may have heard of a first part, or has heard of it without what would find its order.
func (r row) lacks(p wire.Payment) bool {
	undecided := p.Held() || p.State == ledger.Dismissed || p.State == ledger.Unmatched
	adds := func(id string, known ...string) bool { return id != "" && !slices.Contains(known, id) }
	return !p.Status.Confirmed() || undecided && p.Status == event.Partial && r.Status != event.Partial && !r.Invalid ||
		undecided && p.Order == "" && p.Status == event.Paid &&
			(adds(r.Reference, p.References...) || adds(r.Link, p.Links...) || p.Subscription == "" && r.Subscription != "")
}

// inToken reports whether a row's amount is what arrived, and so is no price.
func (r row) inToken(p wire.Payment) bool {
	return r.sumKind != adapter.Price && r.Currency != p.Currency && (r.Currency == p.Token || !parse.Fiat(r.Currency))
}

// comparable reports whether both sides state a price.
func (r row) comparable(p wire.Payment) bool { return p.Amount.Known() && !r.inToken(p) }

// isSumOf reports whether a row's amount is a payment's price or total, with or without its discount and its tax.
func (r row) isSumOf(p wire.Payment) bool {
	sums := []money.Amount{p.Amount, p.Gross, p.Total, p.Amount.Sub(p.Discount)}
	if p.Total.Known() {
		untaxed := p.Total.Sub(p.Tax)
		sums = append(sums, untaxed, untaxed.Add(p.Discount))
	}
	matches := func(sum money.Amount) bool {
		return sum.Known() && (sum.Cmp(r.Amount) == 0 || r.Captured.Known() && sum.Cmp(r.Captured) == 0)
	}
	return r.Currency == p.Currency && slices.ContainsFunc(sums, matches)
}

// movedMoney reports whether a provider would list a confirmed payment. A trial, a full discount and a downgrade charge nothing.
func movedMoney(p wire.Payment) bool {
	return !p.Total.Known() || p.Total.Positive() || p.Received.Positive()
}

// differences compares a row with a payment that the stack has confirmed.
func (r row) differences(p wire.Payment) (found []Finding) {
	switch {
	case r.deniesPayment(p) && p.State == ledger.Accepted && p.Status == event.Paid:
		found = append(found, r.finding(Unpaid, p, "paid here, and %q in the file", cmp.Or(string(r.Status), r.status)))
	case r.paid && r.comparable(p) && !r.isSumOf(p):
		sums := strings.Join(slices.Compact([]string{string(p.Amount), string(p.Total)}), " or ")
		found = append(found, r.finding(Amount, p, "%s %s in the file, and %s %s here", r.Amount, r.Currency, sums, p.Currency))
	}
	switch {
	case r.hasNewReversal(p):
		found = append(found, r.finding(Refund, p, "the file has a refund, or the state of a dispute, that is not known here"))
	case r.isAheadOnRefunds(p):
		found = append(found, r.finding(Refund, p, "refunded or disputed in the file and not here; catch up or have the provider send the event again, or revoke the order"))
	}
	if flags := r.newFlags(p); len(flags) > 0 {
		found = append(found, r.finding(Flagged, p, "%s in the file, and not here", strings.Join(flags, " and ")))
	}
	if p.Held() {
		found = append(found, r.unfulfilled(p))
	}
	return found
}

// deniesPayment reports whether a row says that a payment was not made in full and in time. One that was marked paid since is no contradiction.
func (r row) deniesPayment(p wire.Payment) bool {
	return !r.paid && !r.reversed && !r.chargedNothing || r.Status != "" && !p.Manual
}

// isAheadOnRefunds reports whether more went back in the file than here.
func (r row) isAheadOnRefunds(p wire.Payment) bool {
	behind := len(p.Reversals) == 0 || r.comparable(p) && r.returned.Cmp(p.Refunded) > 0
	return r.reversed && behind && p.State != ledger.Refunded
}

// hasNewReversal reports whether a row states a refund or a dispute that the stack lacks, exactly enough to be sent.
func (r row) hasNewReversal(p wire.Payment) bool {
	// If less was captured than the row's total, its refund may be only the release of the rest.
	capturedLess := p.Total.Known() && p.Total.Cmp(r.charged()) < 0
	if !r.statesReversals || p.State == ledger.Refunded || capturedLess || !r.sharesCurrency(p) {
		return false
	}
	disputes := slices.DeleteFunc(slices.Clone(p.Reversals), func(v wire.Reversal) bool { return v.Kind != wire.ReversalDispute })
	opened := len(disputes) == 0 && (r.Dispute == event.Open || r.Dispute == event.Returned)
	decided := len(disputes) == 1 && disputes[0].Outcome == event.Open && (r.Dispute == event.Returned || r.Dispute == event.Kept)
	return opened || decided || r.Refunded.Cmp(p.Refunded) > 0
}

func (r row) sharesCurrency(p wire.Payment) bool { return p.Currency == "" || p.Currency == r.Currency }

// newFlags lists what the provider says against a payment in the file, and has not said to the stack.
func (r row) newFlags(p wire.Payment) (flags []string) {
	if r.paid && r.Manual && !p.Manual {
		flags = append(flags, "marked paid by hand")
	}
	if r.paid && r.Overpaid && !p.Overpaid {
		flags = append(flags, "overpaid")
	}
	if r.paid && r.Invalid && !p.Invalid {
		flags = append(flags, "invalid")
	}
	return flags
}

// describe says what a row states of a payment that the stack lacks.
func (r row) describe() string {
	states := r.newFlags(wire.Payment{})
	if r.Status != "" {
		states = append(states, string(r.Status))
	}
	if r.Refunded.Positive() {
		states = append(states, fmt.Sprintf("%s refunded", r.Refunded))
	}
	if r.Dispute == event.Open || r.Dispute == event.Returned {
		states = append(states, "disputed")
	}
	if r.onlyTotal && r.Amount.Cmp(r.Total) != 0 {
		states = append(states, fmt.Sprintf("taken for the order's price of %s with a discount or tax", r.Amount))
	}
	text := fmt.Sprintf("%s %s", cmp.Or(r.Total, r.Amount), r.Currency)
	if len(states) > 0 {
		text += " (" + strings.Join(states, ", ") + ")"
	}
	return text
}

func (r row) unfulfilled(p wire.Payment) Finding {
	if p.State == ledger.Waiting {
		return r.finding(Unfulfilled, p, "waiting for an order that it matches")
	}
	return r.finding(Unfulfilled, p, "in review %s", strings.Join(p.OpenReviews, ", "))
}

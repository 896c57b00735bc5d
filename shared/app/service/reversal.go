package service

import (
	"cmp"
	"slices"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/money"
)

// showReversals lists a payment's refunds, then its disputes, and then whatever more a running total
// or an operator says went back. It also returns the sum that was refunded.
func showReversals(p *ledger.Payment) ([]wire.Reversal, money.Amount) {
	facts := p.Facts
	refunds := facts.ListRefunds()
	refunded := facts.Refunded()
	for _, total := range p.RefundTotals {
		// A higher total includes a refund that has failed since.
		if total.Amount.Cmp(refunded) <= 0 {
			refunds.RaiseTo(total.Amount, total.At)
		}
	}
	refunds.RaiseTo(refunded, facts.RefundTotalAt)
	lostWhole := len(facts.LostDisputes()) > 0 && facts.Reversed("")
	markedRefunded := p.Decision == ledger.MarkRefunded && !lostWhole
	if markedRefunded {
		rest := facts.Charged()
		for _, lost := range facts.LostDisputes() {
			rest = rest.Sub(lost.Amount)
		}
		refunds.RaiseTo(rest, p.DecidedAt)
	}

	views := slices.Concat(
		showReversalsOfKind(p, wire.ReversalRefund, facts.RealRefunds()),
		showReversalsOfKind(p, wire.ReversalDispute, facts.Disputes),
		showReversalsOfKind(p, wire.ReversalRefund, refunds.Unnamed),
	)
	if markedRefunded && len(views) == 0 {
		// No event has said what was charged, so the operator's refund has no amount.
		views = append(views, wire.Reversal{Kind: wire.ReversalRefund, Outcome: event.Returned, At: p.DecidedAt.Std()})
	}
	return views, refunds.Total
}

func showReversalsOfKind(p *ledger.Payment, kind string, reversals []event.Reversal) []wire.Reversal {
	var views []wire.Reversal
	for _, r := range reversals {
		if r.ID == event.ReportedDispute {
			r.ID = ""
		}
		views = append(views, wire.Reversal{Kind: kind, ID: r.ID, Outcome: r.Outcome, Amount: p.Facts.StatedAmount(r), At: cmp.Or(r.At, p.Since).Std()})
	}
	return views
}

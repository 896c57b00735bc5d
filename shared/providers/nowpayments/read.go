package nowpayments

import (
	"cmp"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/providers/adapter"
)

func read(_ adapter.Header, body adapter.Node) event.Event {
	if body.At("batch_withdrawal_id").Present() && !body.At("payment_id").Present() {
		// A payout is money going out, so it is stored and ignored.
		return event.Event{ID: event.Digest(string(sortedJSON([]byte(body.Raw())))), Type: "payout"}
	}
	payment := body.Require("payment_id").IDOrNumber()
	status := body.Require("payment_status")
	e := event.Event{Type: status.ID()}
	received := body.At("actually_paid").AmountOrNumber()
	// The body has no event id, so one is derived from what the event says.
	if body.Err() == nil {
		e.ID = event.Digest(payment, e.Type, string(received.Canonical()))
	}

	parent := body.At("parent_payment_id").IDOrNumber()
	p := &event.Payment{
		IDs: adapter.IDs(payment),
		// Invoices and payments are numbered apart, so offering both numbers could match a stranger's attempt.
		References: adapter.IDs(cmp.Or(body.At("invoice_id").IDOrNumber(), parent, payment)),
		Orders:     adapter.IDs(body.At("order_id").IDOrNumber()),
		Repeat:     parent != "",
	}
	readStatus(p, status, body.Lenient().At("updated_at").Time())
	p.Seen = received.Positive() && p.Status != "" && !p.Status.Confirmed()
	if p.Status.Confirmed() {
		p.Subtotal = body.Require("price_amount").AmountOrNumber()
		p.Currency = body.Require("price_currency").Currency()
		p.Received = received
		p.Token = body.Lenient().At("pay_currency").Currency()
	}
	e.Payment = p
	return e
}

// readStatus sets the payment's status, or its refund.
func readStatus(p *event.Payment, status adapter.Node, updated event.Time) {
	switch status.ID() {
	case "waiting":
		p.Status = event.Created
	case "confirming", "confirmed", "sending":
		p.Status = event.Pending
	case "failed", "expired":
		p.Status = event.Failed
	case "partially_paid":
		p.Status = event.Partial
	case "finished":
		p.Status = event.Paid
		p.PaidAt = updated
	case "refunded":
		p.Refunds = adapter.WholeRefund(updated)
	default:
		status.FailUnknown()
	}
}

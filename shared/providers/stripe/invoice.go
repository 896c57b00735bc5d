package stripe

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/providers/adapter"
)

// Stripe reshaped invoices in API version 2025-03-31. A webhook destination
// keeps the version that it was made with, so each fact is sought in both places.

func readInvoiceAttempt(invoice adapter.Node, status event.Status) *event.Payment {
	names := []string{readPaymentID(invoice)}
	for _, entry := range invoice.At("payments.data").List() {
		if entry.At("status").Text() == "paid" {
			names = append(names, readPaymentID(entry.At("payment")))
		}
	}
	p := paymentKnownAs(append(names, invoice.Require("id").ID())...)
	if len(p.IDs) > adapter.MaxList {
		invoice.At("payments.data").Fail(fmt.Sprintf("gives the payment more than %d ids", adapter.MaxList))
	}
	p.Subscription = readID(invoice.At("parent.subscription_details.subscription").Or(invoice.At("subscription")))
	p.Status = status
	return p
}

func readInvoice(invoice adapter.Node, created event.Time) *event.Payment {
	switch status := invoice.Require("status"); status.Text() {
	case "paid":
	case "open": // One of several payments towards it succeeded.
		return readInvoiceAttempt(invoice, event.Pending)
	default:
		status.FailUnknown()
	}
	p := readInvoiceAttempt(invoice, event.Paid)
	p.PaidAt = cmp.Or(invoice.At("status_transitions.paid_at").Time(), created)
	p.Currency = invoice.Require("currency").Currency()
	p.Captured = invoice.Require("amount_paid").MinorAmount(currencyExponent(p.Currency))
	p.Rounded = true
	p.Manual = isPaidWithoutMoney(invoice)

	reason := invoice.RequireIf(p.Subscription != "", "billing_reason").Text()
	p.Orders = adapter.IDs(readInvoiceOrder(invoice, reason))
	p.Customer = readInvoiceCustomer(invoice)
	p.ProviderCustomer = readProviderCustomer(invoice)
	readInvoiceLines(p, invoice, reason)
	return p
}

// isPaidWithoutMoney reports whether an invoice reads as paid because a credit note cleared it, or somebody said that it was paid elsewhere.
// The buyer's balance and a discount are different: they lower the amount that is due.
func isPaidWithoutMoney(invoice adapter.Node) bool {
	paid := invoice.At("amount_paid").MinorUnits()
	cleared := invoice.At("pre_payment_credit_notes_amount").MinorUnits().IsPositive() && paid.IsZero()
	recorded := slices.ContainsFunc(invoice.At("payments.data").List(), func(entry adapter.Node) bool {
		return entry.At("status").Text() == "paid" && isOffStripe(entry.At("payment"))
	})
	flagged := invoice.At("paid_out_of_band").Bool() || invoice.At("amount_paid_off_stripe").MinorUnits().IsPositive()
	return cleared || recorded || flagged || paid.LessThan(invoice.At("amount_due").MinorUnits())
}

// isOffStripe reports whether an invoice's payment is only a record of money that went another way.
func isOffStripe(payment adapter.Node) bool {
	kind := payment.At("type").Text()
	return kind == "payment_record" || kind == "out_of_band_payment"
}

// These billing reasons mark the invoices for a subscription's first period, for each later one, and for usage in between.
const (
	firstPeriod    = "subscription_create"
	laterPeriod    = "subscription_cycle"
	usageThreshold = "subscription_threshold"
)

// readInvoiceOrder returns the order id in the invoice's metadata, or in its subscription's for the first period.
// A subscription repeats its metadata on every renewal, also after it has moved to another order.
func readInvoiceOrder(invoice adapter.Node, reason string) string {
	order := invoice.At("metadata.order_id")
	if reason == firstPeriod {
		order = order.Or(invoice.At("parent.subscription_details.metadata.order_id")).Or(invoice.At("subscription_details.metadata.order_id"))
	}
	return order.ID()
}

// readInvoiceCustomer returns the customer in the invoice's metadata, or else in its subscription's, which the oldest versions repeat only on the lines.
func readInvoiceCustomer(invoice adapter.Node) string {
	var customer string
	for _, holder := range []string{"metadata.", "parent.subscription_details.metadata.", "subscription_details.metadata.", "lines.data.0.metadata."} {
		customer = cmp.Or(customer, invoice.BuyerField(holder+adapter.CustomerField))
	}
	return customer
}

// readInvoiceLines sets the lines, and the figures and the period that follow from them.
func readInvoiceLines(p *event.Payment, invoice adapter.Node, reason string) {
	exponent := currencyExponent(p.Currency)
	lines := readLines(invoice, reason, exponent)
	p.Invoice = invoice.At("id").ID()
	p.MoreLines = invoice.At("lines.has_more").Bool()
	if p.MoreLines {
		p.Wants = []event.Want{{Kind: event.WantInvoiceLines, ID: p.Invoice}}
	}

	var all, regular lineSum
	hasRegular := false
	for _, line := range lines {
		p.Lines = append(p.Lines, line.Line)
		all = all.plus(line.lineSum)
		if !line.regular {
			continue
		}
		hasRegular = true
		regular = regular.plus(line.lineSum)
		if p.Subscription != "" && line.Recurring() && line.End > p.PeriodEnd {
			p.PeriodStart = line.Start
			p.PeriodEnd = line.End
		}
	}
	recorded := invoice.Lenient()
	p.Discount = adapter.PositiveAmount(sumOf(recorded.At("total_discount_amounts"), all.discount), exponent)
	p.Tax = adapter.PositiveAmount(sumOf(recorded.At("total_taxes").Or(recorded.At("total_tax_amounts")), all.tax), exponent)

	priced := all
	if p.Subscription != "" && hasRegular {
		priced = regular
	}
	// The invoice's subtotal already has the discounts on single lines taken off, so it is only the fallback.
	if subtotal := invoice.Require("subtotal").MinorUnits(); p.MoreLines || len(lines) == 0 {
		priced = lineSum{amount: subtotal}
	}
	p.Subtotal = adapter.MajorAmount(priced.amount, exponent)
	p.Gross = adapter.GrossPrice(priced.amount, priced.discount, priced.addedTax, exponent)
	if p.Subscription != "" && p.PeriodEnd == 0 {
		p.Lines = append(p.Lines, impliedLines(p, priced, reason)...)
	}
}

// impliedLines stands in for the period of a subscription's invoice that lists none. Its billing reason then says what it is for.
func impliedLines(p *event.Payment, priced lineSum, reason string) []event.Line {
	// A whole list that says what it bills needs no guess. The last invoice of a subscription has no period.
	explained := p.Itemized() || slices.ContainsFunc(p.Lines, func(line event.Line) bool { return line.Kind != event.OneTime })
	if explained && !p.MoreLines {
		return nil
	}
	switch {
	case reason == firstPeriod && priced.amount.IsZero():
		return []event.Line{{Kind: event.Trial, Quantity: 1}}
	case reason == firstPeriod || reason == laterPeriod:
		return []event.Line{{Kind: event.Period, Quantity: 1}}
	case len(p.Lines) == 0:
		return []event.Line{{Kind: event.Proration}}
	}
	return nil
}

// sumOf adds up the amounts in a list. If there is no list, it returns the fallback.
func sumOf(list adapter.Node, fallback decimal.Decimal) decimal.Decimal {
	if !list.Present() {
		return fallback
	}
	sum := decimal.Zero
	for _, entry := range list.List() {
		sum = sum.Add(entry.At("amount").MinorUnits())
	}
	return sum
}

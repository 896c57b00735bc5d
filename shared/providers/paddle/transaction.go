package paddle

import (
	"slices"

	"github.com/shopspring/decimal"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/money"
	"github.com/paidonce/paidonce/shared/providers/adapter"
)

// These are the origins of a transaction that Paddle made for a subscription. Any other is a checkout.
const (
	renewal      = "subscription_recurring"
	planChange   = "subscription_update"
	oneOffCharge = "subscription_charge"
)

// readAttempt returns nil for a transaction that only saves a new card.
func readAttempt(txn adapter.Node, status event.Status) *event.Payment {
	if txn.At("origin").Text() == "subscription_payment_method_change" {
		return nil
	}
	id := txn.Require("id").ID()
	return &event.Payment{IDs: adapter.IDs(id), References: adapter.IDs(id), Subscription: txn.At("subscription_id").ID(), Status: status}
}

// readPayment reads a paid transaction.
func readPayment(txn adapter.Node, occurred event.Time) *event.Payment {
	p := readAttempt(txn, event.Paid)
	if p == nil {
		return nil
	}
	if status := txn.At("status"); status.Present() && status.Text() != "paid" && status.Text() != "completed" {
		status.FailUnknown()
	}
	p.PaidAt = occurred
	p.Named = txn.BuyerField("custom_data.order_id")
	p.Customer = txn.BuyerField("custom_data." + adapter.CustomerField)
	p.ProviderCustomer = txn.Lenient().At("customer_id").ID()
	if p.ProviderCustomer != "" {
		p.Wants = []event.Want{{Kind: event.WantAddress, ID: p.ProviderCustomer}}
	}
	p.Currency = txn.Require("currency_code").Currency()
	p.Rounded = true
	p.PeriodStart = txn.At("billing_period.starts_at").Time()
	p.PeriodEnd = txn.At("billing_period.ends_at").Time()

	origin := txn.RequireIf(p.Subscription != "", "origin")
	if !slices.Contains([]string{"", "web", "api", renewal, planChange, oneOffCharge}, origin.Text()) {
		origin.FailUnknown()
	}
	totals := txn.At("details.totals")
	exponent := adapter.ISOExponent(p.Currency)
	// A change of plan that leaves the buyer in credit can have negative totals. Nothing is charged then.
	p.Total = adapter.MajorAmount(decimal.Max(totals.Require("grand_total").MinorUnits(), decimal.Zero), exponent)
	p.Discount = adapter.PositiveAmount(totals.Lenient().At("discount").MinorUnits(), exponent)
	p.Tax = adapter.PositiveAmount(totals.Lenient().At("tax").MinorUnits(), exponent)

	lines := readLines(txn, p, origin.Text())
	for _, line := range lines {
		p.Lines = append(p.Lines, line.Line)
	}
	p.Links = readLinks(txn.At("items"))
	if origin.Text() != planChange || len(p.LinesOf(event.Period)) > 0 {
		p.Subtotal, p.Gross = readSubtotal(totals, lines, exponent)
		p.List, p.ListCurrency = listPrice(lines, p.Currency)
	}
	return p
}

// readLinks returns the ids of the prices that were bought.
func readLinks(items adapter.Node) []string {
	var links []string
	for _, item := range items.List() {
		links = append(links, readPriceID(item))
	}
	links = adapter.IDs(links...)
	if len(links) > adapter.MaxList {
		// A cart this large pays no order through a link. It can still match by its reference, or sell from the catalog.
		return nil
	}
	return links
}

// readSubtotal returns the price before discounts, without and with tax.
// It leaves out the prorated lines that a plan change can add to a renewal.
func readSubtotal(totals adapter.Node, lines []transactionLine, exponent int) (subtotal, gross money.Amount) {
	net := totals.Require("subtotal").MinorUnits()
	taxed := decimal.Zero
	for _, line := range lines {
		if line.Kind == event.Proration {
			net = net.Sub(line.subtotal)
		} else {
			taxed = taxed.Add(line.gross)
		}
	}
	if taxed.IsZero() && totals.At("discount").MinorUnits().IsZero() {
		taxed = net.Add(totals.At("tax").MinorUnits())
	}
	if taxed.GreaterThan(net) {
		gross = adapter.MajorAmount(taxed, exponent)
	}
	return adapter.MajorAmount(net, exponent), gross
}

// listPrice returns what the lines would have cost if none was converted or overridden, or nothing if none was.
func listPrice(lines []transactionLine, paidIn money.Currency) (money.Amount, money.Currency) {
	var sum money.Amount
	var currency money.Currency
	localized := false
	for _, line := range lines {
		switch {
		case line.Kind == event.Proration:
			continue
		case line.Kind == event.Trial || !line.List.Known() || currency != "" && line.ListCurrency != currency:
			return "", ""
		}
		sum = sum.Add(line.List.Times(line.Quantity))
		currency = line.ListCurrency
		localized = localized || line.hasOverrides || currency != paidIn
	}
	if !localized {
		return "", ""
	}
	return sum, currency
}

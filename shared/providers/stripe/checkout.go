package stripe

import (
	"cmp"

	"github.com/shopspring/decimal"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/providers/adapter"
)

func readSessionAttempt(session adapter.Node, status event.Status) *event.Payment {
	p := paymentKnownAs(readID(session.At("payment_intent")), readID(session.At("invoice")), session.Require("id").ID())
	// A recovered cart is a new session, and the merchant recorded the one that was abandoned.
	p.References = adapter.IDs(append(p.References, readID(session.At("recovered_from")))...)
	p.Subscription = readID(session.At("subscription"))
	p.Status = status
	return p
}

// readSession reads a completed Checkout Session. It returns nil for one that only saves a card.
func readSession(session adapter.Node, created event.Time) *event.Payment {
	mode := session.Require("mode")
	switch mode.Text() {
	case "setup":
		return nil
	case "subscription":
		session.Require("subscription")
	case "payment":
	default:
		mode.FailUnknown()
	}
	p := readSessionAttempt(session, event.Pending)
	switch status := session.Require("payment_status"); status.Text() {
	case "paid", "no_payment_required":
		p.Status = event.Paid
		p.PaidAt = created
	case "unpaid":
	default:
		status.FailUnknown()
	}
	p.Links = adapter.IDs(readID(session.At("payment_link")))
	p.Named = session.BuyerField("client_reference_id")
	p.Email = cmp.Or(session.BuyerField("customer_details.email"), session.BuyerField("customer_email"))
	p.ProviderCustomer = readProviderCustomer(session)
	// A link copies one set of metadata to every buyer's session, so no id in it is this buyer's.
	if p.Links == nil {
		p.Orders = adapter.IDs(session.At("metadata.order_id").ID())
		p.Customer = session.BuyerField("metadata." + adapter.CustomerField)
	}
	p.Summary = p.Subscription != "" || session.At("invoice").Present()
	p.Invoice = readID(session.At("invoice"))
	// A subscription's lines come with its invoice. A session that no link or customer makes a sale of needs none.
	if p.Subscription == "" && (p.Links != nil || p.Customer != "") {
		p.Wants = []event.Want{{Kind: event.WantCheckoutLines, ID: session.At("id").ID()}}
	}
	p.Currency = session.Require("currency").Currency()
	p.Rounded = true
	figures := readSessionFigures(session, currencyExponent(p.Currency))
	if p.Status != event.Paid {
		p.Quote = figures
	} else {
		p.Figures = figures
	}
	// Before API version 2025-03-31, a session whose price Stripe converted is in the buyer's currency.
	conversion := session.At("currency_conversion")
	p.List, p.ListCurrency = adapter.ListPrice(conversion.At("amount_subtotal"), conversion.At("source_currency"), currencyExponent)
	if p.Subscription != "" && !figures.Subtotal.Positive() {
		p.Lines = []event.Line{{Kind: event.Trial, Quantity: 1}}
	}
	return p
}

func readSessionFigures(session adapter.Node, exponent int) event.Figures {
	details := session.At("total_details")
	subtotal := session.At("amount_subtotal")
	total := session.Require("amount_total")
	discount := details.At("amount_discount").MinorUnits()
	tax := details.At("amount_tax").MinorUnits()
	if !subtotal.Present() && !details.Present() { // With no breakdown, the total is all there is to compare.
		subtotal = total
	}
	session.RequireIf(!subtotal.Present(), "amount_subtotal")
	figures := event.Figures{
		Subtotal: subtotal.MinorAmount(exponent),
		Total:    total.MinorAmount(exponent),
		Discount: adapter.PositiveAmount(discount, exponent),
		Tax:      adapter.PositiveAmount(tax, exponent),
	}
	// amount_tax also counts tax that the price includes. Only the part that raised the total was added.
	raised := total.MinorUnits().Sub(details.At("amount_shipping").MinorUnits()).Sub(subtotal.MinorUnits()).Add(discount)
	figures.Gross = adapter.GrossPrice(subtotal.MinorUnits(), discount, decimal.Min(raised, tax), exponent)
	return figures
}

// readIntent reads a PaymentIntent that succeeded.
func readIntent(intent adapter.Node, created event.Time, version apiVersion) *event.Payment {
	invoice := readID(intent.At("invoice"))
	p := paymentKnownAs(intent.Require("id").ID(), invoice)
	if status := intent.At("status"); status.Present() && status.Text() != "succeeded" {
		status.FailUnknown()
	}
	p.Status = event.Paid
	p.PaidAt = created
	p.Fragment = invoice == ""
	p.Summary = invoice != ""
	p.Orders = adapter.IDs(intent.At("metadata.order_id").ID())
	p.ProviderCustomer = readProviderCustomer(intent)
	p.Currency = intent.Require("currency").Currency()
	exponent := currencyExponent(p.Currency)
	received := intent.Require("amount_received")
	p.Captured = received.MinorAmount(exponent)
	p.Rounded = true
	if version != "" && version.refundsReleases() {
		p.Released = adapter.PositiveAmount(intent.Lenient().At("amount").MinorUnits().Sub(received.MinorUnits()), exponent)
	}
	return p
}

package stripe

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/providers/script"
)

// Samples says how to make up the provider's webhooks.
func (Provider) Samples() script.Samples {
	return script.Samples{
		Stories:         script.CardStories(),
		Write:           writeStory,
		Links:           true,
		PaymentIDPrefix: "pi_",
	}
}

// These are the templates of Stripe's objects, in the shape of API version 2026-03-25.
const (
	sessionTemplate = `{"id":$session,"object":"checkout.session","mode":$mode,"status":$status,"payment_status":$paymentStatus,
		"payment_intent":$sessionIntent,"invoice":$sessionInvoice,"subscription":$sessionSubscription,"payment_link":$link,
		"client_reference_id":$named,"customer_details":{"email":$email},"metadata":$metadata,"currency":$currency,
		"amount_subtotal":$units,"amount_total":$units,"total_details":{"amount_discount":0,"amount_shipping":0,"amount_tax":0}}`
	intentTemplate = `{"id":$payment,"object":"payment_intent","status":"succeeded","amount":$units,"amount_received":$units,
		"currency":$currency,"latest_charge":$charge,"metadata":{}}`
	chargeTemplate = `{"id":$charge,"object":"charge","payment_intent":$payment,"status":"succeeded","captured":true,"currency":$currency,
		"amount":$charged,"amount_captured":$charged,"amount_refunded":$returned,"refunded":$whole}`
	invoiceTemplate = `{"id":$invoice,"object":"invoice","status":$status,"billing_reason":$reason,"currency":$currency,
		"subtotal":$sum,"total":$sum,"amount_due":$units,"amount_paid":$paid,"starting_balance":0,"ending_balance":$balance,
		"customer_email":$email,"metadata":{},"parent":$parent,"lines":{"object":"list","has_more":false,"data":$lines}}`
	invoiceParentTemplate = `{"type":"subscription_details","subscription_details":{"subscription":$subscription,"metadata":$metadata}}`
	lineTemplate          = `{"object":"line_item","amount":$lineUnits,"currency":$currency,"quantity":$quantity,"discount_amounts":[],"taxes":[],
		"pricing":{"type":"price_details","price_details":{"price":$price,"product":$product},"unit_amount_decimal":$unitDecimal},
		"period":$linePeriod,"parent":$lineParent}`
	recurringParentTemplate = `{"type":"subscription_item_details","invoice_item_details":null,
		"subscription_item_details":{"subscription":$subscription,"subscription_item":$item,"proration":$proration}}`
	oneTimeParentTemplate = `{"type":"invoice_item_details","subscription_item_details":null,
		"invoice_item_details":{"subscription":$subscription,"invoice_item":$invoiceItem,"proration":false}}`
	invoicePaymentTemplate = `{"id":$join,"object":"invoice_payment","status":"paid","invoice":$invoice,"amount_paid":$units,"currency":$currency,
		"payment":{"type":"payment_intent","payment_intent":$payment}}`
	subscriptionTemplate = `{"id":$subscription,"object":"subscription","status":$status,"cancel_at":null,"cancel_at_period_end":false,"trial_end":$trialEnd,
		"currency":$currency,"metadata":$metadata,"items":{"object":"list","has_more":false,"data":$items}}`
	itemTemplate = `{"id":$item,"object":"subscription_item","quantity":$quantity,"current_period_start":$begun_unix,"current_period_end":$end_unix,
		"price":{"id":$price,"object":"price","product":$product,"type":"recurring","billing_scheme":"per_unit","currency":$currency,
			"unit_amount":$unit,"unit_amount_decimal":$unitDecimal,"recurring":{"interval":$interval,"interval_count":$count,"usage_type":"licensed"}}}`
	reversalTemplate = `{"id":$reversal,"object":$object,"status":$status,"payment_intent":$payment,"charge":$charge,"amount":$units,"currency":$currency}`
)

// unnamedPrice is the price of a sale that lists no items.
const unnamedPrice = "price_sample"

func writeStory(s *script.Script) {
	setValues(s)
	switch s.Story {
	case script.Purchase, script.Cart, script.Quantity, script.Trial:
		sendCheckout(s)
	case script.Renewal:
		sendPaidInvoice(s, "subscription_cycle")
		send(s, "customer.subscription.updated", "active", subscriptionTemplate)
	case script.Proration:
		sendPaidInvoice(s, "subscription_update")
	case script.Upgrade, script.Downgrade:
		send(s, "customer.subscription.updated", "active", subscriptionTemplate)
		sendPaidInvoice(s, "subscription_update")
	case script.Expired:
		s.SetText("paymentStatus", "unpaid")
		send(s, "checkout.session.expired", "expired", sessionTemplate)
	case script.Overdue:
		s.After(1)
		s.SetText("invoice", s.DerivedID("in_", s.Subscription, "overdue"))
		s.SetText("reason", "subscription_cycle")
		s.SetJSON("paid", "0")
		send(s, "invoice.payment_failed", "open", invoiceTemplate)
		send(s, "customer.subscription.updated", "past_due", subscriptionTemplate)
	case script.Cancel:
		s.After(2)
		send(s, "customer.subscription.deleted", "canceled", subscriptionTemplate)
	case script.Refund, script.PartialRefund, script.RefundFailed:
		sendRefund(s)
	default:
		sendDispute(s)
	}
}

// setValues sets what is the same in every body of the story.
func setValues(s *script.Script) {
	s.SetJSON("units", s.MinorUnits(s.StoryAmount()))
	if s.Story == script.Trial && len(s.Items) == 0 {
		s.SetJSON("units", "0")
	}
	s.SetJSON("charged", s.MinorUnits(s.Amount))
	s.SetText("currency", strings.ToLower(string(cmp.Or(s.Currency, "USD"))))
	s.SetText("account", s.Account) // Only a connected account's events name it.
	s.SetText("session", cmp.Or(s.Reference, s.DerivedID("cs_")))
	s.SetText("charge", s.DerivedID("ch_"))
	s.SetText("invoice", s.DerivedID("in_"))
	s.SetText("join", s.DerivedID("inpay_"))
	s.SetJSON("metadata", metadata(s))
	s.SetText("mode", "payment")
	if s.Subscription != "" {
		s.SetText("mode", "subscription")
		s.SetJSON("parent", s.Fill(invoiceParentTemplate))
	}
	if !charges(s) { // No money moves, so the invoice is the payment.
		s.SetText("invoice", s.Payment)
	}
	setLines(s)
}

// charges reports whether the story's payment has a PaymentIntent.
func charges(s *script.Script) bool {
	free := s.Story == script.Trial || s.Story.ChangesPlan()
	return !free || s.JSON("units") != "0"
}

func metadata(s *script.Script) string {
	var members []string
	if s.Order != "" {
		members = append(members, s.Fill(`"order_id":$order`))
	}
	if s.Customer != "" {
		members = append(members, s.Fill(`"paidonce_customer":$customer`))
	}
	return "{" + strings.Join(members, ",") + "}"
}

// setLines sets the invoice's lines and sums, and the subscription's items.
func setLines(s *script.Script) {
	lines := s.Lines(unnamedPrice)
	sum := script.Sum(lines)
	s.SetJSON("sum", sum.String())
	s.SetJSON("balance", decimal.Min(sum, decimal.Zero).String())
	s.SetJSON("lines", script.Array(lines, func(line script.Line) string { return writeLine(s, line) }))

	interval, count := s.Cycle()
	s.SetText("interval", interval)
	s.SetJSON("count", strconv.Itoa(count))
	s.SetJSON("items", script.Array(script.Subscribed(s.Bought(unnamedPrice)), func(item script.Item) string {
		setItem(s, item)
		return s.Fill(itemTemplate)
	}))
}

func setItem(s *script.Script, item script.Item) {
	s.SetText("price", item.Price)
	s.SetText("product", "prod_"+event.Digest(item.Price)[:14])
	s.SetText("item", "si_"+event.Digest(s.Subscription, item.Price)[:14])
	s.SetJSON("quantity", strconv.FormatInt(item.Quantity, 10))
	unit := ""
	if item.Amount.Known() {
		unit = s.MinorUnits(item.Amount)
	}
	s.SetJSON("unit", unit)
	s.SetText("unitDecimal", unit)
}

func writeLine(s *script.Script, line script.Line) string {
	setItem(s, line.Item)
	s.SetJSON("lineUnits", line.Units.String())
	s.SetJSON("proration", strconv.FormatBool(line.Prorated))
	s.SetText("invoiceItem", s.DerivedID("ii_", line.Price))
	parent := recurringParentTemplate
	period := `{"start":$begun_unix,"end":$end_unix}`
	switch {
	case line.OneTime:
		parent = oneTimeParentTemplate
		period = `{"start":$start_unix,"end":$start_unix}`
	case line.Prorated:
		period = `{"start":$start_unix,"end":$end_unix}`
		s.SetJSON("unitDecimal", "") // Stripe states no unit price on a proration.
	}
	s.SetJSON("lineParent", s.Fill(parent))
	s.SetJSON("linePeriod", s.Fill(period))
	return s.Fill(lineTemplate)
}

func send(s *script.Script, eventType, status, objectTemplate string) {
	s.SetText("type", eventType)
	s.SetText("status", status)
	s.SetJSON("data", s.Fill(objectTemplate))
	s.Send(`{"id":$id,"object":"event","api_version":"2026-03-25.dahlia","created":$now_unix,"livemode":$live,"account":$account,
		"type":$type,"data":{"object":$data}}`)
}

func sendCheckout(s *script.Script) {
	switch {
	case s.Subscription == "" && len(s.Items) > 0:
		// A session has no lines, but one that is set to create an invoice has them there.
		s.SetText("sessionIntent", s.Payment)
		s.SetJSON("sessionInvoice", s.Fill("$invoice"))
		sendPaidInvoice(s, "manual")
	case s.Subscription == "":
		s.SetText("sessionIntent", s.Payment)
		sendCharge(s)
	case s.Story == script.Trial:
		s.SetJSON("trialEnd", s.Fill("$end_unix"))
		send(s, "customer.subscription.created", "trialing", subscriptionTemplate)
	default:
		send(s, "customer.subscription.created", "active", subscriptionTemplate)
	}
	if s.Subscription != "" {
		s.SetJSON("sessionInvoice", s.Fill("$invoice"))
		s.SetText("sessionSubscription", s.Subscription)
		sendPaidInvoice(s, "subscription_create")
	}
	s.SetText("paymentStatus", "paid")
	send(s, "checkout.session.completed", "complete", sessionTemplate)
}

func sendCharge(s *script.Script) {
	s.SetJSON("returned", "0")
	s.SetJSON("whole", "false")
	send(s, "charge.succeeded", "", chargeTemplate)
	send(s, "payment_intent.succeeded", "", intentTemplate)
}

func sendPaidInvoice(s *script.Script, reason string) {
	s.SetText("reason", reason)
	s.SetJSON("paid", s.Fill("$units"))
	if charges(s) {
		sendCharge(s)
	}
	send(s, "invoice.paid", "paid", invoiceTemplate)
	send(s, "invoice.payment_succeeded", "paid", invoiceTemplate)
	if charges(s) {
		send(s, "invoice_payment.paid", "", invoicePaymentTemplate)
	}
}

func sendRefund(s *script.Script) {
	s.SetText("object", "refund")
	s.SetText("reversal", s.DerivedID("re_", s.Fill("$units")))
	if s.Story == script.RefundFailed {
		s.After(2)
		send(s, "refund.failed", "failed", reversalTemplate)
		return
	}
	s.After(1)
	s.SetJSON("returned", s.Fill("$units"))
	s.SetJSON("whole", strconv.FormatBool(s.Story == script.Refund))
	send(s, "refund.created", "succeeded", reversalTemplate)
	send(s, "charge.refunded", "", chargeTemplate)
}

func sendDispute(s *script.Script) {
	s.SetText("object", "dispute")
	s.SetText("reversal", s.DerivedID("du_"))
	s.After(1)
	send(s, "charge.dispute.created", "needs_response", reversalTemplate)
	if s.Story != script.DisputeOpened {
		s.After(2)
		send(s, "charge.dispute.closed", strings.TrimPrefix(string(s.Story), "dispute-"), reversalTemplate)
	}
}

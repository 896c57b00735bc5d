package paddle

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/shopspring/decimal"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/providers/script"
)

// Samples says how to make up the provider's webhooks.
func (Provider) Samples() script.Samples {
	return script.Samples{
		Stories:            script.CardStories(),
		Write:              writeStory,
		Links:              true,
		PaymentIsReference: true,
	}
}

// These are the templates of Paddle's entities.
const (
	transactionTemplate = `{"id":$payment,"status":$status,"origin":$origin,"subscription_id":$attached,"billing_period":$period,
		"currency_code":$currency,"custom_data":$custom,"items":$items,
		"details":{"totals":{"subtotal":$sum,"discount":"0","tax":"0","total":$sum,"credit":"0","credit_to_balance":$credited,
			"grand_total":$due,"currency_code":$currency},"line_items":$lines}}`
	priceTemplate = `{"id":$priceID,"product_id":$product,"billing_cycle":$priceCycle,"trial_period":$priceTrial,
		"unit_price":$unitPrice,"unit_price_overrides":[]}`
	itemTemplate = `{"quantity":$quantity,"proration":$proration,"price":$price}`
	lineTemplate = `{"price_id":$priceID,"quantity":$quantity,"proration":$proration,"tax_rate":"0",
		"unit_totals":{"subtotal":$unitUnits,"discount":"0","tax":"0","total":$unitUnits},
		"totals":{"subtotal":$lineUnits,"discount":"0","tax":"0","total":$lineUnits}}`
	subscriptionTemplate = `{"id":$subscription,"status":$status,"scheduled_change":null,"custom_data":$custom,"currency_code":$currency,
		"billing_cycle":$cycle,"current_billing_period":$current,"items":$subscribed}`
	subscriptionItemTemplate = `{"status":$itemStatus,"quantity":$quantity,"recurring":true,"trial_dates":$trialDates,"price":$price}`
	adjustmentTemplate       = `{"id":$adjustment,"action":$action,"type":$extent,"status":$status,"transaction_id":$payment,"subscription_id":$subscription,
		"currency_code":$currency,"totals":{"subtotal":$units,"tax":"0","total":$units,"currency_code":$currency}}`
)

func writeStory(s *script.Script) {
	setValues(s)
	switch s.Story {
	case script.Purchase, script.Cart, script.Quantity:
		sendCheckout(s, "active")
	case script.Trial:
		sendCheckout(s, "trialing")
	case script.Renewal, script.Proration, script.Upgrade, script.Downgrade:
		s.SetText("origin", renewal)
		if s.Story.ChangesPlan() {
			s.SetText("origin", planChange)
		}
		attachSubscription(s)
		if s.Story != script.Proration {
			send(s, "subscription.updated", "active", subscriptionTemplate)
		}
		send(s, "transaction.paid", "paid", transactionTemplate)
		send(s, "transaction.completed", "completed", transactionTemplate)
	case script.Expired:
		send(s, "transaction.canceled", "canceled", transactionTemplate)
	case script.Overdue:
		s.After(1)
		s.SetText("payment", s.DerivedID("txn_", s.Subscription, "overdue"))
		s.SetText("origin", renewal)
		attachSubscription(s)
		send(s, "transaction.payment_failed", "past_due", transactionTemplate)
		send(s, "subscription.past_due", "past_due", subscriptionTemplate)
	case script.Cancel:
		s.After(2)
		s.SetJSON("current", "")
		send(s, "subscription.canceled", "canceled", subscriptionTemplate)
	default:
		sendAdjustments(s)
	}
}

// setValues sets what is the same in every body of the story.
func setValues(s *script.Script) {
	s.SetText("units", s.MinorUnits(s.StoryAmount()))
	s.SetText("currency", string(cmp.Or(s.Currency, "USD")))
	s.SetText("origin", "web")
	s.SetJSON("custom", s.Fill(`{"order_id":$named}`))
	if s.Customer != "" {
		s.SetJSON("custom", s.Fill(`{"order_id":$named,"paidonce_customer":$customer}`))
	}
	interval, count := s.Cycle()
	s.SetJSON("cycle", fmt.Sprintf(`{"interval":%q,"frequency":%d}`, interval, count))
	s.SetJSON("current", s.Fill(`{"starts_at":$begun,"ends_at":$end}`))
	s.SetText("itemStatus", "active")
	if s.Story == script.Trial {
		s.SetText("itemStatus", "trialing")
		s.SetJSON("trial", `{"interval":"month","frequency":1}`)
		s.SetJSON("trialDates", s.JSON("current"))
	}
	setLines(s, cmp.Or(s.Link, "pri_sample"))
}

// setLines sets the transaction's items, lines and sums, and the subscription's items.
func setLines(s *script.Script, unnamedPrice string) {
	lines := s.Lines(unnamedPrice)
	sum := script.Sum(lines)
	s.SetText("sum", sum.String())
	s.SetText("due", decimal.Max(sum, decimal.Zero).String())
	s.SetText("credited", decimal.Max(sum.Neg(), decimal.Zero).String())
	s.SetJSON("items", script.Array(lines, func(line script.Line) string { return writeLine(s, line, itemTemplate) }))
	s.SetJSON("lines", script.Array(lines, func(line script.Line) string { return writeLine(s, line, lineTemplate) }))
	s.SetJSON("subscribed", script.Array(script.Subscribed(s.Bought(unnamedPrice)), func(item script.Item) string {
		setItem(s, item)
		return s.Fill(subscriptionItemTemplate)
	}))
}

func setItem(s *script.Script, item script.Item) {
	s.SetText("priceID", item.Price)
	s.SetText("product", "pro_"+event.Digest(item.Price)[:26])
	s.SetJSON("quantity", strconv.FormatInt(item.Quantity, 10))
	s.SetJSON("priceCycle", s.JSON("cycle"))
	s.SetJSON("priceTrial", s.JSON("trial"))
	if item.OneTime {
		s.SetJSON("priceCycle", "")
		s.SetJSON("priceTrial", "")
	}
	s.SetJSON("unitPrice", "")
	if item.Amount.Known() {
		s.SetText("unit", s.MinorUnits(item.Amount))
		s.SetJSON("unitPrice", s.Fill(`{"amount":$unit,"currency_code":$currency}`))
	}
	s.SetJSON("price", s.Fill(priceTemplate))
}

// writeLine writes unused time as a negative quantity, as Paddle does.
func writeLine(s *script.Script, line script.Line, template string) string {
	setItem(s, line.Item)
	if line.Unused {
		s.SetJSON("quantity", strconv.FormatInt(-line.Quantity, 10))
	}
	s.SetText("lineUnits", line.Units.String())
	s.SetText("unitUnits", line.Units.Abs().DivRound(decimal.NewFromInt(max(line.Quantity, 1)), 0).String())
	s.SetJSON("proration", "")
	if line.Prorated {
		s.SetText("rate", s.Rate().String())
		s.SetJSON("proration", s.Fill(`{"rate":$rate,"billing_period":{"starts_at":$start,"ends_at":$end}}`))
	}
	return s.Fill(template)
}

func send(s *script.Script, eventType, status, dataTemplate string) {
	s.SetText("type", eventType)
	s.SetText("status", status)
	s.SetJSON("data", s.Fill(dataTemplate))
	s.Send(`{"event_id":$id,"event_type":$type,"occurred_at":$now,"notification_id":"ntf_sample","data":$data}`)
}

func attachSubscription(s *script.Script) {
	s.SetText("attached", s.Subscription)
	s.SetJSON("period", s.JSON("current"))
	if s.Story.ChangesPlan() {
		s.SetJSON("period", s.Fill(`{"starts_at":$start,"ends_at":$end}`))
	}
}

// sendCheckout names the subscription only once the transaction completes, as Paddle does.
func sendCheckout(s *script.Script, status string) {
	send(s, "transaction.paid", "paid", transactionTemplate)
	if s.Subscription != "" {
		attachSubscription(s)
		send(s, "subscription.created", status, subscriptionTemplate)
	}
	send(s, "transaction.completed", "completed", transactionTemplate)
}

func sendAdjustments(s *script.Script) {
	extent := "full"
	if s.Story == script.PartialRefund {
		extent = "partial"
	}
	s.SetText("extent", extent)
	adjust := func(eventType, action, status string) {
		s.SetText("adjustment", s.DerivedID("adj_", action, extent))
		s.SetText("action", action)
		send(s, eventType, status, adjustmentTemplate)
	}
	s.After(1)
	switch s.Story {
	case script.DisputeOpened:
		adjust("adjustment.created", "chargeback", "pending_approval")
	case script.DisputeLost:
		adjust("adjustment.created", "chargeback", "approved")
	case script.DisputeWon:
		adjust("adjustment.created", "chargeback", "approved")
		s.After(2)
		adjust("adjustment.created", "chargeback_reverse", "approved")
	case script.RefundFailed:
		s.After(2)
		adjust("adjustment.updated", "refund", "rejected")
	default:
		adjust("adjustment.created", "refund", "pending_approval")
		adjust("adjustment.updated", "refund", "approved")
	}
}

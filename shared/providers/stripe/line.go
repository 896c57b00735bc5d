package stripe

import (
	"slices"

	"github.com/shopspring/decimal"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/providers/adapter"
)

// invoiceLine is a line with the sums that the invoice's own figures are made of, in minor units.
type invoiceLine struct {
	event.Line
	// regular is set if the line bills a subscription's item, and is no proration.
	regular bool
	// prorated is set if Stripe marks the line as a proration, and it is not the subscription's first period.
	prorated bool
	// usageType is "licensed" or "metered". It is empty in the newer shape, where a line has only its price's id.
	usageType string
	// unused is set if the line gives time back.
	unused bool
	lineSum
}

// lineSum is the amounts of one line or several.
type lineSum struct {
	amount, discount, tax, addedTax decimal.Decimal
}

func (s lineSum) plus(t lineSum) lineSum {
	return lineSum{amount: s.amount.Add(t.amount), discount: s.discount.Add(t.discount), tax: s.tax.Add(t.tax), addedTax: s.addedTax.Add(t.addedTax)}
}

func readLines(invoice adapter.Node, reason string, exponent int) []invoiceLine {
	var lines []invoiceLine
	for _, line := range invoice.At("lines.data").List() {
		lines = append(lines, readLine(line, reason, exponent))
	}
	billedAt := billingMoment(invoice, lines, reason)
	for i := range lines {
		lines[i].classify(reason, billedAt)
	}
	signProrations(lines)
	// A free trial is the whole subscription's, so an item that costs nothing is on trial only if no other is charged for.
	charged := slices.ContainsFunc(lines, func(line invoiceLine) bool { return line.Kind == event.Period && line.amount.IsPositive() })
	for i, line := range lines {
		isFreePrice := line.List.Known() && !line.List.Positive()
		if line.Kind == event.Period && line.amount.IsZero() && reason != laterPeriod && !isFreePrice && !charged {
			lines[i].Kind = event.Trial
		}
	}
	return lines
}

// billingMoment is the point in a subscription's life at which an invoice was drawn up, as far as the invoice shows it.
func billingMoment(invoice adapter.Node, lines []invoiceLine, reason string) event.Time {
	var moment event.Time
	for _, line := range lines {
		if line.regular {
			moment = max(moment, line.Start)
		}
	}
	// A later invoice's own period is the time that has just passed.
	if ended := invoice.Lenient().At("period_end").Time(); reason != firstPeriod && invoice.Lenient().At("created").Time() >= ended {
		moment = max(moment, ended)
	}
	return moment
}

// readLine reads what a line says by itself. Its kind depends on the rest of the invoice.
func readLine(node adapter.Node, reason string, exponent int) invoiceLine {
	line := invoiceLine{lineSum: readLineSum(node)}
	line.Quantity = max(node.At("quantity").Quantity(), 0)
	line.Amount = adapter.MajorAmount(line.amount.Abs(), exponent)
	line.Gross = adapter.GrossPrice(line.amount, line.discount, line.addedTax, exponent)
	line.Waived = line.amount.IsPositive() && line.discount.GreaterThanOrEqual(line.amount)
	line.usageType = usageType(readPrice(&line.Line, node))

	item := node.At("parent.subscription_item_details")
	line.prorated = item.At("proration").Or(node.At("parent.invoice_item_details.proration")).Or(node.At("proration")).Bool()
	details := item.Or(node.At("parent.invoice_item_details")).Or(node)
	line.unused = line.amount.IsNegative() || line.amount.IsZero() && details.Lenient().At("proration_details.credited_items").Present()
	line.regular = !line.prorated && (item.HasObject() || node.At("type").Text() == "subscription")
	if line.regular || line.prorated {
		line.Start = node.At("period.start").Time()
		line.End = node.RequireIf(line.regular || reason == firstPeriod, "period.end").Time()
	}
	return line
}

// signProrations makes the quantity of unused time negative. A proration of nothing that is not marked as
// unused buys time if the same change gives some back. Otherwise it does not show what it is, and counts for nothing.
func signProrations(lines []invoiceLine) {
	for i, line := range lines {
		sameChange := func(other invoiceLine) bool {
			return other.Kind == event.Proration && other.unused && other.Start == line.Start
		}
		switch {
		case line.Kind != event.Proration:
		case line.unused:
			lines[i].Quantity = -line.Quantity
		case line.amount.IsZero() && !slices.ContainsFunc(lines, sameChange):
			lines[i].Quantity = 0
		}
	}
}

// classify sets the line's kind.
func (l *invoiceLine) classify(reason string, billedAt event.Time) {
	// A first period that is cut short to reach a billing date is marked as a proration, though it changes no plan.
	if l.prorated && reason == firstPeriod && l.End > billedAt && !l.amount.IsNegative() {
		l.prorated = false
		l.regular = true
	}
	// Where a line does not say whether its price is metered, usage shows by being billed in arrears.
	inArrears := l.End <= billedAt || reason == usageThreshold
	switch {
	case l.prorated:
		l.Kind = event.Proration
	case !l.regular:
		l.Kind = event.OneTime
	case l.usageType == metered || l.usageType == "" && inArrears:
		l.Kind = event.Usage
	default:
		l.Kind = event.Period
	}
	if l.amount.IsNegative() && !l.prorated {
		// It is a credit that the merchant gave, and no sale.
		l.Quantity = 0
	}
}

func readLineSum(line adapter.Node) lineSum {
	sum := lineSum{amount: line.Require("amount").MinorUnits()}
	for _, discount := range line.At("discount_amounts").List() {
		sum.discount = sum.discount.Add(discount.At("amount").MinorUnits())
	}
	for _, tax := range line.At("taxes").Or(line.At("tax_amounts")).List() {
		sum.tax = sum.tax.Add(tax.Lenient().At("amount").MinorUnits())
		if tax.At("tax_behavior").Text() != "inclusive" && !tax.At("inclusive").Bool() {
			sum.addedTax = sum.addedTax.Add(tax.At("amount").MinorUnits())
		}
	}
	return sum
}

// readPrice sets what an invoice's line or a subscription's item says of its price.
// It returns the price as an object, which is absent if only its id is given.
func readPrice(line *event.Line, holder adapter.Node) adapter.Node {
	price := holder.At("pricing.price_details.price").Or(holder.At("price")).Or(holder.At("plan"))
	line.Price = readID(price)
	if !price.IsObject() {
		return price.At("")
	}
	line.BuyerPriced = price.At("custom_unit_amount").HasObject()
	if !price.At("transform_quantity").Present() {
		line.List, line.ListCurrency = adapter.ListPrice(price.At("unit_amount"), price.At("currency"), currencyExponent)
	}
	return price
}

// metered is the usage type of a price that bills for what was used.
const metered = "metered"

// usageType reads a price or, in the oldest versions, a plan.
func usageType(price adapter.Node) string {
	return price.At("recurring.usage_type").Or(price.At("usage_type")).Text()
}

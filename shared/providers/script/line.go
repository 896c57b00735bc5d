package script

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/paidonce/paidonce/shared/domain/coverage"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/money"
)

// Item is some units of one of the provider's prices.
type Item struct {
	// Price is the price's id.
	Price string
	// Quantity is the number of units.
	Quantity int64
	// Amount is the list price of one unit.
	Amount money.Amount
	// OneTime marks a price that is charged once beside a subscription. In a sale with no subscription, every price is.
	OneTime bool
}

// Line is what an invoice or a transaction charges for an item.
type Line struct {
	Item
	// Units is the charge for the whole quantity, in minor units. It is negative for unused time.
	Units decimal.Decimal
	// Prorated is set if the line covers only the rest of the period, from Sale.At.
	Prorated bool
	// Unused is set if the line gives that time back.
	Unused bool
}

// Bought returns the sale's items. A sale that lists none has one unit of the given price, at its Amount.
func (s *Script) Bought(price string) []Item {
	items := slices.Clone(s.Items)
	if len(items) == 0 {
		items = []Item{{Price: price, Quantity: 1, Amount: s.Amount}}
	}
	for i := range items {
		items[i].OneTime = items[i].OneTime || s.Subscription == ""
	}
	return items
}

// Subscribed returns those of the items that a subscription goes on billing.
func Subscribed(items []Item) []Item {
	return slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return item.OneTime })
}

// Lines returns what the payment charges for the items that Bought returns.
// A change of plan has no line for an item that stays as it was.
func (s *Script) Lines(price string) []Line {
	var lines []Line
	bought := s.Bought(price)
	for _, item := range Subscribed(s.Before) {
		if s.changesPlan() && !slices.Contains(bought, item) {
			lines = append(lines, Line{Item: item, Units: s.prorate(item).Neg(), Prorated: true, Unused: true})
		}
	}
	for _, item := range bought {
		line := Line{Item: item, Units: s.listUnits(item), Prorated: s.changesPlan() && !item.OneTime}
		switch {
		case s.Story == Trial && !item.OneTime:
			line.Units = decimal.Zero
		case line.Prorated && slices.Contains(s.Before, item):
			continue
		case line.Prorated && len(s.Items) > 0: // With no items, Amount is the prorated charge already.
			line.Units = s.prorate(item)
		}
		lines = append(lines, line)
	}
	return lines
}

// Sum adds up lines, in minor units. It is negative if they give back more than they charge.
func Sum(lines []Line) decimal.Decimal {
	sum := decimal.Zero
	for _, line := range lines {
		sum = sum.Add(line.Units)
	}
	return sum
}

// changesPlan reports whether the payment is for a change of plan. A refund or a dispute tells by Before.
func (s *Script) changesPlan() bool {
	return s.Story.ChangesPlan() || len(s.Before) > 0 && s.Story.Reverses()
}

func (s *Script) listUnits(item Item) decimal.Decimal {
	units, err := decimal.NewFromString(s.MinorUnits(cmp.Or(item.Amount, "0")))
	s.Fail(err)
	return units.Mul(decimal.NewFromInt(item.Quantity))
}

func (s *Script) prorate(item Item) decimal.Decimal { return s.listUnits(item).Mul(s.Rate()).Round(0) }

// Rate is the share of the period that is left at Sale.At, to five places.
// It stays below 1, because a change comes after the period has begun.
func (s *Script) Rate() decimal.Decimal {
	start, end := s.Period()
	left := decimal.NewFromInt(int64(end.Sub(s.At)))
	whole := decimal.NewFromInt(int64(max(end.Sub(start), 1)))
	return decimal.Min(left.DivRound(whole, 5), decimal.New(99999, -5))
}

// Period returns the subscription's current period, with the defaults that Sale describes.
func (s *Script) Period() (start, end time.Time) {
	start = cmp.Or(s.PeriodStart, s.At)
	return start, cmp.Or(s.PeriodEnd, MonthAfter(start))
}

// MonthAfter returns the end of a monthly period, as providers count it.
func MonthAfter(start time.Time) time.Time {
	return coverage.Interval{Unit: "month"}.After(event.At(start), 1).Std()
}

// Cycle returns how often a recurring price is billed, judging by the period. A trial says nothing of that, so its prices are monthly.
func (s *Script) Cycle() (interval string, count int) {
	start, end := s.Period()
	days := int(math.Round(end.Sub(start).Hours() / 24))
	months := int(math.Round(float64(days) / 30.44))
	switch {
	case s.Story == Trial || s.Story.ChangesPlan() && s.PeriodStart.IsZero() && days < 28:
		return "month", 1
	case days < 28 && days > 0 && days%7 == 0:
		return "week", days / 7
	case days < 28:
		return "day", max(days, 1)
	case months%12 == 0:
		return "year", months / 12
	}
	return "month", months
}

// Array returns a JSON array with one finished value for each element.
func Array[T any](elements []T, write func(T) string) string {
	values := make([]string, len(elements))
	for i, element := range elements {
		values[i] = write(element)
	}
	return "[" + strings.Join(values, ",") + "]"
}

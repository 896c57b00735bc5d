package event

import (
	"cmp"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/money"
)

// MixedCurrency is the currency of a payment whose events disagree. It meets no price.
const MixedCurrency money.Currency = "(mixed)"

// Merge combines two statements about one payment. It is commutative,
// associative and idempotent, which is why arrival order cannot matter.
func (p Payment) Merge(q Payment) Payment {
	m := Payment{
		IDs:              union(p.IDs, q.IDs),
		References:       union(p.References, q.References),
		Links:            union(p.Links, q.Links),
		Subscription:     max(p.Subscription, q.Subscription),
		Orders:           union(p.Orders, q.Orders),
		Named:            max(p.Named, q.Named),
		Customer:         max(p.Customer, q.Customer),
		Email:            max(p.Email, q.Email),
		ProviderCustomer: max(p.ProviderCustomer, q.ProviderCustomer),
		Status:           slices.MaxFunc([]Status{p.Status, q.Status}, byRank(Created, Pending, Failed, Stranded, Partial, Late, Paid)),
		PaidAt:           Earliest(p.PaidAt, q.PaidAt),
		Currency:         cmp.Or(p.Currency, q.Currency),
		Figures:          p.merge(q.Figures),
		Quote:            p.Quote.merge(q.Quote),
		Captured:         money.Max(p.Captured, q.Captured),
		Released:         money.Max(p.Released, q.Released),
		Rounded:          p.Rounded || q.Rounded,
		List:             money.Max(p.List, q.List),
		ListCurrency:     max(p.ListCurrency, q.ListCurrency),
		Polled:           money.Max(p.Polled, q.Polled),
		Received:         money.Max(p.Received, q.Received),
		Token:            max(p.Token, q.Token),
		Manual:           p.Manual || q.Manual,
		Overpaid:         p.Overpaid || q.Overpaid,
		Repeat:           p.Repeat || q.Repeat,
		Fragment:         p.Fragment || q.Fragment,
		Seen:             p.Seen || q.Seen,
		InvalidAt:        max(p.InvalidAt, q.InvalidAt),
		Invoice:          max(p.Invoice, q.Invoice),
		Wants:            unionOfWants(p.Wants, q.Wants),
		Summary:          p.Summary || q.Summary,
		PeriodStart:      max(p.PeriodStart, q.PeriodStart),
		PeriodEnd:        max(p.PeriodEnd, q.PeriodEnd),
		Refunds:          latest(p.Refunds, q.Refunds),
		Disputes:         preferNamed(latest(p.Disputes, q.Disputes)),
	}
	if differ(p.Currency, q.Currency) {
		m.Currency = MixedCurrency
	}
	if m.Status == Failed && m.Seen {
		m.Status = Stranded
	}
	fuller := slices.MaxFunc([]Payment{p, q}, byLines)
	m.Lines = fuller.Lines
	m.MoreLines = fuller.MoreLines
	higher := slices.MaxFunc([]Payment{p, q}, byRefundTotal)
	m.RefundTotal = higher.RefundTotal
	m.RefundTotalAt = higher.RefundTotalAt
	return m
}

// byLines orders statements of a payment's lines by how much they say. Of two lists that are alike, the one that is complete says more.
func byLines(p, q Payment) int {
	if len(p.Lines)+len(q.Lines) == 0 {
		return compareBool(p.MoreLines, q.MoreLines)
	}
	return cmp.Or(cmp.Compare(detail(p.Lines), detail(q.Lines)), compareBool(q.MoreLines, p.MoreLines), byDetail(p.Lines, q.Lines))
}

// byRefundTotal orders running totals by value, then by time, and last by spelling, so that no two different ones tie.
func byRefundTotal(p, q Payment) int {
	return cmp.Or(p.RefundTotal.Cmp(q.RefundTotal), cmp.Compare(p.RefundTotalAt, q.RefundTotalAt), cmp.Compare(p.RefundTotal, q.RefundTotal))
}

func union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

// latest keeps each reversal's newest statement.
func latest(a, b []Reversal) []Reversal {
	all := slices.Concat(a, b)
	slices.SortFunc(all, func(x, y Reversal) int {
		return cmp.Or(cmp.Compare(x.ID, y.ID), cmp.Compare(y.At, x.At), byRank(Open, Returned, Kept)(y.Outcome, x.Outcome),
			compareBool(y.Whole, x.Whole), y.Amount.Cmp(x.Amount), cmp.Compare(y.Amount, x.Amount))
	})
	return slices.CompactFunc(all, func(x, y Reversal) bool { return x.ID == y.ID })
}

// ReportedDispute is the id of a dispute that a merchant reported without the provider's id for it.
const ReportedDispute = "reported"

// preferNamed drops a reported dispute once the provider has named one, since the two are the same dispute.
func preferNamed(disputes []Reversal) []Reversal {
	if len(disputes) < 2 {
		return disputes
	}
	return slices.DeleteFunc(disputes, func(d Reversal) bool { return d.ID == ReportedDispute })
}

func byRank[T comparable](order ...T) func(a, b T) int {
	return func(a, b T) int { return slices.Index(order, a) - slices.Index(order, b) }
}

func compareBool(a, b bool) int { return byRank(false, true)(a, b) }

// differ reports whether both values are present and unequal.
func differ[T comparable](a, b T) bool {
	var absent T
	return a != absent && b != absent && a != b
}

// Package event is the provider-neutral vocabulary: what a webhook says about
// a payment or a subscription, and how two such statements combine.
package event

import (
	"github.com/paidonce/paidonce/shared/domain/money"
)

// Mode separates real money from a provider's sandbox.
type Mode string

// The two modes. A stack has exactly one.
const (
	Test Mode = "test"
	Live Mode = "live"
)

// Event is one authentic webhook, reduced to its facts. One with neither a
// payment nor a subscription has no business meaning.
type Event struct {
	// ID is the provider's signed event id, or one derived from the facts.
	ID string `json:"id,omitzero"`
	// Type is the provider's own word for the event.
	Type string `json:"type,omitzero"`
	// Mode is empty unless the signed body states it.
	Mode Mode `json:"mode,omitzero"`
	// Account is the merchant's account at the provider. It too is empty unless the body states it.
	Account string `json:"account,omitzero"`
	// ReversalID is the provider's id of the refund or dispute that it reports, if that has an id of its own.
	ReversalID string `json:"reversal_id,omitzero"`
	// Payment is what the event says about a sum of money, if anything.
	Payment *Payment `json:"payment,omitzero"`
	// Subscription is what it says about a subscription, if anything.
	Subscription *Subscription `json:"subscription,omitzero"`
}

// Status is how far a payment has come. The empty status says nothing, as a
// refund or an event that only joins two ids does.
type Status string

// Statuses, weakest first. Merging keeps the strongest, so none moves a payment backward.
const (
	Created  Status = "created"  // a checkout exists and no money was seen
	Pending  Status = "pending"  // money was seen and is not final yet
	Failed   Status = "failed"   // the attempt failed or expired
	Stranded Status = "stranded" // the attempt failed or expired after money was seen
	Partial  Status = "partial"  // some of the money arrived
	Late     Status = "late"     // the money arrived after the checkout expired
	Paid     Status = "paid"
)

// Confirmed reports whether money has arrived.
func (s Status) Confirmed() bool { return s == Stranded || s == Partial || s == Late || s == Paid }

// Payment is what is known about one sum of money. Every field but IDs may be absent.
type Payment struct {
	// IDs name this same money at the provider, the preferred name first.
	// Payments that share any id are one payment.
	IDs []string `json:"ids"`
	// References are the ids that a merchant may have recorded as an attempt.
	// An id in IDs is a reference only if it is repeated here.
	References []string `json:"refs,omitempty"`
	// Links are the reusable payment links or prices that it came through.
	Links []string `json:"links,omitempty"`
	// Subscription is the provider's id of the subscription that billed it.
	Subscription string `json:"sub,omitzero"`
	// Invoice is the id of its invoice, at a provider where that is one of several ids.
	Invoice string `json:"invoice,omitzero"`
	// Orders are order ids that only the merchant's server can have set.
	Orders []string `json:"orders,omitempty"`
	// Named is the field that a buyer can set on a link. It names an order, or the customer of a product sale.
	Named string `json:"named,omitzero"`
	// Customer is the paidonce_customer that the checkout was opened with. It names the customer of a sale, and outranks Named.
	Customer string `json:"customer,omitzero"`
	// Email is the buyer's address at the checkout. It is kept only beside a link or Customer.
	Email string `json:"email,omitzero"`
	// ProviderCustomer is the provider's own id for the buyer. Only search uses it.
	ProviderCustomer string `json:"provider_customer,omitzero"`

	// Status is how far the payment has come.
	Status Status `json:"status,omitzero"`
	// PaidAt is the provider's time of payment.
	PaidAt Time `json:"paid_at,omitzero"`

	// Currency is the unit of every amount that does not name another.
	Currency money.Currency `json:"currency,omitzero"`
	// Figures are those of the events that say it was paid.
	Figures
	// Quote has the figures of a checkout that was not paid yet. They count only if they explain the money that came.
	Quote Figures `json:"quote,omitzero"`
	// Captured is the money that moved, where a provider states that apart from the Total that it asked for.
	Captured money.Amount `json:"captured,omitzero"`
	// Released is the uncaptured rest of an authorization, if the provider reports that as a refund.
	Released money.Amount `json:"released,omitzero"`
	// Rounded is set if the amounts are whole minor units, and are spelled with just those places.
	Rounded bool `json:"rounded,omitzero"`
	// List is the list price behind a price that was converted or localized.
	List money.Amount `json:"list,omitzero"`
	// ListCurrency is the unit of List.
	ListCurrency money.Currency `json:"list_currency,omitzero"`
	// Polled is the amount that the merchant's server reported. The provider's own figures outrank it.
	Polled money.Amount `json:"polled,omitzero"`
	// Received is what arrived in Token. It is recorded and never compared with a price.
	Received money.Amount `json:"received,omitzero"`
	// Token is the coin or token that Received is counted in.
	Token money.Currency `json:"token,omitzero"`

	// Manual is set if somebody marked it as paid by hand at the provider.
	Manual bool `json:"manual,omitzero"`
	// Overpaid is set if the provider says that too much arrived.
	Overpaid bool `json:"overpaid,omitzero"`
	// Repeat marks a further deposit to an address that was already used.
	Repeat bool `json:"repeat,omitzero"`
	// Fragment marks a charge that may be one side of an invoice not yet seen.
	// Alone it cannot count as a period, or the invoice would count as a second one.
	Fragment bool `json:"fragment,omitzero"`
	// Seen is set once money was seen, at a provider where money stays with the merchant even if the attempt then fails.
	Seen bool `json:"seen,omitzero"`
	// InvalidAt is when the provider last called the payment invalid.
	InvalidAt Time `json:"invalid_at,omitzero"`

	// Lines are what the provider billed, if it says.
	Lines []Line `json:"lines,omitempty"`
	// MoreLines is set if the provider cut the list short.
	MoreLines bool `json:"more_lines,omitzero"`
	// Summary marks a checkout that only sums up an invoice, whose own event has the lines.
	Summary bool `json:"summary,omitzero"`
	// Wants are what the provider's API could add.
	Wants []Want `json:"wants,omitempty"`
	// PeriodStart is when the period that it pays for begins, if the provider says.
	PeriodStart Time `json:"period_start,omitzero"`
	// PeriodEnd is when that period ends.
	PeriodEnd Time `json:"period_end,omitzero"`

	// Refunds has the latest statement of each refund.
	Refunds []Reversal `json:"refunds,omitempty"`
	// RefundTotal is the provider's running total of refunds.
	RefundTotal money.Amount `json:"refund_total,omitzero"`
	// RefundTotalAt is the provider's time of that total.
	RefundTotalAt Time `json:"refund_total_at,omitzero"`
	// Disputes has the latest statement of each dispute.
	Disputes []Reversal `json:"disputes,omitempty"`
}

// Outcome is where a refund or a dispute stands.
type Outcome string

// Outcomes. At equal provider times the later one in this list wins.
const (
	Open     Outcome = "open"     // a refund on its way, or an undecided dispute
	Returned Outcome = "returned" // a settled refund, or a lost dispute
	Kept     Outcome = "kept"     // a failed or reversed refund, or a won dispute
)

// Reversal is a refund or a dispute.
type Reversal struct {
	// ID is the provider's id for it.
	ID string `json:"id"`
	// Outcome is where it stands.
	Outcome Outcome `json:"outcome"`
	// Amount is in the payment's currency, and may be unknown.
	Amount money.Amount `json:"amount,omitzero"`
	// Whole is set when the provider says "all of it" in place of an amount.
	Whole bool `json:"whole,omitzero"`
	// At is the provider's time of this statement.
	At Time `json:"at,omitzero"`
}

package wire

import (
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/money"
)

// Payment is one payment at a provider, merged from all the events about it.
type Payment struct {
	ID       string              `json:"id"`
	IDs      []string            `json:"ids" doc:"Every id that the provider uses for this payment."`
	Endpoint string              `json:"endpoint"`
	Status   event.Status        `json:"status,omitempty" enum:"created,pending,failed,partial,late,paid" doc:"The payment's status at the provider. It is absent while only a refund has been reported."`
	State    ledger.PaymentState `json:"state" enum:"unconfirmed,waiting,review,accepted,refunded,dismissed,unmatched" doc:"The payment's state in Paidonce."`
	Extra    bool                `json:"extra,omitzero" doc:"True if the payment was accepted for an order that was already fulfilled, so it granted nothing."`
	Manual   bool                `json:"manual,omitzero" doc:"True if somebody marked it as paid by hand at the provider."`
	Overpaid bool                `json:"overpaid,omitzero" doc:"True if the provider says that too much arrived."`
	Invalid  bool                `json:"invalid,omitzero" doc:"True if the provider has called it invalid at some time."`
	Order    string              `json:"order,omitempty"`
	Date     time.Time           `json:"date,omitzero" doc:"The time of payment that the provider stated. If it stated none, the time when the payment was first reported."`

	Currency       money.Currency `json:"currency,omitempty"`
	Amount         money.Amount   `json:"amount,omitempty" doc:"The price before discounts and added tax, if an event stated one."`
	Gross          money.Amount   `json:"gross,omitempty" doc:"The price in amount, plus any added tax."`
	Total          money.Amount   `json:"total,omitempty" doc:"What the buyer was charged."`
	Discount       money.Amount   `json:"discount,omitempty" doc:"The discounts that were taken off, if the provider stated any."`
	Tax            money.Amount   `json:"tax,omitempty" doc:"The tax in total, added or included, if the provider stated any."`
	Received       money.Amount   `json:"received,omitempty" doc:"For a crypto payment: how much arrived, in the currency that token names."`
	Token          money.Currency `json:"token,omitempty"`
	Refunded       money.Amount   `json:"refunded,omitempty" doc:"The sum of the payment's settled refunds."`
	MarkedRefunded bool           `json:"marked_refunded,omitzero" doc:"True while it counts as refunded on an operator's word alone."`
	// Reversals lists each refund and dispute, for bookkeeping.
	Reversals []Reversal `json:"reversals,omitempty"`

	Items       []Item    `json:"items,omitempty" doc:"The catalog's products that the payment bought."`
	Lines       []Line    `json:"lines,omitempty" doc:"What the provider billed, if it said."`
	PeriodStart time.Time `json:"period_start,omitzero" doc:"When the time that the payment pays for begins, if it pays for a subscription."`
	PeriodEnd   time.Time `json:"period_end,omitzero" doc:"When that time ends."`
	Customer    string    `json:"customer,omitempty" doc:"The customer of the payment's order. Only a list that asks for customers has it."`

	References   []string `json:"references,omitempty"`
	Links        []string `json:"links,omitempty"`
	Subscription string   `json:"subscription,omitempty"`
	Named        string   `json:"named,omitempty" doc:"The order id or customer id that the payment carries. It is removed once the rules accept the payment."`
	Email        string   `json:"email,omitempty" doc:"The buyer's e-mail address. It is removed once the rules accept the payment."`

	Events      []Trace  `json:"events,omitempty" doc:"The first 30 events about this payment."`
	OpenReviews []string `json:"open_reviews,omitempty"`

	Decisions []Step          `json:"decisions,omitempty" doc:"The latest 10 things that operators decided about it."`
	Actions   []ledger.Action `json:"actions,omitempty" doc:"What can be decided about it now, with or without a review."`
	Version   string          `json:"version" doc:"It changes whenever the payment's money, order or state does. Send it with a decision, to have that refused if the payment has changed."`
}

// Held reports whether the payment's money has arrived, and waits for an order or for a decision.
func (p Payment) Held() bool { return p.State == ledger.Waiting || p.State == ledger.InReview }

// Line is one thing that a provider billed.
type Line struct {
	Kind        string       `json:"kind" enum:"one_time,period,trial,proration,usage"`
	Price       string       `json:"price,omitempty" doc:"The provider's id for the price."`
	Quantity    int64        `json:"quantity" doc:"How many units. It is negative on a proration that gives unused time back."`
	Amount      money.Amount `json:"amount,omitempty" doc:"The line's price before discounts and added tax, with no sign."`
	PeriodStart time.Time    `json:"period_start,omitzero"`
	PeriodEnd   time.Time    `json:"period_end,omitzero"`
}

// The kinds of reversal.
const (
	ReversalRefund  = "refund"
	ReversalDispute = "dispute"
)

// Reversal is a refund or a dispute. Settled refunds add up to the payment's Refunded.
type Reversal struct {
	Kind    string        `json:"kind" enum:"refund,dispute"`
	ID      string        `json:"id,omitempty" doc:"The provider's id for the refund or dispute. Absent if the refund is known only from a running total, or if an operator or your server reported it."`
	Outcome event.Outcome `json:"outcome" enum:"open,returned,kept" doc:"Where the money is: not decided yet (open), back with the buyer (returned), or still with you (kept)."`
	Amount  money.Amount  `json:"amount,omitempty" doc:"The amount in the payment's currency. Absent if it is not known."`
	At      time.Time     `json:"at"`
}

// Trace names one event about a payment.
type Trace struct {
	ID   string    `json:"id"`
	Type string    `json:"type"`
	At   time.Time `json:"at"`
}

// Unfulfilled is a state only in a filter. It selects the confirmed payments that are waiting or in review.
const Unfulfilled ledger.PaymentState = "unfulfilled"

// PaymentFilter selects payments. Times are their dates. Payments with no money yet are not listed.
type PaymentFilter struct {
	Endpoint  string              `query:"endpoint" doc:"Only payments to this endpoint's provider account, through any of its endpoints."`
	Through   string              `query:"through" doc:"Only payments that this endpoint was the first to report, which is the endpoint that they show."`
	State     ledger.PaymentState `query:"state" enum:"waiting,review,accepted,refunded,dismissed,unmatched,unfulfilled" doc:"Unfulfilled payments are the confirmed ones that are waiting or in review."`
	Reversed  bool                `query:"reversed" doc:"Only payments that have a refund or a dispute."`
	Customers bool                `query:"customers" doc:"Give each payment its order's customer. That takes one more read for each order."`
	Window
}

// PaymentLookup asks for payments by their ids at a provider.
type PaymentLookup struct {
	Endpoint string   `json:"endpoint"`
	IDs      []string `json:"ids" nullable:"false" maxItems:"500"`
}

// PolledPayment is a payment that the merchant's server confirmed with the provider, never one that a browser reported.
type PolledPayment struct {
	Endpoint  string `json:"endpoint"`
	ID        string `json:"id" doc:"The provider's id for the payment. The provider's page in the Paidonce docs says which id to use."`
	Reference string `json:"reference,omitempty" doc:"The reference that you recorded in the order's attempt. The default is the payment's id."`
	Price
	Link         string    `json:"link,omitempty" doc:"The provider's id for the payment link or price that the buyer used."`
	Named        string    `json:"named,omitempty" doc:"With link: the id that the payment carries. It is an order's id, or the customer's id if the link sells a product."`
	Email        string    `json:"email,omitempty" doc:"With a link that sells a product: the buyer's e-mail address."`
	Subscription string    `json:"subscription,omitempty"`
	PaidAt       time.Time `json:"paid_at,omitzero"`

	Aliases []string       `json:"aliases,omitempty" maxItems:"5" doc:"The provider's other ids for the same money, such as the invoice of a Stripe PaymentIntent. Each also counts as a reference."`
	Order   string         `json:"order,omitempty" doc:"The order id in the metadata that your server gave the checkout. It matches nothing, and opens a review if the reference is another order's."`
	Mode    event.Mode     `json:"mode,omitempty" enum:"test,live" doc:"The payment's mode at the provider. A stack of the other mode refuses it."`
	Kind    event.LineKind `json:"kind,omitempty" enum:"one_time,proration" doc:"With subscription, for a payment that is not a period: a one-off charge for one unit of the price in link, or a change of plan. A change grants nothing until its webhook brings the lines."`

	Status   event.Status `json:"status,omitempty" enum:"paid,partial,late" doc:"The default is paid. A partial or late payment opens a review and fulfills nothing."`
	Manual   bool         `json:"manual,omitzero" doc:"True if somebody marked it as paid by hand at the provider."`
	Overpaid bool         `json:"overpaid,omitzero" doc:"True if the provider says that too much arrived."`
	Invalid  bool         `json:"invalid,omitzero" doc:"True if the provider saw money and now calls the payment invalid. Leave status out with it."`

	Total      money.Amount  `json:"total,omitempty" doc:"What the buyer was asked to pay, after discounts and with tax. Amount is then the price before them."`
	Captured   money.Amount  `json:"captured,omitempty" doc:"What was captured, if that may be less than the total."`
	Refunded   money.Amount  `json:"refunded,omitempty" doc:"The sum of its refunds so far. Give total too, unless it equals amount."`
	RefundedAt time.Time     `json:"refunded_at,omitzero" doc:"When the latest of those refunds was made. The default is paid_at."`
	Dispute    event.Outcome `json:"dispute,omitempty" enum:"open,returned,kept" doc:"Where its dispute stands: undecided (open), lost (returned) or won (kept)."`
	Disputed   money.Amount  `json:"disputed,omitempty" doc:"With dispute: the sum in dispute. The default is all of the payment."`
}

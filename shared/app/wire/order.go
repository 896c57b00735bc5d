package wire

import (
	"slices"
	"time"

	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// OrderSummary is an order as lists show it.
type OrderSummary struct {
	ID      string             `json:"id"`
	Status  ledger.OrderStatus `json:"status" enum:"open,fulfilled,revoked,cancelled"`
	Expired bool               `json:"expired,omitzero" doc:"True for a fulfilled subscription whose access has run out."`
	Price
	Customer     string        `json:"customer,omitempty"`
	Email        string        `json:"email,omitempty" doc:"The buyer's e-mail address, if it is known."`
	Product      string        `json:"product,omitempty" doc:"The product of the first item, if there are items."`
	Items        []Item        `json:"items" nullable:"false" doc:"The catalog's products that the order holds now. It is empty while a registered order is on its own terms."`
	CreatedAt    time.Time     `json:"created_at"`
	Promised     []Promise     `json:"promised" nullable:"false" doc:"The grants in the order's current terms, whether or not it is fulfilled."`
	Grants       []Grant       `json:"grants" nullable:"false" doc:"The grants that the buyer has been given. It is empty until the order is fulfilled."`
	CreditsGiven int64         `json:"credits_given,omitzero" doc:"All the credits that the order has given and not taken back, whether or not they were spent or have lapsed."`
	Subscription *Subscription `json:"subscription,omitzero"`
	Attempts     []Attempt     `json:"attempts" nullable:"false"`
	Metadata     Metadata      `json:"metadata,omitempty"`
	StatusURL    string        `json:"status_url" doc:"A URL for the buyer's success page to poll. It needs no API key, so anyone who has it can read the order's license keys."`
	Free         bool          `json:"free,omitzero" doc:"True if it was registered as free, and so fulfilled with no payment."`
	Page         *BuyerPage    `json:"page,omitzero"`
	Erased       bool          `json:"erased,omitzero"`
	Pseudonym    bool          `json:"pseudonym,omitzero" doc:"True if customer is a placeholder for an id that was erased. Searching for the placeholder finds nothing, but the original id still finds the order."`
}

// AnyLicenseKey returns one of the order's present license keys, or "" if it has none.
func (o OrderSummary) AnyLicenseKey() string {
	if i := slices.IndexFunc(o.Grants, func(g Grant) bool { return g.Key != "" }); i >= 0 {
		return o.Grants[i].Key
	}
	return ""
}

// Grant is something that an order has been given.
type Grant struct {
	Promise
	Active    bool              `json:"active" doc:"False once the order is revoked, or the subscription that gives this grant has ended."`
	State     ledger.GrantState `json:"state" enum:"active,ended,given,taken_back,not_given" doc:"What has become of it. Credits stay given when their subscription ends, and can be spent until they lapse."`
	Recurring bool              `json:"recurring,omitzero" doc:"True for credits that each interval of the subscription gives anew."`
	Until     time.Time         `json:"until,omitzero" doc:"When a change of plan will drop it, if that is before the subscription's access ends."`
}

// Subscription is the state of a recurring order.
type Subscription struct {
	Recurrence
	State       string        `json:"state" enum:"pending,trialing,active,overdue,cancelled,ended"`
	AccessUntil time.Time     `json:"access_until,omitzero" doc:"When access ends: the end of the latest period, plus any grace days."`
	CancelsAt   time.Time     `json:"cancels_at,omitzero" doc:"When the provider will end the subscription, if an end is scheduled."`
	Plans       []PlanRequest `json:"plans,omitempty" doc:"The plan changes that were recorded, each with its start date."`
}

// Order is an order with all that belongs to it. Each list holds at most the latest 100.
type Order struct {
	OrderSummary
	Version       string     `json:"version" doc:"It changes whenever the order's history, payments or reviews do. Send it with an action, to have that refused if the order has changed."`
	RevokedByHand bool       `json:"revoked_by_hand,omitzero" doc:"True while an operator's revocation stands. No payment then restores the order, and fulfill undoes the revocation."`
	Standing      string     `json:"standing" doc:"How the order stands, in a few sentences for a person. Their wording may change."`
	Payments      []Payment  `json:"payments" nullable:"false"`
	Unmatched     []Payment  `json:"unmatched_payments,omitempty" doc:"Payments that name this order and match none of its attempts."`
	Licenses      []License  `json:"licenses,omitempty" doc:"The licenses that are valid now, with their machines."`
	Deliveries    []Delivery `json:"deliveries" nullable:"false"`
	Reviews       []Review   `json:"reviews" nullable:"false"`
	Timeline      []Moment   `json:"timeline" nullable:"false"`
	Truncated     bool       `json:"truncated,omitzero" doc:"True if the order was too large for one response, so the earliest entries of some lists were left out."`
}

// HasUndecidedPayment reports whether money has arrived for the order and is not yet decided.
func (o Order) HasUndecidedPayment() bool {
	return slices.ContainsFunc(slices.Concat(o.Payments, o.Unmatched), Payment.Held)
}

// Moment is one entry in an order's timeline.
type Moment struct {
	At     time.Time `json:"at"`
	Kind   string    `json:"kind" enum:"order,attempt,event,payment,review,delivery"`
	What   string    `json:"what"`
	Effect string    `json:"effect,omitempty" doc:"What it gave, took back or closed."`
	Why    string    `json:"why,omitempty"`
	By     string    `json:"by,omitempty" doc:"The name of the API key that made the change."`
	Raw    bool      `json:"raw,omitzero" doc:"True for a technical record, such as a webhook. The other entries tell the story without it."`
}

// OrderFilter selects orders. Times are those of registration.
type OrderFilter struct {
	Customer  string             `query:"customer"`
	Reference string             `query:"reference" doc:"Only orders linked to this id at a provider. It can be the id of a checkout, payment, subscription or event."`
	Status    ledger.OrderStatus `query:"status" enum:"open,fulfilled,revoked,cancelled"`
	Window
}

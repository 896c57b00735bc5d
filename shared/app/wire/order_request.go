package wire

import "time"

// OrderRequest registers an order.
type OrderRequest struct {
	Terms
	Customer    string      `json:"customer,omitempty" doc:"Your id for the buyer. It is required if the order grants credits or an entitlement."`
	Email       string      `json:"email,omitempty" doc:"The buyer's e-mail address, for a destination that sends mail."`
	Page        *BuyerPage  `json:"page,omitzero" doc:"Gives the order a page for its buyer, at its status URL and at /thanks."`
	Attempts    []Attempt   `json:"attempts,omitempty"`
	Metadata    Metadata    `json:"metadata,omitempty" doc:"Any JSON object. It is included in each delivery."`
	Free        bool        `json:"free,omitzero" doc:"Fulfills the order at once, with no payment: for sign-up credits and gifts. It then needs no amount or currency. A subscription gets one period."`
	FulfilledBy *PaymentRef `json:"fulfilled_by,omitzero" doc:"For moving in an order that another system has already fulfilled: the payment that paid for it. For a subscription, it is the payment of the period that ends at paid_through."`
	PaidThrough time.Time   `json:"paid_through,omitzero" doc:"For moving in a running subscription: the end of the period that is already paid."`
}

// PaymentRef names a payment.
type PaymentRef struct {
	Endpoint string `json:"endpoint"`
	Payment  string `json:"payment"`
}

// Attempt is a way of paying an order: an endpoint and exactly one of Reference, Link and Subscription.
type Attempt struct {
	Endpoint     string `json:"endpoint"`
	Reference    string `json:"reference,omitempty" doc:"The provider's id for one checkout."`
	Link         string `json:"link,omitempty" doc:"The provider's id for a reusable payment link or price. Many buyers share it, so the payment must also carry the order's id."`
	Subscription string `json:"subscription,omitempty" doc:"The provider's id for a subscription."`
}

// PlanRequest gives a subscription new terms. Without a subscription field it keeps its interval and grace.
type PlanRequest struct {
	Terms
	From time.Time `json:"from,omitzero" doc:"When the new terms start. The default is now."`
}

// Cancellation may say why an order is cancelled.
type Cancellation struct {
	Note string `json:"note,omitempty"`
	Seen
}

// Note says why an operator acts.
type Note struct {
	Note string `json:"note" doc:"The reason for this action. It is recorded with your key's name."`
}

// RedeliverRequest asks for a delivery to be made again.
type RedeliverRequest struct {
	Note
	Seen
	Destination string `json:"destination,omitempty" doc:"The destination to deliver to. The default is all of the order's destinations."`
}

package wire

import (
	"slices"
	"time"

	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// Seen keeps an operator from acting on a record that has changed since they read it.
type Seen struct {
	Version string `json:"version,omitempty" maxLength:"40" doc:"The record's version when you read it. If it has changed since, nothing is done, and the response is a 409 that says who did what."`
}

// OrderDecision fulfills or revokes an order.
type OrderDecision struct {
	Note
	Seen
}

// Target is the order that a decision on a payment is for.
type Target struct {
	Order        string `json:"order,omitempty" doc:"For the actions fulfill and move: the order to fulfill. The default is a review's own order."`
	OrderVersion string `json:"order_version,omitempty" maxLength:"40" doc:"The version of that order, or else of the payment's own, as a preview gave it."`
}

// PaymentDecision corrects a payment, whether or not it has a review.
type PaymentDecision struct {
	Endpoint string        `json:"endpoint"`
	ID       string        `json:"id" doc:"Any of the provider's ids for the payment."`
	Action   ledger.Action `json:"action" enum:"move,refunded,reopen" doc:"move accepts it for another order. refunded records that all of it went back. reopen withdraws what an operator decided about it."`
	Note
	Target
	Seen
}

// Step is one thing that an operator did.
type Step struct {
	At   time.Time `json:"at"`
	What string    `json:"what"`
	By   string    `json:"by" doc:"The name of their API key."`
	Note string    `json:"note,omitempty"`
}

// Effect is what a decision would do.
type Effect struct {
	Payment      *Payment      `json:"payment,omitzero" doc:"The payment that the decision is about, as it stands."`
	Outcome      string        `json:"outcome,omitempty" doc:"What would become of that payment, in a sentence."`
	Orders       []OrderEffect `json:"orders" nullable:"false" doc:"The order that the decision is for, and then any that the payment would leave."`
	Warnings     []string      `json:"warnings" nullable:"false" doc:"Signs that the decision may be a mistake, as sentences for a person."`
	Version      string        `json:"version,omitempty" doc:"Send it with the decision, to have that refused if this preview is out of date."`
	OrderVersion string        `json:"order_version,omitempty" doc:"Send it with the decision too."`
}

// OrderEffect is an order as it stands, and what a decision would do to it.
type OrderEffect struct {
	ID       string `json:"id"`
	Customer string `json:"customer,omitempty"`
	Email    string `json:"email,omitempty"`
	Price
	Status    string   `json:"status" enum:"new,open,fulfilled,expired,revoked,cancelled" doc:"Its status now. A sale that the decision would make is new, and a fulfilled subscription whose access has run out is expired."`
	NewStatus string   `json:"new_status" enum:"open,fulfilled,expired,revoked,cancelled"`
	Credits   int64    `json:"credits" doc:"What its customer's balance would gain from it. It is negative if credits would be taken back."`
	Changes   []string `json:"changes" nullable:"false" doc:"What would be given, taken back and told, as sentences for a person."`
}

// NoteOnly is the What of a step or a moment whose action changed nothing, because what it asked for was so already.
const NoteOnly = "Note"

// OnlyNoted reports whether the last decision on the payment changed nothing.
func (p Payment) OnlyNoted() bool {
	return len(p.Decisions) > 0 && p.Decisions[len(p.Decisions)-1].What == NoteOnly
}

// OnlyNoted reports whether the last action that a caller took on the order changed nothing.
func (o Order) OnlyNoted() bool {
	for _, m := range slices.Backward(o.Timeline) {
		if m.By != "" {
			return m.What == NoteOnly
		}
	}
	return false
}

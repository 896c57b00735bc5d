package wire

import (
	"time"

	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// Delivery is one message to a destination.
type Delivery struct {
	ID          string                `json:"id" doc:"The value of the delivery's webhook-id header."`
	Order       string                `json:"order"`
	Destination string                `json:"destination"`
	Sequence    int                   `json:"sequence"`
	Action      ledger.MessageType    `json:"action"`
	Status      ledger.DeliveryStatus `json:"status" enum:"pending,delivered,uncertain,failed"`
	State       DeliveryState         `json:"state" enum:"pending,held,paused,delivered,marked_delivered,not_needed,uncertain,failed,given_up" doc:"The status in more detail."`
	Summary     string                `json:"summary" doc:"How the delivery stands, in words for a person."`
	Held        bool                  `json:"held,omitzero" doc:"True while the delivery waits for the order's previous delivery to the same destination."`
	Dropped     bool                  `json:"dropped,omitzero" doc:"True if an operator gave the delivery up, so it will not be sent again."`
	Mail        bool                  `json:"mail,omitzero" doc:"True if it is for a mail to the buyer. That is known once it has been due."`
	Tries       int                   `json:"tries"`
	CreatedAt   time.Time             `json:"created_at"`
	LastOutcome string                `json:"last_outcome,omitempty" doc:"What came of the last try, or what an operator decided after it."`
	LastAt      time.Time             `json:"last_at,omitzero"`
	DecidedBy   string                `json:"decided_by,omitempty" doc:"The name of the API key that marked it as delivered or gave it up."`
}

// DeliveryState tells apart the ways in which a delivery can be pending or over.
type DeliveryState string

// The states of a delivery.
const (
	DeliveryPending DeliveryState = "pending"
	// DeliveryHeld waits for the order's delivery before it.
	DeliveryHeld DeliveryState = "held"
	// DeliveryPaused waits for its destination to work again.
	DeliveryPaused    DeliveryState = "paused"
	DeliveryDelivered DeliveryState = "delivered"
	// DeliveryMarked is delivered on an operator's word.
	DeliveryMarked DeliveryState = "marked_delivered"
	// DeliveryNotNeeded was for a mail destination, and called for no mail.
	DeliveryNotNeeded DeliveryState = "not_needed"
	DeliveryUncertain DeliveryState = "uncertain"
	DeliveryFailed    DeliveryState = "failed"
	DeliveryGivenUp   DeliveryState = "given_up"
)

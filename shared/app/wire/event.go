package wire

import (
	"time"

	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// Event is a webhook or polled payment that was acknowledged.
type Event struct {
	ID           string             `json:"id"`
	ProviderID   string             `json:"provider_id,omitempty" doc:"The provider's id for the event. If the provider signs no id, it is derived from the event's content."`
	Endpoint     string             `json:"endpoint"`
	Type         string             `json:"type,omitempty"`
	Status       ledger.EventStatus `json:"status" enum:"pending,waiting,applied,ignored,review"`
	Detail       string             `json:"detail,omitempty" doc:"Why the event was ignored or cannot be applied."`
	Payment      string             `json:"payment,omitempty"`
	Subscription string             `json:"subscription,omitempty"`
	ReceivedAt   time.Time          `json:"received_at"`
	Pulled       bool               `json:"pulled,omitzero" doc:"True if catching up found the event before any webhook brought it."`
	Failures     int                `json:"failures,omitzero" doc:"How many tries to apply the event have failed."`
	OpenReviews  []string           `json:"open_reviews,omitempty" doc:"The ids of open reviews about the event itself. Reviews about its payment are listed on the payment."`
}

// Unapplied is a status only in a filter. It selects the events that are pending, or that keep failing and are still tried.
const Unapplied ledger.EventStatus = "unapplied"

// EventFilter selects events. Times are those of arrival.
type EventFilter struct {
	Status   ledger.EventStatus `query:"status" enum:"pending,waiting,applied,ignored,review,unapplied" doc:"Unapplied events are those that are pending, and those in review that are still tried."`
	Endpoint string             `query:"endpoint"`
	Window
}

// Body is the stored body of an unreadable or conflicting event.
type Body struct {
	Text      string    `json:"text" doc:"The body as text. Bytes that are not UTF-8 are shown as U+FFFD."`
	Base64    []byte    `json:"base64"`
	Size      int       `json:"size" doc:"The body's original length in bytes."`
	Cut       bool      `json:"cut,omitzero" doc:"True if the stored body is incomplete, because it was too long or was erased."`
	ExpiresAt time.Time `json:"expires_at"`
}

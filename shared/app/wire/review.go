package wire

import (
	"time"

	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// The statuses of a review.
const (
	ReviewOpen     = "open"
	ReviewResolved = "resolved"
)

// Review is a case that the rules cannot decide, and an operator must.
type Review struct {
	ID          string          `json:"id"`
	Status      string          `json:"status" enum:"open,resolved"`
	Reason      ledger.Reason   `json:"reason"`
	Title       string          `json:"title" doc:"The reason in a few words, for a person."`
	Order       string          `json:"order,omitempty"`
	Endpoint    string          `json:"endpoint,omitempty"`
	Destination string          `json:"destination,omitempty"`
	Evidence    string          `json:"evidence"`
	Tries       int             `json:"tries"`
	NextAction  string          `json:"next_action"`
	Actions     []ledger.Action `json:"actions" nullable:"false" doc:"The actions that can resolve the review now, with the usual one first."`
	Owner       string          `json:"owner"`
	OpenedAt    time.Time       `json:"opened_at"`
	Notes       []Step          `json:"notes,omitempty" doc:"The latest decisions that did not resolve it."`
	Resolution  *Resolution     `json:"resolution,omitzero"`
	// One of these three is its subject.
	Payment  *Payment  `json:"payment,omitzero"`
	Event    *Event    `json:"event,omitzero"`
	Delivery *Delivery `json:"delivery,omitzero"`
}

// Resolution says how a review was closed.
type Resolution struct {
	Action ledger.Action `json:"action" doc:"The action that an operator took, or cause_gone if the review closed by itself."`
	By     string        `json:"by"`
	At     time.Time     `json:"at"`
	Note   string        `json:"note"`
}

// ReviewFilter selects reviews. Times are those of opening.
type ReviewFilter struct {
	Status      string        `query:"status" enum:"open,resolved"`
	Reason      ledger.Reason `query:"reason"`
	Destination string        `query:"destination"`
	Owner       string        `query:"owner"`
	Window
}

// Assignment names a review's owner.
type Assignment struct {
	Owner string `json:"owner" doc:"A name or an e-mail address. If it is empty, the stack's alert address owns the review."`
}

// Decision resolves a review. The version that it names is that of the review's payment.
type Decision struct {
	Action ledger.Action `json:"action" enum:"fulfill,refunded,revoke,dismiss,reprocess,retry,mark_delivered"`
	Note
	Target
	Seen
}

// BulkDecision resolves the open reviews of one reason, a page at a time, oldest first.
type BulkDecision struct {
	Reason      ledger.Reason `json:"reason" minLength:"1"`
	Destination string        `json:"destination,omitempty"`
	Since       time.Time     `json:"since,omitzero" doc:"Only reviews opened at this time or later."`
	Until       time.Time     `json:"until,omitzero" doc:"Only reviews opened before this time. Set it when you page, so that a retry which fails and opens a new review is not picked up again."`
	Action      ledger.Action `json:"action" enum:"fulfill,refunded,revoke,dismiss,reprocess,retry,mark_delivered"`
	Note
	DryRun bool   `json:"dry_run,omitzero" doc:"List the reviews that would be resolved, and change nothing."`
	Cursor string `json:"cursor,omitempty"`
}

// BulkResult is one review of a bulk decision, as it then stands.
type BulkResult struct {
	Review
	Error string `json:"error,omitempty" doc:"Why the review was not resolved."`
}

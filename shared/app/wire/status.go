package wire

import "time"

// Status counts the stack's unfinished work. It comes from indexes, which may lag by a moment.
type Status struct {
	PendingEvents       int  `json:"pending_events" doc:"Events that are stored but not yet applied, and any other work that is due for the consumer."`
	UnappliedEvents     int  `json:"unapplied_events" doc:"The events among those. GET /v1/events?status=unapplied lists them."`
	WaitingEvents       int  `json:"waiting_events" doc:"Payments that match no order yet, and are waiting for one to be registered before they go to review."`
	PendingDeliveries   int  `json:"pending_deliveries" doc:"GET /v1/deliveries/pending lists them."`
	OpenReviews         int  `json:"open_reviews" doc:"GET /v1/reviews?status=open lists them."`
	UnfulfilledPayments int  `json:"unfulfilled_payments" doc:"Confirmed payments that are waiting or in review, even with a dispute or a partial refund. GET /v1/payments?state=unfulfilled lists them."`
	PausedDestinations  int  `json:"paused_destinations"`
	PendingErasures     int  `json:"pending_erasures" doc:"Customer erasures that have not finished."`
	Capped              bool `json:"capped,omitzero" doc:"True if a count reached the limit of 1,000, so the real number may be higher."`
	ReviewsCapped       bool `json:"reviews_capped,omitzero" doc:"True if there are more open reviews than were counted."`
	UnfulfilledCapped   bool `json:"unfulfilled_capped,omitzero" doc:"True if there may be more unfulfilled payments than were counted."`
	WorkCapped          bool `json:"work_capped,omitzero" doc:"True if there may be more events, deliveries or erasures than were counted. They share one limit."`

	OldestPendingEvent       time.Time `json:"oldest_pending_event,omitzero"`
	OldestUnappliedEvent     time.Time `json:"oldest_unapplied_event,omitzero"`
	OldestWaitingEvent       time.Time `json:"oldest_waiting_event,omitzero"`
	OldestPendingDelivery    time.Time `json:"oldest_pending_delivery,omitzero"`
	OldestOpenReview         time.Time `json:"oldest_open_review,omitzero"`
	OldestUnfulfilledPayment time.Time `json:"oldest_unfulfilled_payment,omitzero"`
}

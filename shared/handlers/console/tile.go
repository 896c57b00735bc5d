package console

import (
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
)

// tile is one count of the backlog. Its link opens exactly what it counts.
type tile struct {
	Label, Link string
	Count       int
	Oldest      time.Time
	// Capped is set if counting stopped early, so there may be more.
	Capped bool
	// Urgent is set if the work waits for a person, not for the stack.
	Urgent bool
}

func tilesOf(s wire.Status) []tile {
	return []tile{
		{
			Label: "Open reviews", Link: home + "reviews", Urgent: true,
			Count: s.OpenReviews, Oldest: s.OldestOpenReview, Capped: s.ReviewsCapped,
		},
		{
			Label: "Paid, not fulfilled", Link: home + "payments?state=" + string(wire.Unfulfilled), Urgent: true,
			Count: s.UnfulfilledPayments, Oldest: s.OldestUnfulfilledPayment, Capped: s.UnfulfilledCapped,
		},
		{
			Label: "Events to apply", Link: home + "events?status=" + string(wire.Unapplied),
			Count: s.UnappliedEvents, Oldest: s.OldestUnappliedEvent, Capped: s.WorkCapped,
		},
		{
			Label: "Deliveries to send", Link: home + "deliveries",
			Count: s.PendingDeliveries, Oldest: s.OldestPendingDelivery, Capped: s.WorkCapped,
		},
	}
}

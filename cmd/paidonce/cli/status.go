package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/shared/app/wire"
)

func drawStatus(s screen, b wire.Status) {
	count := func(label string, n int, oldest time.Time) {
		s.row(label, number(n)+only(!oldest.IsZero(), ", the oldest from "+when(oldest)))
	}
	count("Pending events", b.PendingEvents, b.OldestPendingEvent)
	count("Waiting events", b.WaitingEvents, b.OldestWaitingEvent)
	count("Pending deliveries", b.PendingDeliveries, b.OldestPendingDelivery)
	count("Unfulfilled payments", b.UnfulfilledPayments, b.OldestUnfulfilledPayment)
	count("Open reviews", b.OpenReviews, b.OldestOpenReview)
	count("Paused destinations", b.PausedDestinations, time.Time{})
	count("Pending erasures", b.PendingErasures, time.Time{})
	if b.Capped {
		s.say("Counting stops at 1,000, so there may be more.")
	}
}

func (a *app) status() *cobra.Command {
	return get(a, help{"status", "Count pending events, deliveries, reviews and other unfinished work", "paidonce status"}, drawStatus, "/v1/status")
}

package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/shared/app/wire"
)

func drawStatus(s screen, b wire.Status) {
	count := func(label string, n int, capped bool, oldest time.Time) {
		s.row(label, number(n)+only(capped, " or more")+only(!oldest.IsZero(), ", the oldest from "+when(oldest)))
	}
	count("Pending events", b.PendingEvents, b.WorkCapped, b.OldestPendingEvent)
	count("Unapplied events", b.UnappliedEvents, b.WorkCapped, b.OldestUnappliedEvent)
	count("Waiting events", b.WaitingEvents, b.WorkCapped, b.OldestWaitingEvent)
	count("Pending deliveries", b.PendingDeliveries, b.WorkCapped, b.OldestPendingDelivery)
	count("Unfulfilled payments", b.UnfulfilledPayments, b.UnfulfilledCapped, b.OldestUnfulfilledPayment)
	count("Open reviews", b.OpenReviews, b.ReviewsCapped, b.OldestOpenReview)
	count("Paused destinations", b.PausedDestinations, false, time.Time{})
	count("Pending erasures", b.PendingErasures, b.WorkCapped, time.Time{})
}

func (a *app) status() *cobra.Command {
	return get(a, help{"status", "Count pending events, deliveries, reviews and other unfinished work", "paidonce status"}, drawStatus, "/v1/status")
}

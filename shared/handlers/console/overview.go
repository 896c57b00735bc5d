package console

import (
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paidonce/paidonce/shared/app/service"
	"github.com/paidonce/paidonce/shared/app/wire"
)

// tile is one count of the backlog.
type tile struct {
	Label, Link string
	Count       int
	Oldest      time.Time
	// Urgent is set if the work waits for a person, not for the stack.
	Urgent bool
}

func showOverview(req *request) error {
	var (
		status   wire.Status
		activity service.Activity
		page     struct {
			Steps        []step
			Backlog      []tile
			Capped       bool
			Chart        chart
			Endpoints    wire.Page[wire.Diagnosis]
			Destinations wire.Page[wire.Destination]
			Orders       wire.Page[wire.OrderSummary]
			Reviews      wire.Page[wire.Review]
		}
	)
	group, ctx := errgroup.WithContext(req.r.Context())
	group.Go(func() (err error) {
		status, err = req.service.Status(ctx)
		return err
	})
	group.Go(func() (err error) {
		activity, err = req.service.Activity(ctx)
		return err
	})
	group.Go(func() (err error) {
		page.Endpoints, err = req.service.Diagnose(ctx)
		return err
	})
	group.Go(func() (err error) {
		page.Destinations, err = req.service.Destinations(ctx)
		return err
	})
	group.Go(func() (err error) {
		page.Orders, err = req.service.Orders(ctx, wire.OrderFilter{Window: wire.Window{Limit: 8}})
		return err
	})
	group.Go(func() (err error) {
		page.Reviews, err = req.service.Reviews(ctx, wire.ReviewFilter{Status: "open", Window: wire.Window{Oldest: true, Limit: 4}})
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	steps, err := firstSteps(req, page.Endpoints.Items, page.Orders)
	if err != nil {
		return err
	}
	page.Steps = steps
	page.Chart = chartOf(activity)
	page.Capped = status.Capped
	page.Backlog = []tile{
		{"Open reviews", home + "reviews", status.OpenReviews, status.OldestOpenReview, true},
		{"Paid, not fulfilled", home + "payments?state=" + heldState(status), status.UnfulfilledPayments, status.OldestUnfulfilledPayment, true},
		{"Events to apply", home + "events?status=pending", status.PendingEvents, status.OldestPendingEvent, false},
		{"Deliveries to send", "#destinations", status.PendingDeliveries, status.OldestPendingDelivery, false},
	}
	return render(req, "overview", "Overview", page)
}

// heldState is the list to open for unfulfilled payments: those in review, unless all are still waiting.
func heldState(s wire.Status) string {
	if s.UnfulfilledPayments > s.WaitingEvents {
		return "review"
	}
	return "waiting"
}

package console

import (
	"golang.org/x/sync/errgroup"

	"github.com/paidonce/paidonce/shared/app/totals"
	"github.com/paidonce/paidonce/shared/app/wire"
)

func showOverview(req *request) error {
	var (
		status   wire.Status
		activity totals.Activity
		page     struct {
			Steps        []step
			Backlog      []tile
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
		page.Reviews, err = req.service.Reviews(ctx, wire.ReviewFilter{Status: wire.ReviewOpen, Window: wire.Window{Oldest: true, Limit: 4}})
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
	page.Backlog = tilesOf(status)
	return render(req, "overview", "Overview", page)
}

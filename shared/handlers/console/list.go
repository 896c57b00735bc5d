package console

import (
	"cmp"
	"slices"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
)

// choices are some values as they are, after an empty one.
func choices(empty string, values ...string) []option {
	options := []option{{"", empty}}
	for _, value := range values {
		options = append(options, option{value, value})
	}
	return options
}

// statuses are the values of an enumeration in words, after an empty one.
func statuses[T ~string](values ...T) []option {
	options := choices("Any")
	for _, value := range values {
		options = append(options, option{string(value), words(value)})
	}
	return options
}

// listPage is a page of a list, under its filters.
type listPage[T any] struct {
	paged[T]
	Filters  []field
	Filtered bool
	// Error says what is wrong with a filter. There are then no items.
	Error string
}

// showList shows the page that fetch gives for a list's filters and days, or what is wrong with those.
func showList[T any](req *request, name string, filters []field, fetch func(wire.Window) (wire.Page[T], error)) error {
	view := listPage[T]{Filters: append(filters, dayFilters()...)}
	window, err := req.filteredWindow(filters)
	if err != nil {
		req.failure = req.explain(err)
		req.failure.shown = true
		view.Error = req.failure.Message
	} else {
		page, err := fetch(window)
		if err != nil {
			return err
		}
		view.paged = pageOf(req, "cursor", page)
	}
	for i := range view.Filters {
		f := &view.Filters[i]
		f.Value = req.query(f.Name)
		f.Optional = true
		f.Invalid = req.failure != nil && req.failure.Field == f.Name
		view.Filtered = view.Filtered || f.Value != ""
	}
	return render(req, name, words(name), view)
}

// filteredWindow checks the query against a list's filters, and returns the page and the days that it selects.
func (req *request) filteredWindow(filters []field) (window wire.Window, err error) {
	for _, f := range filters {
		isOffered := slices.ContainsFunc(f.Options, func(o option) bool { return o.Value == req.query(f.Name) })
		if f.Options != nil && !isOffered {
			return window, refusal.Invalid.Errorf(f.Name, "must be one that the list offers")
		}
	}
	window = req.window("cursor")
	window.Since, window.Until, err = req.days()
	return window, err
}

func listOrders(req *request) error {
	filters := []field{{Name: "status", Label: "Status", Options: statuses(ledger.Open, ledger.Fulfilled, ledger.Revoked, ledger.Cancelled)}}
	return showList(req, "orders", filters, func(w wire.Window) (wire.Page[wire.OrderSummary], error) {
		return req.service.Orders(req.r.Context(), wire.OrderFilter{Status: ledger.OrderStatus(req.query("status")), Window: w})
	})
}

func listReviews(req *request) error {
	reasons := choices("Any")
	for _, a := range ledger.Reasons() {
		reasons = append(reasons, option{string(a.Reason), a.Reason.Title()})
	}
	filters := []field{
		{Name: "status", Label: "Status", Options: []option{{"", "Open"}, {wire.ReviewResolved, "Resolved"}}},
		{Name: "reason", Label: "Reason", Options: reasons},
		{Name: "owner", Label: "Owner"},
		{Name: "destination", Label: "Destination"},
	}
	return showList(req, "reviews", filters, func(w wire.Window) (wire.Page[wire.Review], error) {
		w.Oldest = req.query("status") == "" // The buyer who has waited longest comes first.
		return req.service.Reviews(req.r.Context(), wire.ReviewFilter{
			Status: cmp.Or(req.query("status"), wire.ReviewOpen), Reason: ledger.Reason(req.query("reason")), Owner: req.query("owner"), Destination: req.query("destination"), Window: w,
		})
	})
}

func endpointFilter(req *request) (field, error) {
	endpoints, err := req.service.Endpoints(req.r.Context())
	var all []string
	for _, e := range endpoints.Items {
		all = append(all, e.Name)
	}
	return field{Name: "endpoint", Label: "Endpoint", Options: choices("Any", all...)}, err
}

func listPayments(req *request) error {
	endpoint, err := endpointFilter(req)
	if err != nil {
		return err
	}
	states := statuses(ledger.Accepted, ledger.Waiting, ledger.InReview, ledger.Refunded, ledger.Dismissed, ledger.Unmatched)
	states = append(states, option{string(wire.Unfulfilled), "Paid, not fulfilled"})
	return showList(req, "payments", []field{{Name: "state", Label: "Outcome", Options: states}, endpoint}, func(w wire.Window) (wire.Page[wire.Payment], error) {
		return req.service.Payments(req.r.Context(), wire.PaymentFilter{State: ledger.PaymentState(req.query("state")), Through: req.query("endpoint"), Window: w})
	})
}

func listEvents(req *request) error {
	endpoint, err := endpointFilter(req)
	if err != nil {
		return err
	}
	all := statuses(ledger.EventPending, ledger.EventWaiting, ledger.EventApplied, ledger.EventIgnored, ledger.EventReview)
	all = append(all, option{string(wire.Unapplied), "To apply"})
	return showList(req, "events", []field{{Name: "status", Label: "Status", Options: all}, endpoint}, func(w wire.Window) (wire.Page[wire.Event], error) {
		return req.service.Events(req.r.Context(), wire.EventFilter{Status: ledger.EventStatus(req.query("status")), Endpoint: req.query("endpoint"), Window: w})
	})
}

func listDeliveries(req *request) error {
	return showList(req, "deliveries", nil, func(w wire.Window) (wire.Page[wire.Delivery], error) {
		w.Oldest = true
		return req.service.PendingDeliveries(req.r.Context(), w)
	})
}

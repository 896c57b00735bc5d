package console

import (
	"errors"
	"slices"
	"strings"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/refusal"
)

type searchPage struct {
	wire.Findings
	// Alike is set if the findings have ids that differ only in letter case.
	Alike bool
}

func showSearch(req *request) error {
	query := req.query("q")
	origin := req.query("event")
	found, err := req.service.SearchFrom(req.r.Context(), query, origin)
	// What cannot be an id has simply found nothing.
	if _, refused := errors.AsType[*refusal.Error](err); err != nil && !refused {
		return err
	}
	// A link in an event would seem broken if it led straight back there.
	if pages := hits(query, found); len(pages) == 1 && pages[0] != link("events", origin) {
		return req.redirect(pages[0])
	}
	return render(req, "search", "Search", searchPage{Findings: found, Alike: hasAlikeIDs(found)})
}

// hasAlikeIDs reports whether two orders, or two customers, differ only in the letter case of their ids.
func hasAlikeIDs(found wire.Findings) bool {
	for i, a := range found.Orders {
		for _, b := range found.Orders[:i] {
			if strings.EqualFold(a.ID, b.ID) || a.Customer != b.Customer && strings.EqualFold(a.Customer, b.Customer) {
				return true
			}
		}
	}
	return len(found.OtherCustomers) > 0
}

// hits are the distinct pages that findings lead to. A finding that another's page shows is no hit of its own.
func hits(query string, found wire.Findings) (pages []string) {
	ordered := func(id string) bool {
		return slices.ContainsFunc(found.Orders, func(o wire.OrderSummary) bool { return o.ID == id })
	}
	sought := func(id string) bool {
		return id != "" && (strings.EqualFold(id, query) || strings.EqualFold(id, found.ReadAs))
	}
	for _, customer := range found.Customers() {
		pages = append(pages, link("customers", customer.ID))
	}
	for _, o := range found.Orders {
		if !sought(o.ID) && !o.Pseudonym && sought(o.Customer) {
			pages = append(pages, link("customers", o.Customer))
		} else {
			pages = append(pages, link("orders", o.ID))
		}
	}
	for _, p := range found.Payments {
		if !ordered(p.Order) && !ordered(p.Named) && len(p.OpenReviews) == 0 {
			pages = append(pages, paymentLink(p))
		}
	}
	for _, e := range found.Events {
		onPayment := slices.ContainsFunc(found.Payments, func(p wire.Payment) bool { return slices.Contains(p.IDs, e.Payment) })
		if len(e.OpenReviews) == 0 && !onPayment {
			pages = append(pages, link("events", e.ID))
		}
	}
	for _, r := range found.Reviews {
		if !ordered(r.Order) {
			pages = append(pages, link("reviews", r.ID))
		}
	}
	slices.Sort(pages)
	return slices.Compact(pages)
}

package console

import (
	"slices"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

type orderPage struct {
	wire.Order
	Open  []reviewCard
	Forms []form
}

func showOrder(req *request) error {
	o, err := req.service.Order(req.r.Context(), req.r.PathValue("id"))
	if err != nil {
		return err
	}
	page := orderPage{Order: o, Forms: orderForms(req, o)}
	for _, r := range o.Reviews {
		if r.Resolution == nil {
			page.Open = append(page.Open, cardOf(req, r))
		}
	}
	return render(req, "order", "Order "+o.ID, page)
}

func active(o wire.Order) bool {
	return slices.ContainsFunc(o.Grants, func(g wire.Grant) bool { return g.Active })
}

// grantsNothing reports whether an order was fulfilled for products that only mark their prices as known.
func grantsNothing(o wire.Order) bool { return o.Status == ledger.Fulfilled && len(o.Promised) == 0 }

func unfinished(d wire.Delivery) bool { return d.Status != ledger.Delivered && !d.Dropped }

func hasUndecidedPayment(o wire.Order) bool { return o.HasUndecidedPayment() }

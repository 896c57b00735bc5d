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

// hasUndecidedPayment reports whether money has arrived for the order and is not yet decided.
func hasUndecidedPayment(o wire.Order) bool {
	return slices.ContainsFunc(slices.Concat(o.Payments, o.Unmatched), func(p wire.Payment) bool {
		return p.State == ledger.Waiting || p.State == ledger.InReview
	})
}

// Standing answers "what happened to my order?" in a sentence.
func (p orderPage) Standing() string {
	switch {
	case active(p.Order) && slices.ContainsFunc(p.Deliveries, unfinished):
		return "Fulfilled here, but your service has not confirmed a delivery, so the buyer may have nothing yet."
	case active(p.Order) && len(p.Deliveries) > 0 && p.Deliveries[len(p.Deliveries)-1].Dropped:
		return "Fulfilled here, but the last delivery to your service was given up."
	case active(p.Order) && p.Free && len(p.Payments) == 0:
		return "This order is free, so it was fulfilled with no payment."
	case active(p.Order):
		return "The buyer has what this order gives."
	case hasUndecidedPayment(p.Order):
		return "Money has arrived, but it has not been accepted for this order."
	case p.Status == ledger.Open:
		return "No payment has been accepted for this order."
	case grantsNothing(p.Order):
		return "This order is paid, and its products grant nothing."
	case p.Status == ledger.Fulfilled:
		return "The subscription's access has run out."
	case p.Status == ledger.Revoked:
		return "What this order gave has been taken back."
	}
	return "This order was cancelled before it was fulfilled."
}

// RenewsCredits reports whether the order is a subscription to the catalog's products that gives credits for each interval.
func (p orderPage) RenewsCredits() bool {
	isCredits := func(g wire.Promise) bool { return g.Type == ledger.GrantCredits }
	return len(p.Items) > 0 && p.Subscription != nil && slices.ContainsFunc(p.Promised, isCredits)
}

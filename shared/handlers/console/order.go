package console

import (
	"github.com/paidonce/paidonce/shared/app/wire"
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

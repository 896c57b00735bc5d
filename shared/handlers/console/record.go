package console

import (
	"errors"
	"slices"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/refusal"
)

func showPayment(req *request) error {
	found, err := findPayments(req)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return refusal.NotFound.Errorf("", "there is no payment %q", req.query("id"))
	}
	return render(req, "payment", "Payment "+found[0].ID, struct {
		Payment wire.Payment
		Forms   []form
	}{found[0], paymentForms(req, found[0])})
}

// findPayments looks the query's id up at its endpoint, or among the payments of its order.
func findPayments(req *request) ([]wire.Payment, error) {
	id := req.query("id")
	order := req.query("order")
	if order == "" {
		found, err := req.service.LookUpPayments(req.r.Context(), wire.PaymentLookup{Endpoint: req.query("endpoint"), IDs: []string{id}})
		return found.Items, err
	}
	found, err := req.service.Search(req.r.Context(), id)
	payments := slices.DeleteFunc(found.Payments, func(p wire.Payment) bool { return !slices.Contains(p.IDs, id) })
	if i := slices.IndexFunc(payments, func(p wire.Payment) bool { return p.Order == order }); i >= 0 {
		return payments[i : i+1], err
	}
	// The payment has moved to another order since.
	return payments, err
}

func showEvent(req *request) error {
	e, err := req.service.Event(req.r.Context(), req.r.PathValue("id"))
	if err != nil {
		return err
	}
	body, err := bodyOf(req, e.ID)
	if err != nil {
		return err
	}
	return render(req, "event", "Event "+e.ID, struct {
		Event wire.Event
		Body  storedBody
	}{e, body})
}

// storedBody is an event's body, or why it is not shown.
type storedBody struct {
	*wire.Body
	// Expected is set if a body was once stored, so the page must explain why it is missing.
	Expected bool
	// Forbidden is set if the caller's role may not read bodies.
	Forbidden bool
}

func bodyOf(req *request, event string) (storedBody, error) {
	body, err := req.service.Body(req.r.Context(), event)
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		return storedBody{Forbidden: refused.Code == refusal.Forbidden}, nil
	}
	return storedBody{Body: &body}, err
}

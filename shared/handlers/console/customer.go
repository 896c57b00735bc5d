package console

import (
	"cmp"
	"crypto/rand"
	"strconv"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
)

type customerPage struct {
	wire.Customer
	Orders  paged[wire.OrderSummary]
	History paged[wire.Entry]
	// Unaccepted are payments that name the customer and pay no order.
	Unaccepted []wire.Payment
	Reviews    []wire.Review
	Forms      []form
	// Truncated is set if Unaccepted and Reviews come from only a part of the customer's records.
	Truncated bool
}

func showCustomer(req *request) error {
	ctx := req.r.Context()
	id := req.r.PathValue("id")
	history, err := historyOf(req, id)
	if err != nil {
		return err
	}
	orders, err := req.service.Orders(ctx, wire.OrderFilter{Customer: id, Window: req.window("orders")})
	if err != nil {
		return err
	}
	found, err := req.service.CustomerFindings(ctx, id)
	if err != nil {
		return err
	}
	page := customerPage{
		Customer: *cmp.Or(found.Customer, &wire.Customer{ID: id, Version: new(ledger.Customer).Version()}),
		Orders:   pageOf(req, "orders", orders), History: history,
		Unaccepted: found.Payments,
		Reviews:    found.Reviews,
		Truncated:  found.Truncated,
	}
	if found.Customer == nil && len(orders.Items)+len(page.Unaccepted) == 0 && page.Orders.First == "" {
		return refusal.NotFound.Errorf("", "there is no customer %q", id)
	}
	page.Forms = customerForms(req, page.Customer)
	return render(req, "customer", "Customer "+id, page)
}

// customerForms are the actions that the caller may take on a customer.
func customerForms(req *request, customer wire.Customer) []form {
	forms := []form{req.form(form{Do: "adjust", Title: "Adjust credits", Help: "Adds credits that never lapse, or removes those that lapse soonest. It is done once, if their credits have not changed since you opened this page.", Fields: []field{
		{Kind: hidden, Name: "idempotency_key", Value: rand.Text()},
		{Kind: hidden, Name: "balance", Value: strconv.FormatInt(customer.Credits, 10)},
		versionField(customer.Version),
		{Name: "amount", Label: "Credits", Hint: "A whole number: 50 adds, -50 removes."},
		noteField,
	}})}
	if req.service.IsAdmin() {
		forms = append(forms, req.form(form{
			Do: "erase", Title: "Erase personal details", Danger: true,
			Help:   "Blanks their details everywhere, and cannot be undone. Amounts, keys and access stay.",
			Fields: []field{{Name: "confirmation", Label: "Customer id", Hint: "Type " + customer.ID + " to confirm."}},
		}))
	}
	return forms
}

func changeCustomer(req *request) (notice string, err error) {
	ctx := req.r.Context()
	id := req.r.PathValue("id")
	do := req.posted("do")
	switch do {
	case "adjust":
		amount, badAmount := strconv.ParseInt(req.posted("amount"), 10, 64)
		balance, badBalance := strconv.ParseInt(req.posted("balance"), 10, 64)
		if badAmount != nil {
			return "", refusal.Invalid.Errorf("amount", "must be a whole number with no separators, such as 50 or -1200")
		}
		if badBalance != nil {
			return "", refusal.Invalid.Errorf("balance", "is missing from the form; send it again")
		}
		_, err = req.service.Adjust(ctx, id, req.posted("idempotency_key"), wire.AdjustmentRequest{Amount: amount, Note: req.note(), Seen: req.seen(), Balance: &balance})
	case "erase":
		if req.posted("confirmation") != id {
			return "", refusal.Invalid.Errorf("confirmation", "must be this customer's id, so nothing was erased")
		}
		var erasure wire.Erasure
		erasure, err = req.service.Erase(ctx, id)
		if erasure.Partial {
			do = "erasing"
		}
		req.next = home // The customer's own page has their id in its heading and its URL.
	default:
		err = errNoAction
	}
	return do, err
}

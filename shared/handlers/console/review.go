package console

import (
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// reviewCard is a review with a form for each action that it takes.
type reviewCard struct {
	wire.Review
	Forms []form
}

func cardOf(req *request, r wire.Review) reviewCard {
	card := reviewCard{Review: r}
	for _, action := range r.Actions {
		f := decision(r, action)
		f.Do = string(action)
		f.Review = r.ID
		if r.Payment != nil {
			f.Fields = append(f.Fields, versionField(r.Payment.Version))
		}
		f.Fields = append(f.Fields, noteField)
		card.Forms = append(card.Forms, req.form(f))
	}
	return card
}

// decision says in plain words what an action would do to this review's subject.
func decision(r wire.Review, action ledger.Action) form {
	accepted := r.Payment != nil && r.Payment.State == ledger.Accepted
	switch action {
	case ledger.Fulfill:
		order := field{Name: "order", Label: "Order id", Value: r.Order}
		f := form{Title: "Fulfill the order", Help: "Accepts this payment for the order, and gives the buyer its grants."}
		switch {
		case r.Reason == ledger.ExtraPayment && r.Actions[0] == ledger.Fulfill:
			f.Title = "Accept it as the order's payment"
			f.Help = "Records that the order was fulfilled for this money. Nothing is given twice."
		case r.Reason == ledger.ExtraPayment || r.Reason == ledger.OrderTooLarge:
			f.Title = "Use it for another order"
			f.Help = "Moves this payment to an order that you name, and fulfills that one."
			order.Value = ""
		case r.Reason == ledger.UnknownPrice && accepted:
			f.Help = "Keeps this payment on its order. It gives nothing for the price until a product has it."
		case r.Payment == nil:
			f.Help = "Gives the buyer the grants of the order that you name, on your word. No payment is recorded."
		}
		f.Fields = []field{order}
		return f
	case ledger.MarkRefunded:
		return refundForm(r.Payment)
	case ledger.Revoke:
		return form{Title: "Revoke the order", Help: revokeHelp, Danger: true}
	case ledger.Reprocess:
		return form{Title: "Process again", Help: "Runs the rules again with the present orders and settings. The review stays open if its cause remains."}
	case ledger.Retry:
		if r.Reason == ledger.DeliveryUncertain {
			return form{Title: "Retry", Help: "Sends it again under the same id. If your service did act on it, it may act twice.", Danger: true}
		}
		return form{Title: "Retry", Help: "Tries the same work again now. If it fails again, a new review opens."}
	case ledger.MarkDelivered:
		return form{Title: "Mark as delivered", Help: "Records that your service has acted on it, or that you did the work by hand. Nothing is sent."}
	default:
		return dismissal(r, accepted)
	}
}

func dismissal(r wire.Review, accepted bool) form {
	switch {
	case r.Reason == ledger.ProcessingFailed:
		return form{Title: "Dismiss", Help: "Closes this review. The work is still retried."}
	case r.Delivery != nil:
		return form{Title: "Give up this delivery", Help: "It is never sent, and the order's later deliveries go ahead.", Danger: true}
	case r.Payment != nil && !accepted:
		return form{Title: "Dismiss", Help: "Closes this review without accepting the payment. The buyer gets neither grants nor a refund. You can reopen it.", Danger: true}
	}
	return form{Title: "Dismiss", Help: "Closes this review and leaves money and grants as they are."}
}

func showReview(req *request) error {
	r, err := req.service.Review(req.r.Context(), req.r.PathValue("id"))
	if err != nil {
		return err
	}
	page := struct {
		Card   reviewCard
		Assign form
		// Corrections are for the payment of a review that is resolved.
		Corrections []form
		Body        storedBody
	}{Card: cardOf(req, r)}
	if r.Resolution == nil {
		page.Assign = req.form(form{Do: "assign", Title: "Assign", Help: "Hand it to a colleague, or take it yourself.", Fields: []field{
			{Name: "owner", Label: "Owner", Value: req.service.Identity().Name, Hint: "A name or an address. Leave it empty for the stack's alert address.", Optional: true},
		}})
	}
	if r.Resolution != nil && r.Payment != nil {
		page.Corrections = paymentForms(req, *r.Payment)
	}
	if r.Event != nil && (r.Reason == ledger.UnreadableEvent || r.Reason == ledger.ConflictingDuplicate) {
		page.Body, err = bodyOf(req, r.Event.ID)
		if err != nil {
			return err
		}
		page.Body.Expected = true
	}
	return render(req, "review", r.Title, page)
}

func changeReview(req *request) (notice string, err error) {
	if req.posted("do") != "assign" {
		return resolve(req, req.r.PathValue("id"))
	}
	_, err = req.service.Assign(req.r.Context(), req.r.PathValue("id"), wire.Assignment{Owner: req.posted("owner")})
	return "assign", err
}

func resolve(req *request, id string) (notice string, err error) {
	ctx := req.r.Context()
	d := wire.Decision{Action: req.action(), Note: req.note(), Target: req.target(), Seen: req.seen()}
	if err := req.requireConfirmation(func() (wire.Effect, error) { return req.service.PreviewResolution(ctx, id, d) }); err != nil {
		return "", err
	}
	r, err := req.service.Resolve(ctx, id, d)
	switch {
	case r.Resolution == nil:
		return "unresolved", err
	case r.Resolution.Action == ledger.CauseGone:
		return "noted", err
	}
	return "resolved", err
}

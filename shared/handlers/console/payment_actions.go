package console

import (
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// paymentForms are the corrections that a payment takes. They post to its own page, whichever page they are on.
func paymentForms(req *request, p wire.Payment) []form {
	var forms []form
	for _, action := range p.Actions {
		f := correction(p, action)
		f.Do = string(action)
		f.Address = paymentLink(p)
		f.Fields = append(f.Fields, versionField(p.Version), noteField)
		forms = append(forms, req.form(f))
	}
	return forms
}

// correction says in plain words what an action would do to a payment.
func correction(p wire.Payment, action ledger.Action) form {
	order := []field{{Name: "order", Label: "Order id"}}
	switch {
	case action == ledger.MarkRefunded:
		return refundForm(&p)
	case action == ledger.Move && p.State == ledger.Accepted && !p.Extra:
		return form{Title: "Move to another order", Help: "Takes back what it gave to order " + p.Order + ", and accepts it for the order that you name.", Fields: order}
	case action == ledger.Move && p.Extra:
		return form{Title: "Move to another order", Help: "Accepts it for the order that you name. Order " + p.Order + " was paid without it.", Fields: order}
	case action == ledger.Move:
		return form{Title: "Accept it for an order", Help: "Gives the buyer the grants of the order that you name.", Fields: order}
	case p.MarkedRefunded:
		return form{Title: "Undo the mark as refunded", Help: "For a payment that did not go back after all. It counts as it did before."}
	case p.State == ledger.Refunded:
		return form{Title: "Take it off its order", Help: "For a payment that was accepted for the wrong order. Its subscription leaves that order too, and its renewals can then be moved."}
	}
	return form{Title: "Reopen", Help: "Opens its review again, if the cause remains. If it was accepted by hand, what it gave is taken back."}
}

// refundForm is for a payment, or for an event that has none.
func refundForm(p *wire.Payment) form {
	f := form{Title: "Mark as refunded", Help: "Records that all of this money went back. Refund it at the provider first: Paidonce moves no money."}
	switch {
	case p == nil || p.State != ledger.Accepted:
	case p.Extra:
		f.Help += " It is extra, so the order stays as it is."
	default:
		f.Help += " The buyer loses what it paid for, unless another payment stands."
		f.Danger = true
	}
	return f
}

func changePayment(req *request) (notice string, err error) {
	ctx := req.r.Context()
	d := wire.PaymentDecision{Endpoint: req.query("endpoint"), ID: req.query("id"), Action: req.action(), Note: req.note(), Target: req.target(), Seen: req.seen()}
	if err := req.requireConfirmation(func() (wire.Effect, error) { return req.service.PreviewPaymentDecision(ctx, d) }); err != nil {
		return "", err
	}
	p, err := req.service.DecidePayment(ctx, d)
	if err != nil {
		return "", err
	}
	req.next = req.r.URL.RequestURI()
	if p.OnlyNoted() {
		return "noted", nil
	}
	return string(d.Action), nil
}

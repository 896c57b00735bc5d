package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// This file has the commands that give or take back grants. Each can show its effect first.

// consent is how a command was told to go about a decision.
type consent struct{ dryRun, yes bool }

func (c *consent) flags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "only show what it would do")
	cmd.Flags().BoolVar(&c.yes, "yes", false, "at a terminal, do not show what it would do and ask first")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "yes")
}

// preview shows a decision's effect where that is wanted, and reports whether to go on. The effect is zero if it was not shown.
// A person at a terminal is asked, and a script is not.
func preview[B any](ctx context.Context, a *app, c consent, action ledger.Action, path string, request B) (effect wire.Effect, goOn bool, err error) {
	if !c.dryRun && (c.yes || !action.ChangesGrants() || !a.isAttended()) {
		return effect, true, nil
	}
	effect, err = client.Post[wire.Effect](ctx, a.api, path+"/preview", request)
	if err == nil {
		err = show(a, effect, drawEffect)
	}
	if err != nil || c.dryRun {
		return effect, false, err
	}
	err = a.confirm(ctx, "Nothing is done yet.", "yes")
	return effect, err == nil, err
}

// isAttended reports whether a person is there to read a question and answer it.
func (a *app) isAttended() bool {
	_, types := terminal(a.In)
	_, reads := terminal(a.Out)
	return types && reads && !a.json
}

func drawEffect(s screen, e wire.Effect) {
	if p := e.Payment; p != nil {
		s.field("Payment", p.ID)
		s.field("Amount", cmp.Or(sum(p.Total, p.Currency), sum(p.Amount, p.Currency), sum(p.Received, p.Token)))
		s.field("Names", commas(nonEmpty([]string{p.Named, p.Email}), word))
		s.field("Outcome", e.Outcome)
	}
	for _, o := range e.Orders {
		s.field("Order", o.ID)
		s.field("Customer", o.Customer)
		s.field("E-mail", o.Email)
		s.field("Price", sum(o.Amount, o.Currency))
		s.field("Status", o.Status+only(o.NewStatus != o.Status, ", becomes "+o.NewStatus))
		for _, change := range o.Changes {
			s.field("Effect", change)
		}
	}
	s.field("Effect", only(e.Payment == nil && len(e.Orders) == 0, "Nothing is given or taken back."))
	for _, warning := range e.Warnings {
		s.field("Warning", warning)
	}
}

// drawSteps lists what operators did, each under the same label.
func drawSteps(s screen, label string, steps []wire.Step) {
	for _, step := range steps {
		s.field(label, fmt.Sprintf("%s, by %s at %s", step.What, step.By, when(step.At))+only(step.Note != "", ": "+step.Note))
	}
}

// decideOrder makes the command that fulfills or revokes an order.
func (a *app) decideOrder(h help, action ledger.Action) *cobra.Command {
	var d wire.OrderDecision
	var c consent
	cmd := a.remote(h, func(ctx context.Context, args []string) error {
		path := route(orderRoute, args[0]) + "/" + string(action)
		effect, goOn, err := preview(ctx, a, c, action, path, d)
		if !goOn {
			return err
		}
		d.Version = effect.Version
		o, err := client.Post[wire.Order](ctx, a.api, path, d)
		if err != nil {
			return err
		}
		if o.OnlyNoted() {
			a.note(onlyNoted)
		}
		return show(a, o, drawOrder)
	})
	noteFlag(cmd, &d.Note)
	c.flags(cmd)
	return cmd
}

const onlyNoted = "That was so already, so nothing has changed. Your note is kept."

// decidePayment makes a command that corrects a payment.
func (a *app) decidePayment(h help, action ledger.Action) *cobra.Command {
	const path = "/v1/payments/decide"
	d := wire.PaymentDecision{Action: action}
	var c consent
	cmd := a.remote(h, func(ctx context.Context, args []string) error {
		d.Endpoint = args[0]
		d.ID = args[1]
		effect, goOn, err := preview(ctx, a, c, action, path, d)
		if !goOn {
			return err
		}
		d.Version = effect.Version
		d.OrderVersion = effect.OrderVersion
		p, err := client.Post[wire.Payment](ctx, a.api, path, d)
		if err != nil {
			return err
		}
		if p.OnlyNoted() {
			a.note(onlyNoted)
		}
		return show(a, p, drawPayment)
	})
	if action == ledger.Move {
		textFlag(cmd, &d.Order, "order", "the `order` that it should pay")
		require(cmd, "order")
	}
	noteFlag(cmd, &d.Note)
	c.flags(cmd)
	return cmd
}

func (a *app) paymentCorrections() []*cobra.Command {
	return []*cobra.Command{
		a.decidePayment(help{"move ENDPOINT PAYMENT", "Accept a payment for an order, and take it off any that it was given to by mistake",
			`paidonce payments move stripe pi_123 --order 1002 --note "1001 was mistyped"`}, ledger.Move),
		a.decidePayment(help{"refunded ENDPOINT PAYMENT", "Record a refund that the provider does not report\n\nIt moves no money, so refund at the provider first.",
			`paidonce payments refunded yolfi inv_123 --note "sent back from our wallet"`}, ledger.MarkRefunded),
		a.decidePayment(help{"reopen ENDPOINT PAYMENT", "Withdraw a dismissal, an acceptance by hand or a mark as refunded",
			`paidonce payments reopen stripe pi_123 --note "the buyer has written in"`}, ledger.Reopen),
	}
}

package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/cmd/paidonce/parse"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/money"
)

var paymentTable = table[wire.Payment]{"PAYMENT ENDPOINT STATE PRICE RECEIVED REFUNDED ORDER DATE ITEMS PERIOD", func(p wire.Payment) []string {
	return []string{
		p.ID, p.Endpoint, commas(p.Labels(), word),
		sum(p.Amount, p.Currency), sum(p.Received, p.Token), sum(p.Refunded, p.Currency), p.Order, when(p.Date),
		items(p.Items), period(p.PeriodStart, p.PeriodEnd, day),
	}
}}

// lineTable draws the lines of a payment in some currency.
func lineTable(currency money.Currency) table[wire.Line] {
	return table[wire.Line]{"LINE PRICE QUANTITY AMOUNT PERIOD", func(l wire.Line) []string {
		givenBack := l.Quantity < 0 && l.Amount.Positive()
		return []string{l.Kind, l.Price, number(l.Quantity), only(givenBack, "-") + sum(l.Amount, currency), period(l.PeriodStart, l.PeriodEnd, day)}
	}}
}

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// period describes a span of time, whose start a provider may leave out.
func period(start, end time.Time, format func(time.Time) string) string {
	switch {
	case end.IsZero():
		return ""
	case start.IsZero():
		return "until " + format(end)
	}
	return format(start) + " to " + format(end)
}

func drawPayment(s screen, p wire.Payment) {
	s.field("Payment", p.ID)
	s.field("Endpoint", p.Endpoint)
	s.field("Status", string(p.Status)+only(p.Manual, ", marked by hand")+only(p.Overpaid, ", overpaid")+only(p.Invalid, ", called invalid"))
	s.field("State", commas(p.Labels(), word))
	s.field("Order", p.Order)
	s.field("Date", when(p.Date))
	s.field("Items", items(p.Items))
	s.field("Period", period(p.PeriodStart, p.PeriodEnd, when))
	s.field("Price", sum(p.Amount, p.Currency))
	s.field("Discount", sum(p.Discount, p.Currency))
	s.field("Tax", sum(p.Tax, p.Currency))
	s.field("Charged", sum(p.Total, p.Currency))
	s.field("Received", sum(p.Received, p.Token))
	s.field("Refunded", sum(p.Refunded, p.Currency))
	for _, r := range p.Reversals {
		s.field("Reversal", r.Label()+" at "+when(r.At)+only(r.Amount.Known(), ": "+sum(r.Amount, p.Currency))+only(r.ID != "", " ("+r.ID+")"))
	}
	s.field("Subscription", p.Subscription)
	s.field("References", commas(p.References, word))
	s.field("Links", commas(p.Links, word))
	s.field("Open reviews", commas(p.OpenReviews, word))
	drawSteps(s, "Decision", p.Decisions)
	lineTable(p.Currency).below(s, p.Lines)
}

// findPayment returns the payment that an endpoint's provider knows by an id, if the stack has heard of it.
func findPayment(ctx context.Context, a *app, endpoint, id string) (p wire.Payment, found bool, err error) {
	page, err := client.Post[wire.Page[wire.Payment]](ctx, a.api, "/v1/payments/lookup", wire.PaymentLookup{Endpoint: endpoint, IDs: []string{id}})
	if err != nil || len(page.Items) == 0 {
		return p, false, err
	}
	return page.Items[0], true, nil
}

func (a *app) showPayment() *cobra.Command {
	return a.remote(help{"show ENDPOINT PAYMENT", "Show a payment with its lines, discount and tax", "paidonce payments show stripe pi_123"},
		func(ctx context.Context, args []string) error {
			p, found, err := findPayment(ctx, a, args[0], args[1])
			if err != nil {
				return err
			}
			if !found {
				return fail(exitNotFound, "there is no payment %q at %s", args[1], args[0])
			}
			return show(a, p, drawPayment)
		})
}

// reportFactFlags are for what else the provider says of a payment that is reported.
func reportFactFlags(cmd *cobra.Command, p *wire.PolledPayment) {
	flags := cmd.Flags()
	flags.StringArrayVar(&p.Aliases, "alias", nil, "another `id` of the same money, such as its invoice's; repeat it for more")
	textFlag(cmd, &p.Order, "order", "the order's `id` in the metadata that your server gave the checkout")
	choiceFlag(cmd, &p.Kind, "kind", "with --subscription, what a payment that is not a period is for", event.OneTime, event.Proration)
	choiceFlag(cmd, &p.Status, "status", "how far the payment has come (default paid)", event.Paid, event.Partial, event.Late)
	flags.BoolVar(&p.Manual, "manual", false, "somebody marked it as paid by hand at the provider")
	flags.BoolVar(&p.Overpaid, "overpaid", false, "the provider says that too much arrived")
	flags.BoolVar(&p.Invalid, "invalid", false, "the provider saw money, and now calls the payment invalid")
	textFlag(cmd, &p.Total, "total", "the `amount` that the buyer was asked to pay, after discounts and with tax")
	textFlag(cmd, &p.Captured, "captured", "the `amount` that was captured, if that may be less than the total")
	textFlag(cmd, &p.Refunded, "refunded", "the `amount` of its refunds so far")
	dateFlag(cmd, "refunded-at", "when the latest refund was made", func(m parse.Moment) { p.RefundedAt = m.Start })
	choiceFlag(cmd, &p.Dispute, "dispute", "whether its dispute is undecided, lost or won", event.Open, event.Returned, event.Kept)
	textFlag(cmd, &p.Disputed, "disputed", "with --dispute, the `amount` in dispute (default all of it)")
}

func (a *app) payments() *cobra.Command {
	var p wire.PolledPayment
	report := post(a, help{"report", "Report a payment that you have confirmed with the provider\n\nThe report is processed like a webhook, so reporting a payment twice fulfills its order once.",
		"paidonce payments report --endpoint stripe --id pi_123 --reference cs_123 --amount 49.00 --currency USD",
	}, paymentTable.one, "/v1/payments", &p)
	textFlag(report, &p.Endpoint, "endpoint", "the `endpoint` whose provider account took the payment")
	textFlag(report, &p.ID, "id", "the provider's `id` for the payment; its page in the docs says which id to use")
	priceFlags(report, &p.Price)
	textFlag(report, &p.Reference, "reference", "the `id` of the checkout that was paid (default the payment's id)")
	textFlag(report, &p.Link, "link", "the `id` of the payment link or price that the buyer used")
	textFlag(report, &p.Named, "named", "with --link, the order's or customer's `id` that the payment carries")
	textFlag(report, &p.Email, "email", "with a --link that sells a product, the buyer's e-mail `address`")
	textFlag(report, &p.Subscription, "subscription", "the `id` of the subscription that the payment belongs to")
	dateFlag(report, "paid-at", "when it was paid", func(m parse.Moment) { p.PaidAt = m.Start })
	reportFactFlags(report, &p)
	require(report, "endpoint", "id", "amount", "currency")

	f := filters{}
	ls := list(a, help{"list", "List payments by their dates", "paidonce payments list --state review\npaidonce payments list --reversed --since 2027-01-01"},
		paymentTable, "/v1/payments", f)
	textFlag(ls, f.add("endpoint"), "endpoint", "only payments to this `endpoint`'s provider account")
	textFlag(ls, f.add("through"), "through", "only payments that this `endpoint` itself reported first")
	choiceFlag(ls, f.add("state"), "state", "show only this state; unfulfilled is what status counts", "waiting", "review", "accepted", "refunded", "dismissed", "unmatched", "unfulfilled")
	reversed := f.add("reversed")
	ls.Flags().BoolFunc("reversed", "only payments that have a refund or a dispute", func(value string) error { *reversed = value; return nil })
	return group("payments", "Report, read and correct payments", append([]*cobra.Command{report, ls, a.showPayment()}, a.paymentCorrections()...)...)
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/cmd/paidonce/parse"
	"github.com/paidonce/paidonce/cmd/paidonce/reconcile"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
)

// reconciliation is reconcile's flags.
type reconciliation struct {
	layout                   reconcile.Layout
	options                  reconcile.Options
	dates                    dateRange
	minorUnits, comma, point bool
}

func (a *app) reconcile() *cobra.Command {
	r := reconciliation{}
	cmd := a.remote(help{"reconcile ENDPOINT FILE", `Compare a provider's CSV export with the stack's payments

It lists payments that are paid in the file but missing from the stack, paid in the stack but
absent from the file, different in amount or refunds, or confirmed but not fulfilled. With --apply,
the missing payments are processed like webhooks. Applying a file twice changes nothing more.

Stripe's payments export and BTCPay's Invoices report need no flags. For any other file, flags name the
columns. If the endpoint is connected, paidonce catch-up is the better repair, since it fetches the events.`,
		`paidonce reconcile stripe payments.csv
paidonce reconcile btcpay export.csv --timezone Europe/Berlin --apply
paidonce reconcile yolfi invoices.csv --id invoiceId --reference checkoutSessionId --amount sourceAmount --paid confirmed --apply`,
	}, func(ctx context.Context, args []string) error {
		bar := &progress{app: a}
		defer bar.clear()
		r.options.Endpoint = args[0]
		r.options.Stage = bar.stage
		file, err := r.read(ctx, a, args[1])
		if err != nil {
			return err
		}
		report, err := reconcile.Run(ctx, a.api, file, r.options)
		bar.clear()
		switch {
		case errors.Is(err, reconcile.ErrNothingInCommon):
			return exitError{err, exitInput}
		case err != nil && report.Count(reconcile.Applied) == 0:
			return err
		}
		if err := errors.Join(err, show(a, report, drawReport)); err != nil || report.Differences() == 0 {
			return err
		}
		return fail(exitFindings, "differences remain: %d%s", report.Differences(),
			only(!r.options.Apply && report.Count(reconcile.Missing)+report.Count(reconcile.Refund)+report.Count(reconcile.Flagged) > 0,
				"; --apply sends what the stack lacks, unless it is held back"))
	})
	r.flags(cmd)
	return cmd
}

func (r *reconciliation) flags(cmd *cobra.Command) {
	l := &r.layout
	flags := cmd.Flags()
	flags.BoolVar(&r.options.Apply, "apply", false, "report to the stack the payments, refunds and disputes that it lacks")
	flags.BoolVar(&r.options.Discounts, "discounts", false, "take a Stripe total under the price for a discount, and a part refund for a refund; only if you always capture in full, and buyers cannot change a checkout")
	flags.BoolVar(&r.options.AllNew, "all-new", false, "apply the file even if the stack knows none of its ids, for a file that holds only missed payments")
	textFlag(cmd, &l.ID, "id", "the `column` of the provider's payment id, as payments report --id takes it (default \"id\")")
	textFlag(cmd, &l.Reference, "reference", "the `column` of the checkout's id, if that is not the payment's")
	textFlag(cmd, &l.Amount, "amount", "the `column` of the price (default \"amount\")")
	textFlag(cmd, &l.Total, "total", "the `column` of what was charged, if the file has that beside the price")
	textFlag(cmd, &l.CapturedAmount, "captured-amount", "the `column` of what was captured (default \"Amount Captured\", if there is one)")
	flags.BoolVar(&l.Totals, "totals", false, "the amounts are totals, after discounts and with tax; Stripe's export is recognized without this")
	textFlag(cmd, &l.Currency, "currency", "the `column` of the currency (default \"currency\")")
	textFlag(cmd, &l.CurrencyCode, "currency-code", "the `currency` of every row, for a file that has no currency column")
	textFlag(cmd, &l.Status, "status", "the `column` of the status (default \"status\")")
	flags.StringSliceVar(&l.Paid, "paid", nil, "the `statuses` that mean paid (default: the provider's usual ones)")
	flags.StringSliceVar(&l.Refunded, "refunded", []string{"refunded", "refund", "reversed", "chargeback"}, "the `statuses` that mean the row's amount was refunded")
	flags.StringSliceVar(&l.Unpaid, "unpaid", nil, "more `statuses` that mean not paid, in addition to usual ones such as failed, expired and pending")
	flags.BoolVar(&l.AllPaid, "all-paid", false, "the file has no status, and every row is paid")
	textFlag(cmd, &l.RefundedAmount, "refunded-amount", "the `column` of what was refunded (default \"Amount Refunded\", if there is one)")
	textFlag(cmd, &l.Date, "date", "the `column` of the time of payment")
	textFlag(cmd, &l.Link, "link", "the `column` of the payment link or price")
	textFlag(cmd, &l.Named, "named", "the `column` of the order or customer that the buyer named on a link")
	textFlag(cmd, &l.Email, "email", "the `column` of the buyer's address, for product sales")
	textFlag(cmd, &l.Subscription, "subscription", "the `column` of the subscription's id")
	flags.BoolVar(&r.minorUnits, "minor-units", false, "amounts are in the provider's minor units, such as cents")
	flags.BoolVar(&r.point, "decimal-point", false, "amounts use a decimal point, as in 1,234.50")
	flags.BoolVar(&r.comma, "decimal-comma", false, "amounts use a decimal comma, as in 1.234,50")
	flags.BoolVar(&r.options.TokenPrices, "token-prices", false, "allow --apply to report amounts in crypto tokens, if your orders are priced in tokens")
	choiceFlag(cmd, &l.Calendar.Order, "date-order", "whether the day or the month comes first in a date such as 01/02/2027", parse.DayFirst, parse.MonthFirst)
	r.dates.flags(cmd)
	cmd.MarkFlagsMutuallyExclusive("minor-units", "decimal-point", "decimal-comma")
	cmd.MarkFlagsMutuallyExclusive("currency", "currency-code")
	cmd.MarkFlagsMutuallyExclusive("total", "totals")
	cmd.MarkFlagsMutuallyExclusive("status", "all-paid")
}

func (r *reconciliation) read(ctx context.Context, a *app, path string) (_ *reconcile.File, err error) {
	l := r.layout
	r.options.Span, l.Calendar.Zone, err = r.dates.parse()
	if err != nil {
		return nil, err
	}
	endpoint, err := client.Get[wire.Endpoint](ctx, a.api, route(endpointRoute, r.options.Endpoint))
	if err != nil {
		return nil, err
	}
	l.Export = endpoint.Config().Export()
	if l.Paid == nil {
		l.Paid = l.Export.PaidStatuses
	}
	l.Mark = parse.Mark(only(r.point, string(parse.Point)) + only(r.comma, string(parse.Comma)))
	if r.minorUnits {
		l.Exponent = endpoint.Config().Exponent
	}
	f, err := a.open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r.options.Stage("Reading", -1)
	file, err := interruptible(ctx, func() (*reconcile.File, error) { return reconcile.Read(f, l) })
	if err != nil {
		return nil, exitError{err, exitInput}
	}
	return file, r.check(ctx, a, file)
}

// check refuses a file that is for another stack, or says too little to be applied.
func (r *reconciliation) check(ctx context.Context, a *app, file *reconcile.File) error {
	me, err := client.Get[wire.Identity](ctx, a.api, "/v1/me")
	if err != nil {
		return err
	}
	err = file.CheckMode(me.Mode)
	if r.options.Apply {
		err = cmp.Or(err, file.CheckFit())
	}
	switch {
	case err != nil:
		return exitError{err, exitInput}
	case r.options.Apply && !file.Dated() && (r.layout.Subscription != "" || r.options.Span != parse.Span{}):
		return fail(exitInput, "--apply needs --date, to tell which period a row belongs to")
	}
	return nil
}

var findingTable = table[reconcile.Finding]{"FINDING PAYMENT LINE ORDER DETAIL", func(f reconcile.Finding) []string {
	return []string{string(f.Kind), f.Payment, only(f.Line > 0, number(f.Line)), f.Order, f.Detail}
}}

func drawReport(s screen, r reconcile.Report) {
	findingTable.all(s, r.Findings)
	if len(r.Findings) > 0 {
		s.row()
	}
	count := func(label string, n int) { s.field(label, only(n > 0, number(n))) }
	s.field("Payments in the file", number(r.Payments))
	count("Repeated rows", r.Repeats)
	count("Outside the dates", r.Outside)
	s.field("Not paid", commas(slices.Sorted(maps.Keys(r.Unpaid)), func(status string) string { return fmt.Sprintf("%d %s", r.Unpaid[status], status) }))
	count("Refunded, and unknown here", r.Refunded)
	s.field("Matched", number(r.Matched))
	count("With no price to compare", r.Unpriced)
	count("Applied", r.Count(reconcile.Applied))
	s.field("Differences", number(r.Differences()))
	if r.Since.IsZero() && r.Until.IsZero() {
		s.say("Payments absent from the file were not looked for; pass --date, or --since and --until.")
	}
}

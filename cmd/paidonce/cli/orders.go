package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/cmd/paidonce/parse"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

const orderRoute = "/v1/orders/{id}"

func (a *app) orders() *cobra.Command {
	f := filters{}
	ls := list(a, help{"list", "List orders", "paidonce orders list --customer user-9\npaidonce orders list --status open --since 2027-01-01"}, orderTable, "/v1/orders", f)
	textFlag(ls, f.add("customer"), "customer", "only this `customer`'s orders")
	textFlag(ls, f.add("reference"), "reference", "only orders linked to this checkout, payment, subscription or event `id`")
	choiceFlag(ls, f.add("status"), "status", "show only this status", "open", "fulfilled", "revoked", "cancelled")

	var attempt wire.Attempt
	record := post(a, help{"attempt ORDER", "Record a checkout, payment link or subscription that can pay an order", "paidonce orders attempt 1001 --endpoint stripe --reference cs_123"},
		drawOrder, orderRoute+"/attempts", &attempt)
	attemptFlags(record, &attempt)
	require(record, "endpoint")

	var r wire.RedeliverRequest
	fulfill := a.decideOrder(help{"fulfill ORDER", "Give an order its grants without a payment, or undo its revocation", `paidonce orders fulfill 1001 --note "paid by bank transfer"`}, ledger.Fulfill)
	revoke := a.decideOrder(help{"revoke ORDER", "Take an order's grants back", `paidonce orders revoke 1001 --note "stolen card"`}, ledger.Revoke)
	redeliver := post(a, help{"redeliver ORDER", "Send an order's status to its destinations again, as a new delivery", `paidonce orders redeliver 1001 --note "the shop lost it"`},
		drawOrder, orderRoute+"/redeliver", &r)
	textFlag(redeliver, &r.Destination, "destination", "only to this `destination`")
	noteFlag(redeliver, &r.Note)
	var c wire.Cancellation
	cancel := post(a, help{"cancel ORDER", "Cancel an open order", "paidonce orders cancel 1001"}, drawOrder, orderRoute+"/cancel", &c)
	textFlag(cancel, &c.Note, "note", "the reason for cancelling")
	return group("orders", "Register, read and correct orders", a.putOrder(), ls, record, a.changePlan(), cancel, fulfill, revoke, redeliver,
		get(a, help{"show ORDER", "Show an order with its payments, deliveries, reviews and timeline", "paidonce orders show 1001"}, drawWholeOrder, orderRoute))
}

func attemptFlags(cmd *cobra.Command, to *wire.Attempt) {
	textFlag(cmd, &to.Endpoint, "endpoint", "the `endpoint` that will receive the payment's webhooks")
	textFlag(cmd, &to.Reference, "reference", "the provider's `id` for the checkout")
	textFlag(cmd, &to.Link, "link", "the `id` of a reusable payment link or price, in place of --reference")
	textFlag(cmd, &to.Subscription, "subscription", "the provider's `id` for the subscription, in place of --reference")
	cmd.MarkFlagsMutuallyExclusive("reference", "link", "subscription")
}

func (a *app) putOrder() *cobra.Command {
	var terms termFlags
	var page pageFlags
	var given wire.OrderRequest
	var attempt wire.Attempt
	var paidBy, licenseKey string
	cmd := ask(a, help{"put ORDER", `Register an order, or move in one that was fulfilled elsewhere

Repeating it with the same terms only adds any new attempt. Different terms are refused.`,
		`paidonce orders put 1001 --amount 49.00 --currency USD --license pro --endpoint stripe --reference cs_123
paidonce orders put 1002 --file order.json
paidonce orders put signup-user-9 --free --customer user-9 --credits 20 --expires-days 30
paidonce orders put 17 --file order.json --endpoint stripe --fulfilled-by pi_123 --license-key OLD-KEY
paidonce orders put 18 --file plan.json --endpoint stripe --subscription sub_123 --paid-through 2027-01-31`,
	}, drawOrder, func(ctx context.Context, id string) (none wire.Order, _ error) {
		r, err := a.readOrder(ctx, terms.file)
		if err != nil {
			return none, err
		}
		override(terms.cmd, "free", &r.Free, given.Free)
		apply := terms.apply
		if r.Free {
			apply = terms.applyToFree
		}
		if err := cmp.Or(apply(&r.Terms), page.apply(&r.Page)); err != nil {
			return none, err
		}
		override(terms.cmd, "customer", &r.Customer, given.Customer)
		override(terms.cmd, "email", &r.Email, given.Email)
		override(terms.cmd, "metadata", &r.Metadata, given.Metadata)
		override(terms.cmd, "paid-through", &r.PaidThrough, given.PaidThrough)
		override(terms.cmd, "fulfilled-by", &r.FulfilledBy, &wire.PaymentRef{Endpoint: attempt.Endpoint, Payment: paidBy})
		attempted := attempt != wire.Attempt{Endpoint: attempt.Endpoint}
		if (attempted || paidBy != "") != (attempt.Endpoint != "") {
			return none, fail(exitInput, "--endpoint goes together with --reference, --link, --subscription or --fulfilled-by")
		}
		if attempted {
			r.Attempts = append(r.Attempts, attempt)
		}
		if licenseKey != "" {
			i := slices.IndexFunc(r.Grants, isLicense)
			if i < 0 || slices.ContainsFunc(r.Grants[i+1:], isLicense) {
				return none, fail(exitInput, "--license-key needs exactly one license; give several their keys in --file")
			}
			r.Grants[i].Key = licenseKey
		}
		return client.Put[wire.Order](ctx, a.api, route(orderRoute, id), r)
	})
	terms.add(cmd)
	textFlag(cmd, &given.Customer, "customer", "your `id` for the buyer; required with --credits or --entitlement")
	textFlag(cmd, &given.Email, "email", "the buyer's `address`, for a destination that sends mail")
	page.add(cmd)
	cmd.Flags().BoolVar(&given.Free, "free", false, "fulfill it at once, with no payment; it then needs no price")
	metadataFlag(cmd, &given.Metadata)
	attemptFlags(cmd, &attempt)
	textFlag(cmd, &paidBy, "fulfilled-by", "when moving in an order, the `payment` that already paid for it")
	dateFlag(cmd, "paid-through", "when moving in a subscription, the last day or the time that is already paid for", func(m parse.Moment) { given.PaidThrough = m.End })
	textFlag(cmd, &licenseKey, "license-key", "when moving in an order, the license key that the buyer already has")
	return cmd
}

func (a *app) changePlan() *cobra.Command {
	var terms termFlags
	var from parse.Moment
	cmd := ask(a, help{"plan ORDER", "Change a subscription's price or grants, starting on a date\n\nAnything that you leave out stays as it is. With --file, the file replaces all of the terms.",
		"paidonce orders plan 1001 --amount 99.00 --credits 500 --from 2027-03-01",
	}, drawOrder, func(ctx context.Context, id string) (wire.Order, error) {
		o, err := client.Get[wire.Order](ctx, a.api, route(orderRoute, id))
		r := wire.PlanRequest{Terms: termsOf(o.OrderSummary)}
		for i := range r.Grants {
			r.Grants[i].Key = "" // A license keeps its key, and a plan may not state one.
		}
		if err == nil && terms.file != "" {
			r, err = readJSON[wire.PlanRequest](ctx, a, terms.file)
		}
		if err == nil {
			err = terms.apply(&r.Terms)
		}
		if err != nil {
			return o, err
		}
		override(terms.cmd, "from", &r.From, from.Start)
		return client.Post[wire.Order](ctx, a.api, route(orderRoute, id)+"/plans", r)
	})
	terms.add(cmd)
	dateFlag(cmd, "from", "when the terms start (default now)", func(m parse.Moment) { from = m })
	return cmd
}

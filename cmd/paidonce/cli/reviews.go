package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

const reviewRoute = "/v1/reviews/{id}"

var reviewTable = table[wire.Review]{"REVIEW REASON STATUS ORDER OWNER OPENED", func(r wire.Review) []string {
	return []string{r.ID, string(r.Reason), r.Status, r.Order, r.Owner, when(r.OpenedAt)}
}}

func drawReview(s screen, r wire.Review) {
	s.field("Review", r.ID)
	s.field("Reason", string(r.Reason))
	s.field("Status", r.Status)
	s.field("Order", r.Order)
	s.field("Owner", r.Owner)
	s.field("Opened", when(r.OpenedAt))
	s.field("Tries", only(r.Tries > 0, number(r.Tries)))
	s.field("Evidence", r.Evidence)
	drawSteps(s, "Note", r.Notes)
	if x := r.Resolution; x != nil {
		s.field("Resolved", fmt.Sprintf("%s (%s, %s): %s", r.Outcome(), x.By, when(x.At), x.Note))
	} else {
		s.field("Next", r.NextAction)
		s.field("Actions", commas(r.Actions, word))
	}
	switch {
	case r.Payment != nil:
		paymentTable.below(s, []wire.Payment{*r.Payment})
		lineTable(r.Payment.Currency).below(s, r.Payment.Lines)
	case r.Event != nil:
		eventTable.below(s, []wire.Event{*r.Event})
	case r.Delivery != nil:
		deliveryTable.below(s, []wire.Delivery{*r.Delivery})
	}
}

func reasonFlag[S ~string](cmd *cobra.Command, to *S) {
	var reasons []S
	for _, advice := range ledger.Reasons() {
		reasons = append(reasons, S(advice.Reason))
	}
	choiceFlag(cmd, to, "reason", "only reviews with this reason", reasons...)
}

func decisionFlags(cmd *cobra.Command, action *ledger.Action, note *wire.Note) {
	choiceFlag(cmd, action, "action", "what to do",
		ledger.Fulfill, ledger.MarkRefunded, ledger.Revoke, ledger.Dismiss, ledger.Reprocess, ledger.Retry, ledger.MarkDelivered)
	require(cmd, "action")
	noteFlag(cmd, note)
}

func (a *app) reviews() *cobra.Command {
	f := filters{"status": new(wire.ReviewOpen)}
	ls := list(a, help{"list", "List reviews", "paidonce reviews list\npaidonce reviews list --status resolved --reason extra_payment"}, reviewTable, "/v1/reviews", f)
	choiceFlag(ls, f["status"], "status", "show only this status", wire.ReviewOpen, wire.ReviewResolved)
	reasonFlag(ls, f.add("reason"))
	textFlag(ls, f.add("destination"), "destination", "only reviews about this `destination`")
	textFlag(ls, f.add("owner"), "owner", "only reviews assigned to this `owner`")

	var assignment wire.Assignment
	assign := post(a, help{"assign REVIEW", "Assign a review to an owner", "paidonce reviews assign REVIEW --owner billing@example.com"},
		drawReview, reviewRoute+"/assign", &assignment)
	textFlag(assign, &assignment.Owner, "owner", "a `name` or e-mail address; if it is empty, the stack's alert address owns the review")
	require(assign, "owner")

	return group("reviews", "List and resolve the cases that need a person's decision", ls, a.resolve(), assign, a.resolveAll(),
		get(a, help{"show REVIEW", "Show a review's evidence and what to do next", "paidonce reviews show REVIEW"}, drawReview, reviewRoute))
}

func (a *app) resolve() *cobra.Command {
	var d wire.Decision
	var c consent
	cmd := a.remote(help{"resolve REVIEW", "Resolve a review\n\nNo action moves money. To refund a payment, do so at the provider, and then use --action refunded.",
		`paidonce reviews resolve REVIEW --action refunded --note "refunded the second payment"
paidonce reviews resolve REVIEW --action fulfill --order 1001 --note "the buyer sent a receipt"`,
	}, func(ctx context.Context, args []string) error {
		path := route(reviewRoute, args[0]) + "/resolve"
		effect, goOn, err := preview(ctx, a, c, d.Action, path, d)
		if !goOn {
			return err
		}
		d.Version = effect.Version
		d.OrderVersion = effect.OrderVersion
		r, err := client.Post[wire.Review](ctx, a.api, path, d)
		if err != nil {
			return err
		}
		if r.Resolution != nil && r.Resolution.Action == ledger.CauseGone {
			a.note(onlyNoted)
		}
		if err := show(a, r, drawReview); err != nil || r.Resolution != nil {
			return err
		}
		return fail(exitFindings, "the review is still open, because its cause remains")
	})
	decisionFlags(cmd, &d.Action, &d.Note)
	textFlag(cmd, &d.Order, "order", "with --action fulfill, the `order` to fulfill (default the review's order)")
	c.flags(cmd)
	return cmd
}

func (a *app) resolveAll() *cobra.Command {
	var d wire.BulkDecision
	var dates dateRange
	results := table[wire.BulkResult]{reviewTable.heading + " ERROR", func(r wire.BulkResult) []string { return append(reviewTable.cells(r.Review), r.Error) }}
	cmd := a.remote(help{"resolve-all", "Resolve all open reviews that have one reason, with the same action",
		`paidonce reviews resolve-all --reason delivery_failed --destination shop --since 2027-01-30 --action retry --note "shop is back" --dry-run`,
	}, func(ctx context.Context, _ []string) error {
		span, _, err := dates.parse()
		if err != nil {
			return err
		}
		d.Since = span.Since
		d.Until = span.Until
		if err := a.stopAtNewest(ctx, &d); err != nil {
			return err
		}
		total := 0
		open := 0
		err = stream(a, results, func(yield func(wire.BulkResult, error) bool) {
			for more := true; more; more = d.Cursor != "" {
				page, err := client.Post[wire.Page[wire.BulkResult]](ctx, a.api, "/v1/reviews/resolve", d)
				d.Cursor = page.Next
				if err != nil {
					yield(wire.BulkResult{}, err)
					return
				}
				for _, r := range page.Items {
					total++
					if r.Resolution == nil {
						open++
					}
					if !yield(r, nil) {
						return
					}
				}
			}
		})
		switch {
		case err != nil:
			return err
		case d.DryRun:
			a.note("Dry run: %d would be resolved with %s.", total, d.Action)
		case open > 0:
			return fail(exitFindings, "%d resolved, %d not", total-open, open)
		default:
			a.note("%d resolved.", total)
		}
		return nil
	})
	reasonFlag(cmd, &d.Reason)
	require(cmd, "reason")
	textFlag(cmd, &d.Destination, "destination", "only reviews about this `destination`")
	dates.flags(cmd)
	decisionFlags(cmd, &d.Action, &d.Note)
	cmd.Flags().BoolVar(&d.DryRun, "dry-run", false, "only list what would be resolved")
	return cmd
}

// stopAtNewest ends a bulk decision at the newest review that is open now, so
// that it does not chase those that its own retries open. That takes no clock.
func (a *app) stopAtNewest(ctx context.Context, d *wire.BulkDecision) error {
	query := client.Query(wire.Window{Since: d.Since, Until: d.Until, Limit: 1},
		map[string]string{"status": wire.ReviewOpen, "reason": string(d.Reason), "destination": d.Destination})
	for r, err := range client.All[wire.Review](ctx, a.api, "/v1/reviews", query) {
		d.Until = r.OpenedAt.Add(time.Millisecond)
		return err
	}
	return nil
}

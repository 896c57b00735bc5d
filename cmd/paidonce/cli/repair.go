package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/cmd/paidonce/parse"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
)

// repairSummary is what came of all the pages of a repair.
type repairSummary struct {
	DryRun bool     `json:"dry_run"`
	Mended []string `json:"mended"`
	Left   []string `json:"left"`
}

func (a *app) repair() *cobra.Command {
	var r wire.RepairRequest
	var isDay bool
	cmd := a.remote(help{"repair", `Make a table whole that was restored to a point in time

A restored table can hold part of a transaction. This reads all of it five times, and mends what it finds.
It is safe to repeat, and changes nothing in a table that is whole. The runbook has the steps around it.`,
		"paidonce repair --restored-to 2027-01-31T14:30:00Z",
	}, func(ctx context.Context, _ []string) error {
		if isDay {
			return fail(exitInput, "--restored-to needs the time of day too, such as 2027-01-31T14:30:00Z")
		}
		summary, err := a.repairAll(ctx, r)
		if err != nil {
			a.note("The repair has not finished. Run it again.")
			return err
		}
		if err := show(a, summary, drawRepair); err != nil {
			return err
		}
		if len(summary.Left) > 0 {
			return fail(exitFindings, "some items were left; run the repair again while nothing is changing them")
		}
		return nil
	})
	dateFlag(cmd, "restored-to", "the time to which the table was restored, in UTC unless it has an offset", func(m parse.Moment) {
		r.RestoredTo = m.Start
		isDay = m.End.After(m.Start)
	})
	cmd.Flags().BoolVar(&r.DryRun, "dry-run", false, "list what is not whole, and change nothing")
	require(cmd, "restored-to")
	return cmd
}

func (a *app) repairAll(ctx context.Context, r wire.RepairRequest) (repairSummary, error) {
	summary := repairSummary{DryRun: r.DryRun}
	bar := &progress{app: a}
	defer bar.clear()
	var stage string
	var advance func(int)
	for {
		page, err := client.Post[wire.Repair](ctx, a.api, "/v1/repairs", r)
		if err != nil {
			return summary, err
		}
		if advance == nil || page.Stage != stage {
			stage = page.Stage
			advance = bar.stage("Checking "+stage, -1)
		}
		advance(page.Checked)
		summary.Mended = slices.Compact(slices.Sorted(slices.Values(append(summary.Mended, page.Mended...))))
		summary.Left = append(summary.Left, page.Left...)
		if page.Next == "" {
			return summary, nil
		}
		r.Cursor = page.Next
		if page.WaitSeconds > 0 {
			a.note("Waiting %d s for the index before a balance is changed.", page.WaitSeconds)
		}
		if err := sleep(ctx, time.Duration(page.WaitSeconds)*time.Second); err != nil {
			return summary, err
		}
	}
}

func drawRepair(s screen, r repairSummary) {
	verb := "Mended"
	if r.DryRun {
		verb = "Would mend"
	}
	for _, key := range r.Mended {
		s.row(verb, key)
	}
	for _, key := range r.Left {
		s.row("Left", key)
	}
	if len(r.Mended)+len(r.Left) == 0 {
		s.say("The table is whole. Nothing was changed.")
	}
}

package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/remote"
	"github.com/paidonce/paidonce/shared/remote/registry"
)

const (
	// maxStepRetries bounds how often a step that failed is repeated. The pauses start at a second, and double.
	maxStepRetries = 4
	// progressEvery is how often a run says where it is, when stderr is no terminal.
	progressEvery = 10 * time.Second
	// maxRemembered bounds the recent events that a run remembers, so as to count each once.
	maxRemembered = 100_000
)

var missedTable = table[wire.MissedEvent]{"EVENT TYPE TIME PAYMENT NOTE", func(e wire.MissedEvent) []string {
	return []string{e.ID, e.Type, when(e.At), cmp.Or(e.Payment, e.Subscription), only(e.Historic, "before the endpoint")}
}}

// catchUpSummary is what a catch-up has done so far.
type catchUpSummary struct {
	Endpoint string    `json:"endpoint"`
	Since    time.Time `json:"since"`
	DryRun   bool      `json:"dry_run"`
	// Listed counts a recent event each time that the provider lists it.
	Listed int `json:"listed"`
	Missed int `json:"missed"`
	// Historic counts those of Missed that are from before the endpoint existed, and make no sale.
	Historic  int       `json:"historic"`
	ReachedAt time.Time `json:"reached_at,omitzero"`
	// Complete is set once the list was read to its end.
	Complete bool `json:"complete"`
}

// catchUpRun is one run of catch-up. It writes each step's events out, and keeps only counts.
type catchUpRun struct {
	*app
	request wire.CatchUpRequest
	summary catchUpSummary
	// recent has the missed events that are new enough to be listed again.
	recent     map[string]bool
	started    time.Time
	reportedAt time.Time
	// shown is the length of the line of progress that is on the terminal.
	shown int
}

func (a *app) catchUp() *cobra.Command {
	var dates dateRange
	var request wire.CatchUpRequest
	cmd := a.remote(help{"catch-up ENDPOINT", `Take in a connected provider's events that the stack lacks, from some time on

The stack does this by itself from the moment of connecting. This goes further back.
Stripe keeps events for 30 days and Paddle for 90; BTCPay keeps its invoices.
For anything older, use paidonce reconcile. It is safe to stop this, and to repeat it.

Payments from before the endpoint existed were fulfilled by something else. They are
recorded, and make no sale unless you pass --fulfill. Look at a --dry-run first.`,
		"paidonce catch-up stripe --since 2027-01-01 --dry-run\npaidonce catch-up stripe --since 2027-01-01",
	}, func(ctx context.Context, args []string) error {
		span, _, err := dates.parse()
		if err != nil {
			return err
		}
		now := time.Now()
		if span.Since.IsZero() || span.Since.After(now) {
			return fail(exitInput, "--since must be a time in the past")
		}
		request.Since = span.Since
		request.Until = span.Until
		if err := a.checkCatchUp(ctx, args[0], span.Since); err != nil {
			return err
		}
		run := &catchUpRun{
			app: a, request: request, recent: map[string]bool{}, started: now, reportedAt: now,
			summary: catchUpSummary{Endpoint: args[0], Since: span.Since, DryRun: request.DryRun},
		}
		err = run.readToEnd(ctx)
		run.clear()
		return cmp.Or(err, run.summarize())
	})
	textFlag(cmd, &dates.since, "since", "from this `date` or time on, such as 2027-01-31")
	require(cmd, "since")
	textFlag(cmd, &dates.until, "until", "up to and including this `date`, or up to this time")
	textFlag(cmd, &dates.zone, "timezone", "the time `zone` for a date that has no offset, such as Europe/Berlin (default UTC)")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "list the events that the stack lacks, and change nothing")
	cmd.Flags().BoolVar(&request.Fulfill, "fulfill", false, "let payments from before the endpoint existed make sales too")
	return cmd
}

// checkCatchUp refuses an endpoint that is not connected, and warns if its provider has forgotten some of the time.
func (a *app) checkCatchUp(ctx context.Context, name string, since time.Time) error {
	e, err := client.Get[wire.Endpoint](ctx, a.api, route(endpointRoute, name))
	switch {
	case err != nil:
		return err
	case canConnect(e):
		return fail(exitConflict, "endpoint %s is not connected; run %s", name, connectCommand(e))
	case e.Connection == nil:
		return fail(exitConflict, "provider %s has no list of events to catch up on; use paidonce reconcile", e.Provider)
	}
	days := registry.DaysKept(e.Provider)
	if oldest := time.Now().AddDate(0, 0, -days); days > 0 && since.Before(oldest) {
		a.note("Provider %s keeps events for %d days, so none from before %s can be found. For those, use paidonce reconcile.", e.Provider, days, when(oldest))
	}
	return nil
}

func (r *catchUpRun) readToEnd(ctx context.Context) error {
	for {
		step, err := r.takeStep(ctx)
		if err != nil {
			return err
		}
		if err := r.record(step); err != nil {
			return err
		}
		if step.Next == "" {
			r.summary.Complete = true
			return nil
		}
		r.request.Cursor = step.Next
		if step.RetryAfter > 0 {
			if err := r.wait(ctx, time.Duration(step.RetryAfter)*time.Second, "The provider asks for a pause"); err != nil {
				return err
			}
		}
		r.report()
	}
}

// takeStep repeats a step that failed, so that one bad answer does not end a long run.
func (r *catchUpRun) takeStep(ctx context.Context) (wire.CatchUp, error) {
	for attempt := 0; ; attempt++ {
		step, err := client.Post[wire.CatchUp](ctx, r.api, route(endpointRoute, r.summary.Endpoint)+"/catch-ups", r.request)
		if err == nil || attempt == maxStepRetries || ctx.Err() != nil || !mayPass(err) {
			return step, err
		}
		if err := r.wait(ctx, time.Second<<attempt, fmt.Sprintf("A step failed: %v", err)); err != nil {
			return step, err
		}
	}
}

// mayPass reports whether a step's failure can end by itself. The stack answers 409 for a provider's failure, and 422 for a refused key.
func mayPass(err error) bool {
	status := client.StatusOf(err)
	return status == 0 || status == http.StatusConflict || status >= http.StatusInternalServerError
}

func (r *catchUpRun) wait(ctx context.Context, pause time.Duration, why string) error {
	r.clear()
	r.note("%s. Going on in %s.", why, pause)
	return sleep(ctx, pause)
}

// record counts a step, and writes its missed events for a script or a dry run.
func (r *catchUpRun) record(step wire.CatchUp) error {
	r.clear()
	r.summary.Listed += step.Listed
	if step.ReachedAt.After(r.summary.ReachedAt) {
		r.summary.ReachedAt = step.ReachedAt
	}
	s := r.screen()
	for _, e := range step.Missed {
		if r.recent[e.ID] {
			continue
		}
		if r.started.Sub(e.At) < remote.FoundWithin && len(r.recent) < maxRemembered {
			r.recent[e.ID] = true
		}
		if err := r.writeMissed(s, e); err != nil {
			return err
		}
		r.summary.Missed++
		if e.Historic {
			r.summary.Historic++
		}
	}
	return s.w.Flush()
}

const missedOpening = `{"events": [`

func (r *catchUpRun) writeMissed(s screen, e wire.MissedEvent) error {
	switch isFirst := r.summary.Missed == 0; {
	case r.json && isFirst:
		return writeJSON(r.Out, missedOpening+"\n", e, "")
	case r.json:
		return writeJSON(r.Out, ",\n", e, "")
	case r.request.DryRun && isFirst:
		missedTable.one(s, e)
	case r.request.DryRun:
		s.row(missedTable.cells(e)...)
	}
	return nil
}

// report says how far the run is. It draws no bar, since no provider tells how long its list is.
func (r *catchUpRun) report() {
	line := fmt.Sprintf("At %s: %d listed, %d missed", when(cmp.Or(r.summary.ReachedAt, r.summary.Since)), r.summary.Listed, r.summary.Missed)
	if _, ok := terminal(r.Err); ok {
		r.shown, _ = io.WriteString(r.Err, line) // The work goes on without it.
	} else if time.Since(r.reportedAt) >= progressEvery {
		r.note("%s", line)
		r.reportedAt = time.Now()
	}
}

// clear takes the line of progress off the terminal.
func (r *catchUpRun) clear() {
	if r.shown > 0 {
		fmt.Fprintf(r.Err, "\r%*s\r", r.shown, "")
		r.shown = 0
	}
}

// summarize also runs after a failure, since what was taken in until then stays.
func (r *catchUpRun) summarize() error {
	if r.json {
		if _, err := io.WriteString(r.Out, only(r.summary.Missed == 0, missedOpening)+"\n], "); err != nil {
			return err
		}
		return writeJSON(r.Out, `"summary": `, r.summary, "}\n")
	}
	if !r.summary.Complete && r.summary.Listed == 0 {
		return nil
	}
	return show(r.app, r.summary, drawCatchUp)
}

func drawCatchUp(s screen, c catchUpSummary) {
	if c.DryRun && c.Missed > 0 {
		s.row()
	}
	s.field("Listed", fmt.Sprintf("%d since %s", c.Listed, when(c.Since)))
	s.field("Missed", number(c.Missed)+only(c.Missed > 0 && !c.DryRun, ", now taken in"))
	s.field("Before the endpoint", only(c.Historic > 0, number(c.Historic)+" of those"))
	if c.Historic > 0 {
		s.say("Payments from before the endpoint existed make no sale, since something else fulfilled them. If nothing did, pass --fulfill.")
	}
	if c.DryRun {
		s.say("This was a dry run, so nothing was changed.")
	}
	if !c.Complete {
		s.say("It stopped at %s, before the end of the list. It is safe to run it again.", when(c.ReachedAt))
	}
}

// Package demo plays the acceptance cases of Yolfi's and Coinvay's webhook
// guides, and three sales from the catalog, against a local stack. The acceptance tests play the same cases.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
)

// Case is one thing that can happen to a live stack.
type Case struct {
	Group, Name string
	// Play fails the shop's case unless the stack does right. It returns what it saw.
	Play func(*scenario.Shop) (seen string, outcome scenario.Outcome)
}

// Cases returns them all. They can share a scenario, and be played at once.
func Cases() []Case {
	const yolfi, coinvay, catalog, deliveries = "Yolfi's guide", "Coinvay's guide", "Your catalog", "Your own service"
	var turn sync.Mutex
	return []Case{
		{yolfi, "The same event, 10 times at once", concurrentDuplicates},
		{yolfi, "Worker killed before its commit", killedWorker(&turn, scenario.KillBefore)},
		{yolfi, "Worker killed after its commit", killedWorker(&turn, scenario.KillAfter)},
		{yolfi, "Two confirmed attempts, one order", twoAttempts},
		{yolfi, "A bad signature", badSignature},
		{yolfi, "Another organization's payment", otherOrganization},
		{yolfi, "A payment for an unknown order", unknownOrder},
		{yolfi, "Older invoice events after payment", olderInvoiceEvents},
		{yolfi, "A test event in production", testEvent},
		{coinvay, "Duplicates, each freshly signed", freshDuplicates},
		{coinvay, "A signed body, 10 minutes old", staleBody},
		{coinvay, "That body with a new timestamp", alteredTimestamp},
		{coinvay, "Replays with other delivery ids", changedHeaders},
		{coinvay, "Webhooks and polling at once", simultaneousPolling},
		{catalog, "A cart at Paddle, in reverse order", cart},
		{catalog, "An upgrade in Stripe's portal", upgrade},
		{catalog, "A sale whose webhook never came", lostWebhook},
		{deliveries, "It acts, then drops its reply", droppedReply},
	}
}

// Run plays every case on the embedded emulator, prints them, and returns an error if one fails.
func Run(ctx context.Context, out io.Writer) error { return run(ctx, out, Cases()) }

func run(ctx context.Context, out io.Writer, cases []Case) (err error) {
	s, err := scenario.Start(ctx, local.Options{Mode: event.Live, Getenv: func(string) string { return "" }})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	plays := make([]*play, len(cases))
	for i, c := range cases {
		plays[i] = &play{ctx: ctx, done: make(chan struct{})}
		go plays[i].run(c, s)
	}

	const row = "%-39s %-30s %8v %8v  %s\n"
	fmt.Fprintf(out, "A live stack on this machine, played through real HTTP. A plain order is worth 1 license and %d credits.\n\n", scenario.Credits)
	failed := 0
	group := ""
	for i, c := range cases {
		switch {
		case i == 0:
			fmt.Fprintf(out, row, c.Group, "What happened", "Licenses", "Credits", "Review")
		case c.Group != group:
			fmt.Fprintln(out, c.Group)
		}
		group = c.Group
		p := plays[i]
		<-p.done
		if p.failure != "" {
			failed++
			fmt.Fprintf(out, "%-39s %s\n", "  ✗ "+c.Name, p.failure)
			continue
		}
		fmt.Fprintf(out, row, "  ✓ "+c.Name, p.seen, p.outcome.Licenses, p.outcome.Credits, cmp.Or(strings.Trim(fmt.Sprint(p.outcome.Reviews), "[]"), "-"))
	}
	if _, err := fmt.Fprintf(out, "\n%d passed, %d failed\n", len(cases)-failed, failed); err != nil || failed == 0 {
		return err
	}
	return cmp.Or(ctx.Err(), fmt.Errorf("%d of %d cases failed", failed, len(cases)))
}

// play is one run of a case, and stands in for testing.T.
type play struct {
	ctx      context.Context
	done     chan struct{}
	cleanups []func()

	seen, failure string
	outcome       scenario.Outcome
}

func (p *play) run(c Case, s *scenario.Scenario) {
	defer func() {
		for _, cleanup := range slices.Backward(p.cleanups) {
			cleanup()
		}
		close(p.done)
	}()
	p.seen, p.outcome = c.Play(&scenario.Shop{T: p, Scenario: s})
}

func (p *play) Helper() {}

func (p *play) Context() context.Context { return p.ctx }

func (p *play) Cleanup(f func()) { p.cleanups = append(p.cleanups, f) }

func (p *play) Fatalf(format string, args ...any) {
	p.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
)

const eventRoute = "/v1/events/{id}"

var eventTable = table[wire.Event]{"EVENT ENDPOINT TYPE STATUS PAYMENT RECEIVED", func(e wire.Event) []string {
	return []string{e.ID, e.Endpoint, e.Type, string(e.Status), e.Payment, when(e.ReceivedAt) + only(e.Pulled, " (pulled)")}
}}

func drawEvent(s screen, e wire.Event) {
	s.field("Event", e.ID)
	s.field("Provider's id", e.ProviderID)
	s.field("Endpoint", e.Endpoint)
	s.field("Type", e.Type)
	s.field("Status", string(e.Status))
	s.field("Detail", e.Detail)
	s.field("Payment", e.Payment)
	s.field("Subscription", e.Subscription)
	s.field("Received", when(e.ReceivedAt)+only(e.Pulled, ", pulled from the provider before any webhook brought it"))
	s.field("Failed tries", only(e.Failures > 0, number(e.Failures)))
	s.field("Open reviews", commas(e.OpenReviews, word))
}

func (a *app) events() *cobra.Command {
	f := filters{}
	ls := list(a, help{"list", "List acknowledged events", "paidonce events list --endpoint stripe --status ignored"}, eventTable, "/v1/events", f)
	textFlag(ls, f.add("endpoint"), "endpoint", "only events sent to this `endpoint`")
	choiceFlag(ls, f.add("status"), "status", "show only this status; unapplied is what status counts", "pending", "waiting", "applied", "ignored", "review", "unapplied")
	return group("events", "See what providers sent", ls, a.eventBody(),
		get(a, help{"show EVENT", "Show an event", "paidonce events show EVENT"}, drawEvent, eventRoute))
}

func (a *app) eventBody() *cobra.Command {
	var raw bool
	cmd := a.remote(help{"body EVENT", "Print the body of an unreadable or conflicting event\n\nOnly the bodies of such events are stored, and only for 30 days. This needs an admin key.",
		"paidonce events body EVENT\npaidonce events body EVENT --raw > body.json",
	}, func(ctx context.Context, args []string) error {
		if _, ok := terminal(a.Out); ok && raw {
			return fail(exitInput, "--raw does not write to a terminal; redirect it to a file")
		}
		b, err := client.Get[wire.Body](ctx, a.api, route(eventRoute, args[0])+"/body")
		if err != nil {
			return err
		}
		if b.Cut {
			a.note("Only %d of its %d bytes are kept.", len(b.Base64), b.Size)
		}
		if raw {
			_, err := a.Out.Write(b.Base64)
			return err
		}
		return show(a, b, func(s screen, b wire.Body) {
			for line := range strings.Lines(string(b.Base64)) {
				s.row(strings.TrimRight(line, "\r\n"))
			}
		})
	})
	cmd.Flags().BoolVar(&raw, "raw", false, "write the exact bytes, without escaping control characters")
	return cmd
}

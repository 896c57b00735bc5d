package cli

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/shared/app/intake"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
)

const (
	// maxSkew is well inside the 300 seconds that a signature may be off.
	maxSkew = time.Minute
	// maxPending is how long an event may be pending before the consumer is taken to be stuck.
	maxPending = 5 * time.Minute
)

// checkup is what doctor found.
type checkup struct {
	identity
	// SkewSeconds is how far this machine's clock is ahead.
	SkewSeconds  int                `json:"skew_seconds"`
	Endpoints    []endpointCheck    `json:"endpoints"`
	Destinations []wire.Destination `json:"destinations"`
	Mail         []wire.MailTrouble `json:"mail"`
	Alerts       wire.Alerts        `json:"alerts"`
	Backlog      wire.Status        `json:"backlog"`
	Problems     []string           `json:"problems"`
	// Suggestions are worth doing, and do not change the exit code.
	Suggestions []string `json:"suggestions"`
}

type endpointCheck struct {
	wire.Diagnosis
	// PingError is why the signed test event was not accepted.
	PingError string `json:"ping_error,omitempty"`
}

func (a *app) doctor() *cobra.Command {
	return a.remote(help{"doctor [ENDPOINT]", `Check the setup, and say what is wrong with it

For each endpoint it prints what to give the provider, sends a harmless signed
event, and shows the last accepted event and the likely cause of recent problems.
It also says if a connection's key is refused, it has stalled or webhooks are lost,
if SES would not send an email destination's mail, and if alarms reach nobody.`,
		"paidonce doctor\npaidonce doctor stripe",
	}, func(ctx context.Context, args []string) error {
		c, err := a.examine(ctx, args)
		if err != nil {
			return err
		}
		c.findProblems()
		c.suggest()
		if err := show(a, c, drawCheckup); err != nil || len(c.Problems) == 0 {
			return err
		}
		return fail(exitFindings, "problems found: %d", len(c.Problems))
	})
}

func (a *app) examine(ctx context.Context, names []string) (c checkup, err error) {
	c.identity, err = a.identify(ctx, "")
	if err != nil {
		return c, err
	}
	skew, err := a.api.Skew(ctx)
	c.SkewSeconds = int(skew / time.Second)
	if err != nil {
		return c, fmt.Errorf("read the stack's clock: %w", err)
	}
	for d, err := range client.All[wire.Diagnosis](ctx, a.api, "/v1/diagnoses", nil) {
		if err != nil {
			return c, err
		}
		if len(names) > 0 && !slices.Contains(names, d.Name) {
			continue
		}
		check := endpointCheck{Diagnosis: d}
		if !isPullOnly(d.Endpoint) {
			if err := a.ping(ctx, d.Name); err != nil {
				check.PingError = err.Error()
			}
		}
		c.Endpoints = append(c.Endpoints, check)
	}
	if len(names) > len(c.Endpoints) {
		return c, fail(exitNotFound, "there is no endpoint %q", names[0])
	}
	destinations, err := client.Get[wire.Page[wire.Destination]](ctx, a.api, "/v1/destinations")
	c.Destinations = destinations.Items
	if err != nil {
		return c, err
	}
	mail, err := client.Get[wire.Page[wire.MailTrouble]](ctx, a.api, "/v1/diagnoses/mail")
	c.Mail = mail.Items
	if err != nil {
		return c, err
	}
	c.Alerts, err = client.Get[wire.Alerts](ctx, a.api, "/v1/diagnoses/alerts")
	if err != nil {
		return c, err
	}
	c.Backlog, err = client.Get[wire.Status](ctx, a.api, "/v1/status")
	return c, err
}

// ping posts a signed event to the URL that the provider is given.
func (a *app) ping(ctx context.Context, name string) error {
	signed, err := client.Post[wire.SignedRequest](ctx, a.api, route(endpointRoute, name)+"/ping", struct{}{})
	if err == nil {
		_, err = client.Do[receipt](ctx, client.New(signed.URL, ""), client.Request{Method: http.MethodPost, Header: signed.Headers, Body: []byte(signed.Body)})
	}
	return err
}

func (c *checkup) suggest() {
	for _, e := range c.Endpoints {
		if canConnect(e.Endpoint) {
			c.Suggestions = append(c.Suggestions, fmt.Sprintf("Endpoint %s is not connected, so a lost webhook stays lost. Run %s.", e.Name, connectCommand(e.Endpoint)))
		}
	}
	if c.Alerts.Advice != "" && c.Alerts.OtherRecipients > 0 {
		c.Suggestions = append(c.Suggestions, c.Alerts.Advice)
	}
}

func (c *checkup) findProblems() {
	problem := func(is bool, format string, args ...any) {
		if is {
			c.Problems = append(c.Problems, fmt.Sprintf(format, args...))
		}
	}
	skew := time.Duration(c.SkewSeconds) * time.Second
	problem(skew.Abs() > maxSkew, "This machine's clock is %s off the stack's. Past 5 minutes, what it signs is refused.", skew.Abs())
	problem(len(c.Endpoints) == 0, "There is no endpoint yet. Make one with paidonce connect, or paidonce endpoints put.")
	for _, e := range c.Endpoints {
		problem(e.PingError != "", "Endpoint %s did not accept the test event: %s", e.Name, e.PingError)
		problem(e.SecretWarning != "", "Endpoint %s: %s", e.Name, e.SecretWarning)
		for _, t := range e.Troubles {
			problem(t.Cleared == "", "Endpoint %s, %s: %s", e.Name, describeCause(t), t.Advice)
		}
	}
	for _, d := range c.Destinations {
		problem(d.Failures > 0, "Destination %s: %s", d.Name, health(d))
	}
	for _, t := range c.Mail {
		c.Problems = append(c.Problems, fmt.Sprintf("Destination %s: %s", t.Destination, t.Advice))
	}
	problem(c.Alerts.Advice != "" && c.Alerts.OtherRecipients == 0, "%s", c.Alerts.Advice)
	oldest := c.Backlog.OldestPendingEvent
	problem(!oldest.IsZero() && time.Since(oldest)-skew > maxPending, "An event has been pending since %s. Look at the consumer's log.", when(oldest))
	problem(c.Backlog.OpenReviews > 0, "Open reviews: %d. See paidonce reviews list.", c.Backlog.OpenReviews)
}

func describeCause(t wire.Trouble) string {
	return t.Cause + only(intake.Outcome(t.Cause).IsRefusal(), " signature")
}

func drawCheckup(s screen, c checkup) {
	drawIdentity(s, c.identity)
	s.field("Clock", fmt.Sprintf("%+d s from the stack's", c.SkewSeconds))
	s.field("Alarms", only(c.Alerts.Status != wire.AlertsOff, fmt.Sprintf("%s (%s)", c.Alerts.Address, c.Alerts.Status)))
	for _, e := range c.Endpoints {
		s.row()
		drawEndpoint(s, e.Endpoint)
		s.field("Health", string(e.Health))
		s.field("Test event", only(e.PingError == "" && !isPullOnly(e.Endpoint), "accepted; only the provider's own events can show that it has the same secret")+e.PingError)
		if last := e.LastAccepted; last != nil {
			s.field("Last event", fmt.Sprintf("%s %s (%s%s)", when(last.ReceivedAt), last.Type, last.Status, only(last.Pulled, ", pulled")))
		} else {
			s.field("Last event", "none noted yet")
		}
		for _, t := range e.Troubles {
			s.field("Trouble", fmt.Sprintf("%s %s: %s", when(t.At), describeCause(t), t.Detail))
			s.field("", only(t.Cleared != "", t.Cleared+" "+t.Advice))
		}
	}
	destinationTable.below(s, c.Destinations)
	s.row()
	drawStatus(s, c.Backlog)
	s.row()
	for _, suggestion := range c.Suggestions {
		s.say("- %s", suggestion)
	}
	for _, problem := range c.Problems {
		s.say("! %s", problem)
	}
	if len(c.Problems) == 0 {
		s.say("No problems found.")
	}
}

package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/destination"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

const destinationRoute = "/v1/destinations/{id}"

var destinationTable = table[wire.Destination]{"DESTINATION KIND ADDRESS RECOVERY HEALTH", func(d wire.Destination) []string {
	return []string{d.Name, string(d.Kind), cmp.Or(d.URL, d.From), string(d.Recovery), health(d)}
}}

func health(d wire.Destination) string {
	if d.Failures == 0 {
		return "ok"
	}
	return fmt.Sprintf("%s%d failed in a row since %s: %s", only(d.Paused, "paused; "), d.Failures, when(d.FailingSince), d.LastFailure)
}

func drawDestination(s screen, d wire.Destination) {
	duration := func(seconds int) string { return only(seconds != 0, (time.Duration(seconds) * time.Second).String()) }
	s.field("Destination", d.Name)
	s.field("Kind", string(d.Kind))
	s.field("URL", d.URL)
	s.field("Reviews", only(d.Reviews, "told of each new one"))
	s.field("From", d.From)
	s.field("Subject", d.Subject)
	s.field("Message", d.Message)
	s.field("Recovery", string(d.Recovery))
	s.field("Lookup URL", d.LookupURL)
	s.field("Retry for", duration(d.RetrySeconds))
	s.field("Settling time", duration(d.SettleSeconds))
	s.field("Health", health(d))
	s.field("Next try", when(d.NextTryAt))
	s.field("Secret", d.Secret)
	s.field("Old secret until", when(d.OldSecretUntil))
}

func (a *app) destinations() *cobra.Command {
	return group("destinations", "Set up where orders are delivered: your own services, Slack, or mail to the buyer",
		a.putDestination(), a.rotateDestination(),
		listWhole(a, help{"list", "List destinations with their health", "paidonce destinations list"}, destinationTable, "/v1/destinations"),
		get(a, help{"show DESTINATION", "Show a destination and its health", "paidonce destinations show shop"}, drawDestination, destinationRoute))
}

// destinationEdit makes a request of a destination as it stands.
type destinationEdit func(old wire.Destination, found bool) (wire.DestinationRequest, error)

// writeDestination puts what edit makes of a destination. It keeps the secret in the answer only if it is one that the user has yet to see.
func (a *app) writeDestination(ctx context.Context, name, secretFile string, reveal bool, edit destinationEdit) (wire.Destination, error) {
	var secret string // It is read only once, however often revise starts again.
	d, err := revise(ctx, a, route(destinationRoute, name), func(old wire.Destination, found bool) (wire.DestinationRequest, error) {
		r, err := edit(old, found)
		if err != nil {
			return r, err
		}
		if secret == "" {
			secret, err = a.readDestinationSecret(ctx, r, found, secretFile)
		}
		if secret != "" {
			r = withSecret(r, secret)
		}
		reveal = r.Secret == nil && (reveal || r.Rotate || !found)
		return r, err
	})
	d.Secret = only(reveal, d.Secret)
	return d, err
}

// readDestinationSecret reads the secret that the user gives, if any. It asks for one only if the stack cannot make it: a new Slack destination's URL.
func (a *app) readDestinationSecret(ctx context.Context, r wire.DestinationRequest, found bool, file string) (string, error) {
	lacksURL := !found && r.URL == ""
	switch {
	case r.Kind.HasSecretURL() && (file != "" || lacksURL):
		return a.secret(ctx, "Slack webhook URL", file)
	case file != "":
		return a.secret(ctx, "signing secret", file)
	}
	return "", nil
}

// withSecret puts a secret where the destination's kind keeps it.
func withSecret(r wire.DestinationRequest, secret string) wire.DestinationRequest {
	if r.Kind.HasSecretURL() {
		r.URL = secret
		return r
	}
	r.Secret = &secret
	r.Rotate = false
	return r
}

// destinationFile is a request, or what destinations show printed.
type destinationFile struct {
	wire.Destination
	Secret  *string `json:"secret"`
	KeepOld *int    `json:"keep_old_seconds"`
	Rotate  bool    `json:"rotate"`
}

func (f destinationFile) request() wire.DestinationRequest {
	return wire.DestinationRequest{DestinationSettings: f.DestinationSettings, Rotation: wire.Rotation{Secret: f.Secret, KeepOld: f.KeepOld}, Rotate: f.Rotate}
}

func (a *app) putDestination() *cobra.Command {
	var given wire.DestinationSettings
	var wholeFile, secretFile string
	var reveal bool
	var cmd *cobra.Command
	cmd = ask(a, help{"put DESTINATION", `Create a destination, or change its settings

A new webhook gets a signing secret, which is printed, unless you give one.
One of kind email mails buyers their keys through SES.
One of kind slack asks for its incoming webhook's URL, which is a secret and is never shown. --secret-file gives it too.
An existing one keeps its kind, its secret and every setting that you leave out. If it was paused, it is resumed.
With --file, the file replaces all of its settings, and may be what destinations show --json printed.`,
		`paidonce destinations put shop --url https://shop.example/paidonce --recovery idempotent
paidonce destinations put shop --recovery lookup --lookup-url 'https://shop.example/done/{key}'
paidonce destinations put buyer --kind email --from 'Shop <keys@shop.example>'
paidonce destinations put team --kind slack --reviews`,
	}, drawDestination, func(ctx context.Context, name string) (wire.Destination, error) {
		file, err := readJSON[destinationFile](ctx, a, wholeFile)
		if err != nil {
			return wire.Destination{}, err
		}
		return a.writeDestination(ctx, name, secretFile, reveal, func(old wire.Destination, found bool) (wire.DestinationRequest, error) {
			r := file.request()
			if wholeFile == "" {
				r.DestinationSettings = old.DestinationSettings
			}
			overrideDestination(cmd, &r.DestinationSettings, given)
			if found {
				return r, nil
			}
			return r, requireAddress(name, r.DestinationSettings)
		})
	})
	choiceFlag(cmd, &given.Kind, "kind", "how it gets deliveries (default webhook)", destination.Kinds()...)
	textFlag(cmd, &given.From, "from", "with --kind email, the sender's `address`, which SES must have verified")
	textFlag(cmd, &given.Subject, "subject", "with --kind email, the subject of every mail, in place of the usual ones")
	textFlag(cmd, &given.Message, "message", "with --kind email, plain text that every mail shows")
	textFlag(cmd, &given.URL, "url", "the `URL` that deliveries are posted to")
	cmd.Flags().BoolVar(&given.Reviews, "reviews", false, "tell it of every new review; --reviews=false stops that")
	choiceFlag(cmd, &given.Recovery, "recovery", "how to recover when it is unknown whether a delivery arrived", ledger.Manual, ledger.Idempotent, ledger.Lookup)
	textFlag(cmd, &given.LookupURL, "lookup-url", "with --recovery lookup, the `URL` that says whether a delivery arrived; {key} is replaced by the delivery's id")
	secondsFlag(cmd, "retry-for", "how long a delivery is retried (default 24h)", func(n int) { given.RetrySeconds = n })
	secondsFlag(cmd, "settle", "how long to wait after an unknown outcome before asking the lookup URL (default 15m)", func(n int) { given.SettleSeconds = n })
	fileFlag(cmd, &wholeFile, "file", "start from this JSON file, in the API's form, or - for stdin")
	secretFlag(cmd, &secretFile)
	cmd.Flags().BoolVar(&reveal, "show-secret", false, "print the current signing secret")
	return cmd
}

// overrideDestination replaces the settings whose flags were given.
func overrideDestination(cmd *cobra.Command, s *wire.DestinationSettings, given wire.DestinationSettings) {
	override(cmd, "kind", &s.Kind, given.Kind)
	override(cmd, "from", &s.From, given.From)
	override(cmd, "subject", &s.Subject, given.Subject)
	override(cmd, "message", &s.Message, given.Message)
	override(cmd, "url", &s.URL, given.URL)
	override(cmd, "reviews", &s.Reviews, given.Reviews)
	override(cmd, "recovery", &s.Recovery, given.Recovery)
	if given.Recovery != "" && given.Recovery != ledger.Lookup {
		s.LookupURL = ""
	}
	override(cmd, "lookup-url", &s.LookupURL, given.LookupURL)
	override(cmd, "retry-for", &s.RetrySeconds, given.RetrySeconds)
	override(cmd, "settle", &s.SettleSeconds, given.SettleSeconds)
}

// requireAddress names the flag that a new destination cannot do without.
func requireAddress(name string, s wire.DestinationSettings) error {
	switch {
	case s.Kind == destination.Email && s.From == "":
		return fail(exitInput, "destination %s needs --from", name)
	case s.Kind != destination.Email && !s.Kind.HasSecretURL() && s.URL == "":
		return fail(exitInput, "destination %s needs --url, or --kind email or slack", name)
	}
	return nil
}

func (a *app) rotateDestination() *cobra.Command {
	r := wire.DestinationRequest{Rotate: true}
	var secretFile string
	cmd := ask(a, help{"rotate DESTINATION", "Make a new signing secret for a destination\n\nDeliveries are signed with both secrets until the old one expires.",
		"paidonce destinations rotate shop --keep-old 7d",
	}, drawDestination, func(ctx context.Context, name string) (wire.Destination, error) {
		return a.writeDestination(ctx, name, secretFile, true, func(old wire.Destination, found bool) (wire.DestinationRequest, error) {
			r.DestinationSettings = old.DestinationSettings
			return r, mustExist(found, "destination", name)
		})
	})
	secretFlag(cmd, &secretFile)
	keepOldFlag(cmd, &r.Rotation)
	return cmd
}

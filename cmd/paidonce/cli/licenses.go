package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

func (a *app) licenses() *cobra.Command {
	var free wire.FreeMachineRequest
	freeMachine := post(a, help{"free ORDER", "Free a machine from an order's licenses, however often its buyer has",
		`paidonce licenses free 1001 --machine 4kq7zr2mvx5wd3ta --note "their laptop was stolen"`}, drawOrder, orderRoute+"/licenses/deactivate", &free)
	textFlag(freeMachine, &free.Machine, "machine", "the machine's `id`, as orders show lists it or as the machine gave it")
	textFlag(freeMachine, &free.Note, "note", "the reason, which is recorded with your key's name")
	require(freeMachine, "machine")
	return group("licenses", "Check, activate and replace license keys", a.verifyLicense(), a.activate(), a.deactivate(), freeMachine, a.replaceLicenses())
}

func drawVerdict(s screen, v wire.Verdict) {
	s.field("Valid", yesOrNo(v.Valid))
	s.field("Reason", string(v.Reason))
	s.field("Product", v.Product)
	s.field("Quantity", only(v.Quantity > 0, number(v.Quantity)))
	s.field("Expires", when(v.ExpiresAt))
	s.field("Machines", only(v.MachineLimit > 0, fmt.Sprintf("%d of %d", v.Machines, v.MachineLimit)))
}

// whyInvalid puts a verdict's reason in words.
var whyInvalid = map[ledger.LicenseFault]string{
	ledger.UnknownKey:         "this license key was never issued",
	ledger.KeyReplaced:        "this license key was replaced",
	ledger.LicenseRevoked:     "this license was revoked",
	ledger.LicenseExpired:     "this license has ended",
	ledger.NotActivated:       "this license is not activated on that machine",
	ledger.TooManyActivations: "that machine is past this license's lowered limit",
}

// withLicense makes a command that takes a license key as its argument, or else from a prompt or stdin.
func (a *app) withLicense(h help, run func(ctx context.Context, key string) error) *cobra.Command {
	h.about += "\n\nWith no argument it reads the key from a prompt or stdin."
	return a.remote(h, func(ctx context.Context, args []string) (err error) {
		key := firstArgument(args)
		if key == "" {
			key, err = a.secret(ctx, "license key", "")
		}
		if err != nil {
			return err
		}
		return run(ctx, key)
	})
}

// askLicense posts a request to one of the public routes of licenses, and shows its verdict.
func askLicense[B any](ctx context.Context, a *app, action string, request B) (wire.Verdict, error) {
	verdict, err := client.Post[wire.Verdict](ctx, a.api, "/v1/licenses/"+action, request)
	if err != nil {
		return verdict, err
	}
	return verdict, show(a, verdict, drawVerdict)
}

func (a *app) verifyLicense() *cobra.Command {
	var machine string
	cmd := a.withLicense(help{"verify [LICENSE]", "Say whether a license key is valid now", "paidonce licenses verify < license.txt"}, func(ctx context.Context, key string) error {
		verdict, err := askLicense(ctx, a, "verify", wire.LicenseCheck{Key: key, Machine: machine})
		if err != nil || verdict.Valid {
			return err
		}
		return fail(exitFindings, "%s", cmp.Or(whyInvalid[verdict.Reason], "this license is not valid"))
	})
	nonEmptyFlag(cmd, &machine, "machine", "ask for the machine with this `id`")
	return cmd
}

func (a *app) activate() *cobra.Command {
	var r wire.Activation
	cmd := a.changeActivation(help{"activate [LICENSE]", "Activate a license on a machine, as its app would",
		`paidonce licenses activate --machine 9f3c --name "Office PC" < license.txt`}, "activate", &r)
	textFlag(cmd, &r.Name, "name", "what the buyer calls the machine")
	return cmd
}

func (a *app) deactivate() *cobra.Command {
	return a.changeActivation(help{"deactivate [LICENSE]", "Free a machine, as its app would, within the buyer's limit",
		"paidonce licenses deactivate --machine 9f3c < license.txt"}, "deactivate", &wire.Activation{})
}

func (a *app) changeActivation(h help, action string, r *wire.Activation) *cobra.Command {
	cmd := a.withLicense(h, func(ctx context.Context, key string) error {
		r.Key = key
		_, err := askLicense(ctx, a, action, r)
		return err
	})
	textFlag(cmd, &r.Machine, "machine", "the `id` that the machine gives itself")
	require(cmd, "machine")
	return cmd
}

func (a *app) replaceLicenses() *cobra.Command {
	var note wire.Note
	cmd := ask(a, help{"replace ORDER", `Give an order new license keys and a new status URL

The old keys and links stop working at once, and the new keys are activated nowhere.
The order's destinations get license.replaced.`, `paidonce licenses replace 1001 --note "the key is on a forum"`,
	}, drawOrder, func(ctx context.Context, id string) (wire.Order, error) {
		o, err := client.Get[wire.Order](ctx, a.api, route(orderRoute, id))
		if err != nil {
			return o, err
		}
		// Naming a present key makes the request safe for the client to repeat.
		return client.Post[wire.Order](ctx, a.api, route(orderRoute, id)+"/licenses/replace", wire.ReplaceRequest{Key: o.AnyLicenseKey(), Note: note.Note})
	})
	noteFlag(cmd, &note)
	return cmd
}

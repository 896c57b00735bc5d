package cli

import (
	"context"
	"math/rand/v2"
	"net/http"
	"reflect"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/providers"
)

const maxRepeat = 1000

// receipt is the receiver's answer.
type receipt struct {
	Status string `json:"status"`
	Event  string `json:"event"`
}

// sent is one webhook and its answer.
type sent struct {
	Type    string `json:"type,omitempty"`
	Payment string `json:"payment,omitempty"`
	receipt
}

var sentTable = table[sent]{"TYPE PAYMENT ANSWER EVENT", func(x sent) []string { return []string{x.Type, x.Payment, x.Status, x.Event} }}

func (a *app) send() *cobra.Command {
	var sale saleFlags
	var bodyFile, secretFile string
	var shuffle, live bool
	repeat := 1
	cmd := a.remote(help{"send ENDPOINT [STORY...]", `Sign and post made-up webhooks, or a body of your own

A story is the series of webhooks that a provider sends when something happens.
The default is purchase. Depending on the provider, the others are cart, quantity, expired,
underpaid, late, refund, partial-refund, refund-failed, dispute-opened, dispute-lost, dispute-won,
trial, renewal, upgrade, downgrade, proration, overdue and cancel.

A cart, a quantity, an upgrade and a downgrade take their price ids from the products that you name.
For the last two, name all that the subscription has afterwards. What it has now, and its period,
come from its order, which --order, --subscription or --customer finds.

It signs with the endpoint's secret, from --secret-file, PAIDONCE_WEBHOOK_SECRET,
a prompt or stdin.`,
		`paidonce send stripe --order 1001
paidonce send stripe purchase refund --order 1001 --repeat 3 --shuffle
paidonce send stripe --product course --email buyer@example.com
paidonce send paddle cart --product course --product credits/2 --customer user-9
paidonce send paddle quantity --product team/5 --customer user-9
paidonce send paddle upgrade --product team/8 --customer user-9
paidonce send coinvay --body event.json --secret-file secret.txt`,
	}, func(ctx context.Context, args []string) error {
		switch {
		case repeat < 1 || repeat > maxRepeat:
			return fail(exitInput, "--repeat must be from 1 to %d", maxRepeat)
		case bodyFile != "" && (len(args) > 1 || !reflect.ValueOf(sale).IsZero()):
			return fail(exitInput, "--body is sent as it is, so it takes no story and none of the sale's flags")
		}
		id, err := a.identify(ctx, "")
		if err != nil {
			return err
		}
		if id.Mode != event.Test && !live {
			return fail(exitInput, "%s is a live stack, where a made-up payment grants for real and stays in the books; pass --live if you mean it", id.Stack)
		}
		endpoint, err := client.Get[wire.Endpoint](ctx, a.api, route(endpointRoute, args[0]))
		if err != nil {
			return err
		}
		bodies := make([][]byte, 1)
		if bodyFile != "" {
			bodies[0], err = a.readBytes(ctx, bodyFile)
		} else {
			bodies, err = sale.play(ctx, a, endpoint, id.Mode, args[1:])
		}
		secret := a.env("PAIDONCE_WEBHOOK_SECRET")
		if err == nil && (secret == "" || secretFile != "") {
			secret, err = a.secret(ctx, "signing secret", secretFile)
		}
		if err != nil {
			return err
		}
		bodies = slices.Repeat(bodies, repeat)
		if shuffle {
			rand.Shuffle(len(bodies), func(i, j int) { bodies[i], bodies[j] = bodies[j], bodies[i] }) //nolint:gosec // The order is no secret.
		}
		return stream(a, sentTable, func(yield func(sent, error) bool) {
			for _, body := range bodies {
				if !yield(a.postWebhook(ctx, endpoint.Name, endpoint.Config(), secret, body)) {
					return
				}
			}
		})
	})
	sale.add(cmd)
	fileFlag(cmd, &bodyFile, "body", "send this file's exact bytes, or - for stdin")
	secretFlag(cmd, &secretFile)
	wholeFlag(cmd, &repeat, "repeat", "send each webhook this many times")
	cmd.Flags().BoolVar(&shuffle, "shuffle", false, "send them in a random order")
	cmd.Flags().BoolVar(&live, "live", false, "allow made-up webhooks to be sent to a live stack")
	return cmd
}

func (a *app) postWebhook(ctx context.Context, name string, e providers.Endpoint, secret string, body []byte) (x sent, err error) {
	headers, err := e.Sign(body, secret, time.Now())
	if err != nil {
		return x, fail(exitInput, "sign the webhook: %w", err)
	}
	if !utf8.Valid(body) { // API Gateway mends the bytes of what is labelled as text.
		headers["Content-Type"] = "application/octet-stream"
	}
	facts, _ := e.Read(providers.NoHeaders, body) // An unreadable body is sent all the same.
	x.Type = facts.Type
	if facts.Payment != nil {
		x.Payment = facts.Payment.IDs[0]
	}
	x.receipt, err = client.Do[receipt](ctx, a.api, client.Request{Method: http.MethodPost, Path: client.Path("webhooks", name), Header: headers, Body: body})
	if client.StatusOf(err) == http.StatusUnauthorized {
		return x, fail(exitKey, "endpoint %s refuses the signature: %w; check the signing secret and this machine's clock", name, err)
	}
	return x, err
}

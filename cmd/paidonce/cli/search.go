package cli

import (
	"context"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
)

func (a *app) search() *cobra.Command {
	return ask(a, help{"search TEXT", "Find an order, a customer, an e-mail address, a license key or any id at a provider",
		"paidonce search buyer@example.com\npaidonce search pi_123\npaidonce search 'Order #1003'",
	}, drawFindings, func(ctx context.Context, text string) (wire.Findings, error) {
		f, err := client.Get[wire.Findings](ctx, a.api, "/v1/search?q="+url.QueryEscape(text))
		if err == nil && f.IsEmpty() {
			err = fail(exitNotFound, "nothing was found for %q%s", text, only(f.Backlogged, ", but not all pending events were searched"))
		}
		return f, err
	})
}

func drawFindings(s screen, f wire.Findings) {
	for _, customer := range f.Customers() {
		drawCustomer(s, customer)
	}
	orderTable.below(s, f.Orders)
	paymentTable.below(s, f.Payments)
	eventTable.below(s, f.Events)
	reviewTable.below(s, f.Reviews)
	if f.Truncated {
		s.say("More was found than is shown; the list commands have the rest.")
	}
}

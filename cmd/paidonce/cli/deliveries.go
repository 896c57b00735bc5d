package cli

import (
	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/shared/app/wire"
)

var pendingDeliveryTable = table[wire.Delivery]{"DELIVERY ORDER TO ACTION STATUS CREATED OUTCOME", func(d wire.Delivery) []string {
	return []string{d.ID, d.Order, d.Destination, string(d.Action), d.State.Label(), when(d.CreatedAt), d.Summary}
}}

func (a *app) deliveries() *cobra.Command {
	pending := list(a, help{"pending", "List the deliveries that have yet to be sent", "paidonce deliveries pending --oldest-first"},
		pendingDeliveryTable, "/v1/deliveries/pending", filters{})
	return group("deliveries", "See what has yet to be sent", pending)
}

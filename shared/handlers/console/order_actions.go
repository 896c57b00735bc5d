package console

import (
	"cmp"
	"slices"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// orderForms are the actions that make sense for an order as it stands.
func orderForms(req *request, o wire.Order) (forms []form) {
	add := func(f form) {
		f.Fields = append(f.Fields, versionField(o.Version), noteField)
		forms = append(forms, req.form(f))
	}
	if o.RevokedByHand {
		add(form{Do: "fulfill", Title: "Undo the revocation", Help: "Gives back what the order's payments cover, with the same keys. If none stands, it is given on your word."})
	} else if !hasActiveGrant(o) && !grantsNothing(o) {
		help := "Gives the buyer the order's grants now, on your word."
		if o.Subscription != nil {
			help = "Gives the buyer the subscription's grants now, on your word. One that has run out gets one period."
		}
		if o.HasUndecidedPayment() {
			help += " To accept money that has arrived, fulfill from its review instead."
		}
		add(form{Do: "fulfill", Title: "Fulfill without a payment", Help: help})
	}
	if destinations := idleDestinations(o); len(destinations) > 0 {
		f := form{Do: "redeliver", Title: "Deliver again", Help: "Tells your service the order's status again, under a new id. It may act a second time."}
		f.Fields = []field{{Kind: hidden, Name: "destination", Value: destinations[0]}}
		if len(destinations) > 1 {
			f.Fields = []field{{Name: "destination", Label: "Destination", Options: choices("All of them", destinations...), Optional: true}}
		}
		add(f)
	}
	if machines := machineOptions(o); len(machines) > 0 {
		add(form{
			Do: "free", Title: "Free a machine", Help: "Makes room for another. It does not count toward the buyer's own limit.",
			Fields: []field{{Name: "machine", Label: "Machine", Options: machines}},
		})
	}
	if o.Status == ledger.Fulfilled && o.AnyLicenseKey() != "" {
		add(form{
			Do: "replace", Title: "Replace the keys", Danger: true,
			Help:   "For a key that has leaked. The old keys and the buyer's links stop working at once, and every machine must be activated again.",
			Fields: []field{{Kind: hidden, Name: "key", Value: o.AnyLicenseKey()}},
		})
	}
	if o.Status == ledger.Fulfilled {
		add(form{Do: "revoke", Title: "Revoke the order", Help: revokeHelp, Danger: true})
	}
	if o.Status == ledger.Open {
		add(form{Do: "cancel", Title: "Cancel the order", Help: "Closes it unpaid. Money that arrives later goes to review.", Danger: true})
	}
	return forms
}

// machineOptions offers each machine that one of the order's licenses is activated on, once.
func machineOptions(o wire.Order) []option {
	var options []option
	for _, license := range o.Licenses {
		for _, m := range license.Machines {
			if !slices.ContainsFunc(options, func(offered option) bool { return offered.Value == m.ID }) {
				options = append(options, option{Value: m.ID, Label: cmp.Or(m.Name, "Unnamed") + " (" + m.ID + ")"})
			}
		}
	}
	return options
}

// idleDestinations lists the order's destinations that have no unfinished delivery, each once.
func idleDestinations(o wire.Order) []string {
	var names []string
	for _, g := range o.Grants {
		if g.Type != ledger.GrantDelivery || slices.Contains(names, g.Destination) {
			continue
		}
		busy := slices.ContainsFunc(o.Deliveries, func(d wire.Delivery) bool { return d.Destination == g.Destination && isUnfinished(d) })
		if !busy {
			names = append(names, g.Destination)
		}
	}
	return names
}

const revokeHelp = "Ends its licenses and access, takes back its credits and tells your service. No money is refunded."

func changeOrder(req *request) (notice string, err error) {
	if review := req.posted("review"); review != "" {
		return resolve(req, review)
	}
	ctx := req.r.Context()
	id := req.r.PathValue("id")
	do := req.posted("do")
	switch do {
	case "fulfill", "revoke":
		return decideOrder(req, id)
	case "redeliver":
		_, err = req.service.Redeliver(ctx, id, wire.RedeliverRequest{Note: req.note(), Seen: req.seen(), Destination: req.posted("destination")})
	case "free":
		_, err = req.service.FreeMachine(ctx, id, wire.FreeMachineRequest{Machine: req.posted("machine"), Note: req.posted("note")})
	case "replace":
		_, err = req.service.ReplaceLicenses(ctx, id, wire.ReplaceRequest{Key: req.posted("key"), Note: req.posted("note"), Seen: req.seen()})
	case "cancel":
		_, err = req.service.CancelOrder(ctx, id, wire.Cancellation{Note: req.posted("note"), Seen: req.seen()})
	default:
		err = errNoAction
	}
	return do, err
}

func decideOrder(req *request, id string) (notice string, err error) {
	ctx := req.r.Context()
	d := wire.OrderDecision{Note: req.note(), Seen: req.seen()}
	if err := req.requireConfirmation(func() (wire.Effect, error) { return req.service.PreviewOrderDecision(ctx, id, req.action(), d) }); err != nil {
		return "", err
	}
	o, err := req.service.DecideOrder(ctx, id, req.action(), d)
	switch {
	case o.OnlyNoted():
		return "noted", err
	case o.Expired:
		return "restore", err
	}
	return string(req.action()), err
}

func hasActiveGrant(o wire.Order) bool {
	return slices.ContainsFunc(o.Grants, func(g wire.Grant) bool { return g.Active })
}

// grantsNothing reports whether an order was fulfilled for products that only mark their prices as known.
func grantsNothing(o wire.Order) bool { return o.Status == ledger.Fulfilled && len(o.Promised) == 0 }

func isUnfinished(d wire.Delivery) bool { return d.Status != ledger.Delivered && !d.Dropped }

package console

import (
	"errors"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// This file has the step between a form that gives or takes back grants and its being carried out.

// errUnconfirmed means that nothing was done yet, and the page that asks for confirmation has been written.
var errUnconfirmed = errors.New("the action awaits confirmation")

// confirmation is the page that shows an action's effect, with the form that carries it out.
type confirmation struct {
	wire.Effect
	Title, Note string
	// Address is that of the page that the form came from.
	Address string
	Fields  []field
}

// requireConfirmation returns nil if the posted form may be carried out. Otherwise it shows the form's effect, and returns errUnconfirmed.
func (req *request) requireConfirmation(preview func() (wire.Effect, error)) error {
	if !req.action().ChangesGrants() || req.posted("confirmed") != "" {
		return nil
	}
	effect, err := preview()
	if err != nil {
		return err
	}
	page := confirmation{Effect: effect, Title: confirmationTitle(req.action(), effect), Note: req.posted("note"), Address: req.r.URL.RequestURI()}
	for _, name := range []string{"do", "review", "order", "note"} {
		page.Fields = append(page.Fields, field{Kind: hidden, Name: name, Value: req.posted(name)})
	}
	page.Fields = append(page.Fields, versionField(effect.Version), field{Kind: hidden, Name: "order_version", Value: effect.OrderVersion})
	if err := render(req, "confirm", page.Title, page); err != nil {
		return err
	}
	return errUnconfirmed
}

func confirmationTitle(action ledger.Action, effect wire.Effect) string {
	order := "the order"
	if len(effect.Orders) > 0 {
		order = "order " + effect.Orders[0].ID
	}
	switch {
	case action == ledger.Revoke:
		return "Revoke " + order
	case action == ledger.MarkRefunded:
		return "Mark it as refunded"
	case action == ledger.Reopen:
		return "Reopen the payment"
	case effect.Payment != nil:
		return "Accept the payment for " + order
	case len(effect.Orders) > 0 && effect.Orders[0].Status == string(ledger.Revoked):
		return "Restore " + order
	}
	return "Fulfill " + order + " without a payment"
}

func (req *request) action() ledger.Action { return ledger.Action(req.posted("do")) }

func (req *request) seen() wire.Seen { return wire.Seen{Version: req.posted("version")} }

func (req *request) target() wire.Target {
	return wire.Target{Order: req.posted("order"), OrderVersion: req.posted("order_version")}
}

// versionField has a form refused if its record changes before it is sent.
func versionField(version string) field { return field{Kind: hidden, Name: "version", Value: version} }

package service

import (
	"cmp"
	"context"
	"strings"
	"unicode"

	"github.com/paidonce/paidonce/shared/app/offline"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/aws/secrets"
	"github.com/paidonce/paidonce/shared/domain/destination"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// VerifyLicense is open to the public.
func (s *Service) VerifyLicense(ctx context.Context, c wire.LicenseCheck) (wire.Verdict, error) {
	return read(ctx, s, func(tx *store.Tx) (wire.Verdict, error) {
		return showVerdict(tx, ledger.LookUpLicense(tx, c.Key), c.Machine)
	})
}

// Activate is open to whoever has the key.
func (s *Service) Activate(ctx context.Context, a wire.Activation) (wire.Verdict, error) {
	return write(ctx, s, func(tx *store.Tx) (wire.Verdict, error) {
		license, err := ledger.Activate(tx, a.Key, a.Machine, machineName(a.Name))
		if err != nil {
			return wire.Verdict{}, err
		}
		return showVerdict(tx, license, a.Machine)
	})
}

// machineName keeps the start of a name, on one line. An app sends whatever its machine is called, and must not fail on that.
func machineName(name string) string {
	name = strings.Join(strings.FieldsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	return strings.ToValidUTF8(name[:min(len(name), ledger.MaxMachineName)], "")
}

// Deactivate is open to whoever has the key. Its answer has no token, since the machine is giving the license up.
func (s *Service) Deactivate(ctx context.Context, a wire.Activation) (wire.Verdict, error) {
	return write(ctx, s, func(tx *store.Tx) (wire.Verdict, error) {
		license, err := ledger.Deactivate(tx, a.Key, ledger.MachineID(a.Machine))
		return showValidity(license, a.Machine), err
	})
}

// showVerdict says whether a license is valid, on a machine if one is named, and gives its token.
func showVerdict(tx *store.Tx, license ledger.LicenseState, machine string) (_ wire.Verdict, err error) {
	verdict := showValidity(license, machine)
	if license.FaultOn(machine) == "" {
		verdict.Token, err = offline.NewSigner(tx).Sign(license, machine, tx.Now)
	}
	return verdict, err
}

func showValidity(license ledger.LicenseState, machine string) wire.Verdict {
	verdict := wire.Verdict{Reason: license.Fault, Product: license.Product, MachineLimit: license.MachineLimit()}
	if machine != "" {
		verdict.Reason = license.FaultOn(machine)
	}
	if verdict.MachineLimit > 0 {
		verdict.Machines = len(license.Machines)
	}
	if verdict.Reason == "" {
		verdict.Valid = true
		verdict.Quantity = license.Units()
		verdict.ExpiresAt = license.Until.Std()
	}
	return verdict
}

// PublicKeys is open to the public.
func (s *Service) PublicKeys(ctx context.Context) (wire.KeySet, error) {
	return read(ctx, s, func(tx *store.Tx) (wire.KeySet, error) {
		return wire.KeySet{Keys: []wire.PublicKey{offline.NewSigner(tx).PublicKey()}}, nil
	})
}

// ReplaceLicenses gives an order new keys and a new status URL.
func (s *Service) ReplaceLicenses(ctx context.Context, id string, r wire.ReplaceRequest) (wire.Order, error) {
	by, err := s.operatorWithNote(r.Note)
	by.Seen = r.Version
	if err := cmp.Or(s.requireSupport(), err); err != nil {
		return wire.Order{}, err
	}
	destinations, err := s.stack.Destinations.All(ctx, secrets.MinAge)
	if err != nil {
		return wire.Order{}, err
	}
	mailers := destination.Email.NamesIn(destinations)
	return s.changeOrder(ctx, id, func(tx *store.Tx) error { return ledger.ReplaceLicenses(tx, id, r.Key, mailers, by) })
}

// FreeMachine frees a machine from an order's licenses, however often its buyer has.
func (s *Service) FreeMachine(ctx context.Context, id string, r wire.FreeMachineRequest) (wire.Order, error) {
	by, err := s.operatorWithNote(r.Note)
	if err := cmp.Or(s.requireSupport(), err); err != nil {
		return wire.Order{}, err
	}
	return s.changeOrder(ctx, id, func(tx *store.Tx) error { return ledger.FreeMachine(tx, id, r.Machine, by) })
}

// showLicenses lists an order's licenses that are valid now. It reads their machines only if asked to.
func showLicenses(tx *store.Tx, o *ledger.Order, withMachines bool) []wire.License {
	var views []wire.License
	for _, license := range o.LicenseStates(tx.Now) {
		if license.Fault != "" {
			continue
		}
		if withMachines {
			license = license.WithMachines(tx)
		}
		view := wire.License{Product: license.Product, Key: license.Key, Quantity: license.Units(), ExpiresAt: license.Until.Std(), MachineLimit: license.MachineLimit()}
		for i, m := range license.Machines {
			view.Machines = append(view.Machines, wire.Machine{ID: m.ID, Name: m.Name, ActivatedAt: m.At.Std(), OverLimit: int64(i) >= view.MachineLimit})
		}
		views = append(views, view)
	}
	return views
}

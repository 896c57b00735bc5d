package ledger

import (
	"fmt"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file says whether a license is valid, and on which machines.

// Machine is one activation of a license.
type Machine struct {
	// ID is a digest of what the machine calls itself, which may be a personal detail.
	ID string `json:"id"`
	// Name is what its buyer calls it. It may be empty.
	Name string `json:"name"`
	// At is when it was activated.
	At event.Time `json:"at"`
}

// MachineID is the ID of the machine that calls itself something.
func MachineID(machine string) string { return event.Digest("machine", machine)[:16] }

// MaxMachineName bounds a machine's name, in bytes, so that MaxMachines of them fit in an item.
const MaxMachineName = 64

// freeingWindow is the time in which a buyer may free as many machines as their license allows at once.
const freeingWindow = 30 * day

// LicenseFault is why a license cannot be used.
type LicenseFault string

// The faults. They are stable names that merchants' programs compare.
const (
	UnknownKey           LicenseFault = "unknown_key"
	KeyReplaced          LicenseFault = "replaced"
	LicenseRevoked       LicenseFault = "revoked"
	LicenseExpired       LicenseFault = "expired"
	NotActivated         LicenseFault = "not_activated"
	TooManyActivations   LicenseFault = "too_many_activations"
	TooManyDeactivations LicenseFault = "too_many_deactivations"
)

// LicenseState is how a license stands.
type LicenseState struct {
	// Grant has its product and key. The rest is set only while the license is valid.
	Grant
	// Fault is empty while it is valid.
	Fault LicenseFault
	// Until is when its access ends, or zero if that has no end.
	Until event.Time
	// Machines are all that it is activated on, oldest first. Under a lowered limit only the first of them stand.
	Machines []Machine

	key   store.Key
	order *Order
}

// LookUpLicense returns the state of a license by its key, however that was typed.
func LookUpLicense(tx *store.Tx, typed string) LicenseState {
	key, owner := FindLicense(tx, typed)
	if owner.Order == "" {
		return LicenseState{Fault: UnknownKey}
	}
	o := store.Peek[Order](tx, KindOrder.Key(owner.Order))
	license, current := o.licenseAt(key)
	switch {
	case !current && owner.Replaced:
		return LicenseState{Fault: KeyReplaced}
	case !current:
		return LicenseState{Fault: UnknownKey}
	}
	state := o.stateOf(license, tx.Now)
	state.Machines = owner.Machines
	return state
}

// LicenseStates returns the state of each of an order's licenses, without its machines.
func (o *Order) LicenseStates(now event.Time) []LicenseState {
	var states []LicenseState
	for _, license := range o.Licenses {
		states = append(states, o.stateOf(license, now))
	}
	return states
}

// WithMachines returns the state with its machines, which takes a read if the license needs activation.
func (s LicenseState) WithMachines(tx *store.Tx) LicenseState {
	if s.MachineLimit() > 0 {
		s.Machines = store.Peek[LicenseOwner](tx, s.key).Machines
	}
	return s
}

func (o *Order) stateOf(license License, now event.Time) LicenseState {
	state := LicenseState{Grant: Grant{Type: GrantLicense, Product: license.Product, Key: license.Key}, key: LicenseKey(license.Key), order: o}
	active := o.ActiveGrants(now)
	i := slices.IndexFunc(active, license.isOf)
	switch {
	case o.Status != Fulfilled:
		state.Fault = LicenseRevoked
	case i < 0:
		state.Fault = LicenseExpired
	default:
		state.Grant = active[i]
		state.Until = o.endOf(license, now)
	}
	return state
}

func (l License) isOf(g Grant) bool { return g.Key == l.Key }

// endOf is when a license that is valid now stops being so: when access ends, or a plan without it starts. It is zero if it was bought for good.
func (o *Order) endOf(license License, now event.Time) event.Time {
	gives := func(terms Terms) bool { return slices.ContainsFunc(o.GrantsWithKeys(terms), license.isOf) }
	if gives(o.lastingTerms()) {
		return 0
	}
	for _, s := range o.schedule(now, o.AccessUntil) {
		if !gives(o.withItems(s.Holding, o.OneTimeItems).Terms) {
			return s.from
		}
	}
	return o.AccessUntil
}

// FaultOn is why the license cannot be used on a machine, or "".
func (s LicenseState) FaultOn(machine string) LicenseFault {
	place := placeOf(MachineID(machine), s.Machines)
	switch {
	case s.Fault != "" || s.MachineLimit() == 0:
		return s.Fault
	case place < 0:
		return NotActivated
	case int64(place) >= s.MachineLimit():
		return TooManyActivations
	}
	return ""
}

func placeOf(id string, machines []Machine) int {
	return slices.IndexFunc(machines, func(m Machine) bool { return m.ID == id })
}

// Activate has a license be valid on a machine, and returns how it then stands. Repeating it changes nothing.
func Activate(tx *store.Tx, typed, machine, name string) (LicenseState, error) {
	s := LookUpLicense(tx, typed)
	switch fault := s.FaultOn(machine); {
	case fault == "":
		return s, nil
	case fault != NotActivated:
		return s, s.refuse(fault)
	case int64(len(s.Machines)) >= s.MachineLimit():
		return s, s.refuse(TooManyActivations)
	}
	// The limit is the order's, and so is the decision to forget names.
	tx.Guard(KindOrder.Key(s.order.ID))
	if s.order.Erased {
		name = ""
	}
	owner := store.Get[LicenseOwner](tx, s.key)
	owner.Machines = append(owner.Machines, Machine{ID: MachineID(machine), Name: name, At: tx.Now})
	s.Machines = owner.Machines
	return s, nil
}

// Deactivate frees the machine with an ID on its buyer's word, and returns how the license then stands. Repeating it changes nothing.
func Deactivate(tx *store.Tx, typed, id string) (LicenseState, error) {
	s := LookUpLicense(tx, typed)
	place := placeOf(id, s.Machines)
	switch {
	case s.Fault != "":
		return s, s.refuse(s.Fault)
	case place < 0:
		return s, nil
	}
	owner := store.Get[LicenseOwner](tx, s.key)
	owner.Freed = slices.DeleteFunc(owner.Freed, func(at event.Time) bool { return at.Add(freeingWindow) <= tx.Now })
	// A machine that does not stand under the limit is of no use to anybody, so freeing it does not count.
	if int64(place) < s.MachineLimit() {
		if int64(len(owner.Freed)) >= s.MachineLimit() {
			return s, s.refuse(TooManyDeactivations)
		}
		owner.Freed = append(owner.Freed, tx.Now)
	}
	owner.free(id)
	s.Machines = owner.Machines
	return s, nil
}

// FreeMachine frees a machine from each of an order's licenses on an operator's word, which has no limit.
// The machine is named by its ID, or as it calls itself. Repeating it changes nothing.
func FreeMachine(tx *store.Tx, order, machine string, by Operator) error {
	// The machine may have been activated again meanwhile, so only this very call is a repeat.
	return actOnOrder(tx, order, by, "free "+tx.Call, func(o *Order) error { return freeMachine(tx, o, machine, by) })
}

func freeMachine(tx *store.Tx, o *Order, machine string, by Operator) error {
	for _, id := range []string{machine, MachineID(machine)} {
		action := "freed machine " + id
		if owners := o.licensesOn(tx, id); len(owners) > 0 {
			for _, owner := range owners {
				owner.free(id)
			}
			addHistory(tx, o, action, by.Note, by.Name)
		}
		if slices.ContainsFunc(o.History, func(step HistoryEntry) bool { return step.What == action }) {
			return nil
		}
	}
	return refusal.NotFound.Errorf("machine", "no license of order %s is activated on that machine", o.ID)
}

// licensesOn returns those of an order's licenses that are activated on the machine with an ID.
func (o *Order) licensesOn(tx *store.Tx, id string) []*LicenseOwner {
	var owners []*LicenseOwner
	for _, license := range o.Licenses {
		if owner := store.Peek[LicenseOwner](tx, LicenseKey(license.Key)); placeOf(id, owner.Machines) >= 0 {
			owners = append(owners, owner)
		}
	}
	return owners
}

func (l *LicenseOwner) free(id string) {
	l.Machines = slices.DeleteFunc(l.Machines, func(m Machine) bool { return m.ID == id })
}

func (l *LicenseOwner) eraseNames() {
	for i := range l.Machines {
		l.Machines[i].Name = ""
	}
}

// refuse puts a fault in words that a buyer can be shown.
func (s LicenseState) refuse(fault LicenseFault) error {
	refused := &refusal.Error{Code: refusal.Conflict, Reason: string(fault)}
	switch fault {
	case UnknownKey:
		refused.Code = refusal.NotFound
		refused.Cause = "there is no such license key"
	case KeyReplaced:
		refused.Cause = "this key was replaced by a new one"
	case LicenseRevoked:
		refused.Cause = "this license was withdrawn"
	case LicenseExpired:
		refused.Cause = "this license has ended"
	case TooManyActivations:
		refused.Cause = fmt.Sprintf("this license is in use on as many machines as it allows (%d); free one of them first", s.MachineLimit())
	case TooManyDeactivations:
		refused.Cause = "this license has moved between machines as often as 30 days allow; the seller can free a machine for you"
	case NotActivated:
		refused.Cause = "this license is not activated on that machine"
	}
	return refused
}

package wire

import (
	"time"

	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// LicenseCheck asks whether a license is valid.
type LicenseCheck struct {
	Key     string `json:"key" minLength:"1" maxLength:"255"`
	Machine string `json:"machine,omitempty" minLength:"1" maxLength:"255" doc:"The id of the machine that asks. A license with activations is valid on it only once it is activated."`
}

// Activation names a license and a machine.
type Activation struct {
	Key     string `json:"key" minLength:"1" maxLength:"255"`
	Machine string `json:"machine" minLength:"1" maxLength:"255" doc:"Any id that stays the same on one machine. Only its digest is stored."`
	Name    string `json:"name,omitempty" doc:"What the buyer calls the machine, for their page. Its first 64 bytes are kept."`
}

// Verdict says whether a license is valid now.
type Verdict struct {
	Valid        bool                `json:"valid"`
	Reason       ledger.LicenseFault `json:"reason,omitempty" enum:"unknown_key,replaced,revoked,expired,not_activated,too_many_activations" doc:"Why it is not valid."`
	Product      string              `json:"product,omitempty" doc:"The product that the key unlocks. Absent if the key is unknown or was replaced."`
	Quantity     int64               `json:"quantity,omitzero" doc:"How many units the key is good for. Present only while it is valid."`
	ExpiresAt    time.Time           `json:"expires_at,omitzero" doc:"When a valid license's access ends, unless it is renewed. Absent if it has no end."`
	Machines     int                 `json:"machines,omitzero" doc:"How many machines it is activated on."`
	MachineLimit int64               `json:"machine_limit,omitzero" doc:"How many it may be activated on. Absent if it needs no activation."`
	Token        string              `json:"token,omitempty" doc:"A JWT that proves this offline, with the key at /.well-known/jwks.json. A license with activations gives one only to an activated machine."`
}

// License is a key that a buyer was given, and the product that it unlocks.
type License struct {
	Product      string    `json:"product"`
	Key          string    `json:"key"`
	Quantity     int64     `json:"quantity" doc:"How many units the key is good for."`
	ExpiresAt    time.Time `json:"expires_at,omitzero" doc:"When its access ends, unless it is renewed."`
	MachineLimit int64     `json:"machine_limit,omitzero" doc:"How many machines it may be activated on. Absent if it needs no activation."`
	Machines     []Machine `json:"machines,omitempty" doc:"The machines that it is activated on, oldest first."`
}

// Machine is one activation of a license.
type Machine struct {
	ID          string    `json:"id" doc:"A digest of the id that the machine gave."`
	Name        string    `json:"name,omitempty"`
	ActivatedAt time.Time `json:"activated_at"`
	OverLimit   bool      `json:"over_limit,omitzero" doc:"True if the license is not valid on it, because the limit was lowered."`
}

// ReplaceRequest asks for new license keys.
type ReplaceRequest struct {
	Key  string `json:"key,omitempty" maxLength:"255" doc:"The key that leaked. With it the request is safe to repeat, since a key that was already replaced changes nothing."`
	Note string `json:"note,omitempty"`
	Seen
}

// FreeMachineRequest frees a machine on an operator's word.
type FreeMachineRequest struct {
	Machine string `json:"machine" minLength:"1" maxLength:"255" doc:"The machine's id as the order shows it, or as the machine gave it."`
	Note    string `json:"note,omitempty"`
}

// KeySet is a JWK set.
type KeySet struct {
	Keys []PublicKey `json:"keys" nullable:"false"`
}

// PublicKey is an Ed25519 key as a JWK.
type PublicKey struct {
	Type      string `json:"kty"`
	Curve     string `json:"crv"`
	Algorithm string `json:"alg"`
	Use       string `json:"use"`
	ID        string `json:"kid"`
	X         string `json:"x"`
}

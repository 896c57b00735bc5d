package wire

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/paidonce/paidonce/shared/domain/credit"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
)

// Customer is what a buyer has now.
type Customer struct {
	ID           string        `json:"id"`
	Credits      int64         `json:"credits" doc:"What can be spent now. It is negative if the customer spent credits whose payment was later refunded."`
	Balances     []Balance     `json:"balances" nullable:"false" doc:"The same credits by when they lapse, in the order in which debits spend them."`
	Entitlements []Entitlement `json:"entitlements" nullable:"false" doc:"The entitlements that are active now."`
	Version      string        `json:"version" doc:"It changes with each entry in the history of their credits."`
}

// Balance is credits that lapse together.
type Balance struct {
	Amount    int64     `json:"amount"`
	ExpiresAt time.Time `json:"expires_at,omitzero" doc:"When they lapse. Absent if they never do."`
}

// Entitlement is a named access.
type Entitlement struct {
	Name     string    `json:"name"`
	Quantity int64     `json:"quantity" doc:"How many units the customer has now, summed over their orders."`
	Until    time.Time `json:"until,omitzero" doc:"When the access ends. Absent if it has no end."`
}

// Need is what a customer must have.
type Need struct {
	Entitlement string `query:"entitlement" doc:"The name of an entitlement."`
	Credits     int64  `query:"credits" minimum:"0" maximum:"1000000000000" doc:"A number of credits."`
}

// Check says whether a customer meets a need now.
type Check struct {
	Allowed bool        `json:"allowed"`
	Reason  ledger.Lack `json:"reason,omitempty" enum:"missing_entitlement,insufficient_credits" doc:"Why not. If both are lacking, it is the entitlement."`
	Credits int64       `json:"credits" doc:"What the customer can spend now."`
}

// DebitRequest spends credits.
type DebitRequest struct {
	Amount   int64  `json:"amount" minimum:"1" maximum:"1000000000000"`
	Requires string `json:"requires,omitempty" minLength:"1" doc:"An entitlement that the customer must have too."`
	Note     string `json:"note,omitempty" maxLength:"500"`
}

// RefundRequest returns a debit.
type RefundRequest struct {
	Amount int64  `json:"amount,omitzero" minimum:"1" maximum:"1000000000000" doc:"How many of the debit's credits to return. The default is all."`
	Note   string `json:"note,omitempty" maxLength:"500"`
}

// UnmarshalJSON refuses an amount of null. JavaScript writes NaN that way, and to take it as absent would return the whole debit.
func (r *RefundRequest) UnmarshalJSON(data []byte) error {
	type fields RefundRequest
	return cmp.Or(refuseNull(data, "amount"), json.Unmarshal(data, (*fields)(r)))
}

// UnmarshalJSON refuses an entitlement of null, since to take it as absent would let everybody through.
func (r *DebitRequest) UnmarshalJSON(data []byte) error {
	type fields DebitRequest
	return cmp.Or(refuseNull(data, "requires"), json.Unmarshal(data, (*fields)(r)))
}

func refuseNull(object []byte, field string) error {
	var members map[string]jsontext.Value
	if json.Unmarshal(object, &members) == nil && members[field].Kind() == 'n' {
		return refusal.Invalid.Errorf(field, "must not be null; leave it out instead")
	}
	return nil
}

// AdjustmentRequest corrects a balance, or sets an opening one.
type AdjustmentRequest struct {
	Amount int64 `json:"amount" doc:"How many credits to add. A negative number removes credits."`
	Note
	Seen
	Balance *int64 `json:"balance,omitzero" nullable:"false" doc:"The balance that you expect the customer to have now. If it is different, nothing changes and the response is 409."`
}

// Entry is one change of a customer's credits.
type Entry struct {
	Kind    credit.Kind `json:"kind" enum:"grant,debit,refund,lapse,take_back,adjustment"`
	Amount  int64       `json:"amount" doc:"The change to the balance. It is negative if credits were removed."`
	Credits *int64      `json:"credits,omitzero" nullable:"false" doc:"The balance just after this change. Absent on a grant from before histories were kept."`
	At      time.Time   `json:"at"`
	Order   string      `json:"order,omitempty" doc:"The order whose credits were granted, were taken back or lapsed."`
	Payment string      `json:"payment,omitempty" doc:"The payment that caused a grant or a take-back."`
	DebitAt time.Time   `json:"debit_at,omitzero" doc:"For a refund: the time of the debit that it returns. No two entries of a customer have the same time."`
	By      string      `json:"by,omitempty" doc:"The name of the API key that made the change."`
	Note    string      `json:"note,omitempty"`
}

// Erasure says what one request erased. The rest is erased in the background.
type Erasure struct {
	Orders  int  `json:"orders" doc:"How many of the customer's orders this request found."`
	Items   int  `json:"items" doc:"How many stored items this request changed."`
	Partial bool `json:"partial,omitzero" doc:"True if the customer has more records than one request can erase. The rest are erased in the background."`
}

package ledger

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/credit"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/money"
	"github.com/paidonce/paidonce/shared/domain/refusal"
)

// GrantType is a kind of thing that an order gives.
type GrantType string

// The grant types.
const (
	GrantLicense     GrantType = "license"
	GrantCredits     GrantType = "credits"
	GrantEntitlement GrantType = "entitlement"
	GrantDelivery    GrantType = "delivery"
)

// Grant is one thing that an order gives.
type Grant struct {
	// Type decides what the grant is, and which of the other fields it has.
	Type GrantType `json:"type"`
	// Product is what a license unlocks.
	Product string `json:"product,omitempty"`
	// Key is the key that a license already had when its order was moved in.
	Key string `json:"key,omitempty"`
	// Amount is a number of credits.
	Amount int64 `json:"amount,omitzero"`
	// Expires is ExpiresPeriod if credits last for one interval of a subscription.
	Expires string `json:"expires,omitempty"`
	// ExpiresDays is how long credits last otherwise. If it is zero too, they never lapse.
	ExpiresDays int `json:"expires_days,omitzero"`
	// TrialAmount is the credits that a trial gives, once for each customer and product.
	TrialAmount int64 `json:"trial_amount,omitzero"`
	// Name is the access that an entitlement names.
	Name string `json:"name,omitempty"`
	// Destination is the service that a delivery calls.
	Destination string `json:"destination,omitempty"`
	// Quantity is how many units a license or an entitlement is for. Zero means one.
	Quantity int64 `json:"quantity,omitzero"`
	// Activations is how many machines each unit of a license may be activated on. Zero means that it needs no activation.
	Activations int64 `json:"activations,omitzero"`
	// Machines is the limit for all units together, if products with different Activations were merged.
	Machines int64 `json:"machines,omitzero"`
}

// MachineLimit is how many machines a license may be activated on, or zero if it needs no activation.
func (g Grant) MachineLimit() int64 {
	return min(cmp.Or(g.Machines, g.Activations*g.Units()), MaxMachines)
}

// plus returns one grant that gives what two like ones do. A license that needs no activation lifts the other's limit.
func (g Grant) plus(h Grant) Grant {
	sum := g
	sum.Amount += h.Amount
	sum.TrialAmount += h.TrialAmount
	sum.Quantity = g.Units() + h.Units()
	sum.Activations = min(g.Activations, h.Activations)
	sum.Machines = 0
	if limit := g.MachineLimit() + h.MachineLimit(); sum.Activations != 0 && limit != sum.MachineLimit() {
		sum.Machines = limit
	}
	return sum
}

// ExpiresPeriod is the Expires of credits that lapse when the next interval's start, or when access ends.
const ExpiresPeriod = "period"

func (g Grant) lifetime() credit.Lifetime {
	return credit.Lifetime{Period: g.Expires == ExpiresPeriod, Days: g.ExpiresDays}
}

func (g Grant) lapses() bool { return g.lifetime() != credit.Lifetime{} }

// Units is the quantity of a license or an entitlement, and zero for any other grant.
func (g Grant) Units() int64 {
	if g.Type != GrantLicense && g.Type != GrantEntitlement {
		return 0
	}
	return max(g.Quantity, 1)
}

// IsLike reports whether two grants give the same thing, in whatever amount.
func (g Grant) IsLike(h Grant) bool {
	return g.Type == h.Type && g.Product == h.Product && g.Name == h.Name && g.Destination == h.Destination && g.lifetime() == h.lifetime()
}

// mergeGrants adds some units of a product's grants to a list. Equal grants of different products become one.
func mergeGrants(merged, grants []Grant, units int64) []Grant {
	merged = slices.Clone(merged)
	// Two licenses in one product are two keys, so each grant of the list takes in at most one of the product's.
	unmatched := slices.Clone(merged)
	for _, g := range grants {
		g.Amount *= units
		if g.Units()*units > 1 {
			g.Quantity = g.Units() * units
		}
		i := slices.IndexFunc(unmatched, g.IsLike)
		if i < 0 {
			merged = append(merged, g)
			continue
		}
		unmatched[i] = Grant{}
		merged[i] = merged[i].plus(g)
	}
	return merged
}

// validate refuses a grant that lacks a field of its type, or has a field of another type.
func (g Grant) validate(path string) error {
	var own Grant
	var err error
	switch g.Type {
	case GrantLicense:
		own = Grant{Type: g.Type, Product: g.Product, Key: g.Key, Quantity: g.Quantity, Activations: g.Activations}
		err = g.validateLicense(path)
	case GrantEntitlement:
		own = Grant{Type: g.Type, Name: g.Name, Quantity: g.Quantity}
		err = CheckID(path+".name", g.Name)
	case GrantDelivery:
		own = Grant{Type: g.Type, Destination: g.Destination}
		err = CheckID(path+".destination", g.Destination)
	case GrantCredits:
		own = Grant{Type: g.Type, Amount: g.Amount, Expires: g.Expires, ExpiresDays: g.ExpiresDays, TrialAmount: g.TrialAmount}
		err = g.validateCredits(path)
	default:
		err = refusal.Invalid.Errorf(path+".type", "must be license, credits, entitlement or delivery")
	}
	if err == nil && (g.Quantity < 0 || g.Quantity > MaxQuantity) {
		err = refusal.Invalid.Errorf(path+".quantity", "must be a whole number from 1 to %d", MaxQuantity)
	}
	if err == nil && g != own {
		err = refusal.Invalid.Errorf(path, "has a field that a %s grant does not take", g.Type)
	}
	return err
}

func (g Grant) validateLicense(path string) error {
	err := CheckID(path+".product", g.Product)
	if g.Key != "" {
		err = cmp.Or(err, CheckProviderID(path+".key", g.Key))
	}
	if g.Activations < 0 || g.Activations > MaxMachines {
		err = cmp.Or(err, refusal.Invalid.Errorf(path+".activations", "must be a whole number from 1 to %d", MaxMachines))
	}
	return err
}

func (g Grant) validateCredits(path string) error {
	switch {
	case g.Amount < 1 || g.Amount > MaxCredits:
		return refusal.Invalid.Errorf(path+".amount", "must be a whole number from 1 to %d", MaxCredits)
	case g.TrialAmount < 0 || g.TrialAmount > MaxCredits:
		return refusal.Invalid.Errorf(path+".trial_amount", "must be a whole number from 1 to %d", MaxCredits)
	case g.ExpiresDays < 0 || g.ExpiresDays > MaxExpiresDays:
		return refusal.Invalid.Errorf(path+".expires_days", "must be a whole number from 1 to %d", MaxExpiresDays)
	case g.Expires != "" && g.Expires != ExpiresPeriod:
		return refusal.Invalid.Errorf(path+".expires", "must be %s; for a number of days, use expires_days", ExpiresPeriod)
	case g.Expires != "" && g.ExpiresDays != 0:
		return refusal.Invalid.Errorf(path, "takes expires or expires_days, not both")
	}
	return nil
}

// Terms are a price and what it buys.
type Terms struct {
	// From is when a subscription's later plan starts. It is zero in an order's first terms.
	From event.Time `json:"from"`
	// Amount is the price, of each period for a subscription. A product that sells only by price ids may have none.
	Amount money.Amount `json:"amount"`
	// Currency is the unit of Amount.
	Currency money.Currency `json:"currency"`
	// Grants are what the buyer gets.
	Grants []Grant `json:"grants"`
	// Recurrence is nil for a one-time purchase.
	Recurrence *Recurrence `json:"recurrence"`
}

// Validate refuses terms that cannot be fulfilled.
func (t Terms) Validate() error {
	if len(t.Grants) == 0 {
		return refusal.Invalid.Errorf("grants", "must have 1 to %d entries", MaxGrants)
	}
	return t.ValidateProduct()
}

// ValidateProduct is Validate for a product's terms, which need not grant anything.
func (t Terms) ValidateProduct() error {
	if len(t.Grants) > MaxGrants {
		return refusal.Invalid.Errorf("grants", "must have 1 to %d entries", MaxGrants)
	}
	for i, g := range t.Grants {
		if err := g.validate(fmt.Sprintf("grants[%d]", i)); err != nil {
			return err
		}
	}
	if len(t.Destinations()) > MaxDestinations {
		return refusal.Invalid.Errorf("grants", "may deliver to at most %d destinations", MaxDestinations)
	}
	if t.Recurrence != nil {
		return t.Recurrence.validate()
	}
	return nil
}

// refuseOneTimePeriods refuses credits that go by periods or trials in terms that have none.
func (t Terms) refuseOneTimePeriods() error {
	for i, g := range t.Grants {
		switch {
		case t.Recurrence != nil:
		case g.Expires != "":
			return refusal.Invalid.Errorf(fmt.Sprintf("grants[%d].expires", i), "needs a subscription; for a one-time purchase, use expires_days")
		case g.TrialAmount != 0:
			return refusal.Invalid.Errorf(fmt.Sprintf("grants[%d].trial_amount", i), "needs a subscription")
		}
	}
	return nil
}

// refuseKeys refuses a license key in terms that are not being moved in.
func (t Terms) refuseKeys() error {
	if i := slices.IndexFunc(t.Grants, func(g Grant) bool { return g.Key != "" }); i >= 0 {
		return refusal.Invalid.Errorf(fmt.Sprintf("grants[%d].key", i), "is taken only with fulfilled_by or paid_through; a new license gets a key of its own")
	}
	return nil
}

// firstDifference names the first field in which two terms differ, or returns "". The order of their grants does not count.
func (t Terms) firstDifference(u Terms) string {
	switch {
	case t.Amount.Cmp(u.Amount) != 0:
		return "amount"
	case t.Currency != u.Currency:
		return "currency"
	case !slices.Equal(sortGrants(t.Grants), sortGrants(u.Grants)):
		return "grants"
	case *cmp.Or(t.Recurrence, &Recurrence{}) != *cmp.Or(u.Recurrence, &Recurrence{}):
		return "subscription"
	}
	return ""
}

func sortGrants(grants []Grant) []Grant {
	return slices.SortedFunc(slices.Values(grants), func(a, b Grant) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
}

// grantsOf returns the grants of one type.
func (t Terms) grantsOf(grantType GrantType) []Grant {
	return slices.DeleteFunc(slices.Clone(t.Grants), func(g Grant) bool { return g.Type != grantType })
}

// credits is the sum of the credits that the terms give.
func (t Terms) credits() int64 {
	var sum int64
	for _, g := range t.grantsOf(GrantCredits) {
		sum += g.Amount
	}
	return sum
}

// Destinations lists where the terms deliver, each once.
func (t Terms) Destinations() []string {
	var names []string
	for _, g := range t.grantsOf(GrantDelivery) {
		names = appendNew(names, g.Destination)
	}
	return names
}

// entitlements maps each access that the terms give to its quantity.
func (t Terms) entitlements() map[string]int64 {
	quantities := map[string]int64{}
	for _, g := range t.grantsOf(GrantEntitlement) {
		quantities[g.Name] = max(quantities[g.Name], g.Units())
	}
	return quantities
}

// isFree reports whether the terms state a price of nothing.
func (t Terms) isFree() bool { return t.Amount.Known() && !t.Amount.Positive() }

// needsCustomer reports whether the terms give anything that is kept on a customer.
func (t Terms) needsCustomer() bool {
	return slices.ContainsFunc(t.Grants, func(g Grant) bool { return g.Type == GrantCredits || g.Type == GrantEntitlement })
}

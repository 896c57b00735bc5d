package ledger_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func giving(grants ...ledger.Grant) ledger.Terms {
	return ledger.Terms{Amount: "49.00", Currency: "USD", Grants: grants}
}

func license(product string) ledger.Grant {
	return ledger.Grant{Type: ledger.GrantLicense, Product: product}
}
func creditsOf(n int64) ledger.Grant { return ledger.Grant{Type: ledger.GrantCredits, Amount: n} }
func entitlement(name string) ledger.Grant {
	return ledger.Grant{Type: ledger.GrantEntitlement, Name: name}
}
func deliveryTo(name string) ledger.Grant {
	return ledger.Grant{Type: ledger.GrantDelivery, Destination: name}
}

// numbered makes n things with different names.
func numbered[T any](n int, prefix string, build func(name string) T) (things []T) {
	for i := range n {
		things = append(things, build(fmt.Sprint(prefix, i)))
	}
	return things
}

func every(r ledger.Recurrence) ledger.Terms {
	t := terms(true)
	t.Recurrence = &r
	return t
}

func TestTermsThatCannotBeFulfilledAreRefusedByField(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	for name, c := range map[string]struct {
		terms ledger.Terms
		field string
	}{
		"no grants":              {giving(), "grants"},
		"20 grants":              {giving(numbered(20, "p", license)...), ""},
		"21 grants":              {giving(numbered(21, "p", license)...), "grants"},
		"5 destinations":         {giving(append(numbered(5, "d", deliveryTo), deliveryTo("d0"), license("pro"))...), ""},
		"6 destinations":         {giving(numbered(6, "d", deliveryTo)...), "grants"},
		"no credits":             {giving(creditsOf(0)), "grants[0].amount"},
		"the bounds of credits":  {giving(creditsOf(1), creditsOf(ledger.MaxCredits)), ""},
		"too many credits":       {giving(creditsOf(ledger.MaxCredits + 1)), "grants[0].amount"},
		"no product":             {giving(creditsOf(1), ledger.Grant{Type: ledger.GrantLicense, Key: "k"}), "grants[1].product"},
		"a key with a space":     {giving(ledger.Grant{Type: ledger.GrantLicense, Product: "pro", Key: " k"}), "grants[0].key"},
		"no name":                {giving(entitlement("")), "grants[0].name"},
		"no destination":         {giving(deliveryTo("")), "grants[0].destination"},
		"an unknown type":        {giving(ledger.Grant{Type: "gift", Name: "x"}), "grants[0].type"},
		"another type's field":   {giving(ledger.Grant{Type: ledger.GrantEntitlement, Name: "x", Amount: 1}), "grants[0]"},
		"an unknown interval":    {every(ledger.Recurrence{Interval: "hour"}), "subscription.interval"},
		"the longest recurrence": {every(ledger.Recurrence{Interval: "day", Count: 366, GraceDays: 366}), ""},
		"no grace":               {every(ledger.Recurrence{Interval: "day"}), ""},
		"a negative count":       {every(ledger.Recurrence{Interval: "day", Count: -1}), "subscription.interval_count"},
		"too high a count":       {every(ledger.Recurrence{Interval: "day", Count: 367}), "subscription.interval_count"},
		"a negative grace":       {every(ledger.Recurrence{Interval: "day", GraceDays: -1}), "subscription.grace_days"},
		"too long a grace":       {every(ledger.Recurrence{Interval: "day", GraceDays: 367}), "subscription.grace_days"},
	} {
		w.expectVerdict(name, c.terms.Validate(), refusal.Invalid, c.field)
	}
}

func TestAnIdIsShortPrintableAndSafeInAURL(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	for id, field := range map[string]string{
		"a": "", "a.b@c": "", strings.Repeat("é", 128): "",
		"": "id", "..": "id", "a b": "id", "a/b": "id", "a\n": "id", "a\xff": "id", strings.Repeat("a", 129): "id",
	} {
		w.expectVerdict(id, ledger.CheckID("id", id), refusal.Invalid, field)
	}
	for id, field := range map[string]string{
		"a b/c": "", strings.Repeat("a", 255): "", "": "id", " a": "id", "a\x00b": "id", strings.Repeat("a", 256): "id",
	} {
		w.expectVerdict(id, ledger.CheckProviderID("id", id), refusal.Invalid, field)
	}
}

func TestARefusalNamesItsFieldIfItHasOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	expectEqual(w, "with a field", refusal.Invalid.Errorf("amount", "is %d", 3).Error(), "amount: is 3")
	expectEqual(w, "without", refusal.NotFound.Errorf("", "no such order").Error(), "no such order")
}

func TestARegistrationThatIsWrongInItselfIsRefusedByField(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	keyed := giving(ledger.Grant{Type: ledger.GrantLicense, Product: "pro", Key: "OLD"})
	for name, c := range map[string]struct {
		r     ledger.Registration
		field string
	}{
		"a license for nobody":     {ledger.Registration{ID: "o", Terms: giving(license("pro"))}, ""},
		"no id":                    {ledger.Registration{Terms: giving(license("pro"))}, "id"},
		"no grants":                {ledger.Registration{ID: "o"}, "grants"},
		"credits for nobody":       {ledger.Registration{ID: "o", Terms: giving(creditsOf(1))}, "customer"},
		"access for nobody":        {ledger.Registration{ID: "o", Terms: giving(entitlement("course"))}, "customer"},
		"a bad customer":           {ledger.Registration{ID: "o", Terms: terms(false), Customer: "a b"}, "customer"},
		"a key for a new license":  {ledger.Registration{ID: "o", Terms: keyed}, "grants[0].key"},
		"a subscription paid once": {ledger.Registration{ID: "o", Terms: terms(true), Customer: "c", MovedIn: ledger.MovedIn{Payment: "p"}}, "fulfilled_by"},
		"a purchase paid through":  {ledger.Registration{ID: "o", Terms: terms(false), Customer: "c", MovedIn: ledger.MovedIn{PaidThrough: 1}}, "paid_through"},
	} {
		w.expectVerdict(name, c.r.Validate(), refusal.Invalid, c.field)
	}
}

func TestRegisteringAgainNeedsTheSameTerms(t *testing.T) {
	t.Parallel()
	for field, change := range map[string]func(*ledger.Registration){
		"":             func(r *ledger.Registration) { r.Terms.Amount = "49"; slices.Reverse(r.Terms.Grants) },
		"customer":     func(r *ledger.Registration) { r.Customer = "user-8" },
		"metadata":     func(r *ledger.Registration) { r.Metadata = []byte(`{"a":1}`) },
		"fulfilled_by": func(r *ledger.Registration) { r.MovedIn.Payment = "p1" },
		"paid_through": func(r *ledger.Registration) { r.MovedIn.PaidThrough = 1 },
		"amount":       func(r *ledger.Registration) { r.Terms.Amount = "50" },
		"currency":     func(r *ledger.Registration) { r.Terms.Currency = "EUR" },
		"grants":       func(r *ledger.Registration) { r.Terms.Grants[0].Amount++ },
		"subscription": func(r *ledger.Registration) { r.Terms = terms(true) },
	} {
		w := registered(t)
		r := ledger.Registration{ID: "o", Terms: terms(false), Customer: "user-9"}
		change(&r)
		w.expectVerdict("another "+field, w.try(func(tx *store.Tx) error { return ledger.RegisterOrder(tx, r) }), refusal.Conflict, field)
	}
}

func TestAPeriodWithNoStatedEndLastsItsInterval(t *testing.T) {
	t.Parallel()
	for r, want := range map[ledger.Recurrence]string{
		{Interval: "day", Count: 10}: "2027-01-11", {Interval: "week", Count: 2}: "2027-01-15",
		{Interval: "month", Count: 3}: "2027-04-01", {Interval: "year", Count: 2}: "2029-01-01",
	} {
		w := newWorld(t, "stripe")
		w.do(register("o", every(r), w.attempt(ledger.ByReference, "r")))
		w.state(paid("p1", "r"))
		w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course to " + want + "] reviews=[]")
	}
}

func TestActivationsAndTrialCreditsHaveBounds(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	for grant, field := range map[ledger.Grant]string{
		activations(-1): "grants[0].activations", activations(ledger.MaxMachines): "", activations(ledger.MaxMachines + 1): "grants[0].activations",
		withTrial(creditsOf(1), -1): "grants[0].trial_amount", withTrial(creditsOf(1), ledger.MaxCredits): "", withTrial(creditsOf(1), ledger.MaxCredits+1): "grants[0].trial_amount",
	} {
		w.expectVerdict(fmt.Sprint(grant), everyMonth(grant).Validate(), refusal.Invalid, field)
	}
}

package ledger

import (
	"fmt"
	"slices"
	"time"

	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

const day = 24 * time.Hour

// These limits on an order keep every rule within one transaction.
const (
	MaxGrants       = 20
	MaxDestinations = 5
	MaxAttempts     = 100
	// MaxNewAttempts is how many attempts one request may add.
	MaxNewAttempts = 25
	MaxPlans       = 50
	// MaxTrialProducts is how many of an order's products may have trial credits. Each takes an item to claim them.
	MaxTrialProducts = 20
	// MaxCredits is the most in one grant, debit or adjustment.
	MaxCredits = 1_000_000_000_000
	// MaxExpiresDays is the longest that credits can last, if they lapse.
	MaxExpiresDays = 3650
	// MaxMachines is the most machines that one license key is activated on, whatever its quantity.
	MaxMachines = 2000
	// MaxQuantity is the most units of one item, license or entitlement.
	MaxQuantity = 1_000_000_000
	// maxListed bounds each list in an order. A payment or a review that drops off is still stored by itself.
	maxListed = 100
)

// These sizes, in bytes, keep room in an item for what must never be refused.
const (
	// maxPlansSize bounds an order's plans and products together, so that its payments still fit.
	maxPlansSize = 256 << 10
	// maxOrderSize is the size past which an order drops its oldest history.
	maxOrderSize = 360 << 10
	// maxCustomerSize is the size up to which a customer takes further entitlements. A full customer can still spend credits and be refunded.
	maxCustomerSize = 380 << 10
)

// These are DynamoDB's limits, less room for an item's key and index attributes. No retry gets past one of them.
const (
	maxItemSize         = 397 << 10
	maxTransactionSize  = 3800 << 10
	maxTransactionItems = 100
)

// whyTooLarge says which of an order's limits some lines would take it past, or returns "".
func whyTooLarge(o *Order, lines []soldLine) string {
	lines, _ = splitKnown(lines)
	if len(lines) == 0 {
		return ""
	}
	var merged []Grant
	for _, line := range lines {
		units := max(line.Quantity, -line.Quantity)
		tooMany := slices.ContainsFunc(line.terms.Grants, func(g Grant) bool { return g.Units() > MaxQuantity/units })
		if tooMany || units > MaxQuantity || line.terms.credits() > MaxGrants*MaxCredits/units {
			return fmt.Sprintf("%d units of product %s are more than one order can give.", units, line.offer.Product)
		}
		if line.Quantity > 0 {
			merged = mergeGrants(merged, line.terms.Grants, units)
		}
	}
	grown := *o
	grown.Catalog = o.Catalog.with(lines)
	switch {
	case len(merged) > MaxGrants || grown.countLicenses() > MaxGrants || grown.countDestinations() > MaxDestinations:
		return fmt.Sprintf("Its products come to more than the %d grants or %d destinations that one order can have.", MaxGrants, MaxDestinations)
	case grown.countTrialProducts() > MaxTrialProducts:
		return fmt.Sprintf("More of its products have trial credits than the %d that one order can have.", MaxTrialProducts)
	case store.SizeOf(grown.Catalog)+store.SizeOf(o.Plans) > maxPlansSize:
		return fmt.Sprintf("Its products would take the order's terms past %d KB.", maxPlansSize>>10)
	}
	return ""
}

// tooLarge refuses a change that can never be stored. The order that it concerns may be empty.
func tooLarge(order, format string, args ...any) error {
	return &refusal.Error{Code: refusal.Conflict, Cause: fmt.Sprintf(format, args...), Order: order}
}

// CheckSize refuses a changeset that the table would never take, naming the order that it is for.
func CheckSize(changes store.Changeset) error {
	items := slices.Concat(changes.Puts, changes.Checks)
	order := ""
	subject := "this change"
	if i := slices.IndexFunc(items, func(item store.Item) bool { return item.Key.Kind() == KindOrder }); i >= 0 {
		order = items[i].Key.Name()
		subject += " to order " + order
	}
	total := 0
	for _, item := range changes.Puts {
		if len(item.Doc) > maxItemSize {
			return tooLarge(order, "%s would take the stored %s past the limit of 400 KB", subject, item.Key.Kind())
		}
		total += len(item.Doc)
	}
	if len(items) > maxTransactionItems || total > maxTransactionSize {
		return tooLarge(order, "%s needs more than the %d items or 4 MB that one transaction can hold", subject, maxTransactionItems)
	}
	return nil
}

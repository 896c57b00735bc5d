package ledger

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// License is a key that an order was given. The order keeps it through revoking and restoring.
type License struct {
	// Product is what it unlocks.
	Product string `json:"product"`
	// Key is what the buyer types.
	Key string `json:"key"`
}

// LicenseOwner leads from a license key to its order, which alone says whether the key is valid. It also has the key's activations.
type LicenseOwner struct {
	// Order is the order's id.
	Order string `json:"order"`
	// Replaced is set once the order has another key in its place.
	Replaced bool `json:"replaced"`
	// Machines are those that it is activated on, oldest first.
	Machines []Machine `json:"machines,omitempty"`
	// Freed has the times at which its buyer lately freed a machine.
	Freed []event.Time `json:"freed,omitempty"`
}

// IndexKeys puts the pointer in no index.
func (*LicenseOwner) IndexKeys() store.IndexKeys { return store.IndexKeys{} }

// issueLicenses gives every license grant of every plan and product a key, if it has none yet.
func issueLicenses(tx *store.Tx, o *Order) {
	for _, terms := range o.allTerms() {
		for _, g := range o.grantsLackingKeys(terms) {
			key := g.Key
			if key == "" {
				key = o.deriveLicenseKey(tx, g.Product)
			}
			o.issueLicense(tx, g.Product, key)
		}
	}
}

func (o *Order) issueLicense(tx *store.Tx, product, key string) {
	o.Licenses = append(o.Licenses, License{Product: product, Key: key})
	store.Create[LicenseOwner](tx, LicenseKey(key)).Order = o.ID
}

// licenseLength is the number of characters in a key of our own form, without its dashes.
const licenseLength = 25

// deriveLicenseKey makes an order's next key for a product: five groups of five characters, which is 125 bits that only the stack can work out.
func (o *Order) deriveLicenseKey(tx *store.Tx, product string) string {
	earlier := slices.DeleteFunc(slices.Clone(o.Licenses), func(l License) bool { return l.Product != product })
	text := tx.Derive(licenseLength, "license", o.origin(firstOf(o.Attempts)), product, strconv.Itoa(len(earlier)))
	return inGroups(strings.ToUpper(text))
}

func inGroups(text string) string {
	var groups []string
	for group := range slices.Chunk([]byte(text), 5) {
		groups = append(groups, string(group))
	}
	return strings.Join(groups, "-")
}

// grantsLackingKeys returns the license grants of some terms that the order has no key for, as they stand in those terms.
func (o *Order) grantsLackingKeys(terms Terms) []Grant {
	var lacking []Grant
	for i, g := range o.GrantsWithKeys(terms) {
		if g.Type == GrantLicense && g.Key == "" {
			lacking = append(lacking, terms.Grants[i])
		}
	}
	return lacking
}

// GrantsWithKeys returns the grants of some terms with the order's license keys filled in. A product keeps its key from plan to plan.
func (o *Order) GrantsWithKeys(terms Terms) []Grant {
	grants := slices.Clone(terms.Grants)
	unused := slices.Clone(o.Licenses)
	for i, g := range grants {
		if g.Type != GrantLicense {
			continue
		}
		grants[i].Key = ""
		if j := slices.IndexFunc(unused, func(l License) bool { return l.Product == g.Product }); j >= 0 {
			grants[i].Key = unused[j].Key
			unused = slices.Delete(unused, j, j+1)
		}
	}
	return grants
}

// spellLicense returns the key of our own form that a person meant, or "" if their text is not one.
func spellLicense(typed string) string {
	text := strings.Map(func(r rune) rune {
		r = unicode.ToUpper(r)
		switch {
		case unicode.In(r, unicode.White_Space, unicode.Dash, unicode.Cf):
			return -1
		case r == 'O':
			return '0'
		case r == 'I' || r == 'L':
			return '1'
		}
		return r
	}, typed)
	if len(text) != licenseLength || strings.Trim(strings.ToLower(text), store.Alphabet) != "" {
		return ""
	}
	return inGroups(text)
}

// FindLicense returns where a license is stored, however its key was typed. A moved-in key that is spelled just so comes first.
func FindLicense(tx *store.Tx, typed string) (store.Key, *LicenseOwner) {
	key := LicenseKey(typed)
	owner := store.Peek[LicenseOwner](tx, key)
	if meant := spellLicense(typed); meant != "" && owner.Order == "" {
		key = LicenseKey(meant)
		owner = store.Peek[LicenseOwner](tx, key)
	}
	return key, owner
}

// ReplaceLicenses gives an order new license keys and a new status URL, and ends its thank-you page. The old ones stop working at once.
// If the caller names the key that leaked and that has been replaced already, nothing changes.
// Mailers are the names of the stack's mail destinations, in order.
func ReplaceLicenses(tx *store.Tx, id, leaked string, mailers []string, by Operator) error {
	// A request that names no key is a new replacement each time, however soon it follows another.
	action := "replace " + cmp.Or(leaked, tx.Call)
	return actOnOrder(tx, id, by, action, func(o *Order) error { return replaceLicenses(tx, o, leaked, mailers, by) })
}

func replaceLicenses(tx *store.Tx, o *Order, leaked string, mailers []string, by Operator) error {
	if leaked != "" {
		key, owner := FindLicense(tx, leaked)
		if owner.Order != o.ID {
			return refusal.Invalid.Errorf("key", "is no key of order %s", o.ID)
		}
		if _, current := o.licenseAt(key); !current {
			return nil
		}
	}
	if o.Status != Fulfilled || len(o.Licenses) == 0 {
		return refusal.Conflict.Errorf("", "order %s has no license that stands, so there is no key to replace", o.ID)
	}
	old := o.Licenses
	o.Licenses = nil
	o.Replacements++
	o.Token = o.deriveToken(tx, firstOf(o.Attempts))
	for _, license := range old {
		*store.Get[LicenseOwner](tx, LicenseKey(license.Key)) = LicenseOwner{Order: o.ID, Replaced: true}
		o.issueLicense(tx, license.Product, o.deriveLicenseKey(tx, license.Product))
	}
	addHistory(tx, o, string(LicenseReplaced), by.Note, by.Name)
	notifyDestinations(tx, o, change{message: LicenseReplaced})
	mailReplacement(tx, o, mailers)
	return nil
}

// licenseAt returns the order's license that is stored under a key, if it still has that one.
func (o *Order) licenseAt(key store.Key) (_ License, current bool) {
	if i := slices.IndexFunc(o.Licenses, func(l License) bool { return LicenseKey(l.Key) == key }); i >= 0 {
		return o.Licenses[i], true
	}
	return License{}, false
}

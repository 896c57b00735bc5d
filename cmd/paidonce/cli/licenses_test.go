package cli_test

import (
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
)

func TestALicenseIsActivatedFreedAndReplaced(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{})
	key := read[wire.Order](s, "orders put 1 --free --license app --activations 1").AnyLicenseKey()
	s.exits(6, "licenses verify --machine a "+key, "Reason not_activated", "not activated on that machine")
	s.piping(strings.ToLower(key)).ok(`licenses activate --machine a --name "Office PC"`, "Valid yes", "Machines 1 of 1")
	s.exits(4, "licenses activate --machine b "+key, "as many machines as it allows")
	s.ok("orders show 1", "license app (activations: 1)", "(Office PC) for app")
	s.ok("licenses deactivate --machine a "+key, "Machines 0 of 1")
	s.ok("licenses activate --machine b " + key)
	s.exits(4, "licenses deactivate --machine b "+key, "the seller can free")
	scenario.Want(t, "machines", read[wire.Order](s, "licenses free 1 --machine b").Licenses[0].Machines, nil)

	next := read[wire.Order](s, "licenses replace 1 --note leaked").AnyLicenseKey()
	s.exits(6, "licenses verify "+key, "was replaced")
	s.ok("licenses verify "+next, "Valid yes")
}

func TestAProductKeepsItsPageAndItsLimitUntilTheyAreChanged(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{})
	s.exits(2, "products put app --activations 2", "needs a license")
	s.exits(2, "products put app --page-message Hello", "needs --page-title")
	s.ok("products put app --license app --activations 2 --page-title Shop --page-message Hello")
	s.ok("products put app --license app/3 --page-title Store", "license app × 3 (activations: 2 each)", "Page Store: Hello")
	product := read[wire.Product](s, `products put app --activations 0 --page-title ""`)
	if product.Page != nil || product.Grants[0].Activations != 0 {
		t.Errorf("it is %+v", product)
	}
}

package ledger_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func (w *world) verify(key string) (answer string) {
	w.t.Helper()
	w.do(func(tx *store.Tx) error {
		state := ledger.LookUpLicense(tx, key)
		answer = fmt.Sprintf("%q %t", state.Product, state.Fault == "")
		return nil
	})
	return answer
}

func TestALicenseIsValidWhileItsOrderStandsHoweverItIsTyped(t *testing.T) {
	t.Parallel()
	w := sold(t)
	key := w.order().Licenses[0].Key
	if !regexp.MustCompile(`^[0-9A-Z]{5}(-[0-9A-Z]{5}){4}$`).MatchString(key) {
		t.Errorf("the key is %q", key)
	}
	expectEqual(w, "a retyped key", w.verify(" "+strings.ToLower(key)+"\n"), `"pro" true`)
	expectEqual(w, "an unknown key", w.verify("NO-SUCH-KEY"), `"" false`)
	w.do(revokeByHand)
	expectEqual(w, "a revoked key", w.verify(key), `"pro" false`)
}

func TestEachSeatGetsAKeyOfItsOwn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.do(register("o", giving(license("pro"), license("pro"), license("team")), w.attempt(ledger.ByReference, "r")))
	w.state(paid("p1", "r"))
	answers := map[string]string{}
	for _, g := range w.order().GrantsWithKeys(w.order().Terms) {
		answers[g.Key] = w.verify(g.Key)
	}
	expectEqual(w, "the keys", slices.Sorted(maps.Values(answers)), []string{`"pro" true`, `"pro" true`, `"team" true`})
}

// A sale that is replayed on a restored table must get the keys that its buyer already has, even from a later release.
func TestASaleAlwaysGetsTheSameKeyAndEachReplacementANewOne(t *testing.T) {
	t.Parallel()
	w := sold(t)
	keys := []string{w.order().Licenses[0].Key}
	expectEqual(w, "the first key", keys[0], "48S8T-NSFCR-ZGENV-3JANX-K8FZB")
	for range 2 {
		key := w.after(replaces("")).order().Licenses[0].Key
		expectEqual(w, "whether the new key is an earlier one", slices.Contains(keys, key), false)
		keys = append(keys, key)
	}
}

func TestAKeyWhoseOrderDoesNotHaveItIsUnknownAndNotReplaced(t *testing.T) {
	t.Parallel()
	w := registered(t).after(keepsFromBefore(ledger.KindOrder, pays(paid("p1", "r"))))
	expectEqual(w, "the fault", w.lookUp(sold(t).order().Licenses[0].Key).Fault, ledger.UnknownKey)
}

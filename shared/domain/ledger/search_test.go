package ledger_test

import (
	"slices"
	"testing"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func TestAnUnacceptedPaymentIsShownToTheCustomerWhomItWouldGoTo(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.do(register("linked", terms(false), w.attempt(ledger.ByLink, "other")))
	w.do(register("short", terms(false), w.attempt(ledger.ByReference, "s")))
	w.state(edited(paid("on-order", "s"), func(p *event.Payment) { p.Status, p.Customer = event.Partial, "user-7" }))
	w.state(linked("names-order", "linked", ""))
	w.state(linked("names-buyer", "user-7", ""))
	w.state(linked("names-both", "o", ""))
	for payment, want := range map[string][]string{"p1": nil, "missing": nil, "on-order": {"user-9"}, "names-order": {"user-9"}, "names-buyer": {"user-7"}, "names-both": {"o"}} {
		got := slices.DeleteFunc([]string{"user-9", "user-7", "linked", "o"}, func(customer string) bool {
			return !ask(w, func(tx *store.Tx) bool { return ledger.IsUnacceptedOf(tx, w.paymentKey(payment), customer) })
		})
		expectEqual(w, "the customers of "+payment, got, want)
	}
}

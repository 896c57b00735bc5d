package cli_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
)

func TestAnOperatorFulfillsRedeliversAndRevokes(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	shop := s.destination("shop", http.StatusOK)
	s.sell("1", "stripe", "--license pro --deliver shop")
	s.exits(2, "orders fulfill 1", "note")
	s.ok("orders fulfill 1 --note \"by bank \x1b[31mtransfer\"")
	key := s.expect("1", ledger.Fulfilled, 100).Grants[1].Key
	s.piping(key+"\n").ok("licenses verify", "Valid yes Product pro")
	s.ok("search "+key, "1 fulfilled 49.00 USD user-1")
	s.exits(4, "orders cancel 1", "only an open order")

	s.ok("orders redeliver 1 --note lost")
	s.ok("orders revoke 1 --note fraud")
	s.delivered("1")
	scenario.Want(t, "deliveries", shop.calls.Load(), 3)
	s.expect("1", ledger.Revoked, 0)
	s.exits(6, "licenses verify "+key, "revoked")
	s.exits(6, "licenses verify UNKNOWN", "never issued")
	s.ok("orders show 1", "Recorded reference ref_1", `by root: by bank \x1b[31mtransfer`, "order.revoked delivered")
	scenario.Want(t, "open orders", len(read[[]wire.OrderSummary](s, "orders list --status open")), 0)
	s.ok("orders list --reference ref_1 --since 2001-01-01", "1 revoked")
	s.exits(3, "search nothing")
}

func TestAnOrderComesFromAFileAndIsPaidByAReport(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	const order = `{"amount": "49.00", "currency": "USD", "customer": "user-1", "grants": [{"type": "credits", "amount": 100}]}`
	s.piping(order).ok("orders put 1 --file - --endpoint stripe --reference cs_1", "Promises credits 100")
	s.piping(order).exits(4, "orders put 1 --file - --amount 50.00", "other terms")
	s.piping(order).exits(2, "orders put 2 --file - --reference cs_2", "--endpoint")
	s.piping(strings.Replace(order, `"49.00"`, "49.00", 1)).exits(2, "orders put 2 --file -", "stdin, line 1: amount must be of type string")
	s.exits(2, "orders put 2 --file "+s.file(order)+" --amount 49,00", "amount")
	for range 2 {
		s.ok("payments report --endpoint stripe --id pi_1 --reference cs_1 --amount 49 --currency usd --paid-at 2026-12-31T23:30:00-01:00", "accepted")
	}
	s.expect("1", ledger.Fulfilled, 100)
	s.ok("payments list --since 2027-01-01 --until 2027-01-01", "pi_1 stripe accepted 49 USD 1 2027-01-01 00:30:00Z")
	s.ok("payments list --until 2026-12-31", "None.")
	s.ok("payments list --reversed", "None.")
}

func TestMovingInGrantsNothingAgain(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.sell("1", "stripe", "--license pro --fulfilled-by pi_old --license-key OLD-KEY")
	s.send("stripe --order 1 --payment pi_old")
	s.expect("1", ledger.Fulfilled, 0)
	s.ok("licenses verify OLD-KEY")
	s.ok("orders put 2 --amount 9 --currency USD --entitlement club --customer user-2 --interval month --endpoint stripe --subscription sub_1 --paid-through 2199-01-31")
	s.ok("customers show user-2", "club until 2199-02-01 00:00:00Z")
	for range 2 {
		s.ok("customers adjust user-1 --opening-balance 340 --note moved")
	}
	s.expect("1", ledger.Fulfilled, 340)
}

func TestCreditsAreSpentAndCorrectedOnce(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{})
	s.ok("customers adjust user-1 --amount 100 --note gift")
	for range 2 {
		s.ok("customers debit user-1 --amount 30 --idempotency-key job-1", "-30 70")
	}
	s.exits(4, "customers debit user-1 --amount 71", "balance of 70")
	const correct = "customers adjust user-1 --amount -20 --if-balance 70 --note slip"
	s.ok(correct, "-20 50")
	s.exits(4, correct, "is now 50")
	scenario.Want(t, "history", len(read[[]wire.Entry](s, "customers history user-1")), 3)
}

func TestAnIDThatWouldChangeItsPathIsRefusedAndReachesNoOtherRecord(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "yolfi")
	s.ok("orders put 1 --free --customer ann --credits 100")
	for _, line := range []string{
		"orders put 2?x --free --license pro", "orders put 2/x --free --license pro", "orders put .. --free --license pro", "orders show 1?x",
		"customers show ann?x", "customers show ann/entries", "customers adjust ann?x --amount 5 --note why",
		"products put pro?x --license pro", "endpoints show yolfi?x", "send yolfi --order 1?x",
	} {
		s.exits(2, line, "is not an id or a name")
	}
	scenario.Want(t, "the orders", len(read[[]wire.OrderSummary](s, "orders list")), 1)
	s.exits(3, "products show pro")
	s.expect("1", ledger.Fulfilled, 100)
}

func TestErasingAsksFirst(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.ok("products put course --amount 19.00 --currency EUR --entitlement course --link stripe=plink_1")
	s.send("stripe --product course --email buyer@example.com")
	for _, answer := range []string{"", "y\n"} {
		s.piping(answer).exits(2, "customers erase buyer@example.com", "nothing was changed")
	}
	s.ok("orders list", "buyer@example.com")
	s.piping("buyer@example.com\r\n").ok("customers erase buyer@example.com", "Orders found 1")
	if out := s.ok("orders list --json"); strings.Contains(out, "buyer@") {
		t.Errorf("the address is still there: %s", out)
	}
	s.ok("customers erase buyer@example.com --yes", "Items erased 0")
}

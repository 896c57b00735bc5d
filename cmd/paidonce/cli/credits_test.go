package cli_test

import (
	"testing"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
)

func TestACheckSaysByItsExitCodeWhetherItIsAllowed(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{})
	s.exits(6, "customers check user-1 --credits 1", "Allowed no Reason insufficient_credits Credits 0")
	s.ok("orders put gift --free --customer user-1 --credits 20 --entitlement pro")
	s.ok("customers check user-1 --entitlement pro --credits 20", "Allowed yes Credits 20")
	s.exits(6, "customers check user-1 --entitlement pro --credits 21", "has 20 credits, and needs 21")
	refused := s.exits(6, "customers check user-1 --entitlement team --json", `does not have the entitlement "team"`)
	scenario.Want(t, "the answer", decode[wire.Check](s, refused.out), wire.Check{Reason: ledger.MissingEntitlement, Credits: 20})
	for _, flags := range []string{"", ` --entitlement ""`, ` --entitlement "" --credits 1`, " --credits -1"} {
		s.exits(2, "customers check user-1"+flags)
	}
}

func TestADebitIsRefundedOnceByItsKey(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{})
	s.ok("orders put gift --free --customer user-1 --credits 20 --entitlement pro")
	s.exits(4, "customers debit user-1 --amount 5 --requires team", `does not have the entitlement "team"`)
	s.exits(2, `customers debit user-1 --amount 5 --requires ""`, "must not be empty")
	const key = ` --idempotency-key "jobs/1?try=2 #%"`
	s.exits(3, "customers refund user-1"+key, "no debit")
	s.ok("customers debit user-1 --amount 5 --requires pro"+key, "debit -5 15")
	s.exits(2, "customers refund user-1 --amount 0"+key, "at least 1")
	s.exits(2, "customers refund user-1 --amount 6"+key, "more than the 5")
	for range 2 {
		s.ok("customers refund user-1 --amount 3 --note failed"+key, "refund +3 18 debit of", "failed")
	}
	s.exits(4, "customers refund user-1"+key, "refunded once")
	s.ok("orders revoke gift --note abuse")
	s.ok("customers show user-1", "Credits -2 Balance 2 owed")
	s.ok("customers history user-1", "take_back -20 -2 order gift root", "grant +20 20 order gift")
}

func TestAPutChangesOnlyWhatItNamesOfTheCredits(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{})
	for _, x := range []struct{ flags, grants string }{
		{"--interval month --credits 300 --expires period --trial-amount 50", "credits 300 (lapse each period; 50 in a trial)"},
		{"--credits 400", "credits 400 (lapse each period; 50 in a trial)"},
		{"--entitlement pro --grace-days 3", "credits 400 (lapse each period; 50 in a trial), entitlement pro"},
		{"--expires-days 60", "credits 400 (lapse after 60 days; 50 in a trial), entitlement pro"},
		{"--trial-amount 0", "credits 400 (lapse after 60 days), entitlement pro"},
		{"--expires period", "credits 400 (lapse each period), entitlement pro"},
		{"--expires never", "credits 400, entitlement pro"},
		{"--credits 0", "entitlement pro"},
	} {
		s.ok("products put pro "+x.flags, "Grants "+x.grants+" Interval")
	}
	s.exits(2, "products put pro --trial-amount 5", "need --credits")
	s.exits(2, "products put pro --credits 5 --expires period --expires-days 3")
	s.exits(2, "products put pro --credits 5 --expires-days 3651", "3650")
	s.exits(2, "products put pack --credits 5 --expires period", "needs a subscription")

	const both = "credits 300 (lapse each period), credits 10 (lapse after 1 day)"
	s.ok("products put pro --file "+s.file(`{"links": [], "subscription": {"interval": "month"},
		"grants": [{"type": "credits", "amount": 300, "expires": "period"}, {"type": "credits", "amount": 10, "expires_days": 1}]}`), both)
	s.exits(2, "products put pro --credits 500", "several grants of credits")
	s.ok("products put pro --license pro", both+", license pro")

	s.ok("orders put 1 --amount 9 --currency USD --customer user-1 --interval month --credits 100 --expires period --trial-amount 5")
	s.ok("orders plan 1 --amount 19 --credits 200 --from 2199-01-01", "19 USD every month: credits 200 (lapse each period; 5 in a trial)")
}

func TestAFreeOrderNeedsNoPriceAndReadsAsFree(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{})
	for range 2 {
		s.ok("orders put 1 --free --customer user-1 --credits 20 --expires-days 30", "with no payment. Price free Customer", "Granted credits 20 (lapse after 30 days)")
	}
	s.expect("1", ledger.Fulfilled, 20)
	s.ok("orders put 2 --free --amount 49.00 --currency USD --license pro", "Price free (listed at 49.00 USD)")
	s.piping(`{"free": true, "grants": [{"type": "license", "product": "pro"}]}`).ok("orders put 3 --file - --interval month", "Price free Subscription active Interval every month")
	s.ok("orders list", "1 fulfilled free user-1")
	s.exits(2, "orders put 4 --free", "grant nothing")
	s.exits(2, "orders put 4 --license pro", "the price is missing")
}

package cli_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/providers/script"
)

// atEachCardProvider runs a test on a stack whose endpoint "shop" sells a small catalog by price ids.
func atEachCardProvider(t *testing.T, test func(s shell)) {
	t.Helper()
	for _, provider := range []string{"stripe", "paddle"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			s := start(t, local.Options{})
			s.piping(secret).ok("endpoints put shop --account shop --provider " + provider)
			s.ok("products put app --amount 49.00 --currency USD --license app --link shop=price_app")
			s.ok("products put pack --credits 100 --link shop=price_pack")
			s.ok("products put basic --amount 10.00 --currency USD --credits 100 --license editor --interval month --link shop=price_basic --link shop=price_basic_yearly")
			s.ok("products put team --amount 30.00 --currency USD --credits 300 --license editor --entitlement seats/5 --interval month --link shop=price_team")
			test(s)
			s.wantNoReviews()
		})
	}
}

// saleOf returns a customer's only order.
func (s shell) saleOf(customer string) wire.Order {
	s.Helper()
	orders := scenario.Until(s, "the order of "+customer, func() ([]wire.OrderSummary, bool) {
		orders := read[[]wire.OrderSummary](s, "orders list --customer "+customer)
		return orders, len(orders) > 0
	})
	scenario.Want(s, "their orders", len(orders), 1)
	return read[wire.Order](s, "orders show "+orders[0].ID)
}

func licenseKey(o wire.Order) (key string) {
	for _, g := range o.Grants {
		key += g.Key
	}
	return key
}

func TestACartAndAQuantityAreSentFromTheCatalogAndShown(t *testing.T) {
	t.Parallel()
	atEachCardProvider(t, func(s shell) {
		s.send("shop cart --product app/2 --product pack/3 --customer user-9 --shuffle --repeat 2")
		o := s.expect(s.saleOf("user-9").ID, ledger.Fulfilled, 300)
		s.ok("orders show "+o.ID, "Items app × 2, pack × 3", "Granted license app × 2: ", "credits 300")
		s.ok("orders list", "245.00 USD", "app × 2, pack × 3")
		s.ok("licenses verify "+licenseKey(o), "Valid yes Product app Quantity 2")
		s.ok("payments list", "app × 2, pack × 3")
		s.ok("payments show shop "+o.Payments[0].ID, "Charged 245.00 USD", "one_time price_app 2 98.00 USD", "one_time price_pack 3 147.00 USD")
		s.send("shop refund --order " + o.ID)
		s.expect(o.ID, ledger.Revoked, 0)
		scenario.Want(s, "the export", s.export("", "type", "customer", "product", "quantity", "charged", "returned", "period_end"),
			[]string{"payment|user-9|app pack|2 3|245.00||", "refund|user-9|app pack|||245.00|"})

		s.send("shop quantity --product pack --amount 5.00")
		s.expect(s.saleOf("buyer@example.com").ID, ledger.Fulfilled, 300)
		s.send("shop --product pack --named user-1")
		s.expect(s.saleOf("user-1").ID, ledger.Fulfilled, 100)
		s.exits(3, "payments show shop nothing", "there is no payment")
	})
}

func TestAChangeOfPlanStartsFromWhatItsOrderHolds(t *testing.T) {
	t.Parallel()
	atEachCardProvider(t, func(s shell) {
		begun := time.Now().UTC().Truncate(time.Second).AddDate(0, 0, -16)
		end := script.MonthAfter(begun)
		halfway := begun.Add(end.Sub(begun) / 2)
		s.send("shop --product basic --customer user-9 --at " + begun.Format(time.RFC3339))
		o := s.expect(s.saleOf("user-9").ID, ledger.Fulfilled, 100)
		key := licenseKey(o)

		s.send("shop upgrade --product team/2 --customer user-9 --shuffle --at " + halfway.Format(time.RFC3339))
		o = s.expect(o.ID, ledger.Fulfilled, 350)
		scenario.Want(s, "the end of access", o.Subscription.AccessUntil, end)
		s.ok("orders show "+o.ID, "Items team × 2", "Interval every month", "entitlement seats × 10", "license editor × 2: "+key)
		s.ok("customers show user-9", "Entitlement seats × 10 until")
		rest := halfway.Format(time.DateOnly) + " to " + end.Format(time.DateOnly)
		s.ok("payments show shop "+o.Payments[1].ID, "Charged 25.00 USD", "proration price_basic -1 -5.00 USD "+rest, "proration price_team 2 30.00 USD "+rest)
		scenario.Want(s, "the first period", s.export("", "product", "quantity", "period_start", "period_end")[0],
			"basic|1|"+begun.Format(time.RFC3339)+"|"+end.Format(time.RFC3339))

		s.exits(2, "send shop upgrade --product team/2 --order "+o.ID, "has these items already")
		s.send("shop downgrade --product team --subscription " + o.Payments[0].Subscription)
		s.ok("licenses verify "+key, "Valid yes Product editor Quantity 1")
		s.send("shop renewal --customer user-9 --at " + end.Format(time.RFC3339))
		o = s.saleOf("user-9")
		s.ok("payments show shop "+o.Payments[len(o.Payments)-1].ID, "period price_team 1 30.00 USD")
		s.send("shop cancel --customer user-9")
		s.ok("orders show "+o.ID, "Subscription cancelled")
	})
}

func TestChangesOfPlanSentAtOnceKeepTheirOrder(t *testing.T) {
	t.Parallel()
	atEachCardProvider(t, func(s shell) {
		s.send("shop cart --product basic --product app")
		for _, change := range []struct {
			story string
			seats int64
		}{{"upgrade", 4}, {"downgrade", 2}, {"upgrade", 3}} {
			s.send(fmt.Sprintf("shop %s --product basic/%d", change.story, change.seats))
			s.ok("orders show "+s.saleOf("buyer@example.com").ID, fmt.Sprintf("license editor × %d", change.seats), "license app")
		}
	})
}

func TestAYearlyPriceOnAMonthlyProductIsNotShownAsMonthly(t *testing.T) {
	t.Parallel()
	atEachCardProvider(t, func(s shell) {
		s.send("shop --product basic --link price_basic_yearly --amount 100.00 --period-end " + time.Now().AddDate(1, 0, 0).Format(time.DateOnly))
		o := s.expect(s.saleOf("buyer@example.com").ID, ledger.Fulfilled, 100)
		for _, line := range []string{"orders list", "orders show " + o.ID} {
			if out := s.ok(line, "100.00 USD as last billed"); strings.Contains(out, "USD every") {
				s.Errorf("%s gives the price an interval:\n%s", line, out)
			}
		}
	})
}

func TestARegisteredSubscriptionIsUpgradedToAProduct(t *testing.T) {
	t.Parallel()
	atEachCardProvider(t, func(s shell) {
		s.sell("1", "shop", "--interval month")
		s.send("shop --order 1")
		s.send("shop upgrade --order 1 --product team/2")
		s.ok("orders show 1", "Items team × 2", "entitlement seats × 10")
	})
}

func TestSendSaysWhatAStoryOfItemsLacks(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.ok("products put course --amount 19.00 --currency USD --license course --link stripe=plink_1")
	s.ok("products put unsold --amount 19.00 --currency USD --license course")
	s.sell("once", "stripe", "")
	s.sell("monthly", "stripe", "--interval month")
	s.send("stripe --order monthly")
	events := s.ok("events list --all --json")
	for line, says := range map[string]string{
		"quantity --product course":             "no price id at stripe",
		"--product course/2":                    "no price id at stripe",
		"--product unsold":                      "no link at stripe",
		"--product course/0":                    "such as seats/5",
		"cart --order once --product course":    "only in an upgrade or a downgrade",
		"upgrade --product course":              "needs a subscription that has begun",
		"upgrade --order once --product course": "has no subscription at stripe",
		"upgrade --order monthly":               "needs a --product",
		"purchase upgrade --product course":     "first story",
		"--body - --product course":             "sent as it is",
	} {
		s.exits(2, "send stripe "+line, says)
	}
	scenario.Want(t, "events", s.ok("events list --all --json"), events)
}

func TestAProductNeedsNeitherAnAmountNorGrants(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.ok("products put fee --link stripe=price_fee", "Price the provider's Grants nothing")
	s.exits(2, "products put fee --amount 5.00", "go together")
	s.ok("products put fee --amount 5.00 --currency EUR --license a=b*2/3", "Price 5.00 EUR Grants license a=b*2 × 3")
	s.ok("products put fee --amount= --license=", "Price the provider's Grants nothing Links stripe=price_fee")
	s.exits(2, "products put fee --link stripe=plink_1", "amount")
	for _, value := range []string{"seats/", "seats/0", "seats/-1", "seats/1/2", "/2"} {
		s.exits(2, "products put fee --entitlement "+value, "such as seats/5")
	}
	s.exits(2, "orders put 1 --amount 1 --currency USD", "grant nothing")
	s.exits(2, "orders put 1 --license pro", "price is missing")
}

func TestAPlanKeepsTheQuantitiesThatItDoesNotName(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.sell("1", "stripe", "--interval month --license pro/2 --entitlement seats/5")
	s.send("stripe --order 1")
	s.ok("orders plan 1 --entitlement seats/8 --from 2199-03-01", "every month: credits 100, license pro × 2, entitlement seats × 8")
}

func TestAScheduledEndIsShown(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.sell("1", "stripe", "--interval month")
	s.send("stripe --order 1 --subscription sub_1")
	end := time.Now().UTC().Truncate(time.Second).AddDate(0, 0, 20)
	s.send("stripe --body " + s.file(fmt.Sprintf(`{"id":"evt_1","type":"customer.subscription.updated","created":%d,"data":{"object":{
		"id":"sub_1","status":"active","cancel_at":%d}}}`, time.Now().Unix()+1, end.Unix())))
	s.ok("orders show 1", "Cancels at "+end.Format("2006-01-02 15:04:05Z"))
}

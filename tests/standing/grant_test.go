package standing_test

import (
	"slices"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

func TestASubscriptionThatRanOutIsExpiredAndItsCreditsStay(t *testing.T) {
	story(t, "stripe", func(s *shop) {
		s.subscribe(credits, course)
		s.wait(30 * day)
		s.play(sample.Renewal, sample.Sale{Payment: "pi_2", Subscription: "sub_1"})
		s.play(sample.Cancel, sample.Sale{Subscription: "sub_1"})
		s.stands(hasIt + " The subscription is cancelled, and its access ends on 28 Feb 2027.")
		s.page("orders/1").has("Price 49.00 USD every month").lacks("Cancelled every month")

		s.wait(40 * day)
		s.stands("The subscription's access ran out on 28 Feb 2027. The buyer keeps any of its credits that are not spent or lapsed.")
		s.page("orders/1").has("Order 1 Expired", "It has given 200 credits in all.", "100 credits every month They never lapse. Given", "Access to course Ended", "Access ended")
		s.page("orders").has("1 Expired bob")
		s.page("customers/bob").has("Credits 200", "1 Expired bob")
	})
}

func TestAnExpiredSubscriptionSaysThatItsDestinationMayNotKnow(t *testing.T) {
	story(t, "stripe", func(s *shop) {
		s.subscribe(deliveryTo("app"))
		s.send("app", 1, arrives)
		s.wait(40 * day)
		s.send("app", 2, refused)
		s.stands("The subscription's access ran out on 1 Feb 2027. But a delivery to app failed, so your service may not know that.")
	})
}

func (s *shop) changePlan(from time.Duration, grants ...ledger.Grant) {
	s.t.Helper()
	plan := ledger.Terms{Amount: "49.00", Currency: "USD", Grants: grants, From: event.At(time.Now().Add(from))}
	s.do(func(tx *store.Tx) error { return ledger.ChangePlan(tx, "1", plan, "backend") })
}

func TestAccessThatADatedPlanDropsEndsOnThatDate(t *testing.T) {
	story(t, "stripe", func(s *shop) {
		s.subscribe(license, course)
		s.changePlan(10*day, license)
		s.page("orders/1").has("Access to course A change of plan drops it on 11 Jan 2027", "Plan 49.00 USD from 11 Jan 2027")
		s.page("customers/bob").has("course Until 11 Jan 2027")
		s.wait(11 * day)
		s.page("orders/1").lacks("Access to course")
		s.page("customers/bob").has("No access at present.")
	})
}

func TestAPlanFromAfterTheEndIsNotShownAsGiven(t *testing.T) {
	story(t, "stripe", func(s *shop) {
		s.subscribe(course)
		s.changePlan(50*day, license)
		s.wait(60 * day)
		s.page("orders/1").has("Access to course Ended").lacks("License for editor Ended")
		s.revoke()
		s.page("orders/1").has("Access to course Taken back").lacks("License for editor Taken back", "Took back")
	})
}

func TestAPlanFromAfterARevocationIsNotShownAsTakenBack(t *testing.T) {
	story(t, "stripe", func(s *shop) {
		s.subscribe(course)
		s.changePlan(10*day, license)
		s.revoke()
		s.wait(20 * day)
		s.page("orders/1").has("Access to course Taken back", "Took back access to course.").lacks("License for editor Taken back")
	})
}

func TestAPaymentForTimeThatIsOverIsNotSaidToGiveAccess(t *testing.T) {
	story(t, "stripe", func(s *shop) {
		s.register(monthly, course, credits)
		s.play(sample.Purchase, sample.Sale{Subscription: "sub_1", At: time.Now().AddDate(0, -2, 0)})
		s.page("orders/1").has("Fulfilled Gave 100 credits.", "made on 1 Nov 2026")
	})
}

func TestATrialDoesNotShowCreditsAsGiven(t *testing.T) {
	story(t, "stripe", func(s *shop) {
		s.register(monthly, credits, course)
		s.play(sample.Trial, sample.Sale{Subscription: "sub_1"})
		s.page("orders/1").has("It is on trial", "100 credits every month They never lapse. Not given", "Gave access to course.")
	})
}

// offer sells a product under the price id price_NAME.
func (s *shop) offer(name string, recurrence *ledger.Recurrence, grants ...ledger.Grant) {
	s.t.Helper()
	link := ledger.Attempt{Scope: s.source().Scope, Kind: ledger.ByLink, ID: "price_" + name, IsPrice: true}
	product := ledger.Product{Name: name, Terms: ledger.Terms{Grants: grants, Recurrence: recurrence}, Links: []ledger.Attempt{link}}
	s.do(func(tx *store.Tx) error { return ledger.PutProduct(tx, product) })
}

func TestCreditsThatWereBoughtOnceAreNotSaidToRecur(t *testing.T) {
	story(t, "stripe", func(s *shop) {
		s.offer("team", monthly, credits, course)
		s.offer("pack", nil, ledger.Grant{Type: ledger.GrantCredits, Amount: 500}, license)
		s.register(monthly, credits, course)
		s.do(func(tx *store.Tx) error {
			ledger.ApplyArrival(tx, ledger.Arrival{Source: s.source(), Account: "shop", Mode: event.Live, Now: tx.Now, Facts: event.Event{ID: "evt_1", Type: "paid", Payment: &event.Payment{
				IDs: []string{"in_1"}, References: []string{"cs_1"}, Subscription: "sub_1", Status: event.Paid, Currency: "USD", PaidAt: tx.Now,
				Lines: []event.Line{{Kind: event.Period, Price: "price_team", Quantity: 1, Amount: "49.00"}, {Kind: event.OneTime, Price: "price_pack", Quantity: 1, Amount: "10.00"}},
			}}})
			return nil
		})
		s.page("orders/1").has("100 credits every month", "500 credits They never lapse.", "It has given 600 credits in all.")
		s.wait(40 * day)
		s.page("orders/1").has("The buyer keeps what they bought once and any of its credits", "License for editor Active", "Access to course Ended")
	})
}

func TestARevokedOrderSaysWhatItsMoneyAndSpentCreditsCameTo(t *testing.T) {
	story(t, "stripe", func(s *shop) {
		s.sell(credits, license)
		_, err := s.service.Debit(s.t.Context(), "bob", "job", wire.DebitRequest{Amount: 30})
		s.check(err)
		s.revoke()
		s.stands(takenBack + " Not all of its money has been refunded. The customer had spent more credits than still stand, so their balance is -30.")
		s.page("orders/1").has("100 credits They never lapse. Taken back", "License for editor Taken back")
		s.page("customers/bob").has("Taken back Order 1", "by ann -100 balance -30", "Spent", "Given Order 1 , payment pi_1")
	})
}

func TestAnOrderThatWasRefundedBeforeItsPaymentArrivedGaveNothing(t *testing.T) {
	story(t, "stripe", func(s *shop) {
		s.register(nil, credits)
		s.play(sample.Refund, sample.Sale{})
		s.play(sample.Purchase, sample.Sale{})
		s.stands("Its payment went back before this order was fulfilled, so it gave nothing.")
		s.page("orders/1").has("Not given").lacks("Took back", "Taken back")
	})
}

func TestEveryPaymentOfASubscriptionShowsItsPeriod(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"stripe", "paddle", "yolfi", "btcpay", "custom"} {
		t.Run(provider, func(t *testing.T) {
			story(t, provider, func(s *shop) {
				s.register(monthly, course)
				var sale sample.Sale
				if slices.Contains(sample.Stories(s.endpoint), sample.Renewal) {
					sale.Subscription = "sub_1"
				}
				s.play(sample.Purchase, sale)
				s.page("orders/1").has("1 Jan 2027 to 1 Feb 2027 Accepted", "covering 1 Jan 2027 to 1 Feb 2027")
			})
		})
	}
}

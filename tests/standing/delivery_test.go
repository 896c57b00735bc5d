package standing_test

import (
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

const (
	hasIt     = "The buyer has what this order gives."
	takenBack = "What this order gave has been taken back."
	mayLack   = ", so the buyer may lack some or all of it."
	mayHave   = ", so the buyer may still have some or all of it."
)

func TestOneOfTwoDeliveriesThatWasGivenUpShowsUntilItIsMadeGood(t *testing.T) {
	story(t, "stripe", func(s *shop) {
		s.sell(deliveryTo("app"), deliveryTo("forum"))
		s.stands("Fulfilled here, but a delivery to app has not arrived yet and a delivery to forum has not arrived yet" + mayLack)
		s.send("app", 1, refused)
		s.send("forum", 1, arrives)
		s.stands("Fulfilled here, but a delivery to app failed" + mayLack)
		s.decide(ledger.Dismiss)
		s.stands("Fulfilled here, but a delivery to app was given up" + mayLack)
		s.page("orders/1").has("Given up by ann.")

		s.do(func(tx *store.Tx) error { return ledger.Redeliver(tx, "1", "app", ann) })
		s.send("app", 2, arrives)
		s.stands(hasIt)
	})
}

func TestARenewalDoesNotMakeGoodAFulfillmentThatWasGivenUp(t *testing.T) {
	story(t, "stripe", func(s *shop) {
		s.subscribe(deliveryTo("app"))
		s.send("app", 1, refused)
		s.decide(ledger.Dismiss)
		s.wait(30 * day)
		s.play(sample.Renewal, sample.Sale{Payment: "pi_2", Subscription: "sub_1"})
		s.send("app", 2, arrives)
		s.stands("Fulfilled here, but a delivery to app was given up" + mayLack)
	})
}

func TestNothingIsCalledTakenBackUntilTheDestinationHasHeard(t *testing.T) {
	story(t, "stripe", func(s *shop) {
		s.sell(deliveryTo("app"))
		s.send("app", 1, broken)
		s.play(sample.Refund, sample.Sale{})
		s.stands("Revoked here, but a delivery to app may not have arrived" + mayHave)
		s.page("orders/1").has("It waits for the delivery before it.")
		s.decide(ledger.MarkDelivered)
		s.send("app", 2, refused)
		s.stands("Revoked here, but a delivery to app failed" + mayHave)
		s.decide(ledger.Retry)
		s.send("app", 2, arrives)
		s.stands(takenBack)
	})
}

func TestAMailCountsForWhatTheBuyerHasAndNotForWhatWasTakenBack(t *testing.T) {
	story(t, "stripe", func(s *shop) {
		s.sell(license, deliveryTo("mail"))
		s.send("mail", 1, refused)
		s.stands("Fulfilled here, but a mail to the buyer failed" + mayLack)
		s.play(sample.Refund, sample.Sale{})
		s.stands(takenBack)
		s.decide(ledger.Dismiss)
		s.send("mail", 2, arrives)
		s.page("orders/1").has("No mail was sent", "Not needed").lacks("Delivered", "Told")
	})
}

func TestADeliveryMarkedByHandSaysWhoMarkedItAndWhen(t *testing.T) {
	story(t, "stripe", func(s *shop) {
		s.sell(deliveryTo("app"))
		s.send("app", 1, broken)
		s.wait(day)
		review := s.decide(ledger.MarkDelivered)
		d := s.order().Deliveries[0]
		if d.Status != ledger.Delivered || d.State != wire.DeliveryMarked || d.LastOutcome != "marked as delivered by ann" || !d.LastAt.Equal(time.Now()) {
			s.t.Errorf("the delivery is %+v", d)
		}
		s.stands(hasIt)
		s.page("orders/1").has("Marked as delivered by ann. 2 Jan 2027").lacks("Told app")
		s.page("reviews/"+review).has("Outcome Marked as delivered", "Marked as delivered by ann. When 2 Jan 2027")
		s.page("reviews?status=resolved").has("Marked as delivered")
	})
}

func TestAPendingDeliverySaysWhatItWaitsFor(t *testing.T) {
	story(t, "stripe", func(s *shop) {
		s.sell(deliveryTo("app"))
		s.send("app", 1, down)
		s.page("orders/1").has("Tried once: the connection was refused. The next try is on 1 Jan 2027")
		for range 4 {
			s.wait(day)
			s.send("app", 1, down)
		}
		s.stands("Fulfilled here, but a delivery to app is paused" + mayLack)
		s.page("orders/1").has("Deliveries to app are paused after 5 failures in a row: the connection was refused.", "Paused").lacks("Pending")
	})
}

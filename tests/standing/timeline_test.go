package standing_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

// tells requires the story of an order, with the title, effect and author of each entry on a line.
func (s *shop) tells(id string, want ...string) {
	s.t.Helper()
	o, err := s.service.Order(s.t.Context(), id)
	s.check(err)
	var got []string
	for _, m := range o.Story() {
		got = append(got, strings.Join(slices.DeleteFunc([]string{m.What, m.Effect, m.By}, func(part string) bool { return part == "" }), " | "))
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("the story is\n%s\n\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	s.page("orders/" + id)
}

func TestASaleIsToldOnceWithItsEventsFoldedAway(t *testing.T) {
	story(t, "stripe", func(s *shop) {
		s.sell(license, credits, course, deliveryTo("app"))
		s.send("app", 1, arrives)
		s.play(sample.Refund, sample.Sale{})
		s.tells("1",
			"Registered for 49.00 USD",
			"Paid 49.00 USD",
			"Fulfilled | Gave a license for editor, access to course and 100 credits.",
			"Told app that the order was fulfilled",
			"Refunded: 49.00 USD",
			"Revoked | Took back a license for editor, access to course and 100 credits.",
			"Yet to tell app that the order was revoked",
		)
		o := s.order()
		events := slices.DeleteFunc(o.Records(), func(m wire.Moment) bool { return m.Kind != "event" })
		if len(events) == 0 || len(events) != len(o.Payments[0].Events) {
			s.t.Errorf("the timeline has the events %+v of %+v", events, o.Payments[0].Events)
		}
		s.page("orders/1").lacks("Received")
	})
}

func TestASubscriptionsStoryKeepsWhatEachPlanGave(t *testing.T) {
	story(t, "stripe", func(s *shop) {
		s.subscribe(credits, course)
		s.changePlan(20*day, ledger.Grant{Type: ledger.GrantCredits, Amount: 300}, license)
		s.wait(30 * day)
		renewal := sample.Sale{Payment: "pi_2", Subscription: "sub_1"}
		s.play(sample.Renewal, renewal)
		s.revoke()
		s.tells("1",
			"Registered for 49.00 USD",
			"Paid 49.00 USD",
			"Fulfilled | Gave access to course and 100 credits.",
			"Plan changed | With that it gives a license for editor. | backend",
			"Paid 49.00 USD",
			"Renewed | Gave 300 credits.",
			"Revoked | Took back a license for editor and 400 credits. | ann",
		)
	})
}

func TestAReviewThatClosesItselfSaysSoInWords(t *testing.T) {
	story(t, "stripe", func(s *shop) {
		s.sell(credits)
		s.play(sample.DisputeOpened, sample.Sale{})
		s.play(sample.DisputeWon, sample.Sale{})
		s.page("orders/1").has("Review opened: Dispute", "Dispute won: 49.00 USD", "Review closed by itself: Dispute")
		s.page("reviews/" + s.order().Reviews[0].ID).has("Outcome Closed by itself").lacks("Cause gone")
	})
}

func TestAPaymentThatWentBackInPartOrIsDisputedIsNotJustAccepted(t *testing.T) {
	t.Parallel()
	for reversal, want := range map[sample.Story]string{
		sample.PartialRefund: "Accepted Partly refunded 1 49.00 USD 24.50 refunded",
		sample.DisputeOpened: "Accepted Disputed 1 49.00 USD",
		sample.DisputeLost:   "Charged back 1 49.00 USD",
		sample.DisputeWon:    "Accepted 1 49.00 USD",
	} {
		t.Run(string(reversal), func(t *testing.T) {
			story(t, "stripe", func(s *shop) {
				s.sell(credits)
				s.play(reversal, sample.Sale{})
				s.page("orders/1").has(want)
			})
		})
	}
}

func TestAPaymentThatOnlyNamesAnOrderIsNotToldAsItsPayment(t *testing.T) {
	story(t, "stripe", func(s *shop) {
		s.register(nil, credits)
		s.play(sample.Purchase, sample.Sale{Reference: "cs_other", Link: "plink_other", Named: "1"})
		s.tells("1", "Registered for 49.00 USD", "Paid 49.00 USD | It names this order, but is not tied to it.")
	})
}

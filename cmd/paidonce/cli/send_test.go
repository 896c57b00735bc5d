package cli_test

import (
	"strings"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/coverage"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

func TestSendPlaysEveryStoryOfEveryProvider(t *testing.T) {
	t.Parallel()
	for _, name := range providers.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, local.Options{})
			if name == "custom" {
				s.custom()
			} else {
				s.piping(secret).ok("endpoints put " + name + " --account shop --provider " + name)
			}
			s.sell("1", name, "")
			s.send(name + " --order 1 --repeat 2 --shuffle")
			s.send(name + " --order 1")
			scenario.Want(t, "payments", len(s.expect("1", ledger.Fulfilled, 100).Payments), 1)
			s.wantNoReviews()

			for _, story := range sample.Stories(read[wire.Endpoint](s, "endpoints show "+name).Config()) {
				s.send(name + " " + string(story) + " --subscription sub_1 --payment pay_" + string(story))
			}
			s.reviews(ledger.UnreadableEvent, 0)
			s.exits(2, "send "+name+" gift", "has no story", "purchase")
		})
	}
}

func TestSendFollowsASubscriptionAndRefundsItsLatestPayment(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"stripe", "paddle"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, local.Options{}, name)
			s.sell("1", name, "--interval year --license pro")
			s.send(name + " --order 1")
			o := s.expect("1", ledger.Fulfilled, 100)
			scenario.Want(t, "the period's end", o.Subscription.AccessUntil, coverage.Interval{Unit: "year"}.After(event.At(o.Payments[0].Date), 1).Std())
			s.send(name + " renewal --order 1")
			s.send(name + " renewal --order 1")
			s.expect("1", ledger.Fulfilled, 300)
			s.send(name + " refund --order 1")
			s.expect("1", ledger.Fulfilled, 200)
			s.ok("orders plan 1 --amount 99.00 --from 2199-03-01", "Plan from 2199-03-01 00:00:00Z, 99.00 USD every year: credits 100, license pro")
			s.send(name + " cancel --order 1")
			s.ok("orders show 1", "Subscription cancelled")
		})
	}
}

func TestSendEndsAPeriodInAShortMonthOnItsLastDay(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ terms, paid, end string }{
		{"--interval month", "2026-01-31", "2026-02-28"},
		{"--interval year", "2024-02-29", "2025-02-28"},
	} {
		s := start(t, local.Options{}, "stripe")
		s.sell("1", "stripe", c.terms)
		s.send("stripe --order 1 --at " + c.paid)
		o := s.expect("1", ledger.Fulfilled, 100)
		scenario.Want(t, "the end of the period from "+c.paid, o.Subscription.AccessUntil.Format(time.DateOnly), c.end)
	}
}

func TestSendTakesALinkFromItsOrderOrProduct(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.ok("orders put 1 --amount 500 --currency JPY --credits 7 --customer user-1 --endpoint stripe --link plink_1")
	s.send("stripe --order 1")
	s.expect("1", ledger.Fulfilled, 7)
	s.send("stripe refund --order 1")
	s.expect("1", ledger.Revoked, 0)

	s.ok("products put course --amount 19.00 --currency EUR --entitlement course --link stripe=plink_2")
	s.send("stripe --product course")
	s.ok("customers show buyer@example.com", "Entitlement course")
	s.send("stripe --product course --customer user-2")
	s.ok("customers show user-2", "Entitlement course")
	s.exits(2, "send stripe refund", "needs the --payment or the --order")
}

func TestSendPaysAStripeOrderTwiceOnlyThroughASecondCheckout(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.sell("1", "stripe", "")
	s.send("stripe --order 1 --payment pi_first")
	s.expect("1", ledger.Fulfilled, 100)
	s.send("stripe --order 1 --payment pi_first")
	s.exits(2, "send stripe --order 1 --payment pi_second", "is paid already", "paidonce orders attempt")

	s.ok("orders attempt 1 --endpoint stripe --reference cs_second")
	s.send("stripe --order 1 --payment pi_second")
	s.reviews(ledger.ExtraPayment, 1)
	s.expect("1", ledger.Fulfilled, 100)
}

func TestSendToALiveStackMustBeAskedFor(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{Mode: event.Live}, "paddle")
	s.sell("1", "paddle", "")
	s.exits(2, "send paddle --order 1", "live stack", "--live")
	s.piping("{}").exits(2, "send paddle --body -", "--live")
	scenario.Want(t, "events", s.ok("events list --json"), "[]\n")
	s.send("paddle --order 1 --live")
	s.expect("1", ledger.Fulfilled, 100)
}

func TestABodyArrivesUntouchedAndReachesTheTerminalAsText(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	const body = "\uFEFF not JSON\r\n\x1b[2J\u009b31m\u202e\xff \n"
	s.piping(body).send("stripe --body -")
	id := s.reviews(ledger.UnreadableEvent, 1)[0].Event.ID
	scenario.Want(t, "the raw body", s.ok("events body --raw "+id), body)
	s.ok("events show "+id, "Status review", "cannot be read")
	for _, out := range []string{s.ok("events body "+id, `\x1b[2J\u009b31m\u202e\xff`), s.ok("events body --json " + id), s.exits(3, "orders show \u00a1").err} {
		if strings.ContainsAny(out, "\x1b\u009b\u202e\r") {
			t.Errorf("a control character got through in %q", out)
		}
	}
	scenario.Want(t, "the JSON's text", read[wire.Body](s, "events body "+id).Text, strings.ToValidUTF8(body, "\uFFFD"))

	s.with("PAIDONCE_WEBHOOK_SECRET", "").piping(body).exits(2, "send stripe --body -", "--secret-file")
	s.piping(strings.Repeat("x", 1<<20+1)).exits(2, "send stripe --body -", "over 1 MiB")
	s.exits(2, "send stripe --body - --amount 1", "sent as it is")
}

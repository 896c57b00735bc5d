package acceptance

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

// sellThrough registers a sale at a new endpoint of a provider.
func sellThrough(s *scenario.Shop, provider string) scenario.Sale {
	endpoint := providers.Endpoint{Provider: provider, Account: scenario.ID("shop-")}
	return s.Sell(s.Connect(scenario.Endpoint{Name: scenario.ID("crypto-"), Secret: "made-up-crypto-secret", Endpoint: endpoint}))
}

func TestOnlyTheFirstReportThatMoneyIsOnItsWayIsEnqueued(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"btcpay", "nowpayments"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			s := onTest(t)
			sale := sellThrough(s, provider)
			story := s.Story(sale, sample.Purchase)
			sent := watch(s, enqueues)
			var answers []string
			for _, webhook := range story {
				receipt := s.Send(webhook, http.StatusOK)
				s.Processed(receipt)
				scenario.Want(s, "a "+receipt.Status+" event was enqueued", len(sent(receipt.Event)) > 0, receipt.Status == "stored")
				found := scenario.Get[wire.Findings](s, "/v1/search?q="+receipt.Event)
				scenario.Want(s, "the payments that a "+receipt.Status+" event leads to", len(found.Payments), 1)
				answers = append(answers, receipt.Status)
			}
			scenario.Want(s, "the answers", answers, []string{"stored", "stored", "ignored", "ignored", "stored"})
			for _, webhook := range story {
				scenario.Want(s, "a repeat", s.Send(webhook, http.StatusOK).Status, "duplicate")
			}
			s.Expect(sale, scenario.Fulfilled())
			scenario.Want(s, "the listed events", len(scenario.Get[wire.Page[wire.Event]](s, "/v1/events?endpoint="+sale.Via.Name).Items), len(story))
		})
	}
}

func TestMoneyThatOnlyALaterStepReportsIsNoticedWhenTheInvoiceExpires(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	sale := sellThrough(s, "nowpayments")
	purchase, expiry := s.Story(sale, sample.Purchase), s.Story(sale, sample.Expired)
	withoutMoney := bytes.Replace(purchase[1].Body, []byte(`"actually_paid":49`), []byte(`"actually_paid":0`), 1)
	s.Play(s.Signed(sale.Via, withoutMoney))
	scenario.Want(s, "the step that has the money", s.Play(purchase[2]).Status, ledger.EventApplied)
	s.Play(expiry[len(expiry)-1])
	s.Expect(sale, scenario.Nothing(ledger.LatePayment))
}

func TestAStepIsEnqueuedWhenItsPaymentCannotBeRead(t *testing.T) {
	t.Parallel()
	s := unswept(t)
	sale := sellThrough(s, "btcpay")
	story := s.Story(sale, sample.Purchase)
	s.Play(story[:2]...)
	s.Tap(func(c scenario.Call) scenario.Fate {
		return fateIf(byReceiver(c) && c.Operation == "BatchGetItem", scenario.Fail)
	})
	scenario.Want(s, "the second step", s.Play(story[2]).Status, ledger.EventApplied)
}

func TestAStepWithTheIDOfAnotherEventIsAConflictThoughItAddsNothing(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	sale := sellThrough(s, "btcpay")
	story := s.Story(sale, sample.Purchase)
	s.Play(story...)
	relabelled := bytes.Replace(story[len(story)-1].Body, []byte("InvoiceSettled"), []byte("InvoiceProcessing"), 1)
	receipt := s.Send(s.Signed(sale.Via, relabelled), http.StatusOK)
	scenario.Want(s, "the answer", receipt.Status, "conflict")
	scenario.Want(s, "the event", s.Processed(receipt).Status, ledger.EventReview)
}

func TestAPollIsJudgedWithWhatTheCheckoutsFirstWebhookSaid(t *testing.T) {
	t.Parallel()
	t.Run("its reference", func(t *testing.T) {
		t.Parallel()
		s := onTest(t)
		sale := sellThrough(s, "nowpayments")
		s.Play(s.Story(sale, sample.Purchase)[0])
		poll := sale.Poll()
		poll.Reference = ""
		scenario.Post[wire.Payment](s, "/v1/payments", poll)
		s.Expect(sale, scenario.Fulfilled())
	})
	for _, provider := range []string{"btcpay", "nowpayments"} {
		t.Run("another order at "+provider, func(t *testing.T) {
			t.Parallel()
			s := onTest(t)
			sale := sellThrough(s, provider)
			misnamed := sale
			misnamed.Order = scenario.ID("other-")
			s.Play(s.Story(misnamed, sample.Purchase)[0])
			scenario.Post[wire.Payment](s, "/v1/payments", sale.Poll())
			s.Expect(sale, scenario.Nothing(ledger.OrderConflict))
		})
	}
}

func TestAnotherStoresFirstInvoiceOpensAReviewBeforeAnyMoneyComes(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	sale := sellThrough(s, "btcpay")
	sale.Via.Account = "another-store"
	scenario.Want(s, "the event", s.Play(s.Story(sale, sample.Purchase)[0]).Status, ledger.EventReview)
}

package acceptance

import (
	"bytes"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/local/template"
)

func byReceiver(c scenario.Call) bool { return c.Function == template.Receiver }

func TestANewEventIsStoredAndThenEnqueuedBeforeItsAnswer(t *testing.T) {
	t.Parallel()
	s := unswept(t) // On a shared stack, another test's bad webhook would make this one news of the endpoint's health.
	calls, sale := watch(s, byReceiver), s.Sell(scenario.Yolfi())
	receipt := s.Send(s.Confirmation(sale), http.StatusOK)
	scenario.Want(s, "the receiver's calls", calls(receipt.Event), []string{"PutItem", "SendMessageBatch"})
	scenario.Want(s, "the event", s.Processed(receipt).Status, ledger.EventApplied)
	s.Expect(sale, scenario.Fulfilled())
}

func TestOnlyTheFirstEventAfterARefusalAlsoNotesTheEndpointsHealth(t *testing.T) {
	t.Parallel()
	s := unswept(t)
	forger := scenario.Yolfi()
	forger.Secret = "a guess"
	s.Send(s.Signed(forger, []byte("{}")), http.StatusUnauthorized)

	calls := watch(s, byReceiver)
	first := s.Pay(s.Sell(scenario.Yolfi()))
	scenario.Want(s, "the calls for the first event", calls(first.ID), []string{"PutItem", "SendMessageBatch", "PutItem"})
	second := s.Pay(s.Sell(scenario.Yolfi()))
	scenario.Want(s, "the calls for the second event", calls(second.ID), []string{"PutItem", "SendMessageBatch"})
}

func TestAFailedEnqueueIsAcknowledgedAndARepeatEnqueuesOnlyWhilePending(t *testing.T) {
	t.Parallel()
	s := unswept(t)
	sale := s.Sell(scenario.Yolfi())
	mend := s.Tap(func(c scenario.Call) scenario.Fate { return fateIf(enqueues(c), scenario.Fail) })
	receipt := s.Send(s.Confirmation(sale), http.StatusOK)
	scenario.Want(s, "the event", scenario.Get[wire.Event](s, "/v1/events/"+receipt.Event).Status, ledger.EventPending)
	for query, want := range map[string]int{"": 1, "status=pending": 1, "status=unapplied": 1, "endpoint=yolfi": 1, "status=applied": 0, "endpoint=coinvay": 0} {
		scenario.Want(s, "the events of "+query, len(scenario.Get[wire.Page[wire.Event]](s, "/v1/events?"+query).Items), want)
	}
	status := scenario.Get[wire.Status](s, "/v1/status")
	scenario.Want(s, "pending events", status.PendingEvents, 1)
	scenario.Want(s, "the oldest has no time", status.OldestPendingEvent.IsZero(), false)

	mend()
	s.Pay(sale)
	s.Expect(sale, scenario.Fulfilled())
	sent := watch(s, enqueues)
	scenario.Want(s, "the repeat", s.Send(s.Confirmation(sale), http.StatusOK).Status, "duplicate")
	scenario.Want(s, "messages for an applied event", sent(""), nil)
	scenario.Want(s, "the status", scenario.Get[wire.Status](s, "/v1/status"), wire.Status{})
}

func TestTheSweeperFinishesEverythingWhenEveryOtherMessageIsLost(t *testing.T) {
	t.Parallel()
	s := alone(t, local.Options{Mode: event.Live})
	s.Tap(func(c scenario.Call) scenario.Fate {
		return fateIf(enqueues(c) && c.Function != template.Sweeper, scenario.Swallow)
	})
	sweeperLostOne := s.Once(scenario.Swallow, func(c scenario.Call) bool { return enqueues(c) && c.Function == template.Sweeper })
	service := s.Destination(ledger.Idempotent)
	delivered, early := s.Sell(scenario.Yolfi(), service.Grant()), s.NewSale(scenario.Yolfi())
	odd := s.Send(s.Signed(scenario.Yolfi(), []byte("not JSON")), http.StatusOK)
	s.Send(s.Confirmation(delivered), http.StatusOK)
	s.Pay(early)
	s.Reach(s.Register(early), ledger.Accepted)

	scenario.Await(s, "the loss of a sweep", sweeperLostOne)
	scenario.Want(s, "the odd event", s.Processed(odd).Status, ledger.EventReview)
	id := s.Delivery(delivered, 1).ID
	scenario.Want(s, "the effects", service.Effects(), []string{id})
	s.Expect(delivered, scenario.Fulfilled())
	s.Expect(early, scenario.Fulfilled())
}

func TestAStoredEventWhoseReplyWasLostIsStillEnqueued(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	sale := s.Sell(scenario.Yolfi())
	lost := s.Once(scenario.LoseReply, func(c scenario.Call) bool { return byReceiver(c) && c.Writes(sale.Payment) })
	s.Pay(sale)
	scenario.Await(s, "the loss", lost)
	s.Expect(sale, scenario.Fulfilled())
}

func TestAnEventThatCannotBeStoredIsNotAcknowledged(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	sale := s.Sell(scenario.Yolfi())
	mend := s.Tap(func(c scenario.Call) scenario.Fate { return fateIf(c.Writes(sale.Payment), scenario.Fail) })
	s.Send(s.Confirmation(sale), http.StatusServiceUnavailable)
	mend()
	retry := s.Send(s.Confirmation(sale), http.StatusOK)
	scenario.Want(s, "the provider's retry", retry.Status, "stored")
	s.Processed(retry)
	s.Expect(sale, scenario.Fulfilled())
}

func TestARepeatIsJudgedByItsFactsAndTheFirstStands(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	sale := s.Sell(scenario.Yolfi())
	body := s.Confirmation(sale).Body
	first := s.Play(s.Signed(sale.Via, body))

	respelled := bytes.Replace(body, []byte(`{"id"`), []byte("{\n \"attempt\": 2, \"id\""), 1)
	scenario.Want(s, "other bytes", s.Send(s.Signed(sale.Via, respelled), http.StatusOK), scenario.Receipt{Code: http.StatusOK, Status: "duplicate", Event: first.ID})

	altered := bytes.Replace(body, []byte(`"49.00"`), []byte(`"98.00"`), 1)
	rival := s.Play(s.Signed(sale.Via, altered), s.Signed(sale.Via, altered))
	s.Expect(sale, scenario.Fulfilled(ledger.ConflictingDuplicate), rival)
	scenario.Want(s, "the amount", s.Payment(sale).Amount, "49.00")
	scenario.Want(s, "the kept body", scenario.Get[wire.Body](s, "/v1/events/"+rival.ID+"/body").Text, string(altered))
	expect(s, http.StatusNotFound, s.APIKey, "GET /v1/events/"+first.ID+"/body", "")
}

func TestEventsWithoutEffectAreStoredAsIgnoredAndNotEnqueued(t *testing.T) {
	t.Parallel()
	for name, write := range map[string]func(*scenario.Shop, scenario.Sale) (scenario.Endpoint, []byte){
		"a type with no meaning": func(s *scenario.Shop, sale scenario.Sale) (scenario.Endpoint, []byte) {
			return sale.Via, bytes.Replace(s.Confirmation(sale).Body, []byte("payment.confirmed"), []byte("paylink.updated"), 1)
		},
		"livemode false": func(s *scenario.Shop, sale scenario.Sale) (scenario.Endpoint, []byte) {
			sale.Mode = event.Test
			return sale.Via, s.Confirmation(sale).Body
		},
		"a test id that claims to be live": func(s *scenario.Shop, sale scenario.Sale) (scenario.Endpoint, []byte) {
			return sale.Via, bytes.Replace(s.Confirmation(sale).Body, []byte(`"evt_`), []byte(`"evt_test_`), 1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := onLive(t)
			sent, sale := watch(s, enqueues), s.Sell(scenario.Yolfi())
			receipt := s.Send(s.Signed(write(s, sale)), http.StatusOK)
			scenario.Want(s, "the event", scenario.Get[wire.Event](s, "/v1/events/"+receipt.Event).Status, ledger.EventIgnored)
			scenario.Want(s, "its messages", sent(receipt.Event), nil)
			s.Expect(sale, scenario.Nothing())
		})
	}
}

func TestASandboxPaymentDoesNotShadowALiveOneWithItsID(t *testing.T) {
	t.Parallel()
	s := onLive(t)
	sale := s.Sell(scenario.Coinvay())
	sandbox := sale
	sandbox.Mode = event.Test
	scenario.Want(s, "the sandbox event", s.Pay(sandbox).Status, ledger.EventIgnored)
	s.Expect(sale, scenario.Nothing())
	s.Pay(sale)
	s.Expect(sale, scenario.Fulfilled())
}

func TestALiveEventAtATestStackIsReviewed(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	sale := s.Sell(scenario.Yolfi())
	sale.Mode = event.Live
	s.Expect(sale, scenario.Nothing(ledger.ModeMismatch), s.Pay(sale))
}

func TestAnEventWithNoModeHasItsStacks(t *testing.T) {
	t.Parallel()
	for _, s := range []*scenario.Shop{onLive(t), onTest(t)} {
		sale := s.Sell(scenario.Coinvay())
		sale.Mode = ""
		s.Expect(sale, scenario.Fulfilled(), s.Pay(sale))
	}
}

func TestAnAuthenticEventThatCannotBeReadIsKeptForAPerson(t *testing.T) {
	t.Parallel()
	replace := func(old, with string) func([]byte) []byte {
		return func(body []byte) []byte { return regexp.MustCompile(old).ReplaceAll(body, []byte(with)) }
	}
	for name, c := range map[string]struct {
		via   scenario.Endpoint
		spoil func([]byte) []byte
	}{
		"not JSON":          {scenario.Yolfi(), func(body []byte) []byte { return body[:len(body)-1] }},
		"a missing field":   {scenario.Yolfi(), replace(`"invoiceId"`, `"InvoiceID"`)},
		"an adapter's body": {scenario.Yolfi(), replace(`"data":(.*)}$`, `"data":{"object":$1}}`)},
		"an unknown status": {scenario.Coinvay(), replace(`"confirmed"`, `"blessed"`)},
		"too deep":          {scenario.Yolfi(), replace(`"metadata":{}`, `"metadata":`+strings.Repeat("[", 40)+strings.Repeat("]", 40))},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := onTest(t)
			sale := s.Sell(c.via)
			body := c.spoil(s.Confirmation(sale).Body)
			e := s.Play(s.Signed(c.via, body), s.Signed(c.via, body))
			s.Expect(sale, scenario.Nothing(ledger.UnreadableEvent), e)
			scenario.Want(s, "the kept body", scenario.Get[wire.Body](s, "/v1/events/"+e.ID+"/body").Text, string(body))
			s.Expect(sale, scenario.Fulfilled(), s.Pay(sale))
		})
	}
}

func TestAYolfiIDHeaderMustBeTheSignedID(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	sale := s.Sell(scenario.Yolfi())
	webhook, written := s.Confirmation(sale), watch(s, writes)
	webhook.Header["X-Yolfi-Event-ID"] = "evt_other"
	s.Send(webhook, http.StatusBadRequest)
	scenario.Want(s, "writes", written(sale.Payment), nil)
	webhook.Header["X-Yolfi-Event-ID"] = gjson.GetBytes(webhook.Body, "id").String()
	s.Expect(sale, scenario.Fulfilled(), s.Play(webhook))
}

func TestABodyOfOneMebibyteIsTakenAndALargerOneRefused(t *testing.T) {
	t.Parallel()
	// The gateway passes the first type as text, and the second in base64.
	for _, contentType := range []string{"application/json", "application/octet-stream"} {
		s := onTest(t)
		sale := s.Sell(scenario.Yolfi())
		body, written := s.Confirmation(sale).Body, watch(s, writes)
		body = append(body, bytes.Repeat([]byte(" "), 1<<20-len(body)+1)...)
		over, fits := s.Signed(sale.Via, body), s.Signed(sale.Via, body[:1<<20])
		over.Header["Content-Type"], fits.Header["Content-Type"] = contentType, contentType
		s.Send(over, http.StatusRequestEntityTooLarge)
		scenario.Want(s, "writes", written(sale.Payment), nil)
		s.Expect(sale, scenario.Fulfilled(), s.Play(fits))
	}
}

func TestALongUnreadableBodyIsCutToFitAnItem(t *testing.T) {
	t.Parallel()
	s := unswept(t)
	body := bytes.Repeat([]byte{0xff, 0, '"'}, 300_000)
	webhook := s.Signed(scenario.Yolfi(), body)
	webhook.Header["Content-Type"] = "application/octet-stream"
	e := s.Play(webhook)
	kept := scenario.Get[wire.Body](s, "/v1/events/"+e.ID+"/body")
	if e.Status != ledger.EventReview || !kept.Cut || kept.Size != len(body) || len(kept.Base64) == 0 || !bytes.HasPrefix(body, kept.Base64) {
		t.Errorf("the event is %s, and %d of %d bytes were kept", e.Status, len(kept.Base64), kept.Size)
	}
}

func TestOnlyTheFactsOfAnOrdinaryEventAreStored(t *testing.T) {
	t.Parallel()
	s := unswept(t)
	sale := s.Sell(scenario.Yolfi())
	sale.Email = "buyer@example.com"
	written := watch(s, writes)
	s.Play(s.Signed(sale.Via, bytes.Replace(s.Confirmation(sale).Body, []byte(`"metadata":{}`), []byte(`"metadata":{"street":"Elm Row"}`), 1)))
	s.Expect(sale, scenario.Fulfilled())
	for _, private := range []string{sale.Email, "Elm Row", sale.Via.Secret} {
		scenario.Want(s, "writes of "+private, written(private), nil)
		scenario.Want(s, "items with "+private, holding(s, private), nil)
	}
}

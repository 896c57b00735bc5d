package intake_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/app/auth"
	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/app/service"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/access"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/handlers/consumer"
	"github.com/paidonce/paidonce/shared/handlers/receiver"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/providers/sample"
	"github.com/paidonce/paidonce/tests/gateway"
	"github.com/paidonce/paidonce/tests/memstack"
)

const secret = "whsec_made_up"

var stripe = providers.Endpoint{Provider: "stripe", Account: "acct_shop"}

// shop is a live stack with the endpoints "busy" and "quiet", and one process of each function.
type shop struct {
	*testing.T
	stack    *memstack.Stack
	service  *service.Service
	receiver *receiver.Receiver
	consumer *engine.Worker
	sales    int

	mu sync.Mutex
	// logReads and logWrites count the calls that touch an endpoint's log, and itemsRead the keys and queries of all reads.
	logReads, logWrites, itemsRead int
}

func inShop(t *testing.T, test func(*shop)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &shop{T: t, stack: memstack.Open(t)}
		s.service = service.New(s.stack.Process(s), "pay.example.com", auth.Caller{Name: "admin", Role: access.Admin})
		s.receiver = receiver.New(s.stack.Process(s))
		s.consumer = consumer.New(s.stack.Process(s))
		for _, name := range []string{"busy", "quiet"} {
			_, err := s.service.PutEndpoint(t.Context(), name, wire.EndpointRequest{
				EndpointSettings: wire.EndpointSettings{Provider: stripe.Provider, Account: stripe.Account, Shared: true}, Rotation: wire.Rotation{Secret: new(secret)},
			})
			s.must(err)
		}
		test(s)
	})
}

func (s *shop) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// Do counts one of the SDK's requests, and passes it on.
func (s *shop) Do(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	touchesLog := bytes.Contains(body, []byte("rejections#"))
	s.mu.Lock()
	switch target := r.Header.Get("X-Amz-Target"); {
	case strings.HasSuffix(target, ".Query"):
		s.itemsRead += 1000
	case strings.HasSuffix(target, ".BatchGetItem"):
		s.itemsRead += bytes.Count(body, []byte(`"pk"`))
		if touchesLog {
			s.logReads++
		}
	case touchesLog:
		s.logWrites++
	}
	s.mu.Unlock()
	return s.stack.Do(r)
}

// post sends a body a moment after the last one, has the consumer do what follows, and returns the event's id. With no secret it is unsigned.
func (s *shop) post(endpoint, secret string, body []byte) string {
	s.Helper()
	time.Sleep(10 * time.Millisecond)
	headers, err := stripe.Sign(body, secret, time.Now())
	if secret == "" {
		headers, err = nil, nil
	}
	s.must(err)
	answer, err := s.receiver.Handle(s.Context(), gateway.Request("POST /webhooks/"+endpoint, string(body), headers))
	s.must(err)
	for _, key := range s.stack.Receive(s.stack.Config.EventQueue) {
		_, err := s.consumer.Handle(s.Context(), events.SQSEvent{Records: []events.SQSMessage{{Body: key}}})
		s.must(err)
	}
	return gjson.Get(answer.Body, "event").Str
}

// sale returns the webhook of a new payment.
func (s *shop) sale(mode event.Mode) []byte {
	s.Helper()
	s.sales++
	bodies, err := sample.Play(stripe, sample.Purchase, sample.Sale{
		Payment: fmt.Sprint("pi_", s.sales), Reference: fmt.Sprint("cs_", s.sales), Amount: "49.00", Currency: "USD", At: time.Now(), Mode: mode,
	})
	s.must(err)
	return bodies[len(bodies)-1]
}

func (s *shop) pay(endpoint string) string { return s.post(endpoint, secret, s.sale(event.Live)) }

func (s *shop) forge(endpoint string) { s.post(endpoint, "whsec_another", []byte("{}")) }

// expect requires the health of the endpoint "quiet", and returns its diagnosis.
func (s *shop) expect(when string, want wire.Health) wire.Diagnosis {
	s.Helper()
	all, err := s.service.Diagnose(s.Context())
	s.must(err)
	if got := all.Items[1]; got.Health != want {
		s.Fatalf("%s its health is %s, want %s: %+v", when, got.Health, want, got.Troubles)
	}
	return all.Items[1]
}

func TestAQuietEndpointStaysHealthyBesideABusyOne(t *testing.T) {
	t.Parallel()
	inShop(t, func(s *shop) {
		s.expect("at first", wire.EndpointQuiet)
		s.forge("quiet")
		paid := s.pay("quiet")
		for range 501 {
			s.post("busy", secret, fmt.Appendf(nil, `{"id":"evt_%d","type":"customer.created","livemode":true,"data":{"object":{}}}`, time.Now().UnixMilli()))
		}
		s.itemsRead = 0
		if last := s.expect("after the other's events", wire.EndpointReceiving).LastAccepted; last.ID != paid {
			s.Errorf("its last event is %+v", last)
		}
		if s.itemsRead > 6 {
			s.Errorf("the diagnosis of two endpoints read %d items", s.itemsRead)
		}
		time.Sleep(8 * 24 * time.Hour)
		if last := s.expect("after a week", wire.EndpointQuiet).LastAccepted; last.ID != paid {
			s.Errorf("its last event is %+v", last)
		}
	})
}

func TestHealthFollowsEachTurnAtOnce(t *testing.T) {
	t.Parallel()
	inShop(t, func(s *shop) {
		for range 3 {
			s.pay("quiet")
			s.pay("quiet")
			s.expect("after a good event", wire.EndpointReceiving)
			s.forge("quiet")
			s.forge("quiet")
			s.expect("after a refusal", wire.EndpointToCheck)
		}
	})
}

func TestAnEventThroughAnotherReceiverClearsARefusal(t *testing.T) {
	t.Parallel()
	inShop(t, func(s *shop) {
		s.forge("quiet")
		s.receiver = receiver.New(s.stack.Process(s))
		s.pay("quiet")
		s.expect("after the event", wire.EndpointReceiving)
	})
}

func TestAResentEventProvesTheSecretAndAPingDoesNot(t *testing.T) {
	t.Parallel()
	inShop(t, func(s *shop) {
		sale := s.sale(event.Live)
		s.post("quiet", secret, sale)
		s.forge("quiet")
		s.post("quiet", secret, providers.Ping("ping_1"))
		s.expect("after a ping", wire.EndpointToCheck)
		s.post("quiet", secret, sale)
		s.expect("after the event was resent", wire.EndpointReceiving)
	})
}

func TestAStrayRequestIsNotHeldAgainstAWorkingEndpointForLong(t *testing.T) {
	t.Parallel()
	inShop(t, func(s *shop) {
		s.post("quiet", "", []byte("hello"))
		time.Sleep(2 * time.Hour)
		s.expect("while it has never worked", wire.EndpointToCheck)
		s.pay("quiet")
		s.post("quiet", "", []byte("hello"))
		s.expect("just after the request", wire.EndpointToCheck)
		time.Sleep(time.Hour)
		s.expect("an hour later", wire.EndpointReceiving)
		s.forge("quiet")
		time.Sleep(2 * time.Hour)
		s.expect("hours after a wrong signature", wire.EndpointToCheck)
		time.Sleep(7 * 24 * time.Hour)
		s.expect("a week after that", wire.EndpointQuiet)
	})
}

func TestAnUnusableEventProvesTheSecretAndIsATroubleUntilAGoodOne(t *testing.T) {
	t.Parallel()
	inShop(t, func(s *shop) {
		s.forge("quiet")
		s.post("quiet", secret, s.sale(event.Test))
		s.post("quiet", secret, []byte("cut short"))
		var standing []string
		for _, trouble := range s.expect("after them", wire.EndpointToCheck).Troubles {
			if trouble.Cleared == "" && trouble.Detail != "" && trouble.Advice != "" {
				standing = append(standing, trouble.Cause)
			}
		}
		if got := strings.Join(standing, " "); got != "unreadable_event test_event" {
			s.Errorf("the troubles that stand are %q", got)
		}
		s.pay("quiet")
		s.expect("after a good event", wire.EndpointReceiving)
	})
}

func TestAnIgnoredEventDoesNotHideTheGoodOneAfterATrouble(t *testing.T) {
	t.Parallel()
	inShop(t, func(s *shop) {
		s.pay("quiet")
		s.post("quiet", secret, []byte("cut short"))
		s.post("quiet", secret, []byte(`{"id":"evt_other","type":"customer.created","livemode":true,"created":1,"data":{"object":{}}}`))
		s.expect("after an event that means nothing", wire.EndpointToCheck)
		s.pay("quiet")
		s.expect("after a good event", wire.EndpointReceiving)
	})
}

func TestNeitherSalesNorForgeriesCauseAWriteEach(t *testing.T) {
	t.Parallel()
	inShop(t, func(s *shop) {
		for _, c := range []struct {
			name          string
			send          func()
			reads, writes int
		}{
			{"sales", func() { s.pay("busy") }, 1, 1},
			{"forgeries of two kinds", func() { s.forge("busy"); s.post("busy", "", nil) }, 2, 2},
			{"forgeries at ever new receivers", func() { s.receiver = receiver.New(s.stack.Process(s)); s.forge("busy") }, 30, 1},
			{"forgeries among sales", func() { s.forge("busy"); s.pay("busy") }, 9, 9},
		} {
			time.Sleep(time.Minute)
			s.logReads, s.logWrites = 0, 0
			for range 30 {
				c.send()
			}
			if s.logReads > c.reads || s.logWrites > c.writes || s.logWrites == 0 {
				s.Errorf("30 %s read the log %d times and wrote it %d times, want at most %d and %d", c.name, s.logReads, s.logWrites, c.reads, c.writes)
			}
		}
	})
}

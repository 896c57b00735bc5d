package acceptance

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/app/service"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/aws/secrets"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/handlers/receiver"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/tests/gateway"
)

func newEndpoint(s *scenario.Shop, like scenario.Endpoint) scenario.Endpoint {
	s.Helper()
	like.Name, like.Secret = scenario.ID("endpoint-"), scenario.ID("secret-")
	return s.Connect(like)
}

// handle gives a webhook to a receiver without the gateway, which would put header names in lower case.
func handle(s *scenario.Shop, r *receiver.Receiver, webhook client.Request) int {
	s.Helper()
	response, err := r.Handle(s.Context(), gateway.Request("POST "+webhook.Path, string(webhook.Body), webhook.Header))
	scenario.Must(s, err)
	return response.StatusCode
}

func TestAWebhookURLMayEndInASlashButNotGoOn(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	sale := s.Sell(scenario.Yolfi())
	webhook, name := s.Confirmation(sale), sale.Via.Name
	r := receiver.New(instance(s, silent))
	for _, rest := range []string{"", name + "/b", name + "/b/", "a/" + name, "a/webhooks/" + name} {
		webhook.Path = "/webhooks/" + rest
		s.Send(webhook, http.StatusNotFound)
		scenario.Want(s, "the receiver's answer at "+webhook.Path, handle(s, r, webhook), http.StatusNotFound)
	}
	webhook.Path = "/webhooks/" + name + "/"
	s.Processed(s.Send(webhook, http.StatusOK))
	s.Expect(sale, scenario.Fulfilled())
	for _, rest := range []string{name, name + "/", name + "//", fmt.Sprintf("%%%X%s/", name[0], name[1:])} {
		webhook.Path = "/webhooks/" + rest
		scenario.Want(s, "the repeat at "+webhook.Path, s.Send(webhook, http.StatusOK).Status, "duplicate")
		scenario.Want(s, "the receiver's answer at "+webhook.Path, handle(s, r, webhook), http.StatusOK)
	}
}

func TestHeadersAreReadInAnyCaseAndUnsplit(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	stripe := scenario.Endpoint{}
	stripe.Provider, stripe.Account = "stripe", "acct_shop" // Its signature has commas.
	webhook := s.Confirmation(s.Sell(newEndpoint(s, stripe)))
	r, signed := receiver.New(instance(s, silent)), webhook.Header
	for _, spell := range []func(string) string{strings.ToUpper, strings.ToLower, http.CanonicalHeaderKey} {
		webhook.Header = map[string]string{}
		for name, value := range signed {
			webhook.Header[spell(name)] = value
		}
		scenario.Want(s, "the answer", handle(s, r, webhook), http.StatusOK)
	}
}

func TestASignedTimeMustBeWithinFiveMinutesEitherWay(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	sale := s.Sell(scenario.Coinvay())
	for offset, code := range map[int]int{-302: http.StatusUnauthorized, 330: http.StatusUnauthorized, -270: http.StatusOK, 298: http.StatusOK} {
		s.Send(s.SignedAt(sale.Via, s.Confirmation(sale).Body, time.Now().Add(time.Duration(offset)*time.Second)), code)
	}
}

func TestRotationKeepsTheOldSecretForADayUnlessToldOtherwise(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	old := newEndpoint(s, scenario.Yolfi())
	rotate := func(keep *int) (scenario.Endpoint, wire.Endpoint) {
		next := old
		next.Secret = " " + scenario.ID("secret-") + "\n"
		request := next.Request()
		request.KeepOld = keep
		return next, scenario.Put[wire.Endpoint](s, "/v1/endpoints/"+old.Name, request)
	}
	probe := func(e scenario.Endpoint) client.Request {
		return s.Signed(e, []byte(`{"id":"evt_1","type":"nothing"}`))
	}

	before := time.Now()
	second, view := rotate(nil)
	if until := view.OldSecretUntil.Add(-24 * time.Hour); until.Before(before.Add(-time.Second)) || until.After(time.Now()) {
		t.Errorf("the old secret is valid until %s", view.OldSecretUntil)
	}
	s.Send(probe(old), http.StatusOK)
	s.Send(probe(second), http.StatusOK)

	third, _ := rotate(new(0))
	s.Send(probe(old), http.StatusUnauthorized)
	s.Send(probe(second), http.StatusUnauthorized)
	s.Send(probe(third), http.StatusOK)

	fourth, _ := rotate(new(1))
	scenario.Until(s, "the old secret to expire", func() (scenario.Receipt, bool) {
		receipt, err := s.Try(probe(third))
		return receipt, err == nil && receipt.Code == http.StatusUnauthorized
	})
	s.Send(probe(fourth), http.StatusOK)
	if shown := expect(s, http.StatusOK, s.APIKey, "GET /v1/endpoints", "").Body; strings.Contains(shown, strings.TrimSpace(fourth.Secret)) {
		t.Errorf("the list shows a secret: %s", shown)
	}
}

func TestAMissRefreshesAWarmCacheAndAFailedRefreshIsNotAcknowledged(t *testing.T) {
	t.Parallel()
	s := unswept(t)
	r := receiver.New(instance(s, silent))
	sale := s.Sell(newEndpoint(s, scenario.Yolfi()))
	rotated := sale
	rotated.Via.Secret = "rotated"
	for i, step := range []struct {
		down bool
		sale scenario.Sale
		code int
	}{{true, sale, 503}, {false, sale, 200}, {true, rotated, 503}, {false, rotated, 200}} {
		if i == 2 {
			s.Connect(rotated.Via)
		}
		<-time.After(secrets.MinAge + 10*time.Millisecond) // A younger result is not asked for again.
		mend := s.Tap(func(c scenario.Call) scenario.Fate {
			return fateIf(step.down && c.Operation == "GetSecretValue", scenario.Fail)
		})
		scenario.Want(s, fmt.Sprint("the answer in step ", i), handle(s, r, s.Confirmation(step.sale)), step.code)
		mend()
	}
}

func TestTwoEndpointsOfOneAccountShareTheirIDsAndOtherAccountsDoNot(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	sale := s.Sell(scenario.Yolfi())
	twin, stranger := sale, sale
	twin.Via, stranger.Via.Account = newEndpoint(s, sale.Via), "org_other"
	stranger.Via = newEndpoint(s, stranger.Via)

	s.Pay(stranger)
	s.Expect(sale, scenario.Nothing())
	first := s.Pay(twin)
	scenario.Want(s, "the same event at the other endpoint", s.Send(s.Confirmation(sale), http.StatusOK), scenario.Receipt{Code: http.StatusOK, Status: "duplicate", Event: first.ID})
	s.Expect(sale, scenario.Fulfilled())
}

func TestAnEndpointIsBoundToItsProviderAndAccount(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	for _, body := range []string{`{"provider":"yolfi","account":"org_other"}`, `{"provider":"stripe","account":"org_shop"}`} {
		expect(s, http.StatusConflict, s.APIKey, "PUT /v1/endpoints/yolfi", body)
	}
}

func TestConcurrentEndpointChangesFromSeparateProcessesLoseNothing(t *testing.T) {
	t.Parallel()
	s := unswept(t)
	endpoints := scenario.AtOnce(s, 5, func(i int) (scenario.Endpoint, error) {
		e := scenario.Yolfi()
		e.Name, e.Secret = scenario.ID("endpoint-"), scenario.ID("secret-")
		if i < 2 {
			e.Name = "yolfi" // Two of them rotate one endpoint.
		}
		admin, err := service.ForKey(s.Context(), instance(s, silent), "localhost", s.APIKey)
		if err == nil {
			_, err = admin.PutEndpoint(s.Context(), e.Name, e.Request())
		}
		return e, err
	})
	r := receiver.New(instance(s, silent))
	for _, e := range append(endpoints, scenario.Yolfi(), scenario.Coinvay()) {
		scenario.Want(s, "the answer at "+e.Name, handle(s, r, s.Signed(e, []byte("{}"))), http.StatusOK)
	}
}

func TestStrangersCauseBoundedCallsAndWrites(t *testing.T) {
	t.Parallel()
	s := unswept(t)
	fetches := watch(s, func(c scenario.Call) bool { return c.Operation == "GetSecretValue" })
	written, sent, start := watch(s, writes), watch(s, enqueues), time.Now()
	forger := scenario.Yolfi()
	forger.Secret = "a guess"
	for range 40 {
		unknown := scenario.Yolfi()
		unknown.Name = scenario.ID("nobody-")
		s.Send(s.Signed(unknown, []byte("{}")), http.StatusNotFound)
		s.Send(s.Signed(forger, []byte(scenario.ID(""))), http.StatusUnauthorized)
		expect(s, http.StatusUnauthorized, scenario.ID(""), "GET /v1/me", "")
	}
	// Each of two secrets may be fetched once a second.
	if n, limit := len(fetches("")), 2*(int(time.Since(start)/time.Second)+1); n > limit {
		t.Errorf("%d fetches of secrets, and at most %d were due", n, limit)
	}
	// One note for the doctor may be written in half a minute.
	if n, limit := len(written("")), int(time.Since(start)/(30*time.Second))+1; n > limit || len(written("rejections#yolfi")) != n || len(sent("")) > 0 {
		t.Errorf("the forgeries caused %v and %v, and at most %d notes were due", written(""), sent(""), limit)
	}
	scenario.Want(s, "events", scenario.Get[wire.Page[wire.Event]](s, "/v1/events").Items, []wire.Event{})
}

func TestAPingIsHarmlessAndADiagnosisNamesTheLastEventAndTroubles(t *testing.T) {
	t.Parallel()
	s := unswept(t)
	accepted := []string{s.Pay(s.Sell(scenario.Coinvay())).ID}
	ping := scenario.Post[wire.SignedRequest](s, "/v1/endpoints/coinvay/ping", struct{}{})
	scenario.Want(s, "the ping", s.Play(client.Request{Method: http.MethodPost, Path: strings.TrimPrefix(ping.URL, s.URL), Header: ping.Headers, Body: []byte(ping.Body)}).Status, ledger.EventIgnored)

	report := scenario.Until(s, "a note of the trouble", func() (wire.Diagnosis, bool) { // A note that is slow to write is dropped.
		sandbox := s.Sell(scenario.Coinvay())
		sandbox.Mode = "test"
		accepted = append(accepted, s.Pay(sandbox).ID)
		report := scenario.Get[wire.Page[wire.Diagnosis]](s, "/v1/diagnoses").Items[0]
		return report, len(report.Troubles) > 0
	})
	scenario.Want(s, "the causes", each(report.Troubles, func(t wire.Trouble) string { return t.Cause }), []string{"test_event"})
	if last := report.LastAccepted; last == nil || !slices.Contains(accepted, last.ID) {
		t.Errorf("the last accepted event is %+v", last)
	}
}

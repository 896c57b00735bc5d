package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"strconv"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/providers"
)

// diagnoses repeats a cause until the doctor ends with a code and says some things, and returns its report.
// The stack notes an endpoint's health beside its real work, and drops a note that is slow to write.
func (s shell) diagnoses(cause func(), code int, says ...string) string {
	s.Helper()
	return scenario.Until(s, fmt.Sprintf("the doctor to exit with %d and say %q", code, says), func() (result, bool) {
		cause()
		r := s.run("doctor")
		return r, r.is(code, says...)
	}).out
}

func TestDoctorSaysWhatToPasteAndItsEventIsHarmless(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{})
	s.exits(6, "doctor", "no endpoint yet")
	s.piping(secret).ok("endpoints put stripe --provider stripe --account shop")
	s.ok("doctor", s.env["PAIDONCE_URL"]+"/webhooks/stripe", "checkout.session.completed", "Test event accepted", "Last event none", "No problems")
	s.ok("events list --status ignored", providers.PingType)
	scenario.Want(t, "payments", s.ok("payments list --json"), "[]\n")
	s.exits(3, "doctor paddle", "no endpoint")
}

func TestDoctorNamesAnAPIKeyUsedAsTheSigningSecret(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{})
	s.piping("sk_test_made_up").ok("endpoints put stripe --provider stripe --account shop", "looks like an API key")
	s.sell("1", "stripe", "")
	s.diagnoses(func() { s.exits(5, "send stripe --order 1", "refuses the signature") }, 6, "Endpoint stripe, wrong signature: The secret looks like an API key")

	s.piping(secret).ok("endpoints rotate stripe --keep-old 0")
	sales := 1
	another := func() {
		sales++
		s.sell(strconv.Itoa(sales), "stripe", "")
		s.send("stripe --order " + strconv.Itoa(sales))
	}
	s.diagnoses(another, 0, "Events have been accepted since", "(applied)", "No problems")
}

func TestDoctorNamesClockSkewAtTheSender(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	body := providers.Ping("late")
	headers, err := providers.Endpoint{Provider: "stripe"}.Sign(body, secret, time.Now().Add(-time.Hour))
	scenario.Must(t, err)
	sender := client.New(s.env["PAIDONCE_URL"], "")
	sendLate := func() {
		_, err := sender.Send(t.Context(), client.Request{Method: http.MethodPost, Path: "/webhooks/stripe", Header: headers, Body: body})
		scenario.Want(t, "status", client.StatusOf(err), http.StatusUnauthorized)
	}
	s.diagnoses(sendLate, 6, "stale signature", "clock skew")
}

func TestDoctorNamesTheWrongMode(t *testing.T) {
	t.Parallel()
	live := start(t, local.Options{Mode: event.Live}, "stripe")
	live.diagnoses(func() { live.send("stripe --live --mode test") }, 6, "sending in test mode to a live stack")

	test := start(t, local.Options{}, "stripe")
	test.diagnoses(func() { test.send("stripe --mode live") }, 6, "Endpoint stripe, mode_mismatch: Point the provider's live webhook at your live stack")
}

func TestDoctorSeesThisMachinesClockABlockedURLAndAFailingDestination(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.destination("shop", http.StatusInternalServerError)
	s.sell("1", "stripe", "--deliver shop")
	s.send("stripe --order 1")
	s.reviews(ledger.DeliveryUncertain, 1)

	skewAndBlock := func(r *http.Response) error {
		r.Header.Set("Date", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
		if r.Request.URL.Path == "/webhooks/stripe" {
			r.StatusCode = http.StatusForbidden
		}
		return nil
	}
	s = s.behind(func(w http.ResponseWriter, r *http.Request, stack *httputil.ReverseProxy) {
		stack.ModifyResponse = skewAndBlock
		stack.ServeHTTP(w, r)
	})
	s.exits(6, "doctor", "This machine's clock is", "did not accept the test event", "Destination shop: 1 failed", "Open reviews: 1")
}

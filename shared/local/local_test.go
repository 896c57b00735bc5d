package local

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/app"
	"github.com/paidonce/paidonce/shared/local/template"
)

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func start(t *testing.T, o Options) *Stack {
	t.Helper()
	s, err := Start(t.Context(), o)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// call returns the body of a request that must succeed.
func call(t *testing.T, s *Stack, method, path, body string, headers map[string]string) string {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body))
	must(t, err)
	req.Header.Set("Authorization", "Bearer "+s.APIKey)
	req.Header.Set("Content-Type", "application/json")
	for name, value := range headers {
		req.Header.Set(name, value)
	}
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	must(t, err)
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	must(t, err)
	if resp.StatusCode/100 != 2 {
		t.Fatalf("%s %s: %s %s", method, path, resp.Status, answer)
	}
	return string(answer)
}

func register(t *testing.T, s *Stack) {
	t.Helper()
	call(t, s, http.MethodPut, "/v1/endpoints/yolfi", `{"provider":"yolfi","account":"org_sample","secret":"sample-signing-secret"}`, nil)
	call(t, s, http.MethodPut, "/v1/orders/1001", `{"amount":"49.00","currency":"USD","customer":"user-9",
		"grants":[{"type":"credits","amount":100}],"attempts":[{"endpoint":"yolfi","reference":"ycs_sample"}]}`, nil)
}

// pay posts the sample webhook, and returns the receiver's word for it.
func pay(t *testing.T, s *Stack) string {
	t.Helper()
	data, err := os.ReadFile("../../events/receiver.json")
	must(t, err)
	var e request
	must(t, json.Unmarshal(data, &e))
	return gjson.Get(call(t, s, http.MethodPost, e.RawPath, e.Body, e.Headers), "status").String()
}

func wantCredits(t *testing.T, s *Stack) {
	t.Helper()
	if customer := call(t, s, http.MethodGet, "/v1/customers/user-9", "", nil); gjson.Get(customer, "credits").Int() != 100 {
		t.Errorf("the customer is %s", customer)
	}
}

// onCommit puts a function around each of the consumer's transactions.
func onCommit(around func(r *http.Request, next http.RoundTripper) (*http.Response, error)) func(http.RoundTripper) http.RoundTripper {
	return func(next http.RoundTripper) http.RoundTripper {
		return transportFunc(func(r *http.Request) (*http.Response, error) {
			if Function(r.Context()) == template.Consumer && strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".TransactWriteItems") {
				return around(r, next)
			}
			return next.RoundTrip(r)
		})
	}
}

// committed returns a wrapper that interrupts the consumer before its first
// few commits, and a channel that is closed once one has landed.
func committed(interruptions int32) (func(http.RoundTripper) http.RoundTripper, <-chan struct{}) {
	done := make(chan struct{})
	signal := sync.OnceFunc(func() { close(done) })
	var tries atomic.Int32
	return onCommit(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if tries.Add(1) <= interruptions {
			Interrupt(r.Context())
		}
		resp, err := next.RoundTrip(r)
		if err == nil && resp.StatusCode == http.StatusOK && tries.Load() > interruptions {
			signal()
		}
		return resp, err
	}), done
}

func TestAnInterruptedWorkersPaymentIsTakenUpAgain(t *testing.T) {
	t.Parallel()
	wrap, done := committed(1)
	s := start(t, Options{WrapTransport: wrap})
	register(t, s)
	pay(t, s)
	<-done
	wantCredits(t, s)
}

func TestAnAcknowledgedPaymentIsFulfilledAfterARestart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	never, _ := committed(1 << 30)
	first := start(t, Options{DataDir: dir, WrapTransport: never})
	register(t, first)
	pay(t, first)
	must(t, first.Close())

	wrap, done := committed(0)
	second := start(t, Options{DataDir: dir, WrapTransport: wrap})
	<-done
	wantCredits(t, second)
	if got := pay(t, second); got != "duplicate" || second.APIKey != first.APIKey {
		t.Errorf("the repeat was %s, and the key went from %s to %s", got, first.APIKey, second.APIKey)
	}
}

func TestTheEnvFileConfiguresEveryFunction(t *testing.T) {
	t.Parallel()
	data, err := start(t, Options{}).EnvFile()
	must(t, err)
	var file map[string]map[string]string
	must(t, json.Unmarshal(data, &file))
	for _, id := range []string{template.Receiver, template.Consumer, template.Dispatcher, template.Sweeper, template.API} {
		config, err := app.ParseConfig(func(name string) string { return file[id][name] })
		if err != nil || !config.Local || !strings.HasPrefix(file[id]["AWS_ENDPOINT_URL_SQS"], "http://127.0.0.1:") {
			t.Errorf("%s has %v: %v", id, file[id], err)
		}
		if topic, set := file[id]["PAIDONCE_ALERT_TOPIC"]; !set || topic != "" {
			t.Errorf("%s would keep the template's alert topic", id)
		}
	}
}

package crash_test

import (
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/tests/gateway"
	"github.com/paidonce/paidonce/tests/runtimeapi"
)

// memoryCap is half of the least that Lambda gives a function.
const memoryCap = 64 << 20

func TestOversizedAndDeeplyNestedInputStaysUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("peak memory is read from /proc")
	}
	f := newFleet(t)
	expect := func(function string, r events.APIGatewayV2HTTPRequest, want int) string {
		t.Helper()
		answer, err := invoke[events.APIGatewayV2HTTPResponse](t.Context(), f, function, r)
		if err != nil || answer.StatusCode != want {
			t.Errorf("%s with %.20s... of %d bytes: %d %.200s %v, want %d", r.RawPath, r.Body, len(r.Body), answer.StatusCode, answer.Body, err, want)
		}
		return answer.Body
	}
	huge := strings.Repeat("[", 5<<20)
	deep := func(size int) []string {
		return []string{huge[:size/2] + strings.Repeat("]", size/2), strings.Repeat(`{"a":`, size/6) + "1" + strings.Repeat("}", size/6)}
	}
	for _, name := range providerNames {
		f.api(t, "PUT /v1/endpoints/"+name, `{"provider":"`+name+`","account":"shop","secret":"`+secret+`"}`)
	}
	for _, name := range providerNames {
		expect("receiver", gateway.Request("POST /webhooks/"+name, huge, nil), http.StatusRequestEntityTooLarge)
		for _, body := range deep(providers.MaxBody) {
			if name == "nowpayments" { // It signs a parsed form, which this body does not have.
				expect("receiver", gateway.Request("POST /webhooks/"+name, body, map[string]string{"x-nowpayments-sig": strings.Repeat("0", 128)}), http.StatusUnauthorized)
				continue
			}
			headers, err := providers.Endpoint{Provider: name}.Sign([]byte(body), secret, time.Now())
			scenario.Must(t, err)
			// It is authentic, so it is kept for a person.
			key := "event#" + gjson.Get(expect("receiver", gateway.Request("POST /webhooks/"+name, body, headers), http.StatusOK), "event").Str
			_, err = invoke[events.SQSEventResponse](t.Context(), f, "consumer", events.SQSEvent{Records: []events.SQSMessage{{MessageId: "1", Body: key}}})
			scenario.Must(t, err)
		}
	}
	if got := f.api(t, "GET /v1/reviews", "").Get(`items.#(reason=="unreadable_event")#|#`).Int(); got != 8 {
		t.Errorf("%d events were kept as unreadable, want 8", got)
	}
	for _, route := range []string{"PUT /v1/orders/1", "POST /v1/licenses/verify"} {
		expect("api", f.authorized(route, huge), http.StatusRequestEntityTooLarge)
		for _, body := range deep(200 << 10) {
			expect("api", f.authorized(route, body), http.StatusBadRequest)
		}
	}
	for _, w := range f.workers {
		if peak, err := runtimeapi.Memory(w.PID(), "VmHWM"); err != nil || peak > memoryCap {
			t.Errorf("the %s peaked at %d MiB: %v", w.function, peak>>20, err)
		}
	}
}

package faults

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go/middleware"
	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/app"
	"github.com/paidonce/paidonce/shared/handlers/api"
	"github.com/paidonce/paidonce/shared/handlers/consumer"
	"github.com/paidonce/paidonce/shared/handlers/dispatcher"
	"github.com/paidonce/paidonce/shared/handlers/puller"
	"github.com/paidonce/paidonce/shared/handlers/receiver"
	"github.com/paidonce/paidonce/shared/handlers/sweeper"
	"github.com/paidonce/paidonce/shared/local/template"
	"github.com/paidonce/paidonce/tests/gateway"
)

var deployed = sync.OnceValue(func() *template.Template { return must(template.Read()) })

// instance is one execution environment: it has its own stack and takes one invocation at a time.
type instance struct {
	stack   *app.Stack
	request func(context.Context, events.APIGatewayV2HTTPRequest) (events.APIGatewayV2HTTPResponse, error)
	batch   func(context.Context, events.SQSEvent) (events.SQSEventResponse, error)
	sweep   func(context.Context) error
}

// spareAPIs have their routes registered, which takes longer than most schedules. Each use gets a new stack.
var spareAPIs []*instance

func (w *world) instance(function string) *instance {
	if idle := w.idle[function]; len(idle) > 0 {
		w.idle[function] = idle[1:]
		return idle[0]
	}
	s := app.Open(config, aws.Config{
		Region: "us-east-1", Credentials: aws.AnonymousCredentials{}, BaseEndpoint: new("http://127.0.0.1"), HTTPClient: faultLayer{},
		APIOptions: []func(*middleware.Stack) error{withoutRequestID},
	}, slog.New(slog.NewJSONHandler(&w.logs, nil)))
	s.ProviderTransport = faultLayer{toProviders: true}
	i := &instance{stack: s}
	switch {
	case function == template.Receiver:
		i.request = receiver.New(s).Handle
	case function == template.Consumer:
		i.batch = consumer.New(s).Handle
	case function == template.Dispatcher:
		d := dispatcher.New(s)
		d.Transport, i.batch = faultLayer{}, d.Handle
	case function == template.Puller:
		i.batch = puller.New(s).Handle
	case function == template.Sweeper:
		i.sweep = sweeper.New(s).Handle
	case len(spareAPIs) > 0:
		i, spareAPIs = spareAPIs[0], spareAPIs[1:]
		*i.stack = *s
	default:
		i.request = api.New(s).Handle
	}
	return i
}

func (w *world) retire() { spareAPIs = append(spareAPIs, w.idle[template.API]...) }

// invocation is one run of a function.
type invocation struct {
	*actor
	function string
	// began is when it started, and firstPace how many steps the schedule had taken by then.
	began     time.Time
	firstPace int
	// staleKeys are the items of which it was served an earlier state.
	staleKeys []string
	// life ends when it crashes or times out.
	life  context.Context
	crash func()
	// doomed counts, by request, the SDK's retries that are to fail.
	doomed map[string]int
}

type invocationKey struct{}

// invoke runs a handler as Lambda would, and reports whether it lived to answer.
func (a *actor) invoke(function string, handle func(context.Context, *instance)) bool {
	i, inv := a.instance(function), &invocation{actor: a, function: function, began: time.Now(), firstPace: a.paces, doomed: map[string]int{}}
	if a.unbounded && function == template.Dispatcher {
		inv.life, inv.crash = context.WithCancel(context.Background())
	} else {
		inv.life, inv.crash = context.WithTimeout(context.Background(), deployed().Functions[function].Timeout)
	}
	defer inv.crash()
	a.busy = true
	handle(context.WithValue(inv.life, invocationKey{}, inv), i)
	a.yield(a.park)
	a.busy = false

	lived := !over(inv.life)
	if lived {
		a.idle[function] = append(a.idle[function], i)
	} else if function == template.API {
		spareAPIs = append(spareAPIs, i)
	}
	return lived
}

// over does not wait for the context's timer, which may fire just before or just after another of the same instant.
func over(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ctx.Err() != nil || ok && !time.Now().Before(deadline)
}

// answer is a response that is not a failure of the service.
type answer struct {
	status int
	gjson.Result
}

// insist repeats a request until it gets such an answer, as a provider or a careful client does.
func (a *actor) insist(function string, build func() events.APIGatewayV2HTTPRequest) answer {
	for try := range 30 {
		in, out := build(), events.APIGatewayV2HTTPResponse{}
		if !a.invoke(function, func(ctx context.Context, i *instance) { out, _ = i.request(ctx, in) }) {
			out = events.APIGatewayV2HTTPResponse{StatusCode: http.StatusInternalServerError}
		}
		a.log(a.name, "%s %s: %d", in.RequestContext.HTTP.Method, in.RawPath, out.StatusCode)
		a.checkNoKey(a.name, "an answer", out.Body)
		if out.StatusCode < http.StatusInternalServerError {
			return answer{out.StatusCode, gjson.Parse(out.Body)}
		}
		a.sleep(time.Second << min(try, 8))
	}
	a.violate(unexpected, a.name, "it never got an answer")
	return answer{}
}

// api calls a route such as "GET /v1/status". Any status but 200 and those allowed is a violation.
func (a *actor) api(route, body string, allowed ...int) answer {
	got := a.insist(template.API, func() events.APIGatewayV2HTTPRequest {
		return gateway.Request(route, body, map[string]string{"authorization": "Bearer " + adminKey, "idempotency-key": cmp.Or(a.idempotencyKey, strconv.Itoa(a.id))})
	})
	if got.status != http.StatusOK && !slices.Contains(allowed, got.status) {
		a.violate(unexpected, a.name, "%s got %s", route, got.Raw)
	}
	return got
}

// list reads every page of a list. The route has a query.
func (a *actor) list(route string) (items []gjson.Result) {
	for cursor := ""; ; {
		page := a.api(route+cursor, "")
		items = append(items, page.Get("items").Array()...)
		if page.Get("next").Str == "" {
			return items
		}
		cursor = "&cursor=" + page.Get("next").Str
	}
}

// deliver sends a webhook, signed anew on each try.
func (a *actor) deliver(endpoint string, body []byte, secret string) answer {
	return a.insist(template.Receiver, func() events.APIGatewayV2HTTPRequest {
		a.deliveries++
		return gateway.Request("POST /webhooks/"+endpoint, string(body), must(endpoints()[endpoint].Sign(body, secret, time.Now())))
	})
}

func (a *actor) sweep() {
	a.invoke(template.Sweeper, func(ctx context.Context, i *instance) { _ = i.sweep(ctx) }) // The next sweep makes up for a failure.
}

// message is a key on its way to the function that its queue triggers.
type message struct{ function, key string }

// batchWindow is how near in time messages must be to share an invocation.
const batchWindow = 10 * time.Millisecond

func (w *world) enqueue(m message, lane int, delay time.Duration) {
	w.after(delay+w.plan.latency(), &step{message: &m, run: func() {
		keys, limit := []string{m.key}, int(deployed().Functions[m.function].BatchSize)
		for i := 0; w.batches && i < len(w.steps) && len(keys) < limit && time.Until(w.steps[i].at) < batchWindow; i++ {
			if other := w.steps[i].message; other != nil && other.function == m.function {
				keys, w.steps, i = append(keys, other.key), slices.Delete(w.steps, i, i+1), i-1
			}
		}
		name := fmt.Sprint(strings.ToLower(strings.TrimSuffix(m.function, "Function")), " ", w.spawned+1)
		w.launch(name, lane, func(a *actor) { a.work(m.function, keys...) })
	}})
}

// work runs a batch. The messages that fail come back when their visibility ends.
func (a *actor) work(function string, keys ...string) {
	a.hasErasure = slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, "erasure#") })
	var in events.SQSEvent
	for i, key := range keys {
		in.Records = append(in.Records, events.SQSMessage{MessageId: strconv.Itoa(i), Body: key})
	}
	var out events.SQSEventResponse
	var err error
	failed := keys
	if a.invoke(function, func(ctx context.Context, i *instance) { out, err = i.batch(ctx, in) }) && err == nil {
		failed = nil
		for _, f := range out.BatchItemFailures {
			failed = append(failed, keys[must(strconv.Atoi(f.ItemIdentifier))])
		}
	}
	for _, key := range slices.Sorted(slices.Values(failed)) {
		a.log(a.name, "leaves %s in the queue", short(key))
		a.enqueue(message{function, key}, 0, deployed().Queues[deployed().Functions[function].Queue].Visibility)
	}
}

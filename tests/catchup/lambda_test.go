package catchup_test

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"sync"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/paidonce/paidonce/shared/app"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/handlers/consumer"
	"github.com/paidonce/paidonce/shared/handlers/dispatcher"
	"github.com/paidonce/paidonce/shared/handlers/puller"
	"github.com/paidonce/paidonce/shared/local/template"
)

const secretARN = "arn:aws:secretsmanager:us-east-1:000000000000:secret:"

// config is a deployed live stack whose resources are named for their logical ids.
var config = app.Config{
	Name: "catchup", Mode: event.Live, Table: template.Table,
	EventQueue: template.EventQueue, DeliveryQueue: template.DeliveryQueue, PullQueue: template.PullQueue,
	EndpointsSecret: secretARN + template.EndpointsSecret, DestinationsSecret: secretARN + template.DestinationsSecret,
	ConnectionsSecret: secretARN + template.ConnectionsSecret, AdminKeySecret: secretARN + template.AdminKeySecret,
	SeedSecret: secretARN + template.SeedSecret,
}

var deployed = sync.OnceValue(func() *template.Template { return must(template.Read()) })

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// transport makes a function an http.RoundTripper.
type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) { return t(r) }

func openStack(awsURL string, toAWS, toProviders http.RoundTripper, log slog.Handler) *app.Stack {
	sdk := aws.Config{Region: "us-east-1", Credentials: aws.AnonymousCredentials{}, BaseEndpoint: &awsURL, HTTPClient: &http.Client{Transport: toAWS}}
	stack := app.Open(config, sdk, slog.New(log))
	stack.ProviderTransport = toProviders
	return stack
}

// killer ends invocations at random, just before or just after one of their calls takes effect.
type killer struct {
	mu   sync.Mutex
	dice *rand.Rand
	// oneIn is the number of calls for each kill. At zero nothing is killed.
	oneIn int
	kills map[string]int
}

// invocation is one run of a function. Its life ends when it is killed or times out.
type invocation struct {
	function string
	life     context.Context
	kill     func()
}

type invocationKey struct{}

var errKilled = errors.New("the function was killed")

// survives may kill an invocation, and reports whether it is still alive.
func (k *killer) survives(inv *invocation) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if inv.life.Err() == nil && k.oneIn > 0 && k.dice.IntN(2*k.oneIn) == 0 {
		k.kills[inv.function]++
		inv.kill()
	}
	return inv.life.Err() == nil
}

// guard lets no call of a dead invocation through, whatever context it is made with.
func (k *killer) guard(next http.RoundTripper) transport {
	return func(r *http.Request) (*http.Response, error) {
		inv, invoked := r.Context().Value(invocationKey{}).(*invocation)
		if invoked && !k.survives(inv) {
			return nil, errKilled
		}
		response, err := next.RoundTrip(r)
		if invoked && err == nil && !k.survives(inv) {
			return nil, errors.Join(errKilled, response.Body.Close())
		}
		return response, err
	}
}

// instance returns a function's warm stack, or starts a cold one.
func (s *shop) instance(function string) *app.Stack {
	if s.warm[function] == nil {
		s.warm[function] = s.coldStack()
	}
	return s.warm[function]
}

func (s *shop) coldStack() *app.Stack {
	return openStack("http://127.0.0.1", s.killer.guard(s.cloud), s.killer.guard(transport(s.toProvider)), slog.NewJSONHandler(&s.log, nil))
}

// invoke runs a handler as Lambda would, and reports whether it lived to answer.
func (s *shop) invoke(function string, handle func(context.Context, *app.Stack)) bool {
	life, kill := context.WithTimeout(s.Context(), deployed().Functions[function].Timeout)
	defer kill()
	handle(context.WithValue(life, invocationKey{}, &invocation{function, life, kill}), s.instance(function))
	if life.Err() != nil {
		// It is replaced in place, since the API keeps its routes, which are slow to register.
		*s.warm[function] = *s.coldStack()
	}
	return life.Err() == nil
}

func (s *shop) worker(function string, stack *app.Stack) func(context.Context, events.SQSEvent) (events.SQSEventResponse, error) {
	switch function {
	case template.Consumer:
		return consumer.New(stack).Handle
	case template.Puller:
		return puller.New(stack).Handle
	}
	d := dispatcher.New(stack)
	d.Transport = s.killer.guard(transport(s.toDestination))
	return d.Handle
}

// work runs the workers until no queue has a visible message.
func (s *shop) work() {
	for busy := true; busy; {
		busy = s.takeBatch(template.Consumer) || s.takeBatch(template.Puller) || s.takeBatch(template.Dispatcher)
	}
}

// takeBatch gives a worker one batch, if its queue has any. The messages that fail come back when their visibility ends.
func (s *shop) takeBatch(function string) bool {
	f := deployed().Functions[function]
	var batch events.SQSEvent
	for _, m := range s.cloud.MustDo(s, "AmazonSQS.ReceiveMessage", `{"QueueUrl":%q,"MaxNumberOfMessages":%d}`, f.Queue, min(f.BatchSize, 10)).Get("Messages").Array() {
		batch.Records = append(batch.Records, events.SQSMessage{MessageId: m.Get("ReceiptHandle").Str, Body: m.Get("Body").Str})
	}
	if len(batch.Records) == 0 {
		return false
	}
	var out events.SQSEventResponse
	var err error
	if !s.invoke(function, func(ctx context.Context, stack *app.Stack) { out, err = s.worker(function, stack)(ctx, batch) }) || err != nil {
		return true
	}
	failed := map[string]bool{}
	for _, failure := range out.BatchItemFailures {
		failed[failure.ItemIdentifier] = true
	}
	for _, m := range batch.Records {
		if !failed[m.MessageId] {
			s.cloud.MustDo(s, "AmazonSQS.DeleteMessageBatch", `{"QueueUrl":%q,"Entries":[{"Id":"0","ReceiptHandle":%q}]}`, f.Queue, m.MessageId)
		}
	}
	return true
}

// Package receiver authenticates webhooks and stores each one before it answers 200.
package receiver

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"golang.org/x/sync/errgroup"

	"github.com/paidonce/paidonce/shared/app"
	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/app/intake"
	"github.com/paidonce/paidonce/shared/aws/secrets"
	"github.com/paidonce/paidonce/shared/aws/telemetry"
	"github.com/paidonce/paidonce/shared/domain/signature"
	"github.com/paidonce/paidonce/shared/providers"
)

// Receiver is the function behind POST /webhooks/{endpoint}.
type Receiver struct {
	stack *app.Stack
	notes intake.Noter
}

// New makes a receiver.
func New(s *app.Stack) *Receiver { return &Receiver{stack: s} }

// Handle answers one request. It never returns an error: every failure has its own status.
func (r *Receiver) Handle(ctx context.Context, req events.APIGatewayV2HTTPRequest) (events.APIGatewayV2HTTPResponse, error) {
	ctx, cancel := engine.Sooner(ctx, 250*time.Millisecond)
	defer cancel()
	response, err := r.receive(ctx, endpointName(req.RawPath), req)
	if err != nil {
		r.stack.Log.Count(ctx, telemetry.ReceiverFailures, "", "not acknowledged", telemetry.Err(err))
		response = problem(http.StatusServiceUnavailable, "the event was not stored; send it again")
	}
	r.notes.Flush(ctx, r.stack.Engine)
	return response, nil
}

// endpointName returns all of a path after /webhooks/, without trailing slashes.
// The route's own variable would not do, because it is "a" for /webhooks/a/b too, which names no endpoint.
func endpointName(path string) string {
	_, rest, _ := strings.Cut(path, "/webhooks/")
	name, _ := url.PathUnescape(rest) // A bad escape gives the empty name, which no endpoint has.
	return strings.TrimRight(name, "/")
}

func (r *Receiver) receive(ctx context.Context, name string, req events.APIGatewayV2HTTPRequest) (response events.APIGatewayV2HTTPResponse, err error) {
	body, rejection := readBody(req)
	if rejection.StatusCode != 0 {
		return rejection, nil
	}
	if err := r.checkTable(ctx); err != nil {
		return response, err
	}
	header := func(name string) string { return findHeader(req.Headers, name) }
	endpoint, rejection, err := r.authenticate(ctx, name, header, body)
	if err != nil || rejection.StatusCode != 0 {
		return rejection, err
	}
	arrival := r.stack.Arrival(name, endpoint, header, body)
	if errors.Is(arrival.Unreadable, providers.ErrEventIDMismatch) {
		return problem(http.StatusBadRequest, arrival.Unreadable.Error()), nil
	}
	key, outcome, err := r.accept(ctx, arrival)
	if err != nil {
		return response, err
	}
	r.stack.Log.LogAttrs(ctx, slog.LevelInfo, outcome, slog.String("endpoint", name), slog.String("event", key.Name()))
	return acknowledge(outcome, key.Name()), nil
}

// authenticate returns the endpoint whose secret signed a request, or the response that refuses the request.
// A signature that does not match is checked once more with newer settings, in case the secret was just rotated.
func (r *Receiver) authenticate(ctx context.Context, name string, header providers.Header, body []byte) (providers.Endpoint, events.APIGatewayV2HTTPResponse, error) {
	var signatureErr error
	for _, age := range []time.Duration{secrets.MaxAge, secrets.MinAge} {
		endpoint, known, err := r.stack.Endpoints.Find(ctx, name, age)
		if err != nil || !known {
			return providers.Endpoint{}, problem(http.StatusNotFound, "there is no such endpoint"), err
		}
		signatureErr = endpoint.Verify(header, body, time.Now())
		if signatureErr == nil {
			return endpoint, events.APIGatewayV2HTTPResponse{}, nil
		}
		if errors.Is(signatureErr, signature.ErrStale) {
			break // The secret was right, so newer settings cannot help.
		}
	}
	r.reject(ctx, name, signatureErr)
	return providers.Endpoint{}, problem(http.StatusUnauthorized, signatureErr.Error()), nil
}

// checkTable makes sure, once in a process, that the table has the stack's mode.
// The endpoints are fetched meanwhile, so that a cold start waits for one call and not two.
func (r *Receiver) checkTable(ctx context.Context) error {
	if r.stack.ModeChecked() {
		return nil
	}
	var group errgroup.Group
	group.Go(func() error { return r.stack.ClaimTable(ctx) })
	_, err := r.stack.Endpoints.All(ctx, secrets.MaxAge)
	return cmp.Or(group.Wait(), err)
}

// readBody returns the bytes that were signed, or the answer that refuses them.
func readBody(req events.APIGatewayV2HTTPRequest) (body []byte, rejection events.APIGatewayV2HTTPResponse) {
	size := len(req.Body)
	if req.IsBase64Encoded {
		size = base64.RawStdEncoding.DecodedLen(len(strings.TrimRight(req.Body, "=")))
	}
	if size > providers.MaxBody {
		return nil, problem(http.StatusRequestEntityTooLarge, "the body is over 1 MiB")
	}
	if !req.IsBase64Encoded {
		return []byte(req.Body), rejection
	}
	body, err := base64.StdEncoding.DecodeString(req.Body)
	if err != nil {
		return nil, problem(http.StatusBadRequest, "the body is marked as base64 and is not")
	}
	return body, rejection
}

// findHeader finds a header in any letter case. Values are never split: a repeated header stays joined.
func findHeader(headers map[string]string, name string) string {
	var values []string
	for key, value := range headers {
		if strings.EqualFold(key, name) {
			values = append(values, value)
		}
	}
	return strings.Join(values, ",")
}

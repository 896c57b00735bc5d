package api

import (
	"context"
	"net/url"

	"github.com/danielgtaylor/huma/v2"

	"github.com/paidonce/paidonce/shared/app/service"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// The service's methods have a few different signatures. Each function here adapts one of them to the input that huma parses.

// ID is a route's path parameter.
type ID struct {
	ID string `path:"id"`
}

type withBody[B any] struct{ Body B }

type withIDAndBody[B any] struct {
	ID   string `path:"id"`
	Body B
}

type withPrecondition[B any] struct {
	ID string `path:"id"`
	wire.Precondition
	Body B
}

type withIDAndWindow struct {
	ID
	wire.Window
}

type withKeyAndBody[B any] struct {
	ID   string `path:"id"`
	Key  string `header:"Idempotency-Key" required:"true" doc:"Any unique text. Repeating a request with the same key changes nothing and returns the first response."`
	Body B
}

// refundInput always has its key in the query, since moveRefundedKey puts it there.
type refundInput struct {
	ID
	PathKey string `path:"key" doc:"The debit's Idempotency-Key, or - if the query has it."`
	Key     string `query:"key" doc:"The debit's Idempotency-Key, with - in its place in the path. A key that holds a question mark must be sent here, since API Gateway ends a path at one, even if it is escaped."`
	Body    *wire.RefundRequest
}

// Resolve refuses a refund that could mean more than one debit.
func (*refundInput) Resolve(ctx huma.Context) []error { return requireSingleValues(ctx.URL()) }

type needQuery struct {
	ID
	wire.Need
}

// Resolve refuses a check that asks for nothing, or leaves a value empty. Allowing it would be the wrong answer to a program whose variable was not set.
func (*needQuery) Resolve(ctx huma.Context) []error {
	u := ctx.URL()
	if len(u.Query()) == 0 {
		return []error{&huma.ErrorDetail{Location: "query", Message: "must have entitlement, credits or both"}}
	}
	return requireSingleValues(u)
}

// requireSingleValues refuses a query with a value that is empty, repeated or malformed. Any of those would otherwise be dropped in silence.
func requireSingleValues(u url.URL) []error {
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return []error{&huma.ErrorDetail{Location: "query", Message: "must have each % and ; escaped"}}
	}
	for name, values := range query {
		if len(values) != 1 || values[0] == "" {
			return []error{&huma.ErrorDetail{Location: "query." + name, Message: "must have one value"}}
		}
	}
	return nil
}

type call[I, V any] = func(*service.Service, context.Context, *I) (V, error)

func noInput[V any](f func(*service.Service, context.Context) (V, error)) call[struct{}, V] {
	return func(svc *service.Service, ctx context.Context, _ *struct{}) (V, error) { return f(svc, ctx) }
}

func byID[V any](f func(*service.Service, context.Context, string) (V, error)) call[ID, V] {
	return func(svc *service.Service, ctx context.Context, in *ID) (V, error) { return f(svc, ctx, in.ID) }
}

func byQuery[Q, V any](f func(*service.Service, context.Context, Q) (V, error)) call[Q, V] {
	return func(svc *service.Service, ctx context.Context, in *Q) (V, error) { return f(svc, ctx, *in) }
}

func byBody[B, V any](f func(*service.Service, context.Context, B) (V, error)) call[withBody[B], V] {
	return func(svc *service.Service, ctx context.Context, in *withBody[B]) (V, error) {
		return f(svc, ctx, in.Body)
	}
}

func byIDAndBody[B, V any](f func(*service.Service, context.Context, string, B) (V, error)) call[withIDAndBody[B], V] {
	return func(svc *service.Service, ctx context.Context, in *withIDAndBody[B]) (V, error) {
		return f(svc, ctx, in.ID, in.Body)
	}
}

func byIDAndWindow[V any](f func(*service.Service, context.Context, string, wire.Window) (V, error)) call[withIDAndWindow, V] {
	return func(svc *service.Service, ctx context.Context, in *withIDAndWindow) (V, error) {
		return f(svc, ctx, in.ID.ID, in.Window)
	}
}

func byIdempotencyKey[B, V any](f func(*service.Service, context.Context, string, string, B) (V, error)) call[withKeyAndBody[B], V] {
	return func(svc *service.Service, ctx context.Context, in *withKeyAndBody[B]) (V, error) {
		return f(svc, ctx, in.ID, in.Key, in.Body)
	}
}

func byAction[B, V any](action ledger.Action, f func(*service.Service, context.Context, string, ledger.Action, B) (V, error)) call[withIDAndBody[B], V] {
	return func(svc *service.Service, ctx context.Context, in *withIDAndBody[B]) (V, error) {
		return f(svc, ctx, in.ID, action, in.Body)
	}
}

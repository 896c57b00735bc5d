// Package service holds every operation that a merchant's server or an operator can ask of a stack.
// Each one checks the caller's role, turns a request from package wire into the ledger's types, and turns
// the records back into a response. The API and the console both call it.
//
// A method returns a *refusal.Error for a request that cannot be carried out.
// Any other error is temporary, and the request may be repeated.
package service

import (
	"context"
	"net/http"
	"sync/atomic"

	"github.com/paidonce/paidonce/shared/app"
	"github.com/paidonce/paidonce/shared/app/auth"
	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// Service acts on one stack for one caller.
type Service struct {
	stack *app.Stack
	// origin is the scheme and host that the caller used, for the URLs in responses.
	origin string
	caller auth.Caller
	// prefetched are the items that were read with the caller's key, until an operation takes them.
	prefetched atomic.Pointer[engine.Snapshot]
}

// New makes a service for a caller who reached the stack at a host.
// The zero Caller can do only what is open to the public.
func New(stack *app.Stack, host string, caller auth.Caller) *Service {
	scheme := "https://"
	if stack.Config.Local {
		scheme = "http://"
	}
	return &Service{stack: stack, origin: scheme + host, caller: caller}
}

// ForKey makes a service for the holder of an API key, or returns auth.ErrUnauthorized.
// Its first operation starts from some items that are read together with the key, so call that at once.
func ForKey(ctx context.Context, stack *app.Stack, host, key string, items ...store.Key) (*Service, error) {
	caller, loaded, err := auth.New(stack).CheckKeyAndLoad(ctx, key, items)
	if err != nil {
		return nil, err
	}
	s := New(stack, host, caller)
	s.prefetched.Store(&loaded)
	return s, nil
}

// Identity returns the caller and the stack.
func (s *Service) Identity() wire.Identity {
	return wire.Identity{Name: s.caller.Name, Role: s.caller.Role, Stack: s.stack.Config.Name, Mode: s.stack.Config.Mode}
}

// Origin returns the scheme and host by which the caller reached the stack.
func (s *Service) Origin() string { return s.origin }

// HTTPStatus is how the API and the console answer a refusal.
func HTTPStatus(r *refusal.Error) int {
	return map[refusal.Code]int{
		refusal.Invalid: http.StatusUnprocessableEntity, refusal.Conflict: http.StatusConflict,
		refusal.NotFound: http.StatusNotFound, refusal.Forbidden: http.StatusForbidden,
		refusal.Stale: http.StatusPreconditionFailed,
	}[r.Code]
}

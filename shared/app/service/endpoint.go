package service

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/aws/secrets"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/signature"
	"github.com/paidonce/paidonce/shared/providers"
)

// rotate returns the secrets that follow a request. Without a new secret, the current one is kept.
func rotate(r wire.Rotation, keys signature.Keyring) (signature.Keyring, error) {
	keep := 24 * time.Hour
	if r.KeepOld != nil {
		keep = time.Duration(*r.KeepOld) * time.Second
	}
	if r.Secret == nil && len(keys) == 0 {
		return nil, refusal.Invalid.Errorf("secret", "is required")
	}
	if r.Secret == nil {
		r.Secret = &keys[0].Secret
	}
	keys, err := keys.Rotate(*r.Secret, time.Now(), keep)
	if err != nil {
		return nil, refusal.Invalid.Errorf("secret", "%v", err)
	}
	return keys, nil
}

// refuseField turns an error about one setting into a refusal. It returns any other error as it is.
func refuseField(err error) error {
	if bad, ok := errors.AsType[*signature.FieldError](err); ok {
		return refusal.Invalid.Errorf(bad.Field, "%s", bad.Cause)
	}
	return err
}

func oldSecretUntil(keys signature.Keyring) (until time.Time) {
	for _, key := range keys {
		if key.Expires.After(time.Now()) && key.Expires.After(until) {
			until = key.Expires
		}
	}
	return until
}

func showEndpointSettings(e providers.Endpoint) wire.EndpointSettings {
	return wire.EndpointSettings{Provider: e.Provider, Account: e.Account, Shared: e.Shared, Signature: e.Signature, Fields: e.Fields}
}

func (s *Service) showEndpoint(name string, e providers.Endpoint) wire.Endpoint {
	guide := e.Guide()
	shown := showEndpointSettings(e)
	return wire.Endpoint{
		Name:             name,
		EndpointSettings: shown,
		Versioned:        versionOf(shown),
		URL:              s.origin + "/webhooks/" + name,
		Events:           guide.Events,
		SecretHint:       guide.SecretHint,
		SecretWarning:    e.SecretWarning(),
		OldSecretUntil:   oldSecretUntil(e.Secrets),
	}
}

// PutEndpoint creates or changes an endpoint. Its provider and account can never change.
func (s *Service) PutEndpoint(ctx context.Context, name string, r wire.EndpointRequest) (wire.Endpoint, error) {
	if err := cmp.Or(s.requireAdmin(), checkEndpointNames(name, r.Account)); err != nil {
		return wire.Endpoint{}, err
	}
	// The request is checked whole before its key goes to the provider, and that is checked before anything is stored.
	var change connecting
	if r.ConnectionRequest != (wire.ConnectionRequest{}) {
		old, exists, err := s.stack.Endpoints.Find(ctx, name, secrets.Fresh)
		if err != nil {
			return wire.Endpoint{}, err
		}
		next, err := nextEndpoint(name, r, old, exists)
		if err != nil {
			return wire.Endpoint{}, err
		}
		change, err = s.checkConnection(ctx, name, next, r.ConnectionRequest)
		if err != nil {
			return wire.Endpoint{}, err
		}
	}
	var next providers.Endpoint
	err := s.stack.Endpoints.Update(ctx, name, func(old providers.Endpoint, exists bool) (_ providers.Endpoint, err error) {
		next, err = nextEndpoint(name, r, old, exists)
		return next, err
	})
	if err == nil {
		err = s.changeConnection(ctx, name, next, change)
	}
	if err != nil {
		return wire.Endpoint{}, err
	}
	return s.showEndpointWhole(ctx, name, next)
}

func checkEndpointNames(name, account string) error {
	return cmp.Or(wire.CheckName("name", name), ledger.CheckProviderID("account", account))
}

// nextEndpoint returns what a request makes of an endpoint, which may not exist yet.
func nextEndpoint(name string, r wire.EndpointRequest, old providers.Endpoint, exists bool) (_ providers.Endpoint, err error) {
	if err := checkPrecondition(r.Expect, versionOf(showEndpointSettings(old)), exists); err != nil {
		return old, err
	}
	next := r.Config()
	if exists && (old.Provider != next.Provider || old.Account != next.Account) {
		return old, refusal.Conflict.Errorf("", "endpoint %s is bound for good to provider %s and account %q; use a new name", name, old.Provider, old.Account)
	}
	next.Created = cmp.Or(old.Created, time.Now().UTC().Truncate(time.Second))
	next.Secrets, err = rotate(r.Rotation, old.Secrets)
	if err != nil {
		return old, err
	}
	return next, refuseField(next.Validate())
}

func (s *Service) showEndpointWhole(ctx context.Context, name string, e providers.Endpoint) (wire.Endpoint, error) {
	views := []wire.Endpoint{s.showEndpoint(name, e)}
	err := s.showConnections(ctx, views)
	return views[0], err
}

// Endpoints lists all endpoints.
func (s *Service) Endpoints(ctx context.Context) (wire.Page[wire.Endpoint], error) {
	page := wire.Page[wire.Endpoint]{Items: []wire.Endpoint{}}
	if err := s.requireAnyKey(); err != nil {
		return page, err
	}
	all, err := s.stack.Endpoints.All(ctx, secrets.Fresh)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		page.Items = append(page.Items, s.showEndpoint(name, all[name]))
	}
	if err != nil {
		return page, err
	}
	return page, s.showConnections(ctx, page.Items)
}

// Endpoint returns one endpoint.
func (s *Service) Endpoint(ctx context.Context, name string) (wire.Endpoint, error) {
	if err := s.requireAnyKey(); err != nil {
		return wire.Endpoint{}, err
	}
	e, err := s.findEndpoint(ctx, refusal.NotFound, "", name, secrets.Fresh)
	if err != nil {
		return wire.Endpoint{}, err
	}
	return s.showEndpointWhole(ctx, name, e)
}

// findEndpoint reads an endpoint's settings, no older than age. It refuses an unknown name with the given code and field.
func (s *Service) findEndpoint(ctx context.Context, code refusal.Code, field, name string, age time.Duration) (providers.Endpoint, error) {
	e, ok, err := s.stack.Endpoints.Require(ctx, name, age)
	if err == nil && !ok {
		err = code.Errorf(field, "there is no endpoint %.128q", name)
	}
	return e, err
}

// findSource resolves an endpoint that a field of a request names.
func (s *Service) findSource(ctx context.Context, field, name string) (ledger.Source, error) {
	e, err := s.findEndpoint(ctx, refusal.Invalid, field, name, secrets.MaxAge)
	return s.stack.Source(name, e), err
}

// scopes returns the scope of every endpoint, each once.
func (s *Service) scopes(ctx context.Context) ([]ledger.Scope, error) {
	all, err := s.stack.Endpoints.All(ctx, secrets.MinAge)
	var scopes []ledger.Scope
	for name, e := range all {
		scopes = append(scopes, s.stack.Source(name, e).Scope)
	}
	slices.Sort(scopes)
	return slices.Compact(scopes), err
}

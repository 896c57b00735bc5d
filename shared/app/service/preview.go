package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/paidonce/paidonce/shared/app/settings"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/aws/secrets"
	"github.com/paidonce/paidonce/shared/domain/destination"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/providers"
)

// rehearsal makes a series of PUTs on drafts of a stack's settings, so that each sees those before it.
type rehearsal struct {
	*Service
	// connected are the accounts that the series has connected so far, each with its endpoint.
	connected map[ledger.Scope]string
}

// Preview says what a series of PUTs would change, or refuses the first that would be refused. It stores nothing.
func (s *Service) Preview(ctx context.Context, c wire.Config) (preview wire.Preview, _ error) {
	if err := s.requireAdmin(); err != nil {
		return preview, err
	}
	r, err := s.rehearse(ctx)
	if err != nil {
		return preview, err
	}
	preview.Endpoints, err = eachPut(ctx, "endpoints", c.Endpoints, r.putEndpoint)
	if err != nil {
		return preview, err
	}
	preview.Destinations, err = eachPut(ctx, "destinations", c.Destinations, r.putDestination)
	if err != nil {
		return preview, err
	}
	products, err := eachPut(ctx, "products", c.Products, r.parseProduct)
	if err != nil {
		return preview, err
	}
	preview.Products, err = read(ctx, s, func(tx *store.Tx) ([]wire.Change, error) { return previewProducts(tx, products) })
	return preview, err
}

func (s *Service) rehearse(ctx context.Context) (rehearsal, error) {
	endpoints, endpointsErr := s.stack.Endpoints.Draft(ctx)
	destinations, destinationsErr := s.stack.Destinations.Draft(ctx)
	connections, connectionsErr := s.stack.Connections.Draft(ctx)
	draft := *s.stack
	draft.Endpoints = endpoints
	draft.Destinations = destinations
	draft.Connections = connections
	r := rehearsal{Service: &Service{stack: &draft, origin: s.origin, caller: s.caller}, connected: map[ledger.Scope]string{}}
	return r, cmp.Or(endpointsErr, destinationsErr, connectionsErr)
}

// eachPut returns what a function makes of each PUT in a list.
func eachPut[R, V any](ctx context.Context, list string, puts []wire.Put[R], put func(context.Context, string, R) (V, error)) ([]V, error) {
	var results []V
	seen := map[string]bool{}
	for i, p := range puts {
		if seen[p.Name] {
			return nil, refusal.Invalid.Errorf(fmt.Sprintf("%s[%d].name", list, i), "is in the list twice")
		}
		seen[p.Name] = true
		result, err := put(ctx, p.Name, p.Request)
		if err != nil {
			return nil, locate(list, i, err)
		}
		results = append(results, result)
	}
	return results, nil
}

// locate has a refusal name its place in the whole request. It returns any other error as it is.
func locate(list string, i int, err error) error {
	refused, ok := errors.AsType[*refusal.Error](err)
	if !ok {
		return err
	}
	field := "request." + refused.Field
	if refused.Field == "" || refused.Field == "name" {
		field = "name"
	}
	return refused.Code.Errorf(fmt.Sprintf("%s[%d].%s", list, i, field), "%s", refused.Cause)
}

func (r rehearsal) putEndpoint(ctx context.Context, name string, request wire.EndpointRequest) (change wire.Change, _ error) {
	if err := checkEndpointNames(name, request.Account); err != nil {
		return change, err
	}
	var next providers.Endpoint
	err := r.stack.Endpoints.Update(ctx, name, func(old providers.Endpoint, exists bool) (_ providers.Endpoint, err error) {
		next, err = nextEndpoint(name, request, old, exists)
		change = compare(showEndpointSettings(old), showEndpointSettings(next), exists)
		change.Differences = append(change.Differences, compareKeyrings(old.Secrets, next.Secrets)...)
		return next, err
	})
	if err != nil {
		return change, err
	}
	differences, err := r.connect(ctx, name, next, request.ConnectionRequest)
	change.Differences = append(change.Differences, differences...)
	change.Reconnects = len(differences) > 0
	return change, err
}

// connect returns what a request would change about an endpoint's connection. The provider is asked only if that is anything.
func (r rehearsal) connect(ctx context.Context, name string, e providers.Endpoint, request wire.ConnectionRequest) ([]wire.Difference, error) {
	if request.APIKey == nil {
		_, err := r.checkConnection(ctx, name, e, request)
		return nil, err
	}
	old, oldKey, err := r.presentConnection(ctx, name, e)
	if err != nil {
		return nil, err
	}
	key := strings.TrimSpace(*request.APIKey)
	differences := slices.Concat(compareSecrets("api_key", oldKey, key), compareFields(old, wire.ConnectionRequest{APIURL: request.APIURL, PullOnly: request.PullOnly}))
	if len(differences) == 0 {
		return nil, nil
	}
	checked, err := r.checkConnection(ctx, name, e, request)
	if err != nil || key == "" {
		return differences, err
	}
	scope := r.stack.Source(name, e).Scope
	if other, taken := r.connected[scope]; taken {
		return nil, refusal.Conflict.Errorf("api_key", "endpoint %s connects the same account, and one connection serves both", other)
	}
	r.connected[scope] = name
	return differences, r.stack.Connections.Update(ctx, name, func(settings.Connection, bool) (settings.Connection, error) { return checked.settings, nil })
}

// presentConnection returns an endpoint's connection and, apart from it, its key. Both are zero if it has none.
func (r rehearsal) presentConnection(ctx context.Context, name string, e providers.Endpoint) (_ wire.ConnectionRequest, key string, _ error) {
	view, err := r.showEndpointWhole(ctx, name, e)
	if err != nil || view.Connection == nil {
		return wire.ConnectionRequest{}, "", err
	}
	stored, _, err := r.stack.Connections.Find(ctx, name, secrets.Fresh)
	return wire.ConnectionRequest{APIURL: view.Connection.APIURL, PullOnly: view.Connection.PullOnly}, stored.APIKey, err
}

func (r rehearsal) putDestination(ctx context.Context, name string, request wire.DestinationRequest) (wire.Change, error) {
	old, exists, err := r.stack.Destinations.Find(ctx, name, secrets.Fresh)
	if err != nil {
		return wire.Change{}, err
	}
	next, err := r.storeDestination(ctx, name, request)
	change := compare(showDestinationSettings(old), showDestinationSettings(next), exists)
	change.Differences = slices.Concat(change.Differences,
		compareSecrets("url", secretURL(old), secretURL(next)),
		compareKeyrings(old.Secrets, next.Secrets))
	return change, err
}

// secretURL returns a destination's URL if that is never shown.
func secretURL(to destination.Destination) string {
	if !to.Kind.HasSecretURL() {
		return ""
	}
	return to.URL
}

// previewProducts puts products in a transaction that is never committed. All links that move are released first, so the products' order does not matter.
func previewProducts(tx *store.Tx, products []ledger.Product) ([]wire.Change, error) {
	claimants := map[store.Key][]string{}
	for _, p := range products {
		for _, link := range p.Links {
			claimants[linkKey(link)] = append(claimants[linkKey(link)], p.Name)
		}
	}
	before := make([]wire.Product, len(products))
	releases := make([]*wire.ProductRequest, len(products))
	for i, p := range products {
		before[i], _ = showProduct(tx, ledger.KindProduct.Key(p.Name))
		release, err := releaseLinks(tx, p.Name, claimants)
		if err != nil {
			return nil, locate("products", i, err)
		}
		releases[i] = release
	}
	changes := make([]wire.Change, len(products))
	for i, p := range products {
		if err := ledger.PutProduct(tx, p); err != nil {
			return nil, locate("products", i, err)
		}
		after, _ := showProduct(tx, ledger.KindProduct.Key(p.Name))
		changes[i] = compare(before[i].ProductRequest, after.ProductRequest, before[i].Name != "")
		changes[i].Release = releases[i]
	}
	return changes, nil
}

func linkKey(link ledger.Attempt) store.Key { return ledger.RefKey(link.Scope, ledger.ByLink, link.ID) }

// releaseLinks takes from a stored product the links that only others claim. It returns the product then, or nil if it lost none.
func releaseLinks(tx *store.Tx, name string, claimants map[store.Key][]string) (*wire.ProductRequest, error) {
	key := ledger.KindProduct.Key(name)
	product := *store.Peek[ledger.Product](tx, key)
	kept := slices.DeleteFunc(slices.Clone(product.Links), func(link ledger.Attempt) bool {
		names := claimants[linkKey(link)]
		return len(names) > 0 && !slices.Contains(names, name)
	})
	if len(kept) == len(product.Links) {
		return nil, nil
	}
	product.Links = kept
	err := ledger.PutProduct(tx, product)
	view, _ := showProduct(tx, key)
	return &view.ProductRequest, err
}

package api

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/paidonce/paidonce/shared/app/service"
)

// This file has huma parse, validate and document the routes.

// operation adds one route to a huma API.
type operation func(huma.API)

// serve answers the requests of some operations, and for their OpenAPI document. It does no work until its first request,
// because making the schemas of every route would take half of a cold start.
func serve(operations ...operation) http.Handler {
	routes := sync.OnceValue(func() http.Handler {
		configureHuma()
		mux := http.NewServeMux()
		api := humago.New(mux, config())
		for _, register := range operations {
			register(api)
		}
		listProviders(api.OpenAPI().Components.Schemas)
		allowFreeOrders(api.OpenAPI().Components.Schemas)
		return mux
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { routes().ServeHTTP(w, r) })
}

// configureHuma sets the options that huma keeps in package variables.
var configureHuma = sync.OnceFunc(func() {
	huma.ValidateStrictCasing = true
	huma.NewError = func(status int, detail string, errs ...error) huma.StatusError {
		return newProblem(status, detail, errs...)
	}
})

func config() huma.Config {
	c := huma.DefaultConfig("Paidonce", "1")
	c.Info.Description = "Takes payment webhooks and fulfills each order once. Errors are RFC 9457 problems. A 503 is temporary, and the request is safe to repeat. A role in brackets after a summary is the one that the key needs; an admin key may do everything."
	c.OpenAPIPath = "/v1/openapi"
	c.DocsPath = ""
	c.SchemasPath = ""
	c.CreateHooks = nil
	c.Formats = map[string]huma.Format{"application/json": strictJSON(), "json": strictJSON()}
	c.RejectUnknownQueryParameters = true
	c.Components.Schemas = schemas()
	c.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"key": {Type: "http", Scheme: "bearer"}}
	return c
}

type answer[V any] struct{ Body V }

// route serves one operation of the service at "METHOD /path".
func route[I, V any](a *API, pattern, id, summary string, call func(*service.Service, context.Context, *I) (V, error)) {
	method, path, _ := strings.Cut(pattern, " ")
	op := huma.Operation{Method: method, Path: path, OperationID: id, Summary: summary, MaxBodyBytes: MaxBody, BodyReadTimeout: -1, Tags: []string{"public"}}
	if needsKey(path) {
		tag, _, _ := strings.Cut(strings.TrimPrefix(path, "/v1/"), "/")
		op.Tags = []string{tag}
		op.Security = []map[string][]string{{"key": {}}}
	}
	handle := func(ctx context.Context, in *I) (*answer[V], error) {
		svc, _ := ctx.Value(serviceKey{}).(*service.Service)
		view, err := call(svc, ctx, in)
		if err != nil {
			return nil, a.problemFor(ctx, err)
		}
		return &answer[V]{view}, nil
	}
	register := func(api huma.API) { huma.Register(api, op, handle) }
	a.operations = append(a.operations, register)
	a.mux.Handle(pattern, serve(register))
}

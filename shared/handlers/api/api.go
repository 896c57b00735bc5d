// Package api serves the service's operations as JSON, with its OpenAPI document made from the same types, and mounts the console and the buyer's pages.
package api

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/paidonce/paidonce/shared/app"
	"github.com/paidonce/paidonce/shared/app/auth"
	"github.com/paidonce/paidonce/shared/app/service"
	"github.com/paidonce/paidonce/shared/handlers/buyer"
	"github.com/paidonce/paidonce/shared/handlers/console"
)

const consolePrefix = "/console/"

// API is the function behind every route but the webhooks.
type API struct {
	stack *app.Stack
	mux   *http.ServeMux
	huma  huma.API
	// front serves the buyer's pages, and passes every other request to serveRoutes.
	front http.Handler
}

// configureHuma sets the options that huma keeps in package variables.
var configureHuma = sync.OnceFunc(func() {
	huma.ValidateStrictCasing = true
	huma.NewError = func(status int, detail string, errs ...error) huma.StatusError {
		return newProblem(status, detail, errs...)
	}
})

// New makes the API.
func New(s *app.Stack) *API {
	configureHuma()
	a := &API{stack: s, mux: http.NewServeMux()}
	a.huma = humago.New(a.mux, config())
	a.routeSettings()
	a.routeOrders()
	a.routeMoney()
	a.routeCustomers()
	a.routeOperations()
	a.routePublic()
	listProviders(a.huma.OpenAPI().Components.Schemas)
	allowFreeOrders(a.huma.OpenAPI().Components.Schemas)
	a.mux.HandleFunc("GET /healthz", a.health)
	a.mux.Handle(consolePrefix, console.New(s))
	a.mux.Handle("GET /{$}", http.RedirectHandler(consolePrefix, http.StatusFound))
	a.mux.HandleFunc("/", a.unrouted)
	a.front = buyer.New(s, http.HandlerFunc(a.serveRoutes))
	return a
}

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

type serviceKey struct{}

// ServeHTTP answers any request.
func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	a.front.ServeHTTP(w, r)
}

// serveRoutes puts a service for the caller in each request's context. Nothing under /v1 is parsed before its key is checked.
func (a *API) serveRoutes(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, consolePrefix) {
		a.mux.ServeHTTP(w, r) // The console checks the table itself, so that a failure is a page.
		return
	}
	if err := a.stack.ClaimTable(r.Context()); err != nil {
		writeProblem(w, a.problemFor(r.Context(), err))
		return
	}
	if isPublic(r.URL.Path) {
		// These routes take no credentials, so any page may call them.
		w.Header().Set("Access-Control-Allow-Origin", "*")
		if r.Method == http.MethodOptions {
			answerPreflight(w)
			return
		}
	}
	svc, err := a.serviceFor(r)
	if err != nil {
		writeProblem(w, a.problemFor(r.Context(), err))
		return
	}
	if r.Method != http.MethodGet && (strings.HasPrefix(r.URL.Path, "/v1/") || r.URL.Path == buyer.RecoverPath) {
		// JSON is the only format, and curl -d labels its body as a form.
		r.Header.Set("Content-Type", "application/json")
	}
	moveRefundedKey(r.URL)
	a.mux.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), serviceKey{}, svc)))
}

// serviceFor checks the request's key, if its route needs one.
func (a *API) serviceFor(r *http.Request) (*service.Service, error) {
	if !needsKey(r.URL.Path) {
		return service.New(a.stack, r.Host, auth.Caller{}), nil
	}
	return service.ForKey(r.Context(), a.stack, r.Host, bearerKey(r), itemsFor(r)...)
}

func isPublic(path string) bool {
	return strings.HasPrefix(path, "/v1/licenses/") || path == "/.well-known/jwks.json" || strings.HasPrefix(path, "/status/") || path == buyer.RecoverPath
}

func needsKey(path string) bool {
	return strings.HasPrefix(path, "/v1/") && path != "/v1/openapi.json" && !isPublic(path)
}

func bearerKey(r *http.Request) string {
	scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(key)
}

func answerPreflight(w http.ResponseWriter) {
	w.Header().Set("Access-Control-Allow-Headers", "Content-Type")
	w.Header().Set("Access-Control-Max-Age", "86400")
	w.WriteHeader(http.StatusNoContent)
}

// health says ok only if the stack can use its table now.
func (a *API) health(w http.ResponseWriter, r *http.Request) {
	if err := a.stack.Probe(r.Context()); err != nil {
		writeProblem(w, a.problemFor(r.Context(), err))
		return
	}
	_, _ = w.Write([]byte("ok\n")) // The caller has gone if this fails.
}

// unrouted answers as the mux would, but with a problem.
func (a *API) unrouted(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPut, http.MethodPost, http.MethodDelete} {
		if _, pattern := a.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		writeProblem(w, newProblem(http.StatusNotFound, "there is no such route; see /v1/openapi.json"))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	writeProblem(w, newProblem(http.StatusMethodNotAllowed, "this route takes "+strings.Join(allowed, " or ")))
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
	huma.Register(a.huma, op, func(ctx context.Context, in *I) (*answer[V], error) {
		svc, _ := ctx.Value(serviceKey{}).(*service.Service)
		view, err := call(svc, ctx, in)
		if err != nil {
			return nil, a.problemFor(ctx, err)
		}
		return &answer[V]{view}, nil
	})
}

// Package api serves the service's operations as JSON, with its OpenAPI document made from the same types, and mounts the console and the buyer's pages.
package api

import (
	"context"
	"net/http"
	"strings"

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
	// operations are those of every route, for the OpenAPI document.
	operations []operation
	// front serves the buyer's pages, and passes every other request to serveRoutes.
	front http.Handler
}

// New makes the API.
func New(s *app.Stack) *API {
	a := &API{stack: s, mux: http.NewServeMux()}
	a.routeSettings()
	a.routeOrders()
	a.routeMoney()
	a.routeCustomers()
	a.routeOperations()
	a.routePublic()
	a.mux.Handle("GET /v1/openapi.json", serve(a.operations...))
	a.mux.HandleFunc("GET /healthz", a.health)
	a.mux.Handle(consolePrefix, console.New(s))
	a.mux.Handle("GET /{$}", http.RedirectHandler(consolePrefix, http.StatusFound))
	a.mux.HandleFunc("/", a.unrouted)
	a.front = buyer.New(s, http.HandlerFunc(a.serveRoutes))
	return a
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

// Package console serves the service's operations as web pages for support. The pages are
// rendered on the server and use no script. Each form posts to the page of the record that it changes.
package console

import (
	"errors"
	"net/http"
	"sync"

	"github.com/paidonce/paidonce/shared/app"
	"github.com/paidonce/paidonce/shared/app/auth"
	"github.com/paidonce/paidonce/shared/app/service"
	"github.com/paidonce/paidonce/shared/domain/refusal"
)

const (
	home = "/console/"
	// maxForm bounds a form's body, in bytes.
	maxForm = 64 << 10
	policy  = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// New makes the handler for /console and all below it. It does no work until its first request.
func New(s *app.Stack) http.Handler {
	routes := sync.OnceValue(func() http.Handler { return console{s}.routes() })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("Cache-Control", "no-store")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		if !s.Config.Local {
			h.Set("Strict-Transport-Security", "max-age=31536000")
		}
		routes().ServeHTTP(w, r)
	})
}

type console struct{ stack *app.Stack }

// handler answers a request, or returns an error before it has written anything.
type handler func(*request) error

func (c console) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /console/assets/{name}", c.public(serveAsset))
	mux.Handle("GET "+signInPath, c.onTable(showSignIn))
	mux.Handle("POST "+signInPath, c.onTable(signIn))
	mux.Handle("POST /console/sign-out", c.onTable(signOut))
	for pattern, h := range map[string]handler{
		"GET /console/{$}":             showOverview,
		"GET /console/search":          showSearch,
		"GET /console/orders":          listOrders,
		"GET /console/orders/{id}":     showOrder,
		"POST /console/orders/{id}":    submit(changeOrder, showOrder),
		"GET /console/customers/{id}":  showCustomer,
		"POST /console/customers/{id}": submit(changeCustomer, showCustomer),
		"GET /console/reviews":         listReviews,
		"GET /console/reviews/{id}":    showReview,
		"POST /console/reviews/{id}":   submit(changeReview, showReview),
		"GET /console/payments":        listPayments,
		"GET /console/payment":         showPayment,
		"POST /console/payment":        submit(changePayment, showPayment),
		"GET /console/deliveries":      listDeliveries,
		"GET /console/events":          listEvents,
		"GET /console/events/{id}":     showEvent,
		"GET /console/products":        listProducts,
		"GET /console/products/{id}":   showProduct,
		"GET /console/endpoints":       listEndpoints,
		"GET /console/destinations":    listDestinations,
		home:                           func(*request) error { return errNoPage },
	} {
		mux.Handle(pattern, c.private(h))
	}
	guard := http.NewCrossOriginProtection()
	guard.SetDenyHandler(c.public(func(req *request) error {
		req.r.PostForm = nil // Another site's words are not repeated as the user's note.
		return refusal.Forbidden.Errorf("", "this form was sent from another site, so nothing was done")
	}))
	return guard.Handler(mux)
}

var errNoPage = refusal.NotFound.Errorf("", "there is no such page")

// public serves a page that needs no session.
func (c console) public(h handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := &request{stack: c.stack, auth: auth.New(c.stack), service: service.New(c.stack, r.Host, auth.Caller{}), w: w, r: r}
		err := req.readForm()
		if err == nil {
			err = h(req)
		}
		if err != nil {
			req.fail(err)
		}
	})
}

// onTable serves a page that uses the table, once that is known to have the stack's mode.
func (c console) onTable(h handler) http.Handler {
	return c.public(func(req *request) error {
		if err := c.stack.ClaimTable(req.r.Context()); err != nil {
			return err
		}
		return h(req)
	})
}

// private serves a page to a caller who is signed in, and sends anyone else to sign in.
func (c console) private(h handler) http.Handler {
	return c.onTable(func(req *request) error {
		caller, err := req.auth.Resume(req.r.Context(), req.cookie(sessionCookie))
		if errors.Is(err, auth.ErrUnauthorized) {
			return askToSignIn(req)
		}
		if err != nil {
			return err
		}
		req.service = service.New(c.stack, req.r.Host, caller)
		return h(req)
	})
}

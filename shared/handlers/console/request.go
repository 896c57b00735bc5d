package console

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/paidonce/paidonce/shared/app"
	"github.com/paidonce/paidonce/shared/app/auth"
	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/app/service"
	"github.com/paidonce/paidonce/shared/aws/telemetry"
	"github.com/paidonce/paidonce/shared/domain/refusal"
)

// request is one HTTP request to the console.
type request struct {
	stack *app.Stack
	auth  *auth.Authenticator
	// service acts for whoever is signed in, or for the public.
	service *service.Service
	w       http.ResponseWriter
	r       *http.Request
	// failure is why the posted form was not carried out.
	failure *failure
	// next is the page that follows a form that was carried out, if that is not the form's own.
	next string
}

// failure is an error as a person reads it.
type failure struct {
	Status         int
	Field, Message string
	// shown is set once a form on the page displays the message.
	shown bool
}

func (req *request) readForm() error {
	if req.r.Method != http.MethodPost {
		return nil
	}
	req.r.Body = http.MaxBytesReader(req.w, req.r.Body, maxForm)
	err := req.r.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); err != nil && !tooLarge {
		return refusal.Invalid.Errorf("", "the form could not be read")
	}
	return err
}

// posted returns a field of the posted form. Browsers send a line break as two characters, and people count it as one.
func (req *request) posted(name string) string {
	return strings.TrimSpace(strings.ReplaceAll(req.r.PostForm.Get(name), "\r\n", "\n"))
}

func (req *request) query(name string) string { return strings.TrimSpace(req.r.URL.Query().Get(name)) }

func (req *request) redirect(to string) error {
	http.Redirect(req.w, req.r, to, http.StatusSeeOther)
	return nil
}

// explain turns an error into a message for a person. What went wrong inside goes only to the log.
func (req *request) explain(err error) *failure {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return &failure{Status: http.StatusRequestEntityTooLarge, Message: "The form is too large, so nothing was done. Go back and shorten it."}
	}
	if errors.Is(err, auth.ErrUnauthorized) {
		return &failure{Status: http.StatusUnauthorized, Field: "key", Message: "That key is wrong or revoked, or is for another stack."}
	}
	if _, wrongMode := errors.AsType[*engine.ModeError](err); wrongMode {
		req.stack.Log.ErrorContext(req.r.Context(), "request refused", telemetry.Err(err))
		return &failure{Status: http.StatusServiceUnavailable, Message: err.Error() + "."}
	}
	refused, ok := errors.AsType[*refusal.Error](err)
	if !ok {
		req.stack.Log.ErrorContext(req.r.Context(), "console request failed", telemetry.Err(err))
		return &failure{Status: http.StatusServiceUnavailable, Message: "The stack's storage did not answer. It is safe to try again."}
	}
	status := service.HTTPStatus(refused)
	// A cause is either a clause of its own or the rest of one about its field.
	text := refused.Cause
	if verb, _, _ := strings.Cut(text, " "); refused.Field != "" && (verb == "must" || verb == "is" || verb == "was" || verb == "would") {
		text = "the " + refused.Field + " " + text
	}
	return &failure{Status: status, Field: refused.Field, Message: text + "."}
}

// fail answers with an error page.
func (req *request) fail(err error) {
	req.failure = req.explain(err)
	req.failure.shown = true
	page := struct{ Message, Note string }{req.failure.Message, req.posted("note")}
	if err := render(req, "error", req.errorHeading(), page); err != nil {
		http.Error(req.w, page.Message, req.failure.Status)
	}
}

// errorHeading says in a person's words what kind of failure the request met.
func (req *request) errorHeading() string {
	switch req.failure.Status {
	case http.StatusNotFound:
		return "We could not find that"
	case http.StatusUnauthorized, http.StatusForbidden:
		return "That is not allowed"
	case http.StatusServiceUnavailable:
		return "The stack is having trouble"
	}
	if req.r.Method == http.MethodPost {
		return "Nothing was done"
	}
	return "Something is wrong with this address"
}

const (
	sessionCookie = "session"
	// noticeCookie carries what a form did to the page that follows, where no link can forge it.
	noticeCookie = "notice"
)

// cookieName has the mode in it because local stacks share a host, and cookies take no account of ports.
func (req *request) cookieName(kind string) string {
	name := "paidonce-" + string(req.stack.Config.Mode) + "-" + kind
	if req.stack.Config.Local {
		return name
	}
	return "__Host-" + name
}

func (req *request) cookie(kind string) string {
	if c, err := req.r.Cookie(req.cookieName(kind)); err == nil {
		return c.Value
	}
	return ""
}

// setCookie is Lax, so that a link in an alert or a ticket opens signed in.
func (req *request) setCookie(kind, value string, life time.Duration) {
	http.SetCookie(req.w, &http.Cookie{ //nolint:gosec // Only a local stack, which has no TLS, goes without Secure.
		Name: req.cookieName(kind), Value: value, Path: "/", MaxAge: int(life / time.Second),
		HttpOnly: true, Secure: !req.stack.Config.Local, SameSite: http.SameSiteLaxMode,
	})
}

func (req *request) clearCookie(kind string) { req.setCookie(kind, "", -time.Second) }

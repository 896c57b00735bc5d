package console

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
)

// form is one action. It starts folded, so nothing is done by default.
type form struct {
	// Do names the action, and Review the review that it resolves.
	Do, Review  string
	Title, Help string
	// Address is the page that it posts to, if that is not the one it is on.
	Address string
	Danger  bool
	Fields  []field
	Error   string
}

// Button is the text of the form's button, which for some actions only leads to their effect.
func (f form) Button() string {
	if ledger.Action(f.Do).ChangesGrants() {
		return "See what it would do"
	}
	return f.Title
}

type fieldKind string

const (
	prose  fieldKind = "prose"
	day    fieldKind = "day"
	hidden fieldKind = "hidden"
)

// field is an input. One with Options is a choice, and any other with no Kind is a line of text.
type field struct {
	Kind                     fieldKind
	Name, Label, Hint, Value string
	Options                  []option
	Optional, Invalid        bool
}

type option struct{ Value, Label string }

var noteField = field{Kind: prose, Name: "note", Label: "Note", Hint: "Say why. It is kept with your name."}

func (req *request) note() wire.Note { return wire.Note{Note: req.posted("note")} }

// form returns f, with its error and what was typed if it is the form that just failed.
// Hidden fields are kept only where the outcome is unknown, so that sending it again is a repeat.
func (req *request) form(f form) form {
	t := req.failure
	if t == nil || f.Do != req.posted("do") || f.Review != req.posted("review") {
		return f
	}
	f.Error = t.Message
	t.shown = true
	for i := range f.Fields {
		if in := &f.Fields[i]; in.Kind != hidden || t.Status == http.StatusServiceUnavailable {
			in.Value = req.posted(in.Name)
			in.Invalid = in.Name == t.Field
		}
	}
	return f
}

var errNoAction = refusal.Invalid.Errorf("", "this page has no such action")

// submit carries out a form and redirects to its page, or shows that page with the error.
func submit(change func(*request) (notice string, err error), show handler) handler {
	return func(req *request) error {
		notice, err := change(req)
		if errors.Is(err, errUnconfirmed) {
			return nil
		}
		if err != nil {
			req.failure = req.explain(err)
			return show(req)
		}
		req.notify(notice)
		return req.redirect(cmp.Or(req.next, req.r.URL.EscapedPath()))
	}
}

func (req *request) notify(notice string) { req.setCookie(noticeCookie, notice, time.Minute) }

func (req *request) takeNotice() string {
	notice := req.cookie(noticeCookie)
	if notice == "" {
		return ""
	}
	req.clearCookie(noticeCookie)
	return map[string]string{
		"fulfill":    "The order is fulfilled.",
		"revoke":     "The order is revoked.",
		"redeliver":  "A new delivery is on its way.",
		"free":       "The machine is free.",
		"replace":    "The order has new keys and a new status URL.",
		"cancel":     "The order is cancelled.",
		"resolved":   "The review is resolved.",
		"unresolved": "It was processed again. Its cause remains, so the review stays open. Your note is kept.",
		"noted":      "That was so already, so nothing has changed. Your note is kept.",
		"move":       "The payment is accepted for the order.",
		"refunded":   "The payment is marked as refunded.",
		"reopen":     "The decision on the payment is withdrawn.",
		"restore":    "The revocation is undone. The subscription has run out, so it gives no access.",
		"assign":     "The owner is saved.",
		"adjust":     "The balance is adjusted.",
		"erase":      "The customer's personal details are erased.",
		"erasing":    "The erasure has begun, and finishes by itself.",
		"signed_out": "You are signed out.",
		"unsent":     "Your session had ended, so nothing was done. Sign in and send the form again.",
	}[notice]
}

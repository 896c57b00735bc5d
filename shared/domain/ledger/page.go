package ledger

import (
	"crypto/subtle"
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file says how far an order has come in its buyer's eyes, and makes its status URL.

// Page is the merchant's text on an order's page.
type Page struct {
	// Title is the name of the shop or the product.
	Title string `json:"title"`
	// Message is shown with what was bought. It may be empty.
	Message string `json:"message"`
}

// These bound a page's text, in characters.
const (
	maxPageTitle   = 100
	maxPageMessage = 1000
)

func (p *Page) validate() error {
	switch {
	case p == nil:
		return nil
	case strings.TrimSpace(p.Title) == "" || utf8.RuneCountInString(p.Title) > maxPageTitle || strings.ContainsAny(p.Title, "\r\n"):
		return refusal.Invalid.Errorf("page.title", "must be one line of 1 to %d characters", maxPageTitle)
	case utf8.RuneCountInString(p.Message) > maxPageMessage:
		return refusal.Invalid.Errorf("page.message", "must have at most %d characters", maxPageMessage)
	}
	return nil
}

// Progress is how far an order has come, as its buyer sees it.
type Progress string

// The kinds of progress.
const (
	ProgressWaiting    Progress = "waiting"
	ProgressConfirming Progress = "confirming"
	ProgressUnderpaid  Progress = "underpaid"
	ProgressInReview   Progress = "in_review"
	ProgressFulfilled  Progress = "fulfilled"
	ProgressLapsed     Progress = "lapsed"
	ProgressRevoked    Progress = "revoked"
	ProgressCancelled  Progress = "cancelled"
)

// progress is what a payment means for a buyer who waits. It is empty if they are not waiting for this one.
func (p *Payment) progress() Progress {
	switch {
	case p.State == InReview && p.Facts.Status == event.Partial:
		return ProgressUnderpaid
	case p.State == InReview:
		return ProgressInReview
	case p.State == Waiting || p.Facts.Status == event.Pending:
		return ProgressConfirming
	}
	return ""
}

// ProgressOf reads an order's payments, and those that name it, to say how far it has come.
func ProgressOf(tx *store.Tx, o *Order) Progress {
	if o.Status == Fulfilled {
		return o.progress(nil, tx.Now)
	}
	var payments []Progress
	for _, key := range paymentsAround(tx, o) {
		// A payment may name this order and belong to another.
		if p := store.Peek[Payment](tx, key); p.Order == "" || p.Order == o.ID {
			payments = append(payments, p.progress())
		}
	}
	return o.progress(payments, tx.Now)
}

// pageProgress is how far an order with a page has come, by its own notes of its payments.
func (o *Order) pageProgress(now event.Time) Progress {
	var payments []Progress
	for _, listed := range o.Payments {
		payments = append(payments, listed.Progress)
	}
	return o.progress(payments, now)
}

func (o *Order) progress(payments []Progress, now event.Time) Progress {
	switch {
	case o.Active(now):
		return ProgressFulfilled
	case o.Status == Fulfilled:
		return ProgressLapsed
	}
	for _, progress := range []Progress{ProgressInReview, ProgressUnderpaid} {
		if slices.Contains(payments, progress) {
			return progress
		}
	}
	switch {
	case o.Status == Revoked:
		return ProgressRevoked
	case o.Status == Cancelled:
		return ProgressCancelled
	case slices.Contains(payments, ProgressConfirming):
		return ProgressConfirming
	}
	return ProgressWaiting
}

// StandingTerms are what an order gives now, in two parts: what was bought once, and what its subscription gives in each interval.
// A part that does not stand is empty.
func (o *Order) StandingTerms(now event.Time) (once, recurring Terms) {
	if o.Status == Fulfilled {
		once.Grants = o.lastingTerms().Grants
	}
	if o.Recurrence != nil && o.Active(now) {
		recurring = o.recurringAt(now).Terms
	}
	return once, recurring
}

// StatusPath is the path of an order's status URL, which has its id and 130 bits that only the stack can work out.
func (o *Order) StatusPath() string { return "/status/" + o.statusToken() }

func (o *Order) statusToken() string {
	return base64.RawURLEncoding.EncodeToString([]byte(o.ID)) + "." + o.Token
}

// OrderInStatusToken returns the id of the order that a status URL's token names. It does not check the token's secret part.
func OrderInStatusToken(token string) (id string, ok bool) {
	name, _, _ := strings.Cut(token, ".")
	decoded, err := base64.RawURLEncoding.DecodeString(name)
	return string(decoded), err == nil && isID(string(decoded))
}

// FindByStatusToken returns the order whose status URL ends in a token, or nil.
func FindByStatusToken(tx *store.Tx, token string) *Order {
	id, ok := OrderInStatusToken(token)
	if !ok {
		return nil
	}
	// ProgressOf then needs only one more read, of the payments themselves.
	tx.Prefetch(NameKey(id))
	o := store.Peek[Order](tx, KindOrder.Key(id))
	if o.ID == "" || subtle.ConstantTimeCompare([]byte(token), []byte(o.statusToken())) != 1 {
		return nil
	}
	return o
}

package providers

import (
	"errors"
	"strings"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/signature"
	"github.com/paidonce/paidonce/shared/providers/adapter"
)

// MaxBody is the size of the largest body that is read, in bytes.
const MaxBody = adapter.MaxBody

// Header looks up a request header by name, in any case. An absent one is empty.
type Header = adapter.Header

// NoHeaders is the Header of a body that came in no request, such as one that was stored or listed.
func NoHeaders(string) string { return "" }

// ErrEventIDMismatch means that an unsigned header, which should repeat the event's signed id, names another event.
const ErrEventIDMismatch = adapter.ErrEventIDMismatch

// Verify checks a request against the secrets that are active at now. A refusal is one of package signature's errors.
func (e Endpoint) Verify(h Header, body []byte, now time.Time) error {
	a, err := e.adapter()
	if err != nil {
		return err
	}
	secrets := e.Secrets.Active(now)
	for _, signed := range signedBytes(a, body) {
		if err := a.Scheme.Verify(h, signed, secrets, now); !errors.Is(err, signature.ErrWrong) {
			return err
		}
	}
	return signature.ErrWrong
}

// Sign returns the headers with which the provider would send body.
func (e Endpoint) Sign(body []byte, secret string, now time.Time) (map[string]string, error) {
	a, err := e.adapter()
	if err != nil {
		return nil, err
	}
	return a.Scheme.Sign("msg_"+event.Digest(string(body)), signedBytes(a, body)[0], strings.TrimSpace(secret), now)
}

// Read reduces a verified body to its facts.
//
// Any error but ErrEventIDMismatch means that the body is unreadable. The error
// then names the field and the cause, and the event holds whichever of ID,
// Type, Mode and Account could be read, and no payment or subscription.
func (e Endpoint) Read(h Header, body []byte) (event.Event, error) {
	a, err := e.adapter()
	if err != nil {
		return event.Event{}, err
	}
	root, err := adapter.Parse(body)
	if err != nil {
		return event.Event{}, err
	}
	if isPing(body) {
		return readPing(root)
	}
	ev := a.Read(h, root)
	if err := root.Err(); err != nil {
		ev.Payment = nil
		ev.Subscription = nil
		return ev, err
	}
	// A buyer's address is needed only for a sale from the catalog, so it is not kept otherwise.
	if ev.Payment != nil && len(ev.Payment.Links) == 0 && ev.Payment.Customer == "" {
		ev.Payment.Email = ""
	}
	return ev, nil
}

// ReadPartly returns what can be read of the payment in a body that Read finds unreadable, or nil.
// It is good for telling whose the body is, and never for granting.
func (e Endpoint) ReadPartly(h Header, body []byte) *event.Payment {
	a, err := e.adapter()
	if err != nil {
		return nil
	}
	root, err := adapter.Parse(body)
	if err != nil {
		return nil
	}
	return a.Read(h, root).Payment
}

func signedBytes(a adapter.Adapter, body []byte) [][]byte {
	if a.SignedBytes == nil {
		return [][]byte{body}
	}
	return a.SignedBytes(body)
}

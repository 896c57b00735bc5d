package ledger

import (
	"slices"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// Fetch is a question for a provider's API about one payment.
type Fetch struct {
	Source
	// Payment is an id of the payment that needs the answer.
	Payment string `json:"payment"`
	// Want is the question.
	Want event.Want `json:"want"`
	// Created is when the payment first needed it.
	Created event.Time `json:"created"`
	// Answered is when the answer was applied, or the question was dropped.
	Answered event.Time `json:"answered"`
	Work
}

// FetchType is the type of the event that holds a fetch's answer.
const FetchType = "fetch"

// answerID is the id of that event.
func answerID(fetch store.Key) string { return FetchType + "_" + fetch.Name() }

// IndexKeys keeps the fetch in the due index until it is answered.
func (f *Fetch) IndexKeys() store.IndexKeys { return store.IndexKeys{Due: f.Due, Since: f.Created} }

// awaitFetch has something fetched that a payment's webhooks lack, if its account is connected. It returns until when
// the payment should wait for that, or zero. An answer that comes later is still applied, as any later event is.
func awaitFetch(tx *store.Tx, p *Payment, kind event.WantKind) event.Time {
	i := slices.IndexFunc(p.Facts.Wants, func(want event.Want) bool { return want.Kind == kind })
	if i < 0 || !p.Facts.Status.Confirmed() || p.Decision != "" {
		return 0
	}
	want := p.Facts.Wants[i]
	key := KindFetch.Key(event.Digest(string(p.Scope), p.ID, string(want.Kind)))
	connection := store.Peek[Connection](tx, ConnectionKey(p.Scope))
	f := store.Peek[Fetch](tx, key)
	if f.Created == 0 && connection.Endpoint != "" {
		*f = Fetch{Source: p.Source, Payment: p.ID, Want: want, Created: tx.Now}
		f.markDue()
	}
	if deadline := f.Created.Add(tx.Wait); f.Due != 0 && tx.Now < deadline {
		// The answer writes the payment too, so the payment's own version check covers this read.
		return deadline
	}
	return 0
}

// BeginFetch returns the endpoint whose key can answer a fetch, or nothing if there is no call to make.
// If the account is no longer connected, there is nobody to ask, and the payment goes on without an answer.
func BeginFetch(tx *store.Tx, key store.Key) (endpoint string) {
	f := store.Get[Fetch](tx, key)
	if f.Due == 0 {
		return ""
	}
	c := store.Get[Connection](tx, ConnectionKey(f.Scope))
	if c.Endpoint == "" && !tx.Loading() {
		AnswerFetch(tx, key, event.Payment{})
	}
	return c.Endpoint
}

// AnswerFetch applies what a provider said as one more event about the payment. The facts are empty if there is nothing to be had.
func AnswerFetch(tx *store.Tx, key store.Key, facts event.Payment) {
	f := store.Get[Fetch](tx, key)
	if f.Due == 0 {
		return
	}
	f.finish()
	f.Answered = tx.Now
	closeReviews(tx, key, &f.Work)
	facts.IDs = []string{f.Payment}
	// The answer says what was bought. Whether it was paid is for the payment's own events to say.
	facts.Status = ""
	answer := event.Event{ID: answerID(key), Type: FetchType, Payment: &facts}
	ApplyArrival(tx, Arrival{Source: f.Source, Mode: tx.Mode, Now: tx.Now, Facts: answer})
}

// PostponeFetch has a fetch tried again after a pause that is no failure of its own.
func PostponeFetch(tx *store.Tx, key store.Key, pause time.Duration) {
	if f := store.Get[Fetch](tx, key); f.Due != 0 {
		f.Due = tx.Now.Add(pause)
	}
}

// RefuseFetch holds a refused key against the connection, and has the fetch tried again with each round until there is a better one.
func RefuseFetch(tx *store.Tx, key store.Key) {
	f := store.Get[Fetch](tx, key)
	if f.Due == 0 {
		return
	}
	f.Due = tx.Now.Add(tx.CatchUp)
	store.Get[Connection](tx, ConnectionKey(f.Scope)).FetchRefused = tx.Now
}

package ledger

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// Arrival is an authentic request and what its provider's parser made of it.
type Arrival struct {
	Source
	// Account is the endpoint's, and Mode the stack's.
	Account string
	Mode    event.Mode
	Now     event.Time
	Body    []byte
	Facts   event.Event
	// Unreadable is the parser's error, if it had one.
	Unreadable error
	// Partly is what the parser could read of the payment despite that error. It only says whose the body is.
	Partly *event.Payment
	// Pulled is set if it came from the provider's list of events, and not as a webhook.
	Pulled Pull
}

// These are the reasons for ignoring an event. They are part of its key.
const (
	meaningless = "meaningless"
	testOnLive  = "test"
)

// Admit decides what to store for an arrival, and under which key.
//
// An event that cannot be applied is keyed apart by the cause, so that it
// never shadows a good event with the same id: a sandbox payment a live one,
// or an unreadable event its repeat after the configuration was mended.
func (a Arrival) Admit() (store.Key, *Event) {
	sum := sha256.Sum256(a.Body)
	e := &Event{Source: a.Source, Received: a.Now, Facts: a.Facts, Digest: event.Digest(string(sum[:])), Status: EventPending, Pulled: a.Pulled}
	e.markDue()

	whyNot := ""
	mode := cmp.Or(a.Facts.Mode, a.Mode)
	switch {
	case a.Unreadable == nil && a.Facts.Payment == nil && a.Facts.Subscription == nil:
		whyNot = meaningless
		e.ignore("This type of event has no business meaning.")
	case mode == event.Test && a.Mode == event.Live:
		whyNot = testOnLive
		e.ignore("A test event has no effect on a live stack.")
	case mode != a.Mode:
		e.setProblem(ModeMismatch, "A live event reached this test stack.")
	case a.Facts.Account != "" && a.Facts.Account != a.Account:
		e.setProblem(AccountMismatch, fmt.Sprintf("The event is for account %q, and the endpoint is bound to %q.", a.Facts.Account, a.Account))
	case a.Unreadable != nil:
		e.setProblem(UnreadableEvent, fmt.Sprintf("The event cannot be read: %.300s.", a.Unreadable))
		e.Body = a.bodyToKeep()
	}
	return eventKey(a.Scope, cmp.Or(whyNot, string(e.Problem)), cmp.Or(a.Facts.ID, e.Digest)), e
}

// Conflict compares an admitted event with the first one stored under its key.
// If their facts differ it returns what to store as evidence; a repeat gives a nil event.
func (a Arrival) Conflict(key store.Key, e, first *Event) (store.Key, *Event, error) {
	// A pulled copy may be in another version of the provider's API, and so read otherwise.
	if first.Pulled.At != 0 || e.Digest == first.Digest || e.Status == EventIgnored || !first.comparableFacts().Contradicts(e.Facts) {
		return "", nil, nil
	}
	evidence := *e
	evidence.setProblem(ConflictingDuplicate, fmt.Sprintf("Event %s arrived again with other facts. The first (%s) stands.", e.Facts.ID, key.Name()))
	evidence.Body = a.bodyToKeep()
	facts, err := json.Marshal(evidence.Facts)
	if err != nil {
		return "", nil, fmt.Errorf("encode facts: %w", err)
	}
	return KindEvent.Key(event.Digest(string(key), string(facts))), &evidence, nil
}

func (a Arrival) bodyToKeep() *Body {
	body := &Body{Received: a.Now, Bytes: a.Body[:min(len(a.Body), BodyLimit)], Size: len(a.Body)}
	if p := cmp.Or(a.Facts.Payment, a.Partly); p != nil {
		body.Partly = &event.Payment{IDs: p.IDs, References: p.References, Orders: p.Orders, Named: p.Named, Customer: p.Customer}
	}
	return body
}

// ignore leaves the consumer nothing to do for an event.
func (e *Event) ignore(why string) {
	e.Status = EventIgnored
	e.Detail = why
	e.Facts = e.Facts.Anonymous()
	e.FiledUnder = cmp.Or(e.subjectIDs()...)
	e.finish()
}

// setProblem has the consumer open a review for an event, and not apply it.
func (e *Event) setProblem(reason Reason, detail string) {
	e.Problem = reason
	e.Detail = detail
	e.Facts = e.Facts.Anonymous()
}

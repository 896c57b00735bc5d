package ledger

import (
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// EventStatus is what became of an event.
type EventStatus string

// An event is pending until the consumer has run, and waiting while its payment is.
const (
	EventPending EventStatus = "pending"
	EventWaiting EventStatus = "waiting"
	EventApplied EventStatus = "applied"
	EventIgnored EventStatus = "ignored"
	EventReview  EventStatus = "review"
)

// Source is the endpoint that an event came through.
type Source struct {
	// Endpoint is the endpoint's name.
	Endpoint string `json:"endpoint"`
	// Scope is the endpoint's provider, account and mode.
	Scope Scope `json:"scope"`
	// Shared marks an account that also takes payments that are not ours.
	Shared bool `json:"shared"`
}

// Event is a stored webhook or polled payment.
type Event struct {
	Source
	// Received is when it first arrived.
	Received event.Time `json:"received"`
	// Facts are what it says. The buyer's details leave them once it is applied.
	Facts event.Event `json:"facts"`
	// Digest is that of its body, so that an exact repeat is known at once.
	Digest string `json:"digest"`
	// Status is what became of it.
	Status EventStatus `json:"status"`
	// Problem is why it cannot be applied, if it cannot.
	Problem Reason `json:"problem"`
	// Detail says more about Problem, or says why it was ignored.
	Detail string `json:"detail"`
	// ErasedBuyer is as in Payment, for an event that was erased before it was applied.
	ErasedBuyer string `json:"erased_buyer"`
	// ForCustomer is as in Payment, for such an event.
	ForCustomer bool `json:"for_customer"`
	// FromFormat1 is set if the first release read its facts.
	FromFormat1 bool `json:"from_format_1"`
	// Pulled says how catching up found it, if that came before any webhook.
	Pulled Pull `json:"pulled"`
	// WebhookCame is set once the webhook of such an event has come too.
	WebhookCame bool `json:"webhook_came"`
	// FiledUnder is an id at the provider by which search finds the event, where no key would lead to it. It is usually empty.
	FiledUnder string `json:"filed_under"`
	// Body travels in the event until the consumer moves it to an item that
	// expires, so that the receiver needs only one write.
	Body *Body `json:"body"`
	Work
}

// IndexKeys lists the event by its status, labelled with its endpoint, and files it for search.
func (e *Event) IndexKeys() store.IndexKeys {
	keys := store.IndexKeys{Due: e.Due, Since: e.Received, List: EventsIn(e.listedStatus()), At: e.Received, Label: e.Endpoint}
	if e.FiledUnder != "" {
		keys.Owner = Mentioning(e.FiledUnder)
	}
	return keys
}

// listedStatus is the event's status or, while it is pending, the one that it is likely to get.
// Applying it then seldom moves it to another list, which takes two index writes.
func (e *Event) listedStatus() EventStatus {
	switch {
	case e.Status != EventPending:
		return e.Status
	case e.Problem != "":
		return EventReview
	case e.Facts.Payment != nil && e.Facts.Payment.Fragment:
		return EventWaiting
	default:
		return EventApplied
	}
}

// ApplyArrival stores and applies an arrival in one step. It is for evidence that
// comes through the API: a polled payment, or a stored body that is readable now.
func ApplyArrival(tx *store.Tx, a Arrival) {
	key, admitted := a.Admit()
	e := store.Get[Event](tx, key)
	if e.Received == 0 {
		*e = *admitted
	}
	if e.Due != 0 {
		applyEvent(tx, key, e)
	}
}

// applyEvent records an event's outcome together with its effects.
func applyEvent(tx *store.Tx, key store.Key, e *Event) {
	e.finish()
	mentionEvent(tx, key, e)
	if e.Body != nil {
		moveBody(tx, key, e)
	}
	if e.Problem != "" {
		e.Status = EventReview
		syncReviews(tx, key, &e.Work, cause{reason: e.Problem, evidence: e.Detail, endpoint: e.Endpoint})
		return
	}
	e.Status = EventApplied
	closeReviews(tx, key, &e.Work)
	if e.Facts.Payment != nil {
		applyToPayment(tx, key, e)
	}
	if e.Facts.Subscription != nil {
		updateSubscription(tx, e.Scope, *e.Facts.Subscription)
	}
	e.Facts = e.Facts.Anonymous()
}

// moveBody takes the body out of an event, which is kept for good, and into an item that expires.
func moveBody(tx *store.Tx, key store.Key, e *Event) {
	bodyKey := KindBody.Key(key.Name())
	body := store.Create[Body](tx, bodyKey)
	*body = *e.Body
	e.Body = nil
	tagBody(tx, bodyKey, body)
}

func applyToPayment(tx *store.Tx, key store.Key, e *Event) {
	paymentKey, p := mergeFacts(tx, e.Source, *e.Facts.Payment)
	if id := e.Facts.Payment.IDs[0]; len(p.Events) == 0 && isMixedCase(id) {
		// The payment is filed under its buyer, so its first event stands in for it. That takes no further item.
		e.FiledUnder = id
	}
	if e.ErasedBuyer != "" {
		p.Erased = true
		p.ErasedBuyer = e.ErasedBuyer
		p.ForCustomer = p.ForCustomer || e.ForCustomer
	}
	p.noteOrigin(e)
	p.listEvent(key, e)
	settle(tx, paymentKey, p)
}

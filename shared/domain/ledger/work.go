package ledger

import (
	"errors"
	"fmt"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// Work is the part of a record that the queues and the sweeper drive.
type Work struct {
	// Due is when a worker should next look at the record. It is zero once there is nothing left to do.
	Due event.Time `json:"due"`
	// Failures counts the runs in a row that ended in an error.
	Failures int `json:"failures"`
	// Reviews link to the record's latest review for each reason.
	Reviews []ReviewLink `json:"flags,omitempty"`
}

// markDue has a worker start on the record at once. The engine enqueues it after the commit.
func (w *Work) markDue() { w.Due = store.ASAP }

// finish leaves the workers nothing to do.
func (w *Work) finish() {
	w.Due = 0
	w.Failures = 0
}

// failuresBeforeReview is how often work fails before a person is asked. It is still retried after that.
const failuresBeforeReview = 5

// Process does the work that is due on an event, a payment, an order, a body or a page of
// waiters. Work that is already done changes nothing.
func Process(tx *store.Tx, key store.Key) error {
	switch key.Kind() {
	case KindEvent:
		if e := store.Get[Event](tx, key); e.Due != 0 {
			applyEvent(tx, key, e)
		}
	case KindPayment:
		if p := store.Get[Payment](tx, key); p.Due != 0 {
			settle(tx, key, p)
		}
	case KindOrder:
		if o := store.Get[Order](tx, key); o.Timer.Due != 0 && o.Timer.Due <= tx.Now {
			runTimer(tx, o)
		}
	case KindWaiters:
		if page := store.Get[WaiterPage](tx, key); page.Due != 0 {
			wakePage(tx, key, page)
		}
	case KindBody:
		if b := store.Get[Body](tx, key); b.Received != 0 && !b.Tagged {
			tagBody(tx, key, b)
		}
	default:
		return refusal.Invalid.Errorf("", "%q names no work", key)
	}
	return nil
}

// maxForeseen bounds the items that Foresee works on.
const maxForeseen = 20

// Foresee judges now the held payments that a rule has woken, as later commits would. It is for a preview, and its writes may not fit in one commit.
func Foresee(tx *store.Tx) {
	for judged := map[store.Key]bool{}; len(judged) < maxForeseen && !tx.Loading(); {
		changed := tx.Changed()
		i := slices.IndexFunc(changed, func(key store.Key) bool { return !judged[key] && isWoken(tx, key) })
		if i < 0 {
			return
		}
		judged[changed[i]] = true
		tx.AbortOn(Process(tx, changed[i]))
	}
}

// isWoken reports whether a key is that of a page of waiters, or of a held payment, that is due now.
func isWoken(tx *store.Tx, key store.Key) bool {
	if key.Kind() == KindWaiters {
		return store.Peek[WaiterPage](tx, key).Due != 0
	}
	if key.Kind() != KindPayment {
		return false
	}
	p := store.Peek[Payment](tx, key)
	return p.Due != 0 && p.Due <= tx.Now && !p.Allocated
}

// RecordFailure notes that work ended in an error, so that it backs off and does not fail unseen.
// A refusal will not pass by itself, so for that a person is asked at once.
func RecordFailure(tx *store.Tx, key store.Key, failure error) {
	w := workOf(tx, key)
	if w.Due == 0 {
		return
	}
	w.Failures++
	// A delivery that is due later is leased, held or settling, and must stay so.
	if key.Kind() != KindDelivery || w.Due <= tx.Now {
		w.Due = tx.Now.Add(tx.Backoff(tx.FirstRetry, w.Failures))
	}
	if key.Kind() == KindEvent {
		mentionEvent(tx, key, store.Get[Event](tx, key))
	}
	if key.Kind() == KindReminder {
		// Anyone can make a reminder, so none opens a review. It is retried until it expires.
		return
	}

	c := cause{reason: ProcessingFailed, evidence: fmt.Sprintf("Work on this %s keeps failing: %.300s", key.Kind(), failure)}
	if refused, ok := errors.AsType[*refusal.Error](failure); ok {
		c.order = refused.Order
	} else if w.Failures < failuresBeforeReview {
		return
	}
	openReview(tx, key, w, c)
	if link := w.reviewFor(ProcessingFailed); link.Open {
		getReview(tx, link.Review).Tries = w.Failures
	}
	if key.Kind() == KindEvent {
		store.Get[Event](tx, key).Status = EventReview
	}
}

// KeepsFailing reports whether work has failed so often, or so plainly, that a person was asked.
func KeepsFailing(tx *store.Tx, key store.Key) bool {
	link := workOf(tx, key).reviewFor(ProcessingFailed)
	return link != nil && (link.Open || link.Decided)
}

// workOf returns the Work of any record. A kind that has none gives a finished one.
func workOf(tx *store.Tx, key store.Key) *Work {
	switch key.Kind() {
	case KindEvent:
		return &store.Get[Event](tx, key).Work
	case KindPayment:
		return &store.Get[Payment](tx, key).Work
	case KindOrder:
		return &store.Get[Order](tx, key).Timer
	case KindWaiters:
		return &store.Get[WaiterPage](tx, key).Work
	case KindBody:
		return &store.Get[Body](tx, key).Work
	case KindErasure:
		return &store.Get[Erasure](tx, key).Work
	case KindConnection:
		return &store.Get[Connection](tx, key).Work
	case KindFetch:
		return &store.Get[Fetch](tx, key).Work
	case KindReminder:
		return &store.Get[Reminder](tx, key).Work
	case KindDelivery:
		return &store.Get[Delivery](tx, key).Work
	default:
		return &Work{}
	}
}

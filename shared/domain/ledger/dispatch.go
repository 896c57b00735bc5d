package ledger

import (
	"cmp"
	"fmt"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// RecoveryMode is what a destination promises about a delivery whose outcome is unknown.
type RecoveryMode string

// The recovery modes.
const (
	// Manual promises nothing, so such a delivery is never resent.
	Manual RecoveryMode = "manual"
	// Idempotent promises to act once for each id.
	Idempotent RecoveryMode = "idempotent"
	// Lookup promises to say whether it acted on an id.
	Lookup RecoveryMode = "lookup"
)

// Recovery is a destination's mode and timers.
type Recovery struct {
	Mode RecoveryMode
	// RetryFor is how long a delivery is retried.
	RetryFor time.Duration
	// Settle is how long a lookup waits for a request that may still be under way.
	Settle time.Duration
}

// Task is what a dispatcher holds a lease for.
type Task string

// The tasks. The empty one means that there is nothing to do now.
const (
	TaskSend   Task = "send"
	TaskLookup Task = "ask"
)

// Result classifies what came of a task.
type Result int

// The results.
const (
	// Unknown is a timeout, a 5xx or a lost reply, and any unclear answer to a lookup.
	Unknown Result = iota
	// Done means that the destination acted.
	Done
	// NotDone means that a send never left or got 429, or that a lookup got 404, and 200 for the witness.
	NotDone
	// Unproven means that a lookup got 404 from a URL that is not known to work.
	Unproven
	// Rejected is any other 3xx or 4xx to a send.
	Rejected
)

// Outcome is what came of a task.
type Outcome struct {
	Result Result
	// Detail says it in words.
	Detail string
	// OwnFault is set on a rejection that concerns this delivery alone, and so says nothing of its destination.
	OwnFault bool
	// RetryAfter is the pause that the destination asked for.
	RetryAfter time.Duration
	// NextAction is what a person should do if the delivery stops here. It may be empty.
	NextAction string
}

// maxLookups is how many unclear answers a lookup gets before a person is asked.
const maxLookups = 5

// BeginDelivery takes the lease on a delivery that is due. The caller may act only if
// the returned delivery has a Task, and only until its Due.
func BeginDelivery(tx *store.Tx, key store.Key, r Recovery) Delivery {
	d := store.Get[Delivery](tx, key)
	health := peekHealth(tx, DestinationOf(key))
	inDoubt := d.OutcomeUnknownSince != 0
	switch {
	case d.Lease == tx.Call:
		// This call has the lease already, and lost the reply to its commit.
		return *d
	case d.Due == 0 || d.Due > tx.Now:
		// It is finished, not due yet, or leased to another dispatcher.
	case d.Lease != "":
		recordOutcome(tx, key, d, r, Outcome{Result: Unknown, Detail: "its dispatcher stopped without recording an outcome"})
	case inDoubt && d.ModeAtSend != r.Mode:
		escalate(tx, key, d, DeliveryUncertain, "The destination's recovery mode has changed since.")
	case inDoubt && r.Mode == Lookup:
		return leaseForLookup(tx, d, health)
	case inDoubt && tx.Now > d.OutcomeUnknownSince.Add(r.RetryFor):
		escalate(tx, key, d, DeliveryUncertain, "The time for retries is over.")
	case health.holdsSendsAt(tx.Now):
		d.Due = health.ProbeAt
		d.TryingSince = 0 // An outage does not use up a delivery's time for retries.
	default:
		return leaseForSend(tx, d, r, health)
	}
	return Delivery{}
}

func leaseForSend(tx *store.Tx, d *Delivery, r Recovery, health *DestinationHealth) Delivery {
	if health.Paused() {
		// This send is the one probe that is due.
		scheduleProbe(tx, health)
	}
	d.Sends++
	d.ModeAtSend = r.Mode
	d.TryingSince = cmp.Or(d.TryingSince, tx.Now)
	return lease(tx, d, TaskSend, health)
}

func leaseForLookup(tx *store.Tx, d *Delivery, health *DestinationHealth) Delivery {
	d.Lookups++
	d.Witness = health.Witness
	return lease(tx, d, TaskLookup, health)
}

func lease(tx *store.Tx, d *Delivery, task Task, health *DestinationHealth) Delivery {
	d.Lease = tx.Call
	d.Task = task
	d.Due = tx.Now.Add(tx.Lease)
	d.Failures = 0
	d.UpdatesHealth = health.Failures > 0 || health.needsWitnessAt(tx.Now)
	return *d
}

// EndDelivery records what came of the task that BeginDelivery gave out. A dispatcher
// whose lease has passed to another may still report success, and nothing else.
func EndDelivery(tx *store.Tx, key store.Key, begun Delivery, r Recovery, o Outcome) {
	d := store.Get[Delivery](tx, key)
	// While all is well a success has nothing to add to the destination's health, so that is not even read.
	health := &DestinationHealth{}
	if o.Result != Done || begun.UpdatesHealth {
		health = peekHealth(tx, DestinationOf(key))
	}
	lateSuccess := o.Result == Done && d.Status != Delivered
	if d.Lease != begun.Lease && !lateSuccess {
		return
	}
	updateHealth(tx, health, begun, o)
	if o.Result == NotDone && health.Paused() {
		// A probe that fails during an outage does not use up its delivery's time for retries.
		d.TryingSince = tx.Now
	}
	recordOutcome(tx, key, d, r, o)
}

// recordOutcome ends a lease, and decides what happens to the delivery next.
func recordOutcome(tx *store.Tx, key store.Key, d *Delivery, r Recovery, o Outcome) {
	d.Lease = ""
	d.LastOutcome = o.Detail
	d.LastOutcomeAt = tx.Now
	d.NextAction = o.NextAction
	closeReviews(tx, key, &d.Work)
	switch {
	case o.Result == Done:
		d.Status = Delivered
		finishDelivery(tx, key, d)
	case d.Task == TaskLookup:
		afterLookup(tx, key, d, r, o)
	default:
		afterSend(tx, key, d, r, o)
	}
}

// afterLookup deals with a lookup that did not find the delivery done.
func afterLookup(tx *store.Tx, key store.Key, d *Delivery, r Recovery, o Outcome) {
	switch {
	case o.Result == Unproven:
		escalate(tx, key, d, DeliveryUncertain, "A mistyped lookup_url would answer the same, so it was not sent again.")
	case o.Result != NotDone && d.Lookups >= maxLookups:
		escalate(tx, key, d, DeliveryUncertain, "Its lookup gave no clear answer.")
	case o.Result != NotDone:
		d.Due = retryTime(tx, r, o, tx.Backoff(r.Settle, d.Lookups))
	case d.outOfTime(tx.Now, r):
		escalate(tx, key, d, DeliveryFailed, noTimeLeft)
	default:
		// The destination did not act, so it is safe to send again.
		d.OutcomeUnknownSince = 0
		d.markDue()
	}
}

// afterSend deals with a send that was not answered with a 2xx.
func afterSend(tx *store.Tx, key store.Key, d *Delivery, r Recovery, o Outcome) {
	inDoubt := d.OutcomeUnknownSince != 0
	switch {
	case o.Result == Rejected && inDoubt:
		escalate(tx, key, d, DeliveryFailed, "An earlier try may have taken effect.")
	case o.Result == Rejected:
		escalate(tx, key, d, DeliveryFailed, "")
	case o.Result == Unknown && (d.ModeAtSend == Manual || d.ModeAtSend != r.Mode):
		escalate(tx, key, d, DeliveryUncertain, "The destination may have acted, so it was not sent again.")
	case o.Result == Unknown && r.Mode == Lookup:
		d.OutcomeUnknownSince = tx.Now
		d.Lookups = 0
		d.Due = retryTime(tx, r, o, r.Settle)
	case o.Result == Unknown || inDoubt:
		// The destination deduplicates. BeginDelivery ends these retries when their time is over.
		d.OutcomeUnknownSince = cmp.Or(d.OutcomeUnknownSince, tx.Now)
		d.Due = retryTime(tx, r, o, tx.Backoff(tx.FirstRetry, d.Sends))
	case d.outOfTime(tx.Now, r):
		escalate(tx, key, d, DeliveryFailed, noTimeLeft)
	default:
		d.Due = retryTime(tx, r, o, tx.Backoff(tx.FirstRetry, d.Sends))
	}
}

const noTimeLeft = "The time for retries is over, and it has not taken effect."

func (d *Delivery) outOfTime(now event.Time, r Recovery) bool {
	return now > d.TryingSince.Add(r.RetryFor)
}

// retryTime is the end of a pause. The destination's Retry-After can make that later, but never sooner.
func retryTime(tx *store.Tx, r Recovery, o Outcome, pause time.Duration) event.Time {
	asked := min(o.RetryAfter, r.RetryFor)
	return tx.Now.Add(max(pause, asked))
}

// escalate stops a delivery and asks a person. The explanation may be empty.
func escalate(tx *store.Tx, key store.Key, d *Delivery, reason Reason, explanation string) {
	d.Due = 0
	d.Status = Uncertain
	if reason == DeliveryFailed {
		d.Status = Failed
	}
	if d.Type == OrderRecovered {
		// Strangers must not be able to open reviews. The buyer can ask again, and the destination's health shows the failure.
		closeReviews(tx, key, &d.Work)
		return
	}
	if d.Mailing != nil && reason == DeliveryUncertain {
		d.NextAction = adviceForUncertainMail
	}
	evidence := fmt.Sprintf("Delivery %s to %s: %s.", d.ID, d.Destination, d.LastOutcome)
	if explanation != "" {
		evidence += " " + explanation
	}
	if !isNotice(key) {
		evidence += fmt.Sprintf(" This order's later deliveries to %s are held back until it is resolved.", d.Destination)
	}
	syncReviews(tx, key, &d.Work, cause{reason: reason, order: d.Order, tries: d.Sends, evidence: evidence, next: d.NextAction})
}

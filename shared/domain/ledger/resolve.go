package ledger

import (
	"cmp"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// Decision is an operator's answer to a review, or their correction of a payment. The version that they have seen is the payment's.
type Decision struct {
	Operator
	Action Action
	// Order is the order to fulfill, if it is not the review's own.
	Order string
	// SeenOrder is the version of that order which they saw, or else of the payment's own. It may be empty.
	SeenOrder string
	// Reread is an unreadable event's body as the parser reads it now. Reprocess needs it.
	Reread *Arrival
}

// ResolveReview carries out a decision once. Of two operators at once, the second is refused.
// Reprocessing a review whose cause remains leaves it open and counts a try.
func ResolveReview(tx *store.Tx, id string, d Decision) error {
	r, err := requireReview(tx, id)
	if err != nil || r.isResolvedBy(d) {
		return err
	}
	if r.closedItself() && r.hasOutcomeOf(tx, d) {
		addNote(tx, r, d.entry(Noted))
		return nil
	}
	if err := r.checkDecision(tx, d); err != nil {
		return err
	}
	work := workOf(tx, r.Subject)
	link := work.reviewFor(r.Reason)
	if link == nil {
		// A subject always links to its open review, so the subject is not loaded yet.
		return nil
	}
	mentionAddressesIn(tx, d.Note, KindReview.Key(id))
	resolution := &Resolution{Action: d.Action, By: d.Name, At: tx.Now, Note: d.Note}
	if d.Action == Reprocess && r.Subject.Kind() == KindPayment && r.Reason != ProcessingFailed {
		reprocessPayment(tx, r, d, resolution)
		return nil
	}
	r.Resolution = resolution
	link.Open = false
	link.Decided = true

	switch {
	case r.Reason == ProcessingFailed:
		resolveForFailingWork(r.Subject, work, d.Action)
		return nil
	case r.Subject.Kind() == KindOrder:
		// It can only be dismissed.
		return nil
	case r.Subject.Kind() == KindDelivery:
		resolveForDelivery(tx, r.Subject, d.Action)
		return nil
	case r.Subject.Kind() == KindEvent:
		return resolveForEvent(tx, r, d)
	default:
		return resolveForPayment(tx, r, d)
	}
}

// isResolvedBy reports whether a decision is the very one that resolved the review: a second click, or a retry after a lost reply.
func (r *Review) isResolvedBy(d Decision) bool {
	x := r.Resolution
	return x != nil && x.Action == d.Action && x.By == d.Name && x.Note == d.Note && cmp.Or(d.Order, r.Order) == r.Order
}

// hasOutcomeOf reports whether a decision asks for no more than what made the review close itself, such as a refund that the provider reported first.
func (r *Review) hasOutcomeOf(tx *store.Tx, d Decision) bool {
	if d.Action == Reprocess || d.Action == Retry {
		return true
	}
	if r.Subject.Kind() != KindPayment {
		return d.Action == Dismiss
	}
	_, p := FindPayment(tx, r.Subject)
	return p.hasOutcomeOf(d)
}

// maxNotes is how many notes a review keeps beside its resolution's.
const maxNotes = 10

// addNote keeps the note of a decision that did not resolve its review.
func addNote(tx *store.Tx, r *Review, note HistoryEntry) {
	if last := lastOf(r.Notes); last.By == note.By && last.Why == note.Why {
		return
	}
	mentionAddressesIn(tx, note.Why, KindReview.Key(r.ID))
	note.At = tx.Now
	r.Notes = keepLastOf(append(r.Notes, note), maxNotes)
}

// checkDecision refuses a decision that the review does not take, or that rests on what has changed since.
func (r *Review) checkDecision(tx *store.Tx, d Decision) error {
	actions := r.Advice().Actions
	switch x := r.Resolution; {
	case r.closedItself():
		return refusal.Conflict.Errorf("", "this review closed itself on %s, because its cause is gone, so nothing was done", stamp(x.At))
	case x != nil:
		return refusal.Conflict.Errorf("", "this review was already resolved by %s on %s, so nothing was done: %s (%s)", x.By, stamp(x.At), x.Action.Outcome(r.Reason), x.Note)
	case !slices.Contains(actions, d.Action):
		return refusal.Invalid.Errorf("action", "a review for %s takes one of %v", r.Reason, actions)
	case d.Order != "" && d.Action != Fulfill:
		return refusal.Invalid.Errorf("order", "goes only with the action fulfill")
	case r.Subject.Kind() == KindPayment:
		if d.Action == Fulfill {
			d.Order = cmp.Or(d.Order, r.Order)
		}
		return d.checkVersions(tx, store.Get[Payment](tx, r.Subject))
	}
	return nil
}

// reprocessPayment runs the rules again. If that closes the review, the operator is recorded as having closed it.
func reprocessPayment(tx *store.Tx, r *Review, d Decision, resolution *Resolution) {
	r.Tries++
	settle(tx, r.Subject, store.Get[Payment](tx, r.Subject))
	if r.Resolution == nil {
		addNote(tx, r, d.entry(Reprocessed))
		return
	}
	r.Resolution = resolution
}

// resolveForFailingWork has failing work tried again now, unless the operator dismissed its review.
func resolveForFailingWork(subject store.Key, work *Work, action Action) {
	if action == Dismiss {
		return
	}
	// If it keeps failing, that is a new question.
	work.askAgain(ProcessingFailed)
	work.Failures = 0
	// A delivery's due time may be the end of a lease, which must not be cut short.
	if subject.Kind() != KindDelivery {
		work.markDue()
	}
}

func resolveForDelivery(tx *store.Tx, key store.Key, action Action) {
	d := store.Get[Delivery](tx, key)
	if action == Retry {
		d.restart()
		return
	}
	d.GivenUp = action == Dismiss
	if !d.GivenUp {
		d.Status = Delivered
	}
	finishDelivery(tx, key, d)
}

func resolveForEvent(tx *store.Tx, r *Review, d Decision) error {
	e := store.Get[Event](tx, r.Subject)
	switch d.Action {
	case Reprocess:
		e.Status = EventApplied
		return reprocessEvent(tx, d.Reread)
	case Fulfill:
		e.Status = EventApplied
		return fulfillForEvent(tx, r, d)
	default:
		e.Status = EventIgnored
		return nil
	}
}

func reprocessEvent(tx *store.Tx, reread *Arrival) error {
	if reread == nil {
		return refusal.Conflict.Errorf("action", "the event's body is no longer stored whole; send the event again from the provider")
	}
	if reread.Unreadable != nil {
		return refusal.Conflict.Errorf("action", "the event still cannot be read: %v", reread.Unreadable)
	}
	ApplyArrival(tx, *reread)
	return nil
}

// fulfillForEvent fulfills an order by hand, because an event that cannot be applied has no payment to allocate.
func fulfillForEvent(tx *store.Tx, r *Review, d Decision) error {
	o, err := orderToFulfill(tx, cmp.Or(d.Order, r.Order))
	if err != nil {
		return err
	}
	if err := o.checkVersion(d.SeenOrder); err != nil {
		return err
	}
	if o.Active(tx.Now) {
		return refusal.Conflict.Errorf("order", "%s is already fulfilled", o.ID)
	}
	listReviewOn(tx, r, o.ID)
	fulfillOrder(tx, o, d.Operator)
	return nil
}

func resolveForPayment(tx *store.Tx, r *Review, d Decision) error {
	p := store.Get[Payment](tx, r.Subject)
	// The review has the note, so an order's history needs only the name.
	by := Operator{Name: d.Name}
	switch d.Action {
	case Fulfill:
		return fulfillWithPayment(tx, r, p, cmp.Or(d.Order, r.Order), by)
	case MarkRefunded:
		markRefunded(tx, r.Subject, p, by)
		return nil
	case Revoke:
		if !p.Allocated {
			return refusal.Conflict.Errorf("action", "payment %s granted nothing that could be revoked", p.ID)
		}
		if err := revokeOrder(tx, getOrder(tx, p.Order), d.Operator); err != nil {
			return err
		}
	default:
		recordOnPayment(tx, r.Subject, p, d.entry(PaymentDismissed))
	}
	settle(tx, r.Subject, p)
	return nil
}

// fulfillWithPayment accepts a review's payment for an order. One that is allocated already moves only if there is cause.
func fulfillWithPayment(tx *store.Tx, r *Review, p *Payment, order string, by Operator) error {
	o, err := orderToFulfill(tx, order)
	if err != nil {
		return err
	}
	stays := o.ID == p.Order
	switch {
	case stays && r.Reason == ExtraPayment && !o.isFulfilledByHand():
		return o.alreadyFulfilled()
	case stays && r.Reason == OrderTooLarge:
		return refusal.Invalid.Errorf("order", "must name another order: %s cannot hold all that was bought", o.ID)
	case !stays && r.Reason != ExtraPayment && !p.mayMove():
		return p.alreadyPays()
	case !stays && p.Allocated:
		// The same may be wrong with it on its new order, and that is a new question.
		p.askAgain(r.Reason)
	}
	listReviewOn(tx, r, o.ID)
	return acceptByHand(tx, r.Subject, p, o, by)
}

package ledger

import (
	"slices"

	"github.com/paidonce/paidonce/shared/domain/store"
)

// maxPagesSearched bounds the search for a waiter. One that is further back is taken to be there.
const maxPagesSearched = 5

// repairPayment settles a payment that was unsettled, or whose wake-up was lost.
func repairPayment(tx *store.Tx, key store.Key, point restorePoint) {
	p := store.Get[Payment](tx, key)
	if p.ID == "" {
		return
	}
	restoreEventStatuses(tx, p)
	mentionBuyer(tx, key, p)
	if p.PeriodClaimed {
		restoreClaim(tx, periodClaimKey(p.Order, key))
	}
	if p.State == "" && p.Due == store.ASAP || p.mayHaveMissedWaking(tx, point) && wouldSettleOtherwise(tx, key, p) {
		settle(tx, key, p)
	}
}

// restoreEventStatuses gives a payment's applied events the statuses that it has noted for them.
func restoreEventStatuses(tx *store.Tx, p *Payment) {
	for i := range p.Events {
		listed := &p.Events[i]
		e := store.Peek[Event](tx, KindEvent.Key(listed.Event))
		switch {
		case e.Received == 0:
			listed.Status = ""
		case e.Due != 0:
		case listed.Status == "":
			e.Status = EventApplied
		default:
			e.Status = listed.Status
		}
	}
}

// mayHaveMissedWaking reports whether a payment depends on something that is registered apart from it, and no worker is about to look at it.
func (p *Payment) mayHaveMissedWaking(tx *store.Tx, point restorePoint) bool {
	switch {
	case p.Due != 0 && p.Due <= tx.Now:
		return false
	case p.State == "", p.State == Waiting && p.Due > p.Since.Add(tx.Wait) && !hasAllEvents(tx, p):
		// An earlier stage has it wait for its events.
		return false
	case !p.Allocated || p.hasOpenReview():
		return true
	}
	o := store.Peek[Order](tx, KindOrder.Key(p.Order))
	changedThen := slices.ContainsFunc(o.History, func(entry HistoryEntry) bool { return point.isNear(entry.At) })
	return changedThen && (len(o.Plans) > 0 || len(o.OwnPrices) > 0 && len(p.Spans) == 0)
}

// wouldSettleOtherwise reports whether settling a payment would change what it is and buys, or have it wait on a ref that has lost it.
func wouldSettleOtherwise(tx *store.Tx, key store.Key, p *Payment) bool {
	var settled *Payment
	var awaited []store.Key
	var fetches bool
	complete := tx.DryRun(func(dry *store.Tx) {
		settled = store.Get[Payment](dry, key)
		settle(dry, key, settled)
		for _, changed := range dry.Changed() {
			fetches = fetches || changed.Kind() == KindFetch && p.State == Waiting
			if changed.Kind() == KindRef && slices.Contains(store.Peek[Ref](dry, changed).Payments, key) {
				awaited = append(awaited, changed)
			}
		}
	})
	if !complete {
		return false
	}
	wasBooked := p.Spans != nil || !p.Counts // A payment of format 1 gets its spans whenever it is next settled.
	return fetches || settled.State != p.State || settled.Order != p.Order || !slices.Equal(settled.openReasons(), p.openReasons()) ||
		wasBooked && !isSame(settled.Spans, p.Spans) ||
		slices.ContainsFunc(awaited, func(ref store.Key) bool { return !isWaiting(tx, store.Peek[Ref](tx, ref).waitList, key) })
}

func (w *Work) openReasons() []Reason {
	var reasons []Reason
	for _, link := range w.Reviews {
		if link.Open {
			reasons = append(reasons, link.Reason)
		}
	}
	return reasons
}

func isWaiting(tx *store.Tx, list waitList, payment store.Key) bool {
	for range maxPagesSearched {
		if slices.Contains(list.Payments, payment) {
			return true
		}
		if list.Older == "" {
			return false
		}
		list = store.Peek[WaiterPage](tx, list.Older).waitList
	}
	return true
}

func hasAllEvents(tx *store.Tx, p *Payment) bool {
	return !slices.ContainsFunc(p.Events, func(listed PaymentEvent) bool {
		e := store.Peek[Event](tx, KindEvent.Key(listed.Event))
		return e.Received == 0 || e.Due != 0
	})
}

// repairFetch has a question asked again if its answer is missing.
func repairFetch(tx *store.Tx, key store.Key) {
	f := store.Get[Fetch](tx, key)
	if f.Answered != 0 && store.Get[Event](tx, EventKey(f.Scope, answerID(key))).Received == 0 {
		f.Answered = 0
		f.markDue()
	}
}

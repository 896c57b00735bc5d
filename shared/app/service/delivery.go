package service

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// maxShownDeliveries is how many of the latest deliveries to each destination an order shows.
const maxShownDeliveries = 100

func showDeliveries(tx *store.Tx, o *ledger.Order) []wire.Delivery {
	views := []wire.Delivery{}
	for _, destination := range slices.Sorted(maps.Keys(o.DeliverySeq)) {
		last := o.DeliverySeq[destination]
		for n := max(1, last-maxShownDeliveries+1); n <= last; n++ {
			views = append(views, showDelivery(tx, ledger.DeliveryKey(o.ID, destination, n)))
		}
	}
	for _, key := range o.Unsequenced {
		// A restored table may lack one.
		if view := showDelivery(tx, key); view.ID != "" {
			views = append(views, view)
		}
	}
	return views
}

func showDelivery(tx *store.Tx, key store.Key) wire.Delivery {
	d := store.Peek[ledger.Delivery](tx, key)
	view := wire.Delivery{
		ID:          d.ID,
		Order:       d.Order,
		Destination: d.Destination,
		Sequence:    d.Sequence,
		Action:      d.Type,
		Status:      d.Status,
		State:       wire.DeliveryState(d.Status),
		Held:        d.Held(),
		Dropped:     d.GivenUp,
		Mail:        d.Mailing != nil,
		Tries:       d.Sends,
		CreatedAt:   d.Created.Std(),
		LastOutcome: d.LastOutcome,
		LastAt:      d.LastOutcomeAt.Std(),
	}
	switch decision := d.Decision(tx); {
	case decision != nil:
		showDecision(&view, decision)
	case d.NeededNoMail():
		view.State = wire.DeliveryNotNeeded
		view.Summary = ledger.Capitalize(d.LastOutcome) + "."
	case d.Held():
		view.State = wire.DeliveryHeld
		view.Summary = "It waits for the delivery before it."
	case d.Status == ledger.DeliveryPending:
		showPending(tx, &view, d)
	default:
		view.Summary = triesInWords(view)
	}
	return view
}

// showDecision makes an operator's word the delivery's last outcome, in place of the failure that led to it.
func showDecision(view *wire.Delivery, decision *ledger.Resolution) {
	view.State = wire.DeliveryMarked
	if decision.Action == ledger.Dismiss {
		view.State = wire.DeliveryGivenUp
	}
	view.DecidedBy = decision.By
	view.LastOutcome = view.State.Label() + " by " + decision.By
	view.LastAt = decision.At.Std()
	view.Summary = ledger.Capitalize(view.LastOutcome) + "."
}

// showPending says what a delivery waits for.
func showPending(tx *store.Tx, view *wire.Delivery, d *ledger.Delivery) {
	health := store.Peek[ledger.DestinationHealth](tx, ledger.KindHealth.Key(d.Destination))
	switch {
	case d.Lease != "":
		view.Summary = "It is being tried now."
	case health.Paused():
		view.State = wire.DeliveryPaused
		view.Summary = fmt.Sprintf("Deliveries to %s are paused after %d failures in a row: %s. They go on by themselves once it works again.",
			d.Destination, health.Failures, health.LastFailure)
	case d.Due > tx.Now:
		view.Summary = joinPhrases(triesInWords(*view), "The next try is on "+timeInWords(d.Due.Std())+".")
	default:
		view.Summary = joinPhrases(triesInWords(*view), "It is due now.")
	}
}

// triesInWords says how often a delivery was sent, and what came of it last.
func triesInWords(d wire.Delivery) string {
	tries := cmp.Or(map[int]string{0: "Not sent", 1: "Tried once"}[d.Tries], "Tried "+countInWords(d.Tries, "time"))
	if d.LastOutcome == "" {
		return tries + "."
	}
	return tries + ": " + d.LastOutcome + "."
}

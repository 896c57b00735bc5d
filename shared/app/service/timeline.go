package service

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// timeline is derived from the records, so it cannot disagree with them. What
// happened in one commit is listed cause first.
func timeline(o *ledger.Order, view wire.Order, payments []*ledger.Payment) []wire.Moment {
	var paid, events, attempts, deliveries []wire.Moment
	for _, a := range o.Attempts {
		attempts = append(attempts, wire.Moment{At: a.At.Std(), Kind: "attempt", What: fmt.Sprintf("Recorded %s %s at %s", a.Kind, a.ID, a.Endpoint), Raw: true})
	}
	for _, p := range payments {
		for _, e := range p.Events {
			events = append(events, wire.Moment{At: e.At.Std(), Kind: "event", What: fmt.Sprintf("Received %s for payment %s from %s", e.Type, p.ID, p.Endpoint), Raw: true})
		}
		paid = append(paid, paymentMoments(p)...)
	}
	for _, d := range view.Deliveries {
		deliveries = append(deliveries, deliveryMoment(d))
	}
	history := historyMoments(o)
	reviews := reviewMoments(view.Reviews, history)

	all := slices.Concat([]wire.Moment{firstMoment(o, view)}, attempts, events, paid, reviews, history, deliveries)
	slices.SortStableFunc(all, func(a, b wire.Moment) int { return a.At.Compare(b.At) })
	return all
}

func firstMoment(o *ledger.Order, view wire.Order) wire.Moment {
	m := wire.Moment{At: o.Created.Std(), Kind: "order", What: "Registered for " + sumInWords(o.Amount, o.Currency)}
	switch {
	case o.Free:
		m.What = "Registered as free"
	case o.Product != "":
		m.What = "Sold from the catalog"
		// The order keeps only its first product's name. If there are more, its payment names them all.
		if len(view.Items) <= 1 {
			m.Why = "a sale of product " + o.Product
		}
	}
	return m
}

// reviewMoments tells of each review's opening and closing. A decision that the history has already is added to its entry there.
func reviewMoments(reviews []wire.Review, history []wire.Moment) []wire.Moment {
	var moments []wire.Moment
	for _, r := range reviews {
		title := r.Title
		moments = append(moments, wire.Moment{At: r.OpenedAt, Kind: "review", What: "Review opened: " + title, Why: r.Evidence})
		for _, note := range r.Notes {
			moments = append(moments, wire.Moment{At: note.At, Kind: "review", What: note.What, Why: note.Note, By: note.By})
		}
		x := r.Resolution
		if x == nil {
			continue
		}
		if x.Action == ledger.CauseGone {
			moments = append(moments, wire.Moment{At: x.At, Kind: "review", What: "Review closed by itself: " + title, Why: "its cause is gone"})
			continue
		}
		closed := "That closed the review “" + title + "”."
		if step := stepOf(x, history); step != nil {
			step.Effect = joinPhrases(step.Effect, closed)
			step.Why = cmp.Or(step.Why, x.Note)
			continue
		}
		moments = append(moments, wire.Moment{At: x.At, Kind: "review", What: r.Outcome(), Effect: closed, Why: x.Note, By: x.By})
	}
	return moments
}

// deliveryMoment is raw where a review tells of the delivery, and where it only passed on routine news.
func deliveryMoment(d wire.Delivery) wire.Moment {
	recipient := d.Destination
	if d.Mail {
		recipient = "the buyer by mail"
	}
	m := wire.Moment{At: cmp.Or(d.LastAt, d.CreatedAt), Kind: "delivery", Why: d.Summary}
	news := "that the order " + d.Action.Predicate()
	if d.Action == ledger.OrderRecovered {
		news = "what the order gives, as they asked"
	}
	switch d.State {
	case wire.DeliveryDelivered:
		m.What = "Told " + recipient + " " + news
		m.Raw = !d.Mail && !d.Action.StatesStatus()
		if d.Tries == 1 {
			m.Why = ""
		}
	case wire.DeliveryPending, wire.DeliveryHeld, wire.DeliveryPaused:
		m.What = "Yet to tell " + recipient + " " + news
	default:
		m.What = fmt.Sprintf("Message to %s %s: %s", d.Destination, news, d.State.Label())
		m.Raw = d.Action != ledger.OrderRecovered
	}
	return m
}

// stepOf returns the last step of an order's history that a resolution took, if it took any.
func stepOf(x *wire.Resolution, history []wire.Moment) *wire.Moment {
	for i, m := range slices.Backward(history) {
		if m.At.Equal(x.At) && m.By == x.By {
			return &history[i]
		}
	}
	return nil
}

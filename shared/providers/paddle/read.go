package paddle

import (
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/providers/adapter"
)

func read(_ adapter.Header, body adapter.Node) event.Event {
	e := event.Event{ID: body.Require("event_id").ID(), Type: body.Require("event_type").ID()}
	data := body.At("data")
	occurred := func() event.Time { return body.Require("occurred_at").Time() }
	switch e.Type {
	case "transaction.paid", "transaction.completed":
		e.Payment = readPayment(data, occurred())
	case "transaction.payment_failed", "transaction.past_due", "transaction.canceled":
		e.Payment = readAttempt(data, event.Failed)
	case "adjustment.created", "adjustment.updated":
		e.Payment = readAdjustment(data, occurred())
		e.ReversalID = data.At("id").ID()
	case "subscription.created", "subscription.imported":
		e.Subscription = readSubscription(data, event.Started, occurred())
	case "subscription.activated", "subscription.trialing", "subscription.updated", "subscription.past_due", "subscription.paused", "subscription.resumed":
		e.Subscription = readSubscription(data, event.Changed, occurred())
	case "subscription.canceled":
		e.Subscription = readSubscription(data, event.Ended, body.At("occurred_at").Time())
	}
	return e
}

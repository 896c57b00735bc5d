package stripe

import (
	"cmp"
	"strings"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/providers/adapter"
)

func read(_ adapter.Header, body adapter.Node) event.Event {
	e := event.Event{ID: body.Require("id").ID(), Type: body.Require("type").ID(), Mode: body.At("livemode").Mode(), Account: body.At("account").ID()}
	object := body.At("data.object")
	created := func() event.Time { return body.Require("created").Time() }
	version := apiVersion(body.Lenient().At("api_version").Text())
	if isThin(body, e.Type) {
		body.At("object").Fail("is a thin event, which carries no payment; give the destination snapshot payloads at Stripe")
		return e
	}
	switch e.Type {
	case "checkout.session.completed", "checkout.session.async_payment_succeeded":
		e.Payment = readSession(object, created())
	case "checkout.session.async_payment_failed", "checkout.session.expired":
		if object.At("mode").Text() != "setup" {
			e.Payment = readSessionAttempt(object, event.Failed)
		}
	case "payment_intent.succeeded":
		e.Payment = readIntent(object, created(), version)
	case "invoice.paid", "invoice.payment_succeeded":
		e.Payment = readInvoice(object, created())
	case "invoice.payment_failed":
		e.Payment = readInvoiceAttempt(object, event.Failed)
	case "invoice_payment.paid":
		e.Payment = paymentKnownAs(readPaymentID(object.Require("payment")), readID(object.Require("invoice")))
		e.Payment.Manual = isOffStripe(object.At("payment"))
	case "charge.refunded":
		e.Payment = readRefundedCharge(object, created(), version)
	case "refund.created", "refund.updated", "refund.failed", "charge.refund.updated":
		e.Payment = readReversedPayment(object)
		e.ReversalID = object.At("id").ID()
		e.Payment.Refunds = readReversal(object, readRefundOutcome(object.Require("status")), created())
	case "charge.dispute.created", "charge.dispute.updated", "charge.dispute.closed", "charge.dispute.funds_withdrawn", "charge.dispute.funds_reinstated":
		e.Payment = readReversedPayment(object)
		e.ReversalID = object.At("id").ID()
		e.Payment.Disputes = readReversal(object, readDisputeOutcome(object.Require("status")), created())
	case "customer.subscription.created":
		e.Subscription = readSubscription(object, event.Started, created())
	case "customer.subscription.updated", "customer.subscription.paused", "customer.subscription.resumed":
		e.Subscription = readSubscription(object, event.Changed, created())
	case "customer.subscription.deleted":
		e.Subscription = readSubscription(object, event.Ended, body.At("created").Time())
	}
	return e
}

// isThin reports whether an event shows that its destination is sent thin payloads. A ping has that form at any destination.
func isThin(body adapter.Node, eventType string) bool {
	thin := body.Lenient().At("object").Text() == "v2.core.event" || strings.HasPrefix(eventType, "v1.")
	return thin && eventType != "v2.core.event_destination.ping"
}

// readID reads a reference to another object, which may be expanded in place.
func readID(n adapter.Node) string {
	if n.IsObject() {
		n = n.Require("id")
	}
	return n.ID()
}

// readProviderCustomer is Stripe's id for the buyer. A guest has none, and an unusable one does not block a payment.
func readProviderCustomer(object adapter.Node) string { return readID(object.Lenient().At("customer")) }

// readPaymentID is the PaymentIntent, or the charge of the rare payment that has none. Refunds link by the same rule.
func readPaymentID(n adapter.Node) string {
	return cmp.Or(readID(n.At("payment_intent")), readID(n.At("charge")))
}

// paymentKnownAs returns a payment that has each name both as an id and as a reference.
func paymentKnownAs(names ...string) *event.Payment {
	return &event.Payment{IDs: adapter.IDs(names...), References: adapter.IDs(names...)}
}

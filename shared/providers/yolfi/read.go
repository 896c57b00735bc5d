package yolfi

import (
	"cmp"
	"strings"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/providers/adapter"
)

func read(h adapter.Header, body adapter.Node) event.Event {
	data := body.At("data")
	foreign := isForeignFormat(body)
	if foreign {
		data.Fail("is in the format of a Stripe or Lemon Squeezy adapter; set the endpoint's adapter to NONE at Yolfi")
	}
	e := readEnvelope(body)
	if !foreign {
		body.CheckIDHeader(h, "X-Yolfi-Event-ID", e.ID)
	}

	switch e.Type {
	case "invoice.created":
		e.Payment = readAttempt(data, event.Created)
	case "invoice.overdue":
		e.Payment = readAttempt(data, event.Failed)
	case "payment.confirmed":
		e.Payment = readPayment(body, data)
	case "subscription.overdue":
		e.Subscription = &event.Subscription{ID: data.Require("subscriptionId").ID(), OverdueAt: body.Require("created").Time()}
	case "subscription.cancelled":
		e.Subscription = &event.Subscription{ID: data.Require("subscriptionId").ID(), Cancelled: true}
	}
	return e
}

// isForeignFormat reports whether Yolfi was set to imitate another provider's webhooks.
func isForeignFormat(body adapter.Node) bool {
	return body.Lenient().At("data.object").IsObject() || body.Lenient().At("meta.event_name").Present()
}

// readEnvelope reads what every event has, whatever its type.
func readEnvelope(body adapter.Node) event.Event {
	e := event.Event{ID: body.Require("id").ID(), Type: body.Require("type").ID(), Mode: body.At("livemode").Mode()}
	if strings.HasPrefix(e.ID, "evt_test_") {
		e.Mode = event.Test
	}
	inner := body.At("data.orgId").IDOrNumber()
	outer := body.At("orgId").IDOrNumber()
	e.Account = cmp.Or(inner, outer)
	if outer != "" && outer != e.Account {
		body.At("orgId").Fail("differs from data.orgId")
	}
	return e
}

func readAttempt(data adapter.Node, status event.Status) *event.Payment {
	invoice := data.Require("invoiceId").ID()
	return &event.Payment{
		IDs:          adapter.IDs(invoice),
		References:   adapter.IDs(data.At("checkoutSessionId").ID(), invoice),
		Orders:       adapter.IDs(data.At("merchantOrderId").IDOrNumber()),
		Links:        adapter.IDs(data.At("paylinkId").ID()),
		Subscription: data.At("subscriptionId").ID(),
		Status:       status,
	}
}

func readPayment(body, data adapter.Node) *event.Payment {
	p := readAttempt(data, event.Paid)
	if status := data.At("status"); status.Present() && !strings.EqualFold(status.Text(), "confirmed") {
		status.FailUnknown()
	}
	data.RequireIf(data.At("paymentType").Text() == "RECURRING", "subscriptionId")
	p.Named = data.BuyerField("customer.clientReferenceId")
	p.Email = data.BuyerField("customer.email")
	p.ProviderCustomer = data.Lenient().At("customerId").IDOrNumber()
	p.PaidAt = body.RequireIf(p.Subscription != "", "created").Time()
	p.Subtotal = data.At("sourceAmount").Amount()
	p.Currency = data.RequireIf(p.Subtotal.Known(), "currency").Currency()
	p.Received = data.At("amount").Amount()
	p.Token = data.Lenient().At("symbol").Currency()
	// An expiry that is not after the payment is the previous period's.
	if end := data.At("subscriptionExpiresAt").Time(); p.Subscription != "" && end > p.PaidAt {
		p.PeriodEnd = end
	}
	return p
}

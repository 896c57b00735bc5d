package btcpay

import (
	"cmp"
	"math"
	"strings"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/providers/adapter"
)

func read(_ adapter.Header, body adapter.Node) event.Event {
	e := readEnvelope(body)
	p := readChange(body, e.Type)
	if p == nil {
		return e
	}
	body.Require("storeId")
	invoice := body.Require("invoiceId").ID()
	p.IDs = adapter.IDs(invoice)
	p.References = adapter.IDs(invoice)
	p.Orders = adapter.IDs(body.At("metadata.orderId").IDOrNumber())
	e.Payment = p
	if len(p.Refunds) > 0 {
		e.ReversalID = p.Refunds[0].ID
	}
	return e
}

// readEnvelope reads what every event has, whatever its type.
func readEnvelope(body adapter.Node) event.Event {
	// deliveryId changes on every try. Old servers misspell the field that does not.
	id := body.At("originalDeliveryId").Or(body.At("orignalDeliveryId"))
	if !id.Present() && !body.At("isRedelivery").Bool() {
		id = body.At("deliveryId")
	}
	e := event.Event{ID: id.ID(), Type: body.Require("type").ID(), Account: body.At("storeId").ID()}
	body.RequireIf(e.ID == "", "originalDeliveryId")
	// The dashboard's test button makes up ids of this form.
	if strings.HasPrefix(e.ID, "__test__") {
		e.Mode = event.Test
	}
	return e
}

// unknownTime stands for a time that an event leaves out, where that may have been after anything else.
const unknownTime = event.Time(math.MaxInt64)

// readChange reads what happened to the invoice. It returns nil for a type of event that is ignored.
func readChange(body adapter.Node, eventType string) *event.Payment {
	var p event.Payment
	switch eventType {
	case "InvoiceCreated":
		p.Status = event.Created
	case "InvoiceReceivedPayment", "InvoicePaymentSettled", "InvoiceProcessing":
		p.Status = event.Pending
		p.Seen = true
		if body.At("afterExpiration").Bool() {
			p.Status = event.Late
		}
	case "InvoiceExpired":
		p.Status = event.Failed
		if body.At("partiallyPaid").Bool() {
			p.Status = event.Partial
		}
	case "InvoiceInvalid":
		p.Status = event.Failed
		p.InvalidAt = cmp.Or(body.Lenient().At("timestamp").Time(), unknownTime)
	case "InvoiceExpiredPaidPartial":
		p.Status = event.Partial
	case "InvoicePaidAfterExpiration":
		p.Status = event.Late
	case "InvoiceSettled":
		p.Status = event.Paid
		p.PaidAt = body.At("timestamp").Time()
		p.Manual = body.At("manuallyMarked").Bool()
		p.Overpaid = body.At("overPaid").Bool()
	case "InvoiceRefund":
		p.Refunds = []event.Reversal{{ID: body.Require("pullPaymentId").ID(), Outcome: event.Returned, At: body.At("timestamp").Time()}}
	default:
		return nil
	}
	return &p
}

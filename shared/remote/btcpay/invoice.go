package btcpay

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/money"
	"github.com/paidonce/paidonce/shared/remote"
	"github.com/paidonce/paidonce/shared/remote/feed"
	"github.com/paidonce/paidonce/shared/remote/rest"
)

// second is a Unix time, as the server states and filters it.
type second int64

func secondOf(t time.Time) second { return second(t.Unix()) }

func (s second) time() event.Time { return event.At(time.Unix(int64(s), 0)) }

func (s second) add(d time.Duration) second { return s + second(d/time.Second) }

// invoice is what is read of one. It shows no refund, and not when its status changed.
type invoice struct {
	ID            string `json:"id"`
	Store         string `json:"storeId"`
	Status        string `json:"status"`
	Exception     string `json:"additionalStatus"`
	Created       second `json:"createdTime"`
	Expires       second `json:"expirationTime"`
	MonitoringEnd second `json:"monitoringExpiration"`
	// Older servers leave out PaidAmount and Methods.
	PaidAmount string `json:"paidAmount"`
	Methods    []struct {
		Payments []struct {
			Received second `json:"receivedDate"`
		} `json:"payments"`
	} `json:"paymentMethods"`
	Metadata metadata `json:"metadata"`
}

// metadata leaves out the buyer's details, which no rule reads.
type metadata struct {
	Order jsontext.Value `json:"orderId,omitzero"`
}

// getInvoices returns a page oldest first.
func (c *Client) getInvoices(ctx context.Context, query url.Values) ([]invoice, error) {
	var invoices []invoice
	if err := c.rest.Get(ctx, c.storePath("/invoices"), query, &invoices); err != nil {
		return nil, err
	}
	if invoices == nil {
		return nil, rest.BadReply("it is not a list")
	}
	for _, inv := range invoices {
		hasTimes := feed.IsUnixTime(int64(inv.Created)) && feed.IsUnixTime(int64(inv.Expires)) && feed.IsUnixTime(int64(inv.MonitoringEnd))
		if !rest.IsID(inv.ID) || !hasTimes || inv.Store != c.store {
			return nil, rest.BadReply("an invoice has no usable id or times, or is another store's")
		}
	}
	slices.Reverse(invoices)
	return invoices, nil
}

// isOpen reports whether the invoice can still change without a person.
func (inv invoice) isOpen(now second) bool {
	return inv.Status != "Settled" && now < inv.MonitoringEnd.add(feed.FinalAge)
}

// isWaiting reports whether the invoice can still become an ordinary sale.
func (inv invoice) isWaiting(now second) bool {
	return inv.isOpen(now) && inv.Status != "Expired" && inv.Status != "Invalid"
}

// lastPayment returns when money last arrived, or zero if the server does not say.
func (inv invoice) lastPayment() second {
	var last second
	for _, method := range inv.Methods {
		for _, payment := range method.Payments {
			if feed.IsUnixTime(int64(payment.Received)) {
				last = max(last, payment.Received)
			}
		}
	}
	return last
}

// paidAt stands in for the time of the confirmation, which is not told.
func (inv invoice) paidAt() second { return max(inv.Created, inv.lastPayment()) }

// mayHaveChangedSince reports whether an invoice from before a time may have been confirmed or marked after it. Nothing in it shows when that was.
func (inv invoice) mayHaveChangedSince(t second) bool {
	isUndated := inv.wasPaid() || inv.isMarked()
	return isUndated && inv.paidAt() < t && t <= inv.MonitoringEnd
}

// isMarked reports whether a person set the invoice's status.
func (inv invoice) isMarked() bool { return inv.Exception == "Marked" }

// wasPaid is also true of an invoice for nothing, which settles with no payment. Its webhooks still say that it was paid.
func (inv invoice) wasPaid() bool {
	return inv.hasMoney() || inv.Status == "Processing" || inv.Status == "Settled" && !inv.isMarked()
}

func (inv invoice) hasMoney() bool {
	paid, _ := money.Parse(inv.PaidAmount)
	return paid.Positive() || inv.lastPayment() != 0 || slices.Contains([]string{"PaidPartial", "PaidLate", "PaidOver"}, inv.Exception)
}

// change is the part of a webhook's body that says what happened.
type change struct {
	Type            string `json:"type"`
	At              second `json:"timestamp"`
	AfterExpiration bool   `json:"afterExpiration,omitzero"`
	PartiallyPaid   bool   `json:"partiallyPaid,omitzero"`
	Marked          bool   `json:"manuallyMarked,omitzero"`
	Overpaid        bool   `json:"overPaid,omitzero"`
}

// changes returns the fewest events that say what the invoice's webhooks have said together. A status that is not known gives none.
func (inv invoice) changes(now second) []change {
	paidAt := inv.paidAt()
	// The time of a mark is not told. The latest likely one keeps it after whatever it overrules.
	markedAt := max(paidAt, min(now, inv.MonitoringEnd+1))
	isMarked := inv.isMarked()
	isLate := inv.Exception == "PaidLate" || paidAt > inv.Expires && (inv.Status == "Expired" || isMarked)

	var changes []change
	if inv.wasPaid() {
		received := change{Type: "InvoiceReceivedPayment", At: paidAt, AfterExpiration: isLate}
		if isLate {
			received.At = max(paidAt, min(now, inv.Expires))
		}
		changes = append(changes, received)
	}
	switch {
	case inv.Status == "New" && changes == nil:
		return []change{{Type: "InvoiceCreated", At: inv.Created}}
	case inv.Status == "Expired":
		return append(changes, change{Type: "InvoiceExpired", At: min(now, inv.Expires), PartiallyPaid: inv.Exception == "PaidPartial" && !isLate})
	case inv.Status == "Invalid" && isMarked:
		return append(changes, change{Type: "InvoiceInvalid", At: markedAt, Marked: true})
	case inv.Status == "Invalid":
		// Its payment was not confirmed in time, and it may still settle. An earlier time lets that overrule this.
		return append(changes, change{Type: "InvoiceInvalid", At: paidAt - 1})
	case inv.Status == "Settled" && isMarked:
		return append(changes, change{Type: "InvoiceSettled", At: markedAt, Marked: true})
	case inv.Status == "Settled":
		return append(changes, change{Type: "InvoiceSettled", At: paidAt, Overpaid: inv.Exception == "PaidOver"})
	}
	return changes
}

// eventID depends on the invoice and on what the change says, and not on when it was read.
func (inv invoice) eventID(c change) string {
	return "derived_" + event.Digest(inv.Store, inv.ID, c.Type, fmt.Sprint(c.AfterExpiration, c.PartiallyPaid, c.Marked, c.Overpaid))
}

// derive writes the body of the webhook that would have told of a change.
func (inv invoice) derive(c change) (remote.Listed, error) {
	id := inv.eventID(c)
	body := struct {
		Delivery string   `json:"deliveryId"`
		Original string   `json:"originalDeliveryId"`
		Store    string   `json:"storeId"`
		Invoice  string   `json:"invoiceId"`
		Metadata metadata `json:"metadata"`
		change
	}{Delivery: id, Original: id, Store: inv.Store, Invoice: inv.ID, Metadata: inv.Metadata, change: c}
	// An order id that is not valid JSON is passed on, for the parser to refuse.
	encoded, err := json.Marshal(body, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return remote.Listed{}, rest.BadReply("an invoice's metadata is not valid JSON")
	}
	return remote.Listed{Body: encoded, At: c.At.time(), Derived: true}, nil
}

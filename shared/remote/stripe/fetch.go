package stripe

import (
	"context"
	"fmt"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/providers/adapter"
	"github.com/paidonce/paidonce/shared/remote"
	"github.com/paidonce/paidonce/shared/remote/rest"
)

// maxLines is as many as the webhook parser reads.
const maxLines = 250

// Fetch returns the lines of a Checkout Session, or the facts of a paid invoice with all of its lines.
func (c *Client) Fetch(ctx context.Context, want event.Want) (event.Payment, error) {
	switch {
	case want.Kind != event.WantCheckoutLines && want.Kind != event.WantInvoiceLines:
		return event.Payment{}, remote.ErrUnsupported
	case !rest.IsID(want.ID):
		return event.Payment{}, remote.ErrNotFound
	case want.Kind == event.WantCheckoutLines:
		return c.fetchSessionLines(ctx, want.ID)
	}
	return c.fetchInvoice(ctx, want.ID)
}

// getLines reads every page of a list of lines.
func (c *Client) getLines(ctx context.Context, path string) ([]jsontext.Value, error) {
	var lines []jsontext.Value
	seen := map[string]bool{}
	query := url.Values{"limit": {pageSize}}
	for {
		page, err := c.getList(ctx, path, query)
		if err != nil {
			return nil, err
		}
		lines = append(lines, page.Data...)
		switch {
		case len(lines) > maxLines:
			return nil, remote.ErrTooManyLines
		case !page.HasMore:
			return lines, nil
		}
		var last struct {
			ID string `json:"id"`
		}
		if rest.Decode(lines[len(lines)-1], &last) != nil || !rest.IsID(last.ID) || seen[last.ID] {
			return nil, rest.BadReply("its pages of lines lead nowhere")
		}
		seen[last.ID] = true
		query.Set("starting_after", last.ID)
	}
}

// fetchInvoice has the webhook parser read the whole invoice, so that its lines mean what they would in an event.
func (c *Client) fetchInvoice(ctx context.Context, id string) (event.Payment, error) {
	var invoice map[string]jsontext.Value
	if err := c.rest.Get(ctx, "/v1/invoices/"+id, nil, &invoice); err != nil {
		return event.Payment{}, err
	}
	if string(invoice["id"]) != `"`+id+`"` {
		return event.Payment{}, rest.BadReply("it is not the invoice that was asked for")
	}
	lines, err := c.getLines(ctx, "/v1/invoices/"+id+"/lines")
	if err != nil {
		return event.Payment{}, err
	}
	body, err := paidEvent(invoice, lines)
	if err != nil {
		return event.Payment{}, rest.BadReply("the invoice is not valid JSON")
	}
	read, err := c.endpoint.Read(providers.NoHeaders, body)
	// The parser's error is left out, since it can quote a word of the reply.
	if err != nil || read.Payment == nil || read.Payment.Status != event.Paid {
		return event.Payment{}, rest.BadReply("the invoice is unreadable, or not paid")
	}
	return *read.Payment, nil
}

func paidEvent(invoice map[string]jsontext.Value, lines []jsontext.Value) ([]byte, error) {
	var err error
	invoice["lines"], err = json.Marshal(list{Data: lines})
	if err != nil {
		return nil, err
	}
	object, err := json.Marshal(invoice)
	if err != nil {
		return nil, err
	}
	// The event's time counts only if the invoice does not say when it was paid.
	const envelope = `{"id":"fetched","type":"invoice.paid","api_version":%q,"created":%s,"data":{"object":%s}}`
	return fmt.Appendf(nil, envelope, apiVersion, invoice["created"], object), nil
}

// fetchSessionLines returns nothing but the lines. The session's own event has the figures.
func (c *Client) fetchSessionLines(ctx context.Context, id string) (event.Payment, error) {
	items, err := c.getLines(ctx, "/v1/checkout/sessions/"+id+"/line_items")
	if err != nil {
		return event.Payment{}, err
	}
	var p event.Payment
	for _, item := range items {
		node, err := adapter.Parse(item)
		if err != nil {
			return event.Payment{}, rest.BadReply("a line is not valid JSON")
		}
		p.Lines = append(p.Lines, c.readSessionLine(node))
		if err := node.Err(); err != nil {
			return event.Payment{}, rest.BadReply("a line's " + err.Error())
		}
	}
	return p, nil
}

func (c *Client) readSessionLine(item adapter.Node) event.Line {
	exponent := c.endpoint.Exponent(item.Require("currency").Currency())
	subtotal := item.Require("amount_subtotal").MinorUnits()
	discount := item.At("amount_discount").MinorUnits()
	price := item.At("price")
	line := event.Line{
		Price:       price.At("id").ID(),
		Quantity:    max(item.At("quantity").Quantity(), 0),
		Amount:      item.At("amount_subtotal").MinorAmount(exponent),
		Waived:      subtotal.IsPositive() && discount.GreaterThanOrEqual(subtotal),
		BuyerPriced: price.At("custom_unit_amount").HasObject(),
	}
	// amount_tax also counts tax that the price includes. Only the part that raised the total was added.
	taxed := subtotal.Sub(discount)
	addedTax := decimal.Min(item.Require("amount_total").MinorUnits().Sub(taxed), item.At("amount_tax").MinorUnits())
	line.Gross = adapter.GrossPrice(subtotal, discount, addedTax, exponent)
	// A price that is for a package of units has no list price for one.
	if unit := price.At("unit_amount"); unit.Present() && !price.At("transform_quantity").Present() {
		line.ListCurrency = price.Require("currency").Currency()
		line.List = unit.MinorAmount(c.endpoint.Exponent(line.ListCurrency))
	}
	isFreePrice := line.List.Known() && !line.List.Positive()
	switch recurring := price.At("recurring"); {
	case !recurring.HasObject():
		line.Kind = event.OneTime
	case recurring.At("usage_type").Text() == "metered":
		line.Kind = event.Usage
	case subtotal.IsZero() && !isFreePrice:
		line.Kind = event.Trial
	default:
		line.Kind = event.Period
	}
	return line
}

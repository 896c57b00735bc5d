package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/providers/adapter"
)

// A row has one sum and no lines. Where that sum is not the expected price, the reason may be a discount, tax,
// a quantity, a cart or a change of plan. Sending the row would then grant the wrong thing, or open a needless review.

// remedy is for a row that says too little to be sent.
const remedy = "run paidonce catch-up if the endpoint is connected, or have the provider send its events again"

// catalog has the product that each of an endpoint's links sells.
type catalog map[string]wire.Product

// withholdUnexplained takes the rows whose sums only their lines could explain out of those that can be sent.
func (r *run) withholdUnexplained(ctx context.Context) error {
	products, err := r.readCatalog(ctx)
	if err != nil {
		return err
	}
	doubts := make([]string, len(r.missing))
	advance := r.Stage("Checking prices", len(r.missing))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(senders)
	for i := range r.missing {
		group.Go(func() (err error) {
			doubts[i], err = r.explain(ctx, &r.missing[i], products)
			advance(1)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	var explained []row
	for i, row := range r.missing {
		switch {
		case doubts[i] == "":
			explained = append(explained, row)
		case row.allReturned():
			r.report.Refunded++
		default:
			r.add(row.finding(Missing, wire.Payment{}, "it is not applied, as %s; %s", doubts[i], remedy))
		}
	}
	r.missing = explained
	return nil
}

// readCatalog reads nothing unless a missing row has a link.
func (r *run) readCatalog(ctx context.Context) (catalog, error) {
	products := catalog{}
	if !slices.ContainsFunc(r.missing, func(row row) bool { return row.Link != "" }) {
		return products, nil
	}
	for p, err := range client.All[wire.Product](ctx, r.api, "/v1/products", client.Query(wire.Window{Limit: wire.MaxLimit}, nil)) {
		if err != nil {
			return nil, err
		}
		for _, link := range p.Links {
			if link.Endpoint == r.Endpoint {
				products[link.Link] = p
			}
		}
	}
	return products, nil
}

// explain says why a row does not tell what was sold, or returns "". It gives the row its order's price, if a recorded checkout vouches for that.
func (r *run) explain(ctx context.Context, row *row, products catalog) (doubt string, err error) {
	product, inCatalog := products[row.Link]
	switch {
	case row.Kind == event.Proration:
		return "it pays for a change of plan, which only its lines describe", nil
	case row.Kind == event.OneTime:
		return r.doubtAboutOneOff(ctx, *row, products)
	case row.Subscription != "" && r.file.noKinds != "":
		return fmt.Sprintf("the file has no column %q to tell a period from a one-off charge", r.file.noKinds), nil
	case !r.Discounts && row.sumKind != 0 && !row.Captured.Known() && row.Refunded.Positive() && !row.allReturned():
		return "its part refund may be the release of what was never captured (if you always capture in full, pass --discounts)", nil
	}
	oneOff := row.Subscription == "" && row.sumKind != adapter.InvoiceTotal && product.Subscription == nil
	if oneOff && (inCatalog && row.costs(product.Terms().Price) || !inCatalog && !row.onlyTotal) {
		return "", nil
	}
	order, found, err := r.orderOf(ctx, *row)
	switch {
	case err != nil:
		return "", err
	case found && r.vouchesFor(*row, order) && !r.Discounts && row.Amount.Cmp(order.Amount) < 0:
		return fmt.Sprintf("%s %s is under the price of order %s, which may be a discount or a part capture (if you always capture in full, pass --discounts)",
			row.Amount, row.Currency, order.ID), nil
	case found && r.vouchesFor(*row, order):
		row.Amount = order.Amount
		return "", nil
	case found:
		return doubtAboutOrder(*row, order), nil
	case inCatalog:
		return doubtAboutSale(*row, product), nil
	case row.sumKind == adapter.InvoiceTotal && row.Subscription == "":
		return "its invoice is recorded on no order, and the file does not say which subscription billed it", nil
	}
	return "", nil
}

// vouchesFor reports whether a row's total stands for an order's price. That is so if it paid
// a whole checkout that the merchant's server made for that one-time order, and recorded on it.
func (r *run) vouchesFor(row row, o wire.OrderSummary) bool {
	recorded := slices.Contains(o.Attempts, wire.Attempt{Endpoint: r.Endpoint, Reference: row.Reference})
	ownTerms := o.Subscription == nil && o.Product == "" && row.Link == ""
	return row.onlyTotal && row.sumKind == adapter.CheckoutTotal && recorded && ownTerms && row.Currency == o.Currency
}

// doubtAboutOneOff is about a charge that a subscription billed apart from its periods.
func (r *run) doubtAboutOneOff(ctx context.Context, row row, products catalog) (string, error) {
	if row.Subscription == "" {
		return "it is a subscription's one-off charge, and no column is named with --subscription", nil
	}
	order, found, err := r.orderWith(ctx, cmp.Or(row.Reference, row.ID))
	product, inCatalog := products[row.Link]
	switch {
	case err != nil:
		return "", err
	case found:
		return doubtAboutOrder(row, order), nil
	case inCatalog:
		return doubtAboutSale(row, product), nil
	}
	return "it is a subscription's one-off charge, and the file names no price that the catalog has", nil
}

func doubtAboutSale(row row, product wire.Product) string {
	switch {
	case product.Subscription != nil && row.Subscription == "":
		return fmt.Sprintf("product %s is a subscription, and the file does not name the subscription", product.Name)
	case row.costs(product.Terms().Price):
		return ""
	case !product.Amount.Known():
		return fmt.Sprintf("product %s has no amount, so %s %s does not say how many were sold", product.Name, row.Amount, row.Currency)
	}
	return fmt.Sprintf("%s %s is not one unit of product %s at %s %s, and the file has no lines",
		row.Amount, row.Currency, product.Name, product.Amount, product.Currency)
}

func doubtAboutOrder(row row, o wire.OrderSummary) string {
	// The stack knows which recorded plan held at the row's date.
	planned := o.Subscription != nil && len(o.Subscription.Plans) > 0 && !row.onlyTotal
	if planned || row.costs(o.Price) {
		return ""
	}
	differs := fmt.Sprintf("%s %s is not the price of order %s", row.Amount, row.Currency, o.ID)
	switch {
	case row.onlyTotal:
		return differs + ", and a total does not say what was discount or tax"
	case o.Subscription != nil || len(o.Items) > 0:
		return differs + ", and may be for another quantity or plan"
	}
	// A wrong price for a registered order gets the review that its webhook would have opened.
	return ""
}

// costs reports whether a row's price is some price, or its total is, as when the price includes tax.
func (r row) costs(price wire.Price) bool {
	equal := r.Amount.Cmp(price.Amount) == 0 || r.Total.Known() && r.Total.Cmp(price.Amount) == 0
	return price.Amount.Known() && r.Currency == price.Currency && equal
}

// orderWith finds the order that has one of a provider's ids.
func (r *run) orderWith(ctx context.Context, id string) (o wire.OrderSummary, found bool, err error) {
	query := client.Query(wire.Window{}, map[string]string{"reference": id})
	for o, err := range client.All[wire.OrderSummary](ctx, r.api, "/v1/orders", query) {
		return o, err == nil, err
	}
	return o, false, nil
}

// orderOf finds the order that a row would pay, by its subscription, its references, or the name that it carries through a link.
func (r *run) orderOf(ctx context.Context, row row) (o wire.OrderSummary, found bool, err error) {
	for _, id := range append([]string{row.Subscription, cmp.Or(row.Reference, row.ID)}, row.Aliases...) {
		if id == "" {
			continue
		}
		if o, found, err := r.orderWith(ctx, id); found || err != nil {
			return o, found, err
		}
	}
	namesOrder := row.Link != "" && ledger.CheckID("", row.Named) == nil
	if !namesOrder {
		return o, false, nil
	}
	named, err := client.Get[wire.Order](ctx, r.api, client.Path("v1", "orders", row.Named))
	if client.StatusOf(err) == http.StatusNotFound {
		return o, false, nil
	}
	return named.OrderSummary, slices.Contains(named.Attempts, wire.Attempt{Endpoint: r.Endpoint, Link: row.Link}), err
}

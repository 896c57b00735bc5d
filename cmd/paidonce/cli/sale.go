package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/cmd/paidonce/parse"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/coverage"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/money"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

// saleFlags describe the sale that send makes up. What they leave out comes from the order, the product or the payment that they name.
type saleFlags struct {
	sample.Sale
	products []units
}

func (s *saleFlags) add(cmd *cobra.Command) {
	textFlag(cmd, &s.Order, "order", "pay this `order`, with its price and attempt, or change its subscription")
	unitsFlag(cmd, &s.products, "product", "buy this `product`, or PRODUCT/3 for three units, with its price and link; repeat it for a cart")
	textFlag(cmd, &s.Customer, "customer", "the `id` of a product's buyer; it also finds their newest subscription")
	textFlag(cmd, &s.Payment, "payment", "the payment's `id`; give a new one to pay an order twice")
	textFlag(cmd, &s.Amount, "amount", "the `price`, of one unit for a product (default the order's or the product's, or 49.00)")
	textFlag(cmd, &s.Currency, "currency", "the `currency` (default the order's, or USD)")
	textFlag(cmd, &s.Reference, "reference", "the checkout's `id`")
	textFlag(cmd, &s.Link, "link", "the `id` of a payment link or price")
	textFlag(cmd, &s.Subscription, "subscription", "the subscription's `id`")
	textFlag(cmd, &s.Named, "named", "the `id` of the order or customer that the buyer names on a link")
	textFlag(cmd, &s.Email, "email", "the buyer's `address`")
	textFlag(cmd, &s.Account, "account", "the account's `id` (default the endpoint's)")
	choiceFlag(cmd, &s.Mode, "mode", "the events' mode, if not the stack's", event.Test, event.Live)
	dateFlag(cmd, "at", "the time of payment (default now)", func(m parse.Moment) { s.At = m.Start })
	dateFlag(cmd, "period-end", "when a subscription's period ends (default one period after the payment)", func(m parse.Moment) { s.PeriodEnd = m.Start })
}

// play returns the bodies of some stories of the sale. Each renewal and change of plan
// is a new payment, and a refund or a dispute concerns the payment before it.
func (s saleFlags) play(ctx context.Context, a *app, e wire.Endpoint, mode event.Mode, stories []string) (bodies [][]byte, err error) {
	if len(stories) == 0 {
		stories = []string{string(sample.Purchase)}
	}
	if slices.ContainsFunc(stories[1:], func(name string) bool { return replacesItems(sample.Story(name)) }) {
		return nil, fail(exitInput, "an upgrade or a downgrade starts from what its order holds, so it must be the first story of its own command")
	}
	chosen := s.Payment != ""
	recurrence, err := s.complete(ctx, a, e, sample.Story(stories[0]))
	if err != nil {
		return nil, err
	}
	s.Mode = cmp.Or(s.Mode, mode)
	for i, name := range stories {
		story := sample.Story(name)
		if billed(story) && (i > 0 || !chosen) {
			s.Payment = sample.PaymentID(e.Config(), rand.Text())
			s.Reference = ""
		}
		if billed(story) && i > 0 {
			s.forgetFirstPayment()
		}
		sale := s.Sale
		if recurrence != nil && sale.PeriodEnd.IsZero() {
			period := coverage.Interval{Unit: recurrence.Interval, Count: recurrence.Count}
			sale.PeriodEnd = period.After(event.At(sale.At), 1).Std()
		}
		more, err := sample.Play(e.Config(), story, sale)
		if err != nil {
			return nil, exitError{err, exitInput}
		}
		bodies = append(bodies, more...)
	}
	return bodies, nil
}

// forgetFirstPayment leaves out what only the first story's payment charged for.
func (s *saleFlags) forgetFirstPayment() {
	if len(s.Before) > 0 {
		s.Before = nil
		s.PeriodStart = time.Time{}
		s.PeriodEnd = time.Time{}
	}
	s.Items = slices.DeleteFunc(slices.Clone(s.Items), func(item sample.Item) bool { return item.OneTime })
}

// billed reports whether a story brings a further payment for a subscription.
func billed(story sample.Story) bool { return story == sample.Renewal || story.ChangesPlan() }

// continues reports whether a story happens to a subscription that has begun.
func continues(story sample.Story) bool { return story.Recurring() && story != sample.Trial }

// complete fills the sale in. The same order or reference gives the same payment, so sending it twice is a replay.
func (s *saleFlags) complete(ctx context.Context, a *app, e wire.Endpoint, first sample.Story) (*wire.Recurrence, error) {
	terms, err := s.findTerms(ctx, a, e, first)
	if err != nil {
		return nil, err
	}
	// Some providers have no id for a checkout but the payment's own.
	if sample.IsPaymentID(e.Config(), s.Reference) {
		s.Payment = cmp.Or(s.Payment, s.Reference)
		s.Reference = ""
	}
	if s.Payment+s.Reference+s.Order == "" && first.Reverses() {
		return nil, fail(exitInput, "the story %s needs the --payment or the --order that it concerns", first)
	}
	if s.Payment != "" && s.Reference != "" && !continues(first) && !first.Reverses() {
		if err := s.checkCheckout(ctx, a, e); err != nil {
			return nil, err
		}
	}
	s.Payment = cmp.Or(s.Payment, sample.PaymentID(e.Config(), cmp.Or(s.Reference+s.Order, rand.Text())))
	if terms.Subscription != nil {
		s.Subscription = cmp.Or(s.Subscription, "sub_sample_"+event.Digest(s.Payment)[:12])
	}
	known, _, err := findPayment(ctx, a, e.Name, s.Payment)
	if err != nil {
		return nil, err
	}
	switch {
	case first.Reverses():
		known.Amount = cmp.Or(known.Total, known.Amount)
	case first != sample.Purchase && first != sample.Cart && first != sample.Quantity:
		known = wire.Payment{}
	}
	s.At = cmp.Or(s.At, known.Date, time.Now()).Truncate(time.Second)
	s.Amount = cmp.Or(s.Amount, known.Amount, terms.Amount, defaultAmount)
	s.Currency, err = money.ParseCurrency(string(cmp.Or(s.Currency, known.Currency, terms.Currency, "USD")))
	if err != nil {
		return nil, fail(exitInput, "--currency %w", err)
	}
	return terms.Subscription, nil
}

// checkCheckout refuses a second payment through a checkout that can be paid only once.
// Such a checkout's id is one of its payment's ids, so the stack would take the two payments for one.
func (s *saleFlags) checkCheckout(ctx context.Context, a *app, e wire.Endpoint) error {
	earlier, found, err := findPayment(ctx, a, e.Name, s.Reference)
	if !found || !earlier.Status.Confirmed() || slices.Contains(earlier.IDs, s.Payment) {
		return err
	}
	return fail(exitInput, "checkout %s is paid already, and %s takes one payment for each; record another with paidonce orders attempt, or pass --reference",
		s.Reference, e.Name)
}

// findTerms fills in what the order or the products say, and returns their price and interval.
func (s *saleFlags) findTerms(ctx context.Context, a *app, e wire.Endpoint, first sample.Story) (terms wire.Terms, err error) {
	if s.Order != "" && len(s.products) > 0 && !replacesItems(first) {
		return terms, fail(exitInput, "--order and --product go together only in an upgrade or a downgrade")
	}
	o, found, err := s.findOrder(ctx, a, first)
	switch {
	case err != nil:
		return terms, err
	case found:
		return s.fromOrder(ctx, a, e, o, first)
	case len(s.products) > 0 && replacesItems(first):
		return terms, fail(exitInput, "the story %s needs a subscription that has begun; name it with --order, --subscription or --customer", first)
	case len(s.products) > 0:
		return s.sellProducts(ctx, a, e, first)
	case needsItems(first):
		a.note("With no --product, the story %s has one unit of a price that the catalog does not know.", first)
	}
	return terms, nil
}

// findOrder reads the order that --order names. For a story that continues a subscription, its id or its customer does as well.
func (s *saleFlags) findOrder(ctx context.Context, a *app, first sample.Story) (o wire.Order, found bool, err error) {
	id := s.Order
	if id == "" && continues(first) && (len(s.products) == 0 || replacesItems(first)) {
		id, err = s.findSubscriber(ctx, a, first)
	}
	if id == "" || err != nil {
		return o, false, err
	}
	o, err = client.Get[wire.Order](ctx, a.api, route(orderRoute, id))
	return o, err == nil, err
}

// findSubscriber returns the id of the subscription's order, or of the customer's newest subscription, or "".
func (s *saleFlags) findSubscriber(ctx context.Context, a *app, first sample.Story) (string, error) {
	filter := map[string]string{"reference": s.Subscription}
	if s.Subscription == "" {
		customer := cmp.Or(s.Customer, s.Named, strings.ToLower(s.Email), only(replacesItems(first), defaultBuyer))
		if customer == "" {
			return "", nil
		}
		filter = map[string]string{"customer": customer, "status": string(ledger.Fulfilled)}
	}
	for o, err := range client.All[wire.OrderSummary](ctx, a.api, "/v1/orders", client.Query(wire.Window{}, filter)) {
		if err != nil || o.Subscription != nil {
			return o.ID, err
		}
	}
	return "", nil
}

// sellProducts makes a new sale of the named products.
func (s *saleFlags) sellProducts(ctx context.Context, a *app, e wire.Endpoint, first sample.Story) (wire.Terms, error) {
	terms, err := s.fromProducts(ctx, a, e, first)
	s.Email = cmp.Or(s.Email, defaultBuyer)
	if len(s.Items) > 0 && s.Link == "" {
		// Without a payment link, only paidonce_customer says whose sale it is.
		s.Customer = cmp.Or(s.Customer, s.Named, strings.ToLower(s.Email))
		return terms, err
	}
	// A payment link's metadata is the same for every buyer, so there the buyer names the customer.
	s.Named = cmp.Or(s.Customer, s.Named)
	s.Customer = ""
	return terms, err
}

func (s *saleFlags) fromOrder(ctx context.Context, a *app, e wire.Endpoint, o wire.Order, first sample.Story) (wire.Terms, error) {
	terms := termsOf(o.OrderSummary)
	if err := s.takeIDs(e, o, first); err != nil || !continues(first) {
		return terms, err
	}
	held, err := heldItems(ctx, a, e, o)
	if err != nil {
		return terms, err
	}
	if len(held) > 0 || replacesItems(first) {
		s.At = cmp.Or(s.At, nowAfter(e, o))
	}
	switch {
	case replacesItems(first):
		return terms, s.changeItems(ctx, a, e, o, held, first)
	case first != sample.Proration:
		for _, item := range held {
			item.Amount = cmp.Or(s.Amount, item.Amount)
			s.Items = append(s.Items, item)
		}
	}
	return terms, nil
}

// changeItems takes an order's subscription from the items that it holds to the named products, inside its present period.
func (s *saleFlags) changeItems(ctx context.Context, a *app, e wire.Endpoint, o wire.Order, held []sample.Item, first sample.Story) error {
	switch {
	case o.Subscription == nil || s.Subscription == "":
		return fail(exitInput, "order %s has no subscription at %s to change", o.ID, e.Name)
	case len(s.products) == 0:
		return fail(exitInput, "the story %s needs a --product for each item that the subscription has afterwards", first)
	}
	s.Before = held
	if len(held) == 0 {
		s.Before = billedItems(e, o)
	}
	start, end := periodAt(e, o, s.At)
	s.PeriodStart = start
	s.PeriodEnd = cmp.Or(s.PeriodEnd, end)
	terms, err := s.fromProducts(ctx, a, e, first)
	switch {
	case err != nil:
		return err
	case terms.Subscription == nil:
		return fail(exitInput, "the story %s needs a product that is a subscription", first)
	case slices.Equal(s.Items, s.Before):
		return fail(exitInput, "order %s has these items already", o.ID)
	}
	return nil
}

// takeIDs fills in the order's subscription and attempt, and for a refund or a dispute its latest payment of any money.
func (s *saleFlags) takeIDs(e wire.Endpoint, o wire.Order, first sample.Story) error {
	for _, p := range slices.Backward(o.Payments) {
		if p.Endpoint == e.Name {
			free := p.Total.Known() && !p.Total.Positive()
			s.Subscription = cmp.Or(s.Subscription, p.Subscription)
			s.Payment = cmp.Or(s.Payment, only(first.Reverses() && !free, p.ID))
		}
	}
	chosen := s.Reference+s.Link != "" || replacesItems(first)
	for _, x := range slices.Backward(o.Attempts) {
		if x.Endpoint == e.Name {
			s.Subscription = cmp.Or(s.Subscription, x.Subscription)
			if !chosen {
				s.Reference = x.Reference
				s.Link = x.Link
				chosen = x.Subscription == ""
			}
		}
	}
	if s.Link != "" && !replacesItems(first) {
		s.Named = cmp.Or(s.Named, s.Order)
	}
	if s.Reference+s.Link+s.Subscription+s.Payment == "" && !replacesItems(first) {
		return fail(exitInput, "order %s has no attempt at %s; record one with paidonce orders attempt, or pass --reference", o.ID, e.Name)
	}
	return nil
}

package console_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

// offer puts a product in the catalog, under the Stripe price price_NAME.
func (s *shop) offer(name string, recurrence *wire.Recurrence, grants ...wire.Promise) {
	s.t.Helper()
	terms := wire.Terms{Grants: grants, Subscription: recurrence}
	must(client.Put[wire.Product](s.t.Context(), s.api, "/v1/products/"+name, terms.Selling(wire.ProductLink{Endpoint: "stripe", Link: "price_" + name})))(s.t)
}

// seedCatalog sells a yearly subscription that is upgraded and then set to end, and a cart with a price that the catalog lacks.
// It returns their pages by name, and the year that is paid for.
func (s *shop) seedCatalog() (pages map[string]string, start, end time.Time) {
	s.t.Helper()
	s.offer("team", &wire.Recurrence{Interval: "month"}, license, credits, wire.Promise{Type: ledger.GrantEntitlement, Name: "projects", Quantity: 5})
	s.offer("credit-pack", nil, credits)
	s.offer("masterclass", nil, course)
	now := time.Now().UTC().Truncate(time.Second)
	start = now.AddDate(0, 0, -10)
	end = start.AddDate(1, 0, 0)

	sale := sample.Sale{Payment: "pi_team", Subscription: "sub_team", Customer: "user-31", At: start, PeriodStart: start, PeriodEnd: end}
	sale.Items = []sample.Item{{Price: "price_team", Quantity: 2, Amount: "120.00"}}
	s.play("stripe", sample.Quantity, sale)
	sale.Payment, sale.At, sale.Before = "pi_team_more", now.AddDate(0, 0, -2), sale.Items
	sale.Items = []sample.Item{{Price: "price_team", Quantity: 3, Amount: "120.00"}}
	s.play("stripe", sample.Upgrade, sale)
	scenario.Must(s.t, s.send("stripe", signingSecret, fmt.Appendf(nil, `{"id":"evt_ending","type":"customer.subscription.updated","created":%d,
		"data":{"object":{"id":"sub_team","status":"active","cancel_at":%d}}}`, now.Unix(), end.Unix())))

	s.play("stripe", sample.Cart, sample.Sale{Payment: "pi_cart", Customer: "user-31", Items: []sample.Item{
		{Price: "price_credit-pack", Quantity: 4, Amount: "10.00"}, {Price: "price_masterclass", Quantity: 1, Amount: "89.00"},
		{Price: "price_1QxW4n2eZvKYlo2CsT8uJd0a", Quantity: 1, Amount: "15.00"},
	}})
	s.settled()
	unknown := s.review(ledger.UnknownPrice)
	subscriptions := await(s, "/v1/orders?reference=sub_team", func(p wire.Page[wire.OrderSummary]) bool { return len(p.Items) > 0 })
	return map[string]string{
		"order-seats": "/console/orders/" + subscriptions.Items[0].ID, "order-cart": "/console/orders/" + unknown.Order,
		"payment-upgrade": "/console/payment?endpoint=stripe&id=pi_team_more", "customer-seats": "/console/customers/user-31",
		"review-price": "/console/reviews/" + unknown.ID,
	}, start, end
}

func TestPagesShowItemsPeriodsAndQuantities(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	pages, start, end := s.seedCatalog()
	v := s.visitor(s.APIKey)
	year := start.Format("2 Jan 2006") + " to " + end.Format("2 Jan 2006")
	v.get(pages["order-seats"]).is(http.StatusOK, "<div>team × 3</div>", "License for studio-pro × 3", "Access to projects × 15", year,
		"Last billed", "300 credits every month", "<dt>Cancels at</dt><dd>"+end.Format("2 Jan 2006")).lacks("USD every month")
	v.get(pages["order-cart"]).is(http.StatusOK, "Sold from the catalog", "for credit-pack × 4 and masterclass").lacks("a sale of product")
	v.get(pages["payment-upgrade"]).is(http.StatusOK, "What was billed", "price_team</span> × -2", "Proration, given back", "price_team</span> × 3")
	v.get(pages["customer-seats"]).is(http.StatusOK, "projects × 15", "credit-pack × 4, masterclass")
	v.get(pages["review-price"]).is(http.StatusOK, "Price not in the catalog", "price_1QxW4n2eZvKYlo2CsT8uJd0a</span> × 1")
	v.get("/console/payments").is(http.StatusOK, "credit-pack × 4, masterclass", year)
}

func TestASaleThatGrantsNothingDoesNotLookUnfulfilled(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	s.offer("tip", nil)
	s.play("stripe", sample.Cart, sample.Sale{Payment: "pi_tip", Customer: "user-9", Items: []sample.Item{{Price: "price_tip", Quantity: 1, Amount: "5.00"}}})
	s.settled()
	s.visitor(s.APIKey).get("/console/search?q=pi_tip").is(http.StatusOK, "its products grant nothing").lacks("Fulfill without a payment")
}

func TestAPaymentShowsItsDiscountAndTax(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	s.register("1001", "user-9", credits)
	scenario.Must(t, s.send("stripe", signingSecret, []byte(`{"id":"evt_1","type":"checkout.session.completed","created":1796000000,"data":{"object":{
		"id":"cs_1001","mode":"payment","payment_status":"paid","payment_intent":"pi_1001","currency":"usd",
		"amount_subtotal":4900,"amount_total":4704,"total_details":{"amount_discount":980,"amount_tax":784}}}}`)))
	s.settled()
	s.visitor(s.APIKey).get("/console/payment?endpoint=stripe&id=pi_1001").is(http.StatusOK,
		"<dt>Price</dt><dd>49.00 USD", "<dt>Discount</dt><dd>9.80 USD", "<dt>Tax</dt><dd>7.84 USD", "<dt>Charged</dt><dd>47.04 USD").lacks("What was billed")
}

func TestAPaymentSaysWhatWentBackWhereverItIsShown(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	s.sell("1001", "user-9", credits)
	sale := sample.Sale{Payment: "pi_1001", Reference: "cs_1001"}
	s.play("stripe", sample.PartialRefund, sale)
	s.play("stripe", sample.DisputeOpened, sale)
	s.settled()
	v := s.visitor(s.APIKey)
	v.get("/console/payments").is(http.StatusOK, ">Partly refunded<", ">Disputed<", "24.50 refunded")
	// The second is how a history of credits links to a payment that has moved to another order since.
	for _, path := range []string{"payment?endpoint=stripe&id=pi_1001", "payment?order=1000&id=pi_1001", "reviews/" + s.review(ledger.Dispute).ID} {
		v.get("/console/"+path).is(http.StatusOK, ">Partly refunded<", "<dt>Refunded</dt><dd>24.50 USD", "<dt>Disputed</dt><dd>49.00 USD")
	}
}

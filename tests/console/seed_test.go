package console_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/money"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

// seedSales makes up two weeks of sales, about perDay a day. A few are refunded or underpaid.
func (s *shop) seedSales(perDay int) {
	s.t.Helper()
	random, n := rand.New(rand.NewPCG(1, 2)), 0
	for day := ledger.CountedDays - 1; day >= 0; day-- {
		for range perDay/2 + random.IntN(perDay) + (ledger.CountedDays-day)*perDay/20 {
			n++
			id, token := "ord-"+strconv.Itoa(2000+n), event.Digest(strconv.Itoa(n))[:14]
			amount := []money.Amount{"19.00", "49.00", "49.00", "129.00"}[random.IntN(4)]
			endpoint, sale := "yolfi", sample.Sale{Payment: "inv_" + token, Reference: "ycs_" + token, Amount: amount, At: time.Now().AddDate(0, 0, -day)}
			if n%17 == 0 {
				endpoint, sale.Payment, sale.Reference = "stripe", "pi_"+token, "cs_"+token
			}
			s.put(id, wire.OrderRequest{
				Terms:    wire.Terms{Price: wire.Price{Amount: amount, Currency: "USD"}, Grants: []wire.Promise{license, credits}},
				Customer: fmt.Sprint("user-", 100+random.IntN(800)), Attempts: []wire.Attempt{{Endpoint: endpoint, Reference: sale.Reference}},
			})
			if n == 94 {
				sale.Amount = "9.00"
			}
			s.play(endpoint, sample.Purchase, sale)
			if endpoint == "stripe" {
				s.play(endpoint, sample.Refund, sale)
			}
		}
	}
}

// seedCases adds one of each thing that a page can show, and returns the pages by name.
func (s *shop) seedCases() map[string]string {
	s.t.Helper()
	long := strings.Repeat("W", 128)
	s.play("stripe", sample.Purchase, sample.Sale{Payment: "pi_" + long, Link: "plink_" + long, Named: long, Email: "buyer@example.com"})
	s.put(long, wire.OrderRequest{Terms: wire.Terms{Price: price, Grants: []wire.Promise{credits}}, Customer: long})
	return s.seedUsualCases(map[string]string{"long-order": "/console/orders/" + long, "long-search": "/console/search?q=" + long + "x"})
}

func (s *shop) seedUsualCases(pages map[string]string) map[string]string {
	s.t.Helper()
	scenario.Must(s.t, s.send("stripe", signingSecret, []byte(`{"id":"evt_cut_short","type":"checkout.session.completed","data":{"object":{"id":"cs_`)))
	s.forge()
	s.refusing.Store(true)
	s.sell("ord-3101", "user-412", course, delivery)
	s.refusing.Store(false)
	s.register("ord-3102", "user-77", license)
	s.play("stripe", sample.Purchase, sample.Sale{Payment: "pi_3QxT7b2eZvKY", Link: "plink_1Qx8", Named: "ord-3102", Email: "buyer@example.com"})
	s.play("stripe", sample.Purchase, sample.Sale{Payment: "pi_3QxV0c9hTmRA", Link: "plink_7Hd2", Email: "buyer@example.com", Amount: "19.00"})
	s.sell("ord-3103", "user-9", license, credits, course, delivery)
	s.pay("ord-3103_again")
	s.put("ord-3104", wire.OrderRequest{
		Terms:    wire.Terms{Price: wire.Price{Amount: "12.00", Currency: "EUR"}, Grants: []wire.Promise{course}, Subscription: &wire.Recurrence{Interval: "month"}},
		Customer: "user-9", Attempts: []wire.Attempt{{Endpoint: "yolfi", Reference: "ycs_monthly"}}, Metadata: wire.Metadata{"campaign": []byte(`"winter"`)},
	})
	s.play("yolfi", sample.Purchase, sample.Sale{Payment: "inv_monthly", Reference: "ycs_monthly", Subscription: "sub_81kd", Amount: "12.00", Currency: "EUR"})
	s.settled()
	changeCredits(s, "user-9", "/debits", "render-1", wire.DebitRequest{Amount: 15, Note: "Render job"})
	maps.Copy(pages, s.seedCredits())
	maps.Copy(pages, s.seedMachines())
	fromCatalog, _, _ := s.seedCatalog()
	maps.Copy(pages, fromCatalog)
	unreadable := s.review(ledger.UnreadableEvent)
	for name, path := range map[string]string{
		"overview": "", "orders": "orders", "payments": "payments", "events": "events", "deliveries": "deliveries", "reviews": "reviews", "resolved": "reviews?status=resolved",
		"order-twice": "orders/ord-3103", "order-unmatched": "orders/ord-3102", "order-undelivered": "orders/ord-3101", "order-subscription": "orders/ord-3104",
		"customer": "customers/user-9", "payment": "payment?endpoint=stripe&id=pi_3QxT7b2eZvKY", "event": "events/" + unreadable.Event.ID,
		"review-payment": "reviews/" + s.review(ledger.UnknownOrder).ID, "review-event": "reviews/" + unreadable.ID,
		"review-delivery": "reviews/" + s.review(ledger.DeliveryFailed).ID, "search": "search?q=buyer@example.com", "search-nothing": "search?q=nobody@example.com",
	} {
		pages[name] = "/console/" + path
	}
	return pages
}

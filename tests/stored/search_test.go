package stored_test

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/tests/memaws"
)

// searching runs a story in a new shop.
func searching(t *testing.T, story func(p *connectedShop)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { story(openConnected(t)) })
}

func (p *shop) search(query string) gjson.Result {
	p.Helper()
	return p.call("GET /v1/search?q="+url.QueryEscape(query), "")
}

// finds checks a part of the findings for each of some queries.
func (p *shop) finds(path, want string, queries ...string) {
	p.Helper()
	for _, query := range queries {
		if got := p.search(query).Get(path).Raw; got != want {
			p.Errorf("the search for %q has %s = %s, want %s", query, path, got, want)
		}
	}
}

func (p *shop) findsNothing(queries ...string) {
	p.Helper()
	p.finds("[orders.#,payments.#,events.#,reviews.#]", "[0,0,0,0]", queries...)
}

// checkout is Stripe's event evt_NAME for the payment pi_NAME through the checkout cs_NAME, with some members added to its session.
func checkout(name, more string) string {
	return fmt.Sprintf(`{"id":"evt_%[1]s","type":"checkout.session.completed","created":%[3]d,"livemode":true,"data":{"object":{%[2]s
		"id":"cs_%[1]s","mode":"payment","payment_status":"paid","payment_intent":"pi_%[1]s","currency":"usd","amount_total":4900}}}`, name, more, time.Now().Unix())
}

// reversal is Stripe's event about a refund or a dispute of the payment pi_NAME.
func reversal(eventType, id, status, name string) string {
	return fmt.Sprintf(`{"id":"evt_%[2]s","type":%[1]q,"created":%[5]d,"livemode":true,
		"data":{"object":{"id":%[2]q,"status":%[3]q,"payment_intent":"pi_%[4]s","currency":"usd","amount":100}}}`, eventType, id, status, name, time.Now().Unix())
}

func (p *shop) hear(bodies ...string) {
	p.Helper()
	for _, body := range bodies {
		p.post(body, secret)
		p.work("events")
	}
}

// buy registers an order with the checkout cs_ID, and has the Stripe customer payer pay it.
func (p *shop) buy(id, customer, email, payer string) {
	p.Helper()
	p.call("PUT /v1/orders/"+id, fmt.Sprintf(`{%s,"customer":%q,"email":%q,"attempts":[{"endpoint":"stripe","reference":"cs_%s"}]}`, terms, customer, email, id))
	p.hear(checkout(id, fmt.Sprintf(`"customer":%q,`, payer)))
}

func TestSearchReadsAnIDOutOfWhatABuyerWrites(t *testing.T) {
	searching(t, func(p *connectedShop) {
		p.buy("1003", "user-9", "Ann@Example.com", "cus_Ann")
		order := p.call("GET /v1/orders/1003", "")
		key := order.Get(`grants.#(type=="license").key`).Str
		typed := strings.NewReplacer("-", " ", "0", "o", "1", "l").Replace(strings.ToLower(key))
		replaced := "https://shop.example/status/" + base64.RawURLEncoding.EncodeToString([]byte("1003")) + ".old"
		p.finds("orders.#.id", `["1003"]`,
			"#1003", `"1003"`, "“1003”", "1003.", "(#1003)", "Order 1003", "my order number is #1003.", "Order no. 1003", "order:1003", "\u200b1003",
			typed, strings.ReplaceAll(key, "-", ""), "License key: "+typed+".",
			order.Get("status_url").Str, "<"+order.Get("status_url").Str+"?from=mail>", replaced, "https://shop.example/thanks/stripe/cs_1003",
			"ann@example.com", "ANN@EXAMPLE.COM", "Ann Lee <ann@example.com>", "mailto:ann@example.com", "'PI_1003',")
		p.finds("read_as", `"1003"`, "Order #1003")
		p.findsNothing("100", "Order", "#", "order.1003", "no.ann@example.com")
	})
}

func TestAnIDThatLooksLikeAQuotationIsFoundFirst(t *testing.T) {
	searching(t, func(p *connectedShop) {
		p.register("7", "")
		p.register("7.", "")
		p.finds("orders.#.id", `["7.","7"]`, "7.")
		p.finds("orders.#.id", `["7"]`, "7")
	})
}

func TestSearchShowsEveryLetterCaseWithTheExactOneFirst(t *testing.T) {
	searching(t, func(p *connectedShop) {
		ids := []string{"abc", "ABC", "aBc", "Abc"}
		for _, id := range ids {
			p.buy("o-"+id, "u-"+id, id+"@example.com", "cus_"+id)
		}
		p.buy("O-1", "U-1", "one@example.com", "cus_1")
		for _, id := range ids {
			p.finds("[orders.0.id,orders.#]", fmt.Sprintf(`["o-%s",4]`, id), "o-"+id)
			p.finds("[customer.id,orders.0.id,other_customers.#,orders.#]", fmt.Sprintf(`["u-%s","o-%[1]s",3,4]`, id), "u-"+id)
			p.finds("[payments.0.id,orders.0.id,payments.#]", fmt.Sprintf(`["pi_o-%s","o-%[1]s",4]`, id), "pi_o-"+id)
		}
		p.finds("orders.#.id", `["O-1"]`, "o-1", "u-1")
		p.finds("customer.id", `"U-1"`, "u-1")
	})
}

func TestSearchFindsRefundsDisputesAndTheProvidersCustomer(t *testing.T) {
	searching(t, func(p *connectedShop) {
		p.buy("first", "user-9", "ann@example.com", "cus_Ann")
		time.Sleep(time.Second)
		p.buy("second", "user-9", "ann@example.com", "cus_Ann")
		p.hear(reversal("refund.created", "re_1Ab", "succeeded", "first"), reversal("charge.dispute.created", "du_1Ab", "needs_response", "second"))
		p.finds("orders.#.id", `["first"]`, "re_1Ab", "RE_1AB")
		p.finds("orders.#.id", `["second"]`, "du_1Ab")
		p.finds("orders.#.id", `["second","first"]`, "cus_Ann", "cus_ann")

		p.hear(checkout("stray", `"customer":"cus_Bob","payment_link":"plink_unknown","client_reference_id":"bob",`))
		p.finds("payments.#.id", `["pi_stray"]`, "cus_Bob", "bob")
	})
}

func TestSearchFindsAnEventThatReachedNoPayment(t *testing.T) {
	searching(t, func(p *connectedShop) {
		edit := func(name, old, with string) string { return strings.Replace(checkout(name, ""), old, with, 1) }
		p.hear(
			edit("Foreign", `"livemode"`, `"account":"other","livemode"`), edit("Odd", `"paid"`, `"odd"`),
			checkout("Twice", ""), edit("Twice", "pi_Twice", "pi_Other"),
			edit("Sandbox", "true", "false"), edit("Idle", "checkout.session.completed", "customer.created"),
		)
		p.post(checkout("Queued", ""), secret)
		p.finds("reviews.#.reason", `["account_mismatch"]`, "pi_Foreign", "evt_Foreign", "cs_Foreign", "pi_foreign", "evt_foreign")
		p.finds("reviews.#.reason", `["unreadable_event"]`, "pi_Odd", "evt_Odd", "cs_Odd")
		p.finds("reviews.#.reason", `["conflicting_duplicate"]`, "pi_Other", "evt_Twice")
		p.finds("events.#.status", `["ignored"]`, "pi_Sandbox", "evt_Sandbox", "evt_Idle")
		p.finds("events.#.status", `["pending"]`, "pi_Queued", "evt_Queued", "cs_queued")
	})
}

func TestSearchSaysWhenItCouldNotReadEveryPendingEvent(t *testing.T) {
	searching(t, func(p *connectedShop) {
		p.finds("backlogged", "", "pi_unknown")
		for n := range 101 {
			p.post(checkout(fmt.Sprint(n), ""), secret)
		}
		p.finds("backlogged", "true", "pi_unknown")
	})
}

func TestErasureLeavesNoWayFromAnAddressOrTheProvidersCustomer(t *testing.T) {
	t.Parallel()
	for _, by := range []string{"User-9", "ann@example.com"} {
		t.Run(by, func(t *testing.T) {
			searching(t, func(p *connectedShop) {
				p.buy("hers", "User-9", "Ann@example.com", "cus_Ann")
				p.buy("his", "User-1", "bob@example.com", "cus_Bob")
				p.hear(checkout("unnamed", `"customer":"cus_Ann",`))
				p.hear(checkout("named", `"customer":"cus_Ann","payment_link":"plink_unknown","client_reference_id":"User-9","customer_email":"ann@example.com",`))
				p.call("POST /v1/customers/"+by+"/erase", "")
				p.findsNothing("ann@example.com", "cus_Ann")
				for range 5 {
					time.Sleep(2 * time.Minute)
					p.work("events")
				}
				p.hear(strings.Replace(checkout("hers", `"customer":"cus_Ann",`), "evt_hers", "evt_later", 1))

				ways := regexp.MustCompile("cus_Ann|" + event.Digest("cus_ann") + "|" + event.Digest("ann@example.com"))
				for _, item := range p.cloud.Dump(table) {
					// A freed key and a finished erasure are left to the table's time to live.
					if expires := strings.Contains(string(item), `"expires":{"N"`); !expires && ways.MatchString(string(item)) {
						p.Errorf("the table still has %s", item)
					}
				}
				p.finds("orders.#.id", `["his"]`, "bob@example.com", "cus_Bob", "user-1")
			})
		})
	}
}

func TestARepairMakesFindableWhatFormat1OrARestoreLeftUnfiled(t *testing.T) {
	searching(t, func(p *connectedShop) {
		p.buy("Order-1", "User-9", "ann@example.com", "cus_Ann")
		p.hear(
			reversal("refund.created", "re_1", "succeeded", "Order-1"),
			strings.Replace(checkout("foreign", ""), `"livemode"`, `"account":"other","livemode"`, 1),
			checkout("stray", `"customer":"cus_Bob","payment_link":"plink_unknown","client_reference_id":"bob",`),
		)
		items := slices.DeleteFunc(p.cloud.Dump(table), func(item memaws.Item) bool { return strings.HasPrefix(item.Text("pk"), "mention#") })
		const field = `\"reversal_id\":\"re_1\",`
		refund := slices.IndexFunc(items, func(item memaws.Item) bool { return strings.Contains(string(item), field) })
		items[refund] = memaws.Item(strings.NewReplacer(field, "", `"f":{"N":"2"}`, `"f":{"N":"1"}`).Replace(string(items[refund])))
		p.restore(items)
		p.findsNothing("order-1", "user-9", "ann@example.com", "re_1", "pi_foreign", "cus_Bob")

		p.repair(time.Now().Add(-time.Hour), false)
		p.finds("orders.#.id", `["Order-1"]`, "order-1", "user-9", "ann@example.com", "re_1")
		p.finds("reviews.#.reason", `["account_mismatch"]`, "pi_foreign")
		p.finds("payments.#.id", `["pi_stray"]`, "cus_Bob")
	})
}

func TestASearchTakesAtMost40CallsAnd300ReadUnits(t *testing.T) {
	searching(t, func(p *connectedShop) {
		for n := range 5 {
			p.call(fmt.Sprint("PUT /v1/endpoints/more-", n), fmt.Sprintf(`{"provider":"stripe","account":"more-%d","secret":%q}`, n, secret))
		}
		for n := range 51 {
			p.buy(fmt.Sprint("Order-", n), "User-9", "ann@example.com", "cus_Ann")
		}
		for n := range 101 {
			p.post(checkout(fmt.Sprint("queued-", n), ""), secret)
		}
		for _, query := range []string{"User-9", `"cus_Ann"`, "Ann@example.com", "Order #Order-7.", "pi_Unknown"} {
			calls, units := 0, 0.0
			p.cloud.Observe = func(c memaws.Call) {
				read, _ := c.Units()
				calls, units = calls+1, units+read
			}
			p.search(query)
			p.Logf("%s: %d calls, %v read units", query, calls, units)
			if calls > 40 || units > 300 || units == 0 {
				p.Fail()
			}
		}
	})
}

func TestBeingFindableAddsNoCallToAPurchase(t *testing.T) {
	searching(t, func(p *connectedShop) {
		cost := func(id, customer, payer string) (calls int, writes float64) {
			p.cloud.Observe = func(c memaws.Call) {
				_, written := c.Units()
				calls, writes = calls+1, writes+written
			}
			p.call("PUT /v1/orders/"+id, fmt.Sprintf(`{%s,"customer":%q,"attempts":[{"endpoint":"stripe","reference":"cs_%s"}]}`, terms, customer, id))
			p.hear(checkout(id, fmt.Sprintf(`"customer":%q,`, payer)))
			p.cloud.Observe = nil
			p.drain()
			return calls, writes
		}
		cost("warm", "warm", "")
		plainCalls, plainWrites := cost("aa", "aa", "")
		calls, writes := cost("Bb", "Cc", "cus_Dd")
		// Each of the two mentions takes three units, and the provider's ids of the payment and of the customer take one each.
		if calls != plainCalls || writes != plainWrites+8 {
			p.Errorf("it took %d calls and %v write units, and in lower case %d and %v", calls, writes, plainCalls, plainWrites)
		}
	})
}

func TestAnUnreadableEventFullOfIDsAndAddressesStillGetsItsReview(t *testing.T) {
	searching(t, func(p *connectedShop) {
		var payments, addresses []string
		for n := range 100 {
			payments = append(payments, fmt.Sprintf(`{"status":"paid","payment":{"payment_intent":"pi_%d"}}`, n))
			addresses = append(addresses, fmt.Sprint(n, "@example.com"))
		}
		p.hear(fmt.Sprintf(`{"id":"evt_1","type":"invoice.payment_failed","data":{"object":{"id":"in_1","footer":%q,"payments":{"data":[%s]}}}}`,
			strings.Join(addresses, " "), strings.Join(payments, ",")))
		p.finds("reviews.#.reason", `["unreadable_event"]`, "evt_1", "pi_0")
	})
}

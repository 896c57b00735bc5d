package stored_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/local/standin"
	"github.com/paidonce/paidonce/shared/local/template"
	"github.com/paidonce/paidonce/shared/providers/sample"
	"github.com/paidonce/paidonce/tests/memaws"
)

// connectedShop is a shop whose provider also lists the events that it sends.
type connectedShop struct {
	*shop
	provider *standin.Provider
	// registered and debited are what its backend would do again.
	registered, debited []func()
	// sent has the id of each delivery that the destination got.
	sent map[string]bool
}

func openConnected(t *testing.T) *connectedShop {
	t.Helper()
	empty := snapshot{At: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), Secrets: map[string]string{"endpoints": "{}", "destinations": "{}", "key": adminKey}}
	provider, err := standin.New(standin.Config{Provider: "stripe", Account: "shop", Mode: event.Live, PageSize: 7})
	must(t, err)
	p := &connectedShop{shop: open(t, empty), provider: provider, sent: map[string]bool{}}
	p.stack.ProviderTransport = provider
	p.call("PUT /v1/endpoints/stripe", fmt.Sprintf(`{"provider":"stripe","account":"shop","secret":%q,"api_key":%q}`, secret, provider.Key()))
	p.call("PUT /v1/destinations/shop", `{"url":"https://shop.example/fulfill","recovery":"idempotent"}`)
	p.call("PUT /v1/products/book", `{`+terms+`,"links":[{"endpoint":"stripe","link":"plink_book"}]}`)
	for name, credits := range map[string]int{"basic": 100, "pro": 300} {
		p.call("PUT /v1/products/"+name, fmt.Sprintf(`{"grants":[{"type":"credits","amount":%d},{"type":"entitlement","name":%q},{"type":"license","product":"app"},
			{"type":"delivery","destination":"shop"}],"subscription":{"interval":"month"},"links":[{"endpoint":"stripe","link":"price_%[2]s"}]}`, credits, name))
	}
	return p
}

func (p *connectedShop) order(name, more string) {
	p.registered = append(p.registered, func() { p.register(name, more) })
	p.register(name, more)
}

func (p *connectedShop) debit(customer string) {
	spend := func() { p.call("POST /v1/customers/"+customer+"/debits", debit) }
	p.debited = append(p.debited, spend)
	spend()
}

// tell has the provider list a story's events and send their webhooks, and leaves them pending.
func (p *connectedShop) tell(story sample.Story, name string, sale sample.Sale) {
	p.Helper()
	time.Sleep(10 * time.Minute)
	for _, body := range p.play(story, name, sale) {
		must(p.T, p.provider.Add([]byte(body)))
	}
}

func (p *connectedShop) sell(story sample.Story, name string, sale sample.Sale) {
	p.Helper()
	p.tell(story, name, sale)
	p.drain()
}

func (p *connectedShop) drain() {
	p.Helper()
	p.work("events", "deliveries")
	for len(p.heard) > 0 {
		p.sent[<-p.heard] = true
	}
}

// seen is what buyers and the merchant see of every order and its customer.
func (p *connectedShop) seen() map[string]string {
	all := map[string]string{}
	for _, id := range p.call("GET /v1/orders", "").Get("items.#.id").Array() {
		o := p.call("GET /v1/orders/"+id.Str, "")
		if o.Get("status_url").Str == "" {
			p.Fatalf("there is no status URL in %s", o)
		}
		all[id.Str] = o.Get("[status,status_url,grants,subscription,deliveries.#.[id,type,action,status],payments.#.[id,state]]").Raw
		customer := o.Get("customer").Str
		all["customer "+customer] = gjson.Get(p.try("GET /v1/customers/"+customer, "").Body, "[id,credits,balances,entitlements]").Raw
	}
	all["unfinished"] = p.call("GET /v1/status", "").Get("[pending_events,waiting_events,pending_deliveries,open_reviews]").Raw
	return all
}

// restore switches the stack to a new table with some items.
func (p *connectedShop) restore(items []memaws.Item) {
	p.Helper()
	deployed, err := template.Read()
	must(p.T, err)
	deployed.Table.TableName = new("restored")
	definition, err := json.Marshal(deployed.Table, json.OmitZeroStructFields(true))
	must(p.T, err)
	p.cloud.MustDo(p, "DynamoDB_20120810.CreateTable", "%s", definition)
	for _, item := range items {
		p.cloud.MustDo(p, "DynamoDB_20120810.PutItem", `{"TableName":"restored","Item":%s}`, string(item))
	}
	p.deploy(event.Live, "restored")
	p.stack.ProviderTransport = p.provider
}

func (p *connectedShop) catchUp(since time.Time) {
	p.Helper()
	for cursor := ""; ; {
		step := p.call("POST /v1/endpoints/stripe/catch-ups", fmt.Sprintf(`{"since":%q,"cursor":%q}`, since.Format(time.RFC3339), cursor))
		cursor = step.Get("next").Str
		if cursor == "" {
			return
		}
	}
}

// mix returns a table with the items of some kinds from a later moment.
func mix(before, after []memaws.Item, kinds string) []memaws.Item {
	items := map[string]memaws.Item{}
	for _, item := range before {
		items[item.Text("pk")] = item
	}
	for _, item := range after {
		if kind, _, _ := strings.Cut(item.Text("pk"), "#"); slices.Contains(strings.Fields(kinds), kind) {
			items[item.Text("pk")] = item
		}
	}
	return slices.Collect(maps.Values(items))
}

func TestTheRunbookGivesBackKeysBalancesAndDeliveries(t *testing.T) {
	t.Parallel()
	// Each case names the kinds of item that the restore has of the sale that was under way.
	for _, kinds := range []string{"", "claim license outbox", "customer", "event", "payment ref", "event payment", "order outbox", "event order outbox customer"} {
		t.Run("with "+kinds, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				p := openConnected(t)
				basic := []sample.Item{{Price: "price_basic", Quantity: 1, Amount: "10.00"}}
				pro := []sample.Item{{Price: "price_pro", Quantity: 1, Amount: "30.00"}}
				time.Sleep(2 * time.Hour)
				p.order("early", "")
				p.sell(sample.Purchase, "early", sample.Sale{})
				began := time.Now()
				p.sell(sample.Purchase, "team", sample.Sale{Subscription: "sub_team", Customer: "team", Items: basic, PeriodStart: began})
				p.order("open", "")
				p.tell(sample.Purchase, "torn", sample.Sale{Link: "plink_book", Named: "early", Email: "early@example.com"})
				restoredTo, before := time.Now(), p.cloud.Dump(table)
				p.work("events")
				backup := mix(before, p.cloud.Dump(table), kinds)

				p.sell(sample.Purchase, "open", sample.Sale{})
				p.order("late", "")
				p.sell(sample.Purchase, "late", sample.Sale{})
				p.order("monthly", `,"subscription":{"interval":"month"}`)
				p.sell(sample.Purchase, "monthly", sample.Sale{Subscription: "sub_monthly"})
				p.sell(sample.Purchase, "book", sample.Sale{Link: "plink_book", Email: "reader@example.com"})
				p.sell(sample.Purchase, "solo", sample.Sale{Subscription: "sub_solo", Customer: "solo", Items: pro})
				p.sell(sample.Upgrade, "upgrade", sample.Sale{Subscription: "sub_team", Customer: "team", Before: basic, Items: pro, PeriodStart: began})
				p.debit("early")
				p.debit("open")
				p.sell(sample.Refund, "late", sample.Sale{})
				p.sell(sample.Cancel, "solo", sample.Sale{Subscription: "sub_solo", Customer: "solo", Items: pro})
				want, sent := p.seen(), p.sent
				if len(sent) < 11 || want["unfinished"] != "[0,0,0,0]" {
					t.Fatalf("the story made %d deliveries, and left %s unfinished", len(sent), want["unfinished"])
				}

				time.Sleep(time.Hour)
				p.restore(backup)
				p.sent = map[string]bool{}
				t.Log("mended:", p.repair(restoredTo, false))
				for _, again := range p.registered {
					again()
				}
				p.catchUp(restoredTo.Add(-time.Hour))
				for _, again := range p.debited {
					again()
				}
				p.drain()
				time.Sleep(20 * time.Minute)
				p.drain()

				if diff := cmp.Diff(want, p.seen()); diff != "" {
					t.Errorf("after the restore (-want +got):\n%s", diff)
				}
				for id := range p.sent {
					if !sent[id] {
						t.Errorf("delivery %s has a new id", id)
					}
				}
				if mended := p.repair(restoredTo, false); len(mended) > 0 {
					t.Errorf("a second repair changed %v", mended)
				}
			})
		})
	}
}

// Package stored_test opens tables as each stored format wrote them, and goes on with their work.
//
// For a new format, raise store.Format and run `go test ./tests/stored -write`.
// The older snapshots stay, and must still pass.
package stored_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/paidonce/paidonce/shared/app/auth"
	"github.com/paidonce/paidonce/shared/app/intake"
	"github.com/paidonce/paidonce/shared/app/settings"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/providers/sample"
	"github.com/paidonce/paidonce/tests/memaws"
)

func load(t *testing.T, file string) (s snapshot) {
	t.Helper()
	text, err := os.ReadFile(file)
	must(t, err)
	must(t, json.Unmarshal(text, &s))
	for i := range s.Items {
		must(t, s.Items[i].Canonicalize())
	}
	return s
}

func TestSnapshotHoldsEveryKind(t *testing.T) {
	t.Parallel()
	items, kinds := load(t, present).Items, 0
	domain, err := filepath.Glob("../../shared/domain/*/*.go")
	must(t, err)
	others, err := filepath.Glob("../../shared/app/*/*.go")
	must(t, err)
	sources := slices.Concat(domain, others)
	for _, source := range sources {
		text, err := os.ReadFile(source)
		must(t, err)
		for _, declared := range regexp.MustCompile(`\sstore.Kind += "(.+?)"`).FindAllSubmatch(text, -1) {
			kind := store.Kind(declared[1])
			kinds++
			if !slices.ContainsFunc(items, func(item jsontext.Value) bool { return store.Key(memaws.Item(item).Text("pk")).Kind() == kind }) {
				t.Errorf("%s has no %s item", present, kind)
			}
		}
	}
	if kinds != len(recoders) {
		t.Errorf("the source declares %d kinds, and this test knows %d", kinds, len(recoders))
	}
}

func recode[T any, P store.RecordPointer[T]](item store.Item) (store.Item, error) {
	record, err := store.Decode[T, P](item)
	if err != nil {
		return item, err
	}
	return store.Encode(item.Key, record)
}

var recoders = map[store.Kind]func(store.Item) (store.Item, error){
	ledger.KindEvent: recode[ledger.Event], ledger.KindBody: recode[ledger.Body], ledger.KindPayment: recode[ledger.Payment],
	ledger.KindRef: recode[ledger.Ref], ledger.KindWaiters: recode[ledger.WaiterPage], ledger.KindOrder: recode[ledger.Order],
	ledger.KindClaim: recode[ledger.Claim], ledger.KindLicense: recode[ledger.LicenseOwner], ledger.KindCustomer: recode[ledger.Customer],
	ledger.KindAdjustment: recode[ledger.Entry], ledger.KindEntry: recode[ledger.Entry], ledger.KindTrial: recode[ledger.TrialOwner],
	ledger.KindProduct: recode[ledger.Product], ledger.KindDelivery: recode[ledger.Delivery],
	ledger.KindHealth: recode[ledger.DestinationHealth], ledger.KindReview: recode[ledger.Review], auth.KindAPIKey: recode[auth.APIKey],
	intake.KindLog: recode[intake.Log], settings.KindLock: recode[settings.Lock], ledger.KindMention: recode[ledger.Mention],
	ledger.KindConnection: recode[ledger.Connection], ledger.KindFetch: recode[ledger.Fetch], ledger.KindReminder: recode[ledger.Reminder],
	ledger.KindDigest: recode[ledger.Digest],
	ledger.KindTag:    recode[ledger.Tag], ledger.KindErasure: recode[ledger.Erasure], auth.KindSession: recode[auth.Session], ledger.KindTable: recode[ledger.Table],
	ledger.KindTotals: recode[ledger.Totals], ledger.KindRecount: recode[ledger.Recount],
}

// TestItemsAreRewrittenAsTheyWere fails if a field, a shard or an index key changes and the format's number does not.
func TestItemsAreRewrittenAsTheyWere(t *testing.T) {
	t.Parallel()
	s := load(t, present)
	synctest.Test(t, func(t *testing.T) {
		p := open(t, s)
		for _, raw := range s.Items {
			key := store.Key(memaws.Item(raw).Text("pk"))
			read, err := p.stack.Table.Get(t.Context(), []store.Key{key})
			must(t, err)
			item, err := recoders[key.Kind()](read[key])
			must(t, err)
			item.Version = read[key].Version
			must(t, p.stack.Table.Commit(t.Context(), store.Changeset{Puts: []store.Item{item}}, item.Version))
		}
		for i, item := range p.cloud.Dump(table) {
			got := jsontext.Value(item)
			must(t, got.Canonicalize())
			if !slices.Equal(got, s.Items[i]) {
				t.Errorf("stored:    %s\nrewritten: %s", s.Items[i], got)
			}
		}
	})
}

func (p *shop) want(route, body, path, want string) {
	p.Helper()
	if got := p.call(route, body).Get(path).String(); got != want {
		p.Errorf("%s: %s is %s, want %s", route, path, got, want)
	}
}

func TestEverySnapshotIsContinued(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/format-*.json")
	must(t, err)
	if !slices.Contains(files, filepath.FromSlash(present)) {
		t.Fatalf("%s is missing", present)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			s := load(t, file)
			synctest.Test(t, func(t *testing.T) {
				p := open(t, s)
				p.key = s.APIKey
				p.finishFetch(s)
				p.finishWork()
				p.finishMail(s)
				p.grantNothingAgain(s)
				p.trade(s)
				p.catchUp(s)
				p.finishNotices(s)
			})
		})
	}
}

// finishWork starts with empty queues, as after a restore.
func (p *shop) finishWork() {
	const backlog = "[pending_events,waiting_events,pending_deliveries,open_reviews]"
	p.want("GET /v1/status", "", backlog, "[3,2,1,2]")
	p.want("GET /v1/destinations/shop", "", "failures", "1")
	reviews := p.call("GET /v1/reviews?status=open", "")
	unreadable := reviews.Get(`items.#(reason=="unreadable_event")`)
	p.want("GET /v1/events/"+unreadable.Get("event.id").Str+"/body", "", "size", "8")
	p.call("POST /v1/reviews/"+unreadable.Get("id").Str+"/resolve", `{"action":"dismiss","note":"junk"}`)
	p.call("POST /v1/reviews/"+reviews.Get(`items.#(reason=="delivery_uncertain").id`).Str+"/resolve", `{"action":"retry","note":"asked"}`)
	p.register("waiting", "")
	p.work("events", "deliveries")

	p.want("GET /v1/status", "", backlog, "[0,0,0,0]")
	var heard []string
	for len(p.heard) > 0 {
		heard = append(heard, <-p.heard)
	}
	unfinished := []string{"waiting", "woken", "pending", "undelivered", "uncertain"}
	for _, name := range unfinished {
		p.want("GET /v1/orders/"+name, "", "[status,deliveries.#.status]", `["fulfilled",["delivered"]]`)
		p.want("GET /v1/customers/"+name, "", "credits", "100")
		if id := p.call("GET /v1/orders/"+name, "").Get("deliveries.0.id").Str; !slices.Contains(heard, id) || len(heard) != len(unfinished) {
			p.Errorf("order %s has delivery %s, and the destination heard %v", name, id, heard)
		}
	}
}

func (p *shop) grantNothingAgain(s snapshot) {
	for _, body := range s.Webhooks {
		if got := p.post(body, secret); got != "duplicate" {
			p.Errorf("a replay was taken as %s: %s", got, body)
		}
	}
	p.register("done", "")
	p.call("POST /v1/payments", `{"endpoint":"stripe","id":"pi_done","reference":"cs_done","amount":"49.00","currency":"USD"}`)
	p.call("POST /v1/customers/done/debits", debit)
	p.work("events", "deliveries")
	p.want("GET /v1/customers/done", "", "[credits,entitlements.#.name]", `[70,["course"]]`)
	p.want("GET /v1/customers/done/history", "", `[items.#,items.#(kind=="debit").amount,items.#(order=="done").amount]`, "[2,-30,100]")
	p.want("GET /v1/orders?customer=reader", "", "items.#.email", `["reader@example.com"]`)
	p.want("GET /v1/orders?customer=done", "", "items.#.id", `["done"]`)
	p.want("GET /v1/orders/done", "", "[payments.#,deliveries.#,reviews.#]", "[1,1,0]")
	p.want("POST /v1/licenses/verify", `{"key":"`+s.License+`"}`, "valid", "true")
}

// trade refunds, renews, sells, erases and rotates a secret.
func (p *shop) trade(s snapshot) {
	time.Sleep(31 * 24 * time.Hour)
	p.play(sample.Refund, "done", sample.Sale{})
	p.play(sample.Renewal, "february", sample.Sale{Subscription: "sub_1"})
	p.play(sample.Purchase, "book", sample.Sale{Link: "plink_book", Named: "reader"})
	p.work("events", "deliveries")
	p.want("GET /v1/customers/done", "", "[credits,entitlements]", "[-30,[]]")
	p.want("GET /v1/customers/done/history", "", "[items.#,items.0.kind,items.0.amount,items.0.credits]", `[3,"take_back",-100,-30]`)
	p.want("GET /v1/orders/done", "", "deliveries.#.[action,status]", `[["order.fulfilled","delivered"],["order.revoked","delivered"]]`)
	p.want("POST /v1/licenses/verify", `{"key":"`+s.License+`"}`, "valid", "false")
	p.want("GET /v1/customers/monthly", "", "[credits,entitlements.0.until]", `[200,"2027-03-04T00:00:00Z"]`)
	p.want("GET /v1/customers/reader", "", "credits", "200")
	p.call("POST /v1/customers/reader@example.com/erase", "")
	p.want("GET /v1/orders?customer=reader", "", "items.#.email", "[]")
	p.want("PUT /v1/endpoints/stripe", `{"provider":"stripe","account":"shop","secret":"whsec_new"}`, "old_secret_until", "2027-02-02T00:00:00Z")
}

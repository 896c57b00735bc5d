package stored_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/paidonce/paidonce/shared/app/auth"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

var write = flag.Bool("write", false, "write the snapshot of the present format, which must not exist yet")

// snapshot is a stack at one moment. Its secrets are made up.
type snapshot struct {
	At      time.Time         `json:"at"`
	Secrets map[string]string `json:"secrets"`
	// The rest of what its merchant would have: a named API key, a license key, and the webhooks sent so far.
	APIKey   string           `json:"api_key"`
	License  string           `json:"license"`
	Webhooks []string         `json:"webhooks"`
	Items    []jsontext.Value `json:"items"`
}

var present = fmt.Sprintf("testdata/format-%d.json", store.Format)

const (
	terms = `"amount":"49.00","currency":"USD","grants":[{"type":"credits","amount":100},{"type":"license","product":"pro"},
		{"type":"entitlement","name":"course"},{"type":"delivery","destination":"shop"}]`
	debit = `{"amount":30}`
)

// register makes an order with a customer and a checkout of the same name.
func (p *shop) register(name, more string) {
	p.Helper()
	p.call("PUT /v1/orders/"+name, fmt.Sprintf(`{%s%s,"customer":%q,"metadata":{"n":1},"attempts":[{"endpoint":"stripe","reference":"cs_%[3]s"}]}`, terms, more, name))
}

// TestWriteSnapshot leaves a stack with work unfinished at every stage. Each order is named for its stage.
func TestWriteSnapshot(t *testing.T) {
	if !*write {
		t.Skip("it runs with -write")
	}
	synctest.Test(t, func(t *testing.T) {
		s := snapshot{At: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), Secrets: map[string]string{"endpoints": "{}", "destinations": "{}", "key": adminKey,
			"connections": "{}", "seed": "made up"}}
		p := open(t, s)
		buy := func(name string, sale sample.Sale) {
			s.Webhooks = slices.Concat(s.Webhooks, p.play(sample.Purchase, name, sale))
		}
		p.call("PUT /v1/endpoints/stripe", `{"provider":"stripe","account":"shop","secret":"`+secret+`"}`)
		p.call("PUT /v1/destinations/shop", `{"url":"https://shop.example/fulfill"}`)
		p.call("PUT /v1/products/book", `{`+terms+`,"links":[{"endpoint":"stripe","link":"plink_book"}]}`)
		s.APIKey = p.call("POST /v1/keys", `{"name":"staff","role":"admin"}`).Get("key").Str
		p.post("{}", "whsec_wrong")
		p.post("x@ab.com", secret)

		p.register("done", "")
		p.register("monthly", `,"subscription":{"interval":"month","grace_days":3}`)
		buy("done", sample.Sale{})
		buy("monthly", sample.Sale{Subscription: "sub_1"})
		buy("sale", sample.Sale{Link: "plink_book", Named: "reader", Email: "reader@example.com"})
		p.call("PUT /v1/products/seat", `{"grants":[{"type":"credits","amount":5},{"type":"entitlement","name":"seat"}],"subscription":{"interval":"week"},
			"links":[{"endpoint":"stripe","link":"price_seat"}]}`)
		buy("team", sample.Sale{Subscription: "sub_2", Customer: "team", Items: []sample.Item{{Price: "price_seat", Quantity: 3, Amount: "9.00"}}})
		p.call("PUT /v1/products/meter", `{"grants":[{"type":"credits","amount":500,"expires":"period","trial_amount":20}],"subscription":{"interval":"month"},
			"links":[{"endpoint":"stripe","link":"price_meter"}]}`)
		trial := sample.Sale{Subscription: "sub_3", Customer: "tester", Items: []sample.Item{{Price: "price_meter", Quantity: 1, Amount: "9.00"}}}
		s.Webhooks = slices.Concat(s.Webhooks, p.play(sample.Trial, "trial", trial))
		p.call("PUT /v1/orders/gift", `{"free":true,"customer":"guest","grants":[{"type":"credits","amount":40,"expires_days":7}]}`)
		p.call("POST /v1/customers/guest/debits", debit)
		p.call("POST /v1/customers/guest/debits/once/refund", `{"amount":5}`)
		p.startMail()
		buy("waiting", sample.Sale{})
		buy("woken", sample.Sale{})
		p.work("events", "deliveries")
		p.call("POST /v1/customers/done/debits", debit)
		s.License = p.call("GET /v1/orders/done", "").Get(`grants.#(type=="license").key`).Str

		p.register("uncertain", "")
		buy("uncertain", sample.Sale{})
		p.down = true
		p.work("events", "deliveries")
		p.startNotices()
		p.register("undelivered", "")
		buy("undelivered", sample.Sale{})
		p.work("events")
		p.register("woken", "")
		p.register("pending", "")
		buy("pending", sample.Sale{})

		p.startFetch()
		p.startTotals()
		p.call("POST /v1/customers/nobody/erase", "")
		_, err := auth.New(p.stack).SignIn(t.Context(), adminKey, time.Now())
		must(t, err)

		for name := range s.Secrets {
			s.Secrets[name] = p.cloud.MustDo(p, "secretsmanager.GetSecretValue", `{"SecretId":%q}`, secretARN+name).Get("SecretString").Str
		}
		for _, item := range p.cloud.Dump(table) {
			s.Items = append(s.Items, jsontext.Value(item))
		}
		text, err := json.Marshal(s, json.Deterministic(true), jsontext.WithIndent(" "), jsontext.ReorderRawObjects(true))
		must(t, err)
		file, err := os.OpenFile(present, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		must(t, err)
		_, err = file.Write(append(text, '\n'))
		must(t, errors.Join(err, file.Close()))
	})
}

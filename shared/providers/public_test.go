package providers_test

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/providers/providertest"
)

// publicFacts is what each public payload says, by its path in the folder.
func publicFacts() map[string]string {
	ms := func(text string) int64 {
		t, _ := time.Parse(time.RFC3339, text)
		return t.UnixMilli()
	}
	named := func(ids string) string { return `"ids":[` + ids + `],"refs":[` + ids + `],` }
	span := func(prefix, start, end string) string {
		return fmt.Sprintf(`,"%sstart":%d,"%send":%d`, prefix, ms(start), prefix, ms(end))
	}
	// Paddle's payloads are all for seats at 30.00 and an add-on at 100.00.
	const (
		seats = `"kind":"period","price":"pri_01gsz8x8sawmvhz1pv30nge1ke","list":"30.00","list_currency":"USD"`
		addOn = `"kind":"period","price":"pri_01h1vjfevh5etwq3rb416a23h2","list":"100.00","list_currency":"USD","quantity":1`
		items = `"items":[{` + seats + `,"quantity":10},{` + addOn + `}]`
	)
	cart := func(txn string, paidAt int64, billed string) string {
		buyer := "ctm_01hv6y1jedq4p1n0yqn5ba3ky4"
		if strings.Contains(txn, "txn_01j7") {
			buyer = "ctm_01j7br89shp7xpaenx22h8qetw"
		}
		return named(txn) + `"provider_customer":"` + buyer + `","wants":[{"kind":"address","id":"` + buyer + `"}],` + fmt.Sprintf(`"status":"paid","paid_at":%d,"currency":"USD","subtotal":"599.00","gross":"652.15","total":"652.15","tax":"53.15","rounded":true,
			"links":["pri_01gsz8x8sawmvhz1pv30nge1ke","pri_01h1vjfevh5etwq3rb416a23h2","pri_01gsz98e27ak2tyhexptwc58yk"],
			"lines":[{`+seats+`,"quantity":10,"amount":"300.00","gross":"326.62"%[2]s},{`+addOn+`,"amount":"100.00","gross":"108.87"%[2]s},
			{"kind":"one_time","price":"pri_01gsz98e27ak2tyhexptwc58yk","quantity":1,"amount":"199.00","gross":"216.66","list":"199.00","list_currency":"USD"}]`, paidAt, billed)
	}
	subscribed := func(txn string, paidAt int64, sub, start, end string) string {
		return cart(txn, paidAt, span("", start, end)) + `,"sub":` + sub + span("period_", start, end)
	}
	stated := func(field, at, trialOver string) string {
		return fmt.Sprintf(`,%q:%d,"latest":{"at":%[2]d,"stage":1,"trial_over":%d,%s}`, field, ms(at), ms(trialOver), items)
	}
	refund := func(txn, id, outcome, amount string, at int64) string {
		return fmt.Sprintf(`"ids":[%s],"currency":"USD","refunds":[{"id":%q,"outcome":%q,"amount":%q,"at":%d}]`, txn, id, outcome, amount, at)
	}
	const (
		wrapped      = 1790000000000 // the time of the envelope that a bare fixture is put in
		trial        = `"sub":"sub_1MhUT5E0b6fckueSYAo1LoiF","provider_customer":"cus_NSPHp4fOlXGw8P","status":"paid","currency":"USD","subtotal":"0.00","rounded":true,`
		sevenDollars = `"price":"price_1M3wjkE0b6fckueSKPgfRMSG","list":"7.00","list_currency":"USD"`
		official     = `"txn_01hv8wptq8987qeep44cyrewp9"`
		captured     = `"txn_01j7br78cgr083zqw1jhqym40s"`
		subscription = `"sub_01j7br9jpk4rmmcd5crn2th1bq"`
	)
	invoice := named(`"in_1MhUT5E0b6fckueSfPlY05Fw"`) + trial + `"invoice":"in_1MhUT5E0b6fckueSfPlY05Fw","paid_at":1677833999000,"period_start":1677833999000,"period_end":1680425999000,"captured":"0.00",
		"lines":[{"kind":"trial",` + sevenDollars + `,"quantity":11,"amount":"0.00","start":1677833999000,"end":1680425999000}]`
	pending := refund(`"txn_01hvcc93znj3mpqt1tenkjb04y"`, "adj_01hvgf2s84dr6reszzg29zbvcm", "open", "1.00", wrapped)
	return map[string]string{
		"stripe/hookdeck.checkout.session.completed.json": named(`"in_1MhUT5E0b6fckueSfPlY05Fw","cs_test_a1CagZ1XmCLIZb3ME6r06G1h8ygwbbbMw8Nqk0R86MWMT4dmCjDiUYfQDr"`) +
			trial + `"invoice":"in_1MhUT5E0b6fckueSfPlY05Fw","paid_at":1677834000000,"links":["plink_1MhUOwE0b6fckueSjmvf9Yea"],"email":"buyer@example.com","total":"0.00","summary":true,
			"lines":[{"kind":"trial","quantity":1}]`,
		"stripe/hookdeck.customer.subscription.created.json": `subscription "id":"sub_1MhUZrE0b6fckueSZfQ2Ytz6","active_at":1677834420000,"trial_end":1680426419000,
			"trial_at":1677834420000,"latest":{"at":1677834420000,"items":[{"kind":"period",` + sevenDollars + `,"quantity":10}]}`,
		"stripe/hookdeck.invoice.paid.json":              invoice,
		"stripe/hookdeck.invoice.payment_succeeded.json": invoice,
		"stripe/pay.charge.refunded.json":                `"ids":["pm_1234"],"currency":"USD","captured":"15.00","refund_total":"5.00","refund_total_at":1790000000000`,
		"stripe/pay.charge.succeeded.json":               "ignored",
		"stripe/pay.checkout.session.completed.json": named(`"cs_test_a1UejXx8ebIdTzFolicVypUAZpOBVkoQKDbaarXoPlPVtj8p0zujPEEhjT"`) +
			`"sub":"sub_1LNkeSKXBGcbgpbZ7jMqOPSi","provider_customer":"cus_M5wW9RPFk9xNZ5","status":"paid","paid_at":1790000000000,"currency":"USD","subtotal":"19.00","total":"19.00","rounded":true,"summary":true`,
		"stripe/pay.invoice.payment_failed.json": named(`"in_1234"`) + `"sub":"sub_1234","status":"failed"`,
		"stripe/pay.subscription.deleted.json": `subscription "id":"sub_00000000000000","cancelled":true,
			"latest":{"at":1790000000000,"stage":2,"trial_over":1467992724000,"items":[{"kind":"period","price":"FFBEGINNER_00000000000000","quantity":1}]}`,

		"paddle/entity.adjustment.created.json": pending,
		"paddle/entity.adjustment.updated.json": pending,
		"paddle/entity.subscription.canceled.json": `subscription "id":"sub_01hv8x29kz0t586xy6zn1a62ny","cancelled":true,"latest":{"at":1790000000000,"stage":2,"trial_over":1790000000000,
			"items":[{` + seats + `,"quantity":20},{` + addOn + `},{"kind":"period","price":"pri_01gsz95g2zrkagg294kpstx54r","quantity":1,"list":"250.00","list_currency":"USD"}]}`,
		"paddle/entity.transaction.paid.json":      cart(official, wrapped, ""),
		"paddle/entity.transaction.completed.json": subscribed(official, wrapped, `"sub_01hv8x29kz0t586xy6zn1a62ny"`, "2024-04-12T10:18:47.635Z", "2024-05-12T10:18:47.635Z"),
		"paddle/hookdeck.adjustment.created.json":  refund(captured, "adj_01j7brvp4836axtqpwvpgdssh7", "open", "108.87", ms("2024-09-09T16:11:23.495Z")),
		"paddle/hookdeck.adjustment.updated.json":  refund(captured, "adj_01j7brvp4836axtqpwvpgdssh7", "returned", "108.87", ms("2024-09-09T16:20:01.883Z")),
		"paddle/hookdeck.transaction.paid.json":    cart(captured, ms("2024-09-09T16:01:29.944Z"), ""),
		"paddle/hookdeck.transaction.completed.json": subscribed(captured, ms("2024-09-09T16:01:32.124Z"),
			subscription, "2024-09-09T16:01:29.378Z", "2024-10-09T16:01:29.378Z"),
		"paddle/hookdeck.transaction.payment_failed.json": named(`"txn_01j7bre7fka75pa1k8arkf0by3"`) + `"status":"failed","sub":` + subscription,
		"paddle/hookdeck.subscription.activated.json":     `subscription "id":` + subscription + stated("active_at", "2024-09-09T16:01:31.193Z", "2024-09-09T16:01:29.378Z"),
		// This period starts after its event, so the event is the first sign that no trial is running.
		"paddle/hookdeck.subscription.past_due.json": `subscription "id":` + subscription + stated("overdue_at", "2024-09-09T16:04:06.054Z", "2024-09-09T16:04:06.054Z"),

		"lemonsqueezy/pay.order_created.json": named(`"1"`) +
			fmt.Sprintf(`"links":["1"],"email":"buyer@example.com","status":"paid","paid_at":%d,"currency":"USD","subtotal":"9.99","total":"58.99"`, ms("2023-01-17T12:26:23Z")),
		"lemonsqueezy/pay.subscription_created.json":          "ignored",
		"lemonsqueezy/pay.subscription_updated.json":          "ignored",
		"lemonsqueezy/pay.subscription_payment_success.json":  "ignored",
		"lemonsqueezy/pay.subscription_payment_refunded.json": "ignored",
	}
}

func TestPublicPayloads(t *testing.T) {
	t.Parallel()
	folder := os.Getenv("PAIDONCE_PAYLOADS")
	if folder == "" {
		t.Skip("PAIDONCE_PAYLOADS does not name a folder of public payloads")
	}
	files, facts := os.DirFS(folder), publicFacts()
	readers := map[string]providers.Endpoint{"stripe": providertest.Endpoint("stripe"), "paddle": providertest.Endpoint("paddle"), "lemonsqueezy": providertest.Recipe(t, docs(), "lemon-squeezy")}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == "SOURCES.txt" {
			return err
		}
		want, known := facts[name]
		if !known {
			t.Errorf("%s has no expected facts", name)
			return nil
		}
		delete(facts, name)
		text, err := fs.ReadFile(files, name)
		providertest.Check(t, readers[path.Dir(name)], providertest.Reading{Name: name, Body: envelope(name, string(text)), Want: want})
		return err
	})
	if err != nil || len(facts) > 0 {
		t.Errorf("%d payloads were not found: %v", len(facts), err)
	}
}

// envelope completes a fixture that holds only an event's data.
func envelope(name, text string) string {
	const (
		paddleEvent = `{"event_id":"evt_1","event_type":%q,"occurred_at":"2026-09-21T14:13:20.000123Z","data":%s}`
		stripeEvent = `{"id":"evt_1","type":%q,"created":1790000000,"livemode":true,"data":{"object":%s}}`
	)
	name = strings.TrimSuffix(name, ".json")
	if kind, ok := strings.CutPrefix(name, "paddle/entity."); ok {
		return fmt.Sprintf(paddleEvent, kind, text)
	}
	if kind, ok := strings.CutPrefix(name, "stripe/pay."); ok {
		return fmt.Sprintf(stripeEvent, strings.Replace(kind, "subscription.", "customer.subscription.", 1), gjson.Get(text, "object").Raw)
	}
	return text
}

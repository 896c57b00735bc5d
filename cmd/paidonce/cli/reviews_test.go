package cli_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/local/template"
)

// scene is a stack with order 1, to be paid through one provider.
type scene struct {
	shell
	reason ledger.Reason
	// broken has the table refuse the consumer's grants.
	broken *atomic.Bool
}

// settle waits for the review, and resolves it.
func (s scene) settle(action ledger.Action, more ...string) {
	s.Helper()
	review := s.reviews(s.reason, 1)[0]
	id := review.ID
	s.ok("reviews show "+id, string(s.reason), "Next "+review.NextAction, string(action))
	r := read[wire.Review](s.shell, strings.Join(append([]string{"reviews resolve", id, "--action", string(action), "--note checked"}, more...), " "))
	scenario.Want(s, "the resolution", *r.Resolution, wire.Resolution{Action: action, By: "root", At: r.Resolution.At, Note: "checked"})
	s.ok("reviews list --status resolved", id)
}

// held sends what must grant nothing until the review is settled.
func (s scene) held(send string, action ledger.Action, more ...string) {
	s.Helper()
	s.send(send)
	s.reviews(s.reason, 1)
	s.expect("1", ledger.Open, 0)
	s.settle(action, more...)
	if action == ledger.Fulfill {
		s.expect("1", ledger.Fulfilled, 100)
	} else {
		s.expect("1", ledger.Open, 0)
	}
}

func (s scene) paymentIs(id string, state ledger.PaymentState) {
	s.Helper()
	scenario.Want(s, "the payment's state", read[wire.Findings](s.shell, "search "+id).Payments[0].State, state)
}

func (s scene) undelivered(status int64) *service {
	s.Helper()
	d := s.destination("shop", status)
	s.sell("2", "stripe", "--deliver shop")
	s.send("stripe --order 2")
	s.reviews(s.reason, 1)
	d.status.Store(http.StatusOK)
	return d
}

var reasonCases = map[ledger.Reason]struct {
	provider string
	play     func(scene)
}{
	ledger.ConflictingDuplicate: {"yolfi", func(s scene) {
		const body = `{"id":"evt_1","type":"payment.confirmed","created":1798761600,"data":{"invoiceId":"%s","orgId":"shop","checkoutSessionId":"ref_1",` +
			`"status":"confirmed","amount":"48.87","symbol":"USDC"}}`
		s.send("yolfi --body " + s.file(fmt.Sprintf(body, "first")))
		s.send("yolfi --body " + s.file(fmt.Sprintf(body, "second")))
		s.ok("events body "+s.reviews(s.reason, 1)[0].Event.ID, `"second"`)
		s.settle(ledger.Dismiss)
		scenario.Want(s, "payments", len(s.expect("1", ledger.Fulfilled, 100).Payments), 1)
	}},
	ledger.ModeMismatch: {"yolfi", func(s scene) {
		s.held("yolfi renewal --order 1 --subscription sub_1 --mode live", ledger.Dismiss)
		s.ok("events list --status ignored", "payment.confirmed")
	}},
	ledger.AccountMismatch: {"yolfi", func(s scene) {
		s.held("yolfi renewal --order 1 --subscription sub_1 --account other", ledger.Fulfill, "--order 1")
	}},
	ledger.UnreadableEvent: {"stripe", func(s scene) {
		s.custom()
		s.ok("orders attempt 1 --endpoint custom --reference ref_1")
		s.send("custom --body " + s.file(`{"id":"pay_1","ref":"ref_1","amount":"49.00","currency":"USD","status":"settled"}`))
		s.exits(4, "reviews resolve --action reprocess --note early "+s.reviews(s.reason, 1)[0].ID, "still cannot be read")
		s.ok("endpoints put custom --config " + s.file(strings.Replace(customConfig, "confirmed", "settled", 1)))
		s.settle(ledger.Reprocess)
		s.expect("1", ledger.Fulfilled, 100)
	}},
	ledger.UnknownOrder: {"stripe", func(s scene) { s.held("stripe --reference cs_stray", ledger.Fulfill, "--order 1") }},
	ledger.UnverifiedAttempt: {"stripe", func(s scene) {
		s.held("stripe --link plink_unrecorded --named 1", ledger.Fulfill)
	}},
	ledger.OrderConflict: {"yolfi", func(s scene) {
		s.sell("2", "yolfi", "")
		s.held("yolfi --order 1 --reference ref_2", ledger.Fulfill, "--order 1")
		s.expect("2", ledger.Open, 0)
	}},
	ledger.OrderCancelled: {"paddle", func(s scene) {
		s.ok("orders cancel 1")
		s.send("paddle --order 1")
		s.settle(ledger.MarkRefunded)
		s.expect("1", ledger.Cancelled, 0)
		s.paymentIs("ref_1", ledger.Refunded)
	}},
	ledger.PartialPayment: {"nowpayments", func(s scene) { s.held("nowpayments underpaid --order 1", ledger.Fulfill) }},
	ledger.LatePayment: {"btcpay", func(s scene) {
		s.held("btcpay late --order 1", ledger.MarkRefunded)
		s.paymentIs("ref_1", ledger.Refunded)
	}},
	ledger.ManualPayment: {"btcpay", func(s scene) {
		s.held("btcpay --body "+s.file(`{"deliveryId":"d1","type":"InvoiceSettled","timestamp":1798761600,"storeId":"shop","invoiceId":"ref_1","manuallyMarked":true}`), ledger.Dismiss)
		s.paymentIs("ref_1", ledger.Dismissed)
	}},
	ledger.AmountMismatch: {"stripe", func(s scene) {
		s.send("stripe --order 1 --amount 40.00")
		s.exits(6, "reviews resolve --action reprocess --note again "+s.reviews(s.reason, 1)[0].ID, "still open")
		s.held("stripe --order 1 --amount 40.00", ledger.Fulfill)
	}},
	ledger.UnknownPrice: {"paddle", func(s scene) {
		s.ok("products put pack --credits 100 --link paddle=pri_pack")
		s.ok("products put club --credits 10 --interval month --link paddle=pri_club")
		s.send("paddle --body " + s.file(`{"event_id":"evt_1","event_type":"transaction.completed","occurred_at":"2027-01-01T00:00:00Z","data":{
			"id":"txn_1","status":"completed","origin":"web","currency_code":"USD","custom_data":{"paidonce_customer":"user-9"},
			"items":[{"quantity":1,"price":{"id":"pri_pack"}},{"quantity":2,"price":{"id":"pri_new"}}],
			"details":{"totals":{"subtotal":"3000","total":"3000","grand_total":"3000"},"line_items":[
				{"price_id":"pri_pack","quantity":1,"totals":{"subtotal":"1000"}},{"price_id":"pri_new","quantity":2,"totals":{"subtotal":"2000"}}]}}}`))
		review := s.reviews(s.reason, 1)[0]
		s.ok("reviews show "+review.ID, "one_time pri_new 2 20.00 USD")
		s.expect(review.Order, ledger.Fulfilled, 100)
		s.ok("products put new --credits 5 --link paddle=pri_new")
		s.reviews(s.reason, 0)
		s.expect(review.Order, ledger.Fulfilled, 110)

		// A subscription's item has a review before any payment has billed it.
		s.send("paddle --product club --subscription sub_1 --at " + time.Now().Add(-time.Hour).Format(time.RFC3339))
		s.send("paddle --body " + s.file(fmt.Sprintf(`{"event_id":"evt_2","event_type":"subscription.updated","occurred_at":%q,"data":{
			"id":"sub_1","status":"active","items":[{"status":"active","quantity":1,"recurring":true,
				"price":{"id":"pri_other","billing_cycle":{"interval":"month","frequency":1}}}]}}`, time.Now().Format(time.RFC3339))))
		scenario.Want(s, "its payment", s.reviews(s.reason, 1)[0].Payment, nil)
		s.settle(ledger.Dismiss)
	}},
	ledger.OrderTooLarge: {"paddle", func(s scene) {
		for _, name := range []string{"left", "right"} {
			flags := " --link paddle=pri_" + name
			for i := range ledger.MaxGrants {
				flags += fmt.Sprintf(" --entitlement %s-%d", name, i)
			}
			s.ok("products put " + name + flags)
		}
		s.held("paddle cart --product left --product right", ledger.Fulfill, "--order 1")
	}},
	ledger.InvalidPayment: {"btcpay", func(s scene) {
		s.send("btcpay --body " + s.file(`{"deliveryId":"d1","type":"InvoiceSettled","timestamp":1798761600,"storeId":"shop","invoiceId":"ref_1"}`))
		s.send("btcpay --body " + s.file(`{"deliveryId":"d2","type":"InvoiceInvalid","timestamp":1798761700,"storeId":"shop","invoiceId":"ref_1"}`))
		s.expect("1", ledger.Fulfilled, 100)
		s.settle(ledger.MarkRefunded)
		s.expect("1", ledger.Revoked, 0)
	}},
	ledger.CustomerFull: {"stripe", func(s scene) {
		// Each order takes about 10 KB of its customer's 380.
		const fitting = 38
		for n := range fitting + 1 {
			flags := " --customer collector --amount 49.00 --currency USD --endpoint stripe"
			for i := range ledger.MaxGrants {
				flags += fmt.Sprintf(" --entitlement %02d%02d%s", n, i, strings.Repeat("🎓", 124))
			}
			s.ok(fmt.Sprintf("orders put big-%d --reference cs_%[1]d%s", n, flags))
			s.ok(fmt.Sprintf("payments report --endpoint stripe --id pi_%d --reference cs_%[1]d --amount 49.00 --currency USD", n))
		}
		review := s.reviews(s.reason, 1)[0]
		scenario.Want(s, "the review's order", review.Order, fmt.Sprint("big-", fitting))
		s.exits(4, "reviews resolve --action fulfill --note anyway "+review.ID, review.Order)
		s.ok("orders revoke big-0 --note unused")
		s.settle(ledger.Reprocess)
		scenario.Want(s, "its status", read[wire.Order](s.shell, "orders show "+review.Order).Status, ledger.Fulfilled)
	}},
	ledger.ExtraPayment: {"yolfi", func(s scene) {
		s.send("yolfi --order 1 --payment first")
		s.send("yolfi --order 1 --payment second")
		s.settle(ledger.MarkRefunded)
		s.expect("1", ledger.Fulfilled, 100)
		s.paymentIs("first", ledger.Accepted)
		s.paymentIs("second", ledger.Refunded)
	}},
	ledger.Overpayment: {"stripe", func(s scene) {
		s.send("stripe --order 1 --amount 60.00")
		s.settle(ledger.Dismiss)
		s.expect("1", ledger.Fulfilled, 100)
	}},
	ledger.Refund: {"stripe", func(s scene) {
		s.send("stripe purchase partial-refund --order 1")
		s.expect("1", ledger.Fulfilled, 100)
		s.settle(ledger.MarkRefunded)
		s.expect("1", ledger.Revoked, 0)
	}},
	ledger.Dispute: {"paddle", func(s scene) {
		s.send("paddle purchase dispute-opened --order 1")
		s.expect("1", ledger.Fulfilled, 100)
		s.settle(ledger.Revoke)
		s.expect("1", ledger.Revoked, 0)
	}},
	ledger.DeliveryUncertain: {"stripe", func(s scene) {
		d := s.undelivered(http.StatusInternalServerError)
		s.settle(ledger.MarkDelivered)
		s.delivered("2")
		scenario.Want(s, "calls", d.calls.Load(), 1)
	}},
	ledger.DeliveryFailed: {"stripe", func(s scene) {
		d := s.undelivered(http.StatusNotFound)
		s.settle(ledger.Retry)
		s.delivered("2")
		scenario.Want(s, "calls", d.calls.Load(), 2)
	}},
	ledger.ProcessingFailed: {"btcpay", func(s scene) {
		s.broken.Store(true)
		s.ok("send btcpay --body " + s.file(`{"deliveryId":"d1","type":"InvoiceSettled","timestamp":1798761600,"storeId":"shop","invoiceId":"ref_1"}`))
		s.reviews(s.reason, 1)
		s.expect("1", ledger.Open, 0)
		s.settle(ledger.Retry)
		s.broken.Store(false)
		s.expect("1", ledger.Fulfilled, 100)
	}},
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (s scene) wire(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		if !s.broken.Load() || local.Function(r.Context()) != template.Consumer {
			return next.RoundTrip(r)
		}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, err
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		if !bytes.Contains(body, []byte("fulfilled")) {
			return next.RoundTrip(r)
		}
		refusal := `{"__type":"ValidationException","message":"refused by the test"}`
		return &http.Response{StatusCode: http.StatusBadRequest, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(refusal))}, nil
	})
}

func TestEveryReviewReasonIsOpenedAndSettled(t *testing.T) {
	t.Parallel()
	for _, advice := range slices.Backward(ledger.Reasons()) { // The slowest is the last.
		t.Run(string(advice.Reason), func(t *testing.T) {
			t.Parallel()
			c, ok := reasonCases[advice.Reason]
			if !ok {
				t.Fatal("this reason has no case")
			}
			s := scene{reason: advice.Reason, broken: new(atomic.Bool)}
			s.shell = start(t, local.Options{WrapTransport: s.wire}, c.provider)
			s.sell("1", c.provider, "")
			c.play(s)
			s.reviews(s.reason, 0)
		})
	}
}

func TestTwoOperatorsAtOnceHaveOneEffect(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	names := []string{"first", "second"}
	var operators []shell
	for _, name := range names {
		s.sell(name, "stripe", "")
		operators = append(operators, s.with("PAIDONCE_API_KEY", s.ok("keys create --role support "+name)))
	}
	s.send("stripe --order first --amount 40.00")
	id := s.reviews(ledger.AmountMismatch, 1)[0].ID
	s.ok("reviews assign --owner billing "+id, "Owner billing")
	scenario.Want(t, "another owner's reviews", len(read[[]wire.Review](s, "reviews list --owner sales")), 0)

	results := scenario.AtOnce(t, 2, func(i int) (result, error) {
		return operators[i].run("reviews resolve --action fulfill --note mine --order " + names[i] + " " + id), nil
	})
	winner := slices.IndexFunc(results, func(r result) bool { return r.code == 0 })
	if winner < 0 || results[1-winner].code != 4 || !strings.Contains(results[1-winner].err, "already resolved by "+names[winner]) {
		t.Fatalf("want one success and one conflict, got %+v", results)
	}
	s.expect(names[winner], ledger.Fulfilled, 100)
	s.expect(names[1-winner], ledger.Open, 0)
}

func TestBulkResolutionKeepsToItsFiltersAndADryRunChangesNothing(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "yolfi")
	shop, other := s.destination("shop", http.StatusNotFound), s.destination("other", http.StatusNotFound)
	for order, to := range map[string]string{"1": "shop", "2": "shop", "3": "other"} {
		s.sell(order, "yolfi", "--deliver "+to)
		s.send("yolfi --order " + order)
	}
	s.reviews(ledger.DeliveryFailed, 3)
	shop.status.Store(http.StatusOK)

	const retry = "reviews resolve-all --reason delivery_failed --destination shop --action retry --note mended"
	s.ok(retry+" --dry-run", "2 would be resolved")
	s.ok(retry+" --until 2001-01-01", "0 resolved")
	s.ok(retry+" --since 2200-01-01", "0 resolved")
	s.exits(2, strings.Replace(retry, "retry", "fulfill", 1), "takes one of")
	s.reviews(ledger.DeliveryFailed, 3)

	s.ok(retry, "2 resolved")
	s.delivered("1")
	s.delivered("2")
	scenario.Want(t, "what is left", s.reviews(ledger.DeliveryFailed, 1)[0].Order, "3")
	scenario.Want(t, "calls", []int64{shop.calls.Load(), other.calls.Load()}, []int64{4, 1})
}

func TestBulkResolutionGoesPastItsFirstPage(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "yolfi")
	s.sell("1", "yolfi", "")
	const n = 103
	for i := range n {
		s.ok(fmt.Sprint("payments report --endpoint yolfi --reference ref_1 --amount 1.00 --currency USD --id pay_", i))
	}
	scenario.Want(t, "a limited list", len(decode[[]wire.Review](s, s.ok("reviews list --json --limit 7", "more than these 7"))), 7)
	s.ok("reviews resolve-all --reason amount_mismatch --action dismiss --note noise", fmt.Sprint(n, " resolved"))
	s.reviews(ledger.AmountMismatch, 0)
}

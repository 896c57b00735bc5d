package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
)

const (
	btcpayHeader = "InvoiceCreatedDate,InvoiceId,InvoiceCurrency,InvoicePrice,InvoiceStatus,InvoiceExceptionStatus,PaymentReceivedDate,PaymentId,orderId\n"
	stripeHeader = "id,Created date (UTC),Amount,Amount Refunded,Currency,Captured,Status,Dispute Status," +
		"PaymentIntent ID,Checkout Session ID,Invoice ID,Payment Link ID,Client Reference ID\n"
)

// story is what happened to one order of 49.00 USD, as an export and as webhooks tell it. In both, @ stands for the order's id.
type story struct {
	rows     string
	webhooks []string
	want     string
}

// outcome sums up an order: its status, its customer's credits, its payments' states and its open reviews.
func (s shell) outcome(id string) string {
	s.Helper()
	o := read[wire.Order](s, "orders show "+id)
	var c wire.Customer
	if r := s.run("customers show --json " + o.Customer); r.code == 0 {
		c = decode[wire.Customer](s, r.out)
	}
	words := []string{string(o.Status), fmt.Sprint(c.Credits)}
	for _, p := range o.Payments {
		words = append(words, string(p.State))
	}
	for _, review := range read[[]wire.Review](s, "reviews list --all") {
		if review.Order == id {
			words = append(words, string(review.Reason))
		}
	}
	return strings.Join(words, " ")
}

// tell checks that a story ends alike by the file alone, by the file with webhooks after it, by webhooks alone, and by the file after any first few of them.
func (s shell) tell(endpoint, header string, st story) {
	s.Helper()
	for heard := range len(st.webhooks) + 1 {
		id := fmt.Sprint("o", heard)
		named := strings.NewReplacer("@", id).Replace
		send := func(webhooks []string) {
			for _, body := range webhooks {
				s.send(endpoint + " --body " + s.file(named(body)))
			}
		}
		apply := func() string {
			r := s.piping(header + named(st.rows)).run("reconcile --apply --discounts " + endpoint + " -")
			if r.code != 0 && r.code != 6 {
				s.Fatalf("exit %d: %s", r.code, r.err)
			}
			return r.out
		}
		s.sell(id, endpoint, "")
		send(st.webhooks[:heard])
		if heard > 0 && heard == len(st.webhooks) {
			scenario.Want(s, "by webhooks alone", s.outcome(id), st.want)
		}
		apply()
		scenario.Want(s, fmt.Sprintf("by the file after %d webhooks", heard), s.outcome(id), st.want)
		send(st.webhooks[heard:])
		scenario.Want(s, fmt.Sprintf("by the file between %d webhooks and the rest", heard), s.outcome(id), st.want)
		if again := apply(); strings.Contains(again, "Applied") {
			s.Errorf("a second run applied something:\n%s", again)
		}
	}
}

func btcpayEvent(kind, more string) string {
	return fmt.Sprintf(`{"deliveryId":"%[1]s@","type":"%[1]s","timestamp":1796000000,"storeId":"shop","invoiceId":"ref_@"%s}`, kind, more)
}

func TestBTCPaysReportEndsAsItsWebhooksDo(t *testing.T) {
	t.Parallel()
	const created, transfer = "2026-11-30 00:40:00,ref_@,", ",2026-11-30 00:45:00,tx_1,\n"
	seen := btcpayEvent("InvoiceReceivedPayment", "")
	settled := btcpayEvent("InvoiceSettled", "")
	for name, st := range map[string]story{
		"two transfers": {created + "USD,49.00,Settled," + transfer + created + ",,,,2026-11-30 00:47:00,tx_2,\n", []string{seen, settled}, "fulfilled 100 accepted"},
		"marked paid":   {created + "USD,49.00,Settled,Marked,,,\n", []string{btcpayEvent("InvoiceSettled", `,"manuallyMarked":true`)}, "open 0 review manual_payment"},
		"overpaid":      {created + "USD,49.00,Settled,PaidOver" + transfer, []string{btcpayEvent("InvoiceSettled", `,"overPaid":true`)}, "fulfilled 100 accepted overpayment"},
		"partial":       {created + "USD,49.00,Expired,PaidPartial" + transfer, []string{seen, btcpayEvent("InvoiceExpiredPaidPartial", "")}, "open 0 review partial_payment"},
		"late": {created + "USD,49.00,Expired,PaidLate" + transfer,
			[]string{btcpayEvent("InvoiceExpiredPaidPartial", ""), btcpayEvent("InvoicePaidAfterExpiration", "")}, "open 0 review late_payment"},
		"late, then marked paid": {created + "USD,49.00,Settled,Marked" + transfer,
			[]string{btcpayEvent("InvoicePaidAfterExpiration", ""), btcpayEvent("InvoiceSettled", `,"manuallyMarked":true`)}, "open 0 review manual_payment"},
		"never confirmed": {created + "USD,49.00,Invalid," + transfer, []string{seen, btcpayEvent("InvoiceInvalid", "")}, "open 0 review late_payment"},
		"marked invalid":  {created + "USD,49.00,Invalid,Marked,,,\n", []string{btcpayEvent("InvoiceInvalid", "")}, "open 0"},
		"still open":      {created + "USD,49.00,New,PaidPartial" + transfer, nil, "open 0"},
		"another order's": {created + "USD,49.00,Settled,,2026-11-30 00:45:00,tx_1,other\n",
			[]string{btcpayEvent("InvoiceSettled", `,"metadata":{"orderId":"other"}`)}, "open 0 review order_conflict"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			start(t, local.Options{}, "btcpay").tell("btcpay", btcpayHeader, st)
		})
	}
}

func TestReconcileBringsWhatBTCPaySaysAgainstAnAcceptedPayment(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "btcpay")
	for _, id := range []string{"marked", "invalid"} {
		s.sell(id, "btcpay", "")
		s.ok("payments report --endpoint btcpay --amount 49.00 --currency USD --paid-at 2026-11-30T10:00:00Z --id ref_" + id)
	}
	s = s.piping(btcpayHeader + "2026-11-30 09:00:00,ref_marked,USD,49.00,Settled,Marked,,,\n2026-11-30 09:00:00,ref_invalid,USD,49.00,Invalid,Marked,,,\n")
	s.findings(6, "btcpay -", "flagged ref_marked", "flagged ref_invalid")
	s.findings(0, "btcpay - --apply", "applied ref_marked", "applied ref_invalid")
	s.findings(0, "btcpay -")
	scenario.Want(t, "marked", s.outcome("marked"), "fulfilled 100 accepted manual_payment")
	scenario.Want(t, "invalid", s.outcome("invalid"), "fulfilled 100 accepted invalid_payment")
}

func TestAnInvoicePricedInBitcoinNeedsNoFlag(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "btcpay")
	s.ok("orders put 1 --amount 0.0005 --currency BTC --credits 100 --customer user-1 --endpoint btcpay --reference inv_1")
	s.piping(btcpayHeader+"2026-11-30 09:00:00,inv_1,BTC,0.00050000,Settled,,2026-11-30 09:01:00,tx_1,1").findings(0, "btcpay - --apply", "applied inv_1")
	s.expect("1", ledger.Fulfilled, 100)
}

func stripeEvent(kind string, after int, object string) string {
	return fmt.Sprintf(`{"id":"evt_%[1]s_@","type":"%[1]s","created":%d,"data":{"object":{"currency":"usd",%s}}}`, kind, 1796000000+after, object)
}

func stripeSession(total, discount, tax int) string {
	return stripeEvent("checkout.session.completed", 0, fmt.Sprintf(`"id":"ref_@","mode":"payment","payment_status":"paid","payment_intent":"pi_@",
		"amount_subtotal":4900,"amount_total":%d,"total_details":{"amount_discount":%d,"amount_tax":%d}`, total, discount, tax))
}

func stripeIntent(id string, received int) string {
	return stripeEvent("payment_intent.succeeded", 0, fmt.Sprintf(`"id":%q,"amount_received":%d`, id, received))
}

func stripeRefund(charged, refunded int) string {
	return stripeEvent("charge.refunded", 60, fmt.Sprintf(`"id":"ch_@","payment_intent":"pi_@","amount":%d,"amount_refunded":%d`, charged, refunded))
}

func stripeDispute(kind string, after int, status string) string {
	return stripeEvent("charge.dispute."+kind, after, fmt.Sprintf(`"id":"dp_@","payment_intent":"pi_@","amount":4900,"status":%q`, status))
}

func TestStripesExportEndsAsItsWebhooksDo(t *testing.T) {
	t.Parallel()
	const charge, checkout = "ch_@,2026-11-30 00:53:20,", ",pi_@,ref_@,,,\n"
	plain, coupon := stripeSession(4900, 0, 0), stripeSession(3920, 980, 0)
	disputed := stripeDispute("created", 60, "needs_response")
	for name, st := range map[string]story{
		"plain":  {charge + "49.00,0.00,usd,true,Paid," + checkout, []string{plain}, "fulfilled 100 accepted"},
		"coupon": {charge + "39.20,0.00,usd,true,Paid," + checkout, []string{stripeIntent("pi_@", 3920), coupon}, "fulfilled 100 accepted"},
		"tax":    {charge + "58.80,0.00,usd,true,Paid," + checkout, []string{stripeSession(5880, 0, 980), stripeIntent("pi_@", 5880)}, "fulfilled 100 accepted"},
		"declined first": {"ch_0,2026-11-30 00:50:00,49.00,0.00,usd,false,Failed," + checkout + charge + "49.00,0.00,usd,true,Paid," + checkout,
			[]string{plain}, "fulfilled 100 accepted"},
		"not captured":           {charge + "49.00,0.00,usd,false,Paid," + checkout, nil, "open 0"},
		"released":               {charge + "49.00,49.00,usd,false,Refunded," + checkout, nil, "open 0"},
		"a lone intent too low":  {charge + "39.20,0.00,usd,true,Paid,,ref_@,,,,\n", []string{stripeIntent("ref_@", 3920)}, "open 0 review amount_mismatch"},
		"no intent":              {"ref_@,2026-11-30 00:53:20,49.00,0.00,usd,true,Paid,,,,,,\n,2026-11-30 00:53:20,49.00,,usd,,canceled,,,,,,\n", nil, "fulfilled 100 accepted"},
		"refunded with a coupon": {charge + "39.20,39.20,usd,true,Refunded," + checkout, []string{coupon, stripeRefund(3920, 3920)}, "revoked 0 refunded"},
		"refunded in part":       {charge + "49.00,10.00,usd,true,Paid," + checkout, []string{plain, stripeRefund(4900, 1000)}, "fulfilled 100 accepted refund"},
		"disputed":               {charge + "49.00,0.00,usd,true,Disputed,needs_response" + checkout, []string{plain, disputed}, "fulfilled 100 accepted dispute"},
		"dispute lost":           {charge + "49.00,0.00,usd,true,Paid,lost" + checkout, []string{plain, disputed, stripeDispute("closed", 90, "lost")}, "revoked 0 refunded"},
		"dispute won":            {charge + "49.00,0.00,usd,true,Paid,won" + checkout, []string{plain, disputed, stripeDispute("closed", 90, "won")}, "fulfilled 100 accepted"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			start(t, local.Options{}, "stripe").tell("stripe", stripeHeader, st)
		})
	}
}

// stripeSends sends webhooks about order 1.
func (s shell) stripeSends(bodies ...string) {
	s.Helper()
	for _, body := range bodies {
		s.send("stripe --body " + s.file(strings.ReplaceAll(body, "@", "1")))
	}
}

func TestADisputeFromAFileIsClosedByItsWebhookAndNotReopenedByTheFile(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.sell("1", "stripe", "")
	s = s.piping(stripeHeader + "ch_1,2026-11-30 00:53:20,49.00,0.00,usd,true,Paid,under_review,pi_1,ref_1,,,")
	s.findings(0, "stripe - --apply", "applied pi_1")
	s.stripeSends(stripeDispute("closed", 90, "won"))
	s.findings(0, "stripe - --apply")
	s.ok("payments report --endpoint stripe --id pi_1 --amount 49.00 --currency USD --dispute returned")
	scenario.Want(t, "outcome", s.outcome("1"), "fulfilled 100 accepted")
}

func TestAPriceThatACheckoutVouchedForGivesWayToStripesOwn(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.sell("1", "stripe", "")
	s = s.piping(stripeHeader + "ch_1,2026-11-30 00:53:20,20.00,0.00,usd,true,Paid,,pi_1,ref_1,,,")
	s.exits(6, "reconcile stripe - --apply", "is under the price of order 1", "--discounts")
	scenario.Want(t, "outcome", s.outcome("1"), "open 0")
	s.exits(6, "reconcile stripe - --discounts", "taken for the order's price of 49.00")
	s.findings(0, "stripe - --apply --discounts", "applied pi_1")
	s.stripeSends(strings.Replace(stripeSession(2000, 0, 0), "4900", "2000", 1))
	scenario.Want(t, "outcome", s.outcome("1"), "fulfilled 100 accepted amount_mismatch")
}

func TestReconcileGrantsNothingForAPartCapture(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.sell("1", "stripe", "")
	s.piping(stripeHeader+"ch_1,2026-11-30 00:53:20,49.00,20.00,usd,true,Paid,,pi_1,ref_1,,,").findings(6, "stripe - --apply", "missing pi_1")
	file := strings.Replace(stripeHeader, "\n", ",Amount Captured\n", 1) + "ch_1,2026-11-30 00:53:20,49.00,0.00,usd,true,Paid,,pi_1,ref_1,,,,29.00"
	s.piping(file).findings(6, "stripe - --apply", "applied pi_1", "unfulfilled pi_1")
	s.stripeSends(stripeSession(4900, 0, 0), stripeIntent("pi_1", 2900))
	scenario.Want(t, "outcome", s.outcome("1"), "open 0 review amount_mismatch")
}

func TestOnlyARecordedCheckoutOfAOneTimeOrderVouchesForATotal(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.sell("invoice", "stripe", "")
	s.sell("euro", "stripe", "")
	s.sell("monthly", "stripe", "--interval month")
	s.ok("orders put linked --amount 49.00 --currency USD --credits 100 --customer user-linked --endpoint stripe --link plink_order")
	s.ok("products put pack --amount 49.00 --currency USD --credits 100 --link stripe=plink_pack")
	s.piping(stripeHeader+`ch_1,2026-11-30 10:00:00,20.00,0.00,usd,true,Paid,,pi_invoice,,ref_invoice,,
ch_2,2026-11-30 10:00:00,49.00,0.00,eur,true,Paid,,pi_euro,ref_euro,,,
ch_3,2026-11-30 10:00:00,1.00,0.00,usd,true,Paid,,pi_monthly,ref_monthly,in_1,,
ch_4,2026-11-30 10:00:00,39.20,0.00,usd,true,Paid,,pi_linked,cs_4,,plink_order,linked
ch_5,2026-11-30 10:00:00,98.00,0.00,usd,true,Paid,,pi_two,cs_5,,plink_pack,user-5
ch_6,2026-11-30 10:00:00,49.00,0.00,usd,true,Paid,,pi_renewal,,in_2,,
ch_7,2026-11-30 10:00:00,49.00,0.00,usd,true,Paid,,pi_one,cs_7,,plink_pack,user-7
`).findings(6, "stripe - --apply", "applied pi_one",
		"missing pi_invoice", "missing pi_euro", "missing pi_monthly", "missing pi_linked", "missing pi_two", "missing pi_renewal")
	s.expect(s.saleOf("user-7").ID, ledger.Fulfilled, 100)
	scenario.Want(t, "payments", len(read[[]wire.Payment](s, "payments list")), 1)
}

func TestReconcileKnowsAChargeByItsInvoiceAndJoinsTheTwo(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.sell("1", "stripe", "")
	s.stripeSends(stripeEvent("invoice.paid", 0, `"id":"ref_1","status":"paid","amount_paid":4900,"amount_due":4900,"subtotal":4900,"total":4900,"lines":{"data":[]}`))
	s = s.piping(stripeHeader + "ch_1,2026-11-30 00:53:20,49.00,0.00,usd,true,Paid,,pi_1,,ref_1,,")
	scenario.Want(t, "matched", s.findings(0, "stripe -").Matched, 1)
	s.stripeSends(stripeIntent("pi_1", 4900))
	s.findings(6, "stripe -", "missing pi_1")
	s.findings(0, "stripe - --apply", "applied pi_1")
	scenario.Want(t, "outcome", s.outcome("1"), "fulfilled 100 accepted")
	scenario.Want(t, "payments", len(read[[]wire.Payment](s, "payments list")), 1)
}

func TestASubscriptionsCheckoutAndItsRowAreOnePeriod(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.sell("1", "stripe", "--interval month")
	s.piping(stripeHeader+"ch_1,2026-11-30 00:53:20,49.00,0.00,usd,true,Paid,,pi_1,ref_1,in_1,,").findings(0, "stripe - --apply", "applied pi_1")
	s.stripeSends(stripeEvent("checkout.session.completed", 0,
		`"id":"ref_1","mode":"subscription","subscription":"sub_1","invoice":"in_1","payment_status":"paid","amount_subtotal":4900,"amount_total":4900`))
	scenario.Want(t, "outcome", s.outcome("1"), "fulfilled 100 accepted")
}

func TestReconcileRefusesAnExportOfTheOtherModeOrWithTooFewColumns(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{Mode: event.Live}, "stripe", "btcpay")
	const row = "ch_1,2026-11-30 10:00:00,49.00,0.00,usd,true,Paid,,pi_1,cs_1,,,"
	without := func(column string) shell { return s.piping(strings.Replace(stripeHeader, column, "Note", 1) + row) }
	s.piping(stripeHeader+strings.Replace(row, "cs_", "cs_test_", 1)).exits(2, "reconcile stripe - --apply", "line 2", "is a test payment, and this is a live stack")
	s.piping(strings.Replace(stripeHeader, "\n", ",Mode\n", 1)+row+",Test").exits(2, "reconcile stripe -", "is a test payment")
	without("PaymentIntent ID").exits(2, "reconcile stripe -", `no column "PaymentIntent ID"`, "with all columns")
	without("Dispute Status").findings(6, "stripe -", "missing pi_1")
	without("Dispute Status").exits(2, "reconcile stripe - --apply", "without Dispute Status", "with all columns")
	s.piping("InvoiceId,InvoiceCurrency,InvoicePrice,InvoiceStatus\ninv_1,USD,49.00,Settled").exits(2, "reconcile btcpay - --apply", "InvoiceExceptionStatus")
	scenario.Want(t, "events", s.ok("events list --json"), "[]\n")
}

func TestAOneOffChargeAtThePeriodsPriceIsNoPeriod(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "paddle")
	s.ok("products put seat --amount 10.00 --currency USD --credits 100 --interval month --link paddle=pri_seat")
	s.ok("products put pack --amount 10.00 --currency USD --credits 7 --link paddle=pri_pack")
	s.send("paddle --product seat --payment txn_1 --subscription sub_1 --customer user-1 --at 2026-12-20")
	before := s.saleOf("user-1")
	s.piping(`id,amount,currency,status,price,subscription,date,origin
txn_2,10.00,USD,completed,pri_pack,sub_1,2026-12-28,subscription_charge
txn_3,10.00,USD,completed,,sub_1,2026-12-28,subscription_charge
`).findings(6, "paddle - --link price --subscription subscription --date date --apply --all-new", "applied txn_2", "missing txn_3")
	s.send("paddle --body " + s.file(`{"event_id":"evt_2","event_type":"transaction.completed","occurred_at":"2026-12-28T00:00:00Z","data":{
		"id":"txn_2","subscription_id":"sub_1","origin":"subscription_charge","currency_code":"USD","items":[{"price":{"id":"pri_pack"},"quantity":1}],
		"details":{"totals":{"subtotal":"1000","grand_total":"1000"}}}}`))
	after := s.expect(before.ID, ledger.Fulfilled, 107)
	scenario.Want(t, "access", after.Subscription.AccessUntil, before.Subscription.AccessUntil)
	s.wantNoReviews()
}

func TestAReportedChangeOfPlanIsNoPeriod(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "paddle")
	s.sell("1", "paddle", "--interval month")
	const report = "payments report --endpoint paddle --amount 49.00 --currency USD --subscription sub_1 --id "
	s.ok(report + "ref_1")
	s.ok(report + "txn_2 --kind proration")
	scenario.Want(t, "outcome", s.outcome("1"), "fulfilled 100 accepted accepted")
}

func TestAReportThatContradictsItselfIsRefused(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	for flags, field := range map[string]string{
		"--invalid --status late": "status", "--kind one_time": "kind", "--disputed 1": "disputed", "--total 1e3": "total", "--refunded -1": "refunded",
		strings.Join(slices.Repeat([]string{"--alias in_1"}, 6), " "): "aliases",
	} {
		s.exits(2, "payments report --endpoint stripe --id pi_1 --amount 49.00 --currency USD "+flags, field)
	}
	scenario.Want(t, "events", s.ok("events list --json"), "[]\n")
}

package cli_test

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/paidonce/paidonce/cmd/paidonce/reconcile"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
)

// findings runs reconcile, and checks its exit code and each finding's kind and payment.
func (s shell) findings(code int, line string, want ...string) reconcile.Report {
	s.Helper()
	r := decode[reconcile.Report](s, s.exits(code, "reconcile --json "+line).out)
	var got []string
	for _, f := range r.Findings {
		got = append(got, string(f.Kind)+" "+f.Payment)
	}
	scenario.Want(s, "findings", got, want)
	return r
}

func TestReconcileReportsEachKindOfDifference(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "yolfi", "stripe")
	for _, id := range []string{"same", "token", "absent", "other", "failed", "back", "old"} {
		s.sell(id, "yolfi", "")
		s.send("yolfi --order " + id + " --payment " + id + " --at " + map[bool]string{true: "2026-11-01", false: "2026-12-10"}[id == "old"])
	}
	s.sell("short", "yolfi", "")
	s.send("yolfi --order short --payment short --amount 40.00 --at 2026-12-10")
	s.send("stripe --at 2026-12-10")
	file := s.file(`id,amount,currency,status,date
same,49,usd,Paid,2026-12-09
same,49.00,USD,Paid,2026-12-09
token,48.87,USDC,Paid,2026-12-10
other,59.00,USD,Paid,2026-12-10
short,40.00,USD,Paid,2026-12-10
failed,49.00,USD,Failed,2026-12-10
back,49.00,USD,Refunded,2026-12-10
lost,49.00,USD,Paid,2026-12-10
`)
	differences := []string{"amount other", "missing lost", "refund back", "unfulfilled short", "unpaid failed"}
	s.findings(6, "yolfi "+file, differences...)
	r := s.findings(6, "yolfi --date date "+file, append([]string{"absent absent"}, differences...)...)
	scenario.Want(t, "counts", []int{r.Payments, r.Repeats, r.Matched, r.Unpriced}, []int{7, 1, 2, 1})
	s.findings(6, "yolfi --date date --since 2026-11-01 --until 2026-11-30 "+file, "absent old", "unpaid failed")
	s.exits(6, "reconcile yolfi "+file, "amount other 5 other 59.00 USD in the file, and 49.00 USD here", "Not paid 1 failed", "were not looked for", "--apply")
}

func TestReconcileRepairsAnOutageOnce(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "nowpayments")
	file := "payment,invoice,amount,currency,status\n"
	for i, id := range []string{"heard", "lost", "unconfirmed", "partial"} {
		s.sell(id, "nowpayments", "")
		file += fmt.Sprintf("%d,ref_%s,4900,USD,finished\n", 100+i, id)
	}
	s.send("nowpayments --order heard --payment 100")
	s.send("nowpayments expired --order unconfirmed --payment 102")
	s.send("nowpayments underpaid --order partial --payment 103")
	line := "nowpayments --id payment --reference invoice --minor-units "

	s.exits(2, "reconcile --apply "+line+s.file(file+"5.07E+09,ref_x,4900,USD,finished\n"), `line 6: payment "5.07E+09"`)
	s.findings(6, line+s.file(file), "missing 101", "missing 102", "missing 103")
	s.expect("lost", ledger.Open, 0)
	s.findings(0, "--apply "+line+s.file(file), "applied 101", "applied 102", "applied 103")
	events := s.ok("events list --all --json")
	s.findings(0, "--apply "+line+s.file(file))
	scenario.Want(t, "events after a second run", s.ok("events list --all --json"), events)

	s.send("nowpayments --order lost --payment 101")
	for _, id := range []string{"heard", "lost", "unconfirmed", "partial"} {
		scenario.Want(t, "payments of "+id, len(s.expect(id, ledger.Fulfilled, 100).Payments), 1)
	}
	s.wantNoReviews()
}

func TestReconcileAppliesNoRefundedRowAndNoTokenAmount(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "yolfi")
	file := s.file(`id,ref,amount,currency,status,Amount Refunded
whole,ref_1,49.00,USD,refunded,
twice,ref_2,49.00,USD,paid,
twice,ref_2,-49.00,USD,paid,
column,ref_3,49.00,USD,paid,49.00
part,ref_4,49.00,USD,paid,10.00
disputed,ref_5,49.00,USD,Disputed,
linked,ref_6,49.00,USD,paid,0.00
re_1,ref_6,(49.00),USD,succeeded,
token,ref_7,48.87,USDC,paid,
`)
	r := s.findings(6, "yolfi --reference ref --apply "+file, "missing part", "missing disputed", "missing linked", "missing token")
	scenario.Want(t, "refunded", r.Refunded, 4)
	scenario.Want(t, "events", s.ok("events list --json"), "[]\n")
	s.findings(6, "yolfi --reference ref --apply --token-prices "+file, "applied token", "missing part", "missing disputed", "missing linked", "unfulfilled token")
}

func TestReconcileHoldsBackARowThatAnotherRowOrColumnReverses(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "yolfi")
	s.sell("1", "yolfi", "")
	const sale, line = "id,ref,amount,currency,status\nfirst,ref_1,49.00,USD,paid\n", "yolfi - --reference ref --apply"
	s.piping(sale+"adj_1,ref_1,49.00,USD,chargeback").findings(6, line, "missing first")
	s.piping(sale+"adj_1,first,49.00,USD,reversed").findings(6, line, "missing first")
	s.piping("id,ref,amount,currency,status,Dispute Status\ngood,ref_2,49.00,USD,paid,none\nextra,ref_2,49.00,USD,refunded,").findings(6, line, "applied good", "unfulfilled good")
	s.piping(sale+"re_1,,-49.00,USD,paid").findings(6, line, "missing first")
	s.piping("id,ref,amount,currency,status,Dispute Status\nfirst,ref_1,49.00,USD,paid,lost").findings(6, line, "missing first")
	s.piping("id,ref,amount,currency,status,Dispute Status\nfirst,ref_1,49.00,USD,paid,won\nre_0,older,-49.00,USD,paid,").findings(0, line, "applied first")
	s.piping(sale+"re_1,ref_1,-49.00,USD,paid").findings(6, line, "refund first")
}

func TestReconcileKnowsAPaymentByAnyIDAndByItsPriceOrTotal(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.sell("1", "stripe", "")
	s.send("stripe --body " + s.file(`{"id":"evt_1","type":"checkout.session.completed","created":1796000000,"livemode":false,"data":{"object":{
		"id":"ref_1","mode":"payment","payment_status":"paid","payment_intent":"pi_1","invoice":"in_1","currency":"usd",
		"amount_subtotal":4900,"amount_total":5831,"total_details":{"amount_tax":931}}}}`))
	s.expect("1", ledger.Fulfilled, 100)
	const line = "stripe - --all-paid --currency-code usd --date date --apply --since 2026-11-01 --until 2026-12-31"
	for _, row := range []string{"pi_1,49.00", "in_1,58.31"} {
		scenario.Want(t, "matched", s.piping("id,amount,date\n"+row+",2026-11-30").findings(0, line).Matched, 1)
	}
	s.piping("id,amount,date\nch_1,49.00,2026-11-30").exits(2, "reconcile "+line, "is a charge")
	s.piping("id,amount,date\nreceipt-1,49.00,2026-11-30").exits(2, "reconcile "+line, "nothing was applied")
	s.exits(3, "search receipt-1")
}

func TestReconcileDoesNotTakeKnownSalesUnderOtherIDsForNewOnes(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "yolfi")
	s.sell("1", "yolfi", "")
	s.send("yolfi --order 1 --payment known")
	s.expect("1", ledger.Fulfilled, 100)
	s = s.piping("id,ref,link,amount,currency,status\n901,ref_1,link_1,49.00,USD,confirmed")
	s.exits(2, "reconcile yolfi - --apply --link link", "nothing was applied")
	s.exits(2, "reconcile yolfi - --apply --reference ref", "nothing was applied")
	s.findings(0, "yolfi - --apply --reference ref --all-new", "applied 901")
}

func TestReconcileAppliesNoFurtherDepositAndDoesApplyTheRestOfADismissedPart(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "nowpayments", "btcpay")
	s.sell("1", "nowpayments", "")
	s.send("nowpayments underpaid --order 1 --payment 601")
	review := s.reviews(ledger.PartialPayment, 1)[0]
	const line, header = "nowpayments - --reference ref --apply", "id,ref,amount,currency,status,parent_payment_id\n"
	s.piping(header+"601,ref_1,49,USD,partially_paid,\n602,ref_1,49,USD,finished,").findings(6, line, "missing 602", "unfulfilled 601")
	s.piping(header+"602,ref_1,49,USD,finished,601").findings(6, line, "missing 602")
	s.ok("reviews resolve " + review.ID + " --action dismiss --note waiting")
	s.expect("1", ledger.Open, 0)
	s.piping(header+"601,ref_1,49,USD,finished,").findings(0, line, "applied 601")
	s.expect("1", ledger.Fulfilled, 100)
	s.piping("id,amount,currency,status\nI1,49,USD,paid").exits(2, "reconcile btcpay - --apply", "could mean anything")
}

func TestReconcileGivesAKnownChargeTheReferenceThatWasLost(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.sell("1", "stripe", "")
	s.send("stripe --body " + s.file(`{"id":"evt_1","type":"payment_intent.succeeded","created":1796000000,"data":{"object":{"id":"pi_1","currency":"usd","amount_received":4900}}}`))
	s.piping("id,ref,amount,currency,status\npi_1,ref_1,49.00,USD,paid").findings(0, "stripe - --reference ref --apply", "applied pi_1")
	s.expect("1", ledger.Fulfilled, 100)
}

func TestExportDatesEachRiseOfARunningTotal(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	for created, total := range map[int]int{1793800000: 1000, 1796400000: 3000} {
		s.send("stripe --body " + s.file(fmt.Sprintf(`{"id":"evt_%[1]d","type":"charge.refunded","created":%[1]d,"data":{"object":{
			"id":"ch_1","payment_intent":"pi_1","currency":"usd","amount":4900,"amount_refunded":%[2]d}}}`, created, total)))
	}
	scenario.Want(t, "November", s.export("--since 2026-11-01 --until 2026-11-30", "returned"), []string{"10.00"})
	scenario.Want(t, "December", s.export("--since 2026-12-01 --until 2026-12-31", "returned"), []string{"20.00"})
}

func (s shell) export(flags string, columns ...string) (rows []string) {
	s.Helper()
	records, err := csv.NewReader(strings.NewReader(s.ok(strings.TrimSpace("export " + flags)))).ReadAll()
	scenario.Must(s, err)
	for _, record := range records[1:] {
		var cells []string
		for _, name := range columns {
			cells = append(cells, record[slices.Index(records[0], name)])
		}
		rows = append(rows, strings.Join(cells, "|"))
	}
	return rows
}

func TestExportDatesEachRowByItsOwnTime(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe", "yolfi")
	s.send("stripe --payment pi_old --at 2026-10-05")
	s.send("stripe partial-refund --payment pi_old --at 2026-11-20")
	s.send("stripe purchase dispute-lost --payment pi_lost --amount 500 --currency JPY --at 2026-11-10")
	s.send("stripe purchase dispute-won --payment pi_won --at 2026-11-11")
	s.send("stripe refund --payment pi_won --at 2026-12-15")
	s.send("yolfi --payment inv_1 --amount 1234567890123456789.10 --at 2026-11-30T23:30:00Z")
	s.send("yolfi expired --payment inv_unpaid --at 2026-11-15")

	const november = "--since 2026-11-01 --until 2026-11-30"
	scenario.Want(t, "November", s.export(november, "date", "type", "payment", "currency", "price", "returned", "token", "received"), []string{
		"2026-11-10T00:00:00Z|payment|pi_lost|JPY|500|||",
		"2026-11-11T00:00:00Z|payment|pi_won|USD|49.00|||",
		"2026-11-30T23:30:00Z|payment|inv_1|USD|1234567890123456789.10||USDC|1234567890123456788.97",
		"2026-11-20T00:00:01Z|refund|pi_old|USD||24.50||",
		"2026-11-10T00:00:02Z|dispute|pi_lost|JPY||500||",
	})
	scenario.Want(t, "December in Berlin", s.export("--since 2026-12-01 --timezone Europe/Berlin --endpoint yolfi", "date"), []string{"2026-12-01T00:30:00+01:00"})
}

func TestNoExportedCellIsAFormula(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "yolfi")
	for i, id := range []string{"=1+1", "+1", "-1", "@A1", "a;=1", "＝1", "a-b"} {
		s.ok(fmt.Sprintf("payments report --endpoint yolfi --amount 1 --currency USD --paid-at 2026-11-0%d --id=%s", i+1, id))
	}
	scenario.Want(t, "cells", s.export("--since 2026-11-01", "payment", "references"),
		[]string{"'=1+1|'=1+1", "'+1|'+1", "'-1|'-1", "'@A1|'@A1", "a;'=1|a;'=1", "'＝1|'＝1", "a-b|a-b"})
}

// discountedSale pays order 1, of 49.00, with 9.80 off and 7.84 of tax on the rest.
func (s shell) discountedSale() {
	s.Helper()
	s.sell("1", "stripe", "")
	s.send("stripe --body " + s.file(`{"id":"evt_1","type":"checkout.session.completed","created":1796000000,"livemode":false,"data":{"object":{
		"id":"ref_1","mode":"payment","payment_status":"paid","payment_intent":"pi_1","currency":"usd",
		"amount_subtotal":4900,"amount_total":4704,"total_details":{"amount_discount":980,"amount_tax":784}}}}`))
	s.expect("1", ledger.Fulfilled, 100)
}

func TestADiscountAndTaxStandOnceInTheExport(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.discountedSale()
	s.ok("payments show stripe pi_1", "Price 49.00 USD Discount 9.80 USD Tax 7.84 USD Charged 47.04 USD")
	s.send("stripe refund --order 1")
	s.expect("1", ledger.Revoked, 0)
	scenario.Want(t, "the rows", s.export("", "type", "customer", "price", "discount", "tax", "charged", "returned"),
		[]string{"payment|user-1|49.00|9.80|7.84|47.04|", "refund|user-1|||||47.04"})
	header, _, _ := strings.Cut(s.ok("export"), "\n")
	scenario.Want(t, "the columns", header, "date,type,endpoint,payment,reversal,order,status,state,currency,price,charged,returned,token,received,"+
		"references,subscription,customer,product,discount,tax,quantity,period_start,period_end")
}

func TestNeitherACustomerNorAProductIsExportedAsAFormula(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "paddle")
	s.ok("products put =1+1 --credits 1 --link paddle=pri_1")
	s.send("paddle --product =1+1 --customer @A1")
	scenario.Want(t, "cells", s.export("", "customer", "product"), []string{"'@A1|'=1+1"})
}

func TestReconcileKnowsASumWithOrWithoutItsDiscountAndTax(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.discountedSale()
	const line = "stripe - --all-paid --currency-code usd"
	for _, amount := range []string{"49.00", "39.20", "47.04", "58.80"} {
		s.piping("id,amount\npi_1,"+amount).findings(0, line)
	}
	for _, amount := range []string{"0.00", "9.80", "48.00"} {
		s.piping("id,amount\npi_1,"+amount).findings(6, line, "amount pi_1")
	}
}

func TestReconcileDoesNotTakeATotalForAPrice(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "paddle")
	for _, id := range []string{"plain", "coupon", "included"} {
		s.sell(id, "paddle", "")
	}
	s = s.piping(`id,subtotal,total,currency,status
ref_plain,49.00,49.00,USD,completed
ref_coupon,49.00,39.20,USD,completed
ref_included,40.83,49.00,USD,completed
`)
	s.exits(6, "reconcile paddle - --amount total --totals", "39.20 USD is not the price of order coupon", "discount or tax", "catch-up")
	s.findings(0, "paddle - --amount subtotal --total total --apply", "applied ref_plain", "applied ref_coupon", "applied ref_included")
	for _, id := range []string{"plain", "coupon", "included"} {
		s.expect(id, ledger.Fulfilled, 100)
	}
	s.wantNoReviews()
}

func TestReconcileAppliesACatalogSaleOnlyIfItsSumSaysWhatWasSold(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "paddle")
	s.ok("products put pack --amount 10.00 --currency USD --credits 100 --link paddle=pri_pack")
	s.ok("products put open --credits 100 --link paddle=pri_open")
	s.send("paddle cart --product pack/2 --product open --payment txn_cart --customer user-1")
	s.piping(`id,amount,currency,status,price,customer
txn_cart,69.00,USD,completed,pri_open,user-1
txn_one,10.00,USD,completed,pri_pack,user-2
txn_three,30.00,USD,completed,pri_pack,user-3
txn_open,49.00,USD,completed,pri_open,user-4
`).findings(6, "paddle - --link price --named customer --apply", "applied txn_one", "missing txn_three", "missing txn_open")
	s.expect(s.saleOf("user-2").ID, ledger.Fulfilled, 100)
	scenario.Want(t, "orders", len(read[[]wire.OrderSummary](s, "orders list")), 2)
	s.wantNoReviews()
}

func TestReconcileAppliesALostRenewalOfSeveralSeatsAndNoChangeOfPlan(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "paddle")
	s.ok("products put seat --amount 10.00 --currency USD --credits 100 --interval month --link paddle=pri_seat")
	s.send("paddle quantity --product seat/3 --payment txn_1 --subscription sub_1 --customer user-1 --at 2026-10-01")
	const file = `id,amount,currency,status,price,subscription,date,origin
txn_1,30.00,USD,completed,pri_seat,sub_1,2026-10-01,web
txn_2,30.00,USD,completed,pri_seat,sub_1,2026-11-01,subscription_recurring
txn_3,30.00,USD,completed,pri_seat,sub_1,2026-11-16,subscription_update
txn_4,-5.00,USD,completed,pri_seat,sub_1,2026-11-17,subscription_update
txn_5,0.00,USD,completed,pri_seat,sub_1,2026-11-18,subscription_payment_method_change
txn_6,50.00,USD,completed,pri_seat,sub_1,2026-12-01,subscription_recurring
`
	const line = "paddle - --link price --subscription subscription --date date --apply"
	s.piping(strings.Replace(file, "origin", "note", 1)).exits(6, "reconcile "+line, `no column "origin"`)
	s.piping(file).findings(6, line, "applied txn_2", "missing txn_3", "missing txn_6")
	s.expect(s.saleOf("user-1").ID, ledger.Fulfilled, 600)
	s.wantNoReviews()
}

func TestReconcileDoesNotMissAPaymentThatChargedNothing(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.ok("products put seat --amount 10.00 --currency USD --entitlement seat --interval month --link stripe=price_seat")
	s.send("stripe trial --product seat --customer user-1 --at 2026-11-01")
	s.send("stripe quantity --product seat/3 --customer user-2 --payment pi_1 --at 2026-11-01")
	s.send("stripe upgrade --product seat/5 --customer user-2 --payment pi_2 --at 2026-11-16")
	s.send("stripe downgrade --product seat --customer user-2 --at 2026-11-20")
	r := s.piping("id,amount\npi_1,30.00\npi_2,10.00").findings(0, "stripe - --all-paid --currency-code usd --totals --since 2026-11-01 --until 2026-11-30")
	scenario.Want(t, "matched", r.Matched, 2)
}

package btcpay_test

import (
	"encoding/hex"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/providers/providertest"
)

const btcpaySettled = `{"deliveryId":"D1","originalDeliveryId":"D1","isRedelivery":false,"type":"InvoiceSettled","timestamp":1790000000,
	"storeId":"S1","invoiceId":"I1","metadata":{"orderId":1001},"manuallyMarked":true,"overPaid":true}`

func TestBTCPayFacts(t *testing.T) {
	t.Parallel()
	const invoice = `"ids":["I1"],"refs":["I1"],"orders":["1001"],`
	as := func(kind string) string { return providertest.Edit(btcpaySettled, `InvoiceSettled"`, kind) }
	providertest.Check(t, providertest.Endpoint("btcpay"),
		providertest.Reading{Name: "settled", Body: btcpaySettled, Want: invoice + `"status":"paid","paid_at":1790000000000,"manual":true,"overpaid":true`},
		providertest.Reading{Name: "one payment is not the invoice", Body: as(`InvoicePaymentSettled"`), Want: invoice + `"status":"pending","seen":true`},
		providertest.Reading{Name: "unconfirmed", Body: as(`InvoiceProcessing"`), Want: invoice + `"status":"pending","seen":true`},
		providertest.Reading{Name: "late", Body: as(`InvoiceReceivedPayment","afterExpiration":true`), Want: invoice + `"status":"late","seen":true`},
		providertest.Reading{Name: "expired", Body: as(`InvoiceExpired","partiallyPaid":false`), Want: invoice + `"status":"failed"`},
		providertest.Reading{Name: "invalid", Body: as(`InvoiceInvalid"`), Want: invoice + `"status":"failed","invalid_at":1790000000000`},
		providertest.Reading{Name: "partial", Body: as(`InvoiceExpired","partiallyPaid":true`), Want: invoice + `"status":"partial"`},
		providertest.Reading{Name: "refund", Body: as(`InvoiceRefund","pullPaymentId":"P1"`), Want: invoice + `"refunds":[{"id":"P1","outcome":"returned","at":1790000000000}]`},
		providertest.Reading{Name: "payout", Body: as(`PayoutCreated"`), Want: "ignored"},
		providertest.Reading{Name: "no store", Body: providertest.Edit(btcpaySettled, "storeId", "x"), Want: "unreadable storeId: is missing"},
		providertest.Reading{Name: "a redelivery of nothing", Body: providertest.Edit(btcpaySettled, "originalDeliveryId", "x", "false", "true"), Want: "unreadable originalDeliveryId"},
	)
}

// merged is what two events say together about the invoice of btcpaySettled.
func merged(t *testing.T, first, second string) event.Payment {
	t.Helper()
	e := providertest.Endpoint("btcpay")
	return providertest.ReadOne(t, e, first).Payment.Merge(*providertest.ReadOne(t, e, second).Payment)
}

func TestMoneyOnAnExpiredInvoiceIsNoticedWhateverItsFlagSays(t *testing.T) {
	t.Parallel()
	expired := providertest.Edit(btcpaySettled, `InvoiceSettled"`, `InvoiceExpired","partiallyPaid":false`)
	for kind, want := range map[string]event.Status{
		"InvoiceReceivedPayment": event.Stranded, "InvoicePaymentSettled": event.Stranded, "InvoiceProcessing": event.Stranded, "InvoiceCreated": event.Failed,
	} {
		if got := merged(t, expired, providertest.Edit(btcpaySettled, "InvoiceSettled", kind)).Status; got != want {
			t.Errorf("%s: got %s, want %s", kind, got, want)
		}
	}
}

func TestAnInvalidInvoiceWithNoUsableTimeCountsAsInvalidAfterSettling(t *testing.T) {
	t.Parallel()
	for timestamp, want := range map[string]bool{"1789999999": false, "1790000001": true, "null": true, "0": true} {
		p := merged(t, btcpaySettled, providertest.Edit(btcpaySettled, "InvoiceSettled", "InvoiceInvalid", "1790000000", timestamp))
		if p.Status != event.Paid || (p.InvalidAt > p.PaidAt) != want {
			t.Errorf("%s: %+v", timestamp, p)
		}
	}
}

func TestBTCPayRedeliveryIsTheSameEvent(t *testing.T) {
	t.Parallel()
	e := providertest.Endpoint("btcpay")
	first, again := providertest.ReadOne(t, e, btcpaySettled), providertest.Edit(btcpaySettled, "D1", "D2", "false", "true")
	for _, body := range []string{again, providertest.Edit(again, "originalD", "orignalD")} {
		if diff := cmp.Diff(first, providertest.ReadOne(t, e, body)); diff != "" || first.Account != "S1" {
			t.Errorf("account %q\n%s", first.Account, diff)
		}
		headers := map[string]string{"btcpay-sig": "sha256=" + hex.EncodeToString(providertest.HMACSHA256(body))}
		if err := e.Verify(providertest.Header(headers), []byte(body), providertest.Now().AddDate(1, 0, 0)); err != nil {
			t.Error(err)
		}
	}
}

func TestBTCPayTestButtonSendsATestEvent(t *testing.T) {
	t.Parallel()
	if got := providertest.ReadOne(t, providertest.Endpoint("btcpay"), providertest.Edit(btcpaySettled, `lDeliveryId":"D1`, `lDeliveryId":"__test__1__test__`)); got.Mode != event.Test {
		t.Errorf("%+v", got)
	}
}

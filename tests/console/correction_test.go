package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/access"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

const strayPayment = "/console/payment?endpoint=stripe&id=pi_stray"

// mistakable has 5 EUR arrive with no order. It is for 1010, and 1001 is a stranger's that was revoked for fraud. It returns the review's page.
func (s *shop) mistakable() string {
	s.t.Helper()
	terms := func(amount wire.Price) wire.Terms {
		return wire.Terms{Price: amount, Grants: []wire.Promise{license, credits}}
	}
	s.put("1001", wire.OrderRequest{Terms: terms(wire.Price{Amount: "490.00", Currency: "USD"}), Customer: "stranger-3"})
	s.put("1010", wire.OrderRequest{Terms: terms(wire.Price{Amount: "5.00", Currency: "EUR"}), Customer: "user-9"})
	v := s.visitor(s.key("fraud-desk", access.Support))
	v.act(v.act(v.get("/console/orders/1001"), "Fulfill without a payment", "note", "Paid by card"), "Revoke the order", "note", "Stolen card")
	s.play("stripe", sample.Purchase, sample.Sale{Payment: "pi_stray", Link: "plink_old", Amount: "5.00", Currency: "EUR"})
	return "/console/reviews/" + s.review(ledger.UnknownOrder).ID
}

func TestAMistypedOrderIsShownBeforeAnythingIsDone(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	v := s.visitor(s.APIKey)
	review := v.get(s.mistakable())
	before := s.order("1001").Version

	v.begin(review, "Fulfill the order", "order", "1001", "note", "Their receipt").is(http.StatusOK,
		"Nothing is done yet", "stranger-3", "490.00 USD", "Revoked</span> becomes", "100 credits", "studio-pro", "from 0 to 100",
		"was revoked by fraud-desk", "Stolen card", "The payment is for 5.00 EUR, and the price of order 1001 is 490.00 USD.", `type="checkbox"`)
	equal(t, "the order's version", s.order("1001").Version, before)
	equal(t, "the review", s.review(ledger.UnknownOrder).Status, "open")

	right := v.begin(review, "Fulfill the order", "order", "1010", "note", "Their receipt").is(http.StatusOK, "user-9", "5.00 EUR").lacks("Check this first", "checkbox")
	equal(t, "the order before confirming", s.order("1010").Status, ledger.Open)
	v.confirm(right).confirms("The review is resolved.")
	equal(t, "the credits", s.credits(), 100)
}

func TestAPaymentGivenToAStrangerIsMovedAndLeavesATrace(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	v := s.visitor(s.key("helpdesk", access.Support))
	resolved := v.act(v.get(s.mistakable()), "Fulfill the order", "order", "1001", "note", "Their receipt")

	moving := v.begin(resolved, "Move to another order", "order", "1010", "note", "Mistyped").is(http.StatusOK, "user-9", "stranger-3", "Gives", "Takes back", "from 100 to 0")
	for range 2 {
		v.confirm(moving).confirms("The payment is accepted for the order.").is(http.StatusOK, "Accepted for order 1001", "Accepted for order 1010", "Mistyped")
	}
	equal(t, "the credits", s.credits(), 100)
	equal(t, "whether the stranger's order is revoked as it was", s.order("1001").RevokedByHand, true)
	v.get("/console/orders/1001").is(http.StatusOK, "Payment pi_stray moved to order 1010", "Mistyped", "by helpdesk")
}

func TestAStalePageIsRefusedAndSaysWhoDidWhat(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	s.register("1001", "user-9", credits)
	v, colleague := s.visitor(s.key("helpdesk", access.Support)), s.visitor(s.key("fraud-desk", access.Support))
	stale := v.get("/console/orders/1001")
	staleConfirmation := v.begin(stale, "Fulfill without a payment", "note", "They have paid")
	colleague.act(colleague.act(stale, "Fulfill without a payment", "note", "Paid by card"), "Revoke the order", "note", "Stolen card")

	for _, p := range []page{v.begin(stale, "Fulfill without a payment", "note", "They have paid"), v.confirm(staleConfirmation)} {
		p.is(http.StatusConflict, "has changed since you saw it, so nothing was done", "revoked by fraud-desk", "(Stolen card)", "They have paid")
	}
	equal(t, "the order", s.order("1001").Status, ledger.Revoked)
}

func TestAConfirmationIsRefusedIfTheNamedOrderHasChangedSince(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	v := s.visitor(s.key("helpdesk", access.Support))
	confirmation := v.begin(v.get(s.mistakable()), "Fulfill the order", "order", "1010", "note", "Their receipt")
	colleague := s.visitor(s.key("billing", access.Support))
	colleague.act(colleague.get("/console/orders/1010"), "Cancel the order", "note", "They changed their mind")
	v.confirm(confirmation).form("Fulfill the order").is(http.StatusConflict, "cancelled by billing", `value="1010"`, "Their receipt")
	equal(t, "the order", s.order("1010").Status, ledger.Cancelled)
}

func TestASecondAdjustmentIsRefusedThoughTheBalanceIsBackWhereItWas(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	s.sell("1001", "user-9", credits)
	v, colleague := s.visitor(s.key("helpdesk", access.Support)), s.visitor(s.key("billing", access.Support))
	stale := v.get("/console/customers/user-9")
	colleague.act(colleague.get(stale.address), "Adjust credits", "amount", "50", "note", "Goodwill")
	changeCredits(s, "user-9", "/debits", "render-1", wire.DebitRequest{Amount: 50})
	v.act(stale, "Adjust credits", "amount", "50", "note", "Goodwill").is(http.StatusConflict, "billing adjusted them by +50")
	equal(t, "the balance", s.credits(), 100)
}

func TestADoubleClickDoesItOnceAndEndsWell(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	s.register("1002", "user-9", credits, delivery)
	v := s.visitor(s.APIKey)
	review := s.mistakable()
	for _, c := range []struct{ address, title, order, notice string }{
		{review, "Fulfill the order", "1010", "The review is resolved."},
		{"/console/orders/1002", "Fulfill without a payment", "", "The order is fulfilled."},
		{"/console/orders/1002", "Revoke the order", "", "The order is revoked."},
		{strayPayment, "Mark as refunded", "", "The payment is marked as refunded."},
	} {
		confirmation := v.begin(v.get(c.address), c.title, "order", c.order, "note", "Ticket about: "+c.title)
		v.confirm(confirmation).confirms(c.notice)
		equal(t, "how often the note of "+c.title+" shows", strings.Count(v.confirm(confirmation).confirms(c.notice).html, "Ticket about: "+c.title), 1)
	}
	s.settled()
	equal(t, "the deliveries", s.delivered.Load(), 2)
}

func TestASecondRevocationOrDeliveryIsNeverDroppedInSilence(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	s.sell("1001", "user-9", credits, delivery)
	v, colleague := s.visitor(s.key("helpdesk", access.Support)), s.visitor(s.key("billing", access.Support))
	for range 2 {
		v.act(v.get("/console/orders/1001"), "Deliver again", "note", "The shop lost it").confirms("A new delivery is on its way.")
		s.settled()
	}
	equal(t, "the deliveries", s.delivered.Load(), 3)

	order := v.get("/console/orders/1001")
	colleague.act(order, "Revoke the order", "note", "Stolen card")
	v.act(order, "Revoke the order", "note", "Chargeback threat").is(http.StatusConflict, "revoked by billing", "Chargeback threat")
}

func TestProcessingAgainShowsItsNote(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	v := s.visitor(s.key("helpdesk", access.Support))
	v.act(v.get(s.mistakable()), "Process again", "note", "The shop says it is registered").confirms("It was processed again.").is(http.StatusOK, "The shop says it is registered", "by helpdesk")
}

func TestMarkingARefundThatTheProviderHasReportedEndsWell(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	s.sell("1001", "user-9", credits)
	s.pay("1001_again")
	v := s.visitor(s.APIKey)
	review := v.get("/console/reviews/" + s.review(ledger.ExtraPayment).ID)
	order, payment := v.get("/console/orders/1001"), v.get("/console/payment?endpoint=stripe&id=pi_1001_again")
	s.play("stripe", sample.Refund, sample.Sale{Payment: "pi_1001_again", Reference: "cs_1001_again"})
	s.settled()
	for _, p := range []page{review, order, payment} {
		note := "Refunded at Stripe, from " + p.address
		v.act(p, "Mark as refunded", "note", note).confirms("That was so already").is(http.StatusOK, note).lacks(`role="alert"`)
	}
	equal(t, "the credits", s.credits(), 100)
}

func TestADismissedPaymentIsReopenedAndFulfilled(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	v := s.visitor(s.APIKey)
	dismissed := v.act(v.get(s.mistakable()), "Dismiss", "note", "Not ours")
	v.confirm(v.begin(dismissed, "Reopen", "note", "The buyer has written").is(http.StatusOK, "A review opens")).confirms("The decision on the payment is withdrawn.")
	v.act(v.get("/console/reviews/"+s.review(ledger.UnknownOrder).ID), "Fulfill the order", "order", "1010", "note", "Their receipt")
	equal(t, "the credits", s.credits(), 100)
}

func TestAYolfiRefundIsRecordedFromThePaymentsPageAndCanBeUndone(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	s.put("1001", wire.OrderRequest{Terms: wire.Terms{Price: price, Grants: []wire.Promise{credits}}, Customer: "user-9", Attempts: []wire.Attempt{{Endpoint: "yolfi", Reference: "ycs_1"}}})
	s.play("yolfi", sample.Purchase, sample.Sale{Payment: "inv_1", Reference: "ycs_1"})
	s.settled()
	v := s.visitor(s.key("helpdesk", access.Support))
	payment := v.get("/console/payment?endpoint=yolfi&id=inv_1").lacks("Move to another order", "Reopen")

	marked := v.confirm(v.begin(payment, "Mark as refunded", "note", "Sent back from our wallet").is(http.StatusOK, "Takes back 100 credits"))
	equal(t, "the order", s.order("1001").Status, ledger.Revoked)
	v.get("/console/orders/1001").is(http.StatusOK, "Payment inv_1 marked as refunded", "Sent back from our wallet")
	v.act(marked, "Undo the mark as refunded", "note", "The transfer bounced")
	equal(t, "the credits", s.credits(), 100)
}

func TestALostPaymentAttachedAfterFulfillingByHandIsNotASecondOne(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	v := s.visitor(s.APIKey)
	review := s.mistakable()
	v.act(v.get("/console/orders/1010"), "Fulfill without a payment", "note", "They sent a receipt")
	v.confirm(v.begin(v.get(review), "Fulfill the order", "order", "1010", "note", "Here it is").is(http.StatusOK, "Nothing is given or taken back.").lacks("Check this first"))
	v.get("/console/orders/1010").is(http.StatusOK, "The buyer has what this order gives.").lacks("Paid twice", "Extra", "Open review")
	equal(t, "the credits", s.credits(), 100)
}

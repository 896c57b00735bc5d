package console_test

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/access"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/template"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

func TestEachActionOnAnOrderIsKeptWithItsNoteAndAuthor(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	s.register("1001", "user-9", credits, delivery)
	v := s.visitor(s.key("helpdesk", access.Support))
	for _, step := range []struct {
		title, notice string
		status        ledger.OrderStatus
		delivered     int32
	}{
		{"Cancel the order", "The order is cancelled.", ledger.Cancelled, 0},
		{"Fulfill without a payment", "The order is fulfilled.", ledger.Fulfilled, 1},
		{"Deliver again", "A new delivery is on its way.", ledger.Fulfilled, 2},
		{"Revoke the order", "The order is revoked.", ledger.Revoked, 3},
	} {
		note := "Ticket about: " + step.title
		v.act(v.get("/console/orders/1001").lacks(`role="status"`, " open>"), step.title, "note", note).confirms(step.notice)
		s.settled()
		o := s.order("1001")
		equal(t, "the status after "+step.title, o.Status, step.status)
		equal(t, "the deliveries after "+step.title, s.delivered.Load(), step.delivered)
		if !slices.ContainsFunc(o.Timeline, func(m wire.Moment) bool { return m.Why == note && m.By == "helpdesk" }) {
			t.Errorf("the timeline lacks the note of %s", step.title)
		}
	}
}

func TestEachActionOnAReviewDoesWhatItSays(t *testing.T) {
	t.Parallel()
	twice := func(s *shop) ledger.Reason {
		s.sell("1001", "user-9", credits)
		s.pay("1001_again")
		return ledger.ExtraPayment
	}
	short := func(s *shop) ledger.Reason {
		s.register("1001", "user-9", credits)
		s.play("stripe", sample.Purchase, sample.Sale{Payment: "pi_1001", Reference: "cs_1001", Amount: "1.00"})
		return ledger.AmountMismatch
	}
	refused := func(s *shop) ledger.Reason {
		s.refusing.Store(true)
		s.sell("1001", "user-9", credits, delivery)
		s.refusing.Store(false)
		return ledger.DeliveryFailed
	}
	for title, c := range map[string]struct {
		cause     func(*shop) ledger.Reason
		typed     []string
		action    ledger.Action
		status    ledger.OrderStatus
		delivered int32
	}{
		"Fulfill the order":        {short, nil, ledger.Fulfill, ledger.Fulfilled, 0},
		"Dismiss":                  {short, nil, ledger.Dismiss, ledger.Open, 0},
		"Mark as refunded":         {twice, nil, ledger.MarkRefunded, ledger.Fulfilled, 0},
		"Revoke the order":         {twice, nil, ledger.Revoke, ledger.Revoked, 0},
		"Use it for another order": {twice, []string{"order", "1002"}, ledger.Fulfill, ledger.Fulfilled, 1},
		"Retry":                    {refused, nil, ledger.Retry, ledger.Fulfilled, 1},
		"Mark as delivered":        {refused, nil, ledger.MarkDelivered, ledger.Fulfilled, 0},
		"Give up this delivery":    {refused, nil, ledger.Dismiss, ledger.Fulfilled, 0},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			s := openShop(t, local.Options{})
			s.register("1002", "user-9", delivery)
			id := s.review(c.cause(s)).ID
			s.settled()
			v := s.visitor(s.key("helpdesk", access.Support))
			v.act(v.get("/console/reviews/"+id), title, append(c.typed, "note", "Ticket 7")...).confirms("The review is resolved.").is(http.StatusOK, "Ticket 7").lacks(`name="review"`)
			s.settled()
			got := await(s, "/v1/reviews/"+id, func(r wire.Review) bool { return r.Resolution != nil }).Resolution
			equal(t, "the resolution", *got, wire.Resolution{Action: c.action, By: "helpdesk", At: got.At, Note: "Ticket 7"})
			equal(t, "the order", s.order("1001").Status, c.status)
			equal(t, "the deliveries", s.delivered.Load(), c.delivered)
		})
	}
	t.Run("Process again", func(t *testing.T) {
		t.Parallel()
		s := openShop(t, local.Options{})
		v := s.visitor(s.APIKey)
		v.act(v.get("/console/reviews/"+s.review(short(s)).ID), "Process again", "note", "Ticket 7").confirms("It was processed again.").is(http.StatusOK, "<dt>Tries</dt><dd>2<")
	})
}

func TestARefusedFormKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	s.sell("1001", "user-9", credits)
	s.pay("1001_again")
	s.review(ledger.ExtraPayment)
	v := s.visitor(s.APIKey)
	order := v.get("/console/orders/1001")

	p := v.act(order, "Use it for another order", "order", "1O02", "note", "They meant the other one")
	p.form("Use it for another order").is(http.StatusUnprocessableEntity, " open>", `there is no order "1O02"`, `value="1O02"`, `aria-invalid="true"`, ">They meant the other one</textarea>")
	equal(t, "the number of errors", strings.Count(p.html, `role="alert"`), 1)
	long := strings.Repeat("é", 501)
	v.act(order, "Dismiss", "note", long).form("Dismiss").is(http.StatusUnprocessableEntity, "the note must", "500", long)
	v.act(order, "Dismiss", "note", strings.Repeat("x", 64<<10)).is(http.StatusRequestEntityTooLarge, "too large")
	v.post(order.address, url.Values{"do": {"delete"}}).is(http.StatusUnprocessableEntity, "no such action")

	s.visitor(s.key("billing", access.Support)).act(order, "Mark as refunded", "note", strings.Repeat("x\r\n", 250)).confirms("The review is resolved.")
	v.act(order, "Dismiss", "note", "Too late").is(http.StatusConflict, "already resolved by billing", "<q>Too late</q>")
}

func TestAnAdjustmentCountsOnceAndOnlyOnTheBalanceSeen(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	s.sell("1001", "user-9", credits)
	v := s.visitor(s.key("helpdesk", access.Support))
	mine, theirs := v.get("/console/customers/user-9"), v.get("/console/customers/user-9")
	for _, amount := range []string{"1,000", "1.5", "0", "", "99999999999999"} {
		v.act(mine, "Adjust credits", "amount", amount, "note", "Goodwill").form("Adjust credits").is(http.StatusUnprocessableEntity, "the amount must", "Goodwill")
	}
	for range 2 {
		v.act(mine, "Adjust credits", "amount", "+50", "note", "Goodwill").confirms("The balance is adjusted.").is(http.StatusOK, "Goodwill", "by helpdesk")
	}
	stale := v.act(theirs, "Adjust credits", "amount", "50", "note", "Goodwill").is(http.StatusConflict, "helpdesk adjusted them by +50", "the balance is now 150")
	equal(t, "the balance", s.credits(), 150)
	v.act(stale, "Adjust credits", "amount", "-20", "note", "Correction").confirms("The balance is adjusted.")
	equal(t, "the balance", s.credits(), 130)
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestAnAdjustmentWhoseReplyWasLostCanBeSentAgain(t *testing.T) {
	t.Parallel()
	var losing, landed atomic.Bool
	s := openShop(t, local.Options{WrapTransport: func(next http.RoundTripper) http.RoundTripper {
		return transportFunc(func(r *http.Request) (*http.Response, error) {
			if !losing.Load() || local.Function(r.Context()) != template.API || !strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".TransactWriteItems") {
				return next.RoundTrip(r)
			}
			if !landed.Swap(true) {
				if response, err := next.RoundTrip(r); err == nil {
					response.Body.Close()
				}
			}
			return nil, errors.New("an inner detail")
		})
	}})
	s.sell("1001", "user-9", credits)
	v := s.visitor(s.APIKey)
	losing.Store(true)
	p := v.act(v.get("/console/customers/user-9"), "Adjust credits", "amount", "50", "note", "Goodwill").is(http.StatusServiceUnavailable, "safe to try again").lacks("inner detail")
	losing.Store(false)
	equal(t, "the balance", s.credits(), 150)
	v.act(p, "Adjust credits", "note", "Goodwill").confirms("The balance is adjusted.")
	equal(t, "the balance", s.credits(), 150)
}

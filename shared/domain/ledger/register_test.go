package ledger_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func TestAMovedOrderGetsNoCreditsOrDeliveryAgain(t *testing.T) {
	t.Parallel()
	for _, replayFirst := range []bool{true, false} {
		t.Run(fmt.Sprint(replayFirst), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "stripe")
			r := ledger.Registration{ID: "o", Terms: terms(false), MovedIn: ledger.MovedIn{Source: w.source(), Payment: "p1"}}
			r.Terms.Grants[1].Key = "OLD-KEY"
			if replayFirst {
				w.state(paid("p1", "r"))
				w.wait(time.Hour)
			}
			w.do(registerAs(r))
			w.do(registerAs(r))
			w.do(func(tx *store.Tx) error { _, err := ledger.Adjust(tx, "user-9", "opening", 60, nil, ops); return err })
			w.state(paid("p1", "r"))
			w.wait(time.Hour)
			w.expect("[fulfilled] payments=1 credits=60 licenses=1 access=[course] reviews=[]")
			w.expectAnnounced()
			if key := w.order().Licenses[0].Key; key != "OLD-KEY" {
				t.Errorf("the key is %s", key)
			}
			r.ID = "o2"
			w.refused(refusal.Conflict, registerAs(r))
			r.Terms = terms(false)
			w.refused(refusal.Conflict, registerAs(r))

			w.state(refund("p1", "re", event.Returned, "49", 1))
			w.expect("[revoked] payments=1 credits=-40 licenses=0 access=[] reviews=[]")
			w.expectAnnounced("order.revoked")
		})
	}
}

func TestAMovedSubscriptionIsCreditedOnlyForNewPeriods(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.do(registerAs(ledger.Registration{ID: "o", Terms: terms(true), Attempts: []ledger.Attempt{w.attempt(ledger.BySubscription, "sub")},
		MovedIn: ledger.MovedIn{PaidThrough: event.At(start.AddDate(0, 1, 0))}}))
	w.expect("[fulfilled] payments=0 credits=0 licenses=1 access=[course to 2027-02-04] reviews=[]")
	w.state(period(1, "49"))
	w.expectAnnounced()
	w.state(period(2, "49"))
	w.expect("[fulfilled] payments=2 credits=100 licenses=1 access=[course to 2027-03-04] reviews=[]")
	w.expectAnnounced("subscription.renewed")
}

func TestASharedAccountListsStrangersWithoutReviews(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.endpoint.Shared = true
	w.state(paid("p1", "r"))
	w.state(refund("p2", "re", event.Returned, "5", 1))
	w.wait(time.Hour)
	w.expect("[] payments=1 credits=0 licenses=0 access=[] reviews=[]")
	if item := w.items[ledger.PaymentKey(w.source().Scope, "p1")]; item.List.Name == "" {
		t.Error("the payment is in no list")
	}
	w.do(register("o", terms(false), w.attempt(ledger.ByReference, "r")))
	w.expect("[fulfilled] payments=1 credits=100 licenses=1 access=[course] reviews=[]")
}

func (w *world) product(name string, links ...string) store.Rule {
	p := ledger.Product{Name: name, Terms: terms(false)}
	for _, link := range links {
		p.Links = append(p.Links, w.attempt(ledger.ByLink, link))
	}
	return func(tx *store.Tx) error { return ledger.PutProduct(tx, p) }
}

func linked(id, named, email string) event.Payment {
	p := paid(id, id)
	p.Links, p.Named, p.Email = []string{"link"}, named, email
	return p
}

func TestAProductSaleNamesItsCustomerOrUsesTheirEmail(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.do(w.product("p", "link"))
	w.state(linked("p1", "user-9", "a@example.com"))
	w.state(linked("p2", "", "B@Example.com"))
	w.state(linked("p3", "not an id", "b@example.com"))
	w.state(linked("p4", "", ""))
	w.wait(time.Hour)
	w.expect("[fulfilled fulfilled fulfilled] payments=4 credits=300 licenses=3 access=[course course] reviews=[unknown_order]")
	if got := get[ledger.Customer](w, ledger.CustomerKey("b@example.com")).Permanent; got != 200 {
		t.Errorf("the buyer has %d credits", got)
	}
}

func TestALinkServesAProductOrOrdersNeverBoth(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.do(w.product("p", "link"))
	w.refused(refusal.Conflict, register("o", terms(false), w.attempt(ledger.ByLink, "link")))
	w.refused(refusal.Conflict, w.product("q", "link"))
	w.do(w.product("p"))
	w.do(register("o", terms(false), w.attempt(ledger.ByLink, "link")))
	w.refused(refusal.Conflict, w.product("p", "link"))
}

func TestAProductWakesAnyNumberOfWaitingPayments(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	for i := range 130 {
		w.state(linked(fmt.Sprint("p", i), "user-9", ""))
	}
	w.wait(time.Hour)
	w.do(w.product("p", "link"))
	if got := get[ledger.Customer](w, ledger.CustomerKey("user-9")).Permanent; got != 13000 {
		t.Errorf("the buyer has %d credits", got)
	}
	for _, r := range all[ledger.Review](w, ledger.KindReview) {
		if r.Resolution == nil {
			t.Fatalf("review %s is still open", r.Reason)
		}
	}
}

func TestTheLargestOrderFitsOneTransaction(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	r := ledger.Registration{ID: "o", Terms: ledger.Terms{Amount: "49", Currency: "USD", Recurrence: terms(true).Recurrence},
		MovedIn: ledger.MovedIn{PaidThrough: w.now.Add(day)}}
	for i := range ledger.MaxGrants {
		r.Terms.Grants = append(r.Terms.Grants, ledger.Grant{Type: ledger.GrantLicense, Product: "pro", Key: fmt.Sprint("key", i)})
	}
	for i := range ledger.MaxNewAttempts {
		w.state(paid(fmt.Sprint("p", i), fmt.Sprint("r", i)))
		r.Attempts = append(r.Attempts, w.attempt(ledger.ByReference, fmt.Sprint("r", i)))
	}
	more := r
	more.Attempts = append(slices.Clone(r.Attempts), w.attempt(ledger.ByReference, "more"))
	w.refused(refusal.Invalid, registerAs(more))
	w.do(registerAs(r))
	w.do(registerAs(more))
	if o := w.order(); o.CountingPayments != ledger.MaxNewAttempts || len(o.Licenses) != ledger.MaxGrants {
		t.Errorf("%d payments stand, with %d licenses", o.CountingPayments, len(o.Licenses))
	}
}

func TestACheckoutThatSoldAProductCannotBeRecordedOnAnOrder(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "paddle")
	w.do(w.product("p", "link"))
	w.state(linked("txn", "o", ""))
	w.refused(refusal.Conflict, register("o", terms(false), w.attempt(ledger.ByReference, "txn")))
}

func TestASaleKeepsItsBuyersAddressHoweverLongItWaited(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.endpoint.Shared = true
	w.state(linked("p1", "user-9", "A@example.com"))
	w.do(w.product("p", "link"))
	o := all[ledger.Order](w, ledger.KindOrder)[0]
	found := false
	for key, item := range w.items {
		found = found || item.Owner == ledger.Mentioning("a@example.com") && ledger.Mentioned(key) == ledger.KindOrder.Key(o.ID)
	}
	if o.Email != "A@example.com" || !found {
		t.Errorf("the order has address %q; found by it: %t", o.Email, found)
	}
}

func TestADeliveryKeepsItsIdAfterARestoreUnlessItsOrderIsMovedBackIn(t *testing.T) {
	t.Parallel()
	first := func(w *world) string { return get[ledger.Delivery](w, ledger.DeliveryKey("o", "shop", 1)).ID }
	original, replayed, moved := sold(t), newWorld(t, "stripe"), newWorld(t, "stripe")
	replayed.wait(time.Hour)
	replayed.do(register("o", terms(false), replayed.attempt(ledger.ByReference, "r")))
	replayed.state(paid("p1", "r"))
	moved.do(registerAs(ledger.Registration{ID: "o", Terms: terms(false), MovedIn: ledger.MovedIn{Source: moved.source(), Payment: "p1"}}))
	moved.state(refund("p1", "re", event.Returned, "49", 1))
	if first(replayed) != first(original) || first(moved) == first(original) || first(moved) == "" {
		t.Errorf("original %s, replayed %s, moved %s", first(original), first(replayed), first(moved))
	}
}

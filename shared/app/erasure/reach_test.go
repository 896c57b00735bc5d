package erasure_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

const ann = "ann@example.com"

// ordersOf gives a customer an order "o", which has a checkout and a link.
func (w *world) ordersOf(customer string) {
	w.t.Helper()
	w.register("o", customer, attempt(ledger.ByReference, "checkout"), attempt(ledger.ByLink, "plain"))
}

func partial(id string) event.Payment {
	return event.Payment{IDs: []string{id}, References: []string{"checkout"}, Status: event.Partial, Received: "1", Token: "BTC"}
}

// Each case leaves the word "secret" somewhere, and says whose erasure must blank it and whose must not.
func TestErasureReachesThePersonsDetailsAndNobodyElses(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		leave  func(*world)
		theirs string
		others []string
	}{
		"the address of a sale, by customer": {func(w *world) { w.hear(through("sale", "p", "user-9", "secret@example.com")) }, "user-9", []string{"User-9", "user-90"}},
		"the address of a sale, by address":  {func(w *world) { w.hear(through("sale", "p", "user-9", "secret@example.com")) }, "Secret@example.com", []string{"ecret@example.com"}},
		"a customer id that is an address":   {func(w *world) { w.hear(through("sale", "p", "", "Secret.secret@example.com")) }, "SECRET.secret@example.com", nil},
		"an address in another case as id":   {func(w *world) { w.hear(through("sale", "p", "A.secret@example.com", "A.secret@example.com")) }, "a.secret@example.com", nil},
		"a registered address":               {func(w *world) { w.ordersOf("A.secret@example.com"); w.fulfill("o", "free") }, "A.secret@example.com", nil},
		"the name on a stray payment":        {func(w *world) { w.hear(through("stray", "p", "secret", "")) }, "secret", []string{"Secret"}},
		"a full name beside their address":   {func(w *world) { w.hear(through("stray", "p", "Ms secret", ann)) }, ann, nil},
		"a payment that names their order": {func(w *world) {
			w.ordersOf("user-9")
			p := through("plain", "p", "o", "secret@example.com")
			p.Status = event.Failed
			w.hear(p)
		}, "user-9", []string{"o"}},
		"a payment that names their order through another link": {func(w *world) {
			w.register("o", "user-9")
			w.hear(through("stray", "p", "o", "secret@example.com"))
		}, "user-9", nil},
		"a payment that became an alias": {func(w *world) {
			w.hear(through("stray", "q", "", ""))
			w.hear(through("stray", "p", "user-9", ann))
			w.hear(event.Payment{IDs: []string{"q", "p"}})
			w.unreadable(`{"payment":"q","name":"secret"}`)
		}, ann, nil},
		"a note on their order":     {func(w *world) { w.ordersOf("user-9"); w.fulfill("o", "secret") }, "user-9", []string{ann}},
		"a note with their address": {func(w *world) { w.ordersOf("user-9"); w.fulfill("o", "secret of O'Hara@example.com.") }, "o'hara@example.com", []string{"hara@example.com"}},
		"a note with a sale's address": {func(w *world) {
			w.hear(through("sale", "p", "user-9", ann))
			w.ordersOf("user-1")
			w.fulfill("o", "secret of "+ann)
		}, "user-9", nil},
		"a note on their debit": {func(w *world) {
			w.hear(through("sale", "p", "user-9", ""))
			w.do(func(tx *store.Tx) error {
				_, err := ledger.Debit(tx, "user-9", "1", ledger.Need{Credits: 1}, ledger.Operator{Note: "secret"})
				return err
			})
		}, "user-9", nil},
		"a note on an earlier review of their stray payment": {func(w *world) {
			w.hear(through("stray", "p", "user-9", ""))
			time.Sleep(time.Hour)
			w.hear(event.Payment{IDs: []string{"p"}})
			first := w.payment("p").Reviews[0].Review
			w.dismiss(first, "secret")
			w.do(func(tx *store.Tx) error {
				if p := store.Get[ledger.Payment](tx, ledger.PaymentKey(source.Scope, "p")); !tx.Loading() {
					p.Reviews[0].Decided = false
				}
				return nil
			})
			w.hear(event.Payment{IDs: []string{"p"}})
			want(w, "the review is a new one", w.payment("p").Reviews[0].Review != first, true)
		}, "user-9", nil},
		"a note on a review and a payment that their order no longer lists": {func(w *world) {
			w.ordersOf("user-9")
			w.hear(partial("p"))
			w.dismiss(w.order("o").Reviews[0], "secret")
			payment := w.order("o").Payments[0].Key
			w.do(func(tx *store.Tx) error {
				o := store.Get[ledger.Order](tx, "order#o")
				o.Unlisted.Older = ledger.KindWaiters.Key("older")
				store.Create[ledger.WaiterPage](tx, o.Unlisted.Older).Payments = []store.Key{payment}
				o.Payments = nil
				o.Reviews = strings.Fields(strings.Repeat("later ", 100))
				return nil
			})
		}, "user-9", nil},
		"a note on the review of their body": {func(w *world) { w.dismiss(w.unreadable(ann), "secret") }, ann, nil},
		"a body with their address":          {func(w *world) { w.unreadable("secret from joann@example.com") }, "joann@example.com", []string{ann}},
		"a body with their id":               {func(w *world) { w.unreadable(`{"id":"secret","type":"paid","user":"user-9"}`) }, "user-9", []string{"id", "paid", "user"}},
		"a body with their order's id":       {func(w *world) { w.ordersOf("user-9"); w.unreadable(`{"order_id":"o","a":"secret"}`) }, "user-9", []string{"o"}},
		"a body with their checkout's id":    {func(w *world) { w.ordersOf("user-9"); w.unreadable(`{"id":"checkout","a":"secret"}`) }, "user-9", []string{"checkout"}},
		"a body with their payment's id":     {func(w *world) { w.hear(through("sale", "p", "user-9", "")); w.unreadable(`{"id":"p","a":"secret"}`) }, "user-9", nil},
		"a body with their link":             {func(w *world) { w.ordersOf("user-9"); w.unreadable(`{"id":"plain","a":"secret ` + ann + `"}`) }, ann, []string{"user-9"}},
		"a body that names a customer, whose id is also another's order": {func(w *world) {
			w.register("55", "carl", attempt(ledger.ByReference, "checkout"))
			w.unreadable(`{"client_reference_id":"55","name":"secret"}`)
		}, "55", []string{"carl"}},
		"a body that names an order, whose id is also another customer's": {func(w *world) {
			w.ordersOf("bob")
			w.unreadable(`{"client_reference_id":"o","name":"secret"}`)
		}, "bob", []string{"o"}},
		"a body with the provider's number for a customer": {func(w *world) { w.unreadable(`{"customer_id":42,"a":"secret ` + ann + `"}`) }, ann, []string{"42"}},
		"a body whose fields only its endpoint knows": {func(w *world) {
			a := w.unreadableArrival(`{"acct":"user-9","name":"secret"}`)
			a.Partly = &event.Payment{Named: "user-9"}
			w.do(func(tx *store.Tx) error { ledger.ApplyArrival(tx, a); return nil })
			want(w, "items with the id", w.holding(`"named"`), nil)
		}, "user-9", nil},
		"a registered address in another case, with its debit": {func(w *world) {
			w.ordersOf("Ann@Example.com")
			w.fulfill("o", "secret")
			w.do(func(tx *store.Tx) error {
				_, err := ledger.Debit(tx, "Ann@Example.com", "1", ledger.Need{Credits: 1}, ledger.Operator{Note: "secret"})
				return err
			})
		}, ann, nil},
		"a note with the address of their stray payment": {func(w *world) {
			w.hear(through("stray", "p", "user-9", ann))
			w.ordersOf("user-1")
			w.fulfill("o", "secret of "+ann)
		}, "user-9", nil},
		"a stray payment of a customer whose id is also an order's": {func(w *world) {
			w.register("55", "carl")
			w.hear(through("stray", "p", "55", "secret@example.com"))
		}, "55", nil},
		"a body of a conflicting event": {func(w *world) {
			w.ordersOf("user-9")
			a := w.arrival(new(partial("p")))
			key, first := a.Admit()
			a.Body = []byte("secret")
			a.Facts.Payment = &event.Payment{IDs: []string{"p"}, References: []string{"checkout"}, Status: event.Paid}
			_, second := a.Admit()
			key, rival, err := a.Conflict(key, second, first)
			w.must(err)
			w.do(func(tx *store.Tx) error { *store.Get[ledger.Event](tx, key) = *rival; return nil })
		}, "user-9", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			play(t, func(w *world) {
				c.leave(w)
				before := w.holding("secret")
				want(w, "it is stored", len(before) > 0, true)
				for _, other := range c.others {
					w.erase(other)
					want(w, "items that hold it after erasing "+other, w.holding("secret"), before)
				}
				w.erase(c.theirs)
				want(w, "items that hold it", w.holding("secret"), nil)
			})
		})
	}
}

func TestABodyIsFoundByEachOfManyAddresses(t *testing.T) {
	t.Parallel()
	play(t, func(w *world) {
		var addresses []string
		for n := range 81 {
			addresses = append(addresses, fmt.Sprint(n, "@example.com"))
		}
		w.unreadable(strings.Join(addresses, " "))
		mentions := 0
		for key := range w.Dump() {
			if key.Kind() == ledger.KindMention && ledger.Mentioned(key).Kind() == ledger.KindBody {
				mentions++
			}
		}
		want(w, "the ways to the body", mentions, len(addresses))
		want(w, "items changed", w.erase(addresses[80]).Items, 1)
	})
}

func TestATagOutlastsItsLatestBody(t *testing.T) {
	t.Parallel()
	play(t, func(w *world) {
		for _, pause := range []time.Duration{0, ledger.BodyLife, time.Hour} {
			time.Sleep(pause)
			w.unreadable(ann)
			for key := range w.Dump() {
				if key.Kind() == ledger.KindTag {
					want(w, "the tag lasts", read[ledger.Tag](w, key).Expires >= event.At(time.Now().Add(ledger.BodyLife)), true)
				}
			}
		}
	})
}

func TestErasureLeavesOurOwnWordsAndOtherCustomersIds(t *testing.T) {
	t.Parallel()
	play(t, func(w *world) {
		w.hear(through("sale", "gift", "bob@example.com", ann))
		w.hear(through("sale", "own", "user-9", "shared@example.com"))
		w.hear(through("sale", "colleague", "user-1", "shared@example.com"))
		w.ordersOf("user-9")
		w.hear(partial("p"))
		w.hear(event.Payment{IDs: []string{"p"}, Status: event.Paid})
		w.erase(ann)
		w.erase("user-9")
		w.finish()
		want(w, "the customer of the gift", w.order(w.payment("gift").Order).Customer, "bob@example.com")
		want(w, "a customer id that is no address", w.order("o").Customer, "user-9")
		want(w, "a colleague's order", w.order(w.payment("colleague").Order).Email, "shared@example.com")
		want(w, "items with a blanked note", w.holding("(erased)"), nil)
	})
}

func TestAnErasedPaymentStillReachesItsBuyerAndNoEventBringsTheDetailsBack(t *testing.T) {
	t.Parallel()
	for named, customer := range map[string]string{"": ann, "user-9": "user-9"} {
		play(t, func(w *world) {
			w.hear(through("later", "p", named, "Ann@example.com"))
			w.erase(customer)
			w.hear(through("later", "p", "", "Ann@example.com"))
			w.putProduct("later")
			want(w, "the credits", w.credits(customer), 100)
			want(w, "items with the address", w.holding("@example.com"), nil)
			want(w, "items with the name", w.holding("user-9"), nil)
			want(w, "the credits of the pseudonym", w.credits(w.order(w.payment("p").Order).Customer), 0)
		})
	}
}

func TestADeliverySaysWhetherItsCustomerIsAPseudonym(t *testing.T) {
	t.Parallel()
	flagged := []store.Kind{ledger.KindDelivery}
	for customer, holders := range map[string][]store.Kind{"user-9": nil, ann: flagged} {
		play(t, func(w *world) {
			w.hear(through("sale", "p", customer, ann))
			want(w, "items with the flag before the erasure", w.holding(`pseudonym\":true`), nil)
			w.erase(customer)
			want(w, "items with the flag after that of "+customer, w.holding(`pseudonym\":true`), holders)
		})
	}
}

func TestAnErasedPaymentStillFindsTheOrderThatItNamed(t *testing.T) {
	t.Parallel()
	play(t, func(w *world) {
		w.hear(through("plain", "p", "o", ann))
		w.erase(ann)
		want(w, "the name", w.payment("p").Facts.Named, "")
		w.register("o", "user-9")
		w.do(func(tx *store.Tx) error { return ledger.AddAttempt(tx, "o", attempt(ledger.ByLink, "plain")) })
		want(w, "the order's status", w.order("o").Status, ledger.Fulfilled)
	})
}

func TestAnErasedPaymentStaysErasedWhenItBecomesAnAlias(t *testing.T) {
	t.Parallel()
	play(t, func(w *world) {
		w.hear(through("later", "kept", "", ""))
		w.hear(through("later", "alias", "", ann))
		w.erase(ann)
		joined := through("later", "kept", "", ann)
		joined.IDs = []string{"kept", "alias"}
		w.hear(joined)
		w.putProduct("later")
		want(w, "items with the address", w.holding(ann), nil)
		want(w, "the credits", w.credits(ann), 100)
	})
}

func TestAFinishedErasureLeavesNoMentionOfTheAddress(t *testing.T) {
	t.Parallel()
	play(t, func(w *world) {
		w.hear(through("sale", "p", "user-9", ann))
		want(w, "what leads from the address at first", w.holding(ledger.Mentioning(ann)), []store.Kind{ledger.KindMention})
		w.erase(ann)
		w.finish()
		want(w, "what leads from it afterwards", w.holding(ledger.Mentioning(ann)), nil)
	})
}

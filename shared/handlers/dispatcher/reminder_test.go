package dispatcher_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/app/auth"
	"github.com/paidonce/paidonce/shared/app/service"
	"github.com/paidonce/paidonce/shared/domain/destination"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func (w *mailWorld) ask(address string) error {
	return service.New(w.Stack.Stack, "", auth.Caller{}).Recover(w.t.Context(), address)
}

func (w *mailWorld) recoverFor(address string) {
	w.t.Helper()
	w.must(w.ask(address))
	w.drain()
}

// sellQuietly fulfills an order that has no destination.
func (w *mailWorld) sellQuietly(id, address string) {
	w.t.Helper()
	w.sellAs(ledger.Registration{ID: id, Email: address, Terms: termsVia()})
	time.Sleep(time.Second)
}

// wantOrdersMailed requires one mail for each of some orders, and no other.
func (w *mailWorld) wantOrdersMailed(ids ...string) {
	w.t.Helper()
	w.wantMail(len(ids))
	for _, id := range ids {
		if !strings.Contains(fmt.Sprint(w.box.All()), w.order(id).Licenses[0].Key) {
			w.t.Errorf("order %s was not mailed", id)
		}
	}
}

func TestARequestMakesTheSameCallsForAKnownAndAnUnknownAddress(t *testing.T) {
	t.Parallel()
	playMail(t, func(w *mailWorld) {
		w.sellQuietly("o", ann)
		for _, address := range []string{ann, "nobody@example.com"} {
			var calls []string
			w.Fault = func(operation string) string { calls = append(calls, operation); return "" }
			w.must(w.ask(address))
			if want := []string{"BatchGetItem", "PutItem", "SendMessageBatch"}; !slices.Equal(calls, want) {
				w.t.Errorf("asking for %s made the calls %v", address, calls)
			}
		}
		w.Fault = nil
		w.drain()
		w.wantOrdersMailed("o")
		for _, key := range w.keysOf(ledger.KindReminder) {
			keys := peek[ledger.Reminder](w.world, key).IndexKeys()
			if stored := string(key) + w.Dump()[key]; strings.Contains(stored, "example") || keys.Due != 0 || keys.Expires != event.At(time.Now().Add(24*time.Hour)) {
				w.t.Errorf("%s has %+v", stored, keys)
			}
		}
	})
}

func TestOnlyTextThatIsNoAddressIsRefused(t *testing.T) {
	t.Parallel()
	playMail(t, func(w *mailWorld) {
		for _, text := range []string{"", "ann", "Ann <" + ann + ">", ann + ", bob@example.com", ann + "\r\nBcc: bob@example.com"} {
			if refused, ok := errors.AsType[*refusal.Error](w.ask(text)); !ok || refused.Code != refusal.Invalid {
				w.t.Errorf("%q gave %v", text, refused)
			}
		}
		w.must(w.ask(" " + ann + "\n"))
	})
}

func TestAnAddressIsRecoveredThreeTimesADayInAnyLetterCase(t *testing.T) {
	t.Parallel()
	playMail(t, func(w *mailWorld) {
		w.sellQuietly("o", "Ann@Example.com")
		for _, address := range []string{ann, "ANN@example.com", "ann@EXAMPLE.com", "aNN@example.com"} {
			w.recoverFor(address)
			time.Sleep(time.Hour)
		}
		w.wantMail(3)
		time.Sleep(20*time.Hour - time.Second)
		w.recoverFor(ann)
		w.wantMail(3)
		time.Sleep(time.Second)
		w.recoverFor(ann)
		w.recoverFor(ann)
		w.wantMail(4, "Somebody asked")
		if n, to := len(w.keysOf(ledger.KindDelivery)), w.box.All()[3].To; n != 3 || to != "Ann@Example.com" {
			w.t.Errorf("the outbox has %d items, and the mail went to %s", n, to)
		}
	})
}

func TestRacingRequestsAreRecoveredThreeTimes(t *testing.T) {
	t.Parallel()
	w, _ := onLoopback(t)
	w.sellAs(ledger.Registration{ID: "o", Email: ann, Terms: termsVia()})
	var requests sync.WaitGroup
	for range 12 {
		requests.Go(func() {
			if err := w.ask(ann); err != nil {
				t.Error(err)
			}
		})
	}
	requests.Wait()
	w.drain()
	w.wantMail(3)
}

func TestOnlyStandingOrdersThatWereBoughtWithTheAddressAreRecovered(t *testing.T) {
	t.Parallel()
	playMail(t, func(w *mailWorld) {
		w.sellQuietly("erased", ann)
		w.erase(ann)
		w.sellQuietly("own", ann)
		w.sellQuietly("other", "bob@example.com")
		w.sellQuietly("revoked", ann)
		w.revoke("revoked")
		w.sellAs(ledger.Registration{ID: "by-id", Customer: ann, Terms: termsVia()})
		w.sellAs(ledger.Registration{ID: "by-capitals", Customer: "ANN@example.com", Terms: termsVia()})
		w.sellAs(ledger.Registration{ID: "gift", Customer: ann, Email: "bob@example.com", Terms: termsVia()})
		w.Must(func(tx *store.Tx) error {
			return ledger.RegisterOrder(tx, ledger.Registration{ID: "unpaid", Email: ann, Terms: termsVia()})
		})
		w.recoverFor(ann)
		w.wantOrdersMailed("own", "by-id", "by-capitals")
	})
}

func TestARecoveryMailsTheLatestOrdersThatStand(t *testing.T) {
	t.Parallel()
	playMail(t, func(w *mailWorld) {
		var standing []string
		for n := range 3 * ledger.MaxReminderOrders {
			id := fmt.Sprint("o", n)
			w.sellQuietly(id, ann)
			if n < 15 {
				standing = append(standing, id)
			} else {
				w.revoke(id)
			}
		}
		w.recoverFor(ann)
		w.wantOrdersMailed(standing[len(standing)-ledger.MaxReminderOrders:]...)
	})
}

func TestARecoveryGoesThroughTheOrdersOwnDestinationOrElseTheFirst(t *testing.T) {
	t.Parallel()
	playMail(t, func(w *mailWorld) {
		w.addMailer("alpha", "alpha@shop.example")
		w.sell("own", ann)
		w.sellQuietly("none", "bob@example.com")
		w.recoverFor(ann)
		w.recoverFor("bob@example.com")
		if own, other := w.box.To(ann)[1].From, w.box.To("bob@example.com")[0].From; own != sender || other != "alpha@shop.example" {
			w.t.Errorf("they came from %s and %s", own, other)
		}
	})
}

func TestWithNoMailDestinationARecoveryEndsUnsent(t *testing.T) {
	t.Parallel()
	playMail(t, func(w *mailWorld) {
		w.must(w.Destinations.Update(w.t.Context(), "buyer", func(destination.Destination, bool) (destination.Destination, error) {
			return destination.Destination{URL: "https://127.0.0.1/hook"}, nil
		}))
		w.sellQuietly("o", ann)
		w.recoverFor(ann)
		if r := peek[ledger.Reminder](w.world, w.keysOf(ledger.KindReminder)[0]); r.Due != 0 || len(w.keysOf(ledger.KindDelivery)) > 0 {
			w.t.Errorf("the table has %v", w.Dump())
		}
	})
}

func TestARecoveryPassesAnUncertainMailAndOpensNoReview(t *testing.T) {
	t.Parallel()
	playMail(t, func(w *mailWorld) {
		w.fault.Store(exception(500, "InternalFailure", ""))
		key := w.sell("o", ann)
		w.drain()
		w.recoverFor(ann)
		w.fault.Store(exception(400, "MessageRejected", ""))
		w.recoverFor(ann)
		if w.calls.Load() != 3 || w.health().Failures != 2 {
			w.t.Errorf("SES got %d requests, and the health is %+v", w.calls.Load(), w.health())
		}
		w.fault.Store(nil)
		w.recoverFor(ann)
		w.wantOrdersMailed("o")
		w.wantDelivery(key, ledger.Uncertain, "500")
		w.wantReview(ledger.DeliveryUncertain, "SES cannot say")
	})
}

func TestRequestsThatKeepFailingOpenNoReview(t *testing.T) {
	t.Parallel()
	playMail(t, func(w *mailWorld) {
		w.sellQuietly("o", ann)
		w.must(w.ask(ann))
		key := w.keysOf(ledger.KindReminder)[0]
		w.Fault = func(operation string) string { return map[string]string{"Query": "AccessDeniedException"}[operation] }
		for range 7 {
			if w.invoke(key, time.Minute) {
				w.t.Fatal("it was served without the index")
			}
		}
		w.Fault = nil
		w.drain()
		w.wantOrdersMailed("o")
		if reviews := w.keysOf(ledger.KindReview); len(reviews) > 0 {
			w.t.Errorf("it opened %v", reviews)
		}
	})
}

// recoverWhileThrottled leaves an address's recovery waiting to be sent again.
func (w *mailWorld) recoverWhileThrottled(address string) {
	w.t.Helper()
	w.fault.Store(exception(429, "TooManyRequestsException", ""))
	w.recoverFor(address)
	w.fault.Store(nil)
}

func TestAnErasureStopsARecoveryThatIsUnderWay(t *testing.T) {
	t.Parallel()
	playMail(t, func(w *mailWorld) {
		w.sellQuietly("o", ann)
		w.recoverWhileThrottled(ann)
		w.must(w.ask(ann))
		w.erase(ann)
		w.drain()
		w.dispatch(w.order("o").Unsequenced[0])
		w.wantMail(0)
		if table := fmt.Sprint(w.Dump()); strings.Contains(table, ann) {
			w.t.Errorf("the address is still in %s", table)
		}
	})
}

func TestARepairLeavesARecoveryToBeSent(t *testing.T) {
	t.Parallel()
	playMail(t, func(w *mailWorld) {
		w.sellQuietly("o", ann)
		w.recoverWhileThrottled(ann)
		// Of the commit that served the first request, the restore kept only the delivery.
		key := w.order("o").Unsequenced[0]
		w.Must(func(tx *store.Tx) error {
			store.Get[ledger.Order](tx, ledger.KindOrder.Key("o")).Unsequenced = nil
			r := store.Get[ledger.Reminder](tx, w.keysOf(ledger.KindReminder)[0])
			r.Served = 0
			r.Due = store.ASAP
			return nil
		})
		for _, stage := range ledger.RepairStages() {
			for item := range w.Dump() {
				w.Must(func(tx *store.Tx) error { ledger.Repair(tx, stage, item, event.At(time.Now())); return nil })
			}
		}
		w.drain()
		w.dispatch(key)
		w.wantOrdersMailed("o")
	})
}

package ledger_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file tears one thing at a time, and checks what the repair makes of it before anything is replayed.

// mend runs one stage once on one item, and returns the kinds of item that it wrote, each once.
func (w *world) mend(stage ledger.RepairStage, key store.Key, restoredTo event.Time) (kinds []store.Kind) {
	w.t.Helper()
	w.watch = func(puts []store.Item) {
		for _, item := range puts {
			kinds = append(kinds, item.Key.Kind())
		}
	}
	expectEqual(w, "the repair's error", w.commit(func(tx *store.Tx) error { ledger.Repair(tx, stage, key, restoredTo); return nil }), nil)
	w.watch = nil
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// loses removes every item of some kinds.
func loses(kinds ...store.Kind) step {
	return func(w *world) {
		maps.DeleteFunc(w.items, func(key store.Key, _ store.Item) bool { return slices.Contains(kinds, key.Kind()) })
	}
}

// keepsFromBefore plays some steps, and then puts the items of one kind back as they were.
func keepsFromBefore(kind store.Kind, steps ...step) step {
	return func(w *world) {
		before := w.copy()
		w.after(steps...).after(loses(kind))
		for _, key := range before.keysOf(kind) {
			w.items[key] = before.items[key]
		}
	}
}

// stored returns a payment as it is stored, with no worker run first.
func (w *world) stored(id string) *ledger.Payment { return get[ledger.Payment](w, w.paymentKey(id)) }

func TestAPendingEventIsAppliedByTheRepairOnlyIfItWasNextOrItsPaymentWaitsForIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		unsettled  bool
		restoredTo time.Duration
		applied    bool
	}{
		"received at the restore point":         {false, 0, true},
		"received after it":                     {false, -time.Millisecond, false},
		"just after it, for a torn payment":     {true, -5 * time.Minute, true},
		"long after it, for a torn payment too": {true, -5*time.Minute - time.Millisecond, false},
	} {
		w := sold(t)
		if c.unsettled {
			alter(w, w.paymentKey("p1"), func(p *ledger.Payment) { p.State = "" })
		}
		key := w.store(w.arrival("evt", join("p1")).Admit())
		for _, stage := range []ledger.RepairStage{ledger.RepairKeys, ledger.RepairOrders, ledger.RepairPayments} {
			expectEqual(w, "what the stage "+string(stage)+" writes", w.mend(stage, key, w.now), nil)
		}
		w.mend(ledger.RepairEvents, key, w.now.Add(c.restoredTo))
		expectEqual(w, name, w.items[key].Due == 0, c.applied)
	}
}

func TestTheRepairAppliesNoEventThatCannotBeApplied(t *testing.T) {
	t.Parallel()
	for _, edit := range []func(*ledger.Arrival){
		func(a *ledger.Arrival) { a.Facts.Mode = event.Test },
		func(a *ledger.Arrival) { a.Facts.Account = "another" },
	} {
		w := registered(t)
		w.store(edited(w.arrival("evt", paid("p1", "r")), edit).Admit())
		w.wait(0)
		expectEqual(w, "what is mended", w.repair(w.now), nil)
	}
}

func TestAStatementThatItsOrderLacksIsAppliedAgain(t *testing.T) {
	t.Parallel()
	w := shop(t).after(basicMonth(), keepsFromBefore(ledger.KindOrder, statement("end", cancelled(20, "basic"))))
	w.repair(w.now)
	expectEqual(w, "whether the subscription is cancelled", w.sale().Subscriptions[0].Cancelled, true)
}

func TestABodyIsKeptOnlyIfItsEventHasHandedItOver(t *testing.T) {
	t.Parallel()
	w, key := unreadable(t, []byte("{"))
	body := w.keysOf(ledger.KindBody)[0]
	for name, c := range map[string]struct {
		tear  step
		freed bool
	}{
		"whole":            {func(*world) {}, false},
		"no event":         {loses(ledger.KindEvent), true},
		"still an event's": {func(w *world) { alter(w, key, func(e *ledger.Event) { e.Body = &ledger.Body{Size: 1} }) }, true},
	} {
		torn := w.copy().after(c.tear)
		torn.mend(ledger.RepairKeys, body, w.now)
		expectEqual(w, name, len(torn.keysOf(ledger.KindBody)) == 0, c.freed)
	}
}

func TestALostReviewOfAnEventGetsItsEvidenceBack(t *testing.T) {
	t.Parallel()
	w, _ := unreadable(t, []byte("{"))
	w.after(loses(ledger.KindReview)).repair(w.now)
	w.expectText(w.review(ledger.UnreadableEvent).Evidence, "not JSON")
}

func TestARefThatItsOrderDoesNotHaveIsReleased(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	w.after(keepsFromBefore(ledger.KindOrder, does(register("o", terms(true), w.attempt(ledger.ByReference, "r2"), w.attempt(ledger.BySubscription, "sub2")))))
	w.repair(w.now)
	w.do(func(tx *store.Tx) error {
		return ledger.RegisterOrder(tx, ledger.Registration{ID: "x", Customer: "user-7", Terms: terms(true), Attempts: []ledger.Attempt{w.attempt(ledger.ByReference, "r2"), w.attempt(ledger.BySubscription, "sub2")}})
	})
}

func TestLostRefsAndDeliveriesAreWrittenTenInACommit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	references := numbered(12, "r", func(id string) ledger.Attempt { return w.attempt(ledger.ByReference, id) })
	w.do(register("o", terms(false), append(references, w.attempt(ledger.ByLink, "link"))...))
	alter(w, ledger.RefKey(w.source().Scope, ledger.ByLink, "link"), func(ref *ledger.Ref) { *ref = ledger.Ref{Product: "gone"} })
	for _, a := range references {
		delete(w.items, ledger.RefKey(a.Scope, a.Kind, a.ID))
	}
	for _, want := range []int{11, 13} {
		w.mend(ledger.RepairOrders, orderKey, w.now)
		expectEqual(w, "the refs", len(w.keysOf(ledger.KindRef)), want)
	}
	expectEqual(w, "whether the link is for orders", get[ledger.Ref](w, ledger.RefKey(w.source().Scope, ledger.ByLink, "link")).ForOrders, true)

	w = sold(t)
	for range 6 {
		w.after(does(revokeByHand), does(fulfillByHand))
	}
	w.after(loses(ledger.KindDelivery))
	for _, want := range []int{10, 13} {
		w.mend(ledger.RepairOrders, orderKey, w.now)
		expectEqual(w, "the deliveries", len(w.keysOf(ledger.KindDelivery)), want)
	}
}

func TestALostDeliveryGetsTheTypeThatItsOrdersHistoryShows(t *testing.T) {
	t.Parallel()
	w := sold(t).after(deliversAll, does(redeliver("shop")), does(revokeByHand), does(fulfillByHand))
	want := w.announced()
	lost := w.copy().after(loses(ledger.KindDelivery))
	lost.repair(w.now)
	lost.expectAnnounced(want...)

	alter(w, orderKey, func(o *ledger.Order) { o.History = o.History[len(o.History)-3:] })
	w.after(loses(ledger.KindDelivery)).repair(w.now)
	expectEqual(w, "the type of one that the history has dropped", w.announced()[1], string(ledger.OrderUpdated))
}

func TestAnOrderThatCountedSomethingTwiceCountsItOnce(t *testing.T) {
	t.Parallel()
	for name, tear := range map[string]func(*ledger.Order){
		"a payment":      func(o *ledger.Order) { o.CountingPayments++ },
		"a subscription": func(o *ledger.Order) { o.Subscriptions = append(o.Subscriptions, o.Subscriptions[0]) },
	} {
		w := newWorld(t, "stripe")
		w.do(register("o", terms(true), w.attempt(ledger.BySubscription, "sub"), w.attempt(ledger.BySubscription, "sub2")))
		w.after(pays(period(1, "49.00")), reports(active(0, "own", 1)), secondTrial(10, "own"))
		alter(w, orderKey, tear)
		w.repair(w.now)
		expectEqual(w, "the payments and subscriptions after "+name, []int{w.order().CountingPayments, len(w.order().Subscriptions)}, []int{1, 2})
	}
}

func TestAnOrderThatMayHaveUnlistedPaymentsKeepsItsCount(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		listed int
		tear   func(*ledger.Order)
		want   int
	}{
		"a short list":     {89, func(*ledger.Order) {}, 1},
		"one nearly full":  {90, func(*ledger.Order) {}, 2},
		"unlisted ones":    {1, func(o *ledger.Order) { o.Unlisted.Payments = []store.Key{"payment#old"} }, 2},
		"a page of others": {1, func(o *ledger.Order) { o.Unlisted.Older = "waiters#old" }, 2},
	} {
		w := sold(t)
		alter(w, orderKey, func(o *ledger.Order) {
			o.CountingPayments++
			c.tear(o)
			for _, key := range numbered(c.listed-1, "pending", w.paymentKey) {
				o.Payments = append(o.Payments, ledger.OrderPayment{Key: key})
			}
		})
		for _, listed := range w.order().Payments[1:] {
			alter(w, listed.Key, func(p *ledger.Payment) { p.Order = "o" })
		}
		w.mend(ledger.RepairOrders, orderKey, w.now)
		expectEqual(w, "the count with "+name, w.order().CountingPayments, c.want)
	}
}

func TestAPaymentThatIsBehindItsOrderWaitsForItsEventAndOneThatIsAheadIsSettled(t *testing.T) {
	t.Parallel()
	lost, won := pays(dispute("p1", event.Returned, 1)), pays(dispute("p1", event.Kept, 2))
	for name, c := range map[string]struct {
		before, torn []step
		older        store.Kind
		waits        bool
	}{
		"it lacks its refund":           {nil, []step{refunds("p1")}, ledger.KindPayment, true},
		"the order lacks that":          {nil, []step{refunds("p1")}, ledger.KindOrder, false},
		"the order lacks a won dispute": {[]step{lost}, []step{won}, ledger.KindOrder, false},
	} {
		w := sold(t).after(c.before...).after(keepsFromBefore(c.older, c.torn...))
		for _, key := range w.keysOf(ledger.KindDelivery) {
			w.mend(ledger.RepairKeys, key, w.now)
		}
		for range 3 {
			w.mend(ledger.RepairOrders, orderKey, w.now)
		}
		expectEqual(w, "when it is due if "+name, w.stored("p1").Due, map[bool]event.Time{true: w.now.Add(w.policy.Wait), false: store.ASAP}[c.waits])
		expectEqual(w, "whether the stage of payments leaves it", w.mend(ledger.RepairPayments, w.paymentKey("p1"), w.now) == nil, c.waits)
	}
}

func TestAnOrderLetsGoOfAPaymentThatARestoreFindsElsewhere(t *testing.T) {
	t.Parallel()
	w := registered(t)
	w.alsoRegister(false)
	w.stray(paid("p1", "lost"))
	w.do(w.correct("p1", ledger.Move, "o"))
	before := w.items[orderKey]
	w.do(w.correct("p1", ledger.Move, "x"))
	w.items[orderKey] = before
	w.repair(w.now)
	w.expectCredits(0, 100)
	expectEqual(w, "the payment's order", w.payment("p1").Order, "x")

	w = underpaid(t).after(loses(ledger.KindPayment))
	w.mend(ledger.RepairOrders, orderKey, w.now)
	expectEqual(w, "the payments of an order that never booked the lost one", len(w.order().Payments), 0)
}

func TestTheLostPaymentOfAMovedInOrderIsMadeAnewAndGivesNothing(t *testing.T) {
	t.Parallel()
	for recurring, through := range map[bool]event.Time{false: 0, true: on(30)} {
		w := newWorld(t, "stripe")
		w.do(registerAs(ledger.Registration{ID: "o", Terms: terms(recurring), MovedIn: ledger.MovedIn{Source: w.source(), Payment: "old", PaidThrough: through}}))
		describe := func() string { p := w.payment("old"); return fmt.Sprint(w, p.State, p.Decision, p.Fixed, p.Counts) }
		want := describe()
		w.after(loses(ledger.KindPayment)).repair(w.now)
		expectEqual(w, "the table", describe(), want)

		w.after(loses(ledger.KindOrder)).repair(w.now)
		expectEqual(w, "the payments once the order is lost", w.keysOf(ledger.KindPayment), nil)
	}
}

func TestAPaymentWhoseOrderIsLostWaitsForItsEventsAndIsThenAskedAboutAgain(t *testing.T) {
	t.Parallel()
	w := registered(t)
	w.stray(paid("p1", "lost"))
	w.do(w.decide(ledger.UnknownOrder, ledger.Fulfill, "o"))
	w.after(loses(ledger.KindOrder)).repair(w.now)
	p := w.stored("p1")
	expectEqual(w, "the payment", fmt.Sprint(p.State, p.Decision, p.ByHand, p.Due, p.Events[0].Status), fmt.Sprint(ledger.Waiting, ledger.Action(""), false, w.now.Add(w.policy.Wait), ""))
	w.wait(w.policy.Wait)
	w.expectReviews(ledger.UnknownOrder)
}

func TestAPaymentThatMissedItsWakingIsSettledUnlessAWorkerIsAboutTo(t *testing.T) {
	t.Parallel()
	registers := func(w *world) { w.do(register("o", terms(false), w.attempt(ledger.ByReference, "r"))) }
	missed := func() *world {
		return newWorld(t, "stripe").after(pays(paid("p1", "r")), keepsFromBefore(ledger.KindPayment, registers))
	}
	for name, c := range map[string]struct {
		due     time.Duration
		events  step
		settled bool
	}{
		"in its first wait":                    {15 * time.Minute, func(*world) {}, true},
		"in its first wait, with no events":    {15 * time.Minute, loses(ledger.KindEvent), true},
		"due now":                              {0, func(*world) {}, false},
		"in a later wait, with its events":     {time.Hour, func(*world) {}, true},
		"in a later wait, for its lost events": {time.Hour, loses(ledger.KindEvent), false},
	} {
		w := missed().after(loses(ledger.KindOrder, ledger.KindClaim, ledger.KindLicense, ledger.KindDelivery, ledger.KindCustomer, ledger.KindRef), c.events)
		w.after(registers)
		alter(w, w.paymentKey("p1"), func(p *ledger.Payment) { p.Due = w.now.Add(c.due) })
		expectEqual(w, "what an earlier stage writes", w.mend(ledger.RepairEvents, w.paymentKey("p1"), w.now), nil)
		w.mend(ledger.RepairPayments, w.paymentKey("p1"), w.now)
		expectEqual(w, "whether it is settled "+name, w.stored("p1").State == ledger.Accepted, c.settled)
	}
}

func TestAPaymentsEventsGetTheStatusThatItHasNotedUnlessTheyArePending(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe").after(pays(paid("p1", "lost")))
	key := w.keysOf(ledger.KindEvent)[0]
	for due, want := range map[event.Time]ledger.EventStatus{0: ledger.EventWaiting, on(1): ledger.EventPending} {
		alter(w, key, func(e *ledger.Event) { e.Status, e.Due = ledger.EventPending, due })
		w.mend(ledger.RepairPayments, w.paymentKey("p1"), w.now)
		expectEqual(w, "the status", get[ledger.Event](w, key).Status, want)
	}
}

func TestALostFetchOrAnswerIsAskedForAgain(t *testing.T) {
	t.Parallel()
	w := connectedShop(t).after(pays(checkout("", "15.00")))
	expectEqual(w, "what is mended while the fetch is open", w.repair(w.now), nil)
	w.after(loses(ledger.KindFetch)).repair(w.now)
	expectEqual(w, "the fetches after one was lost", len(w.openFetches()), 1)
	fetch := w.openFetches()[0]
	w.after(answersFetches, loses(ledger.KindEvent))
	expectEqual(w, "what an earlier stage writes", w.mend(ledger.RepairEvents, fetch, w.now), nil)
	w.mend(ledger.RepairPayments, fetch, w.now)
	expectEqual(w, "the fetches after an answer was lost", len(w.openFetches()), 1)
}

func TestAHeldDeliveryGoesIfTheOneBeforeItIsDone(t *testing.T) {
	t.Parallel()
	w := sold(t).after(does(revokeByHand))
	held := w.items[secondDelivery]
	w.dispatch(firstDelivery, manual, ledger.TaskSend, ledger.Done)
	w.items[secondDelivery] = held
	expectEqual(w, "what an earlier stage writes", w.mend(ledger.RepairEvents, secondDelivery, w.now), nil)
	w.mend(ledger.RepairPayments, secondDelivery, w.now)
	w.begin(secondDelivery, manual, ledger.TaskSend)
}

func TestALostCustomerIsSummedUpFromTheirOwnOrdersOnly(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.alsoRegister(false)
	w.do(func(tx *store.Tx) error { return ledger.FulfillOrder(tx, "x", ops) })
	alter(w, orderKey, func(o *ledger.Order) { o.EarlyCredits = 100 })
	// An index that lags may still file an order under its former customer.
	w.items["order#x"] = edited(w.items["order#x"], func(item *store.Item) { item.Owner = ledger.OrdersOf("user-9") })
	w.after(loses(ledger.KindCustomer, ledger.KindEntry)).repair(w.now)
	expectEqual(w, "the credits", w.credits(), "100")
	expectEqual(w, "whether their history has an order's early credits", w.customer().HasEarlyCredits, true)
}

func TestAPriceThatWasAddedLateIsGivenOnceWhicheverSideLacksIt(t *testing.T) {
	t.Parallel()
	for _, bought := range []event.Payment{
		cart("c", item("pack", 1, "10.00"), item("new", 1, "5.00")),
		invoice("c", cycle("basic", 1, "10.00", 0, 30), item("new", 1, "5.00")),
	} {
		adds := offers("new", once(creditsOf(7), entitlement("new")))
		want := shop(t).after(pays(bought), adds).has()
		for _, older := range []store.Kind{ledger.KindOrder, ledger.KindPayment} {
			w := shop(t).after(pays(bought), keepsFromBefore(older, adds))
			w.repair(w.now)
			w.expectHas(want)
		}
	}
}

func TestOfAnOrderWithUnlistedPaymentsOnlyTheTimelineShowsOneThatItLacks(t *testing.T) {
	t.Parallel()
	for lacks, renews := range map[bool]step{
		true:  keepsFromBefore(ledger.KindOrder, pays(period(2, "49.00"))),
		false: pays(period(2, "49.00")),
	} {
		w := subscribed(t, "stripe").after(pays(period(1, "49.00")), renews)
		alter(w, orderKey, func(o *ledger.Order) { o.Payments, o.Unlisted.Older = o.Payments[:1], "waiters#old" })
		w.mend(ledger.RepairOrders, w.paymentKey("m2"), w.now)
		expectEqual(w, "whether the order lists it anew", len(w.order().Payments) == 2, lacks)
	}
}

func TestAnEventThatItsPaymentOrItsRefLacksIsAppliedAgain(t *testing.T) {
	t.Parallel()
	w := sold(t).after(keepsFromBefore(ledger.KindPayment, pays(join("p1"))))
	w.repair(w.now)
	expectEqual(w, "the events that the payment lists", len(w.payment("p1").Events), 2)

	w = newWorld(t, "stripe").after(reports(cancelled(0, "own")), loses(ledger.KindRef))
	w.repair(w.now)
	expectEqual(w, "whether the subscription is known as cancelled", get[ledger.Ref](w, ledger.RefKey(w.source().Scope, ledger.BySubscription, "sub")).Subscription.Cancelled, true)
}

func TestAPeriodsFulfillmentKeyIsKeptUnderAnyIDOfItsPayment(t *testing.T) {
	t.Parallel()
	for _, ids := range [][]string{{"m1", "charge"}, {"charge", "m1"}} {
		w := subscribed(t, "stripe").after(pays(period(1, "49.00")), pays(join(ids...)))
		claim := ledger.KindClaim.Key("o", event.Digest(string(w.paymentKey("charge"))))
		stray := ledger.KindClaim.Key("o", event.Digest(string(w.paymentKey("another"))))
		for key, kept := range map[store.Key]bool{claim: true, stray: false} {
			alter(w, key, func(c *ledger.Claim) { c.At = w.now })
			expectEqual(w, "whether the repair keeps it", w.mend(ledger.RepairKeys, key, w.now) == nil, kept)
		}
	}
}

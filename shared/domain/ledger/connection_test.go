package ledger_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func (w *world) connection() *ledger.Connection {
	return get[ledger.Connection](w, ledger.ConnectionKey(w.source().Scope))
}

func (w *world) beginRound() (r ledger.Round, begun bool) {
	w.t.Helper()
	w.do(func(tx *store.Tx) error {
		r, begun = ledger.BeginRound(tx, ledger.ConnectionKey(w.source().Scope))
		return nil
	})
	return r, begun
}

// round plays a whole round in which some events were found, and returns how many webhooks it gives up.
func (w *world) round(found ...store.Key) (lost int) {
	w.t.Helper()
	r, begun := w.beginRound()
	expectEqual(w, "whether the round began", begun, true)
	w.do(func(tx *store.Tx) error {
		ledger.MoveCursor(tx, r, "end", found)
		lost = ledger.EndRound(tx, r)
		return nil
	})
	return lost
}

func (w *world) listed(id string, p event.Payment, pulled ledger.Pull) ledger.Arrival {
	return ledger.Arrival{Source: w.source(), Mode: event.Live, Now: w.now, Facts: event.Event{ID: id, Type: "t", Payment: &p}, Pulled: pulled}
}

// pull takes a listed event in if the table lacks it, and returns its key, or else "".
func (w *world) pull(id string, p event.Payment, pulled ledger.Pull) (key store.Key) {
	w.t.Helper()
	pulled.At = w.now
	var lacks bool
	w.do(func(tx *store.Tx) error { lacks = ledger.Lacks(tx, w.listed(id, p, pulled)); return nil })
	if lacks {
		key, _ = w.listed(id, p, pulled).Admit()
		w.do(func(tx *store.Tx) error { ledger.ApplyPulled(tx, w.listed(id, p, pulled)); return nil })
	}
	return key
}

func TestAConnectionKeepsItsPlaceThroughNewKeysAndGaps(t *testing.T) {
	t.Parallel()
	w := shop(t)
	connect := func(endpoint, account string) store.Rule {
		source := edited(w.source(), func(s *ledger.Source) { s.Endpoint = endpoint })
		return func(tx *store.Tx) error { return ledger.Connect(tx, source, ledger.Connection{Account: account}) }
	}
	disconnect := func(endpoint string) store.Rule {
		return func(tx *store.Tx) error {
			ledger.Disconnect(tx, edited(w.source(), func(s *ledger.Source) { s.Endpoint = endpoint }))
			return nil
		}
	}
	w.do(connect("e", "acct_1"))
	w.round()
	w.wait(time.Hour)
	w.refused(refusal.Conflict, connect("twin", "acct_1"))
	w.do(connect("e", ""))
	w.refused(refusal.Invalid, connect("e", "acct_2"))
	w.do(disconnect("twin"))
	expectEqual(w, "the endpoint", w.connection().Endpoint, "e")
	w.do(disconnect("e"))
	_, begun := w.beginRound()
	expectEqual(w, "a round with no connection", begun, false)
	expectEqual(w, "its index keys", w.items[ledger.ConnectionKey(w.source().Scope)].IndexKeys, store.IndexKeys{})
	w.do(connect("twin", "acct_1"))
	r, _ := w.beginRound()
	expectEqual(w, "the place", fmt.Sprint(r.Since, r.Cursor, r.Endpoint), fmt.Sprint(on(20), "end", "twin"))
}

func TestOnlyTheRoundThatHoldsTheLeaseMovesThePlace(t *testing.T) {
	t.Parallel()
	w := connectedShop(t)
	stale, _ := w.beginRound()
	w.wait(time.Minute - time.Millisecond)
	_, begun := w.beginRound()
	expectEqual(w, "a second round within the lease", begun, false)
	w.wait(time.Millisecond)
	w.round()
	before := *w.connection()
	w.do(func(tx *store.Tx) error {
		expectEqual(w, "whether the stale round goes on", ledger.MoveCursor(tx, stale, "old", nil), false)
		ledger.EndRound(tx, stale)
		ledger.FailRound(tx, stale, "late", true)
		ledger.PauseRound(tx, stale, time.Hour)
		return nil
	})
	expectEqual(w, "the connection", *w.connection(), before)
	expectEqual(w, "the next round", before.Due, w.now.Add(5*time.Minute))
}

func TestAFailingConnectionIsTriedAtLeastAsOftenAsAWellOne(t *testing.T) {
	t.Parallel()
	w := connectedShop(t)
	w.policy.FirstRetry = time.Minute
	for range 8 {
		r, begun := w.beginRound()
		expectEqual(w, "whether the round began", begun, true)
		w.do(func(tx *store.Tx) error { ledger.FailRound(tx, r, "refused", true); return nil })
		w.wait(5 * time.Minute)
	}
	behind := func() (is bool) {
		w.do(func(tx *store.Tx) error { is = w.connection().IsBehind(tx); return nil })
		return is
	}
	expectEqual(w, "its health", fmt.Sprint(w.connection().KeyRefused, w.connection().LastError, behind()), "truerefusedtrue")
	w.round()
	w.wait(30 * time.Minute)
	expectEqual(w, "its health afterwards", fmt.Sprint(w.connection().KeyRefused, w.connection().LastError, behind()), "falsefalse")
}

func TestAWebhookIsLostIfItHasNotComeAnHourAfterItsEventWasPulled(t *testing.T) {
	t.Parallel()
	w := connectedShop(t)
	sale := func(id string) event.Payment { return cart(id, item("pack", 1, "5.00")) }
	late := w.pull("late", sale("a"), ledger.Pull{})
	lost := w.pull("lost", sale("b"), ledger.Pull{})
	derivedLate := w.pull("c_settled", sale("c"), ledger.Pull{Derived: true})
	derivedLost := w.pull("d_settled", sale("d"), ledger.Pull{Derived: true})
	w.round(late, lost, lost, derivedLate, derivedLost)
	w.do(func(tx *store.Tx) error { ledger.ConfirmWebhook(tx, late); return nil })
	w.state(sale("c"))
	w.wait(55 * time.Minute)
	expectEqual(w, "the webhooks lost so far", w.round(), 0)
	w.wait(5 * time.Minute)
	expectEqual(w, "the webhooks lost", w.round(), 2)
	expectEqual(w, "the record", fmt.Sprint(w.connection().LostAt, len(w.connection().Awaited)), fmt.Sprint(w.now, 0))
	w.expectHas("40")
}

func TestAnAccountWithNoWebhookLosesNone(t *testing.T) {
	t.Parallel()
	w := shop(t)
	w.do(func(tx *store.Tx) error { return ledger.Connect(tx, w.source(), ledger.Connection{PullOnly: true}) })
	w.round(w.pull("a", cart("a", item("pack", 1, "5.00")), ledger.Pull{}))
	w.wait(2 * time.Hour)
	expectEqual(w, "the webhooks lost", w.round(), 0)
}

func TestAPulledCopyOfAnEventIsNeverAConflict(t *testing.T) {
	t.Parallel()
	w := connectedShop(t)
	one, other := cart("c", item("pack", 1, "5.00")), cart("c", item("pack", 2, "10.00"))
	w.hear(event.Event{ID: "heard", Type: "t", Payment: &one})
	expectEqual(w, "the key of a known event", w.pull("heard", other, ledger.Pull{}), "")
	w.do(func(tx *store.Tx) error {
		unreadable := ledger.Arrival{Source: w.source(), Mode: event.Live, Facts: event.Event{ID: "heard"}, Unreadable: errors.New("another version")}
		meaningless := ledger.Arrival{Source: w.source(), Mode: event.Live, Facts: event.Event{ID: "new"}}
		if lacks := ledger.Lacks(tx, unreadable) || ledger.Lacks(tx, meaningless); lacks && !tx.Loading() {
			t.Error("the table lacks an event that it has, or has no use for")
		}
		return nil
	})

	key := w.pull("pulled", one, ledger.Pull{})
	webhook := w.listed("pulled", other, ledger.Pull{})
	webhook.Body = []byte("{}")
	_, admitted := webhook.Admit()
	_, evidence, _ := webhook.Conflict(key, admitted, get[ledger.Event](w, key))
	expectEqual(w, "the evidence of a conflict", evidence, nil)
}

func TestPaymentsFromBeforeTheEndpointMakeNoSaleUnlessTheyAreToBeFulfilled(t *testing.T) {
	t.Parallel()
	w := connectedShop(t)
	old := map[string]event.Payment{"cart": cart("c", item("pack", 1, "5.00")), "month": invoice("m0", cycle("basic", 1, "10.00", -31, 0)),
		"charge": invoice("x", item("pack", 2, "10.00"))}
	for id, p := range old {
		w.pull(id, p, ledger.Pull{Historic: true})
		expectEqual(w, "a second pull", w.pull(id, p, ledger.Pull{Historic: true}), "")
	}
	w.wait(time.Hour)
	w.expectHas("0")
	basicMonth()(w)
	w.wait(time.Hour)
	w.expectHas("100 basic*1<33 key:app*1")
	expectEqual(w, "an old payment", w.payment("m0").State, ledger.Unmatched)

	for id, p := range old {
		w.pull(id, p, ledger.Pull{})
		expectEqual(w, "a third pull", w.pull(id, p, ledger.Pull{}), "")
	}
	w.expectHas("230 basic*1<33 key:app*1")
}

func TestACheckoutThatWasOpenedBeforeTheEndpointAndPaidAfterItIsASale(t *testing.T) {
	t.Parallel()
	sale := cart("c", item("pack", 1, "5.00"))
	pending := edited(sale, func(p *event.Payment) { p.Status = event.Pending })
	inAnyOrder(t, connectedShop, "10", pays(sale), func(w *world) { w.pull("opened", pending, ledger.Pull{Historic: true}) })
}

func TestNothingExpiresWhileItsAccountIsBeingCaughtUpWith(t *testing.T) {
	t.Parallel()
	for failing, want := range map[bool][]string{false: {"order.fulfilled"}, true: {"order.fulfilled", "subscription.expired"}} {
		w := connectedShop(t)
		basicMonth()(w)
		if r, _ := w.beginRound(); failing {
			w.do(func(tx *store.Tx) error { ledger.FailRound(tx, r, "down", false); return nil })
		}
		w.wait(14 * day)
		w.expectAnnounced(want...)
		w.round()
		w.wait(time.Second)
		w.expectAnnounced("order.fulfilled", "subscription.expired")
	}
}

// issued is every id and key that a world's orders were given.
func (w *world) issued() (texts []string) {
	for _, o := range all[ledger.Order](w, ledger.KindOrder) {
		texts = append(texts, o.ID, o.Token)
		for _, l := range o.Licenses {
			texts = append(texts, l.Key)
		}
	}
	return texts
}

func TestKeysDependOnTheSecretAndTheSaleAndOnNothingElse(t *testing.T) {
	t.Parallel()
	session := edited(checkout("link", "10.00"), func(p *event.Payment) {
		p.IDs, p.References, p.Invoice, p.Summary = []string{"pi", "in", "cs"}, []string{"pi", "in", "cs"}, "in", true
	})
	bill := edited(cart("in", item("book", 1, "10.00")), func(p *event.Payment) { p.Invoice = "in" })
	steps := []step{pays(bill), pays(session), basicMonth(), upgrade(), pays(paid("p1", "r")),
		func(w *world) {
			w.do(register("o", giving(license("pro"), license("pro")), w.attempt(ledger.ByReference, "r")))
		}}
	play := func(secret string, order ...int) []string {
		w := shop(t)
		w.secret = secret
		for _, i := range order {
			steps[i](w)
		}
		return w.issued()
	}
	first, other := play("one", 0, 1, 2, 3, 4, 5), play("two", 0, 1, 2, 3, 4, 5)
	if again := play("one", 5, 4, 3, 2, 1, 0); fmt.Sprint(again) != fmt.Sprint(first) || len(first) != 10 {
		t.Errorf("a replay gave %v, and the first time %v", again, first)
	}
	seen := map[string]bool{}
	for _, text := range append(first, other...) {
		if seen[text] && text != "o" {
			t.Errorf("%s was given twice", text)
		}
		seen[text] = true
	}
}

func TestAnOrderIdThatIsUsedAgainGetsOtherKeys(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for _, use := range [][2]string{{"ann", "r"}, {"ann", "s"}, {"bob", "r"}} {
		w := shop(t)
		r := ledger.Registration{ID: "o", Customer: use[0], Terms: terms(false), Attempts: []ledger.Attempt{w.attempt(ledger.ByReference, use[1])}}
		w.do(func(tx *store.Tx) error { return ledger.RegisterOrder(tx, r) })
		w.do(fulfillByHand)
		for _, text := range w.issued()[1:] {
			expectEqual(w, "whether it was seen before", seen[text], false)
			seen[text] = true
		}
	}
}

func TestAKeyThatIsRefusedForAFetchShowsForSixRounds(t *testing.T) {
	t.Parallel()
	w := connectedShop(t).after(pays(checkout("", "15.00")))
	refuses := func() bool { return ask(w, w.connection().RefusesFetches) }
	expectEqual(w, "whether it shows at first", refuses(), false)
	fetch := w.openFetches()[0]
	w.run(func(tx *store.Tx) { ledger.RefuseFetch(tx, fetch) })
	expectEqual(w, "when the fetch is tried again", w.items[fetch].Due, w.now.Add(w.policy.CatchUp))
	w.now = w.now.Add(6*w.policy.CatchUp) - 1
	expectEqual(w, "whether it shows in the sixth round", refuses(), true)
	w.now++
	expectEqual(w, "whether it shows after that", refuses(), false)
}

func TestAConnectionWatchesForAHundredLateWebhooks(t *testing.T) {
	t.Parallel()
	w := connectedShop(t)
	var found []store.Key
	for _, id := range numbered(101, "e", func(id string) string { return id }) {
		found = append(found, w.pull(id, join(id), ledger.Pull{}))
	}
	w.round(found...)
	expectEqual(w, "the awaited webhooks", len(w.connection().Awaited), 100)
}

func TestPulledEventsOfOneOrderOrSubscriptionShareAName(t *testing.T) {
	t.Parallel()
	w := sold(t)
	concerns := func(facts event.Event) []string {
		return ask(w, func(tx *store.Tx) []string {
			return ledger.Concerns(tx, ledger.Arrival{Source: w.source(), Facts: facts})
		})
	}
	expectEqual(w, "what a subscription's event is about", concerns(event.Event{Subscription: &event.Subscription{ID: "sub"}}), []string{"sub"})
	expectEqual(w, "whether a refund is about its payment's order", slices.Contains(concerns(event.Event{Payment: new(join("p1"))}), "o"), true)
}

func TestEachFailedRoundWaitsLongerThanTheOneBefore(t *testing.T) {
	t.Parallel()
	w := connectedShop(t)
	key := ledger.ConnectionKey(w.source().Scope)
	for _, pause := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second} {
		r, _ := w.beginRound()
		w.run(func(tx *store.Tx) { ledger.FailRound(tx, r, "it is down", false) })
		w.expectDueIn(key, pause)
		w.now = w.items[key].Due
	}
}

func TestJoiningTwoIDsKeepsWhetherEitherWasFromBeforeTheEndpoint(t *testing.T) {
	t.Parallel()
	for confirmedSince, orders := range map[bool]int{false: 0, true: 1} {
		for _, ids := range [][]string{{"old", "new"}, {"new", "old"}} {
			w := shop(t)
			w.pull("1", cart("old", item("pack", 1, "5.00")), ledger.Pull{Historic: true})
			w.state(edited(join("new"), func(p *event.Payment) { p.Status = map[bool]event.Status{true: event.Paid}[confirmedSince] }))
			w.state(join(ids...))
			expectEqual(w, fmt.Sprint("the sales after joining ", ids), len(w.keysOf(ledger.KindOrder)), orders)
		}
	}
}

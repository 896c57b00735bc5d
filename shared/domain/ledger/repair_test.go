package ledger_test

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

var samples = flag.Int("samples", 16, "how many random restored states to try where there are too many to try all")

// cut is a table just before one commit, and that commit's writes.
type cut struct {
	step   int
	now    event.Time
	before map[store.Key]store.Item
	puts   []store.Item
}

// repair runs every stage over the whole table, and returns the keys that it had to mend.
func (w *world) repair(restoredTo event.Time) (mended []string) {
	w.t.Helper()
	for _, stage := range ledger.RepairStages() {
		for _, key := range slices.Sorted(maps.Keys(w.items)) {
			rule := func(tx *store.Tx) error { ledger.Repair(tx, stage, key, restoredTo); return nil }
			if stage == ledger.RepairCustomers && key.Kind() == ledger.KindCustomer {
				rule = w.mendCustomer(key)
			}
			for round := 0; ; round++ {
				before := w.writes
				if err := w.commit(rule); err != nil || round > 20 {
					w.t.Fatalf("stage %s does not finish with %s: %v", stage, key, err)
				}
				if w.writes == before {
					break
				}
				mended = append(mended, fmt.Sprint(stage, " ", key))
			}
		}
	}
	return mended
}

func (w *world) mendCustomer(key store.Key) store.Rule {
	return func(tx *store.Tx) error {
		sum := ledger.SumCustomer(key, w.now)
		for _, item := range w.items {
			if slices.Contains(sum.Owners(), item.Owner) {
				if err := sum.Add(item); err != nil {
					return err
				}
			}
		}
		sum.Mend(tx)
		return nil
	}
}

// receives stores an event unless it is known, as the receiver does, and has the consumer apply it. Catching up does both in one commit.
func receives(facts event.Event) step {
	return func(w *world) {
		w.t.Helper()
		arrival := ledger.Arrival{Source: w.source(), Account: w.endpoint.Account, Mode: event.Live, Now: w.now, Facts: facts}
		if !w.pulls {
			w.insert(arrival.Admit())
			return
		}
		arrival.Pulled.At = w.now
		w.do(func(tx *store.Tx) error {
			if ledger.Lacks(tx, arrival) {
				ledger.ApplyPulled(tx, arrival)
			}
			return nil
		})
	}
}

func webhook(id string, p event.Payment) step {
	return receives(event.Event{ID: id, Type: "t", Payment: &p})
}

func polled(id string, p event.Payment) step {
	return func(w *world) { w.t.Helper(); w.hear(event.Event{ID: id, Type: "t", Payment: &p}) }
}

func statement(id string, s event.Subscription) step {
	s.ID = "sub"
	return receives(event.Event{ID: id, Type: "t", Subscription: &s})
}

func refundOf(id string) step {
	return webhook("refund of "+id, event.Payment{IDs: []string{id}, Refunds: []event.Reversal{{ID: "re", Outcome: event.Returned, Whole: true, At: 1}}})
}

func webhooksOf(story sample.Story, sale sample.Sale) step {
	return func(w *world) {
		w.t.Helper()
		for _, body := range w.bodies(story, sale) {
			receives(w.read(body))(w)
		}
	}
}

func until(t event.Time) step {
	return func(w *world) {
		w.t.Helper()
		if w.now < t {
			w.wait(20 * time.Minute)
			w.now = max(w.now, t)
			w.wait(0)
		}
	}
}

// decides resolves the open review of a reason, if there is one. After a restore there may not be.
func decides(reason ledger.Reason, action ledger.Action) step {
	return func(w *world) {
		w.t.Helper()
		if slices.ContainsFunc(w.openReviews(), func(r *ledger.Review) bool { return r.Reason == reason }) {
			w.do(w.decide(reason, action, ""))
		}
	}
}

// debits spends credits. A debit that is repeated after its credits went back is refused, and becomes an adjustment.
func debits(key string, amount int64) step {
	return does(func(tx *store.Tx) error {
		_, err := ledger.Debit(tx, "user-9", key, ledger.Need{Credits: amount}, ops)
		if err != nil {
			_, err = ledger.Adjust(tx, "user-9", key, -amount, nil, ops)
		}
		return err
	})
}

// deliversAll sends whatever is due, and has an operator send what a restore left uncertain.
func deliversAll(w *world) {
	w.t.Helper()
	recovery := ledger.Recovery{Mode: ledger.Idempotent, RetryFor: 400 * day}
	for range 40 {
		decides(ledger.DeliveryUncertain, ledger.Retry)(w)
		keys := slices.DeleteFunc(w.keysOf(ledger.KindDelivery), func(key store.Key) bool {
			return w.items[key].Due == 0 || w.items[key].Due == store.Never
		})
		if len(keys) == 0 {
			return
		}
		w.now = max(w.now, w.items[keys[0]].Due)
		var begun ledger.Delivery
		w.do(func(tx *store.Tx) error { begun = ledger.BeginDelivery(tx, keys[0], recovery); return nil })
		if begun.Task != "" {
			w.do(func(tx *store.Tx) error {
				ledger.EndDelivery(tx, keys[0], begun, recovery, ledger.Outcome{Result: ledger.Done})
				return nil
			})
		}
	}
}

// outcome is all that buyers, destinations and operators can see, and the fulfillment keys.
func (w *world) outcome() string {
	lines := []string{w.has(), w.String()}
	for _, o := range all[ledger.Order](w, ledger.KindOrder) {
		lines = append(lines, fmt.Sprint(o.ID, " ", o.Status, " ", o.Customer, " ", o.Email, " ", o.Credits, " ", o.AccessUntil, " ", o.CountingPayments, " ", o.Licenses, " ", o.Token))
	}
	for _, d := range all[ledger.Delivery](w, ledger.KindDelivery) {
		lines = append(lines, fmt.Sprint(d.ID, " ", d.Sequence, " ", d.Type, " ", d.Status))
	}
	for _, p := range all[ledger.Payment](w, ledger.KindPayment) {
		lines = append(lines, fmt.Sprint(p.ID, " ", p.SameAs, " ", p.State, " ", p.Order, " ", p.Counts))
	}
	for _, key := range slices.Sorted(maps.Keys(w.items)) {
		if key.Kind() == ledger.KindClaim || key.Kind() == ledger.KindCustomer {
			lines = append(lines, string(key))
		}
		if item := w.items[key]; item.Due != 0 && !item.Timer {
			lines = append(lines, "unfinished: "+string(key))
		}
	}
	return strings.Join(lines, "\n")
}

// subsetsOf returns every subset of a few writes as a bit mask. Of more, it returns each write alone, all but each, and a sample.
func subsetsOf(writes int) []uint64 {
	every := uint64(1)<<writes - 1
	var masks []uint64
	if writes <= 5 || every < uint64(*samples) {
		for mask := range every + 1 {
			masks = append(masks, mask)
		}
		return masks
	}
	for i := range writes {
		masks = append(masks, 1<<i, every&^(1<<i))
	}
	random := rand.New(rand.NewPCG(1, uint64(writes)))
	for range *samples {
		masks = append(masks, random.Uint64()&every)
	}
	return masks
}

func restoreStories() map[string][]step {
	paid := func(id string) event.Payment {
		p := event.Payment{IDs: []string{id}, References: []string{"r"}, Status: event.Paid, Currency: "USD", PaidAt: on(0)}
		p.Subtotal = "49.00"
		return p
	}
	registers := func(recurring bool) step {
		return func(w *world) { w.do(register("o", terms(recurring), w.attempt(ledger.ByReference, "r"))) }
	}
	movesIn := func(recurring bool, through event.Time) step {
		return func(w *world) {
			w.do(registerAs(ledger.Registration{ID: "o", Terms: terms(recurring), MovedIn: ledger.MovedIn{Source: w.source(), Payment: "old", PaidThrough: through}}))
		}
	}
	byLink := edited(paid("p"), func(p *event.Payment) { p.References, p.Links, p.Named = nil, []string{"link"}, "o" })
	first := webhook("1", invoice("in1", cycle("basic", 1, "10.00", 0, 30)))
	upgrade := webhook("up", invoice("in2", prorated("basic", -1, "5.00", 15, 30), prorated("pro", 1, "15.00", 15, 30)))
	sale := sample.Sale{Payment: "pi_1", Reference: "r", At: start}
	subscribed := sample.Sale{Payment: "pi_1", Reference: "r", Subscription: "sub_1", At: start}
	stories := map[string][]step{
		"a registered order":    {registers(false), webhook("1", paid("p")), deliversAll},
		"a polled payment":      {registers(false), polled("1", paid("p"))},
		"a payment that waits":  {webhook("1", paid("p")), until(on(21)), registers(false)},
		"an order with a link":  {func(w *world) { w.do(register("o", terms(false), w.attempt(ledger.ByLink, "link"))) }, webhook("1", byLink)},
		"Stripe's purchase":     {registers(false), webhooksOf(sample.Purchase, sale), webhooksOf(sample.Refund, sale)},
		"Stripe's subscription": {registers(true), webhooksOf(sample.Purchase, subscribed)},
		"a catalog sale":        {webhook("1", edited(cart("c", item("pack", 2, "20.00")), func(p *event.Payment) { p.Email = "ann@example.com" }))},
		"a cart and its refund": {webhook("1", cart("c", item("pack", 2, "20.00"), item("book", 1, "5.00"))), refundOf("c"), deliversAll},
		"a price added late":    {webhook("1", cart("c", item("pack", 1, "10.00"), item("new", 1, "5.00"))), func(w *world) { w.offer("new", once(creditsOf(7), license("new"))) }},
		"a renewal": {
			statement("s", active(0, "basic", 1)), first, until(on(30)), webhook("2", invoice("in2", cycle("basic", 1, "10.00", 30, 60), item("book", 1, "5.00"))),
			refundOf("in2"), statement("end", cancelled(30, "basic")),
		},
		"an upgrade":          {first, statement("s", active(15, "pro", 1)), upgrade, refundOf("in2"), decides(ledger.Refund, ledger.Dismiss)},
		"a yearly price":      {webhook("1", invoice("in1", cycle("basic_yearly", 1, "100.00", 0, 365))), until(on(32))},
		"a trial":             {statement("s", trialing(19, 33, "basic")), webhook("1", invoice("in0", line(event.Trial, "basic", 1, "0.00", 19, 33)))},
		"a renewal's price":   {first, until(on(30)), webhook("2", invoice("in2", cycle("max", 1, "90.00", 30, 60))), func(w *world) { w.offer("max", tier("max", 900)) }},
		"a review":            {registers(false), webhook("1", edited(paid("p"), func(p *event.Payment) { p.Subtotal = "40.00" })), decides(ledger.AmountMismatch, ledger.Fulfill)},
		"an extra payment":    {registers(false), webhook("1", paid("p")), webhook("2", paid("q")), refundOf("p")},
		"debits":              {registers(false), webhook("1", paid("p")), debits("a", 30), debits("b", 5), refundOf("p")},
		"a moved-in order":    {movesIn(false, 0), refundOf("old")},
		"a moved-in renewal":  {movesIn(true, on(30)), refundOf("old")},
		"a marked refund":     {registers(false), webhook("1", edited(paid("p"), func(p *event.Payment) { p.Subtotal = "40.00" })), decides(ledger.AmountMismatch, ledger.MarkRefunded)},
		"an unreadable event": {garbles},
		"an erased buyer":     {webhook("1", edited(cart("c", item("pack", 2, "20.00")), func(p *event.Payment) { p.Customer, p.Email, p.Links = "", "ann@example.com", []string{"link"} })), erasesOrders("ann@example.com"), refundOf("c")},
		"two orders":          {first, webhook("2", cart("c", item("book", 3, "15.00"))), debits("a", 50), refundOf("c")},
		"a fee priced late":   {webhook("1", invoice("in1", cycle("basic", 1, "10.00", 0, 30), item("new", 1, "5.00"))), func(w *world) { w.offer("new", once(creditsOf(7))) }},
		"a recorded plan": {
			registers(true), webhook("1", edited(paid("p"), func(p *event.Payment) { p.Subscription, p.PeriodStart, p.PeriodEnd = "sub", on(0), on(30) })),
			does(func(tx *store.Tx) error {
				return ledger.ChangePlan(tx, "o", edited(terms(true), func(t *ledger.Terms) { t.From, t.Grants[0].Amount = on(-1), 250 }), "ops")
			}),
		},
		"an allowance": {
			offerAllowances, webhook("1", invoice("in1", cycle("small", 1, "10.00", 0, 30))), debits("a", 30), until(on(31)),
			webhook("2", invoice("in2", cycle("small", 1, "10.00", 30, 60))),
		},
		"an allowance taken back": {
			// A torn take-back of spent credits, or a torn refund of a debit, may give the same credits another expiry.
			func(w *world) { w.ignoresExpiries = true },
			offerAllowances, webhook("1", invoice("in1", cycle("small", 1, "10.00", 0, 30))), debits("a", 30), until(on(31)),
			webhook("2", invoice("in2", cycle("small", 1, "10.00", 30, 60))), debits("b", 5), refundsDebit("b", 2), refundOf("in1"),
		},
		"a top-up that lapses": {offerAllowances, webhook("1", cart("c", item("topup", 2, "20.00"))), debits("a", 30), until(on(41)), webhook("2", cart("p", item("pack", 1, "5.00"))), refundOf("c")},
		"a trial with credits": {offerAllowances, webhook("1", invoice("in0", line(event.Trial, "small", 1, "0.00", 19, 33))), debits("a", 5)},
		"a gift":               {does(gift("o", forDays(25, 7))), debits("a", 5)},
		"fetched lines":        {(*world).connect, webhook("1", checkout("", "15.00")), answersFetches},
		"a revocation":         {registers(false), webhook("1", paid("p")), does(func(tx *store.Tx) error { return ledger.RevokeOrder(tx, "o", ops) })},
	}
	for name, steps := range maps.Clone(stories) {
		stories[name+", pulled"] = append([]step{func(w *world) { w.pulls = true }}, steps...)
	}
	return stories
}

func TestHalfATransactionEndsAsTheWholeOne(t *testing.T) {
	t.Parallel()
	for name, steps := range restoreStories() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			whole, cuts := record(t, steps)
			want := whole.copy().finish(whole.now)
			states := 0
			for _, c := range cuts {
				masks := subsetsOf(len(c.puts))
				for n, mask := range masks {
					if testing.Short() && n%8 != 1 {
						continue
					}
					states++
					w, kept := c.restore(t, whole, mask)
					// A repair also does some work that was about to be done.
					isWhole := (mask == 0 || len(kept) == len(c.puts)) && !w.hasWorkReady()
					mended := w.repair(c.now)
					if isWhole && len(mended) > 0 {
						t.Fatalf("step %d: a whole table was changed: %v", c.step, mended)
					}
					if again := w.repair(c.now); len(again) > 0 {
						t.Fatalf("step %d with only %v: a second repair changed %v", c.step, kept, again)
					}
					for _, step := range steps {
						step(w)
					}
					if got := w.finish(whole.now); got != want {
						t.Fatalf("step %d with only %v of %d writes, after mending %v:\n got %s\nwant %s", c.step, kept, len(c.puts), mended, got, want)
					}
				}
			}
			t.Logf("%d commits, %d restored states", len(cuts), states)
		})
	}
}

func TestAnOrderWithMorePaymentsThanItListsIsRepaired(t *testing.T) {
	t.Parallel()
	slow(t)
	whole := shop(t)
	renews := func(n int) step {
		return webhook(fmt.Sprint(n), invoice(fmt.Sprint("in", n), cycle("basic", 1, "10.00", 30*n, 30*n+30)))
	}
	for n := range 105 {
		whole.now = on(30 * n)
		renews(n)(whole)
	}
	whole.now = on(30 * 105)
	expectEqual(whole, "what is mended in a whole table", whole.repair(whole.now), nil)
	var last cut
	whole.watch = func(puts []store.Item) { last = cut{now: whole.now, before: maps.Clone(whole.items), puts: puts} }
	renews(105)(whole)
	for i := range last.puts {
		for _, mask := range []uint64{1 << i, ^uint64(1 << i)} {
			w, kept := last.restore(t, whole, mask)
			w.repair(last.now)
			renews(105)(w)
			summary := func(w *world) string { return fmt.Sprint(w.has(), w.sale().CountingPayments, w.sale().DeliverySeq) }
			// A renewal whose delivery was lost is a review.
			decides(ledger.DeliveryUncertain, ledger.Retry)(w)
			expectEqual(w, fmt.Sprint("with only ", kept), summary(w), summary(whole))
		}
	}
}

// restore returns a world that has some of the cut's writes, and their keys.
func (c cut) restore(t tester, whole *world, mask uint64) (_ *world, kept []store.Key) {
	w := new(*whole)
	w.t, w.items, w.now, w.watch = t, maps.Clone(c.before), c.now.Add(time.Minute), nil
	for i, item := range c.puts {
		if mask&(1<<i) != 0 {
			item.Version = "restored"
			w.items[item.Key] = item
			kept = append(kept, item.Key)
		}
	}
	return w, kept
}

// record plays a story on a table that is never restored.
func record(t tester, steps []step) (whole *world, cuts []cut) {
	whole = shop(t)
	for i, step := range steps {
		whole.watch = func(puts []store.Item) { cuts = append(cuts, cut{i, whole.now, maps.Clone(whole.items), puts}) }
		step(whole)
	}
	whole.watch = nil
	return whole, cuts
}

func (w *world) copy() *world {
	twin := *w
	twin.items = maps.Clone(w.items)
	return &twin
}

// finish lets all work drain after a story that ended at a time, and returns the outcome.
func (w *world) finish(end event.Time) string {
	until(end.Add(time.Hour))(w)
	deliversAll(w)
	return w.outcome()
}

func (w *world) hasWorkReady() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(w.items)), func(item store.Item) bool {
		return item.Ready() && (item.Key.Kind() == ledger.KindWaiters || item.Key.Kind() == ledger.KindEvent)
	})
}

func answersFetches(w *world) {
	for _, key := range w.openFetches() {
		w.do(func(tx *store.Tx) error { ledger.AnswerFetch(tx, key, withLines(item("pack", 3, "15.00"))); return nil })
	}
}

func garbles(w *world) {
	key, admitted := ledger.Arrival{Source: w.source(), Mode: event.Live, Now: w.now, Body: []byte(`{"email":"ann@example.com"}`), Unreadable: io.ErrUnexpectedEOF}.Admit()
	w.insert(key, admitted)
}

func (w *world) insert(key store.Key, admitted *ledger.Event) {
	w.t.Helper()
	w.do(func(tx *store.Tx) error {
		if e := store.Get[ledger.Event](tx, key); e.Received == 0 {
			*e = *admitted
		}
		return nil
	})
}

func erasesOrders(address string) step {
	return func(w *world) {
		erasure := &ledger.Erasure{ID: "e", Person: ledger.PersonOf(address), Asked: w.now}
		key := ledger.KindOrder.Key(w.sale().ID)
		w.do(func(tx *store.Tx) error {
			// The erasure of the address is under way, so no further one is opened.
			*store.Get[ledger.Erasure](tx, ledger.KindErasure.Key("e", erasure.Person.Folded)) = *erasure
			ledger.Erase(tx, erasure, ledger.Lead{Key: key, Theirs: true})
			return nil
		})
	}
}

// Items are restored one by one, so each may stand at another of several commits that followed closely.
func TestItemsFromSeveralCommitsEndWithTheSameGrants(t *testing.T) {
	t.Parallel()
	slow(t)
	for name, steps := range restoreStories() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			whole, cuts := record(t, steps)
			end := whole.copy()
			end.finish(whole.now)
			random := rand.New(rand.NewPCG(2, 2))
			for range *samples {
				from := random.IntN(len(cuts))
				w, _ := cuts[from].restore(t, whole, 0)
				var kept []string
				for i, c := range cuts[from:min(from+4, len(cuts))] {
					for _, item := range c.puts {
						if c.now == cuts[from].now && random.IntN(2) == 0 {
							item.Version = "restored"
							w.items[item.Key] = item
							kept = append(kept, fmt.Sprint(from+i, " ", item.Key))
						}
					}
				}
				mended := w.repair(cuts[from].now)
				for _, step := range steps {
					step(w)
				}
				w.finish(whole.now)
				if got, want := w.has()+w.String(), end.has()+end.String(); got != want {
					t.Fatalf("from commit %d with only %q, after mending %q:\n got %s\nwant %s", from, kept, mended, got, want)
				}
			}
		})
	}
}

// Catching up saves a sale's events in one transaction, so each item stands either before all of them or after.
func TestHalfOfSeveralEventsInOneTransactionEndsWithTheSameGrants(t *testing.T) {
	t.Parallel()
	slow(t)
	for name, steps := range restoreStories() {
		if !strings.HasSuffix(name, "pulled") {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			whole, cuts := record(t, steps)
			end := whole.copy()
			end.finish(whole.now)
			for from := range cuts {
				c := joinCuts(cuts[from:])
				for _, mask := range subsetsOf(len(c.puts)) {
					w, kept := c.restore(t, whole, mask)
					mended := w.repair(c.now)
					for _, step := range steps {
						step(w)
					}
					w.finish(whole.now)
					if got, want := w.has()+w.String(), end.has()+end.String(); got != want {
						t.Fatalf("from commit %d with only %q, after mending %q:\n got %s\nwant %s", from, kept, mended, got, want)
					}
				}
			}
		})
	}
}

// joinCuts makes one commit of the first and all that follow it at the same time.
func joinCuts(cuts []cut) cut {
	joined := cuts[0]
	joined.puts = nil
	for _, c := range cuts {
		if c.now != joined.now {
			break
		}
		for _, item := range c.puts {
			joined.puts = append(slices.DeleteFunc(joined.puts, func(old store.Item) bool { return old.Key == item.Key }), item)
		}
	}
	return joined
}

// serveTorn does the work that is due once, as a stack would that serves before it is repaired. A commit on a taken key fails.
func (w *world) serveTorn() {
	for _, key := range slices.Sorted(maps.Keys(w.items)) {
		if due := w.items[key].Due; due == 0 || due > w.now || key.Kind() == ledger.KindDelivery || key.Kind() == ledger.KindReview {
			continue
		}
		trial := w.copy()
		verdict := &forgiving{}
		trial.t = verdict
		_ = trial.commit(func(tx *store.Tx) error { return ledger.Process(tx, key) })
		if w.runs = trial.runs; !verdict.failed {
			w.items = trial.items
		}
	}
}

// forgiving notes a failure, and lets the test go on.
type forgiving struct{ failed bool }

func (*forgiving) Helper()                 {}
func (f *forgiving) Fatalf(string, ...any) { f.failed = true }

func TestGrantsAreRightEvenIfTheWorkersRanBeforeTheRepair(t *testing.T) {
	t.Parallel()
	slow(t)
	for name, steps := range restoreStories() {
		if strings.HasSuffix(name, "pulled") {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			whole, cuts := record(t, steps)
			end := whole.copy()
			end.finish(whole.now)
			for _, c := range cuts {
				for _, mask := range subsetsOf(len(c.puts)) {
					w, kept := c.restore(t, whole, mask)
					w.serveTorn()
					mended := w.repair(c.now)
					for _, step := range steps {
						step(w)
					}
					w.finish(whole.now)
					if got, want := w.has()+w.String(), end.has()+end.String(); got != want {
						t.Fatalf("step %d with only %v, after mending %v:\n got %s\nwant %s", c.step, kept, mended, got, want)
					}
				}
			}
		})
	}
}

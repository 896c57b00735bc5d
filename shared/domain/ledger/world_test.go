package ledger_test

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

const day = 24 * time.Hour

var start = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// slow leaves a test out of a run with -short, and so out of `make mutate`.
func slow(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it is slow")
	}
}

// world runs rules one at a time over a map, and does all work as soon as it is due.
type world struct {
	t        tester
	endpoint providers.Endpoint
	items    map[store.Key]store.Item
	now      event.Time
	runs     int
	secret   string
	policy   store.Policy
	// reads are the batches of keys that the latest rule asked for.
	reads [][]store.Key
	// pulls has the restore stories' events come by catching up.
	pulls bool
	// ignoresExpiries leaves the balances that lapse out of what the customer has.
	ignoresExpiries bool
	// writes counts the items written, and watch sees each commit's before they are.
	writes int
	watch  func([]store.Item)
}

func newWorld(t tester, name string) *world {
	e := providers.Endpoint{Provider: name, Account: "shop"}
	if name == "custom" {
		e = sample.Custom()
	}
	return &world{t: t, endpoint: e, items: map[store.Key]store.Item{}, now: event.At(start.Add(time.Minute)), secret: "secret",
		policy: store.Policy{Stack: "s", Mode: event.Live, Wait: 15 * time.Minute, FirstRetry: time.Second, Lease: time.Minute, Probe: time.Minute, CatchUp: 5 * time.Minute, WebhookWait: time.Hour}}
}

func (w *world) source() ledger.Source {
	return ledger.Source{Endpoint: "e", Scope: ledger.ScopeOf(w.endpoint.Provider, w.endpoint.Account, event.Live), Shared: w.endpoint.Shared}
}

func (w *world) commit(rule store.Rule) error {
	w.t.Helper()
	w.runs++
	w.reads = nil
	call, loaded := strconv.Itoa(w.runs), map[store.Key]store.Item{}
	env := store.Env{Now: w.now, Call: call, Secret: w.secret, Seed: sha256.Sum256([]byte(call)), Policy: w.policy}
	for {
		plan, err := store.Run(rule, env, loaded)
		for _, key := range plan.Missing {
			loaded[key] = w.items[key]
		}
		if len(plan.Missing) > 0 {
			w.reads = append(w.reads, plan.Missing)
			continue
		}
		if err := ledger.CheckSize(plan); err != nil && len(plan.Puts) > 0 {
			return err
		}
		if w.writes += len(plan.Puts); w.watch != nil && len(plan.Puts) > 0 {
			w.watch(plan.Puts)
		}
		for _, item := range plan.Puts {
			if w.items[item.Key].Version != item.Version {
				w.t.Fatalf("%s is taken", item.Key)
			}
			item.Version = call
			w.items[item.Key] = item
			if item.Freed {
				delete(w.items, item.Key)
			}
		}
		return err
	}
}

// try commits a rule and then does the consumer's work.
func (w *world) try(rule store.Rule) error {
	w.t.Helper()
	err := w.commit(rule)
	for busy, rounds := true, 0; busy; rounds++ {
		if busy = false; rounds > 100 {
			w.t.Fatalf("work does not end")
		}
		var due []store.Key
		for key, item := range w.items {
			if item.Due != 0 && item.Due <= w.now && !slices.Contains([]store.Kind{ledger.KindDelivery, ledger.KindConnection, ledger.KindFetch, ledger.KindReview, ledger.KindDigest, ledger.KindReminder, ledger.KindErasure}, key.Kind()) {
				due, busy = append(due, key), true
			}
		}
		slices.Sort(due)
		for _, key := range due {
			if err := w.commit(func(tx *store.Tx) error { return ledger.Process(tx, key) }); err != nil {
				w.t.Fatalf("advance %s: %v", key, err)
			}
		}
	}
	return err
}

func (w *world) do(rule store.Rule) {
	w.t.Helper()
	if err := w.try(rule); err != nil {
		w.t.Fatalf("%v", err)
	}
}

func (w *world) refused(ground refusal.Code, rule store.Rule) {
	w.t.Helper()
	err := w.try(rule)
	if r, ok := errors.AsType[*refusal.Error](err); !ok || r.Code != ground {
		w.t.Fatalf("got %v, want a refusal on ground %d", err, ground)
	}
}

func (w *world) wait(d time.Duration) {
	w.t.Helper()
	w.now = w.now.Add(d)
	w.do(func(*store.Tx) error { return nil })
}

func (w *world) bodies(story sample.Story, sale sample.Sale) [][]byte {
	w.t.Helper()
	sale.Amount, sale.Currency, sale.Mode = cmp.Or(sale.Amount, "49.00"), cmp.Or(sale.Currency, "USD"), event.Live
	bodies, err := sample.Play(w.endpoint, story, sale)
	if err != nil {
		w.t.Fatalf("%v", err)
	}
	return bodies
}

func (w *world) read(body []byte) event.Event {
	w.t.Helper()
	facts, err := w.endpoint.Read(func(string) string { return "" }, body)
	if err != nil {
		w.t.Fatalf("%v in %s", err, body)
	}
	return facts
}

func (w *world) hear(facts event.Event) {
	w.t.Helper()
	w.do(func(tx *store.Tx) error {
		ledger.ApplyArrival(tx, ledger.Arrival{Source: w.source(), Account: w.endpoint.Account, Mode: event.Live, Now: w.now, Facts: facts})
		return nil
	})
}

// state sends facts about a payment as a new event.
func (w *world) state(p event.Payment) {
	w.t.Helper()
	w.hear(event.Event{ID: fmt.Sprint("evt", w.runs), Type: "t", Payment: &p})
}

func (w *world) play(story sample.Story, sale sample.Sale) {
	w.t.Helper()
	for _, body := range w.bodies(story, sale) {
		w.hear(w.read(body))
	}
}

func terms(recurring bool) ledger.Terms {
	t := ledger.Terms{Amount: "49.00", Currency: "USD", Grants: []ledger.Grant{
		{Type: ledger.GrantCredits, Amount: 100}, {Type: ledger.GrantLicense, Product: "pro"},
		{Type: ledger.GrantEntitlement, Name: "course"}, {Type: ledger.GrantDelivery, Destination: "shop"},
	}}
	if recurring {
		t.Recurrence = &ledger.Recurrence{Interval: "month", GraceDays: 3}
	}
	return t
}

func (w *world) attempt(via ledger.AttemptKind, id string) ledger.Attempt {
	return ledger.Attempt{Endpoint: "e", Scope: w.source().Scope, Kind: via, ID: id}
}

func register(id string, t ledger.Terms, attempts ...ledger.Attempt) store.Rule {
	return registerAs(ledger.Registration{ID: id, Terms: t, Attempts: attempts})
}

func registerAs(r ledger.Registration) store.Rule {
	r.Customer = "user-9"
	return func(tx *store.Tx) error {
		if err := r.Validate(); err != nil {
			return err
		}
		return ledger.RegisterOrder(tx, r)
	}
}

func all[T any, P store.RecordPointer[T]](w *world, kind store.Kind) (records []P) {
	for _, key := range w.keysOf(kind) {
		records = append(records, get[T, P](w, key))
	}
	return records
}

func get[T any, P store.RecordPointer[T]](w *world, key store.Key) P {
	record, err := store.Decode[T, P](w.items[key])
	if err != nil {
		w.t.Fatalf("%v", err)
	}
	return record
}

const orderKey = store.Key("order#o")

func (w *world) order() *ledger.Order { return get[ledger.Order](w, orderKey) }

// decide resolves the one open review of a reason.
func (w *world) decide(reason ledger.Reason, action ledger.Action, order string) store.Rule {
	w.t.Helper()
	id := w.review(reason).ID
	return func(tx *store.Tx) error {
		return ledger.ResolveReview(tx, id, ledger.Decision{Operator: ops, Action: action, Order: order})
	}
}

func (w *world) announced() (actions []string) {
	deliveries := all[ledger.Delivery](w, ledger.KindDelivery)
	slices.SortFunc(deliveries, func(a, b *ledger.Delivery) int { return a.Sequence - b.Sequence })
	for _, d := range deliveries {
		actions = append(actions, string(d.Type))
	}
	return actions
}

// String is what a merchant and a buyer can see, without random keys.
func (w *world) String() string {
	var orders, reviews, access []string
	var credits int64
	valid, payments := 0, 0
	for _, o := range all[ledger.Order](w, ledger.KindOrder) {
		orders = append(orders, string(o.Status))
		for _, l := range o.Licenses {
			if w.lookUp(l.Key).Fault == "" {
				valid++
			}
		}
	}
	for _, c := range all[ledger.Customer](w, ledger.KindCustomer) {
		credits += c.Spendable(w.now)
		for name, until := range c.Access(w.now) {
			if until != 0 {
				name += " to " + until.Std().Format(time.DateOnly)
			}
			access = append(access, name)
		}
	}
	for _, p := range all[ledger.Payment](w, ledger.KindPayment) {
		if p.Facts.Status.Confirmed() {
			payments++
		}
	}
	for _, r := range all[ledger.Review](w, ledger.KindReview) {
		if r.Resolution == nil {
			reviews = append(reviews, string(r.Reason))
		}
	}
	slices.Sort(access)
	slices.Sort(reviews)
	return fmt.Sprintf("%v payments=%d credits=%d licenses=%d access=%v reviews=%v", orders, payments, credits, valid, access, reviews)
}

func (w *world) expect(want string) {
	w.t.Helper()
	if got := w.String(); got != want {
		w.t.Fatalf("\n got %s\nwant %s", got, want)
	}
}

func (w *world) expectAnnounced(want ...string) {
	w.t.Helper()
	if got := w.announced(); !slices.Equal(got, want) {
		w.t.Fatalf("announced %v, want %v", got, want)
	}
}

// expectEqual stops the test unless two values print alike.
func expectEqual[T any](w *world, what string, got, want T) {
	w.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

// expectText stops the test unless a text has each of some parts.
func (w *world) expectText(text string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.t.Fatalf("%q lacks %q", text, part)
		}
	}
}

// expectVerdict checks the field that a request was refused for. An empty field means that it must be accepted.
func (w *world) expectVerdict(name string, err error, ground refusal.Code, field string) {
	w.t.Helper()
	r, refused := errors.AsType[*refusal.Error](err)
	if field == "" && err == nil || refused && field != "" && r.Code == ground && r.Field == field {
		return
	}
	w.t.Fatalf("%s: got %v, want the refused field to be %q", name, err, field)
}

func (w *world) openReviews() []*ledger.Review {
	return slices.DeleteFunc(all[ledger.Review](w, ledger.KindReview), func(r *ledger.Review) bool { return r.Resolution != nil })
}

func (w *world) expectReviews(want ...ledger.Reason) {
	w.t.Helper()
	var got []ledger.Reason
	for _, r := range w.openReviews() {
		got = append(got, r.Reason)
	}
	slices.Sort(got)
	expectEqual(w, "the open reviews", got, want)
}

// review returns the open review of a reason.
func (w *world) review(reason ledger.Reason) *ledger.Review {
	w.t.Helper()
	for _, r := range w.openReviews() {
		if r.Reason == reason {
			return r
		}
	}
	w.t.Fatalf("no open %s review in: %s", reason, w)
	return nil
}

func (w *world) reviewByID(id string) *ledger.Review {
	return get[ledger.Review](w, ledger.KindReview.Key(id))
}

func (w *world) paymentKey(id string) store.Key { return ledger.PaymentKey(w.source().Scope, id) }

// payment returns the payment that an id names, through any alias.
func (w *world) payment(id string) (p *ledger.Payment) {
	w.t.Helper()
	w.do(func(tx *store.Tx) error { _, p = ledger.FindPayment(tx, w.paymentKey(id)); return nil })
	return p
}

func (w *world) expectHistory(want ...string) {
	w.t.Helper()
	var got []string
	for _, step := range w.order().History {
		got = append(got, step.What)
	}
	expectEqual(w, "the order's history", got, want)
}

// registered is a world with the open order o, whose reference is r.
func registered(t tester) *world {
	t.Helper()
	w := newWorld(t, "stripe")
	w.do(register("o", terms(false), w.attempt(ledger.ByReference, "r")))
	return w
}

// ask commits a rule that cannot fail, and returns its answer.
func ask[T any](w *world, rule func(*store.Tx) T) (answer T) {
	w.t.Helper()
	w.do(func(tx *store.Tx) error { answer = rule(tx); return nil })
	return answer
}

// run commits a rule that has no answer.
func (w *world) run(rule func(*store.Tx)) {
	w.t.Helper()
	w.do(func(tx *store.Tx) error { rule(tx); return nil })
}

// keysOf lists the stored items of a kind.
func (w *world) keysOf(kind store.Kind) []store.Key {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w.items)), func(key store.Key) bool { return key.Kind() != kind })
}

// alter changes a stored record behind the rules' back.
func alter[T any, P store.RecordPointer[T]](w *world, key store.Key, edit func(P)) {
	w.t.Helper()
	err := w.commit(func(tx *store.Tx) error {
		if record := store.Get[T, P](tx, key); !tx.Loading() {
			edit(record)
		}
		return nil
	})
	expectEqual(w, "the change's error", err, nil)
}

package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/local/template"
)

// user is a customer, and the key with which a merchant's app calls about them.
type user struct {
	*rig
	id, key string
}

// newUser makes a typical customer: a monthly plan with credits for the period and two entitlements, and a top-up that lapses.
func (r *rig) newUser() user {
	u := user{rig: r, id: fresh("user"), key: r.backendKey()}
	u.buy(&wire.Recurrence{Interval: "month"}, wire.Promise{Type: ledger.GrantCredits, Amount: 1_000_000, Expires: "period"},
		wire.Promise{Type: ledger.GrantEntitlement, Name: "pro"}, wire.Promise{Type: ledger.GrantEntitlement, Name: "priority-support"})
	u.buy(nil, wire.Promise{Type: ledger.GrantCredits, Amount: 50_000, ExpiresDays: 365})
	expect(gjson.Get(r.get("/v1/customers/"+u.id), "balances.#(expires_at)#|#").Int() == 2, "the customer lacks their two balances")
	return u
}

func (r *rig) backendKey() string {
	return gjson.Get(r.request(http.MethodPost, "/v1/keys", fmt.Sprintf(`{"name":%q,"role":"backend"}`, fresh("app"))), "key").Str
}

// buy pays for an order whose id is as long as that of a sale from the catalog.
func (u user) buy(subscription *wire.Recurrence, grants ...wire.Promise) {
	s := newSale("yolfi", grants)
	s.customer = u.id
	s.order = (s.order + strings.Repeat("0", saleIDLength))[:saleIDLength]
	request := s.request()
	request.Subscription = subscription
	put(u.rig, "/v1/orders/"+s.order, request)
	payment := wire.PolledPayment{Endpoint: s.provider, ID: s.Payment, Reference: s.Reference, Price: request.Price}
	if subscription != nil {
		payment.Subscription = fresh("sub")
	}
	u.request(http.MethodPost, "/v1/payments", encode(payment))
	u.fulfilled(s)
}

const saleIDLength = len("sale_") + 20

// withHistory makes debits through the real rule, until the history has some number of entries.
func (u user) withHistory(entries int) user {
	const grants, perCommit = 2, 50
	s, _ := u.inProcess()
	for made := grants; made < entries; made += perCommit {
		must(s.Commit(u.ctx, func(tx *store.Tx) error {
			for i := made; i < min(made+perCommit, entries); i++ {
				if _, err := ledger.Debit(tx, u.id, fmt.Sprint("earlier-", i), ledger.Need{Credits: 1}, ledger.Operator{Name: "app"}); err != nil && !tx.Loading() {
					return err
				}
			}
			return nil
		}))
	}
	return u
}

// event is a request to a path under the customer's own.
func (u user) event(method, path, idempotencyKey, body string) []byte {
	return gatewayEvent(method, "/v1/customers/"+u.id+path, map[string]string{"authorization": "Bearer " + u.key, "idempotency-key": idempotencyKey}, []byte(body))
}

func (u user) debit(idempotencyKey string) []byte {
	return u.event(http.MethodPost, "/debits", idempotencyKey, `{"amount":3,"requires":"pro"}`)
}

// creditCall is one thing that an app asks. prepare makes what it needs, and returns the request.
type creditCall struct {
	name    string
	prepare func(user) []byte
}

var (
	checkCall = creditCall{"Check", func(u user) []byte { return u.event(http.MethodGet, "/check?entitlement=pro&credits=3", "", "") }}
	readCall  = creditCall{"Read the customer", func(u user) []byte { return u.event(http.MethodGet, "", "", "") }}
	debitCall = creditCall{"Debit", func(u user) []byte { return u.debit(fresh("job")) }}

	refundCall = creditCall{"Refund", func(u user) []byte {
		key := fresh("job")
		u.api.serve(u.debit(key), http.StatusOK)
		return u.event(http.MethodPost, "/debits/"+key+"/refund", "", "")
	}}
	historyCall = creditCall{"Ten entries of history", func(u user) []byte { return u.event(http.MethodGet, "/history?limit=10", "", "") }}
)

// cost makes a call once, and returns its bill, its AWS calls and its time.
func (u user) cost(call creditCall) (b bill, made trace, took time.Duration) {
	a := accountant{u.rig, readDeployment(), map[string]*function{template.API: u.api}}
	event := call.prepare(u)
	b = bill{gatewayRequests: 1}
	made = a.invoke(b, template.API, func(f *function) { took = timed(func() { f.serve(event, http.StatusOK) }) })
	return b, made, took
}

// cpuOf is the function's mean CPU time for a call. The scheduler's count is too coarse for a single one.
func (u user) cpuOf(call creditCall) time.Duration {
	events := make([][]byte, u.samples(200))
	for i := range events {
		events[i] = call.prepare(u)
	}
	before := u.api.cpu()
	for _, event := range events {
		u.api.serve(event, http.StatusOK)
	}
	return (u.api.cpu() - before) / time.Duration(len(events))
}

func (b *bench) credits() []table {
	small, large := b.stocks()[0], b.stocks()[1]
	const long = 100_000
	// The long history has a table of its own, so that the other sections find theirs as they were.
	apart := b.newRig(network{delay: callDelay})
	defer apart.close()
	veteran := apart.newUser().withHistory(long)
	customers := []func() user{
		func() user { return small.newUser().withHistory(10) },
		func() user { return large.newUser().withHistory(10) },
		func() user { return veteran },
	}

	t := table{{
		"With a named key", number(small.orders) + " orders, 10 entries", number(large.orders) + " orders, 10 entries", number(long) + " entries",
		"CPU", "Serial calls", "Read units", "Write units", "A million",
	}}
	for _, call := range []creditCall{checkCall, readCall, debitCall, refundCall, historyCall} {
		row := []string{call.name}
		var serial, reads, writes, costs []string
		for _, customer := range customers {
			var times []time.Duration
			var chains []int
			one := b.typical(func() bill {
				one, made, took := customer().cost(call)
				times, chains = append(times, took), append(chains, made.serial())
				return one
			})
			row = append(row, ms(median(times)))
			serial, reads = append(serial, number(median(chains))), append(reads, number(one[tableReads]))
			writes, costs = append(writes, number(one[tableWrites]+one[indexWrites])), append(costs, dollars(one.of(perPayment...)*million))
		}
		t.add(append(row, ms(veteran.cpuOf(call)), alike(serial), alike(reads), alike(writes), alike(costs))...)
	}
	return []table{t}
}

// alike shows one figure if all are the same, and otherwise each.
func alike(figures []string) string {
	if len(slices.Compact(slices.Clone(figures))) == 1 {
		return figures[0]
	}
	return strings.Join(figures, " / ")
}

// sizes shows how far a debit's items are from a second write unit.
func (b *bench) sizes() []table {
	r := b.newRig(network{})
	defer r.close()
	u := r.newUser()
	key := fresh("job")
	sizes := u.measure(func() { u.api.serve(u.debit(key), http.StatusOK) }).sizes
	return []table{{
		{"Item", "Bytes, of 1,024 in a write unit"},
		{"The customer", number(sizes[string(ledger.CustomerKey(u.id))])},
		{"A debit", number(sizes[string(ledger.DebitKey(u.id, key))])},
	}}
}

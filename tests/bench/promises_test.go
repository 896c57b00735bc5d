package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/local/template"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/tests/runtimeapi"
)

// These promises are counts, so they hold on any machine. Counting every call bounds the serial ones.
func TestTheBuiltFunctionsKeepTheirCounts(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check(runtimeapi.Build(t.Context(), dir, "receiver", "consumer", "dispatcher", "sweeper", "api"))
	promise := func(name string, test func(*testing.T, *rig)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			defer func() {
				if failure := recover(); failure != nil {
					t.Fatal(failure)
				}
			}()
			r := (&bench{ctx: t.Context(), dir: dir}).newRig(network{})
			defer r.close()
			test(t, r)
		})
	}

	promise("two calls for a new event, one for a settled repeat and none for a forgery", func(t *testing.T, r *rig) {
		t.Helper()
		receiver := r.function("receiver")
		cold := r.intake(receiver, true)[0].operations()
		if want := []string{"BatchGetItem", "PutItem", "SendMessageBatch"}; !slices.Equal(cold, want) {
			t.Errorf("the first request, which also reads the table's mode, made the calls %v, want %v", cold, want)
		}
		got := r.intake(receiver, true)
		for i, want := range [][]string{{"PutItem", "SendMessageBatch"}, {"PutItem"}, nil} {
			if !slices.Equal(got[i].operations(), want) {
				t.Errorf("request %d made the calls %v, want %v", i, got[i].operations(), want)
			}
		}
	})

	promise("at most four calls from queue to grant, and five for a sale from the catalog", func(t *testing.T, r *rig) {
		t.Helper()
		receiver, consumer := r.warmed()
		for _, name := range providers.Names() {
			if _, calls := r.grant(receiver, consumer, newSale(name, threeGrants)); len(calls) > 4 {
				t.Errorf("%s: %v", name, calls.operations())
			}
		}
		for _, name := range catalogProviders {
			if sale, renewal := r.sellFromCatalog(receiver, consumer, name); len(sale) > 5 || len(renewal) > 4 {
				t.Errorf("%s: %v, and %v for a renewal", name, sale.operations(), renewal.operations())
			}
		}
	})

	promise("two calls for the first check of a new process", func(t *testing.T, r *rig) {
		t.Helper()
		if _, calls := r.newUser().coldCheck(r.apiContender()); len(calls) != 2 {
			t.Errorf("it made the calls %v", calls.operations())
		}
	})

	promise("a payment takes 17 write units and $15 a million, its entry in the history three units more, an id of mixed case one, and its alias at Stripe two", func(t *testing.T, r *rig) {
		t.Helper()
		a := r.newAccountant()
		for _, name := range providers.Names() {
			first := newSale(name, threeGrants)
			a.sell(first, first.confirmation()) // The first in half a minute also notes its endpoint's health.
			s := newSale(name, threeGrants)
			_, payment := a.sell(s, s.confirmation())
			// Time is the one charge that is not a count, so it gets an allowance: 25 ms in each function.
			payment[computeTime] = 25 * (a.gigabytes(template.Receiver) + a.gigabytes(template.Consumer))
			extra := bill{tableWrites: 2, indexWrites: 2}
			if name == "stripe" {
				extra[tableWrites] += 2
			}
			writes, cost := payment[tableWrites]+payment[indexWrites], payment.of(perPayment...)*million
			if writes == 0 || writes > 17+extra[tableWrites]+extra[indexWrites] || cost > 15+extra.of(perPayment...)*million {
				t.Errorf("%s: %v write units, and %s a million", name, writes, dollars(cost))
			}
		}
	})

	promise("a whole purchase with its registration takes $40 a million, and $47 at NOWPayments", func(t *testing.T, r *rig) {
		t.Helper()
		a := r.newAccountant()
		for _, name := range providers.Names() {
			// Now and then a function also notes its endpoint's health, which the median leaves out.
			whole := (&bench{quick: true}).typical(func() bill { return a.purchase(name, sale.enabledStory) })
			// Time gets an allowance: 15 ms in each invocation, at the receiver's memory.
			whole[computeTime] = 15 * whole[invocations] * a.gigabytes(template.Receiver)
			most := 40.0
			if name == "nowpayments" {
				most = 47
			}
			if cost := whole.of(perPayment...) * million; whole[tableWrites] == 0 || cost > most {
				t.Errorf("%s: %s a million", name, dollars(cost))
			}
		}
	})

	promise("a page of any list takes at most 40 calls and 300 read units", func(t *testing.T, r *rig) {
		t.Helper()
		r.fill(400)
		for _, target := range []string{
			"orders", "orders?status=open", "payments", "payments?state=dismissed", "reviews", "deliveries/pending", "search?q=pi_unknown",
			"events", "events?status=pending", "events?status=applied", "events?endpoint=spare", "events?endpoint=paddle",
		} {
			var calls trace
			used := r.measure(func() { calls = r.watch(func() { r.get("/v1/" + target) }) })
			if len(calls) > 40 || used.reads == 0 || used.reads > 300 {
				t.Errorf("%s: %d calls and %v read units", target, len(calls), used.reads)
			}
		}
	})

	promise("every route has its example", func(t *testing.T, r *rig) {
		t.Helper()
		if probes := r.routeProbes(); len(probes) < len(examples) {
			t.Errorf("there are %d examples for only %d routes", len(examples), len(probes))
		}
	})

	promise("a check or a read of a typical customer takes $1.60 a million, and a debit or a refund $5", func(t *testing.T, r *rig) {
		t.Helper()
		u := r.newUser()
		for _, c := range []struct {
			creditCall
			calls   int
			dollars float64
		}{{checkCall, 1, 1.60}, {readCall, 1, 1.60}, {debitCall, 2, 5}, {refundCall, 2, 5}} {
			one, made, _ := u.cost(c.creditCall)
			// Time gets an allowance here too: 7 ms for each call.
			one[computeTime] = 7 * float64(c.calls) * readDeployment().gigabytes(template.API)
			if cost := one.of(perPayment...) * million; len(made) != c.calls || one[tableReads] == 0 || cost > c.dollars {
				t.Errorf("%s: the calls %v, and %s a million", c.name, made.operations(), dollars(cost))
			}
		}
	})
}

func TestTheDocumentHasAPlaceForEverySection(t *testing.T) {
	t.Parallel()
	doc := string(must(os.ReadFile("../../" + document)))
	for _, s := range documented {
		once := replaceSection(doc, s.name, "new table\n")
		if !strings.Contains(once, "new table") || replaceSection(once, s.name, "new table\n") != once {
			t.Errorf("the section %s is not replaced in place", s.name)
		}
	}
}

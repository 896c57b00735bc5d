package acceptance

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/cmd/paidonce/reconcile"
	"github.com/paidonce/paidonce/shared/app"
	"github.com/paidonce/paidonce/shared/app/service"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/local/scenario"
)

// The local gateway answers 500 past Lambda's 6 MB, as the real one does. These tests
// write their records straight to the table, since growing them by requests would take minutes.

// padding returns ids that take about size bytes as JSON. They are
// made of quotation marks, so they take twice that in Lambda's response.
func padding(size int) []string {
	return slices.Repeat([]string{strings.Repeat(`"`, 250)}, size/500)
}

// seeder writes records to a stack's table.
type seeder struct {
	*scenario.Shop
	stack *app.Stack
	// source is that of the Yolfi endpoint.
	source ledger.Source
}

func newSeeder(t *testing.T) seeder {
	t.Helper()
	s := unswept(t)
	other := instance(s, silent)
	return seeder{Shop: s, stack: other, source: other.Source(scenario.Yolfi().Name, scenario.Yolfi().Endpoint)}
}

// newLargeSeeder is for a test of megabytes, which -short leaves out.
// Under the race detector, on busy cores, one such request can outlast the function's timeout.
func newLargeSeeder(t *testing.T) seeder {
	t.Helper()
	if testing.Short() {
		t.Skip("it moves megabytes")
	}
	return newSeeder(t)
}

func (s seeder) put(key store.Key, record store.Record) {
	s.Helper()
	item, err := store.Encode(key, record)
	scenario.Must(s, err)
	scenario.Must(s, s.stack.Table.Commit(s.Context(), store.Changeset{Puts: []store.Item{item}}, "seeded"))
}

// seedTime is when the record with a number was made.
func seedTime(n int) event.Time {
	return event.At(time.Date(2026, 1, 1, 0, 0, n, 0, time.UTC))
}

func seededOrder(id string, n int) *ledger.Order {
	terms := ledger.Terms{Amount: "49.00", Currency: "USD", Grants: []ledger.Grant{{Type: ledger.GrantCredits, Amount: 1}}}
	return &ledger.Order{ID: id, Created: seedTime(n), Terms: terms, Customer: "buyer", Status: ledger.Open}
}

// putOrders stores orders of one customer and one size, and returns their ids, oldest first.
func (s seeder) putOrders(count, size int) (ids []string) {
	s.Helper()
	for n := range count {
		order := seededOrder(fmt.Sprint("order-", n), n)
		for _, id := range padding(size) {
			order.Attempts = append(order.Attempts, ledger.Attempt{Endpoint: s.source.Endpoint, Kind: ledger.ByReference, ID: id})
		}
		s.put(ledger.KindOrder.Key(order.ID), order)
		ids = append(ids, order.ID)
	}
	return ids
}

// putPayments stores payments of one size, each with an open review of the same id, and returns the ids, oldest first.
func (s seeder) putPayments(count, size int) (ids []string) {
	s.Helper()
	for n := range count {
		id := fmt.Sprint("pay-", n)
		key := ledger.PaymentKey(s.source.Scope, id)
		s.put(key, &ledger.Payment{
			Source: s.source, ID: id, Since: seedTime(n), State: ledger.Accepted, Events: []ledger.PaymentEvent{{Event: id, At: seedTime(n)}},
			Facts: event.Payment{IDs: []string{id}, Status: event.Paid, Figures: event.Figures{Subtotal: "49.00"}, Currency: "USD", References: padding(size)},
			Work:  ledger.Work{Reviews: []ledger.ReviewLink{{Reason: ledger.ExtraPayment, Review: id, Open: true}}},
		})
		s.put(ledger.KindReview.Key(id), &ledger.Review{ID: id, Order: "large", Reason: ledger.ExtraPayment, Subject: key, Opened: seedTime(n)})
		ids = append(ids, id)
	}
	return ids
}

// allIDs pages through a list as the CLI does, oldest first and with the largest limit.
func allIDs(s *scenario.Shop, path string) (ids []string) {
	s.Helper()
	type item struct {
		ID string `json:"id"`
	}
	query := client.Query(wire.Window{Oldest: true, Limit: wire.MaxLimit}, nil)
	for found, err := range client.All[item](s.Context(), s.Admin, path, query) {
		scenario.Must(s, err)
		ids = append(ids, found.ID)
	}
	return ids
}

func TestAPageEndsByItsSizeAndLosesNothing(t *testing.T) {
	t.Parallel()
	s := newLargeSeeder(t)
	orders := s.putOrders(500, 12_000)
	var farReads atomic.Int64
	s.Tap(func(c scenario.Call) scenario.Fate {
		if c.Operation == "BatchGetItem" && c.Mentions("order-499") {
			farReads.Add(1)
		}
		return scenario.Pass
	})
	first := expect(s.Shop, http.StatusOK, s.APIKey, "GET /v1/orders?limit=500&oldest_first=true", "")
	scenario.Want(s, "the first page has a next", gjson.Get(first.Body, "next").Exists(), true)
	scenario.Want(s, "reads of an order far past the first page", farReads.Load(), 0)
	scenario.Want(s, "the orders", allIDs(s.Shop, "/v1/orders"), orders)
}

func TestASearchThatFindsTooMuchSaysSo(t *testing.T) {
	t.Parallel()
	s := newLargeSeeder(t)
	orders := s.putOrders(12, 300_000)
	found := scenario.Get[wire.Findings](s.Shop, "/v1/search?q=buyer")
	scenario.Want(s, "truncated", found.Truncated, true)
	scenario.Want(s, "the first order", found.Orders[0].ID, orders[11])

	found = scenario.Get[wire.Findings](s.Shop, "/v1/search?q="+orders[3])
	scenario.Want(s, "truncated, for one order", found.Truncated, false)
	scenario.Want(s, "the one order", found.Orders[0].ID, orders[3])
}

func TestASearchSaysWhenItStopsCounting(t *testing.T) {
	t.Parallel()
	s := newSeeder(t)
	s.putOrders(51, 0)
	found := scenario.Get[wire.Findings](s.Shop, "/v1/search?q=buyer")
	scenario.Want(s, "orders", len(found.Orders), 50)
	scenario.Want(s, "truncated, by orders", found.Truncated, true)

	reviews := s.putPayments(101, 0)
	for n, share := range [][]string{reviews[:50], reviews[50:]} {
		order := seededOrder(fmt.Sprint("reviewed-", n), n)
		order.Customer = "other"
		order.Reviews = share
		s.put(ledger.KindOrder.Key(order.ID), order)
	}
	found = scenario.Get[wire.Findings](s.Shop, "/v1/search?q=other")
	scenario.Want(s, "reviews", len(found.Reviews), 100)
	scenario.Want(s, "truncated, by reviews", found.Truncated, true)
}

func TestLargePaymentsAreNeverTakenForAbsent(t *testing.T) {
	t.Parallel()
	s := newLargeSeeder(t)
	ids := s.putPayments(12, 300_000)
	scenario.Want(s, "the payments", allIDs(s.Shop, "/v1/payments"), ids)

	_, err := client.Post[wire.Page[wire.Payment]](s.Context(), s.Admin, "/v1/payments/lookup", wire.PaymentLookup{Endpoint: s.source.Endpoint, IDs: ids})
	wantRefusal(s.Shop, http.StatusUnprocessableEntity, err)
	wantText(s.Shop, err.Error(), "ids: ", "ask for fewer")

	export := "id,amount,currency\n" + strings.Join(ids, ",49.00,USD\n") + ",49.00,USD\nlost,49.00,USD\n"
	file, err := reconcile.Read(strings.NewReader(export), reconcile.Layout{ID: "id", Amount: "amount", Currency: "currency", AllPaid: true})
	scenario.Must(s, err)
	report, err := reconcile.Run(s.Context(), s.Admin, file, reconcile.Options{
		Endpoint: s.source.Endpoint, Stage: func(string, int) func(int) { return func(int) {} },
	})
	scenario.Must(s, err)
	scenario.Want(s, "matched", report.Matched, len(ids))
	scenario.Want(s, "findings", each(report.Findings, func(f reconcile.Finding) string { return f.Payment }), []string{"lost"})
}

func TestALookupNamesAPaymentOnceHoweverFarApartItsIDsAre(t *testing.T) {
	t.Parallel()
	s := newSeeder(t)
	ids := s.putPayments(150, 0)
	s.put(ledger.PaymentKey(s.source.Scope, "alias"), &ledger.Payment{SameAs: ledger.PaymentKey(s.source.Scope, ids[0])})
	lookup := wire.PaymentLookup{Endpoint: s.source.Endpoint, IDs: slices.Concat(ids, []string{"alias", "unknown"})}
	found := scenario.Post[wire.Page[wire.Payment]](s.Shop, "/v1/payments/lookup", lookup)
	scenario.Want(s, "the payments", each(found.Items, func(p wire.Payment) string { return p.ID }), ids)
}

func TestABulkDecisionOnLargeReviewsReachesEachOnce(t *testing.T) {
	t.Parallel()
	s := newLargeSeeder(t)
	ids := s.putPayments(12, 300_000)
	decision := wire.BulkDecision{Reason: ledger.ExtraPayment, Action: ledger.Dismiss, Note: wire.Note{Note: "why"}}
	var resolved []string
	for {
		page := scenario.Post[wire.Page[wire.BulkResult]](s.Shop, "/v1/reviews/resolve", decision)
		scenario.Want(s, "one page holds them all", len(page.Items) == len(ids), false)
		for _, result := range page.Items {
			scenario.Want(s, "the status of "+result.ID, result.Status+result.Error, "resolved")
			resolved = append(resolved, result.ID)
		}
		if page.Next == "" {
			break
		}
		decision.Cursor = page.Next
	}
	scenario.Want(s, "the resolved reviews", resolved, ids)
}

func TestAnOrderTooLargeToShowWholeKeepsItsLatestAndSaysSo(t *testing.T) {
	t.Parallel()
	s := newLargeSeeder(t)
	ids := s.putPayments(40, 50_000)
	order := seededOrder("large", 0)
	order.Reviews = ids
	for _, id := range ids {
		order.Payments = append(order.Payments, ledger.OrderPayment{Key: ledger.PaymentKey(s.source.Scope, id)})
	}
	s.put(ledger.KindOrder.Key(order.ID), order)

	read := scenario.Get[wire.Order](s.Shop, "/v1/orders/large")
	changed := scenario.Post[wire.Order](s.Shop, "/v1/orders/large/cancel", wire.Cancellation{})
	scenario.Want(s, "the status", changed.Status, ledger.Cancelled)
	for _, view := range []wire.Order{read, changed} {
		scenario.Want(s, "truncated", view.Truncated, true)
		scenario.Want(s, "the payments", each(view.Payments, func(p wire.Payment) string { return p.ID }), ids[32:])
		scenario.Want(s, "the reviews", each(view.Reviews, func(r wire.Review) string { return r.ID }), ids[32:])
	}
}

func TestAPageEndsEarlyWhenTimeIsShort(t *testing.T) {
	t.Parallel()
	s := newSeeder(t)
	orders := s.putOrders(150, 0)
	admin, err := service.ForKey(s.Context(), s.stack, "localhost", s.APIKey)
	scenario.Must(s, err)
	ctx, cancel := context.WithTimeout(s.Context(), 14*time.Second)
	defer cancel()
	window := wire.Window{Oldest: true, Limit: wire.MaxLimit}
	first, err := admin.Orders(ctx, wire.OrderFilter{Window: window})
	scenario.Must(s, err)
	scenario.Want(s, "the first page's length", len(first.Items), 100)

	window.Cursor = first.Next
	rest, err := admin.Orders(s.Context(), wire.OrderFilter{Window: window})
	scenario.Must(s, err)
	scenario.Want(s, "the rest", each(rest.Items, func(o wire.OrderSummary) string { return o.ID }), orders[100:])
}

package counts_test

import (
	"fmt"
	"html"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/local/scenario"
)

var (
	tilePattern = regexp.MustCompile(`(?s)<a class="card tile[^"]*" href="([^"]+)">\s*<span>([^<]+)</span> <strong>([^<]+)</strong>\s*<small>(.*?)</small>`)
	rowPattern  = regexp.MustCompile(`(?s)<tr>\s*<td.*?</tr>`)
	linkPattern = regexp.MustCompile(`href="([^"]+)"`)
	nextPattern = regexp.MustCompile(`rel="next" href="([^"]+)"`)
)

type tile struct{ link, count, note string }

func (s *shop) tiles() map[string]tile {
	s.t.Helper()
	tiles := map[string]tile{}
	for _, found := range tilePattern.FindAllStringSubmatch(s.get("/console/"), -1) {
		tiles[found[2]] = tile{html.UnescapeString(found[1]), html.UnescapeString(found[3]), found[4]}
	}
	return tiles
}

// rows pages through one of the console's lists, and returns the first link of each row, if it has one.
func (s *shop) rows(address string) (links []string) {
	s.t.Helper()
	for {
		page := s.get(address)
		for _, row := range rowPattern.FindAllString(page, -1) {
			links = append(links, html.UnescapeString(append(linkPattern.FindStringSubmatch(row), "", "")[1]))
		}
		next := nextPattern.FindStringSubmatch(page)
		if next == nil {
			return links
		}
		address = html.UnescapeString(next[1])
	}
}

// listed returns the ids of the payments that the console lists for a query, sorted.
func (s *shop) listed(query string) (ids []string) {
	s.t.Helper()
	for _, link := range s.rows("/console/payments?" + query) {
		ids = append(ids, link[strings.Index(link, "id=")+len("id="):])
	}
	slices.Sort(ids)
	return ids
}

func (s *shop) wantTiles(want map[string]int) {
	s.t.Helper()
	tiles := s.tiles()
	for label, n := range want {
		if got, rows := tiles[label], s.rows(tiles[label].link); got.count != fmt.Sprint(n) || len(rows) != n {
			s.t.Errorf("%q is %+v and opens %d rows, want %d", label, got, len(rows), n)
		}
	}
}

func TestEachTileOpensWhatItCounts(t *testing.T) {
	inShop(t, func(s *shop) {
		must(s.service.PutDestination(s.t.Context(), "store", wire.DestinationRequest{
			DestinationSettings: wire.DestinationSettings{URL: "https://shop.example.com/hook", Recovery: ledger.Idempotent},
		}))(s.t)
		s.register("sent", wire.Promise{Type: ledger.GrantDelivery, Destination: "store"})
		for _, facts := range []event.Payment{paid("sent", 0), refunded("sent"), paid("in_review", 0), paid("disputed", 0), disputed("disputed")} {
			s.hear("main", facts)
		}
		time.Sleep(time.Hour)
		s.sweep()
		s.consume()
		for _, facts := range []event.Payment{paid("waiting", 0), paid("woken", 0), paid("partly", 0), partlyRefunded("partly"), refunded("never_paid")} {
			s.hear("main", facts)
		}
		s.register("woken")
		s.Must(func(tx *store.Tx) error { ledger.RequestReminder(tx, "buyer@example.com"); return nil })
		for _, status := range []ledger.EventStatus{ledger.EventPending, ledger.EventReview} {
			key, e := s.arrival("main", paid("unapplied", 0)).Admit()
			e.Status = status
			s.Must(func(tx *store.Tx) error { *store.Create[ledger.Event](tx, key) = *e; return nil })
		}
		s.wantTiles(map[string]int{"Open reviews": 2, "Paid, not fulfilled": 5, "Events to apply": 2, "Deliveries to send": 3})
		reversed := must(s.service.Payments(s.t.Context(), wire.PaymentFilter{Reversed: true}))(s.t)
		if len(reversed.Items) != 4 {
			s.t.Errorf("the payments with a refund or a dispute are %+v", reversed.Items)
		}
	})
}

func TestAHeldPaymentThatFormat1FiledAsRefundedIsCounted(t *testing.T) {
	inShop(t, func(s *shop) {
		s.register("accepted")
		for _, id := range []string{"held", "accepted"} {
			s.hear("main", paid(id, 30*day))
			s.hear("main", partlyRefunded(id))
			key := ledger.PaymentKey(source("main").Scope, id)
			item := must(s.Table.Get(s.t.Context(), []store.Key{key}))(s.t)[key]
			item.IndexKeys = store.IndexKeys{List: ledger.RefundedInFormat1, At: s.payments()[id].Date()}
			scenario.Must(s.t, s.Table.Commit(s.t.Context(), store.Changeset{Puts: []store.Item{item}}, "format 1"))
		}
		var units [2]float64
		for i := range units {
			s.wantTiles(map[string]int{"Paid, not fulfilled": 1})
			if got := s.listed(""); !slices.Equal(got, []string{"accepted", "held"}) {
				s.t.Errorf("the payments are %v", got)
			}
			units[i], _ = s.ReadUnits(func() { must(s.service.Status(s.t.Context()))(s.t) })
			s.sweep()
		}
		if units[1] != units[0]-2 {
			s.t.Errorf("the status took %v read units before and after a sweep, which should have refiled both payments", units)
		}
	})
}

func TestOnlyATileThatStoppedCountingSaysSo(t *testing.T) {
	inShop(t, func(s *shop) {
		for batch := range 11 {
			s.Must(func(tx *store.Tx) error {
				for i := range 100 {
					*store.Create[ledger.Delivery](tx, ledger.DeliveryKey(fmt.Sprint(batch, "-", i), "store", 1)) = ledger.Delivery{Created: tx.Now, Work: ledger.Work{Due: tx.Now}}
				}
				return nil
			})
		}
		tiles := s.tiles()
		if tiles["Deliveries to send"].count != "1000+" || tiles["Events to apply"].note == "All clear" || tiles["Open reviews"].note != "All clear" {
			s.t.Errorf("the tiles are %+v", tiles)
		}
	})
}

func TestTheConsoleFiltersByEndpointAndTheAPIAlsoByAccount(t *testing.T) {
	inShop(t, func(s *shop) {
		for endpoint := range accounts {
			s.hear(endpoint, paid("at_"+endpoint, 0))
		}
		if got := s.listed("endpoint=second"); !slices.Equal(got, []string{"at_second"}) {
			s.t.Errorf("the console lists %v", got)
		}
		if got := must(s.service.Payments(s.t.Context(), wire.PaymentFilter{Endpoint: "second"}))(s.t).Items; len(got) != 2 {
			s.t.Errorf("the account has %+v", got)
		}
	})
}

func TestListsThatLagShowNoRowTwiceOrUnderTheWrongFilter(t *testing.T) {
	inShop(t, func(s *shop) {
		filters := map[string]func(*ledger.Payment) bool{
			"":                  func(*ledger.Payment) bool { return true },
			"state=unfulfilled": (*ledger.Payment).Held,
			"endpoint=second":   func(p *ledger.Payment) bool { return p.Endpoint == "second" },
		}
		for _, state := range []ledger.PaymentState{ledger.Accepted, ledger.Waiting, ledger.InReview, ledger.Refunded} {
			filters["state="+string(state)] = func(p *ledger.Payment) bool { return p.State == state }
		}
		random := rand.New(rand.NewPCG(1, 0))
		for round := range 6 {
			lags := round < 5
			s.FreezeIndexes(nil)
			if lags {
				s.FreezeIndexes(someLag(random))
			}
			for range 25 {
				s.trade(random)
			}
			time.Sleep(8 * time.Minute)
			s.sweep()
			s.consume()
			all := s.payments()
			for query, passes := range filters {
				got := s.listed(query)
				want := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(id string) bool { return !passes(all[id]) || lags && !slices.Contains(got, id) })
				if !slices.Equal(got, want) {
					s.t.Fatalf("round %d: %q lists %v, want %v", round, query, got, want)
				}
			}
			s.checkOtherLists(lags)
		}
	})
}

func TestAPaymentThatAnIndexHasInTwoPlacesIsListedOnce(t *testing.T) {
	inShop(t, func(s *shop) {
		s.hear("main", paid("moved", 0))
		s.hear("main", paid("moved_too", time.Hour))
		s.FreezeIndexes(func(partition string) bool { return strings.HasPrefix(partition, ledger.HeldPayments.Name) })
		s.register("moved")
		s.consume()
		s.hear("main", event.Payment{IDs: []string{"moved", "moved_too"}})
		for query, want := range map[string][]string{"": {"moved"}, "state=accepted": {"moved"}, "state=unfulfilled": nil} {
			if got := s.listed(query); !slices.Equal(got, want) {
				s.t.Errorf("%q lists %v, want %v", query, got, want)
			}
		}
	})
}

// checkOtherLists reads the record of every row of the lists of orders, reviews and events, and opens the overview.
// Once the indexes have caught up, no record may be missing from its list or its tile.
func (s *shop) checkOtherLists(lags bool) {
	s.t.Helper()
	records := s.Dump()
	stored := map[string]int{}
	for _, list := range []struct {
		address, has, lacks string
		kind                store.Kind
	}{
		{address: "orders", kind: ledger.KindOrder},
		{address: "orders?status=fulfilled", kind: ledger.KindOrder, has: `"status":"fulfilled"`},
		{address: "reviews", kind: ledger.KindReview, lacks: `"resolution"`},
		{address: "reviews?status=resolved", kind: ledger.KindReview, has: `"resolution"`},
		{address: "events", kind: ledger.KindEvent},
		{address: "events?status=waiting", kind: ledger.KindEvent, has: `"status":"waiting"`},
	} {
		belongs := func(doc string) bool {
			return doc != "" && strings.Contains(doc, list.has) && (list.lacks == "" || !strings.Contains(doc, list.lacks))
		}
		for key, doc := range records {
			if key.Kind() == list.kind && belongs(doc) {
				stored[list.address]++
			}
		}
		seen := map[string]bool{}
		for _, link := range s.rows("/console/" + list.address) {
			doc := records[list.kind.Key(link[strings.LastIndex(link, "/")+1:])]
			if seen[link] || !belongs(doc) {
				s.t.Fatalf("%s lists %s twice or wrongly: %s", list.address, link, doc)
			}
			seen[link] = true
		}
		if !lags && len(seen) != stored[list.address] {
			s.t.Errorf("%s lists %d of %d", list.address, len(seen), stored[list.address])
		}
	}
	if tiles := s.tiles(); len(tiles) != 4 {
		s.t.Fatalf("the tiles are %+v", tiles)
	}
	if !lags {
		held := slices.DeleteFunc(slices.Collect(maps.Values(s.payments())), func(p *ledger.Payment) bool { return !p.Held() })
		s.wantTiles(map[string]int{"Open reviews": stored["reviews"], "Paid, not fulfilled": len(held)})
	}
}

func TestAHeldPaymentIsCountedOnceWhileItsIndexLags(t *testing.T) {
	inShop(t, func(s *shop) {
		s.hear("main", paid("held", 0))
		s.FreezeIndexes(func(partition string) bool { return strings.HasPrefix(partition, ledger.HeldPayments.Name) })
		for _, change := range []event.Payment{partlyRefunded("held"), disputed("held")} {
			s.hear("main", change)
			s.wantTiles(map[string]int{"Paid, not fulfilled": 1})
		}
		time.Sleep(time.Hour)
		s.sweep()
		s.consume()
		s.wantTiles(map[string]int{"Paid, not fulfilled": 1})
		s.FreezeIndexes(nil)
		s.wantTiles(map[string]int{"Paid, not fulfilled": 1})
	})
}

func TestARareFilterCostsLittleAndStillFindsEveryRow(t *testing.T) {
	t.Parallel()
	for _, labelled := range []bool{true, false} {
		t.Run(fmt.Sprint("labelled ", labelled), func(t *testing.T) {
			inShop(t, func(s *shop) {
				s.stock(map[bool]int{true: 2500, false: 500}[labelled], day, labelled)
				s.register("rare")
				s.hear("main", paid("rare", 2*day))
				for _, query := range []string{"state=accepted", "endpoint=main"} {
					units, calls := s.ReadUnits(func() { s.get("/console/payments?" + query) })
					if got := s.listed(query); units > 300 || calls > 40 || !slices.Equal(got, []string{"rare"}) {
						s.t.Errorf("%s took %v read units and %d calls, and lists %v", query, units, calls, got)
					}
				}
			})
		})
	}
}

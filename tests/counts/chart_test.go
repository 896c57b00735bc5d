package counts_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/app/totals"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/tests/memaws"
)

// exact reports whether the chart claims to be exact. If it does, it must agree with a recount of the whole table.
func (s *shop) exact() bool {
	s.t.Helper()
	a := must(s.service.Activity(s.t.Context()))(s.t)
	if !a.BehindSince.IsZero() {
		return false
	}
	recount := map[time.Time]ledger.Counts{}
	for _, p := range s.payments() {
		date := p.Date().Std().Truncate(day)
		counts := recount[date]
		counts[p.State.Outcome()]++
		recount[date] = counts
	}
	for _, d := range a.Days {
		if d.Counts != recount[d.Date] || !d.Counted {
			s.t.Fatalf("at %s the chart has %+v, and the table %v", time.Now(), d, recount[d.Date])
		}
	}
	return true
}

func (s *shop) wantExact() {
	s.t.Helper()
	if !s.exact() {
		s.t.Fatal("the chart is behind")
	}
}

// settle sweeps once all that has happened is old enough to be rolled up.
func (s *shop) settle() {
	s.t.Helper()
	time.Sleep(10 * time.Minute)
	s.sweep()
}

func (s *shop) count(kind store.Kind) (n int) {
	for key := range s.Dump() {
		if key.Kind() == kind {
			n++
		}
	}
	return n
}

// unreliable loses the reply to one write in five.
type unreliable struct {
	*shop
	writes *atomic.Int64
}

func (u unreliable) Do(r *http.Request) (*http.Response, error) {
	answer, err := u.shop.Do(r)
	target := r.Header.Get("X-Amz-Target")
	if (strings.HasSuffix(target, "PutItem") || strings.HasSuffix(target, "WriteItems")) && u.writes.Add(1)%5 == 0 {
		return memaws.Response(http.StatusInternalServerError, []byte(`{"__type":"InternalServerError"}`)), answer.Body.Close()
	}
	return answer, err
}

// someLag chooses about half of the partitions.
func someLag(random *rand.Rand) func(string) bool {
	salt := fmt.Sprint(random.Int())
	return func(partition string) bool { return event.Digest(salt, partition)[0]%2 == 0 }
}

// trade has something happen to one of a few payments, whose dates are from now to beyond the chart's first day.
func (s *shop) trade(random *rand.Rand) {
	s.t.Helper()
	pick := func() string { return fmt.Sprint("pi_", random.IntN(30)) }
	id := pick()
	age := []time.Duration{0, ledger.UnmarkedAge - time.Second, 6 * time.Minute, time.Duration(random.Int64N(int64(15 * day)))}[random.IntN(4)]
	switch random.IntN(9) {
	case 0, 1:
		s.register(id)
	case 2:
		s.hear("main", refunded(id))
	case 3:
		s.hear("main", disputed(id))
	case 4:
		s.hear("main", event.Payment{IDs: []string{id, pick() + "_too"}})
	case 5:
		s.hear("shared", refunded(fmt.Sprint("old_", random.IntN(400))))
	case 6:
		s.hear("second", paid(id+"_too", age))
	default:
		s.hear("main", paid(id, age))
	}
}

// Each step is under a minute, which is as long as the indexes may lag. The steps pass midnight.
func TestTheChartAgreesWithARecountWhateverHappens(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			inShop(t, func(s *shop) {
				random := rand.New(rand.NewPCG(seed, 0))
				s.stock(450, 14*day, seed != 0)
				time.Sleep(40 * time.Minute)
				s.Engine = s.Process(unreliable{s, &atomic.Int64{}}).Engine
				compared := 0
				for step := range 80 {
					s.FreezeIndexes(someLag(random))
					for range random.IntN(4) {
						s.trade(random)
					}
					s.consume()
					time.Sleep(time.Duration(random.IntN(50)) * time.Second)
					if random.IntN(2) == 0 {
						s.sweep()
					}
					s.FreezeIndexes(nil)
					if step%4 == 0 && s.exact() {
						compared++
					}
				}
				s.settle()
				s.wantExact()
				if compared < 3 || s.count(ledger.KindTotals) != 1 {
					s.t.Errorf("the chart was exact only %d times, with %d totals", compared, s.count(ledger.KindTotals))
				}
			})
		})
	}
}

func TestAChangeThatTheSweeperCouldNotSeeYetIsCountedLater(t *testing.T) {
	inShop(t, func(s *shop) {
		s.stock(450, 14*day, true)
		s.sweep()
		s.FreezeIndexes(func(partition string) bool { return strings.HasPrefix(partition, "payments") })
		s.hear("shared", refunded("old_200"))
		time.Sleep(50 * time.Second)
		s.sweep()
		s.FreezeIndexes(nil)
		s.wantExact()
		s.settle()
		s.wantExact()
	})
}

func TestASlowSweepThatOverwritesALaterOneLosesNothing(t *testing.T) {
	inShop(t, func(s *shop) {
		s.stock(450, 14*day, true)
		s.sweep()
		early := must(store.Decode[ledger.Totals](store.Item{Version: "any", Doc: []byte(s.Dump()[ledger.TotalsKey])}))(s.t)
		s.hear("shared", refunded("old_200"))
		s.settle()
		s.Must(func(tx *store.Tx) error { *store.Get[ledger.Totals](tx, ledger.TotalsKey) = *early; return nil })
		s.wantExact()
	})
}

func TestAnOrdinaryPaymentWritesNothingForTheChart(t *testing.T) {
	inShop(t, func(s *shop) {
		s.stock(450, day, true)
		s.sweep()
		stored := s.Dump()[ledger.TotalsKey]
		s.hear("main", paid("pi_1", time.Minute))
		s.register("pi_1")
		s.consume()
		s.wantExact()
		s.settle()
		if s.count(ledger.KindRecount) != 0 || stored == "" || s.Dump()[ledger.TotalsKey] != stored {
			s.t.Errorf("there are %d marks, and the totals went from %s to %s", s.count(ledger.KindRecount), stored, s.Dump()[ledger.TotalsKey])
		}
	})
}

func TestTheOverviewIsExactAt100000PaymentsFor200ReadUnits(t *testing.T) {
	if testing.Short() {
		t.Skip("it stores 100,000 payments")
	}
	inShop(t, func(s *shop) {
		s.stock(99_000, 13*day, true)
		for i := range 1000 {
			s.hear("main", paid(fmt.Sprint("pi_", i), time.Duration(i)*15*time.Minute))
		}
		for range 10 {
			s.settle()
			s.consume()
		}
		for late := range 4 {
			var page string
			chart, _ := s.ReadUnits(func() { must(s.service.Activity(s.t.Context()))(s.t) })
			tiles, _ := s.ReadUnits(func() { must(s.service.Status(s.t.Context()))(s.t) })
			whole, _ := s.ReadUnits(func() { page = s.get("/console/") })
			s.t.Logf("after %d late changes, the chart takes %v read units, the tiles %v and the whole page %v", late, chart, tiles, whole)
			if whole > 200 || strings.Contains(page, "Still counting") {
				s.t.Fatalf("it should be exact for 200 read units:\n%s", page)
			}
			if late < 3 {
				s.hear("main", refunded(fmt.Sprint("pi_", 300*(late+1))))
			}
		}
		s.wantExact()
	})
}

func TestAChartThatIsBehindSaysSoUntilASweep(t *testing.T) {
	t.Parallel()
	for name, stock := range map[string]func(*shop){
		"many payments":        func(s *shop) { s.stock(4200, 2*day, true) },
		"payments of format 1": func(s *shop) { s.stock(300, 13*day, false) },
		"many old events": func(s *shop) {
			s.stock(450, 13*day, true)
			s.sweep()
			for i := range 10 {
				s.hear("main", paid(fmt.Sprint("pi_", i), time.Duration(i)*day+time.Hour))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			inShop(t, func(s *shop) {
				stock(s)
				for _, behind := range []bool{true, false} {
					var page string
					units, _ := s.ReadUnits(func() { page = s.get("/console/") })
					if strings.Contains(page, "Still counting") != behind || s.exact() == behind || units > 200 {
						s.t.Fatalf("it should be behind: %t. It took %v read units:\n%s", behind, units, page)
					}
					s.settle()
				}
			})
		})
	}
}

func TestASweepThatRunsOutOfTimeLeavesTheRestToTheNext(t *testing.T) {
	t.Parallel()
	for name, rolledUp := range map[string]bool{"the tail": false, "a stretch that has grown": true} {
		t.Run(name, func(t *testing.T) {
			inShop(t, func(s *shop) {
				if rolledUp {
					s.Must(func(tx *store.Tx) error {
						*store.Get[ledger.Totals](tx, ledger.TotalsKey) = ledger.Totals{
							Table: s.Table.Name, Until: tx.Now.Add(-time.Minute), Stretches: []ledger.Stretch{{From: tx.Now.Add(-20 * time.Hour), StaleSince: tx.Now}},
						}
						return nil
					})
				}
				s.stock(700, 10*time.Hour, false)
				sweeps := 0
				for ; !s.exact() && sweeps < 10; sweeps++ {
					s.Fault = func(operation string) string {
						if operation == "BatchGetItem" {
							time.Sleep(10 * time.Second)
						}
						return ""
					}
					ctx, cancel := context.WithTimeout(s.t.Context(), 64*time.Second)
					scenario.Must(s.t, totals.RollUp(ctx, s.Engine))
					cancel()
					s.Fault = nil
				}
				if sweeps < 2 || sweeps == 10 {
					s.t.Errorf("it took %d sweeps", sweeps)
				}
			})
		})
	}
}

func TestARestoredTableIsCountedAnew(t *testing.T) {
	inShop(t, func(s *shop) {
		s.stock(450, 13*day, true)
		s.sweep()
		s.Must(func(tx *store.Tx) error {
			restored := store.Get[ledger.Totals](tx, ledger.TotalsKey)
			if tx.Loading() {
				return nil
			}
			restored.Table = "the table that was backed up"
			restored.Stretches[3].Counts[ledger.OutcomeAccepted]++
			return nil
		})
		s.wantExact()
		s.settle()
		s.wantExact()
	})
}

func TestWhatALongLagHidIsMendedWithinADay(t *testing.T) {
	inShop(t, func(s *shop) {
		s.stock(450, 10*day, true)
		s.sweep()
		s.FreezeIndexes(func(partition string) bool { return strings.HasPrefix(partition, "payments") })
		s.hear("shared", refunded("old_200"))
		s.settle()
		s.FreezeIndexes(nil)
		time.Sleep(time.Until(time.Now().Truncate(day).Add(day)))
		for range ledger.CountedDays {
			scenario.Must(s.t, totals.RollUp(s.t.Context(), s.Engine))
			time.Sleep(time.Minute)
		}
		s.wantExact()
	})
}

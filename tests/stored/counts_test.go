package stored_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paidonce/paidonce/shared/app/totals"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// startTotals stores totals and a mark, which a shop as small as the snapshot's would not have yet.
func (p *shop) startTotals() {
	p.Helper()
	must(p.T, p.stack.Run(p.Context(), func(tx *store.Tx) error {
		first := ledger.FirstCountedDay(tx.Now)
		*store.Get[ledger.Totals](tx, ledger.TotalsKey) = ledger.Totals{
			Table: table, Until: first.Add(time.Hour), LastMark: "0000000000000#",
			Stretches: []ledger.Stretch{{From: first, Counts: ledger.Counts{4, 3, 2, 1}, StaleSince: tx.Now}},
		}
		store.Get[ledger.Recount](tx, ledger.KindRecount.Key("0", "snapshot")).At = tx.Now
		return nil
	}))
}

func TestThePaymentsOfFormat1AreCounted(t *testing.T) {
	t.Parallel()
	s := load(t, "testdata/format-1.json")
	held, listed := 0, 0
	for i, item := range s.Items {
		listed += strings.Count(string(item), `"list_shard":{"S":"payments`)
		if before, after, found := strings.Cut(string(item), "payments.held#"); found {
			// Format 1 filed a held payment here once it had a dispute.
			s.Items[i] = jsontext.Value(before + "payments.refunded#0" + after[1:])
			held++
		}
	}
	synctest.Test(t, func(t *testing.T) {
		p := open(t, s)
		for range 2 {
			counted := 0
			activity, err := totals.Read(t.Context(), p.stack.Engine)
			must(t, err)
			for _, day := range activity.Days {
				counted += day.Counts.Sum()
			}
			inStatus := p.call("GET /v1/status", "").Get("unfulfilled_payments").Int()
			inList := p.call("GET /v1/payments?state=unfulfilled", "").Get("items.#").Int()
			if counted != listed || held == 0 || int(inStatus) != held || int(inList) != held {
				t.Errorf("of %d payments %d are counted, and of %d held ones %d, with %d in their list", listed, counted, held, inStatus, inList)
			}
			time.Sleep(10 * time.Minute)
			p.sweep()
		}
	})
}

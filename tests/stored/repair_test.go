package stored_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

// repair runs a whole repair through the API, and returns the keys that it mended.
func (p *shop) repair(restoredTo time.Time, dryRun bool) (mended []string) {
	p.Helper()
	for cursor := ""; ; {
		page := p.call("POST /v1/repairs", fmt.Sprintf(`{"restored_to":%q,"dry_run":%t,"cursor":%q}`, restoredTo.Format(time.RFC3339), dryRun, cursor))
		if left := page.Get("left"); len(left.Array()) > 0 {
			p.Fatalf("the repair left %s", left)
		}
		for _, key := range page.Get("mended").Array() {
			mended = append(mended, key.Str)
		}
		cursor = page.Get("next").Str
		if cursor == "" {
			return mended
		}
		time.Sleep(time.Duration(page.Get("wait_seconds").Int()) * time.Second)
	}
}

func TestRepairChangesNothingInASnapshot(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/format-*.json")
	must(t, err)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			s := load(t, file)
			synctest.Test(t, func(t *testing.T) {
				p := open(t, s)
				var pending []string
				for _, item := range p.cloud.Dump(table) {
					if item.Text("due_at") != "" && strings.HasPrefix(item.Text("pk"), "event#") {
						pending = append(pending, item.Text("pk"))
					}
				}
				expectWhole := func(when string) {
					t.Helper()
					p.key = adminKey
					before := p.cloud.Dump(table)
					if mended := p.repair(s.At, false); len(mended) > 0 || !slices.Equal(before, p.cloud.Dump(table)) {
						t.Errorf("%s, the repair changed %v", when, mended)
					}
					p.key = s.APIKey
				}
				// A repair would apply the pending events, and settle the payment whose wake-up is still on its way.
				found := slices.DeleteFunc(p.repair(s.At, true), func(key string) bool {
					return strings.HasSuffix(key, "#pi_woken") || slices.Contains(pending, key)
				})
				if len(found) > 0 {
					t.Errorf("as it was stored, the repair would change %v", found)
				}
				p.key = s.APIKey
				p.finishFetch(s)
				p.finishWork()
				expectWhole("with its work done")
				p.trade(s)
				expectWhole("after more trade")
			})
		})
	}
}

// The snapshot's pending events are applied, and the restore then has only some kinds of item from that.
func TestHalfATransactionOnATableOfFormat1IsRepaired(t *testing.T) {
	t.Parallel()
	s := load(t, "testdata/format-1.json")
	for _, kinds := range []string{"claim license outbox", "customer", "event", "payment", "order", "event payment customer", "order customer outbox"} {
		t.Run(kinds, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				p := &connectedShop{shop: open(t, s)}
				before := p.cloud.Dump(table)
				p.work("events")
				p.play(sample.Refund, "monthly", sample.Sale{Subscription: "sub_1"})
				p.work("events")
				seen := func() (all []string) {
					for _, name := range []string{"done", "monthly", "woken", "pending"} {
						all = append(all, p.call("GET /v1/customers/"+name, "").Get("[id,credits,balances,entitlements]").Raw, p.call("GET /v1/orders/"+name, "").Get("[status,grants,deliveries.#.id]").Raw)
					}
					return all
				}
				want := seen()
				p.restore(mix(before, p.cloud.Dump(table), kinds))
				p.repair(s.At, false)
				for _, body := range s.Webhooks {
					p.post(body, secret)
				}
				p.work("events")
				refund, err := sample.Play(stripe, sample.Refund, sample.Sale{Payment: "pi_monthly", Reference: "cs_monthly", Subscription: "sub_1", Amount: "49.00", Currency: "USD", Mode: event.Live, At: time.Now()})
				must(t, err)
				for _, body := range refund {
					p.post(string(body), secret)
				}
				p.work("events")
				if diff := cmp.Diff(want, seen()); diff != "" {
					t.Errorf("after the repair (-want +got):\n%s", diff)
				}
			})
		})
	}
}

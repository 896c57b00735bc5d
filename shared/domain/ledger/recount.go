package ledger

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

const (
	// CountedDays is how many days of payments are counted, today included.
	CountedDays = 14
	// UnmarkedAge is the age up to which a payment changes without a mark. An ordinary payment is accepted by then, and so costs no write.
	UnmarkedAge = 5 * time.Minute
)

// Recount is a mark which says that the payments of some date have changed, and may be in the totals already.
// Each has a key of its own, which holds that date, so no two commits contend for one.
type Recount struct {
	// At is when they changed.
	At event.Time `json:"at"`
}

// IndexKeys lists the mark until its date is too old to be counted.
func (r *Recount) IndexKeys() store.IndexKeys {
	return store.IndexKeys{List: Recounts, At: r.At, Expires: r.At.Add(CountedDays * day)}
}

// DateToRecount returns the date in a mark's key.
func DateToRecount(key store.Key) event.Time {
	digits, _, _ := strings.Cut(key.Name(), "#")
	date, _ := strconv.ParseInt(digits, 10, 64) // Only Marks writes these.
	return event.Time(date)
}

// Marks asks for a recount of the date that a payment leaves, and of the one that it takes, where the totals may cover them.
func (p *Payment) Marks(tx *store.Tx, replaced store.Item) ([]store.Item, error) {
	old, err := store.Decode[Payment](replaced)
	if err != nil {
		return nil, err
	}
	before := old.IndexKeys()
	after := p.IndexKeys()
	if before.List == after.List && before.At == after.At && before.Label == after.Label {
		return nil, nil
	}
	var dates []event.Time
	for _, keys := range []store.IndexKeys{before, after} {
		if keys.List.Name != "" && FirstCountedDay(tx.Now) <= keys.At && keys.At < tx.Now.Add(-UnmarkedAge) {
			dates = append(dates, keys.At)
		}
	}
	var marks []store.Item
	for _, date := range slices.Compact(dates) {
		mark, err := store.Encode(KindRecount.Key(strconv.FormatInt(int64(date), 10), tx.Token(16)), &Recount{At: tx.Now})
		if err != nil {
			return nil, err
		}
		marks = append(marks, mark)
	}
	return marks, nil
}

// FirstCountedDay returns the start of the oldest day that is counted at some time.
func FirstCountedDay(now event.Time) event.Time { return startOfDay(now).Add(-(CountedDays - 1) * day) }

func startOfDay(t event.Time) event.Time { return event.At(t.Std().Truncate(day)) }

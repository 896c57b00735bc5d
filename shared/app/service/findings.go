package service

import (
	"slices"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// ShortenFindings returns the findings themselves if they fit in one answer of the API.
// Otherwise each of the four lists keeps the start that fits in an equal share, which is where an exact match is.
func ShortenFindings(f wire.Findings) wire.Findings {
	if jsonSize(f) <= maxAnswerSize {
		return f
	}
	const share = maxAnswerSize / 4
	short := f
	short.Orders = firstWithin(f.Orders, share)
	short.Payments = firstWithin(f.Payments, share)
	short.Events = firstWithin(f.Events, share)
	short.Reviews = firstWithin(f.Reviews, share)
	short.Truncated = f.Truncated || findingsEntries(short) < findingsEntries(f)
	return short
}

func findingsEntries(f wire.Findings) int {
	return len(f.Orders) + len(f.Payments) + len(f.Events) + len(f.Reviews)
}

// maxFoundReviews bounds the reviews, each of which is read with its subject.
const maxFoundReviews = 100

func showEach[V any](tx *store.Tx, keys []store.Key, show func(*store.Tx, store.Key) (V, bool)) []V {
	views := []V{}
	for _, key := range keys {
		if view, ok := show(tx, key); ok {
			views = append(views, view)
		}
	}
	return views
}

func (s *Service) showFindings(tx *store.Tx, keys []store.Key) wire.Findings {
	found := wire.Findings{
		Orders:   showEach(tx, ofKind(keys, ledger.KindOrder), s.showOrderSummary),
		Payments: showPayments(tx, ofKind(keys, ledger.KindPayment)),
		Events:   showEach(tx, ofKind(keys, ledger.KindEvent), showEvent),
	}
	reviews := reviewKeys(tx, keys, found)
	found.Reviews = showEach(tx, reviews[:min(len(reviews), maxFoundReviews)], s.showReview)
	found.Truncated = len(reviews) > maxFoundReviews
	return found
}

// reviewKeys returns the stored reviews among some keys, and then the open reviews of the orders, payments and events that were found.
func reviewKeys(tx *store.Tx, keys []store.Key, found wire.Findings) []store.Key {
	var reviews []string
	for _, o := range found.Orders {
		reviews = append(reviews, peekOrder(tx, o.ID).Reviews...)
	}
	for _, p := range found.Payments {
		reviews = append(reviews, p.OpenReviews...)
	}
	for _, e := range found.Events {
		reviews = append(reviews, e.OpenReviews...)
	}
	for _, id := range reviews {
		if key := ledger.KindReview.Key(id); store.Peek[ledger.Review](tx, key).Resolution == nil {
			keys = append(keys, key)
		}
	}
	// Some keys are guesses, such as the query itself, and must not count toward the limit.
	return slices.DeleteFunc(ofKind(keys, ledger.KindReview), func(key store.Key) bool { return store.Peek[ledger.Review](tx, key).ID == "" })
}

package ledger_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// opensReviews stores some new reviews of a reason, and returns their keys.
func (w *world) opensReviews(count int, reason ledger.Reason) []store.Key {
	keys := numbered(count, fmt.Sprint("rev_", w.runs, "_"), func(id string) store.Key { return ledger.KindReview.Key(id) })
	for _, key := range keys {
		alter(w, key, func(r *ledger.Review) {
			*r = ledger.Review{ID: key.Name(), Reason: reason, Opened: w.now, Untold: true}
		})
	}
	return keys
}

func (w *world) addToDigest(reviews []store.Key) {
	w.t.Helper()
	expectEqual(w, "the reviews taken", ask(w, func(tx *store.Tx) []store.Key { return ledger.AddToDigest(tx, reviews) }), reviews)
}

func (w *world) beginDigest() *ledger.Digest {
	return new(ask(w, func(tx *store.Tx) ledger.Digest { return ledger.BeginDigest(tx, time.Hour) }))
}

func (w *world) endDigest(sent *ledger.Digest) {
	w.run(func(tx *store.Tx) { ledger.EndDigest(tx, *sent) })
}

func (w *world) digest() *ledger.Digest { return get[ledger.Digest](w, ledger.DigestKey) }

func TestTheFirstReviewIsMailedAtOnceAndTheNextAfterTheInterval(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	first := w.opensReviews(2, ledger.Refund)
	w.addToDigest(first)
	expectEqual(w, "when the digest is due", w.items[ledger.DigestKey].Due, w.now)
	w.addToDigest(first)
	sent := w.beginDigest()
	expectEqual(w, "the reviews in the first mail", sent.Count(), 2)
	w.endDigest(sent)
	expectEqual(w, "when an empty digest is due", w.items[ledger.DigestKey].Due, 0)
	w.addToDigest(w.opensReviews(1, ledger.Refund))
	w.now = w.now.Add(time.Hour) - 1
	expectEqual(w, "the reviews mailed within the interval", w.beginDigest().Count(), 0)
	w.now++
	expectEqual(w, "the reviews mailed after it", w.beginDigest().Count(), 1)
}

func TestADigestKeepsItsReviewsUntilTheLatestMailOfThemHasGone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.addToDigest(w.opensReviews(1, ledger.Refund))
	stalled := w.beginDigest()
	w.runs-- // The same call runs again, as after a lost reply.
	expectEqual(w, "the reviews for the call that began the mail", w.beginDigest().Count(), 1)
	w.now = w.now.Add(time.Hour)
	again := w.beginDigest()
	w.endDigest(stalled)
	expectEqual(w, "the reviews after the earlier sender ends", w.digest().Count(), 1)
	w.addToDigest(w.opensReviews(2, ledger.Dispute))
	w.endDigest(again)
	expectEqual(w, "the reviews that came meanwhile", []int{w.digest().Count(), len(w.digest().NamedFor(ledger.Dispute))}, []int{2, 2})
}

func TestAFloodOfOneReasonIsCountedAndHidesNoOther(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	flood := w.opensReviews(203, ledger.UnknownOrder)
	w.addToDigest(flood)
	w.addToDigest(flood)
	w.addToDigest(w.opensReviews(6, ledger.Dispute))
	sent := w.beginDigest()
	expectEqual(w, "the named reviews", []int{len(sent.NamedFor(ledger.UnknownOrder)), len(sent.NamedFor(ledger.Dispute))}, []int{200, 5})
	expectEqual(w, "the others", sent.Unnamed, map[ledger.Reason]int{ledger.UnknownOrder: 3, ledger.Dispute: 1})
	w.addToDigest(w.opensReviews(1, ledger.Dispute))
	w.endDigest(sent)
	expectEqual(w, "what is left to tell", w.digest().Unnamed, map[ledger.Reason]int{ledger.Dispute: 1})
}

func TestAReviewThatClosesItselfFirstIsMailedToNobody(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.stray(paid("p1", "r"))
	reviews := w.keysOf(ledger.KindReview)
	w.addToDigest(reviews)
	w.do(register("o", terms(false), w.attempt(ledger.ByReference, "r")))
	expectEqual(w, "the reviews mailed", w.beginDigest().Count(), 0)
	expectEqual(w, "the reviews taken again", ask(w, func(tx *store.Tx) []store.Key { return ledger.AddToDigest(tx, reviews) }), nil)
}

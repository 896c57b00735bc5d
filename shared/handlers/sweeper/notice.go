package sweeper

import (
	"context"
	"slices"
	"time"

	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/aws/secrets"
	"github.com/paidonce/paidonce/shared/domain/destination"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// batchTime is what passing one batch of reviews on must have left to be started.
const batchTime = 5 * time.Second

// isForSweeper reports whether a key is that of a new review or of the digest. The sweeper sees all new reviews
// at once, where workers would each take one and contend for the digest.
func isForSweeper(key store.Key) bool {
	return key.Kind() == ledger.KindReview || key == ledger.DigestKey
}

// tellOf passes new reviews on to the digest and to the destinations that ask for them.
// It leaves time to mail the digest, and the reviews that it does not reach stay due.
func (s *Sweeper) tellOf(ctx context.Context, reviews []store.Key) error {
	if len(reviews) == 0 {
		return nil
	}
	ctx, cancel := engine.Sooner(ctx, digestTime)
	defer cancel()
	all, err := s.stack.Destinations.All(ctx, secrets.Fresh)
	if err != nil {
		return err
	}
	listeners := destination.NamesForReviews(all)
	for batch := range slices.Chunk(reviews, ledger.MaxToldAtOnce) {
		if !engine.HasTime(ctx, batchTime) {
			break
		}
		if err := s.tellOfBatch(ctx, batch, listeners); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sweeper) tellOfBatch(ctx context.Context, reviews []store.Key, listeners []string) error {
	origin := s.stack.Config.PublicURL
	for _, name := range listeners {
		var noticed []store.Key
		if err := s.stack.Run(ctx, func(tx *store.Tx) error { noticed = ledger.EnqueueNotices(tx, reviews, name, origin); return nil }); err != nil {
			return err
		}
		reviews = noticed
	}
	var added []store.Key
	if err := s.stack.Run(ctx, func(tx *store.Tx) error { added = ledger.AddToDigest(tx, reviews); return nil }); err != nil {
		return err
	}
	return s.stack.Run(ctx, func(tx *store.Tx) error { ledger.MarkTold(tx, added); return nil })
}

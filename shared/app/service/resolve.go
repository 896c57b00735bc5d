package service

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/aws/secrets"
	"github.com/paidonce/paidonce/shared/aws/telemetry"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/providers"
)

// reread parses an unreadable event's body with its endpoint's present settings. It gives nil if there is no whole body.
func (s *Service) reread(ctx context.Context, id string) (*ledger.Arrival, error) {
	r, err := s.Review(ctx, id)
	if err != nil || r.Reason != ledger.UnreadableEvent {
		return nil, err
	}
	body, err := read(ctx, s, func(tx *store.Tx) (*wire.Body, error) {
		if body, ok := showBody(tx, ledger.KindBody.Key(r.Event.ID)); ok && !body.Cut {
			return &body, nil
		}
		return nil, nil
	})
	if body == nil {
		return nil, err
	}
	endpoint, err := s.findEndpoint(ctx, refusal.Conflict, "", r.Endpoint, secrets.Fresh)
	if err != nil {
		return nil, err
	}
	return new(s.stack.Arrival(r.Endpoint, endpoint, providers.NoHeaders, body.Base64)), nil
}

// ResolveAll takes one decision on a page of reviews. Each is its own commit, and one that fails stops no other.
func (s *Service) ResolveAll(ctx context.Context, r wire.BulkDecision) (wire.Page[wire.BulkResult], error) {
	if _, err := s.requireOperator(r.Note.Note); err != nil {
		return wire.Page[wire.BulkResult]{}, err
	}
	reviews, err := s.Reviews(ctx, wire.ReviewFilter{Status: wire.ReviewOpen, Reason: r.Reason, Destination: r.Destination,
		Window: wire.Window{Since: r.Since, Until: r.Until, Oldest: true, Cursor: r.Cursor}})
	if actions := r.Reason.Advice().Actions; err == nil && !slices.Contains(actions, r.Action) {
		err = refusal.Invalid.Errorf("action", "a review for %q takes one of %v", r.Reason, actions)
	}
	if err != nil {
		return wire.Page[wire.BulkResult]{}, err
	}
	page := wire.Page[wire.BulkResult]{Items: make([]wire.BulkResult, len(reviews.Items)), Next: reviews.Next}
	var group errgroup.Group
	group.SetLimit(8)
	for i, review := range reviews.Items {
		page.Items[i].Review = review
		if !r.DryRun {
			group.Go(func() error {
				page.Items[i] = s.resolveOne(ctx, review, wire.Decision{Action: r.Action, Note: r.Note})
				return nil
			})
		}
	}
	return page, group.Wait()
}

func (s *Service) resolveOne(ctx context.Context, review wire.Review, decision wire.Decision) wire.BulkResult {
	resolved, err := s.Resolve(ctx, review.ID, decision)
	if err == nil {
		return wire.BulkResult{Review: resolved}
	}
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		return wire.BulkResult{Review: review, Error: refused.Error()}
	}
	s.stack.Log.WarnContext(ctx, "review not resolved", telemetry.Err(err))
	return wire.BulkResult{Review: review, Error: "the table was unavailable; try again"}
}

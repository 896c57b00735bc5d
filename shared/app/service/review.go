package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/paidonce/paidonce/shared/app/auth"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func (s *Service) showReview(tx *store.Tx, key store.Key) (wire.Review, bool) {
	r := store.Peek[ledger.Review](tx, key)
	if r.ID == "" {
		return wire.Review{}, false
	}
	advice := r.Advice()
	view := wire.Review{
		ID:          r.ID,
		Status:      wire.ReviewOpen,
		Reason:      r.Reason,
		Title:       r.Title(),
		Notes:       showSteps(r.Notes),
		Order:       r.Order,
		Endpoint:    r.Endpoint,
		Destination: ledger.DestinationOf(r.Subject),
		Evidence:    r.Evidence,
		Tries:       r.Tries,
		NextAction:  advice.Next,
		Actions:     advice.Actions,
		Owner:       cmp.Or(r.Owner, s.stack.Config.AlertEmail, auth.RootKey),
		OpenedAt:    r.Opened.Std(),
	}
	switch r.Subject.Kind() {
	case ledger.KindPayment:
		p, _ := showPayment(tx, r.Subject)
		view.Payment = &p
		if !store.Peek[ledger.Payment](tx, r.Subject).Allocated {
			view.Actions = slices.DeleteFunc(view.Actions, func(a ledger.Action) bool { return a == ledger.Revoke })
		}
	case ledger.KindEvent:
		e, _ := showEvent(tx, r.Subject)
		view.Event = &e
	case ledger.KindDelivery:
		view.Delivery = new(showDelivery(tx, r.Subject))
	default:
	}
	if x := r.Resolution; x != nil {
		view.Status = wire.ReviewResolved
		view.Resolution = &wire.Resolution{
			Action: x.Action,
			By:     x.By,
			At:     x.At.Std(),
			Note:   x.Note,
		}
		view.NextAction = "None."
		view.Actions = []ledger.Action{}
	}
	return view, true
}

// Review returns one review.
func (s *Service) Review(ctx context.Context, id string) (wire.Review, error) {
	if err := s.requireSupport(); err != nil {
		return wire.Review{}, err
	}
	return readByID(ctx, s, ledger.KindReview, id, s.showReview)
}

// Reviews lists reviews.
func (s *Service) Reviews(ctx context.Context, f wire.ReviewFilter) (wire.Page[wire.Review], error) {
	if err := s.requireSupport(); err != nil {
		return wire.Page[wire.Review]{}, err
	}
	if f.Reason != "" && f.Reason.Advice().Reason == "" {
		var known []ledger.Reason
		for _, a := range ledger.Reasons() {
			known = append(known, a.Reason)
		}
		return wire.Page[wire.Review]{}, refusal.Invalid.Errorf("reason", "must be one of %v", known)
	}
	var lists []store.List
	if f.Status != wire.ReviewResolved {
		lists = append(lists, ledger.OpenReviews)
	}
	if f.Status != wire.ReviewOpen {
		lists = append(lists, ledger.ResolvedReviews)
	}
	return list(ctx, s, f.Window, s.index(dynamo.Lists(lists...)), func(tx *store.Tx, key store.Key) (wire.Review, bool) {
		stored := store.Peek[ledger.Review](tx, key)
		otherReason := f.Reason != "" && stored.Reason != f.Reason
		otherDestination := f.Destination != "" && ledger.DestinationOf(stored.Subject) != f.Destination
		if otherReason || otherDestination {
			return wire.Review{}, false
		}
		r, ok := s.showReview(tx, key)
		return r, ok && (f.Status == "" || r.Status == f.Status) && (f.Owner == "" || r.Owner == f.Owner)
	})
}

// Assign gives a review an owner.
func (s *Service) Assign(ctx context.Context, id string, a wire.Assignment) (wire.Review, error) {
	err := s.requireSupport()
	if a.Owner != "" {
		err = cmp.Or(err, ledger.CheckProviderID("owner", a.Owner))
	}
	if err != nil {
		return wire.Review{}, err
	}
	return s.changeReview(ctx, id, func(tx *store.Tx) error { return ledger.AssignReview(tx, id, a.Owner) })
}

func (s *Service) changeReview(ctx context.Context, id string, rule store.Rule) (wire.Review, error) {
	if err := ledger.CheckID("id", id); err != nil {
		return wire.Review{}, err
	}
	return write(ctx, s, func(tx *store.Tx) (wire.Review, error) {
		err := rule(tx)
		view, _ := s.showReview(tx, ledger.KindReview.Key(id))
		return view, err
	})
}

package service

import (
	"context"
	"strings"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func showEvent(tx *store.Tx, key store.Key) (wire.Event, bool) {
	e := store.Peek[ledger.Event](tx, key)
	view := wire.Event{
		ID:          key.Name(),
		ProviderID:  e.Facts.ID,
		Endpoint:    e.Endpoint,
		Type:        e.Facts.Type,
		Status:      e.Status,
		Detail:      e.Detail,
		ReceivedAt:  e.Received.Std(),
		Pulled:      e.Pulled.At != 0,
		Failures:    e.Failures,
		OpenReviews: openReviews(e.Work),
	}
	view.Payment, view.Subscription = subjectsOf(e.Facts)
	return view, e.Received != 0
}

// subjectsOf returns the provider's ids of the payment and the subscription that an event is about. Either may be empty.
func subjectsOf(facts event.Event) (payment, subscription string) {
	if p := facts.Payment; p != nil {
		payment = p.IDs[0]
		subscription = p.Subscription
	}
	if s := facts.Subscription; s != nil {
		subscription = s.ID
	}
	return payment, subscription
}

// Events lists events. Of the pending or unapplied ones alone, it shows the oldest 1,000.
func (s *Service) Events(ctx context.Context, f wire.EventFilter) (wire.Page[wire.Event], error) {
	if err := s.requireSupport(); err != nil {
		return wire.Page[wire.Event]{}, err
	}
	return listing[wire.Event]{
		from: s.eventSource(f),
		admits: func(entry dynamo.Entry) bool {
			return f.Endpoint == "" || entry.Label == "" || entry.Label == f.Endpoint
		},
		show: func(tx *store.Tx, entry dynamo.Entry) (wire.Event, bool) {
			e, ok := showEvent(tx, entry.Key)
			unapplied := store.Peek[ledger.Event](tx, entry.Key).Due != 0
			hasStatus := f.Status == "" || f.Status == e.Status || f.Status == wire.Unapplied && unapplied
			return e, ok && hasStatus && (f.Endpoint == "" || e.Endpoint == f.Endpoint)
		},
	}.page(ctx, s, f.Window)
}

// eventSource pages through the entries of the events that may pass a filter.
func (s *Service) eventSource(f wire.EventFilter) source {
	if f.Status == ledger.EventPending || f.Status == wire.Unapplied {
		return s.unfinished(func(key store.Key) bool { return key.Kind() == ledger.KindEvent })
	}
	var lists []store.List
	for _, listed := range []ledger.EventStatus{ledger.EventWaiting, ledger.EventApplied, ledger.EventIgnored, ledger.EventReview} {
		if f.Status == "" || f.Status == listed {
			lists = append(lists, ledger.EventsIn(listed))
		}
	}
	if f.Endpoint != "" {
		return s.indexAhead(dynamo.Lists(lists...))
	}
	return s.index(dynamo.Lists(lists...))
}

// Event returns one event.
func (s *Service) Event(ctx context.Context, id string) (wire.Event, error) {
	if err := s.requireSupport(); err != nil {
		return wire.Event{}, err
	}
	return readByID(ctx, s, ledger.KindEvent, id, showEvent)
}

// showBody hides an expired body, which the table may take days to delete.
func showBody(tx *store.Tx, key store.Key) (wire.Body, bool) {
	b := store.Peek[ledger.Body](tx, key)
	expires := b.Received.Add(ledger.BodyLife)
	return wire.Body{
		Text:      strings.ToValidUTF8(string(b.Bytes), "\uFFFD"),
		Base64:    b.Bytes,
		Size:      b.Size,
		Cut:       len(b.Bytes) < b.Size,
		ExpiresAt: expires.Std(),
	}, tx.Now < expires
}

// Body returns an event's body, to an admin.
func (s *Service) Body(ctx context.Context, id string) (wire.Body, error) {
	if err := s.requireAdmin(); err != nil {
		return wire.Body{}, err
	}
	return readByID(ctx, s, ledger.KindBody, id, showBody)
}

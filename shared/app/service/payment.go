package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func showPayment(tx *store.Tx, key store.Key) (wire.Payment, bool) {
	_, p := ledger.FindPayment(tx, key)
	f := p.Facts
	paid := f.Paid()
	start, end := p.Period()
	view := wire.Payment{
		ID:           p.ID,
		IDs:          f.IDs,
		Endpoint:     p.Endpoint,
		Status:       showPaymentStatus(f.Status),
		State:        p.State,
		Extra:        p.Extra,
		Manual:       f.Manual,
		Overpaid:     f.Overpaid,
		Invalid:      f.InvalidAt != 0,
		Order:        p.Order,
		Date:         p.Date().Std(),
		Currency:     f.Currency,
		Amount:       f.Price(),
		Gross:        paid.Gross,
		Discount:     paid.Discount,
		Tax:          paid.Tax,
		Items:        showItems(p.Bought()),
		Lines:        showLines(f.Lines),
		PeriodStart:  start.Std(),
		PeriodEnd:    end.Std(),
		Total:        f.Charged(),
		Received:     f.Received,
		Token:        f.Token,
		References:   f.References,
		Links:        f.Links,
		Subscription: f.Subscription,
		Named:        cmp.Or(append(slices.Clip(f.Orders), f.Named, f.Customer)...),
		Email:        f.Email,
		OpenReviews:  openReviews(p.Work),
		Decisions:    showSteps(p.History),
		Actions:      p.Actions(),
		Version:      p.Version(),
	}
	view.MarkedRefunded = p.IsOnlyMarkedRefunded()
	view.Reversals, view.Refunded = showReversals(p)
	for _, t := range p.Events {
		view.Events = append(view.Events, wire.Trace{ID: t.Event, Type: t.Type, At: t.At.Std()})
	}
	return view, p.ID != ""
}

// showPaymentStatus calls money on a failed attempt late, which is the API's word for money that needs a person to value it.
func showPaymentStatus(status event.Status) event.Status {
	if status == event.Stranded {
		return event.Late
	}
	return status
}

func showLines(lines []event.Line) []wire.Line {
	var views []wire.Line
	for _, l := range lines {
		views = append(views, wire.Line{Kind: string(l.Kind), Price: l.Price, Quantity: l.Quantity, Amount: l.Amount, PeriodStart: l.Start.Std(), PeriodEnd: l.End.Std()})
	}
	return views
}

func openReviews(w ledger.Work) (ids []string) {
	for _, f := range w.Reviews {
		if f.Open {
			ids = append(ids, f.Review)
		}
	}
	return ids
}

// LookUpPayments returns those of the payments that are known, each once. Their IDs say which is which.
// A caller assumes that a payment which is left out is unknown, so a response that would be too large is refused, not cut short.
func (s *Service) LookUpPayments(ctx context.Context, r wire.PaymentLookup) (wire.Page[wire.Payment], error) {
	if err := s.requireAnyKey(); err != nil {
		return wire.Page[wire.Payment]{}, err
	}
	source, err := s.findSource(ctx, "endpoint", r.Endpoint)
	var keys []store.Key
	for i, id := range r.IDs {
		err = cmp.Or(err, ledger.CheckProviderID(fmt.Sprintf("ids[%d]", i), id))
		keys = append(keys, ledger.PaymentKey(source.Scope, id))
	}
	if err != nil {
		return wire.Page[wire.Payment]{}, err
	}
	return s.readPayments(ctx, keys)
}

// readPayments shows each of the payments that some keys lead to once, or refuses if they do not fit in one answer.
func (s *Service) readPayments(ctx context.Context, keys []store.Key) (wire.Page[wire.Payment], error) {
	found := newSizedList[wire.Payment](maxAnswerSize)
	seen := map[string]bool{}
	for batch := range slices.Chunk(keys, batchSize) {
		views, err := readBatch(ctx, s, batch, showPayment)
		if err != nil {
			return wire.Page[wire.Payment]{}, err
		}
		for _, view := range views {
			if view == nil || seen[view.ID] {
				continue
			}
			seen[view.ID] = true
			if !found.add(*view) {
				return wire.Page[wire.Payment]{}, refusal.Invalid.Errorf("ids", "these payments are over 2 MiB together; ask for fewer at a time")
			}
		}
	}
	return wire.Page[wire.Payment]{Items: found.views}, nil
}

// showPayments shows each of the payments that some keys lead to, once.
func showPayments(tx *store.Tx, keys []store.Key) []wire.Payment {
	views := []wire.Payment{}
	seen := map[store.Key]bool{}
	for _, key := range keys {
		key, _ = ledger.FindPayment(tx, key)
		if view, ok := showPayment(tx, key); ok && !seen[key] {
			views = append(views, view)
			seen[key] = true
		}
	}
	return views
}

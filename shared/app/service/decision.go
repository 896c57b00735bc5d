package service

import (
	"cmp"
	"context"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file has the decisions that give or take back grants. Each is checked once, and is then either carried out or previewed.

// decision is a checked request.
type decision struct {
	action ledger.Action
	rule   store.Rule
	// subject returns the payment that it is about and the order that it names. Either may be empty.
	subject func(*store.Tx) (payment store.Key, order string)
}

// orderDecision checks a request to fulfill or revoke an order.
func (s *Service) orderDecision(id string, action ledger.Action, r wire.OrderDecision) (decision, error) {
	by, err := s.requireOperator(r.Note.Note)
	by.Seen = r.Version
	act := ledger.FulfillOrder
	if action == ledger.Revoke {
		act = ledger.RevokeOrder
	}
	return decision{
		action:  action,
		rule:    func(tx *store.Tx) error { return act(tx, id, by) },
		subject: func(*store.Tx) (store.Key, string) { return "", id },
	}, cmp.Or(err, ledger.CheckID("id", id))
}

// DecideOrder fulfills an order without a payment, or revokes it.
func (s *Service) DecideOrder(ctx context.Context, id string, action ledger.Action, r wire.OrderDecision) (wire.Order, error) {
	d, err := s.orderDecision(id, action, r)
	if err != nil {
		return wire.Order{}, err
	}
	return s.changeOrder(ctx, id, d.rule)
}

// PreviewOrderDecision says what DecideOrder would do.
func (s *Service) PreviewOrderDecision(ctx context.Context, id string, action ledger.Action, r wire.OrderDecision) (wire.Effect, error) {
	d, err := s.orderDecision(id, action, r)
	if err != nil {
		return wire.Effect{}, err
	}
	effect, err := s.preview(ctx, d)
	// Here the order is the record that is decided on.
	effect.Version = effect.OrderVersion
	effect.OrderVersion = ""
	return effect, err
}

// parseDecision checks what a decision on a review and one on a payment have in common.
func (s *Service) parseDecision(action ledger.Action, note wire.Note, target wire.Target, seen wire.Seen) (ledger.Decision, error) {
	by, err := s.requireOperator(note.Note)
	by.Seen = seen.Version
	if target.Order != "" {
		err = cmp.Or(err, ledger.CheckID("order", target.Order))
	}
	return ledger.Decision{Operator: by, Action: action, Order: target.Order, SeenOrder: target.OrderVersion}, err
}

func (s *Service) paymentDecision(ctx context.Context, r wire.PaymentDecision) (decision, error) {
	d, err := s.parseDecision(r.Action, r.Note, r.Target, r.Seen)
	if r.Action != ledger.Move && r.Action != ledger.MarkRefunded && r.Action != ledger.Reopen {
		err = cmp.Or(err, refusal.Invalid.Errorf("action", "must be move, refunded or reopen"))
	}
	if err := cmp.Or(err, ledger.CheckProviderID("id", r.ID)); err != nil {
		return decision{}, err
	}
	source, err := s.findSource(ctx, "endpoint", r.Endpoint)
	key := ledger.PaymentKey(source.Scope, r.ID)
	return decision{
		action:  r.Action,
		rule:    func(tx *store.Tx) error { return ledger.DecidePayment(tx, key, d) },
		subject: func(*store.Tx) (store.Key, string) { return key, r.Order },
	}, err
}

// DecidePayment moves a payment to another order, marks it as refunded, or withdraws an earlier decision on it.
func (s *Service) DecidePayment(ctx context.Context, r wire.PaymentDecision) (wire.Payment, error) {
	d, err := s.paymentDecision(ctx, r)
	if err != nil {
		return wire.Payment{}, err
	}
	return write(ctx, s, func(tx *store.Tx) (wire.Payment, error) {
		err := d.rule(tx)
		key, _ := d.subject(tx)
		view, _ := showPayment(tx, key)
		return view, err
	})
}

// PreviewPaymentDecision says what DecidePayment would do.
func (s *Service) PreviewPaymentDecision(ctx context.Context, r wire.PaymentDecision) (wire.Effect, error) {
	d, err := s.paymentDecision(ctx, r)
	if err != nil {
		return wire.Effect{}, err
	}
	return s.preview(ctx, d)
}

func (s *Service) reviewDecision(ctx context.Context, id string, r wire.Decision) (decision, error) {
	d, err := s.parseDecision(r.Action, r.Note, r.Target, r.Seen)
	err = cmp.Or(err, ledger.CheckID("id", id))
	if err == nil && r.Action == ledger.Reprocess {
		d.Reread, err = s.reread(ctx, id)
	}
	subject := func(tx *store.Tx) (payment store.Key, order string) {
		review := store.Peek[ledger.Review](tx, ledger.KindReview.Key(id))
		if review.Subject.Kind() == ledger.KindPayment {
			payment = review.Subject
		}
		if r.Action == ledger.Fulfill {
			order = cmp.Or(r.Order, review.Order)
		}
		return payment, order
	}
	return decision{action: r.Action, rule: func(tx *store.Tx) error { return ledger.ResolveReview(tx, id, d) }, subject: subject}, err
}

// Resolve takes a decision on a review. After reprocess it may still be open.
func (s *Service) Resolve(ctx context.Context, id string, r wire.Decision) (wire.Review, error) {
	d, err := s.reviewDecision(ctx, id, r)
	if err != nil {
		return wire.Review{}, err
	}
	return s.changeReview(ctx, id, d.rule)
}

// PreviewResolution says what Resolve would do.
func (s *Service) PreviewResolution(ctx context.Context, id string, r wire.Decision) (wire.Effect, error) {
	d, err := s.reviewDecision(ctx, id, r)
	if err != nil {
		return wire.Effect{}, err
	}
	return s.preview(ctx, d)
}

// showSteps lists the decisions on a payment, or the notes on a review.
func showSteps(entries []ledger.HistoryEntry) []wire.Step {
	var steps []wire.Step
	for _, entry := range entries {
		steps = append(steps, wire.Step{At: entry.At.Std(), What: stepTitle(entry), By: entry.By, Note: entry.Why})
	}
	return steps
}

func stepTitle(entry ledger.HistoryEntry) string {
	return map[string]string{
		ledger.PaymentAttached:       "Accepted for order " + entry.Order,
		ledger.PaymentMarkedRefunded: "Marked as refunded",
		ledger.PaymentReopened:       "Reopened",
		ledger.PaymentDismissed:      "Its review was dismissed",
		ledger.Reprocessed:           "Processed again",
		ledger.Noted:                 wire.NoteOnly,
	}[entry.What]
}

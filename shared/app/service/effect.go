package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/credit"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// preview runs a decision's own rule, and then the rules on the payments that it wakes, and commits nothing.
func (s *Service) preview(ctx context.Context, d decision) (wire.Effect, error) {
	return read(ctx, s, func(after *store.Tx) (effect wire.Effect, err error) {
		if err := d.rule(after); err != nil || after.Loading() {
			return effect, err
		}
		ledger.Foresee(after)
		after.DryRun(func(before *store.Tx) {
			effect = comparison{before: before, after: after, changed: after.Changed()}.effectOf(d)
		})
		return effect, nil
	})
}

// comparison has the records before and after a rule.
type comparison struct {
	before, after *store.Tx
	changed       []store.Key
}

func (c comparison) effectOf(d decision) wire.Effect {
	effect := wire.Effect{Orders: []wire.OrderEffect{}, Warnings: []string{}}
	key, target := d.subject(c.before)
	var p *ledger.Payment
	if key != "" {
		key, p = ledger.FindPayment(c.before, key)
		view, _ := showPayment(c.before, key)
		effect.Payment = &view
		effect.Version = p.Version()
		effect.Outcome = c.outcomeOf(key)
		target = cmp.Or(target, p.Order)
	}
	orders := []store.Key{}
	if target != "" {
		o := peekOrder(c.before, target)
		orders = append(orders, ledger.KindOrder.Key(target))
		effect.OrderVersion = o.Version()
		effect.Warnings = append(effect.Warnings, c.warningsFor(d.action, p, o)...)
	}
	for _, order := range ofKind(append(orders, c.changed...), ledger.KindOrder) {
		effect.Orders = append(effect.Orders, c.orderEffect(order.Name(), key))
		if d.action != ledger.Revoke {
			effect.Warnings = append(effect.Warnings, ledger.WarningsAfter(peekOrder(c.before, order.Name()), peekOrder(c.after, order.Name()))...)
		}
	}
	return effect
}

func (c comparison) warningsFor(action ledger.Action, p *ledger.Payment, o *ledger.Order) []string {
	switch {
	case action != ledger.Fulfill && action != ledger.Move:
		return nil
	case p == nil:
		return ledger.WarningsBeforeFulfilling(c.before, o)
	}
	return ledger.WarningsBeforeAccepting(p, o, c.before.Now)
}

// outcomeOf says what becomes of a payment.
func (c comparison) outcomeOf(key store.Key) string {
	was := store.Peek[ledger.Payment](c.before, key)
	p := store.Peek[ledger.Payment](c.after, key)
	var outcome string
	switch {
	case p.State == was.State && p.Order == was.Order && p.Extra == was.Extra:
		outcome = "The payment stays as it is."
	case p.State == ledger.Accepted && p.Extra:
		outcome = "The payment is accepted for order " + p.Order + " as an extra one, since that is paid already."
	case p.State == ledger.Accepted:
		outcome = "The payment pays order " + p.Order + "."
	case p.State == ledger.Refunded:
		outcome = "The payment counts as refunded. Paidonce moves no money."
	case p.State == ledger.Dismissed:
		outcome = "The payment is set aside."
	case p.State == ledger.Unmatched:
		outcome = "The payment is set aside as not yours, with no review. You can still accept it for an order from its page."
	default:
		outcome = "The payment pays no order, and waits for one or for a decision."
	}
	for _, id := range openReviews(p.Work) {
		if !slices.Contains(openReviews(was.Work), id) {
			outcome += " A review opens: " + store.Peek[ledger.Review](c.after, ledger.KindReview.Key(id)).Title() + "."
		}
	}
	return outcome
}

// orderEffect says what a decision does to an order. The subject is the payment that it is about, if any.
func (c comparison) orderEffect(id string, subject store.Key) wire.OrderEffect {
	now := c.before.Now
	was := peekOrder(c.before, id)
	o := peekOrder(c.after, id)
	shown := was
	status := statusAt(was, now)
	if was.ID == "" {
		// The decision lets the payment make a sale from the catalog.
		shown = o
		status = "new"
	}
	terms := shown.HoldingAt(now).Terms
	effect := wire.OrderEffect{
		ID: id, Customer: shown.Customer, Email: shown.Email, Price: wire.Price{Amount: terms.Amount, Currency: terms.Currency},
		Status: status, NewStatus: statusAt(o, now), Credits: c.creditsFrom(id),
	}
	given := accessInWords(accessBeyond(o, was, now))
	taken := accessInWords(accessBeyond(was, o, now))
	if effect.Credits > 0 {
		given = append(given, countInWords(effect.Credits, "credit"))
	} else if effect.Credits < 0 {
		taken = append(taken, countInWords(-effect.Credits, "credit"))
	}
	changes := []string{sentenceOf("Gives", given), sentenceOf("Takes back", taken), c.balanceChange(o, effect.Credits), accessChange(was, o, now)}
	changes = slices.DeleteFunc(changes, func(sentence string) bool { return sentence == "" })
	if len(changes) == 0 {
		changes = []string{"Nothing is given or taken back."}
	}
	if was.OperatorOverride == ledger.Fulfilled && o.OperatorOverride == "" {
		changes = append(changes, "The payment takes the place of the fulfillment by hand, so its refund would revoke the order.")
	}
	effect.Changes = slices.Concat(changes, c.followers(id, subject), c.messagesAbout(id))
	return effect
}

// followers names the other payments that the rules then accept for an order.
func (c comparison) followers(order string, subject store.Key) []string {
	var sentences []string
	for _, key := range ofKind(c.changed, ledger.KindPayment) {
		p := store.Peek[ledger.Payment](c.after, key)
		if key != subject && p.Counts && p.Order == order && !store.Peek[ledger.Payment](c.before, key).Counts {
			sentences = append(sentences, "That includes payment "+p.ID+", which was held and is then accepted too.")
		}
	}
	return sentences
}

func statusAt(o *ledger.Order, now event.Time) string {
	return wire.OrderSummary{Status: o.Status, Expired: o.Expired(now)}.Label()
}

// accessBeyond lists the licenses and entitlements that one state of an order gives and another does not.
func accessBeyond(o, other *ledger.Order, now event.Time) []ledger.Grant {
	others := other.ActiveGrants(now)
	return slices.DeleteFunc(o.ActiveGrants(now), func(g ledger.Grant) bool {
		isSame := func(h ledger.Grant) bool { return g.IsLike(h) && g.Units() == h.Units() }
		return g.Type != ledger.GrantLicense && g.Type != ledger.GrantEntitlement || slices.ContainsFunc(others, isSame)
	})
}

// creditsFrom sums what the new entries of the history say that an order gave or took back.
func (c comparison) creditsFrom(order string) (credits int64) {
	for _, key := range ofKind(c.changed, ledger.KindEntry) {
		if entry := store.Peek[ledger.Entry](c.after, key); entry.Order == order && entry.Kind != credit.Lapse {
			credits += entry.Amount
		}
	}
	return credits
}

func (c comparison) balanceChange(o *ledger.Order, credits int64) string {
	if credits == 0 {
		return ""
	}
	balance := func(tx *store.Tx) int64 { return store.Peek[ledger.Customer](tx, o.CustomerKey()).Spendable(tx.Now) }
	if balance(c.before) == balance(c.after) {
		return fmt.Sprintf("In all, the customer's balance stays at %d.", balance(c.after))
	}
	return fmt.Sprintf("The customer's balance goes from %d to %d.", balance(c.before), balance(c.after))
}

func accessChange(was, o *ledger.Order, now event.Time) string {
	switch {
	case o.AccessUntil == was.AccessUntil || o.AccessUntil == 0:
		return ""
	case o.AccessUntil <= now:
		return "The subscription gives no access now: what is paid for ran out on " + timeInWords(o.AccessUntil.Std()) + "."
	}
	return "The subscription's access runs until " + timeInWords(o.AccessUntil.Std()) + "."
}

// messagesAbout says which destinations are told what of an order.
func (c comparison) messagesAbout(order string) []string {
	var sentences []string
	for _, key := range ofKind(c.changed, ledger.KindDelivery) {
		d := store.Peek[ledger.Delivery](c.after, key)
		if d.Order == order && d.Sequence > peekOrder(c.before, order).DeliverySeq[d.Destination] {
			sentences = append(sentences, "Tells "+d.Destination+" that the order "+d.Type.Predicate()+".")
		}
	}
	return sentences
}

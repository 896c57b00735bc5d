package ledger

import (
	"cmp"
	"slices"
	"strings"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file has the ways by which search finds a record. Most ids are part of a key, which search guesses.
// A Mention is written only where no guess would do.

// maxEventMentions bounds the ids that lead to one event. They share a transaction with the tags of its body.
const maxEventMentions = 10

// Spellings returns a text as it is, in lower case and in upper case, each once.
func Spellings(text string) []string {
	lower := strings.ToLower(text)
	return distinct([]string{text, lower, strings.ToUpper(lower)})
}

// isMixedCase reports whether an id is missing from the Spellings of its other letter cases.
func isMixedCase(id string) bool {
	return id != "" && !slices.Contains(Spellings(strings.ToLower(id)), id)
}

// UnappliedEventKeys returns where an event with an id is stored if it cannot be applied, for each reason why not.
func UnappliedEventKeys(scope Scope, id string) (keys []store.Key) {
	for _, whyNot := range []string{meaningless, testOnLive, string(ModeMismatch), string(AccountMismatch), string(UnreadableEvent)} {
		keys = append(keys, eventKey(scope, whyNot, id))
	}
	return keys
}

// IsApplicable reports whether the event has been applied or will be.
func (e *Event) IsApplicable() bool { return e.Problem == "" && e.Detail == "" }

// IsOurs reports whether the event is about a payment or a subscription of this stack.
func (e *Event) IsOurs() bool { return e.IsApplicable() || e.Detail == alreadyKnown }

// subjectIDs lists the ids of what an event is about, the most telling first.
func (e *Event) subjectIDs() []string {
	facts := e.Facts.Payment
	if facts == nil && e.Body != nil {
		facts = e.Body.Partly
	}
	p := cmp.Or(facts, &event.Payment{})
	s := cmp.Or(e.Facts.Subscription, &event.Subscription{})
	first := min(1, len(p.IDs))
	return distinct(slices.Concat(p.IDs[:first], []string{e.Facts.ReversalID, p.Subscription, s.ID}, p.Orders, p.IDs[first:], p.References))
}

// IsKnownAs reports whether an id, in any letter case, is the event's own or that of something that it is about.
func (e *Event) IsKnownAs(id string) bool {
	return slices.ContainsFunc(append(e.subjectIDs(), e.Facts.ID), func(own string) bool { return strings.EqualFold(own, id) })
}

// mentionEvent keeps an event findable by the id of its refund or dispute. One that is held or failing
// has no payment to lead to it, so it is kept findable by all of its ids.
func mentionEvent(tx *store.Tx, key store.Key, e *Event) {
	var ids []string
	switch {
	case e.Status == EventPending && e.Due != 0 && e.Failures == 0:
		// The consumer has yet to look at it.
	case e.Problem != "" || e.Failures > 0:
		ids = append([]string{e.Facts.ReversalID, e.Facts.ID}, e.subjectIDs()...)
	case e.IsApplicable():
		ids = []string{e.Facts.ReversalID}
	}
	ids = distinct(ids)
	for _, id := range keepFirstOf(ids, maxEventMentions) {
		addMention(tx, Mentioning(id), key)
	}
}

// buyerDetails lists what a payment still has of its buyer's ids and address.
func (p *Payment) buyerDetails() []string {
	return distinct([]string{p.Facts.Customer, p.Facts.Named, p.Facts.Email, p.Facts.ProviderCustomer})
}

// mentionBuyer keeps a payment findable by each detail of its buyer. The payment itself is filed under the first.
func mentionBuyer(tx *store.Tx, key store.Key, p *Payment) {
	details := p.buyerDetails()
	for _, detail := range details[min(1, len(details)):] {
		addMention(tx, Mentioning(detail), key)
	}
}

// AnswersTo reports whether a record that was found under the mentions of a name still has that name.
// The index lags, and a mention outlasts a detail that its record has dropped or erased.
func AnswersTo(tx *store.Tx, key store.Key, name string) bool {
	return answersTo(tx, key, Mentioning(name))
}

func answersTo(tx *store.Tx, key store.Key, owner string) bool {
	var names []string
	switch key.Kind() {
	case KindOrder:
		o := store.Peek[Order](tx, key)
		names = []string{o.ID}
		if !o.Erased {
			names = append(names, o.Customer, o.Email)
		}
	case KindPayment:
		_, p := FindPayment(tx, key)
		names = p.buyerDetails()
	default:
		// An event never drops the ids that it is filed under.
		return true
	}
	return slices.ContainsFunc(names, func(name string) bool { return Mentioning(name) == owner })
}

// IsUnacceptedOf reports whether a payment is not accepted, and would go to the customer with exactly this id if it were.
func IsUnacceptedOf(tx *store.Tx, key store.Key, customer string) bool {
	_, p := FindPayment(tx, key)
	if p.ID == "" || p.Allocated {
		return false
	}
	if o := orderNamed(tx, p.Order); o != nil {
		return o.CustomerKey() == CustomerKey(customer)
	}
	// A name on a link may be an order's id and another person's customer id too. It means the order if that has a link.
	if o := orderNamed(tx, p.Facts.Named); o != nil && o.hasLink() {
		return o.CustomerKey() == CustomerKey(customer)
	}
	return p.buyer().key == CustomerKey(customer)
}

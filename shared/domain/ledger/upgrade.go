package ledger

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/paidonce/paidonce/shared/domain/coverage"
	"github.com/paidonce/paidonce/shared/domain/credit"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file has the records that format 1 stored differently. Each is a store.Upgrader.

// digestInPseudonym reads the name under which format 1 reached an erased customer.
func digestInPseudonym(name string) (string, bool) {
	digest, ok := strings.CutPrefix(name, pseudonymPrefix)
	return digest, ok && len(digest) == len(event.Digest())
}

// UpgradeFormat1 gives an order its items and its timeline, and the key of the customer behind a pseudonym.
func (o *Order) UpgradeFormat1(doc []byte) error {
	// An order that a caller registered under such a name, and that has granted nothing, is left to the customer of that name.
	reachedCustomer := o.Erased || o.Product != "" || o.Claimed
	if digest, ok := digestInPseudonym(o.Customer); ok && reachedCustomer {
		o.ErasedCustomer = KindCustomer.Key(digest)
	}
	var old orderInFormat1
	if err := json.Unmarshal(doc, &old); err != nil {
		return err
	}
	if old.Entitled {
		o.Owned = o.entitlements()
	}
	o.EarlyCredits = o.creditsGivenHere()
	o.upgradeLiftedRevocation()
	if o.Product != "" {
		o.upgradeSale()
	}
	if o.Recurrence != nil {
		o.upgradeSubscription(old)
	}
	return nil
}

// orderInFormat1 has the fields of an order that format 2 dropped.
type orderInFormat1 struct {
	Entitled bool `json:"entitled"`
	Payments []struct {
		Trial bool `json:"trial"`
	} `json:"payments"`
}

// upgradeLiftedRevocation finds the payment, if any, whose acceptance by hand was the last thing to lift the order's closure.
func (o *Order) upgradeLiftedRevocation() {
	for i, entry := range o.History {
		if entry.What == ClosureLifted || entry.What == string(Revoked) && entry.By != "" || entry.What == KeptRevoked {
			o.Superseded = Superseded{}
		}
		if i == 0 || o.History[i-1].What != ClosureLifted || o.History[i-1].At != entry.At {
			continue
		}
		for _, listed := range o.Payments {
			if entry.Why == "payment "+providerIDIn(listed.Key)+" was accepted" {
				o.Superseded = Superseded{Override: Revoked, Payment: listed.Key}
			}
		}
	}
}

func (o *Order) upgradeSale() {
	switch o.Customer {
	case "":
	case strings.ToLower(o.Email):
		o.BuyerSource = FromAddress
	default:
		o.BuyerSource = FromName
	}
	if o.Recurrence == nil {
		o.OneTimeItems = []Item{{Product: o.Product, Quantity: 1}}
	} else {
		o.Catalog.Products = map[string]Terms{o.Product: o.Terms}
	}
}

// upgradeSubscription makes a span of each period. Their credits stay in FlatCredits until their payments are booked again.
func (o *Order) upgradeSubscription(old orderInFormat1) {
	for i := range o.Payments {
		listed := &o.Payments[i]
		if !listed.Counts {
			continue
		}
		terms := o.termsAt(listed.PaidAt)
		listed.Start = min(listed.PaidAt, listed.End-1)
		span := coverage.Span{
			Kind: coverage.Period, Subscription: listed.Subscription, Product: o.ownProduct(terms), Position: 1, Quantity: 1,
			From: listed.Start, Until: listed.End, Billed: terms.Amount, Currency: terms.Currency, Payment: string(listed.Key),
		}
		if old.Payments[i].Trial {
			span.Kind = coverage.Trial
			span.From = min(span.From, o.Created)
		}
		o.Timeline.Add([]coverage.Span{span})
	}
	for i, manual := range o.ManualPeriods {
		o.ManualPeriods[i].Permanent = o.termsAt(manual.From).credits()
	}
	if o.Claimed {
		o.Announced = Announced{Items: itemsIn(o.recurringAt(o.AccessUntil).units), Trouble: o.trouble()}
	}
}

// takeOverSpans gives a payment of format 1 the span that upgradeSubscription made for it.
func (p *Payment) takeOverSpans(key store.Key, o *Order) {
	if p.Allocated && p.Spans == nil {
		p.Spans = o.Timeline.SpansOf(string(key))
	}
}

// flagsInFormat1 are the facts that format 2 reads from a payment's lines.
type flagsInFormat1 struct {
	Trial     bool `json:"trial"`
	Proration bool `json:"proration"`
}

func (old flagsInFormat1) upgrade(facts *event.Payment) {
	line := event.Line{Quantity: 1, Start: facts.PeriodStart, End: facts.PeriodEnd}
	switch {
	case old.Trial:
		line.Kind = event.Trial
		facts.Lines = []event.Line{line}
	case old.Proration && facts.Subtotal.Known():
		// A real proration had no subtotal. The flag also marked a checkout that did not name its invoice.
		facts.Summary = true
	case old.Proration:
		line.Kind = event.Proration
		facts.Lines = []event.Line{line}
	}
}

// UpgradeFormat1 turns a payment's flags into lines, and moves a pseudonym out of the facts, where a buyer could have typed it.
func (p *Payment) UpgradeFormat1(doc []byte) error {
	if digest, ok := digestInPseudonym(p.Facts.Named); ok {
		p.Erased = true
		p.ErasedBuyer = digest
		p.Facts.Named = ""
	}
	var old struct {
		Facts flagsInFormat1 `json:"facts"`
	}
	err := json.Unmarshal(doc, &old)
	old.Facts.upgrade(&p.Facts)
	p.Current = p.Facts.Status.Confirmed()
	// The merchant was told to add a proration's credits by hand, so it must not give them now.
	p.ProratedByHand = p.PeriodClaimed
	p.Fixed = p.Allocated && old.Facts.Proration && !p.Facts.Summary
	// An order that was moved in decided its payment too, but through no review.
	p.ByHand = p.Allocated && p.Decision == Fulfill && p.hasDecidedReview()
	return err
}

// UpgradeFormat1 recognizes the review of a payment that came after its order was fulfilled by hand.
func (r *Review) UpgradeFormat1([]byte) error {
	r.AfterHand = r.Reason == ExtraPayment && strings.Contains(r.Evidence, fulfilledByHand)
	return nil
}

// UpgradeFormat1 turns an event's flags into lines, and keeps the buyer of one that was erased while it was pending.
func (e *Event) UpgradeFormat1(doc []byte) error {
	var old struct {
		Buyer string `json:"buyer"`
		Facts struct {
			Payment flagsInFormat1 `json:"payment"`
		} `json:"facts"`
	}
	if err := json.Unmarshal(doc, &old); err != nil || e.Facts.Payment == nil {
		return err
	}
	e.FromFormat1 = true
	e.Facts.ReversalID = reversalIDInFormat1(e.Facts.Payment)
	old.Facts.Payment.upgrade(e.Facts.Payment)
	if digest, ok := digestInPseudonym(old.Buyer); ok {
		e.ErasedBuyer = digest
	} else if old.Buyer != "" && e.Due != 0 {
		e.Facts.Payment.Named = old.Buyer
	}
	return nil
}

// reversalIDInFormat1 returns the id of an event's refund or dispute, unless the first release made that id up.
func reversalIDInFormat1(facts *event.Payment) string {
	madeUp := []string{"refund", "chargeback", "chargeback_warning", event.ReportedDispute}
	for _, r := range slices.Concat(facts.Refunds, facts.Disputes) {
		if !slices.Contains(madeUp, r.ID) {
			return r.ID
		}
	}
	return ""
}

// comparableFacts leaves out what the first release misread in some events, so that their repeats are no conflicts.
func (e *Event) comparableFacts() event.Event {
	facts := e.Facts
	if !e.FromFormat1 {
		return facts
	}
	p := *facts.Payment
	if p.Total.Known() {
		p.Subtotal = ""
	}
	p.RefundTotal = ""
	p.Disputes = nil
	facts.Payment = &p
	return facts
}

// UpgradeFormat1 packs the entitlements of subscriptions, which each had an entry with its name spelled out.
func (c *Customer) UpgradeFormat1(doc []byte) error {
	var old struct {
		Spans []struct {
			Name  string     `json:"name"`
			Order string     `json:"order"`
			From  event.Time `json:"from"`
			Until event.Time `json:"until"`
		} `json:"spans"`
	}
	err := json.Unmarshal(doc, &old)
	var spans []accessSpan
	for _, s := range old.Spans {
		spans = append(spans, accessSpan{name: s.Name, order: event.Digest(s.Order), from: s.From, until: s.Until, quantity: 1})
	}
	c.setSpans(spans)
	c.HasEarlyCredits = true
	return err
}

// UpgradeFormat1 gives a debit or an adjustment its kind. One that removed credits and has a note may have been either, and counts as a debit.
func (e *Entry) UpgradeFormat1([]byte) error {
	e.Requested = true
	e.Kind = credit.Debit
	if e.Amount > 0 {
		e.Kind = credit.Adjustment
	}
	return nil
}

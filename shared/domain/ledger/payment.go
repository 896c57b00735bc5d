package ledger

import (
	"cmp"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/coverage"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/money"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// PaymentState is what the rules made of a payment.
type PaymentState string

// The states of a payment.
const (
	// Unconfirmed means that no money has arrived.
	Unconfirmed PaymentState = "unconfirmed"
	// Waiting means that the money has no order yet, or that a refund has no payment yet.
	Waiting PaymentState = "waiting"
	// InReview means that a person must decide.
	InReview PaymentState = "review"
	// Accepted means that it pays its order.
	Accepted PaymentState = "accepted"
	// Refunded means that all of it went back.
	Refunded PaymentState = "refunded"
	// Dismissed means that an operator closed its review without accepting it.
	Dismissed PaymentState = "dismissed"
	// Unmatched means that it came on a shared account, and is not ours.
	Unmatched PaymentState = "unmatched"
)

const (
	// maxEvents bounds the events that a payment lists. The events themselves are all kept.
	maxEvents = 30
	// eventsPerCommit is how many of them one transaction brings up to date.
	eventsPerCommit = 10
)

// Payment is everything known about one sum of money.
type Payment struct {
	// SameAs makes this item an alias of another. No other field is then set.
	SameAs store.Key `json:"same_as"`

	Source
	// ID is the first of the provider's ids by which it was known.
	ID string `json:"id"`
	// Facts are those of all its events, merged.
	Facts event.Payment `json:"facts"`
	// Events are its first events.
	Events []PaymentEvent `json:"events,omitempty"`
	// RefundTotals are the running totals of refunds that events stated, lowest first, so that each rise keeps its date.
	RefundTotals []RefundTotal `json:"totals,omitempty"`
	// Since is when money was first reported, coming or going.
	Since event.Time `json:"since"`
	// State is what the rules last made of it.
	State PaymentState `json:"state"`

	// Order is the id of the order that it is shown on.
	Order string `json:"order"`
	// Allocated is set in the commit that accepts it for Order. No later event can then move it to another.
	Allocated bool `json:"bound"`
	// Counts is set while it upholds that order's grants: it is allocated, and has not gone back.
	Counts bool `json:"stands"`
	// PeriodClaimed is set once it has claimed its fulfillment key as a period of a subscription.
	PeriodClaimed bool `json:"period"`
	// Spans are the subscription time that it bought.
	Spans []coverage.Span `json:"spans,omitempty"`
	// Items are the one-time products that it bought.
	Items []Item `json:"items,omitempty"`
	// FlatCredits is what it adds to a subscription's credits beside its spans. It is negative if its period was given by hand already.
	FlatCredits int64 `json:"credits"`
	// Returned is set while its order has those three booked as gone back.
	Returned bool `json:"gone_back"`
	// Fixed is set if its lines decide nothing: its credits were given elsewhere, or an operator accepted it for a sale that another payment had made.
	Fixed bool `json:"fixed"`
	// ProratedByHand is set if it was accepted when prorations gave no credits, and merchants added those by hand.
	ProratedByHand bool `json:"prorated_by_hand"`
	// TrialEnd is when its subscription's trial ends, if its price was in doubt.
	TrialEnd event.Time `json:"trial_end"`
	// ForCustomer is set if it had a paidonce_customer, which may have been erased since.
	ForCustomer bool `json:"for_customer"`
	// Historic is set if an event about it is from before its endpoint existed.
	Historic bool `json:"historic"`
	// Current is set if an event from after that has confirmed it.
	Current bool `json:"current"`
	// OtherBuyer is set if it named another customer than the one whom its sale had gone to.
	OtherBuyer bool `json:"other_buyer"`
	// Extra is set while it counts for a one-time order that another payment paid.
	Extra bool `json:"extra"`
	// ConflictingOrder is another order that this money paid, under an alias, before the ids were known to be one payment.
	ConflictingOrder string `json:"rival"`

	// Decision is Fulfill or MarkRefunded once an operator has said so. No event changes it.
	Decision Action `json:"decision"`
	// DecidedAt is when the operator did.
	DecidedAt event.Time `json:"decided"`
	// ByHand is set while only an operator's decision allocates it. That can be withdrawn.
	ByHand bool `json:"by_hand"`
	// LeftBehind is set if it followed its subscription to an order from which an operator has taken that subscription since.
	LeftBehind bool `json:"left_behind"`
	// History has operators' latest decisions on it.
	History []HistoryEntry `json:"history,omitempty"`
	// ArrivedWhenRefunded is how much had arrived when an operator marked an incomplete payment as refunded.
	ArrivedWhenRefunded string `json:"returned"`
	// Erased keeps later events from bringing the buyer's details back.
	Erased bool `json:"erased"`
	// ErasedBuyer is the digest of the name, or else the address, that an erased payment gave.
	ErasedBuyer string `json:"erased_buyer"`
	Work
}

// PaymentEvent is a payment's note of one event.
type PaymentEvent struct {
	// Event is the name in the event's key.
	Event string `json:"event"`
	// Type is the provider's word for the event.
	Type string `json:"type"`
	// At is when the event arrived, or for one that was pulled, when its webhook should have.
	At event.Time `json:"at"`
	// Pulled is set if catching up found the event.
	Pulled bool `json:"pulled"`
	// Status is the event's stored status while that still follows the payment's state, and empty once it is applied.
	Status EventStatus `json:"status"`
}

// RefundTotal is a running total of refunds.
type RefundTotal struct {
	// Amount is all that had gone back.
	Amount money.Amount `json:"amount"`
	// At is when the provider first stated it.
	At event.Time `json:"at"`
}

// Date is the payment's place in lists and reports.
func (p *Payment) Date() event.Time { return cmp.Or(p.Facts.PaidAt, p.Since) }

// Held reports whether money has arrived and nothing was decided about it yet.
func (p *Payment) Held() bool {
	return p.Facts.Status.Confirmed() && (p.State == Waiting || p.State == InReview)
}

// IndexKeys lists a payment with its state once money has moved, and files it under the first detail that it has of its buyer.
func (p *Payment) IndexKeys() store.IndexKeys {
	keys := store.IndexKeys{Due: p.Due, Since: p.Since, List: p.list(), At: p.Date(), Label: string(p.State)}
	if buyer := cmp.Or(p.buyerDetails()...); buyer != "" {
		keys.Owner = Mentioning(buyer)
	} else if p.ErasedBuyer != "" && p.mayNeedBuyer() {
		keys.Owner = mentionsOf(p.ErasedBuyer)
	}
	return keys
}

// reversed reports whether all of the money went back. The price stands in when no event said what was charged.
func (p *Payment) reversed(price money.Amount) bool {
	return p.Decision == MarkRefunded || p.Facts.Reversed(price)
}

// addRefundTotals keeps each different total once, with its earliest date.
func (p *Payment) addRefundTotals(more ...RefundTotal) {
	totals := slices.Concat(p.RefundTotals, more)
	totals = slices.DeleteFunc(totals, func(t RefundTotal) bool { return !t.Amount.Positive() })
	slices.SortFunc(totals, func(a, b RefundTotal) int { return cmp.Or(a.Amount.Cmp(b.Amount), cmp.Compare(a.At, b.At)) })
	totals = slices.CompactFunc(totals, func(a, b RefundTotal) bool { return a.Amount.Cmp(b.Amount) == 0 })
	p.RefundTotals = keepLast(totals)
}

// noteOf returns the payment's note of an event, or nil.
func (p *Payment) noteOf(key store.Key) *PaymentEvent {
	return find(p.Events, func(listed PaymentEvent) bool { return listed.Event == key.Name() })
}

// listEvent notes an event on its payment. Past the bound the event is applied, and simply not listed here.
func (p *Payment) listEvent(key store.Key, e *Event) {
	if listed := p.noteOf(key); listed != nil {
		// Only a restore has an event applied twice.
		listed.Status = EventPending
	} else if len(p.Events) < maxEvents {
		p.Events = append(p.Events, PaymentEvent{Event: key.Name(), Type: e.Facts.Type, At: event.Earliest(e.Received, e.Pulled.At), Pulled: e.Pulled.At != 0, Status: EventPending})
	}
}

// syncEventStatuses gives the payment's unfinished events the status that its state
// implies, newest first. If one commit cannot take them all, the payment stays due.
func syncEventStatuses(tx *store.Tx, p *Payment) {
	room := eventsPerCommit
	for i := len(p.Events) - 1; i >= 0; i-- {
		listed := &p.Events[i]
		status := p.eventStatus()
		// Joining aliases can bring more events than a payment lists. Those count as applied.
		unlisted := i >= maxEvents
		if unlisted {
			status = EventApplied
		}
		if listed.Status != "" && listed.Status != status {
			if room == 0 {
				p.markDue()
				return
			}
			room--
			store.Get[Event](tx, KindEvent.Key(listed.Event)).Status = status
			listed.Status = status
		}
		if listed.Status == EventApplied {
			listed.Status = ""
		}
		if unlisted {
			p.Events = p.Events[:i]
		}
	}
}

// prefetchUnfinishedEvents has the events that syncEventStatuses may change read together with whatever else is still missing.
func prefetchUnfinishedEvents(tx *store.Tx, p *Payment) {
	for _, listed := range keepLastOf(p.Events, eventsPerCommit) {
		if listed.Status != "" {
			tx.Prefetch(KindEvent.Key(listed.Event))
		}
	}
}

// eventStatus is the status that a payment's state implies for its events.
func (p *Payment) eventStatus() EventStatus {
	switch p.State {
	case Waiting:
		return EventWaiting
	case InReview:
		return EventReview
	case Unmatched:
		return EventIgnored
	default:
		return EventApplied
	}
}

// mayNeedBuyer reports whether the payment may yet have to find its order: it has none for good.
func (p *Payment) mayNeedBuyer() bool { return !p.Allocated || p.ByHand }

// dropBuyerDetails removes the buyer's name and address once the rules no longer need them, and until then keeps them findable.
func dropBuyerDetails(tx *store.Tx, key store.Key, p *Payment) {
	switch {
	case !p.mayNeedBuyer():
		p.Facts.Customer = ""
		p.Facts.Named = ""
		p.Facts.Email = ""
		if p.Facts.ProviderCustomer != "" && store.Peek[Order](tx, KindOrder.Key(p.Order)).Erased {
			p.Facts.ProviderCustomer = ""
		}
	case p.Erased:
		hideBuyer(tx, p)
	default:
		mentionBuyer(tx, key, p)
	}
}

// Bought lists the catalog's products that a payment bought.
func (p *Payment) Bought() []Item {
	var items []Item
	for _, units := range coverage.Net(p.boughtSpans()) {
		if units.Product != "" {
			items = append(items, Item{Product: units.Product, Quantity: units.Quantity})
		}
	}
	return addItems(items, undated(p.Items), 1)
}

// boughtSpans are a payment's period, or if it has none, the time that its prorations bought.
func (p *Payment) boughtSpans() []coverage.Span {
	kinds := []coverage.Kind{coverage.Period, coverage.Trial}
	if !hasSpan(p.Spans, kinds...) {
		kinds = []coverage.Kind{coverage.Proration, coverage.Exchange}
	}
	return slices.DeleteFunc(slices.Clone(p.Spans), func(s coverage.Span) bool { return s.Quantity < 0 || !slices.Contains(kinds, s.Kind) })
}

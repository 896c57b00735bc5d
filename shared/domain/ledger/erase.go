package ledger

import (
	"cmp"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/personal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// erasedNote replaces an operator's note.
const erasedNote = "(erased)"

// Lead is a place where an erasure has to look: an item, or else a part of the owner index.
type Lead struct {
	Key   store.Key
	Owner string
	// Theirs means that the item is known to be the person's own. Any other item is judged by what it holds.
	Theirs bool
	// Order is one of the person's. A payment is theirs if it is still on that order.
	Order string
}

// LeadTo makes the lead for a key that was found in the owner index.
func (e *Erasure) LeadTo(found store.Key) Lead {
	lead := Lead{Key: Mentioned(found)}
	switch {
	case lead.Key.Kind() == KindPayment:
		// Payments are filed by whatever a buyer typed, in any letter case.
	case lead.Key.Kind() == KindBody:
		// A body is filed only under its tags, and an erasure walks none but the person's.
		lead.Theirs = true
	case found == lead.Key:
		// It is filed under the customer, or under an order of theirs.
		lead.Theirs = true
	case found == mentionKey(mentionsOf(e.Person.Folded), lead.Key):
		// The order was bought with this address. That makes it theirs only if the erasure was asked for by address.
		lead.Theirs = e.Person.ID != "" && e.Person.hasAddress()
	}
	return lead
}

// Erase blanks the person's details in one item, keeps its keys and amounts, and says where to look next.
func Erase(tx *store.Tx, e *Erasure, lead Lead) []Lead {
	switch lead.Key.Kind() {
	case KindOrder:
		return eraseOrder(tx, e, lead)
	case KindPayment:
		return erasePayment(tx, e, lead)
	case KindWaiters:
		return store.Peek[WaiterPage](tx, lead.Key).leads(lead.Order)
	case KindReview:
		return eraseReview(tx, e, lead)
	case KindEvent:
		eraseEvent(tx, e, store.Peek[Event](tx, lead.Key))
	case KindBody:
		return eraseBody(tx, e, lead)
	case KindDelivery:
		eraseDelivery(tx, store.Peek[Delivery](tx, lead.Key))
	case KindLicense:
		store.Peek[LicenseOwner](tx, lead.Key).eraseNames()
	case KindAdjustment:
		a := store.Peek[Entry](tx, lead.Key)
		e.eraseNote(&a.Note, cmp.Or(a.Noted, a.At), lead.Theirs)
	case KindTag:
		if store.Peek[Tag](tx, lead.Key).Expires != 0 {
			return []Lead{{Owner: bodiesTagged(lead.Key)}}
		}
	}
	return nil
}

// eraseNote blanks a note that is on the person's own record, or that holds their address.
func (e *Erasure) eraseNote(note *string, written event.Time, theirs bool) {
	if *note == "" || written > e.Asked {
		return
	}
	if theirs || slices.ContainsFunc(personal.Addresses(*note), e.Person.isCalled) {
		*note = erasedNote
	}
}

// eraseNotes does so for each note in a history.
func (e *Erasure) eraseNotes(history []HistoryEntry, theirs bool) {
	for i := range history {
		// A change of plan is signed by its caller, but its text is ours.
		if step := &history[i]; step.By != "" && step.What != string(SubscriptionChanged) {
			e.eraseNote(&step.Why, step.At, theirs)
		}
	}
}

func eraseOrder(tx *store.Tx, e *Erasure, lead Lead) []Lead {
	o := store.Peek[Order](tx, lead.Key)
	theirs := lead.Theirs && o.ID != "" && orderFirstHeardOf(tx, o) <= e.Asked
	e.eraseNotes(o.History, theirs)
	if !theirs {
		return nil
	}
	eraseAddressToo(tx, e, o.Email)
	leads := leadsFrom(tx, e, o)
	if personal.IsAddress(o.Customer) && e.Person.isCalled(o.Customer) {
		// In another letter case the address is an account of its own, which no other lead reaches.
		if !slices.Contains(e.Person.customers(), o.CustomerKey()) {
			leads = append(leads, Lead{Owner: adjustmentsOf(o.CustomerKey())})
		}
		o.hideCustomer(o.CustomerKey())
	}
	o.Erased = true
	o.Email = ""
	o.Metadata = nil
	return leads
}

// eraseAddressToo starts an erasure for an address that the person paid with, since the record that holds it is about to forget it.
func eraseAddressToo(tx *store.Tx, e *Erasure, address string) {
	if personal.IsAddress(address) {
		person := PersonOf(address)
		person.ID = ""
		openErasure(tx, e.ID, person, e.Asked)
	}
}

// eraseProviderCustomer blanks the provider's id for the person, and starts an erasure that takes it off their other payments.
func eraseProviderCustomer(tx *store.Tx, e *Erasure, facts *event.Payment) {
	if facts.ProviderCustomer != "" {
		openErasure(tx, e.ID, Person{Folded: foldedDigest(facts.ProviderCustomer)}, e.Asked)
		facts.ProviderCustomer = ""
	}
}

// DropMention removes a mention of the person if the record that it leads to has forgotten them. It leaves any other item alone.
func DropMention(tx *store.Tx, e *Erasure, key store.Key) {
	owner := mentionsOf(e.Person.Folded)
	target := Mentioned(key)
	if key == mentionKey(owner, target) && !answersTo(tx, target, owner) {
		tx.Guard(target)
		tx.Free(key)
	}
}

// orderFirstHeardOf is when an order's details arrived. A product sale's came with its payment's first event.
func orderFirstHeardOf(tx *store.Tx, o *Order) event.Time {
	if o.Product == "" || len(o.Payments) == 0 {
		return o.Created
	}
	return min(o.Created, store.Peek[Payment](tx, o.Payments[0].Key).firstHeardOf())
}

func (p *Payment) firstHeardOf() event.Time {
	first := store.Never
	for _, listed := range p.Events {
		first = min(first, listed.At)
	}
	return first
}

// leadsFrom lists everything that belongs to an order.
func leadsFrom(tx *store.Tx, e *Erasure, o *Order) []Lead {
	keys := []store.Key{orderTag(o.ID)}
	for _, a := range o.Attempts {
		if a.Kind != ByLink {
			keys = append(keys, providerTag(a.Scope, a.ID))
		}
	}
	for _, r := range o.Payments {
		keys = append(keys, r.Key)
	}
	for _, license := range o.Licenses {
		keys = append(keys, LicenseKey(license.Key))
	}
	for _, id := range o.Reviews {
		keys = append(keys, KindReview.Key(id))
	}
	for destination, last := range o.DeliverySeq {
		for n := range last {
			keys = append(keys, DeliveryKey(o.ID, destination, n+1))
		}
	}
	leads := append(leadsToTheirs(keys...), o.Unlisted.leads(o.ID)...)
	if len(o.Reviews) == maxListed {
		leads = append(leads, Lead{Owner: reviewsOf(o.ID)})
	}
	// A payment may name the order without being listed on it. Finding those takes a query
	// for each order, so the first pass, which a request may be waiting for, asks only where one is likely.
	if e.Stage == LastPass || o.hasLink() || len(store.Peek[Ref](tx, NameKey(o.ID)).Payments) > 0 {
		leads = append(leads, Lead{Owner: Mentioning(o.ID)})
	}
	return leads
}

// leads is for the list of the payments that a person's order no longer lists.
func (list waitList) leads(order string) []Lead {
	var leads []Lead
	for _, key := range list.Payments {
		leads = append(leads, Lead{Key: key, Order: order})
	}
	if list.Older != "" {
		leads = append(leads, Lead{Key: list.Older, Order: order})
	}
	return leads
}

func leadsToTheirs(keys ...store.Key) []Lead {
	leads := make([]Lead, len(keys))
	for i, key := range keys {
		leads[i] = Lead{Key: key, Theirs: true}
	}
	return leads
}

// reviewKeys returns the key of the latest review for each reason.
func (w *Work) reviewKeys() []store.Key {
	var keys []store.Key
	for _, link := range w.Reviews {
		keys = append(keys, KindReview.Key(link.Review))
	}
	return keys
}

func erasePayment(tx *store.Tx, e *Erasure, lead Lead) []Lead {
	p := store.Peek[Payment](tx, lead.Key)
	if p.SameAs != "" {
		lead.Key = p.SameAs
		return []Lead{lead}
	}
	if e.Person.isProviderCustomer(p.Facts.ProviderCustomer) && p.firstHeardOf() <= e.Asked {
		p.Facts.ProviderCustomer = ""
	}
	theirsBefore := slices.Contains(e.Person.customers(), KindCustomer.Key(p.ErasedBuyer))
	namesThem := theirsBefore || namesPerson(tx, e.Person, p.Facts)
	isTheirs := namesThem || lead.Theirs || lead.Order != "" && lead.Order == p.Order
	e.eraseNotes(p.History, isTheirs)
	if !isTheirs {
		return nil
	}
	if !p.Allocated && p.firstHeardOf() > e.Asked {
		return nil
	}
	// An operator may have put a stranger's payment on the person's order, so its details lead no further.
	if namesThem || !p.ByHand {
		eraseAddressToo(tx, e, p.Facts.Email)
		eraseProviderCustomer(tx, e, &p.Facts)
	}
	if p.mayNeedBuyer() {
		p.Erased = true
		dropBuyerDetails(tx, lead.Key, p)
	}
	keys := p.reviewKeys()
	for _, id := range slices.Concat(p.Facts.IDs, p.Facts.References, p.attemptIDs(BySubscription)) {
		keys = append(keys, providerTag(p.Scope, id))
	}
	return leadsToTheirs(keys...)
}

// namesPerson reports whether a payment's facts give a person's address, or name them or one of their orders.
func namesPerson(tx *store.Tx, person Person, facts event.Payment) bool {
	if person.isCalled(facts.Email) || person.isCalled(facts.Customer) {
		return true
	}
	// An order's id may be another person's customer id too. If that order is paid through a link, the name means the order.
	if o := orderNamed(tx, facts.Named); o != nil {
		ownsOrder := slices.Contains(person.customers(), o.CustomerKey())
		if ownsOrder || o.hasLink() {
			return ownsOrder
		}
	}
	return person.isCalled(facts.Named)
}

// eraseEvent blanks the person's details in an event that is still pending. If it is ever applied, it still reaches them.
func eraseEvent(tx *store.Tx, e *Erasure, pending *Event) {
	if pending.Body != nil && isBodyAbout(tx, e.Person, pending.Body, pending) {
		pending.Body.erase()
	}
	facts := pending.Facts.Payment
	if facts == nil || pending.Problem != "" {
		return
	}
	p := &Payment{Facts: *facts, ErasedBuyer: pending.ErasedBuyer, ForCustomer: pending.ForCustomer}
	providerIDs := slices.Concat(facts.References, p.attemptIDs(BySubscription))
	if namesPerson(tx, e.Person, *facts) || ownsAny(tx, e.Person, facts.Orders, pending.Scope, providerIDs) {
		eraseAddressToo(tx, e, facts.Email)
		eraseProviderCustomer(tx, e, &p.Facts)
		hideBuyer(tx, p)
		*facts = p.Facts
		pending.ErasedBuyer = p.ErasedBuyer
		pending.ForCustomer = p.ForCustomer
	}
}

// isBodyAbout reports whether a body that no tag leads to yet holds a person's details or points at an order of theirs.
func isBodyAbout(tx *store.Tx, person Person, b *Body, e *Event) bool {
	contents := contentsOf(b, e)
	meansThem := func(name string) bool { return namesPerson(tx, person, event.Payment{Named: name}) }
	return slices.ContainsFunc(tagsOf(tx, b, e), person.hasTag) ||
		slices.ContainsFunc(contents.Named, meansThem) ||
		ownsAny(tx, person, contents.Orders, e.Scope, contents.ProviderIDs)
}

// ownsAny reports whether a person is the customer of one of some orders, or of an order that recorded one of a provider's ids.
func ownsAny(tx *store.Tx, person Person, orders []string, scope Scope, providerIDs []string) bool {
	var owners []store.Key
	for _, name := range orders {
		if o := orderNamed(tx, name); o != nil {
			owners = append(owners, o.CustomerKey())
		}
	}
	for _, id := range providerIDs {
		owners = append(owners, store.Peek[Ref](tx, RefKey(scope, ByReference, id)).Customer)
		owners = append(owners, store.Peek[Ref](tx, RefKey(scope, BySubscription, id)).Customer)
	}
	return slices.ContainsFunc(person.customers(), func(customer store.Key) bool { return slices.Contains(owners, customer) })
}

func eraseReview(tx *store.Tx, e *Erasure, lead Lead) []Lead {
	r := store.Peek[Review](tx, lead.Key)
	if x := r.Resolution; x != nil && x.Action != CauseGone {
		e.eraseNote(&x.Note, x.At, lead.Theirs)
	}
	e.eraseNotes(r.Notes, lead.Theirs)
	if lead.Theirs && r.Previous != "" {
		return leadsToTheirs(KindReview.Key(r.Previous))
	}
	return nil
}

func eraseBody(tx *store.Tx, e *Erasure, lead Lead) []Lead {
	b := store.Peek[Body](tx, lead.Key)
	source := store.Peek[Event](tx, KindEvent.Key(lead.Key.Name()))
	if b.Received > e.Asked || !lead.Theirs && !isBodyAbout(tx, e.Person, b, source) {
		return nil
	}
	b.erase()
	return leadsToTheirs(source.reviewKeys()...)
}

// eraseDelivery makes a delivery's body say no more than its order, which is erased before it.
func eraseDelivery(tx *store.Tx, d *Delivery) {
	if d.ID == "" {
		return
	}
	m, err := d.message()
	tx.AbortOn(err)
	o := store.Peek[Order](tx, KindOrder.Key(d.Order))
	m.Data.Customer = o.Customer
	m.Data.Pseudonym = o.ErasedCustomer != ""
	m.Data.Email = ""
	m.Data.Metadata = nil
	tx.AbortOn(d.setMessage(m))
}

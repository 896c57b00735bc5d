package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/personal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

const (
	// maxFound bounds the records that are found by their customer, or by a mention of the query.
	maxFound = 50
	// maxPendingSearched bounds the unfinished work that is read to find a pending event.
	maxPendingSearched = 100
)

// search is one query, and what the indexes have for it.
type search struct {
	// readings are the texts that the query may mean, the exact one first.
	readings []string
	// spellings are those, and then the last of them in other letter cases.
	spellings []string
	// scopes are where an id at a provider is sought.
	scopes []ledger.Scope
	// owned are the orders of the customers with those spellings, and whatever is filed under a mention of a reading.
	owned []store.Key
}

// Search finds an order, a customer, an e-mail address, a license key, a review, an event, or any id at a provider.
// Letter case does not count, and neither does what a buyer writes around an id. An exact match comes first.
func (s *Service) Search(ctx context.Context, query string) (wire.Findings, error) {
	return s.SearchFrom(ctx, query, "")
}

// SearchFrom is Search for an id that was read in an event, if eventID is not empty.
// Where nothing else has that id, it finds the event and what that is about.
func (s *Service) SearchFrom(ctx context.Context, query, eventID string) (wire.Findings, error) {
	if err := s.requireSupport(); err != nil {
		return wire.Findings{}, err
	}
	query = strings.TrimSpace(query)
	q := search{readings: readingsOf(query)}
	if len(q.readings) == 0 {
		return wire.Findings{}, ledger.CheckProviderID("q", query)
	}
	id := q.readings[len(q.readings)-1]
	q.spellings = slices.Compact(slices.Concat(q.readings, ledger.Spellings(id)))
	scopes, err := s.scopes(ctx)
	if err != nil {
		return wire.Findings{}, err
	}
	owned, more, err := s.stack.Table.Page(ctx, dynamo.Owned(q.owners()...), dynamo.Range{Backward: true, Limit: maxFound})
	if err != nil {
		return wire.Findings{}, err
	}
	q.scopes = scopes
	q.owned = dynamo.Keys(owned)
	found, err := read(ctx, s, func(tx *store.Tx) (wire.Findings, error) {
		found := s.find(tx, q)
		if found.IsEmpty() && ledger.CheckID("event", eventID) == nil {
			found = s.showFindings(tx, withSubjects(tx, []store.Key{ledger.KindEvent.Key(eventID)}))
		}
		return found, nil
	})
	// Looking among pending events takes most of a search's calls, so it is left for a bare id that found nothing else.
	if err == nil && found.IsEmpty() && id == query && !personal.IsAddress(id) {
		return s.findPending(ctx, id)
	}
	found.Truncated = found.Truncated || more
	if id != query {
		found.ReadAs = id
	}
	return found, err
}

// owners lists the parts of the owner index that the search reads.
func (q search) owners() (owners []string) {
	for _, text := range q.readings {
		owners = append(owners, ledger.Mentioning(text))
	}
	for _, text := range q.spellings {
		owners = append(owners, ledger.OrdersOf(text))
	}
	return owners
}

func (s *Service) find(tx *store.Tx, q search) wire.Findings {
	found := s.showFindings(tx, withSubjects(tx, slices.Concat(q.guessedKeys(tx), q.ownedKeys(tx))))
	slices.SortStableFunc(found.Orders, func(a, b wire.OrderSummary) int { return cmp.Compare(q.rank(a), q.rank(b)) })
	for _, id := range q.customerIDs(found.Orders) {
		customer, exists := showCustomer(tx, id)
		switch {
		case !exists:
		case found.Customer == nil:
			found.Customer = &customer
		default:
			found.OtherCustomers = append(found.OtherCustomers, customer)
		}
	}
	return found
}

// guessedKeys returns the keys that have the query in them, and those that such records point to. Most have no record behind them.
func (q search) guessedKeys(tx *store.Tx) (keys []store.Key) {
	for _, text := range q.spellings {
		keys = append(keys, ledger.KindOrder.Key(text), ledger.KindEvent.Key(text), ledger.KindReview.Key(text))
		if _, owner := ledger.FindLicense(tx, text); owner.Order != "" {
			keys = append(keys, ledger.KindOrder.Key(owner.Order))
		}
		keys = slices.Concat(keys, behindRef(tx, ledger.NameKey(text)), knownAs(tx, q.scopes, text))
	}
	// Only the exact id is tried here, since a held event is also mentioned under it in any letter case.
	for _, scope := range q.scopes {
		keys = append(keys, ledger.UnappliedEventKeys(scope, q.readings[len(q.readings)-1])...)
	}
	return keys
}

// ownedKeys returns the records behind the index entries that still have the query as their customer or as one of their names.
func (q search) ownedKeys(tx *store.Tx) (keys []store.Key) {
	for _, entry := range q.owned {
		key := ledger.Mentioned(entry)
		isCustomersOrder := entry.Kind() == ledger.KindOrder
		if isCustomersOrder || slices.ContainsFunc(q.readings, func(text string) bool { return ledger.AnswersTo(tx, key, text) }) {
			keys = append(keys, key)
		}
	}
	return keys
}

// rank puts an order first whose id is spelled as the query is, and then those whose customer is.
func (q search) rank(o wire.OrderSummary) int {
	switch {
	case slices.Contains(q.readings, o.ID):
		return 0
	case slices.Contains(q.readings, o.Customer):
		return 1
	}
	return 2
}

// customerIDs returns the ids that the query may be of a customer. Only their orders tell how one in mixed case is spelled.
func (q search) customerIDs(orders []wire.OrderSummary) []string {
	ids := slices.Clone(q.spellings)
	for _, o := range orders {
		isMeant := slices.ContainsFunc(q.readings, func(text string) bool { return strings.EqualFold(text, o.Customer) })
		if isMeant && !slices.Contains(ids, o.Customer) {
			ids = append(ids, o.Customer)
		}
	}
	return ids
}

// findPending looks for an id in the events that no worker has got to. They are in no index but that of unfinished work, which keeps the receiver's write cheap.
func (s *Service) findPending(ctx context.Context, id string) (wire.Findings, error) {
	ready, more, err := s.stack.Table.Page(ctx, dynamo.Due(), dynamo.Range{Until: store.ASAP + 1, Limit: maxPendingSearched})
	if err != nil {
		return wire.Findings{}, err
	}
	return read(ctx, s, func(tx *store.Tx) (wire.Findings, error) {
		events := ofKind(dynamo.Keys(ready), ledger.KindEvent)
		found := s.showFindings(tx, slices.DeleteFunc(events, func(key store.Key) bool { return !store.Peek[ledger.Event](tx, key).IsKnownAs(id) }))
		found.Backlogged = more
		return found, nil
	})
}

// CustomerFindings returns a customer, their latest orders, their payments that are not accepted, and the open reviews of those.
// Unlike Search it takes the id as it is spelled, and finds nobody else's records.
func (s *Service) CustomerFindings(ctx context.Context, id string) (wire.Findings, error) {
	if err := cmp.Or(s.requireSupport(), ledger.CheckID("id", id)); err != nil {
		return wire.Findings{}, err
	}
	owned, more, err := s.stack.Table.Page(ctx, dynamo.Owned(ledger.OrdersOf(id), ledger.Mentioning(id)), dynamo.Range{Backward: true, Limit: maxFound})
	if err != nil {
		return wire.Findings{}, err
	}
	return read(ctx, s, func(tx *store.Tx) (wire.Findings, error) {
		var keys []store.Key
		for _, entry := range owned {
			key := ledger.Mentioned(entry.Key)
			if entry.Key.Kind() == ledger.KindOrder || key.Kind() == ledger.KindPayment && ledger.IsUnacceptedOf(tx, key, id) {
				keys = append(keys, key)
			}
		}
		found := s.showFindings(tx, keys)
		found.Truncated = found.Truncated || more
		if customer, exists := showCustomer(tx, id); exists {
			found.Customer = &customer
		}
		return found, nil
	})
}

package memaws

import (
	"cmp"
	"crypto/sha256"
	"regexp"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxActions         = 100
	maxTransactionSize = 4 << 20
	maxBatchWrites     = 25
	tokenLife          = 10 * time.Minute
)

type values map[string]struct{ S string }

// usedAs checks that the values are exactly those that an expression names.
func (v values) usedAs(names ...string) *exception {
	for _, name := range names {
		if _, ok := v[name]; !ok {
			return invalid("An expression attribute value used in expression is not defined: %s", name)
		}
	}
	for name := range v {
		if !slices.Contains(names, name) {
			return invalid("Value provided in ExpressionAttributeValues unused in expressions: %s", name)
		}
	}
	return nil
}

// write is a put, which has an Item, or a condition check, which has a Key.
type write struct {
	TableName, ConditionExpression      string
	Item, Key                           Item
	ExpressionAttributeValues           values
	ReturnValuesOnConditionCheckFailure string
}

// action is a valid write, and whether its condition holds.
type action struct {
	table    *table
	old, new row
	holds    bool
	// blocker is the item to return if the condition fails.
	blocker jsontext.Value
}

var condition = regexp.MustCompile(`^(?:attribute_not_exists\((\w+)\)|(\w+) = (:\w+))$`)

func (r *request) prepare(w write) (a action, failure *exception) {
	if a.table, failure = r.table(w.TableName); failure != nil {
		return a, failure
	}
	if w.Key != "" {
		a.new.key, failure = a.table.parseKey(w.Key)
	} else {
		a.new, failure = a.table.parse(w.Item)
	}
	if failure != nil {
		return a, failure
	}
	a.old = a.table.rows[a.new.key]
	switch terms := condition.FindStringSubmatch(w.ConditionExpression); {
	case w.ConditionExpression == "" && w.Key == "":
		a.holds, failure = true, w.ExpressionAttributeValues.usedAs()
	case terms == nil:
		failure = invalid("memaws takes only attribute_not_exists(a) and a = :v, not %q", w.ConditionExpression)
	case terms[1] != "":
		a.holds, failure = a.old.item.Text(terms[1]) == "", w.ExpressionAttributeValues.usedAs()
	default:
		a.holds = a.old.item != "" && a.old.item.Text(terms[2]) == w.ExpressionAttributeValues[terms[3]].S
		failure = w.ExpressionAttributeValues.usedAs(terms[3])
	}
	if !a.holds && a.old.item != "" && w.ReturnValuesOnConditionCheckFailure == "ALL_OLD" {
		a.blocker = jsontext.Value(a.old.item)
	}
	return a, failure
}

// finish charges for an action, which costs the same when it is refused, and applies it unless it is.
func (r *request) finish(a action, rate float64, apply bool) {
	size := max(a.old.size, a.new.size)
	access := Access{Key: a.new.key, Size: size, WriteUnits: rate * units(size, 1<<10)}
	if apply && a.new.item != "" {
		access.Old, access.New = a.old.item, a.new.item
		r.Indexes = append(r.Indexes, a.table.store(a.new)...)
	}
	r.Items = append(r.Items, access)
}

func (r *request) putItem(in write) ([]byte, *exception) {
	a, failure := r.prepare(in)
	if failure != nil {
		return nil, failure
	}
	r.finish(a, 1, a.holds)
	if !a.holds {
		return nil, &exception{Type: "ConditionalCheckFailedException", Message: "The conditional request failed", Item: a.blocker}
	}
	return nil, nil
}

// prepareAll refuses the whole request if any write is invalid.
func (r *request) prepareAll(writes []write, limit int) ([]action, *exception) {
	if len(writes) == 0 || len(writes) > limit {
		return nil, invalid("%s takes 1 to %d items", r.Operation, limit)
	}
	actions := make([]action, len(writes))
	for i, w := range writes {
		a, failure := r.prepare(w)
		if failure != nil {
			return nil, failure
		}
		if slices.ContainsFunc(actions[:i], func(b action) bool { return b.table == a.table && b.new.key == a.new.key }) {
			return nil, invalid("A request cannot include multiple operations on one item")
		}
		actions[i] = a
	}
	return actions, nil
}

func (r *request) batchWriteItem(in struct {
	RequestItems map[string][]struct{ PutRequest struct{ Item Item } }
},
) ([]byte, *exception) {
	name, puts, failure := only(in.RequestItems)
	var writes []write
	for _, put := range puts {
		writes = append(writes, write{TableName: name, Item: put.PutRequest.Item})
	}
	actions, invalidWrite := r.prepareAll(writes, maxBatchWrites)
	for _, a := range actions {
		r.finish(a, 1, true)
	}
	return []byte(`{"UnprocessedItems":{}}`), cmp.Or(failure, invalidWrite)
}

type reason struct {
	Code string
	Item jsontext.Value `json:",omitzero"`
}

func (r *request) transactWriteItems(in struct {
	ClientRequestToken string
	TransactItems      []struct{ Put, ConditionCheck *write }
},
) ([]byte, *exception) {
	var writes []write
	for _, item := range in.TransactItems {
		writes = append(writes, *cmp.Or(item.Put, item.ConditionCheck, &write{}))
	}
	actions, failure := r.prepareAll(writes, maxActions)
	if failure != nil {
		return nil, failure
	}
	digest := sha256.Sum256(r.body)
	if first, repeated := r.tokens.find(in.ClientRequestToken); repeated {
		if first != digest {
			return nil, fail("IdempotentParameterMismatchException", "the token was used with other parameters")
		}
		for _, a := range actions {
			r.Items = append(r.Items, Access{Key: a.new.key, Size: a.old.size, ReadUnits: 2 * units(a.old.size, readUnit)})
		}
		return nil, nil
	}
	size, holds := 0, true
	reasons := make([]reason, len(actions))
	for i, a := range actions {
		size, holds = size+a.new.size, holds && a.holds
		reasons[i].Code = "None"
		if !a.holds {
			reasons[i] = reason{"ConditionalCheckFailed", a.blocker}
		}
	}
	if size > maxTransactionSize {
		return nil, invalid("Transaction request cannot be larger than 4 MB")
	}
	for _, a := range actions {
		r.finish(a, 2, holds)
	}
	if !holds {
		return nil, &exception{Type: "TransactionCanceledException", Message: "Transaction cancelled", Reasons: reasons}
	}
	r.tokens.add(in.ClientRequestToken, digest)
	return nil, nil
}

// tokens are the client tokens of the transactions that were committed within tokenLife.
type tokens struct {
	digests map[string][sha256.Size]byte
	byAge   []usedToken
}

type usedToken struct {
	token string
	at    time.Time
}

func (t *tokens) find(token string) ([sha256.Size]byte, bool) {
	for len(t.byAge) > 0 && time.Since(t.byAge[0].at) > tokenLife {
		delete(t.digests, t.byAge[0].token)
		t.byAge = t.byAge[1:]
	}
	digest, ok := t.digests[token]
	return digest, ok
}

func (t *tokens) add(token string, digest [sha256.Size]byte) {
	if t.digests == nil {
		t.digests = map[string][sha256.Size]byte{}
	}
	if token != "" {
		t.digests[token], t.byAge = digest, append(t.byAge, usedToken{token, time.Now()})
	}
}

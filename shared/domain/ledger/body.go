package ledger

import (
	"cmp"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/personal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

const (
	// BodyLimit is how much of an odd event's body is kept. In base64 it still fits an item.
	BodyLimit = 256 << 10
	// BodyLife is how long it is kept.
	BodyLife = 30 * day

	// tagsPerCommit is how many of a body's tags one transaction files, at two items each.
	tagsPerCommit = 40
)

// Body is the raw body of an unreadable or conflicting event.
type Body struct {
	// Received is when its event arrived.
	Received event.Time `json:"received"`
	// Bytes is empty once the body is erased.
	Bytes []byte `json:"bytes,omitempty"`
	// Size is the original length, which exceeds len(Bytes) if it was cut or erased.
	Size int `json:"size"`
	// Partly has the ids and the name that the provider's parser could read from it. It is dropped once they are tags.
	Partly *event.Payment `json:"partly"`
	// TagsFiled is how many of its tags lead to it so far.
	TagsFiled int `json:"tags_filed"`
	// Tagged is set once all of them do.
	Tagged bool `json:"tagged"`
	Work
}

// IndexKeys has the table delete the body when its time is over, and lists it until it is tagged.
func (b *Body) IndexKeys() store.IndexKeys {
	keys := store.IndexKeys{Due: b.Due, Since: b.Received, Expires: b.Received.Add(BodyLife)}
	if !b.Tagged {
		keys.List = UntaggedBodies
		keys.At = b.Received
	}
	return keys
}

// Tag says that some stored body holds an address or an id. The bodies themselves are found
// through Mentions. Erasure reads a hundred tags in one call, and then queries only for those that exist.
type Tag struct {
	// Expires is later than the expiry of every body that has the tag.
	Expires event.Time `json:"expires"`
}

// IndexKeys has the table delete the tag when its time is over.
func (t *Tag) IndexKeys() store.IndexKeys { return store.IndexKeys{Expires: t.Expires} }

// These make the keys of tags. The first two take a digest, because an erasure keeps no more than that.
func addressTag(digest string) store.Key  { return KindTag.Key(event.Digest("address", digest)) }
func customerTag(digest string) store.Key { return KindTag.Key(event.Digest("customer", digest)) }
func orderTag(id string) store.Key        { return KindTag.Key(event.Digest("order", id)) }
func providerTag(scope Scope, id string) store.Key {
	return KindTag.Key(event.Digest("provider", string(scope), id))
}

// bodiesTagged is the Owner under which the mentions of a tag's bodies are filed.
func bodiesTagged(tag store.Key) string { return mentionsOf(tag.Name()) }

// tagBody files the next of a body's tags, and leaves the body due if there are more.
func tagBody(tx *store.Tx, key store.Key, b *Body) {
	tags := tagsOf(tx, b, store.Peek[Event](tx, KindEvent.Key(key.Name())))
	left := tags[min(b.TagsFiled, len(tags)):]
	next := keepFirstOf(left, tagsPerCommit)
	expires := b.Received.Add(BodyLife)
	for _, tag := range next {
		addMention(tx, bodiesTagged(tag), key).Expires = expires
		// A tag outlasts its bodies by far, so that one which many bodies have is seldom written.
		if t := store.Peek[Tag](tx, tag); t.Expires < expires {
			t.Expires = expires.Add(BodyLife)
		}
	}
	b.TagsFiled += len(next)
	b.Tagged = len(next) == len(left)
	b.finish()
	if b.Tagged {
		b.Partly = nil
	} else {
		b.markDue()
	}
	closeReviews(tx, key, &b.Work)
}

// erase empties the body.
func (b *Body) erase() {
	b.Bytes = nil
	b.Partly = nil
}

// contentsOf returns the addresses and ids in an event's body, with those that its provider's parser read.
func contentsOf(b *Body, e *Event) personal.Contents {
	contents := personal.Scan(b.Bytes)
	if facts := cmp.Or(b.Partly, e.Facts.Payment); facts != nil {
		contents.Orders = append(contents.Orders, facts.Orders...)
		contents.ProviderIDs = slices.Concat(contents.ProviderIDs, facts.IDs, facts.References)
		if b.Partly != nil && isID(facts.Customer) {
			contents.Customers = append(contents.Customers, facts.Customer)
		}
		if isID(facts.Named) {
			contents.Named = append(contents.Named, facts.Named)
		}
	}
	return contents
}

// tagsOf lists the tags of an event's body. Each keeps its place from one commit to the next.
func tagsOf(tx *store.Tx, b *Body, e *Event) []store.Key {
	contents := contentsOf(b, e)
	var tags []store.Key
	for _, address := range contents.Addresses {
		tags = append(tags, addressTag(event.Digest(address)))
	}
	for _, id := range contents.Customers {
		tags = append(tags, customerTag(event.Digest(id)))
	}
	for _, id := range contents.Orders {
		tags = append(tags, orderTag(id))
	}
	for _, id := range contents.ProviderIDs {
		tags = append(tags, providerTag(e.Scope, id))
	}
	slices.Sort(tags)
	tags = slices.Compact(tags)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(contents.Named))) {
		tags = append(tags, namedTag(tx, name))
	}
	return tags
}

// namedTag is the tag of a name that a buyer gave on a link. As in matching, it
// means an order if one with that id is paid through a link, and otherwise a customer.
func namedTag(tx *store.Tx, name string) store.Key {
	if o := orderNamed(tx, name); o != nil && o.hasLink() {
		return orderTag(name)
	}
	return customerTag(event.Digest(name))
}

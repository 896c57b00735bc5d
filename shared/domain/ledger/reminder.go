package ledger

import (
	"slices"
	"strconv"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file lets a buyer have their orders mailed again. Anyone can ask for that, for any address.

const (
	// remindersPerDay is how many requests for one address are carried out in any 24 hours.
	remindersPerDay = 3
	// MaxReminderOrders is how many orders one request has mailed.
	MaxReminderOrders = 10
)

// OrderRecovered is the type of a delivery that a buyer asked for. Only mail destinations get one.
const OrderRecovered MessageType = "order.recovered"

// Reminder is the latest requests to mail one address its orders again. Its key has the address's digest,
// and nothing in it depends on whether the address has any orders.
type Reminder struct {
	// Requests are those that were admitted in the day before the latest, oldest first.
	Requests []ReminderRequest `json:"requests"`
	// Admitted counts all requests that were within the limit.
	Admitted int `json:"admitted"`
	// Served counts those that a worker has dealt with.
	Served int `json:"served"`
	Work
}

// ReminderRequest is one request to mail an address its orders.
type ReminderRequest struct {
	// At is when it was made.
	At event.Time `json:"at"`
	// Call lets it recognize its own commit.
	Call string `json:"call"`
}

func (r ReminderRequest) countsUntil() event.Time { return r.At.Add(day) }

// IndexKeys has the table delete the reminder once none of its requests counts toward the limit.
func (r *Reminder) IndexKeys() store.IndexKeys {
	if len(r.Requests) == 0 {
		return store.IndexKeys{}
	}
	latest := r.Requests[len(r.Requests)-1]
	return store.IndexKeys{Due: r.Due, Since: latest.At, Expires: latest.countsUntil()}
}

// RequestReminder leaves a worker the request to mail an address its orders, unless the address is at its limit. It reads one item.
func RequestReminder(tx *store.Tx, address string) {
	r := store.Get[Reminder](tx, KindReminder.Key(foldedDigest(address)))
	counting := slices.DeleteFunc(slices.Clone(r.Requests), func(earlier ReminderRequest) bool { return earlier.countsUntil() <= tx.Now })
	committed := slices.ContainsFunc(counting, func(earlier ReminderRequest) bool { return earlier.Call == tx.Call })
	if committed || len(counting) >= remindersPerDay {
		return
	}
	r.Requests = slices.Concat(counting, []ReminderRequest{{At: tx.Now, Call: tx.Call}})
	r.Admitted++
	// Requests that no worker got to in their day are dropped.
	r.Served = max(r.Served, r.Admitted-len(r.Requests))
	r.markDue()
}

// ReminderOwners lists the parts of the owner index that lead to the orders of a reminder's address.
func ReminderOwners(reminder store.Key) []string {
	return []string{mentionsOf(reminder.Name()), string(KindCustomer.Key(reminder.Name()))}
}

// BelongsInReminder reports whether an order was bought with a reminder's address, is not erased, and still gives something.
func BelongsInReminder(tx *store.Tx, reminder, order store.Key) bool {
	o := store.Peek[Order](tx, order)
	return o.Address() != "" && foldedDigest(o.Address()) == reminder.Name() && o.givesAnything(tx.Now)
}

// ServeReminder deals with a reminder's oldest waiting request, by adding a mail for each of some orders to the outbox.
// Mailers are the names of the stack's mail destinations, in order.
func ServeReminder(tx *store.Tx, key store.Key, orders []store.Key, mailers []string) {
	r := store.Get[Reminder](tx, key)
	if r.Due == 0 {
		return
	}
	for _, order := range orders {
		if len(mailers) > 0 && BelongsInReminder(tx, key, order) {
			o := store.Get[Order](tx, order)
			// An order has a few slots for these, which are used in turn, so strangers cannot make the outbox grow.
			enqueueUnsequenced(tx, o, o.mailerAmong(mailers, tx.Now), "recovery"+strconv.Itoa(r.Served%remindersPerDay), OrderRecovered)
		}
	}
	r.Served++
	r.finish()
	if r.Served < r.Admitted {
		r.markDue()
	}
}

// mailerAmong returns the order's own mail destination, or else the first.
func (o *Order) mailerAmong(mailers []string, now event.Time) string {
	own := o.destinationsAt(now)
	i := slices.IndexFunc(mailers, func(name string) bool { return slices.Contains(own, name) })
	return mailers[max(i, 0)]
}

// mailReplacement sees that a buyer gets their new keys even if their order has no mail destination, or its mail is held up.
func mailReplacement(tx *store.Tx, o *Order, mailers []string) {
	if len(mailers) == 0 || o.Address() == "" {
		return
	}
	mailer := o.mailerAmong(mailers, tx.Now)
	sequence := o.DeliverySeq[mailer]
	if sequence == 0 || isHeldUp(tx, o, mailer, sequence) {
		enqueueUnsequenced(tx, o, mailer, "replaced"+strconv.Itoa(o.Replacements), LicenseReplaced)
	}
}

// isHeldUp reports whether a delivery waits for one that is not simply on its way.
func isHeldUp(tx *store.Tx, o *Order, destination string, sequence int) bool {
	if sequence == 1 {
		return false
	}
	previous := store.Get[Delivery](tx, DeliveryKey(o.ID, destination, sequence-1))
	return !previous.Done() && (previous.Status != DeliveryPending || previous.Held())
}

// enqueueUnsequenced adds a mail that waits for no other delivery and holds none back. The slot takes the place of a sequence number in its key.
func enqueueUnsequenced(tx *store.Tx, o *Order, destination, slot string, occasion MessageType) {
	key := KindDelivery.Key(destination, o.ID, slot)
	d := store.Get[Delivery](tx, key)
	if d.Due != 0 {
		// An earlier request's mail is still to go.
		return
	}
	// It has no body, and so nothing to erase.
	*d = Delivery{ID: "msg_" + tx.Token(26), Order: o.ID, Destination: destination, Type: occasion, Created: tx.Now, Status: DeliveryPending}
	d.markDue()
	others := slices.DeleteFunc(o.Unsequenced, func(listed store.Key) bool { return listed == key })
	o.Unsequenced = keepLastOf(append(others, key), remindersPerDay)
}

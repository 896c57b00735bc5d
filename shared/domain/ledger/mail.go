package ledger

import (
	"cmp"
	"slices"
	"strings"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/personal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file decides which deliveries to a mail destination become a mail, and what that says.
// The rules that write the outbox do not know a destination's kind, so all of it is decided when a delivery is due.

// Mailing is what a delivery to a mail destination remembers for the next one.
type Mailing struct {
	// Licenses lead to the keys that this delivery or an earlier one was to mail. If that failed, a person was asked.
	Licenses []store.Key `json:"licenses,omitempty"`
}

// Letter is what a mail tells a buyer: their order as it stands when the mail is sent.
type Letter struct {
	To string
	// Occasion is the type of the delivery that it is for.
	Occasion MessageType
	Order    string
	Mode     event.Mode
	// Page is nil if the order has none.
	Page  *Page
	Items []Item
	// Grants are the licenses, credits and entitlements that stand.
	Grants     []Grant
	StatusPath string
}

// Address is where an order's buyer is mailed, or "" if it has no address that mail could go to.
func (o *Order) Address() string {
	address := o.Email
	if o.Product == "" {
		address = cmp.Or(address, o.Customer)
	}
	if o.Erased || !personal.IsMailbox(address) {
		return ""
	}
	return address
}

// buyersGrants returns the grants that stand and that a buyer can use.
func (o *Order) buyersGrants(now event.Time) []Grant {
	return slices.DeleteFunc(o.ActiveGrants(now), func(g Grant) bool {
		return g.Type == GrantDelivery || g.Type == GrantCredits && o.Recurrence != nil && o.isOnlyOnTrial()
	})
}

// givesAnything reports whether an order, or a one-time item that outlasts it, stands.
func (o *Order) givesAnything(now event.Time) bool {
	return o.Active(now) || len(o.buyersGrants(now)) > 0
}

func newLetter(tx *store.Tx, o *Order, occasion MessageType) Letter {
	items := o.OneTimeItems
	if o.Active(tx.Now) {
		items = o.HoldingAt(tx.Now).Items
	}
	return Letter{
		To: o.Address(), Occasion: occasion, Order: o.ID, Mode: tx.Mode, Page: o.Page,
		Items: items, Grants: o.buyersGrants(tx.Now), StatusPath: o.StatusPath(),
	}
}

// BeginMail is BeginDelivery for a mail destination. If the returned delivery has a Task, the caller sends the letter.
// The lease is committed on condition that the order is unchanged, so the letter has no key that was replaced before it.
func BeginMail(tx *store.Tx, key store.Key, r Recovery) (Delivery, Letter) {
	d := store.Get[Delivery](tx, key)
	isDue := d.Lease == "" && d.Due != 0 && d.Due <= tx.Now
	if !isDue && d.Lease != tx.Call {
		// There is at most a dead dispatcher's lease to end.
		return BeginDelivery(tx, key, r), Letter{}
	}
	o := getOrder(tx, d.Order)
	letter := newLetter(tx, o, d.Type)
	mailed := licensesMailedBefore(tx, o, d)
	unsent := slices.DeleteFunc(licensesIn(letter.Grants), func(license store.Key) bool { return slices.Contains(mailed, license) })
	if tx.Loading() {
		tx.Prefetch(KindHealth.Key(d.Destination))
		return Delivery{}, Letter{}
	}

	if why := whyNotMailed(tx, o, d, len(unsent) > 0); why != "" {
		d.Mailing = &Mailing{Licenses: mailed}
		finishUnsent(tx, key, d, why)
		return Delivery{}, Letter{}
	}
	d.Mailing = &Mailing{Licenses: slices.Concat(mailed, unsent)}
	if letter.To == "" {
		awaitAddress(tx, key, d, o)
		return Delivery{}, Letter{}
	}
	return BeginDelivery(tx, key, r), letter
}

// whyNotMailed says why a delivery needs no mail, or returns "".
func whyNotMailed(tx *store.Tx, o *Order, d *Delivery, hasUnsentKey bool) string {
	alwaysMailed := slices.Contains([]MessageType{OrderFulfilled, OrderRestored, LicenseReplaced, OrderRecovered}, d.Type)
	switch {
	case o.Erased:
		return "the buyer was erased"
	case d.Type == OrderRevoked || !alwaysMailed && !hasUnsentKey:
		return "it gives the buyer nothing new"
	case !o.givesAnything(tx.Now):
		return "the order gives nothing any more"
	}
	return ""
}

// noMailSent starts the outcome of a delivery that needed no mail.
const noMailSent = "no mail was sent, because "

// NeededNoMail reports whether the delivery was finished without its mail.
func (d *Delivery) NeededNoMail() bool { return strings.HasPrefix(d.LastOutcome, noMailSent) }

// finishUnsent ends a delivery that needs no send. That shows nothing about its destination's health.
func finishUnsent(tx *store.Tx, key store.Key, d *Delivery, why string) {
	d.Status = Delivered
	d.LastOutcome = noMailSent + why
	d.LastOutcomeAt = tx.Now
	finishDelivery(tx, key, d)
}

func licensesIn(grants []Grant) []store.Key {
	var licenses []store.Key
	for _, g := range grants {
		if g.Key != "" {
			licenses = append(licenses, LicenseKey(g.Key))
		}
	}
	return licenses
}

// licensesMailedBefore returns those of an order's present keys that its buyer had before a delivery.
func licensesMailedBefore(tx *store.Tx, o *Order, d *Delivery) []store.Key {
	// The keys in an order's own terms are those that it was moved in with.
	licenses := licensesIn(o.Grants)
	if d.Sequence > 1 {
		licenses = store.Peek[Delivery](tx, DeliveryKey(o.ID, d.Destination, d.Sequence-1)).licensesMailed()
	}
	return slices.DeleteFunc(licenses, func(license store.Key) bool {
		_, current := o.licenseAt(license)
		return !current
	})
}

// licensesMailed returns the keys that a finished delivery leaves its buyer with.
func (d *Delivery) licensesMailed() []store.Key {
	if d.Mailing != nil {
		return slices.Clone(d.Mailing.Licenses)
	}
	// It was written anew after a restore, and a person has settled it.
	m, _ := d.message() // One that is not loaded yet has no keys.
	var licenses []store.Key
	for _, g := range m.Data.Grants {
		licenses = append(licenses, LicenseKey(g.Key))
	}
	return licenses
}

// The next actions for a mail that has no address, and for one that may have been sent.
const (
	adviceForSaleWithoutAddress = "Find the buyer's address at the provider, send them the order's status URL yourself, and mark this delivered. " +
		"For Paddle, connect the endpoint and retry, which fetches the address. This closes itself if an event brings one."
	adviceForOrderWithoutAddress = "Send the buyer the order's status URL yourself, and mark this delivered. Register orders that are to be mailed with an email."
	adviceForUncertainMail       = "SES cannot say whether it sent this mail. Retry if the buyer may as well get it twice; otherwise ask them, and mark it delivered."
)

// awaitAddress has a delivery wait for its order's address, and asks a person once the time for that is over.
func awaitAddress(tx *store.Tx, key store.Key, d *Delivery, o *Order) {
	if !slices.Contains(o.AwaitingAddress, key) {
		o.AwaitingAddress = keepLastOf(append(o.AwaitingAddress, key), MaxDestinations)
	}
	d.LastOutcome = "the order has no e-mail address that mail could go to"
	d.LastOutcomeAt = tx.Now
	deadline := max(d.Created.Add(tx.Wait), fetchAddress(tx, o))
	if tx.Now < deadline {
		d.Due = deadline
		return
	}
	d.NextAction = adviceForSaleWithoutAddress
	if o.Product == "" {
		d.NextAction = adviceForOrderWithoutAddress
	}
	escalate(tx, key, d, DeliveryFailed, "Nothing was sent.")
}

// fetchAddress asks the provider who made a sale, if it can be asked. It returns until when to wait for the answer, or zero.
// A registered order's address is the merchant's to give, since whoever pays it need not be its buyer.
func fetchAddress(tx *store.Tx, o *Order) event.Time {
	if o.Product == "" || len(o.Payments) == 0 {
		return 0
	}
	return awaitFetch(tx, store.Peek[Payment](tx, o.Payments[0].Key), event.WantAddress)
}

// wakeMail starts the deliveries that waited for an order's address, and closes their reviews.
func wakeMail(tx *store.Tx, o *Order) {
	if len(o.AwaitingAddress) == 0 || o.Address() == "" {
		return
	}
	for _, key := range o.AwaitingAddress {
		d := store.Get[Delivery](tx, key)
		if d.Mailing != nil && d.Sends == 0 && !d.Done() {
			closeReviews(tx, key, &d.Work)
			d.restart()
		}
	}
	o.AwaitingAddress = nil
}

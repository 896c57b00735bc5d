package ledger

import (
	"cmp"
	"slices"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// Review is a question for a person. Resolving it deletes nothing.
type Review struct {
	// ID is random, and starts with "rev_".
	ID string `json:"id"`
	// Opened is when it was opened.
	Opened event.Time `json:"opened"`
	// Reason says what kind of question it is.
	Reason Reason `json:"reason"`
	// Subject is the event, payment, delivery or other work that it is about.
	Subject store.Key `json:"subject"`
	// Order is the id of the order that it concerns, if any.
	Order string `json:"order"`
	// Endpoint is the endpoint that its event or payment came through.
	Endpoint string `json:"endpoint"`
	// Evidence says in words what happened. It never holds a buyer's details.
	Evidence string `json:"evidence"`
	// Next is the next action, where its cause needs another than the usual one for its reason.
	Next string `json:"next"`
	// Tries is how often its subject was sent, run or reprocessed.
	Tries int `json:"tries"`
	// Owner is who should answer it. It is empty until it is assigned.
	Owner string `json:"owner"`
	// Resolution is nil while it is open.
	Resolution *Resolution `json:"resolution"`
	// Notes are those of the latest decisions that did not resolve it.
	Notes []HistoryEntry `json:"notes,omitempty"`
	// AfterHand is set on an extra payment's review if no other payment, but an operator, had fulfilled the order.
	AfterHand bool `json:"after_hand"`
	// Previous is the subject's review before this one for the same reason, if it had one.
	Previous string `json:"previous"`
	// Untold is set from its opening until the digest, and each destination that asks for reviews, have it.
	Untold bool `json:"untold"`
}

// Resolution says how a review was closed.
type Resolution struct {
	// Action is the operator's choice, or CauseGone for a review that closed itself.
	Action Action `json:"action"`
	// By is the name of the operator's key.
	By string `json:"by"`
	// At is when it was closed.
	At event.Time `json:"at"`
	// Note is the operator's reason.
	Note string `json:"note"`
}

// newReview starts a review. One about a notice is told to nobody, or a failing destination would feed itself for ever.
func newReview(tx *store.Tx, id string, reason Reason, subject store.Key) Review {
	return Review{ID: id, Opened: tx.Now, Reason: reason, Subject: subject, Tries: 1, Untold: !isNotice(subject)}
}

// StackOperator is the name on what the stack did by itself. No key may have it.
const StackOperator = "paidonce"

// closeItself resolves a review whose cause is gone.
func (r *Review) closeItself(now event.Time, why string) {
	r.Resolution = &Resolution{Action: CauseGone, By: StackOperator, At: now, Note: why}
}

func (r *Review) closedItself() bool { return r.Resolution != nil && r.Resolution.Action == CauseGone }

// IndexKeys lists the review as open or resolved. One with an operator's note is also filed under its order.
// One that needs telling is a timer, so opening it enqueues nothing and the next sweep finds it.
func (r *Review) IndexKeys() store.IndexKeys {
	keys := store.IndexKeys{List: OpenReviews, At: r.Opened}
	if r.needsTelling() {
		keys.Due = r.Opened
		keys.Timer = true
	}
	if r.Resolution != nil {
		keys.List = ResolvedReviews
	}
	hasNote := len(r.Notes) > 0 || r.Resolution != nil && !r.closedItself()
	if r.Order != "" && hasNote {
		keys.Owner = reviewsOf(r.Order)
	}
	return keys
}

// Title names the review in a few words.
func (r *Review) Title() string {
	if r.AfterHand {
		return "Paid after it was fulfilled by hand"
	}
	return r.Reason.Title()
}

// Advice returns what to do about the review.
func (r *Review) Advice() Advice {
	advice := r.Reason.Advice()
	advice.Next = cmp.Or(r.Next, advice.Next)
	if r.Subject.Kind() == KindOrder && r.Reason == UnknownPrice {
		// There is no payment to decide about.
		advice.Next = addThePrice
		advice.Actions = []Action{Dismiss}
	}
	if r.AfterHand {
		advice.Next = "If this is the money for which the order was fulfilled, fulfill the same order with it. If the buyer also paid in another way, refund it and mark it refunded."
		advice.Actions = []Action{Fulfill, MarkRefunded, Dismiss, Revoke, Reprocess}
	}
	return advice
}

// reviewsOf is the Owner of an order's reviews that have a note. Erasure finds those there that the order no longer lists.
func reviewsOf(order string) string { return string(KindReview.Key(event.Digest(order))) }

// ReviewLink is a subject's note of its latest review for one reason.
type ReviewLink struct {
	// Reason is the review's. A subject has one link for each reason.
	Reason Reason `json:"reason"`
	// Review is the review's id.
	Review string `json:"review"`
	// Open is set until the review is resolved.
	Open bool `json:"open"`
	// Decided is set if a person resolved it. They are not asked again on the same Occasion.
	Decided bool `json:"decided"`
	// Occasion tells one instance of the reason from the next, such as a second partial refund from the first.
	Occasion string `json:"occasion"`
}

// cause is something that needs a review for as long as it lasts.
type cause struct {
	reason   Reason
	evidence string
	next     string
	order    string
	endpoint string
	occasion string
	tries    int
	// afterHand becomes the review's field of that name.
	afterHand bool
}

func (w *Work) reviewFor(reason Reason) *ReviewLink {
	return find(w.Reviews, func(link ReviewLink) bool { return link.Reason == reason })
}

func (w *Work) hasOpenReview() bool {
	return slices.ContainsFunc(w.Reviews, func(link ReviewLink) bool { return link.Open })
}

func getReview(tx *store.Tx, id string) *Review { return store.Get[Review](tx, KindReview.Key(id)) }

// requireReview is getReview for an id that a caller gave, which may be wrong.
func requireReview(tx *store.Tx, id string) (*Review, error) {
	r := getReview(tx, id)
	if r.ID == "" {
		return nil, refusal.NotFound.Errorf("", "there is no review %q", id)
	}
	return r, nil
}

// syncReviews makes a subject's open reviews exactly those of the given causes, less any that a person has decided.
func syncReviews(tx *store.Tx, subject store.Key, w *Work, causes ...cause) {
	for i := range w.Reviews {
		link := &w.Reviews[i]
		stillCaused := slices.ContainsFunc(causes, func(c cause) bool { return c.reason == link.Reason })
		if link.Open && !stillCaused {
			link.Open = false
			getReview(tx, link.Review).closeItself(tx.Now, "Its cause is gone.")
		}
	}
	for _, c := range causes {
		openReview(tx, subject, w, c)
	}
}

// closeReviews closes all of a subject's open reviews, because their causes are gone.
func closeReviews(tx *store.Tx, subject store.Key, w *Work) { syncReviews(tx, subject, w) }

// openReview opens a review, or brings the open one up to date.
func openReview(tx *store.Tx, subject store.Key, w *Work, c cause) {
	if w.reviewFor(c.reason) == nil {
		w.Reviews = append(w.Reviews, ReviewLink{Reason: c.reason})
	}
	link := w.reviewFor(c.reason)
	if link.Decided && link.Occasion == c.occasion {
		return
	}
	if !link.Open {
		id := "rev_" + tx.Token(16)
		opened := newReview(tx, id, c.reason, subject)
		opened.Tries = max(c.tries, 1)
		opened.Previous = link.Review
		*store.Create[Review](tx, KindReview.Key(id)) = opened
		*link = ReviewLink{Reason: c.reason, Review: id, Open: true}
	}
	link.Occasion = c.occasion
	r := getReview(tx, link.Review)
	r.Evidence = c.evidence
	r.Next = c.next
	r.AfterHand = c.afterHand
	r.Endpoint = c.endpoint
	listReviewOn(tx, r, c.order)
}

// listReviewOn makes a review concern an order, unless that is empty.
func listReviewOn(tx *store.Tx, r *Review, order string) {
	if order == "" || order == r.Order {
		return
	}
	r.Order = order
	o := getOrder(tx, order)
	// An order that has filled its item must not keep the review that says so from opening.
	hasRoom := store.SizeOf(o)+store.SizeOf(r.ID) < maxItemSize
	if hasRoom && !slices.Contains(o.Reviews, r.ID) {
		o.Reviews = keepLast(append(o.Reviews, r.ID))
	}
}

// AssignReview gives a review an owner. An empty one returns it to the stack's alert address.
func AssignReview(tx *store.Tx, id, owner string) error {
	r, err := requireReview(tx, id)
	if err != nil {
		return err
	}
	r.Owner = owner
	return nil
}

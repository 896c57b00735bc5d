package ledger

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// A review is born untold, which keeps it among the timers until the sweeper has passed it on.
// That takes a commit each of EnqueueNotices, AddToDigest and MarkTold, in that order.
// The first two can be repeated, so neither a crash nor a restore between them loses a review.
// Each takes only the reviews that the one before returned, so one that a step did not find stays due.

// ReviewOpened is the type of a notice, which is a delivery that tells of a new review.
const ReviewOpened MessageType = "review.opened"

// MaxToldAtOnce is how many reviews those rules take in one commit.
const MaxToldAtOnce = 50

// noticeSuffix ends a notice's key, where an order's delivery has its sequence.
const noticeSuffix = "notice"

// NoticeKey is where a review's notice to one destination is stored.
func NoticeKey(review, destination string) store.Key {
	return KindDelivery.Key(destination, review, noticeSuffix)
}

func isNotice(key store.Key) bool {
	return key.Kind() == KindDelivery && strings.HasSuffix(key.Name(), "#"+noticeSuffix)
}

// ReviewURL is a review's page in the console at an origin.
func ReviewURL(origin, id string) string { return origin + "/console/reviews/" + id }

// notice is the body of a review.opened delivery. It has nothing of a buyer's, so an erasure need not find it.
type notice struct {
	Type      MessageType `json:"type"`
	Timestamp time.Time   `json:"timestamp"`
	Data      noticeData  `json:"data"`
}

type noticeData struct {
	Review     string     `json:"review"`
	Reason     Reason     `json:"reason"`
	Mode       event.Mode `json:"mode"`
	Order      string     `json:"order,omitempty"`
	Endpoint   string     `json:"endpoint,omitempty"`
	NextAction string     `json:"next_action"`
	ConsoleURL string     `json:"console_url"`
}

func (r *Review) needsTelling() bool { return r.Untold && !r.closedItself() }

// untoldAmong returns those of some reviews that still need telling. The keys come from an index, which may lag.
func untoldAmong(tx *store.Tx, reviews []store.Key) []*Review {
	var untold []*Review
	for _, key := range reviews {
		if r := store.Peek[Review](tx, key); r.needsTelling() {
			untold = append(untold, r)
		}
	}
	return untold
}

func keysOfReviews(reviews []*Review) []store.Key {
	keys := make([]store.Key, len(reviews))
	for i, r := range reviews {
		keys[i] = KindReview.Key(r.ID)
	}
	return keys
}

// EnqueueNotices gives a destination a notice of each untold review, unless it has one, and returns those reviews.
// The origin is the console's.
func EnqueueNotices(tx *store.Tx, reviews []store.Key, destination, origin string) []store.Key {
	untold := untoldAmong(tx, reviews)
	for _, r := range untold {
		d := store.Peek[Delivery](tx, NoticeKey(r.ID, destination))
		if d.ID != "" {
			continue
		}
		body, err := json.Marshal(notice{Type: ReviewOpened, Timestamp: r.Opened.Std(), Data: noticeData{
			Review: r.ID, Reason: r.Reason, Mode: tx.Mode, Order: r.Order, Endpoint: r.Endpoint,
			NextAction: r.Advice().Next, ConsoleURL: ReviewURL(origin, r.ID),
		}})
		tx.AbortOn(err)
		*d = Delivery{
			ID:          "msg_" + event.Digest(tx.Stack, string(tx.Mode), r.ID, destination),
			Destination: destination,
			Type:        ReviewOpened,
			Body:        string(body),
			Created:     tx.Now,
			Status:      DeliveryPending,
		}
		d.markDue()
	}
	return keysOfReviews(untold)
}

// MarkTold takes reviews out of the timers, once their notices and the digest have them.
func MarkTold(tx *store.Tx, reviews []store.Key) {
	for _, r := range untoldAmong(tx, reviews) {
		r.Untold = false
	}
}

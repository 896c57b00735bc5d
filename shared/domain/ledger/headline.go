package ledger

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/paidonce/paidonce/shared/domain/event"
)

// maxHeadlineItems is how many of an order's items a headline lists.
const maxHeadlineItems = 3

// Headline is a delivery in one sentence of plain text, for a chat channel. It has no key, address, customer id or status URL.
type Headline struct {
	Sentence string
	// URL is the page of the review or order in the console.
	URL string
}

// Headline sums a delivery up. The origin is the console's.
func (d *Delivery) Headline(origin string) (Headline, error) {
	if d.Type == ReviewOpened {
		var n notice
		err := json.Unmarshal([]byte(d.Body), &n)
		return Headline{Sentence: inMode(n.Data.Mode, n.Data.sentence()), URL: ReviewURL(origin, n.Data.Review)}, err
	}
	m, err := d.message()
	page := origin + "/console/orders"
	if isShown(d.Order) {
		page += "/" + url.PathEscape(d.Order)
	}
	return Headline{Sentence: inMode(m.Data.Mode, m.sentence()), URL: page}, err
}

// isShown reports whether a headline may have a merchant's id. One with an at sign may hold an address, or mention somebody.
func isShown(id string) bool { return id != "" && !strings.Contains(id, "@") }

func inMode(mode event.Mode, sentence string) string {
	if mode == event.Test {
		return "[test] " + sentence
	}
	return sentence
}

func (n noticeData) sentence() string {
	if !isShown(n.Order) {
		return fmt.Sprintf("A review needs a person: %s.", n.Reason)
	}
	return fmt.Sprintf("A review of order %s needs a person: %s.", n.Order, n.Reason)
}

func (m message) sentence() string {
	var details []string
	for _, item := range m.Data.Items {
		if len(details) < maxHeadlineItems && isShown(item.Product) {
			details = append(details, fmt.Sprintf("%d × %s", item.Quantity, item.Product))
		}
	}
	if more := len(m.Data.Items) - len(details); more > 0 {
		details = append(details, fmt.Sprintf("%d more", more))
	}
	if m.Data.Currency != "" {
		details = append(details, fmt.Sprintf("%s %s", m.Data.Amount, m.Data.Currency))
	}
	sentence := "An order"
	if isShown(m.Data.Order) {
		sentence = "Order " + m.Data.Order
	}
	if len(details) > 0 {
		sentence += " (" + strings.Join(details, ", ") + ")"
	}
	return sentence + " " + m.Type.Predicate() + "."
}

// Predicate says what happened to an order.
func (t MessageType) Predicate() string {
	return cmp.Or(map[MessageType]string{
		OrderFulfilled:        "was fulfilled",
		OrderRevoked:          "was revoked",
		OrderRestored:         "was restored",
		LicenseReplaced:       "had its license keys replaced",
		SubscriptionExpired:   "has expired",
		SubscriptionRenewed:   "was renewed",
		SubscriptionOverdue:   "is overdue",
		SubscriptionCancelled: "was cancelled",
		SubscriptionChanged:   "changed its plan",
		PeriodRefunded:        "lost the payment of a period",
		PeriodRestored:        "had a refunded period restored",
	}[t], "was updated")
}

package console

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// link is the address of one record's page.
func link(section, id string) string { return home + section + "/" + url.PathEscape(id) }

// paymentLink puts the id in the query, since a provider's ids may hold what a gateway would not pass in a path.
func paymentLink(p wire.Payment) string {
	return home + "payment?" + url.Values{"endpoint": {p.Endpoint}, "id": {p.ID}}.Encode()
}

// words spells out a value of any of the API's enumerations.
func words(value any) string {
	text := strings.NewReplacer("_", " ", ".", " ").Replace(fmt.Sprint(value))
	if text == "review" {
		text = "in review"
	}
	return ledger.Capitalize(text)
}

// tone is the class of a status's badge.
func tone(status any) string {
	switch fmt.Sprint(status) {
	case "fulfilled", "accepted", "delivered", "applied", "resolved", "active", "trialing", "given", "marked as delivered":
		return "good"
	case "review", "uncertain", "overdue", "paused", "extra", "partly paid", "partly refunded", "refund pending", "refund reported", "disputed":
		return "warn"
	case "failed", "revoked", "dispute lost", "charged back":
		return "bad"
	case "open", "waiting", "pending", "unconfirmed", "held", "not_given":
		return "wait"
	}
	return "plain"
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func stamp(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05 UTC") }

// period gives the days of a span of time, whose start a provider may leave out. It is empty if there is no end.
func period(start, end time.Time) string {
	const day = "2 Jan 2006"
	switch {
	case end.IsZero():
		return ""
	case start.IsZero():
		return "Until " + end.UTC().Format(day)
	}
	return start.UTC().Format(day) + " to " + end.UTC().Format(day)
}

// ago says roughly how long ago a recent time was, and gives the date of any other.
func ago(t time.Time) string {
	switch age := time.Since(t); {
	case age < -time.Minute || age >= 7*24*time.Hour:
		return t.UTC().Format("2 Jan 2006")
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return count(int(age.Minutes()), "minute") + " ago"
	case age < 48*time.Hour:
		return count(int(age.Hours()), "hour") + " ago"
	default:
		return count(int(age.Hours()/24), "day") + " ago"
	}
}

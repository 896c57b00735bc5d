package ledger

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/refusal"
)

// This file keeps an operator from deciding on a record that has changed since they saw it.
//
// A version is derived from its record, and is not the table's: work that no decision rests on leaves it as it is.
// It starts with the time of the record's latest history entry, so that a refusal can say what happened after that.

// Version changes whenever the order's history, payments or reviews do.
func (o *Order) Version() string {
	parts := slices.Clone(o.Reviews)
	for _, listed := range o.Payments {
		parts = append(parts, string(listed.Key), strconv.FormatBool(listed.Counts))
	}
	return versionOf(o.History, parts...)
}

// Version changes whenever the payment's money, order or state does, and with each decision on it.
func (p *Payment) Version() string {
	facts := p.Facts
	return versionOf(p.History, string(p.State), p.Order, moneyArrived(facts), string(facts.Refunded().Canonical()), fmt.Sprint(facts.Disputes, p.openReasons()))
}

// Version changes with each change of the customer's credits.
func (c *Customer) Version() string { return timeInVersion(c.LastEntry) }

func versionOf(history []HistoryEntry, parts ...string) string {
	last := lastOf(history)
	digest := event.Digest(append(parts, strconv.Itoa(len(history)), last.What, last.By, last.Request)...)
	return timeInVersion(last.At) + "." + digest[:10]
}

func timeInVersion(at event.Time) string { return strconv.FormatInt(int64(at), 36) }

// timeOfVersion returns zero for a text that is no version.
func timeOfVersion(version string) event.Time {
	at, _ := strconv.ParseInt(strings.Split(version, ".")[0], 36, 64)
	return event.Time(at)
}

// maxToldChanges is how many of a record's latest changes a refusal lists.
const maxToldChanges = 3

// checkVersion refuses a decision if its operator saw another version of a record. One who names none takes the record as it is.
func checkVersion(record, seen, present string, history []HistoryEntry) error {
	if seen == "" || seen == present {
		return nil
	}
	since := timeOfVersion(seen)
	var changes []string
	for _, entry := range history {
		if entry.At > since {
			changes = append(changes, entry.describe())
		}
	}
	if len(changes) == 0 {
		changes = []string{"a payment or a review of it has news"}
	}
	return refusal.Conflict.Errorf("", "%s has changed since you saw it, so nothing was done: %s", record, strings.Join(keepLastOf(changes, maxToldChanges), "; then "))
}

func (o *Order) checkVersion(seen string) error {
	return checkVersion("order "+o.ID, seen, o.Version(), o.History)
}

func (p *Payment) checkVersion(seen string) error {
	return checkVersion("payment "+p.ID, seen, p.Version(), p.History)
}

func (c *Customer) checkVersion(seen string, now event.Time) error {
	if seen == "" || seen == c.Version() {
		return nil
	}
	change := "credits were given, spent or taken back"
	if last := c.LastAdjustment; last.At > timeOfVersion(seen) {
		change = fmt.Sprintf("%s adjusted them by %+d on %s", last.By, last.Amount, stamp(last.At))
	}
	return refusal.Conflict.Errorf("", "the customer's credits have changed since you saw them, so nothing was done: %s, and the balance is now %d", change, c.Spendable(now))
}

// describe says who did what, when and why.
func (e HistoryEntry) describe() string {
	text := strings.NewReplacer(".", " ", "_", " ").Replace(e.What)
	if e.By != "" {
		text += " by " + e.By
	}
	text += " on " + stamp(e.At)
	if e.Why != "" {
		text += " (" + e.Why + ")"
	}
	return text
}

func stamp(t event.Time) string { return t.Std().Format("2 Jan 2006 at 15:04:05 UTC") }

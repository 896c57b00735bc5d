package service

import (
	"slices"
	"strings"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// historyMoments tells what an order gave and took back, and what operators decided about it.
func historyMoments(o *ledger.Order) []wire.Moment {
	var moments []wire.Moment
	for i, entry := range o.History {
		m := wire.Moment{At: entry.At.Std(), Kind: "order", What: historyTitle(entry), Why: entry.Why, By: entry.By}
		wasFulfilled := slices.ContainsFunc(o.History[:i], func(earlier ledger.HistoryEntry) bool { return earlier.What == string(ledger.Fulfilled) })
		gaveNothing := entry.What == string(ledger.Revoked) && !wasFulfilled && !o.HistoryIsFull()
		if !gaveNothing {
			m.Effect = effectInWords(o, entry)
		}
		if entry.What == string(ledger.Fulfilled) && wasFulfilled {
			m.What = "Restored"
		}
		moments = append(moments, m)
	}
	return moments
}

func historyTitle(entry ledger.HistoryEntry) string {
	what := entry.What
	switch what {
	case ledger.Noted:
		return wire.NoteOnly
	case ledger.ClosureLifted:
		return "Revocation or cancellation lifted"
	case ledger.PaymentAttached:
		return "Payment " + entry.Payment + " accepted by hand"
	case ledger.PaymentMoved:
		return "Payment " + entry.Payment + " moved to order " + entry.Order
	case ledger.PaymentMarkedRefunded:
		return "Payment " + entry.Payment + " marked as refunded"
	case ledger.PaymentReopened:
		return "Decision on payment " + entry.Payment + " withdrawn"
	}
	if title, found := map[ledger.MessageType]string{
		ledger.OrderUpdated:          "Items changed",
		ledger.LicenseReplaced:       "Keys replaced",
		ledger.SubscriptionRenewed:   "Renewed",
		ledger.SubscriptionExpired:   "Access ran out",
		ledger.SubscriptionOverdue:   "Renewal overdue",
		ledger.SubscriptionCancelled: "Subscription cancelled",
		ledger.SubscriptionChanged:   "Plan changed",
		ledger.SubscriptionUpdated:   "Subscription updated",
		ledger.PeriodRefunded:        "A period lost its payment",
		ledger.PeriodRestored:        "Period restored",
	}[ledger.MessageType(what)]; found {
		return title
	}
	if destination, found := strings.CutPrefix(what, ledger.RedeliveredTo); found {
		return "Asked to deliver again to " + destination
	}
	return ledger.Capitalize(what)
}

// effectInWords says what an entry gave or took back. It is empty if the entry did neither.
func effectInWords(o *ledger.Order, entry ledger.HistoryEntry) string {
	effect := o.EffectOf(entry)
	access := accessInWords(effect.Access)
	var given, taken []string
	var holding string
	switch {
	case entry.What == string(ledger.Fulfilled):
		given = access
	case entry.What == string(ledger.Revoked):
		taken = access
	case len(access) > 0:
		holding = "With that it gives " + listInWords(access) + "."
	}
	switch {
	case effect.Credits > 0:
		given = append(given, countInWords(effect.Credits, "credit"))
	case effect.Credits < 0 && o.GivesLapsingCredits():
		taken = append(taken, countInWords(-effect.Credits, "credit")+", less any that had lapsed")
	case effect.Credits < 0:
		taken = append(taken, countInWords(-effect.Credits, "credit"))
	}
	return joinPhrases(sentenceOf("Gave", given), sentenceOf("Took back", taken), holding)
}

func accessInWords(grants []ledger.Grant) []string {
	var parts []string
	for _, g := range grants {
		if g.Type == ledger.GrantLicense {
			parts = append(parts, "a license for "+unitsInWords(g.Product, g.Quantity))
		} else {
			parts = append(parts, "access to "+unitsInWords(g.Name, g.Quantity))
		}
	}
	return parts
}

// sentenceOf is empty if the verb has no objects.
func sentenceOf(verb string, objects []string) string {
	if len(objects) == 0 {
		return ""
	}
	return verb + " " + listInWords(objects) + "."
}

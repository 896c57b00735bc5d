package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

var orderTable = table[wire.OrderSummary]{"ORDER STATUS PRICE CUSTOMER CREATED ITEMS", func(o wire.OrderSummary) []string {
	return []string{o.ID, o.Label(), orderPrice(o), o.Customer, when(o.CreatedAt), items(o.Items)}
}}

var deliveryTable = table[wire.Delivery]{"DELIVERY TO ACTION STATUS TRIES OUTCOME", func(d wire.Delivery) []string {
	return []string{d.ID, d.Destination, string(d.Action), d.State.Label(), number(d.Tries), d.Summary}
}}

var timelineTable = table[wire.Moment]{"TIME WHAT", func(m wire.Moment) []string {
	why := only(m.Why != "", ": "+strings.TrimSuffix(m.Why, "."))
	return []string{when(m.At), m.What + only(m.By != "", " by "+m.By) + why + only(m.Effect != "", ". "+m.Effect)}
}}

var recordTable = table[wire.Moment]{"TIME RECORD", timelineTable.cells}

// termsOf returns an order's present terms.
func termsOf(o wire.OrderSummary) wire.Terms {
	terms := wire.Terms{Price: o.Price, Grants: o.Promised}
	if o.Subscription != nil {
		terms.Subscription = &o.Subscription.Recurrence
	}
	return terms
}

// orderPrice gives the catalog's items no interval, because a yearly price may sell a product whose credits are monthly.
func orderPrice(o wire.OrderSummary) string {
	switch {
	case len(o.Items) > 0:
		return sum(o.Amount, o.Currency) + only(o.Amount.Known() && o.Subscription != nil, " as last billed")
	case o.Free && o.Amount.Positive():
		return "free (listed at " + price(termsOf(o)) + ")"
	case o.Free:
		return "free"
	}
	return price(termsOf(o))
}

func grantText(g wire.Grant) string {
	remark := map[ledger.GrantState]string{ledger.GrantEnded: " (ended)", ledger.GrantTakenBack: " (taken back)", ledger.GrantNotGiven: " (not given)"}[g.State]
	return promise(g.Promise) + only(g.Recurring, ", each interval") + only(g.Key != "", ": "+g.Key) + only(!g.Until.IsZero(), " (until "+when(g.Until)+")") + remark
}

func drawOrder(s screen, o wire.Order) {
	s.field("Order", o.ID+only(o.Erased, " (erased)"))
	s.field("Status", o.Label())
	s.field("Standing", o.Standing)
	s.field("Price", orderPrice(o.OrderSummary))
	s.field("Items", cmp.Or(items(o.Items), o.Product))
	s.field("Customer", o.Customer)
	s.field("E-mail", o.Email)
	if sub := o.Subscription; sub != nil {
		s.field("Subscription", sub.State)
		s.field("Interval", only(len(o.Items) > 0 || o.Free && !o.Amount.Positive(), recurrence(&sub.Recurrence)))
		s.field("Access until", when(sub.AccessUntil))
		s.field("Cancels at", when(sub.CancelsAt))
		for _, p := range sub.Plans {
			s.field("Plan", "from "+when(p.From)+", "+price(p.Terms)+": "+commas(p.Grants, promise))
		}
	}
	s.field("Promises", only(len(o.Grants) == 0, commas(o.Promised, promise)))
	for _, g := range o.Grants {
		s.field("Granted", grantText(g))
	}
	s.field("Credits given", only(o.Subscription != nil && o.CreditsGiven != 0, number(o.CreditsGiven)+" in all"))
	for _, license := range o.Licenses {
		for _, m := range license.Machines {
			s.field("Machine", m.ID+only(m.Name != "", " ("+m.Name+")")+" for "+license.Product+" since "+when(m.ActivatedAt)+only(m.OverLimit, ", past the limit"))
		}
	}
	for _, x := range o.Attempts {
		via := cmp.Or(only(x.Link != "", "link "), only(x.Subscription != "", "subscription "), "reference ")
		s.field("Attempt", via+x.Reference+x.Link+x.Subscription+" at "+x.Endpoint)
	}
	s.field("Page", pageText(o.Page))
	s.field("Metadata", metadata(o.Metadata))
	s.field("Status URL", o.StatusURL)
}

func drawWholeOrder(s screen, o wire.Order) {
	drawOrder(s, o)
	paymentTable.below(s, slices.Concat(o.Payments, o.Unmatched))
	deliveryTable.below(s, o.Deliveries)
	reviewTable.below(s, o.Reviews)
	timelineTable.below(s, o.Story())
	recordTable.below(s, o.Records())
	if o.Truncated {
		s.say("This order is too large to show whole, so earlier entries are left out.")
	}
}

package ledger_test

import (
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func TestAnOperatorIsWarnedOfASubscriptionThatIsPaidFor(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	w.state(period(1, "49"))
	w.state(edited(period(2, "49"), func(p *event.Payment) { p.Subscription = "another" }))
	w.state(edited(period(3, "49"), func(p *event.Payment) { p.Manual = true }))
	w.expectText(strings.Join(ledger.WarningsBeforeAccepting(w.payment("m2"), w.order(), w.now), " "), "is paid for already")
	expectEqual(w, "the warnings for its own renewal", ledger.WarningsBeforeAccepting(w.payment("m3"), w.order(), w.now), nil)
}

func TestAnOperatorIsWarnedOfEachSignOfTheWrongOrder(t *testing.T) {
	t.Parallel()
	warnings := func(w *world) string {
		return strings.Join(ledger.WarningsBeforeAccepting(w.payment("p2"), w.order(), w.now), "\n")
	}
	w := registered(t)
	w.state(edited(paid("p2", "lost"), func(p *event.Payment) { p.Named, p.Email = "o", "buyer@example.com" }))
	expectEqual(w, "the warnings for the right order", warnings(w), "")

	w = sold(t)
	w.do(revokeByHand)
	w.alsoRegister(false)
	w.state(edited(paid("p2", "lost"), func(p *event.Payment) {
		p.Currency, p.Figures, p.Named, p.Subscription = "EUR", event.Figures{Subtotal: "5.00"}, "user-7", "sub"
	}))
	w.state(refund("p2", "re", event.Returned, "1", 1))
	w.expectText(warnings(w), "was revoked by ops on 1 Jan 2027", "(checked)", "already paid", "5.00 EUR", "is 49", `names "user-7"`, "is for a subscription", "refunded or is disputed")
}

func TestAPaymentIsComparedWithThePlanOfItsOwnPeriod(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	w.state(edited(period(1, "49"), func(p *event.Payment) { p.Subscription = "another" }))
	o := w.order()
	o.Plans = []ledger.Terms{{Amount: "99.00", Currency: "USD", Recurrence: o.Recurrence, From: on(10)}}
	expectEqual(w, "the warnings", ledger.WarningsBeforeAccepting(w.payment("m1"), o, on(20)), nil)
}

// expectWarnings checks that there is one warning for each of some parts, in order.
func (w *world) expectWarnings(warnings []string, parts ...string) {
	w.t.Helper()
	if len(warnings) != len(parts) {
		w.t.Fatalf("the warnings are %q, want %q", warnings, parts)
	}
	for i, part := range parts {
		w.expectText(warnings[i], part)
	}
}

func TestFulfillingWithoutAPaymentWarnsOfWhatItUndoesOrPassesOver(t *testing.T) {
	t.Parallel()
	short := pays(edited(paid("short", "r"), func(p *event.Payment) { p.Figures = event.Figures{Subtotal: "5.00"} }))
	for _, c := range []struct {
		steps []step
		want  []string
	}{
		{nil, nil},
		{[]step{pays(paid("p1", "r")), short}, nil},
		{[]step{short}, []string{"Payment short has arrived"}},
		{[]step{pays(paid("p1", "r")), refunds("p1")}, []string{"for nothing"}},
		{[]step{pays(paid("p1", "r")), does(revokeByHand), short}, []string{"was revoked by ops"}},
		{[]step{does(fulfillByHand), does(revokeByHand), short}, []string{"was revoked by ops", "for nothing", "Payment short has arrived"}},
	} {
		w := registered(t)
		for _, step := range c.steps {
			step(w)
		}
		var warnings []string
		w.do(func(tx *store.Tx) error {
			warnings = ledger.WarningsBeforeFulfilling(tx, w.order())
			return nil
		})
		w.expectWarnings(warnings, c.want...)
	}
}

func TestAnotherBuyersNameIsAWarningOnlyIfNoneOfItsNamesFits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	for _, c := range []struct {
		order ledger.Order
		facts event.Payment
		want  []string
	}{
		{ledger.Order{Customer: "ann"}, event.Payment{Email: "bob@example.com"}, nil},
		{ledger.Order{Customer: "ann", Email: "ann@example.com"}, event.Payment{Email: "bob@example.com"}, []string{"bob@example.com"}},
		{ledger.Order{Customer: "ann@example.com"}, event.Payment{Email: "bob@example.com"}, []string{"bob@example.com"}},
		{ledger.Order{Customer: "ann", Email: "ann@example.com"}, event.Payment{Named: "bob", Email: "Ann@Example.com"}, nil},
		{ledger.Order{Customer: "ann", Email: "ann@example.com"}, event.Payment{Customer: "ann", Email: "bob@example.com"}, nil},
	} {
		c.order.ID = "o"
		w.expectWarnings(ledger.WarningsBeforeAccepting(&ledger.Payment{Facts: c.facts}, &c.order, w.now), c.want...)
	}
}

func TestAPaidOrderIsAWarningForAnyPaymentButItsOwn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	once := &ledger.Order{ID: "o", CountingPayments: 1}
	w.expectWarnings(ledger.WarningsBeforeAccepting(&ledger.Payment{Order: "o", Counts: true}, once, w.now))
	w.expectWarnings(ledger.WarningsBeforeAccepting(&ledger.Payment{Order: "o"}, once, w.now), "already paid")
	w.expectWarnings(ledger.WarningsBeforeAccepting(&ledger.Payment{Order: "x", Counts: true, ByHand: true}, once, w.now), "already paid")

	w = subscribed(t, "stripe")
	w.do(fulfillByHand)
	stranger := &ledger.Payment{Facts: edited(period(2, "49"), func(p *event.Payment) { p.Subscription = "another" })}
	w.expectWarnings(ledger.WarningsBeforeAccepting(stranger, w.order(), w.now))
	w.state(period(1, "49"))
	w.expectWarnings(ledger.WarningsBeforeAccepting(&ledger.Payment{Facts: period(2, "49")}, w.order(), w.now))
}

func TestMovingAPaymentAwayWarnsOfWhatStaysBehind(t *testing.T) {
	t.Parallel()
	afterMoving := func(w *world, payment string) []string {
		before := w.order()
		w.do(w.correct(payment, ledger.Move, "x"))
		return ledger.WarningsAfter(before, w.order())
	}
	w := mislinked(t, period(1, "49"))
	w.expectWarnings(afterMoving(w, "m1"))

	w = mislinked(t, period(1, "49"))
	w.state(period(2, "49"))
	w.expectWarnings(afterMoving(w, "m1"), "The subscription leaves order o")

	w = sold(t)
	w.alsoRegister(false)
	w.state(paid("extra", "r"))
	w.state(paid("further", "r"))
	w.expectWarnings(afterMoving(w, "extra"))
	w.do(revokeByHand)
	w.expectWarnings(afterMoving(w, "further"))
	w.stray(paid("p2", "lost"))
	w.do(w.decide(ledger.UnknownOrder, ledger.Fulfill, "o"))
	w.expectWarnings(afterMoving(w, "p2"), "is revoked again")
}

func TestOnlyASubscriptionsProrationIsExcusedFromTheWarningAboutItsPrice(t *testing.T) {
	t.Parallel()
	proration := edited(cart("p2", prorated("pro", 1, "5.00", 15, 30)), func(p *event.Payment) { p.Subtotal = "5.00" })
	small := edited(paid("p2", "lost"), func(p *event.Payment) { p.Figures = event.Figures{Subtotal: "5.00"} })
	for _, c := range []struct {
		w       *world
		payment event.Payment
		want    []string
	}{
		{subscribed(t, "stripe"), proration, nil},
		{subscribed(t, "stripe"), small, []string{"is for 5.00 USD"}},
		{registered(t), proration, []string{"is for 5.00 USD"}},
	} {
		c.w.state(c.payment)
		c.w.expectWarnings(ledger.WarningsBeforeAccepting(c.w.payment("p2"), c.w.order(), c.w.now), c.want...)
	}
}

func TestAPaymentForAPaidOrderOfAnErasedCustomerIsWarnedOfJustThat(t *testing.T) {
	t.Parallel()
	w := sold(t).after(erasesOrders("user-9"), pays(paid("p2", "lost")))
	w.expectWarnings(ledger.WarningsBeforeAccepting(w.payment("p2"), w.order(), w.now), "will be extra", "was erased")
}

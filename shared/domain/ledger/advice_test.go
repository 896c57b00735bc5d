package ledger_test

import (
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

func TestAReviewSaysOnlyWhatIsTrueOfItsOrder(t *testing.T) {
	t.Parallel()
	const (
		givenAlready = "Its grants were given"
		aboutLinks   = "A payment link does not say"
		accessStays  = "Access stays"
		newPlan      = "record the new plan"
	)
	checkout := func(edit func(*event.Payment)) step { return pays(edited(paid("p1", "r"), edit)) }
	byHand := checkout(func(p *event.Payment) { p.Manual = true })
	for name, c := range map[string]struct {
		world  *world
		reason ledger.Reason
		text   string
		says   bool
	}{
		"paid by hand":             {registered(t).after(byHand), ledger.ManualPayment, givenAlready, false},
		"which is learned late":    {sold(t).after(byHand), ledger.ManualPayment, givenAlready, true},
		"too little for an order":  {registered(t).after(pays(cart("r", item("own", 1, "5.00")))), ledger.AmountMismatch, aboutLinks, false},
		"too much for an order":    {registered(t).after(pays(cart("r", item("own", 1, "99.00")))), ledger.Overpayment, newPlan, false},
		"too much for a period":    {registeredShop(t).after(pays(invoice("m1", cycle("own", 1, "99.00", 0, 30)))), ledger.Overpayment, newPlan, true},
		"an unknown item":          {shop(t).after(pays(cart("c", item("pack", 1, "5.00"), item("other", 1, "5.00")))), ledger.UnknownPrice, accessStays, false},
		"an unknown renewal price": {shop(t).after(basicMonth(), pays(invoice("m2", cycle("max", 1, "50.00", 30, 58)))), ledger.UnknownPrice, accessStays, true},
	} {
		r := c.world.review(c.reason)
		if text := r.Evidence + " " + r.Advice().Next; strings.Contains(text, c.text) != c.says {
			t.Errorf("%s: whether it says %q must be %t: %s", name, c.text, c.says, text)
		}
	}
}

func TestAnOperatorWhoMarksAnUpgradeRefundedIsNotAskedAgain(t *testing.T) {
	t.Parallel()
	w := shop(t).after(basicMonth(), upgrade(), pays(refund("up", "re", event.Returned, "4.00", 1)))
	w.do(w.decide(ledger.Refund, ledger.MarkRefunded, ""))
	w.expectHas("100 basic*1<33 key:app*1")
}

func TestAPaymentThatWasMarkedRefundedStaysSoWhenItIsReportedAgain(t *testing.T) {
	t.Parallel()
	w := sold(t).after(pays(refund("p1", "re", event.Returned, "4.00", 1)))
	w.do(w.decide(ledger.Refund, ledger.MarkRefunded, ""))
	w.state(edited(paid("p1", "r"), func(p *event.Payment) { p.Received, p.Token = "49", "USDC" }))
	w.expectHas("0")
}

func TestOnlyActionsOnOrdersAndMoneyAreShownTheirEffectFirst(t *testing.T) {
	t.Parallel()
	actions := []ledger.Action{ledger.Fulfill, ledger.MarkRefunded, ledger.Revoke, ledger.Move, ledger.Reopen, ledger.Dismiss, ledger.Reprocess, ledger.Retry, ledger.MarkDelivered}
	for i, action := range actions {
		if want := i < 5; action.ChangesGrants() != want {
			t.Errorf("whether %s changes grants: want %t", action, want)
		}
	}
}

func TestOnlyADeliveryIsGivenUpByDismissingItsReview(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	got := []string{
		ledger.Dismiss.Outcome(ledger.DeliveryFailed), ledger.Dismiss.Outcome(ledger.DeliveryUncertain),
		ledger.Dismiss.Outcome(ledger.Refund), ledger.Retry.Outcome(ledger.DeliveryFailed),
	}
	expectEqual(w, "the outcomes", got, []string{"Given up", "Given up", "Dismissed", "Retried"})
}

package ledger_test

import (
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// expectMessage checks fields of a delivery's body, given by their paths.
func (w *world) expectMessage(sequence int, fields map[string]string) {
	w.t.Helper()
	body := w.delivery(ledger.DeliveryKey("o", "shop", sequence)).Body
	for field, want := range fields {
		expectEqual(w, field, gjson.Get(body, field).String(), want)
	}
}

func TestADeliveryTellsTheDestinationWhatWasBought(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.do(registerAs(ledger.Registration{ID: "o", Terms: terms(false), Metadata: []byte(`{"cart":7}`), Attempts: []ledger.Attempt{w.attempt(ledger.ByReference, "r")}}))
	w.state(paid("p1", "r"))
	w.expectMessage(1, map[string]string{
		"type": "order.fulfilled", "data.order": "o", "data.sequence": "1", "data.mode": "live", "data.customer": "user-9",
		"data.amount": "49.00", "data.currency": "USD", "data.payment": "p1", "data.metadata.cart": "7", "data.access_until": "",
		"data.grants.#.type": `["credits","license","entitlement","delivery"]`, "data.grants.1.key": w.order().Licenses[0].Key,
	})
}

func TestATrialsDeliveryHasEveryGrantButTheCredits(t *testing.T) {
	t.Parallel()
	w := subscribed(t, "stripe")
	w.hear(event.Event{ID: "trial", Subscription: &event.Subscription{ID: "sub", TrialEnd: event.At(start.Add(14 * day))}})
	w.state(period(2, "49"))
	w.expectMessage(1, map[string]string{"data.grants.#.type": `["license","entitlement","delivery"]`, "data.access_until": "2027-01-18T00:00:00Z"})
	w.expectMessage(2, map[string]string{"type": "subscription.renewed", "data.grants.0.amount": "100"})
}

func TestAnOrdersDeliveriesGoInSequence(t *testing.T) {
	t.Parallel()
	w := sold(t)
	w.state(refund("p1", "re", event.Returned, "49", 1))
	w.wait(time.Hour)
	w.begin(secondDelivery, manual, "")
	w.dispatch(firstDelivery, manual, ledger.TaskSend, ledger.Done)
	w.end(secondDelivery, w.begin(secondDelivery, manual, ledger.TaskSend), manual, ledger.Done)
	w.state(paid("p2", "r"))
	w.begin(ledger.DeliveryKey("o", "shop", 3), manual, ledger.TaskSend)
}

func TestAnOperatorsDecisionOnADeliverySaysWhatIsSentNext(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		action        ledger.Action
		status        ledger.DeliveryStatus
		first, second ledger.Task
	}{
		{ledger.Retry, ledger.DeliveryPending, ledger.TaskSend, ""},
		{ledger.MarkDelivered, ledger.Delivered, "", ledger.TaskSend},
		{ledger.Dismiss, ledger.Uncertain, "", ledger.TaskSend},
	} {
		w := inDoubt(t, manual)
		w.state(refund("p1", "re", event.Returned, "49", 1))
		w.begin(secondDelivery, manual, "")
		w.do(w.decide(ledger.DeliveryUncertain, c.action, ""))
		w.expectDelivery(c.status)
		w.begin(firstDelivery, manual, c.first)
		w.begin(secondDelivery, manual, c.second)
	}
}

func TestARetryThatEndsInDoubtAgainIsAskedAboutAgain(t *testing.T) {
	t.Parallel()
	w := inDoubt(t, manual)
	w.do(w.decide(ledger.DeliveryUncertain, ledger.Retry, ""))
	w.dispatch(firstDelivery, manual, ledger.TaskSend, ledger.Unknown)
	w.expectDelivery(ledger.Uncertain, ledger.DeliveryUncertain)
}

func TestOnlyADeliverysKeyNamesADestination(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	expectEqual(w, "a delivery's destination", ledger.DestinationOf(firstDelivery), "shop")
	expectEqual(w, "a payment's destination", ledger.DestinationOf(w.paymentKey("p1")), "")
}

func TestAHeadlineNamesThreeItemsAndNothingThatMayBeAnAddress(t *testing.T) {
	t.Parallel()
	for want, products := range map[string][]string{
		"(2 × a, 5.00 USD) was fulfilled.":                        {"a"},
		"(2 × a, 2 × b, 2 × c, 1 more, 20.00 USD) was fulfilled.": {"a", "b", "c", "d"},
		"(2 × b, 1 more, 10.00 USD) was fulfilled.":               {"a@example.com", "b"},
	} {
		w := newWorld(t, "stripe")
		var lines []event.Line
		for _, name := range products {
			w.offer(name, once(deliveryTo("shop")))
			lines = append(lines, item(name, 2, "5.00"))
		}
		w.state(cart("c", lines...))
		headline, err := w.delivery(ledger.DeliveryKey(w.sale().ID, "shop", 1)).Headline("https://stack")
		expectEqual(w, "the error", err, nil)
		expectEqual(w, "the headline", headline, ledger.Headline{Sentence: "Order " + w.sale().ID + " " + want, URL: "https://stack/console/orders/" + w.sale().ID})
	}
	w := newWorld(t, "stripe").after(does(gift("ann@example.com", deliveryTo("shop"))))
	headline, _ := w.delivery(ledger.DeliveryKey("ann@example.com", "shop", 1)).Headline("https://stack")
	expectEqual(w, "the headline of a gift", headline, ledger.Headline{Sentence: "An order was fulfilled.", URL: "https://stack/console/orders"})
}

func TestADeliverySaysWhichDecisionEndedIt(t *testing.T) {
	t.Parallel()
	decision := func(w *world) (action ledger.Action) {
		if x := ask(w, w.delivery(firstDelivery).Decision); x != nil {
			action = x.Action
		}
		return action
	}
	for _, action := range []ledger.Action{ledger.MarkDelivered, ledger.Dismiss} {
		w := sold(t)
		begun := w.outlastsLease()
		expectEqual(w, "the decision while it is uncertain", decision(w), "")
		w.do(w.decide(ledger.DeliveryUncertain, action, ""))
		expectEqual(w, "the decision", decision(w), action)
		if action == ledger.Dismiss {
			w.end(firstDelivery, begun, manual, ledger.Done)
			expectEqual(w, "the decision once it has arrived after all", decision(w), "")
		}
	}
	w := sold(t)
	w.fail(firstDelivery, 5)
	w.do(w.decide(ledger.ProcessingFailed, ledger.Dismiss, ""))
	w.dispatch(firstDelivery, manual, ledger.TaskSend, ledger.Done)
	expectEqual(w, "the decision on one that failed for a while and then went", decision(w), "")
}

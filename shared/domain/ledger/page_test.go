package ledger_test

import (
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func TestAStatusURLOpensOnlyWithItsWholeToken(t *testing.T) {
	t.Parallel()
	w := sold(t)
	token := strings.TrimPrefix(w.order().StatusPath(), "/status/")
	name, secret, _ := strings.Cut(token, ".")
	for tried, want := range map[string]bool{token: true, name: false, name + ".": false, token + "0": false, "eA." + secret: false, "!." + secret: false, ".": false} {
		found := ask(w, func(tx *store.Tx) *ledger.Order { return ledger.FindByStatusToken(tx, tried) })
		expectEqual(w, "whether "+tried+" opens it", found != nil, want)
	}
	_, named := ledger.OrderInStatusToken("." + secret)
	expectEqual(w, "whether a token with no id names an order", named, false)
}

func TestABuyerSeesHowThePaymentsForTheirOwnOrderStand(t *testing.T) {
	t.Parallel()
	progress := func(w *world) ledger.Progress {
		return ask(w, func(tx *store.Tx) ledger.Progress { return ledger.ProgressOf(tx, w.order()) })
	}
	in := func(status event.Status) step {
		return pays(edited(paid("p1", "r"), func(p *event.Payment) { p.Status = status }))
	}
	for want, steps := range map[ledger.Progress][]step{
		ledger.ProgressWaiting:    {in(event.Created)},
		ledger.ProgressConfirming: {in(event.Pending)},
		ledger.ProgressUnderpaid:  {in(event.Partial)},
		ledger.ProgressInReview:   {in(event.Late)},
		ledger.ProgressFulfilled:  {in(event.Paid)},
		ledger.ProgressRevoked:    {in(event.Paid), refunds("p1")},
		ledger.ProgressCancelled:  {does(cancelOrder)},
	} {
		w := registered(t).after(steps...)
		expectEqual(w, "the progress", progress(w), want)
	}
	w := subscribed(t, "stripe").after(pays(period(1, "49.00")), until(on(40)))
	expectEqual(w, "the progress after a subscription's end", progress(w), ledger.ProgressLapsed)
	w = newWorld(t, "stripe").after(pays(linked("p1", "o", "")), does(register("o", terms(false))))
	expectEqual(w, "the progress of an order that a payment only names", progress(w) == ledger.ProgressWaiting, false)
}

func TestAPageHasATitleOfOneLineAndABoundedMessage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	for page, field := range map[ledger.Page]string{
		{Title: strings.Repeat("é", 100), Message: strings.Repeat("é", 1000)}: "",
		{Title: strings.Repeat("é", 101)}:                                     "page.title",
		{Title: " "}:                                                          "page.title",
		{Title: "a\nb"}:                                                       "page.title",
		{Title: "Shop", Message: strings.Repeat("é", 1001)}:                   "page.message",
	} {
		r := ledger.Registration{ID: "o", Customer: "user-9", Terms: terms(false), Page: &page}
		w.expectVerdict(page.Title, r.Validate(), refusal.Invalid, field)
	}
}

func TestAnOrderWithAPageCountsItsThanksFromWhenItWasFulfilled(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.do(registerAs(ledger.Registration{ID: "o", Terms: terms(false), Page: &ledger.Page{Title: "Shop"}, Attempts: []ledger.Attempt{w.attempt(ledger.ByReference, "r")}}))
	w.after(does(fulfillByHand), thanks("r", ledger.ProgressFulfilled), until(on(2)), thanks("r", "bare "+ledger.ProgressWaiting))
}

func TestACheckoutThatIsNotOursShowsNoProgress(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stripe")
	w.endpoint.Shared = true
	w.after(pays(edited(linked("p1", "", ""), func(p *event.Payment) { p.Status = event.Pending })), thanks("p1", "bare "+ledger.ProgressWaiting))
}

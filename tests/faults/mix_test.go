package faults

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

// dice draws a schedule's stories, or its faults.
type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) upTo(limit time.Duration) time.Duration { return time.Duration(d.Int64N(int64(limit))) }

func oneOf[T any](d dice, options ...T) T { return options[d.IntN(len(options))] }

// teller makes up one order's story. Every party acts on its own, so any of them may come first.
type teller struct {
	dice
	*order
	w     *world
	begin time.Duration
}

// mix sets off up to 100 stories. They share a few moments, customers and links, so that they collide.
func mix(w *world, d dice) {
	moments := []time.Duration{0, d.upTo(time.Second), d.upTo(time.Minute), d.upTo(5 * time.Minute)}
	newTeller := func() *teller {
		destination := oneOf(d, manual, idempotent, lookup, lookup, mistyped, changing, changing)
		return &teller{dice: d, order: w.newOrder(oneOf(d, providers.Names()...), destination), w: w, begin: oneOf(d, moments...)}
	}
	for range 1 + d.IntN(oneOf(d, 4, 30, 100)) {
		tell := oneOf(d, (*teller).purchases, (*teller).purchases, (*teller).oddity, (*teller).decision, (*teller).subscription, (*teller).product,
			(*teller).cart, (*teller).plans, (*teller).metered, (*teller).metered)
		if d.oneIn(20) {
			tell = (*teller).strayLink
		}
		t := newTeller()
		t.entitlement = oneOf(d, "course", "club")
		if d.oneIn(2) {
			t.customer = fmt.Sprint("regular-", d.IntN(4))
		}
		tell(t)
		if d.oneIn(4) {
			t.spend()
		}
	}
	if d.oneIn(10) {
		newTeller().throng()
	}
	for range d.IntN(3) {
		newTeller().erasure()
	}
	var changes []deed
	for range d.IntN(6) {
		changes = append(changes, waits(d.upTo(oneOf(d, time.Second, time.Minute, 10*time.Minute))), configure(changing, oneOf(d, unchanging...)))
	}
	w.spawn("admin", 0, 0, inTurn(changes...))
	for range 2 {
		w.spawn("operator", 0, d.upTo(stormLength), w.settleDeliveries)
	}
}

// delay is mostly short enough to race, and now and then longer than a payment waits for its order.
func (t *teller) delay() time.Duration {
	const race = 100 * time.Millisecond
	return t.upTo(oneOf(t.dice, race, race, race, race, race, 2*time.Second, 2*time.Second, 20*time.Minute))
}

// some has a deed done at some time.
func (t *teller) some(who string, do deed) { t.w.spawn(t.name+" "+who, 0, t.begin+t.delay(), do) }

// play has each event of a story delivered, most of them more than once. On a connected account some are only listed.
func (t *teller) play(p *payment, story sample.Story, s sample.Sale) {
	t.repeat(p, story, t.bodies(story, s))
}

func (t *teller) repeat(p *payment, story sample.Story, bodies [][]byte) {
	for i, body := range bodies {
		if lost := t.publish(p, body); lost {
			continue
		}
		for range oneOf(t.dice, 1, 1, 2, 2, 3, 10) {
			t.some(fmt.Sprintf("%s %s %s/%d", t.endpoint, p.id, story, i+1), t.webhook(p, body))
		}
	}
}

// from moves the story to one of some providers.
func (t *teller) from(providers ...string) {
	if !slices.Contains(providers, t.endpoint) {
		t.endpoint = oneOf(t.dice, providers...)
	}
}

var withLinks = []string{"yolfi", "stripe", "paddle"}

// route picks how a sale will find its order, and returns the attempt to record.
func (t *teller) route(s *sample.Sale) string {
	if t.endpoint == "stripe" && !t.recurring && t.oneIn(4) {
		return t.attempt("reference", s.Payment) // The PaymentIntent, and not its session.
	}
	if !slices.Contains(withLinks, endpoints()[t.endpoint].Provider) || !t.oneIn(3) {
		return t.reference(*s)
	}
	s.Link, s.Named = "link_shared", t.id
	return t.attempt("link", s.Link)
}

// record registers the order, perhaps twice, with its attempts at once or one by one. Then the merchant goes on.
func (t *teller) record(attempts []string, then ...deed) {
	now := t.IntN(len(attempts) + 1)
	deeds := []deed{t.register(attempts[:now]...)}
	if t.oneIn(4) {
		t.some("merchant", deeds[0])
	}
	for _, attempt := range attempts[now:] {
		deeds = append(deeds, calls("POST /v1/orders/"+t.id+"/attempts", attempt))
	}
	t.some("merchant", inTurn(append(deeds, then...)...))
}

// reverse may have some of a payment go back, or be disputed.
func (t *teller) reverse(p *payment, s sample.Sale) {
	story := oneOf(t.dice, sample.Refund, sample.Refund, sample.PartialRefund, sample.RefundFailed, sample.DisputeOpened, sample.DisputeLost, sample.DisputeWon)
	if t.oneIn(2) || !t.tells(story) {
		return
	}
	t.play(p, story, s)
	switch {
	case story == sample.RefundFailed:
		t.play(p, sample.Refund, s)
	case story == sample.PartialRefund, story == sample.Refund && t.endpoint == "btcpay": // BTCPay states no amount.
		p.remark = "refund"
	case story == sample.DisputeOpened:
		p.remark = "dispute"
	case story != sample.DisputeWon:
		p.reversed = true
		p.lost = story == sample.DisputeLost
	}
}

// purchases is an order that is paid up to three times, by webhook, by poll or by both.
func (t *teller) purchases() {
	if t.oneIn(7) {
		t.endpoint = sharedAccount
	}
	var attempts []string
	for range oneOf(t.dice, 1, 1, 2, 3) {
		p, s := t.newPayment()
		attempt := t.route(&s)
		attempts = append(attempts, attempt)
		polled := attempt == t.reference(s) && t.oneIn(3)
		if before := oneOf(t.dice, sample.Expired, sample.Underpaid, sample.Late); t.tells(before) && t.oneIn(5) {
			t.play(p, before, s) // The right money comes after all.
		}
		if polled {
			t.some("poll", t.poll(p, s))
		}
		if !polled || !t.oneIn(3) {
			t.play(p, sample.Purchase, s)
		}
		t.reverse(p, s)
	}
	t.record(attempts)
}

// oddity is an order with a receipt that is not simply the right money, and sometimes a right one too.
func (t *teller) oddity() {
	p, s := t.newPayment()
	story, recorded, then := sample.Purchase, true, []deed(nil)
	priced := []string{"yolfi", "custom", "stripe", "nowpayments", "paddle"}
	switch t.IntN(14) {
	case 0:
		t.from(priced...)
		p.flaw, s.Amount = "amount_mismatch", "48.99"
		then = append(then, waits(t.delay()), t.resolve(p, oneOf(t.dice, "fulfill", "refunded")))
	case 1:
		t.from(priced...)
		p.flaw, s.Currency = "amount_mismatch", "EUR"
	case 2:
		t.from(priced...)
		p.remark, s.Amount = "overpayment", "49.01"
	case 3:
		t.from("custom", "btcpay", "nowpayments")
		p.flaw, story = "partial_payment", sample.Underpaid
	case 4:
		t.from("custom", "btcpay")
		p.flaw, story = "late_payment", sample.Late
	case 5:
		p.flaw, recorded = "unknown_order", false
	case 6:
		p.flaw, recorded, s.Order, s.Named = "unverified_attempt", false, t.id, t.id
	case 7:
		t.from("yolfi", "custom", "stripe", "btcpay", "nowpayments")
		p.flaw, s.Order = "order_conflict", "another-"+t.name
	case 8:
		t.from("stripe", "paddle", "nowpayments")
		p.flaw, story = "refund", sample.Refund
	case 9:
		p.void, story = true, sample.Expired
	case 10:
		t.from("yolfi", "custom", "stripe")
		p.void, s.Mode = true, event.Test
	case 11:
		t.from("yolfi", "stripe", "btcpay")
		p.void, p.oddity, s.Account = true, "account_mismatch", "stranger"
	case 12:
		p.void, p.oddity, story = true, "unreadable_event", ""
		t.some("unreadable", t.webhook(p, []byte("not JSON: "+p.id)))
		t.some("forger", t.forgery(t.last(sample.Purchase, s)))
	default:
		t.from("yolfi")
		t.some("rival", inTurn(t.webhook(p, t.last(story, s)), t.contradiction(p, s)))
	}
	if story != "" {
		t.play(p, story, s)
	}
	var attempts []string
	if recorded {
		attempts = append(attempts, t.reference(s))
	}
	if p.remark == "" && t.oneIn(3) {
		p, s := t.newPayment()
		t.play(p, sample.Purchase, s)
		attempts = append(attempts, t.reference(s))
	}
	t.record(attempts, then...)
}

// strayLink is an order that is named by a payment through another link than its own, which may be another order's.
func (t *teller) strayLink() {
	t.from(withLinks...)
	own, other := "link_"+t.name, "link_other_"+t.name
	if t.oneIn(2) {
		t.some("merchant", t.w.newOrder(t.endpoint, manual).register(t.attempt("link", other)))
	}
	p, s := t.wrongLink(other)
	t.play(p, sample.Purchase, s)
	if t.oneIn(3) {
		p, s := t.newPayment()
		s.Link = own
		s.Named = t.id
		t.play(p, sample.Purchase, s)
	}
	t.record([]string{t.attempt("link", own)})
}

// throng is an order with more payments than a page of waiters holds, or than the order can list. It may be registered after all of them.
func (t *teller) throng() {
	via, size := oneOf(t.dice, "reference", "link"), oneOf(t.dice, manyWaiters, manyWaiters, manyPayments)
	t.endpoint = oneOf(t.dice, "yolfi", sharedAccount)
	if via == "link" && t.oneIn(2) {
		t.endpoint = "paddle"
	}
	for range size {
		p, s := t.crowdPayment(via)
		t.w.spawn(t.name+" "+p.id, 0, t.begin+t.upTo(time.Minute), t.webhook(p, t.last(sample.Purchase, s)))
		if t.oneIn(5) {
			t.reverse(p, s)
		}
	}
	t.some("merchant", inTurn(waits(t.upTo(2*time.Minute)), t.register(t.crowdAttempt(via))))
}

// decision is a payment that races a person's word on its order, or the order's moving in.
func (t *teller) decision() {
	p, s := t.newPayment()
	t.movedIn = t.oneIn(4)
	if t.movedIn {
		t.some("merchant", t.register())
	} else {
		t.record([]string{t.route(&s)}, waits(t.delay()), oneOf[deed](t.dice, t.fulfillByHand, t.cancel, t.revoke))
	}
	t.play(p, sample.Purchase, s)
}

// subscription may have a trial, a change of plan and a second subscription after the first is cancelled.
func (t *teller) subscription() {
	t.from(withLinks...)
	t.recurring = true
	periods, begin := 1+t.IntN(3), t.firstPeriod()
	upgradeAt, resubscribeAt := 1+t.IntN(4), 1+t.IntN(6)
	var attempts []string
	var then []deed
	var first sample.Sale
	for i := range periods {
		p, s := t.period(begin, i, cmp.Or(first.Subscription, "sub_"+t.name))
		story := sample.Renewal
		if i == upgradeAt {
			plan := fmt.Sprintf(`{%s,"from":%q}`, t.terms("79.00", 2*t.credits), s.At.Add(-time.Hour).Format(time.RFC3339))
			then = append(then, waits(t.delay()), calls("POST /v1/orders/"+t.id+"/plans", plan))
		}
		if i >= upgradeAt {
			s.Amount, p.credits = "79.00", 2*t.credits
		}
		if i == resubscribeAt {
			t.news(sample.Cancel, first)
			s.Subscription += "_again"
			p.subscription = s.Subscription
		}
		if i == 0 || i == resubscribeAt {
			story, attempts = sample.Purchase, append(attempts, t.route(&s))
			first = s
		}
		s.Link, s.Named = first.Link, first.Named
		if i == 0 && t.tells(sample.Trial) && t.oneIn(3) {
			story, p.credits = sample.Trial, 0
			t.trial = p
		} else {
			t.reverse(p, s)
		}
		if story == sample.Purchase && s.Link == "" && t.oneIn(4) {
			t.some("poll", t.poll(p, s))
		}
		t.play(p, story, s)
	}
	t.aftermath(first)
	t.record(attempts, then...)
}

// firstPeriod starts so that the last period may be running, in its grace or long over.
func (t *teller) firstPeriod() time.Time {
	return start.Add(-time.Duration(t.IntN(3))*period - oneOf(t.dice, 36*time.Hour, period/2))
}

func (t *teller) period(begin time.Time, i int, subscription string) (*payment, sample.Sale) {
	p, s := t.newPeriod(subscription, begin.Add(time.Duration(i)*period))
	if t.endpoint != "yolfi" || t.oneIn(2) {
		s.PeriodEnd = p.end
	}
	return p, s
}

// news plays a story that is about a subscription and brings no money.
func (t *teller) news(story sample.Story, s sample.Sale) {
	p, _ := t.newPayment()
	p.void = true
	if story == sample.Cancel {
		t.ended = append(t.ended, s.Subscription)
	}
	if trial := t.trial; trial != nil && trial.subscription == s.Subscription {
		s.At = t.leaveTrial(story, s.At)
	}
	t.play(p, story, s)
}

// leaveTrial returns the time of some news about a subscription whose trial began at a time.
// Only a cancellation can come during the trial, if nothing else has happened, and it ends the trial.
func (t *teller) leaveTrial(story sample.Story, began time.Time) time.Time {
	if story != sample.Cancel || len(t.payments) > 2 {
		return t.trial.end
	}
	const storyDelay = 2 * time.Second
	t.trial.end = began.Add(day + storyDelay)
	return began.Add(day)
}

// aftermath is what a subscription may come to besides its periods.
func (t *teller) aftermath(s sample.Sale) {
	if t.tells(sample.Proration) && t.oneIn(4) {
		p, charge := t.newPayment()
		p.proration, charge.Subscription = true, s.Subscription
		charge.Items = []sample.Item{{Price: "price_unheard_of", Quantity: 1, Amount: "12.34"}}
		t.play(p, sample.Proration, charge)
	}
	if t.oneIn(3) {
		t.news(sample.Overdue, s)
	}
	if t.oneIn(3) {
		t.news(sample.Cancel, s)
	}
}

// product is a sale through a link, which may come before its product does.
func (t *teller) product() {
	t.from(withLinks...)
	t.id, t.customer, t.recurring = "", "buyer-"+t.name, t.oneIn(3)
	link, begin := "link_"+t.name, t.firstPeriod()
	stories := []sample.Story{sample.Purchase}
	if t.recurring {
		stories = append(stories, sample.Renewal)
	}
	for i, story := range stories {
		var p *payment
		var s sample.Sale
		if t.recurring {
			p, s = t.period(begin, i, "sub_"+t.name)
		} else {
			p, s = t.newPayment()
		}
		s.Link, s.Named, s.Email = link, t.customer, oneOf(t.dice, "", t.name+"@example.com")
		t.play(p, story, s)
		t.reverse(p, s)
	}
	t.some("merchant", t.offer(link))
}

// erasure is a buyer who is erased, mostly just after their events were acknowledged, beside a neighbour who is not.
func (t *teller) erasure() {
	t.from("yolfi", "stripe")
	ann, joann := t.w.neighbours(t.order, t.oneIn(2))
	for _, do := range []deed{ann.offer, joann.offer, joann.buy, joann.stray, joann.garble, joann.note} {
		t.some("bystander", do)
	}
	before := []deed{ann.note}
	for _, webhook := range []deed{ann.buy, ann.stray, ann.garble} {
		if !t.oneIn(5) {
			before = append(before, webhook)
		}
		t.some("provider", inTurn(waits(t.delay()), webhook))
	}
	t.some("admin", inTurn(append(before, waits(time.Millisecond+t.delay()), ann.erase)...))
	if t.oneIn(2) {
		t.some("debit", t.debit(int64(1+t.IntN(150))))
	}
}

package dispatcher_test

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/domain/destination"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

const slackPath = "/services/made-up-token"

func (w *world) addSlack(name string) {
	w.Config.PublicURL = origin
	to := destination.Destination{Kind: destination.Slack, URL: "https://127.0.0.1" + slackPath, Recovery: ledger.Manual}
	w.must(w.Destinations.Update(w.t.Context(), name, func(destination.Destination, bool) (destination.Destination, error) { return to, nil }))
}

func (w *world) reviewOf(delivery store.Key) *ledger.Review {
	return peek[ledger.Review](w, ledger.KindReview.Key(w.delivery(delivery).Reviews[0].Review))
}

// notify has a delivery of order 1001 refused, and returns its review and the key of that review's notice to a destination.
func (w *world) notify(name string) (review string, notice store.Key) {
	w.receive = answer(http.StatusBadRequest)
	refused := w.fulfill("1001")
	w.dispatch(refused)
	w.receive = answer(http.StatusOK)
	review = w.reviewOf(refused).ID
	w.Must(func(tx *store.Tx) error {
		ledger.EnqueueNotices(tx, []store.Key{ledger.KindReview.Key(review)}, name, origin)
		return nil
	})
	return review, ledger.NoticeKey(review, name)
}

func (w *world) lastRequest() request { return w.requests[len(w.requests)-1] }

func TestANoticeIsSignedAndRetriedUnderOneID(t *testing.T) {
	t.Parallel()
	play(t, ledger.Idempotent, func(w *world) {
		review, notice := w.notify("shop")
		w.receive = answer(http.StatusBadGateway)
		w.dispatch(notice)
		w.receive = answer(http.StatusOK)
		w.dispatch(notice)
		w.expect(notice, ledger.Delivered, 2, "200")

		got := w.lastRequest()
		verifier, err := standardwebhooks.NewWebhook(secret)
		w.must(err)
		w.must(verifier.Verify([]byte(got.body), got.header))
		want := fmt.Sprintf(`["review.opened",%q,"delivery_failed","1001","%s/console/reviews/%[1]s"]`, review, origin)
		if said := gjson.Get(got.body, "[type,data.review,data.reason,data.order,data.console_url]").Raw; said != want {
			w.t.Errorf("the notice is %s, want %s", got.body, want)
		}
	})
}

func TestAFailedNoticeOpensAReviewThatNotifiesNobody(t *testing.T) {
	t.Parallel()
	play(t, ledger.Manual, func(w *world) {
		_, notice := w.notify("shop")
		w.receive = answer(http.StatusGone)
		w.dispatch(notice)
		r := w.reviewOf(notice)
		if keys := r.IndexKeys(); r.Reason != ledger.DeliveryFailed || keys.List != ledger.OpenReviews || keys.Due != 0 {
			w.t.Fatalf("the review is %+v", r)
		}
		w.Must(func(tx *store.Tx) error {
			return ledger.ResolveReview(tx, r.ID, ledger.Decision{Operator: ops, Action: ledger.Retry})
		})
		w.receive = answer(http.StatusOK)
		w.dispatch(notice)
		w.expect(notice, ledger.Delivered, 2, "200")
	})
}

func TestSlackHearsOfAReview(t *testing.T) {
	t.Parallel()
	play(t, ledger.Manual, func(w *world) {
		w.addSlack("team")
		review, notice := w.notify("team")
		w.dispatch(notice)
		want := "A review of order 1001 needs a person: delivery_failed. <" + origin + "/console/reviews/" + review + "|Open in the console>"
		if got := w.lastRequest(); got.path != slackPath || gjson.Get(got.body, "text").Str != want {
			w.t.Errorf("Slack got %+v", got)
		}
	})
}

func TestSlackHearsOfASaleWithNoKeyAddressOrMarkup(t *testing.T) {
	t.Parallel()
	for order, want := range map[string][2]string{
		"1001":           {"Order 1001", "/1001"},
		"<!channel>&a|b": {"Order &lt;!channel&gt;&amp;a|b", "/%3C%21channel%3E&amp;a%7Cb"},
		"for-" + ann:     {"An order", ""},
	} {
		play(t, "", func(w *world) {
			w.addSlack("team")
			w.Must(func(tx *store.Tx) error {
				return ledger.RegisterOrder(tx, ledger.Registration{ID: order, Customer: ann, Email: ann, Terms: termsVia("team")})
			})
			w.Must(func(tx *store.Tx) error { return ledger.FulfillOrder(tx, order, ops) })
			w.dispatch(ledger.DeliveryKey(order, "team", 1))

			sentence := want[0] + " (49 USD) was fulfilled."
			link := "<" + origin + "/console/orders" + want[1] + "|Open in the console>"
			body := fmt.Sprintf(`{"text":"%s %s","blocks":[{"type":"section","text":{"type":"plain_text","text":"%[1]s","emoji":false}},`+
				`{"type":"section","text":{"type":"mrkdwn","text":"%[2]s"}}],"unfurl_links":false}`, sentence, link)
			if got := w.lastRequest().body; got != body {
				w.t.Errorf("Slack got\n%s, want\n%s", got, body)
			}
		})
	}
}

func TestSlacksURLIsInNoLogOrRecord(t *testing.T) {
	t.Parallel()
	play(t, "", func(w *world) {
		w.addSlack("shop")
		for i, receive := range []func(*http.Request) (int, error){
			answer(http.StatusNotFound),
			func(r *http.Request) (int, error) { return 0, errors.New(r.URL.String()) },
			func(*http.Request) (int, error) { return 0, &net.OpError{Op: "dial", Err: errors.New("refused")} },
		} {
			w.receive = receive
			w.dispatch(w.fulfill(fmt.Sprint(i)))
		}
		if kept := fmt.Sprint(w.Logged(), w.Dump()); len(w.requests) != 3 || strings.Contains(kept, slackPath) {
			w.t.Errorf("after %d requests, the log and the table hold %s", len(w.requests), kept)
		}
	})
}

func TestARepairKeepsANotice(t *testing.T) {
	t.Parallel()
	play(t, ledger.Manual, func(w *world) {
		_, notice := w.notify("shop")
		for _, stage := range ledger.RepairStages() {
			w.Must(func(tx *store.Tx) error { ledger.Repair(tx, stage, notice, tx.Now); return nil })
		}
		w.dispatch(notice)
		w.expect(notice, ledger.Delivered, 1, "200")
	})
}

func TestOnlyARefusalBySlackAdvisesANewURL(t *testing.T) {
	t.Parallel()
	for status, want := range map[int]bool{http.StatusNotFound: true, http.StatusInternalServerError: false} {
		play(t, "", func(w *world) {
			w.addSlack("shop")
			w.receive = answer(status)
			w.dispatch(w.fulfill("1001"))
			if got := strings.Contains(fmt.Sprint(w.Dump()), "with a new URL"); got != want {
				w.t.Errorf("whether a %d advises that: got %t", status, got)
			}
		})
	}
}

package console_test

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/paidonce/paidonce/shared/domain/access"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

func supportAtWork(t *testing.T) (*shop, *browser) {
	t.Helper()
	b, s := openBrowser(t), openShop(t, local.Options{})
	b.signIn(s, s.key("helpdesk", access.Support))
	return s, b
}

func (b *browser) follow(text string) {
	b.t.Helper()
	b.load(chromedp.Click(chromedp.Search(fmt.Sprintf("(//a[.=%q])[1]", text))))
}

func TestIPaidTwiceIsSettledByKeyboardAlone(t *testing.T) {
	t.Parallel()
	s, b := supportAtWork(t)
	key := s.sell("1001", "user-9", license, credits).Grants[0].Key
	s.pay("1001_again")
	s.settled()

	b.tabTo("Search by")
	b.load(chromedp.KeyEvent(key + "\r"))
	b.sees("Paid twice", "pi_1001_again", "the order stays as it is.")
	b.tabTo("Skip to content")
	b.do(chromedp.KeyEvent("\r"))
	equal(t, "the focus after skipping", evaluate[string](b, "document.activeElement.id"), "main")
	b.tabTo("Mark as refunded")
	b.do(chromedp.KeyEvent("\r"))
	b.tabTo("Note")
	b.do(chromedp.KeyEvent("Refunded at Stripe"))
	b.inspect("story-deciding")
	b.tabTo("See what it would do")
	b.load(chromedp.KeyEvent("\r"))
	b.sees("Mark it as refunded?", "Nothing is given or taken back.")
	b.tabTo("Confirm")
	b.load(chromedp.KeyEvent("\r"))

	b.sees("The review is resolved.", "The buyer has what this order gives.", "Refunded at Stripe", "by helpdesk")
	b.inspect("story-settled")
	o := s.order("1001")
	equal(t, "the payments", [2]ledger.PaymentState{o.Payments[0].State, o.Payments[1].State}, [2]ledger.PaymentState{ledger.Accepted, ledger.Refunded})
	equal(t, "the credits", s.credits(), 100)
	b.follow("Reviews")
	b.sees("Nothing to review")
}

func TestAnUnmatchedPaymentIsFoundByEmailAndFulfilledOnAPhone(t *testing.T) {
	t.Parallel()
	s, b := supportAtWork(t)
	s.register("1001", "user-9", license, credits)
	s.play("stripe", sample.Purchase, sample.Sale{Payment: "pi_stray", Link: "plink_old", Email: "buyer@example.com"})
	s.review(ledger.UnknownOrder)

	b.do(chromedp.EmulateViewport(375, 800))
	b.search("buyer@example.com")
	b.sees("Payment with no order", "49.00 USD", "What to do")
	b.decide("Fulfill the order", map[string]string{"Order id": "100", "Note": "Their receipt matches"}, http.StatusUnprocessableEntity)
	must(chromedp.Run(b.ctx, chromedp.Poll[bool](`document.activeElement.textContent.includes('no order "100"')`)))(t)
	b.inspect("story-refused")
	b.do(chromedp.EmulateViewport(375, 800))
	b.tabTo("Order id")
	b.load(chromedp.KeyEvent("1001\r"))
	b.sees("Accept the payment for order 1001?", "user-9", "49.00 USD", "100 credits")
	b.inspect("story-confirming")
	b.tabTo("Confirm")
	b.load(chromedp.KeyEvent("\r"))
	b.sees("The review is resolved.", "Their receipt matches")
	b.inspect("story-resolved")
	b.follow("1001")
	b.sees("The buyer has what this order gives.", s.order("1001").Grants[0].Key, "pi_stray")
	equal(t, "the credits", s.credits(), 100)
}

func TestAWarningMustBeTickedAndTheMistakeCanStillBePutRight(t *testing.T) {
	t.Parallel()
	s, b := supportAtWork(t)
	review := s.mistakable()
	confirm := chromedp.Click(chromedp.CSS(".confirm button"))

	b.load(chromedp.Navigate(s.URL + review))
	b.decide("Fulfill the order", map[string]string{"Order id": "1001", "Note": "Their receipt matches"}, http.StatusOK)
	b.inspect("story-warned")
	b.do(confirm)
	equal(t, "the focus after confirming with no tick", evaluate[string](b, "document.activeElement.type"), "checkbox")
	b.do(chromedp.KeyEvent(" "))
	b.load(confirm)
	equal(t, "the mistyped order", s.order("1001").Status, ledger.Fulfilled)
	b.inspect("story-mistaken")

	b.decide("Move to another order", map[string]string{"Order id": "1010", "Note": "I mistyped the order"}, http.StatusOK)
	b.inspect("story-moving")
	b.load(confirm)
	b.sees("The payment is accepted for the order.", "I mistyped the order")
	b.inspect("story-moved")
	b.search("1001")
	b.sees("Payment pi_stray moved to order 1010")
	b.inspect("story-left")
}

func TestAFailedDeliveryIsFoundByAccountAndRetried(t *testing.T) {
	t.Parallel()
	s, b := supportAtWork(t)
	s.refusing.Store(true)
	s.sell("1001", "user-9", course, delivery)
	s.refusing.Store(false)

	b.search("user-9")
	b.sees("Delivery failed")
	b.follow("1001")
	b.sees("a delivery to storefront failed", "status 400")
	b.decide("Retry", map[string]string{"Note": "The storefront is mended"}, http.StatusOK)
	s.settled()
	b.load(chromedp.Reload())
	b.sees("The buyer has what this order gives.", "Delivered")
	equal(t, "the deliveries", s.delivered.Load(), 1)
}

func TestTheDocumentedSuccessPageFollowsAnOrderFromAnotherOrigin(t *testing.T) {
	t.Parallel()
	s, b := supportAtWork(t)
	o := s.register("1001", "user-9", license)
	_, snippet, found := strings.Cut(string(must(os.ReadFile("../../docs/buyers.md"))(t)), "```html\n")
	if !found {
		t.Fatal("docs/buyers.md has no success page")
	}
	snippet, _, _ = strings.Cut(snippet, "```")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html><meta charset=utf-8>", strings.Replace(snippet, "STATUS_URL", html.EscapeString(o.StatusURL), 1))
	}))
	t.Cleanup(site.Close)
	shows := func(text string) {
		t.Helper()
		b.do(chromedp.WaitVisible(chromedp.Search(fmt.Sprintf("//p[contains(., %q)]", text))))
	}

	b.load(chromedp.Navigate(site.URL))
	shows("Waiting for your payment")
	s.play("stripe", sample.Purchase, sample.Sale{Payment: "pi_stray", Link: "plink_old", Named: "1001"})
	shows("We have your payment and are checking it.")
	v := s.visitor(s.APIKey)
	v.act(v.get("/console/orders/1001").is(http.StatusOK, "Unmatched payments", "pi_stray"), "Fulfill the order", "note", "Checked at Stripe").confirms("The review is resolved.")
	shows("Your key: " + s.order("1001").Grants[0].Key)
}

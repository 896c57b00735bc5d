package cli_test

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/paidonce/paidonce/cmd/paidonce/cli"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
)

// answering runs a line at a terminal. When it asks, meanwhile is called, and then an answer is typed.
func (s shell) answering(line, answer string, meanwhile func()) result {
	s.Helper()
	keyboard, terminal, err := pty.Open()
	scenario.Must(s, err)
	defer keyboard.Close()
	p := s.process(line)
	p.In, p.Out, p.Err = terminal, terminal, terminal
	exit := make(chan int, 1)
	go func() {
		exit <- cli.Run(s.Context(), p)
		terminal.Close()
	}()
	var shown bytes.Buffer
	for lines := bufio.NewScanner(io.TeeReader(keyboard, &shown)); lines.Scan(); {
		if strings.Contains(lines.Text(), "to go on") {
			meanwhile()
			_, err := keyboard.WriteString(answer + "\n")
			scenario.Must(s, err)
		}
	}
	return result{out: shown.String(), code: <-exit}
}

func TestAtATerminalADecisionShowsItsEffectAndAsks(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.sell("1", "stripe", "")
	want := func(r result, code int, says string) {
		t.Helper()
		if r.code != code || !strings.Contains(r.out, says) {
			t.Fatalf("exit %d, want %d and %q:\n%s", r.code, code, says, r.out)
		}
	}
	want(s.answering("orders fulfill 1 --note paid", "no", func() {}), 2, "Gives 100 credits.")
	s.expect("1", ledger.Open, 0)
	want(s.answering("orders fulfill 1 --note paid", "yes", func() { s.ok("orders cancel 1 --note withdrawn") }), 4, "cancelled by root")
	want(s.answering("orders fulfill 1 --note paid", "yes", func() {}), 0, "This undoes that.")
	s.expect("1", ledger.Fulfilled, 100)
	want(s.answering("orders revoke 1 --note fraud --yes", "", func() { t.Error("it asked") }), 0, "revoked")
}

func TestADryRunShowsTheOrderAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.sell("1", "stripe", "")
	s.send("stripe --order 1 --amount 5.00 --currency EUR")
	resolve := "reviews resolve --action fulfill --note receipt " + s.reviews(ledger.AmountMismatch, 1)[0].ID
	s.ok(resolve+" --dry-run", "Customer user-1", "Price 49.00 USD", "open, becomes fulfilled", "Gives 100 credits.", "Warning The payment is for 5.00 EUR")
	s.ok("orders fulfill 1 --note receipt --dry-run", "has arrived and is not decided")
	s.expect("1", ledger.Open, 0)
	s.ok(resolve)
	scenario.Want(t, "the credits that revoking would take", read[wire.Effect](s, "orders revoke 1 --note fraud --dry-run").Orders[0].Credits, -100)
	s.expect("1", ledger.Fulfilled, 100)
}

func TestAPaymentIsReopenedMovedAndMarkedAsRefunded(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "yolfi")
	s.sell("1", "yolfi", "")
	s.sell("2", "yolfi", "")
	s.send("yolfi --order 1 --payment inv_1 --amount 40.00")
	s.ok("reviews resolve --action dismiss --note short " + s.reviews(ledger.AmountMismatch, 1)[0].ID)
	s.ok("payments reopen yolfi inv_1 --note asked", "Reopened, by root")
	s.reviews(ledger.AmountMismatch, 1)
	s.ok("payments move yolfi inv_1 --order 1 --note accepted")
	s.ok("payments move yolfi inv_1 --order 2 --note mistyped")
	s.expect("1", ledger.Revoked, 0)
	s.expect("2", ledger.Fulfilled, 100)
	s.ok("orders show 1", "Payment inv_1 moved to order 2", "mistyped")
	s.ok("payments refunded yolfi inv_1 --note returned")
	s.expect("2", ledger.Revoked, 0)
	s.ok("payments refunded yolfi inv_1 --note again", "nothing has changed", "Your note is kept")
	s.exits(4, "payments move yolfi inv_1 --order 1 --note back", "was refunded")
	s.exits(3, "payments reopen yolfi inv_9 --note typo", "no such payment")
}

func TestAPreviewIncludesTheHeldPaymentsThatWouldFollow(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.sell("1", "stripe", "--interval month")
	s.send("stripe --order 1 --subscription sub_1")
	s.ok("orders revoke 1 --note fraud")
	s.send("stripe renewal --subscription sub_1 --payment pi_held --at " + time.Now().AddDate(0, 1, 0).Format(time.RFC3339))
	s.reviews(ledger.OrderCancelled, 1)
	shown := s.ok("orders fulfill 1 --note cleared --dry-run", "from 0 to 200", "was held and is then accepted too")
	scenario.Want(t, "whether it advises accepting that payment instead", strings.Contains(shown, "instead"), false)
	s.ok("orders fulfill 1 --note cleared")
	s.reviews(ledger.OrderCancelled, 0)
	s.expect("1", ledger.Fulfilled, 200)
}

func TestASaleKeepsItsItemsWhenAnotherPaymentIsAcceptedForIt(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "paddle")
	s.ok("products put big --credits 5000 --link paddle=pri_big")
	s.send("paddle purchase refund --product big --payment txn_big --amount 490.00")
	sale := read[[]wire.OrderSummary](s, "orders list")[0].ID
	s.ok("products put small --credits 50 --amount 99.00 --currency USD --link paddle=pri_small")
	s.send("paddle --product small --payment txn_small --amount 49.00")
	s.ok("payments move paddle txn_small --note mistyped --dry-run --order "+sale, "Price 490.00 USD", "Gives 5000 credits")
	s.ok("payments move paddle txn_small --note mistyped --order " + sale)
	s.ok("payments reopen paddle txn_small --note wrong")
	scenario.Want(t, "the sale's items", s.expect(sale, ledger.Revoked, 0).Items, []wire.Item{{Product: "big", Quantity: 1}})
}

func TestAnOpenReviewFollowsItsPaymentToAnotherOrder(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.sell("1", "stripe", "")
	s.sell("2", "stripe", "")
	s.send("stripe purchase partial-refund --reference cs_stray --payment pi_1")
	s.ok("payments move stripe pi_1 --order 1 --note receipt")
	s.reviews(ledger.Refund, 1)
	s.ok("payments move stripe pi_1 --order 2 --note mistyped")
	for order, want := range map[string]bool{"1": false, "2": true} {
		reviews := read[wire.Order](s, "orders show "+order).Reviews
		scenario.Want(t, "whether "+order+" has an open review", slices.ContainsFunc(reviews, func(r wire.Review) bool { return r.Resolution == nil }), want)
	}
}

func TestErasureFindsABuyerWhosePaymentWasAcceptedByHand(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.sell("1", "stripe", "")
	s.send("stripe --link plink_old --payment pi_1 --email zed.b@example.com")
	s.ok(`payments move stripe pi_1 --order 1 --note "Zed.B rang"`)
	s.ok("customers erase zed.b@example.com --yes")
	s.ok("payments reopen stripe pi_1 --note wrong")
	if shown := s.ok("payments show stripe pi_1 --json"); strings.Contains(strings.ToLower(shown), "zed.b") {
		t.Errorf("the payment is %s", shown)
	}
}

func TestAMistakenAcceptanceErasesNobodyElse(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.sell("1", "stripe", "")
	for _, payment := range []string{"pi_before", "pi_after", "pi_other"} {
		s.send("stripe --link plink_new --email mia@example.com --payment " + payment)
	}
	s.ok("payments move stripe pi_before --order 1 --note mistyped")
	s.ok("customers erase user-1 --yes")
	s.ok("payments move stripe pi_after --order 1 --note mistyped --dry-run", "The customer of order 1 was erased.")
	s.ok("payments move stripe pi_after --order 1 --note mistyped")
	for payment, want := range map[string]string{"pi_before": "", "pi_after": "mia@example.com", "pi_other": "mia@example.com"} {
		scenario.Want(t, "the address of "+payment, read[wire.Payment](s, "payments show stripe "+payment).Email, want)
	}
	s.ok("products put book --amount 49.00 --currency USD --credits 5 --link stripe=plink_new")
	s.ok("payments reopen stripe pi_after --note wrong --dry-run", "Customer mia@example.com", "new, becomes fulfilled")
}

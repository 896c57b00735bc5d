package cli_test

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"testing"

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

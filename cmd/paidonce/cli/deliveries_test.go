package cli_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local"
)

func TestWhatStatusCountsCanBeListed(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{})
	s.destination("shop", http.StatusBadRequest)
	s.ok("orders put held-up --amount 49.00 --currency USD --deliver shop")
	s.ok("orders fulfill held-up --note gift")
	s.reviews(ledger.DeliveryFailed, 1)
	s.ok("orders revoke held-up --note mistake")
	s.piping("whsec_made_up_for_this_test").ok("endpoints put till --provider stripe --account acct_till")
	s.ok("payments report --endpoint till --id pi_stray --amount 49.00 --currency USD --dispute open")
	for line, want := range map[string]string{
		"deliveries pending": "order.revoked",
		"payments list --state unfulfilled --through till": "pi_stray",
		"events list --status unapplied --json":            "[]",
	} {
		if got := s.ok(line); !strings.Contains(got, want) || strings.Contains(got, "order.fulfilled") {
			t.Errorf("%s should show only %s:\n%s", line, want, got)
		}
	}
}

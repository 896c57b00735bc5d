package cli_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/mailbox"
	"github.com/paidonce/paidonce/shared/local/scenario"
)

func TestTheDesktopAppRecipeDoesWhatItsPageSays(t *testing.T) {
	t.Parallel()
	mails := make(chan mailbox.Mail, 10)
	s := start(t, local.Options{OnMail: func(m mailbox.Mail) { mails <- m }})
	for _, x := range recipe(t, "desktop-app") {
		if x.line != "read -r KEY" {
			s = s.follow(x)
			continue
		}
		order := s.saleOf("buyer@example.com")
		mail := scenario.Await(t, "the mail", mails)
		if !strings.Contains(mail.Text, order.AnyLicenseKey()) || !strings.Contains(mail.Text, order.StatusURL) {
			t.Errorf("the mail lacks the key or the page: %s", mail.Text)
		}
		s = s.with("KEY", order.AnyLicenseKey())
	}
	scenario.Want(t, "further mails", len(mails), 0)
	s.wantNoReviews()
}

func TestTheSeatsRecipeDoesWhatItsPageSays(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{})
	for _, x := range recipe(t, "seats") {
		s = s.follow(x)
	}
	s.ok("orders show "+s.saleOf("team-7").ID, "Subscription cancelled", "seats × 3")
	s.wantNoReviews()
}

func TestTheMeteredRecipeDoesWhatItsPageSays(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{})
	for _, x := range recipe(t, "metered") {
		s = s.follow(x)
	}
	var sum int64
	for _, e := range read[[]wire.Entry](s, "customers history user-9") {
		sum += e.Amount
	}
	scenario.Want(t, "the history's sum", sum, 1320)
	s.wantNoReviews()
}

// The example service has a test of its own, so a destination that only counts stands in for it.
func TestTheShopRecipeDoesWhatItsPageSays(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{})
	shop := s.destination("shop", 200)
	address := read[wire.Destination](s, "destinations show shop").URL
	for _, x := range recipe(t, "shop") {
		if !strings.HasSuffix(x.line, "go run ./examples/receiver-go") {
			x.line = strings.ReplaceAll(x.line, "http://127.0.0.1:3000", address)
			s = s.follow(x)
		}
	}
	scenario.Want(t, "calls to the service", shop.calls.Load(), 2)
}

// step is a command of a recipe, and the parts of its output that the page shows.
type step struct {
	line   string
	prints []string
}

// recipe returns the steps in a page's shell blocks.
func recipe(t *testing.T, name string) (steps []step) {
	t.Helper()
	page, err := os.ReadFile("../../../docs/recipes/" + name + ".md")
	scenario.Must(t, err)
	// An indented line goes on from the one before it.
	text := strings.NewReplacer("\\\n", "", "\n  ", " ").Replace(string(page))
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(text, -1) {
		for line := range strings.Lines(block[1]) {
			line = strings.Join(strings.Fields(line), " ")
			if output, ok := strings.CutPrefix(line, "#> "); ok {
				last := &steps[len(steps)-1]
				last.prints = append(last.prints, output)
				continue
			}
			steps = append(steps, step{line: line})
		}
	}
	return steps
}

// follow carries out a step as a shell would, and returns the shell that it leaves.
func (s shell) follow(x step) shell {
	s.Helper()
	switch program, rest, _ := strings.Cut(x.line, " "); program {
	case "export":
		for setting := range strings.FieldsSeq(rest) {
			name, value, _ := strings.Cut(setting, "=")
			s = s.with(name, value)
		}
	case "sleep":
		s.sleep()
	case "curl":
		s.curl(x)
	default:
		s.paidonce(x)
	}
	return s
}

// sleep waits for the stack's work, and for the next second, since a provider's times are whole seconds.
func (s shell) sleep() {
	s.Helper()
	next := time.Now().Truncate(time.Second).Add(time.Second)
	// The counts come from several queries, between which an event can become a delivery. So two readings in a row must find no work.
	quiet := 0
	scenario.Until(s, "the stack to be idle", func() (wire.Status, bool) {
		status := read[wire.Status](s, "status")
		quiet++
		if status.PendingEvents+status.PendingDeliveries > 0 {
			quiet = 0
		}
		return status, quiet == 2
	})
	time.Sleep(time.Until(next))
}

func (s shell) curl(x step) {
	s.Helper()
	if _, err := exec.LookPath("curl"); err != nil {
		s.Skip("the recipe needs curl")
	}
	cmd := exec.CommandContext(s.Context(), "sh", "-c", x.line)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	for name, value := range s.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	out, err := cmd.Output()
	scenario.Must(s, err)
	for _, part := range x.prints {
		if !strings.Contains(string(out), part) {
			s.Fatalf("%s\nwant %q in: %s", x.line, part, out)
		}
	}
}

func (s shell) paidonce(x step) {
	s.Helper()
	line := os.Expand(x.line, func(name string) string { return s.env[name] })
	parts := regexp.MustCompile(`^(?:echo "(.*)" \| )?paidonce (.*)$`).FindStringSubmatch(line)
	if parts == nil {
		s.Fatalf("cannot run %q", x.line)
	}
	code := 0
	if strings.Contains(strings.Join(x.prints, " "), "Reason ") { // Only a check that fails gives one.
		code = 6
	}
	s.piping(parts[1]).exits(code, parts[2], x.prints...)
}

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aws/aws-lambda-go/events"
	"github.com/tidwall/gjson"
)

// usages gives each command's arguments, and what it reads from standard input. A command that is not here takes neither.
var usages = map[string]example{
	"send": func(s *stock) (string, string) {
		return "stripe --secret-file - --order " + openOrder(s), signingSecret
	},
	"login": func(s *stock) (string, string) { return "--key-file - --url " + s.gateway.URL, s.cloud.APIKey },

	"connect": func(s *stock) (string, string) {
		return "stripe --pull-only --endpoint " + s.connected() + " --api-url " + s.stripeURL, s.stripe.Key() + "\n"
	},
	"disconnect": args((*stock).connected, ""),
	"catch-up":   args((*stock).connected, "--since "+yesterday()),

	"apply": func(*stock) (string, string) { return "-", "products: {" + fresh("applied") + ": {links: []}}" },

	"endpoints show":      fixed("stripe", ""),
	"endpoints put":       withInput("spare --provider stripe --account spare --secret-file -"),
	"endpoints rotate":    withInput("spare --secret-file -"),
	"destinations show":   fixed("shop", ""),
	"destinations put":    func(s *stock) (string, string) { return "spare --url " + s.destination.URL + "/" + fresh("to"), "" },
	"destinations rotate": fixed("shop", ""),
	"products show":       examples["get-product"],
	"products put":        args(func(*stock) string { return fresh("product") + " --link stripe=" + fresh("plink") }, price+" --credits 100"),
	"keys create":         args(func(*stock) string { return fresh("key") }, "--role support"),
	"keys revoke":         examples["revoke-key"],
	"doctor":              fixed("stripe", ""),

	"search":          fixed(regular, ""),
	"reviews show":    args((*stock).review, ""),
	"reviews assign":  args((*stock).review, "--owner support@example.com"),
	"reviews resolve": args((*stock).review, "--action fulfill --note asked"),
	"reviews resolve-all": func(s *stock) (string, string) {
		s.unreadable()
		return "--reason unreadable_event --action dismiss --note asked", ""
	},
	"orders show":       args(shippedOrder, ""),
	"orders put":        args(func(*stock) string { return fresh("ord") + " --reference " + fresh("cs") }, price+" --license pro --endpoint stripe"),
	"orders attempt":    args(func(s *stock) string { return openOrder(s) + " --reference " + fresh("cs") }, "--endpoint stripe"),
	"orders plan":       args(func(s *stock) string { order, _ := s.subscribed(); return order }, "--amount 99.00"),
	"orders cancel":     args(openOrder, ""),
	"orders fulfill":    args(openOrder, "--note asked"),
	"orders revoke":     args(paidOrder, "--note asked"),
	"orders redeliver":  args(shippedOrder, "--note asked"),
	"payments show":     args(paidPayment, ""),
	"payments refunded": args(paidPayment, "--note asked"),
	"payments reopen":   args(acceptedByHand, "--note asked"),
	"payments move":     args(func(s *stock) string { return acceptedByHand(s) + " --order " + openOrder(s) }, "--note asked"),
	"payments report":   args(func(s *stock) string { return "--id " + fresh("pi") + " --reference " + s.open().Reference }, price+" --endpoint stripe"),

	"customers show":      fixed(regular, ""),
	"customers history":   fixed(regular, ""),
	"customers debit":     args(func(*stock) string { return regular + " --idempotency-key " + fresh("job") }, "--amount 1"),
	"customers check":     fixed(regular+" --entitlement course --credits 1", ""),
	"customers refund":    args(debited, "--idempotency-key "+debitKey),
	"customers adjust":    fixed(regular+" --amount 1 --note asked", ""),
	"customers erase":     args(paidCustomer, "--yes"),
	"licenses verify":     args((*stock).license, ""),
	"licenses activate":   args((*stock).license, "--machine "+laptop),
	"licenses deactivate": args((*stock).license, "--machine "+laptop),
	"licenses free":       args(func(s *stock) string { order, _ := s.activated(); return order }, "--machine "+laptop),
	"licenses replace":    args(paidOrder, "--note asked"),
	"events show":         args((*stock).unreadable, ""),
	"events body":         args((*stock).unreadable, ""),

	"reconcile": func(s *stock) (string, string) {
		return "paddle -", "id,amount,currency,status\n" + strings.Join(s.paddlePayments, ",49.00,USD,paid\n") + ",49.00,USD,paid\n"
	},
}

const (
	price = "--amount 49.00 --currency USD"
	// exitFindings is the exit code of a command that worked and found something amiss.
	exitFindings = 6
)

func args(first func(*stock) string, rest string) example {
	return func(s *stock) (string, string) { return first(s) + " " + rest, "" }
}

func paidPayment(s *stock) string { return "stripe " + s.paid().Payment }

// acceptedByHand names a payment whose review an operator has answered with fulfill.
func acceptedByHand(s *stock) string {
	review := s.request(http.MethodPost, "/v1/reviews/"+s.review()+"/resolve", `{"action":"fulfill",`+note+`}`)
	return gjson.Get(review, "payment.endpoint").Str + " " + gjson.Get(review, "payment.id").Str
}

// withInput types a new secret.
func withInput(arguments string) example {
	return func(*stock) (string, string) { return arguments, fresh("whsec_") }
}

// leaves lists the commands under one, as the shell's completion does.
func (b *bench) leaves(cli string, path ...string) (all []string) {
	if !strings.Contains(b.output("", cli, append(path, "--help")...), "[command]") {
		return []string{strings.Join(path, " ")}
	}
	for line := range strings.Lines(string(must(exec.CommandContext(b.ctx, cli, slices.Concat([]string{"__complete"}, path, []string{""})...).Output()))) {
		// The commands left out use no stack, or start their own. A repair reads the table five times and waits for its indexes, so only its route is timed.
		if name, _, ok := strings.Cut(line, "\t"); ok && !slices.Contains([]string{"help", "completion", "dev", "demo", "repair"}, name) {
			all = append(all, b.leaves(cli, append(slices.Clip(path), name)...)...)
		}
	}
	return all
}

func (b *bench) commands() []table {
	cli := filepath.Join(b.dir, "paidonce")
	b.output("", "env", "CGO_ENABLED=0", "go", "build", "-trimpath", "-ldflags", "-s -w", "-o", cli, "github.com/paidonce/paidonce/cmd/paidonce")
	for _, s := range b.stocks() {
		s.gateway = httptest.NewServer(http.HandlerFunc(s.forward))
		defer s.gateway.Close()
	}
	var probes []probe
	for _, name := range b.leaves(cli) {
		usage := usages[name]
		if usage == nil {
			usage = fixed("", "")
		}
		probes = append(probes, probe{name: "`" + name + "`", once: name == "export" || name == "reconcile", prepare: func(s *stock) func() {
			arguments, input := usage(s)
			command := exec.CommandContext(b.ctx, cli, strings.Fields(name+" "+arguments)...)
			command.Env = []string{"PAIDONCE_URL=" + s.gateway.URL, "PAIDONCE_API_KEY=" + s.cloud.APIKey, "HOME=" + b.dir}
			var complaints bytes.Buffer
			command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), io.Discard, &complaints
			return func() {
				err := command.Run()
				exit, _ := errors.AsType[*exec.ExitError](err)
				found := name == "doctor" && exit != nil && exit.ExitCode() == exitFindings // The tables hold troubles on purpose.
				expect(err == nil || found, "paidonce %s %s: %v\n%s", name, arguments, err, &complaints)
			}
		}})
	}
	return []table{b.survey("Command", 3, probes)}
}

// forward is API Gateway for the command line. It keeps the Host header, so the URLs in answers lead back here.
func (s *stock) forward(w http.ResponseWriter, r *http.Request) {
	headers := map[string]string{"host": r.Host}
	for name := range r.Header {
		headers[name] = r.Header.Get(name)
	}
	f := s.api
	if strings.HasPrefix(r.URL.Path, "/webhooks/") {
		f = s.receiver
	}
	var response events.APIGatewayV2HTTPResponse
	check(json.Unmarshal(f.invoke(gatewayEvent(r.Method, r.URL.Path+"?"+r.URL.RawQuery, headers, must(io.ReadAll(r.Body)))), &response))
	w.WriteHeader(response.StatusCode)
	fmt.Fprint(w, response.Body)
}

package cli_test

import (
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"
	"testing"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
)

// racing has another admin run a command just before this shell's first PUT reaches the stack.
func (s shell) racing(line string) shell {
	other := sync.OnceFunc(func() {
		if r := s.run(line); r.code != 0 {
			s.Errorf("paidonce %s: %s", line, r.err)
		}
	})
	return s.behind(func(w http.ResponseWriter, r *http.Request, stack *httputil.ReverseProxy) {
		if r.Method == http.MethodPut {
			other()
		}
		stack.ServeHTTP(w, r)
	})
}

func TestTwoChangesMadeAtOnceBothStand(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe", "paddle")
	s.custom()
	s.racing("endpoints put custom --shared").piping(strings.Replace(customConfig, "X-Signature", "X-Other", 1)).ok("endpoints put custom --config -")
	s.ok("endpoints show custom --json", "X-Other", `"shared": true`)
	s.racing("endpoints put stripe --shared").piping("whsec_second").ok("endpoints rotate stripe", "(shared)", "Old secret until")
	s.racing("endpoints put paddle --shared").ok("disconnect paddle", "(shared)")

	s.racing("destinations put shop --url https://shop.example/a --retry-for 2h").ok("destinations put shop --url https://shop.example/a --recovery idempotent", "Retry for 2h", "idempotent")
	s.racing("destinations put shop --url https://shop.example/b").piping(otherSecret).ok("destinations rotate shop --secret-file -", "https://shop.example/b")
	s.ok("destinations put shop --show-secret", otherSecret)

	s.ok("products put club --credits 5")
	s.racing("products put club --link stripe=price_1").ok("products put club --credits 10", "credits 10", "stripe=price_1")
}

func TestPutReadsWhatShowPrints(t *testing.T) {
	t.Parallel()
	s := start(t, local.Options{}, "stripe")
	s.custom()
	s.ok("destinations put shop --url https://shop.example/a --recovery lookup --lookup-url https://shop.example/{key}")
	s.ok("destinations put buyer --kind email --from keys@shop.example")
	s.ok(`products put club --amount 9.00 --currency USD --license pro --interval month --link stripe=plink_1 --metadata "{""tier"":1.10}"`)
	for _, c := range []struct{ group, name, change string }{
		{"endpoints", "custom", "--shared"},
		{"destinations", "shop", "--recovery manual --retry-for 1h"},
		{"destinations", "buyer", "--subject Hello"},
		{"products", "club", "--off-sale --page-title Club"},
	} {
		shown := s.ok(c.group + " show --json " + c.name)
		s.ok(c.group + " put " + c.name + " " + c.change)
		s.piping(shown).ok(c.group + " put --file - " + c.name)
		scenario.Want(t, c.name, s.ok(c.group+" show --json "+c.name), shown)
	}
	s.exits(2, "destinations put shop --file "+s.file(`{"uri": ""}`), `there is no field "uri"`)

	s.sell("open", "stripe", "--license pro/2 --interval month --email a@shop.example --page-title Shop")
	s.sell("paid", "stripe", "--license pro")
	s.send("stripe --order paid")
	s.ok("orders put gift --free --license pro")
	elsewhere := start(t, local.Options{}, "stripe")
	for _, id := range []string{"open", "paid", "gift"} {
		file := s.file(s.ok("orders show --json " + id))
		want := read[wire.Order](s, "orders show "+id)
		scenario.Want(t, id, read[wire.Order](s, "orders put "+id+" --file "+file).OrderSummary, want.OrderSummary)
		copied := read[wire.Order](elsewhere, "orders put "+id+" --file "+file)
		scenario.Want(t, id+"'s terms elsewhere", copied.Promised, want.Promised)
		scenario.Want(t, id+"'s attempts elsewhere", copied.Attempts, want.Attempts)
	}
}

package main

import (
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/paidonce/paidonce/shared/app/auth"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// firstCheck times the API function from the creation of its process to its first access check, against Node making the same reads.
func (b *bench) firstCheck() []table {
	installed := b.install()
	t := table{{"API function", "Paidonce", "Node", "Against Node", "Serial calls of each"}}
	for _, mode := range b.networks() {
		r := b.newOpenRig(mode.network)
		u := r.newUser()
		ours := r.apiContender()
		node := &contender{command: r.node(filepath.Join(installed, "check.cjs")), env: u.checkerEnv()}
		// The first round only fills the file cache.
		for round := range r.samples(21) + 1 {
			for _, c := range []*contender{ours, node} {
				took, calls := u.coldCheck(c)
				c.calls[0] = calls.serial()
				if round > 0 {
					c.cold = append(c.cold, took)
				}
			}
		}
		r.close()
		expect(ours.calls == node.calls, "the API made %d serial calls, and Node %d", ours.calls[0], node.calls[0])
		t.add("Process start to first check"+mode.name, ms(median(ours.cold)), ms(median(node.cold)), times(median(node.cold), median(ours.cold)), number(ours.calls[0]))
	}
	return []table{t}
}

func (r *rig) apiContender() *contender {
	return &contender{command: []string{filepath.Join(r.dir, "api")}, env: r.env("api")}
}

// coldCheck starts a contender for one check.
func (u user) coldCheck(c *contender) (took time.Duration, calls trace) {
	event := checkCall.prepare(u)
	var f *function
	calls = u.watch(func() {
		f = u.start(c.command, c.env)
		f.serve(event, http.StatusOK)
		took = time.Since(f.Started)
	})
	f.Kill()
	return took, calls
}

// checkerEnv tells the check in Node which items to read.
func (u user) checkerEnv() map[string]string {
	keyName := strings.Split(u.key, "_")[1]
	env := u.baselineEnv()
	env["TABLE"] = u.cloud.Env["PAIDONCE_TABLE"]
	env["MODE_ITEM"] = string(ledger.TableKey)
	env["KEY_ITEM"] = string(auth.KindAPIKey.Key(keyName))
	env["CUSTOMER_ITEM"] = string(ledger.CustomerKey(u.id))
	return env
}

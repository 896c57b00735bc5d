package main

import (
	"fmt"
	"path/filepath"

	"github.com/paidonce/paidonce/tests/runtimeapi"
)

// profile splits the receiver's cost by running functions that do only the first parts of its work.
func (b *bench) profile() []table {
	check(runtimeapi.Build(b.ctx, b.dir, "tests/bench/floor/empty", "tests/bench/floor/calls"))
	r := b.newOpenRig(network{})
	defer r.close()
	var all []*contender
	for _, name := range []string{"empty", "calls", "receiver"} {
		all = append(all, &contender{command: []string{filepath.Join(b.dir, name)}, env: r.env("receiver")})
	}
	r.raceCold(all)
	for _, f := range r.raceWarm(all) {
		f.Kill()
	}
	t := table{{"A function that", "Process start to first 200", "CPU per warm webhook", "Of the receiver's", "Peak memory", "Of that, the program file"}}
	for i, does := range []string{"takes an event and answers", "also makes the put and the send", "also verifies, reads, stores and logs: the receiver"} {
		c := all[i]
		t.add(does, ms(median(c.cold)), ms(median(c.cpu)), fmt.Sprintf("%d%%", 100*median(c.cpu)/median(all[2].cpu)), mebibytes(c.memory), mebibytes(c.mapped))
	}
	return []table{t}
}

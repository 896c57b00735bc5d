package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// patience is how long by the clock one run of some tests may take.
const patience = time.Minute

// steady has the tests use one processor and the same random cases each time, so that a mutant meets the run that was measured.
var steady = []string{"GOMAXPROCS=1", "GOGC=400", "RAPID_SEED=1", "RAPID_SHRINKTIME=0s", "RAPID_NOFAILFILE=true"}

// run runs some tests with one more environment variable, and also returns the processor time that they used.
// The budget is the processor time after which they are taken to be looping. A busy machine does not use it up.
func (s suite) run(ctx context.Context, tests []*test, budget time.Duration, variable string) (outcome, time.Duration, error) {
	var names []string
	for _, t := range tests {
		names = append(names, t.name)
	}
	budget = budget.Round(time.Second)
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := exec.CommandContext(limited, "sh", "-c", `ulimit -t "$0" && exec "$@"`, strconv.Itoa(int(budget.Seconds())),
		s.program, "-test.short", "-test.failfast", "-test.v=test2json", "-test.run=^("+strings.Join(names, "|")+")$")
	cmd.Dir = s.folder
	cmd.Env = append(append(os.Environ(), steady...), variable)
	out, err := cmd.StdoutPipe()
	if err != nil {
		return "", 0, err
	}
	if err := cmd.Start(); err != nil {
		return "", 0, err
	}
	// Parallel tests go on after a failure even with -failfast, so the first one ends the program.
	failed := readsFailure(out)
	if failed {
		cancel()
	}
	_ = cmd.Wait() // The process's state says how it ended.
	state := cmd.ProcessState
	used := state.UserTime() + state.SystemTime()
	// The kernel counts its limit in ticks, which on a busy machine can run well ahead of the time that it reports.
	looped := limited.Err() == nil && used > budget/2
	switch {
	case ctx.Err() != nil:
		return "", 0, ctx.Err()
	case state.Success():
		return survived, used, nil
	case failed, state.Exited(), looped:
		return killed, used, nil
	}
	return timedOut, used, nil
}

// failureMark starts the line of a failed test. With -test.v=test2json, a subtest prints that at once, and not when its parent ends.
const failureMark = "\x16--- FAIL"

// readsFailure reads the tests' output up to the first failure, and reports whether there is one.
func readsFailure(out io.Reader) bool {
	for lines := bufio.NewReader(out); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return false
		}
		if strings.HasPrefix(line, failureMark) {
			return true
		}
	}
}

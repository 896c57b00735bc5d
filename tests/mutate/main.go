// Command mutate measures how many small faults the unit tests notice. Run it with `make mutate`.
//
// A mutant is the code with one operator changed. All mutants are compiled into one test program for each package,
// as calls of the package toggle. Each test runs once to show which mutants it reaches, and each mutant then meets only those tests.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"time"
)

var (
	only      = flag.String("only", "", "the files or folders to mutate, separated by spaces; the default is every package")
	threshold = flag.Float64("threshold", 95, "the percentage of mutants that must die")
	workers   = flag.Int("workers", runtime.NumCPU(), "how many mutants run at once")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "mutate:", err)
		os.Exit(1)
	}
}

// run mutates the packages in some folders, and judges each mutant by the tests of them all.
func run(ctx context.Context, folders []string) error {
	started := time.Now()
	scratch, err := os.MkdirTemp("", "mutate")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	equivalents, err := parseEquivalents(equivalentList)
	if err != nil {
		return err
	}
	targets := strings.Fields(cmp.Or(*only, strings.Join(folders, " ")))
	mutants, err := findMutants(ctx, targets)
	if err != nil {
		return err
	}
	if len(mutants) == 0 {
		return errors.New("there is nothing to mutate")
	}
	fmt.Printf("Building the tests with %d mutants, and running each once.\n", len(mutants))
	r, err := newRunner(ctx, scratch, folders, mutants)
	if err != nil {
		return err
	}
	slices.SortFunc(mutants, inSourceOrder)
	err = inParallel(ctx, mutants, func(ctx context.Context, m *mutant) error {
		if err := r.judge(ctx, m); err != nil {
			return err
		}
		reportIfAlive(os.Stdout, m, equivalents)
		return nil
	})
	if err != nil {
		return err
	}
	fmt.Printf("The run took %s.\n\n", time.Since(started).Round(time.Second))
	if *only == "" {
		reportUnused(os.Stdout, mutants, equivalents)
	}
	return report(os.Stdout, mutants, equivalents, *threshold)
}

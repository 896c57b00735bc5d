// Command bench measures the built functions' speed and cost, and prints the tables of docs/performance.md and more.
//
//	go run ./tests/bench [-only baselines,cost] [-quick] [-write]
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/paidonce/paidonce/tests/runtimeapi"
)

const document = "docs/performance.md"

// bench is what the sections share.
type bench struct {
	ctx context.Context
	// dir holds the built binaries.
	dir   string
	quick bool
	// stocked are the small and the large table, once a section has asked for them.
	stocked []*stock
}

type section struct {
	name string
	run  func(*bench) []table
}

// documented are the sections that have their place in the document.
var documented = []section{
	{"machine", (*bench).machine},
	{"baselines", (*bench).baselines},
	{"profile", (*bench).profile},
	{"check", (*bench).firstCheck},
	{"calls", (*bench).calls},
	{"cost", (*bench).cost},
	{"idle", (*bench).idle},
	{"limits", (*bench).limits},
	{"growth", (*bench).growth},
	{"credits", (*bench).credits},
	{"debits", (*bench).debits},
	{"reads", (*bench).reads},
}

// sections are those, and the ones that are only printed.
var sections = slices.Concat(documented, []section{
	{"batches", (*bench).batches},
	{"contention", (*bench).contention},
	{"partitions", (*bench).partitions},
	{"sizes", (*bench).sizes},
	{"starts", (*bench).starts},
	{"bodies", (*bench).bodies},
	{"routes", (*bench).routes},
	{"console", (*bench).console},
	{"commands", (*bench).commands},
})

func main() {
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	only := flag.String("only", strings.Join(names, ","), "the sections to run")
	quick := flag.Bool("quick", false, "take a tenth of the samples, on a tenth of the orders")
	write := flag.Bool("write", false, "replace the sections' tables in "+document)
	flag.Parse()
	chosen := strings.Split(*only, ",")
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			fmt.Fprintf(os.Stderr, "There is no section %q. Choose from %s.\n", name, strings.Join(names, ", "))
			os.Exit(2)
		}
	}
	run(chosen, *quick, *write)
}

func run(chosen []string, quick, write bool) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b := &bench{ctx: ctx, dir: must(os.MkdirTemp("", "paidonce-bench")), quick: quick}
	defer os.RemoveAll(b.dir)
	defer func() {
		for _, s := range b.stocked {
			s.close()
		}
	}()
	check(runtimeapi.Build(ctx, b.dir, "receiver", "consumer", "dispatcher", "sweeper", "api"))
	for i, s := range sections {
		if !slices.Contains(chosen, s.name) {
			continue
		}
		start := time.Now()
		text := markdown(s.run(b))
		fmt.Printf("## %s (%s)\n\n%s\n", s.name, time.Since(start).Round(time.Second), text)
		if write && i < len(documented) {
			check(os.WriteFile(document, []byte(replaceSection(string(must(os.ReadFile(document))), s.name, text)), 0o644))
		}
	}
}

// samples scales a count down for a quick run.
func (b *bench) samples(n int) int {
	if b.quick {
		return max(n/10, 3)
	}
	return n
}

// check ends the run on an error, since a figure from a run that went wrong is worthless.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// expect ends the run unless the product did what is being timed.
func expect(ok bool, format string, args ...any) {
	if !ok {
		panic(fmt.Errorf(format, args...))
	}
}

package faults

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"
)

var (
	full       = flag.Bool("full", false, "run every schedule, in a process on each core, and end with the tally")
	deliveries = flag.Int("deliveries", 0, "play random schedules until they have made this many webhook deliveries")
	seed       = flag.Uint64("seed", 0, "replay this random schedule and print its history; with -deliveries, start from it")
	fresh      = flag.Bool("fresh", false, "with -full, start from a seed that is drawn now")

	shard     = flag.Int("shard", 0, "which of the processes of a full run this is")
	shards    = flag.Int("shards", 1, "how many of them there are")
	tallyFile = flag.String("tally", "", "where such a process leaves its tally")
)

// shortRun is how many schedules of each exhaustive search a plain `go test` plays.
const shortRun = 8

func TestMain(m *testing.M) {
	flag.Parse()
	if *full && *tallyFile == "" {
		err := fanOut()
		if err != nil {
			fmt.Println("FAIL:", err)
		}
		fmt.Println(total)
		if err != nil {
			os.Exit(1)
		}
		return
	}
	// One goroutine runs at a time, and nearly all that it allocates is garbage by the next step.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(400)
	m.Run()
	if *tallyFile != "" {
		must(0, os.WriteFile(*tallyFile, must(json.Marshal(total)), 0o600))
	} else if *seed != 0 {
		fmt.Println(total)
	}
}

// fanOut runs this program once on each core, and adds up the tallies.
func fanOut() error {
	dir := must(os.MkdirTemp("", "paidonce-faults"))
	defer os.RemoveAll(dir)
	if *fresh {
		*seed = 1 + rand.Uint64N(1e12)
	}
	if *seed != 0 {
		fmt.Printf("starting from SEED=%d\n", *seed)
	}
	var group errgroup.Group
	tallies := make([]tally, runtime.GOMAXPROCS(0))
	for i := range tallies {
		group.Go(func() error {
			file := filepath.Join(dir, strconv.Itoa(i))
			own := []string{fmt.Sprint("-seed=", *seed), fmt.Sprint("-shard=", i), fmt.Sprint("-shards=", len(tallies)), "-tally=" + file}
			child := exec.CommandContext(context.Background(), must(os.Executable()), slices.Concat(os.Args[1:], own)...)
			child.Stdout, child.Stderr = os.Stdout, os.Stderr
			runErr := child.Run()
			data, readErr := os.ReadFile(file)
			return cmp.Or(runErr, readErr, json.Unmarshal(data, &tallies[i]))
		})
	}
	err := group.Wait()
	for _, t := range tallies {
		total.merge(t)
	}
	return err
}

var shared int

// share runs a subtest in one of the processes.
func share(t *testing.T, name string, run func(*testing.T)) {
	t.Helper()
	shared++
	if shared%*shards == *shard {
		t.Run(name, run)
	}
}

func report(format string, args ...any) {
	if *full || *seed != 0 || testing.Verbose() {
		fmt.Printf(format+"\n", args...)
	}
}

// hold requires that schedules keep every promise, and counts them.
func hold(t *testing.T, schedules iter.Seq[*world]) (n int) {
	t.Helper()
	for w := range schedules {
		n++
		if !total.add(t, w) || !*full && n == shortRun {
			break
		}
	}
	return n
}

// tally counts the schedules that had all their guards.
type tally struct {
	Schedules, Faults, Deliveries, Events, Orders, Messages, Dropped int
	SecondGrants, LostPayments, BlindRepeats, Others                 int
	// Guards counts the stripped guards that were caught.
	Guards int
}

var total tally

// add counts a schedule, and fails the test if it broke a promise.
func (s *tally) add(t *testing.T, w *world) (kept bool) {
	t.Helper()
	s.merge(tally{Schedules: 1, Faults: w.faults, Deliveries: w.deliveries, Events: w.events, Orders: len(w.orders), Messages: len(w.letters), Dropped: w.dropped})
	for _, v := range w.violations {
		*cmp.Or(map[promise]*int{fulfilledOnce: &s.SecondGrants, durable: &s.LostPayments, nothingDropped: &s.LostPayments, noBlindRepeat: &s.BlindRepeats}[v.promise], &s.Others)++
	}
	if len(w.violations) == 0 {
		return true
	}
	t.Errorf("\n%s", w.story())
	if w.seed != 0 {
		t.Errorf("for the whole history: make faults SEED=%d", w.seed)
	}
	return false
}

func (s *tally) merge(t tally) {
	*s = tally{
		s.Schedules + t.Schedules, s.Faults + t.Faults, s.Deliveries + t.Deliveries, s.Events + t.Events, s.Orders + t.Orders, s.Messages + t.Messages, s.Dropped + t.Dropped,
		s.SecondGrants + t.SecondGrants, s.LostPayments + t.LostPayments, s.BlindRepeats + t.BlindRepeats, s.Others + t.Others, s.Guards + t.Guards,
	}
}

func (s tally) String() string {
	return fmt.Sprintf("%d orders, %d distinct events, %d more with no webhook, %d messages to destinations, %d stripped guards caught, %d other violations\n"+
		"%d schedules, %d faults, %d deliveries: %d second grants, %d lost payments, %d blind repeats",
		s.Orders, s.Events, s.Dropped, s.Messages, s.Guards, s.Others, s.Schedules, s.Faults, s.Deliveries, s.SecondGrants, s.LostPayments, s.BlindRepeats)
}

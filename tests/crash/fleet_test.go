package crash_test

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/local/emulator"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/tests/memaws"
	"github.com/paidonce/paidonce/tests/runtimeapi"
)

var functions = []string{"receiver", "consumer", "dispatcher", "sweeper", "api"}

// fleet runs each function's built binary in a few processes, and replaces those that die.
type fleet struct {
	t     *testing.T
	cloud *emulator.Cloud
	dir   string
	// killing turns the killer on.
	killing atomic.Bool
	// idle has a function's free slots. A nil process is yet to be started.
	idle map[string]chan *worker

	mu      sync.Mutex
	workers []*worker
	// cutShort counts each function's invocations that a kill ended.
	cutShort map[string]int
}

type worker struct {
	*runtimeapi.Process
	function string
}

const (
	processesEach = 3
	// oneCallIn AWS calls has its process killed, at a random moment up to killWithin later.
	oneCallIn  = 25
	killWithin = 2 * time.Millisecond
)

// A process's access key is its number, so each call says who makes it.
var caller = regexp.MustCompile(`Credential=(\d+)/`)

func newFleet(t *testing.T) *fleet {
	t.Helper()
	f := &fleet{t: t, dir: t.TempDir(), idle: map[string]chan *worker{}, cutShort: map[string]int{}}
	scenario.Must(t, runtimeapi.Build(t.Context(), f.dir, functions...))
	for _, function := range functions {
		f.idle[function] = make(chan *worker, processesEach)
		for range processesEach {
			f.idle[function] <- nil
		}
	}
	aws := &memaws.Server{}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if m := caller.FindStringSubmatch(r.Header.Get("Authorization")); m != nil && f.killing.Load() {
			number, _ := strconv.Atoi(m[1])
			f.threaten(number)
		}
		aws.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	var err error
	f.cloud, err = emulator.Provision(t.Context(), emulator.Options{Getenv: func(string) string { return front.URL }})
	scenario.Must(t, err)
	t.Cleanup(func() {
		for _, w := range f.workers {
			w.Kill()
		}
		scenario.Must(t, f.cloud.Close())
	})
	return f
}

// threaten may kill a process that is making a call. No function is spared altogether.
func (f *fleet) threaten(number int) {
	f.mu.Lock()
	w := f.workers[number]
	spared := f.cutShort[w.function] == 0
	f.mu.Unlock()
	if spared {
		w.Kill()
	} else if rand.N(oneCallIn) == 0 {
		time.AfterFunc(rand.N(killWithin), w.Kill)
	}
}

func (f *fleet) start(function string) (*worker, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	env := maps.Clone(f.cloud.Env)
	env["AWS_ACCESS_KEY_ID"] = strconv.Itoa(len(f.workers))
	p, err := runtimeapi.Start(f.t.Context(), runtimeapi.Options{Command: []string{filepath.Join(f.dir, function)}, Env: env})
	if err != nil {
		return nil, err
	}
	f.workers = append(f.workers, &worker{p, function})
	return f.workers[len(f.workers)-1], nil
}

// invoke runs a function once. If its process dies first, the answer is the zero value.
func invoke[Out, In any](ctx context.Context, f *fleet, function string, in In) (out Out, err error) {
	w := <-f.idle[function]
	defer func() { f.idle[function] <- w }()
	if w == nil {
		if w, err = f.start(function); err != nil {
			return out, err
		}
	}
	payload, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	answer, err := w.Invoke(ctx, payload)
	if errors.Is(err, runtimeapi.ErrExited) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.cutShort[function]++
		w = nil
		return out, nil
	}
	if err != nil {
		return out, err
	}
	return out, json.Unmarshal(answer, &out)
}

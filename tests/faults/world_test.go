package faults

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/paidonce/paidonce/tests/memaws"
)

var start = time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)

const (
	// horizon is how long work may take to drain, and maxSteps how much it may do meanwhile.
	horizon  = 24 * time.Hour
	maxSteps = 200_000
)

// plan makes every choice in a schedule.
type plan interface {
	// latency is the time that a call or a message takes.
	latency() time.Duration
	// fault says what goes wrong with a call, and for how long if that matters.
	fault(*call) (fault, time.Duration)
	// pick chooses among the steps whose time has come. It may return -1 while an invocation sleeps.
	pick(w *world, ready []*step) int
}

// setting is what a schedule runs under.
type setting struct {
	seed uint64
	plan plan
	// stripped is the guard that the fault layer takes away, if any.
	stripped guard
	// batches lets an invocation take several messages.
	batches bool
	// unbounded lets dispatchers outlive their timeout, and so their lease.
	unbounded bool
	// newTable starts from a table that records no mode yet.
	newTable bool
	// connected starts early, so that providers can be connected before the oldest event that they keep.
	connected bool
}

// world is one schedule. Only the scheduler and the actor that it has just
// resumed touch it; functions reach it through park alone.
type world struct {
	setting
	checker
	t       *testing.T
	cloud   *memaws.Server
	entropy entropy
	// versions has every item as it was ever written, and due the work that is unfinished.
	versions map[string][]memaws.Item
	due      map[string]time.Time
	// writtenAt has the time of each version.
	writtenAt map[string][]time.Time
	// pages is the last answer to each index partition's query.
	pages map[string][]byte
	idle  map[string][]*instance
	// accounts are the connected providers, and dropped counts their events whose webhooks are lost.
	accounts map[string]*account
	dropped  int
	logs     logWatch
	// digests are the texts that reached the alert topic.
	digests []string
	// caller made the call that is taking effect.
	caller *invocation
	// deaf drops the dispatcher's messages.
	deaf bool
	// halted gives the schedule up: nothing starts, functions crash and actors end.
	halted bool

	steps          []*step
	actors         []*actor
	spawned, paces int
	faults         int
	deliveries     int
	history        []string

	mu     sync.Mutex
	parked []*step
	signal chan struct{}
}

// step is one thing that can happen next.
type step struct {
	at    time.Time
	actor *actor
	// name orders the steps that were parked at once.
	name string
	// branches marks a step whose order against the other lane's matters.
	branches bool
	call     *call
	message  *message
	run      func()
}

// actor is a provider, a merchant, an operator or a trigger. Its code runs only while nothing else does.
type actor struct {
	*world
	id   int
	name string
	// lane is 1 or 2 for the workers that are interleaved exhaustively.
	lane int
	// busy is set while it is inside a function.
	busy bool
	// idempotencyKey takes the place of its id as that of its requests.
	idempotencyKey string
	// erasing is the buyer whose erasure it asks for, if any.
	erasing *buyer
	// hasErasure is set if its batch of messages has an erasure in it.
	hasErasure bool
}

// simulate plays a schedule, lets it drain and checks the result.
func simulate(t *testing.T, s setting, play func(*world)) (w *world) {
	t.Helper()
	secrets := configured(t)
	synctest.Test(t, func(t *testing.T) {
		w = newWorld(t, s, secrets)
		play(w)
		w.drain()
		w.plan = &script{}
		w.spawn("operator", 0, 0, w.settleDeliveries)
		w.drain()
		w.act("auditor", w.audit)
		w.retire()
	})
	return w
}

func newWorld(t *testing.T, s setting, secrets map[string]string) *world {
	t.Helper()
	begin := start
	if s.connected {
		begin = start.Add(-connectedFor)
	}
	time.Sleep(time.Until(begin))
	w := &world{
		setting: s, t: t, checker: newChecker(), signal: make(chan struct{}, 1), idle: map[string][]*instance{}, accounts: map[string]*account{},
		versions: map[string][]memaws.Item{}, writtenAt: map[string][]time.Time{}, due: map[string]time.Time{}, pages: map[string][]byte{},
	}
	w.entropy.install(t, s.seed)
	w.provision(secrets)
	return w
}

// run takes steps until there are none left.
func (w *world) run() {
	for {
		synctest.Wait()
		w.admit()
		if len(w.steps) == 0 && len(w.actors) == 0 {
			return
		}
		now, ready := time.Now(), 0
		for ready < len(w.steps) && !w.steps[ready].at.After(now) {
			ready++
		}
		i := -1
		if ready > 0 {
			i = w.plan.pick(w, w.steps[:ready])
		}
		if i < 0 {
			w.wait(ready)
			continue
		}
		s := w.steps[i]
		w.steps = slices.Delete(w.steps, i, i+1)
		w.paces++
		if w.paces == maxSteps {
			w.violate(drains, "", "it never comes to rest")
			w.halted = true
		}
		w.entropy.reseed(w.seed, w.paces)
		switch {
		case !w.halted, s.call == nil && s.actor != nil:
			s.run()
		case s.call != nil:
			s.call.crash()
		}
	}
}

// wait lets time pass until the given step is due or something parks.
func (w *world) wait(next int) {
	var due <-chan time.Time
	if next < len(w.steps) {
		timer := time.NewTimer(time.Until(w.steps[next].at))
		defer timer.Stop()
		due = timer.C
	}
	select {
	case <-due:
	case <-w.signal:
	}
}

// park hands a step to the scheduler, from any goroutine.
func (w *world) park(s *step) {
	w.mu.Lock()
	w.parked = append(w.parked, s)
	w.mu.Unlock()
	select {
	case w.signal <- struct{}{}:
	default:
	}
}

// admit schedules what was parked, in an order that owes nothing to Go's own scheduler.
func (w *world) admit() {
	w.mu.Lock()
	defer w.mu.Unlock()
	slices.SortFunc(w.parked, func(a, b *step) int { return cmp.Or(a.actor.id-b.actor.id, cmp.Compare(a.name, b.name)) })
	for _, s := range w.parked {
		if s.call == nil {
			w.after(0, s)
		} else {
			w.sending(s.call)
			w.after(w.plan.latency(), s)
		}
	}
	w.parked = w.parked[:0]
	select {
	case <-w.signal:
	default:
	}
}

func (w *world) after(delay time.Duration, s *step) {
	s.at = time.Now().Add(delay)
	i, _ := slices.BinarySearchFunc(w.steps, s.at, func(s *step, at time.Time) int { return cmp.Or(s.at.Compare(at), -1) })
	w.steps = slices.Insert(w.steps, i, s)
}

// spawn starts an actor after a delay.
func (w *world) spawn(name string, lane int, delay time.Duration, do func(*actor)) {
	w.after(delay, &step{run: func() { w.launch(name, lane, do) }})
}

func (w *world) launch(name string, lane int, do func(*actor)) {
	w.spawned++
	a := &actor{world: w, id: w.spawned, name: name, lane: lane}
	w.actors = append(w.actors, a)
	go func() {
		defer func() { w.actors = slices.DeleteFunc(w.actors, func(b *actor) bool { return a == b }) }()
		do(a)
	}()
}

// act runs one actor, and all that follows from it without a sweep.
func (w *world) act(name string, do func(*actor)) {
	w.spawn(name, 0, 0, do)
	w.run()
}

// drain runs with the sweeper until no work is left. The minutes in which nothing is due are not swept.
func (w *world) drain() {
	end := time.Now().Add(horizon)
	var tick func()
	tick = func() {
		next := end
		for key, at := range w.due {
			if at.Before(next) && !w.rests(key) {
				next = at
			}
		}
		if !next.After(time.Now()) {
			w.launch("sweeper", 0, (*actor).sweep)
		}
		if time.Now().Before(end) && (next.Before(end) || len(w.steps)+len(w.actors) > 0) {
			w.after(time.Minute, &step{run: tick})
		}
	}
	if w.stripped != theSweeper {
		w.after(time.Minute, &step{run: tick})
	}
	w.run()
}

// sleep gives way to the scheduler.
func (a *actor) sleep(d time.Duration) { a.yield(func(s *step) { a.after(d, s) }) }

// yield waits for a step that it gives to schedule.
func (a *actor) yield(schedule func(*step)) {
	resume := make(chan struct{})
	schedule(&step{actor: a, name: "~", run: func() { close(resume) }})
	<-resume
	if a.halted {
		runtime.Goexit()
	}
}

func (w *world) log(who, format string, args ...any) {
	w.history = append(w.history, time.Now().UTC().Format("15:04:05.000  ")+who+"  "+fmt.Sprintf(format, args...))
}

// story is the first violation, after the lines of the history that bear on it.
func (w *world) story() string {
	v, lines := w.violations[0], w.history
	if len(w.orders) > 2 {
		lines = slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !strings.Contains(line, v.about) })
	}
	lines = lines[max(len(lines)-1000, 0):]
	return fmt.Sprintf("%s\n%s (%d violations in all)", strings.Join(lines, "\n"), v, len(w.violations))
}

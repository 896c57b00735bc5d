package faults

import (
	"iter"
	"maps"
	"slices"
	"testing"
	"time"
)

// script is a plan in which calls take no time. The zero value has no faults.
type script struct {
	// choices says which lane goes, 0 or 1, each time that both can. Past its
	// end the lanes take turns if alternate is set, and otherwise the first one goes.
	choices   []int
	alternate bool
	chosen    int
	// inject befalls the call with the number target. possible lists what each call could have had.
	inject   fault
	target   int
	possible [][]fault
}

func (*script) latency() time.Duration { return 0 }

func (s *script) fault(c *call) (fault, time.Duration) {
	if c.op == query && !c.holdsWork(c.keys[0]) { // A sweep makes dozens of these, all alike.
		return "", 0
	}
	s.possible = append(s.possible, c.possible())
	if len(s.possible)-1 == s.target {
		return s.inject, pastLease
	}
	return "", 0
}

// pastLease is longer than a lease and than any function's timeout.
const pastLease = 70 * time.Second

func (s *script) pick(w *world, ready []*step) int {
	if i := slices.IndexFunc(ready, func(s *step) bool { return !s.branches }); i >= 0 {
		return i
	}
	var next [2]int
	for lane := range next {
		next[lane] = slices.IndexFunc(ready, func(s *step) bool { return s.actor.lane == lane+1 })
	}
	// A worker that is backing off has a next call too.
	for _, a := range w.actors {
		if a.busy && a.lane != 0 && !slices.ContainsFunc(w.steps, func(s *step) bool { return s.actor == a }) {
			return -1
		}
	}
	if next[0] < 0 || next[1] < 0 {
		return max(next[0], next[1], 0)
	}
	if s.chosen == len(s.choices) {
		s.choices = append(s.choices, 0)
		if s.alternate {
			s.choices[s.chosen] = s.chosen % 2
		}
	}
	s.chosen++
	return next[s.choices[s.chosen-1]]
}

// race sets a scene, and returns what its two workers then do.
type race func(*world) (first, second deed)

func (r race) play(t *testing.T, s *script, stripped guard) *world {
	t.Helper()
	return simulate(t, setting{plan: &script{}, stripped: stripped}, func(w *world) {
		first, second := r(w)
		w.plan, w.deaf = s, false
		w.spawn("first", 1, 0, first)
		w.spawn("second", 2, 0, second)
	})
}

// interleavings plays every order of the two workers' calls to the table and the destination.
func (r race) interleavings(t *testing.T, stripped guard) iter.Seq[*world] {
	t.Helper()
	return func(yield func(*world) bool) {
		for s := (&script{}); yield(r.play(t, s, stripped)); {
			last := len(s.choices) - 1
			for last >= 0 && s.choices[last] == 1 {
				last--
			}
			if last < 0 {
				return
			}
			s = &script{choices: append(s.choices[:last], 1)}
		}
	}
}

// singleFaults plays every fault at every call, with one worker after the other and with the two in step.
func (r race) singleFaults(t *testing.T, stripped guard) iter.Seq[*world] {
	t.Helper()
	return r.faultsInStep(t, stripped, false, true)
}

// faultsInStep plays every fault at every call, once for each answer to whether the workers are in step.
func (r race) faultsInStep(t *testing.T, stripped guard, inStep ...bool) iter.Seq[*world] {
	t.Helper()
	return func(yield func(*world) bool) {
		for _, alternate := range inStep {
			clean := &script{alternate: alternate}
			r.play(t, clean, stripped)
			for target, faults := range clean.possible {
				for _, f := range faults {
					w := r.play(t, &script{alternate: alternate, inject: f, target: target}, stripped)
					if w.faults != 1 {
						t.Fatalf("call %d was not reached", target)
					}
					if !yield(w) {
						return
					}
				}
			}
		}
	}
}

func TestPromisesHoldInEveryInterleaving(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(races())) {
		share(t, name, func(t *testing.T) {
			t.Helper()
			report("%s: %d interleavings", name, hold(t, races()[name].interleavings(t, "")))
		})
	}
}

func TestPromisesHoldUnderEverySingleFault(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(races())) {
		share(t, name, func(t *testing.T) {
			t.Helper()
			report("%s: %d single faults", name, hold(t, races()[name].singleFaults(t, "")))
		})
	}
}

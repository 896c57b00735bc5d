package faults

import (
	"cmp"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// stormLength is how long faults go on. Every story has begun by then.
const stormLength = 30 * time.Minute

// storm is a seeded plan. Each seed has its own rates, and leaves some kinds of
// fault out, so that the rest come often enough to meet each other.
type storm struct {
	dice
	awsRate, destinationRate float64
	spared                   map[fault]bool
}

func newStorm(d dice) *storm {
	return &storm{d, oneOf(d, 0.01, 0.03, 0.1, 0.25), oneOf(d, 0.05, 0.3, 0.8), map[fault]bool{}}
}

func (s *storm) latency() time.Duration { return time.Millisecond + s.upTo(15*time.Millisecond) }

func (*storm) pick(*world, []*step) int { return 0 }

func (s *storm) fault(c *call) (fault, time.Duration) {
	rate := s.awsRate
	switch {
	case c.op == pull:
		rate = min(s.destinationRate, 0.3)
	case c.target == "":
		rate = s.destinationRate
	case c.op == query: // One sweep makes dozens.
		rate /= 10
	}
	if time.Since(start) > stormLength || s.Float64() > rate || len(c.possible()) == 0 {
		return "", 0
	}
	f := oneOf(s.dice, c.possible()...)
	if _, drawn := s.spared[f]; !drawn {
		s.spared[f] = s.oneIn(3)
	}
	if s.spared[f] {
		return "", 0
	}
	// The longest is past a client token's ten minutes, and within a lookup's settling time.
	return f, s.upTo(oneOf(s.dice, 100*time.Millisecond, 5*time.Second, 2*time.Minute, 12*time.Minute))
}

// connectedEvery is how many seeds there are for each that connects the providers.
const connectedEvery = 3

func playSeed(t *testing.T, seed uint64, stripped guard) *world {
	t.Helper()
	s := setting{seed: seed, plan: newStorm(dice{rand.New(rand.NewPCG(seed, 1))}), stripped: stripped, batches: true, unbounded: seed%2 == 0, newTable: seed%5 == 0}
	s.connected = seed%connectedEvery == 0
	return simulate(t, s, func(w *world) {
		d := dice{rand.New(rand.NewPCG(seed, 2))}
		if s.connected {
			w.connectAll(d)
		}
		mix(w, d)
	})
}

// seeded plays count seeds, a stride apart.
func seeded(t *testing.T, stripped guard, first, stride, count uint64) iter.Seq[*world] {
	t.Helper()
	return func(yield func(*world) bool) {
		for i := range count {
			if !yield(playSeed(t, first+i*stride, stripped)) {
				return
			}
		}
	}
}

func TestPromisesHoldInRandomSchedules(t *testing.T) {
	if *seed != 0 && *deliveries == 0 {
		w := playSeed(t, *seed, "")
		report("%s", strings.Join(w.history, "\n"))
		total.add(t, w)
		return
	}
	goal, schedules := total.Deliveries + (cmp.Or(*deliveries, 1000)+*shards-1) / *shards, 0
	for w := range seeded(t, "", max(*seed, 1)+uint64(*shard), uint64(*shards), math.MaxUint64) {
		schedules++
		if !total.add(t, w) || total.Deliveries >= goal {
			report("random mixes: %d schedules, up to seed %d", schedules, w.seed)
			return
		}
	}
}

func TestSeedReplaysExactly(t *testing.T) {
	for first := range seeded(t, "", uint64(1+*shard), uint64(*shards), 3) {
		again := playSeed(t, first.seed, "")
		if slices.Equal(first.history, again.history) {
			continue
		}
		i := 0
		for i < min(len(first.history), len(again.history))-1 && first.history[i] == again.history[i] {
			i++
		}
		t.Fatalf("seed %d went two ways after\n%s\nonce: %s\nthen: %s", first.seed, strings.Join(first.history[max(i-10, 0):i], "\n"), first.history[i], again.history[i])
	}
}

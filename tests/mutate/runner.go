package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paidonce/paidonce/tests/mutate/toggle"
)

// suite is one package's tests, the cheapest first.
type suite struct {
	folder, program string
	tests           []*test
}

// test is a top-level test, and what a run of it with no mutant showed.
type test struct {
	name string
	// cost is the processor time that it used.
	cost time.Duration
	// reaches has the ids of the mutants that would have given another value in it.
	reaches map[int]bool
}

// runner judges mutants.
type runner struct {
	scratch string
	suites  []suite
}

// newRunner builds the tests of some folders with all mutants in them, and runs each test once with none active.
func newRunner(ctx context.Context, scratch string, folders []string, mutants []*mutant) (*runner, error) {
	r := &runner{scratch: scratch}
	files := combine(mutants)
	for _, folder := range folders {
		if tests, _ := filepath.Glob(filepath.Join(folder, "*_test.go")); len(tests) == 0 {
			continue
		}
		program, err := build(ctx, scratch, folder, files)
		if err != nil {
			return nil, err
		}
		names, err := exec.CommandContext(ctx, program, "-test.list=^(Test|Fuzz|Example)").Output()
		if err != nil {
			return nil, fmt.Errorf("list the tests of %s: %w", folder, err)
		}
		s := suite{folder: filepath.Clean(folder), program: program}
		for name := range strings.FieldsSeq(string(names)) {
			s.tests = append(s.tests, &test{name: name, reaches: map[int]bool{}})
		}
		if err := inParallel(ctx, s.tests, s.measure); err != nil {
			return nil, err
		}
		slices.SortStableFunc(s.tests, func(a, b *test) int { return cmp.Compare(a.cost, b.cost) })
		r.suites = append(r.suites, s)
	}
	return r, nil
}

// inParallel does some work for each item, as many at once as there are workers.
func inParallel[T any](ctx context.Context, items []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(*workers)
	for _, item := range items {
		group.Go(func() error { return work(ctx, item) })
	}
	return group.Wait()
}

// measure checks that a test passes by itself, and learns what it costs and reaches.
func (s suite) measure(ctx context.Context, t *test) error {
	listPath := s.program + "." + t.name
	if err := os.WriteFile(listPath, nil, 0o600); err != nil {
		return err
	}
	result, used, err := s.run(ctx, []*test{t}, patience, toggle.ListVariable+"="+listPath)
	if err != nil {
		return err
	}
	if result != survived {
		return fmt.Errorf("%s in %s does not pass without a mutant", t.name, s.folder)
	}
	t.cost = used
	list, err := os.ReadFile(listPath)
	if err != nil {
		return err
	}
	for field := range strings.FieldsSeq(string(list)) {
		id, err := strconv.Atoi(field)
		if err != nil {
			return err
		}
		t.reaches[id] = true
	}
	return nil
}

// judge sets a mutant's outcome. Its own package's tests go first, as they are the likeliest to kill it.
func (r *runner) judge(ctx context.Context, m *mutant) error {
	if m.outcome == invalid {
		return nil
	}
	suites := slices.Clone(r.suites)
	if own := slices.IndexFunc(suites, func(s suite) bool { return s.folder == m.folder() }); own >= 0 {
		suites[0], suites[own] = suites[own], suites[0]
	}
	m.outcome = unreached
	for _, s := range suites {
		s, err := r.narrow(ctx, s, m)
		if err != nil && strings.Contains(err.Error(), ".go:") {
			m.outcome = invalid
			return nil
		}
		if err != nil {
			return err
		}
		if err := s.try(ctx, m); err != nil || m.outcome == killed {
			return err
		}
	}
	return nil
}

// narrow returns the part of a suite that reaches a mutant. One that is not in the combined program gets a quick build, and all tests.
func (r *runner) narrow(ctx context.Context, s suite, m *mutant) (suite, error) {
	if m.edits != nil {
		s.tests = slices.DeleteFunc(slices.Clone(s.tests), func(t *test) bool { return !t.reaches[m.id] })
		return s, nil
	}
	var err error
	files := overlay{m.file.path: m.mutated(0, len(m.file.text))}
	s.program, err = build(ctx, r.scratch, s.folder, files, "-gcflags=./...=-N -l -dwarf=false")
	return s, err
}

// try runs the tests on a mutant until one kills it. The batches grow, since most mutants die early and each start has a cost.
func (s suite) try(ctx context.Context, m *mutant) error {
	for rest, size := s.tests, 2; len(rest) > 0 && m.outcome != killed; size *= 2 {
		batch := rest[:min(size, len(rest))]
		rest = rest[len(batch):]
		budget := 2 * time.Second
		for _, t := range batch {
			budget += 5 * t.cost
		}
		result, _, err := s.run(ctx, batch, budget, toggle.ActiveVariable+"="+strconv.Itoa(m.id))
		if err != nil {
			return err
		}
		if result == killed || m.outcome != timedOut {
			m.outcome = result
		}
	}
	return nil
}

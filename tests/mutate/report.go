package main

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

//go:embed equivalent.txt
var equivalentList string

// parseEquivalents returns the keys of the mutants that cannot change behavior.
// Each paragraph of the list is a reason, in lines that start with #, and then the keys that it covers.
func parseEquivalents(list string) ([]string, error) {
	var keys []string
	hasReason := false
	for line := range strings.Lines(list) {
		line = strings.TrimSpace(line)
		switch {
		case line == "":
			hasReason = false
		case strings.HasPrefix(line, "#"):
			hasReason = true
		case !hasReason:
			return nil, fmt.Errorf("equivalent.txt gives no reason for: %s", line)
		default:
			keys = append(keys, line)
		}
	}
	return keys, nil
}

// reportUnused names the entries of the list whose line has changed or gone.
func reportUnused(w io.Writer, mutants []*mutant, equivalents []string) {
	for _, key := range equivalents {
		if !slices.ContainsFunc(mutants, func(m *mutant) bool { return m.key() == key }) {
			fmt.Fprintf(w, "equivalent.txt lists a mutant that no longer exists: %s\n", key)
		}
	}
}

// tally counts mutants by what became of them.
type tally struct{ killed, survived, equivalent, invalid int }

func (t *tally) add(result outcome, listed bool) {
	switch {
	case result == invalid:
		t.invalid++
	case result == killed:
		t.killed++
	case listed:
		t.equivalent++
	default:
		t.survived++
	}
}

// score is the percentage killed, of the mutants that compile and may change behavior.
func (t *tally) score() float64 {
	if t.survived == 0 {
		return 100
	}
	return 100 * float64(t.killed) / float64(t.killed+t.survived)
}

func (t *tally) print(w io.Writer, name string) {
	fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\t%.1f%%\n", name, t.killed, t.survived, t.equivalent, t.invalid, t.score())
}

// reportIfAlive names a mutant that counts against the score.
func reportIfAlive(w io.Writer, m *mutant, equivalents []string) {
	if m.outcome != killed && m.outcome != invalid && !slices.Contains(equivalents, m.key()) {
		fmt.Fprintf(w, "%s: %s: %s\n", m.position(), m.outcome, m.key())
	}
}

// report prints the tally. It fails under the threshold, and if a test disproves an entry of the list.
func report(w io.Writer, mutants []*mutant, equivalents []string, threshold float64) error {
	var problems []error
	var total tally
	byFolder := map[string]*tally{}
	for _, m := range mutants {
		listed := slices.Contains(equivalents, m.key())
		if byFolder[m.folder()] == nil {
			byFolder[m.folder()] = &tally{}
		}
		byFolder[m.folder()].add(m.outcome, listed)
		total.add(m.outcome, listed)
		if listed && m.outcome == killed {
			problems = append(problems, fmt.Errorf("%s: a test kills a mutant that equivalent.txt lists: %s", m.position(), m.key()))
		}
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\npackage\tkilled\tsurvived\tequivalent\tdo not compile\tscore")
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		byFolder[folder].print(table, folder)
	}
	total.print(table, "total")
	problems = append(problems, table.Flush())
	if total.score() < threshold {
		problems = append(problems, fmt.Errorf("%.2f%% of the mutants died, and %g%% must", total.score(), threshold))
	}
	return errors.Join(problems...)
}

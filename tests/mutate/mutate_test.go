package main

import (
	"go/token"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shop is a package with each kind of operator, and tests of some.
const shop = "testdata/shop"

func TestOnlyAFailingOrLoopingTestKillsAMutant(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it builds and runs a package")
	}
	mutants, err := findMutants(t.Context(), []string{shop})
	must(t, err)
	r, err := newRunner(t.Context(), t.TempDir(), []string{shop}, mutants)
	must(t, err)
	got := map[string]outcome{}
	for _, m := range mutants {
		must(t, r.judge(t.Context(), m))
		got[m.key()] = m.outcome
	}
	want := map[string]outcome{
		"const limit = 1 «+ to -» 2":        killed,
		"const size uint = 1 «+ to -» 2":    invalid,
		"case n «< to >=» limit:":           killed,
		"case n «< to <=» limit:":           unreached,
		`return "hello " «+ to -» name`:     invalid,
		"return price «* to /» quantity":    killed,
		"return «- to +»n":                  survived,
		"return 2 «* to /» time.Second":     killed,
		"return paid «&& to ||» stocked":    killed,
		"return member «|| to &&» invited":  survived,
		"for i := 0; i «!= to ==» n; i++ {": killed,
		"for i := 0; i != n; i«++ to --» {": killed,
		"return n «% to *» 2":               unreached,
		"return a «- to +» b - c":           killed,
		"return a - b «- to +» c":           unreached,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyKillsRaiseTheScoreAndTheListIsDistrusted(t *testing.T) {
	t.Parallel()
	file := &source{path: "shop.go", text: []byte("n < limit")}
	first := &mutant{file: file, offset: 2, from: token.LSS, to: token.GEQ, outcome: killed}
	second := &mutant{file: file, offset: 2, from: token.LSS, to: token.LEQ}
	listed := []string{"n «< to <=» limit"}
	for _, c := range []struct {
		second      outcome
		equivalents []string
		passes      bool
	}{
		{killed, nil, true}, {invalid, nil, true}, {survived, listed, true},
		{survived, nil, false}, {unreached, nil, false}, {timedOut, nil, false}, {killed, listed, false},
	} {
		second.outcome = c.second
		if err := report(io.Discard, []*mutant{first, second}, c.equivalents, 95); (err == nil) != c.passes {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestEveryExcludedMutantNeedsAReason(t *testing.T) {
	t.Parallel()
	_, err := parseEquivalents(equivalentList)
	must(t, err)
	if _, err := parseEquivalents("# A reason.\nfirst\n\nsecond\n"); err == nil || !strings.Contains(err.Error(), "second") {
		t.Errorf("got %v", err)
	}
}

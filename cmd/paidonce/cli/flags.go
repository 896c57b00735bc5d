package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/cmd/paidonce/parse"
	"github.com/paidonce/paidonce/shared/app/wire"
)

// parsed is a flag that hands its text to a function.
type parsed struct {
	kind, text string
	set        func(string) error
}

func (p *parsed) String() string { return p.text }
func (p *parsed) Type() string   { return p.kind }
func (p *parsed) Set(text string) error {
	p.text = text
	return p.set(text)
}

func textFlag[S ~string](cmd *cobra.Command, to *S, name, usage string) {
	cmd.Flags().Var(&parsed{"text", string(*to), func(text string) error { *to = S(text); return nil }}, name, usage)
}

// nonEmptyFlag is for text that must not be taken as absent when a script's variable is not set.
func nonEmptyFlag(cmd *cobra.Command, to *string, name, usage string) {
	cmd.Flags().Var(nonEmptyValue("text", to, "must not be empty"), name, usage)
}

func fileFlag(cmd *cobra.Command, to *string, name, usage string) {
	cmd.Flags().Var(nonEmptyValue("file", to, "must name a file"), name, usage)
}

func nonEmptyValue(kind string, to *string, complaint string) *parsed {
	return &parsed{kind, "", func(text string) error {
		*to = text
		if text == "" {
			return errors.New(complaint)
		}
		return nil
	}}
}

// wholeFlag takes only decimal. The library's own flag would read 010 as 8.
func wholeFlag[N int | int64](cmd *cobra.Command, to *N, name, usage string) {
	cmd.Flags().Var(&parsed{"number", only(*to != 0, number(*to)), func(text string) error {
		n, err := strconv.ParseInt(text, 10, 64)
		*to = N(n)
		if err != nil {
			return errors.New("must be a whole number")
		}
		return nil
	}}, name, usage)
}

// units is a name, and how many of it. The quantity is zero if none was given.
type units struct {
	name     string
	quantity int64
}

// unitsFlag collects each NAME or NAME/QUANTITY, which is unambiguous because no name holds a slash. An empty value adds nothing.
func unitsFlag(cmd *cobra.Command, to *[]units, name, usage string) {
	cmd.Flags().Var(&parsed{"stringArray", "", func(text string) error {
		what, count, counted := strings.Cut(text, "/")
		quantity, err := strconv.ParseInt(count, 10, 64)
		if counted && (what == "" || err != nil || quantity < 1) {
			return errors.New("must be a name, or a name and a quantity of 1 or more, such as seats/5")
		}
		if what != "" {
			*to = append(*to, units{what, quantity})
		}
		return nil
	}}, name, usage)
}

func choiceFlag[S ~string](cmd *cobra.Command, to *S, name, usage string, choices ...S) {
	names := each(choices, word)
	cmd.Flags().Var(&parsed{"word", string(*to), func(text string) error {
		*to = S(strings.ToLower(text))
		if !slices.Contains(choices, *to) {
			return errors.New("must be one of " + strings.Join(names, ", "))
		}
		return nil
	}}, name, usage+": "+strings.Join(names, ", "))
	must(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)))
}

func secondsFlag(cmd *cobra.Command, name, usage string, set func(seconds int)) {
	cmd.Flags().Var(&parsed{"duration", "", func(text string) error {
		days, inDays := strings.CutSuffix(text, "d")
		d, err := time.ParseDuration(text)
		if n, bad := strconv.ParseUint(days, 10, 16); inDays && bad == nil {
			d = time.Duration(n) * 24 * time.Hour
			err = nil
		}
		if err != nil || d < 0 || d%time.Second != 0 {
			return errors.New("must be a time such as 90s, 15m, 24h or 7d")
		}
		set(int(d / time.Second))
		return nil
	}}, name, usage)
}

func keepOldFlag(cmd *cobra.Command, r *wire.Rotation) {
	secondsFlag(cmd, "keep-old", "how long the old secret stays valid; 0 ends it now (default 24h)", func(seconds int) { r.KeepOld = &seconds })
}

func parseDate(c parse.Calendar, text string) (parse.Moment, error) {
	m, err := c.Parse(text)
	if errors.Is(err, parse.ErrAmbiguousDate) {
		return m, fmt.Errorf("%w; write it as YYYY-MM-DD", err)
	}
	return m, err
}

// dateFlag takes a time in UTC, unless it has an offset.
func dateFlag(cmd *cobra.Command, name, usage string, set func(parse.Moment)) {
	cmd.Flags().Var(&parsed{"date", "", func(text string) error {
		m, err := parseDate(parse.Calendar{}, text)
		set(m)
		return err
	}}, name, usage)
}

// dateRange is --since and --until, which are read once --timezone is known.
type dateRange struct{ since, until, zone string }

func (d *dateRange) flags(cmd *cobra.Command) {
	textFlag(cmd, &d.since, "since", "from this `date` or time on, such as 2027-01-31")
	textFlag(cmd, &d.until, "until", "up to and including this `date`, or up to this time")
	textFlag(cmd, &d.zone, "timezone", "the time `zone` for dates that have no offset, such as Europe/Berlin (default UTC)")
}

func (d *dateRange) parse() (parse.Span, *time.Location, error) {
	zone, err := time.LoadLocation(d.zone)
	if err != nil {
		return parse.Span{}, nil, fail(exitInput, "--timezone %q is not a zone such as UTC or Europe/Berlin", d.zone)
	}
	read := func(flag, text string) (m parse.Moment, err error) {
		if text != "" {
			m, err = parseDate(parse.Calendar{Zone: zone}, text)
			if err != nil {
				err = fail(exitInput, "%s %q %w", flag, text, err)
			}
		}
		return m, err
	}
	since, sinceErr := read("--since", d.since)
	until, untilErr := read("--until", d.until)
	err = cmp.Or(sinceErr, untilErr)
	if err == nil && d.until != "" && !since.Start.Before(until.End) {
		err = fail(exitInput, "--since must come before --until")
	}
	return parse.Span{Since: since.Start, Until: until.End}, zone, err
}

func noteFlag(cmd *cobra.Command, n *wire.Note) {
	textFlag(cmd, &n.Note, "note", "the reason, which is recorded with your key's name")
	require(cmd, "note")
}

func require(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		must(cmd.MarkFlagRequired(name))
		cmd.Flag(name).Usage += " (required)"
	}
}

// must is for errors that only a misspelt flag in this package can cause.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// override replaces a setting if its flag was given.
func override[V any](cmd *cobra.Command, flag string, setting *V, value V) {
	if cmd.Flags().Changed(flag) {
		*setting = value
	}
}

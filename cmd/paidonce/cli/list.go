package cli

import (
	"context"
	"fmt"
	"iter"

	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
)

// filters are a list's query parameters, which its flags fill in.
type filters map[string]*string

func (f filters) add(name string) *string {
	f[name] = new(string)
	return f[name]
}

// list makes a command that pages through a route.
func list[V any](a *app, h help, t table[V], pattern string, f filters) *cobra.Command {
	var dates dateRange
	var oldest, all bool
	limit := 50
	cmd := a.remote(h, func(ctx context.Context, args []string) error {
		span, _, err := dates.parse()
		if err != nil {
			return err
		}
		if limit < 1 {
			return fail(exitInput, "--limit must be at least 1")
		}
		window := wire.Window{Since: span.Since, Until: span.Until, Oldest: oldest, Limit: min(limit, wire.MaxLimit-1) + 1}
		if all {
			window.Limit = wire.MaxLimit
		}
		values := map[string]string{}
		for name, value := range f {
			values[name] = *value
		}
		items := client.All[V](ctx, a.api, route(pattern, firstArgument(args)), client.Query(window, values))
		more := false
		err = stream(a, t, func(yield func(V, error) bool) {
			n := 0
			for item, err := range items {
				more = !all && n == limit && err == nil
				if more || !yield(item, err) {
					return
				}
				n++
			}
		})
		if more {
			a.note("There are more than these %d; pass --limit or --all.", limit)
		}
		return err
	})
	dates.flags(cmd)
	wholeFlag(cmd, &limit, "limit", "show at most this many items")
	cmd.Flags().BoolVar(&all, "all", false, "show every item, with no limit")
	cmd.Flags().BoolVar(&oldest, "oldest-first", false, "start with the oldest")
	cmd.MarkFlagsMutuallyExclusive("limit", "all")
	return cmd
}

// listWhole makes a command for a short list that has no pages.
func listWhole[V any](a *app, h help, t table[V], path string) *cobra.Command {
	return a.remote(h, func(ctx context.Context, _ []string) error { return stream(a, t, client.All[V](ctx, a.api, path, nil)) })
}

// stream writes items as they come, as a table or as a JSON array. After an error the array is left open.
func stream[V any](a *app, t table[V], items iter.Seq2[V, error]) error {
	s := a.screen()
	n := 0
	for item, err := range items {
		switch {
		case err != nil:
		case a.json && n == 0:
			err = writeJSON(a.Out, "[\n", item, "")
		case a.json:
			err = writeJSON(a.Out, ",\n", item, "")
		case n == 0:
			t.one(s, item)
		default:
			s.row(t.cells(item)...)
			if n%wire.MaxLimit == 0 {
				err = s.w.Flush()
			}
		}
		n++
		if err != nil {
			_ = s.w.Flush() // The first error is the one to report.
			return err
		}
	}
	switch {
	case a.json:
		_, err := fmt.Fprintln(a.Out, only(n == 0, "[")+only(n > 0, "\n")+"]")
		return err
	case n == 0:
		a.note("None.")
	}
	return s.w.Flush()
}

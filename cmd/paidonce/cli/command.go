package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/shared/client"
)

// help describes a command. Its usage also says how many arguments it takes,
// and the first line of about is its summary.
type help struct{ usage, about, examples string }

type body = func(ctx context.Context, args []string) error

func indent(lines string) string { return "  " + strings.ReplaceAll(lines, "\n", "\n  ") }

// group makes a command that only holds others. Its examples are the first of each.
func group(name, about string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: about, SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			if like := cmd.SuggestionsFor(args[0]); len(like) > 0 {
				return fmt.Errorf("there is no command %q; did you mean %s?", args[0], strings.Join(like, " or "))
			}
			return fmt.Errorf("there is no command %q", args[0])
		},
	}
	var examples []string
	for _, sub := range commands {
		examples = append(examples, strings.SplitN(sub.Example, "\n", 2)[0])
	}
	cmd.Example = strings.Join(examples, "\n")
	cmd.AddCommand(commands...)
	return cmd
}

// offline makes a command that needs no stack.
func (a *app) offline(h help, run body) *cobra.Command {
	short, _, _ := strings.Cut(h.about, "\n")
	wanted := strings.Fields(h.usage)[1:]
	cmd := &cobra.Command{
		Use: h.usage, Short: short, Long: h.about, Example: indent(h.examples),
		// The messages repeat no argument, since a stray one may be a secret.
		Args: func(_ *cobra.Command, args []string) error {
			switch n := len(args); {
			case n < len(wanted) && !strings.HasPrefix(wanted[n], "["):
				return fmt.Errorf("%s is missing", wanted[n])
			case n > len(wanted) && !strings.HasSuffix(h.usage, "...]"):
				return fmt.Errorf("too many arguments for %q", h.usage)
			case slices.Contains(args, ""):
				return fmt.Errorf("an argument of %q is empty", h.usage)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			a.started = true
			return run(cmd.Context(), args)
		},
	}
	cmd.Flags().SortFlags = false
	return cmd
}

// remote makes a command that calls a stack.
func (a *app) remote(h help, run body) *cobra.Command {
	return a.offline(h, func(ctx context.Context, args []string) error {
		if err := a.chooseStack(); err != nil {
			return err
		}
		return run(ctx, args)
	})
}

// ask makes a command that shows one answer. The id is its first argument, if it has one.
func ask[V any](a *app, h help, draw func(screen, V), call func(ctx context.Context, id string) (V, error)) *cobra.Command {
	return a.remote(h, func(ctx context.Context, args []string) error {
		view, err := call(ctx, firstArgument(args))
		if err != nil {
			return err
		}
		return show(a, view, draw)
	})
}

// firstArgument returns "" if there is none.
func firstArgument(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// route fills the {id} in a route.
func route(pattern, id string) string { return strings.Replace(pattern, "/{id}", client.Path(id), 1) }

// get makes a command that shows what is at a route.
func get[V any](a *app, h help, draw func(screen, V), pattern string) *cobra.Command {
	return ask(a, h, draw, func(ctx context.Context, id string) (V, error) { return client.Get[V](ctx, a.api, route(pattern, id)) })
}

// post makes a command that posts a request, which its flags fill in, to a route.
func post[V, B any](a *app, h help, draw func(screen, V), pattern string, request *B) *cobra.Command {
	return ask(a, h, draw, func(ctx context.Context, id string) (V, error) {
		return client.Post[V](ctx, a.api, route(pattern, id), request)
	})
}

// existing reads a record that a command is about to change. It is zero if there is none yet.
func existing[V any](ctx context.Context, a *app, path string) (view V, found bool, err error) {
	view, err = client.Get[V](ctx, a.api, path)
	if exitCode(err) == exitNotFound {
		return view, false, nil
	}
	return view, err == nil, err
}

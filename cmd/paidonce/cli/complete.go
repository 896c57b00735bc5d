package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

// nameLists has the list that completes each placeholder of an argument or a flag.
var nameLists = map[string]string{
	"endpoint": "/v1/endpoints", "destination": "/v1/destinations", "product": "/v1/products", "key": "/v1/keys",
	"order": "/v1/orders", "event": "/v1/events", "review": "/v1/reviews?status=open",
}

type named struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// completeNames gives every argument and flag under a command the completion that its placeholder calls for.
func (a *app) completeNames(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		a.completeNames(sub)
	}
	placeholders := strings.Fields(cmd.Use)[1:]
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= len(placeholders) && !strings.HasSuffix(cmd.Use, "...]") {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.complete(cmd.Context(), strings.ToLower(strings.Trim(placeholders[min(len(args), len(placeholders)-1)], "[.]")))
	}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if _, taken := cmd.GetFlagCompletionFunc(f.Name); !taken {
			placeholder, _ := pflag.UnquoteUsage(f)
			must(cmd.RegisterFlagCompletionFunc(f.Name, func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
				return a.complete(cmd.Context(), placeholder)
			}))
		}
	})
}

func (a *app) complete(ctx context.Context, placeholder string) (names []string, _ cobra.ShellCompDirective) {
	switch placeholder {
	case "file":
		return nil, cobra.ShellCompDirectiveDefault
	case "folder":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case "provider":
		return connectable(), cobra.ShellCompDirectiveNoFileComp
	case "story":
		return each(sample.AllStories(), word), cobra.ShellCompDirectiveNoFileComp
	}
	if path := nameLists[placeholder]; path != "" && a.chooseStack() == nil {
		ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		page, _ := client.Get[wire.Page[named]](ctx, a.api, path) // A shell has no place to show an error.
		for _, item := range page.Items {
			// A shell may expand what it is offered.
			if name := item.ID + item.Name; safe(name) == name && !strings.ContainsAny(name, "$`\\\"'(){}<>|&;!*~") {
				names = append(names, name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

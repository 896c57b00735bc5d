// Package cli is the paidonce command, a file for each group of commands.
package cli

import (
	"context"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/paidonce/paidonce/shared/client"
)

// Process is all that a command knows of the process that runs it.
type Process struct {
	Version   string
	Args      []string
	In        io.Reader
	Out, Err  io.Writer
	Getenv    func(string) string
	ConfigDir func() (string, error)
}

// app is one run of the command.
type app struct {
	Process
	json bool
	// api is set before the body of a remote command runs.
	api *client.Client
	// started is set once the command line has been understood, and stdinTaken once stdin has been read.
	started, stdinTaken bool
}

// Run carries out a command line and returns its exit code.
func Run(ctx context.Context, p Process) int {
	a := &app{Process: p}
	root := a.root()
	root.SetArgs(append([]string{}, p.Args...)) // Given nil, cobra reads os.Args.
	cmd, err := root.ExecuteContextC(ctx)
	return a.exit(ctx, cmd, err)
}

func (a *app) root() *cobra.Command {
	root := group("paidonce", "Take payment webhooks and fulfill each order once")
	root.Long = root.Short + ".\n\nCommands call the stack that login saved, or the one in PAIDONCE_URL with the key in PAIDONCE_API_KEY."
	root.Example = indent("paidonce dev\npaidonce login paidonce-test\npaidonce reviews list")
	root.Version = a.Version
	root.SilenceUsage = true
	root.SilenceErrors = true
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "write JSON, for scripts")
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	section("Try it", a.dev(), a.demo(), a.send())
	section("Set up", a.login(), a.logout(), a.whoami(), a.connectProvider(), a.disconnect(), a.endpoints(), a.destinations(), a.products(), a.apply(), a.printConfig(), a.keys(), a.doctor())
	section("Every day", a.status(), a.search(), a.reviews(), a.orders(), a.payments(), a.customers(), a.licenses(), a.events(), a.deliveries(), a.catchUp())
	section("Accounting", a.reconcile(), a.export())
	section("After a restore", a.repair())
	root.AddCommand(a.version())
	a.completeNames(root)
	return root
}

type build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (a *app) version() *cobra.Command {
	return a.offline(help{"version", "Print this program's version", "paidonce version"}, func(context.Context, []string) error {
		return show(a, build{a.Version, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}, func(s screen, b build) {
			s.say("paidonce %s (%s, %s)", b.Version, b.Go, b.Platform)
		})
	})
}

package cli

import (
	"context"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progress shows one stage of a long command at a time, if stderr is a terminal.
type progress struct {
	*app
	bar *progressbar.ProgressBar
}

// stage starts a bar for a number of steps, or -1 if that is unknown, and returns the function that advances it.
func (p *progress) stage(name string, steps int) func(int) {
	p.clear()
	if _, ok := terminal(p.Err); !ok || steps == 0 {
		return func(int) {}
	}
	bar := progressbar.NewOptions(steps, progressbar.OptionSetWriter(p.Err), progressbar.OptionSetDescription(name),
		progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(),
		progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionSetRenderBlankState(true))
	p.bar = bar
	return func(n int) { _ = bar.Add(n) } // The work goes on without its bar.
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Finish()
		p.bar = nil
	}
}

// sleep waits for some time, unless the command is interrupted first.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

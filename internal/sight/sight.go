// Package sight checks that janitor can see who uses a thing, before "nothing uses it" is
// believed. A check starts a process, so ask only when something would go.
// It imports only agents and sys.
package sight

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/proc"
)

// Check is one thing that janitor must be able to see.
type Check struct {
	// Name is one word, Sees what holds if it passes, and WayOut what to do if not.
	Name, Sees, WayOut string

	try func(context.Context) error
	mu  sync.Mutex
	// passed lasts as long as this process. A failure may pass, so it is tried again.
	passed bool
}

const (
	leave  = "run janitor outside the sandbox, or let it run by itself: janitor setup"
	report = "outside a sandbox, please report this with the output of: janitor doctor"
)

var (
	sandbox = &Check{Name: "sandbox", Sees: "janitor runs in no agent's sandbox", WayOut: leave, try: outsideSandbox}
	parent  = &Check{Name: "parent", Sees: "it sees the process that has started it", WayOut: leave, try: proc.SeesParent}
	files   = &Check{Name: "files", Sees: "it sees the directory and an open file of a child", WayOut: report, try: tryFile}
	sockets = &Check{Name: "sockets", Sees: "it sees a socket of a child", WayOut: report, try: trySocket}
)

// All lists the checks.
func All() []*Check { return []*Check{sandbox, parent, files, sockets} }

// OfFiles returns an error unless the users of files can be seen.
func OfFiles(ctx context.Context) error { return pass(ctx, sandbox, parent, files) }

// OfProcesses returns an error unless the clients of processes can be seen too.
func OfProcesses(ctx context.Context) error { return pass(ctx, All()...) }

func pass(ctx context.Context, checks ...*Check) error {
	for _, c := range checks {
		if err := c.Run(ctx); err != nil {
			return fmt.Errorf("cannot tell whether it is in use: %w. See: janitor doctor", err)
		}
	}
	return nil
}

// Run returns what janitor is blind to, or nil.
func (c *Check) Run(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.passed {
		return nil
	}
	err := c.try(ctx)
	c.passed = err == nil
	return err
}

// outsideSandbox is needed because a sandbox may show all that is in it, and nothing else.
func outsideSandbox(context.Context) error {
	if a, variable := agents.Sandboxing(); a != nil {
		return fmt.Errorf("janitor runs in the sandbox of %s (%s is set), which hides other processes", a.Name, variable)
	}
	if first, _ := proc.Find(1); first.Name == "bwrap" {
		return errors.New("janitor runs in a sandbox of bwrap, which hides other processes")
	}
	return nil
}

func tryFile(ctx context.Context) error   { return onProbe(ctx, (*proc.Probe).SeesFile) }
func trySocket(ctx context.Context) error { return onProbe(ctx, (*proc.Probe).SeesSocket) }

func onProbe(ctx context.Context, sees func(*proc.Probe, context.Context) error) error {
	probe, err := proc.Plant()
	if err != nil {
		return fmt.Errorf("cannot start a child to look at: %w", err)
	}
	defer probe.Close()
	return sees(probe, ctx)
}

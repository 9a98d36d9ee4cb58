package doctor

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"sync"
	"time"

	"github.com/janitor/janitor/internal/sys/git"
)

// program is one that janitor works with, and the version that it was tested with.
type program struct{ name, flag, tested string }

// programs has the agents' versions as the Makefile does.
var programs = []program{
	{"git", "--version", "2.39.5"},
	{"tmux", "-V", "3.3a"},
	{"claude", "--version", "2.1.358"},
	{"codex", "--version", "0.177.3"},
	{"gemini", "--version", "0.72.0"},
	{"opencode", "--version", "1.19.5"},
}

// versionPatience is for an agent that starts a whole runtime to say its version.
const versionPatience = 20 * time.Second

// Programs asks each program for its version.
func Programs(ctx context.Context) []Check {
	checks := make([]Check, len(programs))
	var asking sync.WaitGroup
	for i, p := range programs {
		asking.Go(func() { checks[i] = p.check(ctx) })
	}
	asking.Wait()
	return checks
}

func (p program) check(ctx context.Context) Check {
	version, err := p.version(ctx)
	c := Check{Name: p.name, State: OK, Text: version + " (tested: " + p.tested + ")"}
	switch {
	case p.name == "git" && git.Check(git.Traceless(ctx)) != nil:
		c.State, c.WayOut = Blind, "put git 2.31 or later first on PATH"
		c.Text = cmp.Or(version, "none") + " will not do (tested: " + p.tested + ")"
	case errors.Is(err, exec.ErrNotFound):
		c.Text = "is not on PATH (tested: " + p.tested + ")"
	case version == "":
		c.State, c.Text, c.WayOut = Note, "does not say its version (tested: "+p.tested+")", "to see why: "+p.name+" "+p.flag
	}
	return c
}

func (p program) version(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, versionPatience)
	defer cancel()
	cmd := exec.CommandContext(ctx, p.name, p.flag)
	cmd.Dir, cmd.WaitDelay = "/", time.Second // In a project, an agent would read that one's settings.
	out, err := cmd.Output()
	if err != nil {
		return "", err
	}
	return versionIn(string(out)), nil
}

package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/janitor/janitor/internal/agents/hook"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/leftovers"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/internal/sys/engine"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

func (a *app) hookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hook",
		Short: "Answer an agent's hook event",
		Long: `Read an agent's hook event on standard input. Tool use is a heartbeat for the
session and its runs, and shows which worktrees and temp directories it makes. Its
end releases the runs, and its start says in a line what needs attention.
The exit status is always 0, and nothing is ever granted or denied.`,
		Example: "  janitor hook install",
		Args:    cobra.NoArgs,
		Run:     func(cmd *cobra.Command, _ []string) { a.hook(cmd.Context()) },
	}
	cmd.AddCommand(a.hookInstallCommand())
	return cmd
}

func (a *app) hook(ctx context.Context) {
	// A panic would exit with 2, which blocks the agent's tool call.
	defer func() {
		if cause := recover(); cause != nil {
			a.warn(fmt.Sprint("hook: ", cause))
		}
	}()
	if f, ok := a.stdin.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		a.warn("hook reads an agent's event on standard input. To set it up: janitor hook install")
		return
	}
	event, err := hook.ReadEvent(a.stdin)
	if err == nil {
		err = event.Tend(ctx)
	}
	if err != nil {
		a.warn("hook: " + err.Error())
	}
	if event.Name == hook.SessionStart {
		if line := a.startLine(ctx, event.Dir); line != "" {
			a.say("%s", hook.Answer("janitor: "+line))
		}
	}
}

// startPatience leaves the agent's start well within the hook's timeout.
const startPatience = 2 * time.Second

// attention says what an audit of the quick kinds finds. The line enters the
// agent's context, so it has only counts and our own words: no name from outside.
func (a *app) attention(ctx context.Context, dir string) string {
	ctx, cancel := context.WithTimeout(engine.Unasked(ctx), startPatience)
	defer cancel()
	opts := sweep.Options{ConfigFile: a.configFile}
	if _, err := git.Locate(dir); err == nil && dir != "" {
		opts.Dirs = []string{dir}
	}
	env, err := sweep.Open(ctx, opts)
	if err != nil {
		a.warn("hook: " + err.Error())
		return "it cannot run here"
	}
	env.Reaping = true // Only counts are wanted, so nothing is weighed.
	r := sweep.Scan(ctx, env, leftovers.Quick()).Audit(false)
	var dead, other int
	var of []string
	for _, f := range r.Findings {
		if f.Severity == report.Info {
			continue
		}
		if of = append(of, f.Kind); f.Verdict == report.Dead {
			dead++
		} else {
			other++
		}
	}
	var parts []string
	for i, noun := range []string{"dead leftover", "other finding", "error"} {
		if n := []int{dead, other, len(r.Errors)}[i]; n > 0 {
			parts = append(parts, human.Count(n, noun))
		}
	}
	line := strings.Join(parts, ", ")
	if slices.Sort(of); len(of) > 0 {
		line += " (" + strings.Join(slices.Compact(of), ", ") + ")"
	}
	return line
}

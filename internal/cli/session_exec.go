package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/agents/hook"
	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/internal/sys/child"
)

func (a *app) sessionExecCommand() *cobra.Command {
	var agent string
	cmd := &cobra.Command{
		Use:   "exec [--agent NAME] -- COMMAND...",
		Short: "Run any program as a session",
		Long: `Run COMMAND as a session, with the terminal and signals passed through, and exit as
it did. What it leaves running, and the worktrees and temp clones that its gits
make, are that session's. All that it starts has the id in $JANITOR_SESSION.`,
		Example: "  janitor session exec -- aider\n  janitor session exec --agent fleet -- python orchestrate.py",
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 0:
				return errors.New("give the command to run, after --")
			case cmd.Flags().Changed("agent"):
				return agents.CheckName(agent)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if agent == "" && agents.CheckName(filepath.Base(args[0])) == nil {
				agent = filepath.Base(args[0])
			}
			status, err := a.execAsSession(context.WithoutCancel(cmd.Context()), strings.ToLower(cmp.Or(agent, "exec")), args)
			if err != nil {
				return fault.WithStatus(cmp.Or(status, fault.StatusIncomplete), err)
			}
			return fault.Silent(status)
		},
	}
	cmd.Flags().StringVar(&agent, "agent", "", "call it `NAME` in reports (default: the program's name)")
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func (a *app) execAsSession(ctx context.Context, agent string, args []string) (status int, _ error) {
	// The marks of the user's own agents count too. A broken config is no reason not to run.
	if c, err := sweep.LoadConfig(a.configFile); err == nil {
		agents.Declare(c.OwnAgents())
	}
	session, err := hook.Wrap(ctx, agent, a.warn)
	if err != nil {
		return fault.StatusIncomplete, fmt.Errorf("cannot begin a session: %w", err)
	}
	defer session.End()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = a.stdin, a.stdout, a.stderr
	cmd.Env = append(os.Environ(), session.Environ()...)
	result, err := child.RunAnd(cmd, func(pid int) { session.RunsAs(ctx, pid) })
	return result.Status, err
}

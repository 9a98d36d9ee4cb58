package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/leftovers"
	"github.com/janitor/janitor/internal/run/adopt"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sweep"
)

func (a *app) runAdoptCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "adopt RUN KIND TARGET",
		Short: "Tie a tmux session or a worktree to a run",
		Long: `Tie a tmux session or a worktree to a run. It stays while the run lives, and can be
reaped once the run is dead or has ended; a worktree must also be idle and hold no
unsaved work. KIND is tmux or worktrees.`,
		Example: `  janitor run adopt "$RUN" tmux review-7
  janitor run adopt "$RUN" worktrees ../review-7`,
		Args: exactly("RUN", "KIND", "TARGET"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, key, target := cmd.Context(), args[0], args[2]
			k := leftovers.All().Named(args[1])
			if k == nil {
				k = leftovers.All().Named(args[1] + "s")
			}
			if k == nil || k.Identify == nil {
				return fault.Usage("a run cannot adopt %q: KIND is tmux or worktrees", args[1])
			}
			if strings.TrimSpace(target) == "" {
				return fault.Usage("TARGET is empty: name the session or the worktree")
			}
			runs, err := a.openRuns(ctx)
			if err != nil {
				return err
			}
			if _, err := runs.Show(ctx, key); err != nil {
				return err
			}
			opts := a.sweepOptions()
			opts.Warn = nil // Opening the runs has given them.
			env, repo, err := sweep.OpenOne(ctx, opts)
			if err != nil {
				return err
			}
			target, identity, err := k.Identify(ctx, env, target)
			if err != nil {
				return err
			}
			adoption := adopt.Adoption{
				Kind: k.Name, Target: store.Text(target), Identity: store.Text(identity), Run: key, Repo: store.Text(repo.Git.CommonDir),
			}
			if err := adoption.Save(env.User); err != nil {
				return err
			}
			a.say("Run %s adopted %s.", key, target)
			return nil
		},
	}
}

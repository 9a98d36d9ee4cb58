package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/leftovers"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/reaper"
	"github.com/janitor/janitor/report"
)

type reapFlags struct {
	reportFlags
	dryRun, force bool
	idle          durationFlag
	apply         reaper.ApplyOptions
}

func (a *app) reapCommand() *cobra.Command {
	var flags reapFlags
	cmd := &cobra.Command{
		Use:   "reap [KIND|TARGET...]",
		Short: "Move what is dead to the trash",
		Long: `Move what is dead to the trash, from where "janitor undo" restores it.
With no argument: markers, refs, diffs and cursors, and the kinds that the config enables.
A TARGET is one item, as for explain. If it stays, the exit status is 1.

` + describeKinds(leftovers.All().Where((*kind.Kind).Reapable)),
		Example: `  janitor reap --dry-run
  janitor reap
  janitor reap tmux worktrees --idle 2d
  janitor reap --force .claude/worktrees/fix-login
  janitor reap --no-trash     # the disk is full`,
		ValidArgsFunction: a.complete(offerKindsAndItems),
		Args:              cobra.ArbitraryArgs,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.reap(cmd.Context(), args, flags) },
	}
	flags.register(cmd)
	cmd.Flags().BoolVarP(&flags.dryRun, "dry-run", "n", false, "only say what would be reaped")
	cmd.Flags().BoolVar(&flags.apply.NoTrash, "no-trash", false, "delete for good; this needs no room on the disk")
	cmd.Flags().BoolVar(&flags.force, "force", false, "take each TARGET even if it is recent or holds work; never one that is in use or kept")
	idleFlag(cmd, &flags.idle)
	return cmd
}

func idleFlag(cmd *cobra.Command, idle *durationFlag) {
	cmd.Flags().Var(idle, "idle", "replace the idle limits of worktrees, builds, branches and state, such as 12h or 2d")
}

func (a *app) reap(ctx context.Context, names []string, flags reapFlags) error {
	if err := flags.check(); err != nil {
		return err
	}
	if flags.force && flags.apply.NoTrash {
		return fault.Usage("%w", sweep.ErrForceNeedsTrash)
	}
	tuneGC(sweepMemory)
	opts := a.reaperOptions()
	opts.Force, opts.Idle = flags.force, flags.idle.Duration
	plan, err := reaper.NewPlan(ctx, opts, names...)
	if err != nil {
		return err
	}
	var r *report.Report
	if flags.dryRun {
		r = plan.Report()
	} else if r, err = plan.Apply(ctx, flags.apply); err != nil {
		return err
	}
	if err := a.emit(r, flags.reportFlags); err != nil {
		return err
	}
	return stayed(plan.Left())
}

// stayed is the negative answer for named items that stay, if any do.
func stayed(left []report.Finding) error {
	var stays []error
	for _, f := range left {
		stays = append(stays, fault.Negative("%s stays: %s", human.Escape(f.Target), human.Escape(f.Reason)))
	}
	return errors.Join(stays[:min(len(stays), fewRows)]...)
}

func (a *app) reaperOptions() reaper.Options {
	return reaper.Options{Dirs: a.dirs, AllRepos: a.allRepos, ConfigFile: a.configFile, Warn: a.warn, Progress: a.progress}
}

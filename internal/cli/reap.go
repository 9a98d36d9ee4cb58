package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/leftovers"
	"github.com/janitor/janitor/reaper"
)

func (a *app) reapCommand() *cobra.Command {
	var (
		flags  reportFlags
		dryRun bool
		apply  reaper.ApplyOptions
	)
	reapable := slices.DeleteFunc(leftovers.All(), func(k *kind.Kind) bool { return !leftovers.Reapable(k) })
	cmd := &cobra.Command{
		Use:   "reap [KIND...]",
		Short: "Move what is dead to the trash",
		Long: `Move what is dead to the trash, from where "janitor undo" restores it.
With no KIND: markers, refs, diffs and cursors, and the kinds that the config enables.

` + describeKinds(reapable),
		Example: `  janitor reap --dry-run
  janitor reap
  janitor reap tmux worktrees
  janitor reap --no-trash     # the disk is full`,
		ValidArgs: leftovers.Names(reapable),
		Args:      cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.check(); err != nil {
				return err
			}
			plan, err := reaper.NewPlan(cmd.Context(), a.reaperOptions(), args...)
			if err != nil {
				return err
			}
			if dryRun {
				return a.emit(plan.Report(), flags)
			}
			r, err := plan.Apply(cmd.Context(), apply)
			if err != nil {
				return err
			}
			return a.emit(r, flags)
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "only say what would be reaped")
	cmd.Flags().BoolVar(&apply.NoTrash, "no-trash", false, "delete for good; this needs no room on the disk")
	return cmd
}

func (a *app) reaperOptions() reaper.Options {
	return reaper.Options{Dirs: a.dirs, AllRepos: a.allRepos, ConfigFile: a.configFile, Warn: a.warn, Progress: a.progress}
}

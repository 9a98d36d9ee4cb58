package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/report"
)

type cleanFlags struct {
	reportFlags
	yes, kill, dryRun bool
	idle              durationFlag
	free              sizeFlag
}

func (a *app) cleanCommand() *cobra.Command {
	var flags cleanFlags
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Get back the disk and memory that agents have left, on the whole machine",
		Long: `Pick what to remove from all that agents have left on the machine, biggest first.
With --yes, take what is dead without asking. That leaves processes and tmux sessions
unless --kill or the config says otherwise, and any kind whose setting reap is false.
It is one sweep, which "janitor undo" brings back from any directory.

--free goes on until it has freed SIZE: to what only waits out its idle limit, the
longest idle first, and then to the trash, the oldest first. It never takes work, what is
in use or kept, or what was active in the last hour (--idle changes that). If a disk is
nearly full, only that one counts; -C names another. If it falls short, the exit status is 1.`,
		Example: "  janitor clean\n  janitor clean --yes --kill\n  janitor clean --yes --free 20GB\n  janitor clean --dry-run --idle 1d",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.clean(cmd.Context(), flags) },
	}
	flags.register(cmd)
	cmd.Flags().BoolVarP(&flags.yes, "yes", "y", false, "take what is dead, and do not ask")
	cmd.Flags().BoolVar(&flags.kill, "kill", false, "with --yes, also end dead processes and tmux sessions, which cannot be undone, and stop dead containers")
	cmd.Flags().BoolVarP(&flags.dryRun, "dry-run", "n", false, "only say what --yes would take")
	cmd.Flags().Var(&flags.free, "free", "make this much room, such as 20GB")
	idleFlag(cmd, &flags.idle)
	return cmd
}

func (a *app) clean(ctx context.Context, flags cleanFlags) error {
	picking := !flags.yes && !flags.dryRun
	if picking && !a.interactive() {
		return fault.Usage("clean needs a terminal to pick on. To take what is dead: janitor clean --yes. To see that first: janitor clean --dry-run")
	}
	if err := flags.check(); err != nil {
		return err
	}
	env, stop, err := a.openMachine(ctx)
	defer stop()
	if err != nil {
		return err
	}
	env.Offering = picking
	ask := sweep.Ask{Clean: true, Kill: flags.kill || picking}
	if flags.free == 0 {
		ask.Idle = flags.idle.Duration
	}
	plan, err := sweep.Prepare(ctx, env, ask)
	stop()
	switch {
	case err != nil:
		return err
	case flags.free > 0:
		return a.makeRoom(ctx, plan, flags)
	case flags.dryRun:
		return a.emit(plan.DryRun(), flags.reportFlags)
	case picking:
		return a.pickAndClean(ctx, env, plan, flags.reportFlags)
	}
	r, err := plan.Apply(ctx, sweep.ApplyOptions{})
	if err != nil {
		return err
	}
	r.Disks = plan.Disks()
	return a.emit(r, flags.reportFlags)
}

func (a *app) pickAndClean(ctx context.Context, env *kind.Env, plan *sweep.Plan, flags reportFlags) error {
	_, waiting := plan.Sooner(ctx, time.Nanosecond)
	choices := choicesOf(plan.Plan, waiting, nil, a.tableOptions().Home)
	if len(choices) == 0 {
		return a.emit(plan.DryRun(), flags)
	}
	chosen, err := a.pick(ctx, choices)
	a.warnAll(plan.Outline().Errors)
	if err != nil {
		return err
	}
	if len(chosen) == 0 {
		a.say("Nothing was changed.")
		return nil
	}
	plan = plan.Again(ctx, chosen)
	r, err := plan.Apply(ctx, sweep.ApplyOptions{})
	if err != nil {
		return err
	}
	if err := a.emit(r, flags); err != nil {
		return err
	}
	if err := a.offerToEmpty(ctx, env, r); err != nil {
		return err
	}
	return stayed(plan.Left())
}

func (a *app) offerToEmpty(ctx context.Context, env *kind.Env, r *report.Report) error {
	if r.Sweep == 0 || r.Effect == nil || r.Effect.Trash == 0 {
		return nil
	}
	risk := "Then nothing can be undone."
	if r.Effect.Expires.IsZero() {
		risk = "That deletes unsaved work for good."
	}
	if yes, err := a.confirm(ctx, fmt.Sprintf("Emptying this sweep's trash frees %s more.\n%s Empty it now?", human.Size(r.Effect.Trash), risk)); !yes {
		return err
	}
	emptied, err := sweep.Empty(ctx, env, []int{r.Sweep})
	if err == nil {
		a.sayEmptied(emptied)
	}
	return err
}

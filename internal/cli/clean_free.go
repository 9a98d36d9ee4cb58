package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/report"
)

func (a *app) makeRoom(ctx context.Context, plan *sweep.Plan, flags cleanFlags) (err error) {
	ladder := plan.Ladder(sweep.Goal{Bytes: int64(flags.free), Dir: cmp.Or(a.dirs...), Idle: flags.idle.Duration})
	var r *report.Report
	switch {
	case flags.dryRun:
		r = ladder.Foresee(ctx)
	case flags.yes:
		r, err = ladder.Climb(ctx)
	default:
		r, err = a.pickRoom(ctx, plan, ladder)
	}
	if err != nil {
		return err
	}
	if r == nil {
		a.say("Nothing was changed.")
		return nil
	}
	if err := a.emit(r, flags.reportFlags); err != nil || !r.Room[0].Short() {
		return err
	}
	return fault.Negative("%s could not be freed. See what takes the room: janitor status", human.Size(r.Room[0].Wanted-r.Room[0].Freed))
}

// pickRoom ticks what the ladder would take, and asks again before it drops any trash. It returns nil if the person leaves.
func (a *app) pickRoom(ctx context.Context, plan *sweep.Plan, ladder *sweep.Ladder) (*report.Report, error) {
	_, picked := ladder.Next(ctx)
	_, waiting := plan.Sooner(ctx, time.Nanosecond)
	ticked := map[kind.Key]bool{}
	for _, n := range picked {
		ticked[n.Key()] = true
	}
	if choices := choicesOf(plan.Plan, waiting, ticked, a.tableOptions().Home); len(choices) > 0 {
		chosen, err := a.pick(ctx, choices)
		if err != nil || len(chosen) == 0 {
			return nil, err
		}
		plan = plan.Again(ctx, chosen)
	}
	if err := ladder.Apply(ctx, plan, nil); err != nil {
		return nil, err
	}
	doomed := ladder.WouldDrop(ctx)
	for _, it := range doomed {
		a.say("%10s  %s: %s", human.Size(it.Size), human.Tilde(it.Target, a.tableOptions().Home), it.Reason)
	}
	if len(doomed) > 0 {
		yes, err := a.confirm(ctx, "That was not enough. Drop these from the trash, for good?")
		if err != nil {
			return nil, err
		}
		if yes {
			ladder.DropTrash(ctx)
		}
	}
	return ladder.Report(), nil
}

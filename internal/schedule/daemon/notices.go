package daemon

import (
	"context"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/notice"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/report"
)

// secondLook is long enough to tell how fast a file grows. The next sweep may come too late for the disk.
const secondLook = time.Second

// ofOrphans tells of those that need a person, whether or not their kind is reaped. The plans are of this sweep.
func ofOrphans(ctx context.Context, env *kind.Env, plans ...*sweep.Plan) []report.Notice {
	var nodes []*plan.Node
	for _, p := range plans {
		nodes = slices.AppendSeq(nodes, p.Wanted)
	}
	spinning := notice.Spinning(nodes)
	if notice.Unmeasured(nodes) {
		select {
		case <-ctx.Done():
		case <-time.After(secondLook):
			active := env.Kinds.Where(func(k *kind.Kind) bool { return k.HasActivity })
			nodes = slices.Collect(sweep.Scan(ctx, env.Fresh(), active).Wanted)
		}
	}
	return append(notice.Runaways(nodes), spinning...)
}

// speak tells the user what is news among the notices. A failure is no fault of the sweep's: many machines have no desktop.
func (s *sweeper) speak(ctx context.Context, env *kind.Env, all []report.Notice) {
	if s.DryRun {
		return
	}
	news, err := notice.Record(env.User, env.Now, all)
	if err != nil {
		env.Warn("cannot record a notice: " + err.Error())
	}
	for _, n := range news {
		env.Warn(n.Text + ". See: " + n.Fix)
	}
	if !s.settings.Config.Notify.Desktop {
		return
	}
	if err := notice.Show(ctx, news); err != nil {
		env.Warn(err.Error())
	}
}

package sweep

import (
	"context"
	"slices"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/report"
)

// recheck drops from the part what is no longer dead, stage by stage.
func (p *Plan) recheck(ctx context.Context, env *kind.Env, pt *part) {
	going := p.going(func(kind.Stage) {}, func(s *scan, it *kind.Item) bool {
		_, repo := env.StoreOf(it)
		return it.Is(kind.Removed) || it.Is(kind.AlreadyGone) || it.Pending() && repo == pt.repo && s.reapable(it)
	})
	for _, s := range pt.scans {
		items := pt.byScan[s]
		if view := s.view(env, going); s.kind.Recheck != nil {
			s.kind.Recheck(ctx, view, items)
		} else {
			s.rescan(ctx, view, items)
		}
		for _, it := range items {
			if it.Verdict != report.Dead {
				it.Severity, it.Effort, it.Fix = "", "", ""
			}
			if s.conclude(env, it, ""); it.Verdict != report.Dead && it.Pending() {
				it.Spare("")
			}
		}
	}
	pt.items = slices.DeleteFunc(pt.items, func(it *kind.Item) bool { return !it.Pending() })
}

// rescan is the re-check of a kind that has no quicker one.
func (s *scan) rescan(ctx context.Context, env *kind.Env, items []*kind.Item) {
	wanted := make(map[string]bool, len(items))
	for _, it := range items {
		wanted[it.Target] = true
	}
	env.Only = func(target string) bool { return wanted[target] }
	again, err := s.run(ctx, env)
	type identity struct{ rule, target string }
	now := make(map[identity]*kind.Item, len(again))
	for i := range again {
		now[identity{again[i].Rule, again[i].Target}] = &again[i]
	}
	for _, it := range items {
		switch seen := now[identity{it.Rule, it.Target}]; {
		case seen == nil && err != nil:
			it.Judged(report.Unknown, err.Error())
		case seen == nil:
			it.Spare("it is gone, or has changed, since the scan")
		case seen.Verdict != report.Dead:
			it.Judged(seen.Verdict, seen.Reason)
		case seen.Remover != it.Remover || seen.File != it.File || seen.OID != it.OID || seen.Stamp != it.Stamp:
			it.Spare("it has changed since the scan")
		default:
			it.Data, it.Work, it.Config = seen.Data, seen.Work, seen.Config
		}
	}
}

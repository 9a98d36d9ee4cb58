package sweep

import (
	"context"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/report"
)

// recheck has the kinds judge the part's items again, and resolves those anew. What no longer goes is spared.
func (p *Plan) recheck(ctx context.Context, env *kind.Env, pt *part) {
	byScan := map[kind.Key][]*kind.Item{}
	for _, n := range pt.nodes {
		if n.Goes {
			at := kind.Key{Kind: n.Kind, In: n.In}
			byScan[at], n.UsedBy = append(byScan[at], n.Item), nil
			n.Serves = nil // That is judged again in its own turn, which is later.
		}
	}
	for _, s := range p.scans {
		switch items := byScan[kind.Key{Kind: s.kind, In: s.repo}]; {
		case len(items) == 0:
		case s.kind.Recheck != nil:
			s.kind.Recheck(ctx, s.view(env), items)
		default:
			s.rescan(ctx, s.view(env), items)
		}
	}
	var (
		g     plan.Graph
		nodes []*plan.Node
	)
	for _, n := range pt.nodes {
		if !n.Goes || !n.Pending() {
			continue
		}
		if own := &n.Item.Judgement; own.Verdict != report.Dead {
			*own = kind.Judgement{Verdict: own.Verdict, Reason: own.Reason}
		}
		g.Items, nodes = append(g.Items, n.Item), append(nodes, n)
	}
	for i, now := range plan.Resolve(g, holdsIn(env), p.policy).Nodes {
		nodes[i].Judgement = now.Judgement
		if !now.Goes {
			nodes[i].Spare("")
		}
	}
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
			it.UsedBy, it.Provides = seen.UsedBy, seen.Provides
		}
	}
}

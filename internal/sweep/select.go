package sweep

import (
	"context"
	"maps"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/report"
)

// Select returns a plan of only the items that pick takes, as a dry run shows them.
// What goes only after another item stays with that one, and what lies in a picked item still goes with it.
func (p *Plan) Select(pick func(report.Finding) bool) *Plan {
	less := &Plan{env: p.env, policy: p.policy, kinds: p.kinds, partial: p.partial}
	less.used.Store(p.used.Load())
	less.policy.Skipped = map[kind.Key]bool{}
	maps.Copy(less.policy.Skipped, p.policy.Skipped)
	r := p.reporter()
	for n := range p.Wanted {
		if !pick(identified(r.foreseen(n))) {
			less.policy.Skipped[n.Key()], less.partial = true, less.partial || n.Taken()
		}
	}
	for _, s := range p.scans {
		twin := *s
		twin.items = make([]kind.Item, len(s.items))
		for i := range s.items {
			twin.items[i] = s.items[i].Anew()
		}
		less.scans = append(less.scans, &twin)
	}
	less.resolve()
	return less
}

// Again looks anew at some of the plan's items, and insists on those that were
// held. One that has been replaced by another of its name stays.
func (p *Plan) Again(ctx context.Context, chosen []*plan.Node) *Plan {
	policy := plan.Policy{Purpose: plan.ReapNamed, Idle: p.policy.Idle, Named: map[kind.Key]bool{}, Forced: map[kind.Key]bool{}}
	stamps := map[kind.Key]string{}
	for _, n := range chosen {
		policy.Named[n.Key()] = true
		if n.Verdict == report.Held {
			policy.Forced[n.Key()], stamps[n.Key()] = true, n.Stamp
		}
	}
	again := scanFor(ctx, p.env.Fresh(), policy)
	for _, s := range again.scans {
		for i := range s.items {
			if it := &s.items[i]; it.Verdict == report.Dead && stamps[it.Key()] != "" && stamps[it.Key()] != it.Stamp {
				it.Judgement = kind.Judgement{Verdict: report.Live, Reason: "it has changed since it was listed"}
			}
		}
	}
	again.kinds = p.kinds
	again.resolve()
	return again
}

// Left returns the items that the user named, and that the sweep has left or would leave.
func (p *Plan) Left() (left []report.Finding) {
	going := map[kind.Key]bool{}
	for n := range p.Wanted {
		if p.policy.Named[n.Key()] && (n.IsGone() || !p.used.Load() && n.Taken()) {
			going[n.Key()] = true
		}
	}
	r := p.reporter()
	for n := range p.Wanted {
		if p.policy.Named[n.Key()] && !going[n.Key()] {
			left = append(left, identified(r.done(n)))
		}
	}
	return left
}

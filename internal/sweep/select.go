package sweep

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/report"
)

// Select returns a plan of only the items that pick takes, as a dry run shows them.
// What goes only after another item stays with that one, and what lies in a picked item still goes with it.
func (p *Plan) Select(pick func(report.Finding) bool) *Plan {
	r := p.reporter()
	return p.with(func(n *plan.Node) bool { return pick(identified(r.foreseen(n))) })
}

func (p *Plan) with(pick func(*plan.Node) bool) *Plan {
	less := &Plan{env: p.env, policy: p.policy, kinds: p.kinds, partial: p.partial, anywhere: p.anywhere}
	less.used.Store(p.used.Load())
	less.policy.Skipped = map[kind.Key]bool{}
	maps.Copy(less.policy.Skipped, p.policy.Skipped)
	for n := range p.Wanted {
		if !pick(n) {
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

// Sooner returns what the plan would take if no idle limit were longer than idle, and the items which that adds.
func (p *Plan) Sooner(ctx context.Context, idle time.Duration) (_ *Plan, waiting map[kind.Key]bool) {
	waiting = map[kind.Key]bool{}
	for n := range p.Wanted {
		if n.Waits() && time.Duration(n.Age+1)*time.Second > idle {
			waiting[n.Key()] = true
		}
	}
	if len(waiting) == 0 {
		return p, nil
	}
	sooner := &Plan{env: p.env, policy: p.policy, kinds: p.kinds, partial: true, anywhere: p.anywhere}
	sooner.policy.Cap = idle
	capped := *p.env
	capped.Cap, sooner.env = idle, &capped
	sooner.scans = make([]*scan, len(p.scans))
	parallel.Each(len(p.scans), func(i int) {
		twin := *p.scans[i]
		if slices.ContainsFunc(twin.items, func(it kind.Item) bool { return waiting[it.Key()] }) {
			twin.items, twin.err = twin.run(ctx, twin.view(sooner.env))
		}
		sooner.scans[i] = &twin
	})
	sooner.resolve()
	taken := p.taken()
	clear(waiting)
	for n := range sooner.Wanted {
		if n.Taken() && !taken[n.Key()] {
			waiting[n.Key()] = true
		}
	}
	return sooner, waiting
}

func (p *Plan) taken() map[kind.Key]bool {
	keys := map[kind.Key]bool{}
	for n := range p.Wanted {
		if n.Taken() {
			keys[n.Key()] = true
		}
	}
	return keys
}

// Again looks anew at some of the plan's items, insists on those that were held,
// and hurries those that waited. One that has been replaced by another of its name stays.
func (p *Plan) Again(ctx context.Context, chosen []*plan.Node) *Plan {
	policy := plan.Policy{Purpose: plan.ReapNamed, Idle: p.policy.Idle, Named: map[kind.Key]bool{}, Forced: map[kind.Key]bool{}, Urged: map[kind.Key]kind.Urge{}}
	stamps := map[kind.Key]string{}
	for _, n := range chosen {
		policy.Named[n.Key()] = true
		if n.Verdict == report.Held || n.Offered {
			policy.Forced[n.Key()], stamps[n.Key()] = true, n.Stamp
		} else if n.Waits() {
			policy.Urged[n.Key()], stamps[n.Key()] = kind.Hurried, n.Stamp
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
	again.kinds, again.anywhere = p.kinds, p.anywhere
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

package sweep

import (
	"context"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/report"
)

// ScanToClean is Scan for a sweep of every kind. A kind whose setting reap is
// set to false is held. Without kill, so is what runs, unless the settings enable its kind.
func ScanToClean(ctx context.Context, env *kind.Env, kill bool, idle time.Duration) *Plan {
	reaping := *env
	reaping.Reaping, reaping.Idle = true, idle
	p := newPlan(&reaping, env.Kinds.Where((*kind.Kind).Reapable))
	p.partial = true // It is no sign that a repository is swept as a rule.
	for _, s := range p.scans {
		k := s.kind
		s.off = func(it *kind.Item) (kind.Hold, bool) {
			switch settings := env.ConfigOf(it); {
			case settings.Off(k.Name + ".reap"):
				return kind.Hold{Why: "the setting " + k.Name + ".reap is false", Fix: "janitor reap " + k.Name}, true
			case k.About.Memory && !kill && !k.EnabledBy(settings):
				return kind.Hold{Why: "ending it cannot be undone", Fix: env.Reach.Program + " clean --yes --kill"}, true
			}
			return kind.Hold{}, false
		}
	}
	p.scan(ctx)
	return p
}

// Reapable reports whether applying the plan would try to remove one of its items.
func (p *Plan) Reapable(it *kind.Item) bool {
	return (&scan{kind: p.env.Kinds.Named(it.Kind)}).reapable(it)
}

// Again looks anew at some of the plan's items, and insists on those that were
// held. One that has been replaced by another of its name is left out.
func (p *Plan) Again(ctx context.Context, chosen map[*kind.Item]bool) *Plan {
	again := &Plan{env: p.env.Fresh(), kinds: p.kinds, partial: true}
	type identity struct{ repo, kind, target string }
	stamps := map[identity]string{}
	for _, s := range p.scans {
		twin := &scan{kind: s.kind, repo: s.repo, onlyNamed: true, named: map[string]bool{}, forced: map[string]bool{}}
		for i := range s.items {
			if it := &s.items[i]; chosen[it] {
				if twin.named[it.Target] = true; it.Verdict == report.Held {
					twin.forced[it.Target], stamps[identity{it.Repo, it.Kind, it.Target}] = true, it.Stamp
				}
			}
		}
		if len(twin.named) > 0 {
			again.scans = append(again.scans, twin)
		}
	}
	again.scan(ctx)
	for _, s := range again.scans {
		for i := range s.items {
			it := &s.items[i]
			if was := stamps[identity{it.Repo, it.Kind, it.Target}]; was != "" && it.Verdict == report.Dead && was != it.Stamp {
				it.Judged(report.Live, "it has changed since it was listed")
			}
		}
	}
	again.incomplete = map[household]bool{}
	for it := range p.Items {
		if !chosen[it] && p.Reapable(it) {
			again.incomplete[householdOf(it)] = true
		}
	}
	return again
}

package sweep

import (
	"context"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/report"
)

// Ask is what a sweep is to take. The zero value is the kinds that are enabled.
type Ask struct {
	// Names are kinds, and targets as for [Find]. Give them to [Open] too.
	Names []string
	// Force takes the targets also if only the clock, their contents, their place or their name keep them.
	Force bool
	// Idle replaces the idle limits, unless it is 0.
	Idle time.Duration
}

// ScanToReap is Scan for a sweep.
func ScanToReap(ctx context.Context, env *kind.Env, ask Ask) (*Plan, error) {
	whole, targets, err := ask.parse(env.Kinds)
	if err != nil {
		return nil, err
	}
	if len(ask.Names) == 0 {
		whole = env.Kinds.Enabled(env.Config)
	}
	reaping := *env
	reaping.Reaping, reaping.Idle = true, ask.Idle
	named, err := resolve(ctx, &reaping, targets)
	if err != nil {
		return nil, err
	}
	p := newPlan(&reaping, env.Kinds.Where(func(k *kind.Kind) bool {
		return slices.Contains(whole, k) || slices.Contains(named.kinds, k)
	}))
	p.partial = len(targets) > 0
	for _, s := range p.scans {
		if s.named = named.targetsOf(s); len(ask.Names) == 0 {
			s.off = offInItsRepo(env, s.kind)
		}
		s.onlyNamed = !slices.Contains(whole, s.kind) || s.repo != nil && s.repo.ForTarget
		if ask.Force {
			s.forced = s.named
		}
	}
	p.scans = slices.DeleteFunc(p.scans, func(s *scan) bool { return s.onlyNamed && len(s.named) == 0 })
	p.scan(ctx)
	return p, nil
}

// offInItsRepo holds the items of an enabled kind that a repository has turned off for itself.
func offInItsRepo(env *kind.Env, k *kind.Kind) func(*kind.Item) (kind.Hold, bool) {
	hold := kind.Hold{Why: "its repository's settings turn this kind off", Fix: "janitor reap " + k.Name}
	return func(it *kind.Item) (kind.Hold, bool) {
		settings := env.ConfigOf(it)
		return hold, settings != env.Config && !k.EnabledBy(settings)
	}
}

func (ask Ask) parse(all kind.List) (kinds kind.List, targets []target, _ error) {
	for _, name := range ask.Names {
		switch k := all.Named(name); {
		case k == nil:
			t, err := parseTarget(name)
			if err != nil {
				return nil, nil, err
			}
			targets = append(targets, t)
		case !k.Reapable():
			return nil, nil, fault.Usage("%s is only ever reported: use janitor audit %[1]s", k.Name)
		default:
			kinds = append(kinds, k)
		}
	}
	switch {
	case ask.Force && len(targets) == 0:
		return nil, nil, fault.Usage("--force needs a TARGET: name each item to take, as janitor audit --all shows it")
	case ask.Idle < 0:
		return nil, nil, fault.Usage("the idle limit is below zero: give one such as 12h")
	}
	return kinds, targets, nil
}

// resolve finds the items of targets. An anchor stands for its whole household.
func resolve(ctx context.Context, env *kind.Env, targets []target) (*Plan, error) {
	if len(targets) == 0 {
		return &Plan{}, nil
	}
	unknown := func(t target) error {
		if t.isWord() {
			return env.Kinds.NotAKind(t.typed)
		}
		return nothingNamed(t)
	}
	found, err := find(ctx, env, targets, unknown)
	if err != nil {
		return nil, err
	}
	var runs []target
	for it := range found.Items {
		if it.Run != "" && env.Kinds.Named(it.Kind).Anchors() && !slices.ContainsFunc(targets, func(t target) bool { return t.typed == it.Run }) {
			runs = append(runs, target{typed: it.Run})
		}
	}
	if len(runs) == 0 {
		return found, nil
	}
	return find(ctx, env, slices.Concat(targets, runs), unknown)
}

// targetsOf returns the targets that the plan has from the same kind and place as s.
func (p *Plan) targetsOf(s *scan) (targets map[string]bool) {
	for _, mine := range p.scans {
		if mine.kind == s.kind && mine.repo == s.repo {
			targets = make(map[string]bool, len(mine.items))
			for i := range mine.items {
				targets[mine.items[i].Target] = true
			}
		}
	}
	return targets
}

// Select returns a plan of only the items that pick takes, as a dry run shows
// them. What would be dead only if another item went is left out with that one.
func (p *Plan) Select(pick func(report.Finding) bool) *Plan {
	less := &Plan{env: p.env, kinds: p.kinds, partial: p.partial, incomplete: map[household]bool{}}
	less.used.Store(p.used.Load())
	for h := range p.incomplete {
		less.incomplete[h] = true
	}
	twins := map[*kind.Item]*kind.Item{}
	for _, s := range p.byStage() {
		twin := *s
		twin.items = make([]kind.Item, 0, len(s.items)) // It never grows, so pointers into it hold.
		for i := range s.items {
			it := &s.items[i]
			needs := make([]*kind.Item, len(it.Needs))
			for j, needed := range it.Needs {
				needs[j] = twins[needed]
			}
			if !slices.Contains(needs, nil) && pick(identified(s.foreseen(it))) {
				twin.items = append(twin.items, it.Anew())
				twins[it] = &twin.items[len(twin.items)-1]
				twins[it].Needs = needs
			} else if s.reapable(it) {
				less.partial, less.incomplete[householdOf(it)] = true, true
			}
		}
		less.scans = append(less.scans, &twin)
	}
	return less
}

// Left returns the items that the user named, and that the sweep has left or would leave.
func (p *Plan) Left() (left []report.Finding) {
	for _, s := range p.scans {
		going := map[string]bool{}
		for i := 0; i < len(s.items) && len(s.named) > 0; i++ {
			if it := &s.items[i]; it.Is(kind.Removed) || it.Is(kind.AlreadyGone) || !p.used.Load() && s.reapable(it) {
				going[it.Target] = true
			}
		}
		for i := 0; i < len(s.items) && len(s.named) > 0; i++ {
			if it := &s.items[i]; s.named[it.Target] && !going[it.Target] {
				left = append(left, identified(s.done(it)))
			}
		}
	}
	return left
}

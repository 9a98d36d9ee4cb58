package sweep

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/report"
)

// Plan is every item of some kinds, judged. An audit and a dry run are a plan
// that is not applied, so neither can disagree with a sweep.
type Plan struct {
	env   *kind.Env
	kinds kind.List
	scans []*scan
	// partial says that dead items of the kinds may have been left out.
	partial bool
	// incomplete is the households of which one was.
	incomplete map[household]bool
	used       atomic.Bool
}

// scan is one kind in one repository, or with no repo on the machine.
type scan struct {
	kind *kind.Kind
	repo *kind.Repo
	// named is the targets that the user asked for, and forced those that they insist on.
	named, forced map[string]bool
	// onlyNamed leaves out the other items.
	onlyNamed bool
	// off, if set, holds the dead items that this sweep is not to take.
	off func(*kind.Item) (kind.Hold, bool)

	items []kind.Item
	err   error
}

// Scan lists and judges the items of the given kinds, and changes none.
func Scan(ctx context.Context, env *kind.Env, of kind.List) *Plan {
	p := newPlan(env, of)
	p.scan(ctx)
	return p
}

func newPlan(env *kind.Env, of kind.List) *Plan {
	p := &Plan{env: env, kinds: of}
	for _, k := range of {
		if k.ScanMachine != nil {
			p.scans = append(p.scans, &scan{kind: k})
		}
		for _, repo := range env.Repos {
			if k.ScanRepo != nil {
				p.scans = append(p.scans, &scan{kind: k, repo: repo})
			}
		}
	}
	return p
}

// byStage returns the scans in the order of their kinds' stages.
func (p *Plan) byStage() []*scan {
	return slices.SortedStableFunc(slices.Values(p.scans), func(a, b *scan) int { return cmp.Compare(a.kind.Stage(), b.kind.Stage()) })
}

// scan runs the scans. They start in the order of their stages, so one that
// waits for an earlier stage never waits for a scan that has no worker.
func (p *Plan) scan(ctx context.Context) {
	var scanning [kind.Stages]sync.WaitGroup
	ordered := p.byStage()
	for _, s := range ordered {
		scanning[s.kind.Stage()].Add(1)
	}
	going := p.going(func(stage kind.Stage) { scanning[stage].Wait() }, (*scan).reapable)
	parallel.Each(len(ordered), func(i int) {
		s := ordered[i]
		defer scanning[s.kind.Stage()].Done()
		s.items, s.err = s.run(ctx, s.view(p.env, going))
		if s.onlyNamed {
			s.items, s.err = slices.DeleteFunc(s.items, func(it kind.Item) bool { return !s.named[it.Target] }), nil
		}
		fix := ReapCommand(p.env, s.kind.Name)
		for i := range s.items {
			s.conclude(p.env, &s.items[i], fix)
		}
	})
	p.env.Progress("")
}

// going lists, for each stage, the items of its kinds that fit. Each is read once, after wait.
func (p *Plan) going(wait func(kind.Stage), fits func(*scan, *kind.Item) bool) (all [kind.Stages]func() map[string]*kind.Item) {
	for stage := range kind.Stages {
		all[stage] = sync.OnceValue(func() map[string]*kind.Item {
			wait(stage)
			items := map[string]*kind.Item{}
			for _, s := range p.scans {
				for i := 0; s.kind.Stage() == stage && i < len(s.items); i++ {
					if it := &s.items[i]; fits(s, it) {
						items[it.Target] = it
					}
				}
			}
			return items
		})
	}
	return all
}

// view is the environment as this scan's kind sees it.
func (s *scan) view(env *kind.Env, going [kind.Stages]func() map[string]*kind.Item) *kind.Env {
	view := *env
	view.Forced = s.forced
	if s.onlyNamed {
		view.Only = func(target string) bool { return s.named[target] }
	}
	view.Going = func(stage kind.Stage) map[string]*kind.Item {
		if stage >= s.kind.Stage() {
			return nil
		}
		return going[stage]()
	}
	return &view
}

func (s *scan) run(ctx context.Context, env *kind.Env) (items []kind.Item, err error) {
	if s.repo == nil {
		items, err = s.kind.ScanMachine(ctx, env)
	} else if items, err = s.kind.ScanRepo(ctx, env, s.repo); err != nil && len(env.Repos) > 1 {
		err = fmt.Errorf("in %s: %w", s.repo.Git.Dir(), err)
	}
	for i := range items {
		it := &items[i]
		if it.Kind = s.kind.Name; it.Home == nil {
			it.Home = s.repo
		}
		if it.Home != nil {
			it.Repo = it.Home.Git.CommonDir
		}
	}
	return items, err
}

// conclude adds to a kind's verdict what holds for every kind.
func (s *scan) conclude(env *kind.Env, it *kind.Item, ofKind string) {
	if it.Verdict == report.Dead {
		hold, kept, err := env.Kept(it)
		if !kept && s.off != nil {
			hold, kept = s.off(it)
		}
		if err != nil {
			it.Judged(report.Unknown, err.Error())
			it.Severity, it.Effort, it.Fix = report.High, report.Small, "mend that file, or remove it to release every hold"
		} else if kept {
			keep(it, hold)
		}
	}
	if it.Fix = aimed(env, it, it.Fix); it.Verdict == report.Dead {
		it.Fix = cmp.Or(it.Fix, s.fixOf(env, it, ofKind))
	}
	fillIn(it)
}

// keep is only information: the user asked for it.
func keep(it *kind.Item, hold kind.Hold) {
	it.Judged(report.Held, hold.Why+"; "+it.Reason)
	it.Severity, it.Effort, it.Fix = report.Info, report.Trivial, hold.Fix
	it.SetDue(hold.Until)
}

// kindsFor names the kinds that a sweep must take for the item to go.
func kindsFor(it *kind.Item) (names []string) {
	for _, needed := range it.Needs {
		names = append(names, kindsFor(needed)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(append(names, it.Kind))))
}

// large is the size from which a dead item is a matter of disk or memory, and not of tidiness.
const large = 1 << 30

// fillIn gives an item the usual severity, effort and fix for its verdict, where its kind gave none.
func fillIn(it *kind.Item) {
	severity, effort, fix := report.Info, report.Trivial, "nothing to do"
	switch it.Verdict {
	case report.Dead:
		if severity = report.Medium; it.Size >= large {
			severity = report.High
		}
	case report.Unknown:
		severity, effort, fix = report.High, report.Small, "mend that, and run janitor again"
	case report.Held, "":
		severity, effort, fix = report.Low, report.Small, "look at it, and remove it by hand if it is not needed"
	}
	if it.Severity == "" {
		it.Severity = severity
	}
	if it.Effort == "" {
		it.Effort = effort
	}
	if it.Fix == "" {
		it.Fix = fix
	}
}

// Items yields every item of the plan.
func (p *Plan) Items(yield func(*kind.Item) bool) {
	for _, s := range p.scans {
		for i := range s.items {
			if !yield(&s.items[i]) {
				return
			}
		}
	}
}

// reapable reports whether applying the plan would try to remove the item.
func (s *scan) reapable(it *kind.Item) bool {
	return it.Verdict == report.Dead && !s.kind.NeverSwept && slices.Contains(s.kind.Removers, it.Remover)
}

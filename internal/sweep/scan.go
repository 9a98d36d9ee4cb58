package sweep

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/leftovers"
	"github.com/janitor/janitor/report"
)

// Plan is every item of some kinds, judged. An audit and a dry run are a plan
// that is not applied, so neither can disagree with a sweep.
type Plan struct {
	env   *kind.Env
	kinds []*kind.Kind
	scans []*scan
	used  atomic.Bool
}

// scan is one kind in one repository, or with no repo on the machine.
type scan struct {
	kind  *kind.Kind
	repo  *kind.Repo
	items []kind.Item
	err   error
}

// Scan lists and judges the items of the given kinds, and changes none.
func Scan(ctx context.Context, env *kind.Env, of []*kind.Kind) *Plan {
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
	holds := newHolder(env)
	parallel.Each(len(p.scans), func(i int) {
		s := p.scans[i]
		s.items, s.err = s.run(ctx, env)
		fix := reapCommand(s.kind, env)
		for i := range s.items {
			holds.apply(&s.items[i])
			fillIn(&s.items[i], fix)
		}
	})
	env.Progress("")
	return p
}

// ScanToReap is Scan for a sweep of the named kinds, or if none is named of those that are enabled.
func ScanToReap(ctx context.Context, env *kind.Env, names []string) (*Plan, error) {
	of, err := leftovers.ToReap(names, env.Config)
	if err != nil {
		return nil, err
	}
	reaping := *env
	reaping.Reaping = true
	return Scan(ctx, &reaping, of), nil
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

func reapCommand(k *kind.Kind, env *kind.Env) string {
	if leftovers.Enabled(k, env.Config) {
		return "janitor reap"
	}
	return "janitor reap " + k.Name
}

// large is the size from which a dead item is a matter of disk or memory, and not of tidiness.
const large = 1 << 30

// fillIn gives an item the usual severity, effort and fix for its verdict, where its kind gave none.
func fillIn(it *kind.Item, reapCommand string) {
	severity, effort, fix := report.Info, report.Trivial, "nothing to do"
	switch it.Verdict {
	case report.Dead:
		if severity, fix = report.Medium, reapCommand; it.Size >= large {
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

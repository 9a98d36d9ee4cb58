package sweep

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/keep"
	"github.com/janitor/janitor/internal/plan"
)

// Plan is every item of some kinds, judged and resolved. An audit and a dry run are a plan
// that is not applied, so neither can disagree with a sweep.
type Plan struct {
	*plan.Plan
	env    *kind.Env
	policy plan.Policy
	// kinds is those that were looked at.
	kinds kind.List
	scans []*scan
	// partial says that dead items of the kinds may have been left out.
	partial bool
	// reaped is the items that their own removers have taken.
	reaped []*plan.Node
	// anywhere says that the sweep is not of the repository at hand, so that a plain undo finds it from any directory.
	anywhere bool
	used     atomic.Bool
}

// scan is one kind in one repository, or with no repo on the machine.
type scan struct {
	kind *kind.Kind
	repo *kind.Repo
	// only, unless it is nil, is the targets that matter. forced is those that the user insists on.
	only, forced map[string]bool
	urged        map[string]kind.Urge

	items []kind.Item
	err   error
}

// Scan lists and judges the items of the given kinds, and changes none.
func Scan(ctx context.Context, env *kind.Env, of kind.List) *Plan {
	p := scanFor(ctx, env, plan.Policy{Kinds: of, Idle: env.Idle})
	p.resolve()
	return p
}

// scanFor runs the scans that a policy calls for.
func scanFor(ctx context.Context, env *kind.Env, policy plan.Policy) *Plan {
	view := *env
	view.Reaping, view.Idle, view.Cap = env.Reaping || policy.Purpose != plan.Look, policy.Idle, policy.Cap
	p := &Plan{env: &view, policy: policy, partial: len(policy.Named) > 0}
	named, forced, urged := targetsOf(policy.Named), targetsOf(policy.Forced), targetsOf(policy.Urged)
	for _, k := range env.Kinds {
		before := len(p.scans)
		for _, repo := range placesOf(k, env.Repos) {
			at := kind.Key{Kind: k, In: repo}
			if policy.WantsAll(k, repo) {
				p.scans = append(p.scans, &scan{kind: k, repo: repo, forced: forced[at], urged: urged[at]})
			} else if named[at] != nil {
				p.scans = append(p.scans, &scan{kind: k, repo: repo, only: named[at], forced: forced[at], urged: urged[at]})
			}
		}
		if len(p.scans) > before || slices.Contains(policy.Kinds, k) {
			p.kinds = append(p.kinds, k)
		}
	}
	view.Alone = len(p.kinds) == 1
	parallel.Each(len(p.scans), func(i int) {
		s := p.scans[i]
		s.items, s.err = s.run(ctx, s.view(p.env))
	})
	env.Progress("")
	return p
}

// placesOf is the repositories in which a kind is scanned, after nil for the machine.
func placesOf(k *kind.Kind, repos []*kind.Repo) (places []*kind.Repo) {
	if k.ScanMachine != nil {
		places = append(places, nil)
	}
	if k.ScanRepo != nil {
		places = append(places, repos...)
	}
	return places
}

// targetsOf sorts keys by their scan, which is a key with no target.
func targetsOf[T any](keys map[kind.Key]T) map[kind.Key]map[string]T {
	byScan := map[kind.Key]map[string]T{}
	for key, value := range keys {
		at := kind.Key{Kind: key.Kind, In: key.In}
		if byScan[at] == nil {
			byScan[at] = map[string]T{}
		}
		byScan[at][key.Target] = value
	}
	return byScan
}

// view is the environment as this scan's kind sees it.
func (s *scan) view(env *kind.Env) *kind.Env {
	view := *env
	view.Forced, view.Urged = s.forced, s.urged
	if s.only != nil {
		view.Only = func(target string) bool { return s.only[target] }
	}
	return &view
}

func (s *scan) run(ctx context.Context, env *kind.Env) (items []kind.Item, err error) {
	if s.repo == nil {
		items, err = s.kind.ScanMachine(ctx, env)
	} else {
		items, err = s.kind.ScanRepo(ctx, env, s.repo)
	}
	if err != nil && s.repo != nil && len(env.Repos) > 1 {
		err = fmt.Errorf("in %s: %w", s.repo.Git.Dir(), err)
	}
	for i := range items {
		it := &items[i]
		it.Kind, it.In, it.Home = s.kind, s.repo, cmp.Or(it.Home, s.repo)
		it.Config = env.ConfigOf(it)
	}
	return items, err
}

func (p *Plan) resolve() {
	var g plan.Graph
	for _, s := range p.scans {
		g.Items = slices.Grow(g.Items, len(s.items))
		for i := range s.items {
			g.Items = append(g.Items, &s.items[i])
		}
		if s.err != nil {
			g.Failures = append(g.Failures, plan.Failure{Kind: s.kind, In: s.repo, Err: s.err})
		}
	}
	p.Plan = plan.Resolve(g, holdsIn(p.env), p.policy)
}

// holdsIn asks only once about a tree, which may take a walk.
func holdsIn(env *kind.Env) plan.Holds {
	return func(it *kind.Item) (*kind.Hold, error) {
		if it.Path == "" || it.File.IsRegular() {
			return keep.Of(env, it)
		}
		return kind.Once(env, it.Key(), func() (*kind.Hold, error) { return keep.Of(env, it) })
	}
}

// scanned yields each scan with its nodes.
func (p *Plan) scanned(yield func(*scan, []plan.Node) bool) {
	rest := p.Nodes
	for _, s := range p.scans {
		if !yield(s, rest[:len(s.items)]) {
			return
		}
		rest = rest[len(s.items):]
	}
}

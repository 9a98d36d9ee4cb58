package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// Patience is how long a command waits for another's sweep lock, unless told otherwise.
const Patience = time.Minute

// ApplyOptions say how to reap.
type ApplyOptions struct {
	// NoTrash deletes for good, and so needs no room on the disk.
	NoTrash bool
	// Patience is how long to wait for the sweep lock; 0 means the default.
	Patience time.Duration
	// Brief says that someone is waiting, so that clearing old trash may be left for a later sweep.
	Brief bool

	// shed, with NoTrash, deletes only what is had again.
	shed bool
}

// ErrForceNeedsTrash refuses to delete for good what only force can take.
var ErrForceNeedsTrash = errors.New("--force cannot go with --no-trash: what it takes must be able to come back. Leave one out")

// Apply reaps the plan's dead items and reports what became of each. It judges
// again under the lock, so it can only do less than the plan. A plan is applied once.
func (p *Plan) Apply(ctx context.Context, opts ApplyOptions) (*report.Report, error) {
	if opts.NoTrash && len(p.policy.Forced) > 0 {
		return nil, fault.Usage("%w", ErrForceNeedsTrash)
	}
	if p.used.Swap(true) {
		return nil, errors.New("this plan has been applied: make a new one")
	}
	opts.Patience = cmp.Or(opts.Patience, Patience)
	// Old trash goes first, to make room for the new.
	troubles := p.expire(ctx, opts)
	var first *report.Report
	if !opts.NoTrash && p.cramped() {
		first = p.buyRoom(ctx, opts)
	}
	return joined(first, p.apply(ctx, opts, troubles)), nil
}

// buyRoom takes what needs no trash, and leaves the plan with the rest. It returns nil if there is no such item.
func (p *Plan) buyRoom(ctx context.Context, opts ApplyOptions) *report.Report {
	taken := p.taken()
	first := p.with(func(n *plan.Node) bool { return n.Sheds() && !n.Work })
	if len(first.taken()) == 0 {
		return nil
	}
	opts.NoTrash, opts.shed, first.partial = true, true, true
	r := first.apply(ctx, opts, nil)
	rest := p.anew(ctx).with(func(n *plan.Node) bool { return !n.Taken() || taken[n.Key()] })
	p.Plan, p.env, p.policy, p.scans, p.reaped = rest.Plan, rest.env, rest.policy, rest.scans, first.reaped
	return r
}

// anew is the same plan, from a fresh look.
func (p *Plan) anew(ctx context.Context) *Plan {
	again := scanFor(ctx, p.env.Fresh(), p.policy)
	again.partial, again.anywhere = p.partial, p.anywhere
	again.resolve()
	return again
}

func (p *Plan) apply(ctx context.Context, opts ApplyOptions, troubles []error) *report.Report {
	parts := p.split()
	number := p.reapAll(ctx, parts, opts)
	for _, pt := range parts {
		for _, n := range pt.nodes {
			if n.Is(kind.Removed) && n.With == nil {
				p.reaped = append(p.reaped, n)
			}
		}
	}
	parallel.Each(len(p.env.Repos), func(i int) { upkeep(p.env, p.env.Repos[i]) })
	if !opts.Brief {
		p.tidy(ctx, len(parts) > 0)
		if err := keepToBudget(ctx, p.env, opts.Patience); err != nil {
			troubles = append(troubles, fmt.Errorf("cannot keep the trash within trash.max_size: %w", err))
		}
	}

	r := p.report(false, reporter.done)
	r.Effect = effectOf(ctx, p.env, parts)
	for _, err := range troubles {
		r.Errors = append(r.Errors, report.Error{Kind: "trash", Message: err.Error()})
	}
	if slices.ContainsFunc(parts, func(pt *part) bool { return pt.restorable }) {
		r.Sweep = number
	}
	if !p.partial {
		p.stamp(r)
	}
	return r
}

// briefExpiry is how long a review waits for old trash to be deleted.
const briefExpiry = time.Second

func (p *Plan) expire(ctx context.Context, opts ApplyOptions) []error {
	env := *p.env
	env.Brief = opts.Brief
	if opts.Brief {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, briefExpiry)
		defer cancel()
	}
	return expire(ctx, &env, opts.Patience)
}

// split sorts what goes by the store that journals it. The user's comes
// first: it has the processes and sessions that keep other things in use.
func (p *Plan) split() (parts []*part) {
	byRepo := map[*kind.Repo]*part{}
	for n := range p.Wanted {
		if !n.Taken() {
			continue
		}
		_, repo := p.env.StoreOf(cmp.Or(n.With, n).Item)
		if byRepo[repo] == nil {
			byRepo[repo] = partOf(p.env, repo)
		}
		byRepo[repo].nodes = append(byRepo[repo].nodes, n)
	}
	for _, repo := range slices.Concat([]*kind.Repo{nil}, p.env.Repos) {
		if pt := byRepo[repo]; pt != nil {
			parts = append(parts, pt)
		}
	}
	return parts
}

// upkeep gives each kind its turn in a repository.
func upkeep(env *kind.Env, repo *kind.Repo) {
	for _, k := range env.Kinds {
		if k.Upkeep != nil {
			k.Upkeep(env, repo)
		}
	}
}

func (p *Plan) tidy(ctx context.Context, took bool) {
	for _, k := range p.env.Kinds {
		if k.Tidy != nil {
			k.Tidy(ctx, p.env, took || slices.Contains(p.kinds, k))
		}
	}
}

// reapAll takes one store's lock at a time, so that a busy store keeps no one
// waiting for another. The busy ones come last. It returns the sweep's number.
func (p *Plan) reapAll(ctx context.Context, parts []*part, opts ApplyOptions) int {
	if len(parts) == 0 {
		return 0
	}
	defer p.env.Progress("")
	header := store.Header{Time: time.Now(), Anywhere: p.anywhere}
	for _, repo := range p.env.Repos {
		header.Repos, header.Anywhere = append(header.Repos, store.Text(repo.Git.CommonDir)), header.Anywhere || repo.ForTarget
	}
	for _, pt := range parts {
		if pt.repo != nil && len(parts) > 1 {
			header.Parts = append(header.Parts, store.Text(pt.repo.Git.CommonDir))
		}
	}
	try := func(pt *part, patience time.Duration) error {
		if err := pt.lock(ctx, patience, opts.NoTrash); err != nil {
			return err
		}
		defer pt.held.Release()
		if header.Sweep == 0 {
			header.Sweep = nextNumber(ctx, p.env, parts)
		}
		if pt.repo != nil && (p.env.Reach.Machine || p.anywhere) {
			_ = p.env.User.Seen().Add(pt.repo.Git.CommonDir) // Without that, undo must be told where to look.
		}
		own := header
		if pt.store.Has(own.Sweep) { // Without the user's counter, another sweep may have taken the number meanwhile.
			own.Sweep = nextNumber(ctx, p.env, parts)
			p.env.Warn(fmt.Sprintf("in %s this sweep has the number %d", pt.store.Dir, own.Sweep))
		}
		fresh := p.env.Fresh()
		p.recheck(ctx, fresh, pt)
		pt.reap(ctx, fresh, own, opts)
		return nil
	}
	var busy []*part
	for _, pt := range parts {
		if pt.repo == nil { // The others may depend on it, so it cannot wait until last.
			pt.fail(try(pt, opts.Patience))
		} else if err := try(pt, 0); errors.Is(err, fsx.ErrBusy) {
			busy = append(busy, pt)
		} else {
			pt.fail(err)
		}
	}
	deadline := time.Now().Add(opts.Patience)
	for _, pt := range busy {
		pt.fail(try(pt, time.Until(deadline)))
	}
	return header.Sweep
}

func nextNumber(ctx context.Context, env *kind.Env, parts []*part) int {
	highest := 0
	for _, pt := range parts {
		highest = max(highest, pt.store.Highest())
	}
	return env.User.NextSweep(ctx, highest)
}

// stamp leaves the last-sweep markers. A read-only store is no reason to fail a sweep.
func (p *Plan) stamp(r *report.Report) {
	good := !r.Incomplete()
	if good {
		r.LastGoodSweep = time.Now()
	}
	for _, pt := range nearStores(p.env) {
		_ = pt.store.Stamp(store.LastSweep)
		if good {
			_ = pt.store.Stamp(store.LastGoodSweep)
		}
	}
}

package sweep

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/run/lease"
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
}

// Apply reaps the plan's dead items and reports what became of each. It judges
// again under the lock, so it can only do less than the plan. A plan is applied once.
func (p *Plan) Apply(ctx context.Context, opts ApplyOptions) (*report.Report, error) {
	if p.used.Swap(true) {
		return nil, errors.New("this plan has been applied: make a new one")
	}
	opts.Patience = cmp.Or(opts.Patience, Patience)
	// Old trash goes first, to make room for the new.
	upkeep := expire(ctx, p.env, opts.Patience)

	parts := p.split()
	header := store.Header{Time: time.Now()}
	var locked []*part
	for _, pt := range parts {
		if err := pt.lock(ctx, opts); err != nil {
			pt.fail(err)
		} else {
			locked, header.Sweep = append(locked, pt), max(header.Sweep, pt.store.Highest())
		}
	}
	if len(locked) > 0 {
		header.Sweep = p.env.User.NextSweep(ctx, header.Sweep)
		for _, repo := range p.env.Repos {
			header.Repos = append(header.Repos, store.Text(repo.Git.CommonDir))
		}
		fresh := p.env.Fresh()
		parallel.Each(len(locked), func(i int) {
			defer locked[i].held.Release()
			locked[i].recheck(ctx, fresh)
			locked[i].reap(ctx, fresh, header, opts.NoTrash)
		})
		p.env.Progress("")
	}
	parallel.Each(len(p.env.Repos), func(i int) { refresh(p.env, p.env.Repos[i]) })

	r := p.report(false, func(_ *scan, it *kind.Item) report.Action { return cmp.Or(it.Action, report.Kept) })
	for _, err := range upkeep {
		r.Errors = append(r.Errors, report.Error{Kind: "trash", Message: err.Error()})
	}
	if slices.ContainsFunc(locked, func(pt *part) bool { return pt.restorable }) {
		r.Sweep = header.Sweep
	}
	p.stamp(r)
	return r, nil
}

// split sorts the dead items by the store that journals them. Locks are taken
// in this order, the same in every process, so two sweeps cannot deadlock.
func (p *Plan) split() []*part {
	byRepo := map[*kind.Repo]*part{}
	for _, s := range p.scans {
		for i := range s.items {
			it := &s.items[i]
			if !s.reapable(it) {
				continue
			}
			st, repo := p.env.StoreOf(it)
			if byRepo[repo] == nil {
				byRepo[repo] = &part{store: st, repo: repo, byScan: map[*scan][]*kind.Item{}, blocked: map[string]bool{}}
			}
			pt := byRepo[repo]
			pt.items, pt.byScan[s] = append(pt.items, it), append(pt.byScan[s], it)
		}
	}
	for it := range p.Items {
		if pt := byRepo[it.Home]; pt != nil && it.Verdict == report.Unknown && it.Run != "" {
			pt.blocked[it.Run] = true
		}
	}
	return slices.SortedFunc(maps.Values(byRepo), func(a, b *part) int { return cmp.Compare(a.store.Dir, b.store.Dir) })
}

func (pt *part) lock(ctx context.Context, opts ApplyOptions) (err error) {
	pt.held, err = pt.store.Lock(ctx, opts.Patience)
	switch {
	case !fsx.Full(err):
		return err
	case opts.NoTrash:
		return nil // There is no lock file and no room for one, so no one holds it.
	}
	return kind.TrashError(err)
}

// recheck drops from the part what is no longer dead.
func (pt *part) recheck(ctx context.Context, env *kind.Env) {
	for s, items := range pt.byScan {
		if s.kind.Recheck != nil {
			s.kind.Recheck(ctx, env, items)
		} else {
			s.rescan(ctx, env, items)
		}
	}
	holds := newHolder(env)
	pt.items = slices.DeleteFunc(pt.items, func(it *kind.Item) bool {
		if it.Verdict != report.Dead {
			it.Severity, it.Effort, it.Fix = "", "", ""
			fillIn(it, "")
		}
		if holds.apply(it); it.Verdict != report.Dead {
			it.Action = report.Kept
		}
		return it.Action != ""
	})
}

// rescan is the re-check of a kind that has no quicker one.
func (s *scan) rescan(ctx context.Context, env *kind.Env, items []*kind.Item) {
	type identity struct{ rule, target string }
	again, err := s.run(ctx, env)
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
		case seen.Remover != it.Remover || seen.File != it.File || seen.OID != it.OID:
			it.Spare("it has changed since the scan")
		default:
			it.Data = seen.Data
		}
	}
}

// refresh touches the markers and diffs of runs that are provably alive, so
// that shell reapers, which go by mtime, spare them too.
func refresh(env *kind.Env, repo *kind.Repo) {
	markers, _ := lease.Snapshot(repo.Git.CommonDir) // The scan has reported any trouble.
	for _, m := range markers {
		if lease.Judge(m, repo.Config.Runs.TTL.Duration, env.Now).Proven {
			_ = m.Beat(repo.Config.Temps()) // The run may just have ended.
		}
	}
}

// stamp leaves the last-sweep markers. A read-only store is no reason to fail a sweep.
func (p *Plan) stamp(r *report.Report) {
	good := !r.Incomplete()
	if good {
		r.LastGoodSweep = time.Now()
	}
	for _, repo := range everyStore(p.env) {
		st := storeOf(p.env, repo)
		if _ = st.Stamp(store.LastSweep); good {
			_ = st.Stamp(store.LastGoodSweep)
		}
	}
}

// everyStore is the selected repositories, and nil for the user's store.
func everyStore(env *kind.Env) []*kind.Repo { return append(slices.Clip(env.Repos), nil) }

package sweep

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// part is the items of a sweep that one store journals.
type part struct {
	store store.Store
	repo  *kind.Repo // nil for the user's store
	held  *fsx.Lock
	// nodes is what a sweep takes, and items what it records, or an undo restores.
	nodes []*plan.Node
	items []*kind.Item
	// restorable says that something went to the trash.
	restorable bool
	// header is what the sweep has recorded.
	header store.Header
}

// fail fails every item of a sweep that has no outcome yet, unless err is nil.
func (pt *part) fail(err error) {
	for _, n := range pt.nodes {
		if err != nil && n.Goes && n.Pending() {
			n.Fail(err)
		}
	}
}

func (pt *part) lock(ctx context.Context, patience time.Duration, noTrash bool) (err error) {
	pt.held, err = pt.store.Lock(ctx, patience)
	switch {
	case !fsx.Full(err):
		return err
	case noTrash:
		return nil // There is no lock file and no room for one, so no one holds it.
	}
	return kind.TrashError(err)
}

func (pt *part) job(env *kind.Env, sweep int) *kind.Job {
	job := &kind.Job{Env: env, Repo: pt.repo, Sweep: sweep, TrashDir: pt.store.TrashDir(sweep)}
	if pt.held != nil {
		job.Lock = pt.held.File
	}
	return job
}

// reap records the items and then removes them, stage by stage. Because the
// record comes first, a kill at any point leaves each item either in place, for
// the next sweep, or in the trash under an entry that undo can read.
func (pt *part) reap(ctx context.Context, env *kind.Env, header store.Header, opts ApplyOptions) {
	var going []*kind.Item
	for _, n := range pt.nodes {
		// Of what goes with another item, the journal names only what will not come back with that.
		switch {
		case n.Goes && n.Pending():
			going, pt.items = append(going, n.Item), append(pt.items, n.Item)
		case n.With != nil && n.With.Pending() && n.Final():
			n.Cost, n.Item.Reason = kind.Cost{}, n.Reason // Its bytes are on record with the other's.
			pt.items = append(pt.items, n.Item)
		}
	}
	if len(going) == 0 {
		return
	}
	if ctx.Err() != nil {
		pt.fail(context.Cause(ctx))
		return
	}
	header.Final = !slices.ContainsFunc(pt.items, func(it *kind.Item) bool { return it.Remover.Final == "" })
	for i, it := range pt.items {
		it.Slot, header.Forever = i+1, header.Forever || it.Work
	}
	if pt.repo != nil {
		header.Repos = []store.Text{store.Text(pt.repo.Git.CommonDir)}
	}
	job := pt.job(env, header.Sweep)
	if opts.NoTrash {
		job.TrashDir, job.Shed = "", opts.shed
	} else if err := pt.store.Record(header, len(pt.items), func(i int) (store.Entry, error) { return entryOf(pt.items[i]) }); err != nil {
		pt.fail(kind.TrashError(err))
		return
	}
	for _, batch := range batches(going) {
		pt.remove(ctx, job, batch)
	}
	for _, n := range pt.nodes {
		if n.With != nil && n.With.IsGone() {
			n.Finish(n.With.State(), nil)
		} else if n.With != nil {
			n.Spare("")
		}
	}
	pt.settle(ctx, job, header)
}

// remove hands a batch to its remover, but for the items that wait for one which has stayed.
func (pt *part) remove(ctx context.Context, job *kind.Job, batch []*kind.Item) {
	remover := batch[0].Remover
	for _, n := range pt.nodes {
		if !n.Goes || !n.Pending() || n.Remover != remover {
			continue
		}
		stayed := func(needed *plan.Node) bool {
			return !needed.IsGone() && (!needed.Pending() || needed.Remover != remover)
		}
		if i := slices.IndexFunc(n.Needs, stayed); i >= 0 {
			n.Spare(n.Needs[i].Target + ", which uses it, has stayed")
		}
	}
	anchors := batch[0].Anchor()
	if anchors {
		pt.spareAnchors()
	}
	batch = slices.DeleteFunc(batch, func(it *kind.Item) bool { return !it.Pending() })
	if len(batch) > 0 {
		remover.Remove(ctx, job, batch)
	}
	if anchors {
		pt.revive(ctx, job, batch)
	}
}

// batches groups items by remover, in the order of their stages.
func batches(items []*kind.Item) [][]*kind.Item {
	byRemover := map[*kind.Remover][]*kind.Item{}
	for _, it := range items {
		byRemover[it.Remover] = append(byRemover[it.Remover], it)
	}
	return slices.SortedFunc(maps.Values(byRemover), func(a, b []*kind.Item) int {
		return cmp.Or(cmp.Compare(a[0].Remover.Stage, b[0].Remover.Stage), cmp.Compare(a[0].Remover.Name, b[0].Remover.Name))
	})
}

// settle brings the journal in line with what was done. Nothing depends on
// that being written, so its errors are dropped.
func (pt *part) settle(ctx context.Context, job *kind.Job, header store.Header) {
	done, note := store.Journal{Header: header}.Summarize(store.NoTrash), store.Settlement{Finished: true}
	recorded := false
	for _, it := range pt.items {
		if it.Pending() {
			it.Fail(errors.New("its remover gave no outcome"))
		}
		switch {
		case it.Is(kind.Failed):
			// A failure may be half a removal, so undo still looks at the entry.
			note.Failed = append(note.Failed, it.Slot)
		case !it.Is(kind.Removed):
			note.Spared = append(note.Spared, it.Slot)
		case job.TrashDir == "":
			e, _ := entryOf(it)
			done.Add(e)
		case it.Remover.Final != "":
			recorded = true
		default:
			pt.restorable = true
		}
	}
	switch {
	case job.TrashDir == "":
		if len(done.Counts) > 0 {
			_ = pt.store.Remember(done)
		}
	case pt.restorable || len(note.Failed) > 0 && !pt.leftNothing(ctx, job):
		pt.restorable, pt.header = true, header
		fallthrough
	case recorded:
		_ = pt.store.Settle(job.Sweep, note)
	default:
		ctx = context.WithoutCancel(ctx)
		if _, err := dirtree.Remove(ctx, job.TrashDir); err == nil {
			_ = pt.forget(ctx, job.Sweep)
		}
	}
}

// leftNothing reports whether a sweep has neither files nor refs in the trash.
// Such a sweep must not stand in the way of undoing the one before it.
func (pt *part) leftNothing(ctx context.Context, job *kind.Job) bool {
	names, err := fsx.Names(job.TrashDir)
	refs, refErr := pt.trashRefs(context.WithoutCancel(ctx), job.Sweep)
	return err == nil && refErr == nil && len(names)+len(refs) == 0 && !slices.ContainsFunc(pt.items, func(it *kind.Item) bool {
		return it.Remover.Elsewhere != nil && slices.ContainsFunc(it.Remover.Elsewhere(job, it), func(path string) bool {
			_, err := fsx.Lstat(path)
			return !fsx.Missing(err)
		})
	})
}

// SetAside moves someone's work to the repository's trash, where it never
// expires, and returns the sweep that undoes it, or 0 if nothing moved. Each
// item needs its Kind and Remover, and has its outcome afterwards.
func SetAside(ctx context.Context, env *kind.Env, repo *kind.Repo, items []*kind.Item) (int, error) {
	pt := partOf(env, repo)
	for _, it := range items {
		pt.nodes = append(pt.nodes, &plan.Node{Item: it, Judgement: &it.Judgement, Goes: true})
	}
	if err := pt.lock(ctx, Patience, false); err != nil {
		return 0, err
	}
	defer pt.held.Release()
	header := store.Header{Sweep: env.User.NextSweep(ctx, pt.store.Highest()), Time: time.Now(), Forever: true}
	pt.reap(ctx, env, header, ApplyOptions{})
	if !pt.restorable {
		return 0, nil
	}
	return header.Sweep, nil
}

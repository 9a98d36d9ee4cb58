package sweep

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// part is the items of a sweep that one store journals.
type part struct {
	store  store.Store
	repo   *kind.Repo // nil for the user's store
	held   *fsx.Lock
	items  []*kind.Item
	byScan map[*scan][]*kind.Item
	// blocked is the runs whose marker must stay, as something of theirs does.
	blocked map[string]bool
	// restorable says that something went to the trash.
	restorable bool
}

func (pt *part) fail(err error) { kind.FailAll(pt.items, err) }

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
func (pt *part) reap(ctx context.Context, env *kind.Env, header store.Header, noTrash bool) {
	if len(pt.items) == 0 {
		return
	}
	if ctx.Err() != nil {
		pt.fail(context.Cause(ctx))
		return
	}
	for i, it := range pt.items {
		it.Slot = i + 1
	}
	if pt.repo != nil {
		header.Repos = []store.Text{store.Text(pt.repo.Git.CommonDir)}
	}
	job := pt.job(env, header.Sweep)
	if noTrash {
		job.TrashDir = ""
	} else if err := pt.store.Record(header, len(pt.items), func(i int) store.Entry { return entryOf(pt.items[i]) }); err != nil {
		pt.fail(kind.TrashError(err))
		return
	}
	for _, batch := range batches(pt.items) {
		if batch[0].Remover.Stage == kind.StageMarkers {
			pt.removeMarkers(ctx, job, batch)
		} else {
			batch[0].Remover.Remove(ctx, job, batch)
		}
	}
	pt.settle(ctx, job, header)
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

// removeMarkers keeps each run whole. A marker stays while anything of its run
// could not be removed. And a marker that changed at the last moment had a
// heartbeat from a script, which takes no lock: that run gets everything back.
func (pt *part) removeMarkers(ctx context.Context, job *kind.Job, markers []*kind.Item) {
	for _, it := range pt.items {
		if it.Action == report.Failed {
			pt.blocked[it.Run] = true
		}
	}
	markers = slices.DeleteFunc(markers, func(it *kind.Item) bool {
		if pt.blocked[it.Run] {
			it.Action, it.Reason = report.Kept, "it stays until the rest of its run is gone; "+it.Reason
		}
		return pt.blocked[it.Run]
	})
	if len(markers) == 0 {
		return
	}
	markers[0].Remover.Remove(ctx, job, markers)

	revived := map[string]bool{}
	for _, it := range markers {
		if it.Action == report.Kept && job.TrashDir != "" {
			revived[it.Run] = true
		}
	}
	if len(revived) == 0 {
		return
	}
	back := slices.DeleteFunc(slices.Clone(pt.items), func(it *kind.Item) bool { return !revived[it.Run] || it.Action != report.Reaped || it.Vanished })
	for _, batch := range slices.Backward(batches(back)) {
		batch[0].Remover.Restore(ctx, job, batch)
	}
	for _, it := range back {
		if it.Action == report.Reaped {
			it.Spare("its run had a heartbeat during the sweep")
		}
	}
}

// settle brings the journal in line with what was done. Nothing depends on
// that being written, so its errors are dropped.
func (pt *part) settle(ctx context.Context, job *kind.Job, header store.Header) {
	done := store.Journal{Header: header}.Summarize(store.NoTrash)
	var spared []int
	doubtful := false
	for _, it := range pt.items {
		switch {
		case it.Action == "":
			it.Fail(errors.New("its remover gave no outcome"))
			doubtful = true
		case it.Action == report.Kept || it.Vanished:
			spared = append(spared, it.Slot)
		case it.Action == report.Failed:
			// A failure may be half a removal, so undo still looks at the entry.
			doubtful = true
		case job.TrashDir == "":
			done.Add(entryOf(it))
		default:
			pt.restorable = true
		}
	}
	switch {
	case job.TrashDir == "":
		if len(done.Counts) > 0 {
			_ = pt.store.Remember(done)
		}
	case pt.restorable || doubtful && !pt.leftNothing(ctx, job):
		pt.restorable = true
		_ = pt.store.Settle(job.Sweep, spared, nil)
	default:
		_ = pt.discard(context.WithoutCancel(ctx), job.Sweep)
	}
}

// leftNothing reports whether a sweep has neither files nor refs in the trash.
// Such a sweep must not stand in the way of undoing the one before it.
func (pt *part) leftNothing(ctx context.Context, job *kind.Job) bool {
	names, err := fsx.Names(job.TrashDir)
	refs, refErr := pt.trashRefs(context.WithoutCancel(ctx), job.Sweep)
	return err == nil && refErr == nil && len(names)+len(refs) == 0
}

func entryOf(it *kind.Item) store.Entry {
	size := it.Size
	if it.Remover.Stage == kind.StageSessions {
		size = 0 // It was memory, and says nothing of the trash.
	}
	return store.Entry{
		Slot: it.Slot, Kind: it.Kind, Via: it.Remover.Name, Target: store.Text(it.Target), Run: it.Run,
		OID: it.OID, Size: size, Reason: it.Reason, Unleased: it.Unleased, Data: it.Data,
	}
}

// SetAside moves someone's work to the repository's trash, where it never
// expires, and returns the sweep that undoes it, or 0 if nothing moved. Each
// item needs its Kind and Remover, and has its outcome afterwards.
func SetAside(ctx context.Context, env *kind.Env, repo *kind.Repo, items []*kind.Item) (int, error) {
	pt := &part{store: repo.Store(), repo: repo, items: items, blocked: map[string]bool{}}
	if err := pt.lock(ctx, ApplyOptions{Patience: Patience}); err != nil {
		return 0, err
	}
	defer pt.held.Release()
	header := store.Header{Sweep: env.User.NextSweep(ctx, pt.store.Highest()), Time: time.Now(), Forever: true}
	if pt.reap(ctx, env, header, false); !pt.restorable {
		return 0, nil
	}
	return header.Sweep, nil
}

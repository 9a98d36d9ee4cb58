package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// Undone is items of one sweep, with their outcomes.
type Undone struct {
	Sweep int
	Items []*kind.Item
}

// Undo restores a sweep, or with 0 the latest that can be. What cannot be
// restored stays in the trash for another try.
func Undo(ctx context.Context, env *kind.Env, sweep int) (Undone, error) {
	header, parts, err := findSweep(ctx, env, sweep)
	if len(parts) == 0 {
		return Undone{}, err
	}
	done := Undone{Sweep: header.Sweep}
	for _, pt := range parts {
		items, undoErr := pt.undo(ctx, env, header.Sweep, func(*kind.Item) bool { return true })
		done.Items, err = append(done.Items, items...), errors.Join(err, undoErr)
	}
	return done, err
}

// findSweep returns the stores that have a part of the sweep.
func findSweep(ctx context.Context, env *kind.Env, sweep int) (latest store.Header, parts []*part, _ error) {
	for _, pt := range knownStores(env) {
		h, found, findErr := pt.latest(env, sweep)
		if findErr != nil {
			return h, nil, findErr
		}
		switch {
		case !found:
		case h.Sweep == latest.Sweep && h.Time.Equal(latest.Time):
			latest, parts = h, append(parts, pt)
		case h.Sweep > latest.Sweep || h.Sweep == latest.Sweep && pt.sees(env, h) && h.Time.After(latest.Time):
			latest, parts = h, []*part{pt}
		}
	}
	if len(parts) == 0 {
		return latest, nil, errors.Join(append(slices.Clip(env.Broken), notRestorable(ctx, env, sweep))...)
	}
	// The user's part may name the repository as it was called then.
	others := []*part{partOf(env, nil)}
	for i := 0; len(env.Repos) == 0 && i < len(latest.Repos); i++ {
		others = append(others, partOf(env, env.Find(string(latest.Repos[i]))))
	}
	for _, pt := range others {
		h, err := pt.store.Header(latest.Sweep)
		if err == nil && h.Time.Equal(latest.Time) && !slices.ContainsFunc(parts, func(have *part) bool { return have.store == pt.store }) {
			parts = append(parts, pt)
		}
	}
	// What runs comes back last, when all that it works in is there.
	slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(a.rank(), b.rank()) })
	return latest, parts, missingParts(latest, parts)
}

func (pt *part) rank() int {
	if pt.repo == nil {
		return 1
	}
	return 0
}

// missingParts names the repositories that have a part of a sweep, and are no longer where they were.
func missingParts(h store.Header, found []*part) (err error) {
	for _, commonDir := range h.Parts {
		renamed := func(pt *part) bool {
			own, _ := pt.store.Header(h.Sweep)
			return pt.repo != nil && slices.Contains(own.Repos, commonDir)
		}
		if !fsx.Exists(string(commonDir)) && !slices.ContainsFunc(found, renamed) {
			err = errors.Join(err, fmt.Errorf("a part of sweep %d is in the repository that was at %s. If that has moved, run there: janitor undo %[1]d",
				h.Sweep, git.MainDir(string(commonDir))))
		}
	}
	return err
}

// latest returns the header of the given sweep, or with 0 of the newest in view.
func (pt *part) latest(env *kind.Env, sweep int) (_ store.Header, found bool, _ error) {
	open, err := pt.store.Open()
	if err != nil && !pt.far() {
		return store.Header{}, false, err
	}
	for _, n := range slices.Backward(open) {
		if sweep != 0 && n != sweep {
			continue
		}
		switch h, err := pt.store.Header(n); {
		case fsx.Missing(err) || sweep == 0 && errors.Is(err, store.ErrNotMine) || err != nil && pt.far():
		case err != nil:
			// Passing over it would undo an older sweep than the user means.
			return h, false, fmt.Errorf("cannot read sweep %d: %w. Its files are in %s; name another sweep, or drop it: janitor trash empty %[1]d",
				n, err, pt.store.TrashDir(n))
		case sweep == 0 && h.Final:
		case pt.sees(env, h) || sweep != 0 && !pt.far():
			return h, true, nil
		}
	}
	return store.Header{}, false, nil
}

func notRestorable(ctx context.Context, env *kind.Env, sweep int) error {
	if sweep == 0 {
		return fault.Negative("nothing to undo: the trash is empty. For sweeps of other repositories, pass -C DIR or --all-repos")
	}
	why := map[store.Fate]string{
		store.Undone: "it has been undone", store.Expired: "its trash has expired",
		store.OverBudget: "its trash went early, to keep within trash.max_size",
		store.Emptied:    "its trash was emptied", store.NoTrash: "it ran with --no-trash",
	}
	records, _ := Log(ctx, env)
	for _, r := range records {
		if r.Sweep == sweep && why[r.State] != "" {
			return fault.Negative("cannot undo sweep %d: %s", sweep, why[r.State])
		}
	}
	return fault.Negative("there is no sweep %d here: see janitor log, or pass -C DIR or --all-repos", sweep)
}

// undo restores the items that picked takes, and returns them. The sweep is
// retired only when nothing of it is left, picked or not.
func (pt *part) undo(ctx context.Context, env *kind.Env, sweep int, picked func(*kind.Item) bool) (_ []*kind.Item, err error) {
	if err := pt.open(ctx); err != nil {
		return nil, err
	}
	if pt.held, err = pt.store.Lock(ctx, Patience); err != nil {
		return nil, err
	}
	defer pt.held.Release()
	journal, err := pt.store.Journal(sweep)
	if fsx.Missing(err) {
		return nil, fault.Negative("sweep %d has just been undone or emptied: see janitor log", sweep)
	} else if err != nil {
		return nil, err
	}
	if journal.Dropping {
		return nil, fmt.Errorf("the trash of sweep %d was being deleted, and is no longer whole. To finish that: janitor trash empty %[1]d", sweep)
	}
	all := pt.itemsOf(env, journal)
	pt.items = withRuns(all, picked)
	job := pt.job(env, sweep)
	pt.restore(ctx, job)

	var note store.Settlement
	for _, it := range pt.items {
		if it.Is(kind.Restored) || it.Is(kind.Spared) {
			note.Restored = append(note.Restored, it.Slot)
		}
	}
	if journal.Lost > 0 {
		err = fmt.Errorf("the journal of sweep %d is damaged, and %d of its entries are lost. What they held is still in %s and in the refs %s*",
			sweep, journal.Lost, job.TrashDir, kind.TrashRefs)
	}
	if err != nil || len(note.Restored) < len(all) {
		_ = pt.store.Settle(sweep, note)
		pt.store.ForgetWeights()
		return pt.items, err
	}
	_, err = pt.retire(ctx, env, store.Undone, []int{sweep})
	return pt.items, err
}

func (pt *part) restore(ctx context.Context, job *kind.Job) {
	// Leases come before the things that they protect.
	if err := pt.holdUnleased(job.Env); err != nil {
		kind.FailAll(pt.items, err)
		return
	}
	for _, it := range pt.items {
		if it.Pending() && it.Remover.Final != "" {
			it.Spare(it.Remover.Final)
		}
	}
	known := slices.DeleteFunc(slices.Clone(pt.items), func(it *kind.Item) bool { return !it.Pending() })
	for _, batch := range slices.Backward(batches(known)) {
		remover := batch[0].Remover
		if batch = slices.DeleteFunc(batch, func(it *kind.Item) bool { return !renewed(job, it) }); len(batch) > 0 {
			remover.Restore(ctx, job, batch)
		}
	}
	for _, it := range known {
		if !it.Is(kind.Restored) && !it.Is(kind.Spared) && !it.Is(kind.Failed) {
			it.Fail(errors.New("its remover gave no outcome"))
		}
	}
}

func renewed(job *kind.Job, it *kind.Item) bool {
	if renew := it.Kind.Renew; renew != nil {
		if err := renew(job, it); err != nil {
			it.Fail(fmt.Errorf("cannot renew its lease: %w", err))
		}
	}
	return it.Pending()
}

func (pt *part) holdUnleased(env *kind.Env) error {
	if !slices.ContainsFunc(pt.items, func(it *kind.Item) bool { return it.Unleased }) {
		return nil
	}
	now := time.Now()
	return pt.store.ChangeHolds(now, func(holds store.Holds) {
		for _, it := range pt.items {
			if _, held := holds[it.Target]; it.Unleased && it.Pending() && !held {
				holds[it.Target] = store.Hold{Until: now.Add(leaseOf(env, it)), Restored: true}
			}
		}
	})
}

// leaseOf is how long an item that has come back is held: for its kind's whole idle limit.
func leaseOf(env *kind.Env, it *kind.Item) time.Duration {
	settings := env.ConfigOf(it)
	if it.Kind.IdleLimit == nil {
		return settings.Runs.TTL.Duration
	}
	return it.Kind.IdleLimit(settings, it)
}

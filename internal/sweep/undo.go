package sweep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/leftovers"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

// Undo restores a sweep, or with 0 the latest that can be, and returns its
// number and its items with their outcomes. What cannot be restored stays in
// the trash for another try.
func Undo(ctx context.Context, env *kind.Env, sweep int) (int, []*kind.Item, error) {
	header, parts, err := findSweep(ctx, env, sweep)
	if len(parts) == 0 {
		return 0, nil, err
	}
	var all []*kind.Item
	for _, pt := range parts {
		if undoErr := pt.undo(ctx, env, header.Sweep); undoErr != nil {
			err = errors.Join(err, undoErr)
		}
		all = append(all, pt.items...)
	}
	return header.Sweep, all, err
}

// findSweep returns the stores that have a part of the sweep. With an error, there may be more.
func findSweep(ctx context.Context, env *kind.Env, sweep int) (latest store.Header, parts []*part, err error) {
	for _, repo := range everyStore(env) {
		pt := partOf(env, repo)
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
		return latest, nil, errors.Join(append(slices.Clip(env.Broken), notRestorable(env, sweep))...)
	}
	if len(env.Repos) > 0 || parts[0].repo != nil {
		return latest, parts, nil
	}
	// Outside any repository, the user's part leads to the rest of the sweep.
	for _, commonDir := range latest.Repos {
		if h, headerErr := store.OfRepo(string(commonDir)).Header(latest.Sweep); headerErr != nil || !h.Time.Equal(latest.Time) {
			continue
		}
		repo, openErr := git.Open(ctx, git.MainDir(string(commonDir)))
		if err = errors.Join(err, openErr); openErr == nil {
			parts = append(parts, partOf(env, &kind.Repo{Git: repo, Config: env.Config, Selected: true}))
		}
	}
	return latest, parts, err
}

// latest returns the header of the given sweep, or with 0 of the newest in view.
func (pt *part) latest(env *kind.Env, sweep int) (_ store.Header, found bool, _ error) {
	open, err := pt.store.Open()
	if err != nil {
		return store.Header{}, false, err
	}
	for _, n := range slices.Backward(open) {
		if sweep != 0 && n != sweep {
			continue
		}
		switch h, err := pt.store.Header(n); {
		case fsx.Missing(err) || sweep == 0 && errors.Is(err, store.ErrNotMine):
		case err != nil:
			// Passing over it would undo an older sweep than the user means.
			return h, false, fmt.Errorf("cannot read sweep %d: %w. Its files are in %s; name another sweep, or drop it: janitor trash empty %[1]d",
				n, err, pt.store.TrashDir(n))
		case sweep != 0 || pt.sees(env, h):
			return h, true, nil
		}
	}
	return store.Header{}, false, nil
}

func notRestorable(env *kind.Env, sweep int) error {
	if sweep == 0 {
		return fault.Negative("nothing to undo: the trash is empty. For sweeps of other repositories, pass -C DIR or --all-repos")
	}
	why := map[store.Fate]string{
		store.Undone: "it has been undone", store.Expired: "its trash has expired",
		store.Emptied: "its trash was emptied", store.NoTrash: "it ran with --no-trash",
	}
	records, _ := Log(env)
	for _, r := range records {
		if r.Sweep == sweep && why[r.State] != "" {
			return fault.Negative("cannot undo sweep %d: %s", sweep, why[r.State])
		}
	}
	return fault.Negative("there is no sweep %d here: see janitor log, or pass -C DIR or --all-repos", sweep)
}

func (pt *part) undo(ctx context.Context, env *kind.Env, sweep int) (err error) {
	if pt.held, err = pt.store.Lock(ctx, Patience); err != nil {
		return err
	}
	defer pt.held.Release()
	journal, err := pt.store.Journal(sweep)
	if fsx.Missing(err) {
		return fault.Negative("sweep %d has just been undone or emptied: see janitor log", sweep)
	} else if err != nil {
		return err
	}
	for _, e := range journal.Entries {
		if !journal.Restored[e.Slot] {
			pt.items = append(pt.items, itemOf(e))
		}
	}
	// Leases come before the things that they protect.
	if err := pt.holdUnleased(env); err != nil {
		pt.fail(err)
		return nil
	}
	job := pt.job(env, sweep)
	known := slices.DeleteFunc(slices.Clone(pt.items), func(it *kind.Item) bool { return it.Action != "" })
	for _, batch := range slices.Backward(batches(known)) {
		remover := batch[0].Remover
		if batch = slices.DeleteFunc(batch, func(it *kind.Item) bool { return !renewed(job, it) }); len(batch) > 0 {
			remover.Restore(ctx, job, batch)
		}
	}

	var restored []int
	for _, it := range pt.items {
		if it.Action == report.Reaped || it.Action == report.Kept {
			restored = append(restored, it.Slot)
		}
	}
	if journal.Lost > 0 {
		err = fmt.Errorf("the journal of sweep %d is damaged, and %d of its entries are lost. What they held is still in %s and under %s",
			sweep, journal.Lost, job.TrashDir, kind.TrashRefs)
	}
	if err != nil || len(restored) < len(pt.items) {
		_ = pt.store.Settle(sweep, nil, restored)
		return err
	}
	_, err = pt.retire(ctx, store.Undone, sweep)
	return err
}

// itemOf reads an entry back. One that this binary cannot restore has already failed.
func itemOf(e store.Entry) *kind.Item {
	it := &kind.Item{OID: e.OID, Data: e.Data, Slot: e.Slot, Unleased: e.Unleased}
	it.Kind, it.Target, it.Run, it.Size = e.Kind, string(e.Target), e.Run, e.Size
	if k := leftovers.Named(e.Kind); k != nil {
		if i := slices.IndexFunc(k.Removers, func(r *kind.Remover) bool { return r.Name == e.Via }); i >= 0 {
			it.Remover = k.Removers[i]
			return it
		}
	}
	it.Fail(fmt.Errorf("the entry was %w", fsx.ErrNewer))
	return it
}

func renewed(job *kind.Job, it *kind.Item) bool {
	if renew := leftovers.Named(it.Kind).Renew; renew != nil {
		if err := renew(job, it); err != nil {
			it.Fail(fmt.Errorf("cannot renew its lease: %w", err))
		}
	}
	return it.Action == ""
}

func (pt *part) holdUnleased(env *kind.Env) error {
	if !slices.ContainsFunc(pt.items, func(it *kind.Item) bool { return it.Unleased }) {
		return nil
	}
	now := time.Now()
	return pt.store.ChangeHolds(now, func(holds store.Holds) {
		for _, it := range pt.items {
			if _, held := holds[it.Target]; it.Unleased && !held {
				holds[it.Target] = store.Hold{Until: now.Add(env.Config.Runs.TTL.Duration), Restored: true}
			}
		}
	})
}

package sweep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

func (pt *part) settings(env *kind.Env) config.Trash {
	if pt.repo != nil {
		return pt.repo.Config.Trash
	}
	return env.Config.Trash
}

// expire clears the sweeps that are too old to undo.
func expire(ctx context.Context, env *kind.Env, patience time.Duration) (errs []error) {
	for _, pt := range nearStores(env) {
		open, _ := pt.store.Open() // If the journal cannot be listed, recording a sweep will say so.
		if len(open) == 0 {
			continue
		}
		_, err := pt.lockAndRetire(ctx, env, patience, store.Expired, pt.expired(env, open))
		if err = errors.Join(err, pt.migrateTrashRefs(ctx, patience)); err != nil && ctx.Err() == nil {
			errs = append(errs, fmt.Errorf("cannot clear old trash: %w", err))
		}
	}
	return errs
}

// expired reads headers from the oldest on, so that a long history costs nothing. It stops at the
// second of two young sweeps that are in order: a clock that was wrong must not keep the later ones.
func (pt *part) expired(env *kind.Env, open []int) (old []int) {
	var young time.Time
	for _, n := range open {
		switch h, err := pt.store.Header(n); {
		case err != nil || h.Forever: // What cannot be read may be someone's work: it goes only if it is named.
		case h.Time.After(env.Now):
		case env.Now.Sub(h.Time) >= pt.settings(env).TTL.Duration:
			old, young = append(old, n), time.Time{}
		case !young.IsZero() && !h.Time.Before(young):
			return old
		default:
			young = h.Time
		}
	}
	return old
}

// Emptied is the result of [Empty].
type Emptied struct {
	Sweeps []Record
	// Work is the sweeps that stay because they hold someone's work, or cannot be read and may.
	Work []int
}

// Empty clears the named sweeps from the trash, or if none is named all that hold no work.
func Empty(ctx context.Context, env *kind.Env, only []int) (Emptied, error) {
	var (
		cleared []located
		work    []int
		errs    []error
	)
	named := setOf(only)
	for _, pt := range knownStores(env) {
		open, err := pt.store.Open()
		if pt.far() {
			open, err = slices.DeleteFunc(open, func(n int) bool { return !pt.seesNumber(env, n) }), nil
		}
		open = slices.DeleteFunc(open, func(n int) bool {
			switch h, err := pt.store.Header(n); {
			case errors.Is(err, store.ErrNotMine) || fsx.Missing(err):
			case len(only) > 0:
				return !named[n]
			case err == nil && !pt.sees(env, h):
			case err != nil || h.Forever:
				work = append(work, n)
			default:
				return false
			}
			return true
		})
		summaries, retireErr := pt.lockAndRetire(ctx, env, Patience, store.Emptied, open)
		for _, s := range summaries {
			cleared = append(cleared, located{s, pt})
		}
		errs = append(errs, err, retireErr)
	}
	result, err := Emptied{merge(expiry{env: env}, cleared), slices.Compact(slices.Sorted(slices.Values(work)))}, errors.Join(errs...)
	for _, r := range result.Sweeps {
		delete(named, r.Sweep)
	}
	if err == nil && len(named) > 0 {
		err = fault.Negative("sweep %d is not in the trash: see janitor trash list", slices.Min(slices.Collect(maps.Keys(named))))
	}
	return result, err
}

func setOf(sweeps []int) map[int]bool {
	set := make(map[int]bool, len(sweeps))
	for _, n := range sweeps {
		set[n] = true
	}
	return set
}

func (pt *part) lockAndRetire(ctx context.Context, env *kind.Env, patience time.Duration, fate store.Fate, sweeps []int) (_ []store.Summary, err error) {
	if len(sweeps) == 0 {
		return nil, nil
	}
	if err := pt.open(ctx); err != nil {
		return nil, err
	}
	if pt.held, err = pt.store.Lock(ctx, patience); err != nil {
		return nil, err
	}
	defer pt.held.Release()
	return pt.retire(ctx, env, fate, sweeps)
}

// retire compacts sweeps to their summaries. Those that it returns have the bytes that really lay
// in the trash. One whose files cannot be deleted stays, and keeps no other from going.
func (pt *part) retire(ctx context.Context, env *kind.Env, fate store.Fate, sweeps []int) (freed []store.Summary, failed error) {
	var (
		reaped  []store.Summary
		emptied []int
	)
	for _, n := range sweeps {
		j, err := pt.store.Journal(n)
		if fsx.Missing(err) {
			continue
		}
		j.Sweep = n
		kept := pt.keptByOthers(env, j, fate)
		if len(kept) > 0 && env.Brief {
			continue
		}
		summary := j.Summarize(fate)
		inTrash := summary
		if fate == store.Emptied {
			_, inTrash.Bytes = pt.weigh(ctx, env, j)
		}
		if err == nil && fate != store.Undone {
			_ = pt.store.Settle(n, store.Settlement{Dropping: true}) // On a full disk, the deletion matters more.
		}
		for _, batch := range batches(kept) {
			batch[0].Remover.Expire(ctx, pt.job(env, n), batch)
		}
		paths := slices.Concat(slices.Collect(maps.Values(pt.elsewhere(env, j)))...)
		if _, err := deleteAll(ctx, env, append(paths, pt.store.TrashDir(n))); err != nil {
			failed = errors.Join(failed, err)
			continue
		}
		reaped, freed, emptied = append(reaped, summary), append(freed, inTrash), append(emptied, n)
	}
	if err := pt.forget(ctx, emptied...); err != nil {
		return nil, errors.Join(failed, err)
	}
	_ = pt.store.Remember(reaped...) // The history is a courtesy, and the disk may be full.
	return freed, failed
}

// keptByOthers returns the items of a sweep that another program keeps until it expires.
func (pt *part) keptByOthers(env *kind.Env, j store.Journal, fate store.Fate) []*kind.Item {
	if fate == store.Undone {
		return nil
	}
	return slices.DeleteFunc(pt.itemsOf(env, j), func(it *kind.Item) bool { return !it.Pending() || !it.Certain || it.Remover.Expire == nil })
}

// deleteAll deletes paths of the trash for good, read-only directories too.
func deleteAll(ctx context.Context, env *kind.Env, paths []string) (freed int64, _ error) {
	defer env.Progress("")
	for _, path := range paths {
		env.Progress("Deleting " + path)
		bytes, err := dirtree.Remove(ctx, path)
		freed += bytes
		if err != nil {
			return freed, err
		}
	}
	return freed, nil
}

// forget removes the rest of sweeps whose files are gone, which made room on a full disk.
// The journals go last, so that a kill leaves a trace to go on from.
func (pt *part) forget(ctx context.Context, sweeps ...int) error {
	if len(sweeps) == 0 {
		return nil
	}
	refs, err := pt.trashRefs(ctx, sweeps...)
	if err == nil && len(refs) > 0 {
		err = firstOf(pt.repo.Git.Commit(ctx, git.Transaction{Updates: refs, Lock: pt.job(nil, 0).Lock}))
	}
	for i := 0; i < len(sweeps) && err == nil; i++ {
		err = pt.store.Forget(sweeps[i])
	}
	return err
}

// drop deletes some items of a sweep for good, and returns those of them that are gone. The sweep is retired only when nothing of it is left.
func (pt *part) drop(ctx context.Context, env *kind.Env, patience time.Duration, sweep int, fate store.Fate, pick func(store.Journal) []int) (dropped []int, retired bool, err error) {
	if err := pt.open(ctx); err != nil {
		return nil, false, err
	}
	if pt.held, err = pt.store.Lock(ctx, patience); err != nil {
		return nil, false, err
	}
	defer pt.held.Release()
	defer pt.store.ForgetWeights()
	j, err := pt.store.Journal(sweep)
	if fsx.Missing(err) {
		return nil, false, nil // It has just been undone.
	} else if err != nil {
		return nil, false, err
	}
	slots := pick(j)
	for _, slot := range slots {
		j.Dropped[slot] = true
	}
	if !slices.ContainsFunc(j.Entries, func(e store.Entry) bool { return !j.Dropped[e.Slot] && !j.Restored[e.Slot] && !e.Final }) {
		if _, err = pt.retire(ctx, env, fate, []int{sweep}); err != nil {
			return nil, false, err
		}
		return slots, true, nil
	}
	// The note comes first, so that an undo never takes half an item for the whole.
	note := store.Settlement{Dropped: slots}
	unnoted := pt.store.Settle(sweep, note)
	if unnoted != nil && !fsx.Full(unnoted) {
		return nil, false, unnoted
	}
	paths := pt.pathsOf(env, j)
	for i, slot := range slots {
		for k, path := range paths[slot] {
			// With no room for the note, a new name does as well.
			if unnoted != nil && fsx.Within(path, pt.store.Dir) && os.Rename(path, path+".dropped") == nil {
				paths[slot][k] += ".dropped"
			}
		}
		if _, err := deleteAll(ctx, env, paths[slot]); err != nil {
			return slots[:i], false, err
		}
	}
	if unnoted != nil {
		return slots, false, pt.store.Settle(sweep, note)
	}
	return slots, false, nil
}

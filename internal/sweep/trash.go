package sweep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

func (pt *part) settings(env *kind.Env) config.Trash {
	if pt.repo != nil {
		return pt.repo.Config.Trash
	}
	return env.Config.Trash
}

// expire clears the sweeps that are too old to undo. It reads headers from
// the oldest on, and stops at the first that is young enough.
func expire(ctx context.Context, env *kind.Env, patience time.Duration) (errs []error) {
	for _, pt := range nearStores(env) {
		open, _ := pt.store.Open() // If the journal cannot be listed, recording a sweep will say so.
		var old []int
		for _, n := range open {
			h, err := pt.store.Header(n)
			if err != nil || h.Forever {
				continue // What cannot be read may be someone's work: it goes only if it is named.
			}
			if env.Now.Sub(h.Time) < pt.settings(env).TTL.Duration {
				break
			}
			old = append(old, n)
		}
		if _, err := pt.lockAndRetire(ctx, env, patience, store.Expired, old); err != nil && ctx.Err() == nil {
			errs = append(errs, fmt.Errorf("cannot clear old trash: %w", err))
		}
	}
	return errs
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
	result, err := Emptied{merge(env, cleared), slices.Compact(slices.Sorted(slices.Values(work)))}, errors.Join(errs...)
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

// retire compacts sweeps to their summaries. Those that it returns have the bytes that really lay in the trash.
func (pt *part) retire(ctx context.Context, env *kind.Env, fate store.Fate, sweeps []int) ([]store.Summary, error) {
	var (
		reaped, freed []store.Summary
		elsewhere     []string
	)
	for _, n := range sweeps {
		j, err := pt.store.Journal(n)
		if j.Sweep = n; fsx.Missing(err) {
			continue
		}
		summary := j.Summarize(fate)
		if reaped = append(reaped, summary); fate == store.Emptied {
			_, summary.Bytes = pt.weigh(ctx, env, j)
		}
		if freed = append(freed, summary); err == nil && fate != store.Undone {
			_ = pt.store.Settle(n, store.Settlement{Dropping: true}) // On a full disk, the deletion matters more.
		}
		for _, paths := range pt.elsewhere(env, j) {
			elsewhere = append(elsewhere, paths...)
		}
	}
	if err := pt.discard(ctx, env, sweeps, elsewhere); err != nil {
		return nil, err
	}
	_ = pt.store.Remember(reaped...) // The history is a courtesy, and the disk may be full.
	return freed, nil
}

// discard removes all that sweeps left, in the store and elsewhere. Files go first, to make
// room on a full disk; the journals go last, so that a kill leaves a trace to go on from.
func (pt *part) discard(ctx context.Context, env *kind.Env, sweeps []int, elsewhere []string) error {
	defer env.Progress("")
	paths := elsewhere
	for _, n := range sweeps {
		paths = append(paths, pt.store.TrashDir(n))
	}
	for _, path := range paths {
		env.Progress("Deleting " + path)
		if err := removeAll(path); err != nil {
			return err
		}
	}
	refs, err := pt.trashRefs(ctx, sweeps...)
	if err != nil {
		return err
	}
	if len(refs) > 0 {
		for name, err := range pt.repo.Git.Commit(ctx, git.Transaction{Updates: refs, Lock: pt.job(nil, 0).Lock}) {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, n := range sweeps {
		if err := pt.store.Forget(n); err != nil {
			return err
		}
	}
	return nil
}

// removeAll is quick for a directory of very many files.
func removeAll(dir string) error {
	if info, err := fsx.Lstat(dir); err == nil && info.IsDir() {
		names, _ := fsx.Names(dir)
		parallel.Writes(len(names), func(i int) { _ = fsx.Unlink(dir + "/" + names[i]) })
	}
	return os.RemoveAll(dir) // It takes what is left, and has the last word on errors.
}

// trashRefs returns the deletions of the refs that keep the objects of sweeps alive.
func (pt *part) trashRefs(ctx context.Context, sweeps ...int) ([]git.Update, error) {
	if pt.repo == nil {
		return nil, nil
	}
	refs, err := pt.repo.Git.Refs(ctx, kind.TrashRefs)
	var updates []git.Update
	wanted := setOf(sweeps)
	for _, ref := range refs {
		number, _, _ := strings.Cut(strings.TrimPrefix(ref.Name, kind.TrashRefs), "-")
		if n, err := strconv.Atoi(number); err == nil && wanted[n] && ref.OID != "" {
			updates = append(updates, git.Update{Name: ref.Name, Old: ref.OID})
		}
	}
	return updates, err
}

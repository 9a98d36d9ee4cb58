package markers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/keep"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// End removes a run for good: its diff, its refs, and last its marker. A run
// that is already gone is no error. What the user has kept stays, and so
// does a ref that a worktree has checked out.
func (r *Repo) End(ctx context.Context, key string) error {
	k, err := parseKey(key)
	if err != nil {
		return err
	}
	m := lease.Peek(r.commonDir(), k)
	if m == nil {
		m = &lease.Marker{Key: k, Path: k.Path(r.commonDir())}
	} else if odd := m.Info.Oddity(); odd != "" {
		return errors.Join(fmt.Errorf("cannot end run %s: its marker is %s", key, odd), m.Err)
	}
	keeper := keeper{env: r.env.Fresh(), repo: r.repo, run: key}
	return cmp.Or(r.remove(ctx, m, keeper.keeps), keeper.failure())
}

// keeper asks what of one run the user has kept. What cannot be told stays too.
type keeper struct {
	env  *kind.Env
	repo *kind.Repo
	run  string
	err  error
}

func (k *keeper) keeps(target string) bool {
	hold, err := keep.OfTarget(k.env, k.repo, target, k.run)
	kept := hold != nil && !hold.Restored
	if kept {
		k.env.Warn(fmt.Sprintf("%s is kept, and stays. To let it go: %s", hold.Name, hold.Fix))
	}
	k.err = cmp.Or(k.err, err)
	return kept || err != nil
}

func (k *keeper) failure() error {
	if k.err != nil {
		return fmt.Errorf("cannot end run %s, which may be kept: %w", k.run, k.err)
	}
	return nil
}

func (r *Repo) remove(ctx context.Context, m *lease.Marker, kept func(target string) bool) error {
	if kept(m.Path) {
		return nil
	}
	var errs []error
	for _, diff := range slices.DeleteFunc(m.Diffs(r.repo.Config.Temps()), kept) {
		errs = append(errs, fsx.Unlink(diff))
	}
	if err := errors.Join(append(errs, r.removeRefs(ctx, m.Key, kept))...); err != nil {
		return fmt.Errorf("cannot end run %s: %w", m.Key, err)
	}
	return fsx.Unlink(m.Path)
}

func (r *Repo) removeRefs(ctx context.Context, key lease.Key, kept func(string) bool) error {
	refs, err := r.repo.Git.Refs(ctx, key.HeadRef(), key.BaseRef())
	if err != nil || len(refs) == 0 {
		return err
	}
	checkedOut, err := r.repo.Git.CheckedOut(ctx)
	if err != nil {
		return err
	}
	var t git.Transaction
	for _, ref := range refs {
		switch _, shaped := lease.KeyOfRef(ref.Name); {
		case !shaped || ref.Symbolic != "" || kept(ref.Name):
		case checkedOut[ref.Name]:
			r.env.Warn(ref.Name + " stays: a worktree's HEAD points to it")
		default:
			t.Updates = append(t.Updates, git.Update{Name: ref.Name, Old: ref.OID})
		}
	}
	for name, failure := range r.repo.Git.Commit(ctx, t) {
		err = errors.Join(err, fmt.Errorf("%s: %w", name, failure))
	}
	return err
}

package markers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// End removes a run for good: its diff, its refs, and last its marker. A run
// that is already gone is no error. What `janitor keep` holds stays, and so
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
	return r.remove(ctx, m)
}

func (r *Repo) remove(ctx context.Context, m *lease.Marker) error {
	var holds []store.Holds
	for _, s := range []store.Store{r.repo.Store(), r.env.User} {
		if h, err := s.Holds(time.Now()); err == nil {
			holds = append(holds, h)
		} else if s != r.env.User {
			return err
		}
	}
	kept := func(name string) bool {
		held := slices.ContainsFunc(holds, func(h store.Holds) bool {
			hold, ok := h[name]
			return ok && !hold.Restored
		})
		if held {
			r.env.Warn(fmt.Sprintf("%s is kept, and stays. To let it go: janitor keep --release %[1]s", name))
		}
		return held
	}
	if kept(m.Key.String()) {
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

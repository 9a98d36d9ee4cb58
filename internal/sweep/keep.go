package sweep

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
)

// Keep puts a hold on what target names, for good if length is 0, and returns
// the names that are now held. A run's key or anchor stands for the whole run.
func Keep(ctx context.Context, env *kind.Env, target string, length time.Duration) ([]string, error) {
	p, err := Find(ctx, env, target)
	if err != nil {
		return nil, err
	}
	hold := store.Hold{}
	if length > 0 {
		hold.Until = env.Now.Add(length)
	}
	byRepo := map[*kind.Repo][]string{}
	var all []string
	for _, s := range p.scans {
		for i := range s.items {
			it := &s.items[i]
			name := holdName(s.kind, it, target)
			_, repo := env.StoreOf(it)
			if name == it.Target && s.repo == nil {
				repo = nil // What lies outside a repository can outlive its tie to one.
			}
			byRepo[repo], all = append(byRepo[repo], name), append(all, name)
		}
	}
	for repo, names := range byRepo {
		err = errors.Join(err, changeHolds(ctx, partOf(env, repo).store, func(holds store.Holds) {
			for _, name := range names {
				holds[name] = hold
			}
		}))
	}
	if err != nil {
		return nil, err
	}
	// A sweep that had the lock before us did not know of the hold.
	if _, err := Find(ctx, env.Fresh(), target); fault.Status(err) == fault.StatusNegative {
		return nil, fault.Negative("%s was reaped a moment ago. Restore it: janitor undo", target)
	}
	return slices.Compact(slices.Sorted(slices.Values(all))), nil
}

func holdName(k *kind.Kind, it *kind.Item, target string) string {
	if it.Run != "" && (it.Run == target || k.Anchors()) {
		return it.Run
	}
	return it.Target
}

// Release ends the holds on target, which need not exist any more, and returns their names.
func Release(ctx context.Context, env *kind.Env, target string) (released []string, err error) {
	t, err := parseTarget(target)
	if err != nil {
		return nil, err
	}
	names := t.forms
	if p, findErr := Find(ctx, env, target); findErr == nil {
		for it := range p.Items {
			names = append(names, holdName(env.Kinds.Named(it.Kind), it, target))
		}
	}
	for _, pt := range nearStores(env) {
		st := pt.store
		holds, readErr := st.Holds(env.Now)
		held := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			_, ok := holds[name]
			return !ok
		})
		if err = errors.Join(err, readErr); len(held) > 0 {
			released = append(released, held...)
			err = errors.Join(err, changeHolds(ctx, st, func(holds store.Holds) {
				for _, name := range held {
					delete(holds, name)
				}
			}))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(released))), err
}

func changeHolds(ctx context.Context, st store.Store, change func(store.Holds)) error {
	lock, err := st.Lock(ctx, Patience)
	if err != nil {
		return err
	}
	defer lock.Release()
	return st.ChangeHolds(time.Now(), change)
}

package sweep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// Keep puts a hold on what typed names, for good if length is 0, and returns the names that
// are now held. A run's key or anchor stands for the whole run. A path need not be an item's.
func Keep(ctx context.Context, env *kind.Env, typed string, length time.Duration) ([]string, error) {
	t, err := parseTarget(typed)
	if err != nil {
		return nil, err
	}
	byRepo, err := namesToKeep(ctx, env, t)
	if err != nil {
		return nil, err
	}
	hold := store.Hold{}
	if length > 0 {
		hold.Until = env.Now.Add(length)
	}
	var all []string
	for repo, names := range byRepo {
		all = append(all, names...)
		err = errors.Join(err, changeHolds(ctx, partOf(env, repo).store, func(holds store.Holds) {
			for _, name := range names {
				holds[name] = hold
			}
		}))
	}
	if err != nil {
		return nil, err
	}
	if reapedMeanwhile(ctx, env, t) {
		return nil, fault.Negative("%s was reaped a moment ago. Restore it: janitor undo", typed)
	}
	return slices.Compact(slices.Sorted(slices.Values(all))), nil
}

// namesToKeep sorts the names by the repository whose store is to hold them.
func namesToKeep(ctx context.Context, env *kind.Env, t target) (map[*kind.Repo][]string, error) {
	p, ofUser, err := findToKeep(ctx, env, t)
	if err != nil && t.file != nil {
		return map[*kind.Repo][]string{nil: {t.forms[len(t.forms)-1]}}, nil
	} else if err != nil {
		return nil, err
	}
	byRepo := map[*kind.Repo][]string{}
	if ofUser != nil {
		byRepo[nil] = ofUser
	}
	for n := range p.Wanted {
		name := holdName(n.Item, t.typed)
		_, repo := env.StoreOf(n.Item)
		if name == n.Target && n.In == nil {
			repo = nil // What lies outside a repository can outlive its tie to one.
		}
		byRepo[repo] = append(byRepo[repo], name)
		noteKept(ctx, env, n.Item, true)
	}
	return byRepo, nil
}

// findToKeep is [Find]. A session is held by its own name, for what it may yet leave, and what
// it has on disk by theirs, since the agent may drop the record that ties them to it.
func findToKeep(ctx context.Context, env *kind.Env, t target) (_ *Plan, names []string, _ error) {
	if !IsSession(t.typed) {
		p, err := find(ctx, env, []target{t}, nothingNamed)
		return p, nil, err
	}
	s, err := FindSession(ctx, env, t.typed)
	if err != nil {
		return nil, nil, err
	}
	return s.look.only(slices.DeleteFunc(s.Nodes, func(n *plan.Node) bool { return n.Part })), []string{s.Target()}, nil
}

func holdName(it *kind.Item, typed string) string {
	if run := it.Owner.Run; run != "" && (run == typed || it.Anchor()) {
		return run
	}
	return it.Target
}

func noteKept(ctx context.Context, env *kind.Env, it *kind.Item, kept bool) {
	if it.Kind.NoteKept == nil {
		return
	}
	if err := it.Kind.NoteKept(ctx, it, kept); err != nil {
		env.Warn(fmt.Sprintf("cannot note with %s itself whether it is kept, which matters if it is renamed: %v", it.Target, err))
	}
}

// reapedMeanwhile waits for the sweeps that began before the hold was placed, and so did not know of it.
func reapedMeanwhile(ctx context.Context, env *kind.Env, t target) bool {
	if t.file == nil {
		_, err := Find(ctx, env.Fresh(), t.typed)
		return fault.Status(err) == fault.StatusNegative
	}
	for _, pt := range nearStores(env) {
		if lock, err := pt.store.Lock(ctx, Patience); err == nil {
			lock.Release()
		}
	}
	return !fsx.Exists(t.typed)
}

// Release ends the holds on target, which need not exist any more, and returns their names.
func Release(ctx context.Context, env *kind.Env, target string) (released []string, err error) {
	t, err := parseTarget(target)
	if err != nil {
		return nil, err
	}
	names := t.forms
	if p, more, findErr := findToKeep(ctx, env, t); findErr == nil {
		names = append(names, more...)
		for n := range p.Wanted {
			names = append(names, holdName(n.Item, target))
			if n.Kind.NoteKept != nil && n.Aliases != nil {
				known, guessed := n.Aliases()
				names = append(slices.Concat(names, guessed), slices.DeleteFunc(known, fsx.Exists)...)
			}
			noteKept(ctx, env, n.Item, false)
		}
	}
	for _, pt := range nearStores(env) {
		st := pt.store
		holds, readErr := st.Holds(env.Now)
		held := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			_, ok := holds[name]
			return !ok
		})
		err = errors.Join(err, readErr)
		if len(held) > 0 {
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

package sweep

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/leftovers"
	"github.com/janitor/janitor/internal/leftovers/runs"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/report"
)

// spellings returns the forms under which a scan may report what the user typed.
func spellings(target string) []string {
	forms := []string{target}
	if abs, err := filepath.Abs(target); err == nil {
		forms = append(forms, abs)
		if dir, err := filepath.EvalSymlinks(filepath.Dir(abs)); err == nil {
			forms = append(forms, filepath.Join(dir, filepath.Base(abs)))
		}
	}
	return forms
}

// Find returns a plan of only the items that target names: a finding's target
// or ID, or a run's key. It scans the quick kinds first, and no more than it must.
func Find(ctx context.Context, env *kind.Env, target string) (*Plan, error) {
	if target == "" {
		return nil, fault.Usage("the target is empty: give one from janitor audit --all")
	}
	forms := spellings(target)
	typed, _ := os.Lstat(target)
	names := func(it *kind.Item) bool {
		if slices.Contains(forms, it.Target) || it.Run == target || len(target) == idLength && idOf(it) == target {
			return true
		}
		// The directory may have been reached by another name.
		if typed == nil || filepath.Base(it.Target) != typed.Name() {
			return false
		}
		listed, err := os.Lstat(it.Target)
		return err == nil && os.SameFile(typed, listed)
	}
	groups := [][]*kind.Kind{leftovers.OfRuns()}
	for _, k := range leftovers.All() {
		if !slices.Contains(groups[0], k) {
			groups = append(groups, []*kind.Kind{k})
		}
	}
	errs := slices.Clone(env.Broken)
	for _, group := range groups {
		p := Scan(ctx, env, group)
		p.scans = slices.DeleteFunc(p.scans, func(s *scan) bool {
			s.items = slices.DeleteFunc(s.items, func(it kind.Item) bool { return !names(&it) })
			errs, s.err = append(errs, s.err), nil
			return len(s.items) == 0
		})
		if len(p.scans) > 0 {
			return p, nil
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, errors.Join(errors.New("could not find "+target+", but could not look everywhere:"), err)
	}
	return nil, fault.Negative("janitor knows nothing named %s, and so will not reap it. See what it knows: janitor audit --all", human.Quote(target))
}

const idLength = 16

func idOf(it *kind.Item) string {
	r := report.Report{Findings: []report.Finding{it.Finding}}
	r.Prioritize()
	return r.Findings[0].ID
}

// Keep puts a hold on what target names, for good if length is 0, and returns
// the names that are now held. A run's key or marker stands for the whole run.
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
	for it := range p.Items {
		name := holdName(it, target)
		_, repo := env.StoreOf(it)
		if name == it.Target && it.Kind == runs.Diffs.Name {
			repo = nil // A diff outlives its marker, and then belongs to no repository.
		}
		byRepo[repo], all = append(byRepo[repo], name), append(all, name)
	}
	for repo, names := range byRepo {
		err = errors.Join(err, changeHolds(ctx, storeOf(env, repo), func(holds store.Holds) {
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

func holdName(it *kind.Item, target string) string {
	if it.Run != "" && (it.Run == target || it.Kind == runs.Markers.Name) {
		return it.Run
	}
	return it.Target
}

// Release ends the holds on target, which need not exist any more, and returns their names.
func Release(ctx context.Context, env *kind.Env, target string) (released []string, err error) {
	names := spellings(target)
	if p, findErr := Find(ctx, env, target); findErr == nil {
		for it := range p.Items {
			names = append(names, holdName(it, target))
		}
	}
	for _, repo := range everyStore(env) {
		st := storeOf(env, repo)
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

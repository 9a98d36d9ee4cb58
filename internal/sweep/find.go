package sweep

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/report"
)

// target is what the user typed to name an item: a finding's target or ID, or a run's key.
type target struct {
	typed string
	// forms is the spellings under which a scan may report it.
	forms []string
	// file is nil if there is none of that name.
	file os.FileInfo
}

func parseTarget(typed string) (target, error) {
	if typed == "" {
		return target{}, fault.Usage("the target is empty: give one from janitor audit --all")
	}
	t := target{typed: typed, forms: []string{typed}}
	if abs, err := filepath.Abs(typed); err == nil {
		t.forms = append(t.forms, abs, resolveParents(abs))
	}
	t.file, _ = os.Lstat(typed)
	if dir, err := filepath.EvalSymlinks(t.forms[len(t.forms)-1]); err == nil && strings.HasSuffix(typed, "/") {
		t.forms = append(t.forms, dir)
	}
	return t, nil
}

// resolveParents follows the symlinks on the way to a path, as far as that exists.
func resolveParents(path string) string {
	dir := filepath.Dir(path)
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil && dir != path {
		resolved = resolveParents(dir)
	}
	return filepath.Join(resolved, filepath.Base(path))
}

// spells reports whether the text, or the file that it leads to, is an item's target.
func (t target) spells(itemTarget string) bool {
	if slices.Contains(t.forms, itemTarget) {
		return true
	}
	// The directory may have been reached by another name.
	if t.file == nil || filepath.Base(itemTarget) != t.file.Name() {
		return false
	}
	listed, err := os.Lstat(itemTarget)
	return err == nil && os.SameFile(t.file, listed)
}

func (t target) names(f *report.Finding) bool {
	return t.spells(f.Target) || f.Run == t.typed || len(t.typed) == idLength && identified(*f).ID == t.typed
}

const idLength = 16

// isWord reports whether the text is more likely a mistyped word of ours than a target.
func (t target) isWord() bool {
	return t.file == nil && len(t.typed) != idLength && !strings.ContainsAny(t.typed, "/:.0123456789")
}

// identified gives a finding the ID that a report would.
func identified(f report.Finding) report.Finding {
	r := report.Report{Findings: []report.Finding{f}}
	r.Prioritize()
	return r.Findings[0]
}

// Find returns a plan of only the items that typed names: a finding's target or
// ID, or a run's key. Give typed to [Open] too, so that a path finds its repository.
func Find(ctx context.Context, env *kind.Env, typed string) (*Plan, error) {
	t, err := parseTarget(typed)
	if err != nil {
		return nil, err
	}
	return find(ctx, env, []target{t}, nothingNamed)
}

func nothingNamed(t target) error {
	return fault.Negative("janitor knows nothing named %s, and so will not reap it. See what it knows: janitor audit --all", human.Quote(t.typed))
}

// find scans the quick kinds first, and no more than it must.
func find(ctx context.Context, env *kind.Env, targets []target, unknown func(target) error) (*Plan, error) {
	found, errs := &Plan{env: env, partial: true}, slices.Clone(env.Broken)
	for _, group := range families(env.Kinds) {
		view := *env
		view.Only = onlyOf(targets)
		p := Scan(ctx, &view, group)
		matched := make([]bool, len(targets))
		for _, s := range p.scans {
			s.items = slices.DeleteFunc(s.items, func(it kind.Item) bool {
				named := false
				for i, t := range targets {
					if t.names(&it.Finding) {
						matched[i], named = true, true
					}
				}
				return !named
			})
			if errs, s.err = append(errs, s.err), nil; len(s.items) > 0 {
				found.scans = append(found.scans, s)
			}
		}
		var left []target
		for i, t := range targets {
			if !matched[i] {
				left = append(left, t)
			}
		}
		if len(left) < len(targets) {
			found.kinds = append(found.kinds, group...)
		}
		if targets = left; len(targets) == 0 {
			return found, nil
		}
	}
	if err := errors.Join(errs...); err != nil && fault.Status(unknown(targets[0])) != fault.StatusUsage {
		return nil, errors.Join(errors.New("could not find "+targets[0].typed+", but could not look everywhere:"), err)
	}
	return nil, unknown(targets[0])
}

// onlyOf lets a kind skip the other items, where the text alone says which are meant.
func onlyOf(targets []target) func(string) bool {
	if slices.ContainsFunc(targets, func(t target) bool {
		return len(t.typed) == idLength || t.file == nil && !strings.Contains(t.typed, "/")
	}) {
		return nil
	}
	return func(itemTarget string) bool {
		return slices.ContainsFunc(targets, func(t target) bool { return t.spells(itemTarget) })
	}
}

// families groups the kinds that must be looked at together.
func families(all kind.List) (groups []kind.List) {
	for _, k := range all {
		i := slices.IndexFunc(groups, func(g kind.List) bool { return k.Family != nil && g[0].Family == k.Family })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], k)
	}
	return groups
}

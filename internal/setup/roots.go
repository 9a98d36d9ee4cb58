package setup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/discover"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// maxRoots keeps the setting readable, and the search before each sweep short.
const maxRoots = 8

// planRoots chooses roots, if it is to, and says which repositories the job would miss.
func planRoots(ctx context.Context, opts Options, choose bool) (settings []setting, notes []string) {
	home, err := fsx.Home()
	if err != nil {
		return nil, []string{err.Error()}
	}
	var known, roots []string
	seen, _ := opts.User.Seen().List() // The search finds most of them anyway.
	for _, commonDir := range seen {
		known = append(known, git.MainDir(commonDir))
	}
	for _, root := range opts.Config.Roots {
		roots = append(roots, root.Abs)
	}
	found := discover.Repos(ctx, known, roots, opts.Config.WorktreePlaces())
	// The repositories' paths have no symlinks.
	if resolved, err := filepath.EvalSymlinks(home); err == nil {
		home = resolved
	}
	if choose {
		roots = machine{home, opts.Config.Temps(), fsx.Guarded}.roots(found.Dirs)
	}
	missed := unreached(ctx, found.Dirs, roots)
	if choose && len(roots) > 0 {
		settings = []setting{{"roots", asList(roots, home), fmt.Sprintf("%d of the %d repositories found are there", len(found.Dirs)-len(missed), len(found.Dirs))}}
	}
	if missed = slices.DeleteFunc(missed, func(dir string) bool { return slices.Contains(known, dir) }); len(missed) > 0 {
		notes = append(notes, "under no root, and swept only once janitor has been run there: "+firstFew(missed))
	}
	if guarded := slices.DeleteFunc(slices.Concat(roots, found.Dirs), func(dir string) bool { return !fsx.Guarded(dir) }); len(guarded) > 0 {
		notes = append(notes, "macOS may keep a scheduled job out of "+firstFew(guarded)+": see docs/scheduling.md")
	}
	if len(found.Dirs) == 0 && choose {
		notes = append(notes, "found no repository, so roots stays unset")
	}
	return settings, append(notes, found.Gaps...)
}

func unreached(ctx context.Context, repos, roots []string) []string {
	reached := map[string]bool{}
	for _, root := range roots {
		root, _ = filepath.EvalSymlinks(root) // The search has told of one that is missing.
		dirs, _ := discover.Under(ctx, root)
		for _, dir := range dirs {
			reached[dir] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(repos), func(dir string) bool { return reached[dir] })
}

func firstFew(dirs []string) string {
	const few = 3
	if len(dirs) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(dirs[:few], ", "), len(dirs)-few)
	}
	return strings.Join(dirs, ", ")
}

func asList(dirs []string, home string) string {
	words := make([]string, len(dirs))
	for i, dir := range dirs {
		if home != "/" && fsx.Within(dir, home) {
			dir = "~" + dir[len(home):]
		}
		words[i] = strconv.Quote(dir) // For printable text, Go's escapes are TOML's.
	}
	return "[" + strings.Join(words, ", ") + "]"
}

// machine is what the choice of roots goes by.
type machine struct {
	home    string
	temps   []string
	guarded func(string) bool
}

// roots returns the few directories that reach the most repositories.
func (m machine) roots(repos []string) []string {
	below := map[string][]string{}
	for _, repo := range repos {
		nested := slices.ContainsFunc(repos, func(outer string) bool { return outer != repo && outer != m.home && fsx.Within(repo, outer) })
		if root := m.rootFor(repo); root != "" && !nested && reaches(root, repo) && human.Escape(root) == root {
			below[root] = append(below[root], repo)
		}
	}
	var roots []string
	for _, root := range slices.Sorted(maps.Keys(below)) { // Each comes after those above it.
		i := slices.IndexFunc(roots, func(above string) bool {
			return !slices.ContainsFunc(below[root], func(repo string) bool { return !reaches(above, repo) })
		})
		if i < 0 {
			roots = append(roots, root)
		} else {
			below[roots[i]] = append(below[roots[i]], below[root]...)
		}
	}
	slices.SortStableFunc(roots, func(a, b string) int { return cmp.Compare(len(below[b]), len(below[a])) })
	return slices.Sorted(slices.Values(roots[:min(len(roots), maxRoots)]))
}

// rootFor returns a directory that will last, since a root that is missing is
// an error in every sweep. It is "" if there is none.
func (m machine) rootFor(repo string) string {
	parent := filepath.Dir(repo)
	switch {
	case m.guarded(repo) || strings.Contains(strings.TrimPrefix(repo, m.home), "/."): // Tools keep their own clones in hidden places.
		return ""
	case parent == m.home && m.guarded(filepath.Join(m.home, "Documents")): // A search of the home directory would go in there.
		return ""
	case parent == m.home:
		return parent
	case repo != m.home && fsx.Within(repo, m.home):
		for filepath.Dir(parent) != m.home && reaches(filepath.Dir(parent), repo) {
			parent = filepath.Dir(parent)
		}
		return parent
	}
	passing := append([]string{"/tmp", "/var/tmp", "/private/tmp", "/private/var", "/media", "/mnt", "/run"}, m.temps...)
	if fsx.Within(m.home, parent) || slices.ContainsFunc(passing, func(dir string) bool { return fsx.Within(repo, dir) }) {
		return ""
	}
	return parent
}

func reaches(root, repo string) bool {
	return fsx.Within(repo, root) && strings.Count(repo[len(root):], "/") <= discover.RootDepth
}

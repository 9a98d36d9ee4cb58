package worktrees

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/artifact"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// contents is what git says of a worktree's files. It may hold the worktree, and never licenses a deletion by itself.
type contents struct {
	// The names of directories end in a slash. All are sorted.
	changed, untracked, ignored []string
	tracked                     []indexEntry
}

// contents asks git once in a look, however many kinds want to know.
func (s *scanner) contents(ctx context.Context, w *worktree) (contents, error) {
	type key struct{ dir string }
	return kind.Once(s.env, key{w.dir()}, func() (c contents, _ error) {
		// Every setting that makes status look less closely is overruled.
		status, err := w.records(ctx, "-c", "core.untrackedCache=false", "-c", "core.checkStat=default", "-c", "core.trustctime=true", "-c", "core.ignorecase=false",
			"status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored=matching", "--ignore-submodules=none")
		if err != nil {
			return c, err
		}
		for _, record := range status {
			switch code, name := record[:min(3, len(record))], record[min(3, len(record)):]; code {
			case "?? ":
				c.untracked = append(c.untracked, name)
			case "!! ":
				c.ignored = append(c.ignored, name)
			default:
				c.changed = append(c.changed, name)
			}
		}
		slices.Sort(c.ignored)
		slices.Sort(c.changed)
		listing, err := w.records(ctx, "ls-files", "-z", "-v", "--stage")
		c.tracked = parseIndexListing(listing)
		return c, err
	})
}

// records runs git for the worktree and splits its output at NULs.
func (w *worktree) records(ctx context.Context, args ...string) ([]string, error) {
	dir := w.dir()
	if w.missing {
		dir = w.GitDir
	}
	out, err := git.Run(w.Command(ctx, dir, args...))
	return splitNUL(string(out)), err
}

func splitNUL(s string) []string { return strings.FieldsFunc(s, func(r rune) bool { return r == 0 }) }

// unchanged returns the tracked files of which git status says nothing.
func (c contents) unchanged() []indexEntry {
	return slices.DeleteFunc(slices.Clone(c.tracked), func(e indexEntry) bool {
		_, changed := slices.BinarySearch(c.changed, e.path)
		return changed
	})
}

func (c contents) tracksIn(dir string) bool {
	i, _ := slices.BinarySearchFunc(c.tracked, dir+"/", func(e indexEntry, prefix string) int { return strings.Compare(e.path, prefix) })
	return i < len(c.tracked) && strings.HasPrefix(c.tracked[i].path, dir+"/")
}

// ignoresItself reports whether a rule is about the directory itself, or its own .gitignore says "everything".
func (c contents) ignoresItself(top, dir string) bool {
	if _, found := slices.BinarySearch(c.ignored, dir+"/"); found {
		return true
	}
	if _, found := slices.BinarySearch(c.ignored, dir+"/.gitignore"); !found {
		return false
	}
	text, _ := fsx.ReadNoFollow(filepath.Join(top, dir, ".gitignore"), 4<<10)
	rules := slices.DeleteFunc(strings.Split(string(fsx.CleanText(text)), "\n"), func(line string) bool { return line == "" || line[0] == '#' })
	return slices.Equal(rules, []string{"*"})
}

// build is a build directory in a worktree.
type build struct {
	// Below is its path below the worktree's top, and Command what makes it again.
	Below, Command string
	dirtree.Survey
	// Inventory is taken only of a proved build.
	artifact.Inventory
}

// builds returns the outermost directories that have a rebuildable name, their
// manifest or tag, and nothing that is not a build's, and that pass the test.
func (w *worktree) builds(test func(below string) bool) (found []build) {
	taken := map[string]bool{}
	for _, part := range slices.Sorted(maps.Keys(w.survey.Parts)) {
		below, inside := strings.CutPrefix(part, w.prefix())
		for dir := below; inside && dir != "."; dir = path.Dir(dir) {
			inside = !taken[dir]
		}
		if survey := w.survey.Parts[part]; inside && survey.Repo+survey.Bare+survey.Mount+survey.Alien == "" && test(below) {
			if command := commandFor(filepath.Join(w.dir(), below)); command != "" {
				found, taken[below] = append(found, build{Below: below, Command: command, Survey: survey}), true
			}
		}
	}
	return found
}

// provedBuilds are the only places where a file is deleted though git has no copy.
func (s *scanner) provedBuilds(ctx context.Context, w *worktree, c contents) []build {
	builds := w.builds(func(below string) bool { return c.ignoresItself(w.dir(), below) && !c.tracksIn(below) })
	for i := range builds {
		builds[i].Inventory = s.inventory(ctx, w, builds[i].Below)
	}
	return builds
}

// inventoryOf is the key of a directory's inventory in a look.
type inventoryOf struct{ dir string }

// noteInventory spares a second walk of a build that is likely to go.
func (s *scanner) noteInventory(dir string, listed dirtree.Entry) {
	_, _ = kind.Once(s.env, inventoryOf{dir}, func() (artifact.Inventory, error) { return artifact.Of(dir, listed), nil })
}

// inventory reads a directory once in a look. That is in the walk or after it, whose fingerprint so vouches for it.
func (s *scanner) inventory(ctx context.Context, w *worktree, below string) artifact.Inventory {
	dir := filepath.Join(w.dir(), below)
	inventory, err := kind.Once(s.env, inventoryOf{dir}, func() (artifact.Inventory, error) { return artifact.Take(ctx, dir) })
	w.failed(err)
	return inventory
}

package discover

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// RootDepth reaches root/host/owner/group/repo, and keeps a root of ~ cheap.
const RootDepth = 4

// Under searches a directory for repositories. It enters no repository, hidden
// directory, symlink or other file system.
func Under(ctx context.Context, root string) ([]string, error) {
	w := walker{depth: RootDepth}
	return w.walk(ctx, root)
}

// walker goes level by level, so that a limit costs only the deepest directories.
type walker struct {
	depth int
	// limit is how many directories it may look at; 0 means any number.
	limit int
	// unasked keeps it out of the folders that macOS guards.
	unasked bool

	cutShort bool
	guarded  []string
}

func (w *walker) walk(ctx context.Context, root string) (found []string, _ error) {
	top, err := fsx.Stat(root)
	if err == nil {
		_, err = fsx.Lstat(root + "/.")
	}
	if err != nil {
		return nil, err
	}
	looked := 0
	for depth, level := 0, []string{root}; len(level) > 0; depth++ {
		var next []string
		for _, dir := range level {
			if looked++; w.limit > 0 && looked > w.limit || ctx.Err() != nil {
				w.cutShort = true
				return found, nil
			}
			if info, err := fsx.Lstat(dir + "/."); err != nil || info.Dev != top.Dev {
				continue // What is not found is not swept, which is safe.
			}
			isRepo := git.IsRepoRoot(dir)
			if isRepo {
				found = append(found, dir)
			}
			// A root may be a repository itself, as a home with dotfiles is.
			if depth < w.depth && (!isRepo || depth == 0) {
				next = append(next, w.below(dir)...)
			}
		}
		level = next
	}
	return found, nil
}

func (w *walker) below(dir string) (dirs []string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		switch sub := filepath.Join(dir, e.Name()); {
		case !e.IsDir() || strings.HasPrefix(e.Name(), ".") || slices.Contains([]string{"node_modules", "site-packages"}, e.Name()):
		case w.unasked && fsx.Guarded(sub):
			w.guarded = append(w.guarded, e.Name())
		default:
			dirs = append(dirs, sub)
		}
	}
	return dirs
}

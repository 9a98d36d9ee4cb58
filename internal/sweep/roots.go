package sweep

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// rootDepth reaches root/host/owner/group/repo, and keeps a root of ~ cheap.
const rootDepth = 4

// findRepos searches roots for repositories. It enters no repository, hidden
// directory, symlink or other file system.
func findRepos(roots []config.Path) (dirs []string, errs []error) {
	var search func(dir string, dev uint64, depth int) error
	search = func(dir string, dev uint64, depth int) error {
		if git.IsRepoRoot(dir) {
			dirs = append(dirs, dir)
			if depth > 0 {
				return nil // A root may be a repository itself, as a home with dotfiles is.
			}
		}
		if depth == rootDepth {
			return nil
		}
		entries, err := os.ReadDir(dir)
		for _, e := range entries {
			if !e.IsDir() || strings.HasPrefix(e.Name(), ".") || e.Name() == "node_modules" {
				continue
			}
			sub := filepath.Join(dir, e.Name())
			if info, err := fsx.Lstat(sub); err == nil && info.Dev == dev && readable(sub) {
				_ = search(sub, dev, depth+1) // What is not found is not swept, which is safe.
			}
		}
		return err
	}
	for _, root := range roots {
		info, err := fsx.Stat(root.Abs)
		if err == nil {
			err = search(root.Abs, info.Dev, 0)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("cannot search a root: %w. Mend the setting roots", err))
		}
	}
	return dirs, errs
}

func readable(dir string) bool {
	_, err := fsx.Lstat(dir + "/.")
	return err == nil
}

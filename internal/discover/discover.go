// Package discover finds the user's repositories, by reading files alone.
// It imports only agents, git and helpers.
package discover

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// Found is the result of a search of the machine.
type Found struct {
	// Dirs is the main directory of each repository, in order.
	Dirs []string
	// Gaps says where there may be more.
	Gaps []string
}

// The bounds of the walk of the home directory.
const (
	homeDepth    = 5
	homeDirs     = 50_000
	homePatience = 3 * time.Second
)

// Repos finds the repositories that hold the known directories, those under the
// roots, those that agents' records and the worktrees in the places point to, and
// those in the home directory.
func Repos(ctx context.Context, known, roots, places []string) Found {
	var f Found
	leads := slices.Clone(known)
	for _, root := range roots {
		dirs, err := Under(ctx, root)
		leads = append(leads, dirs...)
		f.note(err)
	}
	projects, err := agentsProjects()
	f.note(err)
	leads = slices.Concat(leads, projects, inPlaces(places), f.inHome(ctx))
	for _, lead := range slices.Compact(slices.Sorted(slices.Values(leads))) {
		repo, err := git.Locate(lead)
		if err != nil {
			continue // Agents also work outside repositories, and in ones that are gone.
		}
		if info, err := fsx.Lstat(repo.CommonDir + "/HEAD"); err == nil && (info.Mine() || slices.Contains(known, lead)) {
			f.Dirs = append(f.Dirs, git.MainDir(repo.CommonDir))
		}
	}
	f.Dirs = slices.Compact(slices.Sorted(slices.Values(f.Dirs)))
	return f
}

func (f *Found) note(err error) {
	if err != nil {
		f.Gaps = append(f.Gaps, err.Error())
	}
}

func (f *Found) inHome(ctx context.Context) []string {
	home, err := fsx.Home()
	if f.note(err); err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, homePatience)
	defer cancel()
	w := walker{depth: homeDepth, limit: homeDirs, unasked: true}
	dirs, err := w.walk(ctx, home)
	if f.note(err); w.cutShort {
		f.Gaps = append(f.Gaps, "the home directory is too large to search whole: set roots")
	}
	if len(w.guarded) > 0 {
		f.Gaps = append(f.Gaps, fmt.Sprintf("macOS guards %s: set roots to search there", strings.Join(w.guarded, ", ")))
	}
	return dirs
}

// inPlaces returns the worktrees one or two levels below the places.
func inPlaces(places []string) (dirs []string) {
	for _, root := range slices.DeleteFunc(slices.Clone(places), fsx.Guarded) {
		for _, pattern := range []string{"*", "*/*"} {
			found, _ := fs.Glob(os.DirFS(root), pattern+"/.git")
			for _, link := range found {
				dirs = append(dirs, filepath.Join(root, filepath.Dir(link)))
			}
		}
	}
	return dirs
}

package discover

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// wholeHomePatience is enough for some hundred thousand directories.
const wholeHomePatience = 30 * time.Second

// LinkedInHome returns the directories, at any depth of the home directory, whose .git is a file.
// With an error, there may be more.
func LinkedInHome(ctx context.Context) ([]string, error) {
	home, err := fsx.Home()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, wholeHomePatience)
	defer cancel()
	done := make(chan []string, 1)
	go func() { done <- linkedBelow(ctx, fsx.Resolve(home)) }() // A network disk may never answer.
	select {
	case dirs := <-done:
		if ctx.Err() == nil {
			return dirs, nil
		}
	case <-ctx.Done():
	}
	return nil, fmt.Errorf("the home directory could not be searched in %s", wholeHomePatience)
}

func linkedBelow(ctx context.Context, top string) (found []string) {
	trash, _ := fsx.StateDir()
	trash = fsx.Resolve(trash)
	for level := []string{top}; len(level) > 0 && ctx.Err() == nil; {
		below, linked := make([][]string, len(level)), make([]bool, len(level))
		parallel.Batches(len(level), func(i int) {
			if ctx.Err() == nil && level[i] != trash && !fsx.Guarded(level[i]) {
				below[i], linked[i] = readLevel(level[i])
			}
		})
		for i, dir := range level {
			if linked[i] {
				found = append(found, dir)
			}
		}
		level = slices.Concat(below...)
	}
	return found
}

// readLevel leaves out the directories that only programs fill, and what a sweep has set aside.
func readLevel(dir string) (below []string, linked bool) {
	entries, _ := os.ReadDir(dir) // The user could not work there either.
	for _, e := range entries {
		switch name := e.Name(); {
		case name == ".git":
			linked = e.Type().IsRegular()
		case !e.IsDir(), name == "node_modules", name == "site-packages", strings.HasPrefix(name, ".janitor-"):
		default:
			below = append(below, filepath.Join(dir, name))
		}
	}
	return below, linked
}

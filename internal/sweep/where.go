package sweep

import (
	"context"
	"errors"
	"fmt"

	"github.com/janitor/janitor/internal/discover"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/git"
)

// dirsOf returns a directory of each repository to open; "" is the current one.
func dirsOf(ctx context.Context, env *kind.Env, opts Options) (dirs []string) {
	if len(opts.Dirs) == 0 {
		dirs = []string{""}
	}
	for _, dir := range opts.Dirs {
		dirs = append(dirs, expand(ctx, dir, opts.one)...)
	}
	if !opts.AllRepos {
		return dirs
	}
	var known, roots []string
	seen, err := env.User.Seen().List()
	if err != nil {
		env.Broken = append(env.Broken, err)
	}
	for _, commonDir := range seen {
		known = append(known, git.MainDir(commonDir))
	}
	for _, root := range env.Config.Roots {
		roots = append(roots, root.Abs)
	}
	if opts.Machine {
		env.Progress("Looking for repositories")
		found := discover.Repos(ctx, known, roots, env.Config.WorktreePlaces())
		env.Reach.Gaps = found.Gaps
		return append(dirs, found.Dirs...)
	}
	dirs = append(dirs, known...)
	for _, root := range roots {
		found, err := discover.Under(ctx, root)
		if dirs = append(dirs, found...); err != nil {
			env.Broken = append(env.Broken, fmt.Errorf("cannot search a root: %w. Mend the setting roots", err))
		}
	}
	return dirs
}

// expand replaces a directory of repositories by those.
func expand(ctx context.Context, dir string, one bool) []string {
	if _, err := git.Locate(dir); !one && dir != "" && errors.Is(err, git.ErrNoRepo) {
		if found, _ := discover.Under(ctx, dir); len(found) > 0 {
			return found
		}
	}
	return []string{dir}
}

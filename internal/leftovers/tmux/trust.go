package tmux

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/leftovers/tmux/registry"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/internal/sys/tmuxctl"
)

// source is one registry, and how far its word goes.
//
// One that the user's config names by its absolute path is trusted. One in a
// repository is not: it may have come with a clone, and name any session of
// the user's. It has a session killed only if it is the user's own untracked
// file, and the session is named like an agent's or works in that repository.
type source struct {
	registry.Registry
	err error
	// dir is the worktree that it lies in, or empty for the trusted one.
	dir string
	// witness says that its repository is not selected: its word can only keep a session.
	witness bool
	// imported says why the file may be someone else's, or is empty.
	imported func() (string, error)
}

// sourcesIn reads the registries of repositories, at the main worktree and the one at hand.
func sourcesIn(ctx context.Context, env *kind.Env, repos []*kind.Repo) (sources []*source) {
	for _, repo := range repos {
		for _, dir := range slices.Compact([]string{git.MainDir(repo.Git.CommonDir), repo.Git.WorkTree}) {
			if dir != "" {
				sources = append(sources, readSource(ctx, env, dir, !repo.Selected)...)
			}
		}
	}
	return sources
}

// readSource returns the registry in dir, if there is one.
func readSource(ctx context.Context, env *kind.Env, dir string, witness bool) []*source {
	settings := section.In(env.Config)
	src := &source{dir: dir, witness: witness}
	if src.Registry, src.err = registry.Read(ctx, filepath.Join(dir, settings.Registry.Path), settings.Fields); src.File == "" {
		return nil
	}
	src.imported = sync.OnceValues(func() (string, error) { return imported(ctx, dir, src.File, settings.Registry.Path) })
	return []*source{src}
}

// distrust says why the registry's word cannot have the session killed, or is empty if it can.
func (src *source) distrust(s *tmuxctl.Session, named bool) (string, error) {
	if src.dir == "" {
		return "", nil
	}
	switch why, err := src.imported(); {
	case err != nil:
		return "", fmt.Errorf("cannot tell whether the registry %s came with its repository: %w", src.File, err)
	case why != "":
		return "its registry " + why + ", so nothing is killed on its word", nil
	case !named && !worksIn(s, src.dir):
		return "it works outside the repository whose registry lists it", nil
	}
	return "", nil
}

// imported counts a tracked YAML against its database too, which may have been filled from it.
func imported(ctx context.Context, dir, file, yaml string) (string, error) {
	rel, err := filepath.Rel(dir, file)
	if err != nil {
		return "", err
	}
	var paths []string // The file and the directories on the way, any of which may be a symlink or a submodule.
	for path := rel; path != "."; path = filepath.Dir(path) {
		switch info, err := fsx.Lstat(filepath.Join(dir, path)); {
		case err != nil:
			return "", err
		case info.IsSymlink():
			return "is reached through a symlink", nil
		case !info.Mine():
			return "belongs to another user", nil
		}
		paths = append(paths, path)
	}
	paths = append(paths, yaml, rel+"-wal", rel+"-journal")
	args := []string{"ls-files", "-z", "--"}
	for _, path := range paths {
		args = append(args, ":(literal,icase)"+path)
	}
	out, err := git.Run(git.Command(ctx, dir, args...))
	for tracked := range strings.SplitSeq(string(out), "\x00") {
		if slices.ContainsFunc(paths, func(path string) bool { return strings.EqualFold(path, tracked) }) {
			return "is tracked by git", nil
		}
	}
	return "", err
}

// worksIn reports whether every pane of the session is in dir or below it.
func worksIn(s *tmuxctl.Session, dir string) bool {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return !slices.ContainsFunc(s.Panes, func(pane tmuxctl.Pane) bool {
		if pane.Dead {
			pane.Dir = s.Dir
		}
		return !fsx.Within(pane.Dir, dir)
	})
}

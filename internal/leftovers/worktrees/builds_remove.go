package worktrees

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/inuse"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

var buildRemover = &kind.Remover{
	Name: "build", Stage: kind.StageTrees, NewData: func() kind.Payload { return new(buildData) }, Remove: removeBuilds,
	Final: "a build directory is not kept: build it again",
}

type buildData struct {
	// aside is where the directory is deleted. For a remnant it is the Target.
	aside string
	// worktree is empty for a remnant.
	worktree string
}

// Check implements [kind.Payload].
func (*buildData) Check() error { return nil }

// buildPrefix begins the names under which a repository's builds are deleted.
func buildPrefix(repo *kind.Repo) string {
	return ".janitor-build-" + store.FileName(repo.Git.CommonDir) + "-"
}

// buildAside is beside the worktree: a kill must not leave half a build in it, which would look installed.
func buildAside(repo *kind.Repo, root, target string) string {
	return filepath.Join(filepath.Dir(root), buildPrefix(repo)+store.FileName(target))
}

// halfBuildsIn returns what killed sweeps left in dir.
func halfBuildsIn(ctx context.Context, env *kind.Env, repo *kind.Repo, dir string) (items []kind.Item, _ error) {
	names, err := env.Names(dir, buildPrefix(repo))
	for _, name := range names {
		it, _ := remove.TreeItem(ctx, env, filepath.Join(dir, name), nil)
		it.Rule, it.Remover, it.Data, it.Unleased = ruleRemnant, buildRemover, &buildData{aside: it.Target}, false
		if it.Verdict == "" {
			it.Judged(report.Dead, "a sweep was cut short while it deleted this build directory")
		}
		items = append(items, it)
	}
	return items, err
}

// removeBuilds renames each directory, looks at it and at its worktree's users for the last time, and only then deletes it.
func removeBuilds(ctx context.Context, job *kind.Job, items []*kind.Item) {
	for _, it := range items {
		if err := cmp.Or(context.Cause(ctx), moveBuild(it, it.Target, it.Data.(*buildData).aside)); fsx.Missing(err) {
			it.Gone()
		} else if err != nil {
			it.Fail(err)
		}
	}
	look, lookErr := inuse.Afresh(ctx)
	parallel.Each(len(items), func(i int) {
		it, err := items[i], lookErr
		if !it.Pending() {
			return
		}
		aside := it.Data.(*buildData).aside
		if err == nil {
			err = lastLookAtBuild(ctx, look, it, aside)
		}
		if err == nil {
			job.Env.Progress("Removing " + it.Target)
			it.Outcome().Freed, err = dirtree.Remove(ctx, aside)
		} else if backErr := moveBuild(it, aside, it.Target); backErr != nil {
			err = fmt.Errorf("it had to stay (%s), and cannot be moved back: %w", err.Error(), backErr)
		}
		remove.Conclude(it, err)
	})
}

func lastLookAtBuild(ctx context.Context, look *inuse.Look, it *kind.Item, aside string) error {
	if top := it.Data.(*buildData).worktree; top != "" && len(look.Tree(top).Users()) > 0 {
		return remove.ErrChanged
	}
	return remove.LastLook(ctx, look, aside, it.Target, it.Stamp)
}

// moveBuild renames a build, and leaves its parent's time as it was: that is no work in the worktree.
func moveBuild(it *kind.Item, from, to string) error {
	if from == to {
		return nil
	}
	parent := filepath.Dir(it.Target)
	before, err := fsx.Lstat(parent)
	if err == nil {
		err = os.Rename(from, to)
	}
	if err == nil {
		_ = os.Chtimes(parent, time.Time{}, before.ModTime()) // Else the worktree only lives longer.
	}
	return err
}

package builds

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
	"github.com/janitor/janitor/internal/leftovers/worktrees"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

var remover = &kind.Remover{
	Name: "build", Stage: kind.StageTrees, NewData: func() kind.Payload { return new(data) }, Remove: removeBuilds,
	Final: "a build directory is not kept: build it again",
}

type data struct {
	// aside is where the directory is deleted. For a remnant it is the Target.
	aside string
}

// Check implements [kind.Payload].
func (*data) Check() error { return nil }

// prefixOf begins the names under which a repository's builds are deleted.
func prefixOf(repo *kind.Repo) string {
	return ".janitor-build-" + store.FileName(repo.Git.CommonDir) + "-"
}

// asideOf is beside the worktree: a kill must not leave half a build in it, which would look installed.
func asideOf(repo *kind.Repo, site worktrees.Site, target string) string {
	return filepath.Join(filepath.Dir(site.Root), prefixOf(repo)+store.FileName(target))
}

// remnantsIn returns what killed sweeps left in dir.
func remnantsIn(ctx context.Context, env *kind.Env, repo *kind.Repo, dir string) (items []kind.Item, _ error) {
	names, err := env.Names(dir, prefixOf(repo))
	for _, name := range names {
		it, _ := remove.TreeItem(ctx, env, filepath.Join(dir, name), nil)
		it.Rule, it.Remover, it.Data, it.Unleased = ruleRemnant, remover, &data{aside: it.Target}, false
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
		if err := cmp.Or(context.Cause(ctx), move(it, it.Target, it.Data.(*data).aside)); fsx.Missing(err) {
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
		aside := it.Data.(*data).aside
		if err == nil {
			err = lastLook(ctx, look, it, aside)
		}
		if err == nil {
			job.Env.Progress("Removing " + it.Target)
			it.Outcome().Freed, err = dirtree.Remove(ctx, aside)
		} else if backErr := move(it, aside, it.Target); backErr != nil {
			err = fmt.Errorf("it had to stay (%s), and cannot be moved back: %w", err.Error(), backErr)
		}
		remove.Conclude(it, err)
	})
}

func lastLook(ctx context.Context, look *inuse.Look, it *kind.Item, aside string) error {
	if top := it.Details[detailWorktree]; top != "" && len(look.Tree(top).Users()) > 0 {
		return remove.ErrChanged
	}
	return remove.LastLook(ctx, look, aside, it.Target, it.Stamp)
}

// move renames a build, and leaves its parent's time as it was: that is no work in the worktree.
func move(it *kind.Item, from, to string) error {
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

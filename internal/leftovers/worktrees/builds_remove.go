package worktrees

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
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

// buildRemover takes a build that is all had again.
var buildRemover = &kind.Remover{
	Name: "build", Stage: kind.StageTrees, NewData: func() kind.Payload { return new(buildData) }, Remove: removeBuilds,
	Final: "it was deleted, which cannot be undone: build it again",
}

type buildData struct {
	// aside is where the directory is deleted. For a remnant it is the Target.
	aside string
	// worktree is empty for a remnant.
	worktree string
	// shed, if it is set, deletes a part of the directory, and the rest goes back.
	shed func(ctx context.Context, dir string) (int64, error)
}

// Check implements [kind.Payload].
func (*buildData) Check() error { return nil }

// spentSuffix marks a build that has had its last look.
const spentSuffix = "-spent"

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
		it.Rule = ruleRemnant
		// Any other may have been written to just before it was moved, and so goes to the trash.
		if strings.HasSuffix(name, spentSuffix) {
			it.Remover, it.Data, it.Unleased = buildRemover, &buildData{aside: it.Target}, false
		}
		if it.Verdict == "" {
			it.Judged(report.Dead, "a sweep was cut short while it deleted this build directory")
		}
		items = append(items, it)
	}
	return items, err
}

func removeBuilds(ctx context.Context, job *kind.Job, items []*kind.Item) {
	deleteBuilds(ctx, job, items, func(it *kind.Item) *buildData { return it.Data.(*buildData) })
}

// deleteBuilds renames each directory, looks at it and at its worktree's users for the last time, and only then deletes it.
func deleteBuilds(ctx context.Context, job *kind.Job, items []*kind.Item, dataOf func(*kind.Item) *buildData) {
	for _, it := range items {
		if err := moveBuild(ctx, it, it.Target, dataOf(it).aside); fsx.Missing(err) {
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
		d := dataOf(it)
		if err == nil {
			err = lastLookAtBuild(ctx, look, it, d.worktree, d.aside)
		}
		job.Env.Progress("Removing " + it.Target)
		if err == nil && d.shed != nil {
			it.Outcome().Freed, err = d.shed(ctx, d.aside)
			err = errors.Join(err, moveBuild(context.WithoutCancel(ctx), it, d.aside, it.Target))
		} else if err == nil {
			it.Outcome().Freed, err = spend(ctx, d.aside)
		} else if backErr := moveBuild(context.WithoutCancel(ctx), it, d.aside, it.Target); backErr != nil {
			err = fmt.Errorf("it had to stay (%s), and cannot be moved back: %w", err.Error(), backErr)
		}
		remove.Conclude(it, err)
	})
}

// spend deletes a build under a name which tells the next sweep that it may finish that.
func spend(ctx context.Context, aside string) (int64, error) {
	if !strings.HasSuffix(aside, spentSuffix) && os.Rename(aside, aside+spentSuffix) == nil {
		aside += spentSuffix
	}
	return dirtree.Remove(ctx, aside)
}

func lastLookAtBuild(ctx context.Context, look *inuse.Look, it *kind.Item, top, aside string) error {
	if top != "" && len(look.Tree(top).Users()) > 0 {
		return remove.ErrChanged
	}
	return remove.LastLook(ctx, look, aside, it.Target, it.Stamp)
}

func moveBuild(ctx context.Context, it *kind.Item, from, to string) error {
	if from == to {
		return context.Cause(ctx)
	}
	return unnoticed(ctx, it.Target, func() error { return os.Rename(from, to) })
}

// unnoticed moves a build, and leaves its parent's time as it was: that is no work in the worktree.
func unnoticed(ctx context.Context, build string, move func() error) error {
	parent := filepath.Dir(build)
	before, err := fsx.Lstat(parent)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return err
	}
	if err := move(); err != nil {
		return err
	}
	_ = os.Chtimes(parent, time.Time{}, before.ModTime()) // Else the worktree only lives longer.
	return nil
}

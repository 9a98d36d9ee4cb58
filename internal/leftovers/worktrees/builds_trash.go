package worktrees

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/inuse"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/artifact"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// buildTrasher takes a build that is not all had again. It goes to the trash, and only there is the rest deleted.
var buildTrasher = &kind.Remover{
	Name: "build-trash", Stage: kind.StageTrees, NewData: func() kind.Payload { return new(trashedBuild) },
	Remove: trashBuilds, Restore: restoreBuilds,
	Elsewhere: func(job *kind.Job, it *kind.Item) []string { return []string{buildStaging(job, it).Far} },
}

// trashedBuild is the payload of [buildTrasher].
type trashedBuild struct {
	ID string `json:"id"`
	// Root is the directory that would go with its worktree. On another disk, the trash is beside that.
	Root store.Text `json:"root"`
	// Rebuild is set if a part of it is deleted.
	Rebuild string `json:"rebuild,omitempty"`

	worktree  string
	inventory artifact.Inventory
	last      time.Time
}

// Check implements [kind.Payload].
func (d *trashedBuild) Check() error {
	if !filepath.IsAbs(string(d.Root)) {
		return fmt.Errorf("%q is not the path of a worktree", d.Root)
	}
	return remove.CheckID(d.ID)
}

func buildStaging(job *kind.Job, it *kind.Item) remove.Staging {
	d := it.Data.(*trashedBuild)
	b := remove.NewStaging(string(d.Root), job.TrashPath(it), d.ID)
	b.Path = it.Target
	return b
}

func trashBuilds(ctx context.Context, job *kind.Job, items []*kind.Item) {
	if job.TrashDir == "" {
		deleteBuilds(ctx, job, items, func(it *kind.Item) *buildData {
			d := it.Data.(*trashedBuild)
			whole := &buildData{aside: buildAside(job.Repo, string(d.Root), it.Target), worktree: d.worktree}
			if job.Shed {
				whole.shed = d.shed
			}
			return whole
		})
		for _, it := range items {
			if job.Shed && it.Is(kind.Removed) {
				it.Outcome().Reason = "what " + it.Data.(*trashedBuild).Rebuild + " makes again was deleted, and the rest is where it was"
			}
		}
		return
	}
	for _, it := range items {
		switch err := unnoticed(ctx, it.Target, buildStaging(job, it).SetAside); {
		case fsx.Missing(err):
			it.Gone()
		case fsx.Full(err):
			it.Fail(kind.TrashError(err))
		case err != nil:
			it.Fail(err)
		}
	}
	look, lookErr := inuse.Afresh(ctx)
	parallel.Each(len(items), func(i int) {
		it, err := items[i], lookErr
		if !it.Pending() {
			return
		}
		b := buildStaging(job, it)
		if err == nil {
			err = lastLookAtBuild(ctx, look, it, it.Data.(*trashedBuild).worktree, b.Tree())
		}
		if err == nil {
			thinBuild(ctx, job, it, b)
		} else {
			err = b.PutBack(ctx, err)
			_ = os.Remove(b.Near) // Only if it is empty.
		}
		remove.Conclude(it, err)
	})
}

// shed deletes what is had again in dir. That is no work in the worktree, so the directories get their old time back.
func (d *trashedBuild) shed(ctx context.Context, dir string) (int64, error) {
	freed, err := d.inventory.Free(ctx, dir, ".")
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chtimes(path, time.Time{}, d.last) // Else the worktree only lives longer.
		}
		return nil
	})
	return freed, err
}

// thinBuild deletes what need not stay in the trash. The build is reaped whether or not that succeeds.
func thinBuild(ctx context.Context, job *kind.Job, it *kind.Item, b remove.Staging) {
	job.Env.Progress("Removing " + it.Target)
	// Were the rename lost in a power cut, the deletions would show in the worktree.
	err := fsx.SyncDir(filepath.Dir(b.Path))
	if err == nil {
		it.Outcome().Freed, err = it.Data.(*trashedBuild).inventory.Free(ctx, filepath.Dir(b.Tree()), filepath.Base(b.Tree()))
	}
	if err == nil {
		err = b.Settle(ctx)
	}
	if err != nil {
		warnOfTrash(job, it, b, err)
	}
	left, _ := dirtree.Measure(ctx, b.Tree(), dirtree.Options{})
	it.Outcome().Trashed = left.Size
}

func warnOfTrash(job *kind.Job, it *kind.Item, b remove.Staging, err error) {
	job.Env.Warn(fmt.Sprintf("more of %s lies in the trash than has to, in %s: %v", it.Target, b.Tree(), err))
}

func restoreBuilds(ctx context.Context, job *kind.Job, items []*kind.Item) {
	for _, it := range items {
		switch b := buildStaging(job, it); {
		case b.Tree() == "" && it.Certain && !fsx.Exists(it.Target):
			it.Fail(fmt.Errorf("the trash has lost it: it is neither in %s nor in %s. To give it up: janitor trash empty %d", b.Near, b.Far, job.Sweep))
		case b.Tree() == "":
			it.Spare(notRemoved)
		case !fsx.Exists(string(it.Data.(*trashedBuild).Root)):
			it.Fail(fmt.Errorf("its worktree is gone: bring that back, and undo again. The reaped directory is %s", b.Tree()))
		default:
			it.Finish(kind.Restored, b.Return(ctx))
		}
		if rebuild := it.Data.(*trashedBuild).Rebuild; rebuild != "" && it.Is(kind.Restored) {
			warnOfLoss(job, it.Target, rebuild)
		}
	}
}

func warnOfLoss(job *kind.Job, dir, rebuild string) {
	job.Env.Warn(fmt.Sprintf("what was installed or compiled in %s was deleted, which cannot be undone; it is made again by %s", dir, rebuild))
}

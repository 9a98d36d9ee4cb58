// Package remove has the removers that several kinds share: files and refs.
// It imports only kind, git and helpers.
package remove

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/inuse"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// File moves the file at an item's Target to the trash, if it is still the
// item's File. Undo moves it back with a new mtime.
var File = &kind.Remover{Name: "file", Stage: kind.StageFiles, Remove: Files, Restore: RestoreFiles, Elsewhere: besideFile}

// largeFile is the size from which a file is not copied from one disk to another.
const largeFile = 1 << 20

// besideFile is where a large file lies if the trash is on another disk.
func besideFile(job *kind.Job, it *kind.Item) []string {
	if it.Cost.Disk < largeFile {
		return nil
	}
	return []string{fmt.Sprintf("%s/.janitor-%d-%s", filepath.Dir(it.Target), job.Sweep, filepath.Base(job.TrashPath(it)))}
}

// far is the item's place outside the store, or "" if its remover has none.
func far(job *kind.Job, it *kind.Item) string {
	if it.Remover != nil && it.Remover.Elsewhere != nil {
		if paths := it.Remover.Elsewhere(job, it); len(paths) > 0 {
			return paths[0]
		}
	}
	return ""
}

// ForceFile gives [File] an item that is foreign only by its name, if the user
// insists on it and it is a plain file of ours.
func ForceFile(ctx context.Context, env *kind.Env, it *kind.Item) {
	if !env.Forces(it.Target) {
		return
	}
	if info, err := fsx.Lstat(it.Target); err == nil && info.Oddity() == "" {
		it.SetFile(info, env.Now)
		it.Verdict, it.Remover, it.Path = report.Dead, File, fsx.ResolveParents(it.Target)
		inuse.Note(ctx, env, it)
	}
}

// Changed is the reason for sparing an item that is no longer what was judged.
const Changed = "it changed during the sweep"

// Files is the Remove of [File].
func Files(ctx context.Context, job *kind.Job, items []*kind.Item) {
	parallel.Writes(len(items), func(i int) {
		it := items[i]
		switch {
		case ctx.Err() != nil:
			it.Fail(context.Cause(ctx))
		case !unchanged(it):
		case job.TrashDir == "":
			it.Finish(kind.Removed, fsx.Unlink(it.Target))
		default:
			toTrash(it, job.TrashPath(it), far(job, it))
		}
		if it.Is(kind.Removed) && job.TrashDir == "" {
			it.Outcome().Freed = it.Cost.Disk
		} else if it.Is(kind.Removed) {
			it.Outcome().Trashed = it.Cost.Disk
		}
	})
}

// unchanged reports whether the file is still what was judged. If not, the item has its outcome.
func unchanged(it *kind.Item) bool {
	switch info, err := fsx.Lstat(it.Target); {
	case fsx.Missing(err):
		it.Gone()
	case err != nil:
		it.Fail(err)
	case info != it.File:
		it.Spare(Changed)
	default:
		return true
	}
	return false
}

func toTrash(it *kind.Item, trash, far string) {
	err := fsx.Rename(it.Target, trash)
	// Memory is what the removal should free, and a reboot would lose the file.
	if fsx.CrossDevice(err) && far != "" && !dirtree.InMemory(it.Target) {
		err = fsx.Rename(it.Target, far)
	}
	if fsx.CrossDevice(err) {
		// A copy takes time, so the file is looked at once more before it goes.
		if err = fsx.Copy(it.Target, trash); err != nil && unchanged(it) {
			it.Fail(kind.TrashError(err))
		} else if err == nil && unchanged(it) {
			it.Finish(kind.Removed, fsx.Unlink(it.Target))
		}
		return
	}
	switch {
	case err == nil:
		it.Finish(kind.Removed, nil)
	case !unchanged(it):
	case fsx.Full(err):
		it.Fail(kind.TrashError(err))
	default:
		it.Fail(err)
	}
}

// RestoreFiles is the Restore of [File].
func RestoreFiles(ctx context.Context, job *kind.Job, items []*kind.Item) {
	parallel.Writes(len(items), func(i int) {
		it := items[i]
		trash := job.TrashPath(it)
		if far := far(job, it); far != "" && !fsx.Exists(trash) {
			if info, err := fsx.Lstat(far); err == nil && info.Oddity() == "" { // Anyone can plant a name in a temp dir.
				trash = far
			}
		}
		switch _, err := fsx.Lstat(trash); {
		case ctx.Err() != nil:
			it.Fail(context.Cause(ctx))
		case fsx.Missing(err) && it.Certain && !fsx.Exists(it.Target):
			it.Fail(fmt.Errorf("the trash has lost it: %s is gone. To give it up: janitor trash empty %d", trash, job.Sweep))
		case fsx.Missing(err):
			it.Spare("it is not in the trash: it was never moved there, or is back already")
		case err != nil:
			it.Fail(err)
		default:
			it.Finish(kind.Restored, fromTrash(trash, it.Target))
		}
	})
}

func fromTrash(trash, target string) error {
	// The lease is renewed first, so that no reaper ever sees the old mtime.
	if err := fsx.Touch(trash); err != nil {
		return err
	}
	err := fsx.Move(trash, target)
	if fsx.Missing(err) {
		if err = os.MkdirAll(filepath.Dir(target), 0o700); err == nil {
			err = fsx.Move(trash, target)
		}
	}
	switch {
	case !errors.Is(err, fs.ErrExist):
		return err
	case sameContent(trash, target):
		return fsx.Touch(target)
	}
	return fmt.Errorf("another file is there now: move it away and undo again. The reaped one is %s", trash)
}

// sameContent recognises the twin that a kill between a copy and its unlink leaves.
func sameContent(a, b string) bool {
	const limit = 256 << 20
	x, errA := fsx.ReadNoFollow(a, limit)
	y, errB := fsx.ReadNoFollow(b, int64(len(x)))
	return errA == nil && errB == nil && bytes.Equal(x, y)
}

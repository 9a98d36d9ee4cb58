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
	"github.com/janitor/janitor/internal/sys/fsx"
)

// File moves the file at an item's Target to the trash, if it is still the
// item's File. Undo moves it back with a new mtime.
var File = &kind.Remover{Name: "file", Stage: kind.StageFiles, Remove: Files, Restore: RestoreFiles}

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
			it.Finish(fsx.Unlink(it.Target))
		default:
			toTrash(it, job.TrashPath(it))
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

func toTrash(it *kind.Item, trash string) {
	err := fsx.Rename(it.Target, trash)
	if fsx.CrossDevice(err) {
		// A copy takes time, so the file is looked at once more before it goes.
		if err = fsx.Copy(it.Target, trash); err != nil && unchanged(it) {
			it.Fail(kind.TrashError(err))
		} else if err == nil && unchanged(it) {
			it.Finish(fsx.Unlink(it.Target))
		}
		return
	}
	switch {
	case err == nil:
		it.Done()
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
		switch _, err := fsx.Lstat(trash); {
		case ctx.Err() != nil:
			it.Fail(context.Cause(ctx))
		case fsx.Missing(err):
			it.Spare("it is not in the trash: it was never moved there, or is back already")
		case err != nil:
			it.Fail(err)
		default:
			it.Finish(fromTrash(trash, it.Target))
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

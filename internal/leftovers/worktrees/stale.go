package worktrees

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

const entryRemoverName = "worktree-entry"

// entryRemover takes the entry of a worktree whose directory is gone.
var entryRemover = &kind.Remover{Name: entryRemoverName, Stage: kind.StageWorktrees, NewData: newData, Remove: removeEntries, Restore: restoreEntries}

// data is the payload of [entryRemover], and of the removers of version 1.
type data struct {
	Path   store.Text `json:"path"`
	Entry  store.Text `json:"entry,omitempty"`
	Branch store.Text `json:"branch,omitempty"`
	// Mode is that of the top directory, in octal.
	Mode store.Text `json:"mode,omitempty"`
}

func newData() kind.Payload { return new(data) }

// Check implements [kind.Payload].
func (d *data) Check() error {
	if !filepath.IsAbs(string(d.Path)) {
		return fmt.Errorf("%q is not the path of a worktree", d.Path)
	}
	return nil
}

func dataOf(it *kind.Item) *data { return it.Data.(*data) }

func entryOf(job *kind.Job, it *kind.Item) git.Linked {
	return git.Linked{GitDir: filepath.Join(job.Repo.Git.LinkedDir(), filepath.Base(string(dataOf(it).Entry))), Path: it.Target}
}

func removeEntries(ctx context.Context, job *kind.Job, items []*kind.Item) {
	defer forgetVanished(job.Env)
	for _, it := range keepObjects(ctx, job, entryRemoverName, items, func(it *kind.Item) git.Linked { return entryOf(job, it) }) {
		l := entryOf(job, it)
		switch err := entryUnchanged(ctx, l, it.Stamp); {
		case !fsx.Exists(l.GitDir):
			it.Gone()
		case err != nil:
			remove.Conclude(it, err)
		case fsx.Exists(it.Target):
			it.Spare(remove.Changed)
		default:
			if t, ticketErr := readTicket(l.GitDir); ticketErr == nil { // A sweep without a trash was killed.
				err = t.release(ctx, l)
			}
			if err == nil {
				err = retire(ctx, job, it, l)
			}
			it.Finish(kind.Removed, err)
		}
	}
}

// retire moves an entry to the trash, with its reflog and its settings.
func retire(ctx context.Context, job *kind.Job, it *kind.Item, l git.Linked) error {
	if job.TrashDir != "" {
		if err := os.Rename(l.GitDir, job.TrashPath(it)); err != nil && fsx.Exists(l.GitDir) {
			return kind.TrashError(err)
		}
		return nil
	}
	// Without these files git no longer counts the entry, and prunes whatever a kill leaves of it.
	if err := errors.Join(fsx.Unlink(l.GitDir+"/locked"), fsx.Unlink(l.GitDir+"/gitdir")); err != nil {
		return err
	}
	freed, err := dirtree.Remove(ctx, l.GitDir)
	it.Outcome().Freed += freed
	return err
}

// restoreEntries needs each entry's own name: a worktree that turns up again knows it by that.
func restoreEntries(_ context.Context, job *kind.Job, items []*kind.Item) {
	linked, err := job.Repo.Git.Linked()
	byPath := map[string]string{}
	for _, l := range linked {
		byPath[l.Path] = l.GitDir
	}
	for _, it := range items {
		l := entryOf(job, it)
		other, listed := byPath[it.Target]
		if !listed {
			other = l.GitDir
		}
		switch {
		case !fsx.Exists(job.TrashPath(it)):
			it.Spare(notRemoved)
		case err != nil:
			it.Fail(err)
		case fsx.Exists(other):
			it.Fail(fmt.Errorf("another worktree has the entry %s now: remove that one and undo again. The reaped entry is %s", other, job.TrashPath(it)))
		default:
			it.Finish(kind.Restored, fromTrash(job, it, l))
		}
	}
}

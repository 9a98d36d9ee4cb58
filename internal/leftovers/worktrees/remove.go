package worktrees

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/inuse"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/kind/remove/thin"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

const treeRemoverName = "worktree-tree"

// treeRemover does not use `git worktree remove`, which enters mounts, trusts
// git's status, and when killed leaves what looks like someone's deletions.
var treeRemover = &kind.Remover{
	Name: treeRemoverName, Stage: kind.StageWorktrees, NewData: func() kind.Payload { return new(treeData) },
	Remove: removeWorktrees, Restore: restoreWorktrees, Patch: patchOfTree, Thins: true,
	Elsewhere: func(job *kind.Job, it *kind.Item) []string {
		// Until its entry is in the trash, a tree is not.
		if l := inTrash(job, it); fsx.Exists(l.GitDir) {
			return []string{treeOf(it).staging(l).Far}
		}
		return nil
	},
}

// treeData is the payload of [treeRemover].
type treeData struct {
	ticket
	Entry  store.Text `json:"entry"`
	Branch store.Text `json:"branch,omitempty"`
	// InMain is the worktree's path below the main one, if it is there, so that it follows a renamed repository.
	InMain store.Text `json:"in_main,omitempty"`
	// Losses is the builds that undo cannot make whole.
	Losses []loss `json:"losses,omitempty"`

	// What was judged.
	entryFingerprint string
	last, seen       time.Time
	builds           []build
}

// loss is a build of which all, or a part, is deleted with its worktree.
type loss struct {
	Below   store.Text `json:"below"`
	Rebuild string     `json:"rebuild"`
	All     bool       `json:"all,omitempty"`
}

// Check implements [kind.Payload].
func (d *treeData) Check() error {
	if entry := string(d.Entry); !filepath.IsLocal(entry) || filepath.Base(entry) != entry || d.InMain != "" && !filepath.IsLocal(string(d.InMain)) {
		return fmt.Errorf("%q and %q are not the entry and the path of a worktree", d.Entry, d.InMain)
	}
	return remove.CheckID(d.ID)
}

func treeOf(it *kind.Item) *treeData { return it.Data.(*treeData) }

// atHome is the item's entry and worktree where they belong.
func atHome(repo *git.Repo, it *kind.Item) git.Linked {
	l := git.Linked{GitDir: filepath.Join(repo.LinkedDir(), string(treeOf(it).Entry)), Path: it.Target}
	if below := string(treeOf(it).InMain); below != "" {
		l.Path = filepath.Join(git.MainDir(repo.CommonDir), below)
	}
	return l
}

func inTrash(job *kind.Job, it *kind.Item) git.Linked {
	return git.Linked{GitDir: job.TrashPath(it), Path: atHome(job.Repo.Git, it).Path}
}

// removal is one worktree on its way out.
type removal struct {
	*treeData
	job   *kind.Job
	it    *kind.Item
	entry git.Linked
	// resumed says that an earlier sweep set it aside, and inPlace that there was no room to.
	resumed, inPlace bool
}

// removeWorktrees first renames each worktree, so that nothing can reach it by
// its path any more. Only then is it looked at for the last time, and put back if
// anything has changed or entered. Only in the trash is a file deleted.
func removeWorktrees(ctx context.Context, job *kind.Job, items []*kind.Item) {
	defer forgetVanished(job.Env)
	items = keepObjects(ctx, job, treeRemoverName, items, func(it *kind.Item) git.Linked { return atHome(job.Repo.Git, it) })
	all := make([]removal, len(items))
	parallel.Each(len(items), func(i int) {
		all[i] = removal{treeData: treeOf(items[i]), job: job, it: items[i], entry: atHome(job.Repo.Git, items[i])}
		if err := all[i].setAside(ctx); err != nil {
			remove.Conclude(items[i], err)
		}
	})
	look, lookErr := inuse.Afresh(ctx)
	parallel.Each(len(all), func(i int) {
		if r, err := &all[i], lookErr; r.it.Pending() {
			if err == nil {
				err = r.lastLook(ctx, look)
			}
			if err == nil && job.TrashDir != "" {
				err = r.toTrash()
			}
			if err != nil {
				remove.Conclude(r.it, r.putBack(ctx, err))
			}
		}
	})
	blobs := thin.NewBlobs(job.Repo.Git)
	parallel.Each(len(all), func(i int) {
		if r := &all[i]; r.it.Pending() {
			job.Env.Progress("Removing " + r.it.Target)
			r.it.Finish(kind.Removed, r.free(ctx, blobs))
		}
	})
}

func (r *removal) setAside(ctx context.Context) error {
	if err := entryUnchanged(ctx, r.entry, r.entryFingerprint); err != nil {
		return err
	}
	b := r.staging(r.entry)
	if r.resumed = b.Tree() != ""; r.resumed {
		return nil
	}
	err := r.book(ctx, r.entry)
	if err == nil {
		err = b.SetAside()
	}
	if err == nil {
		return nil
	}
	_ = r.release(ctx, r.entry) // What stays does no harm.
	switch {
	case fsx.Missing(err):
		return remove.ErrChanged
	case !fsx.Full(err):
		return err
	case r.job.TrashDir != "":
		return kind.TrashError(err)
	}
	r.inPlace = true // On a full disk, --no-trash must still make room.
	return nil
}

func (r *removal) lastLook(ctx context.Context, look *inuse.Look) error {
	b := r.staging(r.entry)
	if err := remove.LastLook(ctx, look, cmp.Or(b.Tree(), b.Path), b.Path, r.it.Stamp); err != nil {
		return err
	}
	// Were the rename lost in a power cut, the deletions would show at the worktree's path.
	if err := fsx.SyncDir(filepath.Dir(b.Path)); err != nil && !fsx.Missing(err) {
		return err
	}
	return entryUnchanged(ctx, r.entry, r.entryFingerprint)
}

func (r *removal) toTrash() error {
	if err := os.Rename(r.entry.GitDir, r.job.TrashPath(r.it)); err != nil {
		return kind.TrashError(err)
	}
	r.entry = inTrash(r.job, r.it)
	return nil
}

// putBack undoes setAside, and returns why.
func (r *removal) putBack(ctx context.Context, why error) error {
	if !r.inPlace && !r.resumed {
		why = r.staging(r.entry).PutBack(ctx, why)
		_ = r.release(context.WithoutCancel(ctx), r.entry) // It refuses if the tree could not go back.
	}
	return why
}

// free deletes what need not stay. With a trash, the worktree is reaped whether or not that succeeds.
func (r *removal) free(ctx context.Context, blobs *thin.Blobs) error {
	if r.job.TrashDir == "" {
		return r.destroy(ctx)
	}
	b := r.staging(r.entry)
	if err := errors.Join(r.dropBuilds(ctx, b), r.thin(ctx, b, blobs), b.Settle(ctx)); err != nil {
		warnOfTrash(r.job, r.it, b, err)
	}
	for _, dir := range [...]string{r.entry.GitDir, b.Far} {
		left, _ := dirtree.Measure(ctx, dir, dirtree.Options{})
		r.it.Outcome().Trashed += left.Size
	}
	return nil
}

// dropBuilds deletes what is had again.
func (r *removal) dropBuilds(ctx context.Context, b remove.Staging) error {
	holder, tree := filepath.Split(b.Tree())
	for _, built := range r.builds {
		freed, err := built.Free(ctx, holder, path.Join(r.checkout(tree, r.entry.Path), built.Below))
		r.it.Outcome().Freed += freed
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *removal) thin(ctx context.Context, b remove.Staging, blobs *thin.Blobs) error {
	if r.it.OID == "" {
		return nil
	}
	plan, err := blobs.Plan(ctx, r.checkout(b.Tree(), r.entry.Path), r.it.OID, b.Near+listFile)
	if err == nil {
		err = fsx.Unlink(b.Near + wholeFile)
	}
	if err != nil {
		return err
	}
	freed, err := plan.Apply(ctx)
	r.it.Outcome().Freed += freed
	return err
}

func (r *removal) destroy(ctx context.Context) (err error) {
	if b := r.staging(r.entry); r.inPlace {
		r.it.Outcome().Freed, err = dirtree.Remove(ctx, b.Path)
	} else {
		r.it.Outcome().Freed, err = b.Destroy(ctx)
	}
	if err != nil {
		return err
	}
	return retire(ctx, r.job, r.it, r.entry)
}

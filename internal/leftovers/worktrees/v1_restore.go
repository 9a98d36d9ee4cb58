package worktrees

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

// Version 1 deleted a worktree's files, and kept only its entry and its commits.
// Its trash still restores, and what one of its kills left is still reaped.
var (
	v1Remover      = &kind.Remover{Name: "worktree", Stage: kind.StageWorktrees, NewData: newData, Restore: restoreV1}
	remnantRemover = &kind.Remover{Name: remnantRemoverName, Stage: kind.StageWorktrees, NewData: newData, Remove: removeRemnants, Restore: restoreV1}
)

const remnantRemoverName = "half-worktree"

func restoreV1(ctx context.Context, job *kind.Job, items []*kind.Item) {
	for _, it := range items {
		job.Env.Progress("Restoring " + it.Target)
		restoreWorktree(ctx, job, it)
	}
	dropSpentNotes(job.Repo)
	job.Env.Progress("")
}

// restoreWorktree checks the commit out aside, and renames the result into
// place. Each step can be repeated, so the next undo finishes one that was killed.
func restoreWorktree(ctx context.Context, job *kind.Job, it *kind.Item) {
	n := noteOf(it)
	if string(n.Path) != it.Target {
		it.Spare("it was only what a removal had left")
		return
	}
	_, listed, err := entryAt(job.Repo.Git, it.Target)
	switch inTrash := fsx.Exists(job.TrashPath(it)); {
	case err != nil:
		it.Fail(err)
	case listed && !inTrash && (fsx.Exists(it.Target) || !fsx.Exists(n.aside())):
		it.Spare(notRemoved)
	case fsx.Exists(it.Target):
		it.Fail(fmt.Errorf("%w. The reaped worktree was at %s", remove.ErrOccupied, it.OID))
	case listed && inTrash:
		it.Fail(errors.New("git has another worktree registered there: run git worktree prune, and undo again"))
	default:
		it.Finish(kind.Restored, rebuild(ctx, job, it, n))
	}
}

func rebuild(ctx context.Context, job *kind.Job, it *kind.Item, n note) error {
	if err := clearAside(ctx, job, it, n); err != nil {
		return err
	}
	l, err := reinstate(ctx, job, it, n)
	if err != nil {
		return err
	}
	// The index describes files that are gone. A lock can only be that of a killed undo.
	for _, name := range [...]string{"index", "index.lock", "HEAD.lock", "reftable/tables.list.lock"} {
		if err := fsx.Unlink(l.GitDir + "/" + name); err != nil {
			return err
		}
	}
	if err := errors.Join(
		os.WriteFile(n.aside()+"/.git", []byte("gitdir: "+l.GitDir+"\n"), 0o666),
		fsx.WriteFile(l.GitDir+"/gitdir", []byte(it.Target+"/.git\n"), 0o644),
	); err != nil {
		return err
	}
	run := func(args ...string) error { return runLocked(ctx, job, l, n.aside(), args...) }
	if err := run("update-ref", "--no-deref", "-m", "janitor undo", "HEAD", n.Commit); err != nil {
		return err
	}
	if err := run("read-tree", "--reset", "-u", "--no-recurse-submodules", n.Commit); err != nil {
		return err
	}
	if branch := string(n.Branch); branch != "" {
		all, err := readBranches(ctx, job.Repo.Git, nil)
		inUse, useErr := job.Repo.Git.CheckedOut(ctx)
		all.inUse, err = inUse, errors.Join(err, useErr)
		if why := all.taken(branch, n.Commit); err == nil && why != "" {
			warnDetached(job, it, branch, why)
		} else if err == nil {
			err = run("symbolic-ref", "HEAD", branch)
		}
		if err != nil {
			return err
		}
	}
	// This replaces no file, and no directory that holds one.
	return os.Rename(n.aside(), it.Target)
}

// clearAside leaves an empty directory to build in, and a note that says so.
func clearAside(ctx context.Context, job *kind.Job, it *kind.Item, n note) error {
	if fsx.Exists(n.aside()) {
		var earlier note
		if err := fsx.LoadJSON(notePath(job.Repo, string(n.Path)), noteVersion, &earlier); err != nil {
			return fmt.Errorf("%s is in the way: see what it holds, delete it and undo again (%w)", n.aside(), err)
		}
		if left := earlier.item(ctx, job.Env.Fresh()); left.Verdict != report.Dead {
			return fmt.Errorf("%s. Save what you need from %s, delete it and undo again", left.Reason, n.aside())
		}
		if err := dirtree.Empty(ctx, n.aside()); err != nil {
			return err
		}
	}
	if err := n.save(job.Repo); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(n.aside()), 0o777), os.MkdirAll(n.aside(), 0o700)); err != nil {
		return err
	}
	mode, _ := strconv.ParseUint(string(dataOf(it).Mode), 8, 9) // Without one, it stays private.
	return os.Chmod(n.aside(), fs.FileMode(mode)|0o700)
}

// reinstate returns the worktree's entry: the one that is still there, the one
// in the trash, or, if git pruned it after a kill, a new one.
func reinstate(ctx context.Context, job *kind.Job, it *kind.Item, n note) (git.Linked, error) {
	l, found, err := n.entry(job.Repo.Git)
	if found || err != nil {
		return l, err
	}
	if !fsx.Exists(job.TrashPath(it)) {
		if _, err := job.Repo.Git.Output(ctx, "worktree", "add", "--quiet", "--detach", "--no-checkout", n.aside(), n.Commit); err != nil {
			return l, err
		}
		made, err := git.Locate(n.aside())
		if err != nil {
			return l, err
		}
		return git.Linked{GitDir: made.GitDir}, nil
	}
	name := entryOf(job, it).GitDir
	if dataOf(it).Entry == "" {
		name = filepath.Join(job.Repo.Git.LinkedDir(), "restored")
	}
	l.GitDir = freeName(name)
	return l, fromTrash(job, it, l)
}

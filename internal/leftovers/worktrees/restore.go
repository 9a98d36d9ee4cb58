package worktrees

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

const notRemoved = "it was never removed, or is back already"

// restoreWorktree checks the commit out aside, and renames the result into
// place. Each step can be repeated, so the next undo finishes one that was killed.
func restoreWorktree(ctx context.Context, job *kind.Job, it *kind.Item) {
	n := noteOf(it)
	if string(n.Path) != it.Target {
		it.Spare("it was only what a removal had left")
		return
	}
	_, listed, err := entryAt(job.Repo.Git, it.Target)
	switch inTrash := exists(job.TrashPath(it)); {
	case err != nil:
		it.Fail(err)
	case listed && !inTrash && (exists(it.Target) || !exists(n.aside())):
		it.Spare(notRemoved)
	case exists(it.Target):
		it.Fail(fmt.Errorf("something else is there now: move it away and undo again. The reaped worktree was at %s", it.OID))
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
	run := func(args ...string) error {
		cmd := git.Command(git.Within(ctx, git.Long), n.aside(), append([]string{"--git-dir=" + l.GitDir, "--work-tree=" + n.aside()}, args...)...)
		if job.Lock != nil {
			cmd.ExtraFiles = []*os.File{job.Lock} // A git that outlives us keeps the next undo waiting.
		}
		_, err := git.Run(cmd)
		return err
	}
	if err := run("update-ref", "--no-deref", "-m", "janitor undo", "HEAD", n.Commit); err != nil {
		return err
	}
	if err := run("read-tree", "--reset", "-u", "--no-recurse-submodules", n.Commit); err != nil {
		return err
	}
	if branch := string(n.Branch); branch != "" {
		why, err := branchTaken(ctx, job.Repo.Git, branch, n.Commit)
		if why != "" {
			job.Env.Warn(fmt.Sprintf("%s is back with a detached HEAD at %s: its branch %s %s", it.Target, n.Commit, head{branch: branch}.label(), why))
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
	if exists(n.aside()) {
		var earlier note
		if err := fsx.LoadJSON(notePath(job.Repo, string(n.Path)), noteVersion, &earlier); err != nil {
			return fmt.Errorf("%s is in the way: see what it holds, delete it and undo again (%w)", n.aside(), err)
		}
		if left := earlier.item(ctx, readUsers(ctx)); left.Verdict != report.Dead {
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
	if !exists(job.TrashPath(it)) {
		if _, err := job.Repo.Git.Output(ctx, "worktree", "add", "--quiet", "--detach", "--no-checkout", n.aside(), n.Commit); err != nil {
			return l, err
		}
		made, err := git.Locate(n.aside())
		if err != nil {
			return l, err
		}
		return git.Linked{GitDir: made.GitDir}, nil
	}
	// Another worktree may have the name by now. Git numbers them in the same way.
	name := entryOf(job, it).GitDir
	if dataOf(it).Entry == "" {
		name = filepath.Join(job.Repo.Git.LinkedDir(), "restored")
	}
	l.GitDir = name
	for i := 1; exists(l.GitDir); i++ {
		l.GitDir = name + strconv.Itoa(i)
	}
	return l, fromTrash(job, it, l)
}

func fromTrash(job *kind.Job, it *kind.Item, l git.Linked) error {
	// The lease is renewed first, so that no sweep ever sees the old time.
	if err := errors.Join(fsx.Touch(job.TrashPath(it)+"/gitdir"), fsx.MkdirLike(job.Repo.Git.LinkedDir())); err != nil {
		return err
	}
	return os.Rename(job.TrashPath(it), l.GitDir)
}

// branchTaken says why a restored worktree cannot have its branch back, if it cannot.
func branchTaken(ctx context.Context, repo *git.Repo, branch, commit string) (string, error) {
	refs, err := repo.Refs(ctx, branch)
	inUse, useErr := repo.CheckedOut(ctx)
	switch i := slices.IndexFunc(refs, func(r git.Ref) bool { return r.Name == branch }); {
	case err != nil || useErr != nil:
		return "", errors.Join(err, useErr)
	case i < 0:
		return "has been deleted", nil
	case refs[i].OID != commit:
		return "has moved", nil
	case inUse[branch]:
		return "is checked out elsewhere", nil
	}
	return "", nil
}

// restoreEntry needs the entry's own name: a worktree that turns up again knows it by that.
func restoreEntry(_ context.Context, job *kind.Job, it *kind.Item) {
	l := entryOf(job, it)
	other, listed, err := entryAt(job.Repo.Git, it.Target)
	if !listed {
		other = l
	}
	switch {
	case !exists(job.TrashPath(it)):
		it.Spare(notRemoved)
	case err != nil:
		it.Fail(err)
	case exists(other.GitDir):
		it.Fail(fmt.Errorf("another worktree has the entry %s now: remove that one and undo again. The reaped entry is %s", other.GitDir, job.TrashPath(it)))
	default:
		it.Finish(kind.Restored, fromTrash(job, it, l))
	}
}

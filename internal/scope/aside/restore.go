package aside

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/scope/tree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// undoing brings work back. It goes by what it finds, as either direction may have been cut
// short. All that it deletes or replaces is files that are, byte for byte, what was checked out.
type undoing struct {
	job     *kind.Job
	repo    tree.Repo
	all     []work
	scratch string
}

func restore(ctx context.Context, job *kind.Job, items []*kind.Item) {
	u := &undoing{job: job, all: workOf(items), scratch: job.TrashDir + "/scratch"}
	defer func() { _ = os.RemoveAll(u.scratch) }() // Or it goes with the trash.
	finish(u.all, kind.Restored, u.run(ctx))
}

func (u *undoing) run(ctx context.Context) error {
	if err := u.open(); err != nil {
		return err
	}
	edits, err := u.checkIndex(ctx)
	if err != nil {
		return err
	}
	if u.all[0].data.Placed == "" { // The journal does not say what was checked out, so git does that again.
		if _, err := checkOut(ctx, u.repo, u.scratch+"/head", u.all); err != nil {
			return err
		}
	}
	u.dropTorn()
	// A deletion goes first: its file may be where another needs a directory, or the other way round.
	u.step(ctx, deleteAgain)
	var waiting []work
	u.step(ctx, func(w work) error {
		err := u.bringBack(w)
		if fsx.Full(err) { // The others may make room.
			waiting, err = append(waiting, w), nil
		}
		return err
	})
	for _, w := range waiting {
		if err := u.bringBack(w); err != nil {
			w.Fail(err)
		}
	}
	return u.stageAgain(ctx, edits)
}

// open finds the work tree, which may have been moved or removed since.
func (u *undoing) open() error {
	top := u.all[0].top
	if u.job.Repo != nil && u.all[0].data.Main {
		top = git.MainDir(u.job.Repo.Git.CommonDir)
	}
	repo, err := git.Locate(top)
	if err != nil || u.job.Repo == nil || repo.WorkTree != top || repo.CommonDir != u.job.Repo.Git.CommonDir {
		return fmt.Errorf("the worktree %s is gone: add it again with git worktree add, or copy the files from %s", top, u.job.TrashDir)
	}
	u.repo = tree.Repo{Repo: repo}
	for i := range u.all {
		u.all[i].top = top
	}
	return nil
}

// step does one thing to each item that has not failed.
func (u *undoing) step(ctx context.Context, do func(work) error) {
	for _, w := range u.all {
		if !w.Pending() {
			continue
		}
		err := context.Cause(ctx)
		if err == nil {
			err = do(w)
		}
		if err != nil {
			w.Fail(err)
		}
	}
}

// checkIndex returns the entries that are to be staged again, and fails the items whose entries cannot be.
func (u *undoing) checkIndex(ctx context.Context) (tree.Index, error) {
	index, err := u.repo.Index(ctx)
	if err != nil {
		return nil, err
	}
	var oids strings.Builder
	for _, w := range u.all {
		if oid := w.stagedObject(); oid != "" {
			oids.WriteString(oid + "\n")
		}
	}
	found, err := u.repo.Run(ctx, oids.String(), "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return nil, err
	}
	exists, edits := map[string]bool{"": true}, tree.Index{}
	for line := range strings.Lines(found) {
		exists[strings.TrimSpace(line)] = true
	}
	u.step(ctx, func(w work) error {
		now, was := index[w.path], tree.Marked{Entry: w.data.Index, Marks: w.data.Marks}
		switch {
		case !w.staged():
		case !exists[w.stagedObject()]:
			return fmt.Errorf("git has lost what was staged, the object %s. Any file is still in %s", was.OID(), u.job.TrashDir)
		case now.Entry != w.data.Head && now.Entry != was.Entry:
			return errors.New("another version has been staged or committed since. What was staged: git show " + was.OID())
		case now != was:
			edits[w.path] = was
		}
		return nil
	})
	return edits, nil
}

// dropTorn deletes the copies that a kill cut short. Files are copied only between file systems.
func (u *undoing) dropTorn() {
	trash, _ := fsx.Lstat(u.job.TrashDir)
	seen := map[string]bool{}
	for _, w := range u.all {
		dir := filepath.Dir(w.file())
		if info, err := fsx.Lstat(dir); seen[dir] || err != nil || info.Dev == trash.Dev || w.clear() != nil {
			continue
		}
		seen[dir] = true
		names, _ := fsx.Names(dir)
		for _, name := range names {
			if torn, _ := filepath.Match(".janitor-[0-9]*.tmp", name); torn {
				_ = fsx.Unlink(dir + "/" + name)
			}
		}
	}
}

// deleteAgain takes HEAD's version from a path that had no file.
func deleteAgain(w work) error {
	if w.data.File == present || w.data.Placed == nothing {
		return nil
	}
	switch _, sum, err := w.look(); {
	case err != nil:
		return err
	case sum == w.data.Placed:
		if err := fsx.Unlink(w.file()); err != nil {
			return err
		}
	case sum != nothing:
		return errors.New("it had been deleted, but has changed since: delete it yourself and undo again")
	}
	w.pruneNew()
	return nil
}

// bringBack returns nil only if the work tree has the file that was set aside, or never lost it.
func (u *undoing) bringBack(w work) error {
	if w.data.File != present {
		if w.clear() != nil {
			return nil
		}
		return w.makeDirs()
	}
	trash := u.job.TrashPath(w.Item)
	kept, keptSum, err := inspect(trash)
	if err != nil {
		return err
	}
	info, sum, err := w.look()
	switch {
	case err != nil:
		return err
	case keptSum == nothing && w.isBack(info, sum):
		return nil
	case keptSum == nothing:
		return fmt.Errorf("the trash has lost it: %s is gone. To give it up: janitor trash empty %d", trash, u.job.Sweep)
	case kept.Size != w.Cost.Disk || w.data.Sum != "" && keptSum != w.data.Sum:
		return fmt.Errorf("%s is not the file that was set aside: see whether it is of use, then janitor trash empty %d", trash, u.job.Sweep)
	case sum != nothing && (sum == "" || sum != w.data.Placed && sum != keptSum):
		return fmt.Errorf("it has changed since: move it away and undo again. What was set aside is %s", trash)
	}
	if err := w.clear(); err != nil {
		return err
	}
	if err := errors.Join(w.makeDirs(), w.makeWay()); err != nil {
		return err
	}
	return u.replace(w, keptSum, info)
}

// isBack says, of a file that the trash does not have, whether the work tree's is that one.
func (w work) isBack(info fsx.Info, sum string) bool {
	switch d := w.data; {
	case sum == nothing:
		return false
	case d.Sum != "" && sum == d.Sum:
		return true
	case sum == d.Placed:
		return d.Sum == "" && w.staged() && info.Size == w.Cost.Disk // Only its index entry may have differed.
	case !w.Certain:
		return true // It may never have left, and been edited since.
	}
	return w.data.Sum == "" && info.Size == w.Cost.Disk
}

// replace puts the trash's file in the place of old, in one step. It gets a new
// mtime, as from git, so that what was built from HEAD's version is built again.
func (u *undoing) replace(w work, sum string, old fsx.Info) error {
	rename := func(from string) error {
		_ = fsx.Touch(from) // Only its owner may.
		if old == (fsx.Info{}) || old.IsDir() {
			return fsx.Rename(from, w.file())
		}
		if now, _ := fsx.Lstat(w.file()); now != old {
			return errors.New("it is being changed: undo again")
		}
		return os.Rename(from, w.file())
	}
	trash := u.job.TrashPath(w.Item)
	if err := rename(trash); !fsx.CrossDevice(err) {
		return err
	}
	// The original stays in the trash until the whole sweep is back.
	twin := fmt.Sprintf("%s/.janitor-%d-%d.tmp", filepath.Dir(w.file()), u.job.Sweep, w.Slot)
	if err := fsx.Copy(trash, twin); err != nil {
		return err
	}
	_, copied, err := inspect(twin)
	if err == nil && copied != sum {
		err = fmt.Errorf("its copy differs from %s: check the disk, and undo again", trash)
	} else if err == nil {
		err = rename(twin)
	}
	return errors.Join(err, fsx.Unlink(twin))
}

// stageAgain restores the entries of the items whose files are back. Its failure is only theirs.
func (u *undoing) stageAgain(ctx context.Context, edits tree.Index) error {
	for _, w := range u.all {
		if !w.Pending() {
			delete(edits, w.path)
		}
	}
	if len(edits) == 0 {
		return nil
	}
	edit, err := u.repo.Edit(ctx, u.scratch+"/next", edits)
	if err == nil {
		err = edit.Apply(ctx)
	}
	if err == nil {
		u.repo.Refresh(ctx, u.scratch+"/next")
	}
	for _, w := range u.all {
		if _, edited := edits[w.path]; edited {
			w.Finish(kind.Restored, err)
		}
	}
	return nil
}

package worktrees

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/kind/remove/thin"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

const notRemoved = "it was never removed, or is back already"

// restorer is what an undo reads of the repository, once for all its worktrees.
type restorer struct {
	job *kind.Job
	// halfway has, by the id on their ticket, the entries that a kill caught between here and the trash.
	halfway map[string]string
	// listed is the paths of all the other worktrees.
	listed map[string]bool
	branches
}

// restoreWorktrees makes each tree whole while it is still in the trash, where a
// failure costs nothing. Each step can be repeated, so the next undo finishes one that was killed.
func restoreWorktrees(ctx context.Context, job *kind.Job, items []*kind.Item) {
	defer job.Env.Progress("")
	r, err := newRestorer(ctx, job)
	if err != nil {
		kind.FailAll(items, err)
		return
	}
	parallel.Each(len(items), func(i int) {
		job.Env.Progress("Restoring " + items[i].Target)
		if err := r.fill(ctx, items[i]); err != nil {
			items[i].Fail(err)
		}
	})
	for _, it := range items {
		if it.Pending() {
			it.Finish(kind.Restored, r.reinstate(ctx, it))
		}
	}
}

func newRestorer(ctx context.Context, job *kind.Job) (*restorer, error) {
	linked, err := job.Repo.Git.Linked()
	if err != nil {
		return nil, err
	}
	r, others := &restorer{job: job, halfway: map[string]string{}, listed: map[string]bool{}}, []string{}
	for _, l := range linked {
		if t, err := readTicket(l.GitDir); err == nil {
			r.halfway[t.ID] = l.GitDir
		} else {
			r.listed[l.Path], others = true, append(others, l.GitDir)
		}
	}
	r.branches, err = readBranches(ctx, job.Repo.Git, others)
	return r, err
}

// find returns the item's entry where it is now.
func (r *restorer) find(it *kind.Item) (_ git.Linked, trashed bool) {
	l := inTrash(r.job, it)
	if trashed = fsx.Exists(l.GitDir); !trashed {
		l.GitDir = r.halfway[treeOf(it).ID]
	}
	return l, trashed
}

// fill leaves the item pending only if its tree is whole, and its way back free.
func (r *restorer) fill(ctx context.Context, it *kind.Item) error {
	d := treeOf(it)
	l, trashed := r.find(it)
	b := d.staging(l)
	switch {
	case l.GitDir == "" && (!it.Certain || fsx.Exists(l.Path)):
		it.Spare(notRemoved)
		return d.tidy(ctx, atHome(r.job.Repo.Git, it))
	case !trashed && l.GitDir != "" && b.Tree() == "" && fsx.Exists(l.Path):
		it.Spare(notRemoved)
		return d.release(ctx, l)
	case l.GitDir == "" || b.Tree() == "":
		return fmt.Errorf("the trash does not have it: it is neither in %s nor in %s. Mount its disk, or undo the later sweep that has it, "+
			"or give it up: janitor trash empty %d", r.job.TrashPath(it), b.Far, r.job.Sweep)
	case fsx.Exists(b.Path):
		return fmt.Errorf("%w. What git cannot give back of the reaped worktree is in %s", remove.ErrOccupied, b.Tree())
	case r.listed[l.Path]:
		return errors.New("git has another worktree registered there: run git worktree prune, and undo again")
	case !trashed || !fsx.Exists(b.Near+listFile) && fsx.Exists(b.Near+wholeFile):
		return nil
	}
	return thin.Fill(ctx, r.job.Repo.Git, d.checkout(b.Tree(), l.Path), b.Near+listFile, filepath.Dir(b.Tree()))
}

// reinstate brings back the entry, and then the tree.
func (r *restorer) reinstate(ctx context.Context, it *kind.Item) error {
	d := treeOf(it)
	l, trashed := r.find(it)
	if trashed {
		l.GitDir = freeName(atHome(r.job.Repo.Git, it).GitDir)
		if err := fromTrash(r.job, it, l); err != nil {
			return err
		}
	}
	b := d.staging(l)
	if err := errors.Join(
		fsx.Touch(l.GitDir+"/gitdir"),
		relink(l.GitDir+"/gitdir", "", l.GitDir, l.Path+"/.git"),
		relink(d.checkout(b.Tree(), l.Path)+"/.git", "gitdir: ", l.Path, l.GitDir),
	); err != nil {
		return err
	}
	if why := r.taken(string(d.Branch), it.OID); why != "" {
		if err := runLocked(ctx, r.job, l, l.GitDir, "update-ref", "--no-deref", "-m", "janitor undo", "HEAD", it.OID); err != nil {
			return err
		}
		warnDetached(r.job, it, string(d.Branch), why)
	}
	if err := b.Return(ctx); err != nil {
		return err
	}
	for _, lost := range d.Losses {
		if dir := filepath.Join(l.Path, string(lost.Below)); !lost.All || !fsx.Exists(dir) {
			warnOfLoss(r.job, dir, lost.Rebuild)
		}
	}
	return d.release(ctx, l)
}

// freeName numbers an entry as git does, for another worktree may have its name by now.
func freeName(gitDir string) string {
	name := gitDir
	for i := 1; fsx.Exists(name); i++ {
		name = gitDir + strconv.Itoa(i)
	}
	return name
}

func fromTrash(job *kind.Job, it *kind.Item, l git.Linked) error {
	// The lease is renewed first, so that no sweep ever sees the old time.
	if err := errors.Join(fsx.Touch(job.TrashPath(it)+"/gitdir"), fsx.MkdirLike(job.Repo.Git.LinkedDir())); err != nil {
		return err
	}
	return os.Rename(job.TrashPath(it), l.GitDir)
}

// relink makes one of the two links between a worktree and its entry lead to want, if
// either has a new name. A link that was relative, to the directory from, stays so.
func relink(file, prefix, from, want string) error {
	text, err := fsx.ReadNoFollow(file, 16<<10)
	if fsx.Missing(err) {
		return nil
	} else if err != nil {
		return err
	}
	have := strings.TrimPrefix(strings.TrimRight(string(text), "\r\n"), prefix)
	if !filepath.IsAbs(have) {
		if want, err = filepath.Rel(from, want); err != nil {
			return err
		}
	}
	if filepath.Clean(have) == want {
		return nil
	}
	return fsx.WriteFile(file, []byte(prefix+want+"\n"), 0o644)
}

func runLocked(ctx context.Context, job *kind.Job, l git.Linked, dir string, args ...string) error {
	cmd := git.Command(git.Within(ctx, git.Long), dir, append([]string{"--git-dir=" + l.GitDir, "--work-tree=" + dir}, args...)...)
	if job.Lock != nil {
		cmd.ExtraFiles = []*os.File{job.Lock} // A git that outlives us keeps the next undo waiting.
	}
	_, err := git.Run(cmd)
	return err
}

// branches is where each branch points, and which are checked out.
type branches struct {
	tips  map[string]string
	inUse map[string]bool
}

func readBranches(ctx context.Context, repo *git.Repo, entries []string) (branches, error) {
	b := branches{map[string]string{}, map[string]bool{}}
	refs, err := repo.Refs(ctx, strings.TrimSuffix(branchPrefix, "/"))
	for _, ref := range refs {
		b.tips[ref.Name] = ref.OID
	}
	for _, gitDir := range append(entries, repo.CommonDir) {
		branch, _ := repo.HeadOf(ctx, gitDir) // A broken entry has nothing checked out.
		b.inUse[branch] = true
	}
	return b, err
}

// taken says why a restored worktree cannot have its branch back, if it cannot.
func (b branches) taken(branch, commit string) string {
	switch tip, found := b.tips[branch]; {
	case branch == "" || commit == "":
		return ""
	case !found:
		return "has been deleted"
	case tip != commit:
		return "has moved"
	case b.inUse[branch]:
		return "is checked out elsewhere"
	}
	return ""
}

func warnDetached(job *kind.Job, it *kind.Item, branch, why string) {
	job.Env.Warn(fmt.Sprintf("%s is back with a detached HEAD at %s: its branch %s %s", it.Target, it.OID, head{branch: branch}.label(), why))
}

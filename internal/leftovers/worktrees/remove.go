package worktrees

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// data is the payload of the removers.
type data struct {
	Path   store.Text `json:"path"`
	Entry  store.Text `json:"entry,omitempty"`
	Branch store.Text `json:"branch,omitempty"`
	Last   time.Time  `json:"last,omitzero"`
	// Mode is that of the top directory, in octal.
	Mode store.Text `json:"mode,omitempty"`
	// The prints of the worktree and of its entry when they were judged.
	Print      store.Text `json:"print,omitempty"`
	EntryPrint store.Text `json:"entry_print,omitempty"`
}

// Check implements [kind.Payload].
func (d *data) Check() error {
	if !filepath.IsAbs(string(d.Path)) {
		return fmt.Errorf("%q is not the path of a worktree", d.Path)
	}
	return nil
}

func dataOf(it *kind.Item) *data { return it.Data.(*data) }

// The removers run in the order of their names, so a remnant is out of the way
// before a new worktree at the same path is set aside.
var (
	remnantRemover = newRemover("half-worktree", removeRemnants, restoreWorktree)
	wholeRemover   = newRemover("worktree", removeWorktrees, restoreWorktree)
	entryRemover   = newRemover("worktree-entry", removeEntries, restoreEntry)
)

func newRemover(name string, removeAll func(context.Context, *kind.Job, []*kind.Item), restore func(context.Context, *kind.Job, *kind.Item)) *kind.Remover {
	return &kind.Remover{
		Name: name, Stage: kind.StageWorktrees, NewData: func() kind.Payload { return new(data) },
		Remove: func(ctx context.Context, job *kind.Job, items []*kind.Item) {
			if err := keepCommits(ctx, job, name, items); err != nil {
				kind.FailAll(items, err)
				return
			}
			removeAll(ctx, job, items)
			dropSpentNotes(job.Repo)
			forgetVanished(job.Env)
		},
		Restore: func(ctx context.Context, job *kind.Job, items []*kind.Item) {
			for _, it := range items {
				job.Env.Progress("Restoring " + it.Target)
				restore(ctx, job, it)
			}
			dropSpentNotes(job.Repo)
			job.Env.Progress("")
		},
	}
}

func entryOf(job *kind.Job, it *kind.Item) git.Linked {
	return git.Linked{GitDir: filepath.Join(job.Repo.Git.LinkedDir(), filepath.Base(string(dataOf(it).Entry))), Path: it.Target}
}

func noteOf(it *kind.Item) note {
	return note{Path: dataOf(it).Path, Branch: dataOf(it).Branch, Commit: it.OID}
}

// keepCommits saves from gc each HEAD, and the commits in its reflog, which undo brings back too.
func keepCommits(ctx context.Context, job *kind.Job, label string, items []*kind.Item) error {
	if job.TrashDir == "" {
		return nil
	}
	logs := make([]string, len(items))
	parallel.Each(len(items), func(i int) {
		l, found := entryOf(job, items[i]), dataOf(items[i]).Entry != ""
		if !found {
			l, found, _ = noteOf(items[i]).entry(job.Repo.Git)
		}
		if logs[i] = items[i].OID; found {
			out, _ := git.Run(l.Command(ctx, l.GitDir, "rev-list", "--walk-reflogs", "HEAD", "--")) // There may be no reflog.
			logs[i] += "\n" + string(out)
		}
	})
	updates, err := job.KeepAlive(ctx, label, strings.Fields(strings.Join(logs, "\n")))
	if err != nil {
		return err
	}
	return job.Repo.Git.Apply(ctx, job.Lock, updates)
}

func printText(s dirtree.Survey) store.Text { return store.Text(strconv.FormatUint(s.Print, 16)) }

func modeText(info fsx.Info) store.Text {
	return store.Text(strconv.FormatUint(uint64(info.Perm()), 8))
}

func printOf(ctx context.Context, dir string) (store.Text, error) {
	survey, err := dirtree.Measure(ctx, dir, dirtree.Options{})
	return printText(survey), err
}

// errChanged is why something is spared at the last moment.
var errChanged = errors.New(remove.Changed)

func conclude(it *kind.Item, err error) {
	if errors.Is(err, errChanged) {
		it.Spare(remove.Changed)
	} else {
		it.Finish(kind.Removed, err)
	}
}

// entryUnchanged fails if git has locked, committed or staged anything since the verdict.
func entryUnchanged(ctx context.Context, job *kind.Job, it *kind.Item) error {
	now, err := printOf(ctx, entryOf(job, it).GitDir)
	if fsx.Missing(err) || err == nil && now != dataOf(it).EntryPrint {
		return errChanged
	}
	return err
}

// removeWorktrees does not use `git worktree remove`, which enters mounts, and
// when killed leaves a worktree that looks as if someone had deleted files in it.
//
// Each worktree is first renamed, so that nothing can reach it by its path any
// more. Only then is it looked at for the last time, and put back if anything
// has changed or entered. Only after that is a file deleted.
func removeWorktrees(ctx context.Context, job *kind.Job, items []*kind.Item) {
	var moved []*kind.Item
	for _, it := range items {
		if err := setAside(ctx, job, it); err != nil {
			conclude(it, err)
		} else {
			moved = append(moved, it)
		}
	}
	u := readUsers(ctx)
	parallel.Each(len(moved), func(i int) {
		it := moved[i]
		job.Env.Progress("Removing " + it.Target)
		if err := lastLook(ctx, job, it, u); err != nil {
			conclude(it, putBack(it, err))
		} else {
			l := entryOf(job, it)
			it.Finish(kind.Removed, erase(ctx, job, it, &l))
		}
	})
}

func setAside(ctx context.Context, job *kind.Job, it *kind.Item) error {
	n := noteOf(it)
	n.Last = dataOf(it).Last
	if err := entryUnchanged(ctx, job, it); err != nil {
		return err
	}
	if exists(n.aside()) {
		return fmt.Errorf("%s is left from an earlier removal: see what it holds, and delete it", n.aside())
	}
	// On a full disk, --no-trash must still make room, at the price of the note.
	if err := n.save(job.Repo); err != nil && (job.TrashDir != "" || !fsx.Full(err)) {
		return kind.TrashError(err)
	}
	return os.Rename(it.Target, n.aside())
}

func lastLook(ctx context.Context, job *kind.Job, it *kind.Item, u users) error {
	survey, user, err := u.survey(ctx, asideOf(it.Target), nil)
	if err = errors.Join(err, u.err); err != nil {
		return err
	}
	if user != "" || printText(survey) != dataOf(it).Print || len(treeObstacles(survey)) > 0 {
		return errChanged
	}
	// Were the rename lost in a power cut, the deletions would show at the worktree's path.
	if err := fsx.SyncDir(filepath.Dir(it.Target)); err != nil {
		return err
	}
	return entryUnchanged(ctx, job, it)
}

// putBack undoes setAside, and returns why.
func putBack(it *kind.Item, why error) error {
	if err := os.Rename(asideOf(it.Target), it.Target); err != nil {
		return fmt.Errorf("it had to stay (%s), and cannot be moved back from %s: %w", why.Error(), asideOf(it.Target), err)
	}
	return why
}

// erase deletes what was set aside, and its entry if it has one. The emptied
// directory goes after the entry, because it is what keeps the note in force.
func erase(ctx context.Context, job *kind.Job, it *kind.Item, entry *git.Linked) error {
	n := noteOf(it)
	if err := dirtree.Empty(ctx, n.aside()); err != nil {
		return err
	}
	if entry != nil {
		if err := retire(job, it, *entry); err != nil {
			return err
		}
	}
	return os.Remove(n.aside())
}

// retire moves an entry to the trash, with its reflog and its settings.
func retire(job *kind.Job, it *kind.Item, l git.Linked) error {
	if job.TrashDir != "" {
		if err := os.Rename(l.GitDir, job.TrashPath(it)); err != nil && exists(l.GitDir) {
			return kind.TrashError(err)
		}
		return nil
	}
	// Without this file git no longer counts the entry, and prunes whatever a kill leaves of it.
	if err := fsx.Unlink(l.GitDir + "/gitdir"); err != nil {
		return err
	}
	return os.RemoveAll(l.GitDir)
}

func removeRemnants(ctx context.Context, job *kind.Job, items []*kind.Item) {
	for _, it := range items {
		switch l, found, err := noteOf(it).entry(job.Repo.Git); {
		case err != nil:
			it.Fail(err)
		case found:
			it.Finish(kind.Removed, erase(ctx, job, it, &l))
		default:
			it.Finish(kind.Removed, erase(ctx, job, it, nil))
		}
	}
}

func removeEntries(ctx context.Context, job *kind.Job, items []*kind.Item) {
	for _, it := range items {
		l := entryOf(job, it)
		switch err := entryUnchanged(ctx, job, it); {
		case !exists(l.GitDir):
			it.Gone()
		case err != nil:
			conclude(it, err)
		case exists(it.Target):
			it.Spare(remove.Changed)
		default:
			it.Finish(kind.Removed, retire(job, it, l))
		}
	}
}

package worktrees

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/inuse"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

// note says that a worktree of version 1 is being taken apart or put together.
// That work is
// done aside, under a hidden name, so that the worktree's own path is always
// whole or absent. After a kill, the note leads the next sweep to the remnant.
type note struct {
	Version int        `json:"version"`
	Path    store.Text `json:"path"`
	Branch  store.Text `json:"branch"`
	Commit  string     `json:"commit"`
	// Last is the worktree's latest change when it was judged. A later file is
	// someone's work. It is zero during an undo, whose files are all new.
	Last time.Time `json:"last,omitzero"`
}

const (
	noteVersion = 1
	notesDir    = "worktrees"
)

// asideOf is beside the worktree, because a rename cannot leave its mount. It
// follows from the path, so no note can name anything else for deletion.
func asideOf(path string) string {
	return filepath.Join(filepath.Dir(path), ".janitor-"+store.FileName(filepath.Base(path)))
}

func (n note) aside() string { return asideOf(string(n.Path)) }

func notePath(repo *kind.Repo, path string) string {
	return repo.Store().Path(notesDir, store.FileName(path)+".json")
}

func (n note) save(repo *kind.Repo) error {
	n.Version = noteVersion
	if err := fsx.MkdirLike(repo.Store().Path(notesDir)); err != nil {
		return err
	}
	return fsx.SaveJSON(notePath(repo, string(n.Path)), n)
}

// readNotes returns the notes that have a remnant. With an error, there may be more.
func readNotes(repo *kind.Repo) ([]note, error) {
	names, err := fsx.Names(repo.Store().Path(notesDir))
	var notes []note
	for _, name := range names {
		if !strings.HasSuffix(name, ".json") {
			continue
		}
		var n note
		if loadErr := fsx.LoadJSON(repo.Store().Path(notesDir, name), noteVersion, &n); loadErr != nil && !fsx.Missing(loadErr) {
			err = errors.Join(err, fmt.Errorf("cannot read the note of an unfinished removal: %w", loadErr))
		} else if filepath.IsAbs(string(n.Path)) && fsx.Exists(n.aside()) {
			notes = append(notes, n)
		}
	}
	return notes, err
}

// dropSpentNotes removes what kills have left among the notes: those without a
// remnant, and those half written. It needs the sweep lock. One that stays does no harm.
func dropSpentNotes(repo *kind.Repo) {
	names, _ := fsx.Names(repo.Store().Path(notesDir))
	for _, name := range names {
		var n note
		path := repo.Store().Path(notesDir, name)
		if strings.HasSuffix(name, ".tmp") || fsx.LoadJSON(path, noteVersion, &n) == nil && !fsx.Exists(n.aside()) {
			_ = fsx.Unlink(path)
		}
	}
}

func noteOf(it *kind.Item) note {
	return note{Path: dataOf(it).Path, Branch: dataOf(it).Branch, Commit: it.OID}
}

// owns reports whether an entry is the remnant's, and not that of a new worktree at its path.
func (n note) owns(l git.Linked) bool {
	return l.Path == n.aside() || l.Path == string(n.Path) && !fsx.Exists(l.Path)
}

// entry finds the remnant's entry, which git may have pruned.
func (n note) entry(repo *git.Repo) (git.Linked, bool, error) { return findEntry(repo, n.owns) }

// entryAt finds the entry that names path.
func entryAt(repo *git.Repo, path string) (git.Linked, bool, error) {
	return findEntry(repo, func(l git.Linked) bool { return l.Path == path })
}

func findEntry(repo *git.Repo, is func(git.Linked) bool) (git.Linked, bool, error) {
	linked, err := repo.Linked()
	if i := slices.IndexFunc(linked, is); i >= 0 {
		return linked[i], true, nil
	}
	return git.Linked{}, false, err
}

// item judges the remnant. All that it held was found expendable before it was set aside.
func (n note) item(ctx context.Context, env *kind.Env) kind.Item {
	it := kind.Item{
		Rule: ruleRemnant, Target: string(n.Path), Path: n.aside(), Details: map[string]string{"remnant": n.aside()},
		OID: n.Commit, Data: &data{Path: n.Path, Branch: n.Branch},
	}
	if fsx.Exists(it.Target) {
		it.Target = n.aside()
	}
	look, err := inuse.Seen(ctx, env)
	if err != nil {
		it.Judged(report.Unknown, err.Error())
		return it
	}
	survey, users, err := look.Survey(ctx, n.aside(), nil)
	holds := treeObstacles(survey)
	if !n.Last.IsZero() && survey.NewestFile.After(n.Last) {
		holds = append(holds, obstacle{reason: "it has new files", fix: kind.Advice("save what you need from " + n.aside() + ", and delete the rest")})
	}
	if info, err := fsx.Lstat(n.aside()); err == nil {
		dataOf(&it).Mode = store.Text(strconv.FormatUint(uint64(info.Perm()), 8))
	}
	it.Cost.Disk = survey.Size
	it.Stamp = remove.FingerprintOf(survey)
	switch {
	case len(users) > 0:
		it.Judged(report.Live, users[0].String()+" is using "+n.aside())
	case err != nil:
		it.Judged(report.Unknown, err.Error())
	case len(holds) > 0:
		it.Judged(report.Held, "a sweep or an undo was cut short and left "+n.aside()+", but "+holds[0].reason)
		it.Fix = holds[0].fix
	default:
		it.Judged(report.Dead, "a sweep or an undo was cut short and left "+n.aside())
	}
	return it
}

func removeRemnants(ctx context.Context, job *kind.Job, items []*kind.Item) {
	defer dropSpentNotes(job.Repo)
	entry := func(it *kind.Item) git.Linked {
		l, _, _ := noteOf(it).entry(job.Repo.Git) // erase meets the error too.
		return l
	}
	for _, it := range keepObjects(ctx, job, remnantRemoverName, items, entry) {
		remove.Conclude(it, erase(ctx, job, it))
	}
}

// erase deletes a remnant, and its entry if it has one. The emptied directory
// goes after the entry, because it is what keeps the note in force.
func erase(ctx context.Context, job *kind.Job, it *kind.Item) error {
	n := noteOf(it)
	l, found, err := n.entry(job.Repo.Git)
	if err != nil {
		return err
	}
	look, err := inuse.Afresh(ctx)
	if err == nil {
		err = remove.LastLook(ctx, look, n.aside(), n.aside(), it.Stamp)
	}
	if err == nil {
		err = dirtree.Empty(ctx, n.aside())
	}
	if err == nil && found {
		err = retire(ctx, job, it, l)
	}
	if err != nil {
		return err
	}
	return os.Remove(n.aside())
}

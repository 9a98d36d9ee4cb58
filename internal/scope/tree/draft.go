package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// Draft is a repository whose commands see a copy of the index. The real index
// changes only by one rename, so neither a kill nor a full disk leaves half a change.
type Draft struct {
	Repo
	dir string
	// copied is the real index at that time, and zero if there was none.
	copied fsx.Info
}

func (r Repo) indexFile() string { return r.GitDir + "/index" }
func (d *Draft) file() string    { return d.dir + "/index" }

// Draft copies the index into dir, which it empties first. That must be on the file system of the git dir.
func (r Repo) Draft(dir string) (_ *Draft, err error) {
	d := &Draft{Repo: Repo{Repo: r.Repo}, dir: dir}
	d.Env = []string{"GIT_INDEX_FILE=" + d.file()}
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o777)); err != nil {
		return nil, err
	}
	if d.copied, err = fsx.Lstat(r.indexFile()); fsx.Missing(err) {
		return d, nil
	}
	// The copy keeps its mtime, by which git knows the entries whose cache it cannot trust.
	return d, fsx.Copy(r.indexFile(), d.file())
}

// each runs git once for some paths, if there are any.
func (d *Draft) each(ctx context.Context, lines []string, args ...string) error {
	if len(lines) == 0 {
		return nil
	}
	slices.Sort(lines)
	_, err := d.Run(ctx, strings.Join(lines, "\x00")+"\x00", append([]string{"-c", "core.ignorestat=false"}, args...)...)
	return err
}

// Add stages the paths as the work tree has them.
func (d *Draft) Add(ctx context.Context, changes []Change) error {
	var gone, paths []string
	for _, c := range changes {
		if c.Deleted {
			gone = append(gone, c.Path) // Git refuses to look for one whose directory has become a symlink.
		} else {
			paths = append(paths, c.Path)
		}
	}
	if err := d.each(ctx, gone, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return err
	}
	return d.each(git.Within(ctx, git.Long), paths, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
}

// Set gives paths these entries, and returns the index as it was. It fails
// unless the draft then has just those changes.
func (d *Draft) Set(ctx context.Context, edits Index) (before Index, err error) {
	if before, err = d.Index(ctx); err != nil || len(edits) == 0 {
		return before, err
	}
	if err := d.write(ctx, edits); err != nil {
		return nil, err
	}
	want := maps.Clone(before)
	maps.Copy(want, edits)
	after, err := d.Index(ctx)
	if wrong := want.Differences(after); err == nil && len(wrong) > 0 {
		err = fmt.Errorf("the index cannot take the change without another to %s: see git status", slices.Min(wrong))
	}
	return before, err
}

func (d *Draft) write(ctx context.Context, edits Index) error {
	var gone, set, intended, skipped, assumed []string
	for name, e := range edits {
		switch {
		case e.Entry == "":
			gone = append(gone, name)
			continue
		case e.Intended:
			// Only git add makes such an entry, and only from a file.
			gone, intended = append(gone, name), append(intended, name)
			if err := standIn(filepath.Join(d.dir, "intended", name), e.Entry); err != nil {
				return err
			}
		default:
			set = append(set, string(e.Entry)+"\t"+name)
		}
		if e.Skipped {
			skipped = append(skipped, name)
		}
		if e.Assumed {
			assumed = append(assumed, name)
		}
	}
	return errors.Join(
		d.each(ctx, gone, "update-index", "--force-remove", "-z", "--stdin"),
		d.each(ctx, set, "update-index", "-z", "--index-info"),
		d.each(ctx, intended, "--work-tree="+d.dir+"/intended", "-c", "core.sparseCheckout=false", "-c", "core.fileMode=true",
			"add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"),
		d.each(ctx, skipped, "update-index", "--skip-worktree", "-z", "--stdin"),
		d.each(ctx, assumed, "update-index", "--assume-unchanged", "-z", "--stdin"))
}

// standIn makes an empty file of an entry's mode.
func standIn(path string, e Entry) error {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), fsx.Unlink(path)); err != nil {
		return err
	}
	switch mode, _, _ := strings.Cut(string(e), " "); mode {
	case "120000":
		return os.Symlink(".", path)
	case "100755":
		return os.WriteFile(path, nil, 0o700)
	}
	return os.WriteFile(path, nil, 0o600)
}

// CheckOut writes files as git would in the work tree, but below dir, and returns what their paths start with.
func (r Repo) CheckOut(ctx context.Context, dir string, entries map[string]Entry) (prefix string, _ error) {
	if len(entries) == 0 {
		return "", nil
	}
	d, err := r.Draft(dir)
	if err != nil {
		return "", err
	}
	unmarked := Index{} // Git checks out no entry that is marked as skipped.
	for name, e := range entries {
		unmarked[name] = Marked{Entry: e}
	}
	if err := d.write(ctx, unmarked); err != nil {
		return "", err
	}
	prefix = dir + "/files/"
	return prefix, d.each(git.Within(ctx, git.Long), slices.Collect(maps.Keys(entries)), "checkout-index", "--prefix="+prefix, "-z", "--stdin")
}

// errOvertaken says that another git has the index's lock, or has written it since the copy.
var errOvertaken = errors.New("another git is changing the index")

// install makes the draft the real index, under git's own lock.
func (d *Draft) install() error {
	lock := d.indexFile() + ".lock"
	if err := fsx.Rename(d.file(), lock); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%w: wait for it to end, or remove %s if none runs", errOvertaken, lock)
	} else if err != nil {
		return err
	}
	err := errOvertaken
	if now, _ := fsx.Lstat(d.indexFile()); now == d.copied {
		if err = os.Rename(lock, d.indexFile()); err == nil {
			return nil
		}
	}
	return errors.Join(err, fsx.Unlink(lock))
}

// Edit is a change to the real index, written out so that applying it takes no room on the disk.
type Edit struct {
	*Draft
	edits, before Index
}

// Edit prepares a change in dir, which is as for [Repo.Draft].
func (r Repo) Edit(ctx context.Context, dir string, edits Index) (_ *Edit, err error) {
	e := &Edit{edits: edits}
	if len(edits) == 0 {
		return e, nil
	}
	if e.Draft, err = r.Draft(dir); err == nil {
		e.before, err = e.Set(ctx, edits)
	}
	return e, err
}

// Apply changes the real index. An editor's git status may have rewritten that
// meanwhile, and then the change is prepared again, unless one of its paths was staged.
func (e *Edit) Apply(ctx context.Context) error {
	const tries, pause = 5, 50 * time.Millisecond
	if len(e.edits) == 0 {
		return nil
	}
	err := e.install()
	for try := 1; try < tries && errors.Is(err, errOvertaken); try++ {
		time.Sleep(pause)
		var again *Edit
		if again, err = e.Edit(ctx, e.dir, e.edits); err != nil {
			return err
		}
		for name := range e.edits {
			if again.before[name].Entry != e.before[name].Entry {
				return fmt.Errorf("%s has just been staged by another git: try again", name)
			}
		}
		err = again.install()
	}
	return err
}

// Refresh renews the index's cache, which a changed entry lacks. If that fails, git reads those files again.
func (r Repo) Refresh(ctx context.Context, dir string) {
	d, err := r.Draft(dir)
	if err == nil {
		_, err = d.Run(ctx, "", "-c", "core.ignorestat=false", "update-index", "-q", "--refresh")
	}
	if err == nil {
		_ = d.install()
	}
}

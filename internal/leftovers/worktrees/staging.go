package worktrees

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// A worktree is set aside inside its own entry, so that one rename takes both to
// the trash, and one brings both back. In between, the entry is locked against
// git's pruning, and its ticket leads the next sweep or undo to the tree.
const (
	stagingDir = "janitor-aside"
	// The files in it, besides the tree.
	ticketFile = "/ticket.json"
	// wholeFile says that nothing has been deleted, and listFile what may have been.
	wholeFile, listFile = "/whole", "/thinned"

	ourLock       = "janitor is moving it. If no janitor is running: janitor undo\n"
	ticketVersion = 1
)

// ticket is all that it takes to find a worktree's staging from its entry.
type ticket struct {
	ID string `json:"id"`
	// Wrapped says that the worktree's parent directory goes with it.
	Wrapped bool `json:"wrapped,omitempty"`
}

type storedTicket struct {
	Version int `json:"version"`
	ticket
}

func readTicket(gitDir string) (ticket, error) {
	var t storedTicket
	if err := fsx.LoadJSON(gitDir+"/"+stagingDir+ticketFile, ticketVersion, &t); err != nil {
		return ticket{}, err
	}
	return t.ticket, remove.CheckID(t.ID)
}

// root is the directory that goes with the worktree at path.
func (t ticket) root(path string) string {
	if t.Wrapped {
		return filepath.Dir(path)
	}
	return path
}

// checkout is the worktree in its root, wherever that lies now.
func (t ticket) checkout(root, path string) string {
	if t.Wrapped {
		return filepath.Join(root, filepath.Base(path))
	}
	return root
}

func (t ticket) staging(l git.Linked) remove.Staging {
	return remove.NewStaging(t.root(l.Path), filepath.Join(l.GitDir, stagingDir), t.ID)
}

// book prepares an entry for its worktree to be set aside.
func (t ticket) book(ctx context.Context, l git.Linked) error {
	dir := t.staging(l).Near
	if err := t.release(ctx, l); err != nil {
		return err
	}
	if err := fsx.SaveJSON(dir+ticketFile, storedTicket{ticketVersion, t}); err != nil {
		return err
	}
	if err := errors.Join(os.WriteFile(dir+wholeFile, nil, 0o600), os.WriteFile(dir+"/lock", []byte(ourLock), 0o644)); err != nil {
		return err
	}
	// Any other lock does as well. If it is new, the last look will see that.
	if err := fsx.Rename(dir+"/lock", l.GitDir+"/locked"); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// release takes all that is janitor's out of an entry whose staging has no tree.
func (t ticket) release(ctx context.Context, l git.Linked) error {
	b := t.staging(l)
	if tree := b.Tree(); tree != "" {
		return errors.New("a worktree is still set aside in " + tree)
	}
	if lockOf(l.GitDir) == ourLock {
		if err := fsx.Unlink(l.GitDir + "/locked"); err != nil {
			return err
		}
	}
	_, farErr := dirtree.Remove(ctx, b.Far)
	_, err := dirtree.Remove(ctx, b.Near)
	return errors.Join(farErr, err)
}

// tidy removes what a kill left in an entry before its ticket was written, or after that was deleted.
func (t ticket) tidy(ctx context.Context, l git.Linked) error {
	if dir := t.staging(l).Near; !fsx.Exists(dir) || fsx.Exists(dir+ticketFile) {
		return nil
	}
	return t.release(ctx, l)
}

// lockOf returns the reason of an entry's lock, which is a courtesy.
func lockOf(gitDir string) string {
	why, _ := fsx.ReadFile(gitDir+"/locked", 4<<10)
	return string(why)
}

// fingerprintOf differs if git has locked, committed or staged anything in an entry.
func fingerprintOf(ctx context.Context, gitDir string) (string, error) {
	survey, err := dirtree.Measure(ctx, gitDir, dirtree.Options{Skip: func(name string) bool {
		// Merely reading a split index touches its shared part.
		return name == stagingDir || name == "locked" && lockOf(gitDir) == ourLock || strings.HasPrefix(name, "sharedindex.")
	}})
	return remove.FingerprintOf(survey), err
}

// entryUnchanged fails unless the entry is as it was judged.
func entryUnchanged(ctx context.Context, l git.Linked, judged string) error {
	now, err := fingerprintOf(ctx, l.GitDir)
	if fsx.Missing(err) || err == nil && now != judged {
		return remove.ErrChanged
	}
	return err
}

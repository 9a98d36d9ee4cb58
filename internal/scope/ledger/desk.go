package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// Desk is what scope commit keeps for one work tree, which has one commit at a time.
type Desk struct {
	store store.Store
	lock  *fsx.Lock
}

// OpenDesk waits for the desk of the work tree with this git dir.
func OpenDesk(ctx context.Context, gitDir string) (_ *Desk, err error) {
	d := &Desk{store: store.OfRepo(gitDir)}
	if err := d.store.Ensure(dir); err != nil {
		return nil, err
	}
	if d.lock, err = fsx.Acquire(ctx, d.store.Path(dir, "commit-lock"), patience); errors.Is(err, fsx.ErrBusy) {
		return nil, fmt.Errorf("%w: try again when that scope commit has ended", err)
	}
	return d, err
}

// Scratch names a directory that Tidy deletes. It is only for what can be made again.
func (d *Desk) Scratch(name string) string { return d.store.Path(dir, "scratch", name) }

// Tidy deletes the scratch directories. What it cannot, the next commit does.
func (d *Desk) Tidy() { _ = os.RemoveAll(d.Scratch("")) }

// Close tidies, and lets the next commit in.
func (d *Desk) Close() {
	d.Tidy()
	d.lock.Release()
}

type ignoredFile struct {
	Version int          `json:"version"`
	Paths   []store.Text `json:"paths"`
}

// ChangeIgnored replaces the paths that were once ignored with what change makes of them.
func (d *Desk) ChangeIgnored(change func(earlier []string) []string) error {
	var file ignoredFile
	path := d.store.Path(dir, "ignored.json")
	if err := fsx.LoadJSON(path, formatVersion, &file); err != nil && !fsx.Missing(err) {
		return fmt.Errorf("cannot tell which files were once ignored: %w. See that git status lists no secret, then remove that file", err)
	}
	paths := retype[store.Text](slices.Compact(slices.Sorted(slices.Values(change(retype[string](file.Paths))))))
	if slices.Equal(paths, file.Paths) {
		return nil
	}
	return fsx.SaveJSON(path, ignoredFile{formatVersion, paths})
}

func retype[To, From ~string](texts []From) []To {
	out := make([]To, len(texts))
	for i, text := range texts {
		out[i] = To(text)
	}
	return out
}

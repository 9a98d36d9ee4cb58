package ledger

import (
	"context"
	"fmt"
	"slices"

	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// Push is one ref's move. Old or New is empty if the ref is made or deleted.
type Push struct {
	// Remote is empty on the server.
	Remote store.Text `json:"remote,omitempty"`
	Ref    store.Text `json:"ref"`
	Old    string     `json:"old,omitempty"`
	New    string     `json:"new"`
}

// Warning is one file that one push was let through with.
type Warning struct {
	Key
	// Unconfirmed is that push, until it is known to have arrived. A hook
	// cannot see whether something after it rejects the push.
	Unconfirmed Push `json:"unconfirmed,omitzero"`
}

type warningFile struct {
	Version  int       `json:"version"`
	Warnings []Warning `json:"warnings"`
}

func (l Ledger) warningPath() string { return l.store.Path(dir, "warnings.json") }

// HasWarnings reports whether any may have been given.
func (l Ledger) HasWarnings() bool {
	_, err := fsx.Lstat(l.warningPath())
	return !fsx.Missing(err)
}

// ChangeWarnings replaces the warnings with what change makes of them. Pushes take turns.
func (l Ledger) ChangeWarnings(ctx context.Context, change func([]Warning) []Warning) error {
	lock, err := l.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	var file warningFile
	if err := fsx.LoadJSON(l.warningPath(), formatVersion, &file); err != nil && !fsx.Missing(err) {
		return fmt.Errorf("cannot read the scope warnings: %w. Removing that file resets every counter", err)
	}
	changed := change(slices.Clone(file.Warnings))
	if slices.Equal(changed, file.Warnings) {
		return nil
	}
	return fsx.SaveJSON(l.warningPath(), warningFile{formatVersion, changed})
}

// Package store owns what janitor keeps on disk between commands: the sweep
// lock, the journal, the trash, holds and stamps. Each repository has a store
// for its own items, and each user one for everything else.
// It imports only helpers.
package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/janitor/janitor/internal/sys/fsx"
)

const formatVersion = 1

// Store is one directory of state. Nothing is created until it is written.
type Store struct {
	Dir string
	// user says that the directory and its parents may have to be made.
	user bool
}

// OfRepo is the store of the repository with this common git dir.
func OfRepo(commonDir string) Store { return Store{Dir: filepath.Join(commonDir, "janitor")} }

// OfUser is the store of the user who runs janitor.
func OfUser() (Store, error) {
	dir, err := fsx.StateDir()
	return Store{dir, true}, err
}

// Path names a file in the store.
func (s Store) Path(name ...string) string { return filepath.Join(append([]string{s.Dir}, name...)...) }

// Ensure creates the store, and in it the given directories, each inside the last.
func (s Store) Ensure(dirs ...string) error {
	if s.user {
		if err := os.MkdirAll(s.Dir, 0o700); err != nil {
			return err
		}
	} else if err := fsx.MkdirLike(s.Dir); err != nil {
		return err
	}
	for i := range dirs {
		if err := fsx.MkdirLike(s.Path(dirs[:i+1]...)); err != nil {
			return err
		}
	}
	return nil
}

// Lock takes the sweep lock, which guards every change to the journal, the
// trash and the holds.
func (s Store) Lock(ctx context.Context, patience time.Duration) (*fsx.Lock, error) {
	if err := s.Ensure(); err != nil {
		return nil, err
	}
	lock, err := fsx.Acquire(ctx, s.Path("lock"), patience)
	if errors.Is(err, fsx.ErrBusy) {
		return nil, fmt.Errorf("%w: try again when that sweep has ended", err)
	}
	return lock, err
}

// The stamps that every sweep leaves.
const (
	LastSweep     = "last-sweep"
	LastGoodSweep = "last-good-sweep"
)

// Stamp records that something happened now. The time is the file's mtime,
// which is one system call to renew and needs no room on a full disk.
func (s Store) Stamp(name string) error {
	if err := fsx.Touch(s.Path(name)); !fsx.Missing(err) {
		return err
	}
	if err := s.Ensure(); err != nil {
		return err
	}
	return os.WriteFile(s.Path(name), fmt.Appendf(nil, "{\"version\":%d}\n", formatVersion), 0o666)
}

// Stamped is the time of a stamp, or zero if there is none.
func (s Store) Stamped(name string) time.Time {
	info, err := fsx.Lstat(s.Path(name))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

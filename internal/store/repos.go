package store

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// RepoSet is a set of repositories in the user's store, by common git dir.
// Each member is a file of its own, so no writer needs a lock.
type RepoSet struct {
	store Store
	dirs  []string
}

type repoFile struct {
	Version   int  `json:"version"`
	CommonDir Text `json:"common_dir"`
}

// forgetAfter is how long a repository may be missing, as on an unplugged
// disk, before it is taken to be deleted.
const forgetAfter = 30 * human.Day

// Seen is the repositories that janitor has been run in.
func (s Store) Seen() RepoSet { return RepoSet{s, []string{"repos"}} }

func (r RepoSet) path(name string) string { return r.store.Path(append(slices.Clip(r.dirs), name)...) }

// Add puts a repository in the set, or notes that it still exists.
func (r RepoSet) Add(commonDir string) error {
	path := r.path(FileName(commonDir) + ".json")
	if info, err := fsx.Lstat(path); err == nil && info.Size > 0 && time.Since(info.ModTime()) < human.Day {
		return nil
	}
	if err := r.store.Ensure(r.dirs...); err != nil {
		return err
	}
	return fsx.SaveJSON(path, repoFile{formatVersion, Text(commonDir)})
}

// List returns the members that exist, in order. With an error, there may be more.
func (r RepoSet) List() ([]string, error) {
	names, err := fsx.Names(r.path(""))
	var dirs []string
	for _, name := range names {
		if !strings.HasSuffix(name, ".json") {
			continue
		}
		path := r.path(name)
		var file repoFile
		if loadErr := fsx.LoadJSON(path, formatVersion, &file); loadErr != nil {
			if !fsx.Missing(loadErr) {
				err = errors.Join(err, fmt.Errorf("cannot tell which repositories are known: %w. Remove that file to forget one", loadErr))
			}
			continue
		}
		if _, statErr := fsx.Lstat(string(file.CommonDir)); !fsx.Missing(statErr) {
			dirs = append(dirs, string(file.CommonDir))
		} else if info, statErr := fsx.Lstat(path); statErr == nil && time.Since(info.ModTime()) > forgetAfter {
			_ = fsx.Unlink(path) // It is passed over either way.
		}
	}
	slices.Sort(dirs)
	return dirs, err
}

// OfSession is the repositories in which an agent session has begun runs.
func (s Store) OfSession(session string) RepoSet {
	return RepoSet{s, []string{"sessions", FileName(session)}}
}

// ForgetOldSessions drops what sessions that were killed could not clear themselves.
func (s Store) ForgetOldSessions() {
	names, _ := fsx.Names(s.Path("sessions"))
	for _, name := range names {
		if info, err := fsx.Lstat(s.Path("sessions", name)); err == nil && time.Since(info.ModTime()) > forgetAfter {
			_ = os.RemoveAll(s.Path("sessions", name)) // A hook also looks where its agent works.
		}
	}
}

// Clear empties the set.
func (r RepoSet) Clear() error { return os.RemoveAll(r.path("")) }

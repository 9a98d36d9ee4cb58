// Package marker stores the session markers that the hook and `session exec` write. A marker has
// who runs the session and what it has made, and never a prompt or the text of a command.
// It imports only store and sys.
package marker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/proc"
)

const (
	version = 1
	dirName = "session-markers"
	// maxMarkers is years of sessions on a machine that is never swept.
	maxMarkers = 8192
	// maxEach bounds each list of a marker. What drops out is no longer the session's, and so stays.
	maxEach = 128
	// maxSize has room for full lists of paths that people would type.
	maxSize = 256 << 10
	// patience is well within the time that agents give a hook.
	patience = time.Second
)

// Marker is what janitor remembers of one session.
type Marker struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Agent   string `json:"agent"`
	// Wrapped says that `session exec` runs it, so that Agent is only a label.
	Wrapped bool       `json:"wrapped,omitempty"`
	Dir     store.Text `json:"directory"`
	// Owner is the process that the session lives and dies with, if there is one.
	Owner *proc.Identity `json:"owner,omitempty"`
	// Ended says that the agent has told of the session's end. It counts only if there is no owner.
	Ended bool `json:"ended,omitempty"`
	// Started is what the owner has left running, if its marks would not say so.
	Started []Started `json:"started,omitempty"`
	Claims  []Claim   `json:"claims,omitempty"`
	// Pending is what the commands that have not ended yet were about to make.
	Pending []Intent `json:"pending,omitempty"`
	// Outer is the signature of the marks that `session exec` itself had.
	Outer string `json:"outer,omitempty"`
	// Socket is where `session exec` hears of its gits.
	Socket store.Text `json:"socket,omitempty"`

	// Beat is the session's last sign of life. It is the file's mtime, which one system call renews.
	Beat time.Time `json:"-"`
}

// Started is a process, or with no Start the process session that it led.
type Started struct {
	PID   int    `json:"pid"`
	Start uint64 `json:"start,omitempty"`
	// Seen is a start by which that process session was there. A later one may have its number.
	Seen uint64 `json:"seen,omitempty"`
}

// Has reports whether p is the process, or was in the process session.
func (s Started) Has(p proc.Process) bool {
	if s.Start != 0 {
		return p.PID == s.PID && p.Start == s.Start
	}
	return p.Session == s.PID && p.Start <= s.Seen
}

func pathOf(user store.Store, id string) string {
	return user.Path(dirName, store.FileName(strings.ToLower(id))+".json")
}

// Beat notes that a session is active. If it has no marker, the error is one that [fsx.Missing] knows.
func Beat(user store.Store, id string) error { return fsx.Touch(pathOf(user, id)) }

// Any reports whether there may be a marker.
func Any(user store.Store) bool { return fsx.Exists(user.Path(dirName)) }

// Read returns a session's marker.
func Read(user store.Store, id string) (*Marker, error) { return read(pathOf(user, id)) }

func read(path string) (*Marker, error) {
	info, err := fsx.Lstat(path)
	if err != nil {
		return nil, err
	}
	data, err := fsx.ReadNoFollow(path, maxSize)
	if err != nil {
		return nil, err
	}
	m := &Marker{Beat: info.ModTime()}
	if err := fsx.Decode(fsx.CleanText(data), version, m); err != nil {
		return nil, fmt.Errorf("the session marker %s: %w. If its session has ended, remove it", path, err)
	}
	if m.ID == "" || m.Agent == "" {
		return nil, fmt.Errorf("the session marker %s: damaged: it names no session. Remove it", path)
	}
	return m, nil
}

func paths(user store.Store) (all []string, _ error) {
	names, err := fsx.Names(user.Path(dirName))
	for _, name := range names {
		if strings.HasSuffix(name, ".json") {
			all = append(all, user.Path(dirName, name))
		}
	}
	return all, err
}

// List returns the markers that can be read, the last active first. With an error, there are more.
func List(user store.Store) ([]*Marker, error) {
	files, err := paths(user)
	all, errs := make([]*Marker, len(files)), make([]error, len(files))
	parallel.Batches(len(files), func(i int) { all[i], errs[i] = read(files[i]) })
	all = slices.DeleteFunc(all, func(m *Marker) bool { return m == nil })
	slices.SortFunc(all, func(a, b *Marker) int { return cmp.Or(b.Beat.Compare(a.Beat), strings.Compare(a.ID, b.ID)) })
	return all, errors.Join(append(slices.DeleteFunc(errs, fsx.Missing), err)...)
}

// lock guards every change but a heartbeat: an agent runs its tools, and so its hooks, side by side.
func lock(ctx context.Context, user store.Store) (*fsx.Lock, error) {
	if err := user.Ensure(dirName); err != nil {
		return nil, err
	}
	return fsx.Acquire(ctx, user.Path(dirName, "lock"), patience)
}

// Update changes a session's marker, which it makes if need be, and is a heartbeat. One that is damaged starts anew.
func Update(ctx context.Context, user store.Store, id string, change func(*Marker)) error {
	held, err := lock(ctx, user)
	if err != nil {
		return err
	}
	defer held.Release()
	m, err := Read(user, id)
	switch {
	case errors.Is(err, fsx.ErrNewer):
		return err
	case err != nil:
		m = &Marker{Version: version, ID: id}
		makeRoom(user, maxMarkers-1)
	}
	before := m.text()
	change(m)
	m.trim()
	if err == nil && m.text() == before {
		return Beat(user, id)
	}
	return fsx.WriteFile(pathOf(user, id), []byte(m.text()), 0o600)
}

func (m *Marker) text() string {
	data, _ := json.Marshal(m) // It has only strings and numbers.
	return string(data) + "\n"
}

// trim keeps the marker within its bounds. The oldest entries go first.
func (m *Marker) trim() {
	m.Claims = slices.DeleteFunc(m.Claims, func(c Claim) bool { return c.Vanished() })
	for keep := maxEach; ; keep /= 2 {
		m.Claims, m.Pending, m.Started = last(m.Claims, keep), last(m.Pending, keep), last(m.Started, keep)
		if keep == 0 || len(m.text()) <= maxSize {
			return
		}
	}
}

func last[T any](all []T, n int) []T { return all[max(len(all)-n, 0):] }

// makeRoom drops the longest idle markers beyond a number, and those with a claim last.
// That loses proof, and never gives any.
func makeRoom(user store.Store, keep int) {
	files, _ := paths(user) // Then the new marker cannot be written either.
	if len(files) <= keep {
		return
	}
	all, _ := List(user)
	slices.SortStableFunc(all, func(a, b *Marker) int { return min(len(b.Claims), 1) - min(len(a.Claims), 1) })
	// A sixteenth more goes, so that not every new session reads them all.
	kept := map[string]bool{}
	for _, m := range all[:min(keep-keep/16, len(all))] {
		kept[pathOf(user, m.ID)] = true
	}
	for _, path := range files {
		if !kept[path] {
			_ = fsx.Unlink(path)
		}
	}
}

// Remove deletes markers, but none whose session has been active since it was read.
func Remove(ctx context.Context, user store.Store, markers ...*Marker) error {
	if len(markers) == 0 {
		return nil
	}
	held, err := lock(ctx, user)
	if err != nil {
		return err
	}
	defer held.Release()
	for _, m := range markers {
		path := pathOf(user, m.ID)
		if info, statErr := fsx.Lstat(path); statErr == nil && info.ModTime().Equal(m.Beat) {
			m.removeSocket()
			err = errors.Join(err, fsx.Unlink(path))
		}
	}
	return err
}

// removeSocket takes what a `session exec` that was killed could not.
func (m *Marker) removeSocket() {
	if info, err := os.Lstat(string(m.Socket)); err == nil && info.Mode().Type() == os.ModeSocket {
		_ = fsx.Unlink(string(m.Socket)) // It takes no room.
	}
}

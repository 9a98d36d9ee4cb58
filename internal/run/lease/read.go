package lease

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/proc"
)

// Marker is the evidence about one run.
type Marker struct {
	Key  Key
	Path string
	Info fsx.Info
	Record
	// OwnerState is meaningful if the record has an owner.
	OwnerState proc.State
	// Locked says that some process holds the marker's flock.
	Locked bool
	// Err is why the evidence is incomplete.
	Err error
}

// Listing is what a repository's marker directory holds.
type Listing struct {
	Keys []Key
	// Strangers is the names that are not a run's.
	Strangers []string
}

// List names a repository's markers. With an error, nothing is known of any run.
func List(commonDir string) (Listing, error) {
	dir := Dir(commonDir)
	info, err := fsx.Lstat(dir)
	if fsx.Missing(err) {
		return Listing{}, nil
	}
	var names []string
	if err == nil && !info.IsDir() {
		err = fmt.Errorf("%s is not a real directory", dir)
	} else if err == nil {
		names, err = fsx.Names(dir)
	}
	if err != nil {
		return Listing{}, fmt.Errorf("cannot list the markers: %w", err)
	}
	var l Listing
	for _, name := range names {
		if key, ok := ParseKey(name); ok {
			l.Keys = append(l.Keys, key)
		} else {
			l.Strangers = append(l.Strangers, name)
		}
	}
	return l, nil
}

// Snapshot reads all of a repository's markers. List what they protect first:
// then a run that begins meanwhile cannot look ownerless.
func Snapshot(commonDir string) (map[Key]*Marker, error) {
	l, err := List(commonDir)
	return l.Read(commonDir), err
}

// Read gathers the evidence about each listed run that still exists.
func (l Listing) Read(commonDir string) map[Key]*Marker {
	markers := make([]*Marker, len(l.Keys))
	parallel.Batches(len(markers), func(i int) { markers[i] = Read(commonDir, l.Keys[i]) })
	byKey := make(map[Key]*Marker, len(markers))
	for _, m := range markers {
		if m != nil {
			byKey[m.Key] = m
		}
	}
	return byKey
}

// Read gathers the evidence about one run. It returns nil if there is no marker.
func Read(commonDir string, key Key) *Marker { return read(commonDir, key, true) }

// Peek is Read without a look at the owner or the lock, for a caller that
// wants only the record. Its result must not be judged.
func Peek(commonDir string, key Key) *Marker { return read(commonDir, key, false) }

func read(commonDir string, key Key, probe bool) *Marker {
	m := &Marker{Key: key, Path: key.Path(commonDir)}
	if m.Info, m.Err = fsx.Lstat(m.Path); m.Err == nil && m.Info.Oddity() == "" {
		m.Err = m.gather(probe)
	}
	if fsx.Missing(m.Err) {
		return nil
	}
	return m
}

func (m *Marker) gather(probe bool) error {
	f, info, err := fsx.OpenRegular(m.Path, os.O_RDONLY|unix.O_NOFOLLOW)
	if err != nil {
		return err
	}
	defer f.Close()
	// An owner may hand the run over and exit between our read and our look at
	// it, so evidence counts only if the marker has not grown since.
	for range 4 {
		m.Info = info
		if err = m.load(f); !probe {
			return err
		}
		if err == nil && m.Owner != nil {
			if m.OwnerState = m.Owner.Check(info.ModTime()); m.OwnerState == proc.Running {
				return nil
			}
		}
		var lockErr, statErr error
		m.Locked, lockErr = locked(f)
		if info, statErr = fsx.Fstat(f); statErr != nil || info.Size == m.Info.Size {
			return errors.Join(err, lockErr, statErr)
		}
	}
	return errors.New("it keeps changing")
}

func (m *Marker) load(f *os.File) (err error) {
	if m.Info.Size > maxSize {
		return fmt.Errorf("oversized: it has %d bytes, and a marker at most %d", m.Info.Size, maxSize)
	}
	data := make([]byte, m.Info.Size)
	if _, err := io.ReadFull(io.NewSectionReader(f, 0, m.Info.Size), data); err != nil {
		return err
	}
	m.Record, err = parseRecord(data, m.Key)
	return err
}

// probePatience outlasts another sweep's probe, which holds the lock for an instant.
const probePatience = 10 * time.Millisecond

func locked(f *os.File) (bool, error) {
	err := fsx.Flock(context.Background(), f, probePatience)
	switch {
	case errors.Is(err, fsx.ErrBusy):
		return true, nil
	case errors.Is(err, unix.EBADF):
		// NFS grants an exclusive lock only to a writer; a shared one still shows a holder.
		if err = unix.Flock(int(f.Fd()), unix.LOCK_SH|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
			return true, nil
		}
	case errors.Is(err, errors.ErrUnsupported):
		return false, nil // Where no one can lock, no one has.
	}
	if err != nil {
		return false, err
	}
	return false, unix.Flock(int(f.Fd()), unix.LOCK_UN)
}

// Held reports whether some process has the flock of the marker at path.
func Held(path string) bool {
	f, _, err := fsx.OpenRegular(path, os.O_RDONLY|unix.O_NOFOLLOW)
	if err != nil {
		return false
	}
	defer f.Close()
	held, _ := locked(f)
	return held
}

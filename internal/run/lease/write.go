package lease

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/proc"
)

// Create makes the marker of a new run, whose diff will lie in tempDir. The
// name is claimed with O_EXCL, so no two runs can get one SID.
func Create(commonDir string, pr int, tempDir string, r Record) (*Marker, error) {
	for {
		key := Key{strconv.Itoa(pr), newSID()}
		if err := claim(commonDir, key); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		m := &Marker{Key: key, Path: key.Path(commonDir)}
		r.Diff = filepath.Join(tempDir, key.DiffName())
		if err := m.Write(r); err != nil {
			return nil, errors.Join(err, fsx.Unlink(m.Path))
		}
		return m, nil
	}
}

// newSID draws from the runtime's generator, which the system seeds.
func newSID() string {
	sid := make([]byte, sidLength)
	for i := range sid {
		sid[i] = alphabet[rand.IntN(len(alphabet))]
	}
	return string(sid)
}

func claim(commonDir string, key Key) error {
	if err := fsx.MkdirLike(Dir(commonDir)); err != nil {
		return err
	}
	f, err := os.OpenFile(key.Path(commonDir), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	return f.Close()
}

// Write makes r the marker's record. It never creates a marker.
func (m *Marker) Write(r Record) error {
	r.Version = formatVersion
	stored := r
	if !utf8.ValidString(r.Diff) {
		stored.Diff = "" // JSON would mangle it into another path.
	}
	line, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	f, info, err := fsx.OpenRegular(m.Path, os.O_RDWR|os.O_APPEND|unix.O_NOFOLLOW)
	if err != nil {
		return err
	}
	if last := []byte{'\n'}; info.Size > 0 {
		// An editor may have dropped the last line end.
		if _, err := f.ReadAt(last, info.Size-1); err != nil || last[0] != '\n' {
			line = append([]byte{'\n'}, line...)
		}
	}
	if n, err := f.Write(append(line, '\n')); err != nil {
		if n > 0 {
			// Half a line, from a full disk, would leave the run unknown for good.
			err = errors.Join(err, f.Truncate(info.Size))
		}
		return errors.Join(err, f.Close())
	}
	m.Record = r
	return f.Close()
}

// Beat renews the lease. The diff is touched too, because shell reapers judge
// it by its own mtime.
func (m *Marker) Beat(tempDirs []string) error {
	if err := fsx.Touch(m.Path); err != nil {
		return err
	}
	for _, path := range m.Diffs(tempDirs) {
		_ = fsx.Touch(path) // The marker alone is the lease.
	}
	return nil
}

// Diffs returns the run's diffs that exist: where the marker says, or in a temp dir.
func (m *Marker) Diffs(tempDirs []string) []string {
	candidates := []string{m.Diff}
	for _, dir := range tempDirs {
		if path := filepath.Join(dir, m.Key.DiffName()); path != m.Diff {
			candidates = append(candidates, path)
		}
	}
	var found []string
	for _, path := range candidates {
		if info, err := fsx.Lstat(path); err == nil && info.Oddity() == "" {
			found = append(found, path)
		}
	}
	return found
}

// Renew gives a run that is being restored a whole new lease. It creates the
// marker if there is none, and forgets an owner that is no longer running.
func Renew(commonDir string, key Key) error {
	m := Read(commonDir, key)
	switch {
	case m == nil:
		if err := claim(commonDir, key); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	case m.Err != nil || m.Info.Oddity() != "":
		return nil // No sweep reaps such a run.
	case m.Released || m.Owner != nil && m.OwnerState != proc.Running:
		r := m.Record
		r.Owner, r.OwnerIsAgent, r.Released = nil, false, false
		return m.Write(r)
	}
	return fsx.Touch(m.Path)
}

// Hold takes the flock that proves a run alive. It lasts until the returned
// file is closed by every process that has inherited it.
func Hold(ctx context.Context, path string) (*os.File, error) {
	f, _, err := fsx.OpenRegular(path, os.O_RDWR|os.O_APPEND|unix.O_NOFOLLOW)
	if err != nil {
		return nil, err
	}
	if err := fsx.Flock(ctx, f, time.Minute); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

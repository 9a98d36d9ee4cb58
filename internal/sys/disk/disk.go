// Package disk says how full a file system is. It imports only fsx.
package disk

import (
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Disk is a mounted file system.
type Disk struct {
	// Path is where it is mounted.
	Path string
	Dev  uint64
}

// Of returns the disk that a path lies on, or would if it were there.
func Of(path string) Disk {
	path, dev := deviceOf(fsx.Resolve(path))
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		if _, above := deviceOf(parent); above != dev {
			break
		}
	}
	return Disk{path, dev}
}

// Device is that of [Of], for less work.
func Device(path string) uint64 {
	_, dev := deviceOf(path)
	return dev
}

// deviceOf goes up to the nearest directory that can be looked at. On an overlay, a file has the device of its layer.
func deviceOf(path string) (dir string, _ uint64) {
	for {
		if info, err := fsx.Stat(path); err == nil && info.IsDir() || path == filepath.Dir(path) {
			return path, info.Dev
		}
		path = filepath.Dir(path)
	}
}

// Usage is the room on a disk. Free is what a plain user may fill. A disk that has no fixed number of inodes has 0.
type Usage struct{ Total, Free, Inodes, FreeInodes int64 }

// Usage asks the system.
func (d Disk) Usage() (Usage, error) {
	var st unix.Statfs_t
	if err := unix.Statfs(d.Path, &st); err != nil {
		return Usage{}, &fs.PathError{Op: "statfs", Path: d.Path, Err: err}
	}
	block := blockSize(&st)
	return Usage{int64(st.Blocks) * block, int64(st.Bavail) * block, int64(st.Files), int64(st.Ffree)}, nil
}

// inodeBytes is the least that a file with any content takes.
const inodeBytes = 4 << 10

// Lack is the bytes to free for the disk to have so many, and the same share of its inodes. A missing inode counts as a small file.
func (u Usage) Lack(free int64) int64 {
	if u.Total == 0 {
		return 0
	}
	inodes := int64(min(float64(free)/float64(u.Total), 1) * float64(u.Inodes))
	return max(free-u.Free, (inodes-u.FreeInodes)*inodeBytes, 0)
}

// Cramped reports whether the disk may have no room for a journal.
func (u Usage) Cramped() bool {
	return u.Total > 0 && u.Free < 256<<10 || u.Inodes > 0 && u.FreeInodes < 32
}

// Package fsx is the careful file access that the rest of janitor builds on:
// bounded reads, atomic writes, moves that never overwrite, and locks.
// It imports nothing else from this module.
package fsx

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Info is what lstat says of a file. Two equal Infos are the same file,
// unchanged, which makes one the old value of a compare-and-swap.
type Info struct {
	Dev, Ino uint64
	Size     int64
	mtime    int64
	UID      uint32
	mode     uint32
	// Linked says that a plain file has other names too.
	Linked bool
}

// Lstat describes path itself, never what a symlink there points to.
func Lstat(path string) (Info, error) { return describe("lstat", path, unix.Lstat) }

// Stat describes what path leads to.
func Stat(path string) (Info, error) { return describe("stat", path, unix.Stat) }

// Fstat describes an open file.
func Fstat(f *os.File) (Info, error) {
	return describe("stat", f.Name(), func(_ string, st *unix.Stat_t) error { return unix.Fstat(int(f.Fd()), st) })
}

func describe(op, path string, stat func(string, *unix.Stat_t) error) (Info, error) {
	var st unix.Stat_t
	if err := retry(op, path, func() error { return stat(path, &st) }); err != nil {
		return Info{}, err
	}
	//nolint:unconvert // The widths of these fields differ between systems.
	return Info{uint64(st.Dev), st.Ino, st.Size, st.Mtim.Nano(), st.Uid, uint32(st.Mode), st.Nlink > 1 && st.Mode&unix.S_IFMT == unix.S_IFREG}, nil
}

// retry repeats a system call that a signal interrupted, and names the path in its error.
func retry(op, path string, call func() error) error {
	for {
		switch err := call(); {
		case err == nil:
			return nil
		case !errors.Is(err, unix.EINTR):
			return &fs.PathError{Op: op, Path: path, Err: err}
		}
	}
}

// ModTime is when the content last changed.
func (i Info) ModTime() time.Time { return time.Unix(0, i.mtime) }

// Perm is the permission bits.
func (i Info) Perm() fs.FileMode { return fs.FileMode(i.mode).Perm() }

// IsRegular reports whether this is a plain file.
func (i Info) IsRegular() bool { return i.mode&unix.S_IFMT == unix.S_IFREG }

// IsDir reports whether this is a directory.
func (i Info) IsDir() bool { return i.mode&unix.S_IFMT == unix.S_IFDIR }

// IsSymlink reports whether this is a symbolic link.
func (i Info) IsSymlink() bool { return i.mode&unix.S_IFMT == unix.S_IFLNK }

var euid = sync.OnceValue(os.Geteuid)

// Mine reports whether the user who runs janitor owns the file.
func (i Info) Mine() bool { return int(i.UID) == euid() }

// SameFile reports whether both describe one inode.
func (i Info) SameFile(other Info) bool { return i.Dev == other.Dev && i.Ino == other.Ino }

// Among reports whether dir is one of dirs, by that name or another.
func Among(dir string, dirs []string) bool {
	if len(dirs) == 0 || slices.Contains(dirs, dir) {
		return len(dirs) > 0
	}
	info, err := Stat(dir)
	return err == nil && slices.ContainsFunc(dirs, func(other string) bool {
		have, err := Stat(other)
		return err == nil && have.SameFile(info)
	})
}

// Oddity says why this is not a plain file of ours, or is empty if it is one.
func (i Info) Oddity() string {
	switch {
	case i.IsSymlink():
		return "a symlink"
	case i.IsDir():
		return "a directory"
	case !i.IsRegular():
		return "not a regular file"
	case !i.Mine():
		return "another user's file"
	}
	return ""
}

// Missing reports whether err says that a path does not exist.
func Missing(err error) bool { return errors.Is(err, fs.ErrNotExist) }

// Exists is false only if path is surely not there. It follows no symlink.
func Exists(path string) bool {
	_, err := Lstat(path)
	return !Missing(err)
}

// Full reports whether err says that a disk or a quota is used up.
func Full(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }

// Touch sets the times of path to now. It creates nothing and follows no symlink.
func Touch(path string) error {
	return retry("touch", path, func() error { return unix.UtimesNanoAt(unix.AT_FDCWD, path, nil, unix.AT_SYMLINK_NOFOLLOW) })
}

// Unlink removes a file, and never a directory. Already gone is success.
func Unlink(path string) error {
	if err := retry("remove", path, func() error { return unix.Unlink(path) }); !Missing(err) {
		return err
	}
	return nil
}

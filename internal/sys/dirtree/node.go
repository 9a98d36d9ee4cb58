// Package dirtree measures, lists, copies and deletes directory trees. It works from open
// directories, follows no symlink and enters no mount, not even a bind mount of
// the same disk. Of this module it imports only fsx.
package dirtree

import (
	"errors"
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// Node is what the system says of one directory entry.
type Node struct {
	// Modified is when the content last changed, and Changed when anything did.
	Modified, Changed time.Time
	// Born is zero where the file system does not record it.
	Born time.Time

	form
	mount, dev, ino uint64
	disk            int64
	uid, gid        uint32
}

// form is what sort of thing an entry is, and how long.
type form struct {
	size        int64
	mode, links uint32
}

// Lstat describes path itself, never what a symlink there points to.
func Lstat(path string) (Node, error) {
	n, err := statAt(unix.AT_FDCWD, path)
	return n, named("lstat", path, err)
}

// IsDir reports whether this is a directory.
func (f form) IsDir() bool { return f.mode&unix.S_IFMT == unix.S_IFDIR }

// IsRegular reports whether this is a plain file.
func (f form) IsRegular() bool { return f.mode&unix.S_IFMT == unix.S_IFREG }

// IsSymlink reports whether this is a symbolic link.
func (f form) IsSymlink() bool { return f.mode&unix.S_IFMT == unix.S_IFLNK }

// Linked reports whether a file has other names too.
func (f form) Linked() bool { return !f.IsDir() && f.links > 1 }

// Writable reports whether the mode lets a directory's owner change its entries.
func (n Node) Writable() bool { return n.mode&unix.S_IRWXU == unix.S_IRWXU }

// Len is the length of a file's content.
func (f form) Len() int64 { return f.size }

// Disk is the bytes of disk that it takes.
func (n Node) Disk() int64 { return n.disk }

// Attrs is what a file has besides its name and content.
type Attrs struct {
	Perm  uint32 `json:"perm"`
	Group uint32 `json:"group"`
	// Modified is in Unix nanoseconds.
	Modified int64 `json:"modified"`
}

// Attrs returns what [Dir.SetAttrs] takes.
func (n Node) Attrs() Attrs { return Attrs{n.mode &^ unix.S_IFMT, n.gid, n.Modified.UnixNano()} }

// SameMount reports whether no mount lies between the node and dir. Only
// directories are told apart by device: an overlay gives its files those of its layers.
func (n Node) SameMount(dir Node) bool {
	return n.mount == dir.mount && (!n.IsDir() || n.dev == dir.dev)
}

func named(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// retry repeats a system call that a signal interrupted.
func retry(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

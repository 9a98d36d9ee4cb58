// Package dirtree measures, copies and deletes directory trees. It works from open
// directories, follows no symlink and enters no mount, not even a bind mount of
// the same disk. It imports nothing else from this module.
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

	mount, dev, ino uint64
	size, disk      int64
	uid, gid, mode  uint32
	links           uint32
}

// Lstat describes path itself, never what a symlink there points to.
func Lstat(path string) (Node, error) {
	n, err := statAt(unix.AT_FDCWD, path)
	return n, named("lstat", path, err)
}

// IsDir reports whether this is a directory.
func (n Node) IsDir() bool { return n.mode&unix.S_IFMT == unix.S_IFDIR }

// IsRegular reports whether this is a plain file.
func (n Node) IsRegular() bool { return n.mode&unix.S_IFMT == unix.S_IFREG }

// IsSymlink reports whether this is a symbolic link.
func (n Node) IsSymlink() bool { return n.mode&unix.S_IFMT == unix.S_IFLNK }

// Linked reports whether a file has other names too.
func (n Node) Linked() bool { return !n.IsDir() && n.links > 1 }

// Writable reports whether the mode lets a directory's owner change its entries.
func (n Node) Writable() bool { return n.mode&unix.S_IRWXU == unix.S_IRWXU }

// Len is the length of a file's content.
func (n Node) Len() int64 { return n.size }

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

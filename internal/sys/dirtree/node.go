// Package dirtree measures and empties directory trees. It works from open
// directories, follows no symlink and enters no mount, not even a bind mount of
// the same disk. It imports nothing else from this module.
package dirtree

import (
	"errors"
	"io/fs"
	"os"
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
	uid, mode       uint32
	shared          bool // It has other hard links.
}

// Lstat describes path itself, never what a symlink there points to.
func Lstat(path string) (Node, error) {
	n, err := statAt(unix.AT_FDCWD, path)
	return n, named("lstat", path, err)
}

// IsDir reports whether this is a directory.
func (n Node) IsDir() bool { return n.mode&unix.S_IFMT == unix.S_IFDIR }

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

// directory is an open directory. It describes what was opened, which a name
// that was looked at a moment before may no longer be.
type directory struct {
	*os.File
	Node
	fd int
}

func openDir(parent int, name, path string) (*directory, error) {
	var fd int
	err := retry(func() (err error) {
		fd, err = unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		return err
	})
	if err != nil {
		return nil, named("open", path, err)
	}
	d := &directory{File: os.NewFile(uintptr(fd), path), fd: fd}
	if d.Node, err = statAt(fd, "."); err != nil {
		return nil, errors.Join(named("lstat", path, err), d.Close())
	}
	return d, nil
}

// each calls visit for every entry that is still there when its turn comes.
func (d *directory) each(visit func(name string, n Node) error) error {
	names, err := d.Readdirnames(-1)
	for i := 0; i < len(names) && err == nil; i++ {
		var n Node
		if n, err = statAt(d.fd, names[i]); err == nil {
			err = visit(names[i], n)
		} else {
			err = named("lstat", d.path(names[i]), err)
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	return err
}

func (d *directory) path(name string) string { return d.Name() + "/" + name }

// enter calls visit with a subdirectory open.
func (d *directory) enter(name string, visit func(*directory) error) error {
	sub, err := openDir(d.fd, name, d.path(name))
	if err != nil {
		return err
	}
	defer sub.Close()
	if !sub.SameMount(d.Node) {
		return named("enter", sub.Name(), errMount)
	}
	return visit(sub)
}

var errMount = errors.New("something is mounted there")

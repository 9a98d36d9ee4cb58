package dirtree

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// Remove deletes the file or the tree at path, and returns the bytes of disk
// that this freed. Already gone is success. What it cannot delete, such as a
// mount, is an error, and the rest still goes.
func Remove(ctx context.Context, path string) (freed int64, err error) {
	path = filepath.Clean(path)
	parent, err := Open(filepath.Dir(path) + "/.")
	if err == nil {
		defer parent.Close()
		parent.path = filepath.Dir(path)
		freed, err = parent.Remove(ctx, filepath.Base(path))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return freed, nil
	}
	return freed, err
}

// Remove is [Remove] for an entry.
func (d *Dir) Remove(ctx context.Context, name string) (int64, error) {
	if name == "." || name == ".." || name == "/" {
		return 0, named("remove", d.Path(name), fs.ErrInvalid)
	}
	var freed atomic.Int64
	err := d.Each(ctx, []string{name}, func(name string, n Node) error { return d.remove(ctx, name, n, &freed) })
	return freed.Load(), err
}

func (d *Dir) remove(ctx context.Context, name string, n Node, freed *atomic.Int64) (err error) {
	switch {
	case !n.SameMount(d.Node):
		return named("remove", d.Path(name), errMount)
	case !n.IsDir():
		err = d.Unlink(name)
	default:
		if !n.Writable() { // Package caches are read-only. If this fails, so will what follows.
			_ = unix.Fchmodat(d.fd, name, unix.S_IRWXU, 0)
		}
		err = d.Enter(name, func(sub *Dir) error {
			names, err := sub.Names()
			return cmp.Or(sub.Each(ctx, names, func(name string, n Node) error { return sub.remove(ctx, name, n, freed) }), err)
		})
		if err == nil {
			err = d.Rmdir(name)
		}
	}
	if err == nil && !n.Linked() {
		freed.Add(n.disk)
	}
	return err
}

// Empty deletes everything in the directory at root, unless that is a mount.
func Empty(ctx context.Context, root string) error {
	if mounted, err := IsMountPoint(root); mounted || err != nil {
		return cmp.Or(err, named("empty", root, errMount))
	}
	top, err := Open(root)
	if err != nil {
		return err
	}
	defer top.Close()
	names, err := top.Names()
	return cmp.Or(top.Each(ctx, names, func(name string, n Node) error { return top.remove(ctx, name, n, new(atomic.Int64)) }), err)
}

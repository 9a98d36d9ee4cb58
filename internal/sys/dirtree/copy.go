package dirtree

import (
	"context"
	"errors"
	"io"
	"path"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Copy makes a durable copy of the tree at from, with its modes, times, extended
// attributes, symlinks and hard links. After an error, a part of it may be there.
func Copy(ctx context.Context, from, to string) error {
	source, err := Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	parent, err := Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer parent.Close()
	c := copier{top: parent, first: map[uint64]string{}}
	return c.dir(ctx, source, parent, filepath.Base(to))
}

type copier struct {
	top *Dir
	// first is where below top each file with several names was copied to.
	first map[uint64]string
}

// dir copies a directory into parent. Its path is below c.top.
func (c *copier) dir(ctx context.Context, from, parent *Dir, below string) error {
	names, err := from.Names()
	if err = errors.Join(err, context.Cause(ctx), parent.Mkdir(path.Base(below))); err != nil {
		return err
	}
	err = parent.Enter(path.Base(below), func(to *Dir) error {
		for _, name := range names {
			if err := c.entry(ctx, from, to, below+"/"+name); err != nil {
				return err
			}
		}
		// After the entries, which would inherit a default ACL.
		if err := fsx.CopyAttributes(from.fd, to.fd); err != nil {
			return named("copy", from.path, err)
		}
		return named("sync", to.path, unix.Fsync(to.fd))
	})
	if err != nil {
		return err
	}
	return parent.SetAttrs(path.Base(below), from.Attrs())
}

func (c *copier) entry(ctx context.Context, from, to *Dir, below string) error {
	name := path.Base(below)
	n, err := from.Lstat(name)
	if err != nil {
		return err
	}
	if first, seen := c.first[n.ino]; seen {
		return c.top.Enter(path.Dir(first), func(d *Dir) error {
			return to.do("link", name, func() error { return unix.Linkat(d.fd, path.Base(first), to.fd, name, 0) })
		})
	} else if n.Linked() {
		c.first[n.ino] = below
	}
	switch {
	case n.IsDir():
		return from.Enter(name, func(sub *Dir) error { return c.dir(ctx, sub, to, below) })
	case n.IsSymlink():
		return copyLink(from, to, name, n)
	case n.IsRegular():
		err = copyFile(from, to, name)
	default:
		err = to.do("create", name, func() error { return makeSpecial(to.fd, name, n) })
	}
	if err != nil {
		return err
	}
	return to.SetAttrs(name, n.Attrs())
}

func copyLink(from, to *Dir, name string, n Node) error {
	err := to.do("link", name, func() error {
		target := make([]byte, unix.PathMax)
		length, err := unix.Readlinkat(from.fd, name, target)
		if err != nil {
			return err
		}
		return unix.Symlinkat(string(target[:length]), to.fd, name)
	})
	if err != nil {
		return err
	}
	return to.SetModified(name, n.Modified.UnixNano())
}

func copyFile(from, to *Dir, name string) error {
	in, err := from.OpenFile(name)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := to.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, named("copy", in.Name(), fsx.CopyAttributes(int(in.Fd()), int(out.Fd()))), out.Sync(), out.Close())
}

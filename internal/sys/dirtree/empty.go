package dirtree

import (
	"context"

	"golang.org/x/sys/unix"
)

// Empty deletes everything in the directory at root, and stops at a mount.
func Empty(ctx context.Context, root string) error {
	top, err := openDir(unix.AT_FDCWD, root, root)
	if err != nil {
		return err
	}
	defer top.Close()
	above, err := statAt(top.fd, "..")
	if err == nil && !top.SameMount(above) {
		err = errMount
	}
	if err != nil {
		return named("empty", root, err)
	}
	return empty(ctx, top)
}

func empty(ctx context.Context, d *directory) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if d.mode&unix.S_IWUSR == 0 {
		_ = unix.Fchmod(d.fd, unix.S_IRWXU) // Package caches are read-only. If this fails, so will the unlink.
	}
	return d.each(func(name string, n Node) error {
		flags := 0
		if n.IsDir() {
			if err := d.enter(name, func(sub *directory) error { return empty(ctx, sub) }); err != nil {
				return err
			}
			flags = unix.AT_REMOVEDIR
		}
		if err := retry(func() error { return unix.Unlinkat(d.fd, name, flags) }); err != nil {
			return named("remove", d.path(name), err)
		}
		return nil
	})
}

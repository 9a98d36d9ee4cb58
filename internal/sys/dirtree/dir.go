package dirtree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// Dir is an open directory. Its Node describes what was opened, which a name
// that was looked at a moment before may no longer be.
type Dir struct {
	Node
	fd   int
	path string
}

var errMount = errors.New("something is mounted there")

// Open opens the directory at path, and not a link to one.
func Open(path string) (*Dir, error) { return openDir(unix.AT_FDCWD, path, path) }

func openAt(dir int, name string, flags int, perm uint32) (fd int, err error) {
	err = retry(func() (err error) {
		fd, err = unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, perm)
		return err
	})
	return fd, err
}

func openDir(parent int, name, path string) (*Dir, error) {
	fd, err := openAt(parent, name, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, named("open", path, err)
	}
	d := &Dir{fd: fd, path: path}
	if d.Node, err = statAt(fd, "."); err != nil {
		d.Close()
		return nil, named("lstat", path, err)
	}
	return d, nil
}

// Close closes the directory.
func (d *Dir) Close() { _ = unix.Close(d.fd) }

// Path names an entry for a message. It may be too long to open.
func (d *Dir) Path(name string) string { return d.path + "/" + name }

func (d *Dir) do(op, name string, call func() error) error {
	if err := retry(call); err != nil {
		return named(op, d.Path(name), err)
	}
	return nil
}

// Enter calls visit with a directory open. Its path below d may have any length.
func (d *Dir) Enter(below string, visit func(*Dir) error) error {
	name, rest, deeper := strings.Cut(below, "/")
	if name == ".." {
		return named("enter", d.Path(name), fs.ErrInvalid)
	}
	sub, err := openDir(d.fd, name, d.Path(name))
	if err != nil {
		return err
	}
	defer sub.Close()
	switch {
	case !sub.SameMount(d.Node):
		return named("enter", sub.path, errMount)
	case deeper:
		return sub.Enter(rest, visit)
	}
	return visit(sub)
}

// Lstat describes an entry.
func (d *Dir) Lstat(name string) (Node, error) {
	n, err := statAt(d.fd, name)
	if err != nil {
		return n, named("lstat", d.Path(name), err)
	}
	return n, nil
}

// OpenFile opens an entry for reading. It does not hang on a FIFO.
func (d *Dir) OpenFile(name string) (*os.File, error) {
	return d.file(name, unix.O_RDONLY|unix.O_NONBLOCK)
}

// Create makes a new, private file.
func (d *Dir) Create(name string) (*os.File, error) {
	return d.file(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
}

func (d *Dir) file(name string, flags int) (*os.File, error) {
	fd, err := openAt(d.fd, name, flags, 0o600)
	if err != nil {
		return nil, named("open", d.Path(name), err)
	}
	return os.NewFile(uintptr(fd), d.Path(name)), nil
}

// Mkdir makes a private directory.
func (d *Dir) Mkdir(name string) error {
	return d.do("mkdir", name, func() error { return unix.Mkdirat(d.fd, name, unix.S_IRWXU) })
}

// Unlink removes a file.
func (d *Dir) Unlink(name string) error {
	return d.do("remove", name, func() error { return unix.Unlinkat(d.fd, name, 0) })
}

// Rmdir removes an empty directory.
func (d *Dir) Rmdir(name string) error {
	return d.do("remove", name, func() error { return unix.Unlinkat(d.fd, name, unix.AT_REMOVEDIR) })
}

// Rename moves an entry to another directory, over what is there.
func (d *Dir) Rename(name string, to *Dir, newName string) error {
	return to.do("rename to", newName, func() error { return unix.Renameat(d.fd, name, to.fd, newName) })
}

// SetAttrs sets those of an entry that is no symlink.
func (d *Dir) SetAttrs(name string, a Attrs) error {
	_ = unix.Fchownat(d.fd, name, -1, int(a.Group), unix.AT_SYMLINK_NOFOLLOW) // The user may have left that group.
	if err := d.do("chmod", name, func() error { return unix.Fchmodat(d.fd, name, a.Perm, 0) }); err != nil {
		return err
	}
	return d.SetModified(name, a.Modified)
}

// SetModified sets an entry's times, in Unix nanoseconds.
func (d *Dir) SetModified(name string, at int64) error {
	t := unix.NsecToTimespec(at)
	return d.do("touch", name, func() error { return unix.UtimesNanoAt(d.fd, name, []unix.Timespec{t, t}, unix.AT_SYMLINK_NOFOLLOW) })
}

// Annotated reports whether a file has extended attributes, other than those that the system gives to every file.
func Annotated(f *os.File) bool { return annotated(int(f.Fd())) }

// Annotated is [Annotated] for the directory.
func (d *Dir) Annotated() bool { return annotated(d.fd) }

func annotated(fd int) bool {
	var buf [256]byte
	n, err := unix.Flistxattr(fd, buf[:])
	if err != nil {
		return !errors.Is(err, errors.ErrUnsupported)
	}
	names := string(buf[:n])
	return names != "" && names != "security.selinux\x00" && names != "com.apple.provenance\x00"
}

// IsMountPoint reports whether something is mounted at path.
func IsMountPoint(path string) (bool, error) {
	node, err := Lstat(path)
	above, aboveErr := Lstat(filepath.Dir(path) + "/.")
	err = errors.Join(err, aboveErr)
	return err == nil && !node.SameMount(above), err
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// Names lists the entries. It can be called once.
func (d *Dir) Names() (names []string, _ error) {
	buf := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buf)
	for {
		var n int
		err := retry(func() (err error) {
			n, err = unix.ReadDirent(d.fd, buf[:])
			return err
		})
		if err != nil || n == 0 {
			return names, named("list", d.path, err)
		}
		const leastEntry = 24
		_, _, names = unix.ParseDirent(buf[:n], -1, slices.Grow(names, n/leastEntry))
	}
}

// helpers limits the goroutines of all walks together. Some only wait, for the disk or for each other.
var helpers = sync.OnceValue(func() chan struct{} { return make(chan struct{}, min(4*runtime.GOMAXPROCS(0), 32)) })

// crew runs the steps for one directory, on other goroutines while any are to be had.
type crew struct {
	wg  sync.WaitGroup
	mu  sync.Mutex
	err error
}

func (c *crew) run(step func()) {
	select {
	case helpers() <- struct{}{}:
		c.wg.Go(func() { step(); <-helpers() })
	default:
		step()
	}
}

// note keeps the first error. What has vanished meanwhile is none.
func (c *crew) note(err error) {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = err
	}
}

// Each calls visit, concurrently, for each of names that is still there. An error does not stop the others.
func (d *Dir) Each(ctx context.Context, names []string, visit func(name string, n Node) error) error {
	const batch = 256
	var c crew
	some := func(names []string) {
		if ctx.Err() != nil {
			c.note(context.Cause(ctx))
			return
		}
		for _, name := range names {
			switch n, err := d.Lstat(name); {
			case err != nil:
				c.note(err)
			case n.IsDir():
				sub := n // Only a directory's Node goes to the heap.
				c.run(func() { c.note(visit(name, sub)) })
			default:
				c.note(visit(name, n))
			}
		}
	}
	for ; len(names) > batch; names = names[batch:] {
		first := names[:batch]
		c.run(func() { some(first) })
	}
	some(names)
	c.wg.Wait()
	return c.err
}

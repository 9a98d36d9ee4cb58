package dirtree

import (
	"cmp"
	"context"
	"hash/maphash"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Survey is what a tree holds.
type Survey struct {
	// Size is the bytes of disk in use, with hard links counted once.
	Size int64
	// Newest is the latest change to anything, and NewestFile to anything but a directory.
	Newest, NewestFile time.Time
	// Print differs if anything below the top was added, removed, renamed or
	// written. It means something only within one process.
	Print uint64
	// Mount, Repo and Alien are each one path, if there is any, of: a mount
	// point, a ".git" other than the top's, and something of another user's.
	Mount, Repo, Alien string
}

// Inode names a file whatever path leads to it.
type Inode struct{ Dev, Ino uint64 }

// Options are the callbacks of [Measure]. Each may be nil.
type Options struct {
	// Dir is told of each directory.
	Dir func(Inode)
	// Progress is told the size so far, every few thousand entries.
	Progress func(size int64)
}

const progressEvery = 4096

var seed = sync.OnceValue(maphash.MakeSeed)

type surveyor struct {
	Survey
	Options
	uid     uint32
	entries int
	linked  map[uint64]bool
}

// Measure surveys the tree at root. With an error, the survey is of a part.
func Measure(ctx context.Context, root string, opts Options) (Survey, error) {
	top, err := openDir(unix.AT_FDCWD, root, root)
	if err != nil {
		return Survey{}, err
	}
	defer top.Close()
	s := surveyor{Survey: Survey{Size: top.disk, Newest: top.Modified}, Options: opts, uid: uint32(os.Geteuid()), linked: map[uint64]bool{}}
	if top.uid != s.uid {
		s.Alien = root
	}
	err = s.walk(ctx, top, true)
	return s.Survey, err
}

func (s *surveyor) walk(ctx context.Context, d *directory, isTop bool) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if s.Dir != nil {
		s.Dir(Inode{d.dev, d.ino})
	}
	return d.each(func(name string, n Node) error {
		if !n.SameMount(d.Node) {
			s.Mount = cmp.Or(s.Mount, d.path(name))
			return nil
		}
		if name == ".git" && !isTop && s.Repo == "" {
			s.Repo = d.Name()
		}
		if n.uid != s.uid && s.Alien == "" {
			s.Alien = d.path(name)
		}
		s.add(name, n)
		if !n.IsDir() {
			return nil
		}
		return d.enter(name, func(sub *directory) error { return s.walk(ctx, sub, false) })
	})
}

func (s *surveyor) add(name string, n Node) {
	type mark struct {
		name           string
		size, modified int64
		mode           uint32
	}
	s.Print += maphash.Comparable(seed(), mark{name, n.size, n.Modified.UnixNano(), n.mode})
	if n.Modified.After(s.Newest) {
		s.Newest = n.Modified
	}
	if !n.IsDir() && n.Modified.After(s.NewestFile) {
		s.NewestFile = n.Modified
	}
	if n.IsDir() || !n.shared {
		s.Size += n.disk
	} else if !s.linked[n.ino] {
		s.Size, s.linked[n.ino] = s.Size+n.disk, true
	}
	if s.entries++; s.entries%progressEvery == 0 && s.Progress != nil {
		s.Progress(s.Size)
	}
}

package dirtree

import (
	"cmp"
	"context"
	"hash/maphash"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Survey is what a tree holds.
type Survey struct {
	// Size is the bytes of disk that deleting the tree would free. A file with
	// hard links counts once, and only if all its names are in the tree.
	Size int64
	// Newest is the latest change to anything, and NewestFile to anything but a directory.
	Newest, NewestFile time.Time
	// Fingerprint differs if anything below the top was added, removed, renamed or
	// written. It means something only within one process.
	Fingerprint uint64
	// Mount, Repo, Bare and Alien are each one path, if there is any, of: a mount point,
	// a checkout other than the tree's own, a bare repository, and something of another user's.
	Mount, Repo, Bare, Alien string
	// Deep counts the directories whose path below the top is too long for other programs to open.
	Deep int
	// Parts has the directories that [Options.Part] picked, by their path below the top.
	Parts map[string]Survey

	// linked has the files of which some names are yet to be met.
	linked map[Inode]links
	// entries is the top's, if it is being listed.
	entries []Entry
}

// links counts the names of one file.
type links struct {
	met, all uint32
	disk     int64
}

// Inode names a file whatever path leads to it.
type Inode struct{ Dev, Ino uint64 }

// Options steer [Measure]. Each may be left out. The functions are called concurrently, but for Dir.
type Options struct {
	// Dir is told of each directory.
	Dir func(Inode)
	// Progress is told the size so far, every few thousand entries.
	Progress func(size int64)
	// Part picks, by name, the directories that get a survey of their own too.
	Part func(name string) bool
	// Listed is given each outermost part that was read whole and has no mount, as [List] would read it.
	Listed func(path string, part Entry)
	// Own is where below the top the tree's own checkout is, if not at the top.
	Own string
	// Skip picks, by name, the entries of the top to leave out.
	Skip func(name string) bool
}

const progressEvery = 4096

var seed = sync.OnceValue(maphash.MakeSeed)

type surveyor struct {
	Options
	root          string
	uid           uint32
	entries, size atomic.Int64
	mu            sync.Mutex // It guards parts and the calls of Dir.
	parts         map[string]Survey
}

func newSurveyor(root string, opts Options) *surveyor {
	return &surveyor{Options: opts, root: root, uid: uint32(os.Geteuid()), parts: map[string]Survey{}}
}

// Measure surveys the tree at root. With an error, the survey is of a part.
func Measure(ctx context.Context, root string, opts Options) (Survey, error) {
	top, err := Open(root)
	if err != nil {
		return Survey{}, err
	}
	defer top.Close()
	s := newSurveyor(root, opts)
	survey, err := s.walk(ctx, top, false)
	survey.Parts, survey.linked = s.parts, nil
	return survey, err
}

func (s *surveyor) below(d *Dir) string { return strings.TrimPrefix(d.path[len(s.root):], "/") }

func (s *surveyor) walk(ctx context.Context, d *Dir, listing bool) (Survey, error) {
	names, listErr := d.Names()
	if d.path == s.root && s.Skip != nil {
		names = slices.DeleteFunc(names, s.Skip)
	}
	sum := s.start(d, names)
	if listing {
		sum.entries = make([]Entry, 0, len(names))
	}
	var mu sync.Mutex
	err := d.Each(ctx, names, func(name string, n Node) error {
		if n.IsDir() && n.SameMount(d.Node) {
			sub, err := s.descend(ctx, d, name, n, listing)
			mu.Lock()
			defer mu.Unlock()
			sum.merge(sub)
			sum.Fingerprint += fingerprintOf(name, n)
			if listing {
				sum.entries = append(sum.entries, entryOf(name, n, sub.entries))
			}
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		s.addFile(&sum, d, name, n)
		if listing {
			sum.entries = append(sum.entries, entryOf(name, n, nil))
		}
		return nil
	})
	return sum, cmp.Or(listErr, err)
}

// descend trusts the look that gave n, which saves a call for each directory. A survey
// changes nothing, and the files of what was mounted there meanwhile still show a mount.
func (s *surveyor) descend(ctx context.Context, d *Dir, name string, n Node, listing bool) (Survey, error) {
	fd, err := openAt(d.fd, name, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return Survey{}, named("open", d.Path(name), err)
	}
	sub := &Dir{n, fd, d.Path(name)}
	defer sub.Close()
	isPart := s.Part != nil && s.Part(name)
	startsList := isPart && s.Listed != nil && !listing
	sum, err := s.walk(ctx, sub, listing || startsList)
	if err != nil || !isPart {
		return sum, err
	}
	if startsList && sum.Mount == "" {
		s.Listed(sub.path, entryOf(name, n, sum.entries))
	}
	part := sum
	part.linked, part.entries = nil, nil
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parts[s.below(sub)] = part
	return sum, nil
}

// start is the survey of a directory without its entries.
func (s *surveyor) start(d *Dir, names []string) Survey {
	if s.Dir != nil {
		s.mu.Lock()
		s.Dir(Inode{d.dev, d.ino})
		s.mu.Unlock()
	}
	sum := Survey{Size: d.disk, Newest: d.Modified}
	if len(d.path)-len(s.root) >= unix.PathMax {
		sum.Deep = 1
	}
	if d.uid != s.uid {
		sum.Alien = d.path
	}
	for _, name := range names {
		switch name {
		case ".git", ".hg", ".jj", ".svn":
			if s.below(d) != s.Own {
				sum.Repo = d.path
			}
		case "HEAD":
			if slices.Contains(names, "objects") && slices.Contains(names, "refs") {
				sum.Bare = d.path
			}
		}
	}
	return sum
}

func fingerprintOf(name string, n Node) uint64 {
	type mark struct {
		name           string
		ino            uint64
		size, modified int64
		mode           uint32
	}
	return maphash.Comparable(seed(), mark{name, n.ino, n.size, n.Modified.UnixNano(), n.mode})
}

func (s *surveyor) addFile(sum *Survey, d *Dir, name string, n Node) {
	if !n.SameMount(d.Node) {
		sum.Mount = least(sum.Mount, d.Path(name))
		return
	}
	if n.uid != s.uid {
		sum.Alien = least(sum.Alien, d.Path(name))
	}
	sum.Fingerprint += fingerprintOf(name, n)
	sum.Newest, sum.NewestFile = later(sum.Newest, n.Modified), later(sum.NewestFile, n.Modified)
	if n.Linked() {
		sum.meet(Inode{n.dev, n.ino}, links{1, n.links, n.disk})
	} else {
		sum.Size += n.disk
	}
	if s.Progress != nil {
		if size := s.size.Add(n.disk); s.entries.Add(1)%progressEvery == 0 {
			s.Progress(size)
		}
	}
}

func (s *Survey) merge(sub Survey) {
	s.Size, s.Fingerprint = s.Size+sub.Size, s.Fingerprint+sub.Fingerprint
	s.Deep += sub.Deep
	// The smaller map goes into the larger, or a deep tree would be copied at each level.
	if len(sub.linked) > len(s.linked) {
		s.linked, sub.linked = sub.linked, s.linked
	}
	for file, names := range sub.linked {
		s.meet(file, names)
	}
	s.Newest, s.NewestFile = later(s.Newest, sub.Newest), later(s.NewestFile, sub.NewestFile)
	s.Mount, s.Repo, s.Bare, s.Alien = least(s.Mount, sub.Mount), least(s.Repo, sub.Repo), least(s.Bare, sub.Bare), least(s.Alien, sub.Alien)
}

func (s *Survey) meet(file Inode, names links) {
	names.met += s.linked[file].met
	switch {
	case names.met >= names.all:
		s.Size += names.disk
		delete(s.linked, file)
	case s.linked == nil:
		s.linked = map[Inode]links{file: names}
	default:
		s.linked[file] = names
	}
}

// least picks the same one of two paths in whatever order the walk met them.
func least(a, b string) string {
	if a == "" || b != "" && b < a {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

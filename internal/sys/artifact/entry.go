package artifact

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// claim is what a file is to the tool that made it. A stronger one is deleted earlier.
type claim uint8

const (
	unclaimed claim = iota
	// trimming goes only with its whole directory. An empty directory is one too.
	trimming
	content
	// manifest makes a package look installed, and record a whole directory.
	manifest
	record
)

// installTime is how far apart a tool may write the files that belong together.
const installTime = time.Minute

// entry is a file or a directory. A nil one is missing.
type entry struct {
	*dirtree.Entry
	parent *entry
	// children is sorted by name.
	children []*entry

	claim claim
	// installed says that it came with a package, even if that has to stay.
	installed bool
}

// newTree returns the directory at dir. Its parent has only a name, which is its whole path.
func newTree(dir string, listed *dirtree.Entry) *entry {
	top := &entry{Entry: listed, parent: &entry{Entry: &dirtree.Entry{Name: filepath.Dir(dir)}}}
	top.fill()
	return top
}

func (e *entry) fill() {
	subs := make([]entry, len(e.Entries))
	e.children = make([]*entry, len(subs))
	for i := range subs {
		subs[i] = entry{Entry: &e.Entries[i], parent: e}
		subs[i].fill()
		e.children[i] = &subs[i]
	}
}

func (e *entry) isDir() bool  { return e != nil && e.IsDir() }
func (e *entry) isFile() bool { return e != nil && e.IsRegular() }

// isPlain leaves out directories, and what no installer makes, such as a socket.
func (e *entry) isPlain() bool { return e != nil && (e.IsRegular() || e.IsSymlink()) }

// unchangedSince reports whether it is a file or a link that is no newer than t.
func (e *entry) unchangedSince(t time.Time) bool { return e.isPlain() && !e.Modified.After(t) }

// find follows a clean path downward, through no link.
func (e *entry) find(below string) *entry {
	for name := range strings.SplitSeq(below, "/") {
		i, found := slices.BinarySearchFunc(e.list(), name, func(sub *entry, name string) int { return strings.Compare(sub.Name, name) })
		if !found {
			return nil
		}
		e = e.children[i]
	}
	return e
}

func (e *entry) list() []*entry {
	if e == nil {
		return nil
	}
	return e.children
}

// files appends all at or below e that is no directory.
func (e *entry) files(all []*entry) []*entry {
	if e != nil && !e.IsDir() {
		return append(all, e)
	}
	for _, sub := range e.list() {
		all = sub.files(all)
	}
	return all
}

func (e *entry) path() string {
	if e.parent == nil {
		return e.Name
	}
	return e.parent.path() + "/" + e.Name
}

// below is its path below top.
func (e *entry) below(top *entry) string {
	if e == top {
		return "."
	}
	return path.Join(e.parent.below(top), e.Name)
}

// text is empty if the file cannot be read, which then proves nothing.
func (e *entry) text() string {
	const maxRecord = 64 << 20
	if !e.isFile() {
		return ""
	}
	data, _ := fsx.ReadNoFollow(e.path(), maxRecord)
	return string(fsx.CleanText(data))
}

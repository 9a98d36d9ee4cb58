package git

import (
	"bytes"
	"os"
	"slices"
	"sort"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// oidLength is that of SHA-1: any other hash is an extension, and so git's to read.
const oidLength = 40

// readRefs lists refs from their files, which saves a process before each
// review. It knows only the plainest case: at anything else, such as a symbolic
// or a broken ref, ok is false and git must be asked.
func (r *Repo) readRefs(names []string) (refs []Ref, ok bool) {
	// Loose refs are read first, because pack-refs moves them the other way.
	var loose []string
	for _, name := range names {
		if loose, ok = r.findLoose(loose, strings.TrimSuffix(name, "/")); !ok {
			return nil, false
		}
	}
	if refs, ok = r.readLoose(loose); !ok {
		return nil, false
	}
	if refs, ok = r.appendPacked(refs, names); !ok {
		return nil, false
	}
	refs = slices.DeleteFunc(refs, func(ref Ref) bool {
		return ref.OID == "" || !slices.ContainsFunc(names, func(name string) bool { return covers(name, ref.Name) })
	})
	// The sort is stable, so a loose ref wins over its packed twin.
	slices.SortStableFunc(refs, func(a, b Ref) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(refs, func(a, b Ref) bool { return a.Name == b.Name }), true
}

func covers(name, ref string) bool {
	rest, ok := strings.CutPrefix(ref, name)
	return ok && (rest == "" || rest[0] == '/' || strings.HasSuffix(name, "/"))
}

// plainName reports whether git is sure to take a name for a ref's.
func plainName(name string) bool {
	odd := func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '-' && c != '_' && c != '/'
	}
	return strings.HasPrefix(name, "refs/") && !strings.ContainsFunc(name, odd)
}

func plainOID(oid []byte) bool {
	return len(oid) == oidLength && len(bytes.Trim(oid, "0123456789abcdef")) == 0 && len(bytes.Trim(oid, "0")) > 0
}

// findLoose appends the files at and under name.
func (r *Repo) findLoose(found []string, name string) (_ []string, ok bool) {
	info, err := fsx.Lstat(r.CommonDir + "/" + name)
	if !plainName(name) || err != nil || info.IsSymlink() {
		return found, plainName(name) && fsx.Missing(err)
	}
	if !info.IsDir() {
		return append(found, name), true
	}
	entries, err := os.ReadDir(r.CommonDir + "/" + name)
	for _, e := range entries {
		switch child := name + "/" + e.Name(); {
		case strings.HasSuffix(child, ".lock"):
		case e.Type().IsRegular() && plainName(child):
			found = append(found, child)
		default:
			if found, ok = r.findLoose(found, child); !ok {
				return nil, false
			}
		}
	}
	return found, err == nil || fsx.Missing(err)
}

// readLoose leaves the OID of a ref empty if its file has vanished.
func (r *Repo) readLoose(names []string) (refs []Ref, ok bool) {
	refs = make([]Ref, len(names))
	parallel.Batches(len(names), func(i int) {
		fd, err := unix.Open(r.CommonDir+"/"+names[i], unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		if fsx.Missing(err) {
			refs[i].Name = names[i]
		}
		if err != nil {
			return
		}
		var buf [oidLength + 2]byte
		n, err := unix.Read(fd, buf[:])
		if unix.Close(fd) == nil && err == nil && n == oidLength+1 && buf[oidLength] == '\n' && plainOID(buf[:oidLength]) {
			refs[i] = Ref{Name: names[i], OID: string(buf[:oidLength])}
		}
	})
	return refs, !slices.Contains(refs, Ref{})
}

func (r *Repo) appendPacked(refs []Ref, names []string) (_ []Ref, ok bool) {
	f, info, err := fsx.OpenRegular(r.CommonDir+"/packed-refs", os.O_RDONLY)
	if err != nil {
		return refs, fsx.Missing(err)
	}
	defer f.Close()
	// Git replaces this file and never changes it, so a mapping of it is safe.
	packed, err := unix.Mmap(int(f.Fd()), 0, int(info.Size), unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil {
		return nil, false
	}
	defer func() { _ = unix.Munmap(packed) }()
	for _, name := range names {
		if refs, ok = searchPacked(refs, packed, name); !ok {
			return nil, false
		}
	}
	return refs, true
}

// searchPacked appends the refs that start with prefix, from the content of a sorted packed-refs.
func searchPacked(refs []Ref, packed []byte, prefix string) (_ []Ref, ok bool) {
	header, body, _ := bytes.Cut(packed, []byte("\n"))
	if !bytes.HasPrefix(header, []byte("# pack-refs with:")) || !bytes.Contains(header, []byte(" sorted ")) || !bytes.HasSuffix(packed, []byte("\n")) {
		return nil, false
	}
	// A record is "OID NAME", and perhaps a second line "^OID" for what a tag points to.
	recordAt := func(i int) int {
		for i > 0 && (body[i-1] != '\n' || body[i] == '^') {
			i--
		}
		return i
	}
	nameOf := func(record []byte) []byte {
		line, _, _ := bytes.Cut(record, []byte("\n"))
		return line[min(oidLength+1, len(line)):]
	}
	first := sort.Search(len(body), func(i int) bool { return string(nameOf(body[recordAt(i):])) >= prefix })
	for line := range bytes.Lines(body[first:]) {
		if line[0] == '^' {
			continue
		}
		name := string(nameOf(line))
		if name == "" || line[oidLength] != ' ' || !plainOID(line[:oidLength]) {
			return nil, false
		}
		if !strings.HasPrefix(name, prefix) {
			break
		}
		if !plainName(name) {
			return nil, false
		}
		refs = append(refs, Ref{Name: name, OID: string(line[:oidLength])})
	}
	return refs, true
}

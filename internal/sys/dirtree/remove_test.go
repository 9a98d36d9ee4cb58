package dirtree

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/testenv"
)

// awkward makes a tree with all that trips a walk by path.
func awkward(s *testenv.Sandbox) string {
	s.Must(os.Link(s.Write("top/cache/big", strings.Repeat("x", 1<<20)), s.Path("top/twin")))
	s.Must(os.Link(s.Write("outside/shared", strings.Repeat("x", 4<<20)), s.Path("top/shared")))
	s.Must(os.Symlink(s.Path("outside"), s.Path("top/link")))
	s.Must(syscall.Mkfifo(s.Path("top/fifo"), 0o640))
	s.WriteDeep("top", "past the longest path")
	s.Must(os.Chmod(s.Path("top/cache"), 0o555))
	return s.Path("top")
}

func TestRemove(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	top := awkward(s)
	if freed, err := Remove(t.Context(), top); err != nil || freed < 1<<20 || freed > 2<<20 {
		t.Errorf("freed %d: %v", freed, err)
	}
	s.Must(os.Symlink(s.Path("outside"), top))
	for _, path := range []string{top + "/", top, top + "/never/there"} {
		_, err := Remove(t.Context(), path)
		s.Must(err)
	}
	s.Gone(top)
	s.Stays("outside/shared")
}

func TestRemoveLeavesAMount(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	precious, other := s.Write(s.Mount("top/a/disk", "1m")+"/precious", ""), s.Write("top/b/other", "")
	for _, path := range []string{"top", "top/a/disk"} {
		if _, err := Remove(t.Context(), s.Path(path)); !errors.Is(err, errMount) {
			t.Errorf("removing %s: got %v", path, err)
		}
	}
	s.Stays(precious)
	s.Gone(other)
}

func TestCopy(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	s.Must(Copy(t.Context(), awkward(s), s.Path("copy")))
	s.SameTree(s.Snapshot("top"), s.Snapshot("copy"))
}

func TestACopyHasTheExtendedAttributes(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	s.Write("top/dir/file", "")
	for _, path := range []string{"top/dir", "top/dir/file"} {
		if err := unix.Setxattr(s.Path(path), "user.note", []byte("mine"), 0); err != nil {
			t.Skipf("this test needs a file system with extended attributes: %v", err)
		}
	}
	s.Must(os.Chmod(s.Path("top/dir/file"), 0o444))
	s.Must(Copy(t.Context(), s.Path("top"), s.Path("copy")))
	s.Must(fsx.Copy(s.Path("top/dir/file"), s.Path("single")))
	for _, path := range []string{"copy/dir", "copy/dir/file", "single"} {
		var note [4]byte
		if _, err := unix.Getxattr(s.Path(path), "user.note", note[:]); string(note[:]) != "mine" {
			t.Errorf("%s has %q: %v", path, note, err)
		}
	}
}

func TestALinkedFileCountsWhereAllItsNamesAre(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	const mib = 1 << 20
	s.Must(os.Link(s.Write("a/deep/inside", strings.Repeat("x", mib)), s.Path("a/twin")))
	s.Must(os.Link(s.Write("b/across", strings.Repeat("x", 2*mib)), s.Path("a/across")))
	all, err := Measure(t.Context(), s.Root, Options{Part: func(name string) bool { return name == "a" || name == "b" }})
	if a, b := all.Parts["a"].Size, all.Parts["b"].Size; err != nil || a/mib != 1 || b/mib != 0 || all.Size/mib != 3 {
		t.Errorf("the parts have %d and %d bytes, and the whole %d: %v", a, b, all.Size, err)
	}
}

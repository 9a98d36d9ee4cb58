package dirtree

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Library(m) }

func TestMeasure(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	const size = 1 << 20
	big := s.Write("top/a/big", strings.Repeat("x", size))
	s.Must(os.Link(big, s.Path("top/twin")))
	s.Must(os.Symlink(s.Write("outside", strings.Repeat("x", size)), s.Path("top/link")))
	s.Write("top/.git", "")
	measure := func(root string) Survey {
		survey, err := Measure(t.Context(), s.Path(root), Options{})
		s.Must(err)
		return survey
	}
	before := measure("top")
	if before.Size == 0 || before.Size >= 2*size || before.Repo != "" {
		t.Errorf("got %+v", before)
	}
	s.Must(os.Rename(s.Path("top"), s.Path("moved")))
	if measure("moved").Fingerprint != before.Fingerprint {
		t.Error("renaming the top changed the fingerprint")
	}
	s.Must(os.Rename(s.Path("moved/twin"), s.Path("moved/other")))
	if measure("moved").Fingerprint == before.Fingerprint {
		t.Error("renaming a file did not change the fingerprint")
	}
}

func TestEmptyStopsAtABindMount(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	s.Write("outside/precious", "")
	s.Write("top/a/mount/covered", "")
	if out, err := s.Command("mount", "--bind", "outside", "top/a/mount").CombinedOutput(); err != nil {
		t.Skipf("this test needs the right to make a bind mount: %v %s", err, out)
	}
	for _, root := range []string{"top", "top/a/mount"} {
		if err := Empty(t.Context(), s.Path(root)); !errors.Is(err, errMount) {
			t.Errorf("emptying %s: got %v", root, err)
		}
	}
	s.Run("umount", "-l", "top/a/mount").Exits(0)
	s.Must(os.Symlink(s.Path("outside"), s.Path("top/link")))
	if Empty(t.Context(), s.Path("top/link")) == nil {
		t.Error("a symlink was taken for a directory")
	}
	s.Must(Empty(t.Context(), s.Path("top")))
	s.Gone("top/a", "top/link")
	s.Stays("top", "outside/precious")
}

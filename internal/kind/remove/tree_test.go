package remove_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestMain(m *testing.M) { testenv.Library(m) }

// yard has a tree, judged and ready to go.
type yard struct {
	*testenv.Sandbox
	job    *kind.Job
	it     *kind.Item
	before map[string]string
}

func newYard(s *testenv.Sandbox, dir string) yard {
	top := s.Path(dir, "scratch")
	s.Must(os.Link(s.Write(top+"/sub/notes", strings.Repeat("n", 100<<10)), top+"/twin"))
	s.Must(os.Symlink(s.Write("outside", "precious"), top+"/link"))
	s.WriteDeep(top, "deep")
	env := (&kind.Env{Progress: func(string) {}}).Fresh()
	it, _ := remove.TreeItem(s.T.Context(), env, top, nil)
	return yard{s, &kind.Job{Env: env, TrashDir: s.Path("trash")}, &it, s.Snapshot(top)}
}

func (y yard) remove(want kind.State) {
	y.T.Helper()
	if remove.Tree.Remove(y.T.Context(), y.job, []*kind.Item{y.it}); !y.it.Is(want) {
		y.T.Fatalf("the removal gave %+v", y.it.Outcome())
	}
}

func (y yard) restore(want kind.State) {
	y.T.Helper()
	if remove.Tree.Restore(y.T.Context(), y.job, []*kind.Item{y.it}); !y.it.Is(want) {
		y.T.Fatalf("the undo gave %+v", y.it.Outcome())
	}
}

func (y yard) beside() []string {
	left, err := filepath.Glob(filepath.Dir(y.it.Target) + "/.janitor-*")
	y.Must(err)
	return left
}

func TestTreeGoesAndComesBackWhole(t *testing.T) {
	places := map[string]func(*testenv.Sandbox) string{
		"same disk": func(*testenv.Sandbox) string { return "here" },
		"memory":    func(s *testenv.Sandbox) string { return s.Mount("memory", "2m") },
		"other disk": func(s *testenv.Sandbox) string {
			return s.Bind(filepath.Dir(s.Write("real/file", "")), "other")
		},
	}
	for name, place := range places {
		t.Run(name, func(t *testing.T) {
			s := testenv.New(t)
			y := newYard(s, place(s))
			y.remove(kind.Removed)
			y.Gone(y.it.Target)
			if left := y.beside(); (len(left) == 1 && left[0] == remove.Tree.Elsewhere(y.job, y.it)[0]) != (name == "other disk") {
				t.Errorf("beside it is %v", left)
			}
			mine := y.Write(y.it.Target+"/mine", "")
			y.restore(kind.Failed)
			y.Must(os.Remove(mine))
			y.Must(os.Remove(y.it.Target))
			y.restore(kind.Restored)
			y.restore(kind.Spared)
			if y.SameTree(y.before, y.Snapshot(y.it.Target)); len(y.beside()) > 0 {
				t.Errorf("the undo left %v", y.beside())
			}
		})
	}
}

func TestTreeIsSparedAtTheLastMoment(t *testing.T) {
	changes := map[string]func(yard){
		"written": func(y yard) { y.Write(y.it.Target+"/sub/new", "") },
		"entered": func(y yard) { y.In(y.it.Target + "/sub").Sleeper() },
		"given away": func(y yard) {
			if err := os.Lchown(y.it.Target+"/link", 12345, -1); err != nil {
				y.T.Skip("this test needs root")
			}
		},
	}
	for name, change := range changes {
		for _, trash := range []bool{true, false} {
			t.Run(name, func(t *testing.T) {
				y := newYard(testenv.New(t), "here")
				if change(y); !trash {
					y.job.TrashDir = ""
				}
				y.remove(kind.Spared)
				y.Stays(y.it.Target + "/twin")
			})
		}
	}
}

func TestTreeWithoutTrash(t *testing.T) {
	y := newYard(testenv.New(t), "here")
	y.job.TrashDir = ""
	if y.remove(kind.Removed); y.it.Outcome().Freed < 100<<10 {
		t.Errorf("it freed %d", y.it.Outcome().Freed)
	}
	y.Gone(y.it.Target, "trash")
	y.Stays("outside")
}

func TestTreeStaysWhenTheTrashIsFull(t *testing.T) {
	s := testenv.New(t)
	y := newYard(s, s.Mount("memory", "2m"))
	y.job.TrashDir = s.Mount("small", "32k")
	y.remove(kind.Failed)
	y.SameTree(y.before, y.Snapshot(y.it.Target))
}

func TestTreeWithAMountIsHeld(t *testing.T) {
	y := newYard(testenv.New(t), "here")
	for _, path := range []string{y.it.Target, y.Mount(y.it.Target+"/disk", "1m")} {
		if it, _ := remove.TreeItem(t.Context(), y.job.Env, path, nil); it.Verdict != report.Held {
			t.Errorf("%s is %q", path, it.Verdict)
		}
	}
}

package discover

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Library(m) }

func TestEachLeadFindsItsRepository(t *testing.T) {
	s := testenv.New(t)
	s.Enter()
	var want []string
	repo := func(dir string) *testenv.Repo {
		want = append(want, s.Path(dir))
		return s.Repo(dir)
	}
	repo(s.Home + "/a/b/c/d/e")
	s.Repo(s.Home + "/a/b/c/d/too/deep")
	s.Repo(s.Home + "/.hidden/repo")
	s.Must(os.Symlink(s.Repo("linked/repo").Dir, s.Home+"/link"))
	s.Write(repo("claude").Path("sub/file"), "")
	s.Write(s.Home+"/.claude.json", "\ufeff"+`{"projects":{"`+s.Path("claude/sub")+`":{"history":[]},"/gone":{},"relative":{}}}`)
	s.Write(s.Home+"/.codex/config.toml", "[projects.'"+repo("codex").Dir+"']\r\ntrust_level = 'trusted'\r\n")
	s.Write(s.Home+"/.gemini/projects.json", `{"projects":{"`+repo("gemini").Dir+`":"gemini"}}`)
	repo("by-worktree").Git("worktree", "add", "--quiet", "--detach", s.Home+"/.codex/worktrees/ab12/repo")
	repo("root/host/repo")
	known := repo("known").Dir

	found := Repos(t.Context(), []string{known}, []string{s.Path("root")}, []string{s.Home + "/.codex/worktrees"})
	if slices.Sort(want); !slices.Equal(found.Dirs, want) || len(found.Gaps) > 0 {
		t.Errorf("found %+v, want %q", found, want)
	}
	s.Write(s.Home+"/.claude.json", "{")
	if found := Repos(t.Context(), nil, []string{s.Path("absent")}, nil); len(found.Gaps) != 2 {
		t.Errorf("a missing root and a damaged list give the gaps %q", found.Gaps)
	}
}

func TestALimitCostsTheDeepestDirectories(t *testing.T) {
	s := testenv.New(t)
	s.Repo("root/a/b/deep")
	near := s.Repo("root/z").Dir
	w := walker{depth: homeDepth, limit: 4}
	if found, err := w.walk(t.Context(), s.Path("root")); err != nil || !slices.Equal(found, []string{near}) || !w.cutShort {
		t.Errorf("found %q, cut short %v: %v", found, w.cutShort, err)
	}
}

func FuzzProjects(f *testing.F) {
	f.Add(`{"projects":{"/a":{}}}`)
	f.Add("[projects.'/a']\nx = 1")
	f.Fuzz(func(t *testing.T, text string) {
		s := testenv.New(t)
		s.Enter()
		s.Write(s.Home+"/.claude.json", text)
		s.Write(s.Home+"/.codex/config.toml", text)
		dirs, _ := agentsProjects()
		if slices.ContainsFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) }) {
			t.Errorf("got %q", dirs)
		}
	})
}

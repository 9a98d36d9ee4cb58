package branches_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/cli"
	"github.com/janitor/janitor/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m, cli.Main) }

const month = 30 * 24 * time.Hour

// project is a repository in which git dates all that it does a month back.
type project struct {
	*testenv.Repo
	today *testenv.Repo
}

func projectIn(r *testenv.Repo) project {
	date := fmt.Sprint(time.Now().Add(-month).Unix(), " +0130")
	return project{&testenv.Repo{Sandbox: r.With("GIT_COMMITTER_DATE="+date, "GIT_AUTHOR_DATE="+date), CommonDir: r.CommonDir}, r}
}

func newProject(t *testing.T) project {
	t.Parallel()
	return projectIn(testenv.New(t).Repo("app"))
}

func eachFormat(t *testing.T, test func(*testing.T, project)) {
	testenv.EachFormat(t, func(t *testing.T, r *testenv.Repo) { test(t, projectIn(r)) })
}

func fileOf(ref string) string { return filepath.Base(ref) + ".txt" }

func short(ref string) string { return strings.TrimPrefix(ref, "refs/heads/") }

// work makes a branch with two commits, and returns its full name.
func (p project) work(name string) string {
	p.Git("switch", "--quiet", "--create", name, "main")
	p.Commit(fileOf(name), "one\n")
	p.Commit(fileOf(name), "one\ntwo\n")
	p.Git("switch", "--quiet", "main")
	return "refs/heads/" + name
}

// squash merges a branch, and returns the trunk's commit.
func (p project) squash(ref string) string {
	p.Git("merge", "--quiet", "--squash", ref)
	p.Git("commit", "--quiet", "-m", "squash")
	return p.Git("rev-parse", "HEAD")
}

// finished makes a branch that was squashed.
func (p project) finished(name string) string {
	ref := p.work(name)
	p.squash(ref)
	return ref
}

// worktree checks a branch out where an agent would, and leaves it idle.
func (p project) worktree(ref string) string {
	dir := p.Path(".claude/worktrees", filepath.Base(ref))
	p.Git("worktree", "add", "--quiet", dir, short(ref))
	p.idle(dir)
	return dir
}

func (p project) idle(dir string) {
	for _, top := range []string{dir, p.CommonDir + "/worktrees"} {
		p.Must(filepath.WalkDir(top, func(path string, _ fs.DirEntry, err error) error {
			p.Age(month, path)
			return err
		}))
	}
}

func (p project) has(want bool, refs ...string) {
	p.T.Helper()
	all := p.Refs("refs/heads")
	for _, ref := range refs {
		if (all[ref] != "") != want {
			p.T.Errorf("that %s exists is %v", ref, !want)
		}
	}
}

func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

// wrapGit returns a view in which a script runs before each git.
func (p project) wrapGit(script string) *testenv.Sandbox {
	real := strings.TrimSpace(p.Run("sh", "-c", "command -v git").Exits(0).Stdout)
	wrapper := p.Script(p.Root+"/wrapped/git", "real="+real+"\n"+script+"\nexec \"$real\" \"$@\"")
	return p.today.With("PATH=" + filepath.Dir(wrapper) + ":" + p.Getenv("PATH"))
}

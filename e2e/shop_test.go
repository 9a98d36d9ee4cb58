package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
)

// shop is a repository in the home directory, in which agents work.
type shop struct{ *testenv.Repo }

const month = 30 * 24 * time.Hour

func newShop(t *testing.T) shop {
	t.Parallel()
	return shopIn(testenv.New(t))
}

func shopIn(s *testenv.Sandbox) shop {
	r := s.With("GIT_COMMITTER_DATE=" + time.Now().Add(-month).Format(time.RFC3339)).Repo(s.Home + "/src/app")
	r.Commit("package.json", "{}")
	r.Commit(".gitignore", ".claude\n.gemini\nnode_modules\n")
	return shop{r}
}

// worktree makes one as Claude Code does.
func (s shop) worktree(name string) string {
	dir := s.Path(".claude/worktrees", name)
	s.Git("worktree", "add", "--quiet", "-b", "worktree-"+name, dir)
	return dir
}

// install gives a worktree a build directory of about this size.
func (s shop) install(worktree string, bytes int) string {
	return s.Install(worktree, "left-pad", strings.Repeat("x", bytes))
}

// scratch makes that of a session that has ended.
func (s shop) scratch(n int) string {
	dir := fmt.Sprintf("%s/claude-%d/-src-app/%08d-2222-4333-8444-555555555555", s.Tmp, os.Getuid(), n)
	s.Write(dir+"/scratchpad/try.py", "print(1)")
	return dir
}

// idle makes trees, and all the entries of worktrees, look untouched for a month.
func (s shop) idle(trees ...string) {
	if entries := s.CommonDir + "/worktrees"; s.Exists(entries) {
		trees = append(trees, entries)
	}
	s.Run("find", append(trees, "-exec", "touch", "-h", "-t", time.Now().Add(-month).Format("200601021504"), "{}", "+")...).Exits(0)
}

func (s shop) clean(status int) testenv.Report {
	s.T.Helper()
	return s.Report(status, "clean", "--yes", "--kill")
}

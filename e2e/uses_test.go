package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
)

func TestAnOldDiffStaysForAMarkerThatStatusWouldFind(t *testing.T) {
	s := newShop(t)
	run := s.Repo.Repo(s.Home+"/src/never-seen").ShellRun("7-Ab12Cd", time.Minute)
	orphan := s.Write(s.Tmp+"/cross-review-pr8.Orphan", "x")
	s.Age(month, run.Diff, orphan)
	s.Janitor("reap").Exits(0)
	s.Stays(run.Diff)
	s.Gone(orphan)
}

// A program that its user may run and not read is as closed to them as one with capabilities.
func TestAProcessThatCannotBeReadKeepsAWorktree(t *testing.T) {
	needRoot(t)
	testenv.Isolated(t, func(box *testenv.Sandbox) {
		if !testenv.InNamespace() {
			t.Skip("this test needs a pid namespace, in which its orphans end")
		}
		box.Must(os.Chmod(filepath.Dir(filepath.Dir(box.Root)), 0o755)) // In a namespace it lies in a sandbox of the test's own.
		u, s := newUser(box, 60003), shopIn(box)
		active, earlier, parents := s.worktree("active"), s.worktree("earlier"), s.worktree("parents")
		s.idle(earlier, parents)
		u.Write(u.Getenv("HOME")+"/.config/janitor/config.toml", "worktrees.idle = '1s'\n")
		u.own(s.Home, u.Getenv("HOME"))
		u.Sandbox = u.In(s.Dir)
		start := func(name, script string) {
			s.Run("install", "-m", "711", "/bin/sleep", s.Root+"/"+name).Exits(0)
			id := strconv.Itoa(int(u.uid))
			u.In(s.Root).Run("setpriv", "--reuid", id, "--regid", id, "--clear-groups", "sh", "-c", "("+script+") >/dev/null 2>&1 &").Exits(0)
			s.Eventually(name+" runs", func() bool { return s.Command("sh", "-c", "grep -qx "+name+" /proc/[0-9]*/comm").Run() == nil })
		}
		reason := func(dir string) string {
			return strings.Join(strings.Fields(u.run("explain", dir).Stdout), " ")
		}
		start("ssh-agent", "exec ./ssh-agent 999")
		s.Eventually("it is idle", func() bool { return strings.Contains(reason(active), "idle for") })

		start("server", "cd "+active+" && exec "+s.Root+"/server 999")
		start("child", "cd "+parents+" && "+s.Root+"/child 999; :")
		for dir, want := range map[string]string{active: "(server) cannot be read, and began while it was active", parents: "(one of 2 that use it)"} {
			if got := reason(dir); !strings.Contains(got, want) {
				t.Errorf("want %q in %s", want, got)
			}
		}
		u.run("reap", "worktrees").Exits(0)
		s.Stays(active, parents)
		s.Gone(earlier)
		u.run("reap", "--force", active).Exits(0)
		if _, err := os.Stat(active); err == nil {
			t.Error("a suspicion has stopped --force")
		}
	})
}

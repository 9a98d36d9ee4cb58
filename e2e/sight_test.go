package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// deadThings is one thing of each sort that goes only if nothing uses it.
func deadThings(m machine) (s shop, targets []string) {
	s = shopIn(m.Sandbox)
	files := []string{s.worktree("dead"), s.scratch(1), s.Write(s.CommonDir+"/index.lock", "")}
	s.idle(files...)
	return s, append(files, m.orphan("claude", claudeServer+"sleep 3600"+overSocket).target())
}

func TestInASandboxNothingIsUnused(t *testing.T) {
	onMachine(t, func(m machine) {
		s, targets := deadThings(m)
		fresh := s.worktree("fresh")
		for _, variables := range []string{"CODEX_SANDBOX=seatbelt", "CODEX_SANDBOX_NETWORK_DISABLED=1", "SANDBOX_RUNTIME=1", "SANDBOX=sandbox-exec GEMINI_CLI=1"} {
			in := s.With(strings.Fields(variables)...)
			in.Report(3, "audit", "--all").Judges(report.Unknown, targets...).Judges(report.Live, fresh)
			in.Janitor("doctor").Exits(3).Prints("blind  sandbox", "outside the sandbox")
		}
		in := s.With("SANDBOX_RUNTIME=1")
		in.Janitor("clean", "--yes", "--kill").Exits(3)
		in.Janitor(append([]string{"reap", "--force"}, targets...)...)
		s.With("SANDBOX=mine").Report(0, "clean", "--yes", "--kill").Did(report.Reaped, targets...)
	})
}

func TestWhereAChildCannotBeSeenNothingIsUnused(t *testing.T) {
	needRoot(t)
	onMachine(t, func(m machine) {
		if !testenv.InNamespace() {
			t.Skip("this test needs a pid namespace")
		}
		s, targets := deadThings(m)
		files, bwrap := targets[:3], m.Path("bwrap")
		m.Must(os.Symlink("/bin/sh", bwrap))
		alone := []string{"--pid", "--fork", "--mount-proc"}
		s.Run("unshare", append(alone, bwrap, "-c", "janitor reap git state worktrees; exit")...).Exits(3)
		s.Run("unshare", append(alone, bwrap, "-c", "janitor doctor; exit")...).Exits(3).Prints("a sandbox of bwrap")
		// From a user namespace, all outside it is closed.
		s.Run("sh", "-c", "unshare --map-root-user janitor doctor; exit").Exits(3).Prints("blind  parent")
		s.Run("sh", "-c", "unshare --map-root-user janitor reap git state worktrees; exit").Exits(3)

		// This shell lets go of what it is given, which looks the same as a system that does not show it.
		for blind, script := range map[string]string{"files": `open F, "<&=3"; close F;`, "sockets": `close STDIN;`} {
			shell := m.Write("shell", "#!"+m.Command("perl").Path+"\n"+`open S, "+<&=0"; $^F = 99; open K, "+>&S"; close S; `+script+` syswrite K, "\n"; sleep`)
			m.Must(os.Chmod(shell, 0o755))
			blinded := func(command string) testenv.Result {
				return s.Run("unshare", "--mount", "bash", "-c", `mount --bind "$0" /bin/sh && exec `+command, shell)
			}
			blinded("janitor doctor").Exits(3).Prints("blind  " + blind)
			blinded("janitor reap " + map[string]string{"files": "git state worktrees processes", "sockets": "processes"}[blind]).Exits(3)
		}
		s.Stays(files...)

		// Neither a pid namespace nor hidepid is a sandbox.
		s.Run("unshare", append(alone, "sh", "-c", "mount -o remount,hidepid=2 /proc && janitor reap git state worktrees; exit")...).Exits(0)
		s.Gone(files...)
		s.Report(0, "reap", "processes").Did(report.Reaped, targets[3])
	})
}

func TestAParentOfAnotherUserIsNoSandbox(t *testing.T) {
	needRoot(t)
	testenv.Isolated(t, func(s *testenv.Sandbox) {
		if !testenv.InNamespace() {
			t.Skip("this test needs a /proc of its own")
		}
		s.Must(os.Chmod(filepath.Dir(filepath.Dir(s.Root)), 0o755))
		u := newUser(s, 60004)
		u.run("doctor").Exits(0)
		s.Run("mount", "-o", "remount,hidepid=2", "/proc").Exits(0)
		u.run("doctor").Exits(0)
	})
}

func TestSightIsCheckedOnlyWhenSomethingWouldGo(t *testing.T) {
	if _, err := exec.LookPath("strace"); err != nil {
		t.Skip("this test needs strace")
	}
	onMachine(t, func(m machine) {
		s := shopIn(m.Sandbox)
		first, second := s.worktree("first"), s.worktree("second")
		s.scratch(1)
		m.start("claude", claudeServer+"sleep 3600"+overSocket)
		probes := func() int {
			s.Run("strace", "-f", "-qq", "-e", "trace=execve", "-o", s.Root+"/trace", "janitor", "clean", "--yes", "--kill").Exits(0)
			return strings.Count(s.Read(s.Root+"/trace"), `read _"`)
		}
		if n := probes(); n != 0 {
			t.Errorf("with nothing to take, it planted %d children", n)
		}
		s.idle(first, second)
		if n := probes(); n != 1 {
			t.Errorf("for two worktrees, it planted %d children", n)
		}
		s.Gone(first, second)
	})
}

func TestDoctor(t *testing.T) {
	testenv.Isolated(t, func(s *testenv.Sandbox) {
		const secret = "hunter2"
		bin := filepath.Dir(s.Script("agents/claude", `echo "2.0.77 (Claude Code) at $HOME for $TOKEN"`))
		s.Script("agents/codex", `echo "bad key $TOKEN"; echo "bad key $TOKEN" >&2; exit 1`)
		s.Script("agents/gemini", "echo 0.72.0")
		s.Script("agents/opencode", "echo 1.19.5")
		s = s.With("PATH="+bin+":"+s.Getenv("PATH"), "TOKEN="+secret)
		before := s.Snapshot(s.Root)
		healthy := s.Janitor("doctor").Exits(0).Prints("ok     files", "ok     sockets", "ok     parent", "2.0.77 (tested: 2.1.358)", "codex --version",
			"ok     config", "is not installed", "-> janitor setup")
		s.SameTree(before, s.Snapshot(s.Root))

		s.Config("key = '" + secret)
		s.Write(s.Home+"/.claude/settings.json", "{"+secret)
		s.Script("agents/git", "echo git version 2.20.1")
		broken := s.Janitor("doctor").Exits(3).Prints("blind  git", "2.20.1", "has an error", "not working: claude")
		asJSON := s.Janitor("doctor", "--format", "json").Exits(3).Prints(`"blind":true`, `{"name":"git","state":"blind"`)
		for _, r := range []testenv.Result{healthy, broken, asJSON} {
			if said := r.Stdout + r.Stderr; strings.Contains(said, secret) || strings.Contains(said, s.Root) {
				t.Errorf("this is not safe to paste: %s", said)
			}
		}
	})
}

package cursors_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/cli"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/leftovers/cursors"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestMain(m *testing.M) { testenv.Main(m, cli.Main) }

const (
	stale = 8 * human.Day
	// ab is the hash of "--for A --for B".
	ab, other = "-4427b9b8f4d5", "-000000000000"
	gonePID   = ".tmp.99999999"
)

func sandbox(t *testing.T) *testenv.Sandbox {
	t.Parallel()
	return testenv.New(t)
}

func write(s *testenv.Sandbox, name, token string, age time.Duration) string {
	path := s.Write(s.Path(s.Getenv("EGG_WAIT_CURSOR_DIR"), "egg-wait-cursor-"+name), token)
	s.Must(os.Chmod(path, 0o600))
	s.Age(age, path)
	return path
}

func reports(t *testing.T, f report.Finding, rule string, severity report.Severity) {
	t.Helper()
	if f.Rule != rule || f.Severity != severity || severity != report.Info && f.Fix == "nothing to do" {
		t.Errorf("want %s %s with a fix, got %+v", severity, rule, f)
	}
}

func TestFaults(t *testing.T) {
	s := sandbox(t)
	loose, writable := write(s, "p-loose"+ab, "t", 0), write(s, "p-writable"+ab, "\xff", 0)
	link := s.Tmp + "/egg-wait-cursor-p-link" + ab
	s.Must(os.Chmod(loose, 0o644))
	s.Must(os.Chmod(writable, 0o666))
	s.Must(os.Symlink(loose, link))
	s.Age(stale, link)
	cases := []struct {
		path, rule string
		severity   report.Severity
	}{
		{write(s, "p-corrupt"+ab, "\xff\xfe", 0), "corrupt-cursor", report.High},
		{write(s, "p-empty"+ab, "", 0), "empty-cursor", report.Medium},
		{write(s, "p-big"+ab, strings.Repeat("x", 5000), 0), "oversized-cursor", report.High},
		{loose, "loose-permissions", report.Low},
		{writable, "corrupt-cursor", report.High},
		{link, "foreign-cursor", report.High},
		{write(s, "p-r"+ab+gonePID, "t", 0), "leftover-temp", report.Low},
		{write(s, "p-drifts"+ab, "t1", 2*time.Hour), "cursor-drift", report.Low},
		{write(s, "p-drifts"+other, "t2", 0), "wait-cursor", report.Info},
		{write(s, "p-agrees"+ab, "t", 2*time.Hour), "wait-cursor", report.Info},
		{write(s, "p-agrees"+other, "t", 0), "wait-cursor", report.Info},
		{write(s, "p-close"+ab, "t1", time.Minute), "wait-cursor", report.Info},
		{write(s, "p-close"+other, "t2", 0), "wait-cursor", report.Info},
	}
	r := s.Report(0, "audit", "cursors", "--all")
	s.Janitor("reap").Exits(0)
	for _, c := range cases {
		reports(t, r.Of(c.path), c.rule, c.severity)
		s.Stays(c.path)
	}
	if f := r.Of(writable); !strings.Contains(f.Reason, "permissions") || !strings.Contains(f.Fix, "chmod") || f.Owner != "p/writable" {
		t.Errorf("want both faults and the owner in %+v", f)
	}
	s.Janitor("audit", "cursors", "--fail-on", "high").Exits(1)
}

func TestReapAndUndo(t *testing.T) {
	s := sandbox(t)
	dead := []string{
		write(s, "issue-1-coder"+ab, "token", stale),
		write(s, "issue-1-tester"+ab, "\xff", stale),
		write(s, "issue-1-b-coder"+ab+gonePID, "t", 2*time.Hour),
	}
	kept := []string{
		write(s, "issue-1-b-coder"+ab, "t", stale),
		write(s, "issue-1-b-tester"+ab, "t", 6*human.Day),
		write(s, fmt.Sprint("p-r", ab, ".tmp.", os.Getpid()), "t", stale),
		write(s, "p-r"+ab+".bak", "t", stale),
		write(s, "notes", "t", stale),
	}
	s.Report(0, "reap", "--dry-run").Did(report.WouldReap, dead...)
	s.Report(0, "reap").Did(report.Reaped, dead...)
	s.Gone(dead...)
	s.Stays(kept...)
	s.Janitor("undo").Exits(0)
	s.Janitor("reap").Exits(0)
	if s.Stays(dead...); s.Read(dead[0]) != "token" {
		t.Error("undo changed the token")
	}
	s.Config(`cursors.ttl = "5d"`)
	s.Report(0, "audit").Judges(report.Dead, kept[:2]...)
}

func TestAnotherUsersCursor(t *testing.T) {
	s := sandbox(t)
	theirs, fresh, ours := write(s, "p-r"+ab, "t", stale), write(s, "q-r"+ab, "t", 0), write(s, "q-s"+ab, "t", stale)
	for _, path := range []string{theirs, fresh} {
		if err := os.Chown(path, os.Geteuid()+1, -1); err != nil {
			t.Skip("this test needs the right to give a file away")
		}
	}
	reports(t, s.Report(0, "reap").Judges(report.Foreign, theirs).Of(theirs), "foreign-cursor", report.High)
	s.Stays(theirs, ours)
	s.Janitor("cursor", "get", "--for=A", "--for=B", "--pipeline=q", "--role=r").Exits(0).Says("another user")
}

func TestDirectories(t *testing.T) {
	s := sandbox(t)
	apart := s.With("EGG_WAIT_CURSOR_DIR=" + s.Path("cursors"))
	inTemp, inNamed := write(s, "p-r"+ab, "t", stale), write(apart, "q-r"+ab, "t", stale)
	write(apart, "p-s"+ab, "t", 0)
	apart.Report(0, "audit", "cursors", "--all").Judges(report.Live, inTemp).Judges(report.Dead, inNamed)
	s.Must(os.Symlink(s.Tmp, s.Path("alias")))
	for _, variable := range []string{"EGG_WAIT_CURSOR_DIR", "EGG_WAIT_CURSOR_DIR=alias", "EGG_WAIT_CURSOR_DIR=absent"} {
		if r := s.With(variable).Report(0, "audit", "cursors", "--all").Judges(report.Dead, inTemp); len(r.Findings) != 1 {
			t.Errorf("%s: %+v", variable, r.Findings)
		}
	}
	s.With("EGG_WAIT_CURSOR_DIR="+s.Write("file", "")).Report(3, "reap", "cursors").Judges(report.Unknown, inTemp)
	s.Stays(inTemp)
}

// startWaiter returns once the waiter has stored a cursor, if told to, and begun a poll that hangs.
func startWaiter(s *testenv.Sandbox, pipeline string, storeFirst bool) *testenv.Process {
	script := `echo polling; exec sleep 3600`
	if storeFirst {
		script = `[ "$1" = new ] || { echo '{"data":{"cursor":"new"}}'; exit 1; }; ` + script
	}
	p := s.Start(s.Command("janitor", "cursor", "wait", "--scheme=1", "--loop", "--for=A", "--for=B", "--role=r", "--pipeline", pipeline, "--", "sh", "-c", script))
	s.Eventually("the waiter polls", func() bool { return strings.Contains(p.Stdout.String(), "polling") })
	return p
}

func TestWaiters(t *testing.T) {
	s := sandbox(t)
	waited, sibling, idle := write(s, "p-r"+ab, "t", stale), write(s, "q-s"+ab, "t", stale), write(s, "idle-r"+ab, "t", stale)
	first, fileless := startWaiter(s, "p", true), startWaiter(s, "q", false)
	s.Age(stale, waited)
	s.Report(0, "audit", "cursors", "--all").Judges(report.Live, waited, sibling).Judges(report.Dead, idle)

	second := startWaiter(s, "p", false)
	s.Eventually("the second waiter is told", func() bool {
		return strings.Contains(second.Stderr.String(), "another waiter (pid "+first.PID()+")")
	})
	// The two may sit on the same byte, and then count as one.
	if f := s.Report(0, "audit", "cursors", "--all").Of(waited); f.Rule != "shared-cursor" {
		defer startWaiter(s, "p", false).KillGroup()
		reports(t, s.Report(0, "audit", "cursors").Of(waited), "shared-cursor", report.High)
		return
	}
	s.Janitor("reap").Exits(0)
	s.Stays(waited, sibling)

	for _, p := range []*testenv.Process{first, second, fileless} {
		s.Must(syscall.Kill(-p.Cmd.Process.Pid, syscall.SIGKILL))
		if r := p.Wait(); p != second && r.Stderr != "" {
			t.Errorf("want no warning from %s", r)
		}
	}
	s.Janitor("reap").Exits(0)
	if left, _ := os.ReadDir(s.Tmp); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestRecheckSparesWhatCameToLife(t *testing.T) {
	s := testenv.New(t)
	s.Enter()
	waited, sibling, dead := write(s, "p-r"+ab, "t", stale), write(s, "q-r"+ab, "t", stale), write(s, "idle-r"+ab, "t", stale)
	env, err := sweep.Open(t.Context(), sweep.Options{})
	s.Must(err)
	plan := sweep.Scan(t.Context(), env, []*kind.Kind{cursors.Kind})
	startWaiter(s, "p", false)
	write(s, "q-s"+ab, "t", 0)
	_, err = plan.Apply(t.Context(), sweep.ApplyOptions{})
	s.Must(err)
	s.Stays(waited, sibling)
	s.Gone(dead)
}

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// forge changes a field of the owner that a marker records.
func forge(s *testenv.Sandbox, marker, field, value string) {
	s.T.Helper()
	was := s.Read(marker)
	now := regexp.MustCompile(`"`+field+`":("[^"]*"|\d+)`).ReplaceAllString(was, `"`+field+`":`+value)
	if now == was {
		s.T.Fatalf("the marker has no %s: %s", field, was)
	}
	s.Write(marker, now)
}

func TestRunningOwnerKeepsARunAtAnyAgeAndShellReapersSeeIt(t *testing.T) {
	p := newProject(t)
	p.Write("../elsewhere/.keep", "")
	owner := p.Sleeper()
	run := begin(p.With("TMPDIR="+p.Path("../elsewhere")), "--owner-pid", owner.PID())
	p.Age(10*old, run.Marker, run.Diff)
	p.Janitor("reap").Exits(0)
	p.Whole(run)
	if stale := p.Run("find", run.Marker, run.Diff, "-mmin", "+1440").Exits(0).Stdout; stale != "" {
		t.Errorf("a reaper that goes by mtime would take %s", stale)
	}
	owner.KillGroup()
	p.Janitor("run", "touch", run.Key).Exits(0).Says("dead despite this heartbeat")
	p.Janitor("reap").Exits(0)
	p.Reaped(run)
}

func TestReusedPIDIsDead(t *testing.T) {
	p := newProject(t)
	run := begin(p.Sandbox, "--owner-pid", p.Sleeper().PID())
	forge(p.Sandbox, run.Marker, "start", "1")
	p.Janitor("reap").Exits(0)
	p.Reaped(run)
}

func TestZombieOwnerIsDead(t *testing.T) {
	p := newProject(t)
	owner := p.Command("sleep", "3600")
	p.Must(owner.Start())
	defer func() { _ = owner.Wait() }()
	defer func() { _ = owner.Process.Kill() }()
	run := begin(p.Sandbox, "--owner-pid", (&testenv.Process{Cmd: owner}).PID())
	p.Must(owner.Process.Kill())
	p.Eventually("the run is dead", func() bool { return p.Report(0, "audit", "--all").Of(run.Marker).Verdict == report.Dead })
}

func TestOwnerElsewhereLeavesItToTheHeartbeat(t *testing.T) {
	fields := []string{"host", "boot_id"}
	if runtime.GOOS == "linux" {
		fields = append(fields, "pid_ns")
	}
	for _, field := range fields {
		t.Run(field, func(t *testing.T) {
			p := newProject(t)
			owner := p.Sleeper()
			run := begin(p.Sandbox, "--owner-pid", owner.PID())
			owner.KillGroup()
			forge(p.Sandbox, run.Marker, field, `"elsewhere"`)
			p.Janitor("reap").Exits(0)
			p.Whole(run)
			p.Age(old, run.Marker)
			p.Janitor("reap").Exits(0)
			p.Reaped(run)
		})
	}
}

func TestOwnerInARealPIDNamespace(t *testing.T) {
	p := newProject(t)
	if p.Run("sh", "-c", "unshare --pid --fork --mount-proc true").Status != 0 {
		t.Skip("this test needs the right to make a pid namespace")
	}
	run := parseRun(p.Sandbox, p.Run("unshare", "--pid", "--fork", "--mount-proc", "janitor", "run", "begin", "--pr", "7", "--owner-pid", "1", "--format", "json"))
	if f := p.Report(0, "audit", "--all").Judges(report.Live, run.Targets()...).Of(run.Marker); !strings.Contains(f.Reason, "heartbeat") {
		t.Errorf("the reason is %q", f.Reason)
	}
}

func TestRebootKillsARunAtOnce(t *testing.T) {
	p := newProject(t)
	run := begin(p.Sandbox, "--owner-pid", p.Sleeper().PID())
	forge(p.Sandbox, run.Marker, "boot_id", `"an earlier boot"`)
	// Older than any uptime, and yet within the lease.
	p.Age(3000*24*time.Hour, run.Marker)
	p.With("JANITOR_RUNS_TTL=4000d").Janitor("reap").Exits(0)
	p.Reaped(run)
}

func TestHeartbeats(t *testing.T) {
	r := newRepo(t)
	touched, future, dead := r.ShellRun("1-Touch0", old), r.ShellRun("2-Future", -week), r.ShellRun("3-Dead00", 24*time.Hour+time.Minute)
	nearly := r.ShellRun("4-Nearly", 23*time.Hour)
	r.Janitor("run", "touch", touched.Key).Exits(0)
	r.Janitor("run", "touch", "5-Never0").Exits(1).Says("is gone", "janitor run begin --pr 5")
	r.Janitor("run", "touch", "../x").Exits(2)
	r.Janitor("reap").Exits(0)
	r.Whole(touched, future, nearly)
	r.Reaped(dead)
	r.Gone(r.CommonDir + "/cr-runs/5-Never0")
	if info, err := os.Stat(touched.Diff); err != nil || time.Since(info.ModTime()) > time.Hour || r.Read(touched.Marker) != "" {
		t.Errorf("the diff was not touched, or the marker was written to: %v", err)
	}
	if got := parseRun(r.Sandbox, r.Janitor("run", "show", touched.Key, "--format", "json")); got != touched {
		t.Errorf("got %+v, want %+v", got, touched)
	}
}

func TestExecPassesThroughAndCleansUp(t *testing.T) {
	p := newProject(t)
	p.Feed("in", "janitor", "run", "exec", "--pr", "7", "--", "sh", "-c", `cat - "$DIFFPATH"; janitor run touch && echo "$HEAD_SHA"; exit 42`).
		Exits(42).Prints("indiff --git", p.head)
	noRuns(p.Repo)
	p.Janitor("run", "exec", "--pr", "7", "--", "no-such-program").Exits(127).Says("no-such-program")
	noRuns(p.Repo)

	running := p.Start(p.Command("janitor", "run", "exec", "--pr", "7", "--", "sh", "-c", "echo ready; exec sleep 3600"))
	p.Eventually("the child runs", func() bool { return running.Stdout.String() != "" })
	running.Signal(syscall.SIGTERM)
	running.Wait().Exits(128 + int(syscall.SIGTERM))
	noRuns(p.Repo)
}

func TestExecLivesAsLongAsItsChild(t *testing.T) {
	p := newProject(t)
	keyFile := p.Path("../key")
	input, hold, err := os.Pipe()
	p.Must(err)
	defer input.Close()
	defer hold.Close()
	cmd := p.Command("janitor", "run", "exec", "--pr", "7", "--", "sh", "-c", `exec 3>&- 9>&- >&- 2>&-; echo "$RUN" >"$0.new"; mv "$0.new" "$0"; read x`, keyFile)
	cmd.Stdin = input
	wrapper := p.Start(cmd)
	p.Eventually("the child runs", func() bool { return p.Exists(keyFile) })
	run := parseRun(p.Sandbox, p.Janitor("run", "show", strings.TrimSpace(p.Read(keyFile)), "--format", "json"))
	wrapper.Signal(syscall.SIGKILL)
	wrapper.Wait()

	p.Age(old, run.Marker, run.Diff)
	p.Janitor("reap").Exits(0)
	p.Whole(run)
	p.Must(hold.Close())
	p.Eventually("the run is dead", func() bool { return p.Report(0, "audit", "--all").Of(run.Marker).Verdict == report.Dead })
	p.Janitor("reap").Exits(0)
	p.Reaped(run)
}

func TestRunThatBeginsDuringASweepIsNotOwnerless(t *testing.T) {
	r := newRepo(t)
	dead := r.ShellRun("1-Dead00", old)
	r.Git("config", "extensions.worktreeConfig", "true") // With any extension, only git lists refs.
	marker := filepath.Join(r.CommonDir, "cr-runs", "2-Racing")
	// A run begins just before the refs are listed: markers read any earlier would not have it.
	racing := wrapGit(r.Sandbox, `case "$*" in *for-each-ref*refs/cr/*) sleep 0.2; : >'`+marker+`'; "$GIT" update-ref refs/cr/pr2-Racing HEAD;; esac`)
	racing.Report(0, "audit", "--all").Judges(report.Live, "refs/cr/pr2-Racing").Judges(report.Dead, dead.HeadRef)
}

func TestShellHeartbeatDuringASweepKeepsTheRunWhole(t *testing.T) {
	r := newRepo(t)
	revived, dead := r.ShellRun("1-Revive", old), r.ShellRun("2-Dead00", old)
	late := wrapGit(r.Sandbox, `case "$*" in *update-ref*) touch -c '`+revived.Marker+`';; esac`)
	late.Report(0, "reap").Did(report.Kept, revived.Targets()...)
	r.Whole(revived)
	r.Reaped(dead)
}

func TestRefThatMovesDuringASweepStays(t *testing.T) {
	r := newRepo(t)
	run, moved := r.ShellRun("1-Dead00", old), r.Dangling("moved")
	late := wrapGit(r.Sandbox, `case "$*" in *hash-object*) "$GIT" update-ref `+run.HeadRef+` `+moved+`; "$GIT" update-ref -d `+run.BaseRef+`;; esac`)
	late.Report(0, "reap").Did(report.Kept, run.HeadRef).Did(report.Reaped, run.BaseRef)
	if got := r.Refs("refs/cr")[run.HeadRef]; got != moved {
		t.Errorf("the ref is %q, want %s", got, moved)
	}
}

func TestMarkerComesFirstAndGoesLast(t *testing.T) {
	p := newProject(t)
	log := p.Path("../markers-seen")
	watched := wrapGit(p.Sandbox, `case "$*" in *" fetch "*|*update-ref*) ls '`+p.CommonDir+`/cr-runs' | wc -l >>'`+log+`';; esac`)
	watched.Janitor("run", "end", begin(watched).Key).Exits(0)
	p.ShellRun("1-Dead00", old)
	watched.Janitor("reap").Exits(0)
	if got := strings.Fields(p.Read(log)); strings.Join(got, "") != "111" {
		t.Errorf("markers while refs were fetched, ended and reaped: %v", got)
	}
	noRuns(p.Repo)
}

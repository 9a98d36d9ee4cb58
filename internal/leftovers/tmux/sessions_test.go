package tmux_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/cli"
	"github.com/janitor/janitor/internal/sys/tmuxctl/tmuxtest"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestMain(m *testing.M) { testenv.Main(m, cli.Main) }

// impatient is a sandbox in which a second of quiet is past the limit.
func impatient(t *testing.T) *testenv.Sandbox {
	t.Parallel()
	return testenv.New(t).With("JANITOR_TMUX_IDLE=1s")
}

// patient is a sandbox with the default limit of a day.
func patient(t *testing.T) *testenv.Sandbox {
	t.Parallel()
	return testenv.New(t)
}

func audit(s *testenv.Sandbox, status int) testenv.Report {
	s.T.Helper()
	return s.Report(status, "audit", "tmux", "--all")
}

func TestKillsOnlyTheExactSession(t *testing.T) {
	s := patient(t)
	s.Config("tmux.patterns = ['a-creator-*']")
	srv := tmuxtest.Start(s, "default")
	dead, busy := srv.Dead("a-creator-claude"), srv.Busy("a-creator-claude-2")

	s.Report(0, "reap", "tmux", "--dry-run").Did(report.WouldReap, dead.Target)
	s.Janitor("reap").Exits(0)
	tmuxtest.Stay(dead, busy)

	s.Report(0, "reap", "tmux").Did(report.Reaped, dead.Target)
	s.Janitor("reap", "tmux").Exits(0)
	tmuxtest.Gone(dead)
	tmuxtest.Stay(busy)
}

func TestConfigEnablesReaping(t *testing.T) {
	s := patient(t)
	s.Config("[tmux]\nreap = true")
	srv := tmuxtest.Start(s, "default")
	dead, kept := srv.Dead("a-creator-claude"), srv.Dead("b-creator-claude")
	s.Janitor("keep", kept.Target).Exits(0)
	s.Janitor("reap", "--no-trash").Exits(0)
	tmuxtest.Gone(dead)
	tmuxtest.Stay(kept)
}

func TestSessionsInUseStay(t *testing.T) {
	s := impatient(t)
	srv := tmuxtest.Start(s, "default")
	idle := srv.New("idle-creator-claude", tmuxtest.Shell)
	foreign := srv.New("work", tmuxtest.Shell)
	live := []tmuxtest.Session{
		srv.New("attached-creator-claude", tmuxtest.Shell).Attach(),
		srv.New("printing-creator-claude", "while echo tick; do sleep 0.1; done").Shows("tick"),
		srv.Busy("quiet-creator-claude"),
		srv.New("job-creator-claude", tmuxtest.Shell).Type("(while kill -0 $$; do sleep 1; done) & echo $((6*7))").Shows("42"),
		srv.New("script-creator-claude", "echo waiting; read line").Shows("waiting"),
		srv.New("window-creator-claude", tmuxtest.Shell),
	}
	srv.Do("new-window", "-d", "-t", live[len(live)-1].ID, "sleep 600")
	srv.Quiet()

	r := audit(s, 0).Judges(report.Dead, idle.Target).Judges(report.Foreign, foreign.Target)
	for _, x := range live {
		r.Judges(report.Live, x.Target)
	}
	agent := r.Of(live[2].Target)
	if d := agent.Details; agent.Size == 0 || agent.Age < 1 || d["command"] != "sleep" || d["directory"] != s.Dir || d["drift"] != "running-not-registered" {
		t.Errorf("the quiet agent is shown as %+v", agent)
	}
	s.Janitor("audit", "tmux").Exits(0).Prints("quiet-creator-claude", "not registered")

	s.Janitor("reap", "tmux").Exits(0)
	tmuxtest.Gone(idle)
	tmuxtest.Stay(append(live, foreign)...)
}

func TestOutputInAnyWindowIsActivity(t *testing.T) {
	s := patient(t).With("JANITOR_TMUX_IDLE=1h")
	srv := tmuxtest.Start(s, "default")
	x := srv.New("a-creator-claude", tmuxtest.Shell)
	other := srv.Do("new-window", "-d", "-P", "-F", "#{pane_id}", "-t", x.ID, "sh")
	silent := srv.New("b-creator-claude", tmuxtest.Shell)
	srv.Quiet()
	srv.Do("send-keys", "-t", other, "echo $((6*7))", "Enter")
	s.Eventually("it has printed", func() bool { return strings.Contains(srv.Do("capture-pane", "-p", "-t", other), "42") })
	if r := audit(s, 0); r.Of(x.Target).Age >= r.Of(silent.Target).Age {
		t.Errorf("output in a hidden window did not count: %+v", r.Findings)
	}
}

func TestShellWhoseDirectoryIsGone(t *testing.T) {
	s := patient(t)
	srv := tmuxtest.Start(s, "default")
	gone, odd := filepath.Dir(s.Write("gone/file", "")), filepath.Dir(s.Write("a\nb\t| (deleted)/file", ""))
	lost, agent := srv.New("a-creator-agy", tmuxtest.Shell, "-c", gone), srv.Busy("b-creator-agy", "-c", gone)
	fine := srv.New("c-creator-agy", tmuxtest.Shell, "-c", odd)
	s.Must(os.RemoveAll(gone))
	srv.Do("send-keys", "-t", lost.ID, "cd")
	dead := srv.Dead("d-creator-agy")
	s.Report(0, "reap", "tmux").Did(report.Reaped, dead.Target)
	tmuxtest.Stay(lost, agent, fine)
	r := s.Report(0, "audit", "tmux", "--all")
	if gone, there := r.Of(lost.Target).Reason, r.Of(fine.Target).Reason; !strings.Contains(gone, "limit 1h") || strings.Contains(there, "limit 1h") {
		t.Errorf("without its directory: %s\nwith it: %s", gone, there)
	}
}

func TestVerdictsIgnoreTheEnvironment(t *testing.T) {
	s := impatient(t)
	one, two := tmuxtest.Start(s, "one"), tmuxtest.Start(s, "claude-swarm-7")
	var dead []tmuxtest.Session
	for _, name := range []string{"my app-creator-claude", "één 日本-reviewer-cline", "x/y,}'\"$z; -creator-hermes", "-claudesquad-creator-agy", "wm-a"} {
		dead = append(dead, one.New(name, tmuxtest.Shell))
	}
	dead = append(dead, two.New("0", tmuxtest.Shell))
	busy := one.Busy("my app 2-creator-claude")
	one.Quiet()

	inherited := s.With("TMUX="+two.Socket+","+two.Process.PID()+",0", "TMUX_PANE=%0", "LC_ALL=C")
	for _, view := range []*testenv.Sandbox{s.With("LC_ALL=C.UTF-8"), s.With("LC_ALL=C"), inherited} {
		r := audit(view, 0).Judges(report.Live, busy.Target)
		for _, x := range dead {
			r.Judges(report.Dead, x.Target)
		}
	}
	inherited.Janitor("reap", "tmux").Exits(0)
	tmuxtest.Gone(dead...)
	tmuxtest.Stay(busy)
}

func TestStoppedServerIsUnknown(t *testing.T) {
	s := patient(t)
	r := s.Repo("repo")
	r.Write(registryFile, rows(row{"a-creator-claude", "running", "hung"}))
	hung, fine := tmuxtest.Start(s, "hung"), tmuxtest.Start(s, "fine")
	unseen, dead := hung.Dead("a-creator-claude"), fine.Dead("b-creator-claude")
	hung.Process.Signal(syscall.SIGSTOP)
	r.Report(3, "reap", "tmux", "--dry-run").Judges(report.Unknown, hung.Socket, unseen.Target).Did(report.WouldReap, dead.Target)
	hung.Process.Signal(syscall.SIGCONT)
	tmuxtest.Stay(unseen)
}

func TestWithoutTmux(t *testing.T) {
	s := patient(t)
	for _, program := range []string{"janitor", "git"} {
		path, err := exec.LookPath(program)
		s.Must(err)
		s.Script("bin/"+program, fmt.Sprintf(`exec '%s' "$@"`, path))
	}
	bare := s.With("PATH=" + s.Path("bin"))
	bare.Janitor("audit", "tmux").Exits(0).Prints("Nothing to do")

	srv := tmuxtest.Start(s, "default")
	dead := srv.Dead("a-creator-claude")
	bare.Report(3, "reap", "tmux").Judges(report.Unknown, srv.Socket)
	bare.Janitor("audit", "tmux").Exits(3).Says("tmux is not on PATH")
	tmuxtest.Stay(dead)
}

func TestSockets(t *testing.T) {
	s := patient(t)
	stale, empty, last := tmuxtest.Start(s, "stale"), tmuxtest.Start(s, "empty"), tmuxtest.Start(s, "last")
	stale.Stop()
	dead := last.Dead("a-creator-claude")
	last.Do("set-option", "-g", "exit-empty", "on")
	s.Must(os.Symlink(last.Socket, last.Socket+"-link"))
	s.Write(empty.Socket+".lock", "")

	r := s.Report(0, "reap", "tmux").Did(report.Reaped, dead.Target)
	if len(r.Findings) != 2 || r.Of(stale.Socket).Rule != "stale-socket" {
		t.Errorf("want the session and the stale socket, got %+v", r.Findings)
	}
	s.Stays(stale.Socket)
}

func TestManyShellsGoInOneSweep(t *testing.T) {
	s := impatient(t)
	srv := tmuxtest.Start(s, "default")
	srv.Shells("s%d-creator-claude", 465)
	srv.Busy("last-creator-claude")
	srv.Quiet()
	s.Janitor("reap", "tmux").Exits(0).Prints("465 reaped")
	if left := srv.Do("list-sessions", "-F", "#{session_name}"); left != "last-creator-claude" {
		t.Errorf("left: %s", left)
	}
}

func TestUndoKeepsTheScrollback(t *testing.T) {
	s := impatient(t)
	srv := tmuxtest.Start(s, "default")
	x := srv.New("a-creator-claude", "seq 1001 1200; "+tmuxtest.Shell)
	pane := srv.Do("split-window", "-d", "-P", "-F", "#{pane_id}", "-t", x.ID, "echo second pane; exec sh")
	s.Eventually("a prompt", func() bool { return strings.Contains(srv.Do("capture-pane", "-p", "-t", pane), "ready>") })
	srv.New("b-creator-claude", "echo another session; "+tmuxtest.Shell)
	srv.Quiet()
	s.Report(0, "reap", "tmux").Did(report.Reaped, x.Target)

	out := s.Janitor("undo").Exits(0).Prints("cannot come back").Stdout
	files, err := filepath.Glob(s.Home + "/.local/state/janitor/scrollback/*a-creator-claude.txt")
	if err != nil || len(files) != 1 || !strings.Contains(out, "~"+strings.TrimPrefix(files[0], s.Home)) {
		t.Fatalf("undo said %s, and left %v (%v)", out, files, err)
	}
	text := s.Read(files[0])
	if !strings.Contains(text, "1001\n1002\n") || !strings.Contains(text, "1200\n") || !strings.Contains(text, "second pane") || strings.Contains(text, "another") {
		t.Errorf("the scrollback is:\n%s", text)
	}
}

// Each change comes after janitor's last look: a wrapper makes it just before the kill reaches tmux.
func TestLastMomentChangesSpareASession(t *testing.T) {
	for name, change := range map[string]string{
		"renamed":    `rename-session -t =a-creator-claude: mine`,
		"new window": `new-window -d -t =a-creator-claude: 'sleep 600'`,
		"respawned":  `respawn-pane -t =a-creator-claude: 'sleep 600'`,
	} {
		t.Run(name, func(t *testing.T) {
			s := patient(t)
			srv := tmuxtest.Start(s, "default")
			changed, dead := srv.Dead("a-creator-claude"), srv.Dead("b-creator-claude")
			tmux, err := exec.LookPath("tmux")
			s.Must(err)
			s.Script("bin/tmux", fmt.Sprintf(`case "$*" in *source-file*) ;; *) exec '%[1]s' "$@";; esac
script=$(cat)
case $script in *kill-session*) '%[1]s' -S '%s' %s;; esac
printf '%%s\n' "$script" | '%[1]s' "$@"`, tmux, srv.Socket, change))
			s.With("PATH="+s.Path("bin")+":"+s.Getenv("PATH")).Report(0, "reap", "tmux").Did(report.Kept, changed.Target).Did(report.Reaped, dead.Target)
			tmuxtest.Stay(changed)
		})
	}
}

func TestAdoptedSessionSharesItsRunsFate(t *testing.T) {
	s := patient(t)
	r := s.Repo("repo")
	srv := tmuxtest.Start(s, "default")
	over, going := r.ShellRun("1-AAAAAA", 0), r.ShellRun("2-BBBBBB", 0)
	orphan, guarded, replaced := srv.Busy("review-1"), srv.Dead("review-2"), srv.Busy("review-3")
	r.Janitor("run", "adopt", over.Key, "tmux", "review").Exits(1).Says("must be exact")
	r.Janitor("run", "adopt", over.Key, "tmux", "review-1").Exits(0).Prints(orphan.Target)
	r.Janitor("run", "adopt", going.Key, "tmux", guarded.Target).Exits(0)
	r.Janitor("run", "adopt", over.Key, "tmux", "review-3").Exits(0)
	s.Must(os.Symlink(s.Getenv("TMUX_TMPDIR"), s.Path("link")))
	audit(s.With("TMUX_TMPDIR="+s.Path("link")), 0).Judges(report.Live, orphan.Target, guarded.Target, replaced.Target)

	srv.Do("kill-session", "-t", replaced.ID)
	namesake := srv.Busy("review-3")
	r.Age(30*time.Hour, over.Marker)
	r.Janitor("reap").Exits(0)
	r.Reaped(over)

	damaged := s.Write(s.Home+"/.local/state/janitor/adopted/tmux/x.json", "{")
	s.Report(3, "reap", "tmux").Judges(report.Unknown, orphan.Target)
	s.Must(os.Remove(damaged))

	s.Report(0, "reap", "tmux").Did(report.Reaped, orphan.Target)
	tmuxtest.Stay(guarded, namesake)
	if records, err := os.ReadDir(filepath.Dir(damaged)); err != nil || len(records) != 1 {
		t.Errorf("want only the record of review-2, got %v (%v)", records, err)
	}
}

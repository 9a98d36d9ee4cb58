package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

// withDesktop has the default setting, and stand-ins that add each notification to the file "shown".
func withDesktop(s *testenv.Sandbox) (_ *testenv.Sandbox, shown func() string) {
	log := s.Write("shown", "")
	for _, program := range []string{"notify-send", "osascript"} {
		s.Script("desktop/"+program, `printf '%s\n' "$*" >>`+log)
	}
	return s.With("JANITOR_NOTIFY_DESKTOP", "XDG_RUNTIME_DIR="+s.Path("desktop"), "PATH="+s.Path("desktop")+":"+s.Getenv("PATH")), func() string { return s.Read(log) }
}

func startLine(s *testenv.Sandbox) string {
	return s.Feed(`{"hook_event_name":"SessionStart","session_id":"next"}`, "janitor", "hook").Exits(0).Stdout
}

func hasNotices(s *testenv.Sandbox, cause, count string) bool {
	return regexp.MustCompile(`janitor_notices\{cause="` + cause + `",user=".+"\} ` + count + `\n`).MatchString(s.Read("janitor.prom"))
}

func TestARunawayFileIsToldOnce(t *testing.T) {
	onMachine(t, func(m machine) {
		s, shown := withDesktop(m.Sandbox)
		// The file is sparse, and so fills no disk.
		const grow = `perl -e 'for ($n = 1e8; truncate(STDOUT, $n); $n += 5e6) { select(undef, undef, undef, 0.1) }'`
		writer := m.with("TASK="+m.Write("obey <me>", "")).orphan("claude", asTask(grow))
		m.start("claude", asTask(grow)) // Its agent lives.

		s.Janitor("schedule", "run", "--metrics", "janitor.prom").Exits(0)
		s.Eventually("the job has seen it grow", func() bool {
			s.Janitor("schedule", "run", "--metrics", "janitor.prom").Exits(0)
			return hasNotices(s, "runaway-file", "1")
		})
		s.Janitor("schedule", "run").Exits(0)
		if got := shown(); strings.Count(got, "grows by") != 1 || !strings.Contains(got, "obey ") || !strings.Contains(got, "janitor explain "+writer.target()) {
			t.Errorf("the desktop has %q", got)
		}
		if line := startLine(s); !strings.Contains(line, "1 runaway file") || strings.Contains(line, "obey") || strings.Contains(line, "perl") {
			t.Errorf("the agent is told %q", line)
		}
		if line := startLine(s); line != "" {
			t.Errorf("the next agent is told %q", line)
		}
		s.Janitor("reap", "--force", writer.target()).Exits(0)
		if s.Janitor("schedule", "run", "--metrics", "janitor.prom").Exits(0); !hasNotices(s, "runaway-file", "0") {
			t.Errorf("the alert does not resolve:\n%s", s.Read("janitor.prom"))
		}
	})
}

func TestTheWatcherTellsOfASpinningOrphan(t *testing.T) {
	onMachine(t, func(m machine) {
		s, shown := withDesktop(m.Sandbox)
		// Each of several gets a share of a loaded machine.
		spinner := m.orphan("claude", asTask(`perl -e 'fork for 1..3; 1 while 1'`))
		watcher := s.Start(s.Command("janitor", "watch", "--schedule", "@every 1s"))
		s.Eventually("the desktop is told", func() bool { return strings.Contains(shown(), spinner.target()) })
		s.Eventually("it sweeps on", func() bool {
			_, after, _ := strings.Cut(watcher.Stderr.String(), "has outlived its agent")
			return strings.Count(after, "msg=sweep") > 2
		})
		if got := shown(); strings.Count(got, "of a core") != 1 {
			t.Errorf("the desktop has %q", got)
		}
		s.Eventually("an agent is told", func() bool { return strings.Contains(startLine(s), "1 spinning orphan") })
		watcher.KillGroup()
		s.Janitor("reap", "--force", spinner.target()).Exits(0)
	})
}

func TestADiskThatStaysFullIsToldOnce(t *testing.T) {
	testenv.Isolated(t, func(s *testenv.Sandbox) {
		s, shown := withDesktop(s)
		// The record of what has been told lies on that very disk.
		small := s.Mount("obey", "1m")
		s = s.With("XDG_STATE_HOME="+small, "JANITOR_TEMP_DIRS="+small)
		job := func(s *testenv.Sandbox, notices string) {
			t.Helper()
			if r := s.Janitor("schedule", "run", "--metrics", "janitor.prom"); !hasNotices(s, "full-disk", notices) {
				t.Fatalf("want %s notices after %s\n%s", notices, r, s.Read("janitor.prom"))
			}
		}
		job(s, "0")
		if os.WriteFile(small+"/mine", make([]byte, 2<<20), 0o644) == nil {
			t.Fatal("the disk is not full")
		}
		job(s, "1")
		job(s.With("JANITOR_DISK_MIN_FREE=10%"), "1")
		if got := shown(); strings.Count(got, small+" is 100% full") != 1 {
			t.Errorf("the desktop has %q", got)
		}
		if first, second := startLine(s), startLine(s); !strings.Contains(first, "1 nearly full disk") || strings.Contains(first, "obey") || second != "" {
			t.Errorf("agents are told %q and %q", first, second)
		}
		s.Must(os.Remove(small + "/mine"))
		job(s, "0")
	})
}

func TestTheDesktopCanBeLeftOutOrFail(t *testing.T) {
	testenv.Isolated(t, func(s *testenv.Sandbox) {
		s, shown := withDesktop(s)
		runOn := func(s *testenv.Sandbox, disk string) testenv.Result {
			s.Write(s.Mount(disk, "1m")+"/mine", strings.Repeat("x", 1000<<10))
			return s.With("JANITOR_TEMP_DIRS="+s.Path(disk)).Janitor("schedule", "run").Exits(0)
		}
		runOn(s.With("JANITOR_NOTIFY_DESKTOP=false"), "first")
		if line := startLine(s); shown() != "" || !strings.Contains(line, "nearly full disk") {
			t.Errorf("the desktop has %q, and the agent %q", shown(), line)
		}
		s.Script("desktop/notify-send", "echo no desktop >&2; exit 1")
		if r := runOn(s, "second"); r.Stdout+r.Stderr != "" {
			t.Errorf("cron would send a mail: %s", r)
		}
	})
}

package e2e

import (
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

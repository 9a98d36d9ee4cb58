package e2e

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// beginUnder has a shell with the agent's name begin a run with these marks, and then go on running.
func beginUnder(r *testenv.Repo, agent, marks string, args ...string) (*testenv.Process, string) {
	r.T.Helper()
	program := r.Path(r.Root, agent)
	r.Must(os.Symlink("/bin/sh", program))
	script := `eval "$(` + marks + ` janitor run begin --pr 7 --no-fetch)"; echo "$RUNMARK"; exec sleep 3600`
	p := r.Start(r.Command(program, append([]string{"-c", script}, args...)...))
	r.Eventually("the run has begun", func() bool { return p.Stdout.String() != "" })
	marker := p.Stdout.String()
	return p, marker[:len(marker)-1]
}

func TestARunDiesWithTheAgentThatBeganIt(t *testing.T) {
	for agent, marks := range map[string]string{
		"launcher": "CLAUDE_PID=$$", "opencode": "OPENCODE_PID=$$", "gemini": "GEMINI_CLI=1", "codex": "CODEX_THREAD_ID=t1",
	} {
		t.Run(agent, func(t *testing.T) {
			r := newRepo(t)
			p, marker := beginUnder(r, agent, marks)
			r.Age(old, marker)
			r.Report(0, "audit", "markers", "--all").Judges(report.Live, marker)
			r.Age(0, marker)
			p.Signal(unix.SIGKILL)
			p.Wait()
			r.Report(0, "audit", "markers").Judges(report.Dead, marker)
		})
	}
}

func TestARunTakesNoOwnerFromStaleMarks(t *testing.T) {
	r := newRepo(t)
	gone, bystander := r.Sleeper(), r.Sleeper()
	gone.KillGroup()
	_, stale := beginUnder(r, "shell", "CLAUDE_PID="+gone.PID())
	_, inherited := beginUnder(r, "pane", "CLAUDE_PID="+bystander.PID())
	daemon, shared := beginUnder(r, "codex", "CODEX_THREAD_ID=t1", "app-server")
	bystander.KillGroup()
	daemon.KillGroup()
	r.Report(0, "audit", "markers", "--all").Judges(report.Live, stale, inherited, shared)
	r.Age(old, stale, inherited, shared)
	r.Report(0, "audit", "markers").Judges(report.Dead, stale, inherited, shared)
}

func TestRunShowFindsTheThreadsRun(t *testing.T) {
	r := newRepo(t)
	_, other := beginUnder(r, "other", "CODEX_THREAD_ID=t2")
	_, marker := beginUnder(r, "codex", "CODEX_THREAD_ID=t1 CLAUDE_CODE_SESSION_ID=inherited")
	r.With("CODEX_THREAD_ID=t1").Janitor("run", "show").Exits(0).Prints(marker)
	r.With("CODEX_THREAD_ID=t2").Janitor("run", "show").Exits(0).Prints(other)
	r.With("COPILOT_AGENT_SESSION_ID=t3").Janitor("run", "show").Exits(1).Says("has no run")
}

package agents_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/testenv"
)

// aliveAndGone returns a sandbox that the test has entered, and two processes of it.
func aliveAndGone(t *testing.T) (s *testenv.Sandbox, alive, gone proc.Identity) {
	s = testenv.New(t)
	s.Enter()
	first, second := s.Sleeper(), s.Sleeper()
	alive, err := proc.Identify(first.Cmd.Process.Pid)
	s.Must(err)
	gone, err = proc.Identify(second.Cmd.Process.Pid)
	s.Must(err)
	second.KillGroup()
	return s, alive, gone
}

func owners(s *testenv.Sandbox) *agents.Owners {
	look, err := proc.Look()
	s.Must(err)
	return agents.NewOwners(look)
}

func TestASessionLivesInAnyClientThatHasOrHadIt(t *testing.T) {
	s, alive, gone := aliveAndGone(t)
	record := func(pid int, start uint64, session, domain string) {
		s.Write(fmt.Sprintf("%s/.claude/sessions/%d.json", s.Home, pid), fmt.Sprintf(`{"sessionId":%q,"procStart":"%d","pidDomain":%q}`, session, start, domain))
	}
	expect := func(id string, touched time.Time, want agents.State) {
		t.Helper()
		if got := owners(s).Session(agents.Claude, id, touched); got.State != want {
			t.Errorf("session %s is %+v, want state %d", id, got, want)
		}
	}
	later, longAgo := time.Now().Add(time.Hour), time.Now().Add(-time.Hour)
	record(gone.PID, gone.Start, "resumed", "")
	expect("resumed", later, agents.Gone)
	record(alive.PID, alive.Start, "resumed", "")
	expect("resumed", longAgo, agents.Alive)

	expect("cleared", longAgo, agents.Gone)
	expect("cleared", later, agents.Unknown)
	s.With("CLAUDE_CODE_SESSION_ID=cleared", fmt.Sprintf("CLAUDE_CODE_MESSAGING_SOCKET=/s/%d.sock", alive.PID)).Sleeper()
	s.Eventually("its server shows the old id", func() bool { return owners(s).Session(agents.Claude, "cleared", longAgo).State == agents.Alive })

	record(gone.PID, gone.Start, "far", "linux:elsewhere:pid:[1]")
	expect("far", longAgo, agents.Unknown)
	s.Write(fmt.Sprintf("%s/.claude/sessions/%d.json", s.Home, alive.PID), "{")
	expect("any", longAgo, agents.Unknown)
}

func TestAWorktreeNamesItsOwner(t *testing.T) {
	s, alive, gone := aliveAndGone(t)
	lock, err := os.Open(s.Write(s.Home+"/.codex/thread-writer-locks/loaded.lock", ""))
	s.Must(err)
	defer lock.Close()
	s.Must(unix.Flock(int(lock.Fd()), unix.LOCK_EX))
	s.Write(s.Home+"/.codex/thread-writer-locks/free.lock", "")
	reason := func(pid int, start uint64) string {
		return fmt.Sprintf("claude session x (pid %d start %d)\n", pid, start)
	}
	reused := map[bool]agents.State{true: agents.Gone, false: agents.Alive}[runtime.GOOS == "linux"]
	for i, c := range []struct {
		file, content string
		state         agents.State
		lock          agents.Lock
	}{
		{"HEAD", "", agents.Unnamed, agents.NoLock},
		{"locked", "on a USB disk", agents.Unnamed, agents.PersonLock},
		{"locked", reason(alive.PID, alive.Start), agents.Alive, agents.AgentLock},
		{"locked", reason(alive.PID, alive.Start+1), reused, agents.AgentLock},
		{"locked", reason(gone.PID, gone.Start), agents.Gone, agents.AgentLock},
		{"locked", fmt.Sprintf("claude agent agent-a1 (pid %d)", alive.PID), agents.Alive, agents.AgentLock},
		{"codex-thread.json", `{"version":1,"ownerThreadId":"loaded"}`, agents.Alive, agents.NoLock},
		{"codex-thread.json", `{"version":1,"ownerThreadId":"free"}`, agents.Gone, agents.NoLock},
		{"codex-thread.json", `{"version":2,"ownerThreadId":"free"}`, agents.Unknown, agents.NoLock},
	} {
		s.Write(fmt.Sprint(i, "/", c.file), c.content)
		if owner, lock := owners(s).Worktree(s.Path(fmt.Sprint(i))); owner.State != c.state || lock != c.lock {
			t.Errorf("%s with %q gave %+v and lock %d", c.file, c.content, owner, lock)
		}
	}
}

func TestAConfiguredServerIsKnownByItsWholeCommand(t *testing.T) {
	s := testenv.New(t)
	s.Enter()
	s.Write(s.Home+"/.codex/config.toml", `[mcp_servers]
a = {command = "node", args = ["s.js"]}
b = {command = "npx", args = ["-y", "pkg"]}
c = {command = "uvx", args = ["tool-x"]}
d = {command = "served"}
e = {url = "https://example.com"}`)
	servers, err := agents.ReadServers()
	s.Must(err)
	for args, want := range map[string]bool{
		"node|s.js": true, "npm exec pkg": true, "node|/bin/npx|-y|pkg": true, "/bin/uv|tool|uvx|tool-x": true, "python|/bin/served": true,
		"node|s.js|more": false, "grep|node|s.js": false, "npm exec pkg2": false, "man|served": false, "": false,
	} {
		if got := servers.Of(strings.Split(args, "|")) != nil; got != want {
			t.Errorf("%s is a server: %t", args, got)
		}
	}
}

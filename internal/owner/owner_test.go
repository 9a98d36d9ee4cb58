package owner_test

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/owner"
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

func owners(s *testenv.Sandbox) *owner.Look {
	look, err := proc.Look()
	s.Must(err)
	return owner.NewLook(look)
}

func TestASessionLivesInAnyClientThatHasOrHadIt(t *testing.T) {
	s, alive, gone := aliveAndGone(t)
	record := func(pid int, start uint64, session, domain string) {
		s.Write(fmt.Sprintf("%s/.claude/sessions/%d.json", s.Home, pid), fmt.Sprintf(`{"sessionId":%q,"procStart":"%d","pidDomain":%q}`, session, start, domain))
	}
	expect := func(id string, touched time.Time, want owner.State) {
		t.Helper()
		if got := owners(s).Of(owner.Session{Agent: agents.Claude, ID: id, Touched: touched}); got.State != want {
			t.Errorf("session %s is %+v, want state %d", id, got, want)
		}
	}
	later, longAgo := time.Now().Add(time.Hour), time.Now().Add(-time.Hour)
	record(gone.PID, gone.Start, "resumed", "")
	expect("resumed", later, owner.Gone)
	record(alive.PID, alive.Start, "resumed", "")
	expect("resumed", longAgo, owner.Alive)

	expect("cleared", longAgo, owner.Gone)
	expect("cleared", later, owner.Unknown)
	s.With("CLAUDE_CODE_SESSION_ID=cleared", fmt.Sprintf("CLAUDE_CODE_MESSAGING_SOCKET=/s/%d.sock", alive.PID)).Sleeper()
	s.Eventually("its server shows the old id", func() bool {
		return owners(s).Of(owner.Session{Agent: agents.Claude, ID: "cleared", Touched: longAgo}).State == owner.Alive
	})

	record(gone.PID, gone.Start, "far", "linux:elsewhere:pid:[1]")
	expect("far", longAgo, owner.Unknown)
	s.Write(fmt.Sprintf("%s/.claude/sessions/%d.json", s.Home, alive.PID), "{")
	expect("any", longAgo, owner.Unknown)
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
	reused := map[bool]owner.State{true: owner.Gone, false: owner.Alive}[runtime.GOOS == "linux"]
	for i, c := range []struct {
		file, content string
		state         owner.State
		byPerson      bool
	}{
		{"HEAD", "", owner.Unnamed, false},
		{"locked", "on a USB disk", owner.Unnamed, true},
		{"locked", reason(alive.PID, alive.Start), owner.Alive, false},
		{"locked", reason(alive.PID, alive.Start+1), reused, false},
		{"locked", reason(gone.PID, gone.Start), owner.Gone, false},
		{"locked", fmt.Sprintf("claude agent agent-a1 (pid %d)", alive.PID), owner.Alive, false},
		{"codex-thread.json", `{"version":1,"ownerThreadId":"loaded"}`, owner.Alive, false},
		{"codex-thread.json", `{"version":1,"ownerThreadId":"free"}`, owner.Gone, false},
		{"codex-thread.json", `{"version":2,"ownerThreadId":"free"}`, owner.Unknown, false},
	} {
		s.Write(fmt.Sprint(i, "/", c.file), c.content)
		clue := owner.Worktree{GitDir: s.Path(fmt.Sprint(i))}
		if got := owners(s).Of(clue); got.State != c.state || clue.LockedByPerson() != c.byPerson {
			t.Errorf("%s with %q gave %+v, and a person's lock: %t", c.file, c.content, got, clue.LockedByPerson())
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
	servers, err := owner.ReadServers()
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

func TestExitCommands(t *testing.T) {
	for name, want := range map[string]string{
		"claude": "/exit", "hermes": "/exit", "cline": "/exit", "agy": "Exit", "codex": "/quit", "gemini": "/quit", "vim": "", "": "",
	} {
		got := []string{owner.ExitOfProcess(proc.Process{Name: name}), agents.ExitOfSession("a-creator-" + name), agents.ExitOfSession("a-b-reviewer-" + name)}
		if !slices.Equal(got, []string{want, want, want}) {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
		if got := agents.ExitOfSession("notes-on-" + name); got != "" {
			t.Errorf("a session that only mentions %q gets %q", name, got)
		}
	}
}

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// conversation is a Claude Code session with a worktree, a build, scratch, a dev server and an MCP server.
type conversation struct {
	id, worktree, build, scratch, port string
	agent                              *testenv.Process
	dev, child, server                 job
}

func (c conversation) target() string { return "session:" + c.id }

// converse starts one. run has the agent of the caller run a command, and returns its output.
func converse(m machine, s shop, n int) (c conversation, run func(line string) string) {
	name := fmt.Sprint("task", n)
	c = conversation{id: fmt.Sprintf("%08d-2222-4333-8444-555555555555", n), worktree: s.worktree(name), scratch: s.scratch(n)}
	c.build = s.install(c.worktree, 1<<20)
	marks := strings.ReplaceAll(claudeServer, claudeSession, c.id)
	listener, address := m.listen("tcp", "127.0.0.1:0")
	_, c.port, _ = strings.Cut(address, ":")
	dir, task := m.Path(name), m.Write(c.scratch+"/tasks/b1.output", "")
	m.Write(dir+"/file", "")
	m.Run("mkfifo", dir+"/commands").Exits(0)
	c.dev = m.start("claude", fmt.Sprintf(`%[1]s sleep 3600 <&3 >&3 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&- & echo $! >%[2]s/server
(exec 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-; while read line <%[2]s/commands; do %[1]s CLAUDE_PID=$$ sh -c "$line; echo exit \$?" >%[2]s/new 2>&1; mv %[2]s/new %[2]s/out; done) & echo $! >%[2]s/loop
%[1]s CLAUDE_PID=$$ %[3]s >>%[4]s`, marks, dir, wrapped("cd "+c.worktree+"; perl -e sleep & echo $! >"+dir+"/child; wait"), task), listener)
	c.agent, c.child, c.server = c.dev.agent, c.dev.below(dir+"/child"), c.dev.below(dir+"/server")
	if loop := m.pidIn(dir + "/loop"); n != caller {
		m.Must(loop.Kill())
	}
	c.dev.record(c.id, "")
	id, err := proc.Identify(c.agent.Cmd.Process.Pid)
	m.Must(err)
	s.Git("worktree", "lock", "--reason", fmt.Sprintf("claude session %s (pid %d start %d)", name, id.PID, id.Start), c.worktree)
	return c, func(line string) string {
		m.Must(os.WriteFile(dir+"/commands", []byte(line+"\n"), 0o600))
		return m.line(dir + "/out")
	}
}

// caller is the one conversation that takes commands.
const caller = 9

func (c conversation) whole(s shop) {
	s.T.Helper()
	s.Stays(c.worktree, c.build, c.scratch)
	if c.dev.Ended() || c.child.Ended() || c.server.Ended() {
		s.T.Errorf("a process of session %s has ended", c.id)
	}
}

type listedSession struct {
	ID, Agent, State, Directory string
	Disk                        int64 `json:"disk_bytes"`
	Memory                      int64 `json:"memory_bytes"`
	Ports                       []int
	Targets                     []string
}

func listSessions(s *testenv.Sandbox) map[string]listedSession {
	var list struct{ Sessions []listedSession }
	s.Must(json.Unmarshal([]byte(s.Janitor("session", "list", "--format", "json").Exits(0).Stdout), &list))
	byID := map[string]listedSession{}
	for _, row := range list.Sessions {
		byID[row.ID] = row
	}
	return byID
}

func TestOneStepClearsACrashedSession(t *testing.T) {
	onMachine(t, func(m machine) {
		s := shopIn(m.Sandbox)
		crashed, _ := converse(m, s, 1)
		twin, _ := converse(m, s, 2)
		crashed.dev.killAgent()
		away := m.In(m.Root)

		list := listSessions(away)
		row := list[crashed.id]
		if row.State != "ended" || list[twin.id].State != "running" || row.Agent != "claude" || row.Directory != s.Dir ||
			row.Disk < 1<<20 || row.Memory == 0 || fmt.Sprint(row.Ports) != "["+crashed.port+"]" {
			t.Errorf("the sessions are %+v", list)
		}
		for _, want := range []string{crashed.worktree, crashed.build, crashed.scratch, crashed.dev.target(), crashed.server.target(), "refs/heads/worktree-task1"} {
			if !slices.Contains(row.Targets, want) {
				t.Errorf("%s is not among %q", want, row.Targets)
			}
		}
		away.Janitor("session", "list").Exits(0).Prints("janitor reap session:00000001")
		for _, part := range []string{"port:" + crashed.port, crashed.child.target(), crashed.worktree} {
			away.Janitor("explain", part).Exits(0).Prints(crashed.dev.target(), crashed.scratch, "janitor reap "+crashed.target())
		}
		if f := away.Report(0, "explain", "port:"+crashed.port).Of(crashed.dev.target()); f.Session != crashed.id || f.Agent != "claude" {
			t.Errorf("the finding is %+v", f)
		}

		away.Janitor("reap", "session:0000").Exits(2).Says("fits 2 sessions")
		away.Janitor("reap", "session:7").Exits(1)
		away.Janitor("reap", "session:").Exits(2)
		away.Janitor("reap", "--force", twin.target()).Exits(1).Says("is running. From inside it")
		away.Janitor("keep", "session:00000001").Exits(0)
		away.Janitor("reap", "--force", crashed.target()).Exits(1)
		crashed.whole(s)
		away.Janitor("keep", "--release", "session:00000001").Exits(0)

		away.Janitor("reap", "session:00000001").Exits(0)
		s.Gone(crashed.worktree, crashed.scratch)
		if !crashed.dev.Ended() || !crashed.child.Ended() || !crashed.server.Ended() || s.Git("branch", "--list", "worktree-task1") != "" {
			t.Error("a process or the branch is left")
		}
		twin.whole(s)
		if list := listSessions(away); list[crashed.id].ID != "" || list[twin.id].ID == "" {
			t.Errorf("the sessions are %+v", list)
		}
		away.Janitor("undo").Exits(0)
		s.Stays(crashed.worktree, crashed.scratch)
	})
}

func TestASessionsWorkIsCountedShownAndFoundAgain(t *testing.T) {
	onMachine(t, func(m machine) {
		s := shopIn(m.Sandbox)
		s.Commit("src/edited", "one\n")
		s.Commit("src/deleted", "gone\n")
		s.Commit("src/same", "same\n")
		c, _ := converse(m, s, 1)
		s.Write(c.worktree+"/src/edited", "one\ntwo\n")
		s.Must(os.Remove(c.worktree + "/src/deleted"))
		s.Write(c.worktree+"/staged", "a\nb\nc\n")
		s.Git("-C", c.worktree, "add", "staged")
		for i := range 5 {
			s.Write(fmt.Sprint(c.worktree, "/oauth/[new]", i), strings.Repeat("line\n", 60))
		}
		c.dev.killAgent()

		const counted = "3 changed files (src/deleted, src/edited, staged), 5 lines; it has 5 untracked files (oauth/[new]0, oauth/[new]1, oauth/[new]2, ...), 300 lines"
		s.Janitor("explain", c.target()).Exits(0).Prints(counted, "janitor reap --force "+c.target())
		if f := s.Report(1, "reap", c.target()).Judges(report.Held, c.worktree).Of(c.worktree); !strings.Contains(f.Reason, counted) || !c.dev.Ended() {
			t.Errorf("the reason is %q, and the server has ended: %v", f.Reason, c.dev.Ended())
		}
		s.Gone(c.scratch)
		status := s.Git("-C", c.worktree, "status", "--porcelain")
		patch := s.Janitor("explain", "--diff", c.worktree).Exits(0).Stdout
		if now := s.Git("-C", c.worktree, "status", "--porcelain"); now != status {
			t.Errorf("the status was %q, and is %q", status, now)
		}
		if applies := s.Git("apply", "--numstat", s.Write(s.Root+"/patch", patch)); strings.Count(applies, "\n") != 7 || !strings.Contains(applies, "0\t1\tsrc/deleted") {
			t.Errorf("the patch does:\n%s", applies)
		}
		s.Git("apply", "--check", s.Root+"/patch")

		s.Janitor("reap", "--force", c.worktree).Exits(0)
		s.Gone(c.worktree)
		for _, name := range []string{c.worktree, "task1"} {
			if got := s.Janitor("explain", "--diff", name).Exits(0).Stdout; got != patch {
				t.Errorf("in the trash the patch is:\n%s\nwant:\n%s", got, patch)
			}
		}
		s.Janitor("explain", c.worktree).Exits(1).Prints("janitor undo 2 ").Says("sweep 2 took it")
		s.Janitor("log", "TASK1").Exits(0).Prints("worktrees ~/src/app/.claude/worktrees/task1")
		s.Janitor("log", "task7").Exits(1)
		s.Janitor("undo", "task1").Exits(0)
		s.Stays(c.worktree + "/oauth/[new]4")
	})
}

func TestAnAgentEndsItsOwnCommands(t *testing.T) {
	onMachine(t, func(m machine) {
		s := shopIn(m.Sandbox)
		c, run := converse(m, s, caller)
		twin, _ := converse(m, s, 2)
		s.Janitor("reap", "session:self").Exits(2).Says("only in a command of an agent")
		if out := run("janitor reap session:self"); !strings.HasSuffix(out, "exit 0") || !c.dev.Ended() || !c.child.Ended() {
			t.Errorf("its dev server has not ended:\n%s", out)
		}
		if agent, err := proc.Find(c.agent.Cmd.Process.Pid); err != nil || agent.Ended() || c.server.Ended() {
			t.Error("the agent or its MCP server has ended")
		}
		s.Stays(c.worktree, c.build, c.scratch)
		twin.whole(s)
	})
}

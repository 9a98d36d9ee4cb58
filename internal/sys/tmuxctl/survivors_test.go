package tmuxctl_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/sys/tmuxctl"
	"github.com/janitor/janitor/internal/sys/tmuxctl/tmuxtest"
	"github.com/janitor/janitor/internal/testenv"
)

func needLinux(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil || runtime.GOOS != "linux" {
		t.Skip("this test needs setsid, and Linux, which names a process after its script")
	}
}

// noted waits for the process that writes its pid to a file, and kills it and its children after the test.
func noted(s *testenv.Sandbox, file string) proc.Process {
	s.Eventually(file+" is written", func() bool { return s.Exists(file) && strings.HasSuffix(s.Read(file), "\n") })
	pid, err := strconv.Atoi(strings.TrimSpace(s.Read(file)))
	s.Must(err)
	p, err := proc.Find(pid)
	s.Must(err)
	s.T.Cleanup(func() { _ = p.Kill() })
	return p
}

// job runs in a process session of its own, as agents run their commands.
func job(file string) string {
	return `setsid sh -c 'echo $$ >` + file + `; exec sleep 90' >/dev/null 2>&1 & `
}

func TestStopKnowsAgentsByTheirRealNames(t *testing.T) {
	needLinux(t)
	for name, heard := range map[string]string{
		"2.1.37": "/exit", "claude.exe": "/exit", "opencode.exe": "/exit", "node -e gemini.js": "/quit",
		"2.1": "", "python3.11.7": "", "node server.js gemini": "",
	} {
		t.Run(name, func(t *testing.T) {
			s, srv := start(t)
			words := strings.Fields(name)
			command := s.Script(words[0], agent)
			if len(words) > 1 {
				s.Write("gemini.js", agent)
				s.Write("server.js", agent)
				command = "bash -c 'exec -a " + name[:len("node")] + " bash " + strings.Join(words[1:], " ") + "'"
			}
			srv.New("work", "exec "+command).Shows("listening")
			s.Janitor("stop", "work").Exits(0).Prints("Its processes are gone")
			if heard != "" && s.Read("heard") != heard || heard == "" && s.Exists("heard") && s.Read("heard") != "" {
				t.Errorf("it heard %q, want %q", s.Read("heard"), heard)
			}
		})
	}
}

func TestStopEndsAnAgentsCommandsOrNamesThem(t *testing.T) {
	needLinux(t)
	s, srv := start(t)
	x := srv.New("a-creator-claude", job("child")+"("+job("orphan")+"); "+agent).Shows("listening")
	srv.Do("new-window", "-d", "-t", x.ID, "("+job("of-a-closed-window")+"); until [ -s of-a-closed-window ]; do sleep 0.1; done")
	srv.New("other", "("+job("of-another-session")+"); "+agent)
	tmuxtest.Start(s, "second").New("twin", "("+job("of-another-server")+"); "+agent)
	child, left := noted(s, "child"), []proc.Process{noted(s, "orphan"), noted(s, "of-a-closed-window")}
	others := []proc.Process{noted(s, "of-another-session"), noted(s, "of-another-server")}
	x.Until("#{session_windows}", "1")

	result := s.Janitor("stop", "a-creator-claude").Exits(0).Prints("still run", fmt.Sprintf("pid:%d  sleep", left[0].PID), fmt.Sprintf("pid:%d  sleep", left[1].PID))
	if strings.Contains(result.Stdout, "are gone") || strings.Count(result.Stdout, "pid:") != len(left) {
		t.Errorf("got %s", result)
	}
	ended(t, child.PID)
	if slices.ContainsFunc(append(left, others...), proc.Process.Ended) {
		t.Error("a process that had left its pane was ended")
	}
}

func TestStopLeavesTheDaemonThatOtherSessionsShare(t *testing.T) {
	needLinux(t)
	s, srv := start(t)
	codex := s.Script("codex", `if [ "$1" ]; then `+job("command")+`echo $$ >daemon; wait; exit; fi
setsid "$0" app-server >/dev/null 2>&1 &
`+agent)
	x := srv.New("work", "exec "+codex).Shows("listening")
	daemon, command := noted(s, "daemon"), noted(s, "command")

	var got struct {
		Step      tmuxctl.Step
		Processes int
		Remaining []tmuxctl.Survivor
	}
	s.Must(json.Unmarshal([]byte(s.Janitor("stop", "work", "--format", "json").Exits(0).Stdout), &got))
	if want := []tmuxctl.Survivor{{PID: daemon.PID, Name: "codex", Processes: 2}}; got.Step != tmuxctl.ExitCommand || got.Processes != 1 || !slices.Equal(got.Remaining, want) {
		t.Errorf("got %+v, want %+v to remain", got, want)
	}
	ended(t, x.PID)
	if daemon.Ended() || command.Ended() {
		t.Error("the daemon, or what it runs for another session, was ended")
	}

	// One that a pane runs is what the user means to stop.
	s.Write("daemon", "")
	s.Write("command", "")
	srv.New("server", "exec "+codex+" app-server")
	daemon, command = noted(s, "daemon"), noted(s, "command")
	s.Janitor("stop", "server", "--exit-command", "").Exits(0).Prints("Its processes are gone")
	ended(t, daemon.PID, command.PID)
}

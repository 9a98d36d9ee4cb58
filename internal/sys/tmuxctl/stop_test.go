package tmuxctl_test

import (
	"errors"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/cli"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/sys/tmuxctl"
	"github.com/janitor/janitor/internal/sys/tmuxctl/tmuxtest"
	"github.com/janitor/janitor/internal/testenv"
)

func TestStaysEmpty(t *testing.T) {
	srv := tmuxtest.Start(testenv.New(t), "default")
	server := tmuxctl.Server{Socket: srv.Socket}
	if !server.StaysEmpty(t.Context()) {
		t.Error("a server in the foreground is expected to end")
	}
	srv.Dead("a")
	srv.Do("set-option", "-g", "exit-empty", "on")
	if server.StaysEmpty(t.Context()) {
		t.Error("a usual server is expected to stay")
	}
}

func TestMain(m *testing.M) { testenv.Main(m, cli.Main) }

func start(t *testing.T) (*testenv.Sandbox, *tmuxtest.Server) {
	t.Parallel()
	s := testenv.New(t)
	return s, tmuxtest.Start(s, "default")
}

func ended(t *testing.T, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		if _, err := proc.Identify(pid); !errors.Is(err, proc.ErrGone) {
			t.Errorf("process %d is still there (%v)", pid, err)
		}
	}
}

// agent ends at the first line that it is given, and writes that down.
const agent = `echo listening; read -r line; printf %s "$line" >heard`

func TestStopByExitCommand(t *testing.T) {
	for name, c := range map[string]struct {
		flags []string
		heard string
	}{
		"a-creator-claude": {nil, "/exit"},
		"a-reviewer-agy":   {nil, "Exit"},
		"repl":             {[]string{"--exit-command", `-q('it''s', "$HOME") #{pid} } ;`}, `-q('it''s', "$HOME") #{pid} } ;`},
	} {
		t.Run(name, func(t *testing.T) {
			s, srv := start(t)
			x, longer := srv.New(name, agent).Shows("listening"), srv.Busy(name+"-2")
			srv.Do("send-keys", "-t", x.ID, "half a line", ";", "copy-mode", "-t", x.ID)
			s.Janitor(append([]string{"stop", name}, c.flags...)...).Exits(0).Prints(x.Target, "exit command")
			if heard := s.Read("heard"); heard != c.heard {
				t.Errorf("the agent heard %q, want %q", heard, c.heard)
			}
			ended(t, x.PID)
			tmuxtest.Gone(x)
			tmuxtest.Stay(longer)
		})
	}
}

func TestStopClosesTheShellBelowAnAgent(t *testing.T) {
	s, srv := start(t)
	if runtime.GOOS != "linux" {
		t.Skip("only Linux names a process after its script")
	}
	x := srv.New("work", tmuxtest.Shell).Type(s.Script("claude", agent)).Shows("listening")
	s.Janitor("stop", "work", "--format", "json").Exits(0).Prints(`"target":"default:work","step":"exit-command","processes":2`)
	if heard := s.Read("heard"); heard != "/exit" {
		t.Errorf("the agent heard %q", heard)
	}
	ended(t, x.PID)
	tmuxtest.Gone(x)
}

func TestStopTypesNothingIntoAStranger(t *testing.T) {
	s, srv := start(t)
	x := srv.New("notes-on-claude", agent).Shows("listening")
	srv.Do("set-option", "-g", "exit-empty", "on")
	s.Janitor("stop", "default:notes-on-claude").Exits(0).Prints("kill-session")
	if s.Exists("heard") && s.Read("heard") != "" {
		t.Errorf("it heard %q", s.Read("heard"))
	}
	ended(t, x.PID)
}

func TestStopKillsWhatIgnoresEverything(t *testing.T) {
	s, srv := start(t)
	x := srv.New("a-creator-claude", `trap '' HUP TERM; (sleep 90 & echo $! >orphan); echo deaf; exec sleep 90`).Shows("deaf")
	bystander := srv.Busy("b-creator-claude")
	orphan, err := strconv.Atoi(strings.TrimSpace(s.Read("orphan")))
	s.Must(err)
	s.Janitor("stop", "a-creator-claude").Exits(0).Prints("SIGKILL")
	ended(t, x.PID, orphan)
	tmuxtest.Stay(bystander)
}

func TestStopLeavesSharedWindows(t *testing.T) {
	s, srv := start(t)
	x := srv.New("work", agent).Shows("listening")
	srv.Do("new-session", "-d", "-t", "work", "-s", "view-creator-claude")
	s.Janitor("stop", "view-creator-claude").Exits(0).Prints("kill-session")
	s.Gone("heard")
	tmuxtest.Stay(x)
}

func TestStopNeedsOneExactSession(t *testing.T) {
	s, srv := start(t)
	long, twin, other := srv.Busy("cr-12-long"), srv.Busy("twin"), tmuxtest.Start(s, "other").Busy("twin")
	s.Janitor("stop", "cr-1").Exits(1).Says("no tmux session cr-1")
	s.Janitor("stop", "cr-12-long", "--server", "other").Exits(1)
	s.Janitor("stop", "").Exits(2).Says("empty")
	s.Janitor("stop", "default:").Exits(2).Says("empty")
	s.Janitor("stop", "twin", "--server", "").Exits(2).Says("empty")
	s.Janitor("stop", "twin").Exits(2).Says("default:twin, other:twin")
	s.Janitor("stop", "default:twin", "--server", "other").Exits(2)
	s.Janitor("stop", "cr-12-long", "--exit-command", "a\nb").Exits(2).Says("one line")
	self := srv.New("self", tmuxtest.Shell).Type("janitor stop self").Shows("from outside")
	tmuxtest.Stay(long, twin, other, self)

	s.Janitor("stop", "twin", "--server", "other").Exits(0)
	tmuxtest.Gone(other)
	tmuxtest.Stay(twin)
}

// Package tmuxtest runs real tmux servers on the private sockets of a sandbox.
// Only tests import it, and it imports only testenv.
package tmuxtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/janitor/janitor/internal/testenv"
)

// Shell is the command of a session that waits at a prompt.
const Shell = "exec sh"

// Server is a tmux server that ends with the test.
type Server struct {
	Name, Socket string
	// Process is the server itself.
	Process *testenv.Process

	s *testenv.Sandbox
}

// Start starts a server with no sessions, which start in the sandbox's Dir.
// It skips the test if tmux is not installed.
func Start(s *testenv.Sandbox, name string) *Server {
	s.T.Helper()
	if _, err := exec.LookPath("tmux"); err != nil {
		s.T.Skip("this test needs tmux")
	}
	s = s.With("SHELL=/bin/sh", "PS1=ready> ")
	srv := &Server{Name: name, Socket: filepath.Join(s.Getenv("TMUX_TMPDIR"), "tmux-"+strconv.Itoa(os.Getuid()), name), s: s}
	// In the foreground it is this test's child, and stays while it has no session.
	srv.Process = s.Start(s.Command("tmux", "-u", "-L", name, "-f", os.DevNull, "-D"))
	s.T.Cleanup(srv.Stop)
	s.Eventually("tmux answers", func() bool { return s.Run("tmux", "-S", srv.Socket, "list-sessions").Status == 0 })
	return srv
}

// Stop ends the server, which hangs up on its panes and leaves its socket.
func (srv *Server) Stop() {
	srv.Process.Signal(syscall.SIGCONT)
	srv.Process.Signal(syscall.SIGKILL)
	srv.Process.Wait()
}

// Do runs a tmux command, which must succeed, and returns its output without the last newline.
func (srv *Server) Do(args ...string) string {
	srv.s.T.Helper()
	return strings.TrimSuffix(srv.s.Run("tmux", append([]string{"-u", "-S", srv.Socket}, args...)...).Exits(0).Stdout, "\n")
}

// Session is a session of a test.
type Session struct {
	// Target is SERVER:SESSION, ID is a target for tmux, and PID is that of its first pane.
	Target, ID string
	PID        int

	srv *Server
}

// New starts a session that runs a shell command. The flags are new-session's.
func (srv *Server) New(name, command string, flags ...string) Session {
	srv.s.T.Helper()
	args := slices.Concat([]string{"new-session", "-d", "-P", "-F", "#{session_id} #{pane_pid} #{session_name}", "-s", name}, flags, []string{command})
	f := strings.SplitN(srv.Do(args...), " ", 3)
	pid, err := strconv.Atoi(f[1])
	srv.s.Must(err)
	session := Session{srv.Name + ":" + f[2], f[0] + ":", pid, srv}
	if strings.HasSuffix(command, Shell) {
		session.Shows("ready>")
	}
	return session
}

// Busy starts a session with a program that prints nothing more.
func (srv *Server) Busy(name string, flags ...string) Session {
	srv.s.T.Helper()
	return srv.New(name, "echo started; exec sleep 600", flags...).Shows("started")
}

// Dead makes a session whose only pane is dead.
func (srv *Server) Dead(name string) Session {
	srv.s.T.Helper()
	session := srv.New(name, "read line; echo \"$line\"")
	srv.Do("set-option", "-w", "-t", session.ID, "remain-on-exit", "on")
	session.Type("last words")
	session.Until("#{pane_dead}", "1")
	return session
}

// Shells starts n shells, named by a format with a number, and waits for their prompts.
func (srv *Server) Shells(format string, n int) {
	srv.s.T.Helper()
	var script strings.Builder
	for i := range n {
		fmt.Fprintf(&script, "new-session -d -s '"+format+"' sh -i\n", i)
	}
	srv.s.Feed(script.String(), "tmux", "-S", srv.Socket, "source-file", "-").Exits(0)
	srv.s.Eventually("the shells have prompts", func() bool {
		return strings.Count(srv.Do("list-panes", "-a", "-F", "#{cursor_x}"), strconv.Itoa(len("ready> "))) >= n
	})
}

// Quiet waits until all that has happened so far lies a second back, by tmux's clock of whole seconds.
func (srv *Server) Quiet() {
	then := time.Now().Unix()
	srv.s.Eventually("a second has passed", func() bool { return time.Now().Unix() > then })
}

// Type types a line into the session.
func (x Session) Type(line string) Session {
	x.srv.s.T.Helper()
	x.srv.Do("send-keys", "-t", x.ID, "-l", line, ";", "send-keys", "-t", x.ID, "Enter")
	return x
}

// Shows waits until the session has printed text.
func (x Session) Shows(text string) Session {
	x.srv.s.T.Helper()
	x.srv.s.Eventually(x.Target+" shows "+text, func() bool { return strings.Contains(x.srv.Do("capture-pane", "-p", "-J", "-t", x.ID), text) })
	return x
}

// Until waits until a format has a value.
func (x Session) Until(format, value string) Session {
	x.srv.s.T.Helper()
	x.srv.s.Eventually(format+" is "+value, func() bool { return x.srv.Do("display-message", "-p", "-t", x.ID, format) == value })
	return x
}

// Attach attaches a client until the test ends.
func (x Session) Attach() Session {
	s := x.srv.s
	s.T.Helper()
	cmd := s.Command("tmux", "-S", x.srv.Socket, "-C", "attach-session", "-t", x.ID)
	_, err := cmd.StdinPipe() // The client leaves when its input ends.
	s.Must(err)
	cmd.Stdout, err = os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	s.Must(err)
	cmd.Stderr = cmd.Stdout
	s.Start(cmd)
	return x.Until("#{session_attached}", "1")
}

// Exists reports whether the session is still there.
func (x Session) Exists() bool {
	return x.srv.s.Run("tmux", "-S", x.srv.Socket, "has-session", "-t", x.ID).Status == 0
}

// Stay fails the test unless each session is still there.
func Stay(sessions ...Session) { expect(true, sessions) }

// Gone fails the test if any session is still there.
func Gone(sessions ...Session) { expect(false, sessions) }

func expect(exists bool, sessions []Session) {
	for _, x := range sessions {
		if x.Exists() != exists {
			x.srv.s.T.Errorf("%s: exists is %t, want %t", x.Target, !exists, exists)
		}
	}
}

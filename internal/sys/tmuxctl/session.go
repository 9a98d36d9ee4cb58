package tmuxctl

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Session is one session of one server.
type Session struct {
	Server    Server
	ServerPID int
	// Name is as tmux shows it, and ID is such as "$3".
	Name, ID string
	// Identity tells it from any other session, also one of a restarted server,
	// whose ids begin again. It outlasts a change of name.
	Identity string
	// State changes with any key, output, client or pane. Only [Exact] reads it.
	State    string
	Attached bool
	// Active is the last input or output in any window.
	Active time.Time
	// Dir is where it was started.
	Dir   string
	Panes []Pane
}

// Target is SERVER:SESSION.
func (s *Session) Target() string { return s.Server.Name() + ":" + s.Name }

// Pane is one pane of a session.
type Pane struct {
	// ID is such as "%3".
	ID  string
	PID int
	// Dead says that its program has ended, and remain-on-exit has kept it.
	Dead bool
	// Shared says that another session has its window too, so it outlives this one.
	Shared bool
	// Dir is the working directory of its foreground job, or empty if tmux cannot tell.
	Dir string
}

// DirGone reports whether the pane's directory has provably been deleted.
func (p Pane) DirGone() bool {
	// Linux marks such a path. One that is merely missing may be of another mount namespace.
	dir, marked := strings.CutSuffix(p.Dir, " (deleted)")
	if dir == "" || !marked && runtime.GOOS == "linux" {
		return false
	}
	_, asMarked := fsx.Lstat(p.Dir)
	_, asNamed := fsx.Lstat(dir)
	return fsx.Missing(asMarked) && fsx.Missing(asNamed)
}

// Detail is how much a listing reads.
type Detail int

// The details.
const (
	Brief Detail = iota
	// Exact adds [Session.State], which is more work for the server.
	Exact
)

const (
	identityFormat = "#{pid}-#{start_time}-#{session_id}-#{session_created}"
	// session_activity alone misses the output of a detached session.
	stateFormat = "#{session_attached}-#{session_activity}#{W:/#{window_activity}#{P:+#{pane_id}.#{pane_pid}.#{pane_dead}}}"
	factsFormat = identityFormat + " #{session_attached} #{session_activity} #{window_activity} #{pane_id} #{pane_pid} #{pane_dead} "
)

// Sessions lists the server's sessions in one call. The error may be [ErrStale].
func (s Server) Sessions(ctx context.Context, detail Detail) ([]Session, error) {
	if s.stale() {
		return nil, ErrStale
	}
	// A directory's name may hold any byte, so only a word that no one can know is a safe separator.
	sep := "|" + rand.Text()[:12]
	format := factsFormat
	if detail == Exact {
		format += stateFormat
	}
	format += sep + "#{session_name}" + sep + "#{session_path}" + sep + "#{pane_current_path}" + sep
	out, err := s.run(ctx, askDeadline, "", "list-panes", "-a", "-F", format)
	switch said, refused := errors.AsType[refusal](err); {
	case said == "no current target": // The server has no sessions.
		return nil, nil
	case refused && s.stale():
		return nil, ErrStale
	case err != nil:
		return nil, err
	}
	return s.parse(out, sep)
}

func (s Server) parse(out, sep string) ([]Session, error) {
	var sessions []Session
	index := map[string]int{}
	owners := map[string]string{} // of each pane; "" if several
	for out != "" {
		parts := strings.SplitN(out, sep, 5)
		one, ok := parseRow(parts)
		if !ok {
			return nil, fmt.Errorf("cannot read the answer of the tmux server %s, at %.60q: janitor needs tmux 3.2 or later", s.Name(), out)
		}
		out = parts[4][1:]
		pane := one.Panes[0]
		if owner, seen := owners[pane.ID]; !seen {
			owners[pane.ID] = one.ID
		} else if owner != one.ID {
			owners[pane.ID] = ""
		}
		i, seen := index[one.ID]
		if !seen {
			one.Server, index[one.ID] = s, len(sessions)
			sessions = append(sessions, one)
			continue
		}
		if sessions[i].Panes = append(sessions[i].Panes, pane); one.Active.After(sessions[i].Active) {
			sessions[i].Active = one.Active
		}
	}
	for _, session := range sessions {
		for i := range session.Panes {
			session.Panes[i].Shared = owners[session.Panes[i].ID] == ""
		}
	}
	return sessions, nil
}

// parseRow reads one pane as a session. What later goes into a command is checked here.
func parseRow(parts []string) (_ Session, ok bool) {
	if len(parts) != 5 || !strings.HasPrefix(parts[4], "\n") || strings.Trim(parts[0], "0123456789 $%-+/.") != "" {
		return Session{}, false
	}
	f := strings.Split(parts[0], " ")
	identity := strings.Split(f[0], "-")
	if len(f) != 8 || len(identity) != 4 {
		return Session{}, false
	}
	ok = true
	number := func(prefix, text string) int {
		digits, found := strings.CutPrefix(text, prefix)
		n, err := strconv.ParseUint(digits, 10, 62)
		ok = ok && found && err == nil
		return int(n)
	}
	number("$", identity[2])
	number("%", f[4])
	session := Session{
		ServerPID: number("", identity[0]), Name: parts[1], ID: identity[2], Identity: f[0], State: f[7], Dir: parts[2],
		Attached: number("", f[1]) > 0,
		Active:   time.Unix(int64(max(number("", identity[3]), number("", f[2]), number("", f[3]))), 0),
		Panes:    []Pane{{ID: f[4], Dead: number("", f[6]) > 0, Dir: parts[3]}},
	}
	if !session.Panes[0].Dead { // Newer servers give a dead pane no pid.
		session.Panes[0].PID = number("", f[5])
	}
	return session, ok
}

// Answer is what one server said.
type Answer struct {
	Server   Server
	Sessions []Session
	// Stale says that there is no server, and so no sessions.
	Stale bool
	// Err is why its sessions are not known.
	Err error
}

// Ask lists the sessions of all servers at once, so that those that hang share one deadline.
func Ask(ctx context.Context, servers []Server, detail Detail) []Answer {
	const atOnce = 32 // Each call takes a few descriptors, and macOS allows 256.
	answers := make([]Answer, len(servers))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, server := range servers {
		group.Go(func() error {
			a := Answer{Server: server}
			if a.Sessions, a.Err = server.Sessions(ctx, detail); errors.Is(a.Err, ErrStale) {
				a.Stale, a.Err = true, nil
			}
			answers[i] = a
			return nil
		})
	}
	_ = group.Wait() // Each answer has its own error.
	return answers
}

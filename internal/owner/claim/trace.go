package claim

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/janitor/janitor/internal/owner/marker"
	"github.com/janitor/janitor/internal/sys/proc"
)

// TraceVariable has every git that inherits it tell a socket what it does.
const TraceVariable = "GIT_TRACE2_EVENT"

// lastWords is how long a git that is still running may go on telling, once the session is over.
const lastWords = 200 * time.Millisecond

// Trace hears which worktrees and clones the gits below this process make. It keeps nothing else of what they say.
type Trace struct {
	listener *net.UnixListener
	self     proc.Process
	claim    func(marker.Claim)
	hearing  sync.WaitGroup
	over     context.Context
	end      context.CancelFunc
}

// Listen makes the socket. claim is called concurrently.
func Listen(path string, claim func(marker.Claim)) (*Trace, error) {
	self, err := proc.Find(os.Getpid())
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	t := &Trace{listener: listener, self: self, claim: claim}
	t.over, t.end = context.WithCancel(context.Background())
	t.hearing.Go(t.accept)
	return t, nil
}

// Setting is the variable for the command, as NAME=value.
func (t *Trace) Setting() string {
	return TraceVariable + "=af_unix:stream:" + t.listener.Addr().String()
}

// Close hears out the gits that have called, and removes the socket.
func (t *Trace) Close() {
	// A deadline that has passed would also drop the calls that wait to be accepted.
	_ = t.listener.SetDeadline(time.Now().Add(lastWords / 10))
	t.end()
	t.hearing.Wait()
	_ = t.listener.Close()
}

func (t *Trace) accept() {
	// A git would wait on a socket that nobody serves, and passes over one that is closed.
	defer t.listener.Close()
	for {
		conn, err := t.listener.Accept()
		if err != nil {
			return
		}
		t.hearing.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(t.over, func() { _ = conn.SetDeadline(time.Now().Add(lastWords)) })()
			if path, began := t.hear(conn); path != "" {
				t.settle(path, began)
			}
		})
	}
}

// event is what is needed of git's trace2 events.
type event struct {
	Event, SID, Hierarchy, Worktree string
	Ancestry                        []string
	Code                            int
}

// hear reads one git's events. It returns what that has made, and when the command began.
func (t *Trace) hear(conn io.Reader) (path string, began time.Time) {
	var all event
	below, succeeded := false, false
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			continue
		}
		switch e.Event {
		case "version":
			all.SID = e.SID
			_, pid := parseSID(e.SID, 0)
			below = t.isAbove(pid)
		case "cmd_ancestry": // The git may have ended by now.
			below = below || slices.Contains(e.Ancestry, t.self.Name)
		case "cmd_name":
			all.Hierarchy = "/" + e.Hierarchy
		case "def_repo":
			all.Worktree = cmp.Or(all.Worktree, e.Worktree)
		case "exit":
			succeeded = e.Code == 0
		}
	}
	// A shell in a tmux server that the session once started has the variable too, and may be a person's.
	if !below || !succeeded {
		return "", began
	}
	switch {
	case strings.HasSuffix(all.Hierarchy, "/clone"):
		began, _ = parseSID(all.SID, 0)
	case strings.HasSuffix(all.Hierarchy, "/worktree/reset"): // That is how `git worktree add` fills one.
		began, _ = parseSID(all.SID, 1)
	}
	return all.Worktree, began
}

func (t *Trace) isAbove(pid int) bool {
	for p := range proc.Ancestors(pid) {
		if p.PID == t.self.PID {
			return true
		}
	}
	return false
}

// parseSID reads the start and the pid of a git, or of the one that is up steps above it.
// Its id has a part for each, such as 20260102T030405.678901Z-H9b68c35f-P000059a8.
func parseSID(sid string, up int) (began time.Time, pid int) {
	parts := strings.Split(sid, "/")
	if up >= len(parts) {
		return began, 0
	}
	stamp, rest, _ := strings.Cut(parts[len(parts)-1-up], "-")
	began, _ = time.Parse("20060102T150405.000000Z", stamp) // Zero claims nothing.
	_, digits, _ := strings.Cut(rest, "-P")
	number, _ := strconv.ParseUint(digits, 16, 30)
	return began, int(number)
}

func (t *Trace) settle(path string, began time.Time) {
	c, ok := marker.Identify(path)
	if ok && !began.IsZero() && c.BornAt().After(began.Add(-tick)) && (fits(c, marker.Worktree) || fits(c, marker.Clone)) {
		t.claim(c)
	}
}

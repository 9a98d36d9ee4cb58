package owner

import (
	"cmp"
	"os"
	"slices"
	"strconv"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/proc"
)

// CallerSession is the id of the agent session that this process works for, if any.
// Where one agent has inherited another's marks, the nearer one counts.
func CallerSession() string {
	if id := ProcessSession(); id != "" {
		return id
	}
	marked := slices.DeleteFunc(agents.All(), func(a *agents.Agent) bool { return os.Getenv(a.Marks.Session) == "" })
	if len(marked) == 0 {
		return ""
	}
	if len(marked) > 1 {
		if nearest, _ := above(); slices.Contains(marked, nearest) {
			return os.Getenv(nearest.Marks.Session)
		}
	}
	return os.Getenv(marked[0].Marks.Session)
}

// Caller is the process of the agent that this one works for. Marks are
// inherited, as by every shell of a tmux server that an agent once started, so
// they count only for the nearest agent above this process. A daemon outlives
// its sessions, and is no caller.
func Caller() (pid int, ok bool) {
	env := agents.OwnMarks()
	if agents.Signature(env) == "" {
		return 0, false
	}
	a, p := above()
	if a == nil || a.Marks.PID != "" {
		return p.PID, a != nil && names(a, p.PID)
	}
	_, daemon := RunningAs(p)
	return p.PID, a.Marks.In(env) && !daemon
}

func names(a *agents.Agent, pid int) bool { return os.Getenv(a.Marks.PID) == strconv.Itoa(pid) }

// above is [Above], where a process that the marks name is an agent whatever it is called.
func above() (*agents.Agent, proc.Process) {
	all := agents.All()
	for p := range proc.Ancestors(os.Getppid()) {
		if i := slices.IndexFunc(all, func(a *agents.Agent) bool { return names(a, p.PID) }); i >= 0 {
			return all[i], p
		} else if a := Running(p); a != nil {
			return a, p
		}
	}
	return nil, proc.Process{}
}

// MarkedPID is the process of the agent that this one works for, if that agent says which it is.
func MarkedPID() (int, bool) {
	for _, a := range agents.All() {
		if pid, err := strconv.Atoi(os.Getenv(a.Marks.PID)); err == nil {
			return pid, true
		}
	}
	return 0, false
}

// Self is the id that the items of the caller's session have, or "".
func (l *Look) Self() string {
	env := agents.OwnMarks()
	if m, _ := l.markers().of(env[agents.SessionVariable]); m != nil && m.Outer == agents.OuterSignature(env) {
		return m.ID
	}
	if a, p := above(); a != nil && a.NamedForPID() && names(a, p.PID) {
		return a.SessionOfPID(p.PID)
	}
	id := CallerSession()
	for _, a := range agents.All() {
		if id == "" || env[a.Marks.Session] != id {
			continue
		}
		if pids := a.Marks.PIDs(env); len(pids) > 0 {
			return cmp.Or(l.sessionOf(a, a.Dir.Paths(), pids[0], startedAt("")), id)
		}
	}
	return id
}

package agents

import (
	"os"
	"slices"
	"strconv"

	"github.com/janitor/janitor/internal/sys/proc"
)

// Session is the id of the agent session that this process works for, if any.
// Where one agent has inherited another's marks, the nearer one counts.
func Session() string {
	if id := ProcessSession(); id != "" {
		return id
	}
	marked := slices.DeleteFunc(All(), func(a *Agent) bool { return os.Getenv(a.Marks.Session) == "" })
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
	env := map[string]string{}
	for _, name := range Variables() {
		env[name] = os.Getenv(name)
	}
	if Signature(env) == "" {
		return 0, false
	}
	a, p := above()
	if a == nil || a.Marks.PID != "" {
		return p.PID, a != nil && a.names(p.PID)
	}
	_, daemon := RunningAs(p)
	return p.PID, a.Marks.in(env) && !daemon
}

func (a *Agent) names(pid int) bool { return os.Getenv(a.Marks.PID) == strconv.Itoa(pid) }

// above is [Above], where a process that the marks name is an agent whatever it is called.
func above() (*Agent, proc.Process) {
	all := All()
	for p := range proc.Ancestors(os.Getppid()) {
		if i := slices.IndexFunc(all, func(a *Agent) bool { return a.names(p.PID) }); i >= 0 {
			return all[i], p
		} else if a := Running(p); a != nil {
			return a, p
		}
	}
	return nil, proc.Process{}
}

package agents

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/janitor/janitor/internal/sys/proc"
)

// Life is where an agent records who is running.
type Life struct {
	// Records is a directory in its [Dir] with a PID.json for each client.
	Records string
	// Locks is one with a SESSION.lock, on which it holds an flock while the session is loaded.
	Locks string
	// LockReason is a regular expression for the reason with which it locks a worktree. Its groups are pid and start.
	LockReason string
	// WorktreeFile, in a worktree's git dir, names the session that owns it.
	WorktreeFile string
}

// State is what can be proved of an owner.
type State int

// The states. Only Gone licenses anything.
const (
	Unknown State = iota // the evidence cannot be read, or is of another machine
	Alive
	Gone
	Unnamed // nothing names an owner, or the agent keeps no record of life
)

// Owner is the answer to "is it still running?".
type Owner struct {
	State State
	// Agent is nil if no agent is named.
	Agent *Agent
	// Reason is a clause, such as "claude (pid 172) is gone". It is empty for Unnamed.
	Reason string
	// PID is the agent's process, or 0 if that is not known.
	PID int
}

// Owners answers for one look at the processes. It reads each record once, and
// is safe for concurrent use. A last look takes a new one.
type Owners struct {
	look *proc.Snapshot

	mu      sync.Mutex
	records map[string]recordSet // by directory
}

// NewOwners reads nothing yet.
func NewOwners(look *proc.Snapshot) *Owners {
	return &Owners{look: look, records: map[string]recordSet{}}
}

// Named returns the agent with this name, or nil.
func Named(name string) *Agent {
	all := All()
	if i := slices.IndexFunc(all, func(a *Agent) bool { return a.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// Process says whether the agent's process is running. start is as the agent
// wrote it down. If it is empty, any process with that pid counts.
func (o *Owners) Process(a *Agent, pid int, start string) Owner {
	// A pid in another namespace is told from ours only by the agent's record.
	for _, dir := range a.Dir.Paths() {
		for _, r := range o.recordsIn(a, dir).all {
			if r.PID == pid && (start == "" || r.Start == start) && r.elsewhere() {
				return r.owner(a)
			}
		}
	}
	owner := a.process(pid, func(p proc.Process) bool { return p.StartedAt(start) })
	if owner.State == Gone && start != "" {
		return o.contained(owner, start)
	}
	return owner
}

// contained corrects the verdict on a process that runs in a container, where it has the pid that it wrote down.
func (o *Owners) contained(gone Owner, start string) Owner {
	own, err := o.look.Own(Variables())
	if err != nil {
		return gone.Agent.unknown(err)
	}
	for _, p := range own {
		if p.StartedAt(start) {
			if inner, nested := p.InnerPID(); nested && inner == gone.PID {
				return gone.Agent.running(p.PID)
			}
		}
	}
	return gone
}

// process judges a pid. is says whether the process that has it now can be the one that was meant.
func (a *Agent) process(pid int, is func(proc.Process) bool) Owner {
	switch p, err := proc.Find(pid); {
	case err == nil && is(p):
		return a.running(pid)
	case err == nil || errors.Is(err, proc.ErrGone):
		return Owner{Gone, a, fmt.Sprintf("%s (pid %d) is gone", a.Name, pid), pid}
	default:
		return a.unknown(err)
	}
}

func (a *Agent) running(pid int) Owner {
	return Owner{Alive, a, fmt.Sprintf("%s (pid %d) is running", a.Name, pid), pid}
}

func (a *Agent) unknown(err error) Owner {
	return Owner{State: Unknown, Agent: a, Reason: fmt.Sprintf("cannot tell whether %s is running: %v", a.Name, err)}
}

// Session says whether a session or thread of the agent is running. touched is
// the last change to what it left, or zero: a client that was already running
// then may have had this id before a /clear, and makes the answer Unknown.
func (o *Owners) Session(a *Agent, id string, touched time.Time) Owner {
	return o.session(a, a.Dir.Paths(), id, touched)
}

// client returns a process of this HOME that is one of the agent's programs.
func (o *Owners) client(a *Agent) (pid int, _ error) {
	own, err := o.look.Own(Variables())
	for _, p := range own {
		if !p.Homeless && Running(p.Process) == a {
			return p.PID, nil
		}
	}
	return 0, err
}

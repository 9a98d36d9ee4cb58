// Package owner is the one answer to "whose is it, and is that alive?". A kind
// gives it a [Clue], and reads no agent's record itself.
// It imports only agents, marker, store, sys and base.
package owner

import (
	"fmt"
	"sync"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/proc"
)

// Ref says whose an item is. Any field may be empty.
type Ref struct {
	// Agent is a name in [agents.All], and Session the id of one of its conversations.
	Agent, Session string
	// Run is the key of a review run.
	Run string
	// Other describes an owner that is no agent, such as a run's process.
	Other string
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

// Answer is who an owner is, and whether it is still running.
type Answer struct {
	State State
	// Agent is nil if no agent is named.
	Agent *agents.Agent
	// Session is empty, and PID is 0, if that is not known.
	Session string
	PID     int
	// Reason is a clause, such as "claude (pid 172) is gone". It is empty for Unnamed.
	Reason string
	// Active is when its session last did something, or zero. It is not looked up for an owner that is alive.
	Active time.Time
	// Made says that the session's own command is proved to have made the thing.
	Made bool
}

// Ref names the owner for an item.
func (a Answer) Ref() Ref {
	if a.Agent == nil {
		return Ref{}
	}
	return Ref{Agent: a.Agent.Name, Session: a.Session}
}

// Clue is what a thing shows of its owner: a [Session], a [PID], [Marks], a [Worktree], [Made], a [Lock] or a [Client].
type Clue interface{ follow(*Look) Answer }

// Look answers for one look at the processes. It reads each record once, and
// is safe for concurrent use. A last look takes a new one.
type Look struct {
	processes *proc.Snapshot

	mu          sync.Mutex
	records     map[string]recordSet   // by directory
	transcripts map[string]transcripts // by directory

	marked  func() (map[sessionKey][]proc.Own, error)
	clients func() (map[*agents.Agent][]proc.Process, error)
	markers func() *markers
	self    func() proc.Identity
}

// NewLook reads nothing yet.
func NewLook(processes *proc.Snapshot) *Look {
	l := &Look{processes: processes, records: map[string]recordSet{}, transcripts: map[string]transcripts{}}
	l.marked, l.clients = sync.OnceValues(l.indexMarked), sync.OnceValues(l.indexClients)
	l.markers, l.self = sync.OnceValue(readMarkers), sync.OnceValue(identifySelf)
	return l
}

// Of follows a clue to the owner.
func (l *Look) Of(c Clue) Answer { return c.follow(l) }

func running(a *agents.Agent, pid int) Answer {
	return Answer{State: Alive, Agent: a, Reason: fmt.Sprintf("%s (pid %d) is running", a.Name, pid), PID: pid}
}

func gone(a *agents.Agent, pid int) Answer {
	return Answer{State: Gone, Agent: a, Reason: fmt.Sprintf("%s (pid %d) is gone", a.Name, pid), PID: pid}
}

func unknown(a *agents.Agent, err error) Answer {
	return Answer{State: Unknown, Agent: a, Reason: fmt.Sprintf("cannot tell whether %s is running: %v", a.Name, err)}
}

// liveliest picks the answer that licenses least.
func liveliest(a, b Answer) Answer {
	rank := [...]int{Alive: 3, Unknown: 2, Gone: 1, Unnamed: 0}
	a.Active = later(a.Active, b.Active)
	b.Active = a.Active
	if rank[b.State] > rank[a.State] {
		return b
	}
	return a
}

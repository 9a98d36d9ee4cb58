package owner

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/proc"
)

// recordsOf returns the records that have a pid.
func (l *Look) recordsOf(a *agents.Agent, dirs []string, pid int) (all []record, err error) {
	for _, dir := range dirs {
		set := l.recordsIn(a, dir)
		if r, found := set.byPID[pid]; found {
			all = append(all, r)
		}
		err = cmp.Or(set.err, err)
	}
	return all, err
}

// PID is the process id in a thing's name. It goes by the start that the agent has on record, if any.
type PID struct {
	Agent *agents.Agent
	PID   int
}

func (c PID) follow(l *Look) Answer {
	a, pid := c.Agent, c.PID
	records, err := l.recordsOf(a, a.Dir.Paths(), pid)
	if err != nil {
		return unknown(a, err)
	}
	answer := Answer{State: Unnamed}
	for _, r := range records {
		answer = liveliest(answer, l.started(a, pid, r.Start))
	}
	if answer.State == Unnamed {
		answer = l.started(a, pid, "")
	}
	answer.Session = l.sessionOf(a, a.Dir.Paths(), pid, startedAt(""))
	for _, m := range l.markers().byStarted[pid] { // The pid may be that of a command.
		if m.Agent == a.Name {
			answer.Session = cmp.Or(answer.Session, m.ID)
		}
	}
	l.noteSession(&answer, a.Dir.Paths())
	return answer
}

// LeftBy returns the processes that have the marks of the client with this pid.
func (l *Look) LeftBy(a *agents.Agent, pid int) (left []proc.Process, _ error) {
	records, _ := l.recordsOf(a, a.Dir.Paths(), pid) // The verdict on the pid has any error.
	own, err := l.processes.Own(agents.Variables())
	for _, p := range own {
		marked := a.Marks.PIDs(p.Env)
		if slices.Contains(marked, pid) || len(marked) == 0 && slices.ContainsFunc(records, func(r record) bool {
			return r.Session != "" && strings.EqualFold(r.Session, p.Env[a.Marks.Session])
		}) {
			left = append(left, p.Process)
		}
	}
	return left, err
}

// Client stands for any of an agent's clients that was running at some time.
type Client struct {
	Agent *agents.Agent
	At    time.Time
}

func (c Client) follow(l *Look) Answer {
	a := c.Agent
	dirs := a.Dir.Paths()
	if _, err := l.recordsOf(a, dirs, 0); err != nil {
		return unknown(a, err)
	}
	own, err := l.processes.Own(agents.Variables())
	if err != nil {
		return unknown(a, err)
	}
	named, _ := l.clients()       // Its error is that of own.
	const slack = 2 * time.Second // The system gives the time of its boot in whole seconds.
	for _, p := range own {
		records, _ := l.recordsOf(a, dirs, p.PID)
		isClient := slices.ContainsFunc(named[a], func(client proc.Process) bool { return client.PID == p.PID }) ||
			slices.ContainsFunc(records, func(r record) bool { return p.StartedAt(r.Start) })
		if isClient && p.Began().Before(c.At.Add(slack)) {
			return running(a, p.PID)
		}
	}
	return Answer{State: Gone, Agent: a, Reason: "no " + a.Name + " from that time is running"}
}

// Recorded returns the agent whose record of life names this very process, whatever its program is called, or nil.
func (l *Look) Recorded(p proc.Process) *agents.Agent {
	for _, a := range agents.All() {
		if a.Life.Records == "" {
			continue
		}
		records, _ := l.recordsOf(a, a.Dir.Paths(), p.PID)
		if slices.ContainsFunc(records, func(r record) bool { return !r.elsewhere() && p.StartedAt(r.Start) }) {
			return a
		}
	}
	return nil
}

// client returns a process of this HOME that is one of the agent's programs.
func (l *Look) client(a *agents.Agent) (pid int, _ error) {
	clients, err := l.clients()
	if len(clients[a]) > 0 {
		return clients[a][0].PID, nil
	}
	return 0, err
}

// started says whether the agent's process is running. start is as the agent
// wrote it down. If it is empty, any process with that pid counts.
func (l *Look) started(a *agents.Agent, pid int, start string) Answer {
	// A pid in another namespace is told from ours only by the agent's record.
	records, _ := l.recordsOf(a, a.Dir.Paths(), pid)
	for _, r := range records {
		if (start == "" || r.Start == start) && r.elsewhere() {
			return r.owner(a)
		}
	}
	answer := process(a, pid, func(p proc.Process) bool { return p.StartedAt(start) })
	if answer.State == Gone && start != "" {
		return l.contained(answer, start)
	}
	return answer
}

// contained corrects the verdict on a process that runs in a container, where it has the pid that it wrote down.
func (l *Look) contained(gone Answer, start string) Answer {
	own, err := l.processes.Own(agents.Variables())
	if err != nil {
		return unknown(gone.Agent, err)
	}
	for _, p := range own {
		if p.StartedAt(start) {
			if inner, nested := p.InnerPID(); nested && inner == gone.PID {
				return running(gone.Agent, p.PID)
			}
		}
	}
	return gone
}

// process judges a pid. is says whether the process that has it now can be the one that was meant.
func process(a *agents.Agent, pid int, is func(proc.Process) bool) Answer {
	switch p, err := proc.Find(pid); {
	case err == nil && is(p):
		return running(a, pid)
	case err == nil || errors.Is(err, proc.ErrGone):
		return gone(a, pid)
	default:
		return unknown(a, err)
	}
}

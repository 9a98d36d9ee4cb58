package hook

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/owner/claim"
	"github.com/janitor/janitor/internal/owner/marker"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/proc"
)

// unknownAgent is the name of one that sends events, and is none of ours.
const unknownAgent = "unknown"

// mark keeps the session's marker. For most events that is one system call.
func (e Event) mark(ctx context.Context, user store.Store) error {
	makes := e.call.mayMake()
	if !makes && !e.notesProcesses() && e.Name != SessionStart && e.Name != sessionEnd {
		if err := marker.Beat(user, e.Session); !fsx.Missing(err) {
			return err
		}
	}
	a, process := e.agent()
	id := e.Session
	if process != nil && a.NamedForPID() {
		id = a.SessionOfPID(process.PID)
	}
	var made []marker.Claim
	err := marker.Update(ctx, user, id, func(m *marker.Marker) {
		m.Agent, m.Ended = a.Name, e.Name == sessionEnd
		if m.Dir == "" || e.Name == SessionStart {
			m.Dir = store.Text(e.Dir[:min(len(e.Dir), maxDir)])
		}
		// An agent that cannot be seen from here is still the owner, unless it is provably gone.
		if process != nil || m.Owner != nil && m.Owner.Check(m.Beat) == proc.Gone && e.Name == SessionStart {
			m.Owner = process
		}
		if makes {
			made = e.noteCall(m)
		}
		if process != nil && a.HidesChildren() && (e.after() || e.Name == SessionStart) {
			m.Started = e.started(a, process.PID, m.Started)
		}
	})
	return errors.Join(err, claim.NoteRepos(user, made...))
}

// maxDir is the longest path that a system call takes.
const maxDir = 4096

// notesProcesses reports whether the event ends a command of an agent whose children may lack marks.
func (e Event) notesProcesses() bool {
	if !e.after() || !e.call.isShell() {
		return false
	}
	a, _ := sender()
	return a != nil && a.HidesChildren()
}

// agent returns who has sent the event, and the process that the session lives and dies with.
func (e Event) agent() (*agents.Agent, *proc.Identity) {
	a, _ := sender()
	process := self()
	for _, marked := range agents.All() {
		if a == nil && (os.Getenv(marked.Marks.Session) == e.Session || process != nil && os.Getenv(marked.Marks.PID) == strconv.Itoa(process.PID)) {
			a = marked
		}
	}
	if a == nil || a == agents.Wrapped {
		return &agents.Agent{Name: unknownAgent}, nil
	}
	if a.Marks.PID == "" && process != nil && !isAgent(a, process.PID) {
		return a, nil // That pid is in the marks of an outer agent.
	}
	return a, process
}

func isAgent(a *agents.Agent, pid int) bool {
	p, err := proc.Find(pid)
	return err == nil && owner.Running(p) == a
}

// noteCall notes what a command is about to make, or at its end what it has made.
func (e Event) noteCall(m *marker.Marker) (made []marker.Claim) {
	key, command, dir := e.call.command(e.Dir)
	var intents, others []marker.Intent
	for _, in := range m.Pending {
		if in.Call == key {
			intents = append(intents, in)
		} else {
			others = append(others, in)
		}
	}
	m.Pending = others
	if !e.after() {
		m.Pending = append(others, claim.Intents(key, command, dir, time.Now())...)
		return nil
	}
	made = claim.Settle(intents, e.call.outcome(e.Name == toolFailed))
	for _, c := range made {
		m.Add(c)
	}
	return made
}

// started adds the client's children, and what the command that has ended left running, to those that still run.
func (e Event) started(a *agents.Agent, client int, all []marker.Started) []marker.Started {
	all = slices.DeleteFunc(all, func(s marker.Started) bool {
		if s.Start == 0 {
			return groupEnded(s.PID)
		}
		return proc.Process{PID: s.PID, Start: s.Start}.Ended()
	})
	hooks := slices.Collect(proc.Ancestors(os.Getpid()))
	for _, child := range proc.Children(client) {
		s := marker.Started{PID: child.PID, Start: child.Start}
		if !slices.ContainsFunc(hooks, s.Has) && !slices.Contains(all, s) {
			all = append(all, s)
		}
	}
	if leader := e.leader(a); leader > 1 && !groupEnded(leader) && len(hooks) > 0 {
		all = append(all, marker.Started{PID: leader, Seen: hooks[0].Start})
	}
	return all
}

func groupEnded(leader int) bool { return errors.Is(unix.Kill(-leader, 0), unix.ESRCH) }

// leader is the shell of the command that has ended, or 0. The agent's own words come after the command's.
func (e Event) leader(a *agents.Agent) (pid int) {
	if a.Hook.Leader == "" || !e.after() {
		return 0
	}
	for _, match := range regexp.MustCompile(a.Hook.Leader).FindAllStringSubmatch(e.call.result().Told, -1) {
		pid, _ = strconv.Atoi(match[1])
	}
	return pid
}

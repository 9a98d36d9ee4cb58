package owner

import (
	"os"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/owner/marker"
	"github.com/janitor/janitor/internal/sys/proc"
)

// This file finds the session of a process whose marks name none, from what the hook has noted.

// ofThisBoot reports whether the starts in a marker can be compared with those of the running processes.
func (l *Look) ofThisBoot(m *marker.Marker) bool {
	return m.Owner != nil && m.Owner.Boot == l.self().Boot && m.Owner.Namespace == l.self().Namespace
}

func identifySelf() proc.Identity {
	id, _ := proc.Identify(os.Getpid()) // Then no marker is of this boot.
	return id
}

// noted returns the marker that lists the process or its process session, or nil.
func (l *Look) noted(p proc.Process) *marker.Marker {
	for _, m := range slices.Concat(l.markers().byStarted[p.PID], l.markers().byStarted[p.Session]) {
		if l.ofThisBoot(m) && m.Owner.Start <= p.Start && slices.ContainsFunc(m.Started, func(s marker.Started) bool { return s.Has(p) }) {
			return m
		}
	}
	return nil
}

// Noted reports whether a hook has seen that an agent started the process.
func (l *Look) Noted(p proc.Process) bool { return l.noted(p) != nil }

// byStarter finds the client of an agent that gives what it starts no more than a flag.
func (l *Look) byStarter(a *agents.Agent, p proc.Process) Answer {
	answer := Answer{State: Unnamed, Agent: a}
	if m := l.noted(p); m != nil && m.Agent == a.Name {
		return byMarker(m)
	}
	for above := range proc.Ancestors(p.Parent) {
		for _, m := range l.markers().byOwner[above.PID] {
			if m.Agent == a.Name && l.ofThisBoot(m) && m.Owner.Start == above.Start {
				return byMarker(m)
			}
		}
		if Running(above) == a {
			return answer
		}
	}
	return l.byElimination(a, p)
}

// approval is how long a command may wait for the user's leave after its session's last heartbeat.
const approval = 10 * time.Minute

// byElimination proves the client of an orphan gone, though the hook never saw its command end.
func (l *Look) byElimination(a *agents.Agent, p proc.Process) Answer {
	answer := Answer{State: Unnamed, Agent: a}
	clients, err := l.clients()
	if err != nil {
		return answer
	}
	running := slices.ContainsFunc(clients[a], func(client proc.Process) bool { return client.Start <= p.Start })
	var ended []Answer
	for _, m := range l.markers().all {
		if m.Agent != a.Name || !l.ofThisBoot(m) || m.Owner.Start > p.Start {
			continue
		}
		switch life := byMarker(m); {
		case life.State != Gone:
			running = true
		case !m.Ended && p.Began().Sub(m.Beat) < approval:
			ended = append(ended, life)
		}
	}
	if len(ended) == 0 || running && !isWrapper(a, p) {
		return answer
	}
	if len(ended) > 1 {
		return Answer{State: Gone, Agent: a, Reason: "the " + a.Name + " that started it is gone"}
	}
	return ended[0]
}

// isWrapper reports whether p is the shell in which the agent runs a command. That is the client's own child for as long as the client lives.
func isWrapper(a *agents.Agent, p proc.Process) bool {
	args, _ := p.Args() // It may have ended.
	return a.Marks.Wrapper != "" && p.Session == p.PID && strings.Contains(strings.Join(args, " "), a.Marks.Wrapper)
}

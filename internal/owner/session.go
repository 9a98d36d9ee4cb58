package owner

import (
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/agents"
)

// Session is the id of a session or a thread in a thing's name. The answer has the id that it goes by now.
type Session struct {
	Agent *agents.Agent
	ID    string
	// Touched is the last change to the thing, or zero. A client that was already
	// running then may have had this id before a /clear, and makes the answer Unknown.
	Touched time.Time
}

func (s Session) follow(l *Look) Answer { return l.session(s, s.Agent.Dir.Paths()) }

// session looks for the agent's records of life in dirs.
func (l *Look) session(s Session, dirs []string) Answer {
	if s.ID == "" {
		return Answer{State: Unnamed, Agent: s.Agent}
	}
	m, err := l.markers().of(s.ID)
	if m != nil && m.Wrapped {
		return byMarker(m)
	}
	now := l.current(s.Agent, dirs, s.ID, m)
	if now != s.ID || m != nil && m.Owner != nil {
		s.Touched = time.Time{} // It is known which client had it.
	}
	answer := l.byAgent(s, dirs, m == nil)
	if now != s.ID {
		answer = liveliest(answer, l.byAgent(Session{Agent: s.Agent, ID: now}, dirs, false))
	}
	if m != nil {
		answer = liveliest(answer, byMarker(m))
	}
	if err != nil {
		answer = liveliest(answer, unknown(s.Agent, err))
	}
	answer.Session = now
	return answer
}

// byAgent goes by what the agent itself leaves. guess allows any process with the pid in an id to count.
func (l *Look) byAgent(s Session, dirs []string, guess bool) Answer {
	answer := Answer{State: Unnamed, Agent: s.Agent}
	pid, err := strconv.Atoi(strings.TrimPrefix(s.ID, s.Agent.Name+"-"))
	switch {
	case s.Agent.Life.Locks != "":
		answer = l.byLock(s.Agent, dirs, s.ID)
	case s.Agent.Life.Records != "":
		answer = l.byRecords(s.Agent, dirs, s.ID, s.Touched)
	case s.Agent.NamedForPID() && guess && err == nil:
		answer = l.started(s.Agent, pid, "")
	}
	answer.Session = s.ID
	l.noteSession(&answer, dirs)
	return answer
}

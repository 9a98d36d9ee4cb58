package owner

import (
	"time"

	"github.com/janitor/janitor/internal/agents"
)

// Session is the id of a session or a thread in a thing's name.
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
	answer := Answer{State: Unnamed, Agent: s.Agent}
	switch {
	case s.ID == "":
	case s.Agent.Life.Locks != "":
		answer = l.byLock(s.Agent, dirs, s.ID)
	case s.Agent.Life.Records != "":
		answer = l.byRecords(s.Agent, dirs, s.ID, s.Touched)
	}
	answer.Session = s.ID
	l.noteSession(&answer, dirs)
	return answer
}

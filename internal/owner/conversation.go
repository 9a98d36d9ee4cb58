package owner

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/proc"
)

// Conversation returns the session of a running client, and the last change to its transcript. It goes by the
// client's record, or by the session's lock among the files that it writes. Either result is zero if it is not known.
func (l *Look) Conversation(a *agents.Agent, client proc.Process, writes []proc.Written) (session string, spoke time.Time) {
	var sessions []string
	for _, dir := range a.Dir.Paths() {
		for _, r := range l.recordsIn(a, dir).all {
			if r.PID == client.PID && !r.elsewhere() && client.StartedAt(r.Start) {
				sessions = append(sessions, r.Session)
			}
		}
		for _, w := range writes {
			if id, isLock := strings.CutSuffix(filepath.Base(w.Path), ".lock"); isLock && a.Life.Locks != "" && filepath.Dir(w.Path) == filepath.Join(dir, a.Life.Locks) {
				sessions = append(sessions, id)
			}
		}
	}
	for _, session = range sessions {
		answer := Answer{State: Gone, Agent: a, Session: session}
		l.noteSession(&answer, a.Dir.Paths())
		if answer.State == Unknown {
			return session, time.Time{}
		}
		spoke = later(spoke, answer.Active)
	}
	return session, spoke
}

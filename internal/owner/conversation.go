package owner

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/proc"
)

// Conversation returns the session of a running client, and the last change to its transcript.
// writes is what the client has open for writing. Either result is zero if it is not known.
func (l *Look) Conversation(a *agents.Agent, client proc.Process, writes []proc.Written) (session string, spoke time.Time) {
	for _, dir := range a.Dir.Paths() {
		for _, r := range l.recordsIn(a, dir).all {
			if r.PID == client.PID && !r.elsewhere() && client.StartedAt(r.Start) {
				session = r.Session
			}
		}
		// Codex has no record, but keeps its transcript open.
		for _, w := range writes {
			if fsx.Within(w.Path, filepath.Join(dir, "sessions")) && strings.HasSuffix(w.Path, ".jsonl") {
				spoke = later(spoke, w.Changed)
			}
		}
	}
	recorded := Answer{Agent: a, Session: session}
	l.noteSession(&recorded, a.Dir.Paths())
	return session, later(spoke, recorded.Active)
}

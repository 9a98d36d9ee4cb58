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
	heard := func(at time.Time) {
		if at.After(spoke) {
			spoke = at
		}
	}
	for _, dir := range a.Dir.Paths() {
		for _, r := range l.recordsIn(a, dir).all {
			if r.PID == client.PID && !r.elsewhere() && client.StartedAt(r.Start) {
				session = r.Session
			}
		}
		// Claude Code opens its transcript for each line, and Codex keeps its own open.
		projects, _ := fsx.Names(filepath.Join(dir, "projects"))
		for _, project := range projects {
			if info, err := fsx.Stat(filepath.Join(dir, "projects", project, session+".jsonl")); err == nil && session != "" {
				heard(info.ModTime())
			}
		}
		for _, w := range writes {
			if fsx.Within(w.Path, filepath.Join(dir, "sessions")) && strings.HasSuffix(w.Path, ".jsonl") {
				heard(w.Changed)
			}
		}
	}
	return session, spoke
}

// Package hook ties runs and session markers to a coding agent: it answers the agent's hook
// events, stands in for them under `session exec`, and installs the hook and the skill.
// It imports only agents, owner, lease, store, git, proc and helpers.
package hook

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/internal/store"
)

// maxSession keeps an odd value from making a marker oversized.
const maxSession = 256

// Session is the id of the agent session that this process works for, if any.
func Session() string { return clip(owner.CallerSession()) }

func clip(session string) string {
	return strings.ToValidUTF8(session[:min(len(session), maxSession)], "?")
}

// Run is a run of an agent session.
type Run struct {
	CommonDir string
	// Marker has the record, and is not evidence for a verdict.
	*lease.Marker
}

// RunsIn returns the session's runs in one repository.
func RunsIn(commonDir, session string) ([]Run, error) {
	listing, err := lease.List(commonDir)
	var runs []Run
	for _, key := range listing.Keys {
		if m := lease.Peek(commonDir, key); m != nil && m.Session == session {
			runs = append(runs, Run{commonDir, m})
		}
	}
	return runs, err
}

// Runs returns the session's runs wherever it began them. here is a repository
// to look in besides, as a sandbox may have kept `run begin` from noting it.
func Runs(user store.Store, session, here string) ([]Run, error) {
	dirs, err := user.OfSession(session).List()
	if here != "" && !slices.Contains(dirs, here) {
		dirs = append(dirs, here)
	}
	var runs []Run
	for _, dir := range dirs {
		more, listErr := RunsIn(dir, session)
		if runs = append(runs, more...); err == nil {
			err = listErr
		}
	}
	return runs, err
}

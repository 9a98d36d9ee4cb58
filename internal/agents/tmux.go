package agents

import (
	"slices"
	"strings"
)

// Tmux is how an agent shows in tmux.
type Tmux struct {
	// Patterns are globs for the names of its sessions. One with a colon is for SERVER:SESSION.
	Patterns []string
	// Roles says that launchers run it in sessions named TASK-creator-NAME and TASK-reviewer-NAME.
	Roles bool
	// Exit is what ends it, typed at its prompt.
	Exit string
}

func (a *Agent) roleSuffixes() []string { return []string{"-creator-" + a.Name, "-reviewer-" + a.Name} }

// TmuxPatterns returns the globs for all agents' sessions.
func TmuxPatterns() []string {
	return collect(func(a *Agent) []string {
		patterns := slices.Clone(a.Tmux.Patterns)
		if a.Tmux.Roles {
			for _, suffix := range a.roleSuffixes() {
				patterns = append(patterns, "*"+suffix)
			}
		}
		return patterns
	})
}

// ExitOfSession is the exit command of the agent that has a role in the session's name, or "".
func ExitOfSession(name string) string {
	for _, a := range All() {
		if slices.ContainsFunc(a.roleSuffixes(), func(suffix string) bool { return strings.HasSuffix(name, suffix) }) {
			return a.Tmux.Exit
		}
	}
	return ""
}

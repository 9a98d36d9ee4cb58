package owner

import (
	"maps"
	"slices"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/owner/marker"
)

// Made is a directory that a session's own command may have made, with no symlink on the way to it.
type Made struct{ Path string }

func (d Made) follow(l *Look) Answer { return l.byClaim(d.Path, "") }

// MadeDirs returns the paths at which a session has made a directory that is no worktree. Any may be another's by now.
func (l *Look) MadeDirs() []string {
	paths := map[string]bool{}
	for _, m := range l.markers().all {
		for _, c := range m.Claims {
			if c.Entry == "" {
				paths[string(c.Path)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(paths))
}

// byClaim finds who made the very thing that is at path. entry is its git dir, if it is a worktree.
func (l *Look) byClaim(path, entry string) Answer {
	answer := Answer{State: Unnamed}
	var hooked, wrapped []Answer
	for _, m := range l.markers().byClaim[path] {
		switch made := slices.ContainsFunc(m.Claims, func(c marker.Claim) bool { return string(c.Path) == path && string(c.Entry) == entry && c.Holds() }); {
		case made && m.Wrapped:
			wrapped = append(wrapped, l.ofMarker(m))
		case made:
			hooked = append(hooked, l.ofMarker(m))
		}
	}
	// Twins have raced for one path, and only one of them has made it.
	if slices.ContainsFunc(hooked, func(other Answer) bool { return other.Session != hooked[0].Session }) {
		return answer
	}
	// A hooked agent may run under `session exec`, and then both have.
	for _, maker := range slices.Concat(hooked, wrapped) {
		if !answer.Made {
			answer = maker
		}
		answer = liveliest(answer, maker)
		answer.Made = true
	}
	return answer
}

// workingIn finds the agent's sessions that began in dir.
func (l *Look) workingIn(a *agents.Agent, dir string) Answer {
	answer := Answer{State: Unnamed}
	for _, m := range l.markers().byDir[dir] {
		if m.Agent == a.Name {
			answer = liveliest(answer, l.ofMarker(m))
		}
	}
	for _, home := range a.Dir.Paths() {
		for _, id := range l.recordsIn(a, home).byDir[dir] {
			answer = liveliest(answer, l.Of(Session{Agent: a, ID: id}))
		}
	}
	return answer
}

package owner

import (
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/owner/marker"
	"github.com/janitor/janitor/internal/sys/git"
)

// forgetAfter is how long the marker of a session that has left nothing is kept, if its end cannot be proved.
const forgetAfter = 30 * human.Day

// Spent returns the markers of the sessions that have ended and of which nothing is left. scratch has the ids of those that have left files.
func (l *Look) Spent(scratch []Session, now time.Time) (spent []*marker.Marker, _ error) {
	all := l.markers().all
	if len(all) == 0 {
		return nil, nil
	}
	own, err := l.processes.Own(agents.Variables())
	if err != nil {
		return nil, err
	}
	left := map[string]bool{}
	keep := func(id string) { left[strings.ToLower(id)] = true }
	for _, p := range own {
		keep(l.Of(Marks(p)).Session)
		keep(p.Env[agents.SessionVariable])
	}
	for _, s := range scratch {
		keep(l.Of(s).Session)
	}
	lives := make([]Answer, len(all))
	for i, m := range all {
		lives[i] = l.ofMarker(m)
		if l.hasLeft(m, lives[i].Session) || lives[i].State == Alive || lives[i].State != Gone && now.Sub(m.Beat) < forgetAfter {
			keep(lives[i].Session)
		}
	}
	for i, m := range all {
		if !left[strings.ToLower(lives[i].Session)] {
			spent = append(spent, m)
		}
	}
	return spent, nil
}

// hasLeft reports whether what the session has made, the agent's record of it or the worktree that it has locked is still there.
func (l *Look) hasLeft(m *marker.Marker, id string) bool {
	a := agentOf(m)
	if slices.ContainsFunc(m.Claims, func(c marker.Claim) bool { return !c.Vanished() }) ||
		slices.ContainsFunc(a.Dir.Paths(), func(dir string) bool { return l.recordsIn(a, dir).bySession[strings.ToLower(id)] != nil }) {
		return true
	}
	repo, err := git.Locate(string(m.Dir))
	if err != nil || m.Dir == "" || repo.GitDir == repo.CommonDir {
		return false
	}
	clue := Worktree{GitDir: repo.GitDir, Path: repo.WorkTree}
	if a.Keeps(repo.WorkTree) {
		clue.Keeper = a
	}
	return l.Of(clue).Session == id
}

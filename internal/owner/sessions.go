package owner

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// Known is a session that is on record, whether or not it has left anything.
type Known struct {
	Agent *agents.Agent
	ID    string
	// Dir is where it began, or "".
	Dir string
}

// Sessions lists the sessions on record. One may be there twice. With an error, there may be more.
func (l *Look) Sessions() (all []Known, err error) {
	err = l.markers().err
	for _, m := range l.markers().all {
		a := agentOf(m)
		all = append(all, Known{a, l.current(a, a.Dir.Paths(), m.ID, m), string(m.Dir)})
	}
	for _, a := range agents.All() {
		for _, dir := range a.Dir.Paths() {
			set := l.recordsIn(a, dir)
			for _, r := range set.all {
				all = append(all, Known{a, r.Session, r.Dir})
			}
			locked, lockErr := lockedIn(a, dir)
			all, err = append(all, locked...), errors.Join(err, set.err, lockErr)
		}
	}
	return slices.DeleteFunc(all, func(k Known) bool { return k.ID == "" }), err
}

func lockedIn(a *agents.Agent, dir string) (all []Known, _ error) {
	if a.Life.Locks == "" {
		return nil, nil
	}
	names, err := fsx.Names(filepath.Join(dir, a.Life.Locks))
	for _, name := range names {
		if id, isLock := strings.CutSuffix(name, ".lock"); isLock && !strings.HasPrefix(id, ".") {
			all = append(all, Known{Agent: a, ID: id})
		}
	}
	return all, err
}

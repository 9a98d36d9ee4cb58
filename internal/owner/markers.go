package owner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/owner/marker"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/proc"
)

// markers is the session markers, each list with the last active first. With an error, there are more.
type markers struct {
	user store.Store
	all  []*marker.Marker
	byID map[string]*marker.Marker
	// byOwner and byStarted go by a pid, and byDir and byClaim by a path.
	byOwner, byStarted map[int][]*marker.Marker
	byDir, byClaim     map[string][]*marker.Marker
	err                error
}

func readMarkers() *markers {
	set := &markers{
		byID: map[string]*marker.Marker{}, byOwner: map[int][]*marker.Marker{}, byStarted: map[int][]*marker.Marker{},
		byDir: map[string][]*marker.Marker{}, byClaim: map[string][]*marker.Marker{},
	}
	if set.user, set.err = store.OfUser(); set.err == nil {
		set.all, set.err = marker.List(set.user)
	}
	for _, m := range set.all {
		set.byID[strings.ToLower(m.ID)] = m
		set.byDir[string(m.Dir)] = append(set.byDir[string(m.Dir)], m)
		if m.Owner != nil {
			set.byOwner[m.Owner.PID] = append(set.byOwner[m.Owner.PID], m)
		}
		for _, s := range m.Started {
			set.byStarted[s.PID] = append(set.byStarted[s.PID], m)
		}
		for _, c := range m.Claims {
			set.byClaim[string(c.Path)] = append(set.byClaim[string(c.Path)], m)
		}
	}
	return set
}

// of returns a session's marker, or nil if it has none.
func (set *markers) of(id string) (*marker.Marker, error) {
	m := set.byID[strings.ToLower(id)]
	if m != nil || set.err == nil {
		return m, nil
	}
	if _, err := marker.Read(set.user, id); !fsx.Missing(err) {
		return nil, err
	}
	return nil, nil
}

// agentOf is the agent of a marker. One that janitor does not know has only a name.
func agentOf(m *marker.Marker) *agents.Agent {
	if a := agents.Named(m.Agent); a != nil && !m.Wrapped {
		return a
	}
	return &agents.Agent{Name: m.Agent}
}

// byMarker is what a marker alone says of its session.
func byMarker(m *marker.Marker) (answer Answer) {
	a := agentOf(m)
	switch {
	case m.Owner != nil:
		answer = byIdentity(a, m)
	case m.Ended:
		answer = Answer{State: Gone, Agent: a, Reason: "its session has ended"}
	default:
		answer = Answer{State: Unnamed, Agent: a}
	}
	answer.Session, answer.Active = m.ID, m.Beat
	return answer
}

func byIdentity(a *agents.Agent, m *marker.Marker) Answer {
	switch pid := m.Owner.PID; m.Owner.Check(m.Beat) {
	case proc.Running:
		return running(a, pid)
	case proc.Gone:
		return gone(a, pid)
	case proc.Elsewhere:
		return unknown(a, fmt.Errorf("its pid %d is of another machine or container", pid))
	default:
		return unknown(a, errors.New("its process cannot be read"))
	}
}

// ofMarker is all that is known of a marker's session.
func (l *Look) ofMarker(m *marker.Marker) Answer { return l.Of(Session{Agent: agentOf(m), ID: m.ID}) }

// sessionOf returns the latest session of the client with this pid, or "". fits says whether
// a client with some start can be the one that is meant: the pid may have been given again.
func (l *Look) sessionOf(a *agents.Agent, dirs []string, pid int, fits func(start string) bool) (id string) {
	if a.NamedForPID() {
		return a.SessionOfPID(pid)
	}
	for _, dir := range dirs {
		if r, found := l.recordsIn(a, dir).byPID[pid]; found && fits(r.Start) {
			id = cmp.Or(id, r.Session)
		}
	}
	for _, m := range l.markers().byOwner[pid] {
		if m.Agent == a.Name && !m.Wrapped && fits(strconv.FormatUint(m.Owner.Start, 10)) {
			return cmp.Or(id, m.ID)
		}
	}
	return id
}

// startsCompare orders two starts, and says whether it could: on macOS, agents write a date.
func startsCompare(a, b string) (order int, ok bool) {
	x, errX := strconv.ParseUint(a, 10, 64)
	y, errY := strconv.ParseUint(b, 10, 64)
	return cmp.Compare(x, y), errX == nil && errY == nil
}

// startedAt fits the client that has this start.
func startedAt(start string) func(string) bool {
	return func(other string) bool {
		order, ok := startsCompare(other, start)
		return !ok || order == 0
	}
}

// startedBy fits a client that can have started p.
func startedBy(p proc.Process) func(string) bool {
	return func(other string) bool {
		order, ok := startsCompare(other, strconv.FormatUint(p.Start, 10))
		return !ok || order <= 0
	}
}

// current is the id that a session goes by now. After a /clear its client has another, and keeps all that it had.
func (l *Look) current(a *agents.Agent, dirs []string, id string, m *marker.Marker) string {
	if a.Life.Records == "" || slices.ContainsFunc(dirs, func(dir string) bool { return l.recordsIn(a, dir).bySession[strings.ToLower(id)] != nil }) {
		return id
	}
	if m != nil && m.Owner != nil {
		return cmp.Or(l.sessionOf(a, dirs, m.Owner.PID, startedAt(strconv.FormatUint(m.Owner.Start, 10))), id)
	}
	marked, _ := l.marked() // The verdict has any error.
	for _, p := range marked[sessionKey{a, strings.ToLower(id)}] {
		pids := a.Marks.PIDs(p.Env)
		if now := l.sessionOf(a, dirs, pids[len(pids)-1], startedBy(p.Process)); now != "" {
			return now
		}
	}
	return id
}

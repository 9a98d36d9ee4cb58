package owner

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/proc"
)

// Marks is the variables that agents gave to a process. They are inherited, so
// they may name several owners, and the answer is Gone only if all of them are.
type Marks proc.Own

func (m Marks) follow(l *Look) Answer {
	p := proc.Own(m)
	if len(p.Env) == 0 || agents.Signature(p.Env) == "" {
		if noted := l.noted(p.Process); noted != nil {
			return l.ofMarker(noted)
		}
		return Answer{State: Unnamed}
	}
	var named []Answer
	for _, a := range agents.All() {
		named = append(named, l.byMarksOf(a, p)...)
	}
	if wrapper, _ := l.markers().of(p.Env[agents.SessionVariable]); wrapper != nil {
		innermost := wrapper.Outer == agents.OuterSignature(p.Env)
		// A flag that was there before the session began, or that its own program gives, names nobody else.
		named = slices.DeleteFunc(named, func(a Answer) bool { return a.State == Unnamed && (innermost || a.Agent.Name == wrapper.Agent) })
		if innermost {
			named = slices.Insert(named, 0, byMarker(wrapper))
		}
	}
	answer, rank := Answer{State: Unnamed}, [...]int{Alive: 3, Unknown: 2, Unnamed: 1, Gone: 0}
	for _, next := range named {
		if answer.Agent == nil || rank[next.State] > rank[answer.State] || next.State == Alive && startedLater(next.PID, answer.PID) {
			answer = next
		}
	}
	return answer
}

// startedLater reports whether one running agent is the inner of two.
func startedLater(pid, than int) bool {
	p, err := proc.Find(pid)
	other, otherErr := proc.Find(than)
	return err == nil && otherErr == nil && p.Start > other.Start
}

// byMarksOf returns the owners that one agent's marks name.
func (l *Look) byMarksOf(a *agents.Agent, p proc.Own) (named []Answer) {
	pids, id := a.Marks.PIDs(p.Env), p.Env[a.Marks.Session]
	switch {
	case !a.Marks.In(p.Env):
		return nil
	case len(pids) == 0 && a.Hook.OwnSession:
		return []Answer{l.byStarter(a, p.Process)}
	case len(pids) == 0:
		return []Answer{l.session(Session{a, id, p.Began()}, dirsOf(a, p.Env))}
	}
	dirs := dirsOf(a, p.Env)
	for _, pid := range slices.Backward(pids) { // The last is that of the nearest client.
		// The id in the marks is out of date after a /clear.
		now := cmp.Or(l.sessionOf(a, dirs, pid, startedBy(p.Process)), id)
		answer := l.markedPID(a, p, pid)
		answer.Session = now
		named = append(named, l.resumed(l.resumed(answer, dirs, now), dirs, id))
	}
	return named
}

func (l *Look) markedPID(a *agents.Agent, p proc.Own, pid int) Answer {
	answer := parentOf(a, p.Process, pid)
	// In an agent's sandbox, the mark is a pid from outside it.
	records, _ := l.recordsOf(a, dirsOf(a, p.Env), pid)
	for _, r := range records {
		if answer.State == Gone && r.elsewhere() {
			return r.owner(a)
		}
	}
	return answer
}

// resumed corrects the answer on a client that is gone, if another now runs its session.
func (l *Look) resumed(answer Answer, dirs []string, id string) Answer {
	if answer.State != Gone || id == "" {
		return answer
	}
	for _, dir := range dirs {
		for _, r := range l.recordsIn(answer.Agent, dir).bySession[strings.ToLower(id)] {
			client := r.life()
			client.Session = r.Session
			answer = liveliest(answer, client)
		}
	}
	return answer
}

// dirsOf is everywhere that the agent of a process with this environment may keep its records.
func dirsOf(a *agents.Agent, env map[string]string) []string {
	dirs := a.Dir.Paths()
	if dir := env[a.Dir.Variable]; filepath.IsAbs(dir) {
		dirs = append(dirs, filepath.Join(dir, a.Dir.Below))
	}
	return dirs
}

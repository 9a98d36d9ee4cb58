package owner

import (
	"path/filepath"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/proc"
)

// Marks is the variables that agents gave to a process. They are inherited, so
// they may name several owners, and the answer is Gone only if all of them are.
type Marks proc.Own

func (m Marks) follow(l *Look) Answer {
	p := proc.Own(m)
	answer, rank := Answer{State: Unnamed}, [...]int{Alive: 3, Unknown: 2, Unnamed: 1, Gone: 0}
	consider := func(next Answer) {
		if answer.Agent == nil || rank[next.State] > rank[answer.State] {
			answer = next
		}
	}
	for _, a := range agents.All() {
		pids := a.Marks.PIDs(p.Env)
		for _, pid := range pids {
			consider(l.resumed(l.markedPID(a, p, pid), p))
		}
		if len(pids) == 0 && a.Marks.In(p.Env) {
			consider(l.session(Session{a, p.Env[a.Marks.Session], p.Began()}, dirsOf(a, p.Env)))
		}
	}
	if answer.Agent != nil {
		answer.Session = p.Env[answer.Agent.Marks.Session]
	}
	return answer
}

func (l *Look) markedPID(a *agents.Agent, p proc.Own, pid int) Answer {
	answer := parentOf(a, p.Process, pid)
	// In an agent's sandbox, the mark is a pid from outside it.
	for _, dir := range dirsOf(a, p.Env) {
		for _, r := range l.recordsIn(a, dir).all {
			if answer.State == Gone && r.PID == pid && r.elsewhere() {
				return r.owner(a)
			}
		}
	}
	return answer
}

// resumed corrects the answer on a client that is gone, if another now runs its session.
func (l *Look) resumed(answer Answer, p proc.Own) Answer {
	a := answer.Agent
	id := p.Env[a.Marks.Session]
	if answer.State != Gone || id == "" {
		return answer
	}
	for _, dir := range dirsOf(a, p.Env) {
		for _, r := range l.recordsIn(a, dir).all {
			if strings.EqualFold(r.Session, id) {
				answer = liveliest(answer, r.life())
			}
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

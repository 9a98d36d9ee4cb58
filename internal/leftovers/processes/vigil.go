package processes

import (
	"path/filepath"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sys/proc"
)

// watch has the configs that list MCP servers, so that the vigil knows a new one.
func watch(env *kind.Env) (places []kind.Place) {
	if !section.In(env.Config).Reap {
		return nil
	}
	for _, path := range owner.ServerLists() {
		places = append(places, kind.Place{Dir: filepath.Dir(path), Has: func(name string) bool { return name == filepath.Base(path) }, News: func(kind.Change) bool { return true }})
	}
	return places
}

// lookout notices an MCP server or a command that loses its agent, so that the one ends at
// once, and the other is watched from then on. Not every agent leaves a
// file when it starts, so it lists the pids each time, and reads only the new ones.
type lookout struct {
	configured owner.Servers
	// servers is as they were first seen.
	servers map[int]proc.Process
	// commands has those whose parent is an agent.
	commands map[int]proc.Process
	// looks counts how often a pid has been listed.
	looks map[int]int
}

// readings is how often a new process is read: at first it may not have run its program yet.
const readings = 2

// vigil starts from the sweep's own look, so that no death falls between the two.
func vigil(env *kind.Env, _ []*kind.Item) func() bool {
	l := &lookout{servers: map[int]proc.Process{}, commands: map[int]proc.Process{}}
	l.configured, _ = owner.ReadServers() // The scan has reported any trouble, as it has with the look.
	if look, err := env.Processes(); err == nil {
		all, _ := look.Own(agents.Variables())
		l.note(all)
	}
	return l.called
}

func (l *lookout) called() bool {
	if orphaned(l.servers) || orphaned(l.commands) {
		return true
	}
	looks := make(map[int]int, len(l.looks))
	born, _ := proc.ReadAll(agents.Variables(), func(pid int) bool { // The scheduled sweep reports a failure.
		looks[pid] = l.looks[pid] + 1
		return looks[pid] <= readings
	})
	l.looks = looks
	for _, p := range l.note(born) {
		// Its agent may have come and gone since the last call.
		if _, below := l.servers[p.Parent]; !below {
			if !underAgent(p) {
				return true
			}
		}
	}
	return false
}

// orphaned reports whether one of the processes has another parent by now. It forgets those that have ended.
func orphaned(all map[int]proc.Process) bool {
	for pid, was := range all {
		if now, err := proc.Find(pid); err != nil || now.Start != was.Start {
			delete(all, pid)
		} else if now.Parent != was.Parent {
			return true
		}
	}
	return false
}

func underAgent(p proc.Process) bool {
	parent, err := proc.Find(p.Parent)
	return err == nil && owner.Running(parent) != nil
}

// note returns the servers that it did not know.
func (l *lookout) note(all []proc.Own) (added []proc.Process) {
	for _, p := range all {
		switch _, known := l.servers[p.PID]; {
		case known || p.Outside:
		case !p.Homeless && l.isServer(p):
			l.servers[p.PID], added = p.Process, append(added, p.Process)
		case (p.Blank || agents.Signature(p.Env) != "") && underAgent(p.Process):
			l.commands[p.PID] = p.Process
		}
	}
	return added
}

func (l *lookout) isServer(p proc.Own) bool {
	if marked := markedServer(p.Env) != nil; marked || len(l.configured) == 0 {
		return marked
	}
	args, _ := p.Args() // It may just have ended.
	return l.configured.Of(args) != nil
}

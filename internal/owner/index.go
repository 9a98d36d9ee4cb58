package owner

import (
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/sys/proc"
)

// These indexes are made once in a look, so that a question does not cost a pass over all processes.

type sessionKey struct {
	agent *agents.Agent
	id    string
}

// indexMarked lists the processes that have both a session and a pid in their marks.
func (l *Look) indexMarked() (map[sessionKey][]proc.Own, error) {
	own, err := l.processes.Own(agents.Variables())
	index, all := map[sessionKey][]proc.Own{}, agents.All()
	for _, p := range own {
		for _, a := range all {
			if id := p.Env[a.Marks.Session]; id != "" && !p.Homeless && len(a.Marks.PIDs(p.Env)) > 0 {
				key := sessionKey{a, strings.ToLower(id)}
				index[key] = append(index[key], p)
			}
		}
	}
	return index, err
}

// indexClients lists the processes of this HOME that are an agent by their name.
func (l *Look) indexClients() (map[*agents.Agent][]proc.Process, error) {
	own, err := l.processes.Own(agents.Variables())
	named := make([]*agents.Agent, len(own))
	parallel.Batches(len(own), func(i int) { named[i] = RunningWith(own[i].Process, l.processes.Args(own[i].Process)) })
	index := map[*agents.Agent][]proc.Process{}
	for i, a := range named {
		if a != nil && !own[i].Homeless {
			index[a] = append(index[a], own[i].Process)
		}
	}
	return index, err
}

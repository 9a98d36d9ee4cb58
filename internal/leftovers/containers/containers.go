// Package containers is the kind of compose projects, dev containers and the lone containers of agents'
// tools, with their volumes. They belong to no repository, so the user's store journals them.
// It imports only kind, inuse, agents, discover and what those import.
package containers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/inuse"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sys/engine"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/report"
)

const kindName = "containers"

type settings struct {
	Reap    bool `toml:"reap" repo:"stricter"`
	Volumes bool `toml:"volumes" repo:"stricter"`
}

var section = &config.Section[settings]{Key: kindName, Default: func() settings { return settings{} }}

// Kind is the containers of agents' worktrees and sessions.
var Kind = &kind.Kind{
	Name:        kindName,
	Doc:         "containers of dead worktrees and agents",
	About:       report.About{Impact: "Each holds its memory, its ports and its volumes until it is stopped and removed.", Memory: true},
	Settings:    []config.Part{section},
	ScanMachine: scan,
	Removers:    []*kind.Remover{stopRemover, endRemover, volumeRemover},
	Enabled:     func(c *config.Config) bool { return section.In(c).Reap },
}

// survey is one look at the engines, and at all that bears on their containers.
type survey struct {
	env    *kind.Env
	owners *owner.Look
	table  *proc.Table
	// before is what earlier looks have noted, and after what this one notes.
	before, after notes
	// trashed has the names of the tickets of what sweeps have taken.
	trashed []string
	// containers is those that are not in the trash.
	containers []*engine.Container
	stacks     []*stack
}

func scan(ctx context.Context, env *kind.Env) (items []kind.Item, _ error) {
	listings, listErr := inuse.Containers(ctx, env)
	var local []engine.Engine
	for _, l := range listings {
		if l.Engine.Local() {
			local = append(local, l.Engine)
			continue
		}
		it := kind.Item{Rule: "engine", Target: l.Engine.String()}
		it.Judged(report.Foreign, "the engine is not local, so its paths prove nothing here and it is never asked")
		items = append(items, it)
	}
	if len(local) == 0 {
		return items, listErr
	}
	s, err := newSurvey(ctx, env, listings)
	if err != nil {
		return items, errors.Join(listErr, err)
	}
	for _, st := range s.stacks {
		s.place(ctx, st)
	}
	err = s.pair()
	s.measure(ctx)
	for _, st := range s.stacks {
		if st.isItem() {
			items = append(items, s.item(st))
		}
	}
	volumes, volumesErr := s.volumes(ctx, local)
	items = append(items, volumes...)
	s.save(listErr == nil)
	items = slices.DeleteFunc(items, func(it kind.Item) bool { return !env.Wants(it.Target) })
	s.weigh(ctx, items)
	for i := range items {
		if items[i].Verdict != report.Dead {
			continue
		}
		// Owners and clients are processes.
		if blind := inuse.Sighted(ctx, env); blind != nil {
			items[i].Judged(report.Unknown, blind.Error())
			err = blind
		}
	}
	return items, errors.Join(listErr, err, volumesErr)
}

func newSurvey(ctx context.Context, env *kind.Env, listings []engine.Listing) (_ *survey, err error) {
	s := &survey{env: env, before: loadNotes(env), after: newNotes()}
	if s.trashed, err = tickets(env); err != nil {
		return nil, err
	}
	for _, l := range listings {
		s.containers = append(s.containers, l.Containers...)
	}
	s.containers = slices.DeleteFunc(s.containers, func(c *engine.Container) bool { return !c.Up() && slices.Contains(s.trashed, memberOf(c).ticket()) })
	s.stacks = group(s.containers)
	if s.owners, err = env.Owners(); err != nil || len(s.stacks) == 0 {
		return s, err
	}
	processes, _ := env.Processes() // The owners have had its error.
	s.table, err = processes.Table(ctx)
	return s, err
}

func (s *survey) item(st *stack) kind.Item {
	st.forced, st.urge = s.env.Forces(st.target), s.env.Urged[st.target]
	j := judge(st.evidence)
	it := kind.Item{
		Rule: st.rule, Target: st.target, Owner: st.owner, Ports: st.ports(), Config: st.config, Remover: stopRemover, Unleased: true,
		Cost: kind.Cost{Memory: st.memory}, Started: st.command, Serves: j.serves,
	}
	record := &stopped{Engine: st.members[0].Engine, Project: st.project}
	var names []string
	for _, c := range st.members {
		it.Names, it.Provides = append(it.Names, targetPrefix+c.Name), append(it.Provides, kind.Container(c.ID))
		names, record.Members = append(names, c.Name), append(record.Members, memberOf(c))
		it.Stamp += fmt.Sprintln(c.ID, c.Up(), c.State.StartedAt.UnixNano())
		if c.HostConfig.AutoRemove {
			it.Loses = kindName
		}
	}
	if !slices.ContainsFunc(st.members, func(c *engine.Container) bool { return !c.HostConfig.AutoRemove }) {
		it.Remover, it.Loses, it.Unleased = endRemover, "", false
	}
	for _, p := range st.processes {
		it.Provides = append(it.Provides, kind.Process(p.PID))
	}
	if j.verdict != report.Foreign && st.urge != kind.Disowned {
		it.UsedBy = st.clients
	}
	if len(st.dirs) > 0 {
		it.Dir = st.dirs[0].path
	}
	record.Sources, it.Data = sourcesOf(st.members), record
	it.Details = map[string]string{"engine": record.Engine.String(), "containers": strings.Join(names, " "), "directory": it.Dir, "ports": list(it.Ports)}
	maps.DeleteFunc(it.Details, func(_, value string) bool { return value == "" })
	it.Judged(j.verdict, j.reason)
	it.SetAge(st.members[0].Created, s.env.Now)
	if j.verdict == report.Held {
		it.Effort, it.Fix = report.Trivial, kind.ByForce("if it is not needed", it.Target)
	}
	describe(&it, st)
	return it
}

// describe puts what the item is before each reason that it may end up with.
func describe(it *kind.Item, st *stack) {
	what := human.Count(len(st.members), "container")
	if !slices.ContainsFunc(st.members, (*engine.Container).Up) {
		what += ", stopped"
	}
	for _, port := range it.Ports {
		what += ", port " + strconv.Itoa(port)
	}
	it.Reason = what + ": " + it.Reason
	for i := range it.Serves {
		it.Serves[i].Reason = what + ": " + it.Serves[i].Reason
	}
}

func list(numbers []int) string { return strings.Trim(fmt.Sprint(numbers), "[]") }

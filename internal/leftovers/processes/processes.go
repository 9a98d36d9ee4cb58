// Package processes is the kind of process trees that agents have started. They
// belong to no repository, so the user's store journals them.
// It imports only kind, remove, agents and what those import.
package processes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/report"
)

const kindName = "processes"

type settings struct {
	Reap bool            `toml:"reap" repo:"stricter"`
	Idle config.Duration `toml:"idle" repo:"stricter"`
	// MaxAge is 0 if it is not set.
	MaxAge config.Duration `toml:"max_age"`
}

var section = &config.Section[settings]{Key: kindName, Default: func() settings {
	return settings{Idle: config.Duration{Duration: time.Hour}}
}}

// Kind is process trees of agents.
var Kind = &kind.Kind{
	Name:        kindName,
	Doc:         "processes that agents have left running",
	About:       report.About{Impact: "Each holds its memory and its ports until it is ended or the machine restarts.", Memory: true},
	Settings:    []config.Part{section},
	ScanMachine: scan,
	Removers:    []*kind.Remover{remover},
	Enabled:     func(c *config.Config) bool { return section.In(c).Reap },
	Watch:       watch,
	Vigil:       vigil,
	HasActivity: true,
}

func scan(ctx context.Context, env *kind.Env) ([]kind.Item, error) {
	s, err := newSurvey(ctx, env)
	if err != nil {
		return nil, err
	}
	var errs []error
	shown := make([]*process, len(s.trees))
	for i, t := range s.trees {
		shown[i] = t.shown()
	}
	dirs := proc.Dirs(ctx, bare(shown))
	items := make([]kind.Item, len(s.trees))
	for i, t := range s.trees {
		items[i] = t.item(env, shown[i].command(dirs[i].Path))
		if items[i].Verdict == report.Unknown {
			errs = append(errs, fmt.Errorf("%s: %s", t.target(), judge(t.evidence, env.Now).reason))
		}
	}
	return items, errors.Join(errs...)
}

func (t *tree) item(env *kind.Env, command string) kind.Item {
	it := kind.Item{
		Rule: "tree", Target: t.target(), Owner: owner.Ref{Agent: t.agentName(), Session: t.owner.Session},
		Command: command, Dir: t.dir.Path, Ports: t.contact.Ports, Activity: t.activity, Part: true, Started: t.disownable(),
		Config: t.config, Remover: remover, Stamp: t.stamp(),
	}
	var pids []int
	for _, p := range t.members {
		pids, it.Provides = append(pids, p.PID), append(it.Provides, kind.Process(p.PID))
		it.Cost.Memory += p.usage.Memory
	}
	it.Data = &record{store.Text(command), store.Text(t.dir.Path), t.agentName(), pids, t.top().Began().Round(time.Second), bare(t.members), t.forced, t.urge}
	it.Details = details(&it, pids, t.cpu())

	j := judge(t.evidence, env.Now)
	it.Judged(j.verdict, describe(&it, len(pids))+": "+j.reason)
	it.SetAge(t.top().Began(), env.Now)
	if j.wait > 0 {
		it.SetDue(env.Now.Add(j.wait))
	}
	if j.verdict == report.Held {
		it.Effort, it.Fix = report.Trivial, kind.ByForce("if it is not needed", it.Target)
	}
	return it
}

func describe(it *kind.Item, processes int) string {
	what := it.Command
	if it.Dir != "" {
		what += " in " + it.Dir
	}
	if processes > 1 {
		what += ", " + strconv.Itoa(processes) + " processes"
	}
	if doing := it.Doing(filepath.Base); doing != "" {
		what += ", " + doing
	}
	return what
}

func details(it *kind.Item, pids []int, cpu time.Duration) map[string]string {
	all := map[string]string{"command": it.Command, "pids": list(pids), "cpu": cpu.String(), "directory": it.Dir, "ports": list(it.Ports)}
	if a := it.Activity; a != nil {
		all["cpu_percent"], all["clients"] = fmt.Sprintf("%.0f", 100*a.CPU), strconv.Itoa(a.Clients)
		if len(a.Writes) > 0 {
			all["writes"] = a.Writes[0].Path
		}
	}
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	return all
}

func list(numbers []int) string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = strconv.Itoa(n)
	}
	return strings.Join(texts, " ")
}

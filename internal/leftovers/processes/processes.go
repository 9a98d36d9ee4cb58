// Package processes is the kind of process trees that agents have started. They
// belong to no repository, so the user's store journals them.
// It imports only kind, remove, agents and what those import.
package processes

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/report"
)

const kindName = "processes"

type settings struct {
	Reap bool            `toml:"reap" repo:"stricter"`
	Idle config.Duration `toml:"idle" repo:"stricter"`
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
}

func scan(ctx context.Context, env *kind.Env) ([]kind.Item, error) {
	s, err := newSurvey(ctx, env)
	if err != nil {
		return nil, err
	}
	s.sample(ctx)
	errs := []error{s.weigh(ctx)}
	items := make([]kind.Item, len(s.trees))
	for i, t := range s.trees {
		if items[i] = t.item(env); items[i].Verdict == report.Unknown {
			errs = append(errs, fmt.Errorf("%s: %s", t.target(), judge(t.evidence, env.Now).reason))
		}
	}
	return items, errors.Join(errs...)
}

func (t *tree) item(env *kind.Env) kind.Item {
	j, command, pids := judge(t.evidence, env.Now), t.command(), make([]int, len(t.members))
	for i, p := range t.members {
		pids[i] = p.PID
	}
	it := kind.Item{
		Rule: "tree", Target: t.target(), Owner: owner.Ref{Agent: t.agentName(), Session: t.owner.Session}, Cost: kind.Cost{Memory: t.usage.Memory},
		Command: command, Dir: t.dir.Path, Part: true,
		Config: t.config, Remover: remover, Stamp: t.stamp(),
		Data: &record{store.Text(command), store.Text(t.dir.Path), t.agentName(), pids, t.top().Began().Round(time.Second), t.members, t.forced},
	}
	for _, pid := range pids {
		it.Provides = append(it.Provides, kind.Process(pid))
	}
	it.Details = map[string]string{"command": command, "pids": join(pids, " "), "cpu": t.usage.CPU.String()}
	what := command
	if t.dir.Path != "" {
		it.Details["directory"], what = t.dir.Path, what+" in "+t.dir.Path
	}
	if len(pids) > 1 {
		what += ", " + strconv.Itoa(len(pids)) + " processes"
	}
	if ports := t.contact.Ports; len(ports) > 0 {
		it.Details["ports"], what = join(ports, " "), what+", port "+join(ports, " and ")
	}
	it.Judged(j.verdict, what+": "+j.reason)
	it.SetAge(t.top().Began(), env.Now)
	it.SetDue(j.due)
	if j.verdict == report.Held {
		it.Effort, it.Fix = report.Trivial, kind.ByForce("if it is not needed", it.Target)
	}
	return it
}

func join(numbers []int, separator string) string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = strconv.Itoa(n)
	}
	return strings.Join(texts, separator)
}

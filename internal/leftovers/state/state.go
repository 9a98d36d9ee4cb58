// Package state is the kind of agents' scratch: logs, snapshots and temp
// directories. The shapes are data in the package agents.
// It imports only kind, remove, inuse, agents and what lies below those.
package state

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/report"
)

// Kind is agents' scratch.
var Kind = &kind.Kind{
	Name:        "state",
	Doc:         "agents' scratch: logs, snapshots and temp directories",
	About:       report.About{Impact: "Scratch takes disk, or memory if the temp dir lies there, and no agent comes back for it."},
	Settings:    []config.Part{section},
	ScanMachine: scan,
	IdleLimit:   func(c *config.Config, _ *kind.Item) time.Duration { return section.In(c).TTL.Duration },
	Removers:    []*kind.Remover{remove.File, remove.Tree, sockets},
	Enabled:     func(c *config.Config) bool { return section.In(c).Reap },
}

type settings struct {
	Reap bool            `toml:"reap" repo:"stricter"`
	TTL  config.Duration `toml:"ttl" repo:"stricter"`
}

var section = &config.Section[settings]{Key: "state", Default: func() settings {
	return settings{TTL: config.Duration{Duration: 7 * human.Day}}
}}

func scan(ctx context.Context, env *kind.Env) (items []kind.Item, err error) {
	temps, missed := env.Config.Temps(), newMissed(env)
	defer missed.save()
	for _, a := range agents.All() {
		for _, s := range a.Scratch {
			// Measuring the user's own is slow, and a sweep reports it only if it was named.
			if s.Owner == agents.ByUser && env.Reaping && env.Only == nil {
				continue
			}
			j := judge{env, a, s, newShape(s.Shape), missed}
			start := len(items)
			for _, base := range distinct(a.Bases(s, temps)) {
				var findErr error
				items, findErr = j.shape.find(env, items, base, env.Wants)
				err = errors.Join(err, findErr)
			}
			each := parallel.Batches
			if s.Form == agents.Tree || s.Owner == agents.ByUser {
				each = parallel.Each
			}
			each(len(items)-start, func(i int) { j.item(ctx, &items[start+i]) })
		}
	}
	return slices.DeleteFunc(items, func(it kind.Item) bool { return it.Target == "" }), err
}

// Package state is the kind of agents' scratch: logs, snapshots, temp directories,
// downloads and the caches of worktrees that are gone. The shapes are data in the package agents.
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
	Doc:         "agents' scratch: logs, temp directories, old versions and caches",
	About:       report.About{Impact: "Scratch takes disk, or memory if the temp dir lies there, and no agent comes back for it."},
	Settings:    []config.Part{section},
	ScanMachine: scan,
	Tidy:        tidy,
	IdleLimit:   func(c *config.Config, _ *kind.Item) time.Duration { return section.In(c).TTL.Duration },
	Removers:    []*kind.Remover{remove.File, remove.Tree, sockets},
	Enabled:     func(c *config.Config) bool { return section.In(c).Reap },
}

type settings struct {
	Reap     bool            `toml:"reap" repo:"stricter"`
	TTL      config.Duration `toml:"ttl" repo:"stricter"`
	ShortTTL config.Duration `toml:"short_ttl" repo:"stricter"`
}

var section = &config.Section[settings]{Key: "state", Default: func() settings {
	return settings{TTL: config.Duration{Duration: 7 * human.Day}, ShortTTL: config.Duration{Duration: 6 * time.Hour}}
}}

// ttl is the limit for what is spent, or for the rest.
func (s *settings) ttl(spent bool) time.Duration {
	if spent {
		return min(s.ShortTTL.Duration, s.TTL.Duration)
	}
	return s.TTL.Duration
}

func scan(ctx context.Context, env *kind.Env) (items []kind.Item, err error) {
	temps, missed := env.Config.Temps(), newMissed(env)
	defer missed.save()
	for _, a := range append(agents.All(), agents.Caches) {
		for _, s := range a.Scratch {
			// Measuring the user's own is slow, and a sweep reports it only if it was named.
			if s.Owner == agents.ByUser && env.Reaping && env.Only == nil {
				continue
			}
			j := judge{env: env, agent: a, scratch: s, shape: newShape(s.Shape), missed: missed}
			for _, j.base = range distinct(a.Bases(s, temps)) {
				var findErr error
				items, findErr = j.appendItems(ctx, items)
				err = errors.Join(err, findErr)
			}
		}
	}
	items = append(items, scanMade(ctx, env, temps, items)...)
	strays, findErr := scanStrays(ctx, env, temps, items)
	return slices.DeleteFunc(append(items, strays...), func(it kind.Item) bool { return it.Target == "" }), errors.Join(err, findErr)
}

// appendItems adds what fits the judge's shape below its base.
func (j judge) appendItems(ctx context.Context, items []kind.Item) ([]kind.Item, error) {
	start := len(items)
	items, err := j.shape.find(j.env, items, j.base, j.env.Wants)
	each := parallel.Batches
	if j.scratch.Form == agents.Tree || j.scratch.Owner == agents.ByUser {
		each = parallel.Each
	}
	each(len(items)-start, func(i int) { j.item(ctx, &items[start+i]) })
	return items, err
}

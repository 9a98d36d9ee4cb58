// Package builds is the kind of build directories in agents' worktrees, which
// can go even where the worktree cannot. It imports only worktrees, kind and the
// packages below it, config, store, sys and helpers.
package builds

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/leftovers/worktrees"
	"github.com/janitor/janitor/report"
)

// Kind is build directories.
var Kind = &kind.Kind{
	Name: "builds", Doc: "build directories in agents' worktrees", ScanRepo: scan,
	About:    report.About{Impact: "A build directory is often most of a worktree's disk, and one command makes it again."},
	Settings: []config.Part{section},
	Removers: []*kind.Remover{remover},
	Enabled:  func(c *config.Config) bool { return section.In(c).Reap },
}

type settings struct {
	Reap bool `toml:"reap" repo:"stricter"`
	// Idle is how long a build directory lives after the last change to its worktree.
	Idle config.Duration `toml:"idle" repo:"stricter"`
}

var section = &config.Section[settings]{Key: "builds", Default: func() settings { return settings{Idle: config.Duration{Duration: 7 * human.Day}} }}

// The rules.
const (
	ruleBuild   = "build"
	ruleRemnant = "half-removed"
)

// The details of an item.
const (
	detailWorktree = "worktree"
	detailRebuild  = "rebuild"
)

func scan(ctx context.Context, env *kind.Env, repo *kind.Repo) (items []kind.Item, err error) {
	sites, err := worktrees.Sites(ctx, env, repo, section.In(repo.Config).Idle.Duration)
	searched := map[string]bool{}
	for _, site := range sites {
		if dir := filepath.Dir(site.Root); !searched[dir] {
			left, listErr := remnantsIn(ctx, env, repo, dir)
			items, err, searched[dir] = append(items, left...), errors.Join(err, listErr), true
		}
		if len(site.Builds) > 0 && env.Reaping && env.Going(kind.StageWorktrees)[site.Path] != nil {
			continue // They go with their worktree, and count in its size.
		}
		for _, b := range site.Builds {
			it := b.Item
			it.Rule, it.Remover, it.Stamp = ruleBuild, remover, remove.PrintOf(b.Survey)
			it.Data = &data{aside: asideOf(repo, site, it.Target)}
			it.Details = map[string]string{detailWorktree: site.Path, detailRebuild: b.Command}
			if it.Verdict == report.Dead {
				it.Reason += "; made again by " + b.Command
			}
			items = append(items, it)
		}
	}
	return items, err
}

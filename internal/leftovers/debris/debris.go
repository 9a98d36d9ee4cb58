// Package debris is the kind "git": what a killed git leaves in a git dir, and
// what makes a repository heavy. It looks only in the places where git writes such things, and so never at
// janitor's own store. It imports only kind, remove, git, proc, tree and helpers.
package debris

import (
	"context"
	"slices"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/report"
)

// Kind is debris in git dirs.
var Kind = &kind.Kind{
	Name: "git", Doc: "debris in git dirs", ScanRepo: scan,
	About:    report.About{Impact: "Stale locks block git commands, unfinished packs and unreachable objects take room, and loose refs slow every listing."},
	Settings: []config.Part{section},
	Removers: []*kind.Remover{remove.File, emptyDirs, packer},
	Enabled:  func(c *config.Config) bool { return section.In(c).Reap },
}

func scan(ctx context.Context, env *kind.Env, repo *kind.Repo) ([]kind.Item, error) {
	f, err := newFinder(env, repo)
	if err != nil {
		return nil, err
	}
	linked, err := repo.Git.Linked()
	f.note(err)
	f.objects(repo.Git.CommonDir + "/objects")
	f.gitDir(repo.Git.CommonDir)
	f.looseRefs(repo.Git.CommonDir)
	for _, l := range linked {
		f.gitDir(l.GitDir)
	}
	// A git that started after the processes were read is seen by the re-check.
	if slices.ContainsFunc(f.items, func(it kind.Item) bool { return it.Verdict == report.Dead || mayBeStranded(&it) }) {
		w := findWork(ctx, env, repo.Git, linked)
		for i := range f.items {
			if it := &f.items[i]; mayBeStranded(it) {
				flagStranded(it, w)
			} else {
				w.spare(it)
			}
		}
	}
	for i := range f.items {
		if it := &f.items[i]; it.Verdict == report.Dead && it.Rule == ruleRefDir {
			it.Severity = report.Low
		}
	}
	return append(f.items, garbage(ctx, env, repo.Git)...), f.err
}

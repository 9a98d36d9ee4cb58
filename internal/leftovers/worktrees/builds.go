package worktrees

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/report"
)

// Builds is the build directories in agents' worktrees, which can go even where the worktree cannot.
var Builds = &kind.Kind{
	Name: "builds", Doc: "build directories in agents' worktrees", ScanRepo: scanBuilds,
	About:    report.About{Impact: "A build directory is often most of a worktree's disk, and one command makes it again."},
	Settings: []config.Part{buildsSection},
	Removers: []*kind.Remover{buildRemover},
	Enabled:  func(c *config.Config) bool { return buildsSection.In(c).Reap },
}

type buildsSettings struct {
	Reap bool `toml:"reap" repo:"stricter"`
	// Idle is how long a build directory lives after the last change to its worktree.
	Idle config.Duration `toml:"idle" repo:"stricter"`
}

var buildsSection = &config.Section[buildsSettings]{Key: "builds", Default: func() buildsSettings {
	return buildsSettings{Idle: config.Duration{Duration: 7 * human.Day}}
}}

const ruleBuild = "build"

func scanBuilds(ctx context.Context, env *kind.Env, repo *kind.Repo) ([]kind.Item, error) {
	s, err := newScanner(env, repo)
	found, parents := make([][]kind.Item, len(s.linked)), make([]string, len(s.linked))
	parallel.Each(len(s.linked), func(i int) {
		if s.linked[i].Err != nil {
			return
		}
		if w := s.begin(s.linked[i]); w.alien == "" && (w.tool != "" || w.run != nil) {
			found[i], parents[i] = s.buildsOf(ctx, w), filepath.Dir(w.ticket.root(w.Path))
		}
	})
	slices.Sort(parents)
	for _, dir := range slices.Compact(parents) {
		if dir != "" {
			left, listErr := halfBuildsIn(ctx, env, repo, dir)
			found, err = append(found, left), errors.Join(err, listErr)
		}
	}
	return slices.Concat(found...), err
}

// buildsOf judges the build directories by the life of their worktree, whatever else that holds.
func (s *scanner) buildsOf(ctx context.Context, w *worktree) (items []kind.Item) {
	if w.missing || w.aside {
		return nil
	}
	s.readTree(ctx, w)
	if w.alien != "" {
		return nil
	}
	// Of the worktree's holds only a person's lock counts, which is read first.
	if w.locked {
		w.holds = w.holds[:1]
	} else {
		w.holds = nil
	}
	verdict := func(b build) judgement {
		e, target := w.evidence, w.Path+"/"+b.Below
		e.forced, e.limit = s.env.Forces(target), s.env.IdleLimit(target, buildsSection.In(s.repo.Config).Idle.Duration)
		return judge(e, s.env.Now)
	}
	builds := w.builds(func(string) bool { return true })
	if slices.ContainsFunc(builds, func(b build) bool { return verdict(b).verdict == report.Dead }) {
		c, err := s.contents(ctx, w)
		if !w.failed(err) {
			builds = w.provedBuilds(c)
		}
	}
	for _, b := range builds {
		items = append(items, s.buildItem(w, b, verdict(b)))
	}
	return items
}

func (s *scanner) buildItem(w *worktree, b build, j judgement) kind.Item {
	const ofWorktree = "its worktree: "
	it, path := s.newItem(w, j), w.Path+"/"+b.Below
	it.Rule, it.Target, it.Path, it.Part, it.Cost.Disk = ruleBuild, path, path, true, b.Size
	it.Remover, it.Stamp = buildRemover, remove.FingerprintOf(b.Survey)
	it.Data = &buildData{worktree: w.Path, aside: buildAside(s.repo, w.ticket.root(w.Path), path)}
	it.Details = map[string]string{"worktree": w.Path, "rebuild": b.Command}
	it.Reason = ofWorktree + it.Reason
	for i := range it.UsedBy {
		it.UsedBy[i].Reason = ofWorktree + it.UsedBy[i].Reason
	}
	switch j.verdict {
	case report.Dead:
		it.Reason += "; made again by " + b.Command
	case report.Held:
		it.Severity = report.Info // A person has asked for it.
	}
	return it
}

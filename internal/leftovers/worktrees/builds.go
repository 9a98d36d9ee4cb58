package worktrees

import (
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/report"
)

// Builds is the build directories in agents' worktrees, which can go even where the worktree cannot.
var Builds = &kind.Kind{
	Name: buildsName, Doc: "build directories in agents' worktrees", ScanRepo: scanBuilds,
	About:    report.About{Impact: "A build directory is often most of a worktree's disk, and one command makes it again."},
	Settings: []config.Part{buildsSection},
	Removers: []*kind.Remover{buildRemover, buildTrasher, remove.Tree},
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

const buildsName, ruleBuild = "builds", "build"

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
	verdict := func(b build, keys []string) judgement {
		own, target := *w, w.Path+"/"+b.Below
		own.holds = slices.Clone(w.holds)
		own.holdKeys(keys)
		own.forced, own.limit = s.env.Forces(target), s.env.IdleLimit(target, buildsSection.In(s.repo.Config).Idle.Duration)
		return judge(own.evidence, s.env.Now)
	}
	builds, keys := w.builds(func(string) bool { return true }), map[string][]string{}
	// A build may also go with its worktree, and the report must then say what becomes of it.
	withWorktree := judge(w.evidence, s.env.Now).verdict == report.Dead
	if slices.ContainsFunc(builds, func(b build) bool { return withWorktree || verdict(b, nil).verdict == report.Dead }) {
		c, err := s.contents(ctx, w)
		if !w.failed(err) {
			builds = s.provedBuilds(ctx, w, c)
			sieve := s.sieve(w, c)
			for _, b := range builds {
				keys[b.Below] = sieve.keys(b.Below, b.Inventory)
			}
		}
	}
	for _, b := range builds {
		it := s.buildItem(w, b, verdict(b, keys[b.Below]))
		it.Work = it.Verdict == report.Dead && len(keys[b.Below]) > 0
		items = append(items, it)
	}
	return items
}

func (s *scanner) buildItem(w *worktree, b build, j judgement) kind.Item {
	const ofWorktree = "its worktree: "
	it, path, root := s.newItem(w, j), w.Path+"/"+b.Below, w.ticket.root(w.Path)
	it.Rule, it.Target, it.Path, it.Part, it.Cost.Disk = ruleBuild, path, path, true, b.Size
	it.Stamp = remove.FingerprintOf(b.Survey)
	it.Details = map[string]string{"worktree": w.Path, "rebuild": b.Command}
	trashed := &trashedBuild{ID: rand.Text(), Root: store.Text(root), worktree: w.Path, inventory: b.Inventory, last: b.Newest}
	it.Remover, it.Data = buildTrasher, trashed
	fate := "it goes to the trash"
	switch {
	case b.AllHadAgain():
		it.Remover, it.Data = buildRemover, &buildData{aside: buildAside(s.repo, root, path), worktree: w.Path}
		fate = "made again by " + b.Command
	case b.SomeHadAgain():
		it.Loses, trashed.Rebuild = buildsName, b.Command
		fate = "what " + b.Command + " makes again is deleted, and the rest goes to the trash"
	}
	it.Reason = ofWorktree + it.Reason
	for i := range it.UsedBy {
		it.UsedBy[i].Reason = ofWorktree + it.UsedBy[i].Reason
	}
	switch {
	case j.verdict == report.Dead:
		it.Reason += "; " + fate
	case j.verdict == report.Held && w.locked:
		it.Severity = report.Info // A person has asked for it.
	case j.verdict == report.Held:
		it.Fix = it.Fix.Or(kind.ByForce("move them to the trash", path))
	}
	return it
}

// planBuilds settles which builds are thinned when their worktree goes, and has the item say so.
func (s *scanner) planBuilds(it *kind.Item, d *treeData) {
	if s.repo.Config.Off(buildsName + ".reap") {
		d.builds = nil
	}
	var names []string
	for _, b := range d.builds {
		if b.SomeHadAgain() {
			names, d.Losses = append(names, b.Below), append(d.Losses, loss{store.Text(b.Below), b.Command, b.AllHadAgain()})
		}
	}
	if it.Verdict == report.Dead && len(names) > 0 {
		it.Loses = buildsName
		it.Reason += "; no undo for what was installed or compiled in " + strings.Join(names, ", ")
	}
}

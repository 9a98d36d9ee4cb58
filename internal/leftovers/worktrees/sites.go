package worktrees

import (
	"context"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

// Site is an agent's worktree, as the kind of build directories sees it.
type Site struct {
	// Path is its top, and Root the directory that was made for it, which may be one above.
	Path, Root string
	// Builds are proved only where one of them is dead. Each has the item that stands for it.
	Builds []SiteBuild
}

// SiteBuild is a build directory, and an item with its Target, verdict, size, age and owner.
type SiteBuild struct {
	Build
	Item kind.Item
}

// Sites judges the build directories of a repository's agents by the life of their
// worktree, whatever else that holds. It shares its walk with [Kind].
func Sites(ctx context.Context, env *kind.Env, repo *kind.Repo, idle time.Duration) ([]Site, error) {
	s, err := newScanner(env, repo)
	sites := make([]Site, len(s.linked))
	parallel.Each(len(sites), func(i int) { sites[i] = s.site(ctx, s.linked[i], idle) })
	return slices.DeleteFunc(sites, func(site Site) bool { return site.Path == "" }), err
}

func (s *scanner) site(ctx context.Context, l git.Linked, idle time.Duration) Site {
	if l.Err != nil {
		return Site{}
	}
	w := s.begin(l)
	if w.tool == "" && w.run == nil || w.alien != "" {
		return Site{}
	}
	site := Site{Path: w.Path, Root: w.ticket.root(w.Path)}
	if w.missing || w.aside {
		return site
	}
	if s.readTree(ctx, w); w.alien != "" {
		return Site{}
	}
	w.failed(s.holdOnlyIfKept(w))
	verdict := func(b Build) judgement {
		e, target := w.evidence, w.Path+"/"+b.Below
		e.forced, e.limit = s.env.Forces(target), s.env.IdleLimit(target, idle)
		return judge(e, s.env.Now)
	}
	builds := w.builds(func(string) bool { return true })
	if slices.ContainsFunc(builds, func(b Build) bool { return verdict(b).verdict == report.Dead }) {
		if c, err := s.contents(ctx, w); !w.failed(err) {
			builds = w.provedBuilds(c)
		}
	}
	for _, b := range builds {
		site.Builds = append(site.Builds, SiteBuild{b, s.buildItem(w, b, verdict(b))})
	}
	return site
}

// holdOnlyIfKept drops every hold but a person's: a lock, or a keep.
func (s *scanner) holdOnlyIfKept(w *worktree) error {
	if w.locked {
		w.holds = w.holds[:1] // The lock is read first.
	} else {
		w.holds = nil
	}
	hold, kept, err := s.kept(w.Path)
	if kept {
		w.bar(hold.Why, hold.Fix)
	}
	return err
}

func (s *scanner) buildItem(w *worktree, b Build, j judgement) kind.Item {
	it := kind.Item{Finding: report.Finding{
		Target: w.Path + "/" + b.Below, Verdict: j.verdict, Reason: "its worktree: " + j.reason, Fix: j.fix, Size: b.Size, Owner: w.tool,
	}}
	it.SetAge(w.last, s.env.Now)
	if it.SetDue(j.due); j.verdict == report.Dead {
		it.Needs = w.needs
	} else if j.verdict == report.Held {
		it.Severity = report.Info // A person has asked for it.
	}
	return it
}

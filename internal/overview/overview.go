// Package overview sums up a look at the whole machine, and draws it on one screen.
// It imports only plan, kind, growth, git, report and helpers.
package overview

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

// standing is what a person can do about an item.
type standing int

const (
	canGo standing = iota
	held
	waiting
	inUse
	own
	unknown
	standings
)

// Overview is the sums of a look.
type Overview struct {
	ByAgent, ByRepo, BySession []report.Sum

	byStanding [standings]report.Sum
	// byKind has what can go now.
	byKind []report.Sum
	// held and all are the biggest first.
	held, all []*plan.Node
	copies    string
	// orphans is the held items that run on without their owner, the busiest first. They are not in held.
	orphans []*plan.Node
}

// Of sums up the items that have a verdict.
func Of(p *plan.Plan) *Overview {
	var (
		all    []*plan.Node
		sorted [standings][]*plan.Node
	)
	for n := range p.Wanted {
		// What is not ours and takes no room is no news.
		if n.Verdict != "" && (n.Verdict != report.Foreign || n.Share.Stored() > 0) {
			all, sorted[standingOf(n)] = append(all, n), append(sorted[standingOf(n)], n)
		}
	}
	o := &Overview{
		ByAgent: plan.SumsBy(all, func(n *plan.Node) string { return n.Owner.Agent }),
		ByRepo:  plan.SumsBy(all, repoNames{}.of),
		byKind:  plan.SumsBy(sorted[canGo], func(n *plan.Node) string { return n.Kind.Name }),
	}
	o.BySession = slices.DeleteFunc(plan.SumsBy(all, func(n *plan.Node) string { return n.Session }), func(s report.Sum) bool { return s.Name == "" })
	o.copies = copiesIn(sorted[inUse])
	o.all = slices.DeleteFunc(all, func(n *plan.Node) bool { return n.Share.Stored() < 1<<20 })
	slices.SortStableFunc(o.all, func(a, b *plan.Node) int { return cmp.Compare(b.Share.Stored(), a.Share.Stored()) })
	for s, nodes := range sorted {
		o.byStanding[s] = plan.Sum(nodes...)
	}
	for _, n := range sorted[held] {
		if n.Activity != nil && n.Severity != report.Info {
			o.orphans = append(o.orphans, n)
		} else {
			o.held = append(o.held, n)
		}
	}
	slices.SortStableFunc(o.orphans, func(a, b *plan.Node) int {
		return cmp.Or(cmp.Compare(load(b), load(a)), cmp.Compare(b.Size(), a.Size()))
	})
	slices.SortStableFunc(o.held, func(a, b *plan.Node) int { return cmp.Compare(b.Size(), a.Size()) })
	return o
}

// CanGo counts the items that can go now.
func (o *Overview) CanGo() int { return o.byStanding[canGo].Items }

// load ranks an orphan, in percent of a core. Writing 10 MiB a second is as bad as using a whole one.
func load(n *plan.Node) int {
	share := n.Activity.CPU
	for _, w := range n.Activity.Writes {
		share += w.Rate / (10 << 20)
	}
	return int(100 * share)
}

func standingOf(n *plan.Node) standing {
	switch {
	case n.Taken():
		return canGo
	case n.Verdict == report.Dead || n.Verdict == report.Held:
		return held
	case n.Waits():
		return waiting
	case n.Verdict == report.Live:
		return inUse
	case n.Verdict == report.Foreign:
		return own
	}
	return unknown
}

// repoNames has the repository of each directory in which something works.
type repoNames map[string]string

func (names repoNames) of(n *plan.Node) string {
	if n.Home != nil {
		return names.once(git.MainDir(n.Repo()))
	}
	name, known := names[n.Dir]
	if !known && filepath.IsAbs(n.Dir) {
		if repo, err := git.Locate(n.Dir); err == nil {
			name = names.once(git.MainDir(repo.CommonDir))
		}
		names[n.Dir] = name
	}
	return name
}

// once gives a repository the spelling under which it was first met.
func (names repoNames) once(dir string) string {
	if name := names[dir]; name != "" {
		return name
	}
	first := dir
	for _, name := range names {
		if fsx.Fold(name) == fsx.Fold(dir) && fsx.Same(name, dir) {
			first = name
		}
	}
	names[dir] = first
	return first
}

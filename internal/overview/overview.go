// Package overview sums up a look at the whole machine, and draws it on one screen.
// It imports only kind, agents, git, report and helpers.
package overview

import (
	"cmp"
	"iter"
	"maps"
	"path/filepath"
	"slices"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/kind"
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
	ByAgent, ByRepo []report.Sum

	byStanding [standings]report.Sum
	// byKind has what can go now.
	byKind []report.Sum
	// held is the biggest first.
	held []share
}

// share is an item with the bytes that count for it alone.
type share struct {
	*kind.Item
	standing     standing
	disk, memory int64
}

// Of sums up the items that have a verdict. reapable says whether a sweep could remove one.
func Of(env *kind.Env, items iter.Seq[*kind.Item], reapable func(*kind.Item) bool) *Overview {
	var all []share
	for it := range items {
		s := share{Item: it, standing: standingOf(it, reapable), disk: it.Size}
		// What runs and is wanted is no leftover, and may hold another item's processes.
		if env.Kinds.Named(it.Kind).About.Memory {
			if s.disk = 0; s.standing != inUse && s.standing != own {
				s.memory = it.Size
			}
		}
		// What is not ours and takes no room is no news.
		if it.Verdict != "" && (it.Verdict != report.Foreign || s.disk > 0) {
			all = append(all, s)
		}
	}
	all = countOnce(all)
	o, names := &Overview{}, newNames()
	byAgent, byRepo, byKind := sums{}, sums{}, sums{}
	for _, s := range all {
		add(&o.byStanding[s.standing], s)
		byAgent.add(names.agent(s.Item), s)
		byRepo.add(names.repo(s.Item), s)
		switch s.standing {
		case canGo:
			byKind.add(s.Kind, s)
		case held:
			o.held = append(o.held, s)
		}
	}
	slices.SortStableFunc(o.held, func(a, b share) int { return cmp.Compare(b.disk+b.memory, a.disk+a.memory) })
	o.ByAgent, o.ByRepo, o.byKind = byAgent.sorted(), byRepo.sorted(), byKind.sorted()
	return o
}

func standingOf(it *kind.Item, reapable func(*kind.Item) bool) standing {
	switch {
	case it.Verdict == report.Dead && reapable(it):
		return canGo
	case it.Verdict == report.Dead || it.Verdict == report.Held:
		return held
	case it.Verdict == report.Live && it.Due > 0:
		return waiting
	case it.Verdict == report.Live:
		return inUse
	case it.Verdict == report.Foreign:
		return own
	}
	return unknown
}

// countOnce settles the bytes of an item that lies in another of the same
// repository. They count for the inner one if it can go sooner, and otherwise it is
// a part of the outer, and is left out.
func countOnce(all []share) []share {
	type place struct{ repo, path string }
	at := map[place]*share{}
	for i := range all {
		if s := &all[i]; s.Repo != "" && s.disk > 0 && filepath.IsAbs(s.Target) {
			at[place{s.Repo, s.Target}] = s
		}
	}
	parts := map[*kind.Item]bool{}
	for p, inner := range at {
		for dir := filepath.Dir(p.path); dir != "/"; dir = filepath.Dir(dir) {
			outer := at[place{p.repo, dir}]
			if outer == nil {
				continue
			}
			if inner.Kind == outer.Kind || inner.standing == canGo && outer.standing != canGo {
				outer.disk = max(outer.disk-inner.Size, 0)
			} else {
				parts[inner.Item] = true
			}
			break
		}
	}
	return slices.DeleteFunc(all, func(s share) bool { return parts[s.Item] })
}

type sums map[string]*report.Sum

func (m sums) add(name string, s share) {
	if m[name] == nil {
		m[name] = &report.Sum{Name: name}
	}
	add(m[name], s)
}

func add(sum *report.Sum, s share) {
	sum.Items, sum.Disk, sum.Memory = sum.Items+1, sum.Disk+s.disk, sum.Memory+s.memory
	if s.standing == canGo {
		sum.DeadDisk, sum.DeadMemory = sum.DeadDisk+s.disk, sum.DeadMemory+s.memory
	}
}

// sorted is the biggest first, and never nil.
func (m sums) sorted() []report.Sum {
	all := []report.Sum{}
	for _, name := range slices.Sorted(maps.Keys(m)) {
		all = append(all, *m[name])
	}
	slices.SortStableFunc(all, func(a, b report.Sum) int { return cmp.Compare(b.Disk+b.Memory, a.Disk+a.Memory) })
	return all
}

// names tells whose an item is.
type names struct {
	// agents is by an agent's name, and by that of its preset.
	agents map[string]string
	// repos is by a directory in which something works.
	repos map[string]string
}

func newNames() names {
	n := names{map[string]string{}, map[string]string{"": ""}}
	for _, a := range agents.All() {
		n.agents[a.Name], n.agents[cmp.Or(a.Preset.Name, a.Name)] = a.Name, a.Name
	}
	return n
}

func (n names) agent(it *kind.Item) string { return cmp.Or(n.agents[it.Owner], n.agents[it.Rule]) }

func (n names) repo(it *kind.Item) string {
	if it.Repo != "" {
		return git.MainDir(it.Repo)
	}
	dir := it.Details["directory"]
	if _, known := n.repos[dir]; !known {
		if n.repos[dir] = ""; filepath.IsAbs(dir) {
			if repo, err := git.Locate(dir); err == nil {
				n.repos[dir] = git.MainDir(repo.CommonDir)
			}
		}
	}
	return n.repos[dir]
}

package state

import (
	"context"
	"path/filepath"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

// Takes reports whether a file of a preset lies in scratch, and the user has
// enabled this kind. It is then judged, counted and reaped with its tree.
func Takes(env *kind.Env, path string) bool {
	if !section.In(env.Config).Reap {
		return false
	}
	type key struct{}
	trees, _ := kind.Once(env, key{}, func() (map[string]bool, error) {
		trees := map[string]bool{}
		for _, a := range agents.All() {
			for _, s := range a.Scratch {
				if s.InPreset == "" {
					continue
				}
				for _, base := range distinct(a.Bases(s, env.Config.Temps())) {
					found, _ := newShape(s.Shape).find(env, nil, base, everything) // The kind's own scan reports it.
					for _, it := range found {
						trees[it.Target] = true
					}
				}
			}
		}
		return trees, nil
	})
	return above(trees, path)
}

// above returns the entry of the nearest directory above path that has one.
func above[T comparable](trees map[string]T, path string) (found T) {
	var none T
	for dir := filepath.Dir(path); found == none && len(dir) > 1; dir = filepath.Dir(dir) {
		found = trees[dir]
	}
	return found
}

// countOnce takes from the size of a tree what other kinds report. It returns
// the main worktree of a repository at hand, if one lies in the tree.
func (j judge) countOnce(ctx context.Context, it *kind.Item, survey dirtree.Survey) (main string) {
	if j.scratch.InPreset != "" && !j.env.Reaping && !section.In(j.env.Config).Reap {
		files, _ := newShape(j.scratch.InPreset).find(j.env, nil, it.Target, everything)
		for _, file := range files {
			if node, err := dirtree.Lstat(file.Target); err == nil {
				it.Size -= node.Disk()
			}
		}
	}
	top, err := filepath.EvalSymlinks(it.Target)
	if survey.Repo == "" || err != nil {
		return ""
	}
	for _, repo := range j.env.Repos {
		if fsx.Within(repo.Git.CommonDir, top) {
			main = git.MainDir(repo.Git.CommonDir)
		}
		linked, _ := repo.Git.Linked() // An entry that cannot be read names no directory.
		for _, l := range linked {
			if fsx.Within(l.Path, top) && !j.env.Forces(it.Target) {
				worktree, _ := dirtree.Measure(ctx, l.Path, dirtree.Options{})
				it.Size = max(it.Size-worktree.Size, 0)
			}
		}
	}
	return main
}

// unnest deals with items that lie in one of the trees, which are indexes. One
// goes with a dead tree, and so loses its Target. Otherwise it counts by itself.
func unnest(env *kind.Env, items []kind.Item, trees []int) {
	if len(trees) == 0 {
		return
	}
	byPath := make(map[string]*kind.Item, len(trees))
	for _, i := range trees {
		byPath[items[i].Target] = &items[i]
	}
	outer := make([]*kind.Item, len(items))
	for i := range items {
		if outer[i] = above(byPath, items[i].Target); outer[i] == nil || outer[i].Verdict != report.Dead {
			continue
		}
		if _, kept, _ := env.Kept(&items[i]); kept { // The sweep reports holds that cannot be read.
			outer[i].Judged(report.Held, "it holds "+items[i].Target+", which is kept")
		}
	}
	for i, tree := range outer {
		if tree != nil && tree.Verdict == report.Dead {
			items[i].Target = ""
		} else if tree != nil {
			tree.Size = max(tree.Size-items[i].Size, 0)
		}
	}
}

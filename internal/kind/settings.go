package kind

import (
	"path/filepath"
	"slices"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// ConfigOf returns the settings that hold for an item.
func (e *Env) ConfigOf(it *Item) *config.Config {
	switch {
	case it.Config != nil:
		return it.Config
	case it.Home != nil:
		return it.Home.Config
	}
	return e.Config
}

// territory is the worktrees of a repository that has settings of its own.
type territory struct {
	repo *Repo
	dirs []string
}

// ConfigAt returns the settings for something of no repository that works in
// dirs: the machine's, as strict as each known repository there asks. With an
// error, one may ask for more.
func (e *Env) ConfigAt(dirs ...string) (*config.Config, error) {
	type key struct{}
	all, _ := Once(e, key{}, func() ([]territory, error) { return e.territories(), nil })
	c := e.Config
	for _, t := range all {
		inside := func(dir string) bool {
			return slices.ContainsFunc(t.dirs, func(top string) bool { return fsx.Within(dir, top) })
		}
		if !slices.ContainsFunc(dirs, inside) {
			continue
		}
		if t.repo.Err != nil {
			return c, t.repo.Err
		}
		c = c.Stricter(t.repo.Config)
	}
	return c, nil
}

func (e *Env) territories() (all []territory) {
	others, _ := e.Others() // A repository that is not known has never had a say.
	for _, repo := range slices.Concat(e.Repos, others) {
		if repo.Err == nil && !repo.Config.Tightened() {
			continue
		}
		t := territory{repo, []string{git.MainDir(repo.Git.CommonDir)}}
		linked, _ := repo.Git.Linked() // An entry that cannot be read names no directory.
		for _, l := range linked {
			if dir, err := filepath.EvalSymlinks(l.Path); err == nil && l.Path != "" {
				t.dirs = append(t.dirs, dir)
			}
		}
		all = append(all, t)
	}
	return all
}

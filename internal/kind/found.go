package kind

import (
	"context"
	"slices"

	"github.com/janitor/janitor/internal/discover"
	"github.com/janitor/janitor/internal/sys/git"
)

// EveryRepo returns the selected repositories, [Env.Others] and [Env.Unseen]. It is as slow as the last.
func (e *Env) EveryRepo(ctx context.Context) ([]*Repo, error) {
	others, err := e.Others()
	if err != nil {
		return nil, err
	}
	return slices.Concat(e.Repos, others, e.Unseen(ctx)), nil
}

// Unseen returns the repositories that a search of the machine finds, and that are neither
// selected nor among [Env.Others]. The search is slow, so ask only about what would otherwise be dead.
func (e *Env) Unseen(ctx context.Context) []*Repo {
	if e.Reach.Machine {
		return nil // That search has chosen the repositories.
	}
	repos, _ := Once(e, "the unseen repositories", func() (repos []*Repo, _ error) {
		var roots []string
		for _, root := range e.Config.Roots {
			roots = append(roots, root.Abs)
		}
		others, _ := e.Others() // Its callers get the error.
		known := slices.Concat(e.Repos, others)
		for _, dir := range discover.Repos(ctx, nil, roots, e.Config.WorktreePlaces()).Dirs {
			found, err := git.Locate(dir)
			if err != nil || slices.ContainsFunc(known, func(r *Repo) bool { return r.Git.CommonDir == found.CommonDir }) {
				continue
			}
			r := &Repo{Git: found}
			r.Config, _, r.Err = e.Config.Tighten(dir)
			if r.Err != nil {
				r.Config = e.Config
			}
			repos = append(repos, r)
		}
		return repos, nil
	})
	return repos
}

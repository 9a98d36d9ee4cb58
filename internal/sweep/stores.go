package sweep

import (
	"context"
	"slices"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/git"
)

func partOf(env *kind.Env, repo *kind.Repo) *part {
	if repo == nil {
		return &part{store: env.User}
	}
	return &part{store: repo.Store(), repo: repo}
}

// nearStores is those of the selected repositories, and last the user's.
func nearStores(env *kind.Env) (parts []*part) {
	for _, repo := range append(slices.Clip(env.Repos), nil) {
		parts = append(parts, partOf(env, repo))
	}
	return parts
}

// knownStores adds those of the other known repositories. What was reaped there is seldom in view.
func knownStores(env *kind.Env) (parts []*part) {
	others, _ := env.Others() // One that is missed can be named with -C.
	for _, repo := range others {
		parts = append(parts, partOf(env, repo))
	}
	return append(parts, nearStores(env)...)
}

// far reports whether the part is of a repository that the command was not asked to work on.
func (pt *part) far() bool { return pt.repo != nil && !pt.repo.Selected }

// sees reports whether a sweep is one that this command means. Outside any repository all are. From within one,
// those that were made in other ones are not. Its own are, even after it has moved.
func (pt *part) sees(env *kind.Env, h store.Header) bool {
	switch {
	case h.Anywhere || len(env.Repos) == 0:
		return true
	case pt.repo != nil:
		return !pt.far()
	}
	return len(h.Repos) == 0 || slices.ContainsFunc(env.Repos, func(r *kind.Repo) bool {
		return slices.Contains(h.Repos, store.Text(r.Git.CommonDir))
	})
}

// seesNumber is sees for a sweep whose header is yet to be read. One that cannot be is not in view.
func (pt *part) seesNumber(env *kind.Env, sweep int) bool {
	h, err := pt.store.Header(sweep)
	return err == nil && pt.sees(env, h)
}

// open makes a far repository fit to run git in.
func (pt *part) open(ctx context.Context) error {
	if !pt.far() {
		return nil
	}
	repo, err := git.Open(ctx, git.MainDir(pt.repo.Git.CommonDir))
	if err == nil {
		pt.repo = &kind.Repo{Git: repo, Config: pt.repo.Config, Selected: true}
	}
	return err
}

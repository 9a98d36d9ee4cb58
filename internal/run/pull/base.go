package pull

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/sys/git"
)

// mergedInto checks the guess that the base is the default branch against the
// host's trial merge, whose first parent was the tip of the real base.
func (s Source) mergedInto(ctx context.Context, repo *git.Repo, p Pinned) (string, error) {
	parent, err := repo.Output(ctx, "rev-parse", "--verify", "--quiet", s.merge.oid+"^1")
	if git.ExitedWith(err, 1) {
		return s.Base, s.checkGuess(ctx, repo, p) // The host has just made another.
	} else if err != nil {
		return "", err
	}
	if _, err := repo.Output(ctx, "merge-base", "--is-ancestor", parent, p.Base); !git.ExitedWith(err, 1) {
		return s.Base, err
	}
	branches, err := list(ctx, repo, s.Remote, "refs/heads/*")
	if err != nil {
		return "", err
	}
	maps.DeleteFunc(branches.oids, func(_, oid string) bool { return oid != parent })
	if names := slices.Collect(maps.Keys(branches.oids)); len(names) == 1 {
		return names[0], nil
	}
	return "", fault.Usage("%s does not seem to be aimed at the default branch, %s: pass --base BRANCH", s.Head, s.Base)
}

// maxUnseen bounds the branches that are fetched only to check a guess.
const maxUnseen = 200

// checkGuess is for a pull request with no trial merge. It may be aimed at any branch that has
// some of its commits, and a diff against the default branch would then show that one's changes too.
func (s Source) checkGuess(ctx context.Context, repo *git.Repo, p Pinned) error {
	branches, err := list(ctx, repo, s.Remote, "refs/heads/*")
	maps.DeleteFunc(branches.oids, func(name, oid string) bool { return name == s.Base || oid == p.Head || oid == p.Base })
	if err != nil || len(branches.oids) == 0 {
		return err
	}
	names := slices.Sorted(maps.Keys(branches.oids))
	if err := s.fetchUnseen(ctx, repo, names, branches); err != nil {
		return err
	}
	// own lists the commits of the pull request that neither the base nor the others have.
	own := func(others ...string) (string, error) {
		starts := []string{p.Head, "^" + p.Base}
		for _, name := range others {
			starts = append(starts, "^"+branches.oids[name])
		}
		return repo.Ask(ctx, starts, "rev-list", "--stdin")
	}
	all, err := own()
	if err != nil {
		return err
	}
	if left, err := own(names...); err != nil || left == all {
		return err
	}
	for _, name := range names {
		// A branch that has all of them is built on the pull request, and is not its base.
		if left, err := own(name); err != nil {
			return err
		} else if left != all && left != "" {
			return fault.Usage("%s has no trial merge, and shares commits with %s, so it may not be aimed at %s: pass --base BRANCH", s.Head, name, s.Base)
		}
	}
	return nil
}

// fetchUnseen fetches the commits of those branches that the repository does not have, and makes no ref for them.
func (s Source) fetchUnseen(ctx context.Context, repo *git.Repo, names []string, branches listing) error {
	out, err := repo.Ask(ctx, slices.Collect(maps.Values(branches.oids)), "cat-file", "--buffer", "--batch-check")
	unseen := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.Contains(out, branches.oids[name]+" missing") })
	switch {
	case err != nil || len(unseen) == 0:
		return err
	case len(unseen) > maxUnseen:
		return fault.Usage("%s has no trial merge, and %s has too many branches to look for its base: pass --base BRANCH", s.Head, shown(s.Remote))
	}
	return s.fetch(ctx, repo, unseen)
}

package pull

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/sys/git"
)

// Pinned is the commits that were fetched.
type Pinned struct{ Head, Base string }

// Fetch pins the pull request's head and its base to the two refs.
func (s Source) Fetch(ctx context.Context, repo *git.Repo, headRef, baseRef string) (Pinned, error) {
	specs := []string{"+" + s.Head + ":" + headRef, "+" + s.Base + ":" + baseRef}
	if s.merge.oid != "" {
		specs = append(specs, s.merge.name)
	}
	if err := s.fetch(ctx, repo, specs); err != nil {
		return Pinned{}, err
	}
	out, err := repo.Output(ctx, "rev-parse", headRef+"^{commit}", baseRef+"^{commit}")
	if err != nil {
		return Pinned{}, err
	}
	var p Pinned
	p.Head, p.Base, _ = strings.Cut(out, "\n")
	if !s.guessed {
		return p, nil
	} else if s.merge.oid == "" {
		return p, s.checkGuess(ctx, repo, p)
	}
	base, err := s.mergedInto(ctx, repo, p)
	if err != nil || base == s.Base {
		return p, err
	}
	return Source{Remote: s.Remote, Head: s.Head, Base: base}.Fetch(ctx, repo, headRef, baseRef)
}

// fetchAttempts covers a clash with another git over a lock or a directory.
const fetchAttempts = 3

func (s Source) fetch(ctx context.Context, repo *git.Repo, specs []string) (err error) {
	// Each flag keeps the fetch away from something that parallel fetches would fight over.
	// The refs are the run's own, and a hook that watches refs must not hold up a review.
	args := append([]string{
		"-c", "core.hooksPath=/dev/null",
		"-c", "fetch.writeCommitGraph=false", "-c", "core.filesRefLockTimeout=5000", "-c", "reftable.lockTimeout=5000",
		"fetch", "--quiet", "--refmap=", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-auto-gc",
		"--no-recurse-submodules", "--", s.Remote,
	}, specs...)
	for attempt := range fetchAttempts {
		time.Sleep(time.Duration(attempt) * 50 * time.Millisecond)
		if _, err = repo.Output(git.Within(ctx, git.Long), args...); err == nil || ctx.Err() != nil || errors.Is(err, git.ErrDeadline) {
			return err
		}
	}
	return fmt.Errorf("cannot fetch from %s: %w", shown(s.Remote), err)
}

// Diff writes the changes since the head left its base, as `git diff base...head`
// does, in a form that `git apply` takes whatever the user's settings are.
func (p Pinned) Diff(ctx context.Context, repo *git.Repo, w io.Writer) error {
	fork, err := repo.Output(ctx, "merge-base", p.Base, p.Head)
	if git.ExitedWith(err, 1) {
		return fmt.Errorf("the head %s and the base %s have no merge base. Pass the right --base, or in a shallow clone run git fetch --unshallow",
			p.Head, p.Base)
	} else if err != nil {
		return err
	}
	// Plumbing ignores diff.noprefix, diff.external and their like. In a partial clone this fetches.
	cmd := repo.Command(git.Within(ctx, git.Long), "diff-tree", "-r", "--patch", "--binary", "--find-renames", "--no-color", "--no-ext-diff",
		"--no-textconv", "--ignore-submodules=none", "--src-prefix=a/", "--dst-prefix=b/", fork, p.Head, "--")
	cmd.Stdout = w
	_, err = git.Run(cmd)
	return err
}

package worktrees

import (
	"context"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/sys/git/merged"
)

// findFleeting holds the worktree for a commit that is only on branches which a sweep may take.
// That such a branch was squashed says nothing of the commits on the way to its tip.
func (s *scanner) findFleeting(ctx context.Context, w *worktree, commits []string) {
	if len(commits) == 0 {
		return
	}
	// A reflog may name a commit that git has pruned.
	present, err := s.repo.Git.Ask(ctx, commits, "rev-list", "--no-walk", "--ignore-missing", "--stdin")
	w.failed(err)
	for commit := range strings.FieldsSeq(present) {
		branch, err := s.fleetingBranch(ctx, commit, w.head.branch)
		if !w.failed(err) && branch != "" {
			w.hold("it has a commit that is only on "+strings.TrimPrefix(branch, branchPrefix)+", a branch that may be reaped", w.rescue(commit))
			return
		}
	}
}

// fleetingBranch names a branch that has the commit, unless something lasting has it too, or the worktree's own branch.
func (s *scanner) fleetingBranch(ctx context.Context, commit, own string) (string, error) {
	out, err := s.repo.Git.Ask(ctx, nil, "for-each-ref", "--contains", commit, "--format=%(refname) %(objectname)", "refs/heads", "refs/tags", "refs/remotes")
	var names, tips []string
	for line := range strings.Lines(out) {
		name, tip, _ := strings.Cut(strings.TrimSpace(line), " ")
		if name == own || !strings.HasPrefix(name, branchPrefix) {
			return "", err
		}
		names, tips = append(names, name), append(tips, tip)
	}
	if err != nil || len(names) == 0 {
		return "", err
	}
	trunks, err := merged.FindTrunks(ctx, s.repo.Git)
	if err != nil || slices.ContainsFunc(names, trunks.Covers) {
		return "", err
	}
	proofs := merged.Prove(ctx, s.repo.Git, trunks.Tips, append(tips, commit))
	if proofs[commit].How != "" {
		return "", nil
	}
	for i, name := range names {
		if proof := proofs[tips[i]]; proof.How == "" && !s.env.Forces(name) {
			return "", proof.Err
		}
	}
	return names[0], nil
}

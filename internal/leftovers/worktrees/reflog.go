package worktrees

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/internal/sys/git/merged"
)

// move is one entry of a worktree's reflog.
type move struct{ to, why string }

// maxEntryFile bounds a reflog, or another file of an entry that may name commits.
const maxEntryFile = 256 << 20

func usesReftable(l git.Linked) bool { return fsx.Exists(l.GitDir + "/reftable") }

// readReflog returns the moves of HEAD, the oldest first.
func readReflog(ctx context.Context, l git.Linked) (moves []move, _ error) {
	if usesReftable(l) {
		out, err := git.Run(l.Command(ctx, l.GitDir, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "--ignore-missing", "HEAD", "--"))
		for line := range strings.Lines(string(out)) {
			to, why, _ := strings.Cut(strings.TrimSpace(line), " ")
			moves = append(moves, move{to, why})
		}
		slices.Reverse(moves)
		return moves, err
	}
	text, err := fsx.ReadFile(l.GitDir+"/logs/HEAD", maxEntryFile)
	if fsx.Missing(err) {
		return nil, nil
	}
	for line := range strings.Lines(string(text)) {
		facts, why, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(facts); len(fields) > 1 {
			moves = append(moves, move{fields[1], strings.TrimSpace(why)})
		}
	}
	return moves, err
}

// made reports whether the move may have made its commit, and did not just go to it.
func (m move) made() bool {
	return m.why != "" && !strings.HasPrefix(m.why, "checkout:") && !strings.HasPrefix(m.why, "reset:")
}

// leftBehind returns the commits that were made here, and that a detached HEAD
// last left by a checkout. One that was amended, rebased or reset away was given up.
func leftBehind(moves []move) (commits []string) {
	made, left := map[string]bool{}, map[string]bool{}
	for i, m := range moves {
		if made[m.to] = made[m.to] || m.made(); i > 0 && moves[i-1].to != m.to {
			from := moves[i-1].to
			left[from] = strings.HasPrefix(m.why, "checkout: moving from "+from+" to ")
		}
		delete(left, m.to)
	}
	for commit, byCheckout := range left {
		if byCheckout && made[commit] {
			commits = append(commits, commit)
		}
	}
	slices.Sort(commits)
	return commits
}

// findLoneCommits holds the worktree for commits that nothing else has.
func (s *scanner) findLoneCommits(ctx context.Context, w *worktree) {
	moves, err := readReflog(ctx, w.Linked)
	if w.failed(err) {
		return
	}
	// A review's worktree is made at a pull request's head, which its forge has.
	if fetched := w.at.Scratch && len(moves) > 0 && !moves[0].made() && moves[0].to == w.head.commit; !fetched || w.head.state != stateNowhere {
		s.history.findUnshared(ctx, w)
	}
	if lone, err := s.unshared(ctx, leftBehind(moves), w.head.commit); !w.failed(err) && len(lone) > 0 {
		w.hold("a checkout left "+human.Count(len(lone), "commit")+" behind that no branch has", w.rescue(lone[0]))
	}
	detached := leftBehind(moves)
	if w.head.branch == "" && w.head.state == stateLocal {
		detached = append(detached, w.head.commit)
	}
	s.findFleeting(ctx, w, detached)
}

// unshared returns those of the commits that neither head nor a branch, a tag or a trunk has.
func (s *scanner) unshared(ctx context.Context, commits []string, head string) ([]string, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	out, err := s.repo.Git.Ask(ctx, commits, "rev-list", "--ignore-missing", "--stdin", "--not", "--branches", "--tags", "--remotes", cmp.Or(head, "--tags"), "--")
	if commits = slices.DeleteFunc(commits, func(commit string) bool { return !strings.Contains(out, commit) }); err != nil || len(commits) == 0 {
		return nil, err
	}
	trunks, err := merged.FindTrunks(ctx, s.repo.Git)
	proofs := merged.Prove(ctx, s.repo.Git, trunks.Tips, commits)
	return slices.DeleteFunc(commits, func(commit string) bool { return proofs[commit].How != "" }), err
}

// tableRefs returns the refs of a worktree's own, HEAD apart, that a reftable has and that would otherwise be files.
func tableRefs(ctx context.Context, l git.Linked) (refs []git.Ref, _ error) {
	if !usesReftable(l) {
		return nil, nil
	}
	out, err := git.Run(l.Command(ctx, l.GitDir, "for-each-ref", "--include-root-refs", "--format=%(refname) %(objectname)",
		"refs/worktree", "refs/bisect", "refs/rewritten", "*_*"))
	for line := range strings.Lines(string(out)) {
		name, oid, _ := strings.Cut(strings.TrimSpace(line), " ")
		refs = append(refs, git.Ref{Name: name, OID: oid})
	}
	return refs, err
}

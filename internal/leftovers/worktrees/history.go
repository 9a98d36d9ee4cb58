package worktrees

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/internal/sys/git/merged"
)

// state says where else a worktree's commits are.
type state string

const (
	stateMerged   state = "merged"
	stateSquashed state = "squash-merged"
	stateRebased  state = "rebase-merged"
	statePushed   state = "pushed"
	// stateLocal is on a branch or a tag, which outlasts the worktree.
	stateLocal   state = "not pushed"
	stateNowhere state = "on no branch"
	stateUnborn  state = "no commit"
	stateUnknown state = "state unknown"
)

const branchPrefix = "refs/heads/"

// head is what a worktree has checked out.
type head struct {
	// branch is a full ref name, or empty if HEAD is detached or points to no branch.
	branch string
	commit string
	state  state
	err    error
}

func (h head) label() string { return cmp.Or(strings.TrimPrefix(h.branch, branchPrefix), "detached") }

// history is the heads of a repository's worktrees, read with a fixed number of git processes.
type history struct {
	repo *git.Repo
	// heads is by the name of the entry.
	heads map[string]head
}

func readHistory(ctx context.Context, repo *git.Repo, linked []git.Linked) *history {
	h := &history{repo: repo, heads: map[string]head{}}
	if len(linked) == 0 {
		return h
	}
	heads := make([]head, len(linked))
	parallel.Each(len(linked), func(i int) {
		ref, err := repo.HeadOf(ctx, linked[i].GitDir)
		if heads[i] = (head{state: stateUnknown, err: err}); strings.HasPrefix(ref, branchPrefix) {
			heads[i].branch = ref
		}
	})
	err := h.resolve(ctx, linked, heads)
	if err == nil {
		err = h.classify(ctx, heads)
	}
	for i, l := range linked {
		heads[i].err = cmp.Or(heads[i].err, err)
		h.heads[l.Name()] = heads[i]
	}
	return h
}

// resolve finds the commit of each head.
func (h *history) resolve(ctx context.Context, linked []git.Linked, heads []head) error {
	names := make([]string, len(linked))
	for i, l := range linked {
		names[i] = "worktrees/" + strings.ReplaceAll(l.Name(), "\n", "?") + "/HEAD"
	}
	out, err := h.repo.Ask(ctx, names, "cat-file", "--buffer", "--batch-check=%(objecttype) %(objectname)")
	lines := slices.Collect(strings.Lines(out))
	if err != nil || len(lines) != len(names) {
		return cmp.Or(err, fmt.Errorf("git cat-file gave %d answers to %d questions", len(lines), len(names)))
	}
	for i, line := range lines {
		switch commit, found := strings.CutPrefix(strings.TrimSpace(line), "commit "); {
		case found:
			heads[i].commit = commit
		case heads[i].branch != "":
			heads[i].state = stateUnborn
		case heads[i].err == nil:
			heads[i].err = errors.New("its HEAD names no commit")
		}
	}
	return nil
}

// open reports whether the head has a commit, and no state yet.
func (h head) open() bool { return h.state == stateUnknown && h.commit != "" }

func openCommits(heads []head) (commits []string) {
	for _, hd := range heads {
		if hd.open() {
			commits = append(commits, hd.commit)
		}
	}
	return commits
}

// classify gives each head the first state that fits, asking about all heads at once.
func (h *history) classify(ctx context.Context, heads []head) error {
	trunks, err := merged.FindTrunks(ctx, h.repo)
	if err != nil {
		return err
	}
	proofs := merged.Prove(ctx, h.repo, trunks.Tips, openCommits(heads))
	states := map[merged.How]state{merged.Ancestor: stateMerged, merged.Squashed: stateSquashed, merged.SameFiles: stateSquashed, merged.Rebased: stateRebased}
	for i, hd := range heads {
		heads[i].state = cmp.Or(states[proofs[hd.commit].How], hd.state)
	}
	if err := h.reached(ctx, heads, statePushed, "--remotes"); err != nil {
		return err
	}
	for i, hd := range heads {
		if hd.open() && hd.branch != "" {
			heads[i].state = stateLocal
		}
	}
	if err := h.reached(ctx, heads, stateLocal, "--branches", "--tags"); err != nil {
		return err
	}
	for i, hd := range heads {
		if hd.open() { // Only here does the verdict rest on the proof.
			heads[i].state, heads[i].err = stateNowhere, cmp.Or(hd.err, proofs[hd.commit].Err)
		}
	}
	return nil
}

// reached gives the state to the open heads whose commits these refs have.
func (h *history) reached(ctx context.Context, heads []head, to state, refs ...string) error {
	tips := openCommits(heads)
	if len(tips) == 0 {
		return nil
	}
	out, err := h.repo.Ask(ctx, tips, slices.Concat([]string{"rev-list", "--stdin", "--not"}, refs, []string{"--"})...)
	if err != nil {
		return err
	}
	outside := map[string]bool{}
	for commit := range strings.FieldsSeq(out) {
		outside[commit] = true
	}
	for i, hd := range heads {
		if hd.open() && !outside[hd.commit] {
			heads[i].state = to
		}
	}
	return nil
}

// findUnshared holds the worktree if nothing else has its commits or their changes.
func (*history) findUnshared(_ context.Context, w *worktree) {
	if w.head.state == stateUnborn {
		w.hold("its branch does not exist", byHand)
	}
	if w.head.state == stateNowhere {
		w.hold("it has commits that are not merged, pushed or on a branch", w.rescue(w.head.commit))
	}
}

// rescue is the advice to give a commit a branch.
func (w *worktree) rescue(commit string) *kind.Fix {
	const short = 12
	return kind.Advice("put them on a branch", "git", "--git-dir", w.GitDir, "branch", "rescued-"+commit[:short], commit)
}

package worktrees

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/sys/git"
)

// state says where else a worktree's commits are.
type state string

const (
	stateMerged   state = "merged"
	stateSquashed state = "squash-merged"
	statePushed   state = "pushed"
	// stateLocal is on a branch or a tag, which no sweep deletes.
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
	// trunks is the tips of the branches that work is merged into.
	trunks []string
	// heads is by the name of the entry.
	heads map[string]head
}

func readHistory(ctx context.Context, repo *git.Repo, linked []git.Linked) *history {
	h := &history{repo: repo, heads: map[string]head{}}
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

// ask runs git on the repository without letting a partial clone fetch.
func (h *history) ask(ctx context.Context, input []string, args ...string) (string, error) {
	cmd := h.repo.Command(ctx, args...)
	cmd.Env, cmd.Stdin = append(cmd.Env, "GIT_NO_LAZY_FETCH=1"), strings.NewReader(strings.Join(input, "\n")+"\n")
	out, err := git.Run(cmd)
	return string(out), err
}

// resolve finds the trunks, and the commit of each head.
func (h *history) resolve(ctx context.Context, linked []git.Linked, heads []head) error {
	names := []string{
		"refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master", "refs/remotes/upstream/HEAD",
		"refs/heads/main", "refs/heads/master",
	}
	usual := len(names)
	if own, _ := h.repo.HeadOf(ctx, h.repo.CommonDir); strings.HasPrefix(own, branchPrefix) {
		names = append(names, own) // It counts only if the trunk has no usual name.
	}
	trunks := len(names)
	for _, l := range linked {
		names = append(names, "worktrees/"+l.Name()+"/HEAD")
	}
	for i, name := range names {
		names[i] = strings.ReplaceAll(name, "\n", "?")
	}
	out, err := h.ask(ctx, names, "cat-file", "--buffer", "--batch-check=%(objecttype) %(objectname)")
	lines := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	if err != nil || len(lines) != len(names) {
		return cmp.Or(err, fmt.Errorf("git cat-file gave %d answers to %d questions", len(lines), len(names)))
	}
	for i, line := range lines {
		commit, found := strings.CutPrefix(line, "commit ")
		if i < trunks {
			if found && !slices.Contains(h.trunks, commit) && (i < usual || len(h.trunks) == 0) {
				h.trunks = append(h.trunks, commit)
			}
			continue
		}
		switch hd := &heads[i-trunks]; {
		case found:
			hd.commit = commit
		case hd.branch != "":
			hd.state = stateUnborn
		case hd.err == nil:
			hd.err = errors.New("its HEAD names no commit")
		}
	}
	return nil
}

// classify gives each head the first state that fits, asking about all heads at once.
func (h *history) classify(ctx context.Context, heads []head) error {
	open := func(hd head) bool { return hd.state == stateUnknown && hd.commit != "" }
	for _, step := range []struct {
		state state
		refs  []string
	}{{stateMerged, nil}, {statePushed, []string{"--remotes"}}, {stateLocal, []string{"--branches", "--tags"}}} {
		var tips []string
		for i, hd := range heads {
			if open(hd) && step.state == stateLocal && hd.branch != "" {
				heads[i].state = stateLocal
			} else if open(hd) {
				tips = append(tips, hd.commit)
			}
		}
		if len(tips) == 0 || len(step.refs)+len(h.trunks) == 0 {
			continue
		}
		out, err := h.ask(ctx, tips, slices.Concat([]string{"rev-list", "--stdin", "--not"}, step.refs, h.trunks, []string{"--"})...)
		if err != nil {
			return err
		}
		outside := map[string]bool{}
		for commit := range strings.FieldsSeq(out) {
			outside[commit] = true
		}
		for i, hd := range heads {
			if open(hd) && !outside[hd.commit] {
				heads[i].state = step.state
			}
		}
	}
	for i, hd := range heads {
		if open(hd) {
			heads[i].state = stateNowhere
		}
	}
	return nil
}

// findUnshared holds the worktree if nothing else has its commits or their changes.
func (h *history) findUnshared(ctx context.Context, w *worktree) {
	if w.head.state == stateUnborn {
		w.hold("its branch does not exist", byHand)
	}
	if w.head.state != stateNowhere {
		return
	}
	for _, trunk := range h.trunks {
		if squashed, err := h.squashed(ctx, w.head.commit, trunk); w.failed(err) {
			return
		} else if squashed {
			w.head.state = stateSquashed
			return
		}
	}
	w.hold("it has commits that are not merged, pushed or on a branch", "put them on a branch: git branch NAME "+w.head.commit)
}

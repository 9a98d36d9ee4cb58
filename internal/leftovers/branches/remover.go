package branches

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/git"
)

const removerName = "branch"

// remover comes after the worktrees, so that undo has a branch back before its worktree.
var remover = &kind.Remover{
	Name: removerName, Stage: kind.StageRefs, Remove: removeBranches, Restore: restoreBranches,
	NewData: func() kind.Payload { return new(data) },
}

// data is what goes with a branch besides its tip.
type data struct {
	Reflog store.Text `json:"reflog,omitempty"`
	Config []setting  `json:"config,omitempty"`
}

type setting struct {
	Key   string     `json:"key"`
	Value store.Text `json:"value"`
}

func newData(log git.Reflog, settings []git.Setting) *data {
	d := &data{Reflog: store.Text(log)}
	for _, s := range settings {
		d.Config = append(d.Config, setting{s.Key, store.Text(s.Value)})
	}
	return d
}

func dataOf(it *kind.Item) *data { return it.Data.(*data) }

func (d *data) log() git.Reflog { return git.Reflog(d.Reflog) }

func (d *data) settings() (all []git.Setting) {
	for _, s := range d.Config {
		all = append(all, git.Setting{Key: s.Key, Value: string(s.Value)})
	}
	return all
}

// Check implements [kind.Payload].
func (d *data) Check() error {
	if slices.ContainsFunc(d.Config, func(s setting) bool { return s.Key == "" || strings.Contains(s.Key, ".") }) {
		return errors.New("a key is not one of the branch's own")
	}
	_, err := d.log().Last()
	return err
}

// removeBranches deletes the refs first, and with them git their reflogs. A
// kill then leaves a section of the config too many, never a branch without its own.
func removeBranches(ctx context.Context, job *kind.Job, items []*kind.Item) {
	// Git would delete a branch from under its worktree, which may have been spared.
	checkouts, err := job.Repo.Git.Checkouts(ctx)
	if err != nil {
		kind.FailAll(items, fmt.Errorf("cannot tell what the worktrees have checked out: %w", err))
		return
	}
	var free []*kind.Item
	var logged []string
	for _, it := range items {
		if uses := checkouts[it.Target]; len(uses) > 0 {
			it.Spare(useOf(uses[0]))
		} else {
			free, logged = append(free, it), append(logged, dataOf(it).log().OIDs()...)
		}
	}
	remove.DeleteRefs(ctx, job, removerName, free, logged)
	for _, it := range free {
		if !it.Is(kind.Removed) || len(dataOf(it).Config) == 0 {
			continue
		}
		if err := job.Repo.Git.DropSettings(ctx, job.Lock, it.Target); err != nil {
			job.Env.Warn(fmt.Sprintf("%s is gone, but its section of the repository's config is left: %v", it.Target, err))
		}
	}
}

// restoreBranches can be repeated, so the next undo finishes one that failed or was killed.
func restoreBranches(ctx context.Context, job *kind.Job, items []*kind.Item) {
	repo := job.Repo.Git
	now, err := repo.BranchSettings(ctx)
	if err != nil {
		kind.FailAll(items, err)
		return
	}
	remove.CreateRefs(ctx, job, items, true)
	for _, it := range items {
		if d := dataOf(it); it.Is(kind.Restored) {
			err := errors.Join(
				repo.RestoreReflog(ctx, job.Lock, it.Target, it.OID, d.log()),
				repo.RestoreSettings(ctx, job.Lock, it.Target, now[it.Target], d.settings()),
			)
			if err != nil {
				it.Fail(fmt.Errorf("the branch is back, but not all of its reflog and config: %w. Mend that, and undo again", err))
			}
		}
	}
}

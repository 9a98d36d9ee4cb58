package sweep

import (
	"context"
	"slices"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
)

// Diff returns the unsaved work in what typed names, as a patch. What is gone is looked for in the trash.
func Diff(ctx context.Context, env *kind.Env, typed string) ([]byte, error) {
	found, err := Find(ctx, env, typed)
	if fault.Status(err) == fault.StatusNegative {
		return diffInTrash(ctx, env, typed, err)
	} else if err != nil {
		return nil, err
	}
	var patches [][]byte
	for n := range found.Wanted {
		if n.Remover != nil && n.Remover.Patch != nil {
			patch, err := n.Remover.Patch(ctx, &kind.Job{Env: env, Repo: n.Home}, n.Item)
			if err != nil {
				return nil, err
			}
			patches = append(patches, patch)
		}
	}
	if patches == nil {
		return nil, fault.Usage("--diff needs a worktree that is on disk or in the trash, and %s is none: leave out --diff", human.Word(typed))
	}
	return slices.Concat(patches...), nil
}

// diffInTrash takes the newest sweep that has the item.
func diffInTrash(ctx context.Context, env *kind.Env, typed string, unknown error) ([]byte, error) {
	t, err := parseTarget(typed)
	if err == nil {
		t, err = byLastPart(ctx, env, 0, t)
	}
	if err != nil {
		return nil, err
	}
	var (
		job  = new(kind.Job)
		item *kind.Item
	)
	_ = journals(env, func(pt *part, j store.Journal, _ store.Fate) { // The log says what cannot be read.
		for _, it := range pt.itemsOf(env, j) {
			if it.Pending() && it.Remover.Patch != nil && t.spells(it.Target) && j.Sweep > job.Sweep {
				job, item = pt.job(env, j.Sweep), it
			}
		}
	})
	if item == nil {
		return nil, unknown
	}
	return item.Remover.Patch(ctx, job, item)
}
